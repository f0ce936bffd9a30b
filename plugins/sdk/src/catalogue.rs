//! Every kind of object, with its keys.

// Generated from the host's catalogue by `cargo xtask plugins`.

/// The kinds of the source `system`.
pub mod system {
    /// The caller's limits, and the only environment variables that a plugin can see. A variable that is not set is absent.
    pub mod caller {
        pub use probe_host_model::catalogue::system::caller::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: false, name: KIND_NAME };
    }
    /// A [bundle](security.md#bundles) that is installed, or in a plugin folder. A report gets these only if its manifest prefetches the kind.
    pub mod bundle {
        pub use probe_host_model::catalogue::system::bundle::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: true, name: KIND_NAME };
    }
    /// A device that the caller left out with `--exclude`, with all behind it.
    pub mod excluded_device {
        pub use probe_host_model::catalogue::system::excluded_device::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: false, name: KIND_NAME };
    }
    /// The kernel and the machine that it runs on.
    pub mod kernel {
        pub use probe_host_model::catalogue::system::kernel::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: false, name: KIND_NAME };
    }
    /// The limits of the caller's job, or outside a job those that jobs will inherit. A node with no scheduler has none.
    pub mod job_limits {
        pub use probe_host_model::catalogue::system::job_limits::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: true, name: KIND_NAME };
    }
    /// The network as the caller's namespace has it.
    pub mod network {
        pub use probe_host_model::catalogue::system::network::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: true, name: KIND_NAME };
    }
    /// NVIDIA's kernel driver, if it is loaded.
    pub mod nvidia_module {
        pub use probe_host_model::catalogue::system::nvidia_module::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: true, name: KIND_NAME };
    }
    /// The machine, as its firmware and the kernel describe it. Only root can read the serials.
    pub mod platform {
        pub use probe_host_model::catalogue::system::platform::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: true, name: KIND_NAME };
    }
    /// How much of the node is in use.
    pub mod usage {
        pub use probe_host_model::catalogue::system::usage::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: true, name: KIND_NAME };
    }
    /// The latest panic that pstore has a record of. Only root can read it.
    pub mod kernel_panic {
        pub use probe_host_model::catalogue::system::kernel_panic::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: true, name: KIND_NAME };
    }
    /// A parameter on the kernel's command line.
    pub mod kernel_parameter {
        pub use probe_host_model::catalogue::system::kernel_parameter::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: true, name: KIND_NAME };
    }
    /// A memory controller that an EDAC driver watches. The counts are since that driver loaded.
    pub mod memory_controller {
        pub use probe_host_model::catalogue::system::memory_controller::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: true, name: KIND_NAME };
    }
    /// A memory module of a `memory-controller`, or a rank of one.
    pub mod memory_module {
        pub use probe_host_model::catalogue::system::memory_module::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: true, name: KIND_NAME };
    }
    /// A NUMA node. Numbers can skip, and a node of GPU memory has no CPUs.
    pub mod numa_node {
        pub use probe_host_model::catalogue::system::numa_node::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: false, name: KIND_NAME };
    }
    /// A PCI function, whether or not a driver is bound to it.
    pub mod pci_function {
        pub use probe_host_model::catalogue::system::pci_function::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: false, name: KIND_NAME };
    }
    /// A slot that the firmware has named.
    pub mod pci_slot {
        pub use probe_host_model::catalogue::system::pci_slot::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: false, name: KIND_NAME };
    }
    /// A node of KFD's topology: a CPU socket, a GPU, or a partition of one. In a container that was not given a GPU, its node has nothing but a number.
    pub mod kfd_node {
        pub use probe_host_model::catalogue::system::kfd_node::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: false, name: KIND_NAME };
    }
    /// A direct link from a `kfd-node` to another.
    pub mod kfd_link {
        pub use probe_host_model::catalogue::system::kfd_link::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: false, name: KIND_NAME };
    }
    /// A network interface.
    pub mod netdev {
        pub use probe_host_model::catalogue::system::netdev::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: false, name: KIND_NAME };
    }
    /// An RDMA device.
    pub mod rdma_device {
        pub use probe_host_model::catalogue::system::rdma_device::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: false, name: KIND_NAME };
    }
    /// The device files of an `rdma-device`, by sort: `uverbs` for jobs, and `umad` for the fabric's tools.
    pub mod rdma_device_files {
        pub use probe_host_model::catalogue::system::rdma_device_files::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: true, name: KIND_NAME };
    }
    /// A port of an `rdma-device`.
    pub mod rdma_port {
        pub use probe_host_model::catalogue::system::rdma_port::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: false, name: KIND_NAME };
    }
    /// An entry in use in the GID table of an `rdma-port`.
    pub mod rdma_gid {
        pub use probe_host_model::catalogue::system::rdma_gid::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: false, name: KIND_NAME };
    }
    /// What the subnet manager has given an InfiniBand `rdma-port`.
    pub mod rdma_port_subnet {
        pub use probe_host_model::catalogue::system::rdma_port_subnet::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: true, name: KIND_NAME };
    }
    /// The PCI Express link of a `pci-function`. Reading it can wake a suspended device.
    pub mod pci_link {
        pub use probe_host_model::catalogue::system::pci_link::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: false, name: KIND_NAME };
    }
    /// The config space of a `pci-function`. Only root can read past `responds`. A capability that it lacks is `unsupported`.
    pub mod pci_config {
        pub use probe_host_model::catalogue::system::pci_config::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: false, name: KIND_NAME };
    }
    /// The errors that the kernel's AER driver has counted for a `pci-function`, since the boot.
    pub mod pci_errors {
        pub use probe_host_model::catalogue::system::pci_errors::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: false, name: KIND_NAME };
    }
    /// How the IOMMU treats a `pci-function`. With the IOMMU off, it has no group.
    pub mod pci_iommu {
        pub use probe_host_model::catalogue::system::pci_iommu::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: false, name: KIND_NAME };
    }
    /// The firmware of a `pci-function` that amdgpu drives.
    pub mod gpu_firmware {
        pub use probe_host_model::catalogue::system::gpu_firmware::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: false, name: KIND_NAME };
    }
    /// How a `pci-function` that amdgpu drives is set up.
    pub mod gpu_settings {
        pub use probe_host_model::catalogue::system::gpu_settings::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: true, name: KIND_NAME };
    }
    /// The render node of a `kfd-node`, as the caller finds it. Reading this opens it, which wakes the GPU.
    pub mod kfd_render_node {
        pub use probe_host_model::catalogue::system::kfd_render_node::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: false, name: KIND_NAME };
    }
    /// What the driver of a `netdev` tells ethtool.
    pub mod ethtool {
        pub use probe_host_model::catalogue::system::ethtool::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: false, name: KIND_NAME };
    }
    /// What the driver of a `netdev` knows of its link's signal. An interface whose driver says none of this has none.
    pub mod link_quality {
        pub use probe_host_model::catalogue::system::link_quality::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: true, name: KIND_NAME };
    }
    /// How an Ethernet `netdev` keeps RoCE from losing packets.
    pub mod netdev_qos {
        pub use probe_host_model::catalogue::system::netdev_qos::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: true, name: KIND_NAME };
    }
    /// What the driver of a `pci-function` tells devlink. Each version adds a text under the driver's name for it, after `fixed.`, `running.` or `stored.`.
    pub mod devlink {
        pub use probe_host_model::catalogue::system::devlink::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: false, name: KIND_NAME };
    }
    /// The node's clock.
    pub mod clock {
        pub use probe_host_model::catalogue::system::clock::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: true, name: KIND_NAME };
    }
    /// The kernel's counters for a `netdev`, under the names in its `statistics` folder.
    pub mod netdev_counters {
        pub use probe_host_model::catalogue::system::netdev_counters::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: false, name: KIND_NAME };
    }
    /// The driver's own counters for a `netdev`, as `ethtool -S` names them. A name that the driver repeats gets `#2`, `#3` and so on.
    pub mod ethtool_counters {
        pub use probe_host_model::catalogue::system::ethtool_counters::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: false, name: KIND_NAME };
    }
    /// The driver's own counters for a whole `rdma-device`, under its names.
    pub mod rdma_device_counters {
        pub use probe_host_model::catalogue::system::rdma_device_counters::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: false, name: KIND_NAME };
    }
    /// The standard counters of an `rdma-port`, under the kernel's names. They stop at their maximum.
    pub mod rdma_port_counters {
        pub use probe_host_model::catalogue::system::rdma_port_counters::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: false, name: KIND_NAME };
    }
    /// The driver's own counters for an `rdma-port`, under its names.
    pub mod rdma_port_driver_counters {
        pub use probe_host_model::catalogue::system::rdma_port_driver_counters::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: false, name: KIND_NAME };
    }
    /// One of hwmon's sensors. `diff` and `fleet` leave them out, since like chips number theirs differently.
    pub mod sensor {
        pub use probe_host_model::catalogue::system::sensor::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: true, name: KIND_NAME };
    }
    /// The Vital Product Data of a `pci-function`. Reading it is slow, and needs root.
    pub mod pci_vpd {
        pub use probe_host_model::catalogue::system::pci_vpd::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: false, name: KIND_NAME };
    }
    /// What NVIDIA's driver says of a `pci-function` that it drives. Reading this wakes a sleeping GPU.
    pub mod nvidia_gpu {
        pub use probe_host_model::catalogue::system::nvidia_gpu::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: true, name: KIND_NAME };
    }
    /// A card that a plugin's [roles](write-a-check.md#roles) describe. A report gets these only if its manifest prefetches the kind.
    pub mod declared_card {
        pub use probe_host_model::catalogue::system::declared_card::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::system::objects, is_later: true, name: KIND_NAME };
    }
}

