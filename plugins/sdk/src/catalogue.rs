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
}

pub mod amdsmi {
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
