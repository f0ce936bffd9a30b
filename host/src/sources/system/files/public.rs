//! Looks at a file as any user could.

use std::{
    fs::{self, File, Metadata},
    io::{self, ErrorKind, Read},
    os::{
        fd::AsRawFd,
        unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt},
    },
    path::Path,
};

use nix::libc;

use crate::model::{Absence, Reading, Reason};

const MAX_BYTES: u64 = 1 << 20;

#[derive(Clone)]
pub struct Facts {
    pub file_type: &'static str,
    pub mode: u32,
    pub uid: u32,
    pub size: u64,
    pub text: Reading<String>,
}

/// `None` if it is not there. It is opened once, by a way that has no effect on a device, so no swap can mislead the checks.
pub fn look(root: &Path, path: &str) -> Option<Reading<Facts>> {
    let place = File::options()
        .read(true)
        .custom_flags(libc::O_PATH)
        .open(root.join(path.trim_start_matches('/')));
    if place
        .as_ref()
        .is_err_and(|it| matches!(it.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory))
    {
        return None;
    }
    Some(place.and_then(|it| facts_of(&it, root, path)).map_err(|error| absence(path, &error)))
}

fn facts_of(place: &File, root: &Path, path: &str) -> io::Result<Facts> {
    let (handle, metadata) = (format!("/proc/self/fd/{}", place.as_raw_fd()), place.metadata()?);
    let real = fs::read_link(&handle)?;
    let mut above = real.ancestors().skip(1).take_while(|it| *it != root);
    if !real.starts_with(root)
        || !above.all(|it| it.metadata().is_ok_and(|it| it.mode() & libc::S_IXOTH != 0))
    {
        return Err(ErrorKind::PermissionDenied.into());
    }
    let text = match metadata.mode() & libc::S_IROTH {
        _ if !metadata.is_file() => {
            Err(Reason::Unsupported.because(format!("{path} is not a regular file")))
        }
        0 => Err(absence(path, &ErrorKind::PermissionDenied.into())),
        _ => text_of(&handle).map_err(|error| absence(path, &error)),
    };
    Ok(Facts {
        file_type: type_of(&metadata),
        mode: metadata.mode() & 0o7777,
        uid: metadata.uid(),
        size: metadata.len(),
        text,
    })
}

fn text_of(file: &str) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::options()
        .read(true)
        .custom_flags(libc::O_NONBLOCK)
        .open(file)?
        .take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(io::Error::other(format!(
            "it is larger than the limit of {} MiB",
            MAX_BYTES >> 20
        )));
    }
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').into())
}

fn type_of(metadata: &Metadata) -> &'static str {
    match metadata.file_type() {
        it if it.is_file() => "file",
        it if it.is_dir() => "folder",
        it if it.is_socket() => "socket",
        it if it.is_fifo() => "pipe",
        _ => "device",
    }
}

/// Root would fare no better, so a refusal is not `denied`.
fn absence(path: &str, error: &io::Error) -> Absence {
    Reason::Failed.because(match error.kind() {
        ErrorKind::PermissionDenied => format!("not every user may read {path}"),
        _ => format!("cannot read {path}: {error}"),
    })
}
