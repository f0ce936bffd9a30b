//! The report as tables: the hardware, the map of numbers, and what each layer sees.

use probe_host_sdk::{
    gpus::{AMD, NVIDIA},
    links::Rate,
    output::{Column, Table},
    text::{UNKNOWN, grid, one_line, shown},
};

use crate::{
    Report,
    card::{Card, Partition},
    nvidia_layout,
};

/// A table, for the terminal or for a page.
pub struct Sheet {
    title: &'static str,
    header: Vec<&'static str>,
    rows: Vec<Vec<String>>,
}

impl Sheet {
    pub fn new<const N: usize>(
        title: &'static str,
        header: [&'static str; N],
        rows: impl Iterator<Item = [String; N]>,
    ) -> Self {
        Self { title, header: header.into(), rows: rows.map(Into::into).collect() }
    }

    fn text(self) -> String {
        grid([self.header.into_iter().map(Into::into).collect()].into_iter().chain(self.rows), 2)
    }

    fn table(self) -> Table {
        let cell = |text: String| Some(text).filter(|it| it != UNKNOWN).into();
        Table {
            title: self.title.into(),
            columns: self
                .header
                .into_iter()
                .map(|it| Column { title: it.into(), unit: String::new() })
                .collect(),
            rows: self.rows.into_iter().map(|row| row.into_iter().map(cell).collect()).collect(),
            is_map: false,
        }
    }
}

pub fn text(report: &Report) -> String {
    let agreement = (!report.gpus.is_empty() && !report.layers.is_empty())
        .then(|| agreement(report).join("\n") + "\n");
    Vec::from_iter(sheets(report, |it| it.is_declared).map(Sheet::text).chain(agreement)).join("\n")
}

pub fn tables(report: &Report) -> impl Iterator<Item = Table> {
    let layers =
        Sheet::new("layers", ["WHAT THEY SEE"], agreement(report).into_iter().map(|it| [it]));
    let layers = Some(layers).filter(|it| !it.rows.is_empty());
    sheets(report, |it| it.nvidia.is_none()).chain(layers).map(Sheet::table)
}

/// One with no rows is left out.
fn sheets(report: &Report, has_a_nameplate: fn(&&Card) -> bool) -> impl Iterator<Item = Sheet> {
    let has = |is_one: fn(&Card) -> bool| report.gpus.iter().any(is_one);
    let links = match (has(|it| it.is_amd), has(|it| it.nvidia.is_some())) {
        (false, true) => "NVLINK",
        (true, true) => "XGMI/NVLINK",
        _ => "XGMI",
    };
    let header =
        ["GPU", "PCI", "NAME", "TARGET", "VRAM", "DRIVER", "LINK", "NUMA", "ECC(CE/UE)", links];
    let hardware = Sheet::new("GPUs", header, report.gpus.iter().map(hardware));
    let partitions =
        report.gpus.iter().flat_map(|gpu| gpu.partitions.iter().map(move |it| (gpu, it)));
    let header = ["GPU", "PCI", "RENDER", "KFD", "SMI", "HSA", "HIP", "CUS", "MEMORY"];
    let partitions = Sheet::new("partitions", header, partitions.map(numbers));
    let header = ["GPU", "SERIAL", "PART", "FIRMWARE", "TEMP", "POWER"];
    let cards =
        Sheet::new("cards", header, report.gpus.iter().filter(has_a_nameplate).map(nameplate));
    let all = [hardware, partitions].into_iter().chain(nvidia_layout::sheets(&report.gpus));
    all.chain([cards]).filter(|it| !it.rows.is_empty())
}

fn hardware(gpu: &Card) -> [String; 10] {
    let now = Rate { speed: gpu.link.speed, width: gpu.link.width };
    let best = Rate { speed: gpu.link.max_speed, width: gpu.link.max_width };
    let is_plain = best == now || best == Rate::default();
    let link = if is_plain { now.to_string() } else { format!("{now} (max {best})") };
    let ids = gpu
        .vendor_id
        .as_ref()
        .zip(gpu.device_id.as_ref())
        .map(|(vendor, device)| format!("[{vendor}:{device}]"));
    let down = gpu.xgmi.links_down.filter(|&down| down > 0).map(|down| format!("({down} down)"));
    let peers = gpu.xgmi.peers.as_ref().map(|peers| match peers.len() {
        0 => "none".into(),
        1 => "1 peer".into(),
        count => format!("{count} peers"),
    });
    [
        gpu.index.to_string(),
        shown(gpu.pci_address),
        shown(gpu.name.map(Into::into).or(ids)),
        shown(gpu.target.as_ref()),
        words([gpu.vram.bytes.map(gibibytes), gpu.vram.memory_type.clone()]),
        words([gpu.driver, gpu.driver_version].map(|word| word.map(Into::into))),
        link,
        shown(gpu.numa_node),
        match [gpu.ecc.correctable, gpu.ecc.uncorrectable] {
            [None, None] => UNKNOWN.into(),
            counts => counts.map(shown).join("/"),
        },
        words([peers, down, nvidia_layout::links(gpu)]),
    ]
}

fn nameplate(gpu: &Card) -> [String; 6] {
    [
        gpu.index.to_string(),
        shown(gpu.serial_number),
        shown(gpu.part_number),
        shown(gpu.vbios_version),
        shown(gpu.sensors.temperature.map(|it| format!("{it} C"))),
        shown(gpu.sensors.power_watts.map(|it| format!("{it:.0} W"))),
    ]
}

fn numbers((gpu, it): (&Card, &Partition)) -> [String; 9] {
    [
        gpu.index.to_string(),
        shown(it.pci_address),
        shown(it.render_node.as_ref()),
        shown(it.kfd_node),
        shown(it.smi_index),
        shown(it.hsa_agent),
        shown(it.hip_index),
        shown(it.compute_units),
        shown(it.memory_bytes.map(gibibytes)),
    ]
}

fn agreement(report: &Report) -> Vec<String> {
    let summary = |(name, vendor, is_its): (&str, u64, fn(&Card) -> bool)| {
        let layers = || report.layers.iter().filter(move |it| it.layer.vendor() == vendor);
        let counts =
            layers().filter_map(|it| Some(format!(", {} {}", it.layer.title(), it.devices?)));
        let in_pci = report.gpus.iter().filter(|gpu| is_its(gpu) && gpu.is_in_pci).count();
        layers()
            .next()
            .map(|_| format!("{name} devices seen: PCI {in_pci}{}", String::from_iter(counts)))
    };
    type IsOfMaker = fn(&Card) -> bool;
    let makers: [(_, _, IsOfMaker); 2] =
        [("AMD", AMD, |it| it.is_amd), ("NVIDIA", NVIDIA, |it| it.nvidia.is_some())];
    let faults = report
        .layers
        .iter()
        .filter_map(|it| Some(format!("{}: {}", it.layer.title(), one_line(it.fault.as_ref()?))));
    (makers.into_iter().filter_map(summary))
        .chain(report.missing.iter().map(ToString::to_string))
        .chain(faults)
        .collect()
}

pub fn words<const N: usize>(words: [Option<String>; N]) -> String {
    let known: Vec<String> = words.into_iter().flatten().collect();
    if known.is_empty() { UNKNOWN.into() } else { known.join(" ") }
}

pub fn gibibytes(bytes: u64) -> String {
    format!("{}GiB", (bytes as f64 / f64::from(1 << 30) * 10.0).round() / 10.0)
}
