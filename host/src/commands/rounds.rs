//! The rounds of `serve`. Each reads the config, the profiles and the plugins anew, as a command would.

use std::{
    collections::BTreeSet,
    sync::{
        Arc,
        mpsc::{Receiver, RecvTimeoutError},
    },
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail};
use tempfile::TempDir;

use super::{
    Invocation,
    judge::{Judge, JudgeFlags},
};
use crate::{
    agent::{Formatters, Journal, Publisher, Verdict},
    config::Config,
    discovery::Profiles,
    exit::UsageError,
    output,
    plugins::{Arguments, Plugin, PluginKind},
    redaction::{self, Redactor},
    runner::{Memory, Outcome, Purpose, Request, Round, recorder},
    sandbox::Failure,
    sources,
};

pub struct Rounds {
    flags: JudgeFlags,
    interval: Duration,
    invocation: Invocation,
    /// The last that `health` has accepted.
    profiles: Profiles,
    /// The last that could be found.
    formatters: [Plugin; 3],
    /// Holds the ledger of a node that has no state folder.
    _scratch: Option<TempDir>,
    publisher: Publisher,
    journal: Journal,
    /// What this round has to say, each with its speaker.
    messages: BTreeSet<(String, String)>,
    /// For pseudonyms, unless identities are shown.
    key: Option<Vec<u8>>,
}

impl Rounds {
    pub fn new(
        flags: JudgeFlags,
        interval: Duration,
        shows_identities: bool,
        mut publisher: Publisher,
        invocation: Invocation,
    ) -> Result<Self> {
        invocation.refuse_a_snapshot()?;
        let mut invocation = invocation.with_state(&flags.state);
        let scratch = invocation.ledger_place().is_none().then(TempDir::new).transpose();
        let scratch =
            scratch.context("cannot make a folder for the ledger; name one with --state-dir")?;
        scratch.iter().for_each(|it| invocation.state_dir = Some(it.path().into()));
        let (runner, formatters) = (invocation.runner()?, formatters(&invocation)?);
        let first = Formatters { runner, plugins: &formatters };
        publisher.publish_none(&first, "the first health run has not finished")?;
        let hides_identities = !shows_identities && !runner.redacts();
        Ok(Self {
            profiles: invocation.search().profiles_after(&flags.profile, &Profiles::default())?,
            _scratch: scratch,
            key: hides_identities.then(|| redaction::key(None)).transpose()?,
            journal: Journal::default(),
            messages: BTreeSet::new(),
            flags,
            interval,
            invocation,
            formatters,
            publisher,
        })
    }

    /// Ends when `reloads` is closed, or if the first round shows that the options or the profiles are wrong.
    pub fn run(&mut self, reloads: &Receiver<()>) -> Result<()> {
        let mut start = Instant::now();
        match self.judge(self.profiles.clone()) {
            Err(refusal) if refusal.is::<UsageError>() => return Err(refusal),
            outcome => self.close_round(outcome),
        }
        loop {
            let is_asked_for =
                match reloads.recv_timeout(self.interval.saturating_sub(start.elapsed())) {
                    Err(RecvTimeoutError::Disconnected) => return Ok(()),
                    wait => wait.is_ok(),
                };
            start = Instant::now();
            let mut mistakes = Vec::from_iter(self.reload_config(is_asked_for).err());
            let outcome = self.judge_by_latest_profiles(&mut mistakes);
            for mistake in &mistakes {
                self.say(format!("cannot reload, so the last good settings stay: {mistake:#}"));
            }
            self.close_round(outcome);
            if is_asked_for && mistakes.is_empty() {
                Journal::log("reloaded");
            }
        }
    }

    /// A new runner forgets its compiled plugins and its cables, so an unchanged config keeps the old one.
    fn reload_config(&mut self, is_asked_for: bool) -> Result<()> {
        let config = Config::load()?;
        if is_asked_for || config != self.invocation.config {
            let mut invocation = Invocation::new(self.invocation.flags.clone(), config);
            invocation.state_dir.clone_from(&self.invocation.state_dir);
            invocation.runner().and(invocation.source_settings())?;
            self.invocation = invocation;
        }
        Ok(())
    }

