//! Every kind of object, with its keys.

// Generated from the host's catalogue by `cargo xtask plugins`.

pub mod system {
    /// A PCI function, whether or not a driver is bound to it.
    pub mod pci_function {
        use crate::{Key, value::*};
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, name: "pci-function" };
        /// Its address, as in `0000:83:00.0`.
        pub const ADDRESS: Key<Text> = Key::new("address");
        /// The address of the bridge above it.
        pub const UPSTREAM: Key<Text> = Key::new("upstream");
        /// The vendor's id.
        pub const VENDOR_ID: Key<Unsigned> = Key::new("vendor_id");
        /// The vendor's id for the chip.
        pub const DEVICE_ID: Key<Unsigned> = Key::new("device_id");
        /// The id of the card's vendor.
        pub const SUBSYSTEM_VENDOR_ID: Key<Unsigned> = Key::new("subsystem_vendor_id");
        /// That vendor's id for the card.
        pub const SUBSYSTEM_ID: Key<Unsigned> = Key::new("subsystem_id");
        /// The chip's revision.
        pub const REVISION: Key<Unsigned> = Key::new("revision");
        /// Class, subclass and programming interface, a byte each.
        pub const CLASS: Key<Unsigned> = Key::new("class");
        /// The vendor's name in the PCI ID Repository.
        pub const VENDOR_NAME: Key<Text> = Key::new("vendor_name");
        /// The chip's name there.
        pub const DEVICE_NAME: Key<Text> = Key::new("device_name");
        /// The driver that is bound to it.
        pub const DRIVER: Key<Text> = Key::new("driver");
        /// The version of that driver's module, which few in-tree drivers have.
        pub const DRIVER_VERSION: Key<Text> = Key::new("driver_version");
        /// The NUMA node that it is attached to.
        pub const NUMA_NODE: Key<Unsigned> = Key::new("numa_node");
        /// The CPUs near it, as in `0-15,32-47`. With no NUMA node, all of them.
        pub const LOCAL_CPUS: Key<Text> = Key::new("local_cpus");
        /// For a virtual function, the address of its physical one.
        pub const PHYSICAL_FUNCTION: Key<Text> = Key::new("physical_function");
    }
    /// The PCI Express link of a `pci-function`. Reading it can wake a suspended device.
    pub mod pci_link {
        use crate::{Key, value::*};
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, name: "pci-link" };
        /// The speed that the link runs at. In GT/s.
        pub const SPEED: Key<Real> = Key::new("speed");
        /// The lanes that the link uses. In lanes.
        pub const WIDTH: Key<Unsigned> = Key::new("width");
        /// The highest speed of this end. In GT/s.
        pub const MAX_SPEED: Key<Real> = Key::new("max_speed");
        /// The lanes of this end. In lanes.
        pub const MAX_WIDTH: Key<Unsigned> = Key::new("max_width");
    }
    /// The Vital Product Data of a `pci-function`. Reading it is slow, and needs root.
    pub mod pci_vpd {
        use crate::{Key, value::*};
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, name: "pci-vpd" };
        /// The product's name.
        pub const PRODUCT_NAME: Key<Text> = Key::new("product_name");
        /// Keyword PN.
        pub const PART_NUMBER: Key<Text> = Key::new("part_number");
        /// Keyword EC: the board's revision.
        pub const ENGINEERING_CHANGE: Key<Text> = Key::new("engineering_change");
        /// Keyword SN.
        pub const SERIAL_NUMBER: Key<Text> = Key::new("serial_number");
        /// Whether the read-only part adds up to its checksum. If not, its values are in doubt.
        pub const CHECKSUM_MATCHES: Key<Flag> = Key::new("checksum_matches");
        /// All of it.
        pub const RAW: Key<Bytes> = Key::new("raw");
    }
    /// What the driver of a `pci-function` tells devlink. Each version adds a text under the driver's name for it, after `fixed.`, `running.` or `stored.`.
    pub mod devlink {
        use crate::{Key, value::*};
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, name: "devlink" };
        /// The driver's name.
        pub const DRIVER: Key<Text> = Key::new("driver");
        /// The chip's serial number.
        pub const SERIAL_NUMBER: Key<Text> = Key::new("serial_number");
        /// The board's serial number.
        pub const BOARD_SERIAL_NUMBER: Key<Text> = Key::new("board_serial_number");
    }
    /// A network interface.
    pub mod netdev {
        use crate::{Key, value::*};
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, name: "netdev" };
        /// Its name.
        pub const NAME: Key<Text> = Key::new("name");
        /// Whether it is made in software alone, like a bridge, a bond or a VLAN.
        pub const IS_VIRTUAL: Key<Flag> = Key::new("is_virtual");
        /// The address of its PCI function.
        pub const PCI_ADDRESS: Key<Text> = Key::new("pci_address");
        /// The kernel's name for its hardware, on whatever bus.
        pub const HARDWARE: Key<Text> = Key::new("hardware");
        /// The driver of that hardware.
        pub const DRIVER: Key<Text> = Key::new("driver");
        /// The version of the driver's module, which few in-tree drivers have.
        pub const DRIVER_VERSION: Key<Text> = Key::new("driver_version");
        /// Its index.
        pub const IFINDEX: Key<Unsigned> = Key::new("ifindex");
        /// The index of the interface that it is stacked on or paired with, or else its own.
        pub const IFLINK: Key<Unsigned> = Key::new("iflink");
        /// Its kind of link layer.
        pub const LINK_TYPE: Key<Choice> = Key::new("link_type");
        /// Its link-layer address, which on InfiniBand has 20 bytes.
        pub const ADDRESS: Key<Text> = Key::new("address");
        /// Which of its function's ports it is, from 0.
        pub const PORT_INDEX: Key<Unsigned> = Key::new("port_index");
        /// Its port's name in the card's switch: `p0`, `pf0vf1`.
        pub const PORT_NAME: Key<Text> = Key::new("port_name");
        /// The bond or bridge that it is part of.
        pub const MASTER: Key<Text> = Key::new("master");
        /// Whether it has been set up.
        pub const ADMIN_UP: Key<Flag> = Key::new("admin_up");
        /// Whether it has a signal. Unknown while it is set down.
        pub const CARRIER: Key<Flag> = Key::new("carrier");
        /// Its operational state, in the words of RFC 2863: `up`, `down`, `dormant` and so on.
        pub const LINK_STATE: Key<Text> = Key::new("link_state");
        /// Its MTU. In bytes.
        pub const MTU: Key<Unsigned> = Key::new("mtu");
        /// The speed of its link. In Mb/s.
        pub const SPEED: Key<Unsigned> = Key::new("speed");
    }
    /// The kernel's counters for a `netdev`, under the names in its `statistics` folder.
    pub mod netdev_counters {
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, name: "netdev-counters" };
    }
    /// What the driver of a `netdev` tells ethtool.
    pub mod ethtool {
        use crate::{Key, value::*};
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, name: "ethtool" };
        /// The driver's name.
        pub const DRIVER: Key<Text> = Key::new("driver");
        /// The driver's version, which for most is the kernel's.
        pub const DRIVER_VERSION: Key<Text> = Key::new("driver_version");
        /// The firmware's version.
        pub const FIRMWARE_VERSION: Key<Text> = Key::new("firmware_version");
        /// Where the driver says that the device is.
        pub const BUS_INFO: Key<Text> = Key::new("bus_info");
        /// The address that the hardware came with.
        pub const PERMANENT_ADDRESS: Key<Text> = Key::new("permanent_address");
        /// The link's speed. With no link, some drivers give the one that is configured. In Mb/s.
        pub const SPEED: Key<Unsigned> = Key::new("speed");
        /// Whether the link is full duplex.
        pub const FULL_DUPLEX: Key<Flag> = Key::new("full_duplex");
        /// Whether the link is negotiated.
        pub const AUTONEG: Key<Flag> = Key::new("autoneg");
        /// The forward error correction in use: `None`, `Auto`, `Off`, `RS`, `BaseR` or `LLRS`.
        pub const ACTIVE_FEC: Key<BitSet> = Key::new("active_fec");
        /// The kinds of it that may be used.
        pub const CONFIGURED_FEC: Key<BitSet> = Key::new("configured_fec");
        /// Whether pause frames are negotiated.
        pub const PAUSE_AUTONEG: Key<Flag> = Key::new("pause_autoneg");
        /// Whether it obeys pause frames.
        pub const PAUSE_RX: Key<Flag> = Key::new("pause_rx");
        /// Whether it sends them.
        pub const PAUSE_TX: Key<Flag> = Key::new("pause_tx");
    }
    /// The driver's own counters for a `netdev`, as `ethtool -S` names them. A name that the driver repeats gets `#2`, `#3` and so on.
    pub mod ethtool_counters {
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, name: "ethtool-counters" };
    }
    /// An RDMA device.
    pub mod rdma_device {
        use crate::{Key, value::*};
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, name: "rdma-device" };
        /// Its name.
        pub const NAME: Key<Text> = Key::new("name");
        /// The address of its PCI function.
        pub const PCI_ADDRESS: Key<Text> = Key::new("pci_address");
        /// For a software device such as rxe, the interface that it runs on.
        pub const PARENT_NETDEV: Key<Text> = Key::new("parent_netdev");
        /// Its GUID.
        pub const NODE_GUID: Key<Text> = Key::new("node_guid");
        /// The GUID that the devices of one card share.
        pub const SYS_IMAGE_GUID: Key<Text> = Key::new("sys_image_guid");
        /// `CA`, `RNIC`, `switch` and so on.
        pub const NODE_TYPE: Key<Choice> = Key::new("node_type");
        /// How it describes itself to the fabric, often with the host's name.
        pub const NODE_DESCRIPTION: Key<Text> = Key::new("node_description");
        /// Its firmware's version.
        pub const FIRMWARE_VERSION: Key<Text> = Key::new("firmware_version");
        /// The chip's type.
        pub const HCA_TYPE: Key<Text> = Key::new("hca_type");
        /// The board's type, which decides the firmware that fits.
        pub const BOARD_ID: Key<Text> = Key::new("board_id");
    }
    /// The driver's own counters for a whole `rdma-device`, under its names.
    pub mod rdma_device_counters {
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, name: "rdma-device-counters" };
    }
    /// A port of an `rdma-device`.
    pub mod rdma_port {
        use crate::{Key, value::*};
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, name: "rdma-port" };
        /// Its number, from 1.
        pub const NUMBER: Key<Unsigned> = Key::new("number");
        /// `DOWN`, `INIT`, `ARMED` or `ACTIVE`.
        pub const STATE: Key<Choice> = Key::new("state");
        /// `Polling`, `Disabled`, `LinkUp` and so on.
        pub const PHYSICAL_STATE: Key<Choice> = Key::new("physical_state");
        /// `InfiniBand` or `Ethernet`.
        pub const LINK_LAYER: Key<Text> = Key::new("link_layer");
        /// Its signalling rate. A port that is down shows a placeholder, often 10. In Gb/s.
        pub const RATE: Key<Real> = Key::new("rate");
        /// Its local identifier on an InfiniBand subnet.
        pub const LID: Key<Unsigned> = Key::new("lid");
        /// The interface behind its first GID, on Ethernet.
        pub const NETDEV: Key<Text> = Key::new("netdev");
        /// Its largest MTU. Mainline kernels do not show this in sysfs. In bytes.
        pub const MAX_MTU: Key<Unsigned> = Key::new("max_mtu");
        /// The MTU in use. Likewise. In bytes.
        pub const ACTIVE_MTU: Key<Unsigned> = Key::new("active_mtu");
    }
    /// An entry in use in the GID table of an `rdma-port`.
    pub mod rdma_gid {
        use crate::{Key, value::*};
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, name: "rdma-gid" };
        /// Its place in the table.
        pub const INDEX: Key<Unsigned> = Key::new("index");
        /// The GID.
        pub const GID: Key<Text> = Key::new("gid");
        /// `IB/RoCE v1` or `RoCE v2`.
        pub const GID_TYPE: Key<Text> = Key::new("gid_type");
        /// The interface that it belongs to.
        pub const NETDEV: Key<Text> = Key::new("netdev");
    }
    /// The standard counters of an `rdma-port`, under the kernel's names. They stop at their maximum.
    pub mod rdma_port_counters {
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, name: "rdma-port-counters" };
    }
    /// The driver's own counters for an `rdma-port`, under its names.
    pub mod rdma_port_driver_counters {
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, name: "rdma-port-driver-counters" };
    }
    /// A NUMA node. Numbers can skip, and a node of GPU memory has no CPUs.
    pub mod numa_node {
        use crate::{Key, value::*};
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, name: "numa-node" };
        /// Its number.
        pub const NUMBER: Key<Unsigned> = Key::new("number");
        /// Its CPUs, as in `0-15,32-47`.
        pub const CPUS: Key<Text> = Key::new("cpus");
        /// The memory that the kernel manages on it, which varies a little from boot to boot. In bytes.
        pub const MEMORY: Key<Unsigned> = Key::new("memory");
        /// Its distance to each node, in the order of their numbers.
        pub const DISTANCES: Key<Numbers> = Key::new("distances");
    }
    /// A node of KFD's topology: a CPU socket, a GPU, or a partition of one. In a container that was not given a GPU, its node has nothing but a number.
    pub mod kfd_node {
        use crate::{Key, value::*};
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, name: "kfd-node" };
        /// Its number. Runtimes renumber the nodes that they can use.
        pub const NUMBER: Key<Unsigned> = Key::new("number");
        /// Whether it has compute units.
        pub const IS_GPU: Key<Flag> = Key::new("is_gpu");
        /// Its CPU cores.
        pub const CPU_CORES: Key<Unsigned> = Key::new("cpu_cores");
        /// KFD's id for the GPU.
        pub const GPU_ID: Key<Unsigned> = Key::new("gpu_id");
        /// The GPU's PCI address, with the number of the partition in place of the function.
        pub const PCI_ADDRESS: Key<Text> = Key::new("pci_address");
        /// The vendor's PCI id.
        pub const VENDOR_ID: Key<Unsigned> = Key::new("vendor_id");
        /// The chip's PCI id.
        pub const DEVICE_ID: Key<Unsigned> = Key::new("device_id");
        /// The chip's name in the PCI ID Repository.
        pub const DEVICE_NAME: Key<Text> = Key::new("device_name");
        /// The processor to compile for, as in `gfx90a`.
        pub const GFX_TARGET: Key<Text> = Key::new("gfx_target");
        /// The chip's revision, as compilers count it.
        pub const ASIC_REVISION: Key<Unsigned> = Key::new("asic_revision");
        /// Its compute units.
        pub const COMPUTE_UNITS: Key<Unsigned> = Key::new("compute_units");
        /// Its compute dies.
        pub const XCC_COUNT: Key<Unsigned> = Key::new("xcc_count");
        /// The video memory that it can use. Partitions may share theirs, so never add these up. In bytes.
        pub const MEMORY: Key<Unsigned> = Key::new("memory");
        /// The N of its `/dev/dri/renderDN`.
        pub const RENDER_MINOR: Key<Unsigned> = Key::new("render_minor");
        /// The id of its card, which partitions share, in 16 hexadecimal digits.
        pub const UNIQUE_ID: Key<Text> = Key::new("unique_id");
        /// The id of the GPUs that xGMI joins it to, likewise.
        pub const HIVE_ID: Key<Text> = Key::new("hive_id");
    }
    /// A direct link from a `kfd-node` to another.
    pub mod kfd_link {
        use crate::{Key, value::*};
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, name: "kfd-link" };
        /// The number of the node at its other end.
        pub const TO_NODE: Key<Unsigned> = Key::new("to_node");
        /// `PCIe`, `xGMI` and so on.
        pub const LINK_TYPE: Key<Choice> = Key::new("link_type");
        /// Its cost, beside other links.
        pub const WEIGHT: Key<Unsigned> = Key::new("weight");
        /// Its highest bandwidth. In MB/s.
        pub const MAX_BANDWIDTH: Key<Unsigned> = Key::new("max_bandwidth");
    }
    /// The render node of a `kfd-node`, as the caller finds it. Reading this opens it, which wakes the GPU.
    pub mod kfd_render_node {
        use crate::{Key, value::*};
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, name: "kfd-render-node" };
        /// Its path.
        pub const PATH: Key<Text> = Key::new("path");
        /// Why the caller cannot open it, and what to do. Absent if the caller can.
        pub const OBSTACLE: Key<Text> = Key::new("obstacle");
    }
    /// The caller's limits, and the only environment variables that a plugin can see. A variable that is not set is absent.
    pub mod caller {
        use crate::{Key, value::*};
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, name: "caller" };
        /// `ulimit -v`. Absent if there is none. In bytes.
        pub const ADDRESS_SPACE_LIMIT: Key<Unsigned> = Key::new("address_space_limit");
        /// `ROCR_VISIBLE_DEVICES`, which hides GPUs from HSA and HIP. It can hold UUIDs.
        pub const ROCR_VISIBLE_DEVICES: Key<Text> = Key::new("rocr_visible_devices");
        /// `HIP_VISIBLE_DEVICES`, which hides GPUs from HIP.
        pub const HIP_VISIBLE_DEVICES: Key<Text> = Key::new("hip_visible_devices");
        /// `CUDA_VISIBLE_DEVICES`, which HIP obeys in its place.
        pub const CUDA_VISIBLE_DEVICES: Key<Text> = Key::new("cuda_visible_devices");
        /// `HSA_OVERRIDE_GFX_VERSION` and its forms for one node, each as `NAME=value`.
        pub const GFX_OVERRIDES: Key<Texts> = Key::new("gfx_overrides");
    }
}

