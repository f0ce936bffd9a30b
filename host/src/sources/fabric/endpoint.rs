//! A reliable endpoint of libfabric, with one peer and one registered buffer.
#![expect(unsafe_code)]

use std::{
    ffi::CString,
    mem::transmute,
    ops::Range,
    ptr::{null, null_mut},
    rc::Rc,
};

use super::{
    ffi::{Fabric, Request},
    operations::{self as op, *},
    record::Record,
};
use crate::sources::c_abi::Out;

/// An address is copied into this much room, so that a provider cannot read past a short one.
const ADDRESS_BYTES: usize = 256;
/// Operations that can be under way.
pub const MAX_POSTED: usize = 256;
const ANY_PEER: u64 = u64::MAX;

/// What a provider offers for one device.
#[derive(Clone)]
pub struct Offer {
    library: Rc<Fabric>,
    entry: Record,
    pub provider: String,
    pub domain: String,
}

/// The best first. With `provider`, only its own.
pub fn offers(library: &Rc<Fabric>, provider: Option<&str>) -> Vec<Offer> {
    let hints = library.blank_hints().and_then(|hints| {
        let modes =
            FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
        hints.set_integer(&[], "caps", FI_MSG)?;
        hints.set_integer(&[], "mode", FI_CONTEXT | FI_CONTEXT2)?;
        hints.set_integer(&["ep_attr"], "type", FI_EP_RDM)?;
        hints.set_integer(&["tx_attr"], "msg_order", FI_ORDER_SAS)?;
        hints.set_integer(&["rx_attr"], "msg_order", FI_ORDER_SAS)?;
        hints.set_integer(&["domain_attr"], "mr_mode", modes)?;
        provider
            .map_or(Some(()), |it| {
                hints.set_text(&["fabric_attr"], "prov_name", &CString::new(it).ok()?)
            })
            .map(|()| hints)
    });
    let mut entries = library.entries(&Request { hints, ..Request::default() }).unwrap_or_default();
    entries.sort_by_key(|it| it.integer("addr_format") != Some(FI_SOCKADDR_IN));
    let offer = |entry: Record| {
        let fabric = entry.child("fabric_attr")?;
        // A link-local address means another interface on the peer.
        fabric.text("name").filter(|it| !it.starts_with("fe80"))?;
        let provider = fabric.text("prov_name")?.split(';').next()?.into();
        Some(Offer {
            library: library.clone(),
            entry,
            provider,
            domain: entry.child("domain_attr")?.text("name")?,
        })
    };
    entries.into_iter().filter_map(offer).collect()
}

/// Calls a function from one of a provider's tables, and gives what it returns unless that is an error.
macro_rules! dispatch {
    ($function:expr, $returns:ty $(, $argument:expr => $type:ty)*) => {{
        let returned = transmute::<*mut u8, unsafe extern "C" fn($($type),*) -> $returns>($function)($($argument),*);
        u64::try_from(returned).map_err(|_| u64::try_from(-returned).unwrap_or_default())
    }};
}

/// Nothing in it is freed unless it is closed, since a provider may still be using it.
pub struct Endpoint {
    library: Rc<Fabric>,
    /// In the order in which they are closed.
    objects: Vec<*mut Fid>,
    endpoint: *mut op::Endpoint,
    queue: *mut Queue,
    addresses: *mut Addresses,
    descriptor: *mut u8,
    memory: *mut [u8],
    contexts: *mut [[u64; 8]],
    posted: usize,
    peer: u64,
}

