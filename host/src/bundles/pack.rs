//! From a folder to an archive.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde::de::IgnoredAny;
use ssh_key::{HashAlg, LineEnding, PrivateKey, SshSig};

use super::{
    LISTING, Listing, MAX_BYTES, NAMESPACE, SIGNATURE, agent,
    archive::{self, MAX_FILES},
    listing::{self, DATA, PROFILES},
    trust,
};
use crate::{
    input, output,
    ownership::Guard,
    plugins::{self, Blob, MANIFEST_FILE, Origin, Plugin, digest_of},
};

const PRIVATE_KEY: &[u8] = b"PRIVATE KEY-----";

/// What a folder holds for its bundle.
#[derive(Default)]
struct Contents {
    plugins: BTreeMap<String, Vec<u8>>,
    files: BTreeMap<String, Vec<u8>>,
    left_out: Vec<PathBuf>,
    /// For a folder that is used where it is.
    guard: Guard,
}

/// The same folder and key give the same bytes, as Ed25519 uses no randomness.
pub fn pack(folder: &Path, key: Option<&Path>) -> Result<Vec<u8>> {
    let listing = listing_in(folder, Listing::parse_draft)?;
    let contents = Contents::of(folder, Guard::default())?;
    for file in &contents.left_out {
        output::warn(format_args!(
            "leaving out {}: a bundle holds .wasm files, and what is in {DATA} and {PROFILES}",
            file.display()
        ));
    }
    contents.packed(listing, key)
}

/// For trying a folder, which may be an archive that was unpacked and then changed.
pub fn in_place(folder: &Path, guard: &Guard) -> Result<Vec<u8>> {
    guard.check(&folder.join(LISTING))?;
    let listing = listing_in(folder, Listing::parse_any)?;
    Contents::of(folder, guard.clone())?.packed(listing, None)
}

fn listing_in(folder: &Path, parse: fn(&[u8]) -> Result<Listing>) -> Result<Listing> {
    let file = folder.join(LISTING);
    input::read_regular(&file, listing::MAX_BYTES)
        .and_then(|it| parse(&it))
        .with_context(|| unusable(&file))
}

impl Contents {
    fn of(folder: &Path, guard: Guard) -> Result<Self> {
        let mut contents = Self { guard, ..Self::default() };
        contents.add_folder(folder, "")?;
        let manifest = folder.join(MANIFEST_FILE);
        // Beside a built plugin it is that plugin's source.
        if contents.plugins.is_empty() && manifest.exists() {
            contents.left_out.retain(|it| *it != manifest);
            contents
                .add_plugin(&manifest, |it| plugins::with_no_code(&it))
                .with_context(|| unusable(&manifest))?;
        }
        ensure!(
            !contents.plugins.is_empty() || !contents.files.is_empty(),
            "{} holds no .wasm file, and no {MANIFEST_FILE}",
            folder.display()
        );
        Ok(contents)
    }

    fn packed(self, mut listing: Listing, key: Option<&Path>) -> Result<Vec<u8>> {
        let Self { plugins, files, .. } = self;
        let digest = |(name, bytes): (&String, &Vec<u8>)| (name.clone(), digest_of(bytes));
        [listing.plugins, listing.files] =
            [&plugins, &files].map(|it| it.iter().map(digest).collect());
        let text = listing.text();
        let signature =
            key.map(|key| sign(&text, key).with_context(|| unusable(key))).transpose()?;
        let head = [(LISTING, text)].into_iter().chain(signature.map(|it| (SIGNATURE, it)));
        let all = (head.map(|(name, text)| (name.into(), text.into_bytes())))
            .chain(plugins.into_iter().map(|(name, wasm)| (name + ".wasm", wasm)))
            .chain(files);
        let bytes =
            archive::write(&Vec::from_iter(all.map(|(name, it)| (name, Blob::holding(it)))))?;
        check_size(bytes.len()).map(|()| bytes)
    }

