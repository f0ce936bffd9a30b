//! Each port's cable module, its light levels and thresholds, and why a link is down.

mod layout;
mod port;

use probe_host_sdk::{
    Children, Failure, Object, Problems,
    catalogue::{
        cables::{cable_lane, cable_module},
        system::{link_quality, netdev, rdma_device},
    },
    join::{self, PciAddress},
    metrics::{self, Labels},
    options, output,
};
use serde::Serialize;

use self::port::Port;

probe_host_sdk::report!(run);

#[derive(Serialize)]
struct Report<'a> {
    ports: Vec<Port<'a>>,
    problems: Problems,
}

fn run() -> Result<(), Failure> {
    let mut fault = None;
    let all = netdev::KIND.all().keeping_fault(&mut fault);
    let devices = rdma_device::KIND.all().keeping_fault(&mut fault);
    let (interfaces, bare_devices) = chosen(&all, &devices)?;
    let [modules, lanes, qualities] = [cable_module::KIND, cable_lane::KIND, link_quality::KIND]
        .map(|kind| {
            Children::from(kind.children_of(interfaces.iter().copied()).keeping_fault(&mut fault))
        });

    let is_a_port =
        |it: &&&Object| !modules.of(it).is_empty() || it.get(netdev::PCI_ADDRESS).is_some();
    let port =
        |&it| Port::of(it, modules.one_of(Some(it)), lanes.of(it), qualities.one_of(Some(it)));
    let mut report = Report {
        ports: interfaces
            .iter()
            .filter(is_a_port)
            .map(port)
            .chain(bare_devices.into_iter().map(Port::without_interface))
            .collect(),
        problems: Problems::default(),
    };
    report.problems.collect_from(modules.iter().chain(lanes.iter()).chain(qualities.iter()));
    report.problems.tell_user();
    output::document(&report, |report| layout::text(&report.ports));
    metrics::completeness(fault.is_none());
    report.ports.iter().for_each(add_metrics);
    if report.ports.is_empty() && fault.is_none() {
        output::note("this node has no network port");
    }
    fault.map_or(Ok(()), |fault| Err(fault.into()))
}

/// The interfaces, and the RDMA devices that have none. A representor or a subfunction has no cable of its own.
fn chosen<'a>(
    interfaces: &'a [Object],
    devices: &'a [Object],
) -> Result<(Vec<&'a Object>, Vec<&'a Object>), Failure> {
    let names = options::texts("device");
    let own_ports = Vec::from_iter(interfaces.iter().filter(|it| join::is_own_port(it)));
    // Both kinds have these two keys.
    let address_of = |it: &Object| PciAddress::of(it, netdev::PCI_ADDRESS);
    let is_called = |it: &Object, name: &String| {
        let device = devices.iter().find(|it| it.get(rdma_device::NAME) == Some(name));
        let address = PciAddress::parse(name).or_else(|| address_of(device?));
        it.get(netdev::NAME) == Some(name) || address.is_some() && address == address_of(it)
    };
    let is_bare = |device: &&Object| {
        address_of(device).is_some()
            && own_ports.iter().all(|it| address_of(it) != address_of(device))
    };
    let bare = Vec::from_iter(devices.iter().filter(is_bare));
    let is_there = |name: &&String| own_ports.iter().chain(&bare).any(|it| is_called(it, name));
    if let Some(name) = names.iter().find(|name| !is_there(name)) {
        return Err(Failure::Incomplete(format!("there is no port {name:?}")));
    }
    let is_chosen = |it: &&Object| names.is_empty() || names.iter().any(|name| is_called(it, name));
    Ok([own_ports, bare].map(|all| Vec::from_iter(all.into_iter().filter(is_chosen))).into())
}

fn add_metrics(port: &Port) {
    let labels =
        Labels::default().with("interface", port.interface).with("pci_address", port.pci_address);
    let (corrected, lost) = (port.fec.corrected_blocks, port.fec.uncorrectable_blocks);
    labels.counter("fec_corrected_blocks_total", "Blocks that FEC has corrected.", corrected);
    labels.counter("fec_uncorrectable_blocks_total", "Blocks that FEC could not correct.", lost);
    let Some(module) = &port.module else { return };
    (labels.with("vendor", module.vendor).with("part_number", module.part_number)).gauge(
        "module_info",
        "The module in the port.",
        Some(1.0),
    );
    labels.gauge("temperature_celsius", "The module's temperature.", module.temperature);
    labels.gauge("supply_volts", "The module's supply.", module.voltage);
    labels.gauge(
        "breaches",
        "Readings outside the module's own thresholds.",
        Some(module.breaches.len() as f64),
    );
    for lane in &module.lanes {
        let (labels, whole) = (labels.with("lane", lane.number), |thousandths: Option<f64>| {
            thousandths.map(|it| it / 1e3)
        });
        labels.gauge("rx_power_watts", "The light that the lane receives.", whole(lane.rx_power));
        labels.gauge("tx_power_watts", "The light that the lane sends.", whole(lane.tx_power));
        labels.gauge("bias_amperes", "The current of the lane's laser.", whole(lane.bias));
    }
}
