//! A snapshot's answers, as the host would replay them.

use std::{collections::BTreeMap, error::Error, fs, io::Read, path::Path};

use probe_host_model::{
    Cause, Fault, Object,
    snapshot::{self, File, Raw},
};

type Question = (String, Vec<(String, String)>);
type Stored = (Vec<Object>, Option<Fault>);

#[derive(Default)]
pub struct Snapshot {
    answers: BTreeMap<Question, Stored>,
    /// Each kind that it knows, with what kept its source from opening.
    pub kinds: BTreeMap<String, Option<Fault>>,
}

impl Snapshot {
    pub fn read(file: &Path) -> Result<Self, Box<dyn Error>> {
        let mut bytes = fs::read(file)?;
        if bytes.starts_with(&snapshot::ZSTD_MAGIC) {
            let compressed = std::mem::take(&mut bytes);
            ruzstd::decoding::StreamingDecoder::new(&compressed[..])?.read_to_end(&mut bytes)?;
        }
        let file: File<Raw> =
            serde_json::from_str(str::from_utf8(&bytes)?.trim_start_matches('\u{feff}'))?;
        if file.format_version != snapshot::VERSION {
            return Err("it has a later format; run `probe-host plugin update`".into());
        }
        let (mut all, fault) =
            (Self::default(), |it: &Option<_>| it.as_ref().map(snapshot::Fault::decode));
        for part in file.sources.values().flat_map(|source| &source.parts) {
            all.kinds.extend(part.kinds.iter().map(|it| (it.0.to_string(), fault(&part.fault))));
            for it in &part.answers {
                let objects = it.decode(it.kind.0.to_string().into(), |_| None)?;
                all.answers
                    .insert((it.kind.0.to_string(), it.hints.clone()), (objects, fault(&it.fault)));
            }
        }
        Ok(all)
    }

    pub fn answer(&self, kind: &str, hints: &[(String, String)]) -> Stored {
        self.answers.get(&(kind.into(), hints.into())).cloned().unwrap_or_else(|| {
            let lack =
                Cause::NotCaptured.because(format!("not captured: the snapshot has no {kind}"));
            (Vec::new(), self.kinds.get(kind).cloned().flatten().or(Some(lack)))
        })
    }
}
