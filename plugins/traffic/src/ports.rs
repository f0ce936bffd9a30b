//! A row for each RDMA port, and for each interface that is not one's.

use std::collections::{BTreeMap, BTreeSet};

use probe_host_sdk::{
    Children, Earlier, Fault, Kind, Object,
    catalogue::system::{
        ethtool_counters, netdev, netdev_counters, rdma_device, rdma_port, rdma_port_counters,
        rdma_port_driver_counters,
    },
    catalogue::uplinks::uplink,
    facts, join, nics,
    text::shown,
    uplinks::{self, Uplink},
};
use serde::{Deserialize, Serialize};

use crate::counters::{self, Readings};

const LOOPBACK_LINK_TYPE: u64 = 772;

#[derive(Serialize, Deserialize)]
pub struct Port {
    pub name: String,
    pub interface: Option<String>,
    pub pci_address: Option<String>,
    pub rate_gbps: Option<f64>,
    pub in_gbps: Option<f64>,
    pub out_gbps: Option<f64>,
    pub pauses_in_per_second: Option<f64>,
    pub pauses_out_per_second: Option<f64>,
    pub marks_per_second: Option<f64>,
    pub retransmits_per_second: Option<f64>,
    pub errors_per_second: Option<f64>,
    pub waits_per_second: Option<f64>,
    pub discards_per_second: Option<f64>,
    /// Those that the switch has counted, if both readings have the uplinks.
    pub switch_errors_per_second: Option<f64>,
    /// What like ports share: the board, or the driver.
    pub board: Option<String>,
    pub uplink: Option<Uplink>,
    #[serde(skip)]
    pub is_of_interest: bool,
}

/// One kind of counters, then and now.
struct Counters([Children; 2]);

struct Meter {
    seconds: f64,
    of_interfaces: Counters,
    of_ethtool: Counters,
    of_ports: Counters,
    of_drivers: Counters,
}

pub fn all(earlier: &Earlier, seconds: f64, fault: &mut Option<Fault>) -> Vec<Port> {
    let [interfaces, devices, rdma_ports] =
        [netdev::KIND, rdma_device::KIND, rdma_port::KIND].map(|it| it.all().keeping_fault(fault));
    let mut counters = |kind: Kind| {
        Counters([earlier.all(kind), kind.all()].map(|it| it.keeping_fault(fault).into()))
    };
    let meter = Meter {
        seconds,
        of_interfaces: counters(netdev_counters::KIND),
        of_ethtool: counters(ethtool_counters::KIND),
        of_ports: counters(rdma_port_counters::KIND),
        of_drivers: counters(rdma_port_driver_counters::KIND),
    };
    let by_name = BTreeMap::from_iter(interfaces.iter().map(|it| (it.get(netdev::NAME), it)));
    let (rdma_ports, mut rows, mut shown_already) =
        (Children::from(rdma_ports), Vec::new(), BTreeSet::new());
    for (device, port) in
        devices.iter().flat_map(|device| rdma_ports.of(device).iter().map(move |it| (device, it)))
    {
        let address = device.get(rdma_device::PCI_ADDRESS);
        let beside = interfaces
            .iter()
            .filter(|it| address.is_some() && it.get(netdev::PCI_ADDRESS) == address);
        let interface = join::netdev_of_rdma_port(port, beside)
            .and_then(|name| by_name.get(&Some(name)).copied());
        shown_already.extend(interface.map(|it| &it.id));
        let is_active = port.state(rdma_port::STATE).is_some_and(nics::is_active);
        rows.push(Port {
            name: format!(
                "{}/{}",
                shown(device.get(rdma_device::NAME)),
                shown(port.get(rdma_port::NUMBER))
            ),
            pci_address: address.map(Into::into),
            rate_gbps: port.get(rdma_port::RATE).filter(|_| is_active),
            board: device.get(rdma_device::BOARD_ID).map(Into::into).or(Some("RDMA".into())),
            is_of_interest: true,
            ..meter.port(Some(port), interface)
        });
    }
    rows.extend(
        interfaces
            .iter()
            .filter(|it| !shown_already.contains(&it.id))
            .map(|it| meter.port(None, Some(it))),
    );
    add_uplinks(&mut rows, earlier, seconds);
    rows
}

