//! **Fails** if the kernel's EDAC driver has counted an uncorrectable error in the node's main memory since the boot. With
//! `--since`, only errors after the baseline count. The finding names the memory module if the kernel does.
//!
//! **Ignores** corrected errors.
//!
//! **Codes:** `uncorrectable`.

use crate::prelude::*;

pub const CHECK: Check =
    Check::new("memory-errors", "no uncorrectable error in the node's memory", judge)
        .lasting(|_| Lifetime::Counted)
        .of_hardware(|_| true);

/// Corrected errors are routine.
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
}

#[test]
fn an_uncorrectable_error_fails() {
    use memory_controller::{KIND, UNCORRECTABLE};
    h100().with(KIND, UNCORRECTABLE, 1).gives(&CHECK, "fail uncorrectable");
}
