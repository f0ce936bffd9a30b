//! The modules in the NICs' cages. A read is slow and can stall a NIC, so this is a source of its own.

mod cmis;
mod kinds;
mod memory;
mod module;
mod names;
mod sff8472;
mod sff8636;
#[cfg(test)]
mod tests;

use std::{cell::OnceCell, ops::Range};

use nix::errno::Errno;

pub use self::memory::Page;
use self::{
    kinds::{LANE, MODULE},
    memory::{BASE, Memory, Reader},
    module::Module,
};
use super::{
    Probe, Read, System,
    devices::{Device, Family},
    ethtool::{Driver, ffi::Interface, messages},
};
use crate::{
    model::{Cause, Object, Reading, Reason},
    sources::{Access, Opened, Part, Settings, Sink, Source},
};

pub static SOURCE: Source = Source {
    name: "cables",
    library: None,
    takes_hints: false,
    access: Access::OnRequest,
    parts: &[Part { kinds: || vec![&MODULE, &LANE], open }],
};

static PROBES: &[Probe] = &[
    Probe { kind: &MODULE, family: Family::Netdevs, read: Read::Together(MODULE.name, read) },
    Probe { kind: &LANE, family: Family::Netdevs, read: Read::Together(MODULE.name, read) },
];

fn open(settings: &Settings, sink: &mut Sink) -> Opened {
    if settings.sysroot.is_some() {
        return Err(Cause::Off.because("off under --sysroot: a tree has no modules"));
    }
    System::open(PROBES, settings, sink)
}

fn read(device: &Device) -> Vec<Object> {
    let (driver, has_netlink) = (Driver::about("the module", device), OnceCell::new());
    let (identifier, module) = decode(&|page, range| {
        let bytes = driver.ask(|interface| {
            match bytes(interface, &device.name, page, range, &has_netlink) {
                Err(Errno::EIO | Errno::ENXIO | Errno::ENODATA) => Ok(None),
                outcome => outcome.map(Some),
            }
        });
        bytes?.ok_or_else(|| {
            Reason::Unknown.because("the cage is empty, or its module does not answer")
        })
    });
    if identifier.as_ref().is_err_and(|absence| absence.reason == Reason::Unsupported) {
        return Vec::new();
    }
    let lanes = module.iter().flat_map(|it| &it.lanes);
    let lanes = lanes.map(|it| {
        LANE.object(
            format!("{}/lane/{}", device.id, it.number),
            Some(&device.id),
            kinds::lane(device, it),
        )
    });
    [MODULE.detail_of(&device.id, kinds::module(device, &identifier, &module))]
        .into_iter()
        .chain(lanes)
        .collect()
}

/// The first byte picks the standard, and not the plug's shape.
pub fn decode(reader: Reader) -> (Reading<u8>, Reading<Module>) {
    let mut memory = Memory::new(reader);
    // No standard has a flag in these.
    memory.fetch(BASE, 0..3);
    let identifier = memory.byte((BASE, 0));
    let module = identifier.clone().and_then(|identifier| match identifier {
        0x02 | 0x03 => Ok(sff8472::decode(&mut memory)),
        0x0c | 0x0d | 0x11 => Ok(sff8636::decode(&mut memory)),
        0x18 | 0x19 | 0x1b | 0x1e..=0x20 => Ok(cmis::decode(&mut memory)),
        other => Err(Reason::Unknown.because(format!(
            "its identifier, {other:#04x}, is of no standard that is known here"
        ))),
    });
    (identifier, module)
}

/// Before Linux 5.13 there is only the ioctl, which gives the pages one after another.
fn bytes(
    interface: &Interface,
    name: &str,
    page: Page,
    range: Range<usize>,
    has_netlink: &OnceCell<bool>,
) -> nix::Result<Vec<u8>> {
    let (offset, length) = (range.start as u32, range.len() as u32);
    let (i2c_address, number, shift) = match page {
        Page::Number(number) => (0x50, number, 128 * u32::from(number)),
        Page::Diagnostics => (0x51, 0, 256),
    };
    if has_netlink.get() != Some(&false) {
        let outcome = messages::module_bytes(name, i2c_address, number, offset, length);
        // Only the first read tells. A driver says the same of a later page that it does not serve.
        if *has_netlink.get_or_init(|| outcome != Err(Errno::EOPNOTSUPP)) {
            return outcome;
        }
    }
    interface.module_bytes(shift + offset, length)
}
