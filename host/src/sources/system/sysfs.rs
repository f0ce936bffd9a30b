//! Reads sysfs files into values, or into the reason that there is none.

use std::{
    ffi::OsString,
    fs::{self, File, OpenOptions},
    io::{self, Read},
    os::{fd::AsRawFd, unix::fs::OpenOptionsExt},
    path::{Path, PathBuf},
    str::FromStr,
    sync::{Arc, Mutex},
};

use nix::{
    errno::Errno,
    fcntl::{self, OFlag},
    libc,
    sys::stat::Mode,
};

use super::watchdog;
use crate::{
    model::{Absence, Attribute, Cause, Class, Fault, Reading, Reason},
    threads::locked,
};

/// An attribute is at most a page, and pages are at most this.
const MAX_TEXT_BYTES: u64 = 64 << 10;
/// How much of a garbled file a message shows.
const QUOTED_CHARS: usize = 40;

/// A folder below the root of the machine being described. Its links are resolved, unless [`Dir::below`] made it.
#[derive(Clone, Debug)]
pub struct Dir {
    root: Arc<Root>,
    path: PathBuf,
}

#[derive(Debug)]
struct Root {
    path: PathBuf,
    /// Most callers take a folder that does not open for one that is not there. This keeps the difference.
    unlisted: Mutex<Option<Fault>>,
}

impl Dir {
    pub fn root(path: &Path) -> io::Result<Self> {
        let path = path.canonicalize()?;
        Ok(Self { root: Arc::new(Root { path: path.clone(), unlisted: Mutex::default() }), path })
    }

