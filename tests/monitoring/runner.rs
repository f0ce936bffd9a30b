//! One runner, used again and again and from several threads.

use std::{env, fs, path::PathBuf, sync::Arc, thread, time::Duration};

use probe_host::{
    config::Config,
    inventory::Target,
    model::Question,
    plugins::{Arguments, BUILTINS, Origin, Plugin},
    runner::{Outcome, Request, Runner},
    snapshot::Snapshot,
    sources::{self, Settings},
};
use rig::{
    Missing, Tree,
    namespace::{self, Wrapper},
    server,
};

use crate::support::{
    Run, capture, eventually, need, read, tool_in,
    wasm::{NOTE, Report, TEXT},
};

crate::cases![
    a_thousand_verdicts_are_right_and_nothing_grows,
    a_worker_that_was_left_behind_is_collected_later,
    a_worker_outlives_the_thread_that_started_it,
    each_run_has_a_budget_and_a_listener_of_its_own,
];

const IS_ALONE: &str = "PROBE_HOST_TEST_ALONE";

/// Runs a test again in a process of its own, whose threads and children are then only the runner's.
fn alone(test: &str, wrapper: &Wrapper) {
    let arguments = format!("--exact monitoring::runner::{test} --test-threads 1");
    let mut again = tool_in(wrapper, env::current_exe().unwrap(), &arguments);
    let outcome = again.env(IS_ALONE, "1").env("HOME", "/proc/no-home").outcome().exits(0);
    if let Some(what) = outcome.stdout.split("ignored (needs ").nth(1) {
        let what = what.split(")\n").next().unwrap().into();
        need(Err::<(), _>(Missing { what, is_excused: true }));
    }
    eprint!("{}", outcome.prints(" 1 passed").stderr);
}

fn is_alone() -> bool {
    env::var_os(IS_ALONE).is_some()
}

/// This machine, with an AMD SMI that has this fault and no other vendor's library.
fn live(fault: &str, seconds: u64) -> Target {
    let faulty = rig::c_library("faulty_amdsmi", &[&format!("-DFIXED_FAULT=\"{fault}\"")]);
    let library = |source: &&sources::Source| {
        let file = if source.name == "amdsmi" { faulty.clone() } else { "/proc/missing".into() };
        (source.name.to_owned(), PathBuf::into_os_string(file))
    };
    let settings = Settings {
        libraries: sources::SOURCES.iter().map(library).collect(),
        timeout: Duration::from_secs(seconds),
        is_timeout_stated: true,
        ..Settings::default()
    };
    Target::Live { name: None, host_name: None, settings: settings.into() }
}

struct Health {
    runner: Runner,
    plugin: Arc<Plugin>,
    arguments: Arc<Arguments>,
}

impl Health {
    fn with(option: &str) -> Self {
        let plugin =
            Plugin::builtin(BUILTINS.iter().find(|it| it.name == "health").unwrap()).unwrap();
        let command = clap::Command::new("health").args(Arguments::declared_by(&plugin.manifest));
        let matches = command.get_matches_from(["health", option]);
        let arguments = Arguments::read(&plugin.manifest, &matches).unwrap().into();
        Self {
            runner: Runner::new(Config::default(), Some(Duration::from_secs(60)), None, false),
            plugin: plugin.into(),
            arguments,
        }
    }

    fn run(&self, node: &Target) -> Outcome {
        let (plugin, arguments, listener) =
            (&self.plugin, self.arguments.clone(), Box::new(|_: &str, _: &str| ()));
        let request = Request {
            keeping: probe_host::sandbox::LedgerUse::Absent.into(),
            plugin,
            extensions: Arc::default(),
            arguments,
            node,
            baselines: &[],
            acting: Default::default(),
            wants_text: false,
            listener,
        };
        self.runner.run(request).unwrap()
    }

    /// The status, and the checks that did not pass.
    fn verdict(&self, node: &Target) -> (u8, Vec<String>) {
        let report = self.run(node).report.unwrap();
        let findings = report.content.findings.into_iter();
        let troubled = findings.filter(|finding| finding.status.is_a_problem());
        (report.status, troubled.map(|it| format!("{} {}", it.status, it.check)).collect())
    }
}

fn count(folder: &str) -> usize {
    fs::read_dir(folder).unwrap().count()
}

fn children() -> String {
    let threads = fs::read_dir("/proc/self/task").unwrap().map(|it| it.unwrap().path());
    threads.filter_map(|thread| fs::read_to_string(thread.join("children")).ok()).collect()
}

