//! `probe-host fleet PATH...`

use std::{
    collections::{HashMap, HashSet},
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use serde::Serialize;

use super::{DIFFERENT, Invocation, SUCCESS, TROUBLE, present::Presenter};
use crate::{
    comparison::{
        digest::Digest,
        fleet::Fleet,
        hostlist,
        outliers::{self, Group},
    },
    output, sanitiser,
};

/// Each holds a whole snapshot, and a login node is shared.
const MAX_THREADS: usize = 8;
/// Files that are read side by side. They are added in their order before the next are read: doing both at once is slower.
const BATCH: usize = 64;

#[derive(Args)]
pub struct FleetLine {
    /// Snapshots, and folders of them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Name those of these nodes that sent nothing, as in n[001-512]
    #[arg(long, value_name = "HOSTLIST", value_parser = |list: &str| hostlist::expand(list).map(Hosts))]
    expect: Vec<Hosts>,
    /// Compare these nodes only with each other: they are meant to have fewer devices
    #[arg(long, value_name = "HOSTLIST", value_parser = |list: &str| hostlist::expand(list).map(Hosts))]
    own_kind: Vec<Hosts>,
}

#[derive(Clone)]
struct Hosts(Vec<String>);

/// How a host list may name a node. It seldom has the domain that a host name may.
fn spellings(node: &str) -> [String; 2] {
    [node, node.split('.').next().unwrap_or(node)].map(str::to_lowercase)
}

#[derive(Serialize)]
struct Survey {
    count: usize,
    groups: Vec<Group>,
    /// The expected nodes that sent nothing, as a host list, which is empty if all did.
    missing: String,
    broken: Vec<Broken>,
}

#[derive(Serialize)]
struct Broken {
    file: String,
    cause: String,
}

pub fn execute(line: &FleetLine, invocation: &Invocation) -> Result<u8> {
    let presenter = Presenter::new(invocation)?;
    let mut files = Vec::new();
    line.paths.iter().try_for_each(|path| collect(path, &mut files))?;
    let mut seen = HashSet::new();
    files.retain(|file| {
        seen.insert(file.metadata().map(|it| (it.dev(), it.ino())).map_err(|_| file.clone()))
    });
    ensure!(!files.is_empty() || !line.expect.is_empty(), "there are no files to compare");

    let denied = Vec::from_iter(invocation.config.denied_sources("fleet"));
    let (fleet, broken) = read_all(&files, &line.own_kind, &denied)?;
    let stale = hostlist::fold(fleet.stale_nodes());
    if !stale.is_empty() {
        output::warn(format_args!(
            "the snapshots of {} are over a day older than most",
            sanitiser::line(&stale)
        ));
    }
    let names = HashSet::<_>::from_iter(fleet.nodes.iter().flat_map(|node| spellings(node)));
    let own_kinds = line.own_kind.iter().flat_map(|hosts| &hosts.0);
    let unknown = own_kinds.filter(|host| !names.contains(&host.to_lowercase()));
    let unknown = hostlist::fold(unknown.map(String::as_str));
    if !unknown.is_empty() {
        output::warn(format_args!(
            "--own-kind names {}, with no snapshot",
            sanitiser::line(&unknown)
        ));
    }
    let expected = line.expect.iter().flat_map(|hosts| &hosts.0);
    let missing = expected.filter(|host| !names.contains(&host.to_lowercase()));
    let missing = hostlist::fold(missing.map(String::as_str));

    let survey =
        Survey { count: fleet.nodes.len(), groups: outliers::groups(&fleet), missing, broken };
    for Broken { file, cause } in &survey.broken {
        output::warn(sanitiser::line(&format!("cannot use {file}: {cause}")));
    }
    presenter.about(None).listing("fleet", layout(&survey), &survey)?;
    Ok(if !survey.broken.is_empty() {
        TROUBLE
    } else if !survey.missing.is_empty() || survey.groups.iter().any(|it| !it.outliers.is_empty()) {
        DIFFERENT
    } else {
        SUCCESS
    })
}

/// All files below a folder, whatever their names end in, but for hidden ones such as a draft.
fn collect(path: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    if !path.is_dir() {
        files.push(path.into());
        return Ok(());
    }
    let entries = fs::read_dir(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut entries = entries.with_context(|| format!("cannot read {}", path.display()))?;
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    entries.sort_by_cached_key(fs::DirEntry::file_name);
    for entry in entries {
        match (entry.file_type()?, entry.path()) {
            (kind, path) if kind.is_dir() => collect(&path, files)?,
            (kind, path) if kind.is_file() || path.is_file() || !path.exists() => files.push(path),
            // A link to a folder could loop, and a pipe would wait for good.
            (_, path) => output::warn(format_args!("skipping {}: it is no file", path.display())),
        }
    }
    Ok(())
}

fn read_all(
    files: &[PathBuf],
    own_kinds: &[Hosts],
    denied_sources: &[&str],
) -> Result<(Fleet, Vec<Broken>)> {
    let own_kinds = own_kinds.iter().enumerate();
    let own_kinds = HashMap::<_, _>::from_iter(
        own_kinds.flat_map(|(kind, hosts)| hosts.0.iter().map(move |it| (it.to_lowercase(), kind))),
    );
    let pool = crate::threads::pool(MAX_THREADS).build()?;
    // It draws nothing unless stderr is a terminal.
    let progress = ProgressBar::new(files.len() as u64)
        .with_style(ProgressStyle::with_template("reading {pos}/{len} {wide_bar} {eta}")?);

    let (mut fleet, mut broken) = (Fleet::default(), Vec::new());
    let mut origins = HashMap::<String, &Path>::new();
    for batch in files.chunks(BATCH) {
        let read = || batch.par_iter().map(|file| Digest::read(file, denied_sources)).collect();
        let digests: Vec<_> = pool.install(read);
        for (file, digest) in batch.iter().zip(digests) {
            let digest = digest.and_then(|digest| {
                match *origins.entry(digest.node.clone()).or_insert(file) {
                    first if first == file => Ok(digest),
                    first => Err(anyhow!("node {} is in {} too", digest.node, first.display())),
                }
            });
            match digest {
                Ok(digest) => {
                    let own_kind = spellings(&digest.node).iter().find_map(|it| own_kinds.get(it));
                    fleet.add(digest, own_kind.copied())
                }
                Err(error) => broken
                    .push(Broken { file: file.display().to_string(), cause: format!("{error:#}") }),
            }
        }
        progress.inc(batch.len() as u64);
    }
    progress.finish_and_clear();
    Ok((fleet, broken))
}

fn layout(survey: &Survey) -> String {
    let mut lines = Vec::new();
    for Group { hardware, count, nodes, outliers } in &survey.groups {
        lines.push(format!("{count} node{} with {hardware}", if *count == 1 { "" } else { "s" }));
        // Listed only to tell groups apart, so that otherwise every name in sight is an odd one.
        lines.extend((survey.groups.len() > 1).then(|| format!("  nodes: {nodes}")));
        lines.extend(outliers.iter().map(|outlier| format!("  {outlier}")));
        lines.extend((outliers.is_empty() && *count > 1).then(|| "  all alike".into()));
    }
    lines.extend(
        (!survey.missing.is_empty()).then(|| format!("no snapshot from {}", survey.missing)),
    );
    lines.iter().map(|line| format!("{}\n", sanitiser::line(line))).collect()
}
