//! The kernel's modules.

use crate::{
    input,
    model::{Cause, Fault, Object, Reading, Reason, kind},
    sources::system::sysfs::Dir,
};

const MAX_BYTES: u64 = 1 << 20;

kind! {
    /// A module that is loaded. One that is built in, and has a folder in `/sys/module`, is found by name.
    MODULE = "kernel-module", since "1.2", fn rows(name: &str, folder: &Reading<Dir>) {
        /// Its name. A rule may write `-` for `_`.
        name: String, Configuration + Drifts + ModelName = Ok(name.into());
        /// Its version, which few in-tree modules have.
        version: String, Configuration + Drifts = folder.clone().and_then(|it| it.text("version"));
    }
}

pub fn objects(root: &Dir, wanted: Option<&str>) -> Result<Vec<Object>, Fault> {
    let folder = |name: &str| {
        let is_plain =
            name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_') && !name.is_empty();
        (is_plain.then(|| root.below(format!("sys/module/{name}"))).flatten())
            .ok_or_else(|| Reason::Unsupported.because("the kernel does not provide it"))
    };
    let object = |shown: &str, name: &str| {
        MODULE.object(format!("module/{name}"), None, rows(shown, &folder(name)))
    };
    let list = root.path().join("proc/modules");
    let text = match input::read_regular(&list, MAX_BYTES) {
        Ok(text) => text,
        // A kernel that can load no module has no such file.
        Err(_) if !list.exists() && root.is_live() => Vec::new(),
        Err(_) if !list.exists() => {
            return Err(Cause::Off.because("off under --sysroot: the tree has no proc/modules"));
        }
        Err(error) => {
            return Err(Cause::Failed.because(format!("cannot read {}: {error}", list.display())));
        }
    };
    let text = String::from_utf8_lossy(&text);
    let mut loaded = text.lines().filter_map(|it| it.split_whitespace().next());
    let Some(typed) = wanted else { return Ok(loaded.map(|it| object(it, it)).collect()) };
    let name = typed.replace('-', "_");
    Ok(Vec::from_iter(
        (loaded.any(|it| it == name) || folder(&name).is_ok()).then(|| object(typed, &name)),
    ))
}
