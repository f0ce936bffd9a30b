//! Bytes that may stay in their file until they are wanted, so that a large bundle takes little memory.

use std::{
    borrow::Cow,
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    os::unix::fs::FileExt,
    path::Path,
    sync::Arc,
};

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};

use crate::input;

/// A smaller file is not worth a descriptor.
const HELD_BYTES: u64 = 1 << 20;
const CHUNK_BYTES: usize = 256 << 10;
const CHANGED: &str = "the digest differs";

#[derive(Clone)]
pub struct Blob {
    whole: Arc<Whole>,
    start: u64,
    size: u64,
    /// Its file can change after it was verified, so each read is held against this.
    sha256: Option<String>,
}

enum Whole {
    Held(Cow<'static, [u8]>),
    Open(File),
}

impl Blob {
    pub fn holding(bytes: impl Into<Cow<'static, [u8]>>) -> Self {
        let bytes = bytes.into();
        Self { size: bytes.len() as u64, whole: Whole::Held(bytes).into(), start: 0, sha256: None }
    }

    pub fn open(path: &Path, limit: u64) -> Result<Self> {
        if path.is_file() {
            let file = File::open(path)?;
            let size = file.metadata()?.len();
            if (HELD_BYTES..=limit).contains(&size) {
                return Ok(Self { whole: Whole::Open(file).into(), start: 0, size, sha256: None });
            }
        }
        input::read_regular(path, limit).map(Self::holding)
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// `None` if it would reach past the end.
    pub fn part(&self, offset: u64, size: u64) -> Option<Self> {
        let part =
            || Self { whole: self.whole.clone(), start: self.start + offset, size, sha256: None };
        (offset.checked_add(size)? <= self.size).then(part)
    }

    pub fn pinned_to(self, sha256: &str) -> Self {
        Self { sha256: Some(sha256.into()), ..self }
    }

    pub fn bytes(&self) -> Result<Cow<'_, [u8]>> {
        let bytes = match &*self.whole {
            Whole::Held(all) => Cow::from(&all[self.start as usize..][..self.size as usize]),
            Whole::Open(file) => {
                let mut bytes = vec![0; self.size as usize];
                file.read_exact_at(&mut bytes, self.start).map(|()| bytes)?.into()
            }
        };
        ensure!(self.sha256.as_ref().is_none_or(|it| *it == digest_of(&bytes)), CHANGED);
        Ok(bytes)
    }

    /// As [`Self::bytes`] would, but keeps none.
    pub fn verify(&self) -> Result<()> {
        let mut hasher = Sha256::new();
        io::copy(&mut io::BufReader::with_capacity(CHUNK_BYTES, self.reader()), &mut hasher)?;
        ensure!(self.sha256 == Some(format!("{:x}", hasher.finalize())), CHANGED);
        Ok(())
    }

    /// It checks no digest.
    pub fn reader(&self) -> impl Read + Seek {
        Reader { blob: self, offset: 0 }
    }
}

struct Reader<'a> {
    blob: &'a Blob,
    offset: u64,
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Blob { whole, start, size, .. } = self.blob;
        let offset = self.offset.min(*size);
        let wanted = buffer.len().min((size - offset) as usize);
        let count = match &**whole {
            Whole::Held(all) => (&all[(start + offset) as usize..]).read(&mut buffer[..wanted])?,
            Whole::Open(file) => file.read_at(&mut buffer[..wanted], start + offset)?,
        };
        self.offset += count as u64;
        Ok(count)
    }
}

impl Seek for Reader<'_> {
    fn seek(&mut self, place: SeekFrom) -> io::Result<u64> {
        let offset = match place {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(step) => self.offset.checked_add_signed(step),
            SeekFrom::End(step) => self.blob.size.checked_add_signed(step),
        };
        self.offset = offset.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.offset)
    }
}

pub fn digest_of(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

#[test]
fn bytes_that_change_after_they_were_verified_are_refused() {
    let (file, bytes) = (tempfile::NamedTempFile::new().unwrap(), vec![7; 2 * HELD_BYTES as usize]);
    std::fs::write(&file, &bytes).unwrap();
    let whole = Blob::open(file.path(), u64::MAX).unwrap();
    let part = whole.part(10, 20).unwrap().pinned_to(&digest_of(&bytes[..20]));
    assert!(part.verify().is_ok() && part.bytes().unwrap() == &bytes[..20]);
    file.as_file().write_at(b"x", 15).unwrap();
    assert!(part.verify().is_err() && part.bytes().is_err());
}
