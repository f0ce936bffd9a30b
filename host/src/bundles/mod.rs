//! Bundles: a vendor's plugins, data and profiles in one signed archive. `docs/security.md` gives the format.

mod agent;
mod archive;
mod listing;
mod pack;
mod store;
mod trust;

use std::{collections::BTreeMap, path::Path, sync::Arc};

use anyhow::{Context, Result, bail, ensure};

use ssh_key::{LineEnding, PublicKey, SshSig};

pub use self::{
    listing::{Listing, Vendor},
    pack::pack,
    store::{Consent, Store},
    trust::{Trust, fingerprint, read_public_key},
};
use crate::{
    config::Config,
    input,
    plugins::{self, Blob, Claim, Origin, Plugin},
    scope::Scope,
};

/// Room for a dozen Python plugins.
const MAX_BYTES: u64 = 256 << 20;
pub const EXTENSION: &str = "bundle";
pub const LISTING: &str = "bundle.toml";
const SIGNATURE: &str = "bundle.toml.sig";
/// Keeps a signature that the key made for another purpose from passing as a bundle's.
const NAMESPACE: &str = "probe-host-bundle";

/// An archive that is whole and as it was signed. Whether the signer is trusted is [`Trust`]'s to say.
pub struct Bundle {
    pub listing: Listing,
    pub signer: Option<PublicKey>,
    pub plugins: Vec<Plugin>,
    /// By name, without `.toml`.
    pub profiles: BTreeMap<String, Blob>,
    archive: Blob,
}

impl Bundle {
    /// Reads a file, or for `-` stdin.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(Blob::holding(input::read(input::or_stdin(path), MAX_BYTES)?), path)
    }

    /// One that is in use, if it is unchanged and still trusted for that scope.
    pub fn open(file: &Path, scope: Scope, config: &Config) -> Result<Self> {
        config.guard.check(file)?;
        let bundle = Self::parse(Blob::open(file, MAX_BYTES)?, file)?;
        Trust(config).check(&bundle, scope).map(|()| bundle)
    }

    /// The unsigned bundle that a folder would make.
    pub fn unpacked(folder: &Path, config: &Config) -> Result<Self> {
        let bundle = Self::parse(Blob::holding(pack::in_place(folder, &config.guard)?), folder)?;
        Trust(config).check(&bundle, Scope::User).map(|()| bundle)
    }

    /// What its plugins say of themselves. Nothing is verified.
    pub fn claims(path: &Path) -> Result<Vec<Claim>> {
        let files = archive::read(&Blob::open(path, MAX_BYTES)?)?.into_iter();
        let plugins = files.filter(|(name, _)| name.ends_with(".wasm") && !name.contains('/'));
        plugins.map(|(_, wasm)| Claim::of(&fit_for_a_plugin(wasm)?.bytes()?)).collect()
    }

    pub fn parse(archive: Blob, path: &Path) -> Result<Self> {
        let mut files = archive::read(&archive)?;
        let head = Vec::from_iter(
            [LISTING, SIGNATURE].into_iter().filter_map(|it| files.remove_entry(it)),
        );
        let text_of = |name: &str| {
            let Some((_, file)) = head.iter().find(|it| it.0 == name) else { return Ok(None) };
            ensure!(file.size() <= listing::MAX_BYTES, "its {name} is too large");
            file.bytes().map(Some)
        };
        let text = text_of(LISTING)?.with_context(|| format!("it has no {LISTING}"))?;
        let signer =
            text_of(SIGNATURE)?.map(|signature| signer_of(&text, &signature)).transpose()?;
        let listing = Listing::parse(&text)?;

        let listed = take_listed(&listing.plugins, ".wasm", &mut files)?;
        let others = take_listed(&listing.files, "", &mut files)?;
        if let Some(file) = files.keys().next() {
            bail!("it holds {file:?}, which {LISTING} does not list");
        }
        for (file, contents) in &others {
            contents.verify().with_context(|| changed(file))?;
        }
        let below = |folder, end| {
            let own = |(path, contents): &(String, Blob)| {
                Some((path.strip_prefix(folder)?.strip_suffix(end)?.into(), contents.clone()))
            };
            BTreeMap::from_iter(others.iter().filter_map(own))
        };
        let (data, profiles) =
            (Arc::new(below(listing::DATA, "")), below(listing::PROFILES, ".toml"));

        let origin = Origin::Bundle { file: path.into(), is_signed: signer.is_some() };
        let plugin = |(file, wasm): &(String, Blob)| {
            let parsed =
                fit_for_a_plugin(wasm.clone()).and_then(|it| Plugin::parse(it, origin.clone()));
            let mut plugin = parsed.with_context(|| match wasm.verify() {
                Ok(()) => format!("cannot use its {file}"),
                Err(_) => changed(file),
            })?;
            ensure!(
                format!("{}.wasm", plugin.manifest.name) == *file,
                "its {file} holds a plugin with a different name"
            );
            (plugin.manifest.vendor, plugin.data) = (listing.vendor.to_string(), data.clone());
            Ok(plugin)
        };
        let plugins = listed.iter().map(plugin).collect::<Result<_>>()?;
        // The signature covers neither the headers nor the padding.
        ensure!(
            archive::is_as_written(&archive, &[&head[..], &listed, &others].concat())?,
            "it has been changed since it was packed"
        );
        Ok(Self { listing, signer, plugins, profiles, archive })
    }
}

fn changed(file: &str) -> String {
    format!("its {file} has been changed")
}

fn fit_for_a_plugin(wasm: Blob) -> Result<Blob> {
    let limit = plugins::MAX_FILE_BYTES;
    ensure!(wasm.size() <= limit, "it is larger than the limit of {} MiB", limit >> 20);
    Ok(wasm)
}

fn signer_of(listing: &[u8], armored: &[u8]) -> Result<PublicKey> {
    let signature = (SshSig::from_pem(armored).ok())
        .filter(|it| it.to_pem(LineEnding::LF).is_ok_and(|text| text.as_bytes() == armored))
        .context("its signature is damaged")?;
    let key = PublicKey::from(signature.public_key().clone());
    ensure!(
        key.verify(NAMESPACE, listing, &signature).is_ok(),
        "its signature does not match: {LISTING} or the signature has been changed"
    );
    Ok(key)
}

/// Takes out the file of each name, which is the name and then `end`.
fn take_listed(
    digests: &BTreeMap<String, String>,
    end: &str,
    files: &mut BTreeMap<String, Blob>,
) -> Result<Vec<(String, Blob)>> {
    let take = |(name, digest): (&String, &String)| {
        let file = format!("{name}{end}");
        let contents = files.remove(&file).with_context(|| format!("it lacks {file}"))?;
        Ok((file, contents.pinned_to(digest)))
    };
    digests.iter().map(take).collect()
}
