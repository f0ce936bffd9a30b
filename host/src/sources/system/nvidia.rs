//! What NVIDIA's kernel driver says with no library: `/proc/driver/nvidia`.

use std::path::Path;

use nix::{
    errno::Errno,
    unistd::{AccessFlags, access},
};

use super::{
    device_file::DeviceFile,
    devices::{Device, Devices},
    sysfs::{Dir, filled, require_live},
};
use crate::{
    model::{Fault, Object, PciAddress, Reading, Reason, kind},
    sources::Settings,
};

pub const DRIVER: &str = "nvidia";
const PROC: &str = "../proc/driver/nvidia";
/// `/dev/nvidia254` and 255 are no GPUs.
const LAST_MINOR: u64 = 253;

kind! {
    /// NVIDIA's kernel driver, if it is loaded.
    MODULE = "nvidia-module", since "1.1", named ["the nvidia module"], fn module_rows(sys: &Dir, banner: &Reading<String>) {
        /// Its version.
        version: String, Configuration = version(sys);
        /// Whether it is the open one, which can share a GPU's memory with a NIC through DMA-BUF.
        is_open: bool, Configuration = banner.clone().map(|it| it.contains("Open Kernel Module"));
        /// Whether a peer-memory module is loaded, which is the older way to share it.
        has_peer_memory: bool, Configuration = Ok(["nvidia_peermem", "nv_peer_mem"].iter().any(|it| sys.follow(format!("module/{it}")).is_some()));
    }
}

kind! {
    /// What NVIDIA's driver says of a `pci-function` that it drives. Reading this wakes a sleeping GPU.
    GPU = "nvidia-gpu", since "1.1", fn gpu_rows(function: &Dir, information: &Information) {
        /// The name that it is sold under.
        model: String, Configuration + ModelName = information.get("Model");
        /// As `nvidia-smi -L` gives it.
        uuid: String, Identity + Serial(3) = information.get("GPU UUID");
        /// The version of its video BIOS. A GPU that has never been started has none.
        vbios_version: String, Configuration + Redundant = information.get("Video BIOS");
        /// The version of the firmware of its system processor, if that is in use.
        gsp_version: String, Configuration + Redundant = information.get("GPU Firmware");
        /// The number in `/dev/nvidiaN`, which depends on the order in which GPUs were found.
        minor: u64, State + Drifts = information.minor();
        /// Whether the driver's options leave it out.
        is_excluded: bool, Configuration = information.is_excluded();
        /// Whether the caller lacks that file, or may not open it.
        is_withheld: bool, State + Drifts = require_live(function).and_then(|()| information.minor()).map(is_withheld);
    }
}

pub fn module(machine: &Device) -> Vec<Object> {
    let sys = &machine.dir;
    let object = || MODULE.object(MODULE.name.into(), None, module_rows(sys, &banner(sys)));
    is_loaded(sys).then(object).into_iter().collect()
}

pub fn gpu(function: &Device) -> Vec<Object> {
    let is_its = function.dir.link_name("driver").is_ok_and(|it| it == DRIVER);
    // From the function's folder up to `sys`.
    let above = || "../".repeat(function.dir.lineage().count().saturating_sub(1));
    let sys = is_its.then(|| function.dir.follow(above())).flatten();
    let folder = sys.and_then(|sys| gpu_folder(&sys, &function.name));
    let object = |it| {
        GPU.detail_of(&function.id, gpu_rows(&function.dir, &Information::in_folder(Some(it))))
    };
    folder.map(object).into_iter().collect()
}

/// The driver, as the `nvml` source needs to know it.
#[derive(Clone, Default)]
pub struct Driver {
    pub is_loaded: bool,
    pub version: Option<String>,
    /// Those that it is bound to, in order.
    pub gpus: Vec<PciAddress>,
    sys: Option<Dir>,
}

impl Driver {
    pub fn of(settings: &Settings) -> Self {
        let devices = Devices::new(settings).ok();
        let sys = devices.as_ref().map(|it| it.sys().clone());
        let functions = devices.iter().flat_map(|it| it.driven_by(DRIVER));
        let mut gpus = Vec::from_iter(functions.filter_map(|dir| dir.name().parse().ok()));
        gpus.sort();
        // WSL has no module, and a sandboxed container may have no sysfs.
        let is_within_reach =
            || ["/dev/dxg", "/proc/driver/nvidia"].iter().any(|it| Path::new(it).exists());
        Self {
            is_loaded: sys.as_ref().is_some_and(is_loaded) || is_within_reach(),
            version: sys.as_ref().and_then(|sys| version(sys).ok()),
            gpus,
            sys,
        }
    }