/// The kinds of the source `kmsg`.
pub mod kmsg {
    /// How much of this boot the kernel's log covers.
    pub mod kernel_log {
        pub use probe_host_model::catalogue::kmsg::kernel_log::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::kmsg::objects, is_later: true, name: KIND_NAME };
    }
    /// The kernel's own messages of one sort about one device.
    pub mod kernel_event {
        pub use probe_host_model::catalogue::kmsg::kernel_event::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::kmsg::objects, is_later: true, name: KIND_NAME };
    }
}

/// The kinds of the source `storage`.
pub mod storage {
    /// An NVMe controller, or another disk that cannot be taken out.
    pub mod drive {
        pub use probe_host_model::catalogue::storage::drive::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::storage::objects, is_later: true, name: KIND_NAME };
    }
    /// One of the kernel's own RAID arrays.
    pub mod raid {
        pub use probe_host_model::catalogue::storage::raid::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::storage::objects, is_later: true, name: KIND_NAME };
    }
    /// The health log of a `drive` that is NVMe and works. Only root can read it.
    pub mod drive_health {
        pub use probe_host_model::catalogue::storage::drive_health::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::storage::objects, is_later: true, name: KIND_NAME };
    }
    /// A line of `/etc/fstab` without which the node is not whole. One with `noauto`, `nofail` or `user` is left out.
    pub mod fstab_entry {
        pub use probe_host_model::catalogue::storage::fstab_entry::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::storage::objects, is_later: true, name: KIND_NAME };
    }
    /// A mount of process 1. Those of users, containers and automounters are read only by name.
    pub mod mount {
        pub use probe_host_model::catalogue::storage::mount::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::storage::objects, is_later: true, name: KIND_NAME };
    }
}

