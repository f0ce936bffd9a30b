//! Random lives of a node, held against a small model of the ledger's rules.

use std::{collections::BTreeSet, fs, process::Stdio, thread, time::Duration};

use rig::{
    life::{DAY, HOUR, MINUTE},
    server,
};

use crate::support::ledger::Watched;

crate::cases![no_failure_ends_without_evidence_and_no_healthy_node_stays_failed];

const STORIES: u64 = 8;
const STEPS: usize = 32;
const GPUS: u8 = 2;

#[derive(Clone, Copy, Debug)]
enum Step {
    Narrow(u8),
    Mend(u8),
    /// Its link cannot be read.
    Blind(u8),
    Xid(u8),
    Pull(u8),
    Swap(u8),
    Flap,
    WrapLog,
    /// Until the next boot.
    LoseLog,
    Reboot,
    Wait(i64),
    Acknowledge(Option<u8>),
    /// A round is killed after so many milliseconds.
    Kill(u64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Narrow,
    /// In this boot.
    Xid(u32),
    Lost,
}

#[derive(Clone, Default)]
struct Gpu {
    is_narrow: bool,
    is_blind: bool,
    is_pulled: bool,
    has_a_new_xid: bool,
    /// Whether a person has acknowledged its loss.
    is_written_off: bool,
    /// Each with whether it counts towards a lemon.
    open: Vec<(Fault, bool)>,
    failures: Vec<i64>,
}

impl Gpu {
    fn is_a_lemon(&self) -> bool {
        !self.is_written_off && self.failures.windows(3).any(|it| it[2] - it[0] <= 30 * DAY)
    }
}

#[derive(Default)]
struct Model {
    gpus: [Gpu; GPUS as usize],
    now: i64,
    boot: u32,
    has_lost_its_log: bool,
    last_flap: Option<i64>,
}

impl Model {
    /// Gives what must fail, each as its check and its GPU.
    fn round(&mut self) -> BTreeSet<(String, Option<u8>)> {
        let mut failing = BTreeSet::new();
        for (number, gpu) in (0..).zip(&mut self.gpus) {
            gpu.is_written_off &= gpu.is_pulled;
            let (is_there, has_a_log) = (!gpu.is_pulled, !self.has_lost_its_log);
            let is_seen_narrow = is_there && !gpu.is_blind && gpu.is_narrow;
            let is_seen_in_the_log = has_a_log && gpu.has_a_new_xid;
            gpu.open.retain(|(fault, _)| match *fault {
                Fault::Narrow => !is_there || gpu.is_blind || gpu.is_narrow,
                Fault::Lost => !is_there,
                Fault::Xid(boot) => {
                    boot == self.boot
                        || !is_there
                        || !has_a_log
                        || is_seen_narrow
                        || is_seen_in_the_log
                }
            });
            let seen = [
                (Fault::Narrow, is_seen_narrow),
                (Fault::Xid(self.boot), is_seen_in_the_log),
                (Fault::Lost, !is_there && !gpu.is_written_off),
            ];
            for (fault, _) in seen.into_iter().filter(|it| it.1) {
                match gpu.open.iter_mut().find(|it| check_of(it.0) == check_of(fault)) {
                    Some(known) => known.0 = fault,
                    None => {
                        gpu.failures.extend(gpu.open.iter().all(|it| !it.1).then_some(self.now));
                        gpu.open.push((fault, true));
                    }
                }
            }
            let checks = gpu
                .open
                .iter()
                .map(|it| check_of(it.0))
                .chain(gpu.is_a_lemon().then_some("recurring"));
            failing.extend(
                checks.map(|it| (it.into(), Some(number).filter(|_| it != "device-count"))),
            );
        }
        self.last_flap.take_if(|it| self.now - *it >= HOUR);
        failing.extend(self.last_flap.map(|_| ("rdma-errors".into(), None)));
        failing
    }

    fn acknowledge(&mut self, chosen: Option<u8>) {
        self.last_flap.take_if(|_| chosen.is_none());
        for (number, gpu) in (0..).zip(&mut self.gpus) {
            gpu.has_a_new_xid = false;
            if chosen.is_none_or(|it| it == number) {
                let (is_a_lemon, shows_its_link) =
                    (gpu.is_a_lemon(), !gpu.is_pulled && !gpu.is_blind);
                gpu.open.retain(|it| it.0 == Fault::Narrow && shows_its_link);
                gpu.is_written_off = gpu.is_pulled;
                if is_a_lemon {
                    gpu.failures.clear();
                    gpu.open.iter_mut().for_each(|it| it.1 = false);
                }
            }
        }
    }

    fn reboot(&mut self, node: &Watched) {
        (self.boot, self.has_lost_its_log) = (self.boot + 1, false);
        self.gpus.iter_mut().for_each(|it| it.has_a_new_xid = false);
        node.reboot();
    }

