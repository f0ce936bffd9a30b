//! The report's numbers for monitoring. Their names are promises.

use probe_host_sdk::metrics::{self, Labels};

use crate::Report;

pub fn add(report: &Report) {
    metrics::completeness(report.complete);
    let none = Labels::default();
    none.gauge("gpus", "Physical GPUs.", report.complete.then_some(report.gpus.len() as f64));
    for view in &report.layers {
        let help = "AMD GPUs and partitions that a layer sees.";
        none.with("layer", Some(view.layer)).gauge(
            "layer_devices",
            help,
            view.devices.map(|it| it as f64),
        );
    }
    for gpu in &report.gpus {
        let labels = none.with("pci_address", gpu.pci_address);
        let gauge =
            |name, help, value: Option<u64>| labels.gauge(name, help, value.map(|it| it as f64));
        (labels.with("model", gpu.name).with("target", gpu.target).with("driver", gpu.driver))
            .gauge("gpu_info", "What the GPU is.", Some(1.0));
        gauge("vram_bytes", "The GPU's memory.", gpu.vram.bytes);
        gauge("pcie_lanes", "Lanes that the GPU's link uses.", gpu.link.width);
        gauge("pcie_max_lanes", "Lanes that the GPU has.", gpu.link.max_width);
        gauge("xgmi_links_down", "xGMI links that are down.", gpu.xgmi.links_down);
        labels.gauge(
            "pcie_transfers_per_second",
            "Speed of the GPU's link.",
            gpu.link.speed.map(|it| it * 1e9),
        );
        labels.gauge(
            "pcie_max_transfers_per_second",
            "Highest speed of the GPU.",
            gpu.link.max_speed.map(|it| it * 1e9),
        );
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
