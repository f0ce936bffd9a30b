//! `probe-host serve`

use std::{
    collections::BTreeSet,
    net::{SocketAddr, TcpListener},
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc,
        mpsc::{self, Receiver, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail};
use clap::Args;
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGTERM},
    iterator::Signals,
};

use super::{
    HostFlags, Invocation, SUCCESS, flags,
    judge::{Judge, JudgeFlags},
};
use crate::{
    agent::{Board, Formatters, Journal, Keeper, Publisher, Verdict, http},
    config::Config,
    exit::UsageError,
    output,
    plugins::{Arguments, Plugin, PluginKind},
    redaction::{self, Redactor},
    runner::{Outcome, Round},
    sandbox::Failure,
    sources,
};

/// The reports whose metrics are served beside the verdict, each with its flags.
const READINGS: [(&str, &[&str]); 2] = [("gpu-report", &[]), ("nic-report", &["stats"])];
/// A round can wait for a source twice.
const LEAST_MAX_AGE: Duration = Duration::from_secs(60);
/// For a round to end by itself. Its workers die with the process in any case.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Args, Clone)]
#[command(mut_args = flags::hide_format_flags)]
#[command(mut_arg("output", |it| it.help("After each health run, replace this file with a one-line verdict")))]
pub struct ServeLine {
    /// The address and port to listen on
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:9747", value_parser = address)]
    listen: SocketAddr,
    /// Time between the starts of two health runs. It can be a fraction, or 0
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = flags::interval)]
    interval: Duration,
    /// Report a result as stale after this time [default: three intervals, and at least 60]
    #[arg(long, value_name = "SECONDS", value_parser = flags::seconds)]
    max_age: Option<Duration>,
    /// Show real serial numbers, MAC addresses and other identities instead of pseudonyms
    #[arg(long)]
    show_identities: bool,
    #[command(flatten)]
    judge: JudgeFlags,
    #[command(flatten)]
    pub flags: HostFlags,
}

/// `:9747` is every address, as exporters have it.
fn address(text: &str) -> Result<SocketAddr, String> {
    let spelled_out = match text.rsplit_once(':') {
        Some(("", port)) => format!("0.0.0.0:{port}"),
        Some(("localhost", port)) => format!("127.0.0.1:{port}"),
        _ => text.into(),
    };
    spelled_out
        .parse()
        .map_err(|_| "expected an IP address and a port, such as 127.0.0.1:9747".into())
}

/// All that SIGHUP makes anew.
struct Setup {
    invocation: Invocation,
    judge: Judge,
    readings: Vec<(Arc<Plugin>, Arc<Arguments>)>,
    formatters: [Plugin; 3],
}

/// All that lasts.
struct Rounds {
    line: ServeLine,
    keeper: Keeper,
    publisher: Publisher,
    journal: Journal,
    /// For pseudonyms, unless identities are shown.
    key: Option<Vec<u8>>,
}

pub fn execute(line: ServeLine, invocation: Invocation) -> Result<u8> {
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGTERM])?;
    let (board, max_age) =
        (Board::default(), line.max_age.unwrap_or(LEAST_MAX_AGE.max(3 * line.interval)));
    let node = invocation.runner()?.inventory(&invocation.node()?).node_name();
    let mut rounds = Rounds {
        keeper: line.judge.keeper(line.interval, &invocation)?,
        publisher: Publisher::new(board.clone(), max_age, node),
        journal: Journal::default(),
        key: (!line.show_identities && !invocation.runner()?.redacts())
            .then(|| redaction::key(None))
            .transpose()?,
        line,
    };
    let setup = Setup::new(&rounds.line, invocation)?;
    rounds.publisher.publish_none(&setup.formatters()?, "the first health run has not finished")?;
    let listener = TcpListener::bind(rounds.line.listen)
        .with_context(|| format!("cannot listen on {}", rounds.line.listen))?;
    Journal::log(&format!("listening on http://{}", listener.local_addr()?));
    http::start(listener, board)?;

    let ((reload, reloads), (end, ended), handle) =
        (mpsc::channel(), mpsc::channel(), signals.handle());
    thread::Builder::new().spawn(move || {
        // With no rounds there is nothing to serve, and a service manager should start it anew.
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| rounds.run(setup, &reloads)));
        drop(end.send(
            outcome.unwrap_or_else(|_| Err(anyhow!("the thread that runs health has stopped"))),
        ));
        handle.close();
    })?;
    signals.forever().take_while(|signal| *signal == SIGHUP).for_each(|_| _ = reload.send(()));
    drop(reload);
    ended.recv_timeout(GRACE).unwrap_or(Ok(())).map(|()| SUCCESS)
}

