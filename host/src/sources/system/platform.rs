//! The machine itself: who made it, its firmware, its processors and its memory.

use std::collections::BTreeSet;

use super::{devices::Device, kernel, parameters, sysfs::Dir, usage};
use crate::model::{Attribute, Object, Reading, Reason, kind};

/// What firmware says where its maker has filled in nothing.
const PLACEHOLDERS: [&str; 9] = [
    "to be filled by o.e.m.",
    "default string",
    "not specified",
    "not applicable",
    "system serial number",
    "0123456789",
    "none",
    "n/a",
    "unknown",
];

kind! {
    /// The machine, as its firmware and the kernel describe it. Only root can read the serials.
    PLATFORM = "platform", since "1.1", named ["the platform"], fn rows(sys: &Dir, dmi: &Dmi, cpus: &Reading<Vec<[i64; 2]>>) {
        /// Who made it.
        vendor: String, Configuration + ModelName = dmi.text("sys_vendor");
        /// Its model.
        model: String, Configuration + ModelName = dmi.text("product_name");
        /// Its serial number.
        serial_number: String, Identity = dmi.text("product_serial");
        /// Its UUID.
        uuid: String, Identity = dmi.text("product_uuid");
        /// Who made its chassis.
        chassis_vendor: String, Configuration + ModelName = dmi.text("chassis_vendor");
        /// The chassis's model or version.
        chassis_model: String, Configuration + ModelName = dmi.text("chassis_version");
        /// The chassis's serial number.
        chassis_serial_number: String, Identity = dmi.text("chassis_serial");
        /// Who made its mainboard.
        board_vendor: String, Configuration + ModelName = dmi.text("board_vendor");
        /// The board's model.
        board_model: String, Configuration + ModelName = dmi.text("board_name");
        /// The board's serial number.
        board_serial_number: String, Identity = dmi.text("board_serial");
        /// Who made its BIOS.
        bios_vendor: String, Configuration + ModelName = dmi.text("bios_vendor");
        /// The BIOS's version.
        bios_version: String, Configuration = dmi.text("bios_version");
        /// The BIOS's date, as month/day/year.
        bios_date: String, Configuration = dmi.text("bios_date");
        /// The version of the first processor's microcode.
        microcode: String, Configuration = kernel::cpu_field(&kernel::cpuinfo(sys), "microcode");
        /// Its sockets with a CPU online.
        sockets: u64, Configuration = cpus.clone().map(|all| BTreeSet::from_iter(all.iter().map(|it| it[0])).len() as u64);
        /// Its cores that are online.
        cores: u64, Configuration = cpus.clone().map(|all| BTreeSet::from_iter(all).len() as u64);
        /// Its CPUs that are online, which counts each thread of a core.
        cpus: u64, Configuration = cpus.clone().map(|all| all.len() as u64);
        /// The memory that the kernel can use.
        memory: u64 ["bytes"], Configuration = usage::meminfo(&kernel::proc(sys), "MemTotal:");
        /// The names of the kernel's parameters that differ from node to node by design, such as `ip` and `root`.
        per_node_parameters: Vec<String>, State + Drifts = parameters::per_node(sys);
    }
}

kind! {
    /// A memory controller that an EDAC driver watches. The counts are since that driver loaded.
    CONTROLLER = "memory-controller", since "1.1", named ["memory controller {number}"], fn controller(device: &Device) {
        /// The kernel's number for it.
        number: u64, Configuration = device.number();
        /// The driver's name for it.
        name: String, Configuration = device.dir.text("mc_name");
        /// The memory behind it.
        size: u64 ["bytes"], Configuration = mebibytes(&device.dir, "size_mb");
        /// Errors that were corrected.
        correctable: u64, Counter = device.dir.decimal("ce_count");
        /// Errors that could not be.
        uncorrectable: u64, Counter = device.dir.decimal("ue_count");
    }
}

kind! {
    /// A memory module of a `memory-controller`, or a rank of one.
    MODULE = "memory-module", since "1.1", named ["{} module {label}"], fn module_rows(dir: &Dir) {
        /// Its slot, as the firmware or the driver names it.
        label: String, Configuration = dir.text("dimm_label");
        /// Such as `Registered-DDR5`.
        memory_type: String, Configuration = dir.text("dimm_mem_type");
        /// Its size.
        size: u64 ["bytes"], Configuration = mebibytes(dir, "size");
        /// Errors that were corrected.
        correctable: u64, Counter = dir.decimal("dimm_ce_count");
        /// Errors that could not be.
        uncorrectable: u64, Counter = dir.decimal("dimm_ue_count");
    }
}

struct Dmi(Option<Dir>);

impl Dmi {
    fn text(&self, name: &str) -> Reading<String> {
        let text = self
            .0
            .as_ref()
            .ok_or_else(|| Reason::Unsupported.because("the firmware has no DMI table"))?
            .text(name)?;
        let is_real = !PLACEHOLDERS.contains(&&*text.to_lowercase());
        is_real
            .then_some(text)
            .ok_or_else(|| Reason::Unknown.because("its maker has not filled it in"))
    }
}

pub fn read(machine: &Device) -> Vec<Attribute> {
    let sys = &machine.dir;
    rows(
        sys,
        &Dmi(sys.below("class/dmi/id").or_else(|| sys.below("devices/virtual/dmi/id"))),
        &cpus(sys),
    )
}

pub fn modules(controller: &Device) -> Vec<Object> {
    let names = ["dimm", "rank"].into_iter().flat_map(|noun| {
        controller.dir.numbered(noun).into_iter().map(move |number| format!("{noun}{number}"))
    });
    let module = |name: String| {
        let attributes = module_rows(&controller.dir.below(&name)?);
        Some(MODULE.object(format!("{}/{name}", controller.id), Some(&controller.id), attributes))
    };
    names.filter_map(module).collect()
}

/// Each online CPU's socket, and the first CPU of its core. A core's own number can repeat within a socket.
fn cpus(sys: &Dir) -> Reading<Vec<[i64; 2]>> {
    let folder = sys.below("devices/system/cpu");
    let online = folder.iter().flat_map(|it| {
        it.numbered("cpu")
            .into_iter()
            .filter_map(|number| it.below(format!("cpu{number}/topology")))
    });
    let place = |it: Dir| {
        let first_sibling =
            it.parse("thread_siblings_list", |list| list.split([',', '-']).next()?.parse().ok());
        Ok([it.decimal("physical_package_id")?, first_sibling.or_else(|_| it.decimal("core_id"))?])
    };
    let all: Vec<_> = online.map(place).collect::<Reading<_>>()?;
    Some(all)
        .filter(|all| !all.is_empty())
        .ok_or_else(|| Reason::Unknown.because("the kernel lists no CPU"))
}

fn mebibytes(dir: &Dir, name: &str) -> Reading<u64> {
    Ok(u64::from(dir.decimal::<u32>(name)?) << 20)
}
