//! The host's flags. They are long-only, since short ones belong to plugins.

use std::{path::PathBuf, time::Duration};

use clap::{Arg, Args};

use crate::{
    config::{LibraryName, Seconds},
    hostlist,
    sources::{
        Access, Source,
        system::{cables, uplinks},
    },
};

#[derive(Args, Clone)]
#[command(next_help_heading = "Host options")]
pub struct HostFlags {
    /// Output format: text, json, yaml, csv, markdown, html, prometheus, or an installed formatter [default: text]
    #[arg(long, value_name = "NAME")]
    pub format: Option<String>,

    /// Write to this file instead of stdout. The file is replaced atomically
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

    /// Read a saved DIR/sys and DIR/proc instead of this machine
    #[arg(long, value_name = "DIR")]
    pub sysroot: Option<PathBuf>,

    /// Read this snapshot, or folder of snapshots, instead of this machine
    #[arg(long, value_name = "SNAPSHOT")]
    pub from: Option<PathBuf>,

    /// Of a folder of snapshots, take only these nodes, such as n[001-032]
    #[arg(long, value_name = "HOSTLIST", value_parser = |list: &str| hostlist::expand(list).map(Hosts))]
    pub nodes: Vec<Hosts>,
    /// Replace serials, addresses and host names with pseudonyms
    #[arg(long)]
    pub redact: bool,

    /// Redact with the key in this file instead of a random key, so that runs can be compared
    #[arg(long, value_name = "FILE")]
    pub redact_key: Option<PathBuf>,
}

#[derive(Clone)]
pub struct Hosts(pub Vec<String>);

impl HostFlags {
    /// Those of `--nodes`.
    pub fn chosen_nodes(&self) -> Vec<String> {
        self.nodes.iter().flat_map(|it| it.0.clone()).collect()
    }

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
            from: later.from.or(self.from),
            nodes: [self.nodes, later.nodes].concat(),
            redact: later.redact || self.redact,
            redact_key: later.redact_key.or(self.redact_key),
        }
    }
}

#[derive(Args, Clone)]
pub struct StateFlags {
    /// The folder of the nodes' ledgers [default: /var/lib/probe-host for root; none under --sysroot]
    #[arg(long, value_name = "DIR")]
    pub state_dir: Option<PathBuf>,
}

// The sources that are read only if the user says so.
#[derive(Args, Clone, Copy, Default)]
pub struct Requested {
    /// Read the cables' modules too, which is slow and can stall a NIC
    #[arg(long)]
    cables: bool,
    /// Ask each port's switch who it is. On a keyed fabric that raises a trap
    #[arg(long)]
    uplinks: bool,
}

impl Requested {
    pub fn allows(self, source: &Source) -> bool {
        source.access != Access::OnRequest
            || self.cables && source.name == cables::SOURCE.name
            || self.uplinks && source.name == uplinks::SOURCE.name
    }

    pub fn is_empty(self) -> bool {
        !(self.cables || self.uplinks)
    }
}

// For a command that asks no source. A doc comment here would replace the command's own.
#[derive(Args)]
#[command(mut_args = hide_source_flags)]
pub struct ListingFlags {
    #[command(flatten)]
    pub all: HostFlags,
}

fn hide_source_flags(flag: Arg) -> Arg {
    hide_among(flag, &["lib", "exclude", "sysroot", "from", "redact", "redact-key"])
}

/// For the help of a command that runs no formatter.
pub fn hide_format_flags(flag: Arg) -> Arg {
    hide_among(flag, &["format"])
}

fn hide_among(flag: Arg, names: &[&str]) -> Arg {
    let is_hidden = flag.get_long().is_some_and(|name| names.contains(&name));
    flag.hide(is_hidden)
}

fn library(text: &str) -> Result<(String, PathBuf), String> {
    let (name, path) =
        text.split_once('=').filter(|(_, path)| !path.is_empty()).ok_or("expected SOURCE=PATH")?;
    Ok((LibraryName::try_from(name.to_owned())?.0, path.into()))
}

/// Like [`seconds`], but it can be 0.
pub fn interval(text: &str) -> Result<Duration, String> {
    if text.parse() == Ok(0.0) { Ok(Duration::ZERO) } else { seconds(text) }
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    Seconds::try_from(text.parse().unwrap_or(f64::NAN)).map(|seconds| seconds.0)
}

#[test]
fn a_plugin_can_take_none_of_the_hosts_flags() {
    let host = HostFlags::augment_args(clap::Command::new("run"));
    // A plugin that has an option `nodes` keeps it.
    for flag in
        host.get_arguments().filter_map(Arg::get_long).filter(|it| *it != "nodes").chain(["help"])
    {
        let manifest = format!(
            "name = 'demo'\nversion = '1'\nvendor = 'v'\nsummary = 's'\nkind = 'report'
            options = [{{ name = '{flag}', type = 'flag', help = 'h' }}]"
        );
        let error = crate::plugins::Manifest::parse(manifest.as_bytes()).unwrap_err();
        assert!(
            format!("{error:#}").contains("reserved for probe-host's own options"),
            "{error:#}"
        );
    }
}