impl Setup {
    fn new(line: &ServeLine, invocation: Invocation) -> Result<Self> {
        let search = invocation.search();
        let reading = |(name, flags): (&str, &[&str])| {
            let plugin = search.find(PluginKind::Report, name)?;
            let mut arguments = Arguments::defaults(&plugin.manifest);
            arguments.flags.extend(flags.iter().map(|&it| it.into()));
            Ok((plugin.into(), arguments.into()))
        };
        let readings = READINGS.into_iter().map(reading).collect::<Result<_>>()?;
        let [prometheus, json, html] =
            ["prometheus", "json", "html"].map(|name| search.find(PluginKind::Formatter, name));
        let (judge, formatters) =
            (Judge::new(&line.judge, false, &invocation)?, [prometheus?, json?, html?]);
        Ok(Self { invocation, judge, readings, formatters })
    }

    fn formatters(&self) -> Result<Formatters<'_>> {
        Ok(Formatters { runner: self.invocation.runner()?, plugins: &self.formatters })
    }
}

impl Rounds {
    /// Ends when `reloads` is closed, or if the first round shows that the options are wrong.
    fn run(&mut self, mut setup: Setup, reloads: &Receiver<()>) -> Result<()> {
        let mut start = Instant::now();
        self.round(&setup)?;
        loop {
            let wait = reloads.recv_timeout(self.line.interval.saturating_sub(start.elapsed()));
            start = Instant::now();
            match wait {
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
                Err(RecvTimeoutError::Timeout) => {}
                Ok(()) => match self.reloaded(&setup) {
                    Ok(new) => {
                        setup = new;
                        Journal::log("reloaded");
                        continue;
                    }
                    Err(error) => {
                        Journal::log(&format!("cannot reload, so nothing has changed: {error:#}"))
                    }
                },
            }
            if let Err(refusal) = self.round(&setup) {
                self.give_no_verdict(&setup, &refusal, BTreeSet::new());
            }
        }
    }

    /// A mistake in a profile shows only when `health` runs.
    fn reloaded(&mut self, old: &Setup) -> Result<Setup> {
        let new =
            Setup::new(&self.line, Invocation::new(old.invocation.flags.clone(), Config::load()?))?;
        self.round(&new).map(|()| new)
    }

    /// An error means that `health` refuses its options or profiles, and that nothing was published.
    fn round(&mut self, setup: &Setup) -> Result<()> {
        let mut messages = BTreeSet::new();
        match self.judge(setup, &mut messages) {
            Ok(()) => self.journal.messages(messages),
            Err(refusal) if refusal.is::<UsageError>() => return Err(refusal),
            Err(error) => self.give_no_verdict(setup, &error, messages),
        }
        Ok(())
    }

    fn judge(&mut self, setup: &Setup, messages: &mut BTreeSet<(String, String)>) -> Result<()> {
        let (Setup { invocation, judge, .. }, start) = (setup, Instant::now());
        let (node, baselines) = (invocation.node()?, judge.baselines(&mut self.keeper, invocation));
        let (sender, heard) = mpsc::channel();
        let listener = Box::new(move |speaker: &str, note: &str| {
            drop(sender.send((speaker.into(), note.into())))
        });
        let learner = self.key.as_ref().map(|key| Redactor::new(key, None));
        let Round { outcome, mut readings, learner } = invocation.runner()?.run_round(
            judge.request(&node, &baselines, listener),
            &setup.readings,
            learner,
        )?;

        let Outcome { mut provenance, report } = outcome;
        messages.extend(
            heard
                .try_iter()
                .chain(sources::warnings_in(&provenance).map(|it| (output::HOST.into(), it))),
        );
        let report = report?;
        let mut content = match report.failure {
            Some(Failure::Usage(why)) => bail!(UsageError(why)),
            Some(Failure::Incomplete(why)) => return Err(anyhow!(why)),
            None => report.content,
        };
        self.journal.findings(&content.findings);
        if let Some(mut redactor) = learner {
            redactor.redact_provenance(&mut provenance);
            readings
                .iter_mut()
                .map(|(_, it)| it)
                .chain([&mut content])
                .for_each(|it| redactor.redact_content(it));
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
        self.publisher.publish(&setup.formatters()?, verdict)?;
        messages.extend(write_line(invocation, data["brief"].as_str().unwrap_or("unknown")));
        Ok(())
    }

    /// Only the log has the cause, since that may name a device's serial or a file.
    fn give_no_verdict(
        &mut self,
        setup: &Setup,
        error: &anyhow::Error,
        mut messages: BTreeSet<(String, String)>,
    ) {
        let why = "the last health run gave no verdict";
        let unpublished =
            setup.formatters().and_then(|it| self.publisher.publish_none(&it, why)).err();
        messages.extend(
            [error]
                .into_iter()
                .chain(&unpublished)
                .map(|it| (output::HOST.into(), format!("{why}: {it:#}"))),
        );
        self.journal.messages(messages);
    }
}

/// Gives the message, if it fails.
fn write_line(invocation: &Invocation, line: &str) -> Option<(String, String)> {
    let file = invocation.flags.output.as_deref()?;
    output::write(&format!("{line}\n"), Some(file))
        .err()
        .map(|error| (output::HOST.into(), format!("{error:#}")))
}
