//! The settings that RDMA needs on Ethernet.

use std::net::Ipv6Addr;

use probe_host_sdk::{
    Children, Object,
    catalogue::system::{caller, netdev, rdma_device, rdma_gid},
    output::Status,
    text::shown,
};

use super::{NO_NIC, fail_if, like, note_unknown_boards, note_unknown_layers, usual};
use crate::{
    node::{Node, Rail},
    subject::Subject,
    verdict::Verdict,
};

/// What RoCE's headers can take of an Ethernet frame.
const ROCE_HEADERS: u64 = 96;
const RDMA_MTUS: [u64; 5] = [4096, 2048, 1024, 512, 256];
const ELSEWHERE: &str = "the interfaces are in another network namespace";

/// IPoIB's MTU says nothing of RDMA's, so only Ethernet is judged.
pub fn mtu(node: &Node, verdict: &mut Verdict) {
    verdict.skip(if node.nics.is_empty() {
        NO_NIC
    } else {
        "no fabric port is active on Ethernet"
    });
    note_unknown_layers(node, verdict);
    let mut rails = node.job_rails();
    rails.retain(|rail| rail.port.is_active() && rail.port.is_ethernet());
    if !rails.is_empty() {
        note_unknown_boards(node, verdict);
    }
    let mtu_of = |rail: &Rail| rail.port.netdev?.get(netdev::MTU);
    let rdma_mtu = |mtu: u64| RDMA_MTUS.into_iter().find(|size| size + ROCE_HEADERS <= mtu);
    let described = |mtu| format!("{mtu} (RoCE {})", shown(rdma_mtu(mtu)));
    for rail in &rails {
        let interface = rail.port.netdev.and_then(|it| it.get(netdev::NAME));
        let subject = interface.map_or(rail.name.clone(), |it| Subject::of_nic(it, rail.nic));
        let stated = node.expected_of(rail.nic).mtu;
        let mtus = Vec::from_iter(like(&rails, rail).filter_map(mtu_of));
        // Most ports may be the ones that are set too low, so only the best count.
        let highest = mtus.iter().copied().map(rdma_mtu).max();
        let best = Vec::from_iter(mtus.iter().copied().filter(|&it| Some(rdma_mtu(it)) == highest));
        let usual = usual(&best).map(|(mtu, _)| (mtu, 2 * best.len() > mtus.len()));
        match (mtu_of(rail), stated.map(|mtu| (mtu, true)).or(usual)) {
            (Some(mtu), Some((expected, is_sure))) if mtu != expected => verdict.problem(
                fail_if(stated.is_some() || is_sure && rdma_mtu(mtu) < rdma_mtu(expected)),
                subject,
                described(mtu),
                described(expected),
                format!("set its MTU to {expected}, and correct its network configuration"),
            ),
            (Some(mtu), _) => verdict.ok(subject, described(mtu)),
            (None, _) if is_elsewhere(rail) => verdict.skip_part(ELSEWHERE),
            (None, _) => verdict.lacks(subject, rail.port.netdev, netdev::MTU),
        }
    }
}

/// Any index will do, unless NCCL is told which.
pub fn gid(node: &Node, verdict: &mut Verdict) {
    verdict.skip(if node.nics.is_empty() { NO_NIC } else { "no fabric port is active on RoCE" });
    note_unknown_layers(node, verdict);
    let mut rails = node.job_rails();
    let is_iwarp =
        |it: &Object| it.get(rdma_device::NODE_TYPE).is_some_and(|it| it.label() == "RNIC");
    rails.retain(|it| {
        it.port.is_active() && it.port.is_ethernet() && !it.nic.rdma.is_some_and(is_iwarp)
    });
    if rails.is_empty() {
        return;
    }
    let gids = Children::from(
        verdict.take(rdma_gid::KIND.children_of(rails.iter().map(|it| it.port.rdma))),
    );
    let caller = node.facts.caller.as_ref();
    // To NCCL a negative index means that it should choose.
    let chosen =
        caller.and_then(|it| it.get(caller::NCCL_IB_GID_INDEX)?.trim().parse::<u64>().ok());
    let routable = |rail: &Rail| {
        let is_routable = |it: &&Object| {
            it.get(rdma_gid::GID_TYPE) == Some("RoCE v2")
                && it.get(rdma_gid::GID).is_some_and(|gid| !is_link_local(gid))
        };
        let gids = gids.of(rail.port.rdma).iter().filter(is_routable);
        Vec::from_iter(gids.filter_map(|gid| gid.get(rdma_gid::INDEX)))
    };

    for rail in &rails {
        let (own, indexes) = (gids.of(rail.port.rdma), routable(rail));
        let unread =
            own.iter().find(|it| it.get(rdma_gid::GID_TYPE).and(it.get(rdma_gid::GID)).is_none());
        let has_one = |it: &Rail| !routable(it).is_empty();
        let is_fellow =
            |it: &&Rail| it.nic.master().is_some() && it.nic.master() == rail.nic.master();
        let chosen = chosen.filter(|_| rail.nic.is_fabric);
        match (indexes.first(), chosen) {
            (Some(first), Some(chosen)) if !indexes.contains(&chosen) => verdict.problem(
                Status::Fail,
                &rail.name,
                format!("NCCL_IB_GID_INDEX={chosen} names no routable RoCE v2 GID"),
                format!("an index such as {first}"),
                "unset NCCL_IB_GID_INDEX, and let NCCL choose",
            ),
            (Some(first), _) => {
                verdict.ok(&rail.name, format!("index {}", chosen.unwrap_or(*first)))
            }
            // Only a bond's active member has the bond's addresses.
            (None, _) if rails.iter().filter(is_fellow).any(has_one) => {}
            (None, _) if own.is_empty() && rail.nic.is_switch => {
                verdict.skip_part("a switch's uplink has no GIDs")
            }
            (None, _) if own.is_empty() && is_elsewhere(rail) => verdict.skip_part(ELSEWHERE),
            (None, _) if !rail.nic.is_fabric && !like(&rails, rail).any(has_one) => {}
            (None, _) if own.is_empty() || unread.is_some() => {
                let has_gid = unread.is_none_or(|it| it.get(rdma_gid::GID).is_some());
                verdict.lacks(
                    &rail.name,
                    unread,
                    if has_gid { rdma_gid::GID_TYPE } else { rdma_gid::GID },
                )
            }
            (None, _) => verdict.problem(
                fail_if(chosen.is_some() || like(&rails, rail).any(has_one)),
                &rail.name,
                "no routable RoCE v2 GID",
                "one from an IP address",
                "give its interface an IP address",
            ),
        }
    }
}

/// A NIC on Ethernet always has an interface, so one that we cannot see is a container's.
fn is_elsewhere(rail: &Rail) -> bool {
    rail.nic.pci.is_some() && rail.nic.netdevs.is_empty() && rail.port.netdev.is_none()
}

fn is_link_local(gid: &str) -> bool {
    gid.parse().is_ok_and(|address: Ipv6Addr| {
        address.is_unicast_link_local()
            || address.to_ipv4_mapped().is_some_and(|it| it.is_link_local())
    })
}
