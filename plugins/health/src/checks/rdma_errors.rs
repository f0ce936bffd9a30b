//! Checks each port's error counters. With `--since`, it judges how fast they have risen. Without a baseline, it compares
//! their totals with those of identical ports. A [ledger](ledger.md) has a baseline of its own, which soon after a boot is the
//! boot itself. Each port gets one finding, however many of its counters rise.
//!
//! **Fails** if, since the baseline:
//!
//! - A link went down and is still down, or went down more than once for each `--window` on average. On Ethernet the check
//!   also uses the interface's own count of lost carriers, because some drivers never fill in the InfiniBand counters.
//! - Buffer overruns, link integrity errors or symbol errors passed their [thresholds](profiles.md#thresholds).
//!
//! **Warns** if:
//!
//! - A link went down less often, and is back. A switch's reboot or a changed setting does that.
//! - Receive errors, link recoveries or retransmits passed their thresholds.
//! - A counter is stuck at its maximum, so that it can show no new error. `perfquery -R` clears it.
//! - With no baseline, a total is at least five times the median of the identical ports, plus the margin below. Totals do
//!   not say when the errors came, so they never fail a node.
//!
//! | Counter | Margin |
//! |---|---|
//! | `local_link_integrity_errors`, `excessive_buffer_overrun_errors` | 5 |
//! | `link_downed`, `carrier_down_count` | 10 |
//! | `link_error_recovery` | 20 |
//! | `symbol_error`, `port_rcv_errors`, `rx_crc_errors` | 1,000 |
//!
//! **Is unknown** if a counter that can fail the check was reset after the baseline, and has since counted more than its
//! threshold allows.
//!
//! **Ignores** counters that the driver does not have.
//!
//! **Codes:** `full-counter`, `odd-total`, or the name of the [threshold](profiles.md#thresholds) that was passed.

mod totals;

use probe_host_sdk::{nics::Purpose, value::Unsigned};

use crate::{counters::Change, prelude::*};

pub const CHECK: Check =
    Check::new("rdma-errors", "no link that goes down, and few errors and retransmits", judge);

const ADVICE: &str = "look at the switch port's log and counters; unless the switch was restarted, clean or replace the cable";

/// The counters without which a port is unknown.
const REQUIRED: [(&str, &Limit); 4] = [
    (LINK_DOWNED, limits::LINK_DOWNS),
    ("excessive_buffer_overrun_errors", limits::OVERRUNS),
    ("local_link_integrity_errors", limits::INTEGRITY_ERRORS),
    ("symbol_error", limits::SYMBOL_ERRORS),
];
const LINK_DOWNED: &str = "link_downed";

/// The others. Each driver has its own names: here are those of mlx5, bnxt_re, ionic, irdma and efa.
const OPTIONAL: [(&Limit, &[&str]); 4] = [
    (limits::LINK_RECOVERIES, &["link_error_recovery"]),
    (limits::RECEIVE_ERRORS, &["port_rcv_errors", "rx_crc_errors", "rx_errors"]),
    (
        limits::SEQUENCE_ERRORS,
        &["packet_seq_err", "seq_err_naks_rcvd", "req_rx_pkt_seq_err", "RetransSegs"],
    ),
    (
        limits::ACK_TIMEOUTS,
        &[
            "local_ack_timeout_err",
            "to_retransmits",
            "tx_rdma_ack_timeout",
            "retrans_timeout_events",
        ],
    ),
];

struct Counters<'a> {
    baseline: Baseline<'a>,
    standard: Children,
    drivers: Children,
    interfaces: Children,
}

fn judge(node: &Node, verdict: &mut Verdict) {
    if node.nics.is_empty() {
        return verdict.skip(NO_NIC);
    }
    let baseline = Baseline::with(rdma_port_counters::KIND, Since::Rates, node, verdict);
    let nics = || node.nics.iter().chain(&node.minor_nics);
    let ports = |is_asked: fn(&&Nic) -> bool| {
        nics().filter(is_asked).flat_map(|nic| &nic.ports).map(|it| it.rdma)
    };
    let ask = || {
        [
            rdma_port_counters::KIND.children_of(ports(|_| true)),
            // On some functions that manage switches, each read of these is an error in the kernel log.
            rdma_port_driver_counters::KIND
                .children_of(ports(|it| it.purpose() != Purpose::Management)),
            netdev_counters::KIND.children_of(nics().flat_map(ethernet)),
        ]
    };
    let Some(baseline) = baseline else {
        if let Some(Err(why)) = Since::Rates.earlier() {
            verdict.unknown("node", why);
        }
        // The ledger's next baseline is made of what this run reads.
        node.facts.ledger.is_kept().then(ask);
        return totals::judge(node, verdict);
    };
    let [standard, drivers, interfaces] = ask();
    let (drivers, interfaces) = (drivers.objects.into(), interfaces.objects.into());
    let counters =
        Counters { baseline, standard: verdict.take(standard).into(), drivers, interfaces };
    for nic in nics() {
        let mut interfaces = Vec::from_iter(ethernet(nic));
        for port in &nic.ports {
            // In a bond, the port's interface is the bond, and the cable is the member's.
            let is_its = |it: &mut &Object| {
                nic.ports.len() == 1 || port.netdev.is_some_and(|own| own.id == it.id)
            };
            let interface = interfaces.extract_if(.., is_its).next();
            let rail = Rail::new(nic, port);
            counters.judge(&rail.name, Some(&rail), interface, verdict);
        }
        for interface in interfaces {
            let subject = Subject::of_nic(shown(interface.get(netdev::NAME)), nic);
            counters.judge(&subject, None, Some(interface), verdict);
        }
    }
}

