//! Snapshots: all that the sources know, in a file. `docs/snapshots.md` describes the format.

pub mod ages;
mod decode;
mod encode;
pub mod folder;
pub mod format;
mod limits;

use std::{collections::BTreeMap, fs::File, path::Path, time::SystemTime};

use anyhow::{Context, Result, anyhow};

pub use self::limits::MAX_BYTES;
use crate::{
    model::{Answer, Cause, Fault, Object, Question, Read, RuleSet, SourceState, Status},
    sanitiser,
    sources::{self, kmsg},
};

#[derive(Clone, Default)]
pub struct Snapshot {
    pub node: Option<String>,
    /// In RFC 3339's form.
    pub time: String,
    /// If it is redacted, a mark that the snapshots of one key share.
    pub redaction: Option<String>,
    /// By name, which need not be one that this release has.
    pub sources: BTreeMap<String, Vec<RecordedPart>>,
    /// Those of the node's ledger, by what they are for.
    pub baselines: BTreeMap<String, Snapshot>,
}

/// It stands for the baselines among the wanted kinds.
const BASELINES: &str = "(baselines)";

/// What one worker said.
#[derive(Clone)]
pub struct RecordedPart {
    pub kinds: Vec<String>,
    /// Its fault is the one that kept it from opening, which answers every question.
    pub status: Status,
    pub answers: Vec<Recorded>,
}

impl RecordedPart {
    /// Stands for a whole source that policy withholds.
    pub fn denied(kinds: Vec<String>, denial: Fault) -> Self {
        Self {
            kinds,
            status: Status { fault: Some(denial), ..Status::default() },
            answers: Vec::new(),
        }
    }
}

#[derive(Clone)]
pub struct Recorded {
    pub question: Question,
    /// The [names](crate::model::Kind::names) of its kind, for a release that does not have the kind.
    pub names: Vec<String>,
    pub answer: Answer,
}

impl Recorded {
    pub fn new(question: Question, answer: Answer) -> Self {
        let names =
            sources::kind_named(&question.kind).into_iter().flat_map(|(_, kind)| kind.names);
        let names = names.map(|&name| name.into()).chain(question.read.as_ref().map(Read::name));
        Self { names: names.collect(), question, answer }
    }
}

impl Snapshot {
    /// It has the events of a saved kernel log, and nothing else.
    pub fn of_a_log(path: &Path, rules: &[RuleSet]) -> Result<Self> {
        let objects = kmsg::read_saved(File::open(path)?, rules).map_err(|it| anyhow!("{it}"))?;
        let kinds = Vec::from_iter(kmsg::SOURCE.kinds().map(|it| it.name.to_owned()));
        let answer = |kind: &String| {
            let objects = objects.iter().filter(|it| it.kind == **kind).cloned().collect();
            Recorded::new(Question::all(kind), Answer { objects, fault: None })
        };
        let answers = kinds.iter().map(answer).collect();
        let part = RecordedPart { kinds, status: Status::default(), answers };
        Ok(Self { sources: [(kmsg::SOURCE.name.into(), vec![part])].into(), ..Self::default() })
    }

    pub fn read(path: &Path) -> Result<Self> {
        format::read_text(path)
            .and_then(|text| Self::of_kinds(&text, |_| true))
            .with_context(|| format!("cannot use {}", path.display()))
    }

    /// It has only the objects of the wanted kinds, which saves decoding the others.
    pub fn of_kinds(text: &str, is_wanted: impl Fn(&str) -> bool) -> Result<Self> {
        let mut file = format::parse(text)?;
        let parts = file.sources.values_mut().flat_map(|source| &mut source.parts);
        let answers = parts.flat_map(|part| &mut part.answers);
        answers.filter(|it| !is_wanted(&it.kind.0)).for_each(|it| it.objects.clear());
        let stored =
            std::mem::take(&mut file.baselines).into_iter().filter(|_| is_wanted(BASELINES));
        let baselines =
            stored.map(|(name, json)| Ok((name, decode::snapshot(format::parse(json.get())?)?)));
        let baselines = baselines.collect::<Result<_>>().context("it has a broken baseline")?;
        Ok(Self { baselines, ..decode::snapshot(file)? })
    }

    /// Those that were asked for with no hints.
    pub fn objects(&self, kind: &str) -> &[Object] {
        let mut answers = self.sources.values().flatten().flat_map(|part| &part.answers);
        let found = answers.find(|it| it.question.kind == kind && it.question.hints.is_empty());
        found.map_or(&[], |it| &it.answer.objects)
    }

    /// Empties each source that policy denies.
    pub fn withhold(&mut self, denial: &dyn Fn(&str) -> Option<Fault>) {
        self.baselines.values_mut().for_each(|it| it.withhold(denial));
        for (source, parts) in &mut self.sources {
            if let Some(denial) = denial(source) {
                *parts = vec![RecordedPart::denied(
                    parts.drain(..).flat_map(|it| it.kinds).collect(),
                    denial,
                )];
            }
        }
    }

    pub fn moment(&self) -> Result<SystemTime> {
        humantime::parse_rfc3339(&self.time).context("its time is not in RFC 3339's form")
    }

    /// Its JSON. To stay within the limits it drops its largest answers, and says which.
    pub fn text_that_opens(&mut self) -> Result<(String, Vec<Fault>)> {
        let mut left_out = Vec::new();
        loop {
            let file = encode::file(self);
            // It may be printed, and this leaves the JSON's value as it is.
            let text = sanitiser::block(&serde_json::to_string(&file)?).into_owned() + "\n";
            let Err(excess) = limits::check_text(&text).and_then(|()| limits::check_file(&file))
            else {
                return Ok((text, left_out));
            };
            let all =
                self.baselines.values_mut().map(|it| &mut it.sources).chain([&mut self.sources]);
            let answers =
                all.flat_map(|it| it.values_mut().flatten()).flat_map(|part| &mut part.answers);
            let largest = answers.filter(|it| !it.answer.objects.is_empty());
            let Some(largest) = largest.max_by_key(|it| it.answer.size_in_memory()) else {
                return Err(excess.context("cannot write the snapshot"));
            };
            let kind = &largest.question.kind;
            let fault = (Cause::NotCaptured.because(format!(
                "not captured: the snapshot leaves out {kind}, since with that {excess}"
            )))
            .advising("run the command on the node itself");
            largest.answer = fault.clone().into();
            left_out.push(fault);
        }
    }
}

/// The contents of a file of that name.
pub fn packed_for(name: &Path, text: String) -> Result<Vec<u8>> {
    if !name.extension().is_some_and(|end| end.eq_ignore_ascii_case("zst")) {
        return Ok(text.into());
    }
    let mut compressor = zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
    compressor.include_checksum(true)?;
    Ok(compressor.compress(text.as_bytes())?)
}

/// How a source fared over all its questions.
pub fn state_of(parts: &[RecordedPart]) -> SourceState {
    let statuses = Vec::from_iter(parts.iter().map(|part| {
        let mut status = part.status.clone();
        part.answers.iter().for_each(|it| status.note(&it.answer.fault));
        status
    }));
    SourceState::of(&Vec::from_iter(&statuses))
}
