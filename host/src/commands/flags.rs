//! The host's flags. They are long-only, since short ones belong to plugins.

use std::{path::PathBuf, time::Duration};

use anyhow::{Result, ensure};
use clap::Args;

use crate::{
    UsageError,
    plugins::Search,
    sandbox::limits,
    sources::{self, SOURCES, Settings},
};

const MAX_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Args)]
#[command(next_help_heading = "Host options", about = None, long_about = None)]
pub struct HostFlags {
    /// `text`, or a formatter that `probe-host list` shows [default: text]
    #[arg(long, value_name = "NAME")]
    pub format: Option<String>,

    /// Replace this file, atomically, instead of printing
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// Look for plugins in this folder first
    #[arg(long, value_name = "DIR")]
    pub plugin_dir: Vec<PathBuf>,

    /// Load a source's vendor library from this file
    #[arg(long, value_name = "SOURCE=PATH", value_parser = library)]
    pub lib: Vec<(String, PathBuf)>,

    /// Time allowed to each source [default: 20] and each plugin [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,

    /// Never read this device: a PCI address, a network interface or an RDMA device
    #[arg(long, value_name = "DEVICE", value_delimiter = ',')]
    pub exclude: Vec<String>,

    /// Read DIR/sys and DIR/proc, and nothing of this machine
    #[arg(long, value_name = "DIR")]
    pub sysroot: Option<PathBuf>,
}

impl HostFlags {
    /// Adds flags from further along the command line. Lists grow, and single values are replaced.
    pub fn followed_by(self, later: Self) -> Self {
        Self {
            format: later.format.or(self.format),
            output: later.output.or(self.output),
            plugin_dir: [self.plugin_dir, later.plugin_dir].concat(),
            lib: [self.lib, later.lib].concat(),
            timeout: later.timeout.or(self.timeout),
            exclude: [self.exclude, later.exclude].concat(),
            sysroot: later.sysroot.or(self.sysroot),
        }
    }

    pub fn search(&self) -> Search<'_> {
        Search { plugin_dirs: &self.plugin_dir }
    }

    pub fn plugin_time(&self) -> Duration {
        self.timeout.unwrap_or(limits::DEFAULT_TIME)
    }

    pub fn source_settings(&self) -> Result<Settings> {
        if let Some(root) = &self.sysroot {
            ensure!(
                root.join("sys").is_dir(),
                UsageError(format!(
                    "{} has no folder named sys; --sysroot takes the folder above it",
                    root.display()
                ))
            );
        }
        Ok(Settings {
            sysroot: self.sysroot.clone().map(Into::into),
            exclude: self.exclude.clone(),
            libraries: self.lib.iter().map(|(name, path)| (name.clone(), path.into())).collect(),
            timeout: self.timeout.unwrap_or(sources::DEFAULT_TIME),
        })
    }
}

fn library(text: &str) -> Result<(String, PathBuf), String> {
    let (name, path) =
        text.split_once('=').filter(|(_, path)| !path.is_empty()).ok_or("expected SOURCE=PATH")?;
    let known = SOURCES.iter().filter(|source| source.library.is_some());
    let known: Vec<_> = known.map(|source| source.name).collect();
    if !known.contains(&name) {
        return Err(format!("the sources with a library are {}", known.join(", ")));
    }
    Ok((name.into(), path.into()))
}

fn seconds(text: &str) -> Result<Duration, String> {
    (text.parse().ok())
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .filter(|time| !time.is_zero() && *time <= MAX_TIMEOUT)
        .ok_or_else(|| format!("expected seconds, above 0 and at most {}", MAX_TIMEOUT.as_secs()))
}
