//! The part of `layers` that is AMD's stack: whether KFD and each runtime see every GPU.

use probe_host_sdk::{
    catalogue::{amdsmi, hip::hip_device, hsa::hsa_agent},
    gpus::{AMD, Blame, Layer},
};

use super::drivers;
use crate::{prelude::*, reading::amd};

/// A runtime that is not installed is no layer, and a GPU that the caller's job or variables hide is not lost.
pub fn judge(node: &Node, verdict: &mut Verdict) {
    let mut cards = Vec::from_iter(node.gpus.iter().filter(|gpu| gpu.is_of(AMD)));
    if cards.is_empty() {
        return;
    }
    let answers = [amdsmi::gpu::KIND, hsa_agent::KIND, hip_device::KIND].map(Kind::all);
    let is_not_there = |it: &Answer| {
        it.fault.as_ref().is_some_and(|it| matches!(it.cause, Cause::NoLibrary | Cause::Off))
    };
    if answers.iter().all(is_not_there) {
        cards.retain(|card| !node.may_only_drive_a_display(card));
    }
    let runtimes = [Layer::Smi, Layer::Hsa, Layer::Hip].into_iter().zip(&answers);
    let seen = runtimes
        .clone()
        .fold(node.facts.layers(), |seen, (it, answer)| seen.with(it, &answer.objects));
    let seen = GpuCard::all(seen);

    for (layer, fault) in
        [(Layer::Kfd, &None)].into_iter().chain(runtimes.map(|(it, a)| (it, &a.fault)))
    {
        match fault {
            Some(fault) if fault.cause == Cause::NoLibrary => continue,
            Some(fault) => {
                verdict.lost(layer.title(), fault);
                continue;
            }
            None if layer == Layer::Kfd && lacks_kfd(node, &cards) => {
                verdict.out_of_reach(layer.title(), "the tree has no topology of KFD's");
                continue;
            }
            None => verdict.ok(layer.title(), "all agree"),
        }
        for missing in gpus::missing_from(layer, &seen, &node.facts.kfd) {
            let is_watched = |address: &PciAddress| {
                cards.iter().any(|gpu| gpu.address == Some(address.first_function()))
            };
            let addresses = Vec::from_iter(missing.addresses.into_iter().filter(is_watched));
            let named = some_of(&Vec::from_iter(addresses.iter().map(ToString::to_string)));
            let subject = Subject::at(format!("GPU {named}"), addresses);
            let observed = format!("{} does not see it", layer.title());
            match missing.blame {
                _ if subject.addresses.is_empty() => {}
                Blame::Caller => {}
                Blame::Either => verdict.unknown(subject, format!("{observed}: {}", missing.cause)),
                Blame::Node => {
                    verdict
                        .problem("unseen", Fail, subject)
                        .saw(observed, "every layer sees it")
                        .advise(missing.cause);
                    if layer == Layer::Smi {
                        verdict.explains(amd::unseen());
                    }
                }
            }
        }
    }
}

/// Whether a saved tree has left KFD out: it lists even the CPUs, as soon as amdgpu drives a card.
fn lacks_kfd(node: &Node, cards: &[&GpuCard]) -> bool {
    let has_driver = |card: &&GpuCard| card.driver().is_some();
    node.facts.is_a_saved_tree()
        && node.facts.kfd.is_empty()
        && (cards.iter().all(has_driver) || drivers::are_left_out(node))
}
