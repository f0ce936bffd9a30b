//! A file's next contents, which take its place in one step, so that a reader never sees part of them.

use std::{
    fs::{self, DirEntry, File, Permissions},
    io::{self, ErrorKind},
    os::{
        fd::AsRawFd,
        unix::fs::{OpenOptionsExt, PermissionsExt},
    },
    path::{self, Path, PathBuf},
};

use nix::{
    fcntl::{AT_FDCWD, AtFlags},
    libc::{O_NOFOLLOW, O_NONBLOCK, O_TMPFILE},
    sys::signal::{SigSet, SigmaskHow, Signal},
    unistd::linkat,
};
use tempfile::{Builder, TempPath};

use super::access::{self, Access, Audience};

/// Hidden, so that a folder of snapshots is read without its drafts.
const PREFIX: &str = ".probe-host-";
const RANDOM_LETTERS: usize = 6;

pub struct Draft {
    contents: File,
    /// A file with no name leaves nothing behind if we are killed. NFS has no such files.
    name: Option<TempPath>,
    place: PathBuf,
    access: Access,
}

impl Draft {
    /// `place` comes from [`place_of`].
    pub fn new(
        place: &Path,
        audience: Audience,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<Self> {
        Self::with(place, Access::of(place, audience)?, fill)
    }

    pub(super) fn with(
        place: &Path,
        access: Access,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<Self> {
        let (folder, mode) = (folder_of(place), access.first_mode());
        let nameless = File::options().write(true).mode(mode).custom_flags(O_TMPFILE).open(folder);
        let (mut contents, name) = match nameless {
            Ok(contents) if Path::new("/proc/self/fd").exists() => (contents, None),
            _ => {
                let named = names().permissions(Permissions::from_mode(mode)).tempfile_in(folder);
                let (contents, name) = named?.into_parts();
                (contents, Some(name))
            }
        };
        // This marks it as in use. Where there are no locks, no draft is taken for abandoned.
        let _ = contents.try_lock();
        fill(&mut contents)?;
        contents.sync_all()?;
        Ok(Self { contents, name, place: place.into(), access })
    }

    pub fn put_in_place(self) -> io::Result<()> {
        let Self { contents, name, place, access } = self;
        let source = format!("/proc/self/fd/{}", contents.as_raw_fd());
        let link = |name: &Path| {
            Ok(linkat(AT_FDCWD, &*source, AT_FDCWD, name, AtFlags::AT_SYMLINK_FOLLOW)?)
        };
        let _held = HeldSignals::new()?;
        let name = match name {
            Some(name) => name,
            None => names().make_in(folder_of(&place), link)?.into_temp_path(),
        };
        // After the link, which the kernel may refuse for a file that has been given away.
        access.give_to(&contents, &place)?;
        Ok(name.persist(place)?)
    }
}

/// Where a file of this name really is, or will be.
pub fn place_of(file: &Path) -> io::Result<PathBuf> {
    let file = path::absolute(file)?;
    match file.symlink_metadata() {
        Ok(it) if !it.is_file() && access::could_be_planted(&file, &it) => Err(io::Error::new(
            ErrorKind::PermissionDenied,
            "it is another user's link or special file, in a folder that anyone can write to",
        )),
        Ok(it) if it.is_symlink() => Ok(file.canonicalize().unwrap_or(file)),
        _ => Ok(file),
    }
}

pub fn folder_of(place: &Path) -> &Path {
    place.parent().unwrap_or(place)
}

/// Room to work in, for a library that opens files by name. It has a name only during `open`.
pub fn scratch_in<T>(folder: &Path, open: impl FnOnce(&Path) -> T) -> io::Result<(File, T)> {
    let _held = HeldSignals::new()?;
    let scratch = names().tempfile_in(folder)?;
    let opened = open(scratch.path());
    Ok((scratch.into_file(), opened))
}

/// While it lives, a signal to stop does not end this thread between two steps that belong together.
pub struct HeldSignals {
    earlier: SigSet,
}

impl HeldSignals {
    pub fn new() -> io::Result<Self> {
        let stopping = Signal::SIGHUP | Signal::SIGINT | Signal::SIGTERM;
        Ok(Self { earlier: stopping.thread_swap_mask(SigmaskHow::SIG_BLOCK)? })
    }
}

impl Drop for HeldSignals {
    fn drop(&mut self) {
        // It fails only for a mask that is not valid.
        let _ = self.earlier.thread_set_mask();
    }
}

/// Removes the drafts of runs that were killed while their drafts had names.
pub fn remove_abandoned_in(folder: &Path) {
    let is_a_draft = |entry: &DirEntry| {
        let name = entry.file_name();
        let letters = name.as_encoded_bytes().strip_prefix(PREFIX.as_bytes()).unwrap_or_default();
        letters.len() == RANDOM_LETTERS
            && letters.iter().all(u8::is_ascii_alphanumeric)
            && entry.file_type().is_ok_and(|it| it.is_file())
    };
    for entry in fs::read_dir(folder).into_iter().flatten().flatten().filter(is_a_draft) {
        let draft =
            File::options().read(true).custom_flags(O_NOFOLLOW | O_NONBLOCK).open(entry.path());
        if draft.is_ok_and(|it| it.try_lock_shared().is_ok()) {
            // Another user's draft may not be ours to remove.
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn names() -> Builder<'static, 'static> {
    let mut names = Builder::new();
    names.prefix(PREFIX).rand_bytes(RANDOM_LETTERS);
    names
}
