//! What the process that ran probe-host passes on to a vendor's runtime.

use std::{env, fs};

use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};

use super::{devices::Device, sysfs::require_live};
use crate::{
    model::{Attribute, Reading, Reason, kind},
    sources::Settings,
};

const GFX_OVERRIDE: &str = "HSA_OVERRIDE_GFX_VERSION";

kind! {
    /// The caller's limits, and the only environment variables that a plugin can see. A variable that
    /// is not set is absent.
    CALLER = "caller", named ["the caller"], fn rows(live: Reading<()>, settings: &Settings) {
        /// `ulimit -v`. Absent if there is none.
        address_space_limit: u64 ["bytes"], State = live.clone().and_then(|()| {
            address_space_limit().ok_or_else(|| Reason::Unsupported.because("there is no limit"))
        });
        /// `ulimit -l`. Absent if there is none.
        locked_memory_limit: u64 ["bytes"], State = live.clone().and_then(|()| {
            limit(Resource::RLIMIT_MEMLOCK).ok_or_else(|| Reason::Unsupported.because("there is no limit"))
        });
        /// `NCCL_IB_GID_INDEX`, which tells NCCL and RCCL which GID to use.
        nccl_ib_gid_index: String, State = variable(&live, "NCCL_IB_GID_INDEX");
        /// `ROCR_VISIBLE_DEVICES`, which hides GPUs from HSA and HIP. It can hold UUIDs.
        rocr_visible_devices: String, Identity + DeviceList = variable(&live, "ROCR_VISIBLE_DEVICES");
        /// `HIP_VISIBLE_DEVICES`, which hides GPUs from HIP.
        hip_visible_devices: String, Identity + DeviceList = variable(&live, "HIP_VISIBLE_DEVICES");
        /// `CUDA_VISIBLE_DEVICES`, which hides GPUs from CUDA. HIP obeys it if its own is not set.
        cuda_visible_devices: String, Identity + DeviceList = variable(&live, "CUDA_VISIBLE_DEVICES");
        /// `CUDA_DEVICE_ORDER`. Unless it is `PCI_BUS_ID`, CUDA numbers the fastest GPU first.
        cuda_device_order: String, State = variable(&live, "CUDA_DEVICE_ORDER");
        /// The CPUs that it may run on, as in `0-7,16-23`.
        allowed_cpus: String, State + Drifts = live.clone().and_then(|()| allowed_cpus());
        /// `HSA_OVERRIDE_GFX_VERSION` and its forms for one node, each as `NAME=value`.
        gfx_overrides: Vec<String>, State = live.clone().map(|()| {
            gfx_overrides().into_iter().map(|(name, value)| format!("{name}={value}")).collect()
        });
        /// The sources whose library is named with `--lib`, a variable or the config.
        named_libraries: Vec<String>, State + Drifts = Ok(settings.libraries.keys().cloned().collect());
    }
}

pub fn read(machine: &Device, settings: &Settings) -> Vec<Attribute> {
    rows(require_live(&machine.dir), settings)
}

pub fn address_space_limit() -> Option<u64> {
    limit(Resource::RLIMIT_AS)
}

fn limit(resource: Resource) -> Option<u64> {
    getrlimit(resource).ok().map(|(soft, _)| soft).filter(|&limit| limit != RLIM_INFINITY)
}

pub fn gfx_overrides() -> Vec<(String, String)> {
    let is_override = |name: &str| match name.strip_prefix(GFX_OVERRIDE) {
        Some("") => true,
        Some(rest) => rest.strip_prefix('_').is_some_and(|node| node.parse::<u32>().is_ok()),
        None => false,
    };
    let mut overrides: Vec<_> = env::vars_os()
        .filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.to_string_lossy().into_owned()))
        })
        .filter(|(name, _)| is_override(name))
        .collect();
    overrides.sort();
    overrides
}

fn allowed_cpus() -> Reading<String> {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let list = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:"));
    list.map(|it| it.trim().into())
        .ok_or_else(|| Reason::Unknown.because("the kernel does not say"))
}

fn variable(live: &Reading<()>, name: &str) -> Reading<String> {
    live.clone()?;
    if_set(env::var_os(name).map(|value| value.to_string_lossy().into_owned()))
}

/// A variable that is not set is absent, which is no trouble.
pub fn if_set(value: Option<String>) -> Reading<String> {
    value.ok_or_else(|| Reason::Unsupported.because("it is not set"))
}
