//! **Warns** if automatic NUMA balancing is on. The check never fails, because only some products need it off.
//!
//! **Ignores** nodes with no GPU.
//!
//! **Codes:** `on`.

use crate::prelude::*;

pub const CHECK: Check = Check::new("numa-balancing", "automatic NUMA balancing off", judge);

/// Only some products require it, so it never fails.
fn judge(node: &Node, verdict: &mut Verdict) {
    if node.gpus.is_empty() {
        return verdict.skip(NO_GPU);
    }
    let (subject, settings) = ("kernel.numa_balancing", node.facts.kernel.as_ref());
    let is_not_built_in = settings.is_some_and(|it| {
        let absence = it.absence(kernel::NUMA_BALANCING);
        it.get(kernel::CPU_MODEL).and(absence).is_some_and(|it| it.reason == Reason::Unsupported)
            && it.get(kernel::BOOT_ID).is_some()
    });
    match settings.and_then(|it| it.get(kernel::NUMA_BALANCING)) {
        Some(0) => verdict.ok(subject, "off"),
        Some(mode) => verdict
            .problem("on", Warn, subject)
            .saw(mode, 0)
            .advise("run: sysctl kernel.numa_balancing=0"),
        None if is_not_built_in => verdict.ok(subject, "this kernel has none"),
        None => verdict.lacks(subject, settings, kernel::NUMA_BALANCING),
    }
}

#[test]
fn balancing_warns() {
    h100().with(kernel::KIND, kernel::NUMA_BALANCING, 1).gives(&CHECK, "warn on");
}
