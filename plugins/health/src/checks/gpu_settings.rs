//! **Warns** if a GPU's power limit, or the clocks that it is set to run programs at, are more than 2% below what most
//! identical GPUs have. A job runs at the pace of its slowest GPU.
//!
//! **Ignores** the clocks that a GPU runs at now, which are low when it is idle. It also ignores the set clocks of a
//! GPU that a process is using, since a job may choose its own.
//!
//! **Codes:** `low-power-limit`, `low-clocks`.

use crate::{prelude::*, reading::Settings};

pub const CHECK: Check =
    Check::new("gpu-settings", "the same power limit and clocks on identical GPUs", judge);

const LEAST_SHARE: f64 = 0.98;
const POWER: &str = "set it as on the others, with `nvidia-smi -pl` or `amd-smi set --power-cap`; if it is so already, check its power cables";
const CLOCKS: &str = "set them as on the others, or reset them with `nvidia-smi -rac`";

/// Its code, its words, its unit, its advice, and its value.
type Setting =
    (&'static str, &'static str, &'static str, &'static str, fn(&Settings) -> Option<f64>);

const SETTINGS: [Setting; 3] = [
    ("low-power-limit", "power limit", "W", POWER, |it| it.power_limit.get()),
    ("low-clocks", "set clock", "MHz", CLOCKS, |it| {
        Some(it.clock.get().filter(|_| !is_in_use(it))? as f64)
    }),
    ("low-clocks", "set memory clock", "MHz", CLOCKS, |it| {
        Some(it.memory_clock.get().filter(|_| !is_in_use(it))? as f64)
    }),
];

fn is_in_use(it: &Settings) -> bool {
    it.processes.get() > Some(0)
}

fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip(if node.gpus.is_empty() {
        NO_GPU
    } else {
        "no two identical GPUs give their settings"
    });
    for (library, gpu) in node.judged(Topic::Settings, verdict) {
        let (like, it) = (library.like(gpu), &gpu.settings);
        let (mut symptoms, mut is_compared) = (Symptoms::default(), false);
        for (code, words, unit, advice, value_of) in SETTINGS {
            let all = Vec::from_iter(like.iter().filter_map(|it| value_of(&it.settings)));
            let Some((own, (usual, _))) = value_of(it).zip(usual(&all)).filter(|_| all.len() > 1)
            else {
                continue;
            };
            is_compared = true;
            if own < usual * LEAST_SHARE {
                symptoms.add(
                    code,
                    Warn,
                    format!("its {words} is {own} {unit}, where others have {usual} {unit}"),
                    advice,
                );
            }
        }
        if like.len() > 1 {
            gpu.needs(&[&it.power_limit, &it.clock, &it.memory_clock], verdict);
        }
        if !symptoms.report(&gpu.name, "as on identical GPUs", verdict) && is_compared {
            verdict.ok(&gpu.name, "as on identical GPUs");
        }
    }
}

#[test]
fn a_low_limit_warns_and_a_low_clock_of_the_moment_does_not() {
    h100()
        .with(nvml_status::KIND, nvml_status::POWER_LIMIT, 350.0)
        .gives(&CHECK, "warn low-power-limit");
    h100().with(nvml_status::KIND, nvml_status::CLOCK, 1).gives(&CHECK, "");
}
