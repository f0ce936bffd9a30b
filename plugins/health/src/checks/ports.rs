//! The ports of fabric NICs. With no profile, each is judged by the ports of like boards.

use std::collections::BTreeMap;

use probe_host_sdk::{
    Children, Object,
    catalogue::system::{caller, netdev, rdma_device, rdma_gid, rdma_port},
    output::Status,
    text::shown,
};

use super::{NO_NIC, fail_if, usual};
use crate::{
    node::{Node, Rail},
    verdict::Verdict,
};

/// What RoCE's headers can take of an Ethernet frame.
const ROCE_HEADERS: u64 = 96;
const RDMA_MTUS: [u64; 5] = [4096, 2048, 1024, 512, 256];

/// The rails, this one among them, of its board and link layer.
fn like<'r>(rails: &'r [Rail], rail: &'r Rail) -> impl Iterator<Item = &'r Rail<'r>> + Clone {
    let (board, layer) = (rail.nic.board(), rail.port.rdma.get(rdma_port::LINK_LAYER));
    rails.iter().filter(move |it| {
        it.port.rdma.get(rdma_port::LINK_LAYER) == layer && it.nic.board() == board
    })
}

pub fn state(node: &Node, verdict: &mut Verdict) {
    verdict.skip(if node.nics.is_empty() { NO_NIC } else { "no fabric port is in use" });
    let rails = node.rails();
    bond_members(node, verdict);
    for rail in &rails {
        let physical = rail.port.rdma.get(rdma_port::PHYSICAL_STATE).map(|it| it.label());
        let observed = format!("{}, {}", shown(rail.port.state()), shown(physical.as_ref()));
        let (status, advice) = match rail.port.state() {
            None => {
                verdict.lacks(&rail.name, Some(rail.port.rdma), rdma_port::STATE);
                continue;
            }
            Some("INIT" | "ARMED") => {
                (Status::Warn, "see that a subnet manager is running, and reaches it")
            }
            _ if !rail.port.is_active() => {
                let status = match node.profile.active_ports {
                    Some(expected) => (node.counts.active_ports < expected).then_some(Status::Fail),
                    None => unless_spare(node, &rails, rail),
                };
                let Some(status) = status else { continue };
                (
                    status,
                    "check the cable and the switch; if it is a spare, give active-ports in a profile",
                )
            }
            _ if physical.is_some_and(|state| state != "LinkUp") => {
                (Status::Fail, "check the cable and the switch")
            }
            _ => {
                rate(node, &rails, rail, verdict);
                continue;
            }
        };
        verdict.problem(status, &rail.name, observed, "ACTIVE, LinkUp", advice);
    }
}

/// A bond's RDMA port stays active while any member is up.
fn bond_members(node: &Node, verdict: &mut Verdict) {
    for interface in node.nics.iter().flat_map(|nic| &nic.netdevs) {
        let (name, master) = (shown(interface.get(netdev::NAME)), interface.get(netdev::MASTER));
        if let (Some(master), Some(false)) = (master, interface.get(netdev::CARRIER)) {
            verdict.problem(
                Status::Warn,
                format!("{name} in {master}"),
                "no carrier",
                "a link",
                "check the cable and the switch",
            );
        }
    }
}

/// How bad it is that a port is down. `None` if it seems never to have been meant to be up.
fn unless_spare(node: &Node, rails: &[Rail], rail: &Rail) -> Option<Status> {
    let card =
        |it: &Rail| it.nic.address.map(|it| it.first_function()).ok_or_else(|| it.nic.name());
    let mut active = BTreeMap::<_, usize>::new();
    for other in rails.iter().filter(|it| it.nic.board() == rail.nic.board()) {
        *active.entry(card(other)).or_default() += usize::from(other.port.is_active());
    }
    let (own, most) = (active[&card(rail)], active.values().copied().max().unwrap_or_default());
    let is_set_down = rail.port.is_ethernet()
        && rail.port.netdev.and_then(|it| it.get(netdev::ADMIN_UP)) == Some(false);
    let is_node_cut_off = rails.iter().all(|it| !it.port.is_active());

    if most > 0 {
        let is_usual = 2 * active.values().filter(|&&count| count == most).count() >= active.len();
        (own < most).then(|| fail_if(!is_set_down && (own == 0 || is_usual)))
    } else if is_set_down {
        (is_node_cut_off && !node.gpus.is_empty() && active.len() > 1).then_some(Status::Warn)
    } else {
        // One card may only lack a cable.
        Some(fail_if(is_node_cut_off && active.len() > 1))
    }
}

