//! What sort of device a PCI function is, by its ids.

use std::{fmt, ops::RangeInclusive};

/// The PCI vendor id of AMD's GPUs.
pub const AMD: u64 = 0x1002;
/// The same for NVIDIA's.
pub const NVIDIA: u64 = 0x10de;
/// The same for Intel's.
pub const INTEL: u64 = 0x8086;
/// The PCI vendor id of AMD's NICs.
pub const PENSANDO: u64 = 0x1dd8;

const NETWORK: u64 = 0x02;
/// VGA, 3D and other display controllers.
const DISPLAYS: [u64; 3] = [0x0300, 0x0302, 0x0380];
const BRIDGE: u64 = 0x0604;
/// Processing accelerators and co-processors.
const ACCELERATORS: [u64; 2] = [0x1200, CO_PROCESSOR];
const CO_PROCESSOR: u64 = 0x0b40;
const OTHER_BRIDGE: u64 = 0x0680;
const DMA_CONTROLLER: u64 = 0x0801;
/// InfiniBand has two places.
const INFINIBAND: [u64; 2] = [0x0207, 0x0c06];
const FABRIC_CONTROLLER: u64 = 0x0208;

/// Who makes GPUs with an accelerator's class: AMD, NVIDIA, Habana, Hygon, Tenstorrent, NEC, Graphcore,
/// Cambricon. Other devices have those classes too.
const ACCELERATOR_VENDORS: [u64; 8] = [AMD, NVIDIA, 0x1da3, 0x1d94, 0x1e52, 0x1bcf, 0x1d95, 0xcabc];
/// Amazon's Inferentia and Trainium, by the ids in its Neuron driver. Their class is that of a system peripheral.
const ACCELERATORS_OF_OTHER_CLASSES: [(u64, RangeInclusive<u64>); 1] = [(0x1d0f, 0x7064..=0x7fff)];
const NVME: u64 = 0x01_08_02;
/// Amazon's EBS volumes, which come and go with the jobs that claim them.
const CLOUD_VOLUMES: [(u64, u64); 2] = [(0x1d0f, 0x8061), (0x1d0f, 0x0065)];
/// Huawei's ids for Ascend start here. Below are the engines in its CPUs.
const HUAWEI_ASCEND: (u64, u64) = (0x19e5, 0xd100);
/// Whose PCIe switches stand on boards and in hypervisors: Broadcom twice, PLX, Microchip twice, ASMedia,
/// Pericom, IDT, Astera, TI, Mellanox, NVIDIA, Intel, Amazon, Red Hat, VMware, Microsoft.
const SWITCH_VENDORS: [u64; 17] = [
    0x1000, 0x14e4, 0x10b5, 0x11f8, 0x1055, 0x1b21, 0x12d8, 0x111d, 0x1dfa, 0x104c, 0x15b3, NVIDIA,
    INTEL, 0x1d0f, 0x1b36, 0x15ad, 0x1414,
];
/// Mellanox, Pensando, Cornelis. Their NICs are made for RDMA, even while no driver offers it.
const RDMA_VENDORS: [u64; 3] = [0x15b3, PENSANDO, 0x434e];
/// Cray and HPE. Slingshot has Ethernet's class, and no RDMA device.
const SLINGSHOT_VENDORS: [u64; 2] = [0x17db, 0x1590];
/// Whose display controllers are a BMC's or a hypervisor's: ASPEED, Matrox, Huawei, XGI, Silicon Motion,
/// Cirrus, QEMU, Red Hat twice, VMware, Microsoft, VirtualBox, Amazon.
const CONSOLE_VENDORS: [u64; 13] = [
    0x1a03, 0x102b, 0x19e5, 0x18ca, 0x126f, 0x1013, 0x1234, 0x1af4, 0x1b36, 0x15ad, 0x1414, 0x80ee,
    0x1d0f,
];
/// The console of many older servers.
const ATI_ES1000: (u64, u64) = (AMD, 0x515e);

/// One that is not known is 0.
#[derive(Clone, Copy)]
pub struct PciIds {
    pub vendor: u64,
    pub device: u64,
    /// Class, subclass and programming interface, a byte each.
    pub class: u64,
}

impl PciIds {
    pub fn is_network(self) -> bool {
        self.class >> 16 == NETWORK || self.is_fabric()
    }

    pub fn is_fabric(self) -> bool {
        self.is_infiniband() || self.is_among(&[FABRIC_CONTROLLER])
    }

    pub fn is_infiniband(self) -> bool {
        self.is_among(&INFINIBAND)
    }

    pub fn is_display(self) -> bool {
        self.is_among(&DISPLAYS)
    }

    pub fn is_accelerator(self) -> bool {
        let is_it = |(vendor, chips): &(u64, RangeInclusive<u64>)| {
            *vendor == self.vendor && chips.contains(&self.device)
        };
        self.is_among(&ACCELERATORS) || ACCELERATORS_OF_OTHER_CLASSES.iter().any(is_it)
    }

    /// An NVMe controller that is the node's own.
    pub fn is_drive(self) -> bool {
        self.class == NVME && !CLOUD_VOLUMES.contains(&(self.vendor, self.device))
    }

    pub fn is_bridge(self) -> bool {
        self.is_among(&[BRIDGE])
    }

    pub fn is_gpu(self) -> bool {
        let Self { vendor, device, .. } = self;
        if self.is_display() {
            return !CONSOLE_VENDORS.contains(&vendor) && (vendor, device) != ATI_ES1000;
        }
        let is_ascend = vendor == HUAWEI_ASCEND.0 && device >= HUAWEI_ASCEND.1;
        self.is_accelerator() && (ACCELERATOR_VENDORS.contains(&vendor) || is_ascend)
    }

    /// An accelerator that is no GPU that we know, and no engine in a CPU.
    pub fn is_other_accelerator(self) -> bool {
        // Intel's co-processors, such as QuickAssist, are in its CPUs and chipsets.
        let is_engine = self.vendor == HUAWEI_ASCEND.0
            || self.vendor == INTEL && self.is_among(&[CO_PROCESSOR]);
        self.is_accelerator() && !self.is_gpu() && !is_engine
    }

    /// The class of an NVSwitch.
    pub fn is_other_bridge(self) -> bool {
        self.is_among(&[OTHER_BRIDGE])
    }

    pub fn is_dma_controller(self) -> bool {
        self.is_among(&[DMA_CONTROLLER])
    }

    pub fn is_of_a_switch_vendor(self) -> bool {
        SWITCH_VENDORS.contains(&self.vendor)
    }

    /// Whether the NIC is good for nothing but a fabric.
    pub fn is_fabric_only(self) -> bool {
        self.is_fabric() || SLINGSHOT_VENDORS.contains(&self.vendor)
    }

    pub fn is_made_for_a_fabric(self) -> bool {
        self.is_fabric_only() || RDMA_VENDORS.contains(&self.vendor)
    }

    /// By class and subclass, without the programming interface.
    fn is_among(self, classes: &[u64]) -> bool {
        classes.contains(&(self.class >> 8))
    }
}

/// The vendor and the chip, as in `15b3:1021`.
impl fmt::Display for PciIds {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:04x}:{:04x}", self.vendor, self.device)
    }
}
