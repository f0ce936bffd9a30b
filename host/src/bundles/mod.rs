//! Bundles: a vendor's plugins, data and profiles in one signed archive. `docs/security.md` gives the format.

mod agent;
mod archive;
mod listing;
mod pack;
mod store;
mod trust;

use std::{collections::BTreeMap, path::Path, sync::Arc};

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};
use ssh_key::{LineEnding, PublicKey, SshSig};

pub use self::{
    listing::{Listing, Vendor},
    pack::pack,
    store::{Consent, Store},
    trust::{Trust, fingerprint, read_public_key},
};
use crate::{
    input,
    plugins::{Claim, Origin, Plugin},
};

/// Room for a dozen Python plugins.
const MAX_BYTES: u64 = 256 << 20;
const LISTING: &str = "bundle.toml";
const SIGNATURE: &str = "bundle.toml.sig";
/// Keeps a signature that the key made for another purpose from passing as a bundle's.
const NAMESPACE: &str = "probe-host-bundle";

/// An archive that is whole and as it was signed. Whether the signer is trusted is [`Trust`]'s to say.
pub struct Bundle {
    pub listing: Listing,
    pub signer: Option<PublicKey>,
    pub plugins: Vec<Plugin>,
    /// By name, without `.toml`.
    pub profiles: BTreeMap<String, Vec<u8>>,
    archive: Vec<u8>,
}

impl Bundle {
    /// Reads a file, or for `-` stdin.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(input::read(input::or_stdin(path), MAX_BYTES)?, path)
    }

    /// What its plugins say of themselves. Nothing is verified.
    pub fn claims(path: &Path) -> Result<Vec<Claim>> {
        let archive = input::read_regular(path, MAX_BYTES)?;
        let files = archive::read(&archive)?.into_iter();
        let plugins = files.filter(|(name, _)| name.ends_with(".wasm") && !name.contains('/'));
        plugins.map(|(_, wasm)| Claim::of(wasm)).collect()
    }

    pub fn parse(archive: Vec<u8>, path: &Path) -> Result<Self> {
        let mut files = archive::read(&archive)?;
        let text = files.remove(LISTING).with_context(|| format!("it has no {LISTING}"))?;
        let signature = files.remove(SIGNATURE);
        let signer = signature.map(|signature| signer_of(text, signature)).transpose()?;
        let listing = Listing::parse(text)?;
        let listed = take_listed(&listing.plugins, ".wasm", &mut files)?;
        let others = take_listed(&listing.files, "", &mut files)?;
        if let Some(file) = files.keys().next() {
            bail!("it holds {file:?}, which {LISTING} does not list");
        }
        // The signature covers neither the headers nor the padding.
        ensure!(
            archive::write(text, signature, &listed, &others)? == archive,
            "it has been changed since it was packed"
        );

        let below = |folder, end| {
            let own = |(path, contents): (&&str, &&[u8])| {
                Some((path.strip_prefix(folder)?.strip_suffix(end)?.into(), contents.to_vec()))
            };
            BTreeMap::from_iter(others.iter().filter_map(own))
        };
        let (data, profiles) =
            (Arc::new(below(listing::DATA, "")), below(listing::PROFILES, ".toml"));
        let origin = Origin::Bundle { file: path.into(), is_signed: signer.is_some() };
        let plugin = |(name, wasm): (&str, &[u8])| {
            let mut plugin = Plugin::parse(wasm.to_vec().into(), origin.clone())
                .with_context(|| format!("cannot use its {name}.wasm"))?;
            ensure!(
                plugin.manifest.name == name,
                "its {name}.wasm holds a plugin with a different name"
            );
            plugin.manifest.vendor = listing.vendor.to_string();
            plugin.data = data.clone();
            Ok(plugin)
        };
        let plugins = listed.into_iter().map(plugin).collect::<Result<_>>()?;
        Ok(Self { listing, signer, plugins, profiles, archive })
    }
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
fn take_listed<'a>(
    digests: &'a BTreeMap<String, String>,
    end: &str,
    files: &mut BTreeMap<String, &'a [u8]>,
) -> Result<BTreeMap<&'a str, &'a [u8]>> {
    let mut listed = BTreeMap::new();
    for (name, digest) in digests {
        let file = format!("{name}{end}");
        let contents = files.remove(&file).with_context(|| format!("it lacks {file}"))?;
        ensure!(digest_of(contents) == *digest, "its {file} has been changed: the digest differs");
        listed.insert(name.as_str(), contents);
    }
    Ok(listed)
}

pub fn digest_of(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
