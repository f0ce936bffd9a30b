//! The tables of NVIDIA's GPUs: what each is, how it is doing, and its MIG instances.

use probe_host_sdk::text::shown;

use crate::{
    card::Card,
    layout::{Sheet, gibibytes, words},
    nvidia::{Details, Instance, Repairs},
};

type Gpu<'a> = (&'a Card<'a>, &'a Details<'a>);

/// A table that would have no value is left out.
pub fn sheets(cards: &[Card]) -> Vec<Sheet> {
    let gpus = || cards.iter().filter_map(|card| Some((card, card.nvidia.as_ref()?)));
    let instances = gpus().flat_map(|(card, it)| it.mig_instances.iter().map(move |it| (card, it)));
    let mut tables = Vec::new();
    if gpus().any(|(_, it)| it.index.is_some() || it.device_file.is_some()) {
        let header =
            ["GPU", "NVML", "DEVICE", "UUID", "SERIAL", "PART", "VBIOS", "GSP", "INFOROM", "CUDA"];
        tables.push(Sheet::new("identity", header, gpus().map(identity)));
    }
    if gpus().any(|(_, it)| it.index.is_some()) {
        let header = [
            "GPU",
            "TEMP",
            "POWER",
            "CLOCK",
            "PERSISTENCE",
            "REPAIRS",
            "FABRIC",
            "RECOVERY",
            "HELD DOWN BY",
        ];
        tables.push(Sheet::new("state", header, gpus().map(state)));
    }
    let header = ["GPU", "MIG", "PROFILE", "GI", "CI", "SMS", "MEMORY", "UUID"];
    tables.push(Sheet::new("MIG instances", header, instances.map(instance)));
    tables
}

pub fn links(card: &Card) -> Option<String> {
    let links = card.nvidia.as_ref()?.nvlink.as_ref()?;
    Some(match links.links_down {
        0 => format!("{} up", links.links_up),
        down => format!("{} up ({down} down)", links.links_up),
    })
}

fn identity((card, it): Gpu) -> [String; 10] {
    [
        card.index.to_string(),
        shown(it.index),
        shown(it.device_file.as_ref()),
        shown(card.uuid),
        shown(card.serial_number),
        shown(card.part_number),
        shown(card.vbios_version),
        shown(it.gsp_version),
        shown(it.inforom_version),
        shown(it.cuda_version),
    ]
}

fn state((card, it): Gpu) -> [String; 9] {
    let sensors = &card.sensors;
    let out_of =
        |now: Option<String>, most: Option<String>, unit: &str| {
            shown(now.map(|now| {
                most.map_or(format!("{now} {unit}"), |most| format!("{now}/{most} {unit}"))
            }))
        };
    let watts = |value: Option<f64>| value.map(|it| format!("{it:.0}"));
    let fabric = it.fabric.as_ref().map(|fabric| {
        let error = fabric.outcome.iter().filter(|it| *it != "success");
        let remarks = error.chain(fabric.problems.unwrap_or_default()).map(String::as_str);
        Vec::from_iter([&*fabric.state].into_iter().chain(remarks)).join(", ")
    });
    [
        card.index.to_string(),
        out_of(
            sensors.temperature.map(|it| it.to_string()),
            sensors.max_temperature.map(|it| it.to_string()),
            "C",
        ),
        out_of(watts(sensors.power_watts), watts(sensors.power_limit_watts), "W"),
        out_of(
            sensors.clock_mhz.map(|it| it.to_string()),
            sensors.max_clock_mhz.map(|it| it.to_string()),
            "MHz",
        ),
        shown(it.persistence_mode.map(|is_on| if is_on { "on" } else { "off" })),
        words([repairs(&it.remapped_rows, "rows"), repairs(&it.retired_pages, "pages")]),
        shown(fabric),
        shown(it.recovery_action.as_ref()),
        shown(
            sensors
                .clock_reasons
                .map(|all| if all.is_empty() { "nothing".into() } else { all.join(", ") }),
        ),
    ]
}

fn repairs(it: &Repairs, noun: &str) -> Option<String> {
    let count = it.counts.correctable?.saturating_add(it.counts.uncorrectable?);
    let remark = |flag: Option<bool>, word| if flag == Some(true) { word } else { "" };
    Some(format!(
        "{count} {noun}{}{}",
        remark(it.is_pending, ", pending"),
        remark(it.has_failed, ", failed")
    ))
}

fn instance((card, it): (&Card, &Instance)) -> [String; 8] {
    [
        card.index.to_string(),
        shown(it.index),
        shown(it.profile),
        shown(it.gpu_instance),
        shown(it.compute_instance),
        shown(it.multiprocessors),
        shown(it.memory_bytes.map(gibibytes)),
        shown(it.uuid),
    ]
}