pub mod amdsmi {
    /// A GPU, or a partition of one. Partitions after the first lack much of this.
    pub mod gpu {
        use crate::{Key, value::*};
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::amdsmi::objects, name: "gpu" };
        /// The number that `amd-smi` gives it.
        pub const INDEX: Key<Unsigned> = Key::new("index");
        /// Its PCI address, with the number of the partition in place of the function.
        pub const PCI_ADDRESS: Key<Text> = Key::new("pci_address");
        /// The name that it is sold under.
        pub const NAME: Key<Text> = Key::new("name");
        /// The chip's PCI id.
        pub const DEVICE_ID: Key<Unsigned> = Key::new("device_id");
        /// The chip's PCI revision.
        pub const REVISION: Key<Unsigned> = Key::new("revision");
        /// The chip's serial number.
        pub const SERIAL_NUMBER: Key<Text> = Key::new("serial_number");
        /// Its socket on an OAM baseboard.
        pub const OAM_ID: Key<Unsigned> = Key::new("oam_id");
        /// Its compute units.
        pub const COMPUTE_UNITS: Key<Unsigned> = Key::new("compute_units");
        /// Its video memory. In bytes.
        pub const VRAM_SIZE: Key<Unsigned> = Key::new("vram_size");
        /// `HBM3`, `GDDR6` and so on.
        pub const VRAM_TYPE: Key<Choice> = Key::new("vram_type");
        /// Who made that memory.
        pub const VRAM_VENDOR: Key<Text> = Key::new("vram_vendor");
        /// The driver's name.
        pub const DRIVER: Key<Text> = Key::new("driver");
        /// The driver's version.
        pub const DRIVER_VERSION: Key<Text> = Key::new("driver_version");
        /// Its NUMA node.
        pub const NUMA_NODE: Key<Unsigned> = Key::new("numa_node");
        /// The id of the GPUs that xGMI joins it to, in 16 hexadecimal digits.
        pub const HIVE_ID: Key<Text> = Key::new("hive_id");
    }
    /// How a `gpu` is doing. Reading this asks its firmware.
    pub mod gpu_status {
        use crate::{Key, value::*};
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::amdsmi::objects, name: "gpu-status" };
        /// The speed that its PCIe link runs at. In GT/s.
        pub const LINK_SPEED: Key<Real> = Key::new("link_speed");
        /// The lanes that the link uses. In lanes.
        pub const LINK_WIDTH: Key<Unsigned> = Key::new("link_width");
        /// The link's highest speed. In GT/s.
        pub const MAX_LINK_SPEED: Key<Real> = Key::new("max_link_speed");
        /// The link's lanes. In lanes.
        pub const MAX_LINK_WIDTH: Key<Unsigned> = Key::new("max_link_width");
        /// Packets sent again on the link.
        pub const LINK_REPLAYS: Key<Unsigned> = Key::new("link_replays");
        /// ECC errors that were corrected, since the driver loaded.
        pub const ECC_CORRECTABLE: Key<Unsigned> = Key::new("ecc_correctable");
        /// ECC errors that could not be.
        pub const ECC_UNCORRECTABLE: Key<Unsigned> = Key::new("ecc_uncorrectable");
        /// ECC errors in data that has not been used yet.
        pub const ECC_DEFERRED: Key<Unsigned> = Key::new("ecc_deferred");
        /// Its xGMI links that are up.
        pub const XGMI_LINKS_UP: Key<Unsigned> = Key::new("xgmi_links_up");
        /// Those that are down, not counting disabled ones.
        pub const XGMI_LINKS_DOWN: Key<Unsigned> = Key::new("xgmi_links_down");
    }
    /// A card. Its address and ids are those of its PCIe bridge, not of a port.
    pub mod nic {
        use crate::{Key, value::*};
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::amdsmi::objects, name: "nic" };
        /// The name of its socket.
        pub const SOCKET: Key<Text> = Key::new("socket");
        /// Its PCI address.
        pub const PCI_ADDRESS: Key<Text> = Key::new("pci_address");
        /// The vendor's id.
        pub const VENDOR_ID: Key<Unsigned> = Key::new("vendor_id");
        /// The vendor's id for the chip.
        pub const DEVICE_ID: Key<Unsigned> = Key::new("device_id");
        /// The id of the card's vendor.
        pub const SUBSYSTEM_VENDOR_ID: Key<Unsigned> = Key::new("subsystem_vendor_id");
        /// That vendor's id for the card.
        pub const SUBSYSTEM_ID: Key<Unsigned> = Key::new("subsystem_id");
        /// The chip's revision.
        pub const REVISION: Key<Unsigned> = Key::new("revision");
        /// The address that its first port came with.
        pub const PERMANENT_ADDRESS: Key<Text> = Key::new("permanent_address");
        /// The vendor's name.
        pub const VENDOR_NAME: Key<Text> = Key::new("vendor_name");
        /// The product's name as the library finds it in the VPD, which can be with a stray length byte at either end. `pci-vpd` has it right.
        pub const PRODUCT_NAME: Key<Text> = Key::new("product_name");
        /// Its part number, from its VPD.
        pub const PART_NUMBER: Key<Text> = Key::new("part_number");
        /// Its serial number, from its VPD.
        pub const SERIAL_NUMBER: Key<Text> = Key::new("serial_number");
        /// The lanes of its PCIe link. In lanes.
        pub const MAX_LINK_WIDTH: Key<Unsigned> = Key::new("max_link_width");
        /// The highest speed of that link. In GT/s.
        pub const MAX_LINK_SPEED: Key<Real> = Key::new("max_link_speed");
        /// Its PCIe version, which no release so far fills in.
        pub const PCIE_INTERFACE_VERSION: Key<Text> = Key::new("pcie_interface_version");
        /// Its kind of slot. Likewise.
        pub const SLOT_TYPE: Key<Text> = Key::new("slot_type");
        /// The driver's name.
        pub const DRIVER: Key<Text> = Key::new("driver");
        /// The driver's version.
        pub const DRIVER_VERSION: Key<Text> = Key::new("driver_version");
        /// Its NUMA node.
        pub const NUMA_NODE: Key<Unsigned> = Key::new("numa_node");
        /// That node's CPUs.
        pub const NUMA_CPUS: Key<Text> = Key::new("numa_cpus");
    }
    /// A network port of a `nic`.
    pub mod nic_port {
        use crate::{Key, value::*};
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::amdsmi::objects, name: "nic-port" };
        /// The address of its PCI function.
        pub const PCI_ADDRESS: Key<Text> = Key::new("pci_address");
        /// Its interface's name.
        pub const NETDEV: Key<Text> = Key::new("netdev");
        /// Which of its function's ports it is, from 0.
        pub const PORT_INDEX: Key<Unsigned> = Key::new("port_index");
        /// Its kind of link layer.
        pub const LINK_TYPE: Key<Text> = Key::new("link_type");
        /// Its devlink flavour, which no release so far fills in.
        pub const FLAVOUR: Key<Text> = Key::new("flavour");
        /// Its link-layer address.
        pub const ADDRESS: Key<Text> = Key::new("address");
        /// Whether it has a signal.
        pub const CARRIER: Key<Flag> = Key::new("carrier");
        /// Its MTU. In bytes.
        pub const MTU: Key<Unsigned> = Key::new("mtu");
        /// Its operational state.
        pub const LINK_STATE: Key<Text> = Key::new("link_state");
        /// The speed of its link. In Mb/s.
        pub const SPEED: Key<Unsigned> = Key::new("speed");
        /// The forward error correction in use. The bits are the kernel's, whatever AMD's header says.
        pub const ACTIVE_FEC: Key<BitSet> = Key::new("active_fec");
        /// Whether pause frames are negotiated.
        pub const PAUSE_AUTONEG: Key<Flag> = Key::new("pause_autoneg");
        /// Whether it obeys pause frames.
        pub const PAUSE_RX: Key<Flag> = Key::new("pause_rx");
        /// Whether it sends them.
        pub const PAUSE_TX: Key<Flag> = Key::new("pause_tx");
    }
    /// An RDMA device of a `nic`.
    pub mod nic_rdma_device {
        use crate::{Key, value::*};
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::amdsmi::objects, name: "nic-rdma-device" };
        /// Its name.
        pub const NAME: Key<Text> = Key::new("name");
        /// Its GUID.
        pub const NODE_GUID: Key<Text> = Key::new("node_guid");
        /// The GUID that the devices of one card share.
        pub const SYS_IMAGE_GUID: Key<Text> = Key::new("sys_image_guid");
        /// `CA`, `RNIC` and so on.
        pub const NODE_TYPE: Key<Text> = Key::new("node_type");
        /// Its firmware's version.
        pub const FIRMWARE_VERSION: Key<Text> = Key::new("firmware_version");
    }
    /// A port of a `nic-rdma-device`.
    pub mod nic_rdma_port {
        use crate::{Key, value::*};
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::amdsmi::objects, name: "nic-rdma-port" };
        /// Its number, from 1.
        pub const NUMBER: Key<Unsigned> = Key::new("number");
        /// Its interface's name.
        pub const NETDEV: Key<Text> = Key::new("netdev");
        /// `DOWN`, `INIT`, `ARMED` or `ACTIVE`.
        pub const STATE: Key<Text> = Key::new("state");
        /// Its largest MTU. In bytes.
        pub const MAX_MTU: Key<Unsigned> = Key::new("max_mtu");
        /// The MTU in use. In bytes.
        pub const ACTIVE_MTU: Key<Unsigned> = Key::new("active_mtu");
    }
    /// The driver's counters for a `nic-rdma-port`. The library has them only for a card's first RDMA device.
    pub mod nic_rdma_counters {
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::amdsmi::objects, name: "nic-rdma-counters" };
    }
}

