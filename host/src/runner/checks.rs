//! Runs other plugins' checks for a report such as `health`. Whatever one of them does costs only its own checks.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, mpsc},
    thread,
};

use probe_host_model::finding::{Finding, Status};

use super::{Runner, prefetch};
use crate::{
    discovery::{self, Extension},
    inventory::Inventory,
    model::{
        Cause, Read,
        document::{Content, Entry, Metric, size_of_metric},
        lookups,
    },
    plugins::{Check, OptionKind, Plugin, api},
    sandbox::{Brief, Checked, Earlier, Failure, ListedCheck, Peers},
    sources::system::uplinks,
    threads::locked,
};

/// So that a few plugins that hang do not add up their time limits. Each thread takes address space.
const THREADS: usize = 4;
/// Of one plugin's findings and metrics, which the report and its formatter must then hold.
const MAX_BYTES: usize = 1 << 20;
/// A plugin's reason for giving up can be any length, and each of its checks repeats it.
const MAX_REASON_CHARS: usize = 400;

/// What the report of `brief` may know and run of these extensions.
pub fn peers(runner: &Runner, brief: &Brief, extensions: Arc<[Extension]>) -> Peers {
    let caller = brief.plugin.manifest.name.clone();
    if runner.config.denial(&caller, api::CHECKS).is_some() {
        return Peers::default();
    }
    let listed = |(extension, check): (&Extension, &Check)| ListedCheck {
        name: check.name.clone(),
        rule: check.rule.clone(),
        plugin: extension.name.clone(),
        can_fail: runner.lets_fail(&extension.name),
    };
    let others = extensions.iter().filter(|it| it.name != caller);
    let checks =
        others.flat_map(|it| it.checks.iter().map(move |check| (it, check))).map(listed).collect();
    let mut reads =
        [discovery::reads_of(&extensions, &runner.config), brief.inventory.reads()].concat();
    reads.iter_mut().filter(|_| !brief.plugin.origin.is_vouched_for()).for_each(Read::give_up_root);
    let limits = extensions
        .iter()
        .flat_map(|it| &it.checks)
        .flat_map(|it| it.limits.keys().cloned())
        .collect();
    let stated = brief.arguments.limits.clone();
    let only =
        brief.arguments.values.get("only").into_iter().flatten().flat_map(|it| it.split(','));
    let only = Vec::from_iter(only.map(lookups::plain));
    let (runner, inventory) = (runner.clone(), brief.inventory.for_another());
    let (earlier, deadline) = (copies(&brief.earlier, |_| true), brief.deadline);
    let run = move |names: &[String]| {
        let is_wanted = |it: &&Extension| {
            it.name != caller && it.checks.iter().any(|it| names.contains(&it.name))
        };
        let as_the_caller_has_it = |mut it: Brief| {
            Arc::make_mut(&mut it.arguments).limits = stated.clone();
            if !it
                .plugin
                .manifest
                .checks
                .iter()
                .any(|check| only.iter().any(|name| check.is_named(name)))
            {
                let why = Cause::Denied
                    .because("a plugin's check may ask the switches only if --only names it");
                it.inventory.withhold(&uplinks::SOURCE, why);
            }
            Brief { deadline, ..it }
        };
        let job = |it| (it, brief_of(&runner, it, &inventory, &earlier).map(as_the_caller_has_it));
        let jobs = extensions.iter().filter(is_wanted).map(job).collect();
        side_by_side(jobs, |(extension, brief)| check(&runner, extension, brief, names))
    };
    Peers { checks, reads, limits, run: Some(Box::new(run)) }
}

fn copies(
    earlier: &HashMap<String, Earlier>,
    is_wanted: impl Fn(&str) -> bool,
) -> HashMap<String, Earlier> {
    let copy = |(option, it): (&String, &Earlier)| {
        let facts = it.facts.as_ref().map(Inventory::for_another).map_err(Clone::clone);
        (option.clone(), Earlier { seconds_ago: it.seconds_ago, facts })
    };
    earlier.iter().filter(|(option, _)| is_wanted(option)).map(copy).collect()
}

fn brief_of(
    runner: &Runner,
    extension: &Extension,
    inventory: &Inventory,
    earlier: &HashMap<String, Earlier>,
) -> Result<Brief, String> {
    let plugin: &Arc<Plugin> =
        extension.plugin.as_ref().map_err(|why| format!("it is refused: {why}"))?;
    let is_declared = |option: &str| {
        plugin
            .manifest
            .options
            .iter()
            .any(|it| it.name == option && it.kind == OptionKind::Snapshot)
    };
    let earlier = copies(earlier, is_declared);
    let mut brief = runner.brief(plugin, inventory.for_another(), earlier);
    prefetch(plugin, &mut brief.inventory);
    Ok(Brief { is_a_check: true, ..brief })
}

