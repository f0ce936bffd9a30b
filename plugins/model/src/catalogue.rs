//! Every kind of object, with its keys.

// Generated from the host's catalogue by `cargo xtask plugins`.

/// The kinds of the source `system`.
pub mod system {
    /// The caller's limits, and the only environment variables that a plugin can see. A variable that is not set is absent.
    pub mod caller {
        use crate::key::*;
        pub const KIND_NAME: &str = "caller";
        /// `ulimit -v`. Absent if there is none. In bytes.
        pub const ADDRESS_SPACE_LIMIT: Key<Unsigned> = Key::new("address_space_limit");
        /// `ulimit -l`. Absent if there is none. In bytes.
        pub const LOCKED_MEMORY_LIMIT: Key<Unsigned> = Key::new("locked_memory_limit");
        /// `NCCL_IB_GID_INDEX`, which tells NCCL and RCCL which GID to use.
        pub const NCCL_IB_GID_INDEX: Key<Text> = Key::new("nccl_ib_gid_index");
        /// `ROCR_VISIBLE_DEVICES`, which hides GPUs from HSA and HIP. It can hold UUIDs.
        pub const ROCR_VISIBLE_DEVICES: Key<Text> = Key::new("rocr_visible_devices");
        /// `HIP_VISIBLE_DEVICES`, which hides GPUs from HIP.
        pub const HIP_VISIBLE_DEVICES: Key<Text> = Key::new("hip_visible_devices");
        /// `CUDA_VISIBLE_DEVICES`, which hides GPUs from CUDA. HIP obeys it if its own is not set.
        pub const CUDA_VISIBLE_DEVICES: Key<Text> = Key::new("cuda_visible_devices");
        /// `CUDA_DEVICE_ORDER`. Unless it is `PCI_BUS_ID`, CUDA numbers the fastest GPU first.
        pub const CUDA_DEVICE_ORDER: Key<Text> = Key::new("cuda_device_order");
        /// The CPUs that it may run on, as in `0-7,16-23`.
        pub const ALLOWED_CPUS: Key<Text> = Key::new("allowed_cpus");
        /// `HSA_OVERRIDE_GFX_VERSION` and its forms for one node, each as `NAME=value`.
        pub const GFX_OVERRIDES: Key<Texts> = Key::new("gfx_overrides");
        /// The sources whose library is named with `--lib`, a variable or the config.
        pub const NAMED_LIBRARIES: Key<Texts> = Key::new("named_libraries");
    }
    /// A [bundle](security.md#bundles) that is installed, or in a plugin folder. A report gets these only if its manifest prefetches the kind.
    pub mod bundle {
        use crate::key::*;
        pub const KIND_NAME: &str = "bundle";
        /// Its name.
        pub const NAME: Key<Text> = Key::new("name");
        /// Its version.
        pub const VERSION: Key<Text> = Key::new("version");
        /// Who made it.
        pub const VENDOR: Key<Text> = Key::new("vendor");
        /// The SHA-256 of its `bundle.toml`, and so of all that it holds.
        pub const DIGEST: Key<Text> = Key::new("digest");
        /// The fingerprint of the trusted key that has signed it.
        pub const SIGNER: Key<Text> = Key::new("signer");
        /// Whether it may be used.
        pub const IS_USABLE: Key<Flag> = Key::new("is_usable");
        /// Why not.
        pub const REFUSAL: Key<Text> = Key::new("refusal");
    }
    /// A device that the caller left out with `--exclude`, with all behind it.
    pub mod excluded_device {
        use crate::key::*;
        pub const KIND_NAME: &str = "excluded-device";
        /// Its PCI address, or with none its name.
        pub const NAME: Key<Text> = Key::new("name");
        /// The addresses of the bridges above it.
        pub const BRIDGES_ABOVE: Key<Texts> = Key::new("bridges_above");
        /// The PCI addresses, interfaces and RDMA devices that it hides.
        pub const HIDES: Key<Texts> = Key::new("hides");
        /// How many of those PCI functions may be NICs.
        pub const POSSIBLE_NICS: Key<Unsigned> = Key::new("possible_nics");
        /// How many may be GPUs or other cards.
        pub const POSSIBLE_GPUS: Key<Unsigned> = Key::new("possible_gpus");
    }
    /// The kernel and the machine that it runs on.
    pub mod kernel {
        use crate::key::*;
        pub const KIND_NAME: &str = "kernel";
        /// As `uname -r` gives it.
        pub const RELEASE: Key<Text> = Key::new("release");
        /// As `uname -n` gives it.
        pub const HOST_NAME: Key<Text> = Key::new("host_name");
        /// It is new after each boot.
        pub const BOOT_ID: Key<Text> = Key::new("boot_id");
        /// The time since that boot. In s.
        pub const UPTIME: Key<Unsigned> = Key::new("uptime");
        /// The first processor's name.
        pub const CPU_MODEL: Key<Text> = Key::new("cpu_model");
        /// Whether the processor says that a hypervisor runs it. Only x86 does.
        pub const IS_VIRTUAL_MACHINE: Key<Flag> = Key::new("is_virtual_machine");
        /// The mode of automatic NUMA balancing, where 0 is off.
        pub const NUMA_BALANCING: Key<Unsigned> = Key::new("numa_balancing");
        /// Whether an IPMI driver has found a BMC.
        pub const HAS_A_BMC: Key<Flag> = Key::new("has_a_bmc");
        /// The words about the IOMMU on its command line.
        pub const IOMMU_OPTIONS: Key<Texts> = Key::new("iommu_options");
    }
    /// The limits of the caller's job, or outside a job those that jobs will inherit. A node with no scheduler has none.
    pub mod job_limits {
        use crate::key::*;
        pub const KIND_NAME: &str = "job-limits";
        /// The process that starts jobs, such as `slurmd`. Absent inside a job.
        pub const LAUNCHER: Key<Text> = Key::new("launcher");
        /// `ulimit -l`. Absent if there is none. In bytes.
        pub const LOCKED_MEMORY: Key<Unsigned> = Key::new("locked_memory");
    }
    /// The network as the caller's namespace has it.
    pub mod network {
        use crate::key::*;
        pub const KIND_NAME: &str = "network";
        /// The interfaces of the default route with the lowest metric: IPv4's, or with none IPv6's.
        pub const DEFAULT_INTERFACES: Key<Texts> = Key::new("default_interfaces");
        /// Whether an RDMA device is seen only in the network namespace that it was given to.
        pub const RDMA_IS_EXCLUSIVE: Key<Flag> = Key::new("rdma_is_exclusive");
    }
    /// NVIDIA's kernel driver, if it is loaded.
    pub mod nvidia_module {
        use crate::key::*;
        pub const KIND_NAME: &str = "nvidia-module";
        /// Its version.
        pub const VERSION: Key<Text> = Key::new("version");
        /// Whether it is the open one, which can share a GPU's memory with a NIC through DMA-BUF.
        pub const IS_OPEN: Key<Flag> = Key::new("is_open");
        /// Whether a peer-memory module is loaded, which is the older way to share it.
        pub const HAS_PEER_MEMORY: Key<Flag> = Key::new("has_peer_memory");
    }
    /// The machine, as its firmware and the kernel describe it. Only root can read the serials.
    pub mod platform {
        use crate::key::*;
        pub const KIND_NAME: &str = "platform";
        /// Who made it.
        pub const VENDOR: Key<Text> = Key::new("vendor");
        /// Its model.
        pub const MODEL: Key<Text> = Key::new("model");
        /// Its serial number.
        pub const SERIAL_NUMBER: Key<Text> = Key::new("serial_number");
        /// Its UUID.
        pub const UUID: Key<Text> = Key::new("uuid");
        /// Who made its chassis.
        pub const CHASSIS_VENDOR: Key<Text> = Key::new("chassis_vendor");
        /// The chassis's model or version.
        pub const CHASSIS_MODEL: Key<Text> = Key::new("chassis_model");
        /// The chassis's serial number.
        pub const CHASSIS_SERIAL_NUMBER: Key<Text> = Key::new("chassis_serial_number");
        /// Who made its mainboard.
        pub const BOARD_VENDOR: Key<Text> = Key::new("board_vendor");
        /// The board's model.
        pub const BOARD_MODEL: Key<Text> = Key::new("board_model");
        /// The board's serial number.
        pub const BOARD_SERIAL_NUMBER: Key<Text> = Key::new("board_serial_number");
        /// Who made its BIOS.
        pub const BIOS_VENDOR: Key<Text> = Key::new("bios_vendor");
        /// The BIOS's version.
        pub const BIOS_VERSION: Key<Text> = Key::new("bios_version");
        /// The BIOS's date, as month/day/year.
        pub const BIOS_DATE: Key<Text> = Key::new("bios_date");
        /// The version of the first processor's microcode.
        pub const MICROCODE: Key<Text> = Key::new("microcode");
        /// Its sockets with a CPU online.
        pub const SOCKETS: Key<Unsigned> = Key::new("sockets");
        /// Its cores that are online.
        pub const CORES: Key<Unsigned> = Key::new("cores");
        /// Its CPUs that are online, which counts each thread of a core.
        pub const CPUS: Key<Unsigned> = Key::new("cpus");
        /// The memory that the kernel can use. In bytes.
        pub const MEMORY: Key<Unsigned> = Key::new("memory");
        /// The names of the kernel's parameters that differ from node to node by design, such as `ip` and `root`.
        pub const PER_NODE_PARAMETERS: Key<Texts> = Key::new("per_node_parameters");
    }
    /// How much of the node is in use.
    pub mod usage {
        use crate::key::*;
        pub const KIND_NAME: &str = "usage";
        /// The load average over 5 minutes.
        pub const LOAD: Key<Real> = Key::new("load");
        /// The memory that the kernel can use. In bytes.
        pub const MEMORY: Key<Unsigned> = Key::new("memory");
        /// What a new job could get of it. In bytes.
        pub const AVAILABLE_MEMORY: Key<Unsigned> = Key::new("available_memory");
        /// All swap space. In bytes.
        pub const SWAP: Key<Unsigned> = Key::new("swap");
        /// What is free of it. In bytes.
        pub const FREE_SWAP: Key<Unsigned> = Key::new("free_swap");
        /// The files that are open.
        pub const OPEN_FILES: Key<Unsigned> = Key::new("open_files");
        /// How many may be.
        pub const MAX_OPEN_FILES: Key<Unsigned> = Key::new("max_open_files");
        /// The processes and their threads.
        pub const TASKS: Key<Unsigned> = Key::new("tasks");
        /// How many there are ids for.
        pub const MAX_TASKS: Key<Unsigned> = Key::new("max_tasks");
    }
    /// The latest panic that pstore has a record of. Only root can read it.
    pub mod kernel_panic {
        use crate::key::*;
        pub const KIND_NAME: &str = "kernel-panic";
        /// When it was recorded, since 1970. In s.
        pub const TIME: Key<Unsigned> = Key::new("time");
        /// The file that has the end of the kernel's log.
        pub const FILE: Key<Text> = Key::new("file");
        /// It tells this record from others, wherever the file is moved.
        pub const DIGEST: Key<Text> = Key::new("digest");
    }
    /// A parameter on the kernel's command line.
    pub mod kernel_parameter {
        use crate::key::*;
        pub const KIND_NAME: &str = "kernel-parameter";
        /// Its name. The kernel takes `-` and `_` for the same, and here it has `_`.
        pub const NAME: Key<Text> = Key::new("name");
        /// Its value, if that is known to be harmless. The values of one that is given twice have a space between them.
        pub const VALUE: Key<Text> = Key::new("value");
    }
    /// A memory controller that an EDAC driver watches. The counts are since that driver loaded.
    pub mod memory_controller {
        use crate::key::*;
        pub const KIND_NAME: &str = "memory-controller";
        /// The kernel's number for it.
        pub const NUMBER: Key<Unsigned> = Key::new("number");
        /// The driver's name for it.
        pub const NAME: Key<Text> = Key::new("name");
        /// The memory behind it. In bytes.
        pub const SIZE: Key<Unsigned> = Key::new("size");
        /// Errors that were corrected.
        pub const CORRECTABLE: Key<Unsigned> = Key::new("correctable");
        /// Errors that could not be.
        pub const UNCORRECTABLE: Key<Unsigned> = Key::new("uncorrectable");
    }
    /// A memory module of a `memory-controller`, or a rank of one.
    pub mod memory_module {
        use crate::key::*;
        pub const KIND_NAME: &str = "memory-module";
        /// Its slot, as the firmware or the driver names it.
        pub const LABEL: Key<Text> = Key::new("label");
        /// Such as `Registered-DDR5`.
        pub const MEMORY_TYPE: Key<Text> = Key::new("memory_type");
        /// Its size. In bytes.
        pub const SIZE: Key<Unsigned> = Key::new("size");
        /// Errors that were corrected.
        pub const CORRECTABLE: Key<Unsigned> = Key::new("correctable");
        /// Errors that could not be.
        pub const UNCORRECTABLE: Key<Unsigned> = Key::new("uncorrectable");
    }
    /// A NUMA node. Numbers can skip, and a node of GPU memory has no CPUs.
    pub mod numa_node {
        use crate::key::*;
        pub const KIND_NAME: &str = "numa-node";
        /// Its number.
        pub const NUMBER: Key<Unsigned> = Key::new("number");
        /// Its CPUs, as in `0-15,32-47`.
        pub const CPUS: Key<Text> = Key::new("cpus");
        /// The memory that the kernel manages on it, which varies a little from boot to boot. In bytes.
        pub const MEMORY: Key<Unsigned> = Key::new("memory");
        /// Its distance to each node, in the order of their numbers.
        pub const DISTANCES: Key<Numbers> = Key::new("distances");
    }
    /// A PCI function, whether or not a driver is bound to it.
    pub mod pci_function {
        use crate::key::*;
        pub const KIND_NAME: &str = "pci-function";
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
        /// Whether its driver offers it as a compute accelerator, in `/dev/accel`.
        pub const HAS_ACCEL_DEVICE: Key<Flag> = Key::new("has_accel_device");
        /// For a virtual function, the address of its physical one.
        pub const PHYSICAL_FUNCTION: Key<Text> = Key::new("physical_function");
    }
    /// A slot that the firmware has named.
    pub mod pci_slot {
        use crate::key::*;
        pub const KIND_NAME: &str = "pci-slot";
        /// Its name, which is often what the chassis is labelled with.
        pub const NAME: Key<Text> = Key::new("name");
        /// The address of the first function in it.
        pub const ADDRESS: Key<Text> = Key::new("address");
        /// The address of the bridge that leads to it, even if it is empty.
        pub const PORT: Key<Text> = Key::new("port");
    }
    /// A node of KFD's topology: a CPU socket, a GPU, or a partition of one. In a container that was not given a GPU, its node has nothing but a number.
    pub mod kfd_node {
        use crate::key::*;
        pub const KIND_NAME: &str = "kfd-node";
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
        use crate::key::*;
        pub const KIND_NAME: &str = "kfd-link";
        /// The number of the node at its other end.
        pub const TO_NODE: Key<Unsigned> = Key::new("to_node");
        /// `PCIe`, `xGMI` and so on.
        pub const LINK_TYPE: Key<Choice> = Key::new("link_type");
        /// Values of [`LINK_TYPE`].
        pub mod link_type {
            pub const HYPERTRANSPORT: &str = "HyperTransport";
            pub const PCIE: &str = "PCIe";
            pub const QPI: &str = "QPI";
            pub const INFINIBAND: &str = "InfiniBand";
            pub const XGMI: &str = "xGMI";
        }
        /// Its cost, beside other links.
        pub const WEIGHT: Key<Unsigned> = Key::new("weight");
        /// Its highest bandwidth. In MB/s.
        pub const MAX_BANDWIDTH: Key<Unsigned> = Key::new("max_bandwidth");
    }
    /// A network interface.
    pub mod netdev {
        use crate::key::*;
        pub const KIND_NAME: &str = "netdev";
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
        /// In a bond: `active`, or `backup` while it stands by.
        pub const BOND_STATE: Key<Text> = Key::new("bond_state");
        /// The number of its subfunction, if it belongs to one and not to the PCI function itself.
        pub const SUBFUNCTION: Key<Unsigned> = Key::new("subfunction");
        /// Whether it has been set up.
        pub const ADMIN_UP: Key<Flag> = Key::new("admin_up");
        /// Whether it has a signal. Unknown while it is set down.
        pub const CARRIER: Key<Flag> = Key::new("carrier");
        /// How often it has lost that signal.
        pub const CARRIER_DOWN_COUNT: Key<Unsigned> = Key::new("carrier_down_count");
        /// Its operational state, in the words of RFC 2863: `up`, `down`, `dormant` and so on.
        pub const LINK_STATE: Key<Text> = Key::new("link_state");
        /// Its MTU. In bytes.
        pub const MTU: Key<Unsigned> = Key::new("mtu");
        /// The speed of its link. In Mb/s.
        pub const SPEED: Key<Unsigned> = Key::new("speed");
    }
    /// An RDMA device.
    pub mod rdma_device {
        use crate::key::*;
        pub const KIND_NAME: &str = "rdma-device";
        /// Its name.
        pub const NAME: Key<Text> = Key::new("name");
        /// The address of its PCI function.
        pub const PCI_ADDRESS: Key<Text> = Key::new("pci_address");
        /// The number of its subfunction, if it belongs to one and not to the PCI function itself.
        pub const SUBFUNCTION: Key<Unsigned> = Key::new("subfunction");
        /// For a software device such as rxe, the interface that it runs on.
        pub const PARENT_NETDEV: Key<Text> = Key::new("parent_netdev");
        /// Its GUID.
        pub const NODE_GUID: Key<Text> = Key::new("node_guid");
        /// The GUID that the devices of one card share.
        pub const SYS_IMAGE_GUID: Key<Text> = Key::new("sys_image_guid");
        /// `CA`, `RNIC`, `switch` and so on.
        pub const NODE_TYPE: Key<Choice> = Key::new("node_type");
        /// Values of [`NODE_TYPE`].
        pub mod node_type {
            pub const CA: &str = "CA";
            pub const RNIC: &str = "RNIC";
        }
        /// How it describes itself to the fabric, often with the host's name.
        pub const NODE_DESCRIPTION: Key<Text> = Key::new("node_description");
        /// Its firmware's version.
        pub const FIRMWARE_VERSION: Key<Text> = Key::new("firmware_version");
        /// The chip's type.
        pub const HCA_TYPE: Key<Text> = Key::new("hca_type");
        /// The board's type, which decides the firmware that fits.
        pub const BOARD_ID: Key<Text> = Key::new("board_id");
    }
    /// The device files of an `rdma-device`, by sort: `uverbs` for jobs, and `umad` for the fabric's tools.
    pub mod rdma_device_files {
        use crate::key::*;
        pub const KIND_NAME: &str = "rdma-device-files";
        /// Those that the kernel has made for it.
        pub const REGISTERED: Key<Texts> = Key::new("registered");
        /// Those of them that the caller has in `/dev/infiniband`.
        pub const PRESENT: Key<Texts> = Key::new("present");
    }
    /// A port of an `rdma-device`.
    pub mod rdma_port {
        use crate::key::*;
        pub const KIND_NAME: &str = "rdma-port";
        /// Its number, from 1.
        pub const NUMBER: Key<Unsigned> = Key::new("number");
        /// `DOWN`, `INIT`, `ARMED` or `ACTIVE`.
        pub const STATE: Key<Choice> = Key::new("state");
        /// Values of [`STATE`].
        pub mod state {
            pub const DOWN: &str = "DOWN";
            pub const INIT: &str = "INIT";
            pub const ARMED: &str = "ARMED";
            pub const ACTIVE: &str = "ACTIVE";
            pub const ACTIVE_DEFER: &str = "ACTIVE_DEFER";
        }
        /// `Polling`, `Disabled`, `LinkUp` and so on.
        pub const PHYSICAL_STATE: Key<Choice> = Key::new("physical_state");
        /// Values of [`PHYSICAL_STATE`].
        pub mod physical_state {
            pub const LINKUP: &str = "LinkUp";
        }
        /// `InfiniBand` or `Ethernet`.
        pub const LINK_LAYER: Key<Text> = Key::new("link_layer");
        /// Values of [`LINK_LAYER`].
        pub mod link_layer {
            pub const INFINIBAND: &str = "InfiniBand";
            pub const ETHERNET: &str = "Ethernet";
        }
        /// Its signalling rate. A port that is down shows a placeholder, often 10. In Gb/s.
        pub const RATE: Key<Real> = Key::new("rate");
        /// Its local identifier on an InfiniBand subnet.
        pub const LID: Key<Unsigned> = Key::new("lid");
        /// The interface behind the first GID in use, on Ethernet.
        pub const NETDEV: Key<Text> = Key::new("netdev");
        /// Its largest MTU. Mainline kernels do not show this in sysfs. In bytes.
        pub const MAX_MTU: Key<Unsigned> = Key::new("max_mtu");
        /// The MTU in use. Mainline kernels do not show this in sysfs. In bytes.
        pub const ACTIVE_MTU: Key<Unsigned> = Key::new("active_mtu");
    }
    /// An entry in use in the GID table of an `rdma-port`.
    pub mod rdma_gid {
        use crate::key::*;
        pub const KIND_NAME: &str = "rdma-gid";
        /// Its place in the table.
        pub const INDEX: Key<Unsigned> = Key::new("index");
        /// The GID.
        pub const GID: Key<Text> = Key::new("gid");
        /// `IB/RoCE v1` or `RoCE v2`.
        pub const GID_TYPE: Key<Text> = Key::new("gid_type");
        /// Values of [`GID_TYPE`].
        pub mod gid_type {
            pub const ROCE_V2: &str = "RoCE v2";
        }
        /// The interface that it belongs to.
        pub const NETDEV: Key<Text> = Key::new("netdev");
    }
    /// What the subnet manager has given an InfiniBand `rdma-port`.
    pub mod rdma_port_subnet {
        use crate::key::*;
        pub const KIND_NAME: &str = "rdma-port-subnet";
        /// The first half of its GID.
        pub const PREFIX: Key<Text> = Key::new("prefix");
        /// Its partition keys, in order. One below 0x8000 is a limited member's.
        pub const PKEYS: Key<Texts> = Key::new("pkeys");
    }
    /// The PCI Express link of a `pci-function`. Reading it can wake a suspended device.
    pub mod pci_link {
        use crate::key::*;
        pub const KIND_NAME: &str = "pci-link";
        /// The speed that the link runs at. In GT/s.
        pub const SPEED: Key<Real> = Key::new("speed");
        /// The lanes that the link uses. In lanes.
        pub const WIDTH: Key<Unsigned> = Key::new("width");
        /// The highest speed of this end. In GT/s.
        pub const MAX_SPEED: Key<Real> = Key::new("max_speed");
        /// The lanes of this end. In lanes.
        pub const MAX_WIDTH: Key<Unsigned> = Key::new("max_width");
        /// While amdgpu has lowered its card's link to save power, the speed that it chose. In GT/s.
        pub const POWER_SAVING_SPEED: Key<Real> = Key::new("power_saving_speed");
        /// Likewise, the lanes. In lanes.
        pub const POWER_SAVING_WIDTH: Key<Unsigned> = Key::new("power_saving_width");
    }
    /// The config space of a `pci-function`. Only root can read past `responds`. A capability that it lacks is `unsupported`.
    pub mod pci_config {
        use crate::key::*;
        pub const KIND_NAME: &str = "pci-config";
        /// False for a device that has dropped off the bus.
        pub const RESPONDS: Key<Flag> = Key::new("responds");
        /// `endpoint`, `root port`, `upstream port`, `downstream port` and so on.
        pub const PORT_TYPE: Key<Choice> = Key::new("port_type");
        /// Values of [`PORT_TYPE`].
        pub mod port_type {
            pub const ENDPOINT: &str = "endpoint";
            pub const LEGACY_ENDPOINT: &str = "legacy endpoint";
            pub const ROOT_PORT: &str = "root port";
            pub const UPSTREAM_PORT: &str = "upstream port";
            pub const DOWNSTREAM_PORT: &str = "downstream port";
            pub const BRIDGE_TO_PCI: &str = "bridge to PCI";
            pub const BRIDGE_FROM_PCI: &str = "bridge from PCI";
            pub const INTEGRATED_ENDPOINT: &str = "integrated endpoint";
            pub const EVENT_COLLECTOR: &str = "event collector";
        }
        /// The ACS features that are on, such as `ReqRedir` and `CmpltRedir`.
        pub const ACS_CONTROL: Key<BitSet> = Key::new("acs_control");
        /// Values of [`ACS_CONTROL`].
        pub mod acs_control {
            pub const SRCVALID: &str = "SrcValid";
            pub const TRANSBLK: &str = "TransBlk";
            pub const REQREDIR: &str = "ReqRedir";
            pub const CMPLTREDIR: &str = "CmpltRedir";
            pub const UPSTREAMFWD: &str = "UpstreamFwd";
            pub const EGRESSCTRL: &str = "EgressCtrl";
            pub const DIRECTTRANS: &str = "DirectTrans";
        }
        /// The fatal errors that its status registers show, and that are not masked.
        pub const FATAL_ERRORS: Key<Texts> = Key::new("fatal_errors");
        /// The kinds of error that it has detected. Healthy devices have some.
        pub const DEVICE_STATUS: Key<BitSet> = Key::new("device_status");
        /// AER's uncorrectable errors that have occurred.
        pub const UNCORRECTABLE_STATUS: Key<BitSet> = Key::new("uncorrectable_status");
        /// Those that count as fatal.
        pub const UNCORRECTABLE_SEVERITY: Key<BitSet> = Key::new("uncorrectable_severity");
        /// AER's correctable errors that have occurred.
        pub const CORRECTABLE_STATUS: Key<BitSet> = Key::new("correctable_status");
    }
    /// The errors that the kernel's AER driver has counted for a `pci-function`, since the boot.
    pub mod pci_errors {
        use crate::key::*;
        pub const KIND_NAME: &str = "pci-errors";
        /// Fatal ones.
        pub const FATAL: Key<Unsigned> = Key::new("fatal");
        /// Uncorrectable ones that were not fatal.
        pub const NONFATAL: Key<Unsigned> = Key::new("nonfatal");
        /// Corrected ones.
        pub const CORRECTABLE: Key<Unsigned> = Key::new("correctable");
    }
    /// How the IOMMU treats a `pci-function`. With the IOMMU off, it has no group.
    pub mod pci_iommu {
        use crate::key::*;
        pub const KIND_NAME: &str = "pci-iommu";
        /// The number of its group, which depends on the order in which devices were found.
        pub const GROUP: Key<Unsigned> = Key::new("group");
        /// `identity` for passthrough, or `DMA` or `DMA-FQ` for translation.
        pub const DOMAIN_TYPE: Key<Text> = Key::new("domain_type");
    }
    /// The firmware of a `pci-function` that amdgpu drives.
    pub mod gpu_firmware {
        use crate::key::*;
        pub const KIND_NAME: &str = "gpu-firmware";
        /// The version of its video BIOS.
        pub const VBIOS_VERSION: Key<Text> = Key::new("vbios_version");
    }
    /// How a `pci-function` that amdgpu drives is set up.
    pub mod gpu_settings {
        use crate::key::*;
        pub const KIND_NAME: &str = "gpu-settings";
        /// How its compute units are split, such as `SPX` or `CPX`.
        pub const COMPUTE_PARTITION: Key<Text> = Key::new("compute_partition");
        /// How its memory is split, such as `NPS1`.
        pub const MEMORY_PARTITION: Key<Text> = Key::new("memory_partition");
        /// Its power cap. In W.
        pub const POWER_LIMIT: Key<Real> = Key::new("power_limit");
    }
    /// The render node of a `kfd-node`, as the caller finds it. Reading this opens it, which wakes the GPU.
    pub mod kfd_render_node {
        use crate::key::*;
        pub const KIND_NAME: &str = "kfd-render-node";
        /// Its path.
        pub const PATH: Key<Text> = Key::new("path");
        /// Why the caller cannot open it, and what to do. Absent if the caller can.
        pub const OBSTACLE: Key<Text> = Key::new("obstacle");
        /// Whether opening it fails for a cause other than the caller's rights or container.
        pub const IS_BROKEN: Key<Flag> = Key::new("is_broken");
    }
    /// What the driver of a `netdev` tells ethtool.
    pub mod ethtool {
        use crate::key::*;
        pub const KIND_NAME: &str = "ethtool";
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
    /// What the driver of a `netdev` knows of its link's signal. An interface whose driver says none of this has none.
    pub mod link_quality {
        use crate::key::*;
        pub const KIND_NAME: &str = "link-quality";
        /// Blocks that forward error correction has mended, which is normal on fast links.
        pub const FEC_CORRECTED_BLOCKS: Key<Unsigned> = Key::new("fec_corrected_blocks");
        /// Blocks that it could not.
        pub const FEC_UNCORRECTABLE_BLOCKS: Key<Unsigned> = Key::new("fec_uncorrectable_blocks");
        /// Bits that it has mended.
        pub const FEC_CORRECTED_BITS: Key<Unsigned> = Key::new("fec_corrected_bits");
        /// Why the link is down, as in `no cable`.
        pub const DOWN_REASON: Key<Text> = Key::new("down_reason");
    }
    /// How an Ethernet `netdev` keeps RoCE from losing packets.
    pub mod netdev_qos {
        use crate::key::*;
        pub const KIND_NAME: &str = "netdev-qos";
        /// The priorities that have priority flow control on.
        pub const PFC: Key<Numbers> = Key::new("pfc");
        /// Where it takes a packet's priority from: `dscp` or `pcp`.
        pub const TRUST: Key<Text> = Key::new("trust");
        /// The priorities on which it both reports and obeys congestion marks. Only NVIDIA's own driver tells.
        pub const ECN: Key<Numbers> = Key::new("ecn");
    }
    /// What the driver of a `pci-function` tells devlink. Each version adds a text under the driver's name for it, after `fixed.`, `running.` or `stored.`.
    pub mod devlink {
        use crate::key::*;
        pub const KIND_NAME: &str = "devlink";
        /// The driver's name.
        pub const DRIVER: Key<Text> = Key::new("driver");
        /// The chip's serial number.
        pub const SERIAL_NUMBER: Key<Text> = Key::new("serial_number");
        /// The board's serial number.
        pub const BOARD_SERIAL_NUMBER: Key<Text> = Key::new("board_serial_number");
    }
    /// The node's clock.
    pub mod clock {
        use crate::key::*;
        pub const KIND_NAME: &str = "clock";
        /// When the counters were read, since 1970. A rate over a few seconds needs that more exactly than a snapshot's time says. In s.
        pub const TIME: Key<Real> = Key::new("time");
        /// Whether a daemon such as chronyd keeps it right, as `timedatectl` says.
        pub const IS_SYNCHRONISED: Key<Flag> = Key::new("is_synchronised");
        /// By how much it may be wrong. In s.
        pub const MAX_ERROR: Key<Real> = Key::new("max_error");
        /// The hardware that the kernel counts time with, such as `tsc`.
        pub const SOURCE: Key<Text> = Key::new("source");
    }
    /// The kernel's counters for a `netdev`, under the names in its `statistics` folder.
    pub mod netdev_counters {
        pub const KIND_NAME: &str = "netdev-counters";
    }
    /// The driver's own counters for a `netdev`, as `ethtool -S` names them. A name that the driver repeats gets `#2`, `#3` and so on.
    pub mod ethtool_counters {
        pub const KIND_NAME: &str = "ethtool-counters";
    }
    /// The driver's own counters for a whole `rdma-device`, under its names.
    pub mod rdma_device_counters {
        pub const KIND_NAME: &str = "rdma-device-counters";
    }
    /// The standard counters of an `rdma-port`, under the kernel's names. They stop at their maximum.
    pub mod rdma_port_counters {
        pub const KIND_NAME: &str = "rdma-port-counters";
    }
    /// The driver's own counters for an `rdma-port`, under its names.
    pub mod rdma_port_driver_counters {
        pub const KIND_NAME: &str = "rdma-port-driver-counters";
    }
    /// One of hwmon's sensors. `diff` and `fleet` leave them out, since like chips number theirs differently.
    pub mod sensor {
        use crate::key::*;
        pub const KIND_NAME: &str = "sensor";
        /// Its driver's name for the chip, such as `coretemp`.
        pub const CHIP: Key<Text> = Key::new("chip");
        /// The kernel's name for the device that the chip is on.
        pub const DEVICE: Key<Text> = Key::new("device");
        /// The address of the PCI function that it is on or behind.
        pub const PCI_ADDRESS: Key<Text> = Key::new("pci_address");
        /// What its driver calls it, or else its files' name.
        pub const LABEL: Key<Text> = Key::new("label");
        /// `temperature`, `fan`, `voltage`, `current` or `power`.
        pub const QUANTITY: Key<Text> = Key::new("quantity");
        /// The unit of the values below: `°C`, `rpm`, `V`, `A` or `W`.
        pub const UNIT: Key<Text> = Key::new("unit");
        /// What it reads.
        pub const VALUE: Key<Real> = Key::new("value");
        /// The least that is normal.
        pub const MIN: Key<Real> = Key::new("min");
        /// The most that is normal.
        pub const MAX: Key<Real> = Key::new("max");
        /// Its lower critical limit.
        pub const CRITICAL_MIN: Key<Real> = Key::new("critical_min");
        /// Its upper critical limit.
        pub const CRITICAL_MAX: Key<Real> = Key::new("critical_max");
    }
    /// The Vital Product Data of a `pci-function`. Reading it is slow, and needs root.
    pub mod pci_vpd {
        use crate::key::*;
        pub const KIND_NAME: &str = "pci-vpd";
        /// The product's name.
        pub const PRODUCT_NAME: Key<Text> = Key::new("product_name");
        /// Keyword PN.
        pub const PART_NUMBER: Key<Text> = Key::new("part_number");
        /// Keyword EC: the board's revision.
        pub const ENGINEERING_CHANGE: Key<Text> = Key::new("engineering_change");
        /// Keyword SN.
        pub const SERIAL_NUMBER: Key<Text> = Key::new("serial_number");
        /// Keyword V3, in which NVIDIA gives all functions of one NIC the same UUID.
        pub const KEYWORD_V3: Key<Text> = Key::new("keyword_v3");
        /// Whether it says `SMDL=SW_MNG`: the function only manages the node's NVSwitches.
        pub const MANAGES_SWITCHES: Key<Flag> = Key::new("manages_switches");
        /// Whether the read-only part adds up to its checksum. If not, its values are in doubt.
        pub const CHECKSUM_MATCHES: Key<Flag> = Key::new("checksum_matches");
        /// All of it.
        pub const RAW: Key<Bytes> = Key::new("raw");
    }
    /// What NVIDIA's driver says of a `pci-function` that it drives. Reading this wakes a sleeping GPU.
    pub mod nvidia_gpu {
        use crate::key::*;
        pub const KIND_NAME: &str = "nvidia-gpu";
        /// The name that it is sold under.
        pub const MODEL: Key<Text> = Key::new("model");
        /// As `nvidia-smi -L` gives it.
        pub const UUID: Key<Text> = Key::new("uuid");
        /// The version of its video BIOS. A GPU that has never been started has none.
        pub const VBIOS_VERSION: Key<Text> = Key::new("vbios_version");
        /// The version of the firmware of its system processor, if that is in use.
        pub const GSP_VERSION: Key<Text> = Key::new("gsp_version");
        /// The number in `/dev/nvidiaN`, which depends on the order in which GPUs were found.
        pub const MINOR: Key<Unsigned> = Key::new("minor");
        /// Whether the driver's options leave it out.
        pub const IS_EXCLUDED: Key<Flag> = Key::new("is_excluded");
        /// Whether the caller lacks that file, or may not open it.
        pub const IS_WITHHELD: Key<Flag> = Key::new("is_withheld");
    }
    /// A card that a plugin's [roles](write-a-check.md#roles) describe. A report gets these only if its manifest prefetches the kind.
    pub mod declared_card {
        use crate::key::*;
        pub const KIND_NAME: &str = "declared-card";
        /// Its folder's name, such as `accel0`.
        pub const NAME: Key<Text> = Key::new("name");
        /// Its address. Some drivers do not tell.
        pub const PCI_ADDRESS: Key<Text> = Key::new("pci_address");
        /// The kind that the plugin has declared for it.
        pub const DECLARED_KIND: Key<Text> = Key::new("declared_kind");
        /// False if policy lets that plugin only warn.
        pub const CAN_FAIL: Key<Flag> = Key::new("can_fail");
        /// Its serial number.
        pub const SERIAL_NUMBER: Key<Text> = Key::new("serial_number");
        /// Its part number.
        pub const PART_NUMBER: Key<Text> = Key::new("part_number");
        /// Its firmware.
        pub const FIRMWARE_VERSION: Key<Text> = Key::new("firmware_version");
        /// That of its hottest part. In °C.
        pub const TEMPERATURE: Key<Signed> = Key::new("temperature");
        /// The highest at which it is meant to run. In °C.
        pub const MAX_TEMPERATURE: Key<Signed> = Key::new("max_temperature");
        /// What it draws. In W.
        pub const POWER: Key<Real> = Key::new("power");
        /// The size of its memory. In bytes.
        pub const MEMORY: Key<Unsigned> = Key::new("memory");
        /// Errors that it has corrected.
        pub const CORRECTED_ERRORS: Key<Unsigned> = Key::new("corrected_errors");
        /// Errors that it could not correct.
        pub const UNCORRECTED_ERRORS: Key<Unsigned> = Key::new("uncorrected_errors");
    }
}

/// The kinds of the source `kmsg`.
pub mod kmsg {
    /// How much of this boot the kernel's log covers.
    pub mod kernel_log {
        use crate::key::*;
        pub const KIND_NAME: &str = "kernel-log";
        /// Its records.
        pub const RECORDS: Key<Unsigned> = Key::new("records");
        /// Whether earlier records have been overwritten.
        pub const HAS_WRAPPED: Key<Flag> = Key::new("has_wrapped");
        /// Whether every record that it has was read.
        pub const IS_WHOLE: Key<Flag> = Key::new("is_whole");
        /// Lines that are no records.
        pub const GARBLED_LINES: Key<Unsigned> = Key::new("garbled_lines");
        /// When its first record was written, counted from the boot. In s.
        pub const FIRST_TIME: Key<Real> = Key::new("first_time");
        /// The same for its last. In s.
        pub const LAST_TIME: Key<Real> = Key::new("last_time");
        /// The kernel's number for its last record.
        pub const LAST_SEQUENCE: Key<Unsigned> = Key::new("last_sequence");
        /// When NVIDIA's driver was last loaded, counted from the boot. In s.
        pub const NVIDIA_LOAD_TIME: Key<Real> = Key::new("nvidia_load_time");
        /// How many hosts a saved syslog names, up to 16.
        pub const HOSTS: Key<Unsigned> = Key::new("hosts");
    }
    /// The kernel's own messages of one sort about one device.
    pub mod kernel_event {
        use crate::key::*;
        pub const KIND_NAME: &str = "kernel-event";
        /// `xid`, `sxid`, `nvidia`, `amdgpu`, `nic`, `aer`, `hotplug`, `iommu`, `mce`, `edac`, `disk`, `volume`, `kernel`, `timeout`, or what a declared rule says.
        pub const EVENT_TYPE: Key<Text> = Key::new("event_type");
        /// Values of [`EVENT_TYPE`].
        pub mod event_type {
            pub const XID: &str = "xid";
            pub const SXID: &str = "sxid";
            pub const NVIDIA: &str = "nvidia";
            pub const AMDGPU: &str = "amdgpu";
            pub const NIC: &str = "nic";
            pub const AER: &str = "aer";
            pub const HOTPLUG: &str = "hotplug";
            pub const IOMMU: &str = "iommu";
            pub const MCE: &str = "mce";
            pub const EDAC: &str = "edac";
            pub const DISK: &str = "disk";
            pub const VOLUME: &str = "volume";
            pub const KERNEL: &str = "kernel";
            pub const TIMEOUT: &str = "timeout";
        }
        /// The number of an Xid or SXid, or a word such as `reset-failed`.
        pub const CODE: Key<Text> = Key::new("code");
        /// `fault` of the hardware, `warning`, `application` or `note`.
        pub const SEVERITY: Key<Text> = Key::new("severity");
        /// Values of [`SEVERITY`].
        pub mod severity {
            pub const FAULT: &str = "fault";
            pub const WARNING: &str = "warning";
            pub const APPLICATION: &str = "application";
            pub const NOTE: &str = "note";
        }
        /// The address of the device that it is about.
        pub const PCI_ADDRESS: Key<Text> = Key::new("pci_address");
        /// The memory module, disk or interface that it is about.
        pub const PLACE: Key<Text> = Key::new("place");
        /// How often it happened.
        pub const COUNT: Key<Unsigned> = Key::new("count");
        /// When it first did, counted from the boot. In s.
        pub const FIRST_TIME: Key<Real> = Key::new("first_time");
        /// When it last did. In s.
        pub const LAST_TIME: Key<Real> = Key::new("last_time");
        /// The kernel's number for its last record.
        pub const LAST_SEQUENCE: Key<Unsigned> = Key::new("last_sequence");
        /// Whether the driver has said since then that it has recovered.
        pub const IS_OVER: Key<Flag> = Key::new("is_over");
        /// What it means.
        pub const MEANING: Key<Text> = Key::new("meaning");
        /// What to do about it.
        pub const ADVICE: Key<Text> = Key::new("advice");
        /// The start of its last message. This can hold a process's name, which any user can choose.
        pub const MESSAGE: Key<Text> = Key::new("message");
        /// Of a device's events of one severity, the one with the most weight gives the advice.
        pub const WEIGHT: Key<Unsigned> = Key::new("weight");
        /// Whether a saved log goes on to a later boot.
        pub const IS_OF_AN_EARLIER_BOOT: Key<Flag> = Key::new("is_of_an_earlier_boot");
        /// The date and time of its first message, as a saved log writes them.
        pub const FIRST_STAMP: Key<Text> = Key::new("first_stamp");
        /// The same for its last.
        pub const LAST_STAMP: Key<Text> = Key::new("last_stamp");
    }
}

/// The kinds of the source `storage`.
pub mod storage {
    /// An NVMe controller, or another disk that cannot be taken out.
    pub mod drive {
        use crate::key::*;
        pub const KIND_NAME: &str = "drive";
        /// The kernel's name for it, such as `nvme0` or `sda`. A boot can change it.
        pub const NAME: Key<Text> = Key::new("name");
        /// An NVMe drive's own address.
        pub const PCI_ADDRESS: Key<Text> = Key::new("pci_address");
        /// How an NVMe drive is reached: `pcie`, `tcp`, `rdma` or `fc`.
        pub const TRANSPORT: Key<Text> = Key::new("transport");
        /// Its model.
        pub const MODEL: Key<Text> = Key::new("model");
        /// Its serial number.
        pub const SERIAL_NUMBER: Key<Text> = Key::new("serial_number");
        /// Its firmware.
        pub const FIRMWARE_VERSION: Key<Text> = Key::new("firmware_version");
        /// `live` or `running` if it works, or else `resetting`, `dead`, `offline` and so on.
        pub const STATE: Key<Text> = Key::new("state");
        /// Values of [`STATE`].
        pub mod state {
            pub const LIVE: &str = "live";
            pub const NEW: &str = "new";
            pub const RESETTING: &str = "resetting";
            pub const CONNECTING: &str = "connecting";
            pub const DELETING: &str = "deleting";
            pub const DEAD: &str = "dead";
            pub const RUNNING: &str = "running";
            pub const OFFLINE: &str = "offline";
            pub const TRANSPORT_OFFLINE: &str = "transport-offline";
        }
        /// The size of all its disks. In bytes.
        pub const SIZE: Key<Unsigned> = Key::new("size");
        /// Its block devices, such as `nvme0n1`.
        pub const DISKS: Key<Texts> = Key::new("disks");
    }
    /// One of the kernel's own RAID arrays.
    pub mod raid {
        use crate::key::*;
        pub const KIND_NAME: &str = "raid";
        /// The kernel's name for it.
        pub const NAME: Key<Text> = Key::new("name");
        /// Such as `raid1`.
        pub const LEVEL: Key<Text> = Key::new("level");
        /// `active`, `inactive`, or `broken` once it has lost more than it can bear.
        pub const STATE: Key<Text> = Key::new("state");
        /// Values of [`STATE`].
        pub mod state {
            pub const ACTIVE: &str = "active";
            pub const INACTIVE: &str = "inactive";
            pub const BROKEN: &str = "broken";
        }
        /// Its size. In bytes.
        pub const SIZE: Key<Unsigned> = Key::new("size");
        /// The block devices that it has.
        pub const MEMBERS: Key<Texts> = Key::new("members");
        /// How many it lacks.
        pub const MISSING_MEMBERS: Key<Unsigned> = Key::new("missing_members");
        /// What it is doing: `idle`, `recover`, `resync`, `check` and so on.
        pub const ACTIVITY: Key<Text> = Key::new("activity");
    }
    /// The health log of a `drive` that is NVMe and works. Only root can read it.
    pub mod drive_health {
        use crate::key::*;
        pub const KIND_NAME: &str = "drive-health";
        /// Its critical warnings, such as `unreliable` or `read-only`.
        pub const WARNINGS: Key<BitSet> = Key::new("warnings");
        /// Values of [`WARNINGS`].
        pub mod warnings {
            pub const SPARE_LOW: &str = "spare low";
            pub const TEMPERATURE: &str = "temperature";
            pub const UNRELIABLE: &str = "unreliable";
            pub const READ_ONLY: &str = "read-only";
            pub const BACKUP_FAILED: &str = "backup failed";
            pub const PERSISTENT_MEMORY_FAILED: &str = "persistent memory failed";
        }
        /// Its temperature. In °C.
        pub const TEMPERATURE: Key<Signed> = Key::new("temperature");
        /// What is left of its spare blocks. In %.
        pub const SPARE: Key<Unsigned> = Key::new("spare");
        /// Below this, it warns. In %.
        pub const SPARE_THRESHOLD: Key<Unsigned> = Key::new("spare_threshold");
        /// How much of its rated life it has used. This can pass 100. In %.
        pub const WEAR: Key<Unsigned> = Key::new("wear");
        /// How long it has been on, for life. In h.
        pub const POWER_ON_TIME: Key<Unsigned> = Key::new("power_on_time");
        /// How often it has lost power with no warning, for life.
        pub const UNSAFE_SHUTDOWNS: Key<Unsigned> = Key::new("unsafe_shutdowns");
        /// How often it could not recover data, for life.
        pub const MEDIA_ERRORS: Key<Unsigned> = Key::new("media_errors");
    }
    /// A line of `/etc/fstab` without which the node is not whole. One with `noauto`, `nofail` or `user` is left out.
    pub mod fstab_entry {
        use crate::key::*;
        pub const KIND_NAME: &str = "fstab-entry";
        /// Where it belongs.
        pub const PATH: Key<Text> = Key::new("path");
        /// Its type.
        pub const FS_TYPE: Key<Text> = Key::new("fs_type");
        /// Whether it needs the network.
        pub const IS_REMOTE: Key<Flag> = Key::new("is_remote");
        /// Whether it is meant to take writes.
        pub const IS_WRITABLE: Key<Flag> = Key::new("is_writable");
        /// Whether something is mounted there.
        pub const IS_MOUNTED: Key<Flag> = Key::new("is_mounted");
    }
    /// A mount of process 1. Those of users, containers and automounters are read only by name.
    pub mod mount {
        use crate::key::*;
        pub const KIND_NAME: &str = "mount";
        /// Where it is mounted.
        pub const PATH: Key<Text> = Key::new("path");
        /// Such as `ext4` or `nfs4`. An automount that is not in use has `autofs`.
        pub const FS_TYPE: Key<Text> = Key::new("fs_type");
        /// Its device, or its server and export.
        pub const SOURCE: Key<Text> = Key::new("source");
        /// The mount's own flags, such as `rw` and `noexec`.
        pub const OPTIONS: Key<Texts> = Key::new("options");
        /// Whether a server or a daemon answers for it.
        pub const IS_REMOTE: Key<Flag> = Key::new("is_remote");
        /// Whether it takes writes, by its own options and the file system's.
        pub const IS_WRITABLE: Key<Flag> = Key::new("is_writable");
        /// Whether the file system refuses writes, though nobody has asked for that.
        pub const HAS_GONE_READ_ONLY: Key<Flag> = Key::new("has_gone_read_only");
        /// Whether it answered in time.
        pub const RESPONDS: Key<Flag> = Key::new("responds");
        /// The error that it answered with, such as `Stale file handle`.
        pub const ERROR: Key<Text> = Key::new("error");
        /// Its size. In bytes.
        pub const SIZE: Key<Unsigned> = Key::new("size");
        /// What its files take. In bytes.
        pub const USED: Key<Unsigned> = Key::new("used");
        /// What an ordinary user can still write. In bytes.
        pub const AVAILABLE: Key<Unsigned> = Key::new("available");
        /// How many files it has room for, in all. Some types set no limit.
        pub const INODES: Key<Unsigned> = Key::new("inodes");
        /// How many more.
        pub const FREE_INODES: Key<Unsigned> = Key::new("free_inodes");
        /// The errors that ext4 has counted since its last `fsck`.
        pub const ERRORS: Key<Unsigned> = Key::new("errors");
        /// When the last of them was, since 1970. In s.
        pub const LAST_ERROR_TIME: Key<Unsigned> = Key::new("last_error_time");
        /// The block devices without which it cannot work. The members of a redundant array are not among them.
        pub const DEVICES: Key<Texts> = Key::new("devices");
        /// Whether its block device has gone.
        pub const HAS_LOST_ITS_DEVICE: Key<Flag> = Key::new("has_lost_its_device");
    }
}

/// The kinds of the source `bmc`.
pub mod bmc {
    /// The baseboard management controller. Only root can ask it.
    pub mod bmc {
        use crate::key::*;
        pub const KIND_NAME: &str = "bmc";
        /// Its firmware, as `ipmitool mc info` gives it.
        pub const FIRMWARE_VERSION: Key<Text> = Key::new("firmware_version");
        /// Its maker's number at IANA.
        pub const MANUFACTURER_ID: Key<Unsigned> = Key::new("manufacturer_id");
        /// The records in its event log.
        pub const RECORDS: Key<Unsigned> = Key::new("records");
        /// Whether that log has no room, and has dropped an event.
        pub const IS_FULL: Key<Flag> = Key::new("is_full");
    }
    /// One of the latest 128 records of the `bmc`'s event log, the oldest first. Asked for by `record`, it gives that one and all later ones.
    pub mod bmc_event {
        use crate::key::*;
        pub const KIND_NAME: &str = "bmc-event";
        /// Its id, which `ipmitool sel list` prints in hexadecimal.
        pub const NUMBER: Key<Unsigned> = Key::new("number");
        /// When it was written, by the BMC's clock. That counts from 1970, or from the BMC's start if it has not been set. In s.
        pub const TIME: Key<Unsigned> = Key::new("time");
        /// Whether it is from after the kernel's start.
        pub const IS_OF_THIS_BOOT: Key<Flag> = Key::new("is_of_this_boot");
        /// Such as `memory`, `power supply` or `fan`.
        pub const SENSOR_TYPE: Key<Choice> = Key::new("sensor_type");
        /// Values of [`SENSOR_TYPE`].
        pub mod sensor_type {
            pub const TEMPERATURE: &str = "temperature";
            pub const VOLTAGE: &str = "voltage";
            pub const CURRENT: &str = "current";
            pub const FAN: &str = "fan";
            pub const PROCESSOR: &str = "processor";
            pub const POWER_SUPPLY: &str = "power supply";
            pub const POWER_UNIT: &str = "power unit";
            pub const COOLING_DEVICE: &str = "cooling device";
            pub const MEMORY: &str = "memory";
            pub const DRIVE_SLOT: &str = "drive slot";
            pub const FIRMWARE_PROGRESS: &str = "firmware progress";
            pub const EVENT_LOGGING: &str = "event logging";
            pub const SYSTEM_EVENT: &str = "system event";
            pub const CRITICAL_INTERRUPT: &str = "critical interrupt";
            pub const BUTTON: &str = "button";
            pub const BOOT: &str = "boot";
            pub const OS_BOOT: &str = "OS boot";
            pub const OS_STOP: &str = "OS stop";
            pub const SLOT: &str = "slot";
            pub const ACPI_STATE: &str = "ACPI state";
            pub const WATCHDOG: &str = "watchdog";
        }
        /// The sensor's number, by which `ipmitool sel elist` finds its name.
        pub const SENSOR: Key<Unsigned> = Key::new("sensor");
        /// What happened, such as `uncorrectable error`.
        pub const EVENT: Key<Text> = Key::new("event");
        /// Values of [`EVENT`].
        pub mod event {
            pub const LOW: &str = "low";
            pub const CRITICALLY_LOW: &str = "critically low";
            pub const FATALLY_LOW: &str = "fatally low";
            pub const HIGH: &str = "high";
            pub const CRITICALLY_HIGH: &str = "critically high";
            pub const FATALLY_HIGH: &str = "fatally high";
            pub const FULLY_REDUNDANT: &str = "fully redundant";
            pub const REDUNDANCY_LOST: &str = "redundancy lost";
            pub const REDUNDANCY_DEGRADED: &str = "redundancy degraded";
            pub const TOO_FEW_LEFT: &str = "too few left";
            pub const INTERNAL_ERROR: &str = "internal error";
            pub const THERMAL_TRIP: &str = "thermal trip";
            pub const PROCESSOR_DISABLED: &str = "processor disabled";
            pub const THROTTLED: &str = "throttled";
            pub const UNCORRECTABLE_MACHINE_CHECK: &str = "uncorrectable machine check";
            pub const CORRECTED_MACHINE_CHECK: &str = "corrected machine check";
            pub const PRESENT: &str = "present";
            pub const FAILED: &str = "failed";
            pub const ABOUT_TO_FAIL: &str = "about to fail";
            pub const INPUT_LOST: &str = "input lost";
            pub const INPUT_LOST_OR_OUT_OF_RANGE: &str = "input lost or out of range";
            pub const INPUT_OUT_OF_RANGE: &str = "input out of range";
            pub const WRONG_CONFIGURATION: &str = "wrong configuration";
            pub const CORRECTED_ERROR: &str = "corrected error";
            pub const UNCORRECTABLE_ERROR: &str = "uncorrectable error";
            pub const PARITY_ERROR: &str = "parity error";
            pub const SCRUB_FAILED: &str = "scrub failed";
            pub const MODULE_DISABLED: &str = "module disabled";
            pub const TOO_MANY_CORRECTED_ERRORS: &str = "too many corrected errors";
            pub const WRONG_POPULATION: &str = "wrong population";
            pub const MODULE_TOO_HOT: &str = "module too hot";
            pub const PCI_PARITY_ERROR: &str = "PCI parity error";
            pub const PCI_SYSTEM_ERROR: &str = "PCI system error";
            pub const CORRECTED_BUS_ERROR: &str = "corrected bus error";
            pub const UNCORRECTABLE_BUS_ERROR: &str = "uncorrectable bus error";
            pub const FATAL_NMI: &str = "fatal NMI";
            pub const FATAL_BUS_ERROR: &str = "fatal bus error";
            pub const BUS_DEGRADED: &str = "bus degraded";
        }
        /// True if it began, and false if it ended.
        pub const IS_ASSERTION: Key<Flag> = Key::new("is_assertion");
        /// Its 16 bytes, in hexadecimal.
        pub const RECORD: Key<Text> = Key::new("record");
    }
}

/// The kinds of the source `processes`.
pub mod processes {
    /// A process. A snapshot has only those that a rule names. A zombie is not found by name.
    pub mod process {
        use crate::key::*;
        pub const KIND_NAME: &str = "process";
        /// Its name, which its user can choose. The kernel keeps 15 bytes of it, and a longer name in a rule matches by those.
        pub const NAME: Key<Text> = Key::new("name");
        /// The name of its effective user, or that user's number.
        pub const USER: Key<Text> = Key::new("user");
        /// `running`, `sleeping`, `blocked` (D in `ps`), `stopped` or `zombie`.
        pub const STATE: Key<Text> = Key::new("state");
        /// Values of [`STATE`].
        pub mod state {
            pub const RUNNING: &str = "running";
            pub const SLEEPING: &str = "sleeping";
            pub const BLOCKED: &str = "blocked";
            pub const STOPPED: &str = "stopped";
            pub const ZOMBIE: &str = "zombie";
        }
    }
}

/// The kinds of the source `files`.
pub mod files {
    /// A module that is loaded. One that is built in, and has a folder in `/sys/module`, is found by name.
    pub mod kernel_module {
        use crate::key::*;
        pub const KIND_NAME: &str = "kernel-module";
        /// Its name. A rule may write `-` for `_`.
        pub const NAME: Key<Text> = Key::new("name");
        /// Its version, which few in-tree modules have.
        pub const VERSION: Key<Text> = Key::new("version");
    }
    /// A setting in `/proc/sys` that every user may read. It is read only by name.
    pub mod sysctl {
        use crate::key::*;
        pub const KIND_NAME: &str = "sysctl";
        /// As `sysctl` takes it, such as `vm.overcommit_memory`.
        pub const NAME: Key<Text> = Key::new("name");
        /// Its value, with one space between its words.
        pub const VALUE: Key<Text> = Key::new("value");
    }
    /// A file or a folder that the site's own profile names, if it is there. Links are followed.
    pub mod file {
        use crate::key::*;
        pub const KIND_NAME: &str = "file";
        /// As the profile has it.
        pub const PATH: Key<Text> = Key::new("path");
        /// `file`, `folder`, `socket`, `device` or `pipe`.
        pub const FILE_TYPE: Key<Text> = Key::new("file_type");
        /// Its permissions in four octal digits, such as `0644`.
        pub const MODE: Key<Text> = Key::new("mode");
        /// The number of its owner.
        pub const UID: Key<Unsigned> = Key::new("uid");
        /// Its size. In bytes.
        pub const SIZE: Key<Unsigned> = Key::new("size");
        /// Its text, if every user may read it.
        pub const CONTENT: Key<Text> = Key::new("content");
        /// The same, line by line.
        pub const LINES: Key<Texts> = Key::new("lines");
    }
}

/// The kinds of the source `cables`.
pub mod cables {
    /// The cage of a `netdev` of the `system` source, and the module in it. An interface whose driver reads no module has none.
    pub mod cable_module {
        use crate::key::*;
        pub const KIND_NAME: &str = "cable-module";
        /// The interface's name.
        pub const INTERFACE: Key<Text> = Key::new("interface");
        /// The address of its PCI function.
        pub const PCI_ADDRESS: Key<Text> = Key::new("pci_address");
        /// The module's shape, such as `QSFP28`. An empty cage has none.
        pub const IDENTIFIER: Key<Choice> = Key::new("identifier");
        /// `SFF-8472`, `SFF-8636` or `CMIS`.
        pub const STANDARD: Key<Text> = Key::new("standard");
        /// Who made it.
        pub const VENDOR: Key<Text> = Key::new("vendor");
        /// Its part number.
        pub const PART_NUMBER: Key<Text> = Key::new("part_number");
        /// That part's revision.
        pub const REVISION: Key<Text> = Key::new("revision");
        /// Its serial number. Both ends of a cable often have the same.
        pub const SERIAL_NUMBER: Key<Text> = Key::new("serial_number");
        /// When it was made, as YYMMDD and a lot.
        pub const DATE_CODE: Key<Text> = Key::new("date_code");
        /// `optical`, `passive copper` or `active cable`.
        pub const MEDIUM: Key<Text> = Key::new("medium");
        /// The link that it is made for, such as `400GBASE-DR4`.
        pub const COMPLIANCE: Key<Text> = Key::new("compliance");
        /// What plugs into it, such as `LC`.
        pub const CONNECTOR: Key<Choice> = Key::new("connector");
        /// Its laser's wavelength. In nm.
        pub const WAVELENGTH: Key<Real> = Key::new("wavelength");
        /// The length of a cable that is fixed to it. In m.
        pub const LENGTH: Key<Real> = Key::new("length");
        /// Under CMIS: `ready`, `low power`, `powering up`, `powering down` or `fault`.
        pub const STATE: Key<Choice> = Key::new("state");
        /// Values of [`STATE`].
        pub mod state {
            pub const LOW_POWER: &str = "low power";
            pub const POWERING_UP: &str = "powering up";
            pub const READY: &str = "ready";
            pub const POWERING_DOWN: &str = "powering down";
            pub const FAULT: &str = "fault";
        }
        /// Its temperature. In °C.
        pub const TEMPERATURE: Key<Real> = Key::new("temperature");
        /// Its supply's voltage. In V.
        pub const VOLTAGE: Key<Real> = Key::new("voltage");
        /// Its high alarm for temperature. In °C.
        pub const TEMPERATURE_HIGH_ALARM: Key<Real> = Key::new("temperature_high_alarm");
        /// Its low alarm for temperature. In °C.
        pub const TEMPERATURE_LOW_ALARM: Key<Real> = Key::new("temperature_low_alarm");
        /// Its high warning for temperature. In °C.
        pub const TEMPERATURE_HIGH_WARNING: Key<Real> = Key::new("temperature_high_warning");
        /// Its low warning for temperature. In °C.
        pub const TEMPERATURE_LOW_WARNING: Key<Real> = Key::new("temperature_low_warning");
        /// Its high alarm for voltage. In V.
        pub const VOLTAGE_HIGH_ALARM: Key<Real> = Key::new("voltage_high_alarm");
        /// Its low alarm for voltage. In V.
        pub const VOLTAGE_LOW_ALARM: Key<Real> = Key::new("voltage_low_alarm");
        /// Its high warning for voltage. In V.
        pub const VOLTAGE_HIGH_WARNING: Key<Real> = Key::new("voltage_high_warning");
        /// Its low warning for voltage. In V.
        pub const VOLTAGE_LOW_WARNING: Key<Real> = Key::new("voltage_low_warning");
        /// Its high alarm for a lane's received power. In mW.
        pub const RX_POWER_HIGH_ALARM: Key<Real> = Key::new("rx_power_high_alarm");
        /// Its low alarm for a lane's received power. In mW.
        pub const RX_POWER_LOW_ALARM: Key<Real> = Key::new("rx_power_low_alarm");
        /// Its high warning for a lane's received power. In mW.
        pub const RX_POWER_HIGH_WARNING: Key<Real> = Key::new("rx_power_high_warning");
        /// Its low warning for a lane's received power. In mW.
        pub const RX_POWER_LOW_WARNING: Key<Real> = Key::new("rx_power_low_warning");
        /// Its high alarm for a lane's transmitted power. In mW.
        pub const TX_POWER_HIGH_ALARM: Key<Real> = Key::new("tx_power_high_alarm");
        /// Its low alarm for a lane's transmitted power. In mW.
        pub const TX_POWER_LOW_ALARM: Key<Real> = Key::new("tx_power_low_alarm");
        /// Its high warning for a lane's transmitted power. In mW.
        pub const TX_POWER_HIGH_WARNING: Key<Real> = Key::new("tx_power_high_warning");
        /// Its low warning for a lane's transmitted power. In mW.
        pub const TX_POWER_LOW_WARNING: Key<Real> = Key::new("tx_power_low_warning");
        /// Its high alarm for a laser's current. In mA.
        pub const BIAS_HIGH_ALARM: Key<Real> = Key::new("bias_high_alarm");
        /// Its low alarm for a laser's current. In mA.
        pub const BIAS_LOW_ALARM: Key<Real> = Key::new("bias_low_alarm");
        /// Its high warning for a laser's current. In mA.
        pub const BIAS_HIGH_WARNING: Key<Real> = Key::new("bias_high_warning");
        /// Its low warning for a laser's current. In mA.
        pub const BIAS_LOW_WARNING: Key<Real> = Key::new("bias_low_warning");
    }
    /// One lane of the module of a `netdev`. Copper has none.
    pub mod cable_lane {
        use crate::key::*;
        pub const KIND_NAME: &str = "cable-lane";
        /// The interface's name.
        pub const INTERFACE: Key<Text> = Key::new("interface");
        /// Its number, from 1.
        pub const NUMBER: Key<Unsigned> = Key::new("number");
        /// The light that it receives. In mW.
        pub const RX_POWER: Key<Real> = Key::new("rx_power");
        /// The light that it sends. In mW.
        pub const TX_POWER: Key<Real> = Key::new("tx_power");
        /// Its laser's current. In mA.
        pub const BIAS: Key<Real> = Key::new("bias");
        /// Whether the host has turned its laser off.
        pub const IS_DISABLED: Key<Flag> = Key::new("is_disabled");
    }
}

/// The kinds of the source `uplinks`.
pub mod uplinks {
    /// A port, and what is at the other end of its cable. If that is silent, `switch_id` is absent and says why.
    pub mod uplink {
        use crate::key::*;
        pub const KIND_NAME: &str = "uplink";
        /// Such as `mlx5_0/1` or `ens0`.
        pub const PORT: Key<Text> = Key::new("port");
        /// The address of its PCI function.
        pub const PCI_ADDRESS: Key<Text> = Key::new("pci_address");
        /// Which of that function's ports it is, from 1.
        pub const PORT_NUMBER: Key<Unsigned> = Key::new("port_number");
        /// `infiniband` or `lldp`.
        pub const PROTOCOL: Key<Text> = Key::new("protocol");
        /// Values of [`PROTOCOL`].
        pub mod protocol {
            pub const INFINIBAND: &str = "infiniband";
            pub const LLDP: &str = "lldp";
        }
        /// Whether it has a link.
        pub const HAS_LINK: Key<Flag> = Key::new("has_link");
        /// The switch's GUID, or its chassis id.
        pub const SWITCH_ID: Key<Text> = Key::new("switch_id");
        /// The name that its site has given it.
        pub const SWITCH_NAME: Key<Text> = Key::new("switch_name");
        /// How it describes itself.
        pub const SWITCH_DESCRIPTION: Key<Text> = Key::new("switch_description");
        /// Its port.
        pub const SWITCH_PORT: Key<Text> = Key::new("switch_port");
        /// How it describes that port.
        pub const SWITCH_PORT_DESCRIPTION: Key<Text> = Key::new("switch_port_description");
        /// Its local identifier on an InfiniBand subnet.
        pub const SWITCH_LID: Key<Unsigned> = Key::new("switch_lid");
        /// The priorities for which it says that it has PFC on.
        pub const SWITCH_PFC: Key<Numbers> = Key::new("switch_pfc");
        /// What the switch's port has counted of bad symbols. Like the next four, it stops at its maximum.
        pub const SYMBOL_ERRORS: Key<Unsigned> = Key::new("symbol_errors");
        /// How often that port has retrained.
        pub const LINK_RECOVERIES: Key<Unsigned> = Key::new("link_recoveries");
        /// How often it has gone down.
        pub const LINK_DOWNS: Key<Unsigned> = Key::new("link_downs");
        /// The damaged packets that it has received.
        pub const RECEIVE_ERRORS: Key<Unsigned> = Key::new("receive_errors");
        /// The packets that it could not send to this node.
        pub const TRANSMIT_DISCARDS: Key<Unsigned> = Key::new("transmit_discards");
    }
}

/// The kinds of the source `amdsmi`.
pub mod amdsmi {
    /// A GPU, or a partition of one. Partitions after the first lack much of this.
    pub mod gpu {
        use crate::key::*;
        pub const KIND_NAME: &str = "gpu";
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
        use crate::key::*;
        pub const KIND_NAME: &str = "gpu-status";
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
        /// Its xGMI links that are up. The library counts them all only if it sees eight GPUs.
        pub const XGMI_LINKS_UP: Key<Unsigned> = Key::new("xgmi_links_up");
        /// Those that are down, not counting disabled ones. With fewer GPUs, at least so many, and never 0.
        pub const XGMI_LINKS_DOWN: Key<Unsigned> = Key::new("xgmi_links_down");
        /// Of its corrected errors, those on its xGMI links.
        pub const XGMI_CORRECTABLE: Key<Unsigned> = Key::new("xgmi_correctable");
        /// The same of its uncorrectable ones.
        pub const XGMI_UNCORRECTABLE: Key<Unsigned> = Key::new("xgmi_uncorrectable");
    }
    /// The heat, the load and the bad pages of a `gpu`. Only a card's first partition has one.
    pub mod gpu_condition {
        use crate::key::*;
        pub const KIND_NAME: &str = "gpu-condition";
        /// The temperature of its hottest spot. In °C.
        pub const TEMPERATURE: Key<Signed> = Key::new("temperature");
        /// Where it slows down. In °C.
        pub const MAX_TEMPERATURE: Key<Signed> = Key::new("max_temperature");
        /// Its memory's temperature. In °C.
        pub const MEMORY_TEMPERATURE: Key<Signed> = Key::new("memory_temperature");
        /// Where it slows down for that. In °C.
        pub const MAX_MEMORY_TEMPERATURE: Key<Signed> = Key::new("max_memory_temperature");
        /// How busy its compute units are. In %.
        pub const UTILIZATION: Key<Unsigned> = Key::new("utilization");
        /// How busy its memory's controllers are. In %.
        pub const MEMORY_UTILIZATION: Key<Unsigned> = Key::new("memory_utilization");
        /// Pages of memory that have had errors, for life.
        pub const BAD_PAGES: Key<Unsigned> = Key::new("bad_pages");
        /// Those that wait to be taken out of use.
        pub const PENDING_PAGES: Key<Unsigned> = Key::new("pending_pages");
        /// Those that could not be.
        pub const UNRETIRED_PAGES: Key<Unsigned> = Key::new("unretired_pages");
        /// How many the driver allows. Only root can read it.
        pub const BAD_PAGE_LIMIT: Key<Unsigned> = Key::new("bad_page_limit");
    }
    /// For how much of a tenth of a second a `gpu` was held back. From MI300 and ROCm 7 on. Only a card's first partition has one.
    pub mod gpu_throttling {
        use crate::key::*;
        pub const KIND_NAME: &str = "gpu-throttling";
        /// By the board's signal, as when a power supply fails. AMD calls it PROCHOT. In %.
        pub const BY_BOARD: Key<Unsigned> = Key::new("by_board");
        /// By the heat of its chip, its memory or its voltage regulators. In %.
        pub const BY_HEAT: Key<Unsigned> = Key::new("by_heat");
        /// By its power cap, which is normal under load. In %.
        pub const BY_POWER_CAP: Key<Unsigned> = Key::new("by_power_cap");
    }
    /// A card. Its address and ids are those of its PCIe bridge, not of a port.
    pub mod nic {
        use crate::key::*;
        pub const KIND_NAME: &str = "nic";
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
        /// Its kind of slot, which no release so far fills in.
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
        use crate::key::*;
        pub const KIND_NAME: &str = "nic-port";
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
        use crate::key::*;
        pub const KIND_NAME: &str = "nic-rdma-device";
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
        use crate::key::*;
        pub const KIND_NAME: &str = "nic-rdma-port";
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
        pub const KIND_NAME: &str = "nic-rdma-counters";
    }
}

/// The kinds of the source `hsa`.
pub mod hsa {
    /// The runtime as a whole.
    pub mod hsa_system {
        use crate::key::*;
        pub const KIND_NAME: &str = "hsa-system";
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
        use crate::key::*;
        pub const KIND_NAME: &str = "hsa-agent";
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
        /// Values of [`DEVICE_TYPE`].
        pub mod device_type {
            pub const CPU: &str = "CPU";
            pub const GPU: &str = "GPU";
            pub const DSP: &str = "DSP";
            pub const AIE: &str = "AIE";
        }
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
        use crate::key::*;
        pub const KIND_NAME: &str = "hsa-cache";
        /// Its level.
        pub const LEVEL: Key<Unsigned> = Key::new("level");
        /// Its size. The runtime gives a GPU's in KiB, which is converted. In bytes.
        pub const SIZE: Key<Unsigned> = Key::new("size");
    }
    /// An instruction set of an `hsa-agent`. Its own comes before a generic one.
    pub mod hsa_isa {
        use crate::key::*;
        pub const KIND_NAME: &str = "hsa-isa";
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
        use crate::key::*;
        pub const KIND_NAME: &str = "hsa-pool";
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

/// The kinds of the source `hip`.
pub mod hip {
    /// A GPU, or a partition of one, that HIP programs can use.
    pub mod hip_device {
        use crate::key::*;
        pub const KIND_NAME: &str = "hip-device";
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

/// The kinds of the source `nvml`.
pub mod nvml {
    /// The NVIDIA driver.
    pub mod nvml_driver {
        use crate::key::*;
        pub const KIND_NAME: &str = "nvml-driver";
        /// Its version.
        pub const VERSION: Key<Text> = Key::new("version");
        /// The newest CUDA that it supports.
        pub const CUDA_VERSION: Key<Text> = Key::new("cuda_version");
    }
    /// A GPU that NVML counts or the nvidia driver has, and that is no `nvml-gpu`.
    pub mod nvml_missing_gpu {
        use crate::key::*;
        pub const KIND_NAME: &str = "nvml-missing-gpu";
        /// Its PCI address. NVML gives none for a lost GPU, so this is the one that is left between its neighbours'.
        pub const PCI_ADDRESS: Key<Text> = Key::new("pci_address");
        /// Its number in NVML, if that counts it.
        pub const INDEX: Key<Unsigned> = Key::new("index");
        /// `withheld` from this job or container, `excluded` by the driver's options, `lost`, `hung`, `needs reset`, `broken` or `unexplained`.
        pub const TROUBLE: Key<Choice> = Key::new("trouble");
        /// Values of [`TROUBLE`].
        pub mod trouble {
            pub const NONE: &str = "none";
            pub const LOST: &str = "lost";
            pub const HUNG: &str = "hung";
            pub const NEEDS_RESET: &str = "needs reset";
            pub const BROKEN: &str = "broken";
            pub const WITHHELD: &str = "withheld";
            pub const EXCLUDED: &str = "excluded";
            pub const UNEXPLAINED: &str = "unexplained";
        }
        /// What shows that.
        pub const EVIDENCE: Key<Text> = Key::new("evidence");
    }
    /// A GPU that NVML can open. `CUDA_VISIBLE_DEVICES` hides none, and the device rules of a job do.
    pub mod nvml_gpu {
        use crate::key::*;
        pub const KIND_NAME: &str = "nvml-gpu";
        /// The number that `nvidia-smi` gives it. It closes up over a GPU that is missing.
        pub const INDEX: Key<Unsigned> = Key::new("index");
        /// Its PCI address.
        pub const PCI_ADDRESS: Key<Text> = Key::new("pci_address");
        /// The number in `/dev/nvidiaN`, which depends on the order in which GPUs were found.
        pub const MINOR: Key<Unsigned> = Key::new("minor");
        /// The name that it is sold under.
        pub const NAME: Key<Text> = Key::new("name");
        /// The chip's PCI id.
        pub const DEVICE_ID: Key<Unsigned> = Key::new("device_id");
        /// As `nvidia-smi -L` gives it.
        pub const UUID: Key<Text> = Key::new("uuid");
        /// Its board's serial number. The two GPUs of a GB200 share one.
        pub const SERIAL_NUMBER: Key<Text> = Key::new("serial_number");
        /// Its board's part number.
        pub const PART_NUMBER: Key<Text> = Key::new("part_number");
        /// Its socket on a baseboard.
        pub const MODULE_ID: Key<Unsigned> = Key::new("module_id");
        /// `Ampere`, `Hopper` and so on.
        pub const ARCHITECTURE: Key<Choice> = Key::new("architecture");
        /// What CUDA compiles for, as in `9.0`.
        pub const COMPUTE_CAPABILITY: Key<Text> = Key::new("compute_capability");
        /// The version of its video BIOS.
        pub const VBIOS_VERSION: Key<Text> = Key::new("vbios_version");
        /// The version of the firmware of its system processor, if that is in use.
        pub const GSP_VERSION: Key<Text> = Key::new("gsp_version");
        /// The version of its InfoROM's image.
        pub const INFOROM_VERSION: Key<Text> = Key::new("inforom_version");
        /// `none`, `pass-through` or `vGPU` in a virtual machine, or `vGPU host`.
        pub const VIRTUALIZATION: Key<Choice> = Key::new("virtualization");
        /// Values of [`VIRTUALIZATION`].
        pub mod virtualization {
            pub const NONE: &str = "none";
            pub const PASS_THROUGH: &str = "pass-through";
            pub const VGPU: &str = "vGPU";
            pub const VGPU_HOST: &str = "vGPU host";
            pub const VSGA_HOST: &str = "vSGA host";
        }
        /// Whether the driver keeps it started while no program uses it.
        pub const PERSISTENCE_MODE: Key<Flag> = Key::new("persistence_mode");
        /// `default`, `exclusive process` or `prohibited`.
        pub const COMPUTE_MODE: Key<Choice> = Key::new("compute_mode");
        /// Whether it is set to be split into MIG instances.
        pub const MIG_MODE: Key<Flag> = Key::new("mig_mode");
    }
    /// A MIG instance of an `nvml-gpu`. A job or container sees only its own.
    pub mod nvml_mig {
        use crate::key::*;
        pub const KIND_NAME: &str = "nvml-mig";
        /// The number that `nvidia-smi -L` gives it on its GPU.
        pub const INDEX: Key<Unsigned> = Key::new("index");
        /// Its size, as in `3g.40gb`.
        pub const PROFILE: Key<Text> = Key::new("profile");
        /// What `CUDA_VISIBLE_DEVICES` calls it.
        pub const UUID: Key<Text> = Key::new("uuid");
        /// The id of its GPU instance.
        pub const GPU_INSTANCE: Key<Unsigned> = Key::new("gpu_instance");
        /// The id of its compute instance, within that.
        pub const COMPUTE_INSTANCE: Key<Unsigned> = Key::new("compute_instance");
        /// Its multiprocessors.
        pub const MULTIPROCESSORS: Key<Unsigned> = Key::new("multiprocessors");
        /// Its GPU instance's memory. In bytes.
        pub const MEMORY: Key<Unsigned> = Key::new("memory");
    }
    /// The memory of an `nvml-gpu`. A count is since the driver loaded or the GPU was reset, unless it is for the GPU's life.
    pub mod nvml_memory {
        use crate::key::*;
        pub const KIND_NAME: &str = "nvml-memory";
        /// All of it. In bytes.
        pub const TOTAL: Key<Unsigned> = Key::new("total");
        /// What the driver and the firmware keep. In bytes.
        pub const RESERVED: Key<Unsigned> = Key::new("reserved");
        /// What programs use. In bytes.
        pub const USED: Key<Unsigned> = Key::new("used");
        /// Whether ECC is on.
        pub const ECC_MODE: Key<Flag> = Key::new("ecc_mode");
        /// Whether it will be after a reboot.
        pub const PENDING_ECC_MODE: Key<Flag> = Key::new("pending_ecc_mode");
        /// ECC errors that were corrected.
        pub const ECC_CORRECTABLE: Key<Unsigned> = Key::new("ecc_correctable");
        /// ECC errors that could not be.
        pub const ECC_UNCORRECTABLE: Key<Unsigned> = Key::new("ecc_uncorrectable");
        /// Corrected errors in DRAM.
        pub const DRAM_CORRECTABLE: Key<Unsigned> = Key::new("dram_correctable");
        /// Uncorrectable errors in DRAM.
        pub const DRAM_UNCORRECTABLE: Key<Unsigned> = Key::new("dram_uncorrectable");
        /// Corrected errors in SRAM.
        pub const SRAM_CORRECTABLE: Key<Unsigned> = Key::new("sram_correctable");
        /// Uncorrectable errors in SRAM.
        pub const SRAM_UNCORRECTABLE: Key<Unsigned> = Key::new("sram_uncorrectable");
        /// All corrected errors, for life.
        pub const LIFETIME_ECC_CORRECTABLE: Key<Unsigned> = Key::new("lifetime_ecc_correctable");
        /// All uncorrectable errors, for life. A repair does not clear them.
        pub const LIFETIME_ECC_UNCORRECTABLE: Key<Unsigned> = Key::new("lifetime_ecc_uncorrectable");
        /// Corrected errors in DRAM, for life.
        pub const LIFETIME_DRAM_CORRECTABLE: Key<Unsigned> = Key::new("lifetime_dram_correctable");
        /// Uncorrectable errors in DRAM, for life.
        pub const LIFETIME_DRAM_UNCORRECTABLE: Key<Unsigned> = Key::new("lifetime_dram_uncorrectable");
        /// Corrected errors in SRAM, for life.
        pub const LIFETIME_SRAM_CORRECTABLE: Key<Unsigned> = Key::new("lifetime_sram_correctable");
        /// Uncorrectable errors in SRAM, for life.
        pub const LIFETIME_SRAM_UNCORRECTABLE: Key<Unsigned> = Key::new("lifetime_sram_uncorrectable");
        /// Rows that spares have replaced after correctable errors, for life. From Ampere on.
        pub const REMAPPED_CORRECTABLE: Key<Unsigned> = Key::new("remapped_correctable");
        /// The same after uncorrectable errors.
        pub const REMAPPED_UNCORRECTABLE: Key<Unsigned> = Key::new("remapped_uncorrectable");
        /// Whether a row waits for a reset to be replaced.
        pub const REMAP_IS_PENDING: Key<Flag> = Key::new("remap_is_pending");
        /// Whether a row could not be replaced.
        pub const REMAP_HAS_FAILED: Key<Flag> = Key::new("remap_has_failed");
        /// Pages that were taken out of use after correctable errors, for life. Before Ampere.
        pub const RETIRED_CORRECTABLE: Key<Unsigned> = Key::new("retired_correctable");
        /// The same after uncorrectable errors.
        pub const RETIRED_UNCORRECTABLE: Key<Unsigned> = Key::new("retired_uncorrectable");
        /// Whether a page waits for a reset to be taken out of use.
        pub const RETIREMENT_IS_PENDING: Key<Flag> = Key::new("retirement_is_pending");
    }
    /// How an `nvml-gpu` is joined to NVSwitches, and to a Grace CPU. Only Hopper and later have a state.
    pub mod nvml_fabric {
        use crate::key::*;
        pub const KIND_NAME: &str = "nvml-fabric";
        /// Its NVLinks to switches. One that is down may still be counted.
        pub const LINKS_TO_SWITCHES: Key<Unsigned> = Key::new("links_to_switches");
        /// How far it has got in joining the fabric: `not started`, `in progress` or `completed`.
        pub const STATE: Key<Choice> = Key::new("state");
        /// Values of [`STATE`].
        pub mod state {
            pub const NOT_STARTED: &str = "not started";
            pub const IN_PROGRESS: &str = "in progress";
            pub const COMPLETED: &str = "completed";
        }
        /// How that ended: `success`, or an error.
        pub const OUTCOME: Key<Choice> = Key::new("outcome");
        /// GPUs with the same cluster and clique reach each other over NVLink. A lone node has zeros.
        pub const CLUSTER_UUID: Key<Text> = Key::new("cluster_uuid");
        /// Its part of that cluster.
        pub const CLIQUE: Key<Unsigned> = Key::new("clique");
        /// Any of `degraded bandwidth`, `route recovery`, `unhealthy route`, `timeout recovery` and `wrong configuration`.
        pub const PROBLEMS: Key<Texts> = Key::new("problems");
        /// Values of [`PROBLEMS`].
        pub mod problems {
            pub const DEGRADED_BANDWIDTH: &str = "degraded bandwidth";
            pub const ROUTE_RECOVERY: &str = "route recovery";
            pub const UNHEALTHY_ROUTE: &str = "unhealthy route";
            pub const TIMEOUT_RECOVERY: &str = "timeout recovery";
            pub const WRONG_CONFIGURATION: &str = "wrong configuration";
        }
        /// Whether it reaches the CPU over C2C, and not over PCIe.
        pub const C2C_MODE: Key<Flag> = Key::new("c2c_mode");
        /// Its C2C links.
        pub const C2C_LINKS: Key<Unsigned> = Key::new("c2c_links");
        /// Those that are up.
        pub const C2C_LINKS_UP: Key<Unsigned> = Key::new("c2c_links_up");
        /// What the fastest of them carries. In MB/s.
        pub const C2C_SPEED: Key<Unsigned> = Key::new("c2c_speed");
    }
    /// One NVLink of an `nvml-gpu`. Under MIG there are none, or all read as down.
    pub mod nvml_link {
        use crate::key::*;
        pub const KIND_NAME: &str = "nvml-link";
        /// Its number on its GPU.
        pub const NUMBER: Key<Unsigned> = Key::new("number");
        /// Whether it can carry traffic. One that sleeps to save power can.
        pub const IS_UP: Key<Flag> = Key::new("is_up");
        /// `active`, `inactive`, `asleep` or `traffic disabled`.
        pub const STATE: Key<Choice> = Key::new("state");
        /// What it carries each way. In MB/s.
        pub const SPEED: Key<Unsigned> = Key::new("speed");
        /// The share of its bits that arrive wrong, after correction. From Blackwell on.
        pub const SYMBOL_ERROR_RATE: Key<Real> = Key::new("symbol_error_rate");
        /// What is at its other end: `GPU`, `switch` or `CPU`.
        pub const PEER_TYPE: Key<Choice> = Key::new("peer_type");
        /// Values of [`PEER_TYPE`].
        pub mod peer_type {
            pub const GPU: &str = "GPU";
            pub const CPU: &str = "CPU";
            pub const SWITCH: &str = "switch";
            pub const UNKNOWN: &str = "unknown";
        }
        /// That device's PCI address. A switch in another tray, or one that a hypervisor hides, has none.
        pub const PEER_ADDRESS: Key<Text> = Key::new("peer_address");
    }
    /// The errors of an `nvml-link`, since the driver loaded.
    pub mod nvml_link_errors {
        use crate::key::*;
        pub const KIND_NAME: &str = "nvml-link-errors";
        /// Packets that were sent again. Before Blackwell.
        pub const REPLAYS: Key<Unsigned> = Key::new("replays");
        /// Times that the link was trained again.
        pub const RECOVERIES: Key<Unsigned> = Key::new("recoveries");
        /// Packets that arrived damaged.
        pub const RECEIVE_ERRORS: Key<Unsigned> = Key::new("receive_errors");
    }
    /// What an `nvml-gpu` says of itself only slowly, or only to root.
    pub mod nvml_diagnosis {
        use crate::key::*;
        pub const KIND_NAME: &str = "nvml-diagnosis";
        /// Whether its SRAM has had so many uncorrectable errors that NVIDIA takes the card back.
        pub const SRAM_IS_WORN_OUT: Key<Flag> = Key::new("sram_is_worn_out");
        /// Whether a memory channel or a processor waits for a reset to be replaced by a spare.
        pub const REPAIR_IS_PENDING: Key<Flag> = Key::new("repair_is_pending");
        /// Whether its memory has an error that no repair can mend. From Hopper on.
        pub const MEMORY_IS_UNREPAIRABLE: Key<Flag> = Key::new("memory_is_unrepairable");
        /// Whether its InfoROM passes its checksum.
        pub const INFOROM_IS_VALID: Key<Flag> = Key::new("inforom_is_valid");
        /// The processes that use it. One that both computes and draws counts twice. A container sees too few, and gets no count.
        pub const PROCESSES: Key<Unsigned> = Key::new("processes");
        /// The memory that is in use, if no process is. In bytes.
        pub const MEMORY_WITHOUT_PROCESS: Key<Unsigned> = Key::new("memory_without_process");
    }
    /// How an `nvml-gpu` is doing. From Ada on, the limits that count are margins: they fall as the GPU heats up.
    pub mod nvml_status {
        use crate::key::*;
        pub const KIND_NAME: &str = "nvml-status";
        /// What the driver asks for: `none`, `reset`, `reboot`, `drain peers`, `drain and reset` and others.
        pub const RECOVERY_ACTION: Key<Choice> = Key::new("recovery_action");
        /// Values of [`RECOVERY_ACTION`].
        pub mod recovery_action {
            pub const NONE: &str = "none";
            pub const RESET: &str = "reset";
            pub const REBOOT: &str = "reboot";
            pub const DRAIN_PEERS: &str = "drain peers";
            pub const DRAIN_AND_RESET: &str = "drain and reset";
            pub const RECOVER_IMEX_DOMAIN: &str = "recover IMEX domain";
            pub const BUS_RESET: &str = "bus reset";
            pub const SYSTEM_REBOOT: &str = "system reboot";
        }
        /// The chip's temperature. In °C.
        pub const TEMPERATURE: Key<Signed> = Key::new("temperature");
        /// The GPU's maximum operating temperature. In °C.
        pub const MAX_TEMPERATURE: Key<Signed> = Key::new("max_temperature");
        /// Where the hardware slows it down. In °C.
        pub const SLOWDOWN_TEMPERATURE: Key<Signed> = Key::new("slowdown_temperature");
        /// Where it shuts down. In °C.
        pub const SHUTDOWN_TEMPERATURE: Key<Signed> = Key::new("shutdown_temperature");
        /// The memory's temperature. In °C.
        pub const MEMORY_TEMPERATURE: Key<Signed> = Key::new("memory_temperature");
        /// The highest at which the memory is meant to run. In °C.
        pub const MAX_MEMORY_TEMPERATURE: Key<Signed> = Key::new("max_memory_temperature");
        /// How much hotter it may get. `nvidia-smi` calls this T.Limit. In °C.
        pub const MARGIN: Key<Signed> = Key::new("margin");
        /// The least margin at which it is meant to run. In °C.
        pub const MIN_MARGIN: Key<Signed> = Key::new("min_margin");
        /// The margin at which the hardware slows it down. In °C.
        pub const SLOWDOWN_MARGIN: Key<Signed> = Key::new("slowdown_margin");
        /// The margin at which it shuts down. In °C.
        pub const SHUTDOWN_MARGIN: Key<Signed> = Key::new("shutdown_margin");
        /// For how much of the last sample, of at most a second, a kernel ran. MIG hides it. In %.
        pub const UTILIZATION: Key<Unsigned> = Key::new("utilization");
        /// For how much of it the memory was read or written. In %.
        pub const MEMORY_UTILIZATION: Key<Unsigned> = Key::new("memory_utilization");
        /// The power that it draws. In W.
        pub const POWER: Key<Real> = Key::new("power");
        /// The GPU's power limit. In W.
        pub const POWER_LIMIT: Key<Real> = Key::new("power_limit");
        /// That limit as it was shipped. In W.
        pub const DEFAULT_POWER_LIMIT: Key<Real> = Key::new("default_power_limit");
        /// Its multiprocessors' clock. In MHz.
        pub const CLOCK: Key<Unsigned> = Key::new("clock");
        /// The highest that this can be. In MHz.
        pub const MAX_CLOCK: Key<Unsigned> = Key::new("max_clock");
        /// Its memory's clock. In MHz.
        pub const MEMORY_CLOCK: Key<Unsigned> = Key::new("memory_clock");
        /// The highest that this can be. In MHz.
        pub const MAX_MEMORY_CLOCK: Key<Unsigned> = Key::new("max_memory_clock");
        /// The clock that it is set to run programs at. In MHz.
        pub const APPLICATION_CLOCK: Key<Unsigned> = Key::new("application_clock");
        /// The same for its memory. In MHz.
        pub const APPLICATION_MEMORY_CLOCK: Key<Unsigned> = Key::new("application_memory_clock");
        /// How long the driver has slowed it for heat, since the driver loaded. In ms.
        pub const THERMAL_SLOWDOWN_TIME: Key<Unsigned> = Key::new("thermal_slowdown_time");
        /// How long the hardware has. In ms.
        pub const HARDWARE_THERMAL_SLOWDOWN_TIME: Key<Unsigned> = Key::new("hardware_thermal_slowdown_time");
        /// How long the board's power brake has. In ms.
        pub const POWER_BRAKE_TIME: Key<Unsigned> = Key::new("power_brake_time");
        /// Why its clocks are held down, such as `idle`, `power cap` or `power brake`.
        pub const CLOCK_REASONS: Key<BitSet> = Key::new("clock_reasons");
        /// Values of [`CLOCK_REASONS`].
        pub mod clock_reasons {
            pub const IDLE: &str = "idle";
            pub const APPLICATION_CLOCKS: &str = "application clocks";
            pub const POWER_CAP: &str = "power cap";
            pub const HARDWARE_SLOWDOWN: &str = "hardware slowdown";
            pub const SYNC_BOOST: &str = "sync boost";
            pub const SOFTWARE_THERMAL_SLOWDOWN: &str = "software thermal slowdown";
            pub const HARDWARE_THERMAL_SLOWDOWN: &str = "hardware thermal slowdown";
            pub const POWER_BRAKE: &str = "power brake";
            pub const DISPLAY_CLOCKS: &str = "display clocks";
            pub const BOARD_LIMIT: &str = "board limit";
            pub const RELIABILITY_LIMIT: &str = "reliability limit";
        }
        /// The lanes that its PCIe link uses. In a virtual machine this is still the real link. In lanes.
        pub const LINK_WIDTH: Key<Unsigned> = Key::new("link_width");
        /// The lanes that it has. In lanes.
        pub const MAX_LINK_WIDTH: Key<Unsigned> = Key::new("max_link_width");
        /// The PCIe generation that the link runs at. An idle GPU lowers it.
        pub const LINK_GENERATION: Key<Unsigned> = Key::new("link_generation");
        /// The highest that the GPU and the machine can both do.
        pub const MAX_LINK_GENERATION: Key<Unsigned> = Key::new("max_link_generation");
        /// Packets sent again on the link.
        pub const LINK_REPLAYS: Key<Unsigned> = Key::new("link_replays");
        /// What this read or an earlier one has run into: `none`, `lost`, `hung`, `needs reset` or `broken`.
        pub const TROUBLE: Key<Choice> = Key::new("trouble");
    }
}

/// The kinds of the source `ur`.
pub mod ur {
    /// The loader, which runs with full validation on.
    pub mod ur_loader {
        use crate::key::*;
        pub const KIND_NAME: &str = "ur-loader";
        /// Its version, from its file's name. Many releases share one.
        pub const VERSION: Key<Text> = Key::new("version");
        /// The layers that it has.
        pub const AVAILABLE_LAYERS: Key<Texts> = Key::new("available_layers");
        /// The caller's `ONEAPI_DEVICE_SELECTOR`. The source lists every device whatever that says.
        pub const DEVICE_SELECTOR: Key<Text> = Key::new("device_selector");
    }
    /// An adapter that is installed but does not load, which the loader does not mention.
    pub mod ur_broken_adapter {
        use crate::key::*;
        pub const KIND_NAME: &str = "ur-broken-adapter";
        /// Its name, as in `level_zero`.
        pub const NAME: Key<Text> = Key::new("name");
        /// Why, which is most often a library that is missing.
        pub const ERROR: Key<Text> = Key::new("error");
    }
    /// An adapter, in the loader's order.
    pub mod ur_adapter {
        use crate::key::*;
        pub const KIND_NAME: &str = "ur-adapter";
        /// `opencl`, `level_zero` and so on.
        pub const BACKEND: Key<Choice> = Key::new("backend");
        /// The generation of the adapter, from 2025.1.
        pub const VERSION: Key<Unsigned> = Key::new("version");
    }
    /// A platform of a `ur-adapter`. The keys are the names of `UR_PLATFORM_INFO_*`.
    pub mod ur_platform {
        use crate::key::*;
        pub const KIND_NAME: &str = "ur-platform";
        /// The library's `name`.
        pub const NAME: Key<Text> = Key::new("name");
        /// The library's `vendor_name`.
        pub const VENDOR_NAME: Key<Text> = Key::new("vendor_name");
        /// The library's `version`.
        pub const VERSION: Key<Text> = Key::new("version");
        /// The library's `extensions`.
        pub const EXTENSIONS: Key<Text> = Key::new("extensions");
        /// The library's `profile`.
        pub const PROFILE: Key<Text> = Key::new("profile");
        /// The library's `backend`.
        pub const BACKEND: Key<Choice> = Key::new("backend");
        /// The library's `adapter`.
        pub const ADAPTER: Key<Text> = Key::new("adapter");
    }
    /// A device of a `ur-platform`. Each key is the name of a `UR_DEVICE_INFO_*` in the newest loader that has it, and one that the loader lacks is left out. If the device refuses one, the detail is the loader's error. A handle is given as its place: `adapter(0),platform(0)`.
    pub mod ur_device {
        use crate::key::*;
        pub const KIND_NAME: &str = "ur-device";
        /// The library's `type`.
        pub const TYPE: Key<Choice> = Key::new("type");
        /// The library's `vendor_id`.
        pub const VENDOR_ID: Key<Unsigned> = Key::new("vendor_id");
        /// The library's `device_id`.
        pub const DEVICE_ID: Key<Unsigned> = Key::new("device_id");
        /// The library's `max_compute_units`.
        pub const MAX_COMPUTE_UNITS: Key<Unsigned> = Key::new("max_compute_units");
        /// The library's `max_work_item_dimensions`.
        pub const MAX_WORK_ITEM_DIMENSIONS: Key<Unsigned> = Key::new("max_work_item_dimensions");
        /// The library's `max_work_item_sizes`.
        pub const MAX_WORK_ITEM_SIZES: Key<Numbers> = Key::new("max_work_item_sizes");
        /// The library's `max_work_group_size`.
        pub const MAX_WORK_GROUP_SIZE: Key<Unsigned> = Key::new("max_work_group_size");
        /// The library's `single_fp_config`.
        pub const SINGLE_FP_CONFIG: Key<BitSet> = Key::new("single_fp_config");
        /// The library's `half_fp_config`.
        pub const HALF_FP_CONFIG: Key<BitSet> = Key::new("half_fp_config");
        /// The library's `double_fp_config`.
        pub const DOUBLE_FP_CONFIG: Key<BitSet> = Key::new("double_fp_config");
        /// The library's `queue_properties`.
        pub const QUEUE_PROPERTIES: Key<BitSet> = Key::new("queue_properties");
        /// The library's `preferred_vector_width_char`.
        pub const PREFERRED_VECTOR_WIDTH_CHAR: Key<Unsigned> = Key::new("preferred_vector_width_char");
        /// The library's `preferred_vector_width_short`.
        pub const PREFERRED_VECTOR_WIDTH_SHORT: Key<Unsigned> = Key::new("preferred_vector_width_short");
        /// The library's `preferred_vector_width_int`.
        pub const PREFERRED_VECTOR_WIDTH_INT: Key<Unsigned> = Key::new("preferred_vector_width_int");
        /// The library's `preferred_vector_width_long`.
        pub const PREFERRED_VECTOR_WIDTH_LONG: Key<Unsigned> = Key::new("preferred_vector_width_long");
        /// The library's `preferred_vector_width_float`.
        pub const PREFERRED_VECTOR_WIDTH_FLOAT: Key<Unsigned> = Key::new("preferred_vector_width_float");
        /// The library's `preferred_vector_width_double`.
        pub const PREFERRED_VECTOR_WIDTH_DOUBLE: Key<Unsigned> = Key::new("preferred_vector_width_double");
        /// The library's `preferred_vector_width_half`.
        pub const PREFERRED_VECTOR_WIDTH_HALF: Key<Unsigned> = Key::new("preferred_vector_width_half");
        /// The library's `native_vector_width_char`.
        pub const NATIVE_VECTOR_WIDTH_CHAR: Key<Unsigned> = Key::new("native_vector_width_char");
        /// The library's `native_vector_width_short`.
        pub const NATIVE_VECTOR_WIDTH_SHORT: Key<Unsigned> = Key::new("native_vector_width_short");
        /// The library's `native_vector_width_int`.
        pub const NATIVE_VECTOR_WIDTH_INT: Key<Unsigned> = Key::new("native_vector_width_int");
        /// The library's `native_vector_width_long`.
        pub const NATIVE_VECTOR_WIDTH_LONG: Key<Unsigned> = Key::new("native_vector_width_long");
        /// The library's `native_vector_width_float`.
        pub const NATIVE_VECTOR_WIDTH_FLOAT: Key<Unsigned> = Key::new("native_vector_width_float");
        /// The library's `native_vector_width_double`.
        pub const NATIVE_VECTOR_WIDTH_DOUBLE: Key<Unsigned> = Key::new("native_vector_width_double");
        /// The library's `native_vector_width_half`.
        pub const NATIVE_VECTOR_WIDTH_HALF: Key<Unsigned> = Key::new("native_vector_width_half");
        /// The library's `max_clock_frequency`. In MHz.
        pub const MAX_CLOCK_FREQUENCY: Key<Unsigned> = Key::new("max_clock_frequency");
        /// The library's `memory_clock_rate`. In MHz.
        pub const MEMORY_CLOCK_RATE: Key<Unsigned> = Key::new("memory_clock_rate");
        /// The library's `address_bits`. In bits.
        pub const ADDRESS_BITS: Key<Unsigned> = Key::new("address_bits");
        /// The library's `max_mem_alloc_size`. In bytes.
        pub const MAX_MEM_ALLOC_SIZE: Key<Unsigned> = Key::new("max_mem_alloc_size");
        /// The library's `image_support`.
        pub const IMAGE_SUPPORT: Key<Flag> = Key::new("image_support");
        /// The library's `max_read_image_args`.
        pub const MAX_READ_IMAGE_ARGS: Key<Unsigned> = Key::new("max_read_image_args");
        /// The library's `max_write_image_args`.
        pub const MAX_WRITE_IMAGE_ARGS: Key<Unsigned> = Key::new("max_write_image_args");
        /// The library's `max_read_write_image_args`.
        pub const MAX_READ_WRITE_IMAGE_ARGS: Key<Unsigned> = Key::new("max_read_write_image_args");
        /// The library's `image2d_max_width`.
        pub const IMAGE2D_MAX_WIDTH: Key<Unsigned> = Key::new("image2d_max_width");
        /// The library's `image2d_max_height`.
        pub const IMAGE2D_MAX_HEIGHT: Key<Unsigned> = Key::new("image2d_max_height");
        /// The library's `image3d_max_width`.
        pub const IMAGE3D_MAX_WIDTH: Key<Unsigned> = Key::new("image3d_max_width");
        /// The library's `image3d_max_height`.
        pub const IMAGE3D_MAX_HEIGHT: Key<Unsigned> = Key::new("image3d_max_height");
        /// The library's `image3d_max_depth`.
        pub const IMAGE3D_MAX_DEPTH: Key<Unsigned> = Key::new("image3d_max_depth");
        /// The library's `image_max_buffer_size`.
        pub const IMAGE_MAX_BUFFER_SIZE: Key<Unsigned> = Key::new("image_max_buffer_size");
        /// The library's `image_max_array_size`.
        pub const IMAGE_MAX_ARRAY_SIZE: Key<Unsigned> = Key::new("image_max_array_size");
        /// The library's `max_samplers`.
        pub const MAX_SAMPLERS: Key<Unsigned> = Key::new("max_samplers");
        /// The library's `max_parameter_size`. In bytes.
        pub const MAX_PARAMETER_SIZE: Key<Unsigned> = Key::new("max_parameter_size");
        /// The library's `mem_base_addr_align`. In bits.
        pub const MEM_BASE_ADDR_ALIGN: Key<Unsigned> = Key::new("mem_base_addr_align");
        /// The library's `global_mem_cache_type`.
        pub const GLOBAL_MEM_CACHE_TYPE: Key<Choice> = Key::new("global_mem_cache_type");
        /// The library's `global_mem_cacheline_size`. In bytes.
        pub const GLOBAL_MEM_CACHELINE_SIZE: Key<Unsigned> = Key::new("global_mem_cacheline_size");
        /// The library's `global_mem_cache_size`. In bytes.
        pub const GLOBAL_MEM_CACHE_SIZE: Key<Unsigned> = Key::new("global_mem_cache_size");
        /// The library's `global_mem_size`. In bytes.
        pub const GLOBAL_MEM_SIZE: Key<Unsigned> = Key::new("global_mem_size");
        /// The library's `global_mem_free`. In bytes.
        pub const GLOBAL_MEM_FREE: Key<Unsigned> = Key::new("global_mem_free");
        /// The library's `max_constant_buffer_size`. In bytes.
        pub const MAX_CONSTANT_BUFFER_SIZE: Key<Unsigned> = Key::new("max_constant_buffer_size");
        /// The library's `max_constant_args`.
        pub const MAX_CONSTANT_ARGS: Key<Unsigned> = Key::new("max_constant_args");
        /// The library's `local_mem_type`.
        pub const LOCAL_MEM_TYPE: Key<Choice> = Key::new("local_mem_type");
        /// The library's `local_mem_size`. In bytes.
        pub const LOCAL_MEM_SIZE: Key<Unsigned> = Key::new("local_mem_size");
        /// The library's `error_correction_support`.
        pub const ERROR_CORRECTION_SUPPORT: Key<Flag> = Key::new("error_correction_support");
        /// The library's `host_unified_memory`.
        pub const HOST_UNIFIED_MEMORY: Key<Flag> = Key::new("host_unified_memory");
        /// The library's `profiling_timer_resolution`. In ns.
        pub const PROFILING_TIMER_RESOLUTION: Key<Unsigned> = Key::new("profiling_timer_resolution");
        /// The library's `endian_little`.
        pub const ENDIAN_LITTLE: Key<Flag> = Key::new("endian_little");
        /// The library's `available`.
        pub const AVAILABLE: Key<Flag> = Key::new("available");
        /// The library's `compiler_available`.
        pub const COMPILER_AVAILABLE: Key<Flag> = Key::new("compiler_available");
        /// The library's `linker_available`.
        pub const LINKER_AVAILABLE: Key<Flag> = Key::new("linker_available");
        /// The library's `execution_capabilities`.
        pub const EXECUTION_CAPABILITIES: Key<BitSet> = Key::new("execution_capabilities");
        /// The library's `queue_on_device_properties`.
        pub const QUEUE_ON_DEVICE_PROPERTIES: Key<BitSet> = Key::new("queue_on_device_properties");
        /// The library's `queue_on_host_properties`.
        pub const QUEUE_ON_HOST_PROPERTIES: Key<BitSet> = Key::new("queue_on_host_properties");
        /// The library's `built_in_kernels`.
        pub const BUILT_IN_KERNELS: Key<Text> = Key::new("built_in_kernels");
        /// The library's `platform`.
        pub const PLATFORM: Key<Text> = Key::new("platform");
        /// The library's `reference_count`.
        pub const REFERENCE_COUNT: Key<Unsigned> = Key::new("reference_count");
        /// The library's `il_version`.
        pub const IL_VERSION: Key<Text> = Key::new("il_version");
        /// The library's `name`.
        pub const NAME: Key<Text> = Key::new("name");
        /// The library's `vendor`.
        pub const VENDOR: Key<Text> = Key::new("vendor");
        /// The library's `driver_version`.
        pub const DRIVER_VERSION: Key<Text> = Key::new("driver_version");
        /// The library's `profile`.
        pub const PROFILE: Key<Text> = Key::new("profile");
        /// The library's `version`.
        pub const VERSION: Key<Text> = Key::new("version");
        /// The library's `backend_runtime_version`.
        pub const BACKEND_RUNTIME_VERSION: Key<Text> = Key::new("backend_runtime_version");
        /// The library's `extensions`.
        pub const EXTENSIONS: Key<Text> = Key::new("extensions");
        /// The library's `printf_buffer_size`. In bytes.
        pub const PRINTF_BUFFER_SIZE: Key<Unsigned> = Key::new("printf_buffer_size");
        /// The library's `preferred_interop_user_sync`.
        pub const PREFERRED_INTEROP_USER_SYNC: Key<Flag> = Key::new("preferred_interop_user_sync");
        /// The library's `parent_device`.
        pub const PARENT_DEVICE: Key<Text> = Key::new("parent_device");
        /// The library's `supported_partitions`.
        pub const SUPPORTED_PARTITIONS: Key<Texts> = Key::new("supported_partitions");
        /// The library's `partition_max_sub_devices`.
        pub const PARTITION_MAX_SUB_DEVICES: Key<Unsigned> = Key::new("partition_max_sub_devices");
        /// The library's `partition_affinity_domain`.
        pub const PARTITION_AFFINITY_DOMAIN: Key<BitSet> = Key::new("partition_affinity_domain");
        /// The library's `partition_type`.
        pub const PARTITION_TYPE: Key<Texts> = Key::new("partition_type");
        /// The library's `max_num_sub_groups`.
        pub const MAX_NUM_SUB_GROUPS: Key<Unsigned> = Key::new("max_num_sub_groups");
        /// The library's `sub_group_independent_forward_progress`.
        pub const SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS: Key<Flag> = Key::new("sub_group_independent_forward_progress");
        /// The library's `sub_group_sizes_intel`.
        pub const SUB_GROUP_SIZES_INTEL: Key<Numbers> = Key::new("sub_group_sizes_intel");
        /// The library's `usm_host_support`.
        pub const USM_HOST_SUPPORT: Key<BitSet> = Key::new("usm_host_support");
        /// The library's `usm_device_support`.
        pub const USM_DEVICE_SUPPORT: Key<BitSet> = Key::new("usm_device_support");
        /// The library's `usm_single_shared_support`.
        pub const USM_SINGLE_SHARED_SUPPORT: Key<BitSet> = Key::new("usm_single_shared_support");
        /// The library's `usm_cross_shared_support`.
        pub const USM_CROSS_SHARED_SUPPORT: Key<BitSet> = Key::new("usm_cross_shared_support");
        /// The library's `usm_system_shared_support`.
        pub const USM_SYSTEM_SHARED_SUPPORT: Key<BitSet> = Key::new("usm_system_shared_support");
        /// The library's `uuid`.
        pub const UUID: Key<Text> = Key::new("uuid");
        /// The library's `pci_address`.
        pub const PCI_ADDRESS: Key<Text> = Key::new("pci_address");
        /// The library's `gpu_eu_count`.
        pub const GPU_EU_COUNT: Key<Unsigned> = Key::new("gpu_eu_count");
        /// The library's `gpu_eu_simd_width`.
        pub const GPU_EU_SIMD_WIDTH: Key<Unsigned> = Key::new("gpu_eu_simd_width");
        /// The library's `gpu_eu_slices`.
        pub const GPU_EU_SLICES: Key<Unsigned> = Key::new("gpu_eu_slices");
        /// The library's `gpu_eu_count_per_subslice`.
        pub const GPU_EU_COUNT_PER_SUBSLICE: Key<Unsigned> = Key::new("gpu_eu_count_per_subslice");
        /// The library's `gpu_subslices_per_slice`.
        pub const GPU_SUBSLICES_PER_SLICE: Key<Unsigned> = Key::new("gpu_subslices_per_slice");
        /// The library's `gpu_hw_threads_per_eu`.
        pub const GPU_HW_THREADS_PER_EU: Key<Unsigned> = Key::new("gpu_hw_threads_per_eu");
        /// The library's `max_memory_bandwidth`. In bytes/s.
        pub const MAX_MEMORY_BANDWIDTH: Key<Unsigned> = Key::new("max_memory_bandwidth");
        /// From loaders before 2025.2. It is meant to be in Mb/s, but the CUDA adapter gives bytes a second, cut to 32 bits.
        pub const MAX_MEMORY_BANDWIDTH_MBPS: Key<Unsigned> = Key::new("max_memory_bandwidth_mbps");
        /// The library's `image_srgb`.
        pub const IMAGE_SRGB: Key<Flag> = Key::new("image_srgb");
        /// The library's `build_on_subdevice`.
        pub const BUILD_ON_SUBDEVICE: Key<Flag> = Key::new("build_on_subdevice");
        /// The library's `atomic_64`.
        pub const ATOMIC_64: Key<Flag> = Key::new("atomic_64");
        /// The library's `atomic_memory_order_capabilities`.
        pub const ATOMIC_MEMORY_ORDER_CAPABILITIES: Key<BitSet> = Key::new("atomic_memory_order_capabilities");
        /// The library's `atomic_memory_scope_capabilities`.
        pub const ATOMIC_MEMORY_SCOPE_CAPABILITIES: Key<BitSet> = Key::new("atomic_memory_scope_capabilities");
        /// The library's `atomic_fence_order_capabilities`.
        pub const ATOMIC_FENCE_ORDER_CAPABILITIES: Key<BitSet> = Key::new("atomic_fence_order_capabilities");
        /// The library's `atomic_fence_scope_capabilities`.
        pub const ATOMIC_FENCE_SCOPE_CAPABILITIES: Key<BitSet> = Key::new("atomic_fence_scope_capabilities");
        /// The library's `bfloat16`.
        pub const BFLOAT16: Key<Flag> = Key::new("bfloat16");
        /// The library's `max_compute_queue_indices`.
        pub const MAX_COMPUTE_QUEUE_INDICES: Key<Unsigned> = Key::new("max_compute_queue_indices");
        /// The library's `kernel_set_specialization_constants`.
        pub const KERNEL_SET_SPECIALIZATION_CONSTANTS: Key<Flag> = Key::new("kernel_set_specialization_constants");
        /// The library's `memory_bus_width`. In bits.
        pub const MEMORY_BUS_WIDTH: Key<Unsigned> = Key::new("memory_bus_width");
        /// The library's `max_work_groups_3d`.
        pub const MAX_WORK_GROUPS_3D: Key<Numbers> = Key::new("max_work_groups_3d");
        /// The library's `async_barrier`.
        pub const ASYNC_BARRIER: Key<Flag> = Key::new("async_barrier");
        /// The library's `mem_channel_support`.
        pub const MEM_CHANNEL_SUPPORT: Key<Flag> = Key::new("mem_channel_support");
        /// The library's `host_pipe_read_write_support`.
        pub const HOST_PIPE_READ_WRITE_SUPPORT: Key<Flag> = Key::new("host_pipe_read_write_support");
        /// The library's `max_registers_per_work_group`.
        pub const MAX_REGISTERS_PER_WORK_GROUP: Key<Unsigned> = Key::new("max_registers_per_work_group");
        /// The library's `ip_version`.
        pub const IP_VERSION: Key<Unsigned> = Key::new("ip_version");
        /// The library's `virtual_memory_support`.
        pub const VIRTUAL_MEMORY_SUPPORT: Key<Flag> = Key::new("virtual_memory_support");
        /// The library's `esimd_support`.
        pub const ESIMD_SUPPORT: Key<Flag> = Key::new("esimd_support");
        /// The library's `component_devices`.
        pub const COMPONENT_DEVICES: Key<Texts> = Key::new("component_devices");
        /// The library's `composite_device`.
        pub const COMPOSITE_DEVICE: Key<Text> = Key::new("composite_device");
        /// The library's `global_variable_support`.
        pub const GLOBAL_VARIABLE_SUPPORT: Key<Flag> = Key::new("global_variable_support");
        /// The library's `usm_pool_support`.
        pub const USM_POOL_SUPPORT: Key<Flag> = Key::new("usm_pool_support");
        /// The library's `num_compute_units`.
        pub const NUM_COMPUTE_UNITS: Key<Unsigned> = Key::new("num_compute_units");
        /// The library's `program_set_specialization_constants`.
        pub const PROGRAM_SET_SPECIALIZATION_CONSTANTS: Key<Flag> = Key::new("program_set_specialization_constants");
        /// The library's `use_native_assert`.
        pub const USE_NATIVE_ASSERT: Key<Flag> = Key::new("use_native_assert");
        /// The library's `current_clock_throttle_reasons`.
        pub const CURRENT_CLOCK_THROTTLE_REASONS: Key<BitSet> = Key::new("current_clock_throttle_reasons");
        /// The library's `fan_speed`. In percent.
        pub const FAN_SPEED: Key<Signed> = Key::new("fan_speed");
        /// The library's `min_power_limit`. In mW.
        pub const MIN_POWER_LIMIT: Key<Signed> = Key::new("min_power_limit");
        /// The library's `max_power_limit`. In mW.
        pub const MAX_POWER_LIMIT: Key<Signed> = Key::new("max_power_limit");
        /// The library's `bfloat16_conversions_native`.
        pub const BFLOAT16_CONVERSIONS_NATIVE: Key<Flag> = Key::new("bfloat16_conversions_native");
        /// The library's `kernel_launch_capabilities`.
        pub const KERNEL_LAUNCH_CAPABILITIES: Key<BitSet> = Key::new("kernel_launch_capabilities");
        /// The library's `luid`.
        pub const LUID: Key<Numbers> = Key::new("luid");
        /// The library's `node_mask`.
        pub const NODE_MASK: Key<Unsigned> = Key::new("node_mask");
        /// The library's `preferred_vector_width_long_long`.
        pub const PREFERRED_VECTOR_WIDTH_LONG_LONG: Key<Unsigned> = Key::new("preferred_vector_width_long_long");
        /// The library's `native_vector_width_long_long`.
        pub const NATIVE_VECTOR_WIDTH_LONG_LONG: Key<Unsigned> = Key::new("native_vector_width_long_long");
        /// The library's `max_work_groups`.
        pub const MAX_WORK_GROUPS: Key<Unsigned> = Key::new("max_work_groups");
        /// The library's `xe_stack_count`.
        pub const XE_STACK_COUNT: Key<Unsigned> = Key::new("xe_stack_count");
        /// The library's `xe_regions_per_stack`.
        pub const XE_REGIONS_PER_STACK: Key<Unsigned> = Key::new("xe_regions_per_stack");
        /// The library's `xe_clusters_per_region`.
        pub const XE_CLUSTERS_PER_REGION: Key<Unsigned> = Key::new("xe_clusters_per_region");
        /// The library's `xe_cores_per_cluster`.
        pub const XE_CORES_PER_CLUSTER: Key<Unsigned> = Key::new("xe_cores_per_cluster");
        /// The library's `eus_per_xe_core`.
        pub const EUS_PER_XE_CORE: Key<Unsigned> = Key::new("eus_per_xe_core");
        /// The library's `max_lanes_per_hw_thread`.
        pub const MAX_LANES_PER_HW_THREAD: Key<Unsigned> = Key::new("max_lanes_per_hw_thread");
        /// The library's `command_buffer_support_exp`.
        pub const COMMAND_BUFFER_SUPPORT_EXP: Key<Flag> = Key::new("command_buffer_support_exp");
        /// The library's `command_buffer_update_capabilities_exp`.
        pub const COMMAND_BUFFER_UPDATE_CAPABILITIES_EXP: Key<BitSet> = Key::new("command_buffer_update_capabilities_exp");
        /// The library's `command_buffer_update_support_exp`.
        pub const COMMAND_BUFFER_UPDATE_SUPPORT_EXP: Key<Flag> = Key::new("command_buffer_update_support_exp");
        /// The library's `command_buffer_event_support_exp`.
        pub const COMMAND_BUFFER_EVENT_SUPPORT_EXP: Key<Flag> = Key::new("command_buffer_event_support_exp");
        /// The library's `command_buffer_subgraph_support_exp`.
        pub const COMMAND_BUFFER_SUBGRAPH_SUPPORT_EXP: Key<Flag> = Key::new("command_buffer_subgraph_support_exp");
        /// The library's `cluster_launch_support_exp`.
        pub const CLUSTER_LAUNCH_SUPPORT_EXP: Key<Flag> = Key::new("cluster_launch_support_exp");
        /// The library's `bindless_images_support_exp`.
        pub const BINDLESS_IMAGES_SUPPORT_EXP: Key<Flag> = Key::new("bindless_images_support_exp");
        /// The library's `bindless_images_shared_usm_support_exp`.
        pub const BINDLESS_IMAGES_SHARED_USM_SUPPORT_EXP: Key<Flag> = Key::new("bindless_images_shared_usm_support_exp");
        /// The library's `bindless_images_1d_usm_support_exp`.
        pub const BINDLESS_IMAGES_1D_USM_SUPPORT_EXP: Key<Flag> = Key::new("bindless_images_1d_usm_support_exp");
        /// The library's `bindless_images_2d_usm_support_exp`.
        pub const BINDLESS_IMAGES_2D_USM_SUPPORT_EXP: Key<Flag> = Key::new("bindless_images_2d_usm_support_exp");
        /// The library's `image_pitch_align_exp`.
        pub const IMAGE_PITCH_ALIGN_EXP: Key<Unsigned> = Key::new("image_pitch_align_exp");
        /// The library's `max_image_linear_width_exp`.
        pub const MAX_IMAGE_LINEAR_WIDTH_EXP: Key<Unsigned> = Key::new("max_image_linear_width_exp");
        /// The library's `max_image_linear_height_exp`.
        pub const MAX_IMAGE_LINEAR_HEIGHT_EXP: Key<Unsigned> = Key::new("max_image_linear_height_exp");
        /// The library's `max_image_linear_pitch_exp`.
        pub const MAX_IMAGE_LINEAR_PITCH_EXP: Key<Unsigned> = Key::new("max_image_linear_pitch_exp");
        /// The library's `mipmap_support_exp`.
        pub const MIPMAP_SUPPORT_EXP: Key<Flag> = Key::new("mipmap_support_exp");
        /// The library's `mipmap_anisotropy_support_exp`.
        pub const MIPMAP_ANISOTROPY_SUPPORT_EXP: Key<Flag> = Key::new("mipmap_anisotropy_support_exp");
        /// The library's `mipmap_max_anisotropy_exp`.
        pub const MIPMAP_MAX_ANISOTROPY_EXP: Key<Unsigned> = Key::new("mipmap_max_anisotropy_exp");
        /// The library's `mipmap_level_reference_support_exp`.
        pub const MIPMAP_LEVEL_REFERENCE_SUPPORT_EXP: Key<Flag> = Key::new("mipmap_level_reference_support_exp");
        /// The library's `external_memory_import_support_exp`.
        pub const EXTERNAL_MEMORY_IMPORT_SUPPORT_EXP: Key<Flag> = Key::new("external_memory_import_support_exp");
        /// The library's `external_semaphore_import_support_exp`.
        pub const EXTERNAL_SEMAPHORE_IMPORT_SUPPORT_EXP: Key<Flag> = Key::new("external_semaphore_import_support_exp");
        /// The library's `cubemap_support_exp`.
        pub const CUBEMAP_SUPPORT_EXP: Key<Flag> = Key::new("cubemap_support_exp");
        /// The library's `cubemap_seamless_filtering_support_exp`.
        pub const CUBEMAP_SEAMLESS_FILTERING_SUPPORT_EXP: Key<Flag> = Key::new("cubemap_seamless_filtering_support_exp");
        /// The library's `bindless_sampled_image_fetch_1d_usm_support_exp`.
        pub const BINDLESS_SAMPLED_IMAGE_FETCH_1D_USM_SUPPORT_EXP: Key<Flag> = Key::new("bindless_sampled_image_fetch_1d_usm_support_exp");
        /// The library's `bindless_sampled_image_fetch_1d_support_exp`.
        pub const BINDLESS_SAMPLED_IMAGE_FETCH_1D_SUPPORT_EXP: Key<Flag> = Key::new("bindless_sampled_image_fetch_1d_support_exp");
        /// The library's `bindless_sampled_image_fetch_2d_usm_support_exp`.
        pub const BINDLESS_SAMPLED_IMAGE_FETCH_2D_USM_SUPPORT_EXP: Key<Flag> = Key::new("bindless_sampled_image_fetch_2d_usm_support_exp");
        /// The library's `bindless_sampled_image_fetch_2d_support_exp`.
        pub const BINDLESS_SAMPLED_IMAGE_FETCH_2D_SUPPORT_EXP: Key<Flag> = Key::new("bindless_sampled_image_fetch_2d_support_exp");
        /// The library's `bindless_sampled_image_fetch_3d_support_exp`.
        pub const BINDLESS_SAMPLED_IMAGE_FETCH_3D_SUPPORT_EXP: Key<Flag> = Key::new("bindless_sampled_image_fetch_3d_support_exp");
        /// The library's `timestamp_recording_support_exp`.
        pub const TIMESTAMP_RECORDING_SUPPORT_EXP: Key<Flag> = Key::new("timestamp_recording_support_exp");
        /// The library's `image_array_support_exp`.
        pub const IMAGE_ARRAY_SUPPORT_EXP: Key<Flag> = Key::new("image_array_support_exp");
        /// The library's `bindless_unique_addressing_per_dim_support_exp`.
        pub const BINDLESS_UNIQUE_ADDRESSING_PER_DIM_SUPPORT_EXP: Key<Flag> = Key::new("bindless_unique_addressing_per_dim_support_exp");
        /// The library's `bindless_sample_1d_usm_support_exp`.
        pub const BINDLESS_SAMPLE_1D_USM_SUPPORT_EXP: Key<Flag> = Key::new("bindless_sample_1d_usm_support_exp");
        /// The library's `bindless_sample_2d_usm_support_exp`.
        pub const BINDLESS_SAMPLE_2D_USM_SUPPORT_EXP: Key<Flag> = Key::new("bindless_sample_2d_usm_support_exp");
        /// The library's `bindless_images_gather_support_exp`.
        pub const BINDLESS_IMAGES_GATHER_SUPPORT_EXP: Key<Flag> = Key::new("bindless_images_gather_support_exp");
        /// The library's `enqueue_native_command_support_exp`.
        pub const ENQUEUE_NATIVE_COMMAND_SUPPORT_EXP: Key<Flag> = Key::new("enqueue_native_command_support_exp");
        /// The library's `low_power_events_support_exp`.
        pub const LOW_POWER_EVENTS_SUPPORT_EXP: Key<Flag> = Key::new("low_power_events_support_exp");
        /// The library's `2d_block_array_capabilities_exp`.
        pub const _2D_BLOCK_ARRAY_CAPABILITIES_EXP: Key<BitSet> = Key::new("2d_block_array_capabilities_exp");
        /// The library's `ipc_memory_support_exp`.
        pub const IPC_MEMORY_SUPPORT_EXP: Key<Flag> = Key::new("ipc_memory_support_exp");
        /// The library's `ipc_physical_memory_support_exp`.
        pub const IPC_PHYSICAL_MEMORY_SUPPORT_EXP: Key<Flag> = Key::new("ipc_physical_memory_support_exp");
        /// The library's `reusable_events_support_exp`.
        pub const REUSABLE_EVENTS_SUPPORT_EXP: Key<Flag> = Key::new("reusable_events_support_exp");
        /// The library's `ipc_event_support_exp`.
        pub const IPC_EVENT_SUPPORT_EXP: Key<Flag> = Key::new("ipc_event_support_exp");
        /// The library's `async_usm_allocations_support_exp`.
        pub const ASYNC_USM_ALLOCATIONS_SUPPORT_EXP: Key<Flag> = Key::new("async_usm_allocations_support_exp");
        /// The library's `clock_sub_group_support_exp`.
        pub const CLOCK_SUB_GROUP_SUPPORT_EXP: Key<Flag> = Key::new("clock_sub_group_support_exp");
        /// The library's `clock_work_group_support_exp`.
        pub const CLOCK_WORK_GROUP_SUPPORT_EXP: Key<Flag> = Key::new("clock_work_group_support_exp");
        /// The library's `clock_device_support_exp`.
        pub const CLOCK_DEVICE_SUPPORT_EXP: Key<Flag> = Key::new("clock_device_support_exp");
        /// The library's `is_integrated_gpu`.
        pub const IS_INTEGRATED_GPU: Key<Flag> = Key::new("is_integrated_gpu");
        /// The library's `graph_record_and_replay_support_exp`.
        pub const GRAPH_RECORD_AND_REPLAY_SUPPORT_EXP: Key<Flag> = Key::new("graph_record_and_replay_support_exp");
        /// The library's `usm_host_alloc_register_support_exp`.
        pub const USM_HOST_ALLOC_REGISTER_SUPPORT_EXP: Key<Flag> = Key::new("usm_host_alloc_register_support_exp");
        /// The library's `per_event_profiling_support_exp`.
        pub const PER_EVENT_PROFILING_SUPPORT_EXP: Key<Flag> = Key::new("per_event_profiling_support_exp");
        /// The library's `launch_properties_support_exp`.
        pub const LAUNCH_PROPERTIES_SUPPORT_EXP: Key<Flag> = Key::new("launch_properties_support_exp");
        /// The library's `usm_p2p_support_exp`.
        pub const USM_P2P_SUPPORT_EXP: Key<Flag> = Key::new("usm_p2p_support_exp");
        /// The library's `cooperative_kernel_support_exp`.
        pub const COOPERATIVE_KERNEL_SUPPORT_EXP: Key<Flag> = Key::new("cooperative_kernel_support_exp");
        /// The library's `multi_device_compile_support_exp`.
        pub const MULTI_DEVICE_COMPILE_SUPPORT_EXP: Key<Flag> = Key::new("multi_device_compile_support_exp");
        /// The library's `device_wait_support_exp`.
        pub const DEVICE_WAIT_SUPPORT_EXP: Key<Flag> = Key::new("device_wait_support_exp");
        /// The library's `dynamic_link_support_exp`.
        pub const DYNAMIC_LINK_SUPPORT_EXP: Key<Flag> = Key::new("dynamic_link_support_exp");
        /// The library's `usm_context_memcpy_support_exp`.
        pub const USM_CONTEXT_MEMCPY_SUPPORT_EXP: Key<Flag> = Key::new("usm_context_memcpy_support_exp");
        /// The library's `memory_export_exportable_device_mem_exp`.
        pub const MEMORY_EXPORT_EXPORTABLE_DEVICE_MEM_EXP: Key<Flag> = Key::new("memory_export_exportable_device_mem_exp");
        /// The library's `enqueue_host_task_support_exp`.
        pub const ENQUEUE_HOST_TASK_SUPPORT_EXP: Key<Flag> = Key::new("enqueue_host_task_support_exp");
    }
    /// How this loader spells things. A key of `ur-device` gives its name for that property, where that is not the key in upper case. `adapter_backend` and `platform_backend` give what it puts before a backend's name.
    pub mod ur_labels {
        pub const KIND_NAME: &str = "ur-labels";
    }
}

/// The kinds of the source `fabric`.
pub mod fabric {
    /// The library. Asking for this runs no provider.
    pub mod fabric_library {
        use crate::key::*;
        pub const KIND_NAME: &str = "fabric-library";
        /// Its release.
        pub const VERSION: Key<Text> = Key::new("version");
        /// The version of the interface that it is asked with, which is its newest.
        pub const API_VERSION: Key<Text> = Key::new("api_version");
        /// The caller's `FI_PROVIDER`.
        pub const PROVIDER_FILTER: Key<Text> = Key::new("provider_filter");
        /// Whether the kernel has an RDMA device for it.
        pub const HAS_RDMA_DEVICE: Key<Flag> = Key::new("has_rdma_device");
    }
    /// The hints that this release takes. Each key gives `number` (in decimal), `version` or `text`; or `one` or `any`, and then the names to choose from, which `any` joins with `|`. There are also `node`, `service`, and the flags `source` and `providers_only`, whose values do not count.
    pub mod fabric_hints {
        pub const KIND_NAME: &str = "fabric-hints";
    }
    /// A variable that libfabric or a provider reads. On a node with no RDMA device, those of verbs are listed only if this is asked for before any entry.
    pub mod fabric_variable {
        use crate::key::*;
        pub const KIND_NAME: &str = "fabric-variable";
        /// Its name.
        pub const NAME: Key<Text> = Key::new("name");
        /// `string`, `integer`, `boolean` or `size`.
        pub const VALUE_TYPE: Key<Choice> = Key::new("value_type");
        /// What it does.
        pub const HELP: Key<Text> = Key::new("help");
        /// Its value, if it is set.
        pub const VALUE: Key<Text> = Key::new("value");
    }
    /// Why `fi_getinfo` gave no entry. There is none of these if it gave any.
    pub mod fabric_refusal {
        use crate::key::*;
        pub const KIND_NAME: &str = "fabric-refusal";
        /// The positive error number, which is 61 when nothing matches.
        pub const ERROR: Key<Unsigned> = Key::new("error");
        /// Its meaning.
        pub const MESSAGE: Key<Text> = Key::new("message");
    }
    /// An answer of `fi_getinfo`, as `fi_info` sums it up. The kinds below are its children, for the same hints.
    pub mod fabric_entry {
        use crate::key::*;
        pub const KIND_NAME: &str = "fabric-entry";
        /// Its provider, or the layers of them: `tcp;ofi_rxm`.
        pub const PROVIDER: Key<Text> = Key::new("provider");
        /// Its fabric, which is often a subnet's address.
        pub const FABRIC: Key<Text> = Key::new("fabric");
        /// Its domain, which is often an interface or a device.
        pub const DOMAIN: Key<Text> = Key::new("domain");
        /// Its provider's version.
        pub const VERSION: Key<Text> = Key::new("version");
        /// Its type of endpoint.
        pub const ENDPOINT_TYPE: Key<Choice> = Key::new("endpoint_type");
        /// Its protocol, in the library's words.
        pub const PROTOCOL: Key<Text> = Key::new("protocol");
        /// The PCI address of its NIC.
        pub const PCI_ADDRESS: Key<Text> = Key::new("pci_address");
    }
    /// What only the library can put into words.
    pub mod fabric_texts {
        use crate::key::*;
        pub const KIND_NAME: &str = "fabric-texts";
        /// The entry's own address.
        pub const SRC_ADDR: Key<Text> = Key::new("src_addr");
        /// Its peer's.
        pub const DEST_ADDR: Key<Text> = Key::new("dest_addr");
        /// The whole entry, as `fi_info -v` prints it, but for pointers.
        pub const DUMP: Key<Text> = Key::new("dump");
    }
    /// The `fi_info` of a `fabric-entry`, as in fi_getinfo(3). Each key is also a hint.
    pub mod fabric_info {
        use crate::key::*;
        pub const KIND_NAME: &str = "fabric-info";
        /// The library's `caps`.
        pub const CAPS: Key<BitSet> = Key::new("caps");
        /// The library's `mode`.
        pub const MODE: Key<BitSet> = Key::new("mode");
        /// The library's `addr_format`.
        pub const ADDR_FORMAT: Key<Choice> = Key::new("addr_format");
    }
    /// Its `fi_tx_attr`, as in fi_endpoint(3). After `tx.`, each key is also a hint.
    pub mod fabric_tx {
        use crate::key::*;
        pub const KIND_NAME: &str = "fabric-tx";
        /// The library's `caps`.
        pub const CAPS: Key<BitSet> = Key::new("caps");
        /// The library's `mode`.
        pub const MODE: Key<BitSet> = Key::new("mode");
        /// The library's `op_flags`.
        pub const OP_FLAGS: Key<BitSet> = Key::new("op_flags");
        /// The library's `msg_order`.
        pub const MSG_ORDER: Key<BitSet> = Key::new("msg_order");
        /// The library's `comp_order`.
        pub const COMP_ORDER: Key<BitSet> = Key::new("comp_order");
        /// The library's `inject_size`. In bytes.
        pub const INJECT_SIZE: Key<Unsigned> = Key::new("inject_size");
        /// The library's `size`.
        pub const SIZE: Key<Unsigned> = Key::new("size");
        /// The library's `iov_limit`.
        pub const IOV_LIMIT: Key<Unsigned> = Key::new("iov_limit");
        /// The library's `rma_iov_limit`.
        pub const RMA_IOV_LIMIT: Key<Unsigned> = Key::new("rma_iov_limit");
        /// The library's `tclass`.
        pub const TCLASS: Key<Unsigned> = Key::new("tclass");
    }
    /// Its `fi_rx_attr`, as in fi_endpoint(3). After `rx.`, each key is also a hint.
    pub mod fabric_rx {
        use crate::key::*;
        pub const KIND_NAME: &str = "fabric-rx";
        /// The library's `caps`.
        pub const CAPS: Key<BitSet> = Key::new("caps");
        /// The library's `mode`.
        pub const MODE: Key<BitSet> = Key::new("mode");
        /// The library's `op_flags`.
        pub const OP_FLAGS: Key<BitSet> = Key::new("op_flags");
        /// The library's `msg_order`.
        pub const MSG_ORDER: Key<BitSet> = Key::new("msg_order");
        /// The library's `comp_order`.
        pub const COMP_ORDER: Key<BitSet> = Key::new("comp_order");
        /// The library's `total_buffered_recv`. In bytes.
        pub const TOTAL_BUFFERED_RECV: Key<Unsigned> = Key::new("total_buffered_recv");
        /// The library's `size`.
        pub const SIZE: Key<Unsigned> = Key::new("size");
        /// The library's `iov_limit`.
        pub const IOV_LIMIT: Key<Unsigned> = Key::new("iov_limit");
    }
    /// Its `fi_ep_attr`, as in fi_endpoint(3). After `ep.`, each key is also a hint.
    pub mod fabric_endpoint {
        use crate::key::*;
        pub const KIND_NAME: &str = "fabric-endpoint";
        /// The library's `type`.
        pub const TYPE: Key<Choice> = Key::new("type");
        /// The library's `protocol`.
        pub const PROTOCOL: Key<Choice> = Key::new("protocol");
        /// The library's `protocol_version`.
        pub const PROTOCOL_VERSION: Key<Unsigned> = Key::new("protocol_version");
        /// The library's `max_msg_size`. In bytes.
        pub const MAX_MSG_SIZE: Key<Unsigned> = Key::new("max_msg_size");
        /// The library's `msg_prefix_size`. In bytes.
        pub const MSG_PREFIX_SIZE: Key<Unsigned> = Key::new("msg_prefix_size");
        /// The library's `max_order_raw_size`. In bytes.
        pub const MAX_ORDER_RAW_SIZE: Key<Unsigned> = Key::new("max_order_raw_size");
        /// The library's `max_order_war_size`. In bytes.
        pub const MAX_ORDER_WAR_SIZE: Key<Unsigned> = Key::new("max_order_war_size");
        /// The library's `max_order_waw_size`. In bytes.
        pub const MAX_ORDER_WAW_SIZE: Key<Unsigned> = Key::new("max_order_waw_size");
        /// The library's `mem_tag_format`.
        pub const MEM_TAG_FORMAT: Key<Text> = Key::new("mem_tag_format");
        /// The library's `tx_ctx_cnt`.
        pub const TX_CTX_CNT: Key<Unsigned> = Key::new("tx_ctx_cnt");
        /// The library's `rx_ctx_cnt`.
        pub const RX_CTX_CNT: Key<Unsigned> = Key::new("rx_ctx_cnt");
        /// Not a hint, since it is the length of a key that no hint gives. In bytes.
        pub const AUTH_KEY_SIZE: Key<Unsigned> = Key::new("auth_key_size");
    }
    /// Its `fi_domain_attr`, as in fi_domain(3). After `domain.`, each key is also a hint.
    pub mod fabric_domain {
        use crate::key::*;
        pub const KIND_NAME: &str = "fabric-domain";
        /// The library's `name`.
        pub const NAME: Key<Text> = Key::new("name");
        /// The library's `threading`.
        pub const THREADING: Key<Choice> = Key::new("threading");
        /// The library's `control_progress`.
        pub const CONTROL_PROGRESS: Key<Choice> = Key::new("control_progress");
        /// 2.x calls it `progress`.
        pub const DATA_PROGRESS: Key<Choice> = Key::new("data_progress");
        /// The library's `resource_mgmt`.
        pub const RESOURCE_MGMT: Key<Choice> = Key::new("resource_mgmt");
        /// The library's `av_type`.
        pub const AV_TYPE: Key<Choice> = Key::new("av_type");
        /// The library's `mr_mode`.
        pub const MR_MODE: Key<BitSet> = Key::new("mr_mode");
        /// The library's `mr_key_size`. In bytes.
        pub const MR_KEY_SIZE: Key<Unsigned> = Key::new("mr_key_size");
        /// The library's `cq_data_size`. In bytes.
        pub const CQ_DATA_SIZE: Key<Unsigned> = Key::new("cq_data_size");
        /// The library's `cq_cnt`.
        pub const CQ_CNT: Key<Unsigned> = Key::new("cq_cnt");
        /// The library's `ep_cnt`.
        pub const EP_CNT: Key<Unsigned> = Key::new("ep_cnt");
        /// The library's `tx_ctx_cnt`.
        pub const TX_CTX_CNT: Key<Unsigned> = Key::new("tx_ctx_cnt");
        /// The library's `rx_ctx_cnt`.
        pub const RX_CTX_CNT: Key<Unsigned> = Key::new("rx_ctx_cnt");
        /// The library's `max_ep_tx_ctx`.
        pub const MAX_EP_TX_CTX: Key<Unsigned> = Key::new("max_ep_tx_ctx");
        /// The library's `max_ep_rx_ctx`.
        pub const MAX_EP_RX_CTX: Key<Unsigned> = Key::new("max_ep_rx_ctx");
        /// The library's `max_ep_stx_ctx`.
        pub const MAX_EP_STX_CTX: Key<Unsigned> = Key::new("max_ep_stx_ctx");
        /// The library's `max_ep_srx_ctx`.
        pub const MAX_EP_SRX_CTX: Key<Unsigned> = Key::new("max_ep_srx_ctx");
        /// The library's `cntr_cnt`.
        pub const CNTR_CNT: Key<Unsigned> = Key::new("cntr_cnt");
        /// The library's `mr_iov_limit`.
        pub const MR_IOV_LIMIT: Key<Unsigned> = Key::new("mr_iov_limit");
        /// The library's `caps`.
        pub const CAPS: Key<BitSet> = Key::new("caps");
        /// The library's `mode`.
        pub const MODE: Key<BitSet> = Key::new("mode");
        /// Not a hint, since it is the length of a key that no hint gives. In bytes.
        pub const AUTH_KEY_SIZE: Key<Unsigned> = Key::new("auth_key_size");
        /// The library's `max_err_data`. In bytes.
        pub const MAX_ERR_DATA: Key<Unsigned> = Key::new("max_err_data");
        /// The library's `mr_cnt`.
        pub const MR_CNT: Key<Unsigned> = Key::new("mr_cnt");
        /// The library's `tclass`.
        pub const TCLASS: Key<Unsigned> = Key::new("tclass");
        /// From 1.20.
        pub const MAX_EP_AUTH_KEY: Key<Unsigned> = Key::new("max_ep_auth_key");
        /// From 2.0.
        pub const MAX_GROUP_ID: Key<Unsigned> = Key::new("max_group_id");
        /// From 2.5.
        pub const MAX_CNTR_VALUE: Key<Unsigned> = Key::new("max_cntr_value");
        /// From 2.5.
        pub const MAX_ERR_CNTR_VALUE: Key<Unsigned> = Key::new("max_err_cntr_value");
    }
    /// Its `fi_fabric_attr`, as in fi_fabric(3). After `fabric.`, each key is also a hint.
    pub mod fabric_fabric {
        use crate::key::*;
        pub const KIND_NAME: &str = "fabric-fabric";
        /// The library's `name`.
        pub const NAME: Key<Text> = Key::new("name");
        /// The library's `prov_name`.
        pub const PROV_NAME: Key<Text> = Key::new("prov_name");
        /// The library's `prov_version`.
        pub const PROV_VERSION: Key<Text> = Key::new("prov_version");
        /// The library's `api_version`.
        pub const API_VERSION: Key<Text> = Key::new("api_version");
    }
    /// The `fi_device_attr` of its NIC, as in fi_nic(3). Software providers have none.
    pub mod fabric_nic_device {
        use crate::key::*;
        pub const KIND_NAME: &str = "fabric-nic-device";
        /// The library's `name`.
        pub const NAME: Key<Text> = Key::new("name");
        /// The library's `device_id`.
        pub const DEVICE_ID: Key<Text> = Key::new("device_id");
        /// The library's `device_version`.
        pub const DEVICE_VERSION: Key<Text> = Key::new("device_version");
        /// The library's `vendor_id`.
        pub const VENDOR_ID: Key<Text> = Key::new("vendor_id");
        /// The library's `driver`.
        pub const DRIVER: Key<Text> = Key::new("driver");
        /// The library's `firmware`.
        pub const FIRMWARE: Key<Text> = Key::new("firmware");
    }
    /// The `fi_link_attr` of its NIC, as in fi_nic(3).
    pub mod fabric_nic_link {
        use crate::key::*;
        pub const KIND_NAME: &str = "fabric-nic-link";
        /// The library's `address`.
        pub const ADDRESS: Key<Text> = Key::new("address");
        /// The library's `mtu`. In bytes.
        pub const MTU: Key<Unsigned> = Key::new("mtu");
        /// The library's `speed`. In b/s.
        pub const SPEED: Key<Unsigned> = Key::new("speed");
        /// The library's `state`.
        pub const STATE: Key<Choice> = Key::new("state");
        /// The library's `network_type`.
        pub const NETWORK_TYPE: Key<Text> = Key::new("network_type");
    }
}

/// The kinds of the source `ledger`.
pub mod ledger {
    /// The node's ledger, if it has one. Its children are the episodes that are open, and the strikes.
    pub mod ledger {
        use crate::key::*;
        pub const KIND_NAME: &str = "ledger";
        /// Where it is kept.
        pub const FOLDER: Key<Text> = Key::new("folder");
        /// Whether that folder is in memory, and so will not outlast a reboot.
        pub const IS_VOLATILE: Key<Flag> = Key::new("is_volatile");
        /// When it was read. All dates are in UTC, in RFC 3339's form.
        pub const DATE: Key<Text> = Key::new("date");
        /// The same by the ledger's own clock, which is never set back. In s.
        pub const TICK: Key<Real> = Key::new("tick");
        /// The number of the present `ledger-boot`.
        pub const BOOT: Key<Unsigned> = Key::new("boot");
        /// The file of a broken ledger that this one has replaced, until that is settled.
        pub const SET_ASIDE: Key<Text> = Key::new("set_aside");
        /// Whether failures were lost with that file, so that only a person can settle it.
        pub const AWAITS_ACKNOWLEDGEMENT: Key<Flag> = Key::new("awaits_acknowledgement");
        /// The most memory that the node has had, since a loss of it was last acknowledged. In bytes.
        pub const MEMORY: Key<Unsigned> = Key::new("memory");
        /// Likewise its CPUs.
        pub const CPUS: Key<Unsigned> = Key::new("cpus");
        /// Likewise its cores.
        pub const CORES: Key<Unsigned> = Key::new("cores");
        /// The last `bmc-event` that has been judged.
        pub const BMC_RECORD: Key<Text> = Key::new("bmc_record");
        /// The digest of the last `kernel-panic` that has been.
        pub const PANIC: Key<Text> = Key::new("panic");
        /// The number of the last `ledger-test-result` that has been.
        pub const TEST_RESULT: Key<Unsigned> = Key::new("test_result");
    }
    /// One problem of one device, from its first sight to its end.
    pub mod ledger_episode {
        use crate::key::*;
        pub const KIND_NAME: &str = "ledger-episode";
        /// It rises with each episode.
        pub const NUMBER: Key<Unsigned> = Key::new("number");
        /// The check that found it.
        pub const CHECK_NAME: Key<Text> = Key::new("check_name");
        /// The finding's code.
        pub const CODE: Key<Text> = Key::new("code");
        /// `warn` or `fail`, as it was last seen.
        pub const STATUS: Key<Text> = Key::new("status");
        /// The finding's subject.
        pub const SUBJECT: Key<Text> = Key::new("subject");
        /// What was seen.
        pub const OBSERVED: Key<Text> = Key::new("observed");
        /// What should have been.
        pub const EXPECTED: Key<Text> = Key::new("expected");
        /// The next step.
        pub const ADVICE: Key<Text> = Key::new("advice");
        /// Its device's address. With none, it is the node's own problem.
        pub const PCI_ADDRESS: Key<Text> = Key::new("pci_address");
        /// The port's number on that device.
        pub const PORT: Key<Unsigned> = Key::new("port");
        /// Its device's `ledger-card`.
        pub const CARD: Key<Text> = Key::new("card");
        /// Its device's serial number.
        pub const SERIAL_NUMBER: Key<Text> = Key::new("serial_number");
        /// When it began.
        pub const FIRST_SEEN: Key<Text> = Key::new("first_seen");
        /// When it was last seen. For a flap or a logged fault, that is when it last happened.
        pub const LAST_SEEN: Key<Text> = Key::new("last_seen");
        /// When it ended. An open episode has none.
        pub const ENDED: Key<Text> = Key::new("ended");
        /// `passed`, `recovered`, `rebooted`, `quiet`, `replaced`, `removed` or `acknowledged`.
        pub const ENDED_BY: Key<Text> = Key::new("ended_by");
        /// What the person who acknowledged it wrote.
        pub const REASON: Key<Text> = Key::new("reason");
        /// Whether its status was ever `fail`.
        pub const HAS_FAILED: Key<Flag> = Key::new("has_failed");
        /// Whether it counts towards `recurring`: a failure of the device's own hardware, which nobody has forgiven.
        pub const IS_STRIKE: Key<Flag> = Key::new("is_strike");
        /// What can end it: `present`, `counted`, `logged`, `rate`, `remembered` or `tested`.
        pub const LIFETIME: Key<Text> = Key::new("lifetime");
        /// Whether an acknowledgement of something else has put it out of its check's sight.
        pub const IS_HELD: Key<Flag> = Key::new("is_held");
        /// A count, or a record's number, that rises when it happens again.
        pub const EVIDENCE: Key<Unsigned> = Key::new("evidence");
        /// The names of the profiles that a run needs to end it, joined by `/`.
        pub const PROFILES: Key<Text> = Key::new("profiles");
        /// The boot in which it was last seen.
        pub const BOOT: Key<Unsigned> = Key::new("boot");
        /// `first_seen`, by the ledger's clock. In s.
        pub const FIRST_TICK: Key<Real> = Key::new("first_tick");
        /// `last_seen`, likewise. In s.
        pub const LAST_TICK: Key<Real> = Key::new("last_tick");
        /// When it last began, got worse or happened again, likewise. In s.
        pub const NEWS_TICK: Key<Real> = Key::new("news_tick");
        /// `ended`, likewise. In s.
        pub const END_TICK: Key<Real> = Key::new("end_tick");
        /// How often it has been rewritten.
        pub const REVISION: Key<Unsigned> = Key::new("revision");
    }
    /// One stay in the node of a GPU, an accelerator, an NVSwitch, an NVMe drive or a NIC's function.
    pub mod ledger_card {
        use crate::key::*;
        pub const KIND_NAME: &str = "ledger-card";
        /// The ledger's name for the card. It stays when the card moves.
        pub const CARD: Key<Text> = Key::new("card");
        /// How often the card has left the node before.
        pub const STAY: Key<Unsigned> = Key::new("stay");
        /// Its PCI ids.
        pub const IDS: Key<Text> = Key::new("ids");
        /// The name of those ids.
        pub const CHIP: Key<Text> = Key::new("chip");
        /// Whether its loss is a finding.
        pub const IS_NEEDED: Key<Flag> = Key::new("is_needed");
        /// Whether it has been of the compute fabric.
        pub const IS_RAIL: Key<Flag> = Key::new("is_rail");
        /// Whether it is a NIC.
        pub const IS_NIC: Key<Flag> = Key::new("is_nic");
        /// Whether it is a drive.
        pub const IS_DRIVE: Key<Flag> = Key::new("is_drive");
        /// The boot in which it was last there.
        pub const BOOT: Key<Unsigned> = Key::new("boot");
        /// Whether it has given its serial number or its unique id in that boot.
        pub const IS_CONFIRMED: Key<Flag> = Key::new("is_confirmed");
        /// When this stay began.
        pub const FIRST_SEEN: Key<Text> = Key::new("first_seen");
        /// When it ended.
        pub const ENDED: Key<Text> = Key::new("ended");
        /// `replaced`, or `removed` for a loss that a person has acknowledged.
        pub const ENDED_BY: Key<Text> = Key::new("ended_by");
        /// The serial number of the card that replaced it.
        pub const SUCCESSOR_SERIAL_NUMBER: Key<Text> = Key::new("successor_serial_number");
        /// Where it was last.
        pub const PCI_ADDRESS: Key<Text> = Key::new("pci_address");
        /// The name that it is sold under.
        pub const MODEL: Key<Text> = Key::new("model");
        /// Its slot's name.
        pub const SLOT: Key<Text> = Key::new("slot");
        /// Its socket on a baseboard.
        pub const MODULE_NUMBER: Key<Unsigned> = Key::new("module_number");
        /// Its part number.
        pub const PART_NUMBER: Key<Text> = Key::new("part_number");
        /// Its serial number.
        pub const SERIAL_NUMBER: Key<Text> = Key::new("serial_number");
        /// Its UUID or GUID.
        pub const UNIQUE_ID: Key<Text> = Key::new("unique_id");
        /// Its firmware.
        pub const FIRMWARE_VERSION: Key<Text> = Key::new("firmware_version");
        /// Its driver.
        pub const DRIVER: Key<Text> = Key::new("driver");
        /// That driver's version.
        pub const DRIVER_VERSION: Key<Text> = Key::new("driver_version");
        /// How much of its memory spares have replaced.
        pub const REPAIRS: Key<Text> = Key::new("repairs");
    }
    /// A boot that the ledger has seen.
    pub mod ledger_boot {
        use crate::key::*;
        pub const KIND_NAME: &str = "ledger-boot";
        /// It rises with each boot.
        pub const NUMBER: Key<Unsigned> = Key::new("number");
        /// When the node booted.
        pub const STARTED: Key<Text> = Key::new("started");
        /// When its first round was.
        pub const FIRST_SEEN: Key<Text> = Key::new("first_seen");
        /// When it was last known to be up. This can be an eighth of a window early.
        pub const LAST_SEEN: Key<Text> = Key::new("last_seen");
    }
    /// Where a port's cable has led, from one `uplink` reading until another found it elsewhere.
    pub mod ledger_uplink {
        use crate::key::*;
        pub const KIND_NAME: &str = "ledger-uplink";
        /// The port's name.
        pub const PORT: Key<Text> = Key::new("port");
        /// The address of its PCI function.
        pub const PCI_ADDRESS: Key<Text> = Key::new("pci_address");
        /// Its number there, from 1.
        pub const PORT_NUMBER: Key<Unsigned> = Key::new("port_number");
        /// The switch's GUID, or its chassis id.
        pub const SWITCH_ID: Key<Text> = Key::new("switch_id");
        /// The switch's name.
        pub const SWITCH_NAME: Key<Text> = Key::new("switch_name");
        /// The switch's port.
        pub const SWITCH_PORT: Key<Text> = Key::new("switch_port");
        /// When it was first seen there.
        pub const FIRST_SEEN: Key<Text> = Key::new("first_seen");
        /// When it was found elsewhere.
        pub const ENDED: Key<Text> = Key::new("ended");
    }
    /// A copy or a flow of a [test](tests.md)'s latest run, with at least one end on this node.
    pub mod ledger_measurement {
        use crate::key::*;
        pub const KIND_NAME: &str = "ledger-measurement";
        /// The test's name.
        pub const TEST: Key<Text> = Key::new("test");
        /// When it ended.
        pub const DATE: Key<Text> = Key::new("date");
        /// The GPU or the port that has sent, or `host`.
        pub const SOURCE: Key<Text> = Key::new("source");
        /// The one that has received.
        pub const TARGET: Key<Text> = Key::new("target");
        /// For a flow, the node that has sent.
        pub const SOURCE_NODE: Key<Text> = Key::new("source_node");
        /// The node that has received.
        pub const TARGET_NODE: Key<Text> = Key::new("target_node");
        /// `done`, `wrong-data`, `hung`, `no-answer`, `off-the-wire`, `no-path`, `not-run` or `absent`.
        pub const OUTCOME: Key<Text> = Key::new("outcome");
        /// What went wrong.
        pub const DETAIL: Key<Text> = Key::new("detail");
        /// How much was moved and verified. In bytes.
        pub const BYTES: Key<Unsigned> = Key::new("bytes");
        /// For a copy its best pass, and for a flow its average after the warm-up. In bytes/s.
        pub const RATE: Key<Real> = Key::new("rate");
    }
    /// A test's latest result for one device.
    pub mod ledger_test_result {
        use crate::key::*;
        pub const KIND_NAME: &str = "ledger-test-result";
        /// It rises with each result.
        pub const NUMBER: Key<Unsigned> = Key::new("number");
        /// The test's name.
        pub const TEST: Key<Text> = Key::new("test");
        /// When it ran.
        pub const DATE: Key<Text> = Key::new("date");
        /// The GPU or the port.
        pub const DEVICE: Key<Text> = Key::new("device");
        /// Its address.
        pub const PCI_ADDRESS: Key<Text> = Key::new("pci_address");
        /// The port's number on that device.
        pub const PORT: Key<Unsigned> = Key::new("port");
        /// `ok`, `warn` or `fail`.
        pub const STATUS: Key<Text> = Key::new("status");
        /// The finding's code.
        pub const CODE: Key<Text> = Key::new("code");
        /// What was seen.
        pub const OBSERVED: Key<Text> = Key::new("observed");
        /// What should have been.
        pub const EXPECTED: Key<Text> = Key::new("expected");
        /// The next step.
        pub const ADVICE: Key<Text> = Key::new("advice");
    }
}
