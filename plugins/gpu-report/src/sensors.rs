//! A GPU's heat, power and clocks, whoever made it. The field names are JSON keys, and so are promises.

use probe_host_sdk::{
    Object,
    catalogue::{amdsmi::gpu_condition, nvml::nvml_status, system::declared_card as own},
};
use serde::Serialize;

use crate::card::get;

#[derive(Serialize)]
pub struct Sensors<'a> {
    /// In degrees Celsius, each with the highest at which it is meant to run.
    pub temperature: Option<i64>,
    pub max_temperature: Option<i64>,
    pub memory_temperature: Option<i64>,
    pub max_memory_temperature: Option<i64>,
    /// How much hotter it may get.
    pub temperature_margin: Option<i64>,
    pub power_watts: Option<f64>,
    pub power_limit_watts: Option<f64>,
    pub clock_mhz: Option<u64>,
    pub max_clock_mhz: Option<u64>,
    pub memory_clock_mhz: Option<u64>,
    pub clock_reasons: Option<&'a [String]>,
    pub utilization_percent: Option<u64>,
    pub memory_utilization_percent: Option<u64>,
}

impl<'a> Sensors<'a> {
    /// From its `nvml-status`, its `gpu-condition` or its `declared-card`.
    pub fn of(
        nvidia: Option<&'a Object>,
        amd: Option<&'a Object>,
        declared: Option<&'a Object>,
    ) -> Self {
        let degrees = |in_nvml, in_smi| get(nvidia, in_nvml).or(get(amd, in_smi));
        Self {
            temperature: degrees(nvml_status::TEMPERATURE, gpu_condition::TEMPERATURE)
                .or(get(declared, own::TEMPERATURE)),
            max_temperature: degrees(nvml_status::MAX_TEMPERATURE, gpu_condition::MAX_TEMPERATURE)
                .or(get(declared, own::MAX_TEMPERATURE)),
            memory_temperature: degrees(
                nvml_status::MEMORY_TEMPERATURE,
                gpu_condition::MEMORY_TEMPERATURE,
            ),
            max_memory_temperature: degrees(
                nvml_status::MAX_MEMORY_TEMPERATURE,
                gpu_condition::MAX_MEMORY_TEMPERATURE,
            ),
            temperature_margin: get(nvidia, nvml_status::MARGIN),
            power_watts: get(nvidia, nvml_status::POWER).or(get(declared, own::POWER)),
            power_limit_watts: get(nvidia, nvml_status::POWER_LIMIT),
            clock_mhz: get(nvidia, nvml_status::CLOCK),
            max_clock_mhz: get(nvidia, nvml_status::MAX_CLOCK),
            memory_clock_mhz: get(nvidia, nvml_status::MEMORY_CLOCK),
            utilization_percent: get(nvidia, nvml_status::UTILIZATION)
                .or(get(amd, gpu_condition::UTILIZATION)),
            memory_utilization_percent: get(nvidia, nvml_status::MEMORY_UTILIZATION)
                .or(get(amd, gpu_condition::MEMORY_UTILIZATION)),
            clock_reasons: get(nvidia, nvml_status::CLOCK_REASONS).map(|it| &it.names[..]),
        }
    }
}
