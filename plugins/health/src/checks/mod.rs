//! The rules. A false alarm drains a good node, so each says what it leaves alone.

mod acs;
mod affinity;
mod cables;
mod count;
mod drivers;
mod expect;
mod firmware;
mod gpu_driver;
mod gpu_fabric;
mod gpu_lanes;
mod gpu_links;
mod gpu_memory;
mod gpu_slowdown;
mod gpu_state;
mod iommu;
mod kernel_log;
mod layers;
mod logged_faults;
mod of_plugins;
mod pcie;
mod pcie_errors;
mod platform;
mod ports;
mod providers;
mod rdma_devices;
mod rdma_errors;
mod rdma_totals;
mod roce;
mod settings;
mod sources;

use std::{cmp::Ordering, collections::BTreeSet, sync::LazyLock};

use probe_host_sdk::{
    Key, Object, Reason,
    catalogue::system::{kernel, pci_config, rdma_device, rdma_port},
    class,
    nics::Nic,
    output::{Finding, Status},
};

pub use self::{
    firmware::{gpu_board, gpu_firmware},
    of_plugins::run as run_plugins,
};
use crate::{
    node::{Node, Rail},
    verdict::{Outcome, Verdict},
};

const NO_DEVICE: &str = "there is no GPU and no fabric NIC";
const NO_GPU: &str = "there is no GPU";
const NO_NVIDIA_GPU: &str = "the nvidia driver has no GPU here";
const UNREAD_GPUS: &str = "no source reads these GPUs";
const NO_NIC: &str = "there is no fabric NIC with RDMA";

/// The checks that are slow or disturb a NIC, each with the nodes on which it runs all the same.
const ON_REQUEST: [(&str, HasUse); 2] =
    [("cables", |_| false), ("fabric-provider", providers::is_needed)];

type HasUse = fn(&Node) -> bool;
type Judge = fn(&Node, &mut Verdict);

#[derive(serde::Serialize)]
pub struct Check {
    pub name: String,
    pub rule: String,
    pub plugin: String,
    /// False if the site's policy caps its plugin at `warn`.
    pub can_fail: bool,
    /// `None` for another plugin's.
    #[serde(skip)]
    judge: Option<Judge>,
}

/// `plugin.toml` has their rules.
const JUDGES: &[(&str, Judge)] = &[
    ("device-count", count::judge),
    ("pcie-link", pcie::links),
    ("pcie-slot", pcie::slots),
    ("pcie-errors", pcie_errors::judge),
    ("acs", acs::judge),
    ("iommu", iommu::judge),
    ("numa-balancing", settings::numa_balancing),
    ("locked-memory", settings::locked_memory),
    ("port-state", ports::state),
    ("mtu", roce::mtu),
    ("roce-gid", roce::gid),
    ("firmware", firmware::judge),
    ("affinity", affinity::judge),
    ("rdma-errors", rdma_errors::judge),
    ("gpu-memory", gpu_memory::judge),
    ("gpu-state", gpu_state::judge),
    ("gpu-links", gpu_links::judge),
    ("gpu-fabric", gpu_fabric::judge),
    ("gpu-slowdown", gpu_slowdown::judge),
    ("gpu-driver", gpu_driver::judge),
    ("kernel-log", kernel_log::judge),
    ("memory-errors", platform::memory),
    ("sensors", platform::sensors),
    ("cables", cables::judge),
    ("layers", layers::agreement),
    ("fabric-provider", providers::judge),
    ("sources", sources::judge),
    ("expect", expect::judge),
];

/// Ours, and then those of the installed plugins.
pub static CHECKS: LazyLock<Vec<Check>> = LazyLock::new(|| {
    let check = |probe_host_sdk::checks::Check { name, rule, plugin, can_fail }| {
        let judge = JUDGES.iter().find(|(own, _)| *own == name).map(|(_, judge)| *judge);
        Check { name, rule, plugin, can_fail, judge }
    };
    probe_host_sdk::checks::all().into_iter().map(check).collect()
});

pub fn named(name: &str) -> Result<&'static str, String> {
    one_of(&Vec::from_iter(CHECKS.iter().map(|check| &*check.name)), "check", name)
}

