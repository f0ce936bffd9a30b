//! Checks that each RoCE port has a routable RoCE v2 GID. A link-local address is not routable.
//!
//! **Fails** if:
//!
//! - A port has no such GID, while identical ports have one.
//! - `NCCL_IB_GID_INDEX` is set, and the GID at that index is not a routable RoCE v2 GID.
//!
//! **Warns** if a fabric port has no such GID, and no identical port has one either.
//!
//! **Ignores** the index of the GID, because the indexes in a pod do not start at 0. It also ignores a bond's backup member
//! and a switchdev uplink, which have no such GID by design.
//!
//! If only a subfunction of a NIC can do RDMA, the check looks at the subfunction.
//!
//! **Codes:** `no-gid`, `wrong-index`.

use std::net::Ipv6Addr;

use crate::prelude::*;

pub const CHECK: Check = Check::new("roce-gid", "a routable RoCE v2 GID on each rail", judge);

pub const ELSEWHERE: &str = "the interfaces are in another network namespace";

/// Any index will do, unless NCCL is told which.
fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip(if node.nics.is_empty() { NO_NIC } else { "no fabric port is active on RoCE" });
    note_unknown_layers(node, verdict);
    let mut rails = node.job_rails();
    let is_iwarp =
        |it: &Object| it.state(rdma_device::NODE_TYPE) == Some(rdma_device::node_type::RNIC);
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
            it.get(rdma_gid::GID_TYPE) == Some(rdma_gid::gid_type::ROCE_V2)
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
        let chosen = chosen.filter(|_| rail.nic.is_fabric());
        match (indexes.first(), chosen) {
            (Some(first), Some(chosen)) if !indexes.contains(&chosen) => verdict
                .problem("wrong-index", Fail, &rail.name)
                .saw(
                    format!("NCCL_IB_GID_INDEX={chosen} names no routable RoCE v2 GID"),
                    format!("an index such as {first}"),
                )
                .advise("unset NCCL_IB_GID_INDEX, and let NCCL choose"),
            (Some(first), _) => {
                verdict.ok(&rail.name, format!("index {}", chosen.unwrap_or(*first)))
            }
            // Only a bond's active member has the bond's addresses.
            (None, _) if rails.iter().filter(is_fellow).any(has_one) => {}
            (None, _) if own.is_empty() && rail.nic.is_switch => {
                verdict.skip_part("a switch's uplink has no GIDs")
            }
            (None, _) if own.is_empty() && is_elsewhere(rail) => verdict.skip_part(ELSEWHERE),
            (None, _) if !rail.nic.is_fabric() && !like(&rails, rail).any(has_one) => {}
            (None, _) if own.is_empty() || unread.is_some() => {
                let has_gid = unread.is_none_or(|it| it.get(rdma_gid::GID).is_some());
                verdict.lacks(
                    &rail.name,
                    unread,
                    if has_gid { rdma_gid::GID_TYPE } else { rdma_gid::GID },
                )
            }
            (None, _) => verdict
                .problem(
                    "no-gid",
                    fail_if(chosen.is_some() || like(&rails, rail).any(has_one)),
                    &rail.name,
                )
                .saw("no routable RoCE v2 GID", "one from an IP address")
                .advise("give its interface an IP address"),
        }
    }
}

/// A NIC on Ethernet always has an interface, so one that we cannot see is a container's.
pub fn is_elsewhere(rail: &Rail) -> bool {
    rail.nic.pci.is_some() && rail.nic.netdevs.is_empty() && rail.port.netdev.is_none()
}

fn is_link_local(gid: &str) -> bool {
    gid.parse().is_ok_and(|address: Ipv6Addr| {
        address.is_unicast_link_local()
            || address.to_ipv4_mapped().is_some_and(|it| it.is_link_local())
    })
}

#[test]
fn an_index_that_names_no_routable_gid_fails() {
    let machine = roce().with(caller::KIND, caller::NCCL_IB_GID_INDEX, "0");
    machine.gives(&CHECK, "fail wrong-index, fail wrong-index");
}
