//! Many snapshots, read side by side.

use std::{
    collections::{HashMap, HashSet},
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use super::format;
use crate::{hostlist, output, sanitiser, threads};

/// For a command that only reads. Each holds a whole snapshot, and a login node is shared.
pub const READING_THREADS: usize = 8;
/// Files that are read side by side. They are taken in their order before the next are read: doing both at once is slower.
const BATCH: usize = 64;

/// These files, and all below these folders but for hidden ones such as a draft. Each comes once.
pub fn files_of(paths: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>> {
    let (mut files, mut seen) = (Vec::new(), HashSet::new());
    paths.iter().try_for_each(|path| collect(path.as_ref(), &mut files))?;
    files.retain(|file| {
        seen.insert(file.metadata().map(|it| (it.dev(), it.ino())).map_err(|_| file.clone()))
    });
    Ok(files)
}

/// The same for one folder, which must have some. `n2` comes before `n10`.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = files_of(&[folder])?;
    ensure!(!files.is_empty(), "there are no snapshots in {}", folder.display());
    alphanumeric_sort::sort_path_slice(&mut files);
    Ok(files)
}

/// The files of these nodes, or with no nodes all. It names those that have none.
pub fn of_nodes(files: Vec<PathBuf>, hosts: &[String]) -> Result<Vec<PathBuf>> {
    if hosts.is_empty() {
        return Ok(files);
    }
    let (wanted, mut labels) =
        (HashSet::<_>::from_iter(hosts.iter().map(|it| it.to_lowercase())), labels_of(&files)?);
    labels.retain(|it| spellings(&it.node).iter().any(|it| wanted.contains(it)));
    ensure!(!labels.is_empty(), "there is no snapshot of any node that --nodes names");
    let missing = hostlist::fold(not_among(hosts.iter(), labels.iter().map(|it| &*it.node)));
    if !missing.is_empty() {
        output::warn(format_args!("--nodes names {}, with no snapshot", sanitiser::line(&missing)));
    }
    Ok(labels.into_iter().map(|it| it.file).collect())
}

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
            (_, path) => {
                output::warn(format_args!("skipping {}: it is not a regular file", path.display()))
            }
        }
    }
    Ok(())
}

/// The name of a node whose snapshot does not give one.
pub fn name_by_file(file: &Path) -> String {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.trim_end_matches(".zst").trim_end_matches(".json").into()
}

pub fn warn_of(file: &Path, error: &anyhow::Error) {
    output::warn(sanitiser::line(&format!("cannot use {}: {error:#}", file.display())));
}

/// Calls `read` side by side, and `take` in the order of the files. On a terminal it shows its progress.
pub fn read_each<'a, T: Send>(
    files: &'a [PathBuf],
    most_threads: usize,
    read: impl Fn(&Path) -> T + Sync,
    mut take: impl FnMut(&'a Path, T) -> Result<()>,
) -> Result<()> {
    let pool = threads::pool(most_threads).build()?;
    let progress = ProgressBar::new(files.len() as u64)
        .with_style(ProgressStyle::with_template("reading {pos}/{len} {wide_bar} {eta}")?);
    let outcome = files.chunks(BATCH.max(2 * pool.current_num_threads())).try_for_each(|batch| {
        let results: Vec<_> = pool.install(|| batch.par_iter().map(|file| read(file)).collect());
        progress.inc(batch.len() as u64);
        // `take` may warn.
        progress.suspend(|| batch.iter().zip(results).try_for_each(|(file, it)| take(file, it)))
    });
    progress.finish_and_clear();
    outcome
}

/// Whose a file is, and of when.
#[derive(Clone)]
pub struct Labelled {
    pub node: String,
    /// `None` for a broken file, whose node goes by the file's name.
    pub time: Option<SystemTime>,
    pub file: PathBuf,
}

/// In the order of the files.
pub fn labels_of(files: &[PathBuf]) -> Result<Vec<Labelled>> {
    let mut labels = Vec::new();
    read_each(files, READING_THREADS, format::read_label, |file, label| {
        let (node, time) =
            label.map_or((None, None), |it| (it.node, humantime::parse_rfc3339(&it.time).ok()));
        labels.push(Labelled {
            node: node.unwrap_or_else(|| name_by_file(file)),
            time,
            file: file.into(),
        });
        Ok(())
    })?;
    Ok(labels)
}

/// How a host list may name a node. It seldom has the domain that a host name may.
pub fn spellings(node: &str) -> [String; 2] {
    [node, hostlist::short_name(node)].map(str::to_lowercase)
}

/// Those of `hosts` that name none of the nodes, each once.
pub fn not_among<'a, 'b>(
    hosts: impl Iterator<Item = &'a String>,
    nodes: impl Iterator<Item = &'b str>,
) -> Vec<&'a str> {
    let mut known = HashSet::<_>::from_iter(nodes.flat_map(spellings));
    hosts.filter(|host| known.insert(host.to_lowercase())).map(String::as_str).collect()
}

/// The first file of each node. A second would count the node twice.
#[derive(Default)]
pub struct Origins<'a>(HashMap<String, &'a Path>);

impl<'a> Origins<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn admit(&mut self, node: &str, file: &'a Path) -> Result<()> {
        let first = *self.0.entry(node.into()).or_insert(file);
        ensure!(first == file, "node {node} is also in {}", first.display());
        Ok(())
    }
}
