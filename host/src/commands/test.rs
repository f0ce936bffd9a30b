//! `probe-host test TEST`

use std::{
    collections::HashSet,
    env,
    ffi::OsString,
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Duration,
};

use anyhow::{Result, anyhow, bail, ensure};
use clap::{Args, Command, FromArgMatches, builder::NonEmptyStringValueParser};

use super::{
    Invocation, SUCCESS,
    job::{self, Job},
    judge::Judge,
    present::Presenter,
    run,
};
use crate::{
    actions::{Actor, Invitation},
    exit::UsageError,
    hostlist::{self, short_name},
    inventory::Target,
    ledger, output,
    plugins::{Plugin, TEST_CHECK},
    runner::{Memory, Purpose, Request},
    sandbox::Acting,
    sources::actions,
    threads::locked,
};

#[derive(Args)]
#[command(next_help_heading = "For a test of several nodes")]
struct PartyFlags {
    /// The shared folder in which the nodes meet. Only you may be able to write it
    #[arg(long, value_name = "DIR")]
    folder: Option<PathBuf>,
    /// This node's name among --nodes [default: Slurm's, else the host name]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    node: Option<String>,
}

pub fn with_flags(plugin: &Plugin, command: Command) -> Command {
    let command = PartyFlags::augment_args(command).about(&plugin.manifest.summary);
    command.mut_arg("nodes", |it| {
        it.help("The nodes that take part, such as n[001-032] [default: Slurm's]")
    })
}

pub fn execute(invocation: Invocation, words: &[OsString]) -> Result<u8> {
    run::with_report(run::TEST, invocation, words, with_flags, |job, matches| {
        if job.invocation.flags.from.is_some() {
            return replay(&job);
        }
        let PartyFlags { folder, node } = PartyFlags::from_arg_matches(matches)?;
        // Slurm can start several tasks on a node, and they would disturb each other.
        if node.is_none() && env::var("SLURM_LOCALID").is_ok_and(|it| it != "0") {
            return Ok(SUCCESS);
        }
        put_under_load(&job, invitation(folder, node, &job.invocation)?)
    })
}

fn replay(job: &Job) -> Result<u8> {
    let is_a_folder = job.invocation.from()?.is_some_and(|it| it.is_dir());
    ensure!(!is_a_folder, UsageError("a test replays one snapshot; for a folder, use `probe-host health --only tests --from`".into()));
    let (presenter, node) = (Presenter::new(&job.invocation)?, job.invocation.node()?);
    let request = Request {
        acting: Acting::Replayed,
        wants_text: presenter.wants_text(),
        ..job.request(&node)
    };
    job::present(&job.plugin, job.invocation.runner()?.run(request)?, presenter)
}

fn invitation(
    folder: Option<PathBuf>,
    node: Option<String>,
    invocation: &Invocation,
) -> Result<Invitation> {
    let name = node.or_else(|| invocation.node_name()).unwrap_or_default();
    let mut nodes = invocation.flags.chosen_nodes();
    if nodes.is_empty() {
        let of_slurm = ["SLURM_STEP_NODELIST", "SLURM_JOB_NODELIST"]
            .into_iter()
            .find_map(|it| env::var(it).ok());
        nodes = of_slurm
            .map_or(Ok(vec![name.clone()]), |it| hostlist::expand(&it))
            .map_err(|why| anyhow!("Slurm's list of nodes: {why}"))?;
    }
    let mut seen = HashSet::new();
    nodes.retain(|it| seen.insert(it.clone()));
    let own = nodes
        .iter()
        .position(|it| *it == name)
        .or_else(|| nodes.iter().position(|it| short_name(it) == short_name(&name)));
    Ok(Invitation { folder, nodes, name, own })
}

fn put_under_load(job: &Job, invitation: Invitation) -> Result<u8> {
    let (invocation, test) = (&job.invocation, &job.plugin.manifest.name);
    ensure!(
        invocation.flags.sysroot.is_none() && !invocation.runner()?.redacts(),
        UsageError(
            "a test loads this machine's own devices, so it takes no --sysroot or --redact".into()
        )
    );
    if let Some(denial) = invocation.config.denial(test, actions::SOURCE.name) {
        bail!("it may not put devices under load: {denial}");
    }
    let (presenter, node) = (Presenter::new(invocation)?, invocation.this_node()?);
    let result = invitation.folder.as_ref().map(|it| Invitation::result_of(it, test));
    let actor = Arc::new(Mutex::new(Actor::new(test, invocation.source_settings()?, invitation)));
    let request = Request {
        acting: Acting::Live(actor.clone()),
        wants_text: presenter.wants_text(),
        ..job.request(&node)
    };
    let outcome = invocation.runner()?.run(request)?;

    let actor = &mut *locked(&actor);
    let speaks_for_all = actor.close();
    if let Err(error) = remember(test, actor, &node, invocation) {
        output::warn(format_args!("cannot keep the result in the ledger: {error:#}"));
    }
    match &outcome.report {
        Ok(report) if report.failure.is_none() && !speaks_for_all => Ok(report.status),
        Ok(report) if report.failure.is_none() => {
            job::present(&job.plugin, outcome, presenter.keeping_a_copy(result))
        }
        _ => job::present(&job.plugin, outcome, presenter),
    }
}

/// `health` runs at once, so that a result belongs to the card that was tested.
fn remember(test: &str, actor: &mut Actor, node: &Target, invocation: &Invocation) -> Result<()> {
    let Some(place) = invocation.ledger_place().filter(|_| !actor.measurements.is_empty()) else {
        return Ok(());
    };
    ledger::keep_test(
        &place,
        test.into(),
        std::mem::take(&mut actor.measurements),
        std::mem::take(&mut actor.results),
    )?;
    let judge = Judge::new(invocation.search().profiles(&[])?, invocation)?.only(TEST_CHECK);
    let Memory { baselines, keeping } = judge.recall(node, Duration::ZERO, Purpose::Note);
    let request =
        Request { keeping, listener: Box::new(|_, _| ()), ..judge.request(node, &baselines) };
    invocation.runner()?.run(request)?.report.map(drop)
}
