//! The mounts that `/etc/fstab` promises.

use std::{
    collections::{HashMap, HashSet},
    fs,
    path::{Component, Path, PathBuf},
};

use super::mount_table::{self, Table};
use crate::{
    input,
    model::{Cause, Fault, Object, kind},
};

const MAX_BYTES: u64 = 16 << 20;
/// As the kernel allows.
const MAX_LINKS: usize = 40;
/// With one of these, a boot goes on without the mount.
const OPTIONAL: [&str; 6] =
    ["noauto", "nofail", "nobootwait", "bg", "x-systemd.automount", "comment=systemd.automount"];

pub struct Entry {
    /// With its links resolved, as the kernel names it.
    pub path: PathBuf,
    fs_type: String,
    options: Vec<String>,
}

kind! {
    /// A line of `/etc/fstab` without which the node is not whole. One with `noauto`, `nofail` or `user` is left out.
    PROMISE = "fstab-entry", since "1.2", named ["{path} in fstab"], fn rows(entry: &Entry, is_mounted: bool) {
        /// Where it belongs.
        path: String, Configuration = Ok(entry.path.to_string_lossy().into());
        /// Its type.
        fs_type: String, Configuration = Ok(entry.fs_type.clone());
        /// Whether it needs the network.
        is_remote: bool, Configuration + Redundant = Ok(entry.has("_netdev") || entry.is_of_a_remote_type());
        /// Whether it is meant to take writes.
        is_writable: bool, Configuration = Ok(entry.is_writable());
        /// Whether something is mounted there.
        is_mounted: bool, State + Redundant = Ok(is_mounted);
    }
}

impl Entry {
    fn has(&self, option: &str) -> bool {
        self.options.iter().any(|it| it == option)
    }

    pub fn is_a_users(&self) -> bool {
        ["user", "users", "owner", "group"].iter().any(|it| self.has(it))
    }

    /// The later of the two counts.
    fn is_writable(&self) -> bool {
        self.options.iter().rfind(|it| *it == "ro" || *it == "rw").is_none_or(|it| it == "rw")
    }

    fn is_of_a_remote_type(&self) -> bool {
        !(["auto", "none", "bind"].contains(&&*self.fs_type)
            || mount_table::is_local(&self.fs_type))
    }
}

pub fn objects(table: &Table) -> Result<Vec<Object>, Fault> {
    let mounted = HashSet::<_>::from_iter(table.mounts.iter().map(|it| &it.path));
    let is_promised = |it: &&Entry| {
        !(OPTIONAL.iter().any(|option| it.has(option))
            || it.is_a_users()
            || table.is_automounted(&it.path))
    };
    let mut paths = HashSet::new();
    let promised = table.fstab.as_ref().map_err(Clone::clone)?.iter().filter(is_promised);
    let object = |it: &Entry| {
        PROMISE.object(id_of("fstab", &it.path), None, rows(it, mounted.contains(&it.path)))
    };
    Ok(promised.filter(|it| paths.insert(&it.path)).map(object).collect())
}

pub fn id_of(prefix: &str, path: &Path) -> String {
    format!("{prefix}/{}", path.as_os_str().as_encoded_bytes().escape_ascii())
}

/// A node may have no such file.
pub fn read(table: &Table) -> Result<Vec<Entry>, Fault> {
    let root = &table.root;
    if table.mounts.iter().any(|it| it.path.parent().is_none() && !table.reaches(it)) {
        return Err(Cause::Denied
            .because("only root can reach process 1's files from here")
            .advising("run as root"));
    }
    let types = HashMap::from_iter(table.mounts.iter().map(|it| (&*it.path, &*it.fs_type)));
    let resolved = |path: &Path| resolve(path, root, &types, table);
    let file = below(root, &resolved("/etc/fstab".as_ref()));
    if file.try_exists().is_ok_and(|is_there| !is_there) {
        return Ok(Vec::new());
    }
    let text = input::read_regular(&file, MAX_BYTES)
        .map_err(|error| Cause::Failed.because(format!("cannot read /etc/fstab: {error}")))?;
    Ok(parse(&text).map(|it| Entry { path: resolved(&it.path), ..it }).collect())
}

pub fn below(root: &Path, path: &Path) -> PathBuf {
    root.join(path.strip_prefix("/").unwrap_or(path))
}

/// `mount` passes over a line that it cannot understand, and so does this.
fn parse(text: &[u8]) -> impl Iterator<Item = Entry> {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).split(|&it| it == b'\n').filter_map(
        |line| {
            let mut fields = line.split(u8::is_ascii_whitespace).filter(|it| !it.is_empty());
            fields.next().filter(|it| !it.starts_with(b"#"))?;
            let path = Some(mount_table::path_of(fields.next()?)).filter(|it| it.is_absolute())?;
            let [fs_type, options] =
                [(); 2].map(|()| String::from_utf8_lossy(fields.next().unwrap_or_default()));
            let options = options.split(',').map(Into::into).collect();
            (!["swap", "ignore"].contains(&&*fs_type)).then(|| Entry {
                path,
                fs_type: fs_type.into(),
                options,
            })
        },
    )
}

/// Follows links, but looks at nothing that is a mount, or is in one that could hang.
fn resolve(path: &Path, root: &Path, types: &HashMap<&Path, &str>, table: &Table) -> PathBuf {
    let (mut done, mut links) = (PathBuf::from("/"), 0);
    let mut rest = Vec::from_iter(path.iter().rev().map(PathBuf::from));
    while let Some(name) = rest.pop() {
        if name.components().next() == Some(Component::ParentDir) {
            done.pop();
            continue;
        }
        done = done.join(name).components().collect();
        let holder = done.ancestors().find_map(|it| types.get(it).map(|fs_type| (it, fs_type)));
        let is_safe = holder.is_none_or(|(it, fs_type)| {
            it != done && (it.parent().is_none() || mount_table::is_local(fs_type))
        });
        let target = (is_safe && links < MAX_LINKS && !table.is_automounted(&done))
            .then(|| fs::read_link(below(root, &done)));
        if let Some(Ok(target)) = target {
            done.pop();
            links += 1;
            rest.extend(target.iter().rev().map(PathBuf::from));
        }
    }
    done
}
