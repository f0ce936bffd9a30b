//! `probe-host plugin`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Subcommand;
use serde_json::json;

use super::{INCOMPLETE, Invocation, ListingFlags, SUCCESS, present::Presenter};
use crate::{
    authoring::{self, Template},
    input, output,
    plugins::{self, MANIFEST_FILE, Outline, Permissions, api, digest_of},
    sanitiser,
};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum PluginCommand {
    /// Write a small working plugin, named after the folder
    New {
        /// The folder to make
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// The type of plugin to create
        #[arg(long, value_enum, ignore_case = true, default_value = "report")]
        kind: Template,
    },
    /// Give a project this release's copy of the SDK
    Update {
        /// The folder that `plugin new` made
        #[arg(value_name = "DIR", default_value = ".")]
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
        /// Do not run cargo. Add the folder's plugin.toml to this Wasm module or component
        #[arg(long, value_name = "FILE")]
        wasm: Option<PathBuf>,
    },
    /// Show a plugin file's name, options and permissions, without running it
    Inspect {
        /// The plugin's .wasm file
        file: PathBuf,
        #[command(flatten)]
        flags: ListingFlags,
    },
}

pub fn execute(command: PluginCommand, invocation: Invocation) -> Result<u8> {
    match command {
        PluginCommand::Update { folder } => {
            if let Some(old) = authoring::update_project(&folder)? {
                output::warn(format_args!("the old copy of the SDK is now in {}", old.display()));
            }
            Ok(SUCCESS)
        }
        PluginCommand::New { folder, kind } => {
            let name = authoring::create_project(&folder, kind)?;
            output::warn(format_args!("next: {}", kind.next_step(&folder, &name)));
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
    let manifest = folder.join(MANIFEST_FILE);
    let manifest = manifest.exists().then(|| read(&manifest)).transpose()?;
    let (built, wasm) = match (built, &manifest) {
        (None, Some(text)) if authoring::needs_no_code(folder, text) => {
            (folder.into(), plugins::with_no_code(text))
        }
        (built, _) => {
            let built = built.map_or_else(|| authoring::compile_project(folder), Ok)?;
            (built.clone(), read(&built)?)
        }
    };
    let component = authoring::componentize(wasm, manifest.as_deref())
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
    let permissions =
        Permissions::of(&manifest, &sources, api::is_imported(api::CHECKS, &outline.imports));
    let options = Vec::from_iter(
        manifest.options.iter().map(|option| format!("{} ({})", option.name, option.kind)),
    );
    let unsigned = |rule| format!("only from a signed bundle, under {rule}");
    let obstacle = (outline.permissions(&manifest).err().map(|error| error.to_string()))
        .or_else(|| plugins::builtin_name_in(&manifest))
        .or(invocation.config.signed_only.as_ref().map(unsigned));

    manifest.mistakes().for_each(output::warn);

    let list = |items: String| if items.is_empty() { "none".into() } else { items };
    let fields = [
        ("name", manifest.name.clone()),
        ("kind", manifest.kind.to_string()),
        ("version", manifest.version.clone()),
        ("vendor", format!("{} (its own claim)", manifest.vendor)),
        ("summary", manifest.summary.clone()),
        ("sha256", digest.clone()),
        ("interface", interface.unwrap_or("unknown").into()),
        ("reads", list(permissions.reads.join(", "))),
        ("checks", list(permissions.of_checks().unwrap_or_default())),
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
        "permissions": permissions.all(),
        "imports": outline.imports,
        "obstacle": obstacle,
    });
    presenter.listing("plugin-inspect", text, &data)?;
    Ok(if obstacle.is_none() { SUCCESS } else { INCOMPLETE })
}
