//! From a file's form to a snapshot.

use anyhow::Result;

use super::{
    Recorded, RecordedPart, Snapshot,
    format::{self, Raw},
};
use crate::{
    model::{Answer, Question, Read, Status},
    sources::{self, reads},
};

pub fn snapshot(file: format::File<Raw>) -> Result<Snapshot> {
    let source = |(name, source): (String, format::Source<Raw>)| {
        Ok((name, source.parts.into_iter().map(part).collect::<Result<_>>()?))
    };
    Ok(Snapshot {
        node: file.node,
        time: file.time,
        redaction: file.redaction,
        sources: file.sources.into_iter().map(source).collect::<Result<_>>()?,
        baselines: Default::default(),
    })
}

fn part(part: format::StoredPart<Raw>) -> Result<RecordedPart> {
    let format::StoredPart { kinds, library, version, warnings, answers, .. } = part;
    Ok(RecordedPart {
        kinds: kinds.into_iter().map(|kind| kind.0.into()).collect(),
        status: Status {
            library,
            version,
            fault: part.fault.as_ref().map(format::Fault::decode),
            warnings,
        },
        answers: answers.into_iter().map(answer).collect::<Result<_>>()?,
    })
}

fn answer(answer: format::Answer<Raw>) -> Result<Recorded> {
    let kind = &answer.kind.0;
    let catalogued = sources::kind_named(kind).map(|(_, kind)| kind);
    let own_kind = catalogued.map_or_else(|| kind.to_string().into(), |it| it.name.into());
    let objects = answer.decode(own_kind, |key| catalogued?.row(key).map(|it| (it.key, it.unit)));
    let mut objects = objects.map_err(anyhow::Error::msg)?;
    let read = answer.read.and_then(|json| serde_json::from_str::<Read>(json.get()).ok());
    let read = read.filter(|read| read.kind == *kind && reads::check(read).is_ok());
    // Release 1.1 knew such an object by its folder.
    if read.is_some() {
        reads::identify(&mut objects);
    }
    let question = Question { hints: answer.hints, read, ..Question::all(kind) };
    let names = answer.names.into_iter().map(|name| name.0.into()).collect();
    let fault = answer.fault.as_ref().map(format::Fault::decode);
    Ok(Recorded { question, names, answer: Answer { objects, fault } })
}
