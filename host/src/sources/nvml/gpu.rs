//! What the driver, its GPUs and their MIG instances are.

use super::{
    Gpu, abi,
    ffi::{self, Device, Nvml},
};
use crate::{
    model::{Choice, Names, Object, Reading, kind},
    sources::{
        c_abi::{self, Out, field},
        system::known,
    },
};

/// No GPU has more than seven.
const MAX_MIG_INSTANCES: u64 = 64;

kind! {
    /// The NVIDIA driver.
    DRIVER = "nvml-driver", since "1.1", named ["the NVIDIA driver"], fn driver(nvml: &Nvml) {
        /// Its version.
        version: String, Configuration = nvml.driver_version().map_err(Into::into).and_then(|it| c_abi::filled(&it));
        /// The newest CUDA that it supports.
        cuda_version: String, Configuration = (nvml.cuda_version().map_err(Into::into)).and_then(|it| known(it, &[0]))
            .map(|number| format!("{}.{}", number / 1000, number % 1000 / 10));
    }
}

kind! {
    /// A GPU that NVML can open. `CUDA_VISIBLE_DEVICES` hides none, and the device rules of a job do.
    GPU = "nvml-gpu", since "1.1", named ["NVML GPU {pci_address}"], fn rows(gpu: &Gpu, device: &Device, pci: &Reading<Out<abi::PciInfo>>) {
        /// The number that `nvidia-smi` gives it. It closes up over a GPU that is missing.
        index: u64, State + Drifts = Ok(gpu.index.into());
        /// Its PCI address.
        pci_address: String, Configuration + Function = Ok(gpu.address.to_string());
        /// The number in `/dev/nvidiaN`, which depends on the order in which GPUs were found.
        minor: u64, State + Drifts = device.number(ffi::MINOR);
        /// The name that it is sold under.
        name: String, Configuration + ModelName = device.text(ffi::NAME);
        /// The chip's PCI id.
        device_id: u64, Configuration + Redundant = field(pci, |pci| Ok((pci.pciDeviceId >> 16).into()));
        /// As `nvidia-smi -L` gives it.
        uuid: String, Identity + Serial(2) = device.text(ffi::UUID);
        /// Its board's serial number. The two GPUs of a GB200 share one.
        serial_number: String, Identity + Serial(1) = device.text(ffi::SERIAL);
        /// Its board's part number.
        part_number: String, Configuration = device.text(ffi::PART_NUMBER);
        /// Its socket on a baseboard.
        module_id: u64, Configuration + Place = device.number(ffi::MODULE_ID);
        /// `Ampere`, `Hopper` and so on.
        architecture: Choice, Configuration + ModelName = choice(device.number(ffi::ARCHITECTURE), abi::ARCHITECTURES);
        /// What CUDA compiles for, as in `9.0`.
        compute_capability: String, Configuration = device.pair(ffi::COMPUTE_CAPABILITY).map(|[major, minor]| format!("{major}.{minor}"));
        /// The version of its video BIOS.
        vbios_version: String, Configuration = device.text(ffi::VBIOS);
        /// The version of the firmware of its system processor, if that is in use.
        gsp_version: String, Configuration = device.get(ffi::GSP).and_then(|text| c_abi::filled(&c_abi::text(&*text)));
        /// The version of its InfoROM's image.
        inforom_version: String, Configuration = device.text(ffi::INFOROM);
        /// `none`, `pass-through` or `vGPU` in a virtual machine, or `vGPU host`.
        virtualization: Choice as abi::VIRTUALIZATION_MODES, Configuration = choice(device.number(ffi::VIRTUALIZATION), abi::VIRTUALIZATION_MODES);
        /// Whether the driver keeps it started while no program uses it.
        persistence_mode: bool, Configuration = device.number(ffi::PERSISTENCE).map(|mode| mode != 0);
        /// `default`, `exclusive process` or `prohibited`.
        compute_mode: Choice, Configuration = choice(device.number(ffi::COMPUTE_MODE), abi::COMPUTE_MODES);
        /// Whether it is set to be split into MIG instances.
        mig_mode: bool, Configuration = mig_mode(device);
    }
}

kind! {
    /// A MIG instance of an `nvml-gpu`. A job or container sees only its own.
    MIG = "nvml-mig", since "1.1", named ["{} MIG {index}"], fn mig_rows(index: u32, device: &Device, sizes: &Reading<Out<abi::MigAttributes>>) {
        /// The number that `nvidia-smi -L` gives it on its GPU.
        index: u64, Configuration = Ok(index.into());
        /// Its size, as in `3g.40gb`.
        profile: String, Configuration = device.text(ffi::NAME).map(|name| name.rsplit("MIG ").next().unwrap_or_default().into());
        /// What `CUDA_VISIBLE_DEVICES` calls it.
        uuid: String, Identity = device.text(ffi::UUID);
        /// The id of its GPU instance.
        gpu_instance: u64, Configuration = device.number(ffi::GPU_INSTANCE_ID);
        /// The id of its compute instance, within that.
        compute_instance: u64, Configuration = device.number(ffi::COMPUTE_INSTANCE_ID);
        /// Its multiprocessors.
        multiprocessors: u64, Configuration = field(sizes, |it| Ok(it.multiprocessorCount.into()));
        /// Its GPU instance's memory.
        memory: u64 ["bytes"], Configuration = field(sizes, |it| Ok(it.memorySizeMB.saturating_mul(1 << 20)));
    }
}

pub(super) fn read(gpu: &Gpu) -> Vec<Object> {
    vec![GPU.object(gpu.id(), None, rows(gpu, &gpu.device, &gpu.device.get(ffi::PCI)))]
}

pub(super) fn mig_instances(gpu: &Gpu) -> Vec<Object> {
    if mig_mode(&gpu.device) != Ok(true) {
        return Vec::new();
    }
    let (id, places) = (gpu.id(), gpu.device.number(ffi::MAX_MIG_DEVICES).unwrap_or_default());
    let instance = |index| {
        let device = gpu.device.mig_instance(index).ok()?;
        let attributes = mig_rows(index, &device, &device.get(ffi::MIG_ATTRIBUTES));
        Some(MIG.object(format!("{id}/mig/{index}"), Some(&id), attributes))
    };
    (0..places.min(MAX_MIG_INSTANCES) as u32).filter_map(instance).collect()
}

fn mig_mode(device: &Device) -> Reading<bool> {
    device.pair(ffi::MIG_MODE).map(|[now, _pending]| now != 0)
}

fn choice(number: Reading<u64>, names: &Names) -> Reading<Choice> {
    Ok(Choice::of(known(number?, &[u32::MAX.into()])?, names))
}
