//! Finds GPUs that are throttled. With no baseline it sees only the present moment, so run it under load to find poor cooling.
//!
//! **Warns** if:
//!
//! - A GPU reports a hardware slowdown, a thermal slowdown or a power brake. AMD GPUs report slowdowns from MI300 and
//!   ROCm 7 on.
//! - Heat or a power brake has slowed an NVIDIA GPU since the baseline, for longer than the
//!   [threshold](profiles.md#thresholds) `slowdown-time`.
//! - A GPU or its memory is above its own maximum temperature.
//!
//! **Ignores** a GPU whose clocks are low because it is idle or at its power cap.
//!
//! **Codes:** `throttled`, `too-hot`, `slowdown-time`.

use crate::{prelude::*, reading::Brake};

pub const CHECK: Check =
    Check::new("gpu-slowdown", "no GPU too hot, or throttled by its hardware", judge);

const EXPECTED: &str = "no slowdown, within its own limits";
const FINE: &str = "none is too hot or throttled";

fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip(if node.gpus.is_empty() { NO_GPU } else { UNREAD_GPUS });
    let baseline = Baseline::since(Since::Rates, node);
    for (library, gpu) in node.judged(Topic::Heat, verdict) {
        let mut symptoms = Symptoms::default();
        let slowdowns = library.slowdowns(gpu, verdict);
        for (brake, observed) in slowdowns.iter().flatten() {
            symptoms.add("throttled", Warn, observed, brake.advice());
        }
        too_hot(gpu)
            .for_each(|observed| symptoms.add("too-hot", Warn, observed, Brake::Heat.advice()));
        let past = gpu.heat.slowdown_times.iter().find_map(|(brake, it)| {
            Some((*brake, baseline.as_ref()?.excess(it.object?, it.key, limits::SLOWDOWN_TIME)?))
        });
        if let Some((brake, it)) = &past {
            let cause = if matches!(brake, Brake::Power) { "a power brake" } else { "heat" };
            let observed = format!(
                "{cause} has slowed it for {} since the baseline",
                counters::span(it.rise / 1000)
            );
            symptoms.add(it.code, it.status, observed, brake.advice());
        }
        for [now, limit] in [&gpu.heat.margin, &gpu.heat.chip, &gpu.heat.memory] {
            gpu.needs(&[now, limit], verdict);
        }
        match slowdowns {
            _ if symptoms.report(&gpu.name, EXPECTED, verdict) => {
                past.iter().for_each(|it| verdict.rests_on(it.1.total))
            }
            Ok(_) => verdict.ok(&gpu.name, FINE),
            Err(why) => verdict.skip_part(why),
        }
    }
}

fn too_hot(Gpu { heat, .. }: &Gpu) -> impl Iterator<Item = String> {
    let [margin, chip, memory] =
        [heat.margin, heat.chip, heat.memory].map(|it| it[0].get().zip(it[1].get()));
    let above = |part, degrees: Option<(i64, i64)>| {
        let (now, most) = degrees.filter(|(now, most)| now > most)?;
        Some(format!("{part} is at {now} C, above its maximum of {most} C"))
    };
    // Where a GPU has a margin, its limits in degrees are only left over from older ones.
    let own = margin.map_or(above("it", chip), |(now, least)| {
        (now < least).then(|| format!("it is {} C above its maximum", least.abs_diff(now)))
    });
    own.into_iter().chain(above("its memory", memory))
}

#[test]
fn a_gpu_with_no_margin_left_warns() {
    h100().with(nvml_status::KIND, nvml_status::MARGIN, -20).gives(&CHECK, "warn too-hot");
}
