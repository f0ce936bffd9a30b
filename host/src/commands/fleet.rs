//! `probe-host fleet PATH...`

use std::{
    collections::{HashMap, HashSet},
    fs,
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
/// Files that are read side by side, and then added in their order.
const BATCH: usize = 64;

#[derive(Args)]
pub struct FleetLine {
    /// Snapshots, and folders of them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Name those of these nodes that sent nothing, as in n[001-512]
    #[arg(long, value_name = "HOSTLIST", value_parser = |list: &str| hostlist::expand(list).map(Hosts))]
    expect: Vec<Hosts>,
}

#[derive(Clone)]
struct Hosts(Vec<String>);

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
    files.retain(|file| seen.insert(file.clone()));
    ensure!(!files.is_empty() || !line.expect.is_empty(), "there are no files to compare");

    let (fleet, broken) = read_all(&files)?;
    let stale = hostlist::fold(fleet.stale_nodes());
    if !stale.is_empty() {
        output::warn(format_args!(
            "the snapshots of {} are over a day older than most",
            sanitiser::line(&stale)
        ));
    }
    // A host list seldom has the domain that a host name may.
    let names = fleet.nodes.iter().flat_map(|name| [Some(&**name), name.split('.').next()]);
    let names = HashSet::<_>::from_iter(names.flatten().map(str::to_lowercase));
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

fn read_all(files: &[PathBuf]) -> Result<(Fleet, Vec<Broken>)> {
    let pool = crate::threads::pool(MAX_THREADS).build()?;
    // It draws nothing unless stderr is a terminal.
    let progress = ProgressBar::new(files.len() as u64)
        .with_style(ProgressStyle::with_template("reading {pos}/{len} {wide_bar} {eta}")?);

    let (mut fleet, mut broken) = (Fleet::default(), Vec::new());
    let mut origins = HashMap::<String, &Path>::new();
    for batch in files.chunks(BATCH) {
        let digests: Vec<_> =
            pool.install(|| batch.par_iter().map(|it| Digest::read(it)).collect());
        for (file, digest) in batch.iter().zip(digests) {
            let digest = digest.and_then(|digest| {
                match *origins.entry(digest.node.clone()).or_insert(file) {
                    first if first == file => Ok(digest),
                    first => Err(anyhow!("node {} is in {} too", digest.node, first.display())),
                }
            });
            match digest {
                Ok(digest) => fleet.add(digest),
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
