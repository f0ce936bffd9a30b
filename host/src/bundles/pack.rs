//! From a folder to an archive.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result, bail, ensure};
use ssh_key::{HashAlg, LineEnding, PrivateKey};

use super::{LISTING, Listing, MAX_BYTES, NAMESPACE, archive, digest_of, listing, trust};
use crate::{input, plugins::Plugin};

/// The same folder and key give the same bytes, as Ed25519 uses no randomness.
pub fn pack(folder: &Path, key: Option<&Path>) -> Result<Vec<u8>> {
    let unusable = |file: &Path| format!("cannot use {}", file.display());
    let draft = folder.join(LISTING);
    let mut listing = (input::read(&draft, listing::MAX_BYTES))
        .and_then(|text| Listing::parse_draft(&text))
        .with_context(|| unusable(&draft))?;

    let mut plugins = BTreeMap::new();
    for file in input::files_in(folder, "wasm")? {
        let plugin = Plugin::read(&file).with_context(|| unusable(&file))?;
        let name = plugin.manifest.name;
        listing.plugins.insert(name.clone(), digest_of(&plugin.wasm));
        if plugins.insert(name.clone(), plugin.wasm).is_some() {
            bail!("{} holds two plugins named {name}", folder.display());
        }
    }
    ensure!(!plugins.is_empty(), "{} holds no .wasm file", folder.display());

    let text = listing.text();
    let signature = key.map(|key| sign(&text, key).with_context(|| unusable(key))).transpose()?;
    let plugins = plugins.iter().map(|(name, wasm)| (name.as_str(), &**wasm)).collect();
    let bytes = archive::write(text.as_bytes(), signature.as_deref().map(str::as_bytes), &plugins)?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, "the bundle would pass {} MiB", MAX_BYTES >> 20);
    Ok(bytes)
}

fn sign(text: &str, key_file: &Path) -> Result<String> {
    let mut key = PrivateKey::from_openssh(input::read(key_file, trust::MAX_KEY_BYTES)?)
        .ok()
        .context("it is not an OpenSSH Ed25519 private key; `ssh-keygen -t ed25519` makes one")?;
    trust::require_ed25519(key.public_key())?;
    if key.is_encrypted() {
        let passphrase = rpassword::prompt_password("Passphrase for the key: ")
            .context("it has a passphrase, and there is no terminal to ask on")?;
        key = key.decrypt(passphrase).ok().context("the passphrase is wrong")?;
    }
    Ok(key.sign(NAMESPACE, HashAlg::Sha512, text.as_bytes())?.to_pem(LineEnding::LF)?)
}
