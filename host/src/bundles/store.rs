//! Installed bundles. Each is kept as the archive that was signed, so one rename installs it, and
//! every run can verify it again.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;

use super::{Bundle, EXTENSION, Listing, Trust};
use crate::{
    config::Config,
    input, output,
    plugins::{self, Origin, Plugin},
    sandbox::Precompiled,
    scope::Scope,
};

#[derive(Clone, Copy)]
pub struct Store<'a> {
    pub scope: Scope,
    pub config: &'a Config,
}

// What an installation does only when told to. A doc comment would replace the command's own.
#[derive(Args)]
pub struct Consent {
    /// Accept a bundle that nobody has signed
    #[arg(long)]
    allow_unsigned: bool,
    /// Accept an upgrade whose plugins may read more than before, or fail the node
    #[arg(long)]
    allow_permissions: bool,
    /// Accept a lower version than the one installed
    #[arg(long)]
    allow_downgrade: bool,
    /// Accept other contents under the version that is installed
    #[arg(long)]
    allow_replace: bool,
    /// Accept a plugin with the name of another
    #[arg(long)]
    allow_shadow: bool,
}

impl Store<'_> {
    pub fn files(&self) -> Vec<PathBuf> {
        let files = self.folder().ok().and_then(|folder| input::files_in(&folder, EXTENSION).ok());
        files.unwrap_or_default()
    }

    /// `installed` lists the plugins that the bundle's could shadow, or be shadowed by.
    pub fn install(
        &self,
        bundle: &Bundle,
        consent: &Consent,
        installed: impl Fn() -> Vec<Plugin>,
    ) -> Result<()> {
        let (folder, file) = (self.folder()?, self.file(&bundle.listing.name)?);
        self.config.guard.check(&file)?;
        Trust(self.config).check(bundle, self.scope)?;
        // Once before anything is written, and again when nobody else can be installing.
        self.check(bundle, &file, consent, &installed)?;
        let compiled: Vec<_> = bundle.plugins.iter().map(Precompiled::of).collect::<Result<_>>()?;

        let unwritable = || format!("cannot write to {}", folder.display());
        self.scope.create(&folder).with_context(unwritable)?;
        let lock = File::create(folder.join(".lock")).with_context(unwritable)?;
        // Some cluster file systems have no locks. The rename alone still keeps the bundle whole.
        let _ = lock.lock();
        let old = self.check(bundle, &file, consent, &installed)?;
        self.scope.store(&file, &bundle.archive.bytes()?).with_context(unwritable)?;

        old.iter().flat_map(|old| &old.plugins).for_each(|plugin| self.forget(plugin));
        compiled.iter().for_each(|code| code.keep(self.scope, &self.config.guard));
        Ok(())
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        let file = self.file(name)?;
        ensure!(file.exists(), "no bundle named {name} is installed for the {}", self.scope);
        let bundle = Bundle::read(&file);
        fs::remove_file(&file).with_context(|| format!("cannot remove {}", file.display()))?;
        bundle.iter().flat_map(|bundle| &bundle.plugins).for_each(|plugin| self.forget(plugin));
        Ok(())
    }

    /// Names all that needs consent at once, and gives the version to be replaced.
    fn check(
        &self,
        new: &Bundle,
        file: &Path,
        consent: &Consent,
        installed: impl Fn() -> Vec<Plugin>,
    ) -> Result<Option<Bundle>> {
        let old = file.exists().then(|| Bundle::read(file)).and_then(|old| {
            let warn =
                |why: &_| output::warn(format_args!("the installed bundle is damaged: {why:#}"));
            old.inspect_err(warn).ok()
        });
        let mut objections = Vec::new();
        if new.signer.is_none() && !consent.allow_unsigned {
            objections.push("it is not signed (--allow-unsigned accepts that)".to_owned());
        }
        // Even a damaged one may still say whose it is, and which version.
        if let Some(was) = Listing::claimed_by(file) {
            let is = &new.listing;
            if was.vendor != is.vendor {
                bail!("{}'s bundle of that name is installed; remove it first", was.vendor);
            }
            let is_the_same = (&is.plugins, &is.files) == (&was.plugins, &was.files);
            if is.version.compare(&was.version).is_eq() && !is_the_same && !consent.allow_replace {
                objections.push(format!(
                    "version {} is installed, with other contents (--allow-replace accepts that)",
                    was.version
                ));
            }
            if is.version.is_before(&was.version) && !consent.allow_downgrade {
                objections.push(format!(
                    "it is a downgrade from {} to {} (--allow-downgrade accepts that)",
                    was.version, is.version
                ));
            }
        }
        if let Some(old) = old.as_ref().filter(|_| !consent.allow_permissions) {
            objections.extend(new.plugins.iter().filter_map(|it| new_permissions(it, old)));
        }
        let mut others = installed();
        // Another installation may have put it there since `old` was read.
        others.retain(
            |other| !matches!(&other.origin, Origin::Bundle { file: its, .. } if its == file),
        );
        objections.extend(taken_checks(new, &others));
        if !consent.allow_shadow {
            objections.extend(Self::clashes(new, old.as_ref(), others));
        }
        ensure!(objections.is_empty(), objections.join("; "));
        Ok(old)
    }

    /// A name that the old version has is its own, or was accepted then.
    fn clashes(new: &Bundle, old: Option<&Bundle>, installed: Vec<Plugin>) -> Vec<String> {
        let has = |bundle: &Bundle, other: &Plugin| {
            bundle.plugins.iter().any(|it| it.key() == other.key())
        };
        (installed.into_iter())
            .filter(|other| !matches!(other.origin, Origin::Builtin(it) if !it.comes_first))
            .filter(|other| has(new, other) && !old.is_some_and(|old| has(old, other)))
            .map(|Plugin { manifest, origin, .. }| {
                format!(
                    "there is already a {} named {}, from {origin}, and one would hide the other (--allow-shadow accepts that)",
                    manifest.kind, manifest.name
                )
            })
            .collect()
    }

    fn forget(&self, plugin: &Plugin) {
        Precompiled::forget(plugin, self.scope, &self.config.guard);
    }

    fn folder(&self) -> Result<PathBuf> {
        Ok(self.scope.data().context("there is no home folder; set HOME")?.join("bundles"))
    }

    fn file(&self, name: &str) -> Result<PathBuf> {
        plugins::check_name(name)?;
        Ok(self.folder()?.join(name).with_extension(EXTENSION))
    }
}

fn taken_checks(new: &Bundle, installed: &[Plugin]) -> Vec<String> {
    let mut objections = Vec::new();
    for (index, Plugin { manifest, .. }) in new.plugins.iter().enumerate() {
        let others = installed.iter().chain(&new.plugins[..index]).map(|it| &it.manifest);
        for other in others.filter(|other| other.name != manifest.name) {
            let taken = manifest
                .checks
                .iter()
                .filter(|it| other.checks.iter().any(|own| own.is_named(&it.name)));
            objections.extend(taken.map(|check| {
                format!(
                    "{} declares the check {}, which is {}'s",
                    manifest.name, check.name, other.name
                )
            }));
        }
    }
    objections
}

fn new_permissions(plugin: &Plugin, old: &Bundle) -> Option<String> {
    let before = old.plugins.iter().find(|old| old.key() == plugin.key());
    let before = before.map(|old| old.permissions().all()).unwrap_or_default();
    let mut added = plugin.permissions().all();
    added.retain(|permission| !before.contains(permission));
    (!added.is_empty()).then(|| {
        format!(
            "{} asks for more permissions: {} (--allow-permissions accepts that)",
            plugin.manifest.name,
            added.join(", ")
        )
    })
}
