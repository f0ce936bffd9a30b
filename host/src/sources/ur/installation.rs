//! The files beside the loader: its version, and the adapters that it passes over in silence.

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
};

use crate::{input, sources::library};

/// Where oneAPI's `setvars.sh` says that it is, and then where it is by default.
pub fn oneapi_folders() -> Vec<PathBuf> {
    let roots = input::path_in("ONEAPI_ROOT").into_iter().chain(["/opt/intel/oneapi".into()]);
    let compilers = input::path_in("CMPLR_ROOT")
        .into_iter()
        .chain(roots.map(|root| root.join("compiler/latest")));
    compilers.map(|compiler| compiler.join("lib")).collect()
}

/// The loader has no call for its version. Python's wheels hold copies in place of links, so its twin's name counts too.
pub fn version(loader: &Path) -> Option<String> {
    let version_of = |file: &Path| {
        let version = file.file_name()?.to_str()?.strip_prefix("libur_loader.so.")?;
        version.contains('.').then(|| version.to_owned())
    };
    let size = |file: &Path| file.metadata().ok().map(|metadata| metadata.len());
    let twin = || {
        files_in(loader.parent()?)
            .filter(|file| version_of(file).is_some())
            .find(|file| size(file) == size(loader))
    };
    version_of(&loader.canonicalize().ok()?).or_else(|| version_of(&twin()?))
}

/// Each adapter that is installed but will not load, by name, with the dynamic loader's reason.
pub fn broken_adapters(loader: &Path) -> BTreeMap<String, String> {
    let paths = |name| {
        env::var(name).ok().map(|list| {
            Vec::from_iter(list.split(',').map(|path| PathBuf::from(path.trim_matches('"'))))
        })
    };
    let files = paths("UR_ADAPTERS_FORCE_LOAD").unwrap_or_else(|| {
        let folders = paths("UR_ADAPTERS_SEARCH_PATH")
            .unwrap_or_default()
            .into_iter()
            .chain(loader.parent().map(Into::into));
        folders
            .flat_map(|folder| files_in(&folder))
            .filter(|file| file.extension().is_some_and(|end| end == "0"))
            .collect()
    });

    let mut copies = BTreeMap::<String, Vec<PathBuf>>::new();
    for file in files {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        if let Some(adapter) = name
            .strip_prefix("libur_adapter_")
            .and_then(|rest| rest.strip_suffix(".so.0").or(rest.strip_suffix(".so")))
        {
            // The two generations of the Level Zero adapter stand in for each other.
            copies.entry(adapter.trim_end_matches("_v2").into()).or_default().push(file);
        }
    }
    let reason = |(name, mut files): (String, Vec<PathBuf>)| {
        files.sort();
        let errors: Option<Vec<_>> = files.iter().map(|file| library::load(file).err()).collect();
        Some((name, errors?.swap_remove(0)))
    };
    copies.into_iter().filter_map(reason).collect()
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
