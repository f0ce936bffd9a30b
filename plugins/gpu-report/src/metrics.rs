//! The report's numbers for monitoring. Their names are promises.

use probe_host_sdk::metrics::{self, Labels};

use crate::{Report, nvidia::Details, sensors::Sensors};

pub fn add(report: &Report) {
    metrics::completeness(report.complete);
    let none = Labels::default();
    none.gauge("gpus", "Physical GPUs.", report.complete.then_some(report.gpus.len() as f64));
    for view in &report.layers {
        let help = "GPUs and partitions that a layer sees.";
        let devices = view.devices.map(|it| it as u64);
        none.with("layer", Some(view.layer)).amount("layer_devices", help, devices);
    }
    for gpu in &report.gpus {
        let labels = match gpu.pci_address {
            None if gpu.is_declared => none.with("card", gpu.name),
            address => none.with("pci_address", address),
        };
        (labels
            .with("index", Some(gpu.index))
            .with("model", gpu.name)
            .with("target", gpu.target.as_ref())
            .with("driver", gpu.driver))
        .gauge("gpu_info", "What the GPU is.", Some(1.0));
        labels.amount("vram_bytes", "The GPU's memory.", gpu.vram.bytes);
        labels.amount("pcie_lanes", "Lanes that the GPU's link uses.", gpu.link.width);
        labels.amount("pcie_max_lanes", "Lanes that the GPU has.", gpu.link.max_width);
        labels.amount("xgmi_links_down", "xGMI links that are down.", gpu.xgmi.links_down);
        let [speed, most] = [gpu.link.speed, gpu.link.max_speed].map(|it| Some(it? * 1e9));
        labels.gauge("pcie_transfers_per_second", "Speed of the GPU's link.", speed);
        labels.gauge("pcie_max_transfers_per_second", "Highest speed of the GPU.", most);
        labels.amount("bad_pages", "Pages of memory that have had errors.", gpu.bad_pages);
        add_sensors(&labels, &gpu.sensors);
        gpu.nvidia.iter().for_each(|details| add_nvidias(&labels, details));
        let ecc = &gpu.ecc;
        for (kind, count) in [
            ("correctable", ecc.correctable),
            ("uncorrectable", ecc.uncorrectable),
            ("deferred", ecc.deferred),
        ] {
            labels.with("kind", Some(kind)).counter(
                "ecc_errors_total",
                "ECC errors since the driver loaded.",
                count,
            );
        }
    }
}

fn add_sensors(labels: &Labels, it: &Sensors) {
    let degrees = |value: Option<i64>| value.map(|it| it as f64);
    let hertz = |megahertz: Option<u64>| megahertz.map(|it| it as f64 * 1e6);
    for (part, now, most, clock, busy) in [
        ("gpu", it.temperature, it.max_temperature, it.clock_mhz, it.utilization_percent),
        (
            "memory",
            it.memory_temperature,
            it.max_memory_temperature,
            it.memory_clock_mhz,
            it.memory_utilization_percent,
        ),
    ] {
        let labels = labels.with("part", Some(part));
        labels.gauge("temperature_celsius", "Its temperature.", degrees(now));
        labels.gauge(
            "max_temperature_celsius",
            "The GPU's maximum operating temperature.",
            degrees(most),
        );
        labels.gauge("clock_hertz", "Its clock.", hertz(clock));
        labels.gauge(
            "utilization_ratio",
            "For how much of the time it was busy.",
            busy.map(|it| it as f64 / 100.0),
        );
    }
    labels.gauge(
        "temperature_margin_celsius",
        "How much hotter the GPU may get.",
        degrees(it.temperature_margin),
    );
    labels.gauge("power_watts", "The power that the GPU draws.", it.power_watts);
    labels.gauge("power_limit_watts", "The GPU's power limit.", it.power_limit_watts);
    for reason in it.clock_reasons.unwrap_or_default() {
        labels.with("reason", Some(reason)).gauge(
            "clock_reason",
            "Why the GPU's clocks are held down.",
            Some(1.0),
        );
    }
}

fn add_nvidias(labels: &Labels, it: &Details) {
    let flag = |name, help, value: Option<bool>| labels.amount(name, help, value.map(Into::into));
    labels.amount("vram_used_bytes", "The memory that programs use.", it.used_memory_bytes);
    let (up, down) =
        it.nvlink.as_ref().map(|it| (it.links_up as u64, it.links_down as u64)).unzip();
    labels.amount("nvlinks_up", "NVLinks that are up.", up);
    labels.amount("nvlinks_down", "NVLinks that are down or unused.", down);
    let to_the_cpu = it.c2c.as_ref().and_then(|it| it.links_up);
    labels.amount("c2c_links_up", "Links to the CPU that are up.", to_the_cpu);
    let instances = it.mig_mode.map(|_| it.mig_instances.len() as u64);
    labels.amount("mig_instances", "MIG instances that are visible.", instances);
    flag("persistence_mode", "Whether the driver keeps the GPU started.", it.persistence_mode);
    flag(
        "fabric_joined",
        "Whether the GPU has joined its NVLink fabric.",
        it.fabric.as_ref().map(|it| it.outcome.as_deref() == Some("success")),
    );
    flag(
        "recovery_needed",
        "Whether the driver asks for a reset or another recovery action.",
        it.recovery_action.as_ref().map(|it| it != "none"),
    );
    flag(
        "repair_pending",
        "Whether a row or page of memory waits for a reset.",
        it.remapped_rows.is_pending.or(it.retired_pages.is_pending),
    );
    flag(
        "remap_failed",
        "Whether a row of memory could not be replaced.",
        it.remapped_rows.has_failed,
    );
    labels.counter("pcie_replays_total", "Packets sent again on the GPU's link.", it.pcie_replays);
    for (name, help, counts) in [
        ("lifetime_ecc_errors_total", "ECC errors in the GPU's life.", &it.lifetime_ecc),
        (
            "remapped_rows_total",
            "Rows of memory that spares have replaced.",
            &it.remapped_rows.counts,
        ),
        ("retired_pages_total", "Pages of memory that are out of use.", &it.retired_pages.counts),
    ] {
        labels.with("kind", Some("correctable")).counter(name, help, counts.correctable);
        labels.with("kind", Some("uncorrectable")).counter(name, help, counts.uncorrectable);
    }
}
