//! rocRoller's architecture files, in YAML or MessagePack.

use std::{collections::BTreeMap, io::Cursor};

use probe_host_sdk::options::NamedFile;
use serde::{Deserialize, Serialize};

use crate::target::Target;

/// A file with every target has about half a million.
const MAX_YAML_NODES: usize = 4_000_000;

pub struct File {
    pub path: String,
    /// MessagePack has numbers where YAML has names, and they change from build to build.
    pub has_only_ordinals: bool,
    pub entries: Vec<Entry>,
}

pub struct Entry {
    pub target: Target,
    /// One that is only a flag has the value 0.
    pub capabilities: Vec<(String, i64)>,
    pub instructions: BTreeMap<String, Instruction<String>>,
}

/// The fields are in the order that MessagePack has them.
#[derive(Serialize, Deserialize)]
#[serde(rename_all(deserialize = "PascalCase"))]
pub struct Instruction<Queue> {
    pub instruction: String,
    pub wait_count: i64,
    pub wait_queues: Vec<Queue>,
    pub latency: i64,
    pub implicit_access: bool,
    pub is_branch: bool,
    pub max_literal: u64,
}

impl File {
    pub fn parse(file: &NamedFile) -> Result<Self, String> {
        let extension = file.path.rsplit_once('.').unwrap_or_default().1.to_lowercase();
        let entries = match &*extension {
            "yaml" | "yml" => from_yaml(&file.contents),
            "msgpack" => from_message_pack(&file.contents),
            _ => Err("its name must end in .yaml, .yml or .msgpack".into()),
        };
        let entries = entries.and_then(|all| {
            if all.is_empty() { Err("it holds no architecture".into()) } else { Ok(all) }
        });
        let entries = entries.map_err(|error| format!("cannot use {}: {error}", file.path))?;
        Ok(Self { path: file.path.clone(), has_only_ordinals: extension == "msgpack", entries })
    }

    /// Features barely change an architecture, and a file rarely has every combination of them, so the
    /// nearest entry serves. A revision does change it, so it is never guessed.
    pub fn nearest(&self, wanted: &Target) -> Option<&Entry> {
        let same_processor =
            self.entries.iter().filter(|entry| entry.target.processor == wanted.processor);
        let candidates =
            same_processor.filter(|entry| [None, wanted.revision].contains(&entry.target.revision));
        let distance = |Entry { target, .. }: &&Entry| {
            // rocRoller counts only the plus forms.
            let is_on = |target: &Target| [target.sramecc, target.xnack].map(|it| it == Some(true));
            let pairs = || is_on(target).into_iter().zip(is_on(wanted));
            let (extra, lacking) = (
                pairs().filter(|&it| it == (true, false)),
                pairs().filter(|&it| it == (false, true)),
            );
            (target.revision != wanted.revision, extra.count(), lacking.count())
        };
        candidates.min_by_key(distance)
    }
}

fn from_yaml(bytes: &[u8]) -> Result<Vec<Entry>, String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Top {
        architectures: BTreeMap<String, Body>,
    }

    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Body {
        #[serde(rename = "ISAVersion")]
        version: Option<Version>,
        capabilities: BTreeMap<String, i64>,
        instruction_infos: BTreeMap<String, Instruction<String>>,
    }

    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Version {
        /// -1 for none.
        asic_revision_id: Option<i64>,
    }

    let budget =
        serde_saphyr::budget! { max_nodes: MAX_YAML_NODES, max_events: 2 * MAX_YAML_NODES };
    let options = serde_saphyr::options! { budget: budget, with_snippet: false };
    let top: Top =
        serde_saphyr::from_slice_with_options(bytes, options).map_err(|error| error.to_string())?;
    let entry = |(name, body): (String, Body)| {
        let mut target =
            Target::parse(&name).map_err(|error| format!("under Architectures, {error}"))?;
        target.revision =
            target.revision.or_else(|| body.version?.asic_revision_id?.try_into().ok());
        Ok(Entry {
            target,
            capabilities: body.capabilities.into_iter().collect(),
            instructions: body.instruction_infos,
        })
    };
    top.architectures.into_iter().map(entry).collect()
}

fn from_message_pack(bytes: &[u8]) -> Result<Vec<Entry>, String> {
    /// Each enum and each key of the top map is an array of one.
    type Ordinal = (u64,);
    type Body =
        (serde::de::IgnoredAny, BTreeMap<Ordinal, i64>, BTreeMap<String, Instruction<Ordinal>>);

    let mut reader = rmp_serde::Deserializer::new(Cursor::new(bytes));
    let top = BTreeMap::<(String,), Body>::deserialize(&mut reader);
    let place = reader.position();
    let top = top.map_err(|error| format!("{error} at byte {place}"))?;
    if place < bytes.len() as u64 {
        return Err(format!("there is more after its end, at byte {place}"));
    }

    let label = |(ordinal,): Ordinal| format!("#{ordinal}");
    let instruction = |it: Instruction<Ordinal>| Instruction {
        instruction: it.instruction,
        wait_count: it.wait_count,
        wait_queues: it.wait_queues.into_iter().map(label).collect(),
        latency: it.latency,
        implicit_access: it.implicit_access,
        is_branch: it.is_branch,
        max_literal: it.max_literal,
    };
    let entry = |((name,), (_, capabilities, instructions)): ((String,), Body)| {
        Ok(Entry {
            target: Target::parse(&name)?,
            capabilities: capabilities
                .into_iter()
                .map(|(ordinal, value)| (label(ordinal), value))
                .collect(),
            instructions: instructions
                .into_iter()
                .map(|(name, it)| (name, instruction(it)))
                .collect(),
        })
    };
    top.into_iter().map(entry).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_features_serve_but_no_other_revision() {
        let entry = |name| Entry {
            target: Target::parse(name).unwrap(),
            capabilities: Vec::new(),
            instructions: [].into(),
        };
        let names = [
            "gfx90a:xnack+",
            "gfx90a",
            "gfx942:sramecc+",
            "gfx942",
            "gfx950:xnack+",
            "gfx1250rev0",
            "gfx1250rev1",
        ];
        let file = File {
            path: String::new(),
            has_only_ordinals: false,
            entries: names.map(entry).into(),
        };
        for (wanted, found) in [
            ("gfx90a:sramecc+:xnack-", Some("gfx90a")),
            ("gfx942:sramecc+:xnack+", Some("gfx942:sramecc+")),
            ("gfx950", Some("gfx950:xnack+")),
            ("gfx1250rev1", Some("gfx1250rev1")),
            ("gfx1250rev2", None),
            ("gfx1250", None),
        ] {
            let nearest = file.nearest(&Target::parse(wanted).unwrap());
            assert_eq!(nearest.map(|entry| entry.target.to_string()).as_deref(), found, "{wanted}");
        }
    }
}
