//! From the trials to the port, the switch or the trunk that explains them.

use std::collections::{BTreeMap, BTreeSet};

use probe_host_sdk::{
    actions::{Outcome, Readiness},
    output::{Finding, Status},
    repeats,
};

use crate::{
    NAME,
    layout::shown,
    ports::Cluster,
    rounds::{Trial, Trials},
};

pub struct Found {
    pub finding: Finding,
    /// Those that it is about.
    pub ports: Vec<usize>,
    /// Whether it is their result, and not the network's.
    pub is_the_ports_own: bool,
}

impl Found {
    pub fn new(code: &str, status: Status, subject: String, texts: [&str; 3]) -> Self {
        let [observed, expected, advice] = texts.map(String::from);
        let finding =
            Finding { subject, observed, expected, advice, ..Finding::new(NAME, code, status) };
        Self { finding, ports: Vec::new(), is_the_ports_own: false }
    }
}

/// A code and a status, and then what was observed, what was expected, and the advice.
type Words = (&'static str, Status, String, String, &'static str);

struct Judge<'a> {
    cluster: &'a Cluster,
    trials: &'a Trials<'a>,
    host_list: fn(Vec<&str>) -> String,
}

pub fn all(cluster: &Cluster, trials: &Trials, host_list: fn(Vec<&str>) -> String) -> Vec<Found> {
    let judge = Judge { cluster, trials, host_list };
    let guilty = BTreeSet::from_iter(
        (0..cluster.ports.len()).filter(|&it| (0..2).any(|side| trials.is_guilty(it, side))),
    );
    let (mut found, on_bad_switches) = judge.switches(&guilty);
    found.extend(guilty.difference(&on_bad_switches).map(|&it| judge.port(it)));
    found.extend(judge.paths(&guilty));
    let named = BTreeSet::from_iter(found.iter().flat_map(|it| it.ports.clone()));
    found.extend(judge.others((0..cluster.ports.len()).filter(|it| !named.contains(it))));
    found
}

