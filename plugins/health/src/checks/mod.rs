//! The checks. Each file is one check: its page of the manual, its [`Check`], its judge and its cases.

#[cfg(test)]
mod reference;
pub mod shared;

use crate::prelude::*;

macro_rules! checks {
    ($($module:ident,)*) => {
        $(pub mod $module;)*

        pub const ALL: &[Check] = &[$($module::CHECK),*];
        #[cfg(test)]
        const FILES: &[&str] = &[$(include_str!(concat!(stringify!($module), ".rs"))),*];
    };
}

// In the order in which they run.
checks! {
    device_count,
    pcie_link,
    pcie_slot,
    pcie_errors,
    acs,
    iommu,
    numa_balancing,
    locked_memory,
    port_state,
    mtu,
    roce_gid,
    fabric_settings,
    firmware,
    affinity,
    rdma_errors,
    gpu_memory,
    gpu_state,
    gpu_links,
    gpu_fabric,
    gpu_slowdown,
    gpu_settings,
    gpu_driver,
    kernel_log,
    last_boot,
    memory_errors,
    memory_and_cpus,
    drives,
    file_systems,
    bmc,
    sensors,
    cables,
    uplinks,
    layers,
    fabric_provider,
    sources,
    expect,
    tests,
    recurring,
}

pub struct Check {
    pub name: &'static str,
    /// What it expects, as `--list` shows it.
    pub rule: &'static str,
    pub judge: fn(&Node, &mut Verdict),
    pub runs_unasked: fn(&Node) -> bool,
    /// These two are for the ledger, and are given a problem's code.
    pub lifetime: fn(&str) -> Lifetime,
    pub is_hardware: fn(&str) -> bool,
}

pub fn named(name: &str) -> Option<&'static Check> {
    ALL.iter().find(|it| it.name == name)
}

impl Check {
    const fn new(name: &'static str, rule: &'static str, judge: fn(&Node, &mut Verdict)) -> Self {
        Self {
            name,
            rule,
            judge,
            runs_unasked: |_| true,
            lifetime: |_| Lifetime::Present,
            is_hardware: |_| false,
        }
    }

    /// For problems that are not over just because the check no longer finds them. A limit's code is a rate anyway.
    const fn lasting(self, lifetime: fn(&str) -> Lifetime) -> Self {
        Self { lifetime, ..self }
    }

    /// For faults of a device's own hardware. Their failures count towards `recurring`.
    const fn of_hardware(self, is_hardware: fn(&str) -> bool) -> Self {
        Self { is_hardware, ..self }
    }

    /// For one that is slow or disturbs a device. It still runs on the nodes that need it.
    const fn on_request(self, is_needed: fn(&Node) -> bool) -> Self {
        Self { runs_unasked: is_needed, ..self }
    }
}