    /// `prefix` is the folder's path in the bundle.
    fn add_folder(&mut self, folder: &Path, prefix: &str) -> Result<()> {
        let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let mut entries = entries.with_context(|| unusable(folder))?;
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        for entry in entries {
            let (file, name) = (entry.path(), format!("{prefix}{}", entry.file_name().display()));
            let below = format!("{name}/");
            let is_wanted = [DATA, PROFILES].iter().any(|folder| below.starts_with(folder));
            if is_wanted && entry.file_type()?.is_dir() {
                self.add_folder(&file, &below)?;
            } else if is_wanted {
                self.add_file(&file, name).with_context(|| unusable(&file))?;
            } else if file.extension().is_some_and(|end| end.eq_ignore_ascii_case("wasm")) {
                self.add_plugin(&file, |it| it).with_context(|| unusable(&file))?;
            } else if name != LISTING {
                self.left_out.push(file);
            }
            // The listing and its signature count too.
            let count = self.plugins.len() + self.files.len() + 2;
            ensure!(count <= MAX_FILES, "the bundle would hold more than {MAX_FILES} files");
            check_size(self.plugins.values().chain(self.files.values()).map(Vec::len).sum())?;
        }
        Ok(())
    }

    fn add_plugin(&mut self, file: &Path, wasm_of: fn(Vec<u8>) -> Vec<u8>) -> Result<()> {
        self.guard.check(file)?;
        let wasm = wasm_of(input::read_regular(file, plugins::MAX_FILE_BYTES)?);
        let name =
            Plugin::parse(Blob::holding(wasm.clone()), Origin::File(file.into()))?.manifest.name;
        ensure!(!self.plugins.contains_key(&name), "its folder holds two plugins named {name}");
        self.plugins.insert(name, wasm);
        Ok(())
    }

    fn add_file(&mut self, file: &Path, name: String) -> Result<()> {
        self.guard.check(file)?;
        listing::check_path(&name)?;
        ensure!(!file.is_symlink(), "it is a symbolic link; copy the file that it points to");
        let contents = input::read_regular(file, MAX_BYTES)?;
        ensure!(!holds_a_private_key(&contents), "it holds a private key");
        if name.starts_with(PROFILES) {
            ensure!(name.ends_with(".toml"), "a profile's name ends in .toml");
            input::toml::<IgnoredAny>(&contents)?;
        }
        self.files.insert(name, contents);
        Ok(())
    }
}

fn unusable(file: &Path) -> String {
    format!("cannot use {}", file.display())
}

fn check_size(bytes: usize) -> Result<()> {
    ensure!(bytes as u64 <= MAX_BYTES, "the bundle would exceed {} MiB", MAX_BYTES >> 20);
    Ok(())
}

fn holds_a_private_key(bytes: &[u8]) -> bool {
    memchr::memmem::find(bytes, PRIVATE_KEY).is_some()
}

/// With a public key, ssh-agent signs.
fn sign(text: &str, key_file: &Path) -> Result<String> {
    let bytes = input::read(key_file, trust::MAX_KEY_BYTES)?;
    let signature = if holds_a_private_key(&bytes) {
        private_key(&bytes)?.sign(NAMESPACE, HashAlg::Sha512, text.as_bytes())?
    } else {
        let key = trust::parse_public_key(&bytes)
            .context("it is not an OpenSSH Ed25519 private key, nor a public key for ssh-agent")?;
        let data = SshSig::signed_data(NAMESPACE, HashAlg::Sha512, text.as_bytes())?;
        SshSig::new(key.key_data().clone(), NAMESPACE, HashAlg::Sha512, agent::sign(&key, &data)?)?
    };
    Ok(signature.to_pem(LineEnding::LF)?)
}

fn private_key(bytes: &[u8]) -> Result<PrivateKey> {
    let key = PrivateKey::from_openssh(bytes)
        .ok()
        .context("it is not an OpenSSH Ed25519 private key; `ssh-keygen -t ed25519` makes one")?;
    trust::require_ed25519(key.public_key())?;
    if !key.is_encrypted() {
        return Ok(key);
    }
    let passphrase = rpassword::prompt_password("Passphrase for the key: ")
        .context("it has a passphrase, and there is no terminal to ask for it")?;
    key.decrypt(passphrase).ok().context("the passphrase is wrong")
}
