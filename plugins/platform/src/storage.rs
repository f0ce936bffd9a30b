//! The node's drives, arrays and file systems. Each is shown with the keys of its kind in the catalogue.

use probe_host_sdk::{
    Children, Fault, Key, Object,
    catalogue::storage::{drive, drive_health as health, mount, raid},
    metrics::Labels,
    sizes,
    text::{shown, table},
    value::Unsigned,
};
use serde::Serialize;

use crate::if_there;

#[derive(Serialize)]
pub struct Storage {
    drives: Vec<Drive>,
    raids: Vec<Object>,
    mounts: Vec<Object>,
}

#[derive(Serialize)]
struct Drive {
    #[serde(flatten)]
    own: Object,
    health: Option<Object>,
}

impl Storage {
    pub fn ask(fault: &mut Option<Fault>) -> Self {
        let drives = if_there(drive::KIND.all(), fault);
        let logs = Children::from(if_there(health::KIND.children_of(&drives), fault));
        let drives = drives
            .into_iter()
            .map(|own| Drive { health: logs.one_of(Some(&own)).cloned(), own })
            .collect();
        let mut mounts = if_there(mount::KIND.all(), fault);
        // As `df` leaves out the kernel's own.
        mounts.retain(|it| it.get(mount::SIZE) != Some(0));
        Self { drives, raids: if_there(raid::KIND.all(), fault), mounts }
    }

    pub fn tables(&self) -> [String; 3] {
        let drive = |Drive { own, health }: &Drive| {
            let [name, model, serial, firmware, state] = [
                drive::NAME,
                drive::MODEL,
                drive::SERIAL_NUMBER,
                drive::FIRMWARE_VERSION,
                drive::STATE,
            ]
            .map(|key| shown(own.get(key)));
            let wear =
                health.as_ref().and_then(|it| it.get(health::WEAR)).map(|it| format!("{it}%"));
            let warnings = health
                .as_ref()
                .and_then(|it| it.get(health::WARNINGS))
                .map(|it| it.labels().join(", "));
            let warnings = warnings.map(|it| if it.is_empty() { "-".into() } else { it });
            [
                name,
                model,
                serial,
                firmware,
                size(own, drive::SIZE),
                state,
                shown(wear),
                shown(warnings),
            ]
        };
        let array = |it: &Object| {
            let [name, level, state] =
                [raid::NAME, raid::LEVEL, raid::STATE].map(|key| shown(it.get(key)));
            [
                name,
                level,
                size(it, raid::SIZE),
                state,
                shown(it.get(raid::MEMBERS).map(|it| it.join(" "))),
                shown(it.get(raid::MISSING_MEMBERS)),
            ]
        };
        let mount = |it: &Object| {
            let state =
                match (it.get(mount::RESPONDS), it.get(mount::ERROR), it.get(mount::IS_WRITABLE)) {
                    (Some(false), ..) => "no answer",
                    (_, Some(error), _) => error,
                    _ if it.get(mount::ERRORS) > Some(0) => "has errors",
                    (.., Some(false)) => "read-only",
                    _ => "writable",
                };
            [
                shown(it.get(mount::PATH)),
                shown(it.get(mount::FS_TYPE)),
                size(it, mount::SIZE),
                size(it, mount::AVAILABLE),
                state.into(),
            ]
        };
        [
            table(
                ["DRIVE", "MODEL", "SERIAL", "FIRMWARE", "SIZE", "STATE", "WEAR", "WARNINGS"],
                self.drives.iter().map(drive),
            ),
            table(
                ["RAID", "LEVEL", "SIZE", "STATE", "MEMBERS", "MISSING"],
                self.raids.iter().map(array),
            ),
            table(["MOUNT", "TYPE", "SIZE", "AVAILABLE", "STATE"], self.mounts.iter().map(mount)),
        ]
    }

    pub fn add_metrics(&self) {
        for Drive { own, health } in &self.drives {
            let labels = Labels::default()
                .with("drive", own.get(drive::NAME))
                .with("pci_address", own.get(drive::PCI_ADDRESS));
            let about = labels
                .with("model", own.get(drive::MODEL))
                .with("firmware_version", own.get(drive::FIRMWARE_VERSION));
            about.with("state", own.get(drive::STATE)).gauge(
                "drive_info",
                "What the drive is.",
                Some(1.0),
            );
            let Some(it) = health else { continue };
            let ratio = |key| it.get::<Unsigned>(key).map(|it| it as f64 / 100.0);
            labels.amount(
                "drive_warnings",
                "The bits of the drive's critical warnings.",
                it.get(health::WARNINGS).map(|it| it.bits),
            );
            labels.gauge(
                "drive_wear_ratio",
                "How much of its rated life the drive has used.",
                ratio(health::WEAR),
            );
            labels.gauge(
                "drive_spare_ratio",
                "What is left of the drive's spare blocks.",
                ratio(health::SPARE),
            );
            labels.gauge(
                "drive_celsius",
                "The drive's temperature.",
                it.get(health::TEMPERATURE).map(|it| it as f64),
            );
            labels.counter(
                "drive_media_errors_total",
                "Data that the drive could not recover.",
                it.get(health::MEDIA_ERRORS),
            );
        }
        for it in &self.raids {
            let labels = Labels::default().with("raid", it.get(raid::NAME));
            labels.amount(
                "raid_missing_members",
                "The members that the array lacks.",
                it.get(raid::MISSING_MEMBERS),
            );
        }
        for it in &self.mounts {
            let labels = Labels::default()
                .with("path", it.get(mount::PATH))
                .with("fs_type", it.get(mount::FS_TYPE));
            labels.amount("mount_size_bytes", "The file system's size.", it.get(mount::SIZE));
            labels.amount(
                "mount_available_bytes",
                "What an ordinary user can still write.",
                it.get(mount::AVAILABLE),
            );
            labels.amount(
                "mount_free_inodes",
                "How many more files it has room for.",
                it.get(mount::FREE_INODES),
            );
            labels.amount(
                "mount_writable",
                "Whether it takes writes.",
                it.get(mount::IS_WRITABLE).map(Into::into),
            );
            labels.amount(
                "mount_responds",
                "Whether it answered in time.",
                it.get(mount::RESPONDS).map(Into::into),
            );
            labels.counter(
                "mount_errors_total",
                "The errors that ext4 has counted.",
                it.get(mount::ERRORS),
            );
        }
    }
}

fn size(it: &Object, key: Key<Unsigned>) -> String {
    shown(it.get(key).map(|it| sizes::shown(it as f64)))
}
