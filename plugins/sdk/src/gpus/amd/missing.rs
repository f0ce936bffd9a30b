//! Which GPUs a layer lacks, and why. Runtimes leave GPUs out without a word.

use std::fmt;

use serde::Serialize;

use super::{Gpu, Gpus, Layer};
use crate::{
    Children, Key, Object,
    catalogue::system::{caller, kfd_node, kfd_render_node, pci_function},
    join::PciAddress,
    text,
    value::Text,
};

/// GPUs, or partitions, that a layer lacks for one cause.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Missing {
    /// The layer that lacks them.
    pub layer: Layer,
    /// Empty if nothing says which they are.
    pub addresses: Vec<PciAddress>,
    /// With what to do.
    pub cause: String,
    /// Whose doing it is.
    #[serde(skip)]
    pub blame: Blame,
}

/// Whose doing it is that a layer lacks a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Blame {
    /// It is kept from the caller on purpose, so nothing is wrong with the node.
    Caller,
    /// The caller's variables should not hide it, but may.
    Either,
    /// Something is wrong with the node.
    Node,
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let addresses = Vec::from_iter(self.addresses.iter().map(PciAddress::to_string)).join(", ");
        let which = if addresses.is_empty() { "some GPUs" } else { &addresses };
        write!(f, "{} does not see {which}: {}", self.layer.title(), text::one_line(&self.cause))
    }
}

impl Gpus<'_> {
    /// Asks the kernel for the causes only if something is missing. Ask only about a layer that answered.
    ///
    /// A card that KFD lacks is missing from every layer above, so only [`Layer::Kfd`] lists it.
    pub fn missing_from(&self, layer: Layer) -> Vec<Missing> {
        let mut causes: Vec<(Option<PciAddress>, Why)> = if layer == Layer::Kfd {
            let unknown =
                self.cards.iter().filter(|card| card.is_amd() && card.partitions.is_empty());
            let mut causes: Vec<_> =
                unknown.map(|card| (card.address, self.why_not_in_kfd(card))).collect();
            if causes.is_empty() && self.withheld_nodes > 0 {
                causes.push((None, (Blame::Caller, WITHHELD.into())));
            }
            causes
        } else {
            let mut in_kfd: Vec<_> =
                self.partitions().filter(|partition| partition.kfd.is_some()).collect();
            in_kfd
                .sort_by_key(|partition| partition.kfd.and_then(|node| node.get(kfd_node::NUMBER)));
            let lacking: Vec<_> =
                in_kfd.iter().filter(|partition| !layer.sees(partition)).collect();
            if lacking.is_empty() {
                return Vec::new();
            }
            let view =
                CallersView::ask(in_kfd.iter().filter_map(|partition| partition.kfd).collect());
            lacking
                .iter()
                .filter_map(|it| Some((it.address, view.why_not(layer, it.kfd?, it.hsa.is_some()))))
                .collect()
        };

        causes.sort();
        let mut missing = Vec::<Missing>::new();
        for (address, (blame, cause)) in causes {
            match missing.iter_mut().find(|known| known.cause == cause) {
                Some(known) => known.addresses.extend(address),
                None => missing.push(Missing {
                    layer,
                    addresses: address.into_iter().collect(),
                    cause,
                    blame,
                }),
            }
        }
        missing
    }

    fn why_not_in_kfd(&self, card: &Gpu) -> Why {
        match card.pci.and_then(|pci| pci.get(pci_function::DRIVER)) {
            None => (
                Blame::Node,
                "no driver is bound; run `modprobe amdgpu`, and check the kernel log".into(),
            ),
            Some("amdgpu") if self.withheld_nodes > 0 => (Blame::Caller, WITHHELD.into()),
            Some("amdgpu") => (
                Blame::Node,
                "amdgpu is bound but offers no compute on it; check the kernel log for kfd".into(),
            ),
            Some(other) => (Blame::Caller, format!("it is bound to {other}, not to amdgpu")),
        }
    }
}

type Why = (Blame, String);

const WITHHELD: &str = "the device rules of this container or job withhold it; pass in its render node, or ask the scheduler for more GPUs";

/// One note for each `HSA_OVERRIDE_GFX_VERSION` in force, since the targets shown are then not the hardware's.
pub fn override_notes() -> Vec<String> {
    let callers = caller::KIND.all().objects;
    let overrides = callers.iter().flat_map(|it| it.get(caller::GFX_OVERRIDES)).flatten();
    let note = |setting: &String| {
        format!(
            "{} is set, so HSA and HIP report that target in place of the real one; unset it to see the hardware's",
            text::one_line(setting)
        )
    };
    overrides.map(note).collect()
}

/// KFD's GPUs, as the caller's files and variables let a runtime have them.
struct CallersView<'a> {
    nodes: Vec<&'a Object>,
    render_nodes: Children,
    caller: Option<Object>,
}

impl<'a> CallersView<'a> {
    fn ask(nodes: Vec<&'a Object>) -> Self {
        let render_nodes = kfd_render_node::KIND.children_of(nodes.iter().copied()).objects.into();
        Self { nodes, render_nodes, caller: caller::KIND.all().objects.pop() }
    }

    fn obstacle(&self, node: &Object) -> Option<&str> {
        self.render_nodes.one_of(Some(node))?.get(kfd_render_node::OBSTACLE)
    }

