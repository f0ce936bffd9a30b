//! The kernel, and those of its settings that GPUs care about.

use super::{devices::Device, parameters, sysfs::Dir};
use crate::model::{Attribute, Reading, Reason, kind};

/// The first processor's entry, and no more: reading the others interrupts each of them.
const CPUINFO_BYTES: u64 = 4096;
const IOMMU_OPTIONS: [&str; 4] = ["iommu=", "iommu.", "amd_iommu=", "intel_iommu="];

kind! {
    /// The kernel and the machine that it runs on.
    KERNEL = "kernel", named ["the kernel"], fn rows(proc: &Reading<Dir>, cpuinfo: &Reading<String>) {
        /// As `uname -r` gives it.
        release: String, Configuration = proc.clone().and_then(|proc| proc.text("sys/kernel/osrelease"));
        /// As `uname -n` gives it.
        host_name: String, Identity + HostName = proc.clone().and_then(|proc| proc.text("sys/kernel/hostname"));
        /// It is new after each boot.
        boot_id: String, Identity + Transient = proc.clone().and_then(|proc| proc.text("sys/kernel/random/boot_id"));
        /// The time since that boot.
        uptime: u64 ["s"], State + Drifts = proc.clone().and_then(|proc| proc.parse("uptime", |text| text.split(['.', ' ']).next()?.parse().ok()));
        /// The first processor's name.
        cpu_model: String, Configuration + ModelName = cpu_field(cpuinfo, "model name");
        /// Whether the processor says that a hypervisor runs it. Only x86 does.
        is_virtual_machine: bool, Configuration = cpu_field(cpuinfo, "flags").map(|flags| flags.split(' ').any(|it| it == "hypervisor"));
        /// The mode of automatic NUMA balancing, where 0 is off.
        numa_balancing: u64, Configuration = proc.clone().and_then(|proc| proc.decimal("sys/kernel/numa_balancing"));
        /// Whether an IPMI driver has found a BMC.
        has_a_bmc: bool, Configuration + Redundant = proc.clone().map(|proc| proc.follow("../sys/class/ipmi/ipmi0").is_some());
        /// The words about the IOMMU on its command line.
        iommu_options: Vec<String>, Configuration = proc.clone().and_then(|proc| proc.parse("cmdline", iommu_options));
    }
}

pub fn read(machine: &Device) -> Vec<Attribute> {
    rows(&proc(&machine.dir), &cpuinfo(&machine.dir))
}

pub fn proc(sys: &Dir) -> Reading<Dir> {
    sys.follow("../proc").ok_or_else(|| Reason::Unknown.because("there is no /proc"))
}

pub fn cpuinfo(sys: &Dir) -> Reading<String> {
    Ok(String::from_utf8_lossy(&proc(sys)?.bytes("cpuinfo", CPUINFO_BYTES)?).into_owned())
}

pub fn cpu_field(cpuinfo: &Reading<String>, name: &str) -> Reading<String> {
    let mut fields =
        cpuinfo.as_ref().map_err(Clone::clone)?.lines().filter_map(|it| it.split_once(':'));
    let value = fields.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim().into());
    value.ok_or_else(|| Reason::Unsupported.because("this processor does not say"))
}

fn iommu_options(line: &str) -> Option<Vec<String>> {
    let is_option = |word: &&str| IOMMU_OPTIONS.iter().any(|start| word.starts_with(start));
    Some(parameters::words(line).filter(is_option).map(Into::into).collect())
}
