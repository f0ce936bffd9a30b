//! The command line.

mod bundle;
mod capture;
mod completions;
mod diff;
mod export;
mod flags;
mod fleet;
mod invocation;
mod job;
mod judge;
mod list;
mod manual;
mod plugin;
mod present;
mod query;
mod run;
mod serve;
mod sources;
mod tables;
mod watch;

use std::{env, ffi::OsString, path::PathBuf};

use anyhow::Result;
use clap::{Parser, Subcommand};

pub use self::{completions::command_with, flags::HostFlags};
use self::{flags::ListingFlags, invocation::Invocation};
use crate::{
    config::Config,
    exit::{DIFFERENT, INCOMPLETE, SUCCESS, TROUBLE, UsageError, WRONG_USAGE},
    output,
};

#[derive(Parser)]
#[command(name = "probe-host", version, args_override_self = true)]
#[command(about = "Tells what a GPU or HPC node holds, through sandboxed plugins")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    flags: HostFlags,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// List the reports and formatters, and where each came from
    List(ListingFlags),
    /// Show each source's library, version and state
    Sources(HostFlags),
    /// Run a report; `probe-host run REPORT --help` shows its options
    #[command(subcommand_value_name = "REPORT", arg_required_else_help = true)]
    Run {
        #[command(flatten)]
        flags: HostFlags,
        #[command(subcommand)]
        report: ReportLine,
    },
    /// Run a report again and again, and redraw it on a terminal
    #[command(subcommand_value_name = "REPORT", arg_required_else_help = true)]
    Watch {
        #[command(flatten)]
        watch: watch::WatchFlags,
        #[command(flatten)]
        flags: HostFlags,
        #[command(subcommand)]
        report: ReportLine,
    },
    /// Run `health` again and again, and serve the result over HTTP
    Serve(serve::ServeLine),
    /// Run `health` once, with the baselines that `serve` would keep
    Check(judge::CheckLine),
    /// Accept the node's errors, log events and missing devices so far, for `serve` and `check`
    #[command(mut_args = flags::hide_format_flags)]
    Acknowledge {
        #[command(flatten)]
        state: judge::StateFlags,
        #[command(flatten)]
        flags: HostFlags,
    },
    /// Store all that the sources know in the file of --output, where %h is the node and .zst compresses
    Capture(capture::CaptureLine),
    /// Show what changed between two snapshots
    Diff {
        #[command(flatten)]
        line: diff::DiffLine,
        #[command(flatten)]
        flags: ListingFlags,
    },
    /// Find the nodes that differ from their like, among many snapshots
    Fleet {
        #[command(flatten)]
        line: fleet::FleetLine,
        #[command(flatten)]
        flags: ListingFlags,
    },
    /// Ask in SQL about this node, or with --from about snapshots
    Query {
        #[command(flatten)]
        line: query::QueryLine,
        #[command(flatten)]
        flags: HostFlags,
    },
    /// Write the tables of `query` as a SQLite file, or as JSON Lines
    Export(export::ExportLine),
    /// Write, build and inspect plugins
    #[command(subcommand)]
    Plugin(plugin::PluginCommand),
    /// Pack, trust and install signed archives of plugins
    #[command(subcommand)]
    Bundle(bundle::BundleCommand),
    /// Print a shell's completions, with the installed reports and their options
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
    /// Write the man pages into a folder
    Man {
        /// The folder, such as ~/.local/share/man/man1
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

#[derive(Subcommand)]
enum ReportLine {
    /// A report's name and all after it, which cannot be parsed until its manifest has been read.
    #[command(external_subcommand)]
    Words(Vec<OsString>),
}

/// Runs the command line, and gives the exit status.
pub fn execute() -> u8 {
    let words = Vec::from_iter(env::args_os());
    let cli = Cli::try_parse_from(&words);
    let own_status = match &cli {
        Ok(Cli { command: Command::Diff { .. } | Command::Fleet { .. }, .. }) => Some(TROUBLE),
        Ok(Cli { command: Command::Check(_), .. }) => Some(judge::ERROR_STATUS),
        Err(_) if words.get(1).is_some_and(|word| word == "check") => Some(judge::ERROR_STATUS),
        _ => None,
    };
    let report =
        |error| report_error(&error, own_status.or_else(|| run::error_status_among(&words)));
    cli.map_err(Into::into).and_then(dispatch).unwrap_or_else(report)
}

fn dispatch(Cli { command, flags }: Cli) -> Result<u8> {
    let invocation = Invocation::new(flags, Config::load()?);
    match command {
        Command::List(flags) => list::execute(&invocation.for_listing(flags)?),
        Command::Sources(flags) => sources::execute(&invocation.with(flags)),
        Command::Run { flags, report: ReportLine::Words(words) } => {
            run::execute(invocation.with(flags), &words)
        }
        Command::Watch { watch, flags, report: ReportLine::Words(words) } => {
            watch::execute(watch, invocation.with(flags), &words)
        }
        Command::Serve(line) => serve::execute(line.clone(), invocation.with(line.flags)),
        Command::Check(line) => judge::check(&line, &invocation.with(line.flags.clone())),
        Command::Acknowledge { state, flags } => {
            judge::acknowledge(&state, &invocation.with(flags))
        }
        Command::Capture(line) => {
            capture::execute(&invocation.with(line.flags), line.node, line.cables)
        }
        Command::Diff { line, flags } => diff::execute(&line, &invocation.for_listing(flags)?),
        Command::Fleet { line, flags } => fleet::execute(&line, &invocation.for_listing(flags)?),
        Command::Query { line, flags } => query::execute(&line, &invocation.with(flags)),
        Command::Export(line) => export::execute(&invocation.with(line.flags), line.cables),
        Command::Plugin(command) => plugin::execute(command, invocation),
        Command::Bundle(command) => bundle::execute(command, invocation),
        Command::Completions { shell } => completions::execute(shell, &invocation),
        Command::Man { folder } => manual::execute(&folder),
    }
}

/// Gives the exit status, which is `own_status` for a command that has one for all its errors.
fn report_error(error: &anyhow::Error, own_status: Option<u8>) -> u8 {
    let is_usage = match error.downcast_ref::<clap::Error>() {
        Some(error) => {
            // With the stream gone there is nobody left to tell.
            let _ = error.print();
            // clap delivers `--help` as an error too.
            if !error.use_stderr() {
                return SUCCESS;
            }
            true
        }
        None => {
            output::warn(format_args!("{error:#}"));
            error.is::<UsageError>()
        }
    };
    own_status.unwrap_or(if is_usage { WRONG_USAGE } else { INCOMPLETE })
}
