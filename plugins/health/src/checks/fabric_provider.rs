//! **Warns** if libfabric has no hardware provider for an active fabric NIC. The check never fails, because not every site
//! uses libfabric.
//!
//! libfabric is slow to start, and makes queue pairs as it does. So the check runs unasked only on
//! [nodes whose jobs need libfabric](health.md#which-libraries-health-loads). Elsewhere, name it in `--only` or in the profile's
//! `[severity]` table.
//!
//! **Ignores** nodes without libfabric.
//!
//! **Codes:** `no-provider`.

use probe_host_sdk::catalogue::fabric::{fabric_entry, fabric_library};

use crate::prelude::*;

pub const CHECK: Check =
    Check::new("fabric-provider", "a hardware provider in libfabric for each fabric NIC", judge)
        .on_request(is_needed);

/// The providers that need no hardware, and so are there whatever else is broken.
const SOFTWARE_PROVIDERS: [&str; 7] = ["tcp", "udp", "sockets", "net", "shm", "sm2", "lnx"];

/// Jobs reach these drivers' NICs only through libfabric: EFA, Slingshot, Omni-Path and usNIC.
const LIBFABRIC_DRIVERS: [&str; 4] = ["efa", "cxi", "hfi1", "enic"];

/// Elsewhere most sites use verbs, and libfabric is slow to start and makes queue pairs as it does.
pub fn is_needed(node: &Node) -> bool {
    let mut drivers = node.fabric().filter_map(|nic| nic.pci?.get(pci_function::DRIVER));
    node.facts.names_library("fabric")
        || drivers.any(|driver| LIBFABRIC_DRIVERS.iter().any(|it| driver.starts_with(it)))
}

/// A job may bring its own libfabric, so it never fails.
fn judge(node: &Node, verdict: &mut Verdict) {
    let nics = Vec::from_iter(node.fabric().filter(|nic| nic.is_up()));
    if nics.is_empty() {
        return verdict.skip("no fabric port is active");
    }
    let library = fabric_library::KIND.all();
    if library.fault.as_ref().is_some_and(|fault| fault.cause == Cause::NoLibrary) {
        return verdict.skip("libfabric is not installed");
    }
    let filter = library.objects.first().and_then(|it| it.get(fabric_library::PROVIDER_FILTER));
    let Answer { objects: entries, fault } = fabric_entry::KIND.all();
    if let Some(fault) = fault {
        return verdict.lost("libfabric", &fault);
    }

    for nic in nics {
        let name = nic.job_device().and_then(|it| it.get(rdma_device::NAME));
        let provider = entries.iter().find_map(|entry| {
            let core = entry.get(fabric_entry::PROVIDER)?.split(';').next()?;
            // Domains are named `mlx5_0`, `mlx5_0-xrc`, `efa_0-rdm`.
            let rest = entry.get(fabric_entry::DOMAIN).and_then(|it| it.strip_prefix(name?));
            let is_its = rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
                || nic.address.is_some()
                    && PciAddress::of(entry, fabric_entry::PCI_ADDRESS) == nic.address;
            (is_its && !SOFTWARE_PROVIDERS.contains(&core)).then_some(core)
        });
        let advice = match filter.filter(|filter| !filter.is_empty()) {
            Some(filter) => format!("unset FI_PROVIDER={filter}, and look again"),
            None => {
                "see why with `probe-host fabric-info -p PROVIDER`; jobs fall back to TCP".into()
            }
        };
        match provider {
            Some(provider) => verdict.ok(nic, provider),
            None => verdict
                .problem("no-provider", Warn, nic)
                .saw("libfabric has no hardware provider for it", "one such as verbs, efa or cxi")
                .advise(advice),
        }
    }
}

#[test]
fn software_providers_do_not_count() {
    assert_eq!(h100().problems(&CHECK, Host::default()), ["warn no-provider"; 8].join(", "));
}
