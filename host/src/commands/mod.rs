//! The command line.

mod acknowledge;
mod bundle;
mod capture;
mod completions;
mod diff;
mod error_status;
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
mod rounds;
mod run;
mod serve;
mod sources;
mod start;
mod tables;
mod test;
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
#[command(about = start::SUMMARY)]
#[command(after_help = start::GUIDE, subcommand_value_name = "COMMAND or REPORT")]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    flags: HostFlags,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// List the reports and output formats, and where each is installed
    List(ListingFlags),
    /// Show which vendor libraries were found, with their versions and state
    Sources(HostFlags),
    /// Run a report; `probe-host run REPORT --help` shows its options
    #[command(subcommand_value_name = "REPORT", arg_required_else_help = true)]
    Run {
        #[command(flatten)]
        flags: HostFlags,
        #[command(subcommand)]
        report: ReportLine,
    },
    /// Run a report repeatedly, and redraw it on a terminal
    #[command(subcommand_value_name = "REPORT", arg_required_else_help = true)]
    Watch {
        #[command(flatten)]
        watch: watch::WatchFlags,
        #[command(flatten)]
        flags: HostFlags,
        #[command(subcommand)]
        report: ReportLine,
    },
    /// Put GPUs or rails under load, and name the one that is slow or corrupts: `test copies`, `test rails`
    #[command(subcommand_value_name = "TEST", arg_required_else_help = true)]
    Test {
        #[command(flatten)]
        flags: HostFlags,
        #[command(subcommand)]
        test: ReportLine,
    },
    /// Run `health` repeatedly, and serve the result over HTTP for monitoring
    Serve(serve::ServeLine),
    /// Run `health` once, and record what it finds in the node's ledger
    Check(judge::CheckLine),
    /// After a repair: end the open episodes in the node's ledger
    Acknowledge(acknowledge::AcknowledgeLine),
    /// Save a snapshot of this node to --output FILE. In FILE, %h is the node's name, and .zst compresses
    Capture(capture::CaptureLine),
    /// Show what changed between two snapshots
    Diff {
        #[command(flatten)]
        line: diff::DiffLine,
        #[command(flatten)]
        flags: ListingFlags,
    },
    /// Compare many snapshots, and find the nodes that differ from the rest
    Fleet {
        #[command(flatten)]
        line: fleet::FleetLine,
        #[command(flatten)]
        flags: ListingFlags,
    },
    /// Run a SQL query on this node, or on snapshots with --from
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
    /// Short for `run REPORT`.
    #[command(external_subcommand)]
    Report(Vec<OsString>),
}

#[derive(Subcommand)]
enum ReportLine {
    /// A report's name and all after it, which cannot be parsed until its manifest has been read.
    #[command(external_subcommand)]
    Words(Vec<OsString>),
}

/// Runs the command line, and gives the exit status.
pub fn execute() -> u8 {
    let words = start::with_help_for_reports(env::args_os().collect());
    let cli = Cli::try_parse_from(&words);
    let is_a_comparison =
        matches!(cli, Ok(Cli { command: Some(Command::Diff { .. } | Command::Fleet { .. }), .. }));
    let own_status = || if is_a_comparison { Some(TROUBLE) } else { error_status::among(&words) };
    let report = |error| report_error(&error, own_status());
    cli.map_err(Into::into).and_then(|cli| dispatch(cli, &words)).unwrap_or_else(report)
}

fn dispatch(Cli { command, flags }: Cli, words: &[OsString]) -> Result<u8> {
    let Some(command) = command else {
        start::say_where();
        return Ok(error_status::among(words).unwrap_or(WRONG_USAGE));
    };
    let invocation = Invocation::new(flags, Config::load()?);
    match command {
        Command::List(flags) => list::execute(&invocation.for_listing(flags)?),
        Command::Sources(flags) => sources::execute(&invocation.with(flags)),
        Command::Run { flags, report: ReportLine::Words(words) } => {
            run::execute(invocation.with(flags), &words)
        }
        Command::Report(words) => start::run_report(invocation, &words),
        Command::Watch { watch, flags, report: ReportLine::Words(words) } => {
            watch::execute(watch, invocation.with(flags), &words)
        }
        Command::Test { flags, test: ReportLine::Words(words) } => {
            test::execute(invocation.with(flags), &words)
        }
        Command::Serve(line) => serve::execute(line.clone(), invocation.with(line.flags)),
        Command::Check(line) => judge::check(&line, invocation.with(line.flags.clone())),
        Command::Acknowledge(line) => acknowledge::execute(
            &line,
            &invocation.with(line.flags.clone()).with_state(&line.state),
        ),
        Command::Capture(line) => capture::execute(line, invocation),
        Command::Diff { line, flags } => diff::execute(&line, &invocation.for_listing(flags)?),
        Command::Fleet { line, flags } => fleet::execute(&line, &invocation.for_listing(flags)?),
        Command::Query { line, flags } => query::execute(&line, &invocation.with(flags)),
        Command::Export(line) => export::execute(&invocation.with(line.flags), line.requested),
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
