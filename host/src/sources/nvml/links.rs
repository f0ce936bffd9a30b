//! A GPU's NVLinks, the fabric that they join, and its links to a Grace CPU.

use super::{
    Gpu, abi, address,
    ffi::{self, Device},
    or_if_unsupported,
    status::{STATUSES, Trouble},
    unsigned,
};
use crate::{
    model::{Absence, Choice, Object, Reading, Reason, kind},
    sources::system::known,
};

kind! {
    /// One NVLink of an `nvml-gpu`. Under MIG there are none, or all read as down.
    LINK = "nvml-link", since "1.1", named ["{} NVLink {number}"], fn link_rows(
        device: &Device,
        number: u32,
        state: Reading<Choice>,
        speed: Reading<i128>,
        symbol_errors: Reading<i128>
    ) {
        /// Its number on its GPU.
        number: u64, Configuration = Ok(number.into());
        /// Whether it can carry traffic. One that sleeps to save power can.
        is_up: bool, State = state.clone().map(|it| matches!(it.name.as_deref(), Some("active" | "asleep")));
        /// `active`, `inactive`, `asleep` or `traffic disabled`.
        state: Choice, State + Drifts = state;
        /// What it carries each way.
        speed: u64 ["MB/s"], Configuration = unsigned(speed).and_then(|it| known(it, &[0]));
        /// The share of its bits that arrive wrong, after correction. From Blackwell on.
        symbol_error_rate: f64, State + Drifts = unsigned(symbol_errors).map(error_rate);
        /// What is at its other end: `GPU`, `switch` or `CPU`.
        peer_type: Choice as abi::PEER_TYPES, Configuration = device.number_by(ffi::PEER_TYPE, [number]).map(|it| Choice::of(it, abi::PEER_TYPES));
        /// That device's PCI address. A switch in another tray, or one that a hypervisor hides, has none.
        peer_address: String, Configuration = device.get_by(ffi::PEER_PCI, [number]).and_then(|it| address(&it)).map(|it| it.to_string());
    }
}

kind! {
    /// The errors of an `nvml-link`, since the driver loaded.
    ERRORS = "nvml-link-errors", since "1.1", fn error_rows(counts: &[Reading<i128>]) {
        /// Packets that were sent again. Before Blackwell.
        replays: u64, Counter = unsigned(counts[0].clone());
        /// Times that the link was trained again.
        recoveries: u64, Counter = unsigned(or_if_unsupported(counts[1].clone(), || counts[2].clone()));
        /// Packets that arrived damaged.
        receive_errors: u64, Counter = unsigned(or_if_unsupported(counts[3].clone(), || counts[4].clone()));
    }
}

/// Blackwell has the second of each pair in place of the first.
const ERROR_FIELDS: [u32; 5] = [
    abi::NVML_FI_DEV_NVLINK_ERROR_DL_REPLAY,
    abi::NVML_FI_DEV_NVLINK_ERROR_DL_RECOVERY,
    abi::NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS,
    abi::NVML_FI_DEV_NVLINK_ERROR_DL_CRC,
    abi::NVML_FI_DEV_NVLINK_COUNT_RCV_ERRORS,
];

kind! {
    /// How an `nvml-gpu` is joined to NVSwitches, and to a Grace CPU. Only Hopper and later have a state.
    FABRIC = "nvml-fabric", since "1.1", fn fabric_rows(
        device: &Device,
        joining: &Reading<Joining>,
        links_to_switches: Reading<i128>,
        c2c_links: &Reading<Vec<C2cLink>>
    ) {
        /// Its NVLinks to switches. One that is down may still be counted.
        links_to_switches: u64, State = unsigned(links_to_switches);
        /// How far it has got in joining the fabric: `not started`, `in progress` or `completed`.
        state: Choice as abi::FABRIC_STATES, State = joining.clone().map(|it| Choice::of(it.state, abi::FABRIC_STATES));
        /// How that ended: `success`, or an error.
        outcome: Choice, State = completed(joining).map(|it| outcome(it.status));
        /// GPUs with the same cluster and clique reach each other over NVLink. A lone node has zeros.
        cluster_uuid: String, Identity = completed(joining).map(|it| uuid(it.cluster));
        /// Its part of that cluster.
        clique: u64, Identity = completed(joining).and_then(|it| known(it.clique.into(), &[u32::MAX.into()]));
        /// Any of `degraded bandwidth`, `route recovery`, `unhealthy route`, `timeout recovery` and `wrong configuration`.
        problems: Vec<String> as PROBLEMS, State = completed(joining).and_then(|it| problems(it.health));
        /// Whether it reaches the CPU over C2C, and not over PCIe.
        c2c_mode: bool, Configuration = or_if_unsupported(
            device.get(ffi::C2C_MODE).map(|it| it.isC2cEnabled != 0),
            || c2c_links.clone().map(|links| !links.is_empty())
        );
        /// Its C2C links.
        c2c_links: u64, Configuration = c2c_links.clone().map(|links| links.len() as u64);
        /// Those that are up.
        c2c_links_up: u64, State = c2c_links.clone().and_then(|links| links.into_iter().map(|it| it.is_up.map(u64::from)).sum());
        /// What the fastest of them carries.
        c2c_speed: u64 ["MB/s"], Configuration = c2c_links.clone().and_then(|links| {
            known(links.into_iter().filter_map(|it| it.speed.ok()).max().unwrap_or_default(), &[0])
        });
    }
}