/// The kinds of the source `bmc`.
pub mod bmc {
    /// The baseboard management controller. Only root can ask it.
    pub mod bmc {
        pub use probe_host_model::catalogue::bmc::bmc::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::bmc::objects, is_later: true, name: KIND_NAME };
    }
    /// One of the latest 128 records of the `bmc`'s event log, the oldest first. Asked for by `record`, it gives that one and all later ones.
    pub mod bmc_event {
        pub use probe_host_model::catalogue::bmc::bmc_event::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::bmc::objects, is_later: true, name: KIND_NAME };
    }
}

/// The kinds of the source `processes`.
pub mod processes {
    /// A process. A snapshot has only those that a rule names. A zombie is not found by name.
    pub mod process {
        pub use probe_host_model::catalogue::processes::process::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::processes::objects, is_later: true, name: KIND_NAME };
    }
}

/// The kinds of the source `files`.
pub mod files {
    /// A module that is loaded. One that is built in, and has a folder in `/sys/module`, is found by name.
    pub mod kernel_module {
        pub use probe_host_model::catalogue::files::kernel_module::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::files::objects, is_later: true, name: KIND_NAME };
    }
    /// A setting in `/proc/sys` that every user may read. It is read only by name.
    pub mod sysctl {
        pub use probe_host_model::catalogue::files::sysctl::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::files::objects, is_later: true, name: KIND_NAME };
    }
    /// A file or a folder that the site's own profile names, if it is there. Links are followed.
    pub mod file {
        pub use probe_host_model::catalogue::files::file::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::files::objects, is_later: true, name: KIND_NAME };
    }
}

