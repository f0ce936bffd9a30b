//! The report's numbers for monitoring. Their names are promises.

use probe_host_sdk::{
    metrics::{self, Labels},
    nics,
};

use crate::report::{Nic, Port, RdmaDevice, Report, Statistics};

pub fn add(report: &Report) {
    metrics::completeness(report.complete);
    let none = &Labels::default();
    none.gauge(
        "nics",
        "Network cards shown.",
        Some(report.nics.len() as f64).filter(|_| report.complete),
    );
    for nic in &report.nics {
        card(nic);
        let functions = nic.virtual_functions.iter().map(|it| (&it.ports, &it.rdma_devices));
        for (ports, rdma_devices) in functions.chain([(&nic.ports, &nic.rdma_devices)]) {
            ports.iter().for_each(port);
            rdma_devices.iter().for_each(rdma_device);
        }
    }
    report.virtual_interfaces.iter().for_each(port);
    report.virtual_rdma_devices.iter().for_each(rdma_device);
}

fn card(Nic { asic, bus, driver, .. }: &Nic) {
    let Some(address) = bus.bdf else { return };
    let card = Labels::default().with("pci_address", Some(address));
    (card
        .with("model", asic.product_name)
        .with("driver", driver.name)
        .with("firmware", driver.fw_version))
    .gauge("nic_info", "What the card is.", Some(1.0));
    card.amount("pcie_lanes", "Lanes that the card's link uses.", bus.pcie_width);
    card.amount("pcie_max_lanes", "Lanes that the card has.", bus.max_pcie_width);
    let [speed, most] = [bus.pcie_speed, bus.max_pcie_speed].map(|it| Some(it? * 1e9));
    card.gauge("pcie_transfers_per_second", "Speed of the card's link.", speed);
    card.gauge("pcie_max_transfers_per_second", "Highest speed of the card.", most);
}

fn port(port: &Port) {
    let labels = &Labels::default().with("netdev", port.netdev);
    labels.gauge("port_carrier", "Whether the port has a signal.", port.carrier.map(f64::from));
    labels.amount("port_mtu_bytes", "The port's MTU.", port.mtu);
    labels.gauge(
        "port_speed_bytes_per_second",
        "Speed of the port's link.",
        port.link_speed.map(|it| it as f64 * 1e6 / 8.0),
    );
    statistics(labels, "port_statistics_total", &port.statistics);
    statistics(labels, "port_driver_statistics_total", &port.driver_statistics);
}

fn rdma_device(device: &RdmaDevice) {
    let labels = &Labels::default().with("rdma_device", device.name);
    statistics(labels, "rdma_driver_statistics_total", &device.driver_statistics);
    for port in &device.ports {
        let labels = &labels.with("port", port.port_num);
        labels.gauge(
            "rdma_port_active",
            "Whether the RDMA port is active.",
            port.state.as_ref().map(|it| nics::is_active(it).into()),
        );
        labels.gauge(
            "rdma_port_rate_bytes_per_second",
            "Rate of the RDMA port.",
            port.rate.map(|it| it * 1e9 / 8.0),
        );
        statistics(labels, "rdma_port_statistics_total", &port.statistics);
        statistics(labels, "rdma_port_driver_statistics_total", &port.driver_statistics);
    }
}

fn statistics(labels: &Labels, metric: &str, statistics: &Option<Statistics>) {
    for counter in statistics.iter().flat_map(|it| &it.0) {
        let (name, count) = match counter.unit {
            Some("4-byte words") => (
                format!("{}_bytes", counter.name),
                counter.count.and_then(|words| words.checked_mul(4)),
            ),
            _ => (counter.name.into(), counter.count),
        };
        labels.with("name", Some(name)).counter(
            metric,
            "A counter, under the kernel's or the driver's name.",
            count,
        );
    }
}
