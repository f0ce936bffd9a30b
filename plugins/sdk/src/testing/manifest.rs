//! The part of `plugin.toml` that a test host obeys. `probe-host plugin build` checks the whole.

use std::{collections::BTreeMap, env, fs, path::Path};

use serde::Deserialize;

use crate::Failure;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Manifest {
    pub name: String,
    pub error_status: Option<u8>,
    pub options: Vec<PluginOption>,
    pub checks: Vec<Check>,
    pub reads: Vec<Read>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PluginOption {
    pub name: String,
    #[serde(rename = "type")]
    option_type: String,
    multiple: bool,
    choices: Vec<String>,
    default: Option<String>,
}

#[derive(Deserialize)]
pub struct Check {
    pub name: String,
    pub rule: String,
    #[serde(default)]
    pub limits: BTreeMap<String, f64>,
}

#[derive(Deserialize)]
pub struct Read {
    pub kind: String,
}

impl Manifest {
    pub fn of_project() -> Option<Self> {
        let file = Path::new(&env::var_os("CARGO_MANIFEST_DIR")?).join("plugin.toml");
        Some(Self::parse(&fs::read_to_string(file).ok()?))
    }

    pub fn parse(text: &str) -> Self {
        toml::from_str(text).unwrap_or_else(|error| panic!("the manifest is wrong: {error}"))
    }

    /// Does to the given values what the command line would.
    pub fn complete(&self, given: &mut BTreeMap<String, Vec<String>>) -> Result<(), Failure> {
        for option in &self.options {
            let default = || option.default.clone().map(|it| vec![it]);
            let Some(mut values) = given.remove(&option.name).or_else(default) else { continue };
            if !option.multiple {
                values.drain(..values.len() - 1);
            }
            let values = values.into_iter().map(|value| option.accept(value));
            given.insert(option.name.clone(), values.collect::<Result<_, _>>()?);
        }
        Ok(())
    }
}

impl PluginOption {
    fn accept(&self, value: String) -> Result<String, Failure> {
        let accepted = if self.option_type == "integer" {
            value.parse::<u64>().ok().map(|number| number.to_string())
        } else if self.choices.is_empty() {
            Some(value.clone())
        } else {
            self.choices.iter().find(|choice| choice.eq_ignore_ascii_case(&value)).cloned()
        };
        accepted
            .ok_or_else(|| Failure::Usage(format!("invalid value {value:?} for --{}", self.name)))
    }
}