/// The kinds of the source `cables`.
pub mod cables {
    /// The cage of a `netdev` of the `system` source, and the module in it. An interface whose driver reads no module has none.
    pub mod cable_module {
        pub use probe_host_model::catalogue::cables::cable_module::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::cables::objects, is_later: true, name: KIND_NAME };
    }
    /// One lane of the module of a `netdev`. Copper has none.
    pub mod cable_lane {
        pub use probe_host_model::catalogue::cables::cable_lane::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::cables::objects, is_later: true, name: KIND_NAME };
    }
}

/// The kinds of the source `uplinks`.
pub mod uplinks {
    /// A port, and what is at the other end of its cable. If that is silent, `switch_id` is absent and says why.
    pub mod uplink {
        pub use probe_host_model::catalogue::uplinks::uplink::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::uplinks::objects, is_later: true, name: KIND_NAME };
    }
}

/// The kinds of the source `amdsmi`.
pub mod amdsmi {
    /// A GPU, or a partition of one. Partitions after the first lack much of this.
    pub mod gpu {
        pub use probe_host_model::catalogue::amdsmi::gpu::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::amdsmi::objects, is_later: false, name: KIND_NAME };
    }
    /// How a `gpu` is doing. Reading this asks its firmware.
    pub mod gpu_status {
        pub use probe_host_model::catalogue::amdsmi::gpu_status::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::amdsmi::objects, is_later: false, name: KIND_NAME };
    }
    /// The heat, the load and the bad pages of a `gpu`. Only a card's first partition has one.
    pub mod gpu_condition {
        pub use probe_host_model::catalogue::amdsmi::gpu_condition::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::amdsmi::objects, is_later: true, name: KIND_NAME };
    }
    /// For how much of a tenth of a second a `gpu` was held back. From MI300 and ROCm 7 on. Only a card's first partition has one.
    pub mod gpu_throttling {
        pub use probe_host_model::catalogue::amdsmi::gpu_throttling::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::amdsmi::objects, is_later: true, name: KIND_NAME };
    }
    /// A card. Its address and ids are those of its PCIe bridge, not of a port.
    pub mod nic {
        pub use probe_host_model::catalogue::amdsmi::nic::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::amdsmi::objects, is_later: false, name: KIND_NAME };
    }
    /// A network port of a `nic`.
    pub mod nic_port {
        pub use probe_host_model::catalogue::amdsmi::nic_port::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::amdsmi::objects, is_later: false, name: KIND_NAME };
    }
    /// An RDMA device of a `nic`.
    pub mod nic_rdma_device {
        pub use probe_host_model::catalogue::amdsmi::nic_rdma_device::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::amdsmi::objects, is_later: false, name: KIND_NAME };
    }
    /// A port of a `nic-rdma-device`.
    pub mod nic_rdma_port {
        pub use probe_host_model::catalogue::amdsmi::nic_rdma_port::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::amdsmi::objects, is_later: false, name: KIND_NAME };
    }
    /// The driver's counters for a `nic-rdma-port`. The library has them only for a card's first RDMA device.
    pub mod nic_rdma_counters {
        pub use probe_host_model::catalogue::amdsmi::nic_rdma_counters::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::amdsmi::objects, is_later: false, name: KIND_NAME };
    }
}