/// An IPoIB interface loses its carrier whenever a subnet manager restarts.
fn ethernet<'a>(nic: &Nic<'a>) -> impl Iterator<Item = &'a Object> {
    nic.netdevs.iter().copied().filter(|it| !nics::is_ipoib(it))
}

impl Counters<'_> {
    /// One cable, by its RDMA port, its interface or both.
    fn judge(
        &self,
        subject: &Subject,
        rail: Option<&Rail>,
        interface: Option<&Object>,
        verdict: &mut Verdict,
    ) {
        let port = rail.map(|it| it.port.rdma);
        let standard = self.standard.one_of(port);
        let all = [standard, self.drivers.one_of(port), self.interfaces.one_of(interface)];
        let all = || all.iter().copied().flatten();
        let is_down = rail.is_some_and(|it| it.port.state() == Some(rdma_port::state::DOWN))
            || interface.is_some_and(|it| it.get(netdev::CARRIER) == Some(false));
        // A port with no cable counts noise.
        if is_down && self.baseline.is_the_boot() {
            return;
        }
        let is_set_down = interface.is_some_and(|it| it.get(netdev::ADMIN_UP) == Some(false));
        let losses = |object: Option<&Object>, key| {
            self.baseline.link_losses(object?, key, !is_down || is_set_down)
        };
        let mut excesses = Vec::from_iter(REQUIRED.iter().filter_map(|&(key, limit)| match key {
            LINK_DOWNED => losses(standard, key),
            _ => self.baseline.excess(standard?, key, limit),
        }));
        // Some drivers show InfiniBand's counters and never fill them, so the interface's own count is needed.
        excesses.extend(losses(interface, netdev::CARRIER_DOWN_COUNT.name));
        for (limit, keys) in OPTIONAL {
            let excess =
                |key: &&str| all().find_map(|object| self.baseline.excess(object, key, limit));
            excesses.extend(keys.iter().find_map(excess));
        }
        if !excesses.is_empty() {
            return counters::report(&excesses, subject, ADVICE, verdict);
        }
        if rail.is_some_and(|rail| totals::report_full(rail, standard, verdict)) {
            return;
        }

        let optional_keys = || {
            OPTIONAL.iter().flat_map(|(_, keys)| *keys).chain([&netdev::CARRIER_DOWN_COUNT.name])
        };
        for object in all().chain(interface) {
            verdict.could_read(subject, Some(object), &Vec::from_iter(optional_keys().copied()));
        }
        let is_compared = |object: &Object, key: &str| {
            counters::count(object, key).is_some_and(|now| {
                matches!(self.baseline.change(object, key, now), Change::Rose(_))
            })
        };
        if all().chain(interface).any(|object| optional_keys().any(|key| is_compared(object, key)))
        {
            verdict.ok(subject, "no significant new errors");
        }
        verdict.skip_part("the drivers have no error counters");
        standard.into_iter().for_each(|it| self.required(subject, it, verdict));
    }

    /// Whether these counters could have shown an error at all.
    fn required(&self, subject: &Subject, standard: &Object, verdict: &mut Verdict) {
        for (key, limit) in REQUIRED {
            if standard.is_unreadable(Key::<Unsigned>::new(key)) {
                verdict.lacks(subject, Some(standard), Key::<Unsigned>::new(key));
            }
            let Some(now) = counters::count(standard, key) else { continue };
            match self.baseline.change(standard, key, now) {
                // A link bounces as its driver loads.
                Change::Reset(count) if count > self.baseline.allowed(limit) => verdict.unknown(
                    subject,
                    format!("{key} was reset since the snapshot; take a new one"),
                ),
                // Such a snapshot is replaced as time passes, and may be from before the driver loaded.
                Change::Unknown if Earlier::named_by("rates-since").is_some() => {
                    verdict.skip_part("the port is newer than the snapshot")
                }
                Change::Unknown => verdict.unknown(subject, "the snapshot lacks its counters"),
                Change::Rose(_) | Change::Reset(_) => {
                    verdict.ok(subject, "no significant new errors")
                }
            }
        }
    }
}

#[test]
fn a_total_only_warns_and_a_rise_fails() {
    let errors = Key::<Unsigned>::new("symbol_error");
    let machine = || h100().with(rdma_port_counters::KIND, errors, 5000);
    machine().gives(&CHECK, "warn odd-total");
    machine().since_it_was_healthy().gives(&CHECK, "fail symbol-errors");
}
