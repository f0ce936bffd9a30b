//! Drives and RAID arrays, as sysfs shows them.

use super::block;
use crate::{
    model::{Attribute, Reading, Reason, kind},
    sources::system::{
        devices::Device,
        pci,
        sysfs::{Dir, filled},
    },
};

const SECTOR_BYTES: u64 = 512;
/// NVMe's, and then SCSI's.
const STATES: &[&str] = &[
    "live",
    "new",
    "resetting",
    "connecting",
    "deleting",
    "dead",
    "running",
    "offline",
    "transport-offline",
];
const ARRAY_STATES: &[&str] = &["active", "inactive", "broken"];

kind! {
    /// An NVMe controller, or another disk that cannot be taken out.
    DRIVE = "drive", since "1.2", named ["drive {pci_address}", "drive {name}"], fn drive_rows(name: &str, nvme: Option<&Dir>, about: &Reading<Dir>, disks: &[(String, Dir)]) {
        /// The kernel's name for it, such as `nvme0` or `sda`. A boot can change it.
        name: String, Configuration + Drifts = Ok(name.into());
        /// An NVMe drive's own address.
        pci_address: String, Configuration + Function = of_nvme(nvme).and_then(pci::address_behind);
        /// How an NVMe drive is reached: `pcie`, `tcp`, `rdma` or `fc`.
        transport: String, Configuration = of_nvme(nvme).and_then(|it| it.text("transport"));
        /// Its model.
        model: String, Configuration + ModelName = about.clone().and_then(|it| it.text("model"));
        /// Its serial number.
        serial_number: String, Identity + Serial(1) = about.clone().and_then(|it| if nvme.is_some() { it.text("serial") } else { scsi_serial(&it) });
        /// Its firmware.
        firmware_version: String, Configuration = about.clone().and_then(|it| it.text(if nvme.is_some() { "firmware_rev" } else { "rev" }));
        /// `live` or `running` if it works, or else `resetting`, `dead`, `offline` and so on.
        state: String as STATES, State = about.clone().and_then(|it| it.text("state")).map(|it| it.split(' ').next().unwrap_or_default().into());
        /// The size of all its disks.
        size: u64 ["bytes"], Configuration = disks.iter().try_fold(0, |sum: u64, (_, it)| Ok(sum.saturating_add(size(it)?)));
        /// Its block devices, such as `nvme0n1`.
        disks: Vec<String>, Configuration + Drifts = Ok(disks.iter().map(|it| it.0.clone()).collect());
    }
}

kind! {
    /// One of the kernel's own RAID arrays.
    RAID = "raid", since "1.2", named ["RAID {name}"], fn raid_rows(array: &Device) {
        /// The kernel's name for it.
        name: String, Configuration = Ok(array.name.clone());
        /// Such as `raid1`.
        level: String, Configuration = array.dir.text("md/level");
        /// `active`, `inactive`, or `broken` once it has lost more than it can bear.
        state: String as ARRAY_STATES, State = array.dir.text("md/array_state").map(|it| match &*it {
            "clear" | "inactive" => "inactive".into(),
            "broken" => it,
            _ => "active".into(),
        });
        /// Its size.
        size: u64 ["bytes"], Configuration = size(&array.dir);
        /// The block devices that it has.
        members: Vec<String>, State + Drifts = Ok(block::members(&array.dir).iter().map(Dir::name).collect());
        /// How many it lacks.
        missing_members: u64, State = array.dir.decimal("md/degraded");
        /// What it is doing: `idle`, `recover`, `resync`, `check` and so on.
        activity: String, State + Drifts = array.dir.text("md/sync_action");
    }
}

pub fn drive(drive: &Device) -> Vec<Attribute> {
    if is_nvme(drive) {
        return drive_rows(
            &drive.name,
            Some(&drive.dir),
            &Ok(drive.dir.clone()),
            &namespaces(&drive.dir),
        );
    }
    let about =
        drive.dir.follow("device").ok_or_else(|| Reason::Unknown.because("it has just gone"));
    drive_rows(&drive.name, None, &about, &[(drive.name.clone(), drive.dir.clone())])
}

pub fn raid(array: &Device) -> Vec<Attribute> {
    raid_rows(array)
}

pub fn is_nvme(drive: &Device) -> bool {
    drive.name.starts_with("nvme")
}

fn of_nvme(controller: Option<&Dir>) -> Reading<&Dir> {
    controller.ok_or_else(|| Reason::Unsupported.because("it is not NVMe"))
}

/// With multipath the controller has `nvme0c1n1`, which is a path to the disk `nvme0n1`.
fn namespaces(controller: &Dir) -> Vec<(String, Dir)> {
    let namespace = |entry: String| {
        let (subsystem, number) = entry.strip_prefix("nvme")?.split_once('n')?;
        let name = format!("nvme{}n{number}", subsystem.split('c').next()?);
        Some((name, controller.below(&entry)?))
    };
    let entries = controller.entries().unwrap_or_default().into_iter();
    let mut all = Vec::from_iter(entries.filter_map(|it| namespace(it.into_string().ok()?)));
    all.sort_by(|one, other| one.0.cmp(&other.0));
    all
}

fn size(disk: &Dir) -> Reading<u64> {
    Ok(disk.decimal::<u64>("size")?.saturating_mul(SECTOR_BYTES))
}

/// The kernel keeps this page, so reading it wakes no disk. The serial follows a header of four bytes.
fn scsi_serial(device: &Dir) -> Reading<String> {
    let page = device.bytes("vpd_pg80", 256)?;
    filled(String::from_utf8_lossy(page.get(4..).unwrap_or_default()).replace('\0', ""))
}
