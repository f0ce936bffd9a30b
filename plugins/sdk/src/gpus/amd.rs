//! AMD's GPUs, as KFD and the runtimes above it see them.

use std::cell::LazyCell;

use super::{AMD, Blame, GpuCard, Layer, Missing, missing::Why};
use crate::{
    Children, Key, Object, Reason,
    catalogue::system::{caller, kfd_link, kfd_node, kfd_render_node},
    text,
    value::Text,
};

/// What one of AMD's layers lacks of these cards, given all `kfd-node` objects. Ask only about a layer that answered.
///
/// A card that KFD lacks is missing from every layer above, so only [`Layer::Kfd`] lists it.
pub fn missing_from(layer: Layer, cards: &[GpuCard], kfd: &[Object]) -> Vec<Missing> {
    let mut causes = Vec::new();
    if layer == Layer::Kfd {
        // Nothing says which GPU a node is that the device rules keep from the caller.
        let mut absences = kfd.iter().filter_map(|node| node.absence(kfd_node::IS_GPU));
        let withholds_any = absences.any(|it| it.reason == Reason::Denied);
        let unseen = cards.iter().filter(|card| card.is_of(AMD) && card.instances.is_empty());
        causes.extend(unseen.map(|card| (card.address, why_not_in_kfd(card, withholds_any))));
        if causes.is_empty() && withholds_any {
            causes.push((None, (Blame::Caller, WITHHELD.into())));
        }
    } else {
        let instances = cards.iter().flat_map(|card| &card.instances);
        let mut in_kfd =
            Vec::from_iter(instances.filter_map(|it| Some((it, it.view(Layer::Kfd)?))));
        in_kfd.sort_by_key(|(_, node)| node.get(kfd_node::NUMBER));
        // The kernel is asked for causes only if something is missing.
        let view = LazyCell::new(|| CallersView::ask(in_kfd.iter().map(|it| it.1).collect()));
        for (it, node) in in_kfd.iter().filter(|(it, _)| it.view(layer).is_none()) {
            causes.push((it.address, view.why_not(layer, node, it.view(Layer::Hsa).is_some())));
        }
    }
    causes.sort();
    Missing::by_cause(layer, causes)
}

fn why_not_in_kfd(card: &GpuCard, withholds_any: bool) -> Why {
    let broken = |why: &str| (Blame::Node, why.into());
    match card.driver() {
        None => broken("no driver is bound; run `modprobe amdgpu`, and check the kernel log"),
        Some("amdgpu") if withholds_any => (Blame::Caller, WITHHELD.into()),
        Some("amdgpu") => {
            broken("amdgpu is bound but offers no compute on it; check the kernel log for kfd")
        }
        Some(other) => (Blame::Caller, format!("it is bound to {other}, not to amdgpu")),
    }
}

/// The numbers of the KFD nodes that these have a direct xGMI link to, given the `kfd-link` objects.
pub fn xgmi_nodes<'a>(
    kfd_nodes: impl Iterator<Item = &'a Object>,
    kfd_links: &Children,
) -> Vec<u64> {
    (kfd_nodes.flat_map(|node| kfd_links.of(node)))
        .filter(|link| link.state(kfd_link::LINK_TYPE) == Some(kfd_link::link_type::XGMI))
        .filter_map(|link| link.get(kfd_link::TO_NODE))
        .collect()
}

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
pub(super) fn nodes_of_job(nodes: Vec<&Object>) -> Vec<&Object> {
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
