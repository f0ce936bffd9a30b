//! The report as text. A table that would be empty is left out.

use probe_host_sdk::text::{Outline, shown, table};

use crate::{
    bmc::Bmc,
    facts::{Controller, Machine, Parameter, Product, Report, Sensor},
};

pub fn text(report: &Report) -> String {
    let parameter = |it: &Parameter| {
        [it.name.into(), it.value.unwrap_or(if it.is_withheld { "(withheld)" } else { "-" }).into()]
    };
    let drivers = report
        .drivers
        .iter()
        .map(|it| [it.name.into(), shown(it.version), it.functions.to_string()]);
    let tables = [
        table(["BOOT PARAMETER", "VALUE"], report.kernel_parameters.iter().map(parameter)),
        table(["DRIVER", "VERSION", "FUNCTIONS"], drivers),
        table(
            ["MEMORY", "TYPE", "SIZE", "CORRECTED", "UNCORRECTED"],
            report.memory_controllers.iter().flat_map(memory),
        ),
        table(
            ["CHIP", "DEVICE", "SENSOR", "VALUE", "NORMAL", "CRITICAL"],
            report.sensors.iter().map(sensor),
        ),
    ];
    let all =
        tables.into_iter().chain(report.storage.tables()).chain(report.bmc.iter().map(Bmc::table));
    let filled = all.filter(|table| table.lines().count() > 1);
    Vec::from_iter([machine(&report.machine, report.bmc.as_ref())].into_iter().chain(filled))
        .join("\n")
}

fn machine(it: &Machine, bmc: Option<&Bmc>) -> String {
    let joined = |parts: &[Option<String>]| {
        Some(Vec::from_iter(parts.iter().flatten().cloned()).join(", ")).filter(|it| !it.is_empty())
    };
    let own = |text: Option<&str>| text.map(String::from);
    let product = |it: &Product| {
        joined(&[own(it.vendor), own(it.model), it.serial_number.map(|it| format!("serial {it}"))])
    };
    let counted = |count: Option<u64>, noun| {
        count.map(|count| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }))
    };
    let mut outline = Outline::new(2).aligned_at(12);
    outline.field("System", product(&it.system));
    outline.field("Chassis", product(&it.chassis));
    outline.field("Board", product(&it.board));
    outline.field("BIOS", joined(&[it.bios.vendor, it.bios.version, it.bios.date].map(own)));
    let counts = [
        counted(it.cpu.sockets, "socket"),
        counted(it.cpu.cores, "core"),
        counted(it.cpu.cpus, "CPU"),
    ];
    outline.field("Processor", joined(&[own(it.cpu.model), joined(&counts)]));
    outline.field("Microcode", it.cpu.microcode);
    outline.field("Memory", it.memory_bytes.map(gibibytes));
    outline.field("Kernel", it.kernel);
    bmc.iter().for_each(|it| outline.field("BMC", Some(it.summary())));
    outline.finish()
}

fn memory(it: &Controller) -> Vec<[String; 5]> {
    let row = |name, about, bytes: Option<u64>, counts: [Option<u64>; 2]| {
        [name, shown(about), shown(bytes.map(gibibytes)), shown(counts[0]), shown(counts[1])]
    };
    let modules = it.modules.iter().map(|it| {
        row(
            format!("  {}", shown(it.label)),
            it.memory_type,
            it.bytes,
            [it.correctable, it.uncorrectable],
        )
    });
    [row(
        format!("controller {}", shown(it.number)),
        it.name,
        it.bytes,
        [it.correctable, it.uncorrectable],
    )]
    .into_iter()
    .chain(modules)
    .collect()
}

fn sensor(it: &Sensor) -> [String; 6] {
    let unit = it.unit.unwrap_or_default().trim_start_matches('°');
    let limits = |low: Option<f64>, high: Option<f64>, [below, above]: [&str; 2]| {
        let sides = [low.map(|it| format!("{below} {it}")), high.map(|it| format!("{above} {it}"))];
        Some(Vec::from_iter(sides.into_iter().flatten()).join(", "))
            .filter(|it| !it.is_empty())
            .unwrap_or("-".into())
    };
    [
        shown(it.chip),
        shown(it.pci_address.or(it.device)),
        shown(it.label),
        shown(it.value.map(|value| format!("{value} {unit}"))),
        limits(it.min, it.max, ["from", "up to"]),
        limits(it.critical_min, it.critical_max, ["below", "above"]),
    ]
}

fn gibibytes(bytes: u64) -> String {
    format!("{}GiB", (bytes as f64 / f64::from(1 << 30) * 10.0).round() / 10.0)
}
