//! Where the ports' cables lead, and which NVLink domain the node is in.

pub use probe_host_model::uplinks::Uplink;

use crate::{
    Key, Object,
    catalogue::{ledger::ledger_uplink, nvml::nvml_fabric, system::pci_function, uplinks::uplink},
    class, facts, gpus,
    value::Unsigned,
};

/// The errors that a switch counts of what a port sends it.
pub const ERRORS: [Key<Unsigned>; 2] = [uplink::SYMBOL_ERRORS, uplink::RECEIVE_ERRORS];
/// A link gathers some errors while it trains.
const FEW_ERRORS: u64 = 1000;
const FAR_ABOVE: u64 = 10;

/// What this run or its snapshot has read, and for the other ports what the ledger remembers. It asks no switch.
pub fn known() -> Vec<Uplink> {
    let read = facts::is_at_hand(uplink::KIND).then(|| uplink::KIND.all().objects);
    let mut all = Vec::from_iter(read.iter().flatten().filter_map(Uplink::of));
    for old in remembered() {
        let is_its_port = |it: &Uplink| match &old.pci_address {
            Some(_) => (&it.pci_address, it.port_number) == (&old.pci_address, old.port_number),
            None => it.port == old.port,
        };
        if !all.iter().any(is_its_port) {
            all.push(old);
        }
    }
    all
}

/// Where each cable was last seen.
pub fn remembered() -> Vec<Uplink> {
    let rows = ledger_uplink::KIND.all().objects;
    rows.iter().filter(|it| it.get(ledger_uplink::ENDED).is_none()).filter_map(Uplink::of).collect()
}

/// In words, if the switch has counted far more errors of this `uplink` than of the node's others.
pub fn unusual_errors(own: &Object, all: &[Object]) -> Option<String> {
    let unusual = ERRORS.into_iter().filter_map(|key| {
        let mut others =
            Vec::from_iter(all.iter().filter(|it| it.id != own.id).filter_map(|it| it.get(key)));
        others.sort();
        let usual = others.get(others.len().saturating_sub(1) / 2).copied().unwrap_or_default();
        let count = own.get(key).filter(|it| {
            *it > FEW_ERRORS.max(usual.saturating_mul(FAR_ABOVE)) || *it == u64::from(u16::MAX)
        })?;
        Some(format!("{count} {}", key.name.replace('_', " ")))
    });
    let unusual = Vec::from_iter(unusual);
    (!unusual.is_empty())
        .then(|| format!("the switch's port has counted {}", unusual.join(" and ")))
}

/// Each GPU's `CLUSTER.CLIQUE`, once. It starts NVML only beside a Grace CPU, since no other node shares its NVLinks.
pub fn nvlink_domains(functions: &[Object]) -> Vec<String> {
    let is_graces = |it: &Object| {
        class::is_bridge(it)
            && class::ids_of(it).vendor == gpus::NVIDIA
            && it.get(pci_function::UPSTREAM).is_none()
    };
    if !functions.iter().any(is_graces) && !facts::is_at_hand(nvml_fabric::KIND) {
        return Vec::new();
    }
    let domain = |it: &Object| {
        it.state(nvml_fabric::STATE).filter(|it| *it == "completed")?;
        let cluster =
            it.get(nvml_fabric::CLUSTER_UUID).filter(|it| it.contains(|c| !"0-".contains(c)))?;
        Some(format!("{cluster}.{}", it.get(nvml_fabric::CLIQUE)?))
    };
    let all = std::collections::BTreeSet::from_iter(
        nvml_fabric::KIND.all().objects.iter().filter_map(domain),
    );
    all.into_iter().collect()
}
