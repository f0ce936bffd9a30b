//! Checks that ports are up, and run at the right rate. A NIC with no RDMA device, such as Slingshot, is judged by the
//! carrier of its network interface.
//!
//! **Fails** if:
//!
//! - A card has no port up, or has fewer ports up than most identical cards.
//! - All rails are down, even if a frontend NIC is up.
//! - A port's rate is lower than the rate of most identical ports, or differs from the rate in the profile.
//!
//! **Warns** if:
//!
//! - A port is waiting for a subnet manager.
//! - A port is administratively down while identical ports are up.
//! - A bond member has no carrier.
//! - A port is down or slow, but the evidence for a fault is weak. Either the card is the node's only card of that model,
//!   or the identical ports have no majority to compare with.
//!
//! **Ignores:**
//!
//! - Spare ports. If every card of a model has one of two ports up, the down ports are spares.
//! - A card model whose ports are all administratively down. Those cards are treated as unused. The exception is a GPU node
//!   whose rails are all administratively down, which gets a warning.
//! - Switchdev representors, subfunctions and a NIC's planes, because they have no cable.
//!
//! **Codes:** `down`, `no-subnet-manager`, `no-physical-link`, `wrong-rate`, `slow`, `bond-member-down`.

use crate::prelude::*;

pub const CHECK: Check = Check::new(
    "port-state",
    "every fabric port active, at the same rate as identical ports",
    judge,
);

const CABLE: &str = "check the cable and the switch";

fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip(if node.nics.is_empty() { NO_NIC } else { "no fabric port is in use" });
    let rails = node.rails();
    note_unknown_boards(node, verdict);
    note_unknown_layers(node, verdict);
    let mut reported = cards_without_rdma(node, verdict);
    for rail in &rails {
        let physical = rail.port.rdma.get(rdma_port::PHYSICAL_STATE).map(|it| it.label());
        let observed = format!("{}, {}", shown(rail.port.state()), shown(physical.as_ref()));
        let (code, status, advice) = match rail.port.state() {
            None => {
                verdict.lacks(&rail.name, Some(rail.port.rdma), rdma_port::STATE);
                continue;
            }
            Some(rdma_port::state::INIT | rdma_port::state::ARMED) => (
                "no-subnet-manager",
                Warn,
                "check that a subnet manager is running, and can reach the port",
            ),
            _ if !rail.port.is_active() => {
                let status = match node.counts.lacks_ports(rail.nic, node.profile) {
                    Some(is_lacking) => is_lacking.then_some(Fail),
                    None => unless_spare(node, &rails, rail),
                };
                let Some(status) = status else {
                    verdict.covers(&rail.name);
                    continue;
                };
                (
                    "down",
                    status,
                    "check the cable and the switch; if it is a spare, give active-ports in a profile",
                )
            }
            _ if physical.is_some_and(|state| state != rdma_port::physical_state::LINKUP) => {
                ("no-physical-link", Fail, CABLE)
            }
            _ => {
                rate(node, &rails, rail, verdict);
                continue;
            }
        };
        verdict.problem(code, status, &rail.name).saw(observed, "ACTIVE, LinkUp").advise(advice);
        reported.push(rail.nic.address);
    }
    bond_members(node, &reported, verdict);
}

/// A bond's RDMA port stays active while any member is up.
fn bond_members(node: &Node, reported: &[Option<PciAddress>], verdict: &mut Verdict) {
    let is_in_a_bond =
        |nic: &&Nic| nic.netdevs.iter().any(|it| it.get(netdev::BOND_STATE).is_some());
    let nics = node.nics.iter().chain(node.minor_nics.iter().filter(is_in_a_bond));
    for nic in nics.filter(|nic| !reported.contains(&nic.address)) {
        for interface in nic.netdevs.iter().filter(|it| it.get(netdev::CARRIER) == Some(false)) {
            if let Some(master) = interface.get(netdev::MASTER) {
                let name = format!("{} in {master}", shown(interface.get(netdev::NAME)));
                verdict
                    .problem("bond-member-down", Warn, Subject::at(name, nic.address))
                    .saw("no carrier", "a link")
                    .advise(CABLE);
            }
        }
    }
}

