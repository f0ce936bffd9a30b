//! Compiled plugins, kept between runs. Entries are native code, so no other user may reach them.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    os::unix::fs::MetadataExt,
    path::PathBuf,
};

use wasmtime::Engine;

use crate::{output, ownership::Guard, plugins::Plugin, scope::Scope};

/// The name of one plugin's native code. Its file holds the code, then a hash of the code.
pub struct Key(String);

impl Key {
    pub fn of(engine: &Engine, plugin: &Plugin) -> Self {
        let mut engine_hash = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut engine_hash);
        Self(format!("{}-{:016x}", plugin.digest, engine_hash.finish()))
    }

    pub fn read(&self, scope: Scope, guard: &Guard) -> Option<Vec<u8>> {
        let file = self.file(scope, guard).filter(|file| file.is_file())?;
        let mut code = fs::read(file).ok()?;
        let digest = code.split_off(code.len().checked_sub(blake3::OUT_LEN)?);
        (blake3::hash(&code) == *digest).then_some(code)
    }

    /// A failure, as on a full disk, only means compiling again next time.
    pub fn write(&self, scope: Scope, guard: &Guard, code: &[u8]) {
        if let Some(file) = self.file(scope, guard) {
            let _ = scope.store(&file, &[code, blake3::hash(code).as_bytes()].concat());
        }
    }

    pub fn remove(&self, scope: Scope, guard: &Guard) {
        if let Some(file) = self.file(scope, guard) {
            let _ = fs::remove_file(file);
        }
    }

    /// `None` if there is no folder that can be trusted, in which case the plugin runs uncached.
    fn file(&self, scope: Scope, guard: &Guard) -> Option<PathBuf> {
        let folder = scope.cache()?;
        let file = folder.join(&self.0);
        if let Err(why) = guard.check_for_anyone(&file) {
            if guard.is_root() {
                output::warn(format_args!("root refuses the cache, because {why}"));
            }
            return None;
        }
        // Even in a sticky folder, another user could make the file between this check and the read.
        let is_open = folder.metadata().is_ok_and(|folder| folder.mode() & 0o1000 != 0);
        (!is_open).then_some(file)
    }
}