#[derive(Clone, Copy)]
struct Joining {
    state: u8,
    status: u32,
    cluster: [u8; 16],
    clique: u32,
    /// 0 says nothing.
    health: u32,
}

#[derive(Clone)]
struct C2cLink {
    is_up: Reading<bool>,
    speed: Reading<u64>,
}

pub(super) fn links(gpu: &Gpu) -> Vec<Object> {
    let (id, states) = (gpu.id(), states(&gpu.device));
    let ids = [abi::NVML_FI_DEV_NVLINK_GET_SPEED, abi::NVML_FI_DEV_NVLINK_COUNT_SYMBOL_BER];
    let fields = gpu.device.scoped_fields(states.iter().flat_map(|it| ids.map(|id| (id, it.0))));
    let link = |((number, state), fields): ((u32, Reading<u64>), &[Reading<i128>])| {
        let state = state.map(|it| Choice::of(it, abi::LINK_STATES));
        let rows = link_rows(&gpu.device, number, state, fields[0].clone(), fields[1].clone());
        LINK.object(link_id(gpu, number), Some(&id), rows)
    };
    states.into_iter().zip(fields.chunks(ids.len())).map(link).collect()
}

/// A digit, and a negative power of ten. A link with no errors has the least that these can say.
fn error_rate(field: u64) -> f64 {
    let mantissa =
        field as u32 >> abi::NVML_NVLINK_BER_MANTISSA_SHIFT & abi::NVML_NVLINK_BER_MANTISSA_WIDTH;
    match field as u32 & abi::NVML_NVLINK_BER_EXP_WIDTH {
        abi::NVML_NVLINK_BER_EXP_WIDTH => 0.0,
        exponent => f64::from(mantissa) / 10f64.powi(exponent as i32),
    }
}

pub(super) fn errors(gpu: &Gpu) -> Vec<Object> {
    let states = states(&gpu.device);
    let counts =
        gpu.device.scoped_fields(states.iter().flat_map(|it| ERROR_FIELDS.map(|id| (id, it.0))));
    let links = states.iter().zip(counts.chunks(ERROR_FIELDS.len()));
    links.map(|(it, counts)| ERRORS.detail_of(&link_id(gpu, it.0), error_rows(counts))).collect()
}

pub(super) fn fabric(gpu: &Gpu) -> Vec<Object> {
    let device = &gpu.device;
    let [to_switches, c2c] = device
        .fields([abi::NVML_FI_DEV_NVSWITCH_CONNECTED_LINK_COUNT, abi::NVML_FI_DEV_C2C_LINK_COUNT]);
    let c2c_links = c2c.map(|count| c2c_links(device, link_count(count)));
    gpu.detail(&FABRIC, fabric_rows(device, &joining(device), to_switches, &c2c_links))
}

fn link_id(gpu: &Gpu, number: u32) -> String {
    format!("{}/link/{number}", gpu.id())
}

fn link_count(field: i128) -> u32 {
    field.clamp(0, abi::NVML_NVLINK_MAX_LINKS.into()) as u32
}