impl Offer {
    pub fn open(&self, memory: &'static mut [u8]) -> Result<Endpoint, String> {
        let (library, memory) = (&self.library, &raw mut *memory);
        let failed =
            |call: &'static str| move |error: u64| format!("{call}: {}", words(library, error));
        let (info, attributes) = (
            self.entry.as_info().unwrap_or(null()),
            self.entry.integer("fabric_attr").unwrap_or_default(),
        );
        let mode = self
            .entry
            .child("domain_attr")
            .and_then(|it| it.integer("mr_mode"))
            .unwrap_or_default();
        let (mut queue_attributes, mut address_attributes) =
            (Out::<QueueAttributes>::zeroed(), Out::<AddressAttributes>::zeroed());
        (queue_attributes.size, queue_attributes.format) =
            (2 * MAX_POSTED, FI_CQ_FORMAT_CONTEXT as u32);
        address_attributes.r#type = FI_AV_TABLE as u32;
        let (mut fabric, mut domain, mut queue) =
            (null_mut::<op::Fabric>(), null_mut::<Domain>(), null_mut::<Queue>());
        let (mut addresses, mut endpoint, mut region) =
            (null_mut::<Addresses>(), null_mut::<op::Endpoint>(), null_mut::<Region>());
        // SAFETY: these are the calls of the headers' inline functions, each on an object that the one before has made.
        unsafe {
            dispatch!(library.open_fabric, i32, attributes => u64, &mut fabric => *mut *mut op::Fabric, 0 => usize).map_err(failed("fi_fabric"))?;
            dispatch!((*(*fabric).ops).domain, i32, fabric => *mut op::Fabric, info => *const u8, &mut domain => *mut *mut Domain, 0 => usize).map_err(failed("fi_domain"))?;
            let of_domain = &*(*domain).ops;
            dispatch!(of_domain.cq_open, i32, domain => *mut Domain, queue_attributes.as_mut_ptr() => *mut QueueAttributes, &mut queue => *mut *mut Queue, 0 => usize).map_err(failed("fi_cq_open"))?;
            dispatch!(of_domain.av_open, i32, domain => *mut Domain, address_attributes.as_mut_ptr() => *mut AddressAttributes, &mut addresses => *mut *mut Addresses, 0 => usize).map_err(failed("fi_av_open"))?;
            dispatch!(of_domain.endpoint, i32, domain => *mut Domain, info => *const u8, &mut endpoint => *mut *mut op::Endpoint, 0 => usize).map_err(failed("fi_endpoint"))?;
            let bind = |own: *mut Fid, other: *mut Fid, flags| {
                dispatch!((*(*own).ops).bind, i32, own => *mut Fid, other => *mut Fid, flags => u64)
                    .map_err(failed("fi_bind"))
            };
            let enable = |own: *mut Fid| {
                dispatch!((*(*own).ops).control, i32, own => *mut Fid, FI_ENABLE as i32 => i32, 0 => usize).map_err(failed("fi_enable"))
            };
            bind(endpoint.cast(), addresses.cast(), 0)?;
            bind(endpoint.cast(), queue.cast(), FI_SEND | FI_RECV)?;
            enable(endpoint.cast())?;
            dispatch!((*(*domain).mr).reg, i32, domain => *mut Domain, memory.cast() => *mut u8, memory.len() => usize, FI_SEND | FI_RECV => u64, 0 => u64, 1 => u64, 0 => u64, &mut region => *mut *mut Region, 0 => usize)
                .map_err(|error| failed("fi_mr_reg")(error) + "; check `ulimit -l`")?;
            if mode & FI_MR_ENDPOINT != 0 {
                bind(region.cast(), endpoint.cast(), 0).and_then(|_| enable(region.cast()))?;
            }
            Ok(Endpoint {
                library: library.clone(),
                objects: vec![
                    endpoint.cast(),
                    region.cast(),
                    addresses.cast(),
                    queue.cast(),
                    domain.cast(),
                    fabric.cast(),
                ],
                endpoint,
                queue,
                addresses,
                descriptor: (*region).mem_desc,
                memory,
                contexts: vec![[0; 8]; MAX_POSTED].leak(),
                posted: 0,
                peer: ANY_PEER,
            })
        }
    }
}

fn words(library: &Fabric, error: u64) -> String {
    library.error_text(error as u32).unwrap_or_else(|| format!("error {error}"))
}

