//! The files that plugins declare under `[[reads]]`. Its kinds come with the questions.

mod cards;
mod files;
mod folders;
mod places;
mod rules;

use std::sync::Arc;

use self::files::Files;
pub use self::{
    cards::CARD,
    places::identify,
    rules::{check, check_count},
};
use super::{devices::Devices, none_stalled, watchdog::Watchdog};
use crate::{
    model::{Answer, Cause, Fault, Object, Question, Read},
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

/// Of the source `system`. It has a worker of its own, so that a vendor's files cost no other fact its time.
pub const CARDS: Part = Part { kinds: || vec![&CARD], open };

/// Whether a question needs no worker.
pub fn is_surely_empty(question: &Question, settings: &Settings) -> bool {
    question.kind == CARD.name && settings.installed.reads.is_empty()
}

struct Reads {
    files: Arc<Files>,
    watchdog: Watchdog,
    with_roles: Vec<Read>,
}

fn open(settings: &Settings, _: &mut Sink) -> Opened {
    let (files, watchdog) =
        (Files::new(Devices::new(settings)?).into(), Watchdog::within(settings.timeout));
    Ok(Box::new(Reads { files, watchdog, with_roles: settings.installed.reads.clone() }))
}

impl Session for Reads {
    fn answer(&mut self, question: &Question, sink: &mut Sink) -> Result<(), Fault> {
        let activity = format!("while reading {} objects", question.kind);
        sink.activity(&activity);
        let Some(read) = &question.read else { return self.send_cards(sink) };
        self.read(read.clone(), |objects| {
            objects.into_iter().for_each(|object| sink.object(object));
            sink.activity(&activity);
        })
    }
}

impl Reads {
    fn send_cards(&mut self, sink: &mut Sink) -> Result<(), Fault> {
        let (mut found, mut outcome) = (Vec::new(), Ok(()));
        for mut read in self.with_roles.clone() {
            read.keys.retain(|_, it| it.role.is_some());
            let mut objects = Vec::new();
            outcome = outcome.and(self.read(read.clone(), |batch| objects.extend(batch)));
            found.push((read, objects));
        }
        cards::among(&found, self.files.sys()).into_iter().for_each(|it| sink.object(it));
        outcome
    }

    fn read(&mut self, read: Read, mut deliver: impl FnMut(Vec<Object>)) -> Result<(), Fault> {
        let (read, files) = (Arc::new(read), &self.files);
        let jobs = folders::matching(&read.folders, files)?
            .into_iter()
            .map(|it| (it, read.clone(), files.clone()));
        let (mut jobs_of_ours, mut objects) = (Vec::new(), Vec::new());
        let mut stalled = self.watchdog.run(
            jobs.collect(),
            |(folder, ..)| &folder.id,
            |(folder, read, files)| places::locate(folder, read, files),
            |jobs, batch| {
                for (job, object) in jobs.iter().zip(batch).filter_map(|(job, it)| Some((job, it?)))
                {
                    jobs_of_ours.push(job.clone());
                    objects.push(object);
                }
            },
        )?;
        check_count(&read, objects.len())?;
        identify(&mut objects);

        let mut size = 0;
        stalled.extend(self.watchdog.run(
            jobs_of_ours.into_iter().zip(objects).collect(),
            |((folder, ..), _)| &folder.id,
            |((folder, read, files), object)| {
                let mut object = object.clone();
                let values = read
                    .keys
                    .iter()
                    .map(|(name, key)| key.attribute(name, files.value(&folder.dir, key, read)));
                object.attributes.extend(values);
                object
            },
            |_, objects| {
                let batch = Answer { objects, fault: None };
                size += batch.size_in_memory();
                deliver(if size <= MAX_BYTES { batch.objects } else { Vec::new() });
            },
        )?);
        if size > MAX_BYTES {
            let limit = MAX_BYTES >> 20;
            return Err(
                Cause::Failed.because(format!("{} exceeds the limit of {limit} MiB", read.kind))
            );
        }
        none_stalled(&stalled)
    }
}