/// The links that have a state, or whose state could not be read, by their numbers. Those of a GPU with some fused
/// off need not start at 0.
fn states(device: &Device) -> Vec<(u32, Reading<u64>)> {
    let [count] = device.fields([abi::NVML_FI_DEV_NVLINK_LINK_COUNT]);
    let count = count.map_or(abi::NVML_NVLINK_MAX_LINKS, link_count);
    let is_active = |number| device.number_by(ffi::LINK_IS_ACTIVE, [number]);
    let is_a_link = |(_, state): &(u32, Reading<u64>)| {
        // A GPU that is lost has no links to speak of.
        let is_unread = |it: &Absence| it.reason != Reason::Unsupported;
        state.as_ref().err().is_none_or(|it| is_unread(it) && device.trouble() == Trouble::None)
    };
    let state =
        |(number, field)| (number, or_if_unsupported(unsigned(field), || is_active(number)));
    let fields = device.scoped_fields((0..count).map(|it| (abi::NVML_FI_DEV_NVLINK_GET_STATE, it)));
    let mut states = Vec::from_iter((0..).zip(fields).map(state).filter(is_a_link));
    let beyond = (count..abi::NVML_NVLINK_MAX_LINKS).map(|number| (number, is_active(number)));
    states.extend(beyond.filter(is_a_link).take(count as usize - states.len()));
    states
}

fn c2c_links(device: &Device, count: u32) -> Vec<C2cLink> {
    let of_each = |id| device.scoped_fields((0..count).map(|link| (id, link))).into_iter();
    let links = of_each(abi::NVML_FI_DEV_C2C_LINK_GET_STATUS)
        .zip(of_each(abi::NVML_FI_DEV_C2C_LINK_GET_MAX_BW));
    links
        .map(|(status, speed)| C2cLink { is_up: status.map(|it| it != 0), speed: unsigned(speed) })
        .collect()
}

fn joining(device: &Device) -> Reading<Joining> {
    let newer = device.get(ffi::FABRIC).map(|it| Joining {
        state: it.state,
        status: it.status,
        cluster: it.clusterUuid,
        clique: it.cliqueId,
        health: it.healthMask,
    });
    let joining = or_if_unsupported(newer, || {
        let it = device.get(ffi::OLD_FABRIC)?;
        Ok(Joining {
            state: it.state,
            status: it.status,
            cluster: it.clusterUuid,
            clique: it.cliqueId,
            health: 0,
        })
    })?;
    let has_none = match joining.state.into() {
        abi::NVML_GPU_FABRIC_STATE_NOT_SUPPORTED => true,
        abi::NVML_GPU_FABRIC_STATE_COMPLETED => joining.status == abi::NVML_ERROR_NOT_SUPPORTED,
        _ => false,
    };
    if has_none { Err(Reason::Unsupported.because("it is in no fabric")) } else { Ok(joining) }
}

/// Until then the other fields mean nothing.
fn completed(joining: &Reading<Joining>) -> Reading<Joining> {
    let done = Some(joining.clone()?)
        .filter(|it| u32::from(it.state) == abi::NVML_GPU_FABRIC_STATE_COMPLETED);
    done.ok_or_else(|| Reason::Unknown.because("it has not joined the fabric yet"))
}

fn outcome(status: u32) -> Choice {
    let error = STATUSES.iter().find(|row| row.0 == status).map(|row| row.1);
    Choice {
        number: status.into(),
        name: error.or((status == 0).then_some("success")).map(Into::into),
    }
}

fn uuid(bytes: [u8; 16]) -> String {
    let hex = format!("{:032x}", u128::from_be_bytes(bytes));
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}

const PROBLEMS: &[&str] = &[
    "degraded bandwidth",
    "route recovery",
    "unhealthy route",
    "timeout recovery",
    "wrong configuration",
];

fn problems(mask: u32) -> Reading<Vec<String>> {
    let mask = known(mask, &[0])?;
    // These four have one width, and one value for "true".
    let is_set = |shift: u32| {
        mask >> shift & abi::NVML_GPU_FABRIC_HEALTH_MASK_WIDTH_DEGRADED_BW
            == abi::NVML_GPU_FABRIC_HEALTH_MASK_DEGRADED_BW_TRUE
    };
    let configuration = mask >> abi::NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_INCORRECT_CONFIGURATION
        & abi::NVML_GPU_FABRIC_HEALTH_MASK_WIDTH_INCORRECT_CONFIGURATION;
    let are_set = [
        is_set(abi::NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_DEGRADED_BW),
        is_set(abi::NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_ROUTE_RECOVERY),
        is_set(abi::NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_ROUTE_UNHEALTHY),
        is_set(abi::NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_ACCESS_TIMEOUT_RECOVERY),
        configuration > abi::NVML_GPU_FABRIC_HEALTH_MASK_INCORRECT_CONFIGURATION_NONE,
    ];
    Ok(PROBLEMS.iter().zip(are_set).filter(|it| it.1).map(|it| (*it.0).into()).collect())
}
