//! Asks the BMC through the kernel's IPMI driver (linux/ipmi.h). The same file could power the node off, so only
//! the commands of [`Get`] can be sent.
#![expect(unsafe_code)]

use std::{
    fs::File,
    os::fd::{AsFd, AsRawFd},
    ptr,
    time::Duration,
};

use nix::{
    errno::Errno,
    libc,
    poll::{PollFd, PollFlags, PollTimeout, poll},
};

use crate::sources::c_abi::{self, Layout, c_structs};

c_structs! {
    struct Address = "struct ipmi_system_interface_addr" {
        addr_type: i32,
        channel: u16,
        lun: u8,
    }

    struct Message = "struct ipmi_msg" {
        netfn: u8,
        cmd: u8,
        data_len: u16,
        data: *mut u8,
    }

    struct Request = "struct ipmi_req" {
        addr: *mut Address,
        addr_len: u32,
        msgid: usize,
        msg: Message,
    }

    struct Reply = "struct ipmi_recv" {
        recv_type: i32,
        addr: *mut Address,
        addr_len: u32,
        msgid: usize,
        msg: Message,
    }
}

pub const LAYOUTS: &[Layout] = &[Address::LAYOUT, Message::LAYOUT, Request::LAYOUT, Reply::LAYOUT];

const SEND: libc::Ioctl = libc::_IOR::<Request>(b'i' as u32, 13);
const RECEIVE: libc::Ioctl = libc::_IOWR::<Reply>(b'i' as u32, 11);
const SYSTEM_INTERFACE: i32 = 0x0c;
const BMC_CHANNEL: u16 = 0x0f;
const MAX_REPLY_BYTES: usize = 272;

pub const CONSTANTS: &[(&str, u64)] = &[
    ("IPMICTL_SEND_COMMAND", SEND),
    ("IPMICTL_RECEIVE_MSG_TRUNC", RECEIVE),
    ("IPMI_SYSTEM_INTERFACE_ADDR_TYPE", SYSTEM_INTERFACE as u64),
    ("IPMI_BMC_CHANNEL", BMC_CHANNEL as u64),
];

#[derive(Clone, Copy, Debug)]
pub enum Get {
    DeviceId,
    LogInfo,
    LogTime,
    /// By its id.
    LogEntry(u16),
}

impl Get {
    /// Its network function, its command and its data, as in IPMI 2.0.
    fn parts(self) -> (u8, u8, Vec<u8>) {
        match self {
            Self::DeviceId => (0x06, 0x01, Vec::new()),
            Self::LogInfo => (0x0a, 0x40, Vec::new()),
            Self::LogTime => (0x0a, 0x48, Vec::new()),
            // With no reservation, from its first byte, and whole.
            Self::LogEntry(id) => (0x0a, 0x43, [[0, 0], id.to_le_bytes(), [0, 0xff]].concat()),
        }
    }
}

pub struct Interface {
    pub file: File,
    pub patience: Duration,
}

impl Interface {
    /// The reply starts with its completion code. After an error, a late reply could pass for the next one's.
    pub fn ask(&self, command: Get) -> nix::Result<Vec<u8>> {
        let (netfn, cmd, mut data) = command.parts();
        let mut address = Address { addr_type: SYSTEM_INTERFACE, channel: BMC_CHANNEL, lun: 0 };
        let (addr, addr_len) = (ptr::from_mut(&mut address), size_of::<Address>() as u32);
        let msg = Message { netfn, cmd, data_len: data.len() as u16, data: data.as_mut_ptr() };
        let mut request = Request { addr, addr_len, msgid: 0, msg };
        // SAFETY: each pointer leads to as many bytes as its length says.
        Errno::result(unsafe { libc::ioctl(self.file.as_raw_fd(), SEND, &raw mut request) })?;

        let patience = PollTimeout::try_from(self.patience).unwrap_or(PollTimeout::MAX);
        if poll(&mut [PollFd::new(self.file.as_fd(), PollFlags::POLLIN)], patience)? == 0 {
            return Err(Errno::ETIMEDOUT);
        }
        let mut bytes = [0; MAX_REPLY_BYTES];
        let msg =
            Message { data_len: bytes.len() as u16, data: bytes.as_mut_ptr(), ..c_abi::zeroed() };
        let mut reply = Reply { addr, addr_len, msg, ..c_abi::zeroed() };
        // SAFETY: likewise.
        Errno::result(unsafe { libc::ioctl(self.file.as_raw_fd(), RECEIVE, &raw mut reply) })?;
        Ok(bytes[..usize::from(reply.msg.data_len).min(bytes.len())].into())
    }
}