/// Slingshot's NICs have no RDMA ports, so their interfaces are judged. One link is enough for a card.
/// Gives the NICs that it has found down.
fn cards_without_rdma(node: &Node, verdict: &mut Verdict) -> Vec<Option<PciAddress>> {
    let mut reported = Vec::new();
    let mut cards = BTreeMap::<_, Vec<&Nic>>::new();
    for nic in &node.nics {
        cards.entry(nic.address.map(|it| it.first_function())).or_default().push(nic);
    }
    cards.retain(|_, card| card.iter().all(|it| it.rdma.is_none() && !it.netdevs.is_empty()));
    let is_up = |card: &[&Nic]| {
        card.iter().flat_map(|nic| &nic.netdevs).any(|it| nics::has_link(it) == Some(true))
    };
    for card in cards.values() {
        let (first, mut interfaces) = (card[0], card.iter().flat_map(|nic| &nic.netdevs));
        let is_set_down = interfaces.all(|it| it.get(netdev::ADMIN_UP) == Some(false));
        let like = cards
            .values()
            .filter(|it| it[0].chip() == first.chip() && it[0].is_fabric() == first.is_fabric());
        let (up, all) = (like.clone().filter(|it| is_up(it)).count(), like.count());
        if is_up(card) {
            verdict.ok(first, "a link");
        } else if !card.iter().all(|nic| nic.is_down()) {
            verdict.lacks(first, first.netdevs.first().copied(), netdev::CARRIER);
        } else if up > 0 || !is_set_down {
            let observed = if is_set_down { "set down" } else { "no carrier" };
            let advice = format!("{CABLE}; if it is a spare, ignore it in a profile");
            verdict
                .problem("down", fail_if(2 * up > all && !is_set_down), first)
                .saw(observed, "a link")
                .advise(advice);
            reported.extend(card.iter().map(|nic| nic.address));
        }
    }
    reported
}

/// How bad it is that a port is down. `None` if it seems never to have been meant to be up.
fn unless_spare(node: &Node, rails: &[Rail], rail: &Rail) -> Option<Status> {
    let card =
        |it: &Rail| it.nic.address.map(|it| it.first_function()).ok_or_else(|| it.nic.name());
    let mut active = BTreeMap::<_, usize>::new();
    let fabric = || rails.iter().filter(|it| it.nic.is_fabric());
    let fabric_cards = BTreeSet::from_iter(fabric().map(card));
    let is_rail = |it: &Rail| fabric_cards.contains(&card(it));
    for other in rails.iter().filter(|it| it.board == rail.board && is_rail(it) == is_rail(rail)) {
        *active.entry(card(other)).or_default() += usize::from(other.port.is_active());
    }
    let (own, most) = (active[&card(rail)], active.values().copied().max().unwrap_or_default());
    let is_set_down = rail.port.is_ethernet()
        && rail.port.netdev.and_then(|it| it.get(netdev::ADMIN_UP)) == Some(false);
    let is_node_cut_off = is_rail(rail) && fabric().all(|it| !it.port.is_active());

    if most > 0 {
        let is_usual = 2 * active.values().filter(|&&count| count == most).count() >= active.len();
        (own < most).then(|| fail_if(!is_set_down && (own == 0 || is_usual)))
    } else if is_set_down {
        (is_node_cut_off && !node.gpus.is_empty() && active.len() > 1).then_some(Warn)
    } else {
        // One card may only lack a cable.
        Some(fail_if(is_node_cut_off && active.len() > 1))
    }
}

fn rate(node: &Node, rails: &[Rail], rail: &Rail, verdict: &mut Verdict) {
    let advice = "check the cable, and the switch port's settings";
    let stated = node.expected_of(rail.nic).rate.map(|rate| rate.0);
    let rates = Vec::from_iter(like(rails, rail).filter_map(|it| it.port.rate()));
    let gigabits = |rate: f64| format!("{rate} Gb/s");
    match (rail.port.rate(), stated, usual(&rates)) {
        (Some(rate), Some(stated), _) if rate != stated => verdict
            .problem("wrong-rate", Fail, &rail.name)
            .saw(gigabits(rate), gigabits(stated))
            .advise(advice),
        (Some(rate), None, Some((usual, is_sure))) if rate < usual => verdict
            .problem("slow", fail_if(is_sure), &rail.name)
            .saw(gigabits(rate), gigabits(usual) + ", as identical ports have")
            .advise(advice),
        // Most ports may be the slow ones.
        (Some(rate), None, _) if rates.iter().any(|&other| other > rate) => {
            let best = gigabits(rates.iter().copied().fold(rate, f64::max));
            verdict
                .problem("slow", Warn, &rail.name)
                .saw(gigabits(rate), best + ", as an identical port has")
                .advise(advice)
        }
        (Some(rate), ..) => verdict.ok(&rail.name, format!("active at {rate} Gb/s")),
        (None, None, None) => verdict.ok(&rail.name, "active"),
        (None, ..) => verdict.lacks(&rail.name, Some(rail.port.rdma), rdma_port::RATE),
    }
}

#[test]
fn a_rail_that_is_down_or_slow_fails() {
    h100().with(rdma_port::KIND, rdma_port::STATE, &choice("DOWN")).gives(&CHECK, "fail down");
    h100().with(rdma_port::KIND, rdma_port::RATE, 200.0).gives(&CHECK, "fail slow");
}