impl Judge<'_> {
    /// As in `n[1-4] mlx5_0, mlx5_1`.
    fn subject(&self, ports: &[usize]) -> String {
        let ports = ports.iter().map(|&it| &self.cluster.ports[it]);
        let nodes =
            (self.host_list)(ports.clone().map(|it| &*self.cluster.nodes[it.node]).collect());
        format!(
            "{nodes} {}",
            Vec::from_iter(BTreeSet::from_iter(ports.map(|it| &*it.name))).join(", ")
        )
    }

    /// The trial that says most: the gravest fault, or else the best of the slow ones.
    fn telling<'t>(&self, trials: impl Iterator<Item = &'t Trial>) -> Option<&'t Trial> {
        let bad = trials.filter(|it| self.trials.status(it) >= Status::Warn);
        bad.max_by(|one, other| {
            let key = |it: &Trial| (it.measured.outcome, it.measured.rate);
            key(one).partial_cmp(&key(other)).unwrap_or(std::cmp::Ordering::Equal)
        })
    }

    fn found(
        &self,
        subject: String,
        ports: Vec<usize>,
        doing: &str,
        trial: &Trial,
        advice: &str,
    ) -> Found {
        let it = &trial.measured;
        let detail = it.detail.as_deref().unwrap_or_default();
        let (code, observed, expected, advice) = match it.outcome {
            Outcome::Done => (
                "slow",
                format!("{} Gb/s", shown(it.rate)),
                format!("{} Gb/s, as on like ports", shown(self.trials.usual(trial))),
                advice,
            ),
            Outcome::Hung => (
                "hung",
                format!("small messages pass and large ones do not ({detail})"),
                "every message".into(),
                "compare the MTU of both ends and of the switches",
            ),
            Outcome::NoAnswer => (
                "no-answer",
                format!("no message passes ({detail})"),
                "every message".into(),
                "check the link, the addresses, the routes and any firewall",
            ),
            _ => ("wrong-data", detail.into(), "every byte as it was sent".into(), advice),
        };
        let texts = [&format!("{doing}{observed}"), &expected, advice];
        Found { ports, ..Found::new(code, self.trials.status(trial), subject, texts) }
    }

    fn evidence(&self, port: usize, side: usize) -> Option<&Trial> {
        self.telling(self.trials.of(port, side)).filter(|_| self.trials.is_guilty(port, side))
    }

    fn port(&self, port: usize) -> Found {
        let sides = ["sending: ", "receiving: "]
            .into_iter()
            .enumerate()
            .filter_map(|(side, doing)| Some((doing, self.evidence(port, side)?)));
        let (doing, trial) = sides
            .max_by_key(|it| (self.trials.status(it.1), it.1.measured.outcome))
            .expect("a guilty port has a bad trial");
        let own = &self.cluster.ports[port];
        let subject = self.subject(&[port])
            + &own.switch.as_ref().map_or(String::new(), |it| format!(" (to {it})"));
        let advice = "see `probe-host health` on that node; if that finds nothing, replace the cable, and then the NIC";
        let mut found = Found {
            is_the_ports_own: true,
            ..self.found(subject, vec![port], doing, trial, advice)
        };
        found.finding.pci_addresses.extend(own.address.clone());
        found
    }

    /// Those on which the ports of several nodes are all bad, with those ports.
    fn switches(&self, guilty: &BTreeSet<usize>) -> (Vec<Found>, BTreeSet<usize>) {
        let switch = |port: usize| self.cluster.ports[port].switch.as_ref();
        let tested =
            self.cluster.rails.iter().flatten().copied().filter(|&it| switch(it).is_some());
        let mut bad = repeats::group(tested, |&it| switch(it));
        bad.retain(|all| {
            let nodes = BTreeSet::from_iter(all.iter().map(|&it| self.cluster.ports[it].node));
            nodes.len() > 1 && all.iter().all(|it| guilty.contains(it))
        });
        let found = |ports: &Vec<usize>| {
            let trial = self.telling(
                ports.iter().flat_map(|&it| (0..2).filter_map(move |side| self.evidence(it, side))),
            )?;
            let doing =
                format!("on all of its ports that were tested, of {}: ", self.subject(ports));
            Some(self.found(
                format!("switch {}", switch(ports[0])?),
                ports.clone(),
                &doing,
                trial,
                "check the switch, and its configuration",
            ))
        };
        (bad.iter().filter_map(found).collect(), bad.concat().into_iter().collect())
    }

    /// The bad trials that no guilty port explains. Speed and silence count only if no retry has passed.
    fn paths(&self, guilty: &BTreeSet<usize>) -> Vec<Found> {
        let trials = self.trials;
        let stands = |it: &&Trial| {
            let tries = Vec::from_iter(trials.of_path(it.ends).map(|it| trials.status(it)));
            let is_confirmed = !tries.contains(&Status::Ok)
                && (tries.len() > 1 || it.measured.outcome.is_a_fault());
            trials.status(it) >= Status::Warn
                && !it.ends.iter().any(|it| guilty.contains(it))
                && (is_confirmed || it.measured.outcome == Outcome::WrongData)
        };
        let switches = |it: &Trial| it.ends.map(|it| self.cluster.ports[it].switch.as_deref());
        let is_between_sound_ports =
            |it: &&Trial| (0..2).all(|side| trials.has_passed(it.ends[side], side));
        let (mut across, rest): (Vec<_>, Vec<_>) =
            trials.all.iter().filter(stands).partition(|it| {
                matches!(switches(it), [Some(one), Some(other)] if one != other)
                    && is_between_sound_ports(it)
            });
        let mut groups = Vec::new();
        // The switch that is in most of them explains most.
        while !across.is_empty() {
            let mut partners = BTreeMap::<&str, BTreeSet<&str>>::new();
            for [one, other] in across.iter().map(|it| switches(it).map(Option::unwrap_or_default))
            {
                partners.entry(one).or_default().insert(other);
                partners.entry(other).or_default().insert(one);
            }
            let Some((switch, others)) = partners.into_iter().rev().max_by_key(|it| it.1.len())
            else {
                break;
            };
            let subject = match Vec::from_iter(others)[..] {
                [other] => format!("trunk between {switch} and {other}"),
                _ => format!("trunks of {switch}"),
            };
            let own =
                Vec::from_iter(across.extract_if(.., |it| switches(it).contains(&Some(switch))));
            groups.push((Some(subject), own));
        }
        let rail_of =
            |port| self.cluster.rails.iter().position(|it| it.binary_search(&port).is_ok());
        groups.extend(
            repeats::group(rest, |it| (rail_of(it.ends[0]), is_between_sound_ports(it)))
                .into_iter()
                .map(|it| (None, it)),
        );

        let found = |(trunk, all): (Option<String>, Vec<&Trial>)| {
            let side = |of: fn(usize, usize) -> usize| {
                Vec::from_iter(BTreeSet::from_iter(all.iter().map(|it| of(it.ends[0], it.ends[1]))))
            };
            let (ones, others, trial) =
                (side(usize::min), side(usize::max), self.telling(all.iter().copied())?);
            let between = format!("between {} and {}", self.subject(&ones), self.subject(&others));
            let (subject, doing, advice) = match trunk {
                Some(trunk) => (
                    trunk,
                    format!("{between}: "),
                    "check the cables between the switches, and whether they are enough for all nodes at once",
                ),
                None if is_between_sound_ports(&trial) => (
                    format!("path {between}"),
                    String::new(),
                    "each of these ports has passed, so check the switches between them; after `probe-host uplinks`, this test names those",
                ),
                None => (
                    format!("path {between}"),
                    String::new(),
                    "test with more nodes, to learn which end is at fault",
                ),
            };
            let mut found = self.found(subject, [ones, others].concat(), &doing, trial, advice);
            if self.cluster.nodes.len() == 1 && trial.measured.outcome == Outcome::NoAnswer {
                (found.finding.status, found.finding.advice) = (
                    Status::Unknown,
                    "the rails may not be joined to each other; test with a second node".into(),
                );
            }
            Some(found)
        };
        groups.into_iter().filter_map(found).collect()
    }

    /// The ports that have passed, are all slow, or could not be tested.
    fn others(&self, ports: impl Iterator<Item = usize>) -> Vec<Found> {
        let trials = self.trials;
        let outcome = |port: usize| {
            let own = &self.cluster.ports[port];
            let rate = trials.best(port, 0).zip(trials.best(port, 1)).map(|it| it.0.min(it.1));
            let floor = own.most().map(|it| trials.speeds.floor(it));
            let void = (0..2)
                .flat_map(|side| trials.of(port, side))
                .map(|it| &it.measured)
                .filter(|it| it.outcome != Outcome::Done);
            let remark = own.remark.clone().unwrap_or_default();
            match (own.state, rate, floor, void.min_by_key(|it| it.outcome)) {
                (Readiness::InUse, ..) => ("in-use", Status::Skip, remark, String::new(), ""),
                (Readiness::Unusable, ..) => {
                    ("not-run", Status::Unknown, remark, String::new(), "")
                }
                (_, Some(rate), Some((floor, status)), _) if rate < floor => (
                    "under-floor",
                    status,
                    "like ports are all slow".into(),
                    format!("at least {} Gb/s on such a link", shown(Some(floor))),
                    "check the MTU, flow control, the IOMMU and the PCIe links",
                ),
                (_, Some(_), ..) if (0..2).all(|side| trials.has_passed(port, side)) => {
                    ("ok", Status::Ok, "as fast as its like".into(), String::new(), "")
                }
                (.., Some(it)) if it.outcome == Outcome::OffTheWire => (
                    "off-the-wire",
                    Status::Unknown,
                    "the traffic did not go through both ports".into(),
                    String::new(),
                    "give each port its own subnet or routing rule; between the ports of one node, TCP never leaves the kernel",
                ),
                (.., Some(it)) if it.outcome == Outcome::NotRun => (
                    "not-run",
                    Status::Unknown,
                    it.detail.clone().unwrap_or_default(),
                    String::new(),
                    "",
                ),
                _ => (
                    "no-partner",
                    Status::Unknown,
                    "it had no partner that could show whether it works".into(),
                    String::new(),
                    "test it with more nodes that have the same rails",
                ),
            }
        };
        let found = |alike: Vec<(usize, Words)>| {
            let ((code, status, observed, expected, advice), ports) =
                (&alike[0].1, Vec::from_iter(alike.iter().map(|it| it.0)));
            let found =
                Found::new(code, *status, self.subject(&ports), [observed, expected, advice]);
            Found {
                ports,
                is_the_ports_own: *status == Status::Ok || *code == "under-floor",
                ..found
            }
        };
        // A node that has died is named once, and not for each port.
        let has_died = |port: usize| {
            trials.of(port, 0).count() > 1
                && trials.of(port, 0).all(|it| it.measured.outcome == Outcome::Absent)
        };
        let outcomes = ports.filter(|&it| !has_died(it)).map(|it| (it, outcome(it)));
        let name =
            |it: &(usize, Words)| (it.1.1 != Status::Ok).then(|| &self.cluster.ports[it.0].name);
        repeats::group(outcomes, |it| (it.1.clone(), name(it))).into_iter().map(found).collect()
    }
}
