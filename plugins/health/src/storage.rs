//! The node's mounts and drives, and which of them jobs need. Each is read when it is first wanted.

use std::cell::OnceCell;

use probe_host_sdk::{
    catalogue::storage::{drive, mount},
    facts,
};

use crate::prelude::*;

pub struct Storage<'a> {
    profile: &'a Profile,
    mounts: OnceCell<Answer>,
    drives: OnceCell<Answer>,
    /// The block devices without which some mount cannot work.
    in_use: OnceCell<BTreeSet<String>>,
}

impl<'a> Storage<'a> {
    pub fn under(profile: &'a Profile) -> Self {
        let (mounts, drives, in_use) = Default::default();
        Self { profile, mounts, drives, in_use }
    }

    /// The node's own, and those that the profile names.
    pub fn mounts(&self) -> &Answer {
        self.mounts.get_or_init(|| {
            let mut all = mount::KIND.all();
            for (path, _) in self.named_mounts() {
                let is_it = |it: &Object| it.get(mount::PATH) == Some(path);
                if all.fault.is_none() && !all.objects.iter().any(is_it) {
                    all.objects.extend(
                        facts::named(mount::KIND.name, path).objects.into_iter().filter(is_it),
                    );
                }
            }
            all.objects
                .retain(|it| !it.get(mount::PATH).is_some_and(|it| self.profile.ignores_name(it)));
            all
        })
    }

    /// Each with whether its rule can fail the node.
    pub fn named_mounts(&self) -> impl Iterator<Item = (&'a str, bool)> {
        let rules = self.profile.expect.iter().map(|it| &it.terms);
        let rules = rules.filter(|it| it.kind() == mount::KIND.name && it.status() != Status::Skip);
        rules.flat_map(|it| it.names().into_iter().map(move |name| (name, it.status() == Fail)))
    }

    pub fn drives(&self) -> &Answer {
        self.drives.get_or_init(|| drive::KIND.all())
    }

    pub fn is_in_use(&self, block_device: &str) -> bool {
        let devices = || {
            self.mounts()
                .objects
                .iter()
                .filter_map(|it| it.get(mount::DEVICES))
                .flatten()
                .cloned()
                .collect()
        };
        self.in_use.get_or_init(devices).contains(block_device)
    }

    /// By its own name, or a disk's or a partition's.
    pub fn drive_called(&self, name: &str) -> Option<&Object> {
        // With multipath the log names the path, and `nvme0c1n1` leads through `nvme1`.
        let path = name.strip_prefix("nvme").and_then(|it| it.split_once('c')?.1.split_once('n'));
        let name = &*path.map_or(name.into(), |(controller, _)| format!("nvme{controller}"));
        let is_its_disk = |disk: &String| {
            let mark = if disk.ends_with(|it: char| it.is_ascii_digit()) { "p" } else { "" };
            let number = name.strip_prefix(&**disk).and_then(|it| it.strip_prefix(mark));
            name == disk || number.is_some_and(|it| it.parse::<u32>().is_ok())
        };
        let is_it = |it: &&Object| {
            it.get(drive::NAME) == Some(name)
                || it.get(drive::DISKS).unwrap_or_default().iter().any(is_its_disk)
        };
        self.drives().objects.iter().find(is_it)
    }

    pub fn drive_at(&self, address: PciAddress) -> Option<&Object> {
        self.drives()
            .objects
            .iter()
            .find(|it| PciAddress::of(it, drive::PCI_ADDRESS) == Some(address))
    }

    /// It can fail the node only if a mount rests on it, or if the profile leaves no drive to spare.
    pub fn subject(&self, it: &Object, node: &Node) -> Subject {
        let address = PciAddress::of(it, drive::PCI_ADDRESS);
        let is_needed = address.is_some() && self.profile.drives >= Some(node.counts.drives)
            || it.get(drive::DISKS).unwrap_or_default().iter().any(|it| self.is_in_use(it));
        let is_remote = it.get(drive::TRANSPORT).is_some_and(|it| it != "pcie");
        Self::name_of(it).failing_if(is_needed && !is_remote)
    }

    pub fn name_of(it: &Object) -> Subject {
        Subject::at(
            format!("drive {}", shown(it.get(drive::NAME))),
            PciAddress::of(it, drive::PCI_ADDRESS),
        )
    }

    pub fn ignores(&self, drive: &Object) -> bool {
        self.profile.ignore.iter().any(|entry| answers_to(drive, entry))
    }

    /// Whether an entry of `ignore` may be about storage.
    pub fn has(&self, entry: &str) -> bool {
        let is_an_array =
            entry.trim().strip_prefix("md").is_some_and(|it| it.parse::<u32>().is_ok());
        entry.trim().starts_with('/')
            || is_an_array
            || self.drives().objects.iter().any(|it| answers_to(it, entry))
    }
}

fn answers_to(it: &Object, entry: &str) -> bool {
    let mut names = [drive::NAME, drive::SERIAL_NUMBER].into_iter().filter_map(|key| it.get(key));
    names.any(|it| it.eq_ignore_ascii_case(entry.trim()))
        || PciAddress::parse(entry.trim())
            .is_some_and(|address| PciAddress::of(it, drive::PCI_ADDRESS) == Some(address))
}