    fn play(&mut self, step: Step, node: &Watched, serial: &str) {
        match step {
            Step::Narrow(it) => self.gpus[it as usize].is_narrow = true,
            Step::Blind(it) => self.gpus[it as usize].is_blind = true,
            Step::Pull(it) => self.gpus[it as usize].is_pulled = true,
            Step::Mend(it) => {
                let gpu = &mut self.gpus[it as usize];
                (gpu.is_narrow, gpu.is_blind, gpu.is_pulled) = Default::default();
            }
            Step::Swap(it) => {
                self.gpus[it as usize] = Gpu::default();
                node.give_serial(it, serial);
                self.reboot(node);
            }
            Step::Xid(it) if !self.has_lost_its_log && !self.gpus[it as usize].is_pulled => {
                self.gpus[it as usize].has_a_new_xid = true;
                node.log_xid_79(it);
            }
            Step::WrapLog if !self.has_lost_its_log => {
                self.gpus.iter_mut().for_each(|it| it.has_a_new_xid = false);
                node.wrap_log();
            }
            Step::LoseLog => {
                self.has_lost_its_log = true;
                drop(fs::remove_file(node.tree.path("dev/kmsg")));
            }
            Step::Flap => {
                self.last_flap = Some(self.now);
                node.flap(0);
            }
            Step::Reboot => self.reboot(node),
            Step::Wait(seconds) => {
                self.now += seconds;
                node.wait(seconds);
            }
            Step::Acknowledge(chosen) if !self.has_lost_its_log => {
                let flag =
                    chosen.map_or(String::new(), |it| format!("--device {}", server::rail(it).gpu));
                // One that ends nothing changes nothing.
                if node.run(&format!("acknowledge {flag}")).status == Some(0) {
                    self.acknowledge(chosen);
                }
            }
            Step::Kill(milliseconds) => {
                // So that it has a baseline to write.
                self.play(Step::Wait(8 * MINUTE), node, serial);
                let mut round = node.command("check").stdout(Stdio::null()).spawn().unwrap();
                thread::sleep(Duration::from_millis(milliseconds));
                round.kill().and_then(|()| round.wait()).unwrap();
            }
            _ => {}
        }
        for (number, gpu) in (0..).zip(&self.gpus) {
            node.set_present(number, !gpu.is_pulled);
            node.set_width(
                number,
                if gpu.is_blind {
                    "junk"
                } else if gpu.is_narrow {
                    "8"
                } else {
                    "16"
                },
            );
        }
    }
}

fn check_of(fault: Fault) -> &'static str {
    match fault {
        Fault::Narrow => "pcie-link",
        Fault::Xid(_) => "kernel-log",
        Fault::Lost => "device-count",
    }
}

fn failing(node: &Watched) -> BTreeSet<(String, Option<u8>)> {
    let findings = node.run("check --format json").json()["findings"].take();
    let failures = findings.as_array().unwrap().iter().filter(|it| it["status"] == "fail");
    let failure = |it: &serde_json::Value| {
        let gpu = (0..GPUS).find(|gpu| it["devices"][0]["pci_address"] == server::rail(*gpu).gpu);
        (it["check"].as_str().unwrap().into(), gpu.filter(|_| it["check"] != "device-count"))
    };
    failures.map(failure).collect()
}

fn no_failure_ends_without_evidence_and_no_healthy_node_stays_failed() {
    let mut seen = BTreeSet::new();
    let stories =
        std::env::var("PROBE_HOST_TEST_STORIES").map_or(STORIES, |it| it.parse().unwrap());
    for seed in 0..stories {
        let (node, mut model, mut story) = (Watched::new(GPUS), Model::default(), Vec::new());
        let mut random = fastrand::Rng::with_seed(seed);
        let mut any_step = || {
            let gpu = random.u8(..GPUS);
            let faults =
                [Step::Narrow(gpu), Step::Xid(gpu), Step::Xid(gpu), Step::Pull(gpu), Step::Flap];
            let losses =
                [Step::Blind(gpu), Step::WrapLog, Step::LoseLog, Step::Kill(random.u64(..300))];
            let cures = [
                Step::Mend(gpu),
                Step::Mend(gpu),
                Step::Mend(gpu),
                Step::Reboot,
                Step::Reboot,
                Step::Swap(gpu),
            ];
            let wait = Step::Wait(random.choice([25 * MINUTE, 2 * HOUR, 11 * DAY]).unwrap());
            let others = [wait, wait, Step::Acknowledge(random.bool().then_some(gpu))];
            random.choice([&faults[..], &losses, &cures, &others].concat()).unwrap()
        };
        let repair = [Step::Mend(0), Step::Mend(1), Step::Reboot, Step::Acknowledge(None)];
        for step in Vec::from_iter((0..STEPS).map(|_| any_step())).into_iter().chain(repair) {
            story.push(step);
            model.play(step, &node, &format!("SERIAL-NEW-{}", story.len()));
            let expected = model.round();
            assert_eq!(
                failing(&node),
                expected,
                "story {seed}: {story:?}\n{}",
                node.run("history").stdout
            );
            seen.extend(expected.into_iter().map(|it| it.0));
        }
        node.is("");
    }
    assert_eq!(
        Vec::from_iter(seen),
        ["device-count", "kernel-log", "pcie-link", "rdma-errors", "recurring"]
    );
}
