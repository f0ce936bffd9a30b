//! Checks the MTU of RoCE ports. The interface's MTU determines the RDMA MTU: for example, 9000 allows an RDMA MTU of 4096.
//!
//! **Fails** if a port has a smaller RDMA MTU than most identical ports, or if its MTU differs from the MTU in the profile.
//!
//! **Warns** if a port's MTU differs from that of identical ports in any other way.
//!
//! **Ignores** IPoIB, whose MTU is unrelated to the RDMA MTU. It also ignores interfaces in another network namespace.
//!
//! **Codes:** `wrong-mtu`.

use super::roce_gid::{ELSEWHERE, is_elsewhere};
use crate::prelude::*;

pub const CHECK: Check = Check::new("mtu", "the same MTU on identical fabric ports", judge);

/// What RoCE's headers can take of an Ethernet frame.
const ROCE_HEADERS: u64 = 96;
const RDMA_MTUS: [u64; 5] = [4096, 2048, 1024, 512, 256];

/// IPoIB's MTU says nothing of RDMA's, so only Ethernet is judged.
fn judge(node: &Node, verdict: &mut Verdict) {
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
            (Some(mtu), Some((expected, is_sure))) if mtu != expected => verdict
                .problem(
                    "wrong-mtu",
                    fail_if(stated.is_some() || is_sure && rdma_mtu(mtu) < rdma_mtu(expected)),
                    subject,
                )
                .saw(described(mtu), described(expected))
                .advise(format!(
                    "set its MTU to {expected}, and correct its network configuration"
                )),
            (Some(mtu), _) => verdict.ok(subject, described(mtu)),
            (None, _) if is_elsewhere(rail) => verdict.skip_part(ELSEWHERE),
            (None, _) => verdict.lacks(subject, rail.port.netdev, netdev::MTU),
        }
    }
}

#[test]
fn one_of_two_is_no_majority_and_only_warns() {
    roce().with(netdev::KIND, netdev::MTU, 1500).gives(&CHECK, "warn wrong-mtu");
}
