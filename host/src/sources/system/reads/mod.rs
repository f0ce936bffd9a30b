//! The files that plugins declare under `[[reads]]`. Its kinds come with the questions.

mod files;
mod folders;
mod rules;

use std::sync::Arc;

pub use self::rules::{check, check_count};
use self::{files::Files, folders::Folder};
use super::{devices::Devices, none_stalled, pci, watchdog::Watchdog};
use crate::{
    model::{
        Answer, Attribute, Cause, Class, Fault, Object, PciAddress, Question, Read, Reading, Trait,
        Traits,
    },
    sources::{Access, Opened, Part, Session, Settings, Sink, Source},
};

/// Of one kind. All plugins share a worker, so none may use up what that can send.
const MAX_BYTES: usize = 8 << 20;

pub static SOURCE: Source = Source {
    name: "reads",
    library: None,
    takes_hints: false,
    access: Access::Free,
    parts: &[Part { kinds: Vec::new, open }],
};

struct Reads {
    files: Arc<Files>,
    watchdog: Watchdog,
}

fn open(settings: &Settings, _: &mut Sink) -> Opened {
    let files = Files::new(Devices::new(settings)?).into();
    Ok(Box::new(Reads { files, watchdog: Watchdog::within(settings.timeout) }))
}

impl Session for Reads {
    fn answer(&mut self, question: &Question, sink: &mut Sink) -> Result<(), Fault> {
        let Some(read) = question.read.clone().map(Arc::new) else { return Ok(()) };
        let activity = format!("while reading {} objects", read.kind);
        sink.activity(&activity);
        let folders = folders::matching(&read.folders, &self.files)?;
        check_count(&read, folders.len())?;
        let jobs = folders.into_iter().map(|folder| (folder, read.clone(), self.files.clone()));

        let mut size = 0;
        let stalled = self.watchdog.run(
            jobs.collect(),
            |(folder, ..)| &folder.id,
            |(folder, read, files)| object(folder, read, files),
            |_, objects| {
                let batch = Answer { objects, fault: None };
                size += batch.size_in_memory();
                if size <= MAX_BYTES {
                    batch.objects.into_iter().for_each(|object| sink.object(object));
                }
                sink.activity(&activity);
            },
        )?;
        if size > MAX_BYTES {
            let limit = MAX_BYTES >> 20;
            return Err(
                Cause::Failed.because(format!("{} exceeds the limit of {limit} MiB", read.kind))
            );
        }
        none_stalled(&stalled)
    }
}

fn object(folder: &Folder, read: &Read, files: &Files) -> Object {
    let ours = |key: &str, added, value: Reading<String>| Attribute {
        traits: Traits::NONE.with(added),
        ..Attribute::uncatalogued(key.into(), Class::Configuration, value)
    };
    let above = folder.dir.lineage().find(|name| name.parse::<PciAddress>().is_ok());
    let address = above.map_or_else(|| pci::address_behind(&folder.dir), |it| Ok(it.into()));
    let ours = [
        ours(Read::FOLDER, Trait::Numbered, Ok(folder.name.clone())),
        ours(Read::PCI_ADDRESS, Trait::Function, address),
    ];
    let theirs =
        read.keys.iter().map(|(name, key)| key.attribute(name, files.value(&folder.dir, key)));
    Object {
        id: format!("{}/{}", read.kind, folder.name),
        kind: read.kind.clone().into(),
        parent: None,
        attributes: ours.into_iter().chain(theirs).collect(),
    }
}
