//! The node's mounts, and the drives below them. A mount can hang, so this is a source of its own.

mod block;
mod drives;
mod fstab;
mod mount_table;
mod mounts;
pub mod nvme;

use self::mount_table::Table;
use super::{
    Probe, Read, System,
    devices::{Devices, Family},
    sysfs::Dir,
};
use crate::{
    model::{Fault, Question},
    sources::{Access, Opened, Part, Session, Settings, Sink, Source},
};

pub static SOURCE: Source = Source {
    name: "storage",
    library: None,
    takes_hints: false,
    access: Access::Privileged,
    parts: &[Part {
        kinds: || {
            PROBES.iter().map(|it| it.kind).chain([&fstab::PROMISE, &mounts::MOUNT]).collect()
        },
        open,
    }],
};

static PROBES: &[Probe] = &[
    Probe { kind: &drives::DRIVE, family: Family::Drives, read: Read::Device(drives::drive) },
    Probe { kind: &drives::RAID, family: Family::Raids, read: Read::Device(drives::raid) },
    Probe { kind: &nvme::HEALTH, family: Family::Drives, read: Read::Children(nvme::health) },
];

struct Storage {
    drives: Box<dyn Session>,
    sys: Dir,
    table: Option<Result<Table, Fault>>,
    mounts: mounts::Reader,
}

fn open(settings: &Settings, _: &mut Sink) -> Opened {
    Ok(Box::new(Storage {
        sys: Devices::new(settings)?.sys().clone(),
        drives: System::over(PROBES, Devices::new(settings)?, settings),
        table: None,
        mounts: mounts::Reader::within(settings.timeout / 4),
    }))
}

impl Session for Storage {
    fn answer(&mut self, question: &Question, sink: &mut Sink) -> Result<(), Fault> {
        if PROBES.iter().any(|it| it.kind.name == question.kind) {
            return self.drives.answer(question, sink);
        }
        sink.activity("while reading the mounts");
        let table = self.table.get_or_insert_with(|| Table::read(&self.sys.top()));
        let table = table.as_ref().map_err(Clone::clone)?;
        let objects = match question.kind == mounts::MOUNT.name {
            true => self.mounts.objects(table, question.name(), &self.sys),
            false => fstab::objects(table)?,
        };
        objects.into_iter().for_each(|it| sink.object(it));
        Ok(())
    }
}
