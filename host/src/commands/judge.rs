//! `health` as the keeper of the ledger: `check`, and each round of `serve`.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use clap::Args;

use super::{HostFlags, Invocation, flags, flags::StateFlags, job, present::Presenter};
use crate::{
    discovery::{Extension, Profiles},
    inventory::Target,
    plugins::{Arguments, HEALTH, Plugin, PluginKind, Serving},
    runner::{Baseline, Memory, Purpose, Request},
    sources,
};

/// Slurm kills a health check after 60 s. The rest is for ending the workers, the ledger and `scontrol`.
const TIME_FOR_A_CHECK: Duration = Duration::from_secs(46);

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
    pub state: StateFlags,
}

#[derive(Args)]
pub struct CheckLine {
    /// List every check, and not only the problems
    #[arg(long)]
    all: bool,
    /// Print one line, fit for a Slurm drain reason
    #[arg(long)]
    brief: bool,
    /// Leave out the warnings, except of problems that have failed and have not ended
    #[arg(long)]
    skip_warnings: bool,
    /// Time allowed to all sources together [default: 46, or more for a longer --timeout]
    #[arg(long, value_name = "SECONDS", value_parser = flags::seconds)]
    deadline: Option<Duration>,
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
    pub fn new(profiles: Profiles, invocation: &Invocation) -> Result<Self> {
        let (plugin, serving) = report(invocation)?;
        let mut arguments = Arguments::defaults(&plugin.manifest);
        let option = plugin.manifest.options.iter().find(|it| it.name == "profile");
        option.map(|option| profiles.give_to(option, &mut arguments)).transpose()?;
        let search = invocation.search();
        let extensions = Arc::<[_]>::from(search.extensions());
        arguments.event_rules.extend(search.event_rules_of(&extensions));
        arguments.installed = search.installed(&extensions);
        Ok(Self { plugin: plugin.into(), arguments: arguments.into(), extensions, serving })
    }

    /// `more` are flags of the report's, each with whether it is set.
    pub fn with(mut self, flags: &JudgeFlags, more: &[(&str, bool)]) -> Self {
        let arguments = Arc::make_mut(&mut self.arguments);
        let window = vec![flags.window.as_secs_f64().ceil().to_string()];
        let values = [
            ("only", flags.only.clone()),
            ("skip", flags.skip.clone()),
            (&*self.serving.window_option, window),
        ];
        arguments.values.extend(values.map(|(name, values)| (name.into(), values)));
        arguments.flags.extend(more.iter().filter(|it| it.1).map(|it| it.0.into()));
        self
    }

    pub fn only(mut self, check: &str) -> Self {
        Arc::make_mut(&mut self.arguments).values.insert("only".into(), vec![check.into()]);
        self
    }

    /// `interval` is the time to the next round.
    pub fn recall(&self, node: &Target, interval: Duration, purpose: Purpose) -> Memory {
        Memory::recall(&self.request(node, &[]), &self.serving, interval, purpose)
    }

    pub fn request<'a>(&'a self, node: &'a Target, baselines: &'a [Baseline]) -> Request<'a> {
        Request { baselines, ..Request::new(&self.plugin, &self.extensions, &self.arguments, node) }
    }
}

/// The report that gives the verdict.
pub fn report(invocation: &Invocation) -> Result<(Plugin, Serving)> {
    let plugin = invocation.search().find(PluginKind::Report, HEALTH)?;
    let serving = plugin.manifest.serve.clone();
    Ok((plugin, serving.with_context(|| format!("the manifest of {HEALTH} has no [serve]"))?))
}

pub fn check(line: &CheckLine, invocation: Invocation) -> Result<u8> {
    let mut invocation = invocation.with_state(&line.judge.state);
    let patience = invocation.timeout().unwrap_or_default().div_duration_f64(sources::DEFAULT_TIME);
    let time = line.deadline.unwrap_or(TIME_FOR_A_CHECK.mul_f64(patience.max(1.0)));
    invocation.deadline = Some(Instant::now() + time);
    invocation.refuse_a_snapshot()?;

    let presenter = Presenter::new(&invocation)?;
    let flags = [("all", line.all), ("brief", line.brief), ("skip-warnings", line.skip_warnings)];
    let judge = Judge::new(invocation.search().profiles(&line.judge.profile)?, &invocation)?;
    let (judge, node) = (judge.with(&line.judge, &flags), invocation.node()?);
    let Memory { baselines, keeping } = judge.recall(&node, Duration::ZERO, Purpose::Keep);
    let request =
        Request { wants_text: presenter.wants_text(), keeping, ..judge.request(&node, &baselines) };
    job::present(&judge.plugin, invocation.runner()?.run(request)?, presenter)
}
