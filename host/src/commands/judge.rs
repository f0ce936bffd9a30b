//! `health` with the baselines that probe-host keeps itself: `check` and `acknowledge`, and each round of `serve`.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::{HostFlags, Invocation, SUCCESS, capture, flags, job, present::Presenter};
use crate::{
    agent::{Keeper, Pace, Store},
    discovery::{Extension, Profiles},
    exit::UsageError,
    hostlist,
    inventory::Target,
    model::Question,
    output,
    plugins::{Arguments, HEALTH, Plugin, PluginKind, Serving},
    runner::{Baseline, Request},
    scope::Scope,
    snapshot::Snapshot,
    sources::{self, amdsmi, kmsg, nvml, system},
};

#[derive(Args, Clone)]
pub struct StateFlags {
    /// Keep baseline snapshots in this folder [default: /var/lib/probe-host for root; none under --sysroot]
    #[arg(long, value_name = "DIR")]
    state_dir: Option<PathBuf>,
}

#[derive(Args, Clone)]
pub struct JudgeFlags {
    /// What the node should have: a TOML file, or BUNDLE:PROFILE. A later profile overrides an earlier one
    #[arg(long, value_name = "FILE")]
    pub profile: Vec<PathBuf>,
    /// Run only these checks, separated by commas
    #[arg(long, value_name = "CHECKS")]
    only: Vec<String>,
    /// Leave out these checks
    #[arg(long, value_name = "CHECKS")]
    skip: Vec<String>,
    /// How long a link flap or a burst of errors stays a finding
    #[arg(long, value_name = "SECONDS", default_value = "3600", value_parser = flags::seconds)]
    window: Duration,
    #[command(flatten)]
    state: StateFlags,
}

#[derive(Args)]
pub struct CheckLine {
    /// Print one line, fit for a Slurm drain reason
    #[arg(long)]
    brief: bool,
    #[command(flatten)]
    judge: JudgeFlags,
    #[command(flatten)]
    pub flags: HostFlags,
}

/// `health` with its profiles and the other plugins, as they were when it was made.
pub struct Judge {
    pub plugin: Arc<Plugin>,
    pub serving: Serving,
    arguments: Arc<Arguments>,
    extensions: Arc<[Extension]>,
}

impl Judge {
    pub fn new(
        flags: &JudgeFlags,
        profiles: Profiles,
        is_brief: bool,
        invocation: &Invocation,
    ) -> Result<Self> {
        let (plugin, serving) = report(invocation)?;
        let mut arguments = Arguments::defaults(&plugin.manifest);
        arguments
            .values
            .extend([("only".into(), flags.only.clone()), ("skip".into(), flags.skip.clone())]);
        arguments.values.insert("window".into(), vec![flags.window.as_secs().to_string()]);
        arguments.flags.extend(is_brief.then(|| "brief".into()));
        let option = plugin.manifest.options.iter().find(|it| it.name == "profile");
        option.map(|option| profiles.give_to(option, &mut arguments)).transpose()?;
        Ok(Self {
            plugin: plugin.into(),
            arguments: arguments.into(),
            extensions: invocation.search().extensions().into(),
            serving,
        })
    }

    pub fn request<'a>(&'a self, node: &'a Target, baselines: &'a [Baseline]) -> Request<'a> {
        Request { baselines, ..Request::new(&self.plugin, &self.extensions, &self.arguments, node) }
    }

    /// Without those of a plugin that is refused.
    pub fn usable_checks(&self) -> BTreeSet<String> {
        let others =
            self.extensions.iter().filter(|it| it.plugin.is_ok()).flat_map(|it| &it.checks);
        self.plugin.manifest.checks.iter().chain(others).map(|it| it.name.clone()).collect()
    }

    pub fn baselines(&self, keeper: &mut Keeper, invocation: &Invocation) -> Vec<Baseline> {
        keeper.advance(&self.serving, &boot_id(invocation), || take(invocation, &self.extensions))
    }
}

