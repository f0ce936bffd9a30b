//! One file or folder that holds plugins.

use std::{
    cmp::Ordering,
    fmt,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::Result;

use crate::{
    bundles::{self, Bundle, Listing},
    input, output,
    plugins::{self, Builtin, Claim},
    scope::Scope,
};

pub enum Place {
    Builtin(&'static Builtin),
    File(PathBuf),
    Bundle(BundlePlace),
}

pub struct BundlePlace {
    pub path: PathBuf,
    /// For whom its key must be trusted.
    pub scope: Scope,
    pub form: Form,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Installed,
    Dropped,
    Unpacked,
}

impl Place {
    pub fn installed(path: PathBuf, scope: Scope) -> Self {
        Self::Bundle(BundlePlace { path, scope, form: Form::Installed })
    }

    pub fn all_in(folder: &Path, scope: Scope) -> Vec<Self> {
        let files = files_in(folder, "wasm").into_iter().map(Self::File);
        files.chain(dropped_in(folder, scope)).collect()
    }

    /// For a folder that the user has named, which may be a bundle's own.
    pub fn all_in_named(folder: &Path) -> Vec<Self> {
        if let Err(error) = folder.read_dir() {
            output::warn(format_args!("cannot read plugin folder {}: {error}", folder.display()));
        }
        if !folder.join(bundles::LISTING).exists() {
            return Self::all_in(folder, Scope::User);
        }
        let own = BundlePlace { path: folder.into(), scope: Scope::User, form: Form::Unpacked };
        [Self::Bundle(own)].into_iter().chain(dropped_in(folder, Scope::User)).collect()
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Builtin(_) => None,
            Self::File(path) | Self::Bundle(BundlePlace { path, .. }) => Some(path),
        }
    }

    /// False if it surely has no such plugin, which saves reading all of it.
    pub fn may_hold(&self, name: &str) -> bool {
        match self {
            Self::Builtin(builtin) => builtin.name == name,
            Self::File(_) => true,
            Self::Bundle(it) => it.listing().is_none_or(|it| it.plugins.contains_key(name)),
        }
    }

    pub fn is_meant_by(&self, name: &str) -> bool {
        // Cargo turns a crate's hyphens into underscores.
        let is_so_named = |path: &Path| {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            stem.replace('_', "-") == name.replace('_', "-")
        };
        match self {
            Self::File(path) => is_so_named(path),
            Self::Builtin(_) | Self::Bundle(BundlePlace { form: Form::Installed, .. }) => true,
            Self::Bundle(BundlePlace { path, form: Form::Unpacked, .. }) => {
                is_so_named(path) || path.join(name).with_extension("wasm").exists()
            }
            Self::Bundle(it) => it.listing().is_some() || is_so_named(&it.path),
        }
    }

    /// What its plugins say of themselves. Nothing is verified.
    pub fn claims(&self) -> Result<Vec<Claim>> {
        let read = |file: &Path| input::read_regular(file, plugins::MAX_FILE_BYTES);
        match self {
            Self::Builtin(_) => Ok(Vec::new()),
            Self::File(file) => Ok(vec![Claim::of(&read(file)?)?]),
            Self::Bundle(BundlePlace { path, form: Form::Unpacked, .. }) => {
                match &input::files_in(path, "wasm")?[..] {
                    [] => Ok(vec![Claim::in_manifest(&read(&path.join(plugins::MANIFEST_FILE))?)?]),
                    files => files.iter().map(|it| Claim::of(&read(it)?)).collect(),
                }
            }
            Self::Bundle(it) => Bundle::claims(&it.path),
        }
    }
}

impl BundlePlace {
    /// Unverified.
    pub fn listing(&self) -> Option<Listing> {
        Listing::claimed_by(&self.path)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Builtin(builtin) => write!(f, "the built-in {}", builtin.name),
            Self::File(path) | Self::Bundle(BundlePlace { path, .. }) => path.display().fmt(f),
        }
    }
}

/// Of two with one name, the later version stands first.
fn dropped_in(folder: &Path, scope: Scope) -> impl Iterator<Item = Place> {
    let files = files_in(folder, bundles::EXTENSION).into_iter();
    let mut files = Vec::from_iter(files.map(|it| (Listing::claimed_by(&it), it)));
    files.sort_by(|(one, _), (other, _)| match (one, other) {
        (Some(one), Some(other)) => {
            one.name.cmp(&other.name).then(other.version.compare(&one.version))
        }
        (None, None) => Ordering::Equal,
        _ => one.is_none().cmp(&other.is_none()),
    });
    files
        .into_iter()
        .map(move |(_, path)| Place::Bundle(BundlePlace { path, scope, form: Form::Dropped }))
}

fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let files = input::files_in(folder, extension).inspect_err(|error| {
        if error.kind() != ErrorKind::NotFound {
            output::warn(format_args!("cannot read plugin folder {}: {error}", folder.display()));
        }
    });
    files.unwrap_or_default()
}