/// The kinds of the source `hsa`.
pub mod hsa {
    /// The runtime as a whole.
    pub mod hsa_system {
        pub use probe_host_model::catalogue::hsa::hsa_system::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::hsa::objects, is_later: false, name: KIND_NAME };
    }
    /// A CPU socket, a GPU or a partition of one, or another processor.
    pub mod hsa_agent {
        pub use probe_host_model::catalogue::hsa::hsa_agent::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::hsa::objects, is_later: false, name: KIND_NAME };
    }
    /// A data cache of an `hsa-agent`. A GPU lists one for each group of compute units.
    pub mod hsa_cache {
        pub use probe_host_model::catalogue::hsa::hsa_cache::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::hsa::objects, is_later: false, name: KIND_NAME };
    }
    /// An instruction set of an `hsa-agent`. Its own comes before a generic one.
    pub mod hsa_isa {
        pub use probe_host_model::catalogue::hsa::hsa_isa::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::hsa::objects, is_later: false, name: KIND_NAME };
    }
    /// A memory pool of an `hsa-agent`. Its global pools are views of the same memory, so never add them up.
    pub mod hsa_pool {
        pub use probe_host_model::catalogue::hsa::hsa_pool::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::hsa::objects, is_later: false, name: KIND_NAME };
    }
}

/// The kinds of the source `hip`.
pub mod hip {
    /// A GPU, or a partition of one, that HIP programs can use.
    pub mod hip_device {
        pub use probe_host_model::catalogue::hip::hip_device::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::hip::objects, is_later: false, name: KIND_NAME };
    }
}

/// The kinds of the source `nvml`.
pub mod nvml {
    /// The NVIDIA driver.
    pub mod nvml_driver {
        pub use probe_host_model::catalogue::nvml::nvml_driver::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::nvml::objects, is_later: true, name: KIND_NAME };
    }
    /// A GPU that NVML counts or the nvidia driver has, and that is no `nvml-gpu`.
    pub mod nvml_missing_gpu {
        pub use probe_host_model::catalogue::nvml::nvml_missing_gpu::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::nvml::objects, is_later: true, name: KIND_NAME };
    }
    /// A GPU that NVML can open. `CUDA_VISIBLE_DEVICES` hides none, and the device rules of a job do.
    pub mod nvml_gpu {
        pub use probe_host_model::catalogue::nvml::nvml_gpu::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::nvml::objects, is_later: true, name: KIND_NAME };
    }
    /// A MIG instance of an `nvml-gpu`. A job or container sees only its own.
    pub mod nvml_mig {
        pub use probe_host_model::catalogue::nvml::nvml_mig::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::nvml::objects, is_later: true, name: KIND_NAME };
    }
    /// The memory of an `nvml-gpu`. A count is since the driver loaded or the GPU was reset, unless it is for the GPU's life.
    pub mod nvml_memory {
        pub use probe_host_model::catalogue::nvml::nvml_memory::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::nvml::objects, is_later: true, name: KIND_NAME };
    }
    /// How an `nvml-gpu` is joined to NVSwitches, and to a Grace CPU. Only Hopper and later have a state.
    pub mod nvml_fabric {
        pub use probe_host_model::catalogue::nvml::nvml_fabric::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::nvml::objects, is_later: true, name: KIND_NAME };
    }
    /// One NVLink of an `nvml-gpu`. Under MIG there are none, or all read as down.
    pub mod nvml_link {
        pub use probe_host_model::catalogue::nvml::nvml_link::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::nvml::objects, is_later: true, name: KIND_NAME };
    }
    /// The errors of an `nvml-link`, since the driver loaded.
    pub mod nvml_link_errors {
        pub use probe_host_model::catalogue::nvml::nvml_link_errors::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::nvml::objects, is_later: true, name: KIND_NAME };
    }
    /// What an `nvml-gpu` says of itself only slowly, or only to root.
    pub mod nvml_diagnosis {
        pub use probe_host_model::catalogue::nvml::nvml_diagnosis::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::nvml::objects, is_later: true, name: KIND_NAME };
    }
    /// How an `nvml-gpu` is doing. From Ada on, the limits that count are margins: they fall as the GPU heats up.
    pub mod nvml_status {
        pub use probe_host_model::catalogue::nvml::nvml_status::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::nvml::objects, is_later: true, name: KIND_NAME };
    }
}

