//! Whether the kernel's drivers and the vendors' libraries see every device.

use probe_host_sdk::{
    Cause, Kind,
    catalogue::{amdsmi, hip::hip_device, hsa::hsa_agent},
    gpus::{AMD, Blame, Gpus, Layer},
    join::PciAddress,
    output::Status,
};

use super::{NO_DEVICE, drivers, note_unidentified};
use crate::{
    node::Node,
    subject::{Subject, some_of},
    verdict::Verdict,
};

/// A runtime that is not installed is no layer, and a GPU that the caller's job or variables hide is not lost.
pub fn agreement(node: &Node, verdict: &mut Verdict) {
    verdict.skip(NO_DEVICE);
    note_unidentified(node, verdict);
    drivers::judge(node, verdict);
    if !node.gpus.iter().any(|gpu| gpu.is_of(AMD)) {
        return;
    }
    let answers = [amdsmi::gpu::KIND, hsa_agent::KIND, hip_device::KIND].map(Kind::all);
    let runtimes = [Layer::Smi, Layer::Hsa, Layer::Hip].into_iter().zip(&answers);
    let seen = runtimes
        .clone()
        .fold(node.facts.layers(), |seen, (it, answer)| seen.with(it, &answer.objects));
    let gpus = Gpus::of(seen);

    for (layer, fault) in
        [(Layer::Kfd, &None)].into_iter().chain(runtimes.map(|(it, a)| (it, &a.fault)))
    {
        match fault {
            Some(fault) if fault.cause == Cause::NoLibrary => continue,
            Some(fault) => {
                verdict.unknown(layer.title(), &fault.message);
                continue;
            }
            None => verdict.ok(layer.title(), "all agree"),
        }
        for missing in gpus.missing_from(layer) {
            let is_watched = |address: &PciAddress| {
                node.gpus.iter().any(|gpu| gpu.address == Some(address.first_function()))
            };
            let addresses = Vec::from_iter(missing.addresses.into_iter().filter(is_watched));
            let named = some_of(&Vec::from_iter(addresses.iter().map(ToString::to_string)));
            let subject = Subject::at(format!("GPU {named}"), addresses);
            let observed = format!("{} does not see it", layer.title());
            match missing.blame {
                _ if subject.addresses.is_empty() => {}
                Blame::Caller => {}
                Blame::Either => verdict.unknown(subject, format!("{observed}: {}", missing.cause)),
                Blame::Node => verdict.problem(
                    Status::Fail,
                    subject,
                    observed,
                    "every layer sees it",
                    missing.cause,
                ),
            }
        }
    }
}
