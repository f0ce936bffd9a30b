//! The kernel's command line. It can hold passwords and addresses, so only values that are known to be harmless are kept.

use std::collections::BTreeMap;

use super::{devices::Device, kernel, sysfs::Dir};
use crate::model::{Object, Reading, Reason, kind};

/// Those that end in `.` stand for all of a module's.
const HARMLESS: &str = "acpi amd_iommu amd_pstate amdgpu. apparmor audit cgroup_disable cgroup_enable cgroup_no_v1 clocksource \
    console cpufreq. cpuidle. crashkernel default_hugepagesz hugepage_size hugepages hugepagesz idle init_on_alloc init_on_free \
    intel_idle. intel_iommu intel_pstate iommu iommu. irqaffinity isolcpus kpti kvm. kvm_amd. kvm_intel. loglevel maxcpus mce \
    mem memhp_default_state mitigations mlx5_core. modprobe.blacklist module_blacklist net.ifnames biosdevname nmi_watchdog nohz \
    nohz_full nosmt nouveau.modeset nr_cpus numa numa_balancing nvidia.NVreg_EnableGpuFirmware nvidia.NVreg_NvLinkDisable \
    nvidia.NVreg_EnablePCIeGen3 nvidia.NVreg_RestrictProfilingToAdminUsers nvidia_drm. nvme_core.multipath panic pci pcie_aspm \
    pcie_ports preempt processor.max_cstate psi pti rcu_nocbs rd.driver.blacklist retbleed rootfstype selinux skew_tick \
    spec_rstack_overflow spec_store_bypass_disable spectre_v2 swapaccount swiotlb systemd.unified_cgroup_hierarchy \
    transparent_hugepage tsc tsx";

/// They name this node's disks, addresses or identity.
const PER_NODE: &str = "BOOTIF bond bootdev ds hostname hwaddr ifname ip nameserver nfsroot rd.luks.name rd.luks.uuid \
    rd.lvm.lv rd.md.uuid rd.route resume resume_offset root systemd.hostname systemd.machine_id vlan";

kind! {
    /// A parameter on the kernel's command line.
    PARAMETER = "kernel-parameter", since "1.1", named ["boot parameter {name}"], fn rows(name: &str, values: &[Option<&str>]) {
        /// Its name. The kernel takes `-` and `_` for the same, and here it has `_`.
        name: String, Configuration = Ok(name.into());
        /// Its value, if that is known to be harmless. The values of one that is given twice have a space between them.
        value: String, Configuration = value(name, values);
    }
}

pub fn all(machine: &Device) -> Vec<Object> {
    let line = line(&machine.dir).unwrap_or_default();
    let shared = by_name(&line).into_iter().filter(|(name, _)| !is_among(PER_NODE, name));
    shared
        .map(|(name, values)| {
            PARAMETER.object(format!("parameter/{name}"), None, rows(&name, &values))
        })
        .collect()
}

pub fn per_node(sys: &Dir) -> Reading<Vec<String>> {
    Ok(by_name(&line(sys)?).into_keys().filter(|name| is_among(PER_NODE, name)).collect())
}

/// As the kernel splits it: at spaces that are not within quotes. What follows `--` is for init.
pub fn words(line: &str) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let ends_a_word = move |c: char| {
        is_quoted ^= c == '"';
        c.is_whitespace() && !is_quoted
    };
    line.trim_start_matches('\u{feff}')
        .split(ends_a_word)
        .filter(|word| !word.is_empty())
        .take_while(|word| *word != "--")
}

fn line(sys: &Dir) -> Reading<String> {
    kernel::proc(sys)?.parse("cmdline", |line| Some(line.into()))
}

/// A word that is no plain name may be a value that has lost its name, and is left out.
fn by_name(line: &str) -> BTreeMap<String, Vec<Option<&str>>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for word in words(line).map(|word| word.trim_matches('"')) {
        let (name, value) = word
            .split_once('=')
            .map_or((word, None), |(name, value)| (name, Some(value.trim_matches('"'))));
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
        let is_an_address =
            name.split('.').all(|part| part.parse::<u8>().is_ok()) && name.contains('.');
        if is_plain && !is_an_address && !name.is_empty() {
            all.entry(name.replace('-', "_")).or_default().push(value);
        }
    }
    all
}

fn value(name: &str, values: &[Option<&str>]) -> Reading<String> {
    let given = Vec::from_iter(values.iter().flatten().copied());
    match &given[..] {
        [] => Err(Reason::Unsupported.because("it has no value")),
        _ if is_among(HARMLESS, name) => Ok(given.join(" ")),
        _ => Err(Reason::Unknown.because("its value is withheld, since it may be a secret")),
    }
}

fn is_among(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|it| it == name || it.ends_with('.') && name.starts_with(it))
}
