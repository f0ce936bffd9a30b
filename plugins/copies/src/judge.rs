//! From the measurements to one finding for each GPU, or for a pair whose own link is at fault.

use std::collections::{BTreeMap, BTreeSet};

use probe_host_sdk::{
    actions::{HOST, Measurement, Outcome},
    output::{Finding, Status},
};
use site_profile::{Speeds, usual};

use crate::{NAME, machine::Gpu};

const RETURN: &str = "drain the node, run the maker's field diagnostics, and return the card";
const RESEAT: &str =
    "see `probe-host health`; if that finds nothing, reseat the card and its riser";

/// By source and target, the best measurement, unless one has gone wrong.
pub struct Paths<'a>(pub BTreeMap<[&'a str; 2], &'a Measurement>);

impl<'a> Paths<'a> {
    pub fn of(all: &'a [Measurement]) -> Self {
        let mut paths = BTreeMap::<_, &Measurement>::new();
        for it in all {
            let known = paths.entry([&*it.source, &*it.target]).or_insert(it);
            if it.outcome.is_a_fault() || !known.outcome.is_a_fault() && it.rate > known.rate {
                *known = it;
            }
        }
        Self(paths)
    }

    pub fn gpus(&self) -> BTreeSet<&'a str> {
        self.0.keys().flatten().copied().filter(|it| *it != HOST).collect()
    }

    fn rate(&self, ends: [&'a str; 2]) -> Option<f64> {
        self.0.get(&ends)?.rate
    }

    /// Those with a GPU at one end, and at the other the host or else a peer.
    fn at(&self, gpu: &str, with_host: bool) -> impl Iterator<Item = &'a Measurement> {
        self.0
            .iter()
            .filter(move |(ends, _)| ends.contains(&gpu) && ends.contains(&HOST) == with_host)
            .map(|it| *it.1)
    }

    fn faulty_partners(&self, gpu: &str) -> BTreeSet<&'a str> {
        let faults = self.at(gpu, false).filter(|it| it.outcome.is_a_fault());
        faults.map(|it| if it.source == gpu { &*it.target } else { &it.source }).collect()
    }

    /// A GPU that is known to be broken would only cost its partners time.
    pub fn is_worth_pairing(&self, gpu: &str) -> bool {
        self.at(gpu, true).all(|it| it.outcome == Outcome::Done)
            && self.faulty_partners(gpu).len() < 2
    }

    /// To its peers, or from them.
    fn peer_rates(&self, gpu: &str, is_source: bool) -> impl Iterator<Item = f64> {
        self.at(gpu, false)
            .filter(move |it| (it.source == gpu) == is_source)
            .filter_map(|it| it.rate)
    }
}

/// One of a GPU's rates, beside the usual one.
struct Figure {
    way: &'static str,
    rate: f64,
    usual: f64,
    is_with_host: bool,
    is_source: bool,
}

/// Peers are near or far by design, so a GPU's typical copy is compared with the others' typical copies.
fn figures<'a>(gpu: &'a Gpu, gpus: &'a [Gpu], paths: &Paths<'a>) -> Vec<Figure> {
    let ways = [
        ("from the host", true, false),
        ("to the host", true, true),
        ("to its peers", false, true),
        ("from its peers", false, false),
    ];
    let figure = |(way, is_with_host, is_source)| {
        let rate = |it: &'a Gpu| match is_with_host {
            true => paths.rate(if is_source { [&it.name, HOST] } else { [HOST, &it.name] }),
            false => usual(paths.peer_rates(&it.name, is_source)),
        };
        let is_like = |it: &&Gpu| {
            it.model == gpu.model
                && if is_with_host {
                    it.link_rate() == gpu.link_rate()
                } else {
                    it.surroundings == gpu.surroundings
                }
        };
        let like = Vec::from_iter(gpus.iter().filter(is_like).filter_map(rate));
        // Two GPUs share their one path, so neither can be blamed for it.
        (is_with_host || like.len() > 2).then_some(Figure {
            way,
            rate: rate(gpu)?,
            usual: usual(like)?,
            is_with_host,
            is_source,
        })
    };
    ways.into_iter().filter_map(figure).collect()
}

