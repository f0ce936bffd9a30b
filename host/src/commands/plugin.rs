//! `probe-host plugin`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Subcommand;
use serde_json::json;

use super::{INCOMPLETE, Invocation, ListingFlags, SUCCESS, present::Presenter};
use crate::{
    authoring,
    bundles::digest_of,
    input, output,
    plugins::{self, Outline, api},
    sanitiser,
};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum PluginCommand {
    /// Write a small working report in Rust, named after the folder
    New {
        /// The folder to make
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Make a plugin file from a folder
    Build {
        /// The folder that holds plugin.toml
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// The plugin file to write
        #[arg(long, value_name = "FILE")]
        output: PathBuf,
        /// Run no cargo: give this module or component the folder's plugin.toml
        #[arg(long, value_name = "FILE")]
        wasm: Option<PathBuf>,
    },
    /// Show what a plugin file is and may read, without running it
    Inspect {
        /// The plugin's .wasm file
        file: PathBuf,
        #[command(flatten)]
        flags: ListingFlags,
    },
}

pub fn execute(command: PluginCommand, invocation: Invocation) -> Result<u8> {
    match command {
        PluginCommand::New { folder } => {
            let name = authoring::create_project(&folder)?;
            output::warn(format_args!(
                "next: probe-host plugin build {} --output {name}.wasm",
                folder.display()
            ));
            Ok(SUCCESS)
        }
        PluginCommand::Build { folder, output, wasm } => {
            build(&folder, wasm, &output).map(|()| SUCCESS)
        }
        PluginCommand::Inspect { file, flags } => inspect(&file, &invocation.for_listing(flags)?),
    }
}

fn build(folder: &Path, built: Option<PathBuf>, output: &Path) -> Result<()> {
    let read = |file: &Path| {
        input::read(file, plugins::MAX_FILE_BYTES)
            .with_context(|| format!("cannot read {}", file.display()))
    };
    let built = built.map_or_else(|| authoring::compile_project(folder), Ok)?;
    let component = authoring::componentize(read(&built)?, || read(&folder.join("plugin.toml")))
        .and_then(|component| {
            // Its author should hear of a mistake, and not its users.
            let outline = Outline::of(&component)?;
            outline.permissions(outline.manifest()?.kind)?;
            Ok(component)
        })
        .with_context(|| format!("cannot make a plugin of {}", built.display()))?;
    output::write_bytes(&component, Some(output))
}

fn inspect(file: &Path, invocation: &Invocation) -> Result<u8> {
    let presenter = Presenter::new(invocation)?;
    let unusable = || format!("cannot inspect {}", file.display());
    let wasm = input::read(file, plugins::MAX_FILE_BYTES).with_context(unusable)?;
    let outline = Outline::of(&wasm).with_context(unusable)?;
    let manifest = outline.manifest().with_context(unusable)?;

    let digest = digest_of(&wasm);
    let interface =
        outline.exports.iter().chain(&outline.imports).find_map(|name| api::version_of(name));
    let sources = Vec::from_iter(outline.imports.iter().filter_map(|it| api::source_of(it)));
    let permissions = manifest.permissions(&sources);
    let options = Vec::from_iter(
        manifest.options.iter().map(|option| format!("{} ({})", option.name, option.kind)),
    );
    let unsigned = |rule| format!("only from a signed bundle, under {rule}");
    let obstacle = (outline.permissions(manifest.kind).err().map(|error| error.to_string()))
        .or(invocation.config.signed_only.as_ref().map(unsigned));

    let list = |items: String| if items.is_empty() { "none".into() } else { items };
    let fields = [
        ("name", manifest.name.clone()),
        ("kind", manifest.kind.to_string()),
        ("version", manifest.version.clone()),
        ("vendor", format!("{} (its own claim)", manifest.vendor)),
        ("summary", manifest.summary.clone()),
        ("sha256", digest.clone()),
        ("interface", interface.unwrap_or("unknown").into()),
        ("reads", list(permissions.join(", "))),
        ("options", list(options.join(", "))),
        ("runs here", obstacle.as_ref().map_or("yes".into(), |why| format!("no: {why}"))),
    ];
    let text = fields
        .map(|(label, value)| format!("{:11}{}\n", format!("{label}:"), sanitiser::line(&value)))
        .concat();
    let data = json!({
        "manifest": manifest,
        "sha256": digest,
        "interface_version": interface,
        "permissions": permissions,
        "imports": outline.imports,
        "obstacle": obstacle,
    });
    presenter.listing("plugin-inspect", text, &data)?;
    Ok(if obstacle.is_none() { SUCCESS } else { INCOMPLETE })
}
