//! Which keys speak for which vendors: a folder for each vendor, with a `.pub` file for each key.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use ssh_key::{Algorithm, HashAlg, PublicKey};

use super::{Bundle, Vendor};
use crate::{config::Config, input, output, plugins::digest_of, scope::Scope};

pub const MAX_KEY_BYTES: u64 = 1 << 20;

pub struct Trust<'a>(pub &'a Config);

pub struct Binding {
    pub vendor: String,
    pub key: PublicKey,
    pub scope: Scope,
    file: PathBuf,
}

impl Trust<'_> {
    /// A key that cannot be used is a warning, and trusts nobody.
    pub fn bindings(&self) -> Vec<Binding> {
        self.bindings_of(|_| true)
    }

    fn bindings_of(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Binding> {
        let mut bindings = Vec::new();
        for scope in Scope::BOTH {
            for (vendor, file) in key_files(scope, &is_wanted) {
                match self.0.guard.check(&file).and_then(|()| read_public_key(&file)) {
                    Ok(key) => bindings.push(Binding { vendor, key, scope, file }),
                    Err(error) => {
                        output::warn(format_args!("skipping {}: {error:#}", file.display()))
                    }
                }
            }
        }
        bindings
    }

    /// Passes a bundle that its vendor's key has signed, or an unsigned one that policy allows.
    pub fn check(&self, bundle: &Bundle, installed_for: Scope) -> Result<()> {
        let (name, version) = (&bundle.listing.name, &bundle.listing.version);
        if let Some(rule) = self.0.refusal_of(name, version) {
            bail!("{rule} refuses version {version}");
        }
        let rule = self.0.signed_only.as_ref();
        let Some(signer) = &bundle.signer else {
            return rule.map_or(Ok(()), |rule| bail!("it is not signed, which {rule} forbids"));
        };
        let (vendor, key) = (&bundle.listing.vendor, fingerprint(signer));
        let with_its_key = |is_its_vendors: bool| {
            let mut all = self.bindings_of(|it| (it == vendor.folder_name()) == is_its_vendors);
            all.retain(|binding| binding.key.key_data() == signer.key_data());
            all
        };
        let own = with_its_key(true);
        if own.iter().any(|binding| binding.scope == Scope::System) {
            return Ok(());
        }
        let others = if own.is_empty() { with_its_key(false) } else { Vec::new() };
        match (own.first(), others.first(), rule.filter(|rule| rule.scope == Scope::System)) {
            (None, Some(other), _) => {
                bail!("its key {key} is trusted for {}, not for {vendor}", other.vendor)
            }
            (None, None, _) => bail!(
                "its key {key} is not trusted; if that is {vendor}'s, run `probe-host bundle trust '{vendor}' KEY.pub`"
            ),
            // Or a user could sign whatever they liked.
            (Some(_), _, Some(rule)) => {
                bail!("only you trust its key, and under {rule} only the system's keys count")
            }
            (Some(_), _, None) if installed_for == Scope::System => bail!(
                "only you trust its key, and a bundle for all users needs `bundle trust --system`"
            ),
            (Some(_), _, None) => Ok(()),
        }
    }

    pub fn add(&self, vendor: &Vendor, key: &PublicKey, scope: Scope) -> Result<()> {
        let name = format!("{:.16}.pub", digest_of(&key.to_bytes()?));
        let folder = folder(scope).context("there is no home folder; set HOME")?;
        let file = folder.join(vendor.folder_name()).join(name);
        (self.0.guard.check(&file))
            .and_then(|()| Ok(scope.store(&file, (key.to_openssh()? + "\n").as_bytes())?))
            .with_context(|| format!("cannot write {}", file.display()))
    }

    /// Withdraws one of a vendor's keys, or all, and gives how many there were.
    pub fn withdraw(
        &self,
        vendor: &Vendor,
        key: Option<&PublicKey>,
        scope: Scope,
    ) -> Result<usize> {
        let mut bindings = self.bindings();
        bindings.retain(|binding| {
            (binding.scope, &binding.vendor) == (scope, &vendor.folder_name())
                && key.is_none_or(|key| key.key_data() == binding.key.key_data())
        });
        for Binding { file, .. } in &bindings {
            fs::remove_file(file).with_context(|| format!("cannot remove {}", file.display()))?;
        }
        Ok(bindings.len())
    }
}

fn folder(scope: Scope) -> Option<PathBuf> {
    Some(scope.config()?.join("trust"))
}

fn key_files(scope: Scope, is_wanted: impl Fn(&str) -> bool) -> Vec<(String, PathBuf)> {
    let vendors = folder(scope).and_then(|folder| fs::read_dir(folder).ok());
    let mut files = Vec::from_iter(vendors.into_iter().flatten().flatten().flat_map(|vendor| {
        let name = vendor.file_name().to_string_lossy().to_ascii_lowercase();
        let warn =
            |error: &_| output::warn(format_args!("skipping {}: {error}", vendor.path().display()));
        let files =
            is_wanted(&name).then(|| input::files_in(&vendor.path(), "pub").inspect_err(warn));
        files.into_iter().flatten().flatten().map(move |file| (name.clone(), file))
    }));
    files.sort();
    files
}

pub fn read_public_key(file: &Path) -> Result<PublicKey> {
    parse_public_key(&input::read(file, MAX_KEY_BYTES)?)
}

pub fn parse_public_key(bytes: &[u8]) -> Result<PublicKey> {
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim_start_matches('\u{feff}').trim();
    ensure!(!text.contains("PRIVATE KEY"), "it is a private key; name the .pub file beside it");
    ensure!(!text.contains('\n'), "it has more than one line, and must hold one public key");
    let key = PublicKey::from_openssh(text).ok().context("it is not an OpenSSH public key")?;
    require_ed25519(&key).map(|()| key)
}

pub fn require_ed25519(key: &PublicKey) -> Result<()> {
    ensure!(
        key.algorithm() == Algorithm::Ed25519,
        "it is an {} key; `ssh-keygen -t ed25519` makes a supported key",
        key.algorithm()
    );
    Ok(())
}

/// As `ssh-keygen -l` shows it.
pub fn fingerprint(key: &PublicKey) -> String {
    key.fingerprint(HashAlg::Sha256).to_string()
}
