//! How a GPU is doing: its heat, power, clocks and PCIe link.

use std::ops::RangeInclusive;

use super::{
    Gpu, abi,
    ffi::{self, Device},
    or_if_unsupported, unsigned,
};
use crate::{
    model::{BitSet, Choice, Object, Reading, Reason, kind},
    sources::system::known,
};

/// In degrees. A limit outside this is a margin, or nothing.
const REAL_LIMITS: RangeInclusive<u64> = 40..=150;

kind! {
    /// How an `nvml-gpu` is doing. From Ada on, the limits that count are margins: they fall as the GPU heats up.
    STATUS = "nvml-status", since "1.1", fn rows(device: &Device, fields: Fields, busy: Reading<[u32; 2]>) {
        /// What the driver asks for: `none`, `reset`, `reboot`, `drain peers`, `drain and reset` and others.
        recovery_action: Choice as abi::RECOVERY_ACTIONS, State = fields.recovery_action.map(|it| Choice::of(it, abi::RECOVERY_ACTIONS));
        /// The chip's temperature.
        temperature: i64 ["°C"], State + Drifts = device.number_by(ffi::TEMPERATURE, [abi::NVML_TEMPERATURE_GPU]).map(|it| (it as i32).into());
        /// The GPU's maximum operating temperature.
        max_temperature: i64 ["°C"], Configuration = limit(device, abi::NVML_TEMPERATURE_THRESHOLD_GPU_MAX);
        /// Where the hardware slows it down.
        slowdown_temperature: i64 ["°C"], Configuration = limit(device, abi::NVML_TEMPERATURE_THRESHOLD_SLOWDOWN);
        /// Where it shuts down.
        shutdown_temperature: i64 ["°C"], Configuration = limit(device, abi::NVML_TEMPERATURE_THRESHOLD_SHUTDOWN);
        /// The memory's temperature.
        memory_temperature: i64 ["°C"], State + Drifts = fields.memory_temperature.and_then(|it| known(it, &[0]));
        /// The highest at which the memory is meant to run.
        max_memory_temperature: i64 ["°C"], Configuration = limit(device, abi::NVML_TEMPERATURE_THRESHOLD_MEM_MAX);
        /// How much hotter it may get. `nvidia-smi` calls this T.Limit.
        margin: i64 ["°C"], State + Drifts = device.get(ffi::MARGIN).map(|it| it.marginTemperature.into());
        /// The least margin at which it is meant to run.
        min_margin: i64 ["°C"], Configuration = fields.min_margin;
        /// The margin at which the hardware slows it down.
        slowdown_margin: i64 ["°C"], Configuration = fields.slowdown_margin;
        /// The margin at which it shuts down.
        shutdown_margin: i64 ["°C"], Configuration = fields.shutdown_margin;
        /// For how much of the last sample, of at most a second, a kernel ran. MIG hides it.
        utilization: u64 ["%"], State + Drifts = busy.clone().map(|[gpu, _]| gpu.into());
        /// For how much of it the memory was read or written.
        memory_utilization: u64 ["%"], State + Drifts = busy.map(|[_, memory]| memory.into());
        /// The power that it draws.
        power: f64 ["W"], State + Drifts = watts(device.number(ffi::POWER));
        /// The GPU's power limit.
        power_limit: f64 ["W"], Configuration = watts(device.number(ffi::POWER_LIMIT));
        /// That limit as it was shipped.
        default_power_limit: f64 ["W"], Configuration = watts(device.number(ffi::DEFAULT_POWER_LIMIT));
        /// Its multiprocessors' clock.
        clock: u64 ["MHz"], State + Drifts = device.number_by(ffi::CLOCK, [abi::NVML_CLOCK_SM]);
        /// The highest that this can be.
        max_clock: u64 ["MHz"], Configuration = device.number_by(ffi::MAX_CLOCK, [abi::NVML_CLOCK_SM]);
        /// Its memory's clock.
        memory_clock: u64 ["MHz"], State + Drifts = device.number_by(ffi::CLOCK, [abi::NVML_CLOCK_MEM]);
        /// The highest that this can be.
        max_memory_clock: u64 ["MHz"], Configuration = device.number_by(ffi::MAX_CLOCK, [abi::NVML_CLOCK_MEM]);
        /// The clock that it is set to run programs at.
        application_clock: u64 ["MHz"], Configuration = device.number_by(ffi::APPLICATION_CLOCK, [abi::NVML_CLOCK_SM]);
        /// The same for its memory.
        application_memory_clock: u64 ["MHz"], Configuration = device.number_by(ffi::APPLICATION_CLOCK, [abi::NVML_CLOCK_MEM]);
        /// How long the driver has slowed it for heat, since the driver loaded.
        thermal_slowdown_time: u64 ["ms"], Counter = milliseconds(fields.thermal_slowdown);
        /// How long the hardware has.
        hardware_thermal_slowdown_time: u64 ["ms"], Counter = milliseconds(fields.hardware_thermal_slowdown);
        /// How long the board's power brake has.
        power_brake_time: u64 ["ms"], Counter = milliseconds(fields.power_brake);
        /// Why its clocks are held down, such as `idle`, `power cap` or `power brake`.
        clock_reasons: BitSet as abi::CLOCK_REASONS, State + Drifts = clock_reasons(device);
        /// The lanes that its PCIe link uses. In a virtual machine this is still the real link.
        link_width: u64 ["lanes"], State = positive(device.number(ffi::PCIE_WIDTH));
        /// The lanes that it has.
        max_link_width: u64 ["lanes"], Configuration = positive(device.number(ffi::MAX_PCIE_WIDTH));
        /// The PCIe generation that the link runs at. An idle GPU lowers it.
        link_generation: u64, State + Drifts = positive(device.number(ffi::PCIE_GENERATION));
        /// The highest that the GPU and the machine can both do.
        max_link_generation: u64, Configuration = positive(device.number(ffi::MAX_PCIE_GENERATION));
        /// Packets sent again on the link.
        link_replays: u64, Counter = or_if_unsupported(device.number(ffi::PCIE_REPLAYS), || fields.link_replays);
        /// What this read or an earlier one has run into: `none`, `lost`, `hung`, `needs reset` or `broken`.
        trouble: Choice, State = Ok(device.trouble().choice());
    }
}