pub mod hsa {
    /// The runtime as a whole.
    pub mod hsa_system {
        use crate::{Key, value::*};
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::hsa::objects, name: "hsa-system" };
        /// The version of the HSA specification that it implements.
        pub const VERSION: Key<Text> = Key::new("version");
        /// The version of AMD's extensions to that.
        pub const EXTENSION_VERSION: Key<Text> = Key::new("extension_version");
        /// The name of its build.
        pub const BUILD_VERSION: Key<Text> = Key::new("build_version");
        /// The rate of its timestamps. In Hz.
        pub const TIMESTAMP_FREQUENCY: Key<Unsigned> = Key::new("timestamp_frequency");
        /// The longest wait for a signal. In timestamp ticks.
        pub const SIGNAL_MAX_WAIT: Key<Unsigned> = Key::new("signal_max_wait");
        /// `LITTLE` or `BIG`.
        pub const ENDIANNESS: Key<Choice> = Key::new("endianness");
        /// `SMALL` for 32-bit addresses, or `LARGE`.
        pub const MACHINE_MODEL: Key<Choice> = Key::new("machine_model");
        /// Whether it has shared virtual memory.
        pub const SVM_SUPPORTED: Key<Flag> = Key::new("svm_supported");
        /// Whether it waits with the `mwaitx` instruction.
        pub const MWAITX_ENABLED: Key<Flag> = Key::new("mwaitx_enabled");
        /// Whether it can export memory as a DMA-BUF.
        pub const DMABUF_SUPPORTED: Key<Flag> = Key::new("dmabuf_supported");
        /// Whether it has the virtual memory API.
        pub const VIRTUAL_MEMORY_SUPPORTED: Key<Flag> = Key::new("virtual_memory_supported");
        /// Whether GPUs retry on a page fault.
        pub const XNACK_ENABLED: Key<Flag> = Key::new("xnack_enabled");
    }
    /// A CPU socket, a GPU or a partition of one, or another processor.
    pub mod hsa_agent {
        use crate::{Key, value::*};
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::hsa::objects, name: "hsa-agent" };
        /// Its place among the agents that the caller sees, from 1, as rocminfo counts.
        pub const NUMBER: Key<Unsigned> = Key::new("number");
        /// Its name, which for a GPU is its processor.
        pub const NAME: Key<Text> = Key::new("name");
        /// The name that it is sold under.
        pub const MARKETING_NAME: Key<Text> = Key::new("marketing_name");
        /// Its vendor.
        pub const VENDOR_NAME: Key<Text> = Key::new("vendor_name");
        /// Its UUID, which the partitions of a card share.
        pub const UUID: Key<Text> = Key::new("uuid");
        /// `CPU`, `GPU`, `DSP` or `AIE`.
        pub const DEVICE_TYPE: Key<Choice> = Key::new("device_type");
        /// A GPU's PCI address, with the number of the partition in place of the function.
        pub const PCI_ADDRESS: Key<Text> = Key::new("pci_address");
        /// The same, without the domain, as one number.
        pub const BDF_ID: Key<Unsigned> = Key::new("bdf_id");
        /// Its node, among those that the runtime can use.
        pub const NODE: Key<Unsigned> = Key::new("node");
        /// Its node, as the runtime's driver layer counts.
        pub const DRIVER_NODE: Key<Unsigned> = Key::new("driver_node");
        /// `KERNEL_DISPATCH`, `AGENT_DISPATCH`, both or neither.
        pub const FEATURES: Key<BitSet> = Key::new("features");
        /// `BASE_PROFILE` or `FULL_PROFILE`.
        pub const PROFILE: Key<Choice> = Key::new("profile");
        /// `DEFAULT`, `ZERO` or `NEAR`.
        pub const ROUNDING_MODE: Key<Choice> = Key::new("rounding_mode");
        /// How many queues it can have.
        pub const MAX_QUEUES: Key<Unsigned> = Key::new("max_queues");
        /// The smallest queue. In packets.
        pub const QUEUE_MIN_SIZE: Key<Unsigned> = Key::new("queue_min_size");
        /// The largest queue. In packets.
        pub const QUEUE_MAX_SIZE: Key<Unsigned> = Key::new("queue_max_size");
        /// `MULTI`, `SINGLE` or `COOPERATIVE`.
        pub const QUEUE_TYPE: Key<Choice> = Key::new("queue_type");
        /// Its data caches from level 1 to 4, with 0 where it reports none. In bytes.
        pub const CACHE_SIZES: Key<Numbers> = Key::new("cache_sizes");
        /// Its cache line. In bytes.
        pub const CACHELINE_SIZE: Key<Unsigned> = Key::new("cacheline_size");
        /// The chip's PCI id.
        pub const CHIP_ID: Key<Unsigned> = Key::new("chip_id");
        /// The chip's revision, as compilers count it.
        pub const ASIC_REVISION: Key<Unsigned> = Key::new("asic_revision");
        /// Its highest clock. In MHz.
        pub const MAX_CLOCK: Key<Unsigned> = Key::new("max_clock");
        /// Its compute units, or a CPU's hardware threads.
        pub const COMPUTE_UNITS: Key<Unsigned> = Key::new("compute_units");
        /// The SIMD units in each of them.
        pub const SIMDS_PER_CU: Key<Unsigned> = Key::new("simds_per_cu");
        /// Its shader engines.
        pub const SHADER_ENGINES: Key<Unsigned> = Key::new("shader_engines");
        /// The shader arrays in each of them.
        pub const SHADER_ARRAYS_PER_ENGINE: Key<Unsigned> = Key::new("shader_arrays_per_engine");
        /// Its compute dies.
        pub const XCC_COUNT: Key<Unsigned> = Key::new("xcc_count");
        /// How many address ranges a debugger can watch.
        pub const WATCH_POINTS: Key<Unsigned> = Key::new("watch_points");
        /// Whether the host reaches its memory without migration.
        pub const COHERENT_HOST_ACCESS: Key<Flag> = Key::new("coherent_host_access");
        /// Whether it shares the host's memory.
        pub const IS_APU: Key<Flag> = Key::new("is_apu");
        /// Its memory bus. In bits.
        pub const MEMORY_WIDTH: Key<Unsigned> = Key::new("memory_width");
        /// Its memory's highest clock. In MHz.
        pub const MEMORY_MAX_CLOCK: Key<Unsigned> = Key::new("memory_max_clock");
        /// Whether 16-bit floats are at least as fast as 32-bit ones.
        pub const FAST_F16: Key<Flag> = Key::new("fast_f16");
        /// The work-items in a wavefront.
        pub const WAVEFRONT_SIZE: Key<Unsigned> = Key::new("wavefront_size");
        /// The wavefronts that a compute unit can hold.
        pub const MAX_WAVES_PER_CU: Key<Unsigned> = Key::new("max_waves_per_cu");
        /// The work-items that a workgroup can have.
        pub const WORKGROUP_MAX_SIZE: Key<Unsigned> = Key::new("workgroup_max_size");
        /// The same in each dimension.
        pub const WORKGROUP_MAX_DIMENSIONS: Key<Numbers> = Key::new("workgroup_max_dimensions");
        /// The work-items that a grid can have, as far as 32 bits can say. `hsa-isa` has 64.
        pub const GRID_MAX_SIZE: Key<Unsigned> = Key::new("grid_max_size");
        /// The same in each dimension.
        pub const GRID_MAX_DIMENSIONS: Key<Numbers> = Key::new("grid_max_dimensions");
        /// The fine-grained barriers that a workgroup can have.
        pub const MAX_FBARRIERS: Key<Unsigned> = Key::new("max_fbarriers");
        /// The version of its packet processor's firmware.
        pub const PACKET_PROCESSOR_FIRMWARE: Key<Unsigned> = Key::new("packet_processor_firmware");
        /// The version of its SDMA engines' firmware.
        pub const SDMA_FIRMWARE: Key<Unsigned> = Key::new("sdma_firmware");
        /// Its SDMA engines.
        pub const SDMA_ENGINES: Key<Unsigned> = Key::new("sdma_engines");
        /// Its SDMA engines for xGMI.
        pub const SDMA_XGMI_ENGINES: Key<Unsigned> = Key::new("sdma_xgmi_engines");
        /// `NONE` or `V2`.
        pub const IOMMU_SUPPORT: Key<Choice> = Key::new("iommu_support");
    }
    /// A data cache of an `hsa-agent`. A GPU lists one for each group of compute units.
    pub mod hsa_cache {
        use crate::{Key, value::*};
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::hsa::objects, name: "hsa-cache" };
        /// Its level.
        pub const LEVEL: Key<Unsigned> = Key::new("level");
        /// Its size. The runtime gives a GPU's in KiB, which is converted. In bytes.
        pub const SIZE: Key<Unsigned> = Key::new("size");
    }
    /// An instruction set of an `hsa-agent`. Its own comes before a generic one.
    pub mod hsa_isa {
        use crate::{Key, value::*};
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::hsa::objects, name: "hsa-isa" };
        /// Its name, as in `amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-`.
        pub const NAME: Key<Text> = Key::new("name");
        /// The machine models that it has.
        pub const MACHINE_MODELS: Key<Texts> = Key::new("machine_models");
        /// The profiles that it has.
        pub const PROFILES: Key<Texts> = Key::new("profiles");
        /// The rounding modes that can be its default.
        pub const ROUNDING_MODES: Key<Texts> = Key::new("rounding_modes");
        /// The same in the base profile.
        pub const BASE_ROUNDING_MODES: Key<Texts> = Key::new("base_rounding_modes");
        /// Whether 16-bit floats are at least as fast as 32-bit ones.
        pub const FAST_F16: Key<Flag> = Key::new("fast_f16");
        /// The work-items that a workgroup can have.
        pub const WORKGROUP_MAX_SIZE: Key<Unsigned> = Key::new("workgroup_max_size");
        /// The same in each dimension.
        pub const WORKGROUP_MAX_DIMENSIONS: Key<Numbers> = Key::new("workgroup_max_dimensions");
        /// The work-items that a grid can have.
        pub const GRID_MAX_SIZE: Key<Unsigned> = Key::new("grid_max_size");
        /// The same in each dimension.
        pub const GRID_MAX_DIMENSIONS: Key<Numbers> = Key::new("grid_max_dimensions");
        /// The fine-grained barriers that a workgroup can have.
        pub const MAX_FBARRIERS: Key<Unsigned> = Key::new("max_fbarriers");
    }
    /// A memory pool of an `hsa-agent`. Its global pools are views of the same memory, so never add them up.
    pub mod hsa_pool {
        use crate::{Key, value::*};
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::hsa::objects, name: "hsa-pool" };
        /// `GLOBAL`, `READONLY`, `PRIVATE` or `GROUP`.
        pub const SEGMENT: Key<Choice> = Key::new("segment");
        /// For a global pool: `KERNARG INIT`, `FINE GRAINED`, `COARSE GRAINED`, `EXTENDED FINE GRAINED`.
        pub const GLOBAL_FLAGS: Key<BitSet> = Key::new("global_flags");
        /// `CPU` or `GPU`.
        pub const LOCATION: Key<Choice> = Key::new("location");
        /// Its size. In bytes.
        pub const SIZE: Key<Unsigned> = Key::new("size");
        /// Whether programs can allocate from it.
        pub const ALLOCATABLE: Key<Flag> = Key::new("allocatable");
        /// What allocations are a multiple of. In bytes.
        pub const ALLOC_GRANULE: Key<Unsigned> = Key::new("alloc_granule");
        /// What they had best be a multiple of. In bytes.
        pub const ALLOC_RECOMMENDED_GRANULE: Key<Unsigned> = Key::new("alloc_recommended_granule");
        /// What they are aligned to. In bytes.
        pub const ALLOC_ALIGNMENT: Key<Unsigned> = Key::new("alloc_alignment");
        /// The largest of them. In bytes.
        pub const ALLOC_MAX_SIZE: Key<Unsigned> = Key::new("alloc_max_size");
        /// Whether every agent can be given access to it.
        pub const ACCESSIBLE_BY_ALL: Key<Flag> = Key::new("accessible_by_all");
    }
}