    /// What keeps the caller from the driver, if anything does.
    pub fn obstacle(&self) -> Option<Fault> {
        DeviceFile::try_open("/dev/nvidiactl".into()).ok()?.obstacle()
    }

    pub fn information(&self, gpu: PciAddress) -> Information {
        Information::in_folder(self.sys.as_ref().and_then(|sys| gpu_folder(sys, &gpu.to_string())))
    }

    /// Of the GPUs' files in `/dev`.
    pub fn minors(&self) -> Vec<u64> {
        let all = Dir::root(Path::new("/dev")).map(|dev| dev.numbered(DRIVER)).unwrap_or_default();
        all.into_iter().filter(|&minor| minor <= LAST_MINOR).collect()
    }
}

/// This starts the GPU, which can take seconds.
pub fn open_gpu(minor: u64) -> Option<DeviceFile> {
    DeviceFile::try_open(device_file(minor)).ok()
}

/// A GPU's `information` file, which has lines such as `Device Minor: 2`.
pub struct Information(Reading<String>);

impl Information {
    fn in_folder(folder: Option<Dir>) -> Self {
        let folder =
            folder.ok_or_else(|| Reason::Unsupported.because("the driver does not show it"));
        Self(folder.and_then(|it| it.parse("information", |text| Some(text.into()))))
    }

    pub fn minor(&self) -> Reading<u64> {
        self.get("Device Minor")?
            .parse()
            .map_err(|_| Reason::Malformed.because("the driver's minor is no number"))
    }

    pub fn is_excluded(&self) -> Reading<bool> {
        Ok(self.get("GPU Excluded")? == "Yes")
    }

    fn get(&self, label: &str) -> Reading<String> {
        let mut lines =
            self.0.as_ref().map_err(Clone::clone)?.lines().filter_map(|it| it.split_once(':'));
        match lines.find(|(own, _)| own.trim() == label).map(|(_, value)| value.trim()) {
            None | Some("N/A") => {
                Err(Reason::Unsupported.because(format!("the driver gives no {label}")))
            }
            Some(value) if value == "Unknown" || value.contains("??") => {
                Err(Reason::Unknown.because("the GPU has not been started"))
            }
            Some(value) => filled(value.into()),
        }
    }
}

fn gpu_folder(sys: &Dir, address: &str) -> Option<Dir> {
    sys.follow(format!("{PROC}/gpus/{address}"))
}

fn is_loaded(sys: &Dir) -> bool {
    let module = sys.follow("module/nvidia");
    module.is_some_and(|it| it.text("initstate").is_ok_and(|state| state == "live"))
        || sys.follow(PROC).is_some()
}

/// As in `NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  550.54.15  Release Build`.
fn banner(sys: &Dir) -> Reading<String> {
    let proc = sys
        .follow(PROC)
        .ok_or_else(|| Reason::Unsupported.because("there is no /proc/driver/nvidia"))?;
    proc.parse("version", |text| text.lines().next().map(Into::into))
}

fn version(sys: &Dir) -> Reading<String> {
    let is_version =
        |word: &&str| word.contains('.') && word.split('.').all(|it| it.parse::<u32>().is_ok());
    let in_banner = banner(sys).ok().and_then(|it| it.split(' ').find(is_version).map(Into::into));
    let in_sysfs = || sys.follow("module/nvidia")?.text("version").ok();
    in_banner
        .or_else(in_sysfs)
        .ok_or_else(|| Reason::Unknown.because("the driver gives no version"))
}

fn device_file(minor: u64) -> String {
    format!("/dev/nvidia{minor}")
}

/// The kernel holds `access` to a job's device rules too, and unlike `open` it starts no GPU.
fn is_withheld(minor: u64) -> bool {
    let outcome = access(&*device_file(minor), AccessFlags::R_OK | AccessFlags::W_OK);
    matches!(outcome, Err(Errno::ENOENT | Errno::EPERM | Errno::EACCES))
}