/// The name that a person means, in any letter case, and with `_` for `-`.
pub fn one_of(names: &[&'static str], noun: &str, name: &str) -> Result<&'static str, String> {
    let typed = name.trim().to_lowercase().replace('_', "-");
    (names.iter().copied().find(|known| known.replace('_', "-") == typed))
        .ok_or_else(|| format!("there is no {noun} {name:?}; try one of {}", names.join(", ")))
}

impl Check {
    pub fn is_ours(&self) -> bool {
        self.judge.is_some()
    }

    /// `is_named` says whether `--only` has asked for it. `None` for another plugin's, unless it is left out.
    pub fn run(&'static self, node: &Node, is_named: bool) -> Option<Outcome> {
        let mut verdict = Verdict::new(&self.name, &self.rule, node.facts.is_a_saved_tree());
        let severity = node.profile.severity(&self.name);
        let is_asked_for = is_named || severity.is_some();
        let mut on_request = ON_REQUEST.iter().filter(|(name, _)| *name == self.name);
        if severity == Some(Status::Skip) {
            verdict.skip("the profile leaves it out");
        } else if !is_asked_for && on_request.any(|(_, is_needed)| !is_needed(node)) {
            verdict.skip("it runs only if --only or the profile's [severity] names it");
        } else {
            let judge = self.judge?;
            node.facts.fault.iter().for_each(|fault| verdict.lost("node", fault));
            judge(node, &mut verdict);
        }
        let mut outcome = verdict.close();
        outcome.findings.iter_mut().for_each(|finding| self.weigh(finding, node));
        Some(outcome)
    }

    /// Applies the profile's severity, which cannot lift policy's cap.
    fn weigh(&'static self, finding: &mut Finding, node: &Node) {
        if matches!(finding.status, Status::Warn | Status::Fail) {
            let stated = node.profile.severity(&self.name).filter(|_| self.can_fail);
            finding.status = stated.unwrap_or(finding.status);
        }
    }
}

/// The commonest value, the highest of several as common, and whether more than half have it.
fn usual<T: PartialOrd + Copy>(values: &[T]) -> Option<(T, bool)> {
    let mut sorted = values.to_vec();
    sorted.sort_by(|a, b| a.partial_cmp(b).unwrap_or(Ordering::Equal));
    let run = sorted.chunk_by(|a, b| a == b).max_by_key(|run| run.len())?;
    Some((run[0], 2 * run.len() > values.len()))
}

fn fail_if(is_sure: bool) -> Status {
    if is_sure { Status::Fail } else { Status::Warn }
}

fn note_devices_off_pci(node: &Node, verdict: &mut Verdict) {
    for name in node.devices_off_pci() {
        verdict.missing(name, "its PCI function is not known");
    }
}

/// A guest's bridges and slots are made up, so their rules must know whether the node is one.
fn note_unknown_hypervisor(node: &Node, verdict: &mut Verdict) {
    if !node.devices().is_empty() {
        let (kernel, keys) = (node.facts.kernel.as_ref(), [kernel::IS_VIRTUAL_MACHINE.name]);
        verdict.could_read(&"node".into(), kernel, &keys);
    }
}

/// Any of these could be a GPU or a NIC.
fn note_unidentified(node: &Node, verdict: &mut Verdict) {
    for (address, function) in node.tree.iter() {
        class::why_unidentified(function)
            .into_iter()
            .for_each(|why| verdict.absent(address, "its ids", why));
    }
}

/// A NIC that lacks the board id which others of its chip have is like none, and would pass every comparison.
fn note_unknown_boards(node: &Node, verdict: &mut Verdict) {
    let has_id = |nic: &&Nic| nic.rdma.is_some_and(|it| it.get(rdma_device::BOARD_ID).is_some());
    let chips = BTreeSet::from_iter(node.nics.iter().filter(has_id).map(Nic::chip));
    let nameless = node.nics.iter().filter(|nic| nic.rdma.is_some() && !has_id(nic));
    for nic in nameless.filter(|nic| chips.contains(&nic.chip())) {
        verdict.lacks(nic, nic.rdma, rdma_device::BOARD_ID);
    }
}

/// Nor is a port like any other if its link layer cannot be read, and the rules for RoCE would pass it over.
fn note_unknown_layers(node: &Node, verdict: &mut Verdict) {
    for rail in node.job_rails() {
        verdict.could_read(&rail.name, Some(rail.port.rdma), &[rdma_port::LINK_LAYER.name]);
    }
}

/// The rails, this one among them, of its board, link layer and purpose.
fn like<'r, 'a>(rails: &'r [Rail<'a>], rail: &'r Rail<'a>) -> impl Iterator<Item = &'r Rail<'a>> {
    let layer = |it: &Rail<'a>| it.port.rdma.get(rdma_port::LINK_LAYER);
    rails.iter().filter(move |it| {
        it.board == rail.board && it.nic.is_fabric == rail.nic.is_fabric && layer(it) == layer(rail)
    })
}

/// Whether config space was read, and has no such capability.
fn lacks_capability<T>(config: Option<&Object>, key: Key<T>) -> bool {
    let config = config.filter(|config| config.get(pci_config::RESPONDS) == Some(true));
    config.and_then(|config| config.absence(key)).is_some_and(|it| it.reason == Reason::Unsupported)
}

#[test]
fn the_manifest_has_a_rule_for_each_judge_and_no_other() {
    probe_host_sdk::testing::Host::default().run(|| {
        let declared = probe_host_sdk::checks::all().into_iter().map(|check| check.name);
        assert_eq!(Vec::from_iter(declared), Vec::from_iter(JUDGES.iter().map(|it| it.0)));
        Ok(())
    });
}
