//! `probe-host bundle`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::{
    INCOMPLETE, Invocation, ListingFlags, SUCCESS,
    present::{Presenter, table},
};
use crate::{
    bundles::{self, Bundle, Consent, Store, Trust, Vendor},
    discovery::{FoundBundle, Search},
    output,
    scope::Scope,
};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum BundleCommand {
    /// Make a signed archive of a folder that holds bundle.toml, .wasm files or a plugin.toml, data/ and profiles/
    Pack {
        /// The folder to pack
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// An OpenSSH Ed25519 private key, or the public key of one that ssh-agent holds
        #[arg(long, required_unless_present = "unsigned")]
        key: Option<PathBuf>,
        /// Do not sign the bundle
        #[arg(long, conflicts_with = "key")]
        unsigned: bool,
        /// The bundle to write
        #[arg(long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Trust a vendor's key, withdraw that trust, or list the trusted keys
    Trust(TrustLine),
    /// Check a bundle's contents and signer, and show what it holds
    Verify {
        /// The bundle's file, or - for stdin
        file: PathBuf,
        #[command(flatten)]
        flags: ListingFlags,
    },
    /// Install or upgrade a bundle
    Install {
        /// The bundle's file, or - for stdin
        file: PathBuf,
        #[command(flatten)]
        whom: Whom,
        #[command(flatten)]
        consent: Consent,
    },
    /// List the bundles that are installed or in a plugin folder, and check each
    List(ListingFlags),
    /// Remove an installed bundle
    Remove {
        /// The bundle's name, as `bundle list` shows it
        name: String,
        #[command(flatten)]
        whom: Whom,
    },
}

#[derive(Args)]
pub struct TrustLine {
    /// The vendor's name, as in its bundles
    #[arg(value_parser = |name: &str| Vendor::try_from(name.to_owned()))]
    vendor: Option<Vendor>,
    /// An OpenSSH Ed25519 public key
    #[arg(value_name = "KEY.pub")]
    key: Option<PathBuf>,
    /// Stop trusting the key. With no key, stop trusting all of the vendor's keys
    #[arg(long, requires = "vendor")]
    remove: bool,
    /// List the trusted keys. This is the default if no vendor is given
    #[arg(long, conflicts_with = "vendor")]
    list: bool,
    #[command(flatten)]
    whom: Whom,
    #[command(flatten)]
    flags: ListingFlags,
}

#[derive(Args)]
pub struct Whom {
    /// Apply to all users, not only to you
    #[arg(long)]
    system: bool,
}

impl Whom {
    fn scope(&self) -> Scope {
        if self.system { Scope::System } else { Scope::User }
    }
}

pub fn execute(command: BundleCommand, invocation: Invocation) -> Result<u8> {
    let store = |whom: Whom| Store { scope: whom.scope(), config: &invocation.config };
    match command {
        BundleCommand::Pack { folder, key, output, .. } => {
            output::write_bytes(&bundles::pack(&folder, key.as_deref())?, Some(&output))?
        }
        BundleCommand::Trust(line) => trust(line, invocation)?,
        BundleCommand::Verify { file, flags } => verify(&file, &invocation.for_listing(flags)?)?,
        BundleCommand::Install { file, whom, consent } => {
            let refused = || format!("cannot install {}", file.display());
            let bundle = Bundle::read(&file).with_context(refused)?;
            let search = Search::new(&[], &invocation.config);
            let installed = || search.list().into_iter().map(|listed| listed.plugin).collect();
            store(whom).install(&bundle, &consent, installed).with_context(refused)?;
            output::write(&format!("installed {}", describe(&bundle)?), None)?
        }
        BundleCommand::List(flags) => return list(&invocation.for_listing(flags)?),
        BundleCommand::Remove { name, whom } => {
            let removed = store(whom).remove(&name);
            let is_it =
                |it: &&FoundBundle| it.bundle.as_ref().is_ok_and(|it| it.listing.name == name);
            for other in invocation.search().bundles().iter().filter(is_it) {
                output::warn(format_args!("{} also holds the bundle {name}", other.path.display()));
            }
            removed?
        }
    }
    Ok(SUCCESS)
}

fn trust(line: TrustLine, invocation: Invocation) -> Result<()> {
    let invocation = invocation.for_listing(line.flags)?;
    let (trust, scope) = (Trust(&invocation.config), line.whom.scope());
    let Some(vendor) = line.vendor else { return list_keys(&invocation) };
    let key = line.key.map(|file| {
        bundles::read_public_key(&file).with_context(|| format!("cannot use {}", file.display()))
    });
    let key = key.transpose()?;
    if line.remove {
        let count = trust.withdraw(&vendor, key.as_ref(), scope)?;
        ensure!(count > 0, "the {scope} has not trusted that key for {vendor}");
        return Ok(());
    }
    let key = key.context(crate::exit::UsageError(format!(
        "also give the file with {vendor}'s public key"
    )))?;
    trust.add(&vendor, &key, scope)?;
    output::write(&format!("trusting {} for {vendor}\n", bundles::fingerprint(&key)), None)
}

fn list_keys(invocation: &Invocation) -> Result<()> {
    let presenter = Presenter::new(invocation)?;
    let rows = Vec::from_iter(Trust(&invocation.config).bindings().into_iter().map(|binding| {
        let (key, comment) = (bundles::fingerprint(&binding.key), binding.key.comment().into());
        [binding.vendor, binding.scope.to_string(), key, comment]
    }));
    let keys = Vec::from_iter(rows.iter().map(|[vendor, scope, key, comment]| {
        json!({ "vendor": vendor, "scope": scope, "key": key, "comment": comment })
    }));
    let text = table(presenter.width(), ["VENDOR", "SCOPE", "KEY", "COMMENT"], rows)?;
    presenter.listing("bundle-trust", text, &json!({ "keys": keys }))
}

fn verify(file: &Path, invocation: &Invocation) -> Result<()> {
    let presenter = Presenter::new(invocation)?;
    let verified = Bundle::read(file).and_then(|bundle| {
        ensure!(bundle.signer.is_some(), "it is not signed");
        Trust(&invocation.config).check(&bundle, Scope::User).map(|()| bundle)
    });
    let bundle = verified.with_context(|| format!("{} does not verify", file.display()))?;
    presenter.listing("bundle-verify", format!("verified {}", describe(&bundle)?), &record(&bundle))
}

fn list(invocation: &Invocation) -> Result<u8> {
    let presenter = Presenter::new(invocation)?;
    let (mut rows, mut records, mut status) = (Vec::new(), Vec::new(), SUCCESS);
    for FoundBundle { path, scope, bundle } in invocation.search().bundles() {
        match bundle {
            Ok(bundle) => {
                rows.push(row(&bundle, scope));
                let mut record = record(&bundle);
                (record["scope"], record["file"]) = (json!(scope), json!(path.to_string_lossy()));
                records.push(record);
            }
            Err(error) => {
                output::warn(format_args!("cannot use {}: {error:#}", path.display()));
                status = INCOMPLETE;
            }
        }
    }
    let text = table(
        presenter.width(),
        ["NAME", "VERSION", "VENDOR", "SCOPE", "SIGNED", "PLUGINS"],
        rows,
    )?;
    presenter.listing("bundle-list", text, &json!({ "bundles": records })).map(|()| status)
}

fn row(Bundle { listing, signer, .. }: &Bundle, scope: Scope) -> [String; 6] {
    [
        listing.name.clone(),
        listing.version.to_string(),
        listing.vendor.to_string(),
        scope.to_string(),
        if signer.is_some() { "yes" } else { "no" }.into(),
        Vec::from_iter(listing.plugins.keys().cloned()).join(","),
    ]
}

fn describe(Bundle { listing, signer, plugins, .. }: &Bundle) -> Result<String> {
    let signed = signer.as_ref().map(|key| format!("signed with {}", bundles::fingerprint(key)));
    let rows = plugins.iter().map(|plugin| {
        let reads = Some(plugin.permissions().reads.join(", ")).filter(|reads| !reads.is_empty());
        let manifest = &plugin.manifest;
        [manifest.name.clone(), manifest.kind.to_string(), reads.unwrap_or("nothing".into())]
    });
    let checks = plugins
        .iter()
        .filter_map(|it| Some(format!("{} {}\n", it.manifest.name, it.permissions().of_checks()?)));
    let files = listing.files.keys().map(|path| format!("it holds {path}\n"));
    Ok(format!(
        "{} {} from {}, {}\n{}{}",
        listing.name,
        listing.version,
        listing.vendor,
        signed.as_deref().unwrap_or("unsigned"),
        table(None, ["PLUGIN", "KIND", "READS"], rows)?,
        String::from_iter(checks.chain(files))
    ))
}

fn record(Bundle { listing, signer, plugins, .. }: &Bundle) -> Value {
    let plugins = Vec::from_iter(plugins.iter().map(|plugin| {
        let (kind, name) = plugin.key();
        json!({ "name": name, "kind": kind, "sha256": listing.plugins[name], "permissions": plugin.permissions().all(), "checks": plugin.manifest.checks })
    }));
    json!({
        "name": listing.name,
        "version": listing.version.to_string(),
        "vendor": listing.vendor.to_string(),
        "key": signer.as_ref().map(bundles::fingerprint),
        "plugins": plugins,
        "files": listing.files,
    })
}
