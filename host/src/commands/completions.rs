//! `probe-host completions SHELL`

use anyhow::Result;
use clap::{Command, CommandFactory};
use clap_complete::Shell;

use super::{Cli, Invocation, SUCCESS, run, test};
use crate::{
    output,
    plugins::{Origin, Plugin, PluginKind},
};

pub fn execute(shell: Shell, invocation: &Invocation) -> Result<u8> {
    let listed = invocation.search().list().into_iter().filter(|it| it.shadowed_by.is_none());
    let command = command_with(listed.map(|listed| listed.plugin));
    let reports = command.find_subcommand("run").into_iter().flat_map(Command::get_subcommands);
    let shorthands = reports.filter(|it| command.find_subcommand(it.get_name()).is_none());
    let mut command = command.clone().subcommands(shorthands.cloned());
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "probe-host", &mut script);
    // For bash, clap_complete spells the hyphen in our name in two ways, which then never meet.
    let script = String::from_utf8(script)?.replace("probe__subcmd__host", "probe__host");
    output::write(&script, None).map(|()| SUCCESS)
}

/// The whole command line, with each report as a subcommand of `run` or `test`.
pub fn command_with(plugins: impl Iterator<Item = Plugin>) -> Command {
    let reports = plugins.filter(|plugin| plugin.manifest.kind == PluginKind::Report);
    let reports = reports.map(|mut plugin| {
        // A shell runs this script, so of a third party's words it gets only the names, which are checked.
        if !matches!(plugin.origin, Origin::Builtin(_)) {
            plugin.manifest.summary.clear();
            for option in &mut plugin.manifest.options {
                (option.help, option.choices, option.default, option.value_name) =
                    Default::default();
            }
        }
        let command = run::command_for(&plugin);
        (
            plugin.is_a_test(),
            if plugin.is_a_test() { test::with_flags(&plugin, command) } else { command },
        )
    });
    let (tests, reports): (Vec<_>, Vec<_>) = reports.partition(|it| it.0);
    let add = |all: Vec<(bool, Command)>| {
        |verb: Command| verb.subcommands(all.into_iter().map(|it| it.1))
    };
    Cli::command().mut_subcommand("run", add(reports)).mut_subcommand(run::TEST, add(tests))
}
