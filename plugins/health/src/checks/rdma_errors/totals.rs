//! The part of `rdma-errors` that needs no baseline: counters that are full, or far above those of identical ports.

use probe_host_sdk::nics::{Port, Purpose};

use crate::{counters::Excess, prelude::*};

const FULL_ADVICE: &str =
    "clear the counters with `perfquery -R`, and replace the cable if they fill again";
const ODD_ADVICE: &str = "the errors may be old: see with --since whether they still rise, and if so clean or replace the cable";

/// InfiniBand's error counters have 4, 8 or 16 bits, and stay at their maximum.
const CEILINGS: [(&str, u64); 6] = [
    ("link_downed", 255),
    ("link_error_recovery", 255),
    ("symbol_error", 65535),
    ("port_rcv_errors", 65535),
    ("local_link_integrity_errors", 15),
    ("excessive_buffer_overrun_errors", 15),
];

/// The counters of a port's own cable, each with a lead that a few replugs would not give it. Retransmits
/// are left out, since they depend on the traffic and on the far end.
const LEADS: [(&str, u64, &Limit); 8] = [
    ("link_downed", 10, limits::LINK_DOWNS),
    (netdev::CARRIER_DOWN_COUNT.name, 10, limits::LINK_DOWNS),
    ("link_error_recovery", 20, limits::LINK_RECOVERIES),
    ("symbol_error", 1000, limits::SYMBOL_ERRORS),
    ("port_rcv_errors", 1000, limits::RECEIVE_ERRORS),
    ("rx_crc_errors", 1000, limits::RECEIVE_ERRORS),
    ("local_link_integrity_errors", 5, limits::INTEGRITY_ERRORS),
    ("excessive_buffer_overrun_errors", 5, limits::OVERRUNS),
];
/// The lead is over this many times the usual count, since a switch's reboots add to every port.
const TIMES_THE_USUAL: u64 = 5;

/// Gives whether it has any. No new error can show in such a counter, whatever its threshold.
pub fn report_full(rail: &Rail, standard: Option<&Object>, verdict: &mut Verdict) -> bool {
    let full = CEILINGS.iter().filter_map(|&(key, ceiling)| {
        let count = counters::count(standard?, key)?;
        [ceiling, u32::MAX.into()]
            .contains(&count)
            .then(|| format!("{key} is stuck at its maximum, {count}"))
    });
    // A port with no cable counts noise.
    let full = Vec::from_iter(full.filter(|_| rail.port.state() != Some(rdma_port::state::DOWN)));
    if !full.is_empty() {
        let expected = "counters that can still count";
        verdict
            .problem("full-counter", Warn, &rail.name)
            .saw(full.join("; "), expected)
            .advise(FULL_ADVICE);
    }
    !full.is_empty()
}

/// Totals do not say when the errors came, so this only warns.
pub fn judge<'a>(node: &'a Node, verdict: &mut Verdict) {
    verdict.skip("no two ports are identical; name an earlier snapshot with --since");
    note_unknown_boards(node, verdict);
    note_unknown_layers(node, verdict);
    let mut rails = node.rails();
    // On some functions that manage switches, each read of a counter is an error in the kernel log.
    rails.retain(|it| it.port.is_active() && it.nic.purpose() != Purpose::Management);
    let ports = rails.iter().map(|it| it.port.rdma);
    let standard = Children::from(verdict.take(rdma_port_counters::KIND.children_of(ports)));
    let interfaces = rails.iter().filter_map(|it| interface_of(it.port));
    let statistics = Children::from(verdict.take(netdev_counters::KIND.children_of(interfaces)));
    let objects = |port: &Port<'a>| {
        let interface = interface_of(port);
        [standard.one_of(Some(port.rdma)), interface, statistics.one_of(interface)]
    };
    let total =
        |port: &Port<'a>, key| objects(port).into_iter().find_map(|it| counters::count(it?, key));

    for rail in &rails {
        for object in objects(rail.port) {
            verdict.could_read(&rail.name, object, &LEADS.map(|(key, ..)| key));
        }
        if report_full(rail, standard.one_of(Some(rail.port.rdma)), verdict) {
            continue;
        }
        let (mut excesses, mut is_compared) = (Vec::new(), false);
        for (key, lead, _) in LEADS.iter().filter(|it| node.profile.hourly(it.2).is_finite()) {
            let others = like(&rails, rail).filter(|it| !std::ptr::eq(*it, rail));
            let mut others = Vec::from_iter(others.filter_map(|it| total(it.port, key)));
            others.sort();
            let usual = others.get(others.len().saturating_sub(1) / 2);
            let Some((own, &usual)) = total(rail.port, key).zip(usual) else { continue };
            is_compared = true;
            if own >= usual.saturating_mul(TIMES_THE_USUAL).saturating_add(*lead) {
                excesses.push(Excess {
                    code: "odd-total",
                    status: Warn,
                    rise: own,
                    total: own,
                    observed: format!("{key} is {own}"),
                    expected: format!("about {usual}, as on identical ports"),
                });
            }
        }
        counters::report(&excesses, &rail.name, ODD_ADVICE, verdict);
        if is_compared {
            verdict.ok(&rail.name, "no port has far more errors than identical ports");
        }
    }
}

/// IPoIB loses its carrier whenever a subnet manager restarts.
fn interface_of<'a>(port: &Port<'a>) -> Option<&'a Object> {
    port.netdev.filter(|_| port.is_ethernet())
}
