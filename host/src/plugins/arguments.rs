//! A plugin's options on the command line, so that no plugin needs an argument parser.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use clap::{Arg, ArgAction, ArgMatches, builder::PossibleValuesParser, value_parser};

use super::{Manifest, OptionKind, PluginOption};
use crate::{
    hostlist, input,
    model::{Installed, Question, RuleSet},
};

const MAX_FILE_BYTES: u64 = 32 << 20;

/// What the user gave, by option name.
#[derive(Clone, Default)]
pub struct Arguments {
    pub flags: HashSet<String>,
    pub values: HashMap<String, Vec<String>>,
    pub files: HashMap<String, Vec<NamedFile>>,
    /// Why each profile that `files` lacks cannot be used.
    pub missing_files: HashMap<String, Vec<String>>,
    /// What was typed for each `profile` option. A bundle may hold these, so the caller reads them into `files`.
    pub profiles: HashMap<String, Vec<PathBuf>>,
    pub snapshots: HashMap<String, PathBuf>,
    pub log: Option<PathBuf>,
    /// Of the profiles and of the installed plugins.
    pub event_rules: Vec<RuleSet>,
    pub installed: Installed,
    /// The profiles' `[limits]`, by their plain names.
    pub limits: HashMap<String, f64>,
    /// How many of a `profile` option's files are the config's. They stand first.
    pub configured_files: usize,
    /// What the profiles' rules ask for by name.
    pub named: Vec<Question>,
    /// The nodes that should have a snapshot in a folder.
    pub expected_nodes: Vec<String>,
    /// The values of options of those two types.
    nodes: Vec<String>,
    services: Vec<String>,
}

#[derive(Clone)]
pub struct NamedFile {
    /// As the user gave it.
    pub path: String,
    pub contents: Vec<u8>,
    pub is_a_bundles: bool,
}

impl NamedFile {
    pub fn read(path: &Path) -> Result<Self> {
        let contents = input::read(path, MAX_FILE_BYTES)
            .with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { path: path.display().to_string(), contents, is_a_bundles: false })
    }
}

impl Arguments {
    /// As if the user had given nothing.
    pub fn defaults(manifest: &Manifest) -> Self {
        let default = |it: &PluginOption| Some((it.name.clone(), vec![it.default.clone()?]));
        Self { values: manifest.options.iter().filter_map(default).collect(), ..Self::default() }
    }

    pub fn declared_by(manifest: &Manifest) -> impl Iterator<Item = Arg> {
        manifest.options.iter().map(declare)
    }

    /// Whether a plugin may pass this hint. A name that gets resolved could carry data out of the sandbox.
    pub fn permits(&self, key: &str, value: &String) -> bool {
        match key {
            "node" => self.nodes.contains(value),
            "service" => self.services.contains(value),
            _ => true,
        }
    }

    pub fn read(manifest: &Manifest, matches: &ArgMatches) -> Result<Self> {
        let mut arguments = Self::default();
        for option in &manifest.options {
            let (id, name) = (&id(option), option.name.clone());
            match option.kind {
                OptionKind::Flag => arguments.flags.extend(matches.get_flag(id).then_some(name)),
                OptionKind::Text | OptionKind::Integer => {
                    let values = matches.get_many::<String>(id).into_iter().flatten();
                    let spelled_as_declared = |value: &String| {
                        let mut choices = option.choices.iter();
                        choices
                            .find(|choice| choice.eq_ignore_ascii_case(value))
                            .unwrap_or(value)
                            .clone()
                    };
                    arguments.values.insert(name, values.map(spelled_as_declared).collect());
                }
                OptionKind::Node | OptionKind::Service => {
                    let typed = Vec::from_iter(matches.get_one::<String>(id).cloned());
                    let permitted = if option.kind == OptionKind::Node {
                        &mut arguments.nodes
                    } else {
                        &mut arguments.services
                    };
                    permitted.extend(typed.clone());
                    arguments.values.insert(name, typed);
                }
                OptionKind::ExpectedNodes => {
                    let lists = matches.get_many::<Vec<String>>(id).into_iter().flatten();
                    arguments.expected_nodes.extend(lists.flatten().cloned());
                }
                OptionKind::Snapshot => arguments
                    .snapshots
                    .extend(matches.get_one::<PathBuf>(id).map(|it| (name, it.clone()))),
                OptionKind::Log => {
                    let Some(path) = matches.get_one::<PathBuf>(id) else { continue };
                    arguments.values.insert(name, vec![path.display().to_string()]);
                    arguments.log = Some(path.clone());
                }
                OptionKind::File => {
                    let in_variable = || input::path_in(option.env.as_ref()?);
                    let Some(path) = &matches.get_one::<PathBuf>(id).cloned().or_else(in_variable)
                    else {
                        continue;
                    };
                    arguments.files.insert(name, vec![NamedFile::read(path)?]);
                }
                OptionKind::Profile => {
                    let typed = matches.get_many::<PathBuf>(id).into_iter().flatten();
                    arguments.profiles.insert(name, typed.cloned().collect());
                }
            }
        }
        Ok(arguments)
    }
}

/// Apart from the ids of the host's flags, which share the command.
fn id(option: &PluginOption) -> String {
    format!("plugin:{}", option.name)
}

fn declare(option: &PluginOption) -> Arg {
    let variable =
        option.env.as_ref().map_or(String::new(), |variable| format!(" [env: {variable}]"));
    let mut arg = Arg::new(id(option)).help(option.help.clone() + &variable).short(option.short);
    if !option.positional {
        arg = arg.long(&option.name);
    }
    arg = match option.kind {
        OptionKind::Flag => return arg.action(ArgAction::SetTrue),
        OptionKind::Node | OptionKind::Service => arg,
        OptionKind::ExpectedNodes => arg.value_parser(hostlist::expand),
        OptionKind::Text if option.choices.is_empty() => arg,
        OptionKind::Text => {
            arg.value_parser(PossibleValuesParser::new(&option.choices)).ignore_case(true)
        }
        OptionKind::Integer => {
            arg.value_parser(|text: &str| text.parse().map(|n: u64| n.to_string()))
        }
        OptionKind::File | OptionKind::Profile | OptionKind::Snapshot | OptionKind::Log => {
            arg.value_parser(value_parser!(PathBuf))
        }
    };
    let is_multiple =
        option.multiple || matches!(option.kind, OptionKind::Profile | OptionKind::ExpectedNodes);
    arg.value_name(option.value_name.clone().unwrap_or_else(|| option.name.to_uppercase()))
        .action(if is_multiple { ArgAction::Append } else { ArgAction::Set })
        .default_values(&option.default)
}
