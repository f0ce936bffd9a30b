//! Looks targets up, in the built-in table or in the user's file.

use serde::Serialize;

use crate::{
    builtin::{self, Abilities},
    rocroller::{Entry, File, Instruction},
    target::Target,
};

pub struct Library {
    pub file: Option<File>,
    /// The instructions that the user asked about.
    pub instructions: Vec<String>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Architecture<'a> {
    Builtin(&'static Abilities),
    FromFile {
        entry: String,
        #[serde(serialize_with = "probe_host_sdk::as_map")]
        capabilities: &'a [(String, i64)],
        instruction_count: usize,
        /// `None` for one that the entry lacks.
        #[serde(serialize_with = "probe_host_sdk::as_map")]
        instructions: Vec<(&'a str, Option<&'a Instruction<String>>)>,
    },
}

impl Library {
    pub fn find(&self, target: &Target) -> Option<Architecture<'_>> {
        match &self.file {
            Some(file) => file.nearest(target).map(|entry| self.describe(entry)),
            None => builtin::all()
                .find(|(name, _)| *name == target.processor)
                .map(|(_, facts)| Architecture::Builtin(facts)),
        }
    }

    pub fn targets(&self) -> Vec<Target> {
        match &self.file {
            Some(file) => file.entries.iter().map(|entry| entry.target.clone()).collect(),
            None => builtin::all().filter_map(|(name, _)| Target::parse(name).ok()).collect(),
        }
    }

    pub fn name(&self) -> &str {
        self.file.as_ref().map_or("the built-in table", |file| &file.path)
    }

    fn describe<'a>(&'a self, entry: &'a Entry) -> Architecture<'a> {
        let instruction = |name: &'a String| (name.as_str(), entry.instructions.get(name));
        Architecture::FromFile {
            entry: entry.target.to_string(),
            capabilities: &entry.capabilities,
            instruction_count: entry.instructions.len(),
            instructions: self.instructions.iter().map(instruction).collect(),
        }
    }
}
