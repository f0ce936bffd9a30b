//! Opens a snapshot's file, within the limits. `plugins/model` has its structure.

use std::{
    fs,
    io::{BufRead, BufReader, Read},
    path::Path,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
pub use probe_host_model::snapshot::*;
use serde::Deserialize;

use super::limits::{self, MAX_BYTES};
use crate::input;

/// Far more than stands before the sources.
const LABEL_BYTES: u64 = 2048;

/// The error for a file whose writer never finished it.
#[derive(Debug)]
pub struct Unfinished(&'static str);

impl std::fmt::Display for Unfinished {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.0)
    }
}

/// Reads a file, or for `-` stdin, and decompresses it if need be.
pub fn read_text(path: &Path) -> Result<String> {
    text_of(input::read(input::or_stdin(path), MAX_BYTES)?)
}

pub fn text_of(mut bytes: Vec<u8>) -> Result<String> {
    if bytes.starts_with(&ZSTD_MAGIC) {
        bytes = decompress(&bytes)?;
    }
    ensure!(!bytes.trim_ascii().is_empty(), Unfinished("it is empty"));
    String::from_utf8(bytes).or_else(|error| match error.utf8_error().error_len() {
        None => bail!(Unfinished("it is cut short")),
        Some(_) => bail!("it is not a probe-host snapshot: it is neither UTF-8 nor zstd"),
    })
}

fn decompress(compressed: &[u8]) -> Result<Vec<u8>> {
    let too_large = || format!("it unpacks to more than the limit of {} MiB", MAX_BYTES >> 20);
    let stated = zstd::zstd_safe::get_frame_content_size(compressed).ok().flatten().unwrap_or(0);
    ensure!(stated <= MAX_BYTES, too_large());
    let mut bytes = Vec::with_capacity(stated as usize);
    (zstd::Decoder::with_buffer(compressed)?.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .context(Unfinished("it is cut short or damaged"))?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, too_large());
    Ok(bytes)
}

/// Whose it is, and of when.
#[derive(Deserialize)]
pub struct Label {
    pub node: Option<String>,
    pub time: String,
}

/// It stands at the start of the file, unless another program has reordered the keys.
pub fn read_label(path: &Path) -> Result<Label> {
    let parsed = |text: &str| Ok(serde_json::from_str(text.trim_start_matches('\u{feff}'))?);
    let at_the_start = || {
        let mut file = BufReader::new(fs::File::open(path).ok()?);
        let is_packed = file.fill_buf().ok()?.starts_with(&ZSTD_MAGIC);
        let stream: Box<dyn Read> = if is_packed {
            Box::new(zstd::Decoder::with_buffer(file).ok()?)
        } else {
            Box::new(file)
        };
        let mut start = Vec::new();
        stream.take(LABEL_BYTES).read_to_end(&mut start).ok()?;
        let start = String::from_utf8_lossy(&start);
        let (head, _) = start.split_once("\"sources\"").filter(|it| it.0.contains("\"node\""))?;
        parsed(&format!("{head}\"sources\":null}}")).ok()
    };
    path.is_file().then(at_the_start).flatten().map_or_else(|| parsed(&read_text(path)?), Ok)
}

pub fn parse(text: &str) -> Result<File<'_, Raw<'_>>> {
    /// All that another program's JSON, or a later format, need have.
    #[derive(Default, Deserialize)]
    struct Head {
        format: String,
        format_version: u64,
    }

    let text = text.trim_start_matches('\u{feff}');
    limits::check_text(text)?;
    let parsed = serde_json::from_str::<File<Raw>>(text);
    let head = match &parsed {
        Ok(file) => Head { format: file.format.clone(), format_version: file.format_version },
        Err(error) if error.is_eof() => bail!(Unfinished("it is cut short")),
        Err(error) if error.is_syntax() && text.contains(FORMAT) => bail!("it is damaged: {error}"),
        Err(_) => serde_json::from_str(text).unwrap_or_default(),
    };
    ensure!(
        head.format == FORMAT,
        "it is not a probe-host snapshot; `probe-host capture` makes one"
    );
    ensure!(
        head.format_version == VERSION,
        "it has format version {}, and this probe-host reads {VERSION}; use a newer probe-host",
        head.format_version
    );
    let file = parsed.map_err(|error| anyhow!("it is damaged: {error}"))?;
    limits::check_file(&file).map(|()| file)
}
