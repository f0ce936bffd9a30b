//! The report as text: a block for each port.

use probe_host_sdk::{
    cables::{Quantity, Thresholds},
    text::{Outline, shown, table},
};

use crate::port::{Module, Port};

pub fn text(ports: &[Port]) -> String {
    Vec::from_iter(ports.iter().map(block)).join("\n")
}

fn block(port: &Port) -> String {
    let link = match (port.has_link, port.down_reason) {
        (_, Some(reason)) => format!("link down: {reason}"),
        (Some(true), _) => "link up".into(),
        (Some(false), _) => "link down".into(),
        (None, _) => "link unknown".into(),
    };
    let mut outline = Outline::new(2).aligned_at(15);
    outline.section(
        &format!(
            "{}  {}  {link}",
            shown(port.interface.or(port.rdma_device)),
            shown(port.pci_address)
        ),
        |outline| {
            if let Some(blocks) =
                port.fec.uncorrectable_blocks.or(port.fec.corrected_blocks).map(|_| &port.fec)
            {
                let [corrected, lost] =
                    [blocks.corrected_blocks, blocks.uncorrectable_blocks].map(shown);
                outline.field(
                    "FEC blocks",
                    Some(format!("{corrected} corrected, {lost} uncorrectable")),
                );
            }
            match &port.module {
                Some(it) => module(it, outline),
                None => outline.field("Module", port.why_no_module),
            }
        },
    );
    outline.finish()
}

fn module(it: &Module, outline: &mut Outline) {
    let joined = |words: &[Option<String>], between| {
        Some(Vec::from_iter(words.iter().flatten().cloned()).join(between))
            .filter(|it| !it.is_empty())
    };
    let own = |text: Option<&str>| text.map(String::from);
    outline.field(
        "Module",
        joined(
            &[own(it.vendor), own(it.part_number), it.revision.map(|it| format!("rev {it}"))],
            " ",
        ),
    );
    outline.field("Serial", it.serial_number);
    let (wavelength, length) =
        (it.wavelength.map(|it| format!("{it} nm")), it.length.map(|it| format!("{it} m")));
    outline.field(
        "Type",
        joined(
            &[
                it.identifier.clone(),
                own(it.medium),
                own(it.compliance),
                wavelength,
                length,
                it.state.clone(),
            ],
            ", ",
        ),
    );
    for (label, quantity, value, limits) in [
        ("Temperature", Quantity::Temperature, it.temperature, it.thresholds.temperature),
        ("Voltage", Quantity::Voltage, it.voltage, it.thresholds.voltage),
    ] {
        if let Some(value) = value {
            let normal = range(quantity, limits, false).map(|it| format!("(normal: {it})"));
            outline.field(label, joined(&[Some(quantity.shown(value)), normal], " "));
        }
    }
    if !it.lanes.is_empty() {
        lanes(it).lines().for_each(|line| outline.line(line.trim_end()));
    }
    it.breaches.iter().for_each(|breach| outline.line(&format!("! {breach}")));
}

fn lanes(it: &Module) -> String {
    let columns = [
        (Quantity::RxPower, it.thresholds.rx_power),
        (Quantity::TxPower, it.thresholds.tx_power),
        (Quantity::Bias, it.thresholds.bias),
    ];
    let readings = it.lanes.iter().map(|lane| {
        let [rx, tx, bias] = std::array::from_fn(|at| {
            shown([lane.rx_power, lane.tx_power, lane.bias][at].map(|it| columns[at].0.shown(it)))
        });
        [shown(lane.number) + if lane.is_in_use { "" } else { " (unused)" }, rx, tx, bias]
    });
    let limits = [("normal", false), ("no alarm", true)].map(|(name, is_alarm)| {
        let [rx, tx, bias] =
            columns.map(|(quantity, limits)| shown(range(quantity, limits, is_alarm)));
        [name.into(), rx, tx, bias]
    });
    table(["LANE", "RX POWER", "TX POWER", "BIAS"], readings.chain(limits))
}

fn range(quantity: Quantity, limits: Option<Thresholds>, is_alarm: bool) -> Option<String> {
    let pair = |it: Thresholds| {
        if is_alarm { (it.low_alarm, it.high_alarm) } else { (it.low_warning, it.high_warning) }
    };
    let (low, high) = limits.map(pair).filter(|(low, high)| low < high)?;
    Some(format!("{} to {}", quantity.shown(low), quantity.shown(high)))
}
