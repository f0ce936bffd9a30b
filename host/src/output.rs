//! The only ways out of the process. All text passes the sanitiser.

use std::{
    collections::BTreeSet,
    fmt::Display,
    fs::{self, Permissions},
    io::{self, ErrorKind, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
    sync::Mutex,
};

use anyhow::{Context, Result};

use crate::sanitiser;

/// Prints a message of the host's to stderr, once however often its cause is met.
pub fn warn(message: impl Display) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let message = message.to_string();
    if SAID.lock().is_ok_and(|mut said| said.insert(message.clone())) {
        note("probe-host", &message);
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
    let text = sanitiser::block(text);
    match file.filter(|&file| file != Path::new("-")) {
        Some(file) => replace(file, text.as_bytes())
            .with_context(|| format!("cannot write {}", file.display())),
        None => {
            let mut stdout = io::stdout().lock();
            match stdout.write_all(text.as_bytes()).and(stdout.flush()) {
                Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
                other => other.context("cannot write to stdout"),
            }
        }
    }
}

/// Gives `file` new contents in one step, so that a reader never sees part of them.
pub fn replace(file: &Path, contents: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(file).ok();
    let file = match &existing {
        // Renaming over /dev/null or a pipe would destroy it.
        Some(existing) if !existing.is_file() => return fs::write(file, contents),
        Some(_) => file.canonicalize()?,
        None => std::path::absolute(file)?,
    };
    let mut draft = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(file.parent().unwrap_or(&file))?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.write_all(contents)?;
    draft.as_file().sync_all()?;
    draft.persist(file)?;
    Ok(())
}