impl Endpoint {
    pub fn address(&self) -> Result<Vec<u8>, String> {
        let (mut address, mut length) = (vec![0; ADDRESS_BYTES], ADDRESS_BYTES);
        // SAFETY: this is `fi_getname`, and it is told the room.
        unsafe { dispatch!((*(*self.endpoint).cm).getname, i32, self.endpoint => *mut op::Endpoint, address.as_mut_ptr() => *mut u8, &mut length => *mut usize) }
            .map_err(|error| words(&self.library, error))?;
        address.truncate(length);
        Ok(address)
    }

    pub fn connect(&mut self, mut peer: Vec<u8>) -> Result<(), String> {
        peer.resize(ADDRESS_BYTES, 0);
        // SAFETY: this is `fi_av_insert`, of one address.
        let inserted = unsafe {
            dispatch!((*(*self.addresses).ops).insert, i32, self.addresses => *mut Addresses, peer.as_ptr() => *const u8, 1 => usize, &mut self.peer => *mut u64, 0 => u64, 0 => usize)
        };
        (inserted == Ok(1)).then_some(()).ok_or("the provider refuses the partner's address".into())
    }

    /// # Safety
    ///
    /// No operation may be under way.
    pub unsafe fn memory(&mut self) -> &mut [u8] {
        // SAFETY: it is this endpoint's alone, and the caller vouches that the provider is not using it.
        unsafe { &mut *self.memory }
    }

    /// Begins to send or to receive a part of the memory. Gives false if the provider has no room yet.
    ///
    /// # Safety
    ///
    /// It must not be among more than [`MAX_POSTED`] that were posted since none was under way.
    pub unsafe fn post(&mut self, is_sending: bool, part: Range<usize>) -> Result<bool, String> {
        assert!(part.end <= self.memory.len());
        // SAFETY: this is `fi_send` or `fi_recv`, within the registered memory, and with a context that is free.
        let outcome = unsafe {
            let messages = &*(*self.endpoint).msg;
            let (function, peer) =
                if is_sending { (messages.send, self.peer) } else { (messages.recv, ANY_PEER) };
            let (start, context) = (
                self.memory.cast::<u8>().add(part.start),
                &raw mut (*self.contexts)[self.posted % MAX_POSTED],
            );
            dispatch!(function, isize, self.endpoint => *mut op::Endpoint, start => *mut u8, part.len() => usize, self.descriptor => *mut u8, peer => u64, context => *mut [u64; 8])
        };
        self.posted += usize::from(outcome.is_ok());
        match outcome {
            Err(error) if error != FI_EAGAIN => Err(words(&self.library, error)),
            _ => Ok(outcome.is_ok()),
        }
    }

    /// Lets the provider work, and counts the operations that have completed.
    pub fn reap(&mut self) -> Result<usize, String> {
        let (mut entries, queue) = ([0usize; 16], self.queue);
        // SAFETY: these are `fi_cq_read`, whose entries are one pointer each, and `fi_cq_readerr`.
        unsafe {
            match dispatch!((*(*queue).ops).read, isize, queue => *mut Queue, entries.as_mut_ptr() => *mut usize, entries.len() => usize)
            {
                Ok(count) => Ok(count as usize),
                Err(FI_EAGAIN) => Ok(0),
                Err(FI_EAVAIL) => {
                    let mut error = Out::<QueueError>::zeroed();
                    let _ = dispatch!((*(*queue).ops).readerr, isize, queue => *mut Queue, error.as_mut_ptr() => *mut QueueError, 0 => u64);
                    Err(words(&self.library, error.err.unsigned_abs().into()))
                }
                Err(error) => Err(words(&self.library, error)),
            }
        }
    }

    /// Gives back the memory.
    pub fn close(self) -> &'static mut [u8] {
        // SAFETY: this is `fi_close`, of each object after those that use it. The provider then no longer has the memory.
        unsafe {
            self.objects
                .iter()
                .for_each(|&it| _ = dispatch!((*(*it).ops).close, i32, it => *mut Fid));
            &mut *self.memory
        }
    }
}