/// What NVML gives only by field id.
struct Fields {
    recovery_action: Reading<u64>,
    link_replays: Reading<u64>,
    memory_temperature: Reading<i64>,
    min_margin: Reading<i64>,
    slowdown_margin: Reading<i64>,
    shutdown_margin: Reading<i64>,
    thermal_slowdown: Reading<i128>,
    hardware_thermal_slowdown: Reading<i128>,
    power_brake: Reading<i128>,
}

pub(super) fn read(gpu: &Gpu) -> Vec<Object> {
    let [
        action,
        replays,
        memory,
        least,
        slowdown,
        shutdown,
        heat,
        older_heat,
        hardware_thermal_slowdown,
        power_brake,
    ] = gpu.device.fields([
        abi::NVML_FI_DEV_GET_GPU_RECOVERY_ACTION,
        abi::NVML_FI_DEV_PCIE_REPLAY_COUNTER,
        abi::NVML_FI_DEV_MEMORY_TEMP,
        abi::NVML_FI_DEV_TEMPERATURE_GPU_MAX_TLIMIT,
        abi::NVML_FI_DEV_TEMPERATURE_SLOWDOWN_TLIMIT,
        abi::NVML_FI_DEV_TEMPERATURE_SHUTDOWN_TLIMIT,
        abi::NVML_FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN,
        abi::NVML_FI_DEV_PERF_POLICY_THERMAL,
        abi::NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN,
        abi::NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN,
    ]);
    // A negative one keeps its bits in an unsigned field.
    let degrees = |field: Reading<i128>| field.map(|it| (it as i32).into());
    let fields = Fields {
        recovery_action: or_if_unsupported(unsigned(action), || older_recovery_action(&gpu.device)),
        link_replays: unsigned(replays),
        memory_temperature: degrees(memory),
        min_margin: degrees(least),
        slowdown_margin: degrees(slowdown),
        shutdown_margin: degrees(shutdown),
        thermal_slowdown: or_if_unsupported(heat, || older_heat),
        hardware_thermal_slowdown,
        power_brake,
    };
    let busy = gpu.device.get(ffi::UTILIZATION).map(|it| [it.gpu, it.memory]);
    gpu.detail(&STATUS, rows(&gpu.device, fields, busy))
}

/// Driver 550 has two flags instead.
fn older_recovery_action(device: &Device) -> Reading<u64> {
    let [reset, drain] =
        device.fields([abi::NVML_FI_DEV_RESET_STATUS, abi::NVML_FI_DEV_DRAIN_AND_RESET_STATUS]);
    Ok(u64::from(match (reset?, drain) {
        (1.., _) => abi::NVML_GPU_RECOVERY_ACTION_GPU_RESET,
        (_, Ok(1..)) => abi::NVML_GPU_RECOVERY_ACTION_DRAIN_AND_RESET,
        _ => abi::NVML_GPU_RECOVERY_ACTION_NONE,
    }))
}

fn limit(device: &Device, threshold: u32) -> Reading<i64> {
    let degrees = device.number_by(ffi::TEMPERATURE_LIMIT, [threshold])?;
    let real = REAL_LIMITS.contains(&degrees).then_some(degrees as i64);
    real.ok_or_else(|| Reason::Unknown.because("NVML gives no temperature for it"))
}

fn clock_reasons(device: &Device) -> Reading<BitSet> {
    let older = || device.number_by(ffi::OLD_CLOCK_REASONS, []);
    Ok(BitSet::of(
        or_if_unsupported(device.number_by(ffi::CLOCK_REASONS, []), older)?,
        abi::CLOCK_REASONS,
    ))
}

fn milliseconds(nanoseconds: Reading<i128>) -> Reading<u64> {
    Ok(unsigned(nanoseconds)? / 1_000_000)
}

fn watts(milliwatts: Reading<u64>) -> Reading<f64> {
    Ok(milliwatts? as f64 / 1000.0)
}

fn positive(number: Reading<u64>) -> Reading<u64> {
    known(number?, &[0])
}