pub mod hip {
    /// A GPU, or a partition of one, that HIP programs can use.
    pub mod hip_device {
        use crate::{Key, value::*};
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::hip::objects, name: "hip-device" };
        /// The number that `hipSetDevice` takes.
        pub const INDEX: Key<Unsigned> = Key::new("index");
        /// Whether a program that chooses no device gets this one.
        pub const IS_DEFAULT: Key<Flag> = Key::new("is_default");
        /// Its PCI address, with the number of the partition in place of the function.
        pub const PCI_ADDRESS: Key<Text> = Key::new("pci_address");
        /// The name that it is sold under.
        pub const NAME: Key<Text> = Key::new("name");
        /// What to compile for, as in `gfx90a:sramecc+:xnack-`.
        pub const TARGET: Key<Text> = Key::new("target");
        /// The chip's revision, as compilers count it.
        pub const ASIC_REVISION: Key<Unsigned> = Key::new("asic_revision");
        /// Its global memory. In bytes.
        pub const MEMORY: Key<Unsigned> = Key::new("memory");
        /// The shared memory that a block can have. In bytes.
        pub const SHARED_MEMORY_PER_BLOCK: Key<Unsigned> = Key::new("shared_memory_per_block");
        /// Its level 2 cache. In bytes.
        pub const L2_CACHE_SIZE: Key<Unsigned> = Key::new("l2_cache_size");
        /// The threads in a wavefront.
        pub const WAVEFRONT_SIZE: Key<Unsigned> = Key::new("wavefront_size");
        /// The threads that a block can have.
        pub const MAX_THREADS_PER_BLOCK: Key<Unsigned> = Key::new("max_threads_per_block");
        /// Its compute units, or on RDNA its pairs of them.
        pub const MULTIPROCESSORS: Key<Unsigned> = Key::new("multiprocessors");
        /// Its highest clock. In kHz.
        pub const MAX_CLOCK: Key<Unsigned> = Key::new("max_clock");
        /// Whether it shares the host's memory.
        pub const IS_INTEGRATED: Key<Flag> = Key::new("is_integrated");
    }
}
