//! Waits for LLDP frames. It sends none, and makes no interface promiscuous.
#![expect(unsafe_code)]

use std::{
    collections::HashMap,
    os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd},
    ptr,
    time::{Duration, Instant},
};

use nix::{
    errno::Errno,
    libc,
    poll::{PollFd, PollFlags, PollTimeout, poll},
    sys::socket::{LinkAddr, recvfrom},
};

use super::{End, Interface, lldp};
use crate::model::{Reading, Reason};

const ETHER_TYPE: u16 = 0x88cc;
const NEAREST_BRIDGE: [u8; 8] = [0x01, 0x80, 0xc2, 0, 0, 0x0e, 0, 0];
/// Has a bond's or a bridge's frame name the port that it came through.
const PACKET_ORIGDEV: libc::c_int = 9;

/// Ends once the interfaces with the `awaited` indexes have all heard a switch. Gives what was heard, by interface.
pub fn listen(all: &[Interface], awaited: &[u32], time: Duration) -> Reading<HashMap<String, End>> {
    let socket = open(awaited).map_err(|errno| match errno {
        Errno::EPERM | Errno::EACCES => Reason::Denied.because("only root can listen for LLDP"),
        _ => Reason::Unsupported.because(format!("cannot listen for LLDP: {}", errno.desc())),
    })?;
    let (mut heard, deadline, mut frame) = (HashMap::new(), Instant::now() + time, [0; 9216]);
    while all.iter().any(|it| awaited.contains(&it.index) && !heard.contains_key(&it.port.name))
        && let Some(left) = deadline.checked_duration_since(Instant::now())
    {
        let left =
            PollTimeout::try_from(left + Duration::from_millis(1)).unwrap_or(PollTimeout::MAX);
        let _ = poll(&mut [PollFd::new(socket.as_fd(), PollFlags::POLLIN)], left);
        let Ok((length, Some(from))) = recvfrom::<LinkAddr>(socket.as_raw_fd(), &mut frame) else {
            continue;
        };
        // A NIC's firmware can announce itself to its own host.
        let sender = from.addr().map(|it| lldp::hexadecimal(&it));
        let interface =
            all.iter().find(|it| it.index as usize == from.ifindex() && it.mac != sender);
        if let Some((interface, end)) = interface.zip(lldp::parse(&frame[..length])) {
            heard.entry(interface.port.name.clone()).or_insert(end);
        }
    }
    Ok(heard)
}

fn open(indexes: &[u32]) -> nix::Result<OwnedFd> {
    let style = libc::SOCK_DGRAM | libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK;
    // SAFETY: the descriptor is new, and so is ours alone.
    let socket = unsafe {
        OwnedFd::from_raw_fd(Errno::result(libc::socket(
            libc::AF_PACKET,
            style,
            ETHER_TYPE.to_be().into(),
        ))?)
    };
    set(&socket, PACKET_ORIGDEV, &1)?;
    for index in indexes {
        let (mr_ifindex, mr_type) = (index.cast_signed(), libc::PACKET_MR_MULTICAST as u16);
        // An interface that has just gone is only silent.
        let _ = set(
            &socket,
            libc::PACKET_ADD_MEMBERSHIP,
            &libc::packet_mreq { mr_ifindex, mr_type, mr_alen: 6, mr_address: NEAREST_BRIDGE },
        );
    }
    Ok(socket)
}

fn set<T>(socket: &OwnedFd, option: libc::c_int, value: &T) -> nix::Result<()> {
    let (value, size) = (ptr::from_ref(value).cast(), size_of::<T>() as u32);
    // SAFETY: the pointer leads to that many bytes.
    Errno::result(unsafe {
        libc::setsockopt(socket.as_raw_fd(), libc::SOL_PACKET, option, value, size)
    })
    .map(drop)
}