/// The results are in the order of the jobs. The caller works too, so threads that cannot start are not missed.
fn side_by_side<Job: Send, T: Send>(jobs: Vec<Job>, run: impl Fn(Job) -> T + Sync) -> Vec<T> {
    let helpers = 1..jobs.len().min(THREADS);
    let (waiting, done) = (Mutex::new(jobs.into_iter().enumerate()), Mutex::new(Vec::new()));
    let next = || locked(&waiting).next();
    let work = || {
        while let Some((place, job)) = next() {
            let result = run(job);
            locked(&done).push((place, result));
        }
    };
    thread::scope(|scope| {
        helpers.for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, work)));
        work();
    });
    let mut done = std::mem::take(&mut *locked(&done));
    done.sort_by_key(|(place, _)| *place);
    done.into_iter().map(|(_, result)| result).collect()
}

fn check(
    runner: &Runner,
    extension: &Extension,
    brief: Result<Brief, String>,
    names: &[String],
) -> Checked {
    let (plugin, (sender, heard)) = (&extension.name, mpsc::channel());
    let (content, mut trouble) = match brief.and_then(|brief| run(runner, brief, sender)) {
        Ok(outcome) => outcome,
        Err(why) => (Content::default(), Some(why)),
    };
    let is_declared = |it: &Entry| extension.checks.iter().any(|check| check.name == it.check);
    if let Some(stray) = content.findings.iter().find(|it| !is_declared(it)) {
        trouble = Some(format!(
            "it made a finding for {:.64}, which is not one of its checks",
            stray.check
        ));
    }

    let mut findings = Vec::new();
    for check in extension.checks.iter().filter(|it| names.contains(&it.name)) {
        let own = content.findings.iter().filter(|it| it.check == check.name);
        let own = Vec::from_iter(own.map(|it| it.finding.clone()));
        let says_all_is_well = own.iter().all(|it| !it.status.is_a_problem());
        let on_the_plugin = |code, status, observed: String, advice: &str| Finding {
            subject: format!("plugin {plugin}"),
            observed,
            expected: check.rule.clone(),
            advice: advice.into(),
            ..Finding::new(&check.name, code, status)
        };
        match &trouble {
            Some(why) if says_all_is_well => findings.push(on_the_plugin(
                "plugin-failed",
                Status::Unknown,
                format!("{why:.MAX_REASON_CHARS$}"),
                "fix the cause, or leave the check out with --skip",
            )),
            _ if own.is_empty() => findings.push(on_the_plugin(
                "not-applicable",
                Status::Skip,
                "nothing to check".into(),
                "",
            )),
            _ => findings.extend(own),
        }
    }
    let prefix = format!("plugin_{}_", plugin.replace('-', "_"));
    let metrics =
        content.metrics.into_iter().map(|it| Metric { name: prefix.clone() + &it.name, ..it });
    Checked {
        plugin: plugin.clone(),
        findings,
        metrics: metrics.collect(),
        notes: heard.try_iter().collect(),
    }
}

/// What it has made, and why it says that it could not finish. An error means that nothing of it counts.
fn run(
    runner: &Runner,
    brief: Brief,
    notes: mpsc::Sender<String>,
) -> Result<(Content, Option<String>), String> {
    let own_notes = notes.clone();
    let listener = Box::new(move |_: &str, note: &str| drop(own_notes.send(note.into())));
    let (job, ending) = runner.sandbox.report(brief, listener);
    job.mistakes.into_iter().for_each(|mistake| drop(notes.send(mistake)));
    let ending = ending.map_err(|error| format!("{error:#}"))?;

    let Content { findings, metrics, .. } = job.content;
    let sizes =
        findings.iter().map(Entry::size_in_memory).chain(metrics.iter().map(size_of_metric));
    if sizes.sum::<usize>() > MAX_BYTES {
        return Err(format!(
            "it exceeded a check's limit of {} MiB of findings and metrics",
            MAX_BYTES >> 20
        ));
    }
    let failure = ending.err().map(|(Failure::Usage(why) | Failure::Incomplete(why))| why);
    Ok((Content { findings, metrics, ..Content::default() }, failure))
}
