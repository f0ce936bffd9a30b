//! What a new user meets first: `probe-host` alone, and a report's name in place of a command.

use std::{
    ffi::OsString,
    io::{self, Write},
};

use anyhow::{Result, anyhow};
use clap::CommandFactory;

use super::{Cli, Invocation, run};
use crate::{exit::UsageError, plugins::BUILTINS, spelling};

pub const SUMMARY: &str = env!("CARGO_PKG_DESCRIPTION");
pub const GUIDE: &str = "\
Start here:
  probe-host health              Find what is wrong with this node
  probe-host gpu-report          Show its GPUs
  probe-host nic-report --brief  Show its network ports
  probe-host topology            Show how they are connected

`probe-host list` shows every report, and `probe-host --help` every command.
`probe-host REPORT` is short for `probe-host run REPORT`.";

pub fn say_where() {
    // With stderr gone there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{SUMMARY}.\n\n{GUIDE}");
}

/// `words` start with one that is no command.
pub fn run_report(invocation: Invocation, words: &[OsString]) -> Result<u8> {
    // Once the report is found, its errors come back as a status.
    run::execute(invocation, words).map_err(|error| match words.first() {
        Some(word) if error.is::<UsageError>() => unknown(&word.to_string_lossy()),
        _ => error,
    })
}

/// `probe-host help REPORT` is `probe-host REPORT --help`.
pub fn with_help_for_reports(words: Vec<OsString>) -> Vec<OsString> {
    match &words[..] {
        [program, help, name]
            if help == "help"
                && name != "help"
                && Cli::command().find_subcommand(name).is_none() =>
        {
            vec![program.clone(), name.clone(), "--help".into()]
        }
        _ => words,
    }
}

fn unknown(word: &str) -> anyhow::Error {
    let cli = Cli::command();
    let commands = cli.get_subcommands().map(|command| command.get_name());
    let names = commands.chain(BUILTINS.iter().map(|builtin| builtin.name));
    let advice = match spelling::nearest(word, names) {
        Some(name) => format!("did you mean `probe-host {name}`?"),
        None => "`probe-host --help` lists the commands, and `probe-host list` the reports".into(),
    };
    anyhow!(UsageError(format!("there is no command or report named {word:?}; {advice}")))
}
