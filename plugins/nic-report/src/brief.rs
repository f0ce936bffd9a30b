//! `--brief`: a table with one line for each port.

use probe_host_sdk::{
    join::PciAddress,
    nics,
    output::Table,
    text::{self, shown},
};

use crate::report::{Nic, Port, RdmaDevice, RdmaPort, Report};

/// No more than fits 80 columns with the usual names.
const HEADER: [&str; 8] = ["PCI", "NETDEV", "RDMA", "STATE", "GBIT/S", "MTU", "NUMA", "FIRMWARE"];
/// For what a port does not have, as opposed to what is not known of it.
const NONE: &str = "-";

type Row = [String; HEADER.len()];

pub fn text(report: &Report) -> String {
    let rows = rows(report);
    if rows.is_empty() { String::new() } else { text::table(HEADER, rows) }
}

pub fn table(report: &Report) -> Table {
    let cells = rows(report).into_iter().map(|row| row.map(Into::into));
    Table::new("ports", HEADER.map(|title| (title, "")), cells)
}

fn rows(report: &Report) -> Vec<Row> {
    let mut rows = Vec::new();
    for nic in &report.nics {
        let card = Line { nic: Some(nic), address: nic.bus.bdf, ..Line::default() };
        let own = card.for_each_port(&nic.ports, &nic.rdma_devices);
        // A card with no driver has no port, and is the one most worth seeing.
        rows.extend(own.is_empty().then(|| card.row()));
        rows.extend(own);
        for function in &nic.virtual_functions {
            rows.extend(card.for_each_port(&function.ports, &function.rdma_devices));
        }
    }
    rows.extend(
        Line::default().for_each_port(&report.virtual_interfaces, &report.virtual_rdma_devices),
    );
    rows
}

/// An interface, an RDMA port, or the two together where they are one port.
#[derive(Clone, Copy, Default)]
struct Line<'a> {
    nic: Option<&'a Nic<'a>>,
    address: Option<PciAddress>,
    interface: Option<&'a Port<'a>>,
    rdma: Option<(&'a RdmaDevice<'a>, &'a RdmaPort<'a>)>,
}

impl<'a> Line<'a> {
    fn for_each_port(self, interfaces: &'a [Port], devices: &'a [RdmaDevice]) -> Vec<Row> {
        let interface = |port: &'a Port| Self { address: port.bdf, interface: Some(port), ..self };
        let mut lines = Vec::from_iter(interfaces.iter().map(interface));
        for (device, port) in devices.iter().flat_map(|it| it.ports.iter().map(move |p| (it, p))) {
            let is_its = |line: &&mut Self| {
                let name = line.interface.and_then(|it| it.netdev);
                line.rdma.is_none() && name.is_some() && name == port.netdev
            };
            match lines.iter_mut().find(is_its) {
                Some(line) => line.rdma = Some((device, port)),
                None => {
                    lines.push(Self { address: device.bdf, rdma: Some((device, port)), ..self })
                }
            }
        }
        lines.sort_by_key(|line| line.address);
        lines.iter().map(Self::row).collect()
    }

    /// Jobs go by the RDMA port's state and rate. An IPoIB interface is often left down on a good port.
    fn row(&self) -> Row {
        let Self { nic, address, interface, rdma } = *self;
        let speed = interface.and_then(|it| it.link_speed).map(|megabits| megabits as f64 / 1e3);
        let (state, gigabits) = match rdma {
            Some((_, port)) => {
                let is_active = port.state.as_deref().is_some_and(nics::is_active);
                (port.state.as_deref(), port.rate.or(speed.filter(|_| is_active)))
            }
            None => (interface.and_then(|it| it.link_state), speed),
        };
        let cells = [
            nic.map(|_| shown(address)),
            interface
                .map(|it| shown(it.netdev))
                .or(rdma.and_then(|it| it.1.netdev.map(Into::into))),
            rdma.map(|(device, port)| format!("{}/{}", shown(device.name), shown(port.port_num))),
            Some(shown(state.map(str::to_lowercase))),
            Some(shown(gigabits)),
            interface
                .map(|it| shown(it.mtu))
                .or(rdma.and_then(|it| it.1.netdev).map(|_| text::UNKNOWN.into())),
            nic.map(|it| shown(it.numa.node)),
            // Drivers add the board id or build numbers after a space.
            nic.map(|it| shown(it.driver.fw_version.and_then(|it| it.split(' ').next()))),
        ];
        cells.map(|cell| cell.unwrap_or(NONE.into()))
    }
}
