//! A function's RDMA ports: which have a cable, and which are for jobs.

use super::{Network, Nic};
use crate::{
    Object,
    catalogue::system::{netdev, rdma_device, rdma_port},
    join,
};

/// A port of an RDMA device.
#[derive(Clone)]
#[non_exhaustive]
pub struct Port<'a> {
    /// Its `rdma-port`.
    pub rdma: &'a Object,
    /// Its `rdma-device`.
    pub device: &'a Object,
    /// Its interface, which may be a bond.
    pub netdev: Option<&'a Object>,
}

impl Port<'_> {
    /// `DOWN`, `INIT`, `ARMED` or `ACTIVE`.
    pub fn state(&self) -> Option<&str> {
        self.rdma.state(rdma_port::STATE)
    }

    /// Whether it carries traffic.
    pub fn is_active(&self) -> bool {
        self.state().is_some_and(is_active)
    }

    /// Whether it is RoCE or iWARP.
    pub fn is_ethernet(&self) -> bool {
        self.rdma.get(rdma_port::LINK_LAYER) == Some(rdma_port::link_layer::ETHERNET)
    }

    /// In Gb/s. A port that is down has only a placeholder.
    pub fn rate(&self) -> Option<f64> {
        self.rdma.get(rdma_port::RATE).filter(|_| self.is_active())
    }

    /// RoCE needs a GID, and each of those has an interface.
    fn can_carry_jobs(&self) -> bool {
        self.is_active() && (!self.is_ethernet() || self.rdma.get(rdma_port::NETDEV).is_some())
    }
}

/// Whether an RDMA port in this state carries traffic.
pub fn is_active(state: &str) -> bool {
    matches!(state, rdma_port::state::ACTIVE | rdma_port::state::ACTIVE_DEFER)
}

/// Of an `rdma-port` that has a link, active or not, in Gb/s. A port that is down has only a placeholder.
pub fn signalling_rate(port: &Object) -> Option<f64> {
    port.get(rdma_port::RATE)
        .filter(|_| port.state(rdma_port::STATE).is_some_and(|it| it != rdma_port::state::DOWN))
}

/// Fills in what follows from a NIC's `rdma_devices`.
pub(super) fn find<'a>(nic: &mut Nic<'a>, facts: Network<'a>) {
    let mut devices =
        Vec::from_iter(nic.rdma_devices.iter().map(|&it| (it, ports_of(it, nic, facts))));
    // The device through which a subnet manager reaches a NIC's planes has a port for each plane.
    let fewest_ports =
        devices.iter().map(|(_, ports)| ports.len()).filter(|&count| count > 0).min();
    let is_for_planes = |(device, ports): &(&Object, Vec<Port>)| {
        device.get(rdma_device::NAME).is_some_and(|name| name.starts_with("smi"))
            || Some(ports.len()) > fewest_ports && !ports.iter().any(Port::is_ethernet)
    };
    if !devices.iter().all(is_for_planes) {
        devices.retain(|device| !is_for_planes(device));
    }
    let is_subfunction = |device: &Object| device.get(rdma_device::SUBFUNCTION).is_some();
    devices.sort_by_key(|(device, _)| is_subfunction(device));
    nic.rdma = devices.first().map(|(device, _)| *device);

    for (index, (device, ports)) in devices.iter().enumerate() {
        if index > 0 && is_subfunction(device) {
            nic.is_switch = true;
            continue;
        }
        for port in ports {
            if nic.ports.is_empty() || is_another_cable(port, &nic.ports) {
                nic.ports.push(port.clone());
            } else {
                nic.is_switch = true;
            }
        }
    }
    let stand_in = || devices.iter().flat_map(|(_, ports)| ports).find(|it| it.can_carry_jobs());
    let is_unfit =
        nic.ports.iter().any(Port::is_active) && !nic.ports.iter().any(Port::can_carry_jobs);
    nic.job_ports = match is_unfit.then(stand_in).flatten() {
        Some(port) => vec![port.clone()],
        None => nic.ports.clone(),
    };
    nic.job_ports.sort_by_key(|port| !port.is_active());
}

fn ports_of<'a>(device: &'a Object, nic: &Nic<'a>, facts: Network<'a>) -> Vec<Port<'a>> {
    let port = |rdma| {
        let name = join::netdev_of_rdma_port(rdma, nic.netdevs.iter().copied());
        // A bond is not among the function's own.
        let mut interfaces = nic.netdevs.iter().copied().chain(facts.netdevs);
        let netdev = name.and_then(|_| interfaces.find(|it| it.get(netdev::NAME) == name));
        Port { rdma, device, netdev }
    };
    facts.ports.of(device).iter().map(port).collect()
}

/// A switch has an Ethernet port for each virtual function, with no interface of its own.
fn is_another_cable(port: &Port, cables: &[Port]) -> bool {
    let is_its_own = |interface: &Object| {
        join::port_flavour(interface).is_none_or(|flavour| flavour == "physical")
            && !cables.iter().any(|cable| cable.netdev.is_some_and(|it| it.id == interface.id))
    };
    !port.is_ethernet() || port.netdev.is_some_and(is_its_own)
}