/// The pairs that are slower than each of the other GPUs' slowest, with that usual rate.
fn slow_pairs<'a>(
    gpus: &[Gpu],
    paths: &Paths<'a>,
    speeds: Speeds,
) -> Vec<([&'a str; 2], f64, f64)> {
    let slowest = |it: &Gpu| paths.at(&it.name, false).filter_map(|it| it.rate).reduce(f64::min);
    let judged = |(ends, it): (&[&'a str; 2], &&Measurement)| {
        let own = gpus.iter().find(|it| it.name == ends[0] && ends[1] != HOST)?;
        let like =
            gpus.iter().filter(|it| it.model == own.model && it.surroundings == own.surroundings);
        let like = Vec::from_iter(like.filter_map(slowest));
        let usual = usual(like.iter().copied()).filter(|_| like.len() > 2)?;
        (speeds.status(it.rate?, usual) > Status::Ok).then_some((*ends, it.rate?, usual))
    };
    paths.0.iter().filter_map(judged).collect()
}

/// Those to measure again before they count.
pub fn slow_paths(gpus: &[Gpu], paths: &Paths, speeds: Speeds) -> BTreeSet<[String; 2]> {
    let mut slow = BTreeSet::from_iter(
        slow_pairs(gpus, paths, speeds).into_iter().map(|it| it.0.map(String::from)),
    );
    for gpu in gpus {
        for figure in figures(gpu, gpus, paths)
            .into_iter()
            .filter(|it| speeds.status(it.rate, it.usual) > Status::Ok)
        {
            let own = paths
                .at(&gpu.name, figure.is_with_host)
                .filter(|it| (it.source == gpu.name) == figure.is_source && it.rate.is_some());
            slow.extend(own.map(|it| [it.source.clone(), it.target.clone()]));
        }
    }
    slow
}

pub fn shown(rate: f64) -> String {
    format!("{:.*}", if rate < 1e10 { 2 } else { 1 }, rate / 1e9)
}

fn finding(
    about: &[&Gpu],
    code: &str,
    status: Status,
    [observed, expected, advice]: [&str; 3],
) -> Finding {
    Finding {
        subject: Vec::from_iter(about.iter().map(|it| &*it.name)).join(" and "),
        pci_addresses: about.iter().filter_map(|it| Some(it.address?.to_string())).collect(),
        observed: observed.into(),
        expected: expected.into(),
        advice: advice.into(),
        ..Finding::new(NAME, code, status)
    }
}

fn of_outcome(about: &[&Gpu], it: &Measurement) -> Finding {
    let observed =
        format!("{} to {}: {}", it.source, it.target, it.detail.as_deref().unwrap_or_default());
    match it.outcome.is_a_fault() {
        true => finding(
            about,
            it.outcome.name(),
            Status::Fail,
            [&observed, "every copy complete and exact", RETURN],
        ),
        false => finding(
            about,
            "not-run",
            Status::Unknown,
            [&observed, "a copy that can be made", "see `probe-host health`"],
        ),
    }
}

/// Its gravest symptom gives the code and the advice, and the words are those of all.
fn of_gpu<'a>(gpu: &'a Gpu, gpus: &'a [Gpu], paths: &Paths<'a>, speeds: Speeds) -> Finding {
    let with_peers = paths
        .at(&gpu.name, false)
        .filter(|it| !it.outcome.is_a_fault() || paths.faulty_partners(&gpu.name).len() > 1);
    let broken = paths
        .at(&gpu.name, true)
        .chain(with_peers)
        .filter(|it| it.outcome.is_a_fault() || it.outcome == Outcome::NotRun);
    let mut symptoms =
        Vec::from_iter(broken.map(|it| of_outcome(&[gpu], it)).max_by_key(|it| it.status));
    let mut add =
        |code, status, texts: [&str; 3]| symptoms.push(finding(&[gpu], code, status, texts));

    let figures = figures(gpu, gpus, paths);
    let words = |it: &Figure| format!("{} GB/s {}", shown(it.rate), it.way);
    if let Some(it) = figures
        .iter()
        .min_by(|one, other| (one.rate / one.usual).total_cmp(&(other.rate / other.usual)))
    {
        add(
            "slow",
            speeds.status(it.rate, it.usual),
            [&words(it), &format!("{} GB/s, as on like GPUs", shown(it.usual)), RESEAT],
        );
    }
    let slowest = figures
        .iter()
        .filter(|it| it.is_with_host && speeds.status(it.rate, it.usual) == Status::Ok)
        .min_by(|one, other| one.rate.total_cmp(&other.rate));
    if let Some((it, (floor, status))) = slowest
        .zip(gpu.link_rate().map(|it| speeds.floor(it)))
        .filter(|(it, floor)| it.rate < floor.0)
    {
        let advice = "check the IOMMU, the NUMA settings and the firmware's PCIe settings";
        add(
            "under-floor",
            status,
            [&words(it), &format!("at least {} GB/s on its PCIe link", shown(floor)), advice],
        );
    }
    for link in gpu.under_load.links.iter().filter(|it| it.status() >= Status::Warn) {
        add(
            "slow-link",
            link.status(),
            [
                &format!("under load, the {link} runs at {}", link.current),
                &link.expected().to_string(),
                RESEAT,
            ],
        );
    }
    for (brake, observed) in &gpu.under_load.slowdowns {
        add(
            "throttled",
            Status::Warn,
            [&format!("under load: {observed}"), "no slowdown", brake.advice()],
        );
    }
    symptoms.retain(|it| it.status.is_a_problem());
    symptoms.sort_by_key(|it| std::cmp::Reverse(it.status));
    let observed = Vec::from_iter(symptoms.iter().map(|it| it.observed.clone())).join("; ");
    let fine = || {
        finding(
            &[gpu],
            "ok",
            Status::Ok,
            [&Vec::from_iter(figures.iter().map(words)).join(", "), "", ""],
        )
    };
    symptoms.into_iter().next().map_or_else(fine, |it| Finding { observed, ..it })
}

pub fn findings<'a>(gpus: &'a [Gpu], paths: &Paths<'a>, speeds: Speeds) -> Vec<Finding> {
    let mut all = Vec::from_iter(gpus.iter().map(|it| of_gpu(it, gpus, paths, speeds)));
    let are_any_slow = all.iter().any(|it| it.code == "slow");
    let faults =
        paths.0.iter().filter(|it| it.1.outcome.is_a_fault()).map(|(ends, it)| (*ends, Err(*it)));
    let slow = slow_pairs(gpus, paths, speeds)
        .into_iter()
        .filter(|_| !are_any_slow)
        .map(|(ends, rate, usual)| (ends, Ok((rate, usual))));
    let mut pairs = BTreeMap::new();
    for (ends, what) in faults.chain(slow) {
        let is_blameless = |gpu: &&Gpu| {
            ends.contains(&&*gpu.name)
                && all.iter().any(|it| it.subject == gpu.name && it.status < Status::Fail)
        };
        let pair @ [one, other] = &Vec::from_iter(gpus.iter().filter(is_blameless))[..] else {
            continue;
        };
        pairs.entry([&one.name, &other.name]).or_insert_with(|| match what {
            Err(fault) => of_outcome(pair, fault),
            Ok((rate, usual)) => {
                let (observed, expected) = (
                    format!("{} GB/s between them", shown(rate)),
                    format!("{} GB/s, as between like GPUs", shown(usual)),
                );
                finding(
                    pair,
                    "slow-pair",
                    speeds.status(rate, usual),
                    [&observed, &expected, "see `probe-host health --only gpu-links,acs`"],
                )
            }
        });
    }
    all.retain(|it| {
        it.status != Status::Ok || !pairs.keys().flatten().any(|name| **name == it.subject)
    });
    all.into_iter().chain(pairs.into_values()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Eight GPUs in two groups, between which copies are slow by design. `change` is given each path.
    fn problems(change: impl Fn(&mut Measurement)) -> String {
        let gpus = Vec::from_iter((0..8).map(|it| Gpu { name: it.to_string(), ..Gpu::default() }));
        let names = Vec::from_iter(gpus.iter().map(|it| &*it.name).chain([HOST]));
        let mut all = Vec::new();
        for (&source, &target) in names
            .iter()
            .flat_map(|one| names.iter().map(move |other| (one, other)))
            .filter(|it| it.0 != it.1)
        {
            let rate =
                Some(if (source < "4") == (target < "4") || [source, target].contains(&HOST) {
                    50e9
                } else {
                    20e9
                });
            all.push(Measurement {
                source: source.into(),
                target: target.into(),
                rate,
                ..Measurement::default()
            });
        }
        all.iter_mut().for_each(change);
        let found = findings(&gpus, &Paths::of(&all), Speeds::default())
            .into_iter()
            .filter(|it| it.status != Status::Ok);
        Vec::from_iter(found.map(|it| format!("{} {} {}", it.status, it.code, it.subject)))
            .join(", ")
    }

    fn slowing(share: f64, is_it: impl Fn(&str, &str) -> bool) -> String {
        problems(|it| {
            it.rate =
                it.rate.map(|rate| if is_it(&it.source, &it.target) { rate * share } else { rate })
        })
    }

    #[test]
    fn one_slow_gpu_or_link_is_one_finding() {
        assert_eq!(slowing(0.95, |source, _| source == "3"), "");
        assert_eq!(slowing(0.8, |source, _| source == "3"), "warn slow 3");
        assert_eq!(slowing(0.5, |source, target| target == "3" && source != HOST), "fail slow 3");
        assert_eq!(
            slowing(0.2, |source, target| [source, target] == ["1", "2"]),
            "fail slow-pair 1 and 2"
        );
    }

    #[test]
    fn wrong_data_between_peers_is_blamed_on_the_gpu_that_the_pairs_share() {
        let corrupting = |partners: &[&str]| {
            problems(|it| {
                if it.source == "3" && partners.contains(&&*it.target) {
                    (it.outcome, it.rate) = (Outcome::WrongData, None);
                }
            })
        };
        assert_eq!(corrupting(&["5"]), "fail wrong-data 3 and 5");
        assert_eq!(corrupting(&["5", "6"]), "fail wrong-data 3");
    }
}
