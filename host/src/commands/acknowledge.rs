//! `probe-host acknowledge`

use std::{path::Path, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, builder::NonEmptyStringValueParser};

use super::{
    HostFlags, INCOMPLETE, Invocation, SUCCESS, WRONG_USAGE, flags::StateFlags, job, judge::Judge,
    present::Presenter,
};
use crate::{
    exit::UsageError,
    ledger, output,
    runner::{Purpose, Request},
    sandbox::{Acknowledgement, Failure},
    scope::Scope,
    sources::ledger::Place,
};

#[derive(Args)]
pub struct AcknowledgeLine {
    /// End only this device's episodes: a PCI address, a network interface, an RDMA device or a serial number
    #[arg(long, value_name = "DEVICE", value_parser = NonEmptyStringValueParser::new())]
    device: Option<String>,
    /// End only this check's episodes
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    check: Option<String>,
    /// Why, for the history
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    #[command(flatten)]
    pub state: StateFlags,
    #[command(flatten)]
    pub flags: HostFlags,
}

pub fn execute(line: &AcknowledgeLine, invocation: &Invocation) -> Result<u8> {
    let presenter = Presenter::new(invocation)?;
    invocation.refuse_a_snapshot()?;
    let place = invocation
        .ledger_place()
        .context(UsageError("there is no ledger here; name its folder with --state-dir".into()))?;
    ensure_it_is_read(&place)?;

    let AcknowledgeLine { device, check, reason, .. } = line;
    let acknowledgement =
        Acknowledgement { device: device.clone(), check: check.clone(), reason: reason.clone() };
    let judge = Judge::new(invocation.search().profiles(&[])?, invocation)?;
    let node = invocation.node()?;
    let memory = judge.recall(&node, Duration::ZERO, Purpose::Acknowledge(acknowledgement));
    if let crate::sandbox::LedgerUse::Failed(why) = &memory.keeping.ledger_use {
        bail!("cannot use the ledger: {why}");
    }
    let request = judge.request(&node, &memory.baselines);
    let request =
        Request { wants_text: presenter.wants_text(), keeping: memory.keeping, ..request };
    let outcome = invocation.runner()?.run(request)?;
    let status = match outcome.report.as_ref().map(|it| &it.failure) {
        Ok(None) => SUCCESS,
        Ok(Some(Failure::Usage(_))) => WRONG_USAGE,
        _ => INCOMPLETE,
    };
    job::present(&judge.plugin, outcome, presenter).map(|_| status)
}

/// An acknowledgement in a ledger that no check reads would only seem to work.
fn ensure_it_is_read(place: &Place) -> Result<()> {
    let (state, exists) = (Path::new(&place.state).display(), ledger::exists(place)?);
    if !place.is_named && !nix::unistd::geteuid().is_root() {
        ensure!(
            exists && Scope::System.state().is_none_or(|it| !it.exists()),
            "root's `serve` and Slurm's checks do not read this user's ledger; run it with sudo, or add --state-dir {state}"
        );
    }
    if !exists {
        ensure!(
            !ledger::has_other_nodes(place),
            "{state} has no ledger of {:?}; if Slurm has another name for this node, set SLURMD_NODENAME to it",
            place.full_name()
        );
        output::warn(format_args!(
            "no check has kept a ledger in {state} yet; if `serve` or Slurm has another state folder, name it with --state-dir"
        ));
    }
    Ok(())
}