/// The kinds of the source `ur`.
pub mod ur {
    /// The loader, which runs with full validation on.
    pub mod ur_loader {
        pub use probe_host_model::catalogue::ur::ur_loader::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::ur::objects, is_later: false, name: KIND_NAME };
    }
    /// An adapter that is installed but does not load, which the loader does not mention.
    pub mod ur_broken_adapter {
        pub use probe_host_model::catalogue::ur::ur_broken_adapter::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::ur::objects, is_later: false, name: KIND_NAME };
    }
    /// An adapter, in the loader's order.
    pub mod ur_adapter {
        pub use probe_host_model::catalogue::ur::ur_adapter::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::ur::objects, is_later: false, name: KIND_NAME };
    }
    /// A platform of a `ur-adapter`. The keys are the names of `UR_PLATFORM_INFO_*`.
    pub mod ur_platform {
        pub use probe_host_model::catalogue::ur::ur_platform::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::ur::objects, is_later: false, name: KIND_NAME };
    }
    /// A device of a `ur-platform`. Each key is the name of a `UR_DEVICE_INFO_*` in the newest loader that has it, and one that the loader lacks is left out. If the device refuses one, the detail is the loader's error. A handle is given as its place: `adapter(0),platform(0)`.
    pub mod ur_device {
        pub use probe_host_model::catalogue::ur::ur_device::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::ur::objects, is_later: false, name: KIND_NAME };
    }
    /// How this loader spells things. A key of `ur-device` gives its name for that property, where that is not the key in upper case. `adapter_backend` and `platform_backend` give what it puts before a backend's name.
    pub mod ur_labels {
        pub use probe_host_model::catalogue::ur::ur_labels::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::ur::objects, is_later: false, name: KIND_NAME };
    }
}

