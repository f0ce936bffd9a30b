//! Finds memory and processors that have gone. It compares the node with the profile's `memory` and `cpus`. With no
//! such key, it goes by the `--since` baseline, or by the most that the [ledger](ledger.md) has seen.
//!
//! **Fails** if the node has fewer CPUs, or less memory. A kernel reserves more or less from boot to boot, so it allows
//! 2%, or 512 MiB if that is more. One module of 32 is 3%.
//!
//! **Warns** if:
//!
//! - The node has more than the profile says.
//! - All its cores are there, and only their second threads have been turned off.
//! - A virtual machine has less than it had, since it may have been resized.
//!
//! **Ignores** the GPUs' memory on a Grace node, which the kernel counts only while the driver is loaded.
//!
//! **Codes:** `less-memory`, `fewer-cpus`, `more-memory`, `more-cpus`.

use probe_host_sdk::{ledger::Marks, sizes};

use crate::prelude::*;

pub const CHECK: Check = Check::new(
    "memory-and-cpus",
    "as much memory and as many CPUs as the profile and the baseline have",
    judge,
)
.lasting(|code| if code.starts_with("more-") { Lifetime::Present } else { Lifetime::Remembered })
.of_hardware(|_| true);

const RESERVED_SHARE: u64 = 50;
const RESERVED_BYTES: u64 = 512 << 20;
const ADVICE: &str = "look in the BMC's log and the BIOS for a part that is disabled. If the change is meant, change the profile or run `probe-host acknowledge`";

fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip("neither a profile nor a baseline gives the node's size");
    let (ledger, profile) = (&node.facts.ledger, node.profile);
    let earlier = Since::Devices.earlier().filter(|_| ledger.terms.is_none()).and_then(Result::ok);
    let then = earlier.map(|it| {
        size_of(node, it.all(platform::KIND).objects.last(), &it.all(numa_node::KIND).objects)
    });
    let then = then.or(ledger.marks().cloned());
    if then.is_none() && profile.memory.is_none() && profile.cpus.is_none() {
        return;
    }
    let (then, (now, answer)) = (then.unwrap_or_default(), present(node));
    let platform = verdict.share(&answer).last();
    let most = ledger.marks().cloned().unwrap_or_default();
    ledger.mark(|it| &mut it.memory, now.memory.max(most.memory));
    ledger.mark(|it| &mut it.cpus, now.cpus.max(most.cpus));
    ledger.mark(|it| &mut it.cores, now.cores.max(most.cores));

    let stated = profile.memory.map(|it| it.0);
    match (now.memory, stated.or(then.memory)) {
        (Some(has), Some(had)) => {
            let allowed = RESERVED_BYTES.max(had / RESERVED_SHARE);
            let (observed, expected) = (sizes::shown(has as f64), sizes::shown(had as f64));
            if has.saturating_add(allowed) < had {
                verdict
                    .problem(
                        "less-memory",
                        fail_if(stated.is_some() || !node.may_be_a_guest()),
                        "memory",
                    )
                    .saw(observed, expected)
                    .advise(ADVICE);
            } else if stated.is_some() && has > had.saturating_add(allowed) {
                verdict
                    .problem("more-memory", Warn, "memory")
                    .saw(observed, expected)
                    .advise("check that the profile is meant for this node");
            } else {
                verdict.ok("memory", format!("{observed} of memory"));
            }
        }
        (None, Some(_)) if platform.is_some() => {
            verdict.lacks("memory", platform, platform::MEMORY)
        }
        _ => {}
    }
    match (now.cpus, profile.cpus.or(then.cpus)) {
        (Some(has), Some(had)) if has < had => {
            let has_lost_only_threads =
                now.cores == Some(has) && then.cores.map_or(had == 2 * has, |it| it == has);
            let is_sure =
                !has_lost_only_threads && (profile.cpus.is_some() || !node.may_be_a_guest());
            verdict.problem("fewer-cpus", fail_if(is_sure), "CPUs").saw(has, had).advise(ADVICE);
        }
        (Some(has), Some(had)) if has > had && profile.cpus.is_some() => {
            verdict
                .problem("more-cpus", Warn, "CPUs")
                .saw(has, had)
                .advise("check that the profile is meant for this node");
        }
        (Some(has), Some(_)) => verdict.ok("CPUs", counted(has, "CPU")),
        (None, Some(_)) if platform.is_some() => verdict.lacks("CPUs", platform, platform::CPUS),
        _ => {}
    }
}

/// With the answer that it comes from.
pub fn present(node: &Node) -> (Marks, Answer) {
    let answer = platform::KIND.all();
    (size_of(node, answer.objects.last(), &node.facts.numa_nodes), answer)
}

/// A person has said that the node is right as it is.
pub fn accept(node: &Node) {
    let (Marks { memory, cpus, cores, .. }, ledger) = (present(node).0, &node.facts.ledger);
    let moved = ledger.new_marks.take();
    ledger.new_marks.replace(Marks { memory, cpus, cores, ..moved });
}

fn size_of(node: &Node, platform: Option<&Object>, numa_nodes: &[Object]) -> Marks {
    let [all, cpus, cores] =
        [platform::MEMORY, platform::CPUS, platform::CORES].map(|key| platform?.get(key));
    let with_cpus =
        numa_nodes.iter().filter(|it| it.get(numa_node::CPUS).is_some_and(|it| !it.is_empty()));
    let is_grace = node.tree.iter().any(|(address, _)| node.is_below_grace(address));
    let own = is_grace.then(|| {
        with_cpus
            .map(|it| it.get(numa_node::MEMORY))
            .try_fold(0, |sum: u64, it| sum.checked_add(it?))
    });
    Marks { memory: own.map_or(all, |it| it.filter(|it| *it > 0)), cpus, cores, ..Marks::default() }
}

#[test]
fn one_module_of_32_shows_and_a_kernels_reserve_does_not() {
    let with = |gibibytes: u64| {
        h100().with_profile("memory = '2 TiB'").with(
            platform::KIND,
            platform::MEMORY,
            gibibytes << 30,
        )
    };
    with(2048 - 64).gives(&CHECK, "fail less-memory");
    with(2048 - 33).gives(&CHECK, "");
}
