//! Compiled plugins, kept between runs. Entries are native code, so the folder must be the user's alone.

use std::{
    fs::{self, DirBuilder, Metadata},
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, MetadataExt},
    path::{Path, PathBuf},
};

use nix::unistd::geteuid;
use sha2::{Digest, Sha256};
use wasmtime::Engine;

const GROUP_OR_OTHER_WRITE: u32 = 0o022;
const STICKY: u32 = 0o1000;

/// The place for one plugin's native code: a SHA-256 of the code, then the code.
pub struct Entry {
    folder: PathBuf,
    file: PathBuf,
}

impl Entry {
    /// `None` if there is no folder that can be trusted, in which case the plugin runs uncached.
    pub fn of(engine: &Engine, wasm: &[u8]) -> Option<Self> {
        let folder = xdg::BaseDirectories::with_prefix("probe-host").get_cache_home()?;
        // Checked before creating, so that `sudo -E` leaves nothing of root's in a user's home.
        let nearest = folder.ancestors().find_map(|path| path.canonicalize().ok())?;
        if !is_out_of_others_reach(&nearest) {
            return None;
        }
        DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok()?;
        let folder = folder.canonicalize().ok()?;
        if !is_out_of_others_reach(&folder) || !is_private(&fs::metadata(&folder).ok()?) {
            return None;
        }

        let mut engine_hash = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut engine_hash);
        let name = format!("{:x}-{:016x}", Sha256::digest(wasm), engine_hash.finish());
        Some(Self { file: folder.join(name), folder })
    }

    pub fn read(&self) -> Option<Vec<u8>> {
        fs::symlink_metadata(&self.file).ok().filter(|file| file.is_file() && is_private(file))?;
        let mut digest = fs::read(&self.file).ok()?;
        let code = (digest.len() > Sha256::output_size())
            .then(|| digest.split_off(Sha256::output_size()))?;
        (*Sha256::digest(&code) == *digest).then_some(code)
    }

    pub fn write(&self, code: &[u8]) -> io::Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(&Sha256::digest(code))?;
        draft.write_all(code)?;
        draft.persist(&self.file)?;
        Ok(())
    }
}

fn is_private(metadata: &Metadata) -> bool {
    metadata.uid() == geteuid().as_raw() && metadata.mode() & GROUP_OR_OTHER_WRITE == 0
}

/// Whether only this user and root could replace anything on the way to `path`.
fn is_out_of_others_reach(path: &Path) -> bool {
    path.ancestors().all(|folder| {
        fs::metadata(folder).is_ok_and(|folder| {
            let is_guarded =
                folder.mode() & GROUP_OR_OTHER_WRITE == 0 || folder.mode() & STICKY != 0;
            is_guarded && [0, geteuid().as_raw()].contains(&folder.uid())
        })
    })
}