    fn reachable(&self) -> Vec<&'a Object> {
        self.nodes.iter().copied().filter(|node| self.obstacle(node).is_none()).collect()
    }

    fn variable(&self, name: &'static str, key: Key<Text>) -> Option<(&'static str, &str)> {
        Some((name, self.caller.as_ref()?.get(key)?))
    }

    fn rocr_variable(&self) -> Option<(&'static str, &str)> {
        self.variable("ROCR_VISIBLE_DEVICES", caller::ROCR_VISIBLE_DEVICES)
    }

    fn hip_variables(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let own = self.variable("HIP_VISIBLE_DEVICES", caller::HIP_VISIBLE_DEVICES);
        own.into_iter().chain(self.variable("CUDA_VISIBLE_DEVICES", caller::CUDA_VISIBLE_DEVICES))
    }

    /// HIP 5 passes over an empty variable, and to HIP 6 it means no GPUs.
    fn hip_variable(&self) -> Option<(&'static str, &str)> {
        self.hip_variables().find(|(_, list)| !list.is_empty()).or(self.hip_variables().next())
    }

    fn why_not(&self, layer: Layer, node: &Object, is_seen_by_hsa: bool) -> Why {
        if let Some(obstacle) = self.obstacle(node) {
            let is_broken = self
                .render_nodes
                .one_of(Some(node))
                .and_then(|it| it.get(kfd_render_node::IS_BROKEN));
            let blame = if is_broken == Some(true) { Blame::Node } else { Blame::Caller };
            return (blame, obstacle.into());
        }
        if layer == Layer::Smi {
            return (Blame::Node, "it gives no reason; see whether `amd-smi list` has it".into());
        }
        let caller = self.caller.as_ref();
        let set = || self.hip_variables().filter(|_| layer == Layer::Hip);
        let hip_variable = self.hip_variable().filter(|_| layer == Layer::Hip);

        // Each variable counts among the GPUs that the one before has left.
        let (mut left, rocr_variable) = (self.reachable(), self.rocr_variable());
        for (name, list) in rocr_variable.into_iter().chain(hip_variable) {
            left = selected(&left, list);
            if !left.iter().any(|kept| kept.id == node.id) {
                return (
                    Blame::Caller,
                    format!("hidden by {name}={list:?}; unset that to see every GPU"),
                );
            }
        }

        let overrides =
            caller.and_then(|caller| caller.get(caller::GFX_OVERRIDES)).unwrap_or_default();
        let target = node.get(kfd_node::GFX_TARGET).unwrap_or("it");
        let lists = Vec::from_iter(
            rocr_variable
                .filter(|_| !is_seen_by_hsa)
                .into_iter()
                .chain(set())
                .map(|(name, list)| format!("{name}={list:?}")),
        );
        let blame =
            if lists.is_empty() && overrides.is_empty() { Blame::Node } else { Blame::Either };
        let cause = if !lists.is_empty() {
            // Releases differ in which spellings they take, and say nothing of one that they do not.
            format!(
                "unset {} and try again; if that does not help, {target} is newer than the runtime",
                lists.join(" and ")
            )
        } else if !overrides.is_empty() {
            format!(
                "the runtime does not know the target that {} names; unset that",
                overrides.join(" or ")
            )
        } else if is_seen_by_hsa {
            format!("HSA does, so this HIP seems not to support {target}; install a newer ROCm")
        } else {
            format!(
                "nothing hides it, so {target} seems to be newer than the runtime; install a newer ROCm"
            )
        };
        (blame, cause)
    }
}

/// Of KFD's GPU nodes, in the order of their numbers, those that HIP would have, in its order.
pub(in crate::gpus) fn nodes_of_job(nodes: Vec<&Object>) -> Vec<&Object> {
    let view = CallersView::ask(nodes);
    let [for_rocr, for_hip] = [view.rocr_variable(), view.hip_variable()].map(|it| Some(it?.1));
    let narrowed =
        |nodes: Vec<_>, list: Option<&str>| list.map_or(nodes.clone(), |it| selected(&nodes, it));
    let in_hsa = narrowed(view.reachable(), for_rocr);
    // Slurm gives every vendor's variable the same list, and means it once.
    if for_hip == for_rocr { in_hsa } else { narrowed(in_hsa, for_hip) }
}

/// What a list of indexes, UUIDs and starts of UUIDs leaves. It ends at the first item that is bad, repeated,
/// or a UUID that several partitions share.
fn selected<'a>(nodes: &[&'a Object], list: &str) -> Vec<&'a Object> {
    let mut kept = Vec::<&Object>::new();
    for item in list.split(',').map(|item| item.trim().to_lowercase()) {
        let node = match item.strip_prefix("gpu-") {
            Some(start) => {
                let has_uuid = |node: &&&Object| {
                    node.get(kfd_node::UNIQUE_ID).is_some_and(|id| id.starts_with(start))
                };
                let mut named = nodes.iter().filter(has_uuid);
                named.next().filter(|_| named.next().is_none())
            }
            None => item.parse().ok().and_then(|index: usize| nodes.get(index)),
        };
        match node.filter(|node| kept.iter().all(|other| other.id != node.id)) {
            Some(node) => kept.push(node),
            None => break,
        }
    }
    kept
}