/// The kinds of the source `fabric`.
pub mod fabric {
    /// The library. Asking for this runs no provider.
    pub mod fabric_library {
        pub use probe_host_model::catalogue::fabric::fabric_library::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::fabric::objects, is_later: false, name: KIND_NAME };
    }
    /// The hints that this release takes. Each key gives `number` (in decimal), `version` or `text`; or `one` or `any`, and then the names to choose from, which `any` joins with `|`. There are also `node`, `service`, and the flags `source` and `providers_only`, whose values do not count.
    pub mod fabric_hints {
        pub use probe_host_model::catalogue::fabric::fabric_hints::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::fabric::objects, is_later: false, name: KIND_NAME };
    }
    /// A variable that libfabric or a provider reads. On a node with no RDMA device, those of verbs are listed only if this is asked for before any entry.
    pub mod fabric_variable {
        pub use probe_host_model::catalogue::fabric::fabric_variable::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::fabric::objects, is_later: false, name: KIND_NAME };
    }
    /// Why `fi_getinfo` gave no entry. There is none of these if it gave any.
    pub mod fabric_refusal {
        pub use probe_host_model::catalogue::fabric::fabric_refusal::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::fabric::objects, is_later: false, name: KIND_NAME };
    }
    /// An answer of `fi_getinfo`, as `fi_info` sums it up. The kinds below are its children, for the same hints.
    pub mod fabric_entry {
        pub use probe_host_model::catalogue::fabric::fabric_entry::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::fabric::objects, is_later: false, name: KIND_NAME };
    }
    /// What only the library can put into words.
    pub mod fabric_texts {
        pub use probe_host_model::catalogue::fabric::fabric_texts::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::fabric::objects, is_later: false, name: KIND_NAME };
    }
    /// The `fi_info` of a `fabric-entry`, as in fi_getinfo(3). Each key is also a hint.
    pub mod fabric_info {
        pub use probe_host_model::catalogue::fabric::fabric_info::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::fabric::objects, is_later: false, name: KIND_NAME };
    }
    /// Its `fi_tx_attr`, as in fi_endpoint(3). After `tx.`, each key is also a hint.
    pub mod fabric_tx {
        pub use probe_host_model::catalogue::fabric::fabric_tx::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::fabric::objects, is_later: false, name: KIND_NAME };
    }
    /// Its `fi_rx_attr`, as in fi_endpoint(3). After `rx.`, each key is also a hint.
    pub mod fabric_rx {
        pub use probe_host_model::catalogue::fabric::fabric_rx::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::fabric::objects, is_later: false, name: KIND_NAME };
    }
    /// Its `fi_ep_attr`, as in fi_endpoint(3). After `ep.`, each key is also a hint.
    pub mod fabric_endpoint {
        pub use probe_host_model::catalogue::fabric::fabric_endpoint::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::fabric::objects, is_later: false, name: KIND_NAME };
    }
    /// Its `fi_domain_attr`, as in fi_domain(3). After `domain.`, each key is also a hint.
    pub mod fabric_domain {
        pub use probe_host_model::catalogue::fabric::fabric_domain::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::fabric::objects, is_later: false, name: KIND_NAME };
    }
    /// Its `fi_fabric_attr`, as in fi_fabric(3). After `fabric.`, each key is also a hint.
    pub mod fabric_fabric {
        pub use probe_host_model::catalogue::fabric::fabric_fabric::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::fabric::objects, is_later: false, name: KIND_NAME };
    }
    /// The `fi_device_attr` of its NIC, as in fi_nic(3). Software providers have none.
    pub mod fabric_nic_device {
        pub use probe_host_model::catalogue::fabric::fabric_nic_device::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::fabric::objects, is_later: false, name: KIND_NAME };
    }
    /// The `fi_link_attr` of its NIC, as in fi_nic(3).
    pub mod fabric_nic_link {
        pub use probe_host_model::catalogue::fabric::fabric_nic_link::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::fabric::objects, is_later: false, name: KIND_NAME };
    }
}

/// The kinds of the source `ledger`.
pub mod ledger {
    /// The node's ledger, if it has one. Its children are the episodes that are open, and the strikes.
    pub mod ledger {
        pub use probe_host_model::catalogue::ledger::ledger::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::ledger::objects, is_later: true, name: KIND_NAME };
    }
    /// One problem of one device, from its first sight to its end.
    pub mod ledger_episode {
        pub use probe_host_model::catalogue::ledger::ledger_episode::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::ledger::objects, is_later: true, name: KIND_NAME };
    }
    /// One stay in the node of a GPU, an accelerator, an NVSwitch, an NVMe drive or a NIC's function.
    pub mod ledger_card {
        pub use probe_host_model::catalogue::ledger::ledger_card::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::ledger::objects, is_later: true, name: KIND_NAME };
    }
    /// A boot that the ledger has seen.
    pub mod ledger_boot {
        pub use probe_host_model::catalogue::ledger::ledger_boot::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::ledger::objects, is_later: true, name: KIND_NAME };
    }
    /// Where a port's cable has led, from one `uplink` reading until another found it elsewhere.
    pub mod ledger_uplink {
        pub use probe_host_model::catalogue::ledger::ledger_uplink::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::ledger::objects, is_later: true, name: KIND_NAME };
    }
    /// A copy or a flow of a [test](tests.md)'s latest run, with at least one end on this node.
    pub mod ledger_measurement {
        pub use probe_host_model::catalogue::ledger::ledger_measurement::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::ledger::objects, is_later: true, name: KIND_NAME };
    }
    /// A test's latest result for one device.
    pub mod ledger_test_result {
        pub use probe_host_model::catalogue::ledger::ledger_test_result::*;
        /// What to ask for.
        pub const KIND: crate::Kind = crate::Kind { ask: crate::host::ledger::objects, is_later: true, name: KIND_NAME };
    }
}
