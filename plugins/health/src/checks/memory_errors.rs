//! **Fails** if the kernel's EDAC driver has counted an uncorrectable error in the node's main memory since the boot. With
//! `--since`, only errors after the baseline count. The finding names the memory module if the kernel does.
//!
//! **Warns** if one module's corrected errors rise faster than the [threshold](profiles.md#thresholds) `memory-corrected`.
//! With no baseline, it goes by their average since the boot.
//!
//! **Codes:** `uncorrectable`, `memory-corrected`.

use crate::prelude::*;

pub const CHECK: Check =
    Check::new("memory-errors", "no uncorrectable error in the node's memory", judge)
        .lasting(|_| Lifetime::Counted)
        .of_hardware(|_| true);

fn judge(node: &Node, verdict: &mut Verdict) {
    let controllers = verdict.all_later(memory_controller::KIND);
    if controllers.is_empty() {
        return verdict.skip("no EDAC driver watches the memory");
    }
    let modules = Children::from(memory_module::KIND.all().objects);
    let baseline = Baseline::since(Since::Faults, node);
    let new_errors = |it: &Object| {
        counters::new_errors(baseline.as_ref(), it, memory_controller::UNCORRECTABLE.name)
    };
    for controller in &controllers {
        let name =
            format!("memory controller {}", shown(controller.get(memory_controller::NUMBER)));
        match new_errors(controller) {
            Some((0, since)) => verdict.ok(&*name, format!("none {since}")),
            Some((count, since)) => {
                let ill = modules
                    .of(controller)
                    .iter()
                    .filter(|it| new_errors(it).is_some_and(|(count, _)| count > 0));
                let labels = Vec::from_iter(ill.map(|it| shown(it.get(memory_module::LABEL))));
                let name = if labels.is_empty() {
                    name
                } else {
                    format!("memory module {}", some_of(&labels))
                };
                let observed = format!("{} {since}", counted(count, "uncorrectable error"));
                verdict
                    .problem("uncorrectable", Fail, &*name)
                    .saw(observed, "none")
                    .advise("drain the node, and replace the module");
            }
            None => verdict.lacks(&*name, Some(controller), memory_controller::UNCORRECTABLE),
        }
    }
    storms(&controllers, &modules, node, verdict);
}

/// A few corrected errors are routine. Those that no module accounts for are their controller's.
fn storms(controllers: &[Object], modules: &Children, node: &Node, verdict: &mut Verdict) {
    let Some(baseline) = Baseline::since_then_or_the_boot(node) else { return };
    let excess = |it: &Object| {
        baseline.excess(it, memory_module::CORRECTABLE.name, limits::MEMORY_CORRECTED)
    };
    for controller in controllers {
        let own = modules.of(controller);
        let of_module = |it: &Object| {
            Some((format!("memory module {}", shown(it.get(memory_module::LABEL))), excess(it)?))
        };
        let mut storms = Vec::from_iter(own.iter().filter_map(of_module));
        let in_modules = own
            .iter()
            .filter_map(|it| it.get(memory_module::CORRECTABLE))
            .fold(0, u64::saturating_add);
        if storms.is_empty()
            && controller.get(memory_controller::CORRECTABLE) > Some(in_modules.saturating_mul(2))
        {
            let name =
                format!("memory controller {}", shown(controller.get(memory_controller::NUMBER)));
            storms.extend(excess(controller).map(|it| (name, it)));
        }
        for (name, excess) in storms {
            counters::report(
                &[excess],
                &Subject::from(&*name),
                "replace the module before it fails",
                verdict,
            );
        }
    }
}

#[test]
fn an_uncorrectable_error_fails() {
    use memory_controller::{KIND, UNCORRECTABLE};
    h100().with(KIND, UNCORRECTABLE, 1).gives(&CHECK, "fail uncorrectable");
}

#[test]
fn a_storm_of_corrected_errors_warns() {
    use memory_controller::{CORRECTABLE, KIND, UNCORRECTABLE};
    let with = |count| {
        h100().with(KIND, UNCORRECTABLE, 0).with(kernel::KIND, kernel::UPTIME, 36_000).with(
            KIND,
            CORRECTABLE,
            count,
        )
    };
    with(900).gives(&CHECK, "");
    with(1100).gives(&CHECK, "warn memory-corrected");
}
