//! The report as text: the hardware, the map of numbers, and what each layer sees.

use probe_host_sdk::{
    links::Rate,
    text::{UNKNOWN, one_line, shown, table},
};

use crate::{
    Report,
    card::{Card, Partition},
};

pub fn text(report: &Report) -> String {
    if report.gpus.is_empty() {
        return String::new();
    }
    let header =
        ["GPU", "PCI", "NAME", "TARGET", "VRAM", "DRIVER", "LINK", "NUMA", "ECC(CE/UE)", "XGMI"];
    let mut text = table(header, report.gpus.iter().map(hardware));

    let partitions =
        || report.gpus.iter().flat_map(|gpu| gpu.partitions.iter().map(move |it| (gpu, it)));
    if partitions().next().is_some() {
        let header = ["GPU", "PCI", "RENDER", "KFD", "SMI", "HSA", "HIP", "CUS", "MEMORY"];
        text += &format!("\n{}", table(header, partitions().map(numbers)));
    }
    if !report.layers.is_empty() {
        text += &format!("\n{}\n", agreement(report).join("\n"));
    }
    text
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
        shown(gpu.target),
        words([gpu.vram.bytes.map(gibibytes), gpu.vram.memory_type.clone()]),
        words([gpu.driver, gpu.driver_version].map(|word| word.map(Into::into))),
        link,
        shown(gpu.numa_node),
        shown(
            gpu.ecc
                .correctable
                .zip(gpu.ecc.uncorrectable)
                .map(|(fixed, not_fixed)| format!("{fixed}/{not_fixed}")),
        ),
        words([peers, down]),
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
    let in_pci = report.gpus.iter().filter(|gpu| gpu.is_amd && gpu.is_in_pci).count();
    let counts = report
        .layers
        .iter()
        .filter_map(|it| Some(format!(", {} {}", it.layer.title(), it.devices?)));
    let faults = report
        .layers
        .iter()
        .filter_map(|it| Some(format!("{}: {}", it.layer.title(), one_line(it.fault?))));
    let summary = format!("AMD devices seen: PCI {in_pci}{}", String::from_iter(counts));
    [summary]
        .into_iter()
        .chain(report.missing.iter().map(ToString::to_string))
        .chain(faults)
        .collect()
}

fn words<const N: usize>(words: [Option<String>; N]) -> String {
    let known: Vec<String> = words.into_iter().flatten().collect();
    if known.is_empty() { UNKNOWN.into() } else { known.join(" ") }
}

fn gibibytes(bytes: u64) -> String {
    format!("{}GiB", (bytes as f64 / f64::from(1 << 30) * 10.0).round() / 10.0)
}
