//! GPUs that are too hot, or that their hardware holds back. Being idle or at the power cap is normal.

use probe_host_sdk::{
    Object,
    catalogue::{
        amdsmi::{gpu_condition, gpu_throttling},
        nvml::nvml_status,
    },
    output::Status::Warn,
};

use super::{NO_GPU, UNREAD_GPUS};
use crate::{
    node::Node,
    readings::{AmdGpu, NvidiaGpu},
    symptoms::Symptoms,
    verdict::Verdict,
};

const EXPECTED: &str = "no slowdown, within its own limits";
const FINE: &str = "none is too hot or throttled";
const COOLING: &str =
    "check the fans, the airflow and the heat sink; if its neighbours are cool, return the card";
const POWER: &str = "check the power supplies and their cables, and the BMC's log";
const EITHER: &str = "check the cooling and the power supplies, and the BMC's log";

pub fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip(if node.gpus.is_empty() { NO_GPU } else { UNREAD_GPUS });
    let throttling = node.amd().throttling(verdict);
    for gpu in node.amd().judged(verdict) {
        amd(gpu, throttling.one_of(gpu.in_smi.as_ref()), verdict);
    }
    for gpu in node.nvidia().judged(verdict) {
        nvidia(gpu, verdict);
    }
}

fn nvidia(gpu: &NvidiaGpu, verdict: &mut Verdict) {
    let (mut symptoms, status) = (Symptoms::default(), &gpu.status);
    let reasons = status.get(nvml_status::CLOCK_REASONS);
    let is_set = |reason: &str| reasons.map(|it| it.names.iter().any(|name| name == reason));
    // The last is also set with either of the hardware's other two, which say more.
    for (reason, advice) in [
        ("power brake", POWER),
        ("hardware thermal slowdown", COOLING),
        ("software thermal slowdown", COOLING),
        ("hardware slowdown", EITHER),
    ] {
        symptoms.add_if(is_set(reason), Warn, reason, advice);
    }
    let degrees = |key| status.get(key);
    // Where a GPU has a margin, its limits in degrees are only left over from older ones.
    match degrees(nvml_status::MARGIN).zip(degrees(nvml_status::MIN_MARGIN)) {
        Some((margin, least)) if margin < least => symptoms.add(
            Warn,
            format!("it is {} C above its maximum", least.abs_diff(margin)),
            COOLING,
        ),
        Some(_) => {}
        None => add_heat(
            &mut symptoms,
            "it",
            degrees(nvml_status::TEMPERATURE),
            degrees(nvml_status::MAX_TEMPERATURE),
        ),
    }
    add_heat(
        &mut symptoms,
        "its memory",
        degrees(nvml_status::MEMORY_TEMPERATURE),
        degrees(nvml_status::MAX_MEMORY_TEMPERATURE),
    );
    let keys = [
        nvml_status::CLOCK_REASONS.name,
        nvml_status::MARGIN.name,
        nvml_status::MIN_MARGIN.name,
        nvml_status::TEMPERATURE.name,
        nvml_status::MAX_TEMPERATURE.name,
        nvml_status::MEMORY_TEMPERATURE.name,
        nvml_status::MAX_MEMORY_TEMPERATURE.name,
    ];
    verdict.could_read(&gpu.name, status.0.as_ref(), &keys);
    match reasons {
        _ if symptoms.report(&gpu.name, EXPECTED, verdict) => {}
        Some(_) => verdict.ok(&gpu.name, FINE),
        None => verdict.skip_part("the driver does not say why a GPU's clocks are low"),
    }
}

fn amd(gpu: &AmdGpu, throttling: Option<&Object>, verdict: &mut Verdict) {
    let (mut symptoms, condition) = (Symptoms::default(), &gpu.condition);
    for (key, cause, advice) in [
        (gpu_throttling::BY_BOARD, "its board", EITHER),
        (gpu_throttling::BY_HEAT, "heat", COOLING),
    ] {
        if let Some(percent @ 1..) = throttling.and_then(|it| it.get(key)) {
            symptoms.add(Warn, format!("{cause} throttles it for {percent}% of the time"), advice);
        }
    }
    let degrees = |key| condition.get(key);
    add_heat(
        &mut symptoms,
        "it",
        degrees(gpu_condition::TEMPERATURE),
        degrees(gpu_condition::MAX_TEMPERATURE),
    );
    add_heat(
        &mut symptoms,
        "its memory",
        degrees(gpu_condition::MEMORY_TEMPERATURE),
        degrees(gpu_condition::MAX_MEMORY_TEMPERATURE),
    );
    let keys = [
        gpu_condition::TEMPERATURE.name,
        gpu_condition::MAX_TEMPERATURE.name,
        gpu_condition::MEMORY_TEMPERATURE.name,
        gpu_condition::MAX_MEMORY_TEMPERATURE.name,
    ];
    verdict.could_read(&gpu.name, condition.0.as_ref(), &keys);
    let keys = [gpu_throttling::BY_BOARD.name, gpu_throttling::BY_HEAT.name];
    verdict.could_read(&gpu.name, throttling, &keys);
    match degrees(gpu_condition::TEMPERATURE) {
        _ if symptoms.report(&gpu.name, EXPECTED, verdict) => {}
        Some(_) => verdict.ok(&gpu.name, FINE),
        None => verdict.skip_part("the driver gives no temperature"),
    }
}

fn add_heat(symptoms: &mut Symptoms, part: &str, now: Option<i64>, most: Option<i64>) {
    if let Some((now, most)) = now.zip(most).filter(|(now, most)| now > most) {
        symptoms.add(Warn, format!("{part} is at {now} C, above its maximum of {most} C"), COOLING);
    }
}