fn rate(node: &Node, rails: &[Rail], rail: &Rail, verdict: &mut Verdict) {
    let advice = "check the cable, and the switch port's settings";
    let stated = node.profile.nic(&rail.nic.board()).rate.map(|rate| rate.0);
    let rates = Vec::from_iter(like(rails, rail).filter_map(|it| it.port.rate()));
    let gigabits = |rate: f64| format!("{rate} Gb/s");
    match (rail.port.rate(), stated, usual(&rates)) {
        (Some(rate), Some(stated), _) if rate != stated => {
            verdict.problem(Status::Fail, &rail.name, gigabits(rate), gigabits(stated), advice)
        }
        (Some(rate), None, Some((usual, is_sure))) if rate < usual => verdict.problem(
            fail_if(is_sure),
            &rail.name,
            gigabits(rate),
            gigabits(usual) + ", as like ports have",
            advice,
        ),
        // Most ports may be the slow ones.
        (Some(rate), None, _) if rates.iter().any(|&other| other > rate) => {
            let best = gigabits(rates.iter().copied().fold(rate, f64::max));
            verdict.problem(
                Status::Warn,
                &rail.name,
                gigabits(rate),
                best + ", as a like port has",
                advice,
            )
        }
        (Some(rate), ..) => verdict.ok(&rail.name, format!("active at {rate} Gb/s")),
        (None, None, None) => verdict.ok(&rail.name, "active"),
        (None, ..) => verdict.lacks(&rail.name, Some(rail.port.rdma), rdma_port::RATE),
    }
}

/// IPoIB's MTU says nothing of RDMA's, so only Ethernet is judged.
pub fn mtu(node: &Node, verdict: &mut Verdict) {
    verdict.skip(if node.nics.is_empty() {
        NO_NIC
    } else {
        "no fabric port is active on Ethernet"
    });
    let mut rails = node.rails();
    rails.retain(|rail| rail.port.is_active() && rail.port.is_ethernet());
    let mtu_of = |rail: &Rail| rail.port.netdev?.get(netdev::MTU);
    let rdma_mtu = |mtu: u64| RDMA_MTUS.into_iter().find(|size| size + ROCE_HEADERS <= mtu);
    let described = |mtu| format!("{mtu} (RoCE {})", shown(rdma_mtu(mtu)));
    for rail in &rails {
        let subject = rail.port.netdev.and_then(|it| it.get(netdev::NAME)).unwrap_or(&rail.name);
        let stated = node.profile.nic(&rail.nic.board()).mtu;
        let usual = usual(&Vec::from_iter(like(&rails, rail).filter_map(mtu_of)));
        match (mtu_of(rail), stated.map(|mtu| (mtu, true)).or(usual)) {
            (Some(mtu), Some((expected, is_sure))) if mtu != expected => verdict.problem(
                fail_if(stated.is_some() || is_sure && rdma_mtu(mtu) < rdma_mtu(expected)),
                subject,
                described(mtu),
                described(expected),
                format!("set its MTU to {expected}, and mend its network configuration"),
            ),
            (Some(mtu), _) => verdict.ok(subject, described(mtu)),
            (None, _) => verdict.lacks(subject, rail.port.netdev, netdev::MTU),
        }
    }
}

/// Any index will do, unless NCCL is told which.
pub fn gid(node: &Node, verdict: &mut Verdict) {
    verdict.skip(if node.nics.is_empty() { NO_NIC } else { "no fabric port is active on RoCE" });
    let mut rails = node.rails();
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
    let caller = verdict.take(caller::KIND.all()).pop();
    // To NCCL a negative index means that it should choose.
    let chosen =
        caller.and_then(|it| it.get(caller::NCCL_IB_GID_INDEX)?.trim().parse::<u64>().ok());
    let routable = |rail: &Rail| {
        let is_routable = |it: &&Object| {
            it.get(rdma_gid::GID_TYPE) == Some("RoCE v2")
                && it.get(rdma_gid::GID).is_some_and(|gid| !gid.starts_with("fe80"))
        };
        let gids = gids.of(rail.port.rdma).iter().filter(is_routable);
        Vec::from_iter(gids.filter_map(|gid| gid.get(rdma_gid::INDEX)))
    };

    for rail in &rails {
        let (own, indexes) = (gids.of(rail.port.rdma), routable(rail));
        let unread =
            own.iter().find(|it| it.get(rdma_gid::GID_TYPE).and(it.get(rdma_gid::GID)).is_none());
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
            (None, _) if own.is_empty() || unread.is_some() => {
                verdict.lacks(&rail.name, unread, rdma_gid::GID_TYPE)
            }
            (None, _) => verdict.problem(
                fail_if(chosen.is_some() || like(&rails, rail).any(|it| !routable(it).is_empty())),
                &rail.name,
                "no routable RoCE v2 GID",
                "one from an IP address",
                "give its interface an IP address",
            ),
        }
    }
}