fn anonymous_kibibytes() -> u64 {
    let status = read("/proc/self/status");
    status.split_once("RssAnon:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

fn a_thousand_verdicts_are_right_and_nothing_grows() {
    const ROUNDS: usize = 500;
    /// The allocator settles in these.
    const FIRST_ROUNDS: usize = 100;
    if !is_alone() {
        let tree = server::with_rails(2);
        let snapshot = tree.bytes("healthy.json", capture(&tree, ""));
        let node = need(namespace::with_sysfs(&tree.path("sys")))
            .with_file(&tree.path("proc/cpuinfo"), "/proc/cpuinfo")
            .with_variable("SNAPSHOT", snapshot);
        return alone("a_thousand_verdicts_are_right_and_nothing_grows", &node);
    }

    // The others read this process, this machine's /proc, or the GPUs' library.
    let health = Health::with("--only=sources,pcie-link,port-state,layers,affinity");
    let snapshot =
        Target::Replayed(Snapshot::read(env::var("SNAPSHOT").unwrap().as_ref()).unwrap().into());
    let [sound, crashing, hanging] = [live("none", 60), live("crash", 60), live("hang", 3)];
    let width = format!("/sys/bus/pci/devices/{}/current_link_width", server::rail(1).gpu);
    let mut random = fastrand::Rng::with_seed(13);
    let mut settled = None;
    for round in 0..ROUNDS {
        let (is_narrow, is_down) = (random.bool(), random.bool());
        fs::write(&width, if is_narrow { "8" } else { "16" }).unwrap();
        let state = if is_down { "1: DOWN" } else { "4: ACTIVE" };
        fs::write("/sys/class/infiniband/mlx5_0/ports/1/state", state).unwrap();
        let (node, is_broken) = match (round % 125, round % 10) {
            (60, _) => (&hanging, true),
            (_, 3) => (&crashing, true),
            _ => (&sound, false),
        };
        let faults = [
            (is_narrow, "fail pcie-link"),
            (is_down, "fail port-state"),
            (is_broken, "fail sources"),
        ];
        let faults = Vec::from_iter(faults.iter().filter(|it| it.0).map(|it| it.1.to_owned()));
        let expected = (if faults.is_empty() { 0 } else { 2 }, faults);
        thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| assert_eq!(health.verdict(node), expected, "round {round}"));
            }
            if round % 10 == 0 {
                assert_eq!(health.verdict(&snapshot), (0, Vec::new()));
            }
        });
        assert_eq!(children(), "", "round {round}");

        if [FIRST_ROUNDS, ROUNDS].contains(&(round + 1)) {
            // This thread and the one that starts workers.
            eventually("the clock has stopped", || (count("/proc/self/task") == 2).then_some(()));
            let (descriptors, memory) = (count("/proc/self/fd"), anonymous_kibibytes());
            eprintln!(
                "after {} live runs: {descriptors} descriptors, {memory} KiB",
                2 * (round + 1)
            );
            let (settled_descriptors, settled_memory) =
                *settled.get_or_insert((descriptors, memory));
            assert_eq!(descriptors, settled_descriptors);
            // Less than 3 KiB a run, where one run's facts take hundreds.
            assert!(memory < settled_memory + 2048, "{settled_memory} KiB grew to {memory}");
        }
    }
}

fn a_worker_that_was_left_behind_is_collected_later() {
    if !is_alone() {
        let scratch = Tree::default();
        let wrapper = Wrapper::default().with_variable("RELEASE_FILE", scratch.path("release"));
        return alone("a_worker_that_was_left_behind_is_collected_later", &wrapper);
    }
    let health = Health::with("--only=sources");
    let amdsmi = health.run(&live("stuck", 60)).provenance.sources.remove("amdsmi").unwrap();
    let may_trace = !amdsmi.warnings.concat().contains("cannot trace");
    need(may_trace.then_some(()).ok_or(Missing { what: "ptrace".into(), is_excused: true }));
    assert!(amdsmi.warnings[0].contains("stuck in the kernel"), "{amdsmi:?}");
    assert_ne!(children(), "");

    fs::write(env::var("RELEASE_FILE").unwrap(), "").unwrap();
    eventually("a later run has collected them", || {
        assert_eq!(health.verdict(&live("none", 60)), (0, Vec::new()));
        children().is_empty().then_some(())
    });
}

fn a_worker_outlives_the_thread_that_started_it() {
    let (runner, system) =
        (Runner::new(Config::default(), None, None, false), sources::named("system").unwrap());
    let mut inventory = runner.inventory(&live("none", 60));
    let mut ask = |kind| {
        let asked = thread::scope(|scope| {
            scope
                .spawn(|| (inventory.ask(system, &Question::all(kind)), nix::unistd::gettid()))
                .join()
        });
        let (answer, thread) = asked.unwrap();
        let has_gone = || !fs::exists(format!("/proc/self/task/{thread}")).unwrap();
        eventually("the thread has gone", || has_gone().then_some(()));
        (answer.objects.len(), answer.fault)
    };
    assert_eq!([ask("kernel"), ask("caller")], [(1, None), (1, None)]);
}

fn each_run_has_a_budget_and_a_listener_of_its_own() {
    if !is_alone() {
        return alone("each_run_has_a_budget_and_a_listener_of_its_own", &Wrapper::default());
    }
    // Spelled out, four of these texts would pass the limit of 128 MiB, and an instance that was used before traps.
    let body = "(if (global.get $has_run) (then unreachable)) (global.set $has_run (i32.const 1))
        (call $note STRING)
        (call $text (i32.const 65536) (i32.const 3000000))
        (call $text (i32.const 65536) (i32.const 3000000))";
    let functions = "(global $has_run (mut i32) (i32.const 0))";
    let wasm = Report { imports: &[TEXT, NOTE], body, functions, ..Report::default() }.build();
    let plugin =
        &Plugin::parse(probe_host::plugins::Blob::holding(wasm), Origin::File("demo.wasm".into()))
            .unwrap()
            .into();
    let (runner, node) = (Runner::new(Config::default(), None, None, false), &live("none", 60));
    for _ in 0..4 {
        let (sender, heard) = std::sync::mpsc::channel();
        let listener =
            Box::new(move |name: &str, note: &str| sender.send(format!("{name}: {note}")).unwrap());
        let request = Request {
            keeping: probe_host::sandbox::LedgerUse::Absent.into(),
            plugin,
            extensions: Arc::default(),
            arguments: Arc::default(),
            node,
            baselines: &[],
            acting: Default::default(),
            wants_text: true,
            listener,
        };
        let report = runner.run(request).unwrap().report.unwrap();
        assert_eq!(report.content.text.unwrap().len(), 6_000_000);
        assert_eq!(Vec::from_iter(heard), ["demo: hello\n"]);
    }
}
