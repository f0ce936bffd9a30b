//! Bundles: a vendor's plugins in one signed archive. `docs/security.md` gives the format.

mod archive;
mod listing;
mod pack;
mod store;
mod trust;

use std::{collections::BTreeMap, path::Path};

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
    plugins::{Origin, Plugin},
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
    archive: Vec<u8>,
}

impl Bundle {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(input::read(path, MAX_BYTES)?, path)
    }

    pub fn parse(archive: Vec<u8>, path: &Path) -> Result<Self> {
        let mut files = archive::read(&archive)?;
        let text = files.remove(LISTING).with_context(|| format!("it has no {LISTING}"))?;
        let signature = files.remove(SIGNATURE);
        let signer = signature.map(|signature| signer_of(text, signature)).transpose()?;
        let listing = Listing::parse(text)?;
        let listed = take_listed(&listing, files)?;
        // The signature covers neither the headers nor the padding.
        ensure!(
            archive::write(text, signature, &listed)? == archive,
            "it has been changed since it was packed"
        );

        let origin = Origin::Bundle { file: path.into(), is_signed: signer.is_some() };
        let plugin = |(name, wasm): (&str, &[u8])| {
            let mut plugin = Plugin::parse(wasm.to_vec().into(), origin.clone())
                .with_context(|| format!("cannot use its {name}.wasm"))?;
            ensure!(plugin.manifest.name == name, "its {name}.wasm is another plugin");
            plugin.manifest.vendor = listing.vendor.to_string();
            Ok(plugin)
        };
        let plugins = listed.into_iter().map(plugin).collect::<Result<_>>()?;
        Ok(Self { listing, signer, plugins, archive })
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

/// The plugins' files by the plugins' names, if they are exactly those listed.
fn take_listed<'a>(
    listing: &'a Listing,
    mut files: BTreeMap<String, &'a [u8]>,
) -> Result<BTreeMap<&'a str, &'a [u8]>> {
    let mut listed = BTreeMap::new();
    for (name, digest) in &listing.plugins {
        let file = format!("{name}.wasm");
        let wasm = files.remove(&file).with_context(|| format!("it lacks {file}"))?;
        ensure!(digest_of(wasm) == *digest, "its {file} has been changed: the digest differs");
        listed.insert(name.as_str(), wasm);
    }
    match files.keys().next() {
        Some(file) => bail!("it holds {file:?}, which {LISTING} does not list"),
        None => Ok(listed),
    }
}

pub fn digest_of(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
