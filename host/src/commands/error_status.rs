//! The exit status for an error that comes before a command starts, such as a mistyped flag.
//!
//! For `health`, `check` and `test`, statuses 1 and 2 are verdicts, and a typo must drain no node.

use std::ffi::OsString;

use clap::{Command, CommandFactory};

use super::Cli;
use crate::plugins::{BUILTINS, HEALTH, Plugin};

/// `None` if the usual statuses apply. The words need not parse.
pub fn among(words: &[OsString]) -> Option<u8> {
    let cli = Cli::command();
    for word in without_flags_values(words, &cli) {
        match cli.find_subcommand(word).map(Command::get_name) {
            Some("check" | "test") => return of_builtin(&HEALTH.into()),
            Some("run" | "watch") => {}
            Some(_) => return None,
            None if of_builtin(word).is_some() => return of_builtin(word),
            None => {}
        }
    }
    None
}

fn without_flags_values<'a>(words: &'a [OsString], cli: &Command) -> Vec<&'a OsString> {
    let takes_a_value = |word: &OsString| {
        let mut flags = cli.get_arguments().filter(|flag| flag.get_action().takes_values());
        flags.any(|flag| flag.get_long().is_some_and(|name| *word == *format!("--{name}")))
    };
    // A flag whose value is an empty shell variable takes the report's name in its place.
    let is_kept = |pair: &&[OsString]| !takes_a_value(&pair[0]) || of_builtin(&pair[1]).is_some();
    words.windows(2).filter(is_kept).map(|pair| &pair[1]).collect()
}

fn of_builtin(name: &OsString) -> Option<u8> {
    let builtin = BUILTINS.iter().find(|builtin| name == builtin.name)?;
    Plugin::builtin(builtin).ok()?.manifest.error_status.map(u8::from)
}
