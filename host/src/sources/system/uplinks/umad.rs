//! Sends a [`Get`] through the kernel's umad device (rdma/ib_user_mad.h).
#![expect(unsafe_code)]

use std::{
    fs::File,
    io::{self, Read, Write},
    os::fd::{AsFd, AsRawFd},
    path::Path,
    time::Duration,
};

use nix::{
    errno::Errno,
    libc,
    poll::{PollFd, PollFlags, PollTimeout, poll},
};

use super::mad::{self, Get, Mad};
use crate::sources::c_abi::{self, Layout, c_structs};

c_structs! {
    struct Registration = "struct ib_user_mad_reg_req" {
        id: u32,
        method_mask: [u32; 4],
        qpn: u8,
        mgmt_class: u8,
        mgmt_class_version: u8,
        oui: [u8; 3],
        rmpp_version: u8,
    }
}

pub const LAYOUTS: &[Layout] = &[Registration::LAYOUT];

const REGISTER: libc::Ioctl = libc::_IOWR::<Registration>(0x1b, 1);
/// Makes a packet's header the longer of its two forms.
const ENABLE_PKEY: libc::Ioctl = libc::_IO(0x1b, 3);
const HEADER: usize = 64;
// Places in that header.
const STATUS: usize = 4;
const TIMEOUT: usize = 8;
const QUEUE_PAIR: usize = 20;
const QUEUE_KEY: usize = 24;
const LID: usize = 28;
/// That of queue pair 1.
const WELL_KNOWN_KEY: u32 = 0x8001_0000;

pub const CONSTANTS: &[(&str, u64)] = &[
    ("IB_USER_MAD_REGISTER_AGENT", REGISTER),
    ("IB_USER_MAD_ENABLE_PKEY", ENABLE_PKEY),
    ("sizeof(struct ib_user_mad_hdr)", HEADER as u64),
    ("__builtin_offsetof(struct ib_user_mad_hdr, status)", STATUS as u64),
    ("__builtin_offsetof(struct ib_user_mad_hdr, timeout_ms)", TIMEOUT as u64),
    ("__builtin_offsetof(struct ib_user_mad_hdr, qpn)", QUEUE_PAIR as u64),
    ("__builtin_offsetof(struct ib_user_mad_hdr, qkey)", QUEUE_KEY as u64),
    ("__builtin_offsetof(struct ib_user_mad_hdr, lid)", LID as u64),
];

pub struct Umad {
    file: File,
    patience: Duration,
    /// For each queue pair.
    agents: [Option<u32>; 2],
}

impl Umad {
    pub fn open(path: &Path, patience: Duration) -> io::Result<Self> {
        let file = File::options().read(true).write(true).open(path)?;
        // SAFETY: it takes no argument. Any other kind of file refuses it, and so is never written to.
        Errno::result(unsafe { libc::ioctl(file.as_raw_fd(), ENABLE_PKEY, 0) })?;
        Ok(Self { file, patience, agents: [None; 2] })
    }

    /// It is sent once.
    pub fn ask(&mut self, get: Get) -> io::Result<Mad> {
        let (queue_pair, class, lid) = get.route();
        let agent = self.agent(queue_pair, class)?;
        let mut packet = [0; HEADER + mad::BYTES];
        for (place, bytes) in [
            (0, &agent.to_ne_bytes()[..]),
            (TIMEOUT, &(self.patience.as_millis() as u32).max(1).to_ne_bytes()),
            (QUEUE_PAIR, &u32::from(queue_pair).to_be_bytes()),
            (QUEUE_KEY, &(u32::from(queue_pair) * WELL_KNOWN_KEY).to_be_bytes()),
            (LID, &lid.to_be_bytes()),
            (HEADER, &get.request()),
        ] {
            packet[place..][..bytes.len()].copy_from_slice(bytes);
        }
        self.file.write_all(&packet)?;
        // The kernel tells of silence itself, unless its driver hangs.
        let patience = PollTimeout::try_from(2 * self.patience).unwrap_or(PollTimeout::MAX);
        let is_answered = poll(&mut [PollFd::new(self.file.as_fd(), PollFlags::POLLIN)], patience)?
            > 0
            && self.file.read(&mut packet)? == packet.len()
            && packet[STATUS..][..4] == [0; 4];
        packet.last_chunk().copied().filter(|_| is_answered).ok_or(Errno::ETIMEDOUT.into())
    }

    /// It has no methods, so only answers reach it.
    fn agent(&mut self, qpn: u8, mgmt_class: u8) -> io::Result<u32> {
        let known = &mut self.agents[usize::from(qpn)];
        if let Some(agent) = known {
            return Ok(*agent);
        }
        let mut request =
            Registration { qpn, mgmt_class, mgmt_class_version: 1, ..c_abi::zeroed() };
        // SAFETY: the request has the kernel's layout.
        Errno::result(unsafe { libc::ioctl(self.file.as_raw_fd(), REGISTER, &raw mut request) })?;
        Ok(*known.insert(request.id))
    }
}
