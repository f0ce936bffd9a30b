//! What each port has carried between two readings.

mod counters;
mod outliers;
mod ports;

use probe_host_sdk::{
    Earlier, Failure, Object,
    catalogue::system::{clock, kernel},
    folder,
    metrics::{self, Labels},
    options,
    output::{self, Table},
    text::{self, shown},
};
use serde::{Deserialize, Serialize};

use self::ports::Port;

probe_host_sdk::report!(run);

/// A snapshot's time is in whole seconds, and is from before its counters were read.
const CLOCK_TOLERANCE_SECONDS: f64 = 5.0;

#[derive(Serialize, Deserialize)]
struct Traffic {
    seconds: f64,
    ports: Vec<Port>,
}

fn run() -> Result<u8, Failure> {
    folder::results().map_or_else(|| measure().map(|()| 0), |it| Ok(outliers::sum_up(&it.nodes)))
}

fn measure() -> Result<(), Failure> {
    let earlier = Earlier::named_by("since");
    let earlier = earlier.ok_or(Failure::Usage(
        "traffic needs two readings; name an earlier snapshot with --since".into(),
    ))?;
    let seconds = seconds_since(&earlier)?;
    let mut fault = None;
    let mut ports = ports::all(&earlier, seconds, &mut fault);
    ports.retain(|port| options::flag("all") || port.is_of_interest);

    let traffic = Traffic { seconds, ports };
    output::document(&traffic, lay_out);
    if !output::wants_text() {
        output::table(&table(&traffic));
        traffic.ports.iter().for_each(add_metrics);
        metrics::completeness(fault.is_none());
    }
    fault.map_or(Ok(()), |fault| Err(fault.into()))
}

fn seconds_since(earlier: &Earlier) -> Result<f64, Failure> {
    let both = |kind| [earlier.all(kind).objects.pop(), kind.all().objects.pop()];
    let kernels: [Option<Object>; 2] = both(kernel::KIND);
    if let [Some(then), Some(now)] = kernels.each_ref().map(|it| it.as_ref()?.get(kernel::BOOT_ID))
        && then != now
    {
        return Err(Failure::Incomplete(
            "the node has booted since the earlier reading, so its counters were reset".into(),
        ));
    }
    let ([then, now], rough) =
        (both(clock::KIND).map(|it| it?.get(clock::TIME)), earlier.seconds_ago as f64);
    let exact = now
        .zip(then)
        .map(|(now, then)| now - then)
        .filter(|it| (it - rough).abs() <= CLOCK_TOLERANCE_SECONDS);
    Some(exact.unwrap_or(rough))
        .filter(|seconds| *seconds > 0.0)
        .ok_or(Failure::Incomplete("no time has passed between the two readings".into()))
}

fn lay_out(traffic: &Traffic) -> String {
    let row = |it: &Port| {
        let gigabits = |value: Option<f64>| shown(value.map(|it| format!("{it:.2}")));
        // A rare event must not read as none.
        let events = |value: Option<f64>| {
            shown(value.map(|it| {
                if it > 0.0 && it < 10.0 {
                    format!("{:.2}", it.max(0.01))
                } else {
                    format!("{it:.0}")
                }
            }))
        };
        [
            it.name.clone(),
            it.interface.clone().unwrap_or("-".into()),
            shown(it.rate_gbps),
            gigabits(it.in_gbps),
            gigabits(it.out_gbps),
            events(it.pauses_in_per_second),
            events(it.pauses_out_per_second),
            events(it.marks_per_second),
            events(it.retransmits_per_second),
            events(it.errors_per_second),
            events(it.waits_per_second),
            events(it.discards_per_second),
        ]
    };
    let header = [
        "PORT",
        "INTERFACE",
        "RATE",
        "IN",
        "OUT",
        "PAUSE-IN",
        "PAUSE-OUT",
        "MARKS",
        "RETRANS",
        "ERRORS",
        "WAITS",
        "DISCARDS",
    ];
    text::table(header, traffic.ports.iter().map(row))
        + &format!(
            "RATE, IN and OUT in Gb/s, the others per second, over {:.1} s\n",
            traffic.seconds
        )
}

fn table(traffic: &Traffic) -> Table {
    let row = |it: &Port| {
        let number = |value: Option<f64>| value.map(|it| (it * 100.0).round() / 100.0).into();
        [
            it.name.clone().into(),
            it.interface.clone().into(),
            number(it.rate_gbps),
            number(it.in_gbps),
            number(it.out_gbps),
            number(it.pauses_in_per_second),
            number(it.pauses_out_per_second),
            number(it.marks_per_second),
            number(it.retransmits_per_second),
            number(it.errors_per_second),
            number(it.waits_per_second),
            number(it.discards_per_second),
        ]
    };
    let columns = [
        ("port", ""),
        ("interface", ""),
        ("rate", "Gb/s"),
        ("in", "Gb/s"),
        ("out", "Gb/s"),
        ("pauses in", "/s"),
        ("pauses out", "/s"),
        ("congestion marks", "/s"),
        ("retransmits", "/s"),
        ("errors", "/s"),
        ("waits", "/s"),
        ("discards", "/s"),
    ];
    Table::new(&format!("over {:.1} s", traffic.seconds), columns, traffic.ports.iter().map(row))
}

fn add_metrics(port: &Port) {
    let labels = Labels::default()
        .with("port", Some(&port.name))
        .with("pci_address", port.pci_address.as_ref());
    for (direction, gigabits) in [("in", port.in_gbps), ("out", port.out_gbps)] {
        let bytes = gigabits.map(|it| it * 1e9 / 8.0);
        labels.with("direction", Some(direction)).gauge(
            "bytes_per_second",
            "What the port carries.",
            bytes,
        );
    }
    for (event, rate) in [
        ("pause_in", port.pauses_in_per_second),
        ("pause_out", port.pauses_out_per_second),
        ("mark", port.marks_per_second),
        ("retransmit", port.retransmits_per_second),
        ("error", port.errors_per_second),
        ("wait", port.waits_per_second),
        ("discard", port.discards_per_second),
    ] {
        labels.with("event", Some(event)).gauge(
            "events_per_second",
            "Signs of congestion and of faults.",
            rate,
        );
    }
}