impl JudgeFlags {
    pub fn keeper(&self, interval: Duration, invocation: &Invocation) -> Result<Keeper> {
        let store = match self.state.store(invocation) {
            Err(error) if !error.is::<UsageError>() => {
                output::warn(format_args!("the baselines are kept in memory only: {error:#}"));
                Store::default()
            }
            store => store?,
        };
        Ok(Keeper { store, pace: Pace { window: self.window, interval } })
    }
}

impl StateFlags {
    /// Each node has a folder of its own, since the one that is named may be shared.
    fn store(&self, invocation: &Invocation) -> Result<Store> {
        ensure!(
            invocation.flags.from.is_none(),
            UsageError(
                "a snapshot has no baselines to keep; use `probe-host run health --from`".into()
            )
        );
        let scope = if nix::unistd::geteuid().is_root() { Scope::System } else { Scope::User };
        let folder = match (&self.state_dir, &invocation.flags.sysroot) {
            (Some(folder), _) => folder.clone(),
            (None, Some(_)) => return Ok(Store::default()),
            (None, None) => {
                scope.state().context("there is no home folder; name a folder with --state-dir")?
            }
        };
        let node = invocation.node_name().unwrap_or_default();
        let short = hostlist::short_name(&node).replace('/', "_");
        Store::in_folder(folder.join(if short.is_empty() { "node" } else { &short }))
    }
}

/// The report that gives the verdict.
pub fn report(invocation: &Invocation) -> Result<(Plugin, Serving)> {
    let plugin = invocation.search().find(PluginKind::Report, HEALTH)?;
    let serving = plugin.manifest.serve.clone();
    Ok((plugin, serving.with_context(|| format!("the manifest of {HEALTH} has no [serve]"))?))
}

fn boot_id(invocation: &Invocation) -> String {
    system::boot_id(invocation.flags.sysroot.as_deref().unwrap_or(Path::new("/")))
        .unwrap_or_default()
}

/// Of the sources that have counters. The runtimes have none and are slow to start, and VPD is slow to read.
fn take(invocation: &Invocation, extensions: &[Extension]) -> Result<Snapshot> {
    let counting =
        [&system::SOURCE, &kmsg::SOURCE, &amdsmi::SOURCE, &nvml::SOURCE].map(|it| it.name);
    let is_asked = |it: &Question| {
        it.kind != system::kinds::VPD.name
            && sources::kind_named(&it.kind)
                .is_none_or(|(source, _)| counting.contains(&source.name))
    };
    capture::take(
        invocation,
        HEALTH,
        &capture::declared_by(extensions, invocation),
        false,
        is_asked,
    )
}

pub fn check(line: &CheckLine, invocation: &Invocation) -> Result<u8> {
    let presenter = Presenter::new(invocation)?;
    let profiles = invocation.search().profiles(&line.judge.profile)?;
    let judge = Judge::new(&line.judge, profiles, line.brief, invocation)?;
    let baselines =
        judge.baselines(&mut line.judge.keeper(Duration::ZERO, invocation)?, invocation);
    let node = invocation.node()?;
    let request =
        Request { wants_text: presenter.wants_text(), ..judge.request(&node, &baselines) };
    job::present(&judge.plugin, invocation.runner()?.run(request)?, presenter)
}

pub fn acknowledge(state: &StateFlags, invocation: &Invocation) -> Result<u8> {
    let store = state.store(invocation)?;
    let folder = store
        .folder
        .clone()
        .context(UsageError("under --sysroot nothing is kept without --state-dir".into()))?;
    let mut keeper = Keeper { store, pace: Pace::default() };
    keeper.acknowledge(&boot_id(invocation), || {
        take(invocation, &invocation.search().extensions())
    })?;
    let text = format!(
        "The node as it is now is the baseline in {}.\nEarlier errors, log events, flaps and missing devices no longer count.\n",
        folder.display()
    );
    output::write(&text, None).map(|()| SUCCESS)
}
