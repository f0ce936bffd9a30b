//! Which ports meet in each round: neighbours, then the two halves, then each suspect and a port that has passed.

use std::collections::{BTreeMap, BTreeSet};

use probe_host_sdk::{
    Failure,
    actions::{Measurement, Outcome},
    output::Status,
    repeats,
};
use site_profile::{Speeds, usual};

use crate::ports::Cluster;

const MOST_ROUNDS: usize = 5;
/// A slow path counts only after this many tries. A fault needs one more than it was found in.
const TRIES: usize = 3;

pub type Pair = [usize; 2];

/// One flow, from its first port to its second.
pub struct Trial {
    pub ends: Pair,
    pub measured: Measurement,
}

pub struct Trials<'a> {
    cluster: &'a Cluster,
    pub speeds: Speeds,
    pub rounds: usize,
    pub all: Vec<Trial>,
    /// For each port: the trials in which it has sent, and those in which it has received.
    of_port: Vec<[Vec<usize>; 2]>,
    /// For each port, the median of its like's best rates.
    usual: Vec<Option<f64>>,
}

impl<'a> Trials<'a> {
    /// `transfer` runs a round's flows at once.
    pub fn run(
        cluster: &'a Cluster,
        speeds: Speeds,
        mut transfer: impl FnMut(usize, &[Pair]) -> Result<Vec<Measurement>, Failure>,
    ) -> Result<Self, Failure> {
        let (of_port, usual) = (vec![Default::default(); cluster.ports.len()], Vec::new());
        let mut trials = Self { cluster, speeds, rounds: 0, all: Vec::new(), of_port, usual };
        while trials.rounds < MOST_ROUNDS {
            let pairs = Vec::from_iter(cluster.rails.iter().flat_map(|it| trials.next_pairs(it)));
            if pairs.is_empty() {
                break;
            }
            trials.rounds += 1;
            for flows in [pairs.clone(), pairs.iter().map(|it| [it[1], it[0]]).collect()] {
                for (&ends, measured) in flows.iter().zip(transfer(trials.rounds, &flows)?) {
                    (0..2).for_each(|side| trials.of_port[ends[side]][side].push(trials.all.len()));
                    trials.all.push(Trial { ends, measured });
                }
            }
            trials.find_the_usual();
        }
        Ok(trials)
    }

    fn find_the_usual(&mut self) {
        let like = |port: usize| {
            (
                &self.cluster.ports[port].provider,
                self.cluster.ports[port].link_rate.map(f64::to_bits),
            )
        };
        let groups = repeats::group(0..self.of_port.len(), |&it| like(it));
        let rates = BTreeMap::from_iter(
            groups
                .iter()
                .map(|all| (like(all[0]), usual(all.iter().filter_map(|&it| self.best(it, 0))))),
        );
        self.usual = (0..self.of_port.len()).map(|it| rates[&like(it)]).collect();
    }

    /// `side` is 0 for sending, and 1 for receiving.
    pub fn of(&self, port: usize, side: usize) -> impl Iterator<Item = &Trial> {
        self.of_port[port][side].iter().map(|&it| &self.all[it])
    }

    pub fn best(&self, port: usize, side: usize) -> Option<f64> {
        self.of(port, side).filter_map(|it| it.measured.rate).reduce(f64::max)
    }

    /// That of its slower end.
    pub fn usual(&self, trial: &Trial) -> Option<f64> {
        trial.ends.iter().filter_map(|&it| self.usual[it]).reduce(f64::min)
    }

    pub fn status(&self, trial: &Trial) -> Status {
        match (trial.measured.outcome, trial.measured.rate.zip(self.usual(trial))) {
            (Outcome::Done, Some((rate, usual))) => self.speeds.status(rate, usual),
            (outcome, _) if outcome.is_a_fault() => Status::Fail,
            _ => Status::Unknown,
        }
    }

    /// Whether one good flow has shown that this side of the port can work.
    pub fn has_passed(&self, port: usize, side: usize) -> bool {
        self.of(port, side).any(|it| self.status(it) == Status::Ok)
    }

