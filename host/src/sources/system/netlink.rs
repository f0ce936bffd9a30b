//! One request and one reply at a time, over generic netlink.

use std::{io::Cursor, os::fd::AsRawFd, sync::OnceLock};

use anyhow::Result;
use neli::{
    FromBytesWithInput, ToBytes,
    consts::{
        genl::{CtrlAttr, CtrlCmd},
        nl::{GenlId, NlmF},
        socket::NlFamily,
    },
    genl::{AttrTypeBuilder, Genlmsghdr, GenlmsghdrBuilder, Nlattr, NlattrBuilder},
    nl::{NlPayload, NlmsghdrBuilder},
    socket::synchronous::NlSocketHandle,
    types::Buffer,
    utils::Groups,
};
use nix::{
    errno::Errno,
    libc::{NLMSG_ERROR, nlmsghdr},
    sys::socket::{MsgFlags, NetlinkAddr, recv, sendto},
};

/// The kernel makes each reply in one page of memory, or in 8 KiB.
const MAX_REPLY_BYTES: usize = 32 << 10;

pub type Reply = Genlmsghdr<u8, u16>;
pub type Attribute = Nlattr<u16, Buffer>;

pub struct Family {
    name: &'static str,
    /// `None` if the kernel lacks it. Each search for such a family has the kernel run modprobe.
    number: OnceLock<Option<u16>>,
}

impl Family {
    pub const fn named(name: &'static str) -> Self {
        Self { name, number: OnceLock::new() }
    }

    /// If the kernel refuses the request, the error is an `Errno`. It is `ENOENT` with no such family.
    pub fn ask(&self, command: u8, attributes: Vec<Attribute>) -> Result<Reply> {
        let socket = NlSocketHandle::connect(NlFamily::Generic, None, Groups::empty())
            .map_err(|_| Errno::ENOENT)?;
        let number = match self.number.get() {
            Some(&number) => number,
            None => self.look_up(&socket).map(|number| *self.number.get_or_init(|| number))?,
        };
        exchange(&socket, number.ok_or(Errno::ENOENT)?, command, attributes)
    }

    fn look_up(&self, socket: &NlSocketHandle) -> Result<Option<u16>> {
        let name = vec![text(CtrlAttr::FamilyName.into(), self.name)?];
        match exchange(socket, GenlId::Ctrl.into(), CtrlCmd::Getfamily.into(), name) {
            Err(error) if error.downcast_ref() == Some(&Errno::ENOENT) => Ok(None),
            reply => Ok(Some(
                reply?.attrs().get_attr_handle().get_attr_payload_as(CtrlAttr::FamilyId.into())?,
            )),
        }
    }
}

pub fn bytes(number: u16, value: &[u8]) -> Result<Attribute> {
    let number = AttrTypeBuilder::default().nla_type(number).build()?;
    Ok(NlattrBuilder::default()
        .nla_type(number)
        .nla_payload(Buffer::from(value.to_vec()))
        .build()?)
}

pub fn text(number: u16, value: &str) -> Result<Attribute> {
    bytes(number, &[value.as_bytes(), &[0]].concat())
}

pub fn nested(number: u16, members: &[Attribute]) -> Result<Attribute> {
    let number = AttrTypeBuilder::default().nla_type(number).nla_nested(true).build()?;
    let empty = NlattrBuilder::default().nla_type(number).nla_payload(Buffer::new()).build()?;
    Ok(members.iter().try_fold(empty, Attribute::nest)?)
}

pub fn find(reply: &Reply, number: u16) -> Option<&Attribute> {
    reply.attrs().iter().find(|it| *it.nla_type().nla_type() == number)
}

fn exchange(
    socket: &NlSocketHandle,
    family: u16,
    command: u8,
    attributes: Vec<Attribute>,
) -> Result<Reply> {
    let request: Reply = GenlmsghdrBuilder::default()
        .cmd(command)
        .version(1)
        .attrs(attributes.into_iter().collect())
        .build()?;
    let request = NlmsghdrBuilder::default()
        .nl_type(family)
        .nl_flags(NlmF::REQUEST)
        .nl_payload(NlPayload::Payload(request))
        .build()?;
    let mut message = Cursor::new(Vec::new());
    request.to_bytes(&mut message)?;
    // As ethtool sends it, so that one stand-in for a driver can serve both.
    sendto(socket.as_raw_fd(), message.get_ref(), &NetlinkAddr::new(0, 0), MsgFlags::empty())?;

    let mut reply = vec![0; MAX_REPLY_BYTES];
    let length = recv(socket.as_raw_fd(), &mut reply, MsgFlags::empty())?;
    let (header, payload) =
        reply[..length].split_at_checked(size_of::<nlmsghdr>()).ok_or(Errno::EPROTO)?;
    // neli cannot read an error that quotes only the head of its request.
    if header[4..6] == (NLMSG_ERROR as u16).to_ne_bytes() {
        let error = i32::from_ne_bytes(*payload.first_chunk().ok_or(Errno::EPROTO)?);
        return Err(Errno::from_raw(error.saturating_neg()).into());
    }
    Ok(Reply::from_bytes_with_input(&mut Cursor::new(payload), payload.len())?)
}