    /// A mistake in a profile shows only when `health` runs.
    fn judge_by_latest_profiles(&mut self, mistakes: &mut Vec<anyhow::Error>) -> Result<()> {
        match self.invocation.search().profiles_after(&self.flags.profile, &self.profiles) {
            Ok(latest) => match self.judge(latest) {
                Err(refusal) if refusal.is::<UsageError>() => mistakes.push(refusal),
                outcome => return outcome,
            },
            Err(unread) => mistakes.push(unread),
        }
        self.judge(self.invocation.search().still_trusted(&self.profiles))
    }

    /// After an error nothing has been published.
    fn judge(&mut self, profiles: Profiles) -> Result<()> {
        let (invocation, start) = (&self.invocation, Instant::now());
        self.formatters = formatters(invocation)?;
        let judge = Judge::new(profiles.clone(), invocation)?.with(&self.flags, &[]);
        let node = invocation.node()?;
        let Memory { baselines, keeping } = judge.recall(&node, self.interval, Purpose::Keep);
        let (listener, heard) = recorder();
        let mut learner = self.key.as_deref().map(Redactor::for_content);
        for earlier in baselines.iter().flat_map(|it| &it.snapshot) {
            learner.iter_mut().for_each(|it| it.learn_all(earlier));
        }
        let request = Request { listener, keeping, ..judge.request(&node, &baselines) };
        let Round { outcome: Outcome { mut provenance, report }, mut readings, learner } =
            invocation.runner()?.run_round(request, &readings(&judge, invocation)?, learner)?;

        let ours = sources::warnings_in(&provenance).chain(profiles.missing.clone());
        self.messages.extend(heard.try_iter().chain(ours.map(|it| (output::HOST.into(), it))));
        let report = report?;
        let mut content = match report.failure {
            Some(Failure::Usage(why)) => bail!(UsageError(why)),
            Some(Failure::Incomplete(why)) => return Err(anyhow!(why)),
            None => report.content,
        };
        self.profiles = profiles;
        self.journal.findings(&content.findings);
        if let Some(mut redactor) = learner {
            redactor.redact_provenance(&mut provenance);
            let others = readings.iter_mut().flat_map(|(_, it)| it);
            others.chain([&mut content]).for_each(|it| redactor.redact_content(it));
        }
        let data = content
            .data
            .as_ref()
            .and_then(|it| serde_json::from_str::<serde_json::Value>(it.get()).ok())
            .unwrap_or_default();
        let verdict = Verdict {
            provenance,
            maker: judge.plugin.manifest.maker(),
            content,

            readings,
            took: start.elapsed(),
        };
        let formatters = Formatters { runner: invocation.runner()?, plugins: &self.formatters };
        let left_out = self.publisher.publish(&formatters, verdict)?;
        let unwritten = self.write_line(data["brief"].as_str().unwrap_or("unknown")).err();
        left_out
            .into_iter()
            .chain(unwritten.map(|it| format!("{it:#}")))
            .for_each(|it| self.say(it));
        Ok(())
    }

    /// Only the log has the cause of an error, since that may name a device's serial or a file.
    fn close_round(&mut self, outcome: Result<()>) {
        if let Err(error) = outcome {
            let why = "the last health run gave no verdict";
            let published = self.invocation.runner().and_then(|runner| {
                self.publisher.publish_none(&Formatters { runner, plugins: &self.formatters }, why)
            });
            [error]
                .into_iter()
                .chain(published.err())
                .for_each(|it| self.say(format!("{why}: {it:#}")));
        }
        self.journal.messages(std::mem::take(&mut self.messages));
    }

    fn say(&mut self, message: String) {
        self.messages.insert((output::HOST.into(), message));
    }

    fn write_line(&self, line: &str) -> Result<()> {
        let file = self.invocation.flags.output.as_deref();
        file.map_or(Ok(()), |file| output::write(&format!("{line}\n"), Some(file)))
    }
}

fn formatters(invocation: &Invocation) -> Result<[Plugin; 3]> {
    let [prometheus, json, html] = ["prometheus", "json", "html"]
        .map(|name| invocation.search().find(PluginKind::Formatter, name));
    Ok([prometheus?, json?, html?])
}

fn readings(judge: &Judge, invocation: &Invocation) -> Result<Vec<(Arc<Plugin>, Arc<Arguments>)>> {
    let reading = |(name, flags): (&String, &Vec<String>)| {
        let plugin = invocation.search().find(PluginKind::Report, name)?;
        let mut arguments = Arguments::defaults(&plugin.manifest);
        arguments.flags.extend(flags.clone());
        Ok((plugin.into(), arguments.into()))
    };
    judge.serving.readings.iter().map(reading).collect()
}
