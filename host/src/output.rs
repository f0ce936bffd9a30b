//! The only ways out of the process. All text passes the sanitiser.

use std::{
    collections::BTreeSet,
    fmt::Display,
    fs::{self, File, Permissions},
    io::{self, ErrorKind, Write},
    os::{
        fd::AsRawFd,
        unix::fs::{OpenOptionsExt, PermissionsExt},
    },
    path::Path,
    sync::Mutex,
};

use anyhow::{Context, Result};
use nix::{
    fcntl::{AT_FDCWD, AtFlags},
    libc::O_TMPFILE,
    unistd::linkat,
};
use tempfile::Builder;

use crate::{sanitiser, terminal};

/// The speaker of the host's own messages.
pub const HOST: &str = "probe-host";

/// Prints a message of the host's to stderr, once however often its cause is met.
pub fn warn(message: impl Display) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let message = message.to_string();
    if SAID.lock().is_ok_and(|mut said| said.insert(message.clone())) {
        note(HOST, &message);
    }
}

/// Prints to stderr, naming the speaker on every line so that none can pose as another.
pub fn note(speaker: &str, message: &str) {
    let lines: String =
        message.lines().map(|line| format!("{speaker}: {}\n", sanitiser::block(line))).collect();
    // With stderr gone there is nobody left to tell.
    let _ = io::stderr().write_all(lines.as_bytes());
}

/// Writes a result to `file`, or to stdout.
pub fn write(text: &str, file: Option<&Path>) -> Result<()> {
    write_bytes(sanitiser::block(text).as_bytes(), file)
}

/// The same for text that is laid out for people, which on a terminal is fitted to its width.
pub fn write_layout(text: &str, file: Option<&Path>) -> Result<()> {
    match terminal::width().filter(|_| is_stdout(file)) {
        Some(width) => write_bytes(terminal::fit(&sanitiser::block(text), width).as_bytes(), None),
        None => write(text, file),
    }
}

pub fn is_stdout(file: Option<&Path>) -> bool {
    file.is_none_or(|file| file == Path::new("-"))
}

/// For what the host itself has encoded.
pub fn write_bytes(bytes: &[u8], file: Option<&Path>) -> Result<()> {
    match file.filter(|_| !is_stdout(file)) {
        Some(file) => {
            replace(file, bytes).with_context(|| format!("cannot write {}", file.display()))
        }
        None => {
            let mut stdout = io::stdout().lock();
            match stdout.write_all(bytes).and(stdout.flush()) {
                Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
                other => other.context("cannot write to stdout"),
            }
        }
    }
}

fn replace(file: &Path, contents: &[u8]) -> io::Result<()> {
    // These lead to whatever the caller has open, such as a job's log.
    if ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|it| file.starts_with(it)) {
        return File::options().append(true).open(file)?.write_all(contents);
    }
    match fs::metadata(file) {
        // Renaming over /dev/null or a pipe would destroy it.
        Ok(existing) if !existing.is_file() => fs::write(file, contents),
        Ok(existing) => swap_in(&file.canonicalize()?, contents, Some(existing.permissions())),
        Err(_) => swap_in(&std::path::absolute(file)?, contents, None),
    }
}

/// Gives `file` new contents in one step, so that a reader never sees part of them.
pub fn swap_in(file: &Path, contents: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    let folder = file.parent().unwrap_or(file);
    let mode = permissions.as_ref().map_or(0o666, Permissions::mode);
    let fill = |mut draft: &File| {
        permissions.clone().map_or(Ok(()), |permissions| draft.set_permissions(permissions))?;
        draft.write_all(contents).and_then(|()| draft.sync_all())
    };
    // A file with no name leaves nothing behind if we are killed. NFS has no such files.
    let nameless = File::options().write(true).mode(mode).custom_flags(O_TMPFILE).open(folder);
    let draft = match nameless {
        Ok(draft) if Path::new("/proc/self/fd").exists() => {
            fill(&draft)?;
            let source = format!("/proc/self/fd/{}", draft.as_raw_fd());
            let link = |name: &Path| {
                Ok(linkat(AT_FDCWD, &*source, AT_FDCWD, name, AtFlags::AT_SYMLINK_FOLLOW)?)
            };
            Builder::new().make_in(folder, link)?.into_temp_path()
        }
        _ => {
            let draft =
                Builder::new().permissions(Permissions::from_mode(mode)).tempfile_in(folder)?;
            fill(draft.as_file())?;
            draft.into_temp_path()
        }
    };
    Ok(draft.persist(file)?)
}
