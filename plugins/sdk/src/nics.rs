//! The node's network functions with their ports, and what each is for.

pub use probe_host_model::nics::*;

use crate::{
    Answer, Children, Earlier, Fault, Kind, Object,
    catalogue::system::{netdev, network, pci_vpd, rdma_device, rdma_port},
    join::PciTree,
};

/// The objects that NICs are made from.
#[derive(Default)]
#[non_exhaustive]
pub struct Facts {
    /// The `netdev` objects.
    pub netdevs: Vec<Object>,
    /// The `rdma-device` objects.
    pub devices: Vec<Object>,
    /// Their `rdma-port` objects.
    pub ports: Children,
    /// The `network` object, which an older snapshot lacks.
    pub network: Option<Object>,
}

impl Facts {
    /// Asks the kernel. The first fault is put aside.
    pub fn ask(fault: &mut Option<Fault>) -> Self {
        Self::by(|kind| kind.all_if_known().unwrap_or_default(), fault)
    }

    /// As they were in a snapshot.
    pub fn of(earlier: &Earlier) -> Self {
        Self::by(|kind| earlier.all(kind), &mut None)
    }

    fn by(ask: impl Fn(Kind) -> Answer, fault: &mut Option<Fault>) -> Self {
        let kinds = [netdev::KIND, rdma_device::KIND, rdma_port::KIND, network::KIND];
        let [netdevs, devices, ports, mut network] = kinds.map(|it| ask(it).keeping_fault(fault));
        Self { netdevs, devices, ports: ports.into(), network: network.pop() }
    }

    /// In the order of their addresses. Virtual functions and software devices are left out.
    /// It reads the VPD of those few NICs whose purpose or GPU may stand there.
    pub fn nics<'a>(&'a self, tree: &PciTree<'a>) -> Vec<Nic<'a>> {
        // VPD is only more evidence, so a read that fails costs nothing else.
        self.objects().nics(tree, |functions| pci_vpd::KIND.children_of(functions).objects.into())
    }

    /// As the model takes them.
    pub fn objects(&self) -> Network<'_> {
        let Self { netdevs, devices, ports, network } = self;
        Network { netdevs, devices, ports, settings: network.as_ref() }
    }

    /// Whether an RDMA device can be out of sight, in a container's network namespace.
    pub fn may_be_elsewhere(&self) -> bool {
        self.network.as_ref().and_then(|it| it.get(network::RDMA_IS_EXCLUSIVE)) == Some(true)
    }
}