/// It asks no switch.
fn add_uplinks(ports: &mut [Port], earlier: &Earlier, seconds: f64) {
    let known = uplinks::known();
    let both = facts::is_at_hand(uplink::KIND)
        .then(|| [earlier.all(uplink::KIND), uplink::KIND.all()].map(|it| it.objects));
    for port in ports {
        let is_its = |name: &str| name == port.name || Some(name) == port.interface.as_deref();
        let [then, now] = [0, 1].map(|when| {
            both.as_ref()?[when].iter().find(|it| it.get(uplink::PORT).is_some_and(is_its))
        });
        let of_one_cable = then.zip(now).filter(|(then, now)| Uplink::of(then) == Uplink::of(now));
        port.switch_errors_per_second =
            Readings(of_one_cable).rise(counters::SWITCH_ERRORS).map(|it| it / seconds);
        port.uplink = known.iter().find(|it| is_its(&it.port)).cloned();
    }
}

impl Counters {
    fn of(&self, parent: Option<&Object>) -> Readings<'_> {
        let [then, now] = self.0.each_ref().map(|it| it.one_of(parent));
        Readings(then.zip(now))
    }
}

impl Meter {
    /// Its name, address and rate are the interface's.
    fn port(&self, rdma: Option<&Object>, interface: Option<&Object>) -> Port {
        let (own, ethtool) = (self.of_interfaces.of(interface), self.of_ethtool.of(interface));
        let (standard, driver) = (self.of_ports.of(rdma), self.of_drivers.of(rdma));
        let is_ethernet = rdma.is_none_or(|it| {
            it.get(rdma_port::LINK_LAYER) == Some(rdma_port::link_layer::ETHERNET)
        });
        let gigabits = |way: usize| {
            let of_rdma = larger(
                standard.rise(counters::WORDS[way]).map(|words| 4.0 * words),
                driver.rise(counters::BYTES[way]),
            );
            // An interface's own count may lack the RDMA traffic, so alone it could show a busy rail as idle.
            let of_interface = own
                .rise(counters::BYTES[way])
                .filter(|_| is_ethernet && (rdma.is_none() || of_rdma.is_some()));
            let on_the_wire = ethtool.rise(counters::WIRE_BYTES[way]).filter(|_| is_ethernet);
            on_the_wire
                .or(larger(of_rdma, of_interface))
                .map(|bytes| bytes * 8.0 / 1e9 / self.seconds)
        };
        let per_second = |rise: Option<f64>| rise.map(|it| it / self.seconds);
        let (in_gbps, out_gbps) = (gigabits(0), gigabits(1));

        let name = interface.and_then(|it| it.get(netdev::NAME));
        let is_physical = interface
            .is_some_and(|it| it.get(netdev::IS_VIRTUAL) != Some(true) && join::is_own_port(it));
        let is_loopback = interface
            .and_then(|it| it.get(netdev::LINK_TYPE))
            .is_some_and(|it| it.number == LOOPBACK_LINK_TYPE);
        Port {
            name: shown(name),
            interface: name.map(Into::into),
            pci_address: interface.and_then(|it| it.get(netdev::PCI_ADDRESS)).map(Into::into),
            rate_gbps: interface
                .and_then(|it| it.get(netdev::SPEED))
                .map(|megabits| megabits as f64 / 1e3),
            in_gbps,
            out_gbps,
            pauses_in_per_second: per_second(ethtool.rise(counters::PAUSES[0])),
            pauses_out_per_second: per_second(ethtool.rise(counters::PAUSES[1])),
            marks_per_second: per_second(driver.rise(counters::MARKS)),
            retransmits_per_second: per_second(driver.rise(counters::RETRANSMITS)),
            errors_per_second: per_second(larger(
                standard.rise(counters::PORT_ERRORS),
                own.rise(counters::INTERFACE_ERRORS),
            )),
            waits_per_second: per_second(standard.rise(counters::WAITS)),
            discards_per_second: per_second(larger(
                standard.rise(counters::PORT_DISCARDS),
                ethtool.rise(counters::WIRE_DISCARDS),
            )),
            switch_errors_per_second: None,
            board: interface.and_then(|it| it.get(netdev::DRIVER)).map(Into::into),
            uplink: None,
            is_of_interest: is_physical || !is_loopback && larger(in_gbps, out_gbps) > Some(0.0),
        }
    }
}

/// Two layers may count the same packets, so they cannot be added.
fn larger(one: Option<f64>, other: Option<f64>) -> Option<f64> {
    one.into_iter().chain(other).reduce(f64::max)
}