    /// The root of its machine.
    pub fn top(&self) -> Self {
        Self { root: self.root.clone(), path: self.root.path.clone() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The names of the folders from this one up to the root, nearest first.
    pub fn lineage(&self) -> impl Iterator<Item = &str> {
        let below_root = self.path.strip_prefix(&self.root.path).unwrap_or(&self.path);
        below_root.iter().rev().map(|name| name.to_str().unwrap_or_default())
    }

    pub fn is_live(&self) -> bool {
        self.root.path == Path::new("/")
    }

    /// The folder that `relative` leads to. One outside the root would describe another machine.
    pub fn follow(&self, relative: impl AsRef<Path>) -> Option<Self> {
        self.try_follow(relative).ok()?
    }

    /// The same, but a folder that cannot be reached is an error, and not the same as none.
    pub fn try_follow(&self, relative: impl AsRef<Path>) -> io::Result<Option<Self>> {
        // The kernel resolves it in one step, where `canonicalize` would ask about every name on the way.
        let flags = OFlag::O_PATH | OFlag::O_CLOEXEC;
        let link = self.path.join(relative);
        let place = match fcntl::open(&link, flags, Mode::empty()) {
            Err(Errno::ENOENT) => return Ok(None),
            opened => self.noting(&link, opened.map_err(Into::into))?,
        };
        let path = fs::read_link(format!("/proc/self/fd/{}", place.as_raw_fd()))?;
        Ok(path.starts_with(&self.root.path).then(|| Self { root: self.root.clone(), path }))
    }

    /// Like [`Self::follow`], for a folder whose real place does not matter. On this machine that
    /// saves looking that up.
    pub fn below(&self, relative: impl AsRef<Path>) -> Option<Self> {
        if !self.is_live() {
            return self.follow(relative);
        }
        let path = self.path.join(relative);
        self.noting(&path, fs::read_dir(&path))
            .is_ok()
            .then(|| Self { root: self.root.clone(), path })
    }

    /// The version of the module that drives the device in this folder.
    pub fn module_version(&self) -> Reading<String> {
        self.below("driver/module")
            .ok_or_else(|| Reason::Unsupported.because("no module drives it"))?
            .text("version")
    }

    /// The last name in a link's target, which captures often leave dangling.
    pub fn link_name(&self, name: &str) -> Reading<String> {
        let path = self.path.join(name);
        let target = fs::read_link(&path).map_err(|error| absence(&path, &error))?;
        Ok(target.file_name().unwrap_or_default().to_string_lossy().into_owned())
    }

    /// The names in this folder, in no order.
    pub fn entries(&self) -> io::Result<Vec<OsString>> {
        let names = || fs::read_dir(&self.path)?.map(|entry| Ok(entry?.file_name())).collect();
        self.noting(&self.path, names())
    }

    fn noting<T>(&self, folder: &Path, outcome: io::Result<T>) -> io::Result<T> {
        use Errno::{EACCES, EIO, EMFILE, ENFILE, ENOMEM, EPERM};
        outcome.inspect_err(|error| {
            let errno = error.raw_os_error().map(Errno::from_raw);
            if matches!(errno, Some(EACCES | EPERM | EIO | EMFILE | ENFILE | ENOMEM)) {
                locked(&self.root.unlisted).get_or_insert_with(|| unlisted(folder, error));
            }
        })
    }

    /// The first folder of this machine that was there and did not open, since this was last asked.
    pub fn take_unlisted(&self) -> Option<Fault> {
        locked(&self.root.unlisted).take()
    }

    /// The entries that are a number after `prefix`, in order.
    pub fn numbered(&self, prefix: &str) -> Vec<u64> {
        let names = self.entries().unwrap_or_default();
        let mut numbers: Vec<u64> = names
            .iter()
            .filter_map(|name| name.to_str()?.strip_prefix(prefix)?.parse().ok())
            .collect();
        numbers.sort_unstable();
        numbers
    }

    /// Opens a file and has `read` read it, giving up if that stalls.
    pub fn with_file<T>(&self, name: &str, read: impl FnOnce(&File) -> Reading<T>) -> Reading<T> {
        let path = self.path.join(name);
        watchdog::guard(&path.to_string_lossy(), || {
            // No attribute is a link, and in a captured tree one could lead to any file of ours.
            let file = OpenOptions::new().read(true).custom_flags(libc::O_NOFOLLOW).open(&path);
            read(&file.map_err(|error| absence(&path, &error))?)
        })
    }

    /// The first `limit` bytes of a file.
    pub fn bytes(&self, name: &str, limit: u64) -> Reading<Vec<u8>> {
        self.with_file(name, |file| {
            let mut contents = Vec::with_capacity(128);
            let read = file.take(limit).read_to_end(&mut contents);
            read.map(|_| contents).map_err(|error| absence(&self.path.join(name), &error))
        })
    }

    /// Reads a file's trimmed text with `parse`, which gives `None` for what it cannot understand.
    pub fn parse<T>(&self, name: &str, parse: impl FnOnce(&str) -> Option<T>) -> Reading<T> {
        parsed(&self.path.join(name), &self.bytes(name, MAX_TEXT_BYTES)?, parse)
    }

    /// One line of text, which a driver may leave blank.
    pub fn text(&self, name: &str) -> Reading<String> {
        let is_garbage = |c: char| matches!(c, '\0' | '\n' | char::REPLACEMENT_CHARACTER);
        self.parse(name, |text| (!text.contains(is_garbage)).then(|| text.to_owned()))
            .and_then(filled)
    }

    pub fn decimal<T: FromStr>(&self, name: &str) -> Reading<T> {
        self.parse(name, |text| text.parse().ok())
    }

    /// A hexadecimal number of at most `bits` bits, with or without `0x`.
    pub fn hex(&self, name: &str, bits: u32) -> Reading<u64> {
        self.parse(name, |text| {
            let number = u64::from_str_radix(text.strip_prefix("0x").unwrap_or(text), 16).ok()?;
            (u64::BITS - number.leading_zeros() <= bits).then_some(number)
        })
    }

    pub fn flag(&self, name: &str) -> Reading<bool> {
        self.parse(name, |text| match text {
            "0" => Some(false),
            "1" => Some(true),
            _ => None,
        })
    }

    /// Text that has the shape that `is_valid` checks.
    pub fn shaped(&self, name: &str, is_valid: impl FnOnce(&str) -> bool) -> Reading<String> {
        self.parse(name, |text| is_valid(text).then(|| text.to_owned()))
    }

    /// CPU numbers, as in `0-15,32-47`. It is empty for a node that has only memory.
    pub fn cpu_list(&self, name: &str) -> Reading<String> {
        let is_range = |range: &str| range.splitn(2, '-').all(|cpu| cpu.parse::<u32>().is_ok());
        self.shaped(name, |list| list.is_empty() || list.split(',').all(is_range))
    }

    /// The same from a mask, as in `00000000,0000ffff`.
    pub fn cpu_mask(&self, name: &str) -> Reading<String> {
        self.parse(name, |mask| {
            let digits = mask.chars().rev().filter(|&c| c != ',').map(|c| c.to_digit(16));
            let digits: Vec<u32> = digits.collect::<Option<_>>()?;
            let cpus = Vec::from_iter(
                (0..4 * digits.len()).filter(|cpu| digits[cpu / 4] >> (cpu % 4) & 1 == 1),
            );
            let ranges = cpus.chunk_by(|cpu, next| cpu + 1 == *next).map(|run| match run {
                [first, .., last] => format!("{first}-{last}"),
                _ => run[0].to_string(),
            });
            Some(Vec::from_iter(ranges).join(","))
        })
    }

    /// One counter for each file in a folder below this one, by name.
    pub fn counters(&self, folder: &str) -> Vec<Attribute> {
        let Some(dir) = self.below(folder) else { return Vec::new() };
        let mut names = match dir.entries() {
            Ok(names) => {
                Vec::from_iter(names.into_iter().filter_map(|name| name.into_string().ok()))
            }
            Err(error) => {
                let reading: Reading<u64> = Err(absence(&dir.path, &error));
                return vec![Attribute::uncatalogued(folder.into(), Class::Counter, reading)];
            }
        };
        // This one is a setting: how long the kernel caches the others.
        names.retain(|name| name != "lifespan");
        names.sort();
        let counter = |name: String| {
            let reading = dir.parse(&name, |text| match text.strip_prefix("N/A") {
                Some(_) => Some(Err(Reason::Unsupported.because(text))),
                None => text.parse::<u64>().ok().map(Ok),
            });
            Attribute::uncatalogued(name, Class::Counter, reading.flatten())
        };
        names.into_iter().map(counter).collect()
    }
}

/// As [`Dir::parse`], for what has been read already.
pub fn parsed<T>(path: &Path, bytes: &[u8], parse: impl FnOnce(&str) -> Option<T>) -> Reading<T> {
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim();
    parse(text).ok_or_else(|| {
        Reason::Malformed.because(match String::from_iter(text.chars().take(QUOTED_CHARS)) {
            start if start.is_empty() => format!("{} is empty", path.display()),
            start => format!("{} is garbled: {start:?}", path.display()),
        })
    })
}

pub fn unlisted(folder: &Path, error: &io::Error) -> Fault {
    let is_denied = error.kind() == io::ErrorKind::PermissionDenied;
    let cause = if is_denied { Cause::Denied } else { Cause::Failed };
    cause.because(format!("cannot list {}: {error}", folder.display()))
}

/// Why reading `path` gave nothing.
pub fn absence(path: &Path, error: &io::Error) -> Absence {
    match error.raw_os_error().map(Errno::from_raw) {
        Some(Errno::ENOENT) => Reason::Unsupported.because("the kernel does not provide it"),
        Some(errno) => errno_absence(&path.to_string_lossy(), errno),
        None => Reason::Failed.because(format!("cannot read {}: {error}", path.display())),
    }
}

/// What a driver means by an error, whichever way it was asked.
pub fn errno_absence(what: &str, errno: Errno) -> Absence {
    match errno {
        Errno::EOPNOTSUPP => Reason::Unsupported.because("the driver does not provide it"),
        Errno::EINVAL | Errno::ENODATA | Errno::ENETDOWN => {
            Reason::Unknown.because("the driver has no value for it now")
        }
        Errno::EACCES | Errno::EPERM => {
            Reason::Denied.because(format!("cannot read {what}: {}", errno.desc()))
        }
        _ => Reason::Failed.because(format!("cannot read {what}: {}", errno.desc())),
    }
}

/// For facts that come from the running kernel, and so would be wrong for a captured tree.
pub fn require_live(dir: &Dir) -> Reading<()> {
    dir.is_live().then_some(()).ok_or_else(|| Reason::Unknown.because("not read under --sysroot"))
}

/// Drivers leave a text blank, or write `N/A`, when they have none.
pub fn filled(text: String) -> Reading<String> {
    match text.trim() {
        "" | "N/A" => Err(Reason::Unknown.because("the driver leaves it blank")),
        trimmed => Ok(trimmed.into()),
    }
}

/// Turns the values that stand for "unknown" into that.
pub fn known<T: PartialEq + ToString>(value: T, sentinels: &[T]) -> Reading<T> {
    if sentinels.contains(&value) {
        return Err(Reason::Unknown.because(format!("reported as {}", value.to_string())));
    }
    Ok(value)
}

/// Whether `text` is groups of `digits` hexadecimal digits, joined by colons.
pub fn is_hex_groups(text: &str, digits: usize) -> bool {
    text.split(':')
        .all(|group| group.len() == digits && group.bytes().all(|b| b.is_ascii_hexdigit()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dir_with(contents: &[u8]) -> (tempfile::TempDir, Dir) {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("file"), contents).unwrap();
        let dir = Dir::root(folder.path()).unwrap();
        (folder, dir)
    }

    #[test]
    fn line_endings_do_not_change_a_value() {
        for contents in ["0x1dd8", "0x1dd8\n", "1dd8\r\n"] {
            assert_eq!(dir_with(contents.as_bytes()).1.hex("file", 16), Ok(0x1dd8));
        }
    }

    #[test]
    fn a_number_is_never_taken_from_part_of_a_file() {
        for contents in ["1500x", "15 00", "1500\n9000", "-1", "18446744073709551616", ""] {
            let absence = dir_with(contents.as_bytes()).1.decimal::<u64>("file").unwrap_err();
            assert_eq!(absence.reason, Reason::Malformed, "{contents:?}");
        }
        assert!(dir_with(b"0x10000").1.hex("file", 16).is_err());
    }

    #[test]
    fn links_do_not_lead_out_of_a_captured_tree() {
        let (folder, dir) = dir_with(b"");
        std::os::unix::fs::symlink("/proc/self", folder.path().join("folder")).unwrap();
        std::os::unix::fs::symlink("/proc/self/comm", folder.path().join("link")).unwrap();
        assert!(dir.follow("folder").is_none());
        assert_eq!(dir.text("link").unwrap_err().reason, Reason::Failed);
    }

    #[test]
    fn random_bytes_give_a_value_or_a_short_reason() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..300 {
            let bytes: Vec<u8> = (0..random.usize(..300)).map(|_| random.u8(..)).collect();
            let (_folder, dir) = dir_with(&bytes);
            if let Err(absence) = dir.cpu_list("file") {
                assert!(absence.detail.len() < 500 && !absence.detail.contains(char::is_control));
            }
        }
    }
}