    /// Whether it has not, even with a partner that has.
    pub fn is_guilty(&self, port: usize, side: usize) -> bool {
        let tells = |it: &Trial| {
            self.status(it) >= Status::Warn && self.has_passed(it.ends[1 - side], 1 - side)
        };
        !self.has_passed(port, side) && self.of(port, side).any(tells)
    }

    /// The trials of the same two ports, in the same direction.
    pub fn of_path(&self, ends: Pair) -> impl Iterator<Item = &Trial> {
        self.of(ends[0], 0).filter(move |it| it.ends == ends)
    }

    fn is_sound(&self, port: usize) -> bool {
        (0..2).all(|side| self.has_passed(port, side))
    }

    /// A port whose node has gone may be taken for one whose partner has, until a second partner shows which.
    fn is_lost(&self, port: usize) -> bool {
        let is_void = |it: &&Trial| self.status(it) == Status::Unknown;
        self.of(port, 0).filter(is_void).count() > 1 && !self.has_passed(port, 0) && self.rounds > 2
    }

    fn next_pairs(&self, rail: &[usize]) -> Vec<Pair> {
        let switch = |port: usize| &self.cluster.ports[port].switch;
        let by_switch = repeats::group(rail.iter().copied(), |&it| switch(it));
        let in_twos = |ports: &[usize]| ports.as_chunks().0.to_vec();
        match self.rounds {
            // Within each switch, as far as that goes.
            0 => {
                let odd = Vec::from_iter(
                    by_switch.iter().filter(|it| it.len() % 2 == 1).map(|it| it[it.len() - 1]),
                );
                by_switch.iter().chain([&odd]).flat_map(|it| in_twos(it)).collect()
            }
            // Across the switches, with all trunks loaded. Of an odd number, another port stays out.
            1 => {
                let all = &by_switch.concat()[rail.len() % 2..];
                all.iter().zip(&all[all.len() / 2..]).map(|(&one, &other)| [one, other]).collect()
            }
            _ => self.retries(rail),
        }
    }

    fn retries(&self, rail: &[usize]) -> Vec<Pair> {
        let (mut free, mut pairs) =
            (BTreeSet::from_iter(rail.iter().copied().filter(|&it| !self.is_lost(it))), Vec::new());
        let is_settled = |port| {
            (0..2).all(|side| {
                self.has_passed(port, side)
                    || self.is_guilty(port, side) && self.of(port, side).count() >= TRIES
            })
        };
        let sound = Vec::from_iter(rail.iter().copied().filter(|&it| self.is_sound(it)));
        for &suspect in rail.iter().filter(|&&it| !is_settled(it) && !self.is_lost(it)) {
            let is_new = |it: &usize| self.of_path([suspect, *it]).next().is_none();
            let is_near =
                |it: &usize| self.cluster.ports[*it].switch == self.cluster.ports[suspect].switch;
            let others = if sound.is_empty() { rail } else { &sound };
            let candidates =
                others.iter().copied().filter(|it| *it != suspect && free.contains(it));
            let partner = candidates.min_by_key(|it| (!is_near(it), !is_new(it)));
            // With nobody else to ask, more tries would say no more.
            let partner = partner.filter(|it| {
                self.of_path([suspect, *it]).count() < TRIES && free.contains(&suspect)
            });
            if let Some(partner) = partner {
                free.retain(|it| ![suspect, partner].contains(it));
                pairs.push([suspect, partner]);
            }
        }
        // Both ends can work, so the way between them is in doubt.
        for trial in
            sound.iter().flat_map(|&it| self.of(it, 0)).filter(|it| self.is_sound(it.ends[1]))
        {
            let tries = Vec::from_iter(self.of_path(trial.ends));
            let is_in_doubt = tries.len()
                < TRIES - usize::from(trial.measured.outcome.is_a_fault())
                && tries.iter().all(|it| self.status(it) >= Status::Warn);
            if is_in_doubt && trial.ends.iter().all(|it| free.contains(it)) {
                free.retain(|it| !trial.ends.contains(it));
                pairs.push(trial.ends);
            }
        }
        pairs
    }
}
