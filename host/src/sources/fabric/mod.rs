//! What libfabric's providers offer.

pub mod abi;
pub mod endpoint;
mod ffi;
mod hints;
mod kinds;
pub mod names;
pub mod operations;
mod record;
mod sections;

use std::{env, fs};

pub use self::{ffi::Fabric, kinds::ENTRY};
use self::{
    kinds::{HINTS, LIBRARY_KIND, REFUSAL, TEXTS, VARIABLE},
    record::Record,
    sections::SECTIONS,
};
use super::{
    Access, Opened, Part, Session, Settings, Sink, Source, environment, library::LibrarySpec,
    system,
};
use crate::model::{Attribute, Cause, Fault, Kind, Question};

pub static SOURCE: Source = Source {
    name: "fabric",
    library: Some(LIBRARY),
    takes_hints: true,
    access: Access::Free,
    parts: &[Part { kinds, open }],
};

const LIBRARY: LibrarySpec = LibrarySpec {
    source: "fabric",
    title: "libfabric",
    sonames: &["libfabric.so.1", "libfabric.so"],
    anchor: "fi_getinfo",
    folders: || vec!["/opt/amazon/efa/lib64".into(), "/opt/amazon/efa/lib".into()],
    statuses: &[],
};

const PROVIDER_FILTER: &str = "FI_PROVIDER";
const NO_DATA: u32 = 61;

fn kinds() -> Vec<&'static Kind> {
    let own = [&LIBRARY_KIND, &HINTS, &VARIABLE, &REFUSAL, &ENTRY, &TEXTS];
    own.into_iter().chain(SECTIONS.iter().map(|section| section.kind)).collect()
}

type Hints = Vec<(String, String)>;

pub fn providers_only() -> Hints {
    vec![("providers_only".into(), String::new())]
}

struct Libfabric {
    fabric: Fabric,
    filter: Option<String>,
    has_rdma_device: bool,
    /// A report asks for several kinds with the same hints, and must get the same entries for each.
    answers: Vec<(Hints, Result<Vec<Record>, u32>)>,
}

pub fn load(settings: &Settings, sink: &mut Sink) -> Result<Fabric, Fault> {
    if system::excludes_a_nic(settings) {
        return Err(system::off_under_exclude("its providers open every NIC"));
    }
    // Else these libraries catch signals, turn a crash into an exit, and leave a file in the current folder.
    for name in ["IPATH_NO_BACKTRACE", "HFI_NO_BACKTRACE"] {
        environment::change(name, Some("1"));
    }
    let fabric = Fabric::bind(&LIBRARY.open(settings, sink)?).ok_or_else(|| {
        (Cause::Unsupported.because("this libfabric has an unknown ABI"))
            .advising("choose a version from 1.9 to 2.x with --lib")
    })?;
    fabric.release().into_iter().for_each(|release| sink.version(release));
    Ok(fabric)
}

fn open(settings: &Settings, sink: &mut Sink) -> Opened {
    let fabric = load(settings, sink)?;
    sink.advise("leave out the provider at fault with `-p ^NAME` or FI_PROVIDER=^NAME; `probe-host run fabric-info -l` lists them".into());

    Ok(Box::new(Libfabric {
        fabric,
        filter: env::var(PROVIDER_FILTER).ok(),
        has_rdma_device: fs::read_dir("/sys/class/infiniband")
            .is_ok_and(|mut devices| devices.next().is_some()),
        answers: Vec::new(),
    }))
}

impl Session for Libfabric {
    fn answer(&mut self, question: &Question, sink: &mut Sink) -> Result<(), Fault> {
        let kind = question.kind.as_str();
        if kind == LIBRARY_KIND.name {
            sink.object(LIBRARY_KIND.object("library".into(), None, kinds::library(self)));
        } else if kind == HINTS.name {
            sink.object(HINTS.object("hints".into(), None, hints::vocabulary(&self.fabric)));
        } else if kind == VARIABLE.name {
            // Providers declare some of them only when they are asked for entries.
            self.start_providers(false, sink);
            let _ = self.entries(&question.hints, sink)?;
            for (index, variable) in self.fabric.parameters().into_iter().enumerate() {
                sink.object(VARIABLE.object(
                    format!("variable/{index}"),
                    None,
                    kinds::variable(self, variable),
                ));
            }
        } else {
            match self.entries(&question.hints, sink)? {
                Ok(entries) => entries
                    .into_iter()
                    .enumerate()
                    .for_each(|(index, entry)| self.send(kind, index, entry, sink)),
                Err(number) => sink.object(REFUSAL.object(
                    "refusal".into(),
                    None,
                    kinds::refusal(&self.fabric, number),
                )),
            }
        }
        Ok(())
    }
}

impl Libfabric {
    /// In 2.x, verbs spends most of a run reading `/proc/kallsyms`, even with no device to offer. So it is filtered
    /// out while the library starts, which is the only time that the filter is read.
    fn start_providers(&mut self, may_hide_verbs: bool, sink: &mut Sink) {
        if !self.answers.is_empty() {
            return;
        }
        sink.activity("while starting its providers");
        let hides_verbs = may_hide_verbs
            && self.fabric.version().0 >= 2
            && !self.has_rdma_device
            && env::var_os(PROVIDER_FILTER).is_none();
        if hides_verbs {
            environment::change(PROVIDER_FILTER, Some("^verbs"));
        }
        let providers = self
            .fabric
            .entries(&ffi::Request { flags: ffi::PROVIDERS_ONLY_FLAG, ..Default::default() });
        self.answers.push((providers_only(), providers));
    }

    fn entries(
        &mut self,
        hints: &Hints,
        sink: &mut Sink,
    ) -> Result<Result<Vec<Record>, u32>, Fault> {
        self.start_providers(true, sink);
        if let Some((_, entries)) = self.answers.iter().find(|(asked, _)| asked == hints) {
            return Ok(entries.clone());
        }
        let request = hints::request(&self.fabric, hints)
            .map_err(|message| Cause::Failed.because(message))?;
        sink.activity("in fi_getinfo");
        let mut entries = self.fabric.entries(&request);
        if let (Ok(found), Some(wanted), 0) = (
            &mut entries,
            request.hints.map(|it| it.record()),
            request.flags & ffi::PROVIDERS_ONLY_FLAG,
        ) {
            // Many providers pay these hints no heed.
            for section in ["domain_attr", "fabric_attr"] {
                let name = |entry: Record| {
                    entry.child(section)?.text("name").map(|name| name.to_lowercase())
                };
                found.retain(|&entry| name(wanted).is_none() || name(entry) == name(wanted));
            }
        }
        let entries =
            entries.and_then(|found| if found.is_empty() { Err(NO_DATA) } else { Ok(found) });
        self.answers.push((hints.clone(), entries.clone()));
        Ok(entries)
    }

    fn send(&self, kind: &str, index: usize, entry: Record, sink: &mut Sink) {
        let id = format!("entry/{index}");
        let mut detail =
            |kind: &Kind, attributes: Vec<Attribute>| sink.object(kind.detail_of(&id, attributes));
        if kind == TEXTS.name {
            detail(&TEXTS, kinds::texts(&self.fabric, entry));
        } else if let Some(section) = SECTIONS.iter().find(|section| section.kind.name == kind) {
            entry.within(section.path).into_iter().for_each(|record| {
                detail(section.kind, section.attributes(record, self.fabric.version().0))
            });
        } else {
            sink.object(ENTRY.object(
                id,
                None,
                kinds::entry(
                    &self.fabric,
                    entry,
                    entry.child("fabric_attr"),
                    entry.child("ep_attr"),
                ),
            ));
        }
    }
}
