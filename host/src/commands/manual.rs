//! `probe-host man DIR`

use std::{fs, path::Path};

use anyhow::{Context, Result};

use super::{SUCCESS, command_with};
use crate::plugins::{BUILTINS, Plugin};

pub fn execute(folder: &Path) -> Result<u8> {
    let builtins: Vec<_> = BUILTINS.iter().map(Plugin::builtin).collect::<Result<_>>()?;
    fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(command_with(builtins.into_iter()), folder))
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    Ok(SUCCESS)
}
