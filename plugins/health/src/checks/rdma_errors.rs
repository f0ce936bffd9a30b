//! Errors on fabric ports. Totals mean nothing, since every reboot of a switch adds to them.

use probe_host_sdk::{
    Children, Key, catalogue::system::rdma_port_counters, output::Status, value::Unsigned,
};

use super::NO_NIC;
use crate::{
    counters::{self, Baseline, Change},
    node::Node,
    verdict::Verdict,
};

/// Each counter, the value at which it sticks, and how much it may rise in an hour.
const COUNTERS: [(&str, u64, f64); 4] = [
    ("link_downed", 255, 0.0),
    ("excessive_buffer_overrun_errors", 15, 0.0),
    ("local_link_integrity_errors", 15, 0.0),
    ("symbol_error", 65535, 120.0),
];

pub fn judge(node: &Node, verdict: &mut Verdict) {
    let rails = node.rails();
    if rails.is_empty() {
        return verdict.skip(NO_NIC);
    }
    let Some(baseline) = Baseline::of(rdma_port_counters::KIND, node, verdict) else {
        return verdict
            .skip("counters are judged by their change; name an earlier snapshot with --since");
    };
    let ports = rails.iter().map(|rail| rail.port.rdma);
    let all = Children::from(verdict.take(rdma_port_counters::KIND.children_of(ports)));

    for rail in &rails {
        let own = all.one_of(Some(rail.port.rdma));
        let read =
            COUNTERS.iter().filter_map(|row| Some((row, own?, counters::count(own?, row.0)?)));
        if read.clone().next().is_none() {
            verdict.unknown(&rail.name, "its driver gives no error counters");
        }
        let keys = COUNTERS.iter().map(|row| Key::<Unsigned>::new(row.0));
        for key in keys.filter(|&key| own.is_some_and(|it| it.is_unreadable(key))) {
            verdict.lacks(&rail.name, own, key);
        }
        for (&(key, ceiling, hourly), object, now) in read {
            // One error in a short while is no rate.
            let allowed = (hourly * baseline.hours.max(1.0)) as u64;
            match baseline.change(object, key, now) {
                Change::Rose(rise) if rise > allowed => verdict.problem(
                    Status::Fail,
                    &rail.name,
                    format!("{key} rose by {rise} in {:.1} h", baseline.hours),
                    if allowed == 0 {
                        "no rise".into()
                    } else {
                        format!("at most {hourly} an hour")
                    },
                    "clean or replace the cable, and look at the switch port's counters",
                ),
                _ if now == ceiling || now == u64::from(u32::MAX) => verdict.unknown(
                    &rail.name,
                    format!("{key} is stuck at its maximum; reset it with perfquery -R"),
                ),
                // A link bounces as its driver loads.
                Change::Reset(count) if count > allowed => verdict.unknown(
                    &rail.name,
                    format!("{key} was reset since the snapshot; take a new one"),
                ),
                Change::Unknown => verdict.unknown(&rail.name, "the snapshot lacks its counters"),
                Change::Rose(_) | Change::Reset(_) => {
                    verdict.ok(&rail.name, "no new errors to speak of")
                }
            }
        }
    }
}
