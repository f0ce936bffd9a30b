//! The only ways out of the process. All text passes the sanitiser.

mod access;
pub mod draft;

use std::{
    collections::BTreeSet,
    fmt::Display,
    fs::{self, File, Permissions},
    io::{self, ErrorKind, Write},
    path::Path,
    sync::Mutex,
};

use anyhow::{Context, Result};

pub use self::access::Audience;
use self::{access::Access, draft::Draft};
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

/// Writes a result that anyone may read to `file`, or to stdout.
pub fn write(text: &str, file: Option<&Path>) -> Result<()> {
    write_for(Audience::Anyone, text, file)
}

pub fn write_for(audience: Audience, text: &str, file: Option<&Path>) -> Result<()> {
    write_bytes_for(audience, sanitiser::block(text).as_bytes(), file)
}

/// The same for text that is laid out for people, which on a terminal is fitted to its width.
pub fn write_layout(audience: Audience, text: &str, file: Option<&Path>) -> Result<()> {
    match width_of(file) {
        Some(width) => write_bytes(terminal::fit(&sanitiser::block(text), width).as_bytes(), None),
        None => write_for(audience, text, file),
    }
}

pub fn width_of(file: Option<&Path>) -> Option<usize> {
    terminal::width().filter(|_| is_stdout(file))
}

pub fn is_stdout(file: Option<&Path>) -> bool {
    file.is_none_or(|file| file == Path::new("-"))
}

/// For what the host itself has encoded.
pub fn write_bytes(bytes: &[u8], file: Option<&Path>) -> Result<()> {
    write_bytes_for(Audience::Anyone, bytes, file)
}

pub fn write_bytes_for(audience: Audience, bytes: &[u8], file: Option<&Path>) -> Result<()> {
    match file.filter(|_| !is_stdout(file)) {
        Some(file) => replace(file, bytes, audience)
            .with_context(|| format!("cannot write {}", file.display())),
        None => {
            let mut stdout = io::stdout().lock();
            match stdout.write_all(bytes).and(stdout.flush()) {
                Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
                other => other.context("cannot write to stdout"),
            }
        }
    }
}

fn replace(file: &Path, contents: &[u8], audience: Audience) -> io::Result<()> {
    // These lead to whatever the caller has open, such as a job's log.
    if ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|it| file.starts_with(it)) {
        return File::options().append(true).open(file)?.write_all(contents);
    }
    let place = draft::place_of(file)?;
    // Renaming over /dev/null or a pipe would destroy it.
    if place.metadata().is_ok_and(|existing| !existing.is_file()) {
        return fs::write(place, contents);
    }
    Draft::new(&place, audience, |draft| draft.write_all(contents))?.put_in_place()
}

/// Gives one of the host's own files new contents in one step, so that a reader never sees part of them.
pub fn swap_in(file: &Path, contents: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    let access = permissions.map_or(Access::New(0o666), Access::Exactly);
    Draft::with(file, access, |draft| draft.write_all(contents))?.put_in_place()
}
