//! The node as every check sees it: its GPUs and fabric NICs, without those that the profile ignores.

use std::cell::OnceCell;

use probe_host_sdk::{
    Fault, Object,
    catalogue::system::{kernel, kfd_node, netdev, numa_node, pci_function, rdma_port},
    gpus::{GpuCard, Layer, Layers},
    join::{PciAddress, PciTree},
    links::Links,
    nics::{self, Nic, Port},
    text::shown,
};

use crate::{profile::Profile, subject::Subject};

/// What all checks need. It comes from the kernel alone, and reaches no firmware.
pub struct Facts {
    pub functions: Vec<Object>,
    pub kfd: Vec<Object>,
    pub numa_nodes: Vec<Object>,
    pub kernel: Option<Object>,
    pub network: nics::Facts,
    /// With one, devices may be missing from all of these.
    pub fault: Option<Fault>,
}

impl Facts {
    pub fn ask() -> Self {
        let mut fault = None;
        Self {
            functions: pci_function::KIND.all().keeping_fault(&mut fault),
            kfd: kfd_node::KIND.all().keeping_fault(&mut fault),
            numa_nodes: numa_node::KIND.all().keeping_fault(&mut fault),
            kernel: kernel::KIND.all().keeping_fault(&mut fault).pop(),
            network: nics::Facts::ask(&mut fault),
            fault,
        }
    }

    pub fn layers(&self) -> Layers<'_> {
        Layers::on_pci(&self.functions).with(Layer::Kfd, &self.kfd)
    }
}

pub struct Node<'a> {
    pub facts: &'a Facts,
    pub tree: &'a PciTree<'a>,
    pub profile: &'a Profile,
    pub gpus: Vec<GpuCard<'a>>,
    pub nics: Vec<Nic<'a>>,
    /// The profile's `ignore` entries that name something.
    pub ignored: Vec<&'a String>,
    /// These count the ignored devices too, so that ignoring one leaves a profile true.
    pub counts: Counts,
    links: OnceCell<(Links<'a>, Option<Fault>)>,
}

pub struct Counts {
    pub gpus: usize,
    pub fabric_nics: usize,
    pub active_ports: usize,
}

/// A port of a fabric NIC.
pub struct Rail<'a> {
    pub nic: &'a Nic<'a>,
    pub port: &'a Port<'a>,
    /// Its NIC's type of board.
    pub board: String,
    pub name: Subject,
}

/// A GPU or a fabric NIC on PCI.
pub struct Device {
    pub address: PciAddress,
    pub is_gpu: bool,
    pub name: Subject,
}

impl<'a> Node<'a> {
    pub fn new(facts: &'a Facts, tree: &'a PciTree<'a>, profile: &'a Profile) -> Self {
        let mut ignored = Vec::new();
        let mut is_kept = |address: Option<PciAddress>, names: Vec<String>| {
            let before = ignored.len();
            ignored.extend(profile.ignore.iter().filter(|entry| {
                names.iter().any(|name| name.eq_ignore_ascii_case(entry.trim()))
                    || address.is_some() && PciAddress::parse(entry.trim()) == address
            }));
            ignored.len() == before
        };
        let layers = facts.layers();
        let mut gpus = GpuCard::all(layers);
        let mut nics = facts.network.nics(tree);
        let fabric = || nics.iter().filter(|nic| nic.is_fabric);
        let counts = Counts {
            gpus: gpus.len(),
            fabric_nics: fabric().count(),
            active_ports: fabric()
                .flat_map(|nic| &nic.ports)
                .filter(|port| port.is_active())
                .count(),
        };
        gpus.retain(|gpu| is_kept(gpu.address, Vec::new()));
        nics.retain(|nic| {
            let interfaces =
                nic.netdevs.iter().filter_map(|it| it.get(netdev::NAME)).map(Into::into);
            is_kept(nic.address, interfaces.chain([nic.name()]).collect()) && nic.is_fabric
        });
        Self { facts, tree, profile, gpus, nics, ignored, counts, links: OnceCell::new() }
    }

    pub fn gpu_addresses(&self) -> Vec<PciAddress> {
        self.gpus.iter().filter(|gpu| gpu.pci.is_some()).filter_map(|gpu| gpu.address).collect()
    }

    pub fn nic_addresses(&self) -> Vec<PciAddress> {
        self.nics.iter().filter(|nic| nic.pci.is_some()).filter_map(|nic| nic.address).collect()
    }

    pub fn devices(&self) -> Vec<Device> {
        let gpu = |address| Device { address, is_gpu: true, name: Subject::gpu(Some(address)) };
        let nic = |nic: &Nic| {
            let name = Subject::at(format!("NIC {}", nic.name()), nic.address);
            Some(Device {
                address: nic.address.filter(|_| nic.pci.is_some())?,
                is_gpu: false,
                name,
            })
        };
        self.gpu_addresses().into_iter().map(gpu).chain(self.nics.iter().filter_map(nic)).collect()
    }

    /// The GPUs and fabric NICs that a capture has without their PCI functions.
    pub fn devices_off_pci(&self) -> Vec<Subject> {
        let gpus = self.gpus.iter().filter(|gpu| gpu.pci.is_none());
        let nics = self.nics.iter().filter(|nic| nic.pci.is_none()).map(Subject::from);
        gpus.map(|gpu| Subject::gpu(gpu.address)).chain(nics).collect()
    }

    pub fn links(&self) -> &(Links<'a>, Option<Fault>) {
        self.links.get_or_init(|| {
            let mut fault = None;
            let devices = self.devices().into_iter().map(|device| device.address);
            (Links::ask(self.tree, devices, &mut fault), fault)
        })
    }

    pub fn rails(&self) -> Vec<Rail<'_>> {
        let ports = self.nics.iter().flat_map(|nic| nic.ports.iter().map(move |port| (nic, port)));
        Vec::from_iter(ports.map(|(nic, port)| {
            let name = format!("{} port {}", nic.name(), shown(port.rdma.get(rdma_port::NUMBER)));
            Rail { nic, port, board: nic.board(), name: Subject::at(name, nic.address) }
        }))
    }

    pub fn is_virtual_machine(&self) -> bool {
        self.facts.kernel.as_ref().and_then(|it| it.get(kernel::IS_VIRTUAL_MACHINE)) == Some(true)
    }
}
