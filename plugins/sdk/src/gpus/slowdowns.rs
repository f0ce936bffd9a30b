//! What holds a GPU back, other than being idle or at its power cap.

use crate::{
    Object,
    catalogue::{amdsmi::gpu_throttling, nvml::nvml_status},
    value::Unsigned,
};

/// Where to look for the cause.
#[derive(Clone, Copy)]
pub enum Brake {
    /// The cooling.
    Heat,
    /// The power supplies.
    Power,
    /// The hardware does not say which.
    Either,
}

impl Brake {
    /// The next step.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Heat => {
                "check the fans, the airflow and the heat sink; if its neighbours are cool, return the card"
            }
            Self::Power => "check the power supplies and their cables, and the BMC's log",
            Self::Either => "check the cooling and the power supplies, and the BMC's log",
        }
    }
}

/// Those that an `nvml-status` or a `gpu-throttling` shows, each in words.
pub fn slowdowns(object: &Object) -> Vec<(Brake, String)> {
    use nvml_status::clock_reasons::*;
    // The last is also set with either of the hardware's other two, which say more.
    let of_nvidia = [
        (Brake::Power, POWER_BRAKE),
        (Brake::Heat, HARDWARE_THERMAL_SLOWDOWN),
        (Brake::Heat, SOFTWARE_THERMAL_SLOWDOWN),
        (Brake::Either, HARDWARE_SLOWDOWN),
    ];
    let is_set = |reason: &str| {
        object
            .get(nvml_status::CLOCK_REASONS)
            .is_some_and(|it| it.names.iter().any(|it| it == reason))
    };
    let of_amd = [
        (gpu_throttling::BY_BOARD, "its board", Brake::Either),
        (gpu_throttling::BY_HEAT, "heat", Brake::Heat),
    ];
    let share = |(key, cause, brake)| {
        let percent = object.get::<Unsigned>(key).filter(|&it| it > 0)?;
        Some((brake, format!("{cause} throttles it for {percent}% of the time")))
    };
    let reasons =
        of_nvidia.into_iter().filter(|it| is_set(it.1)).map(|(brake, it)| (brake, it.into()));
    reasons.chain(of_amd.into_iter().filter_map(share)).collect()
}
