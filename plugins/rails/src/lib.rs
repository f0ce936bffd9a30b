//! Sends between the nodes' rails, and names the port, switch or trunk that is slow or corrupts.

mod blame;
mod layout;
mod ports;
mod rounds;
#[cfg(test)]
mod simulation;

use probe_host_sdk::{
    Failure,
    actions::{self, Flow, Measurement, Outcome},
    folder,
    output::{self, Finding, Status},
};
use serde::Serialize;

use self::{blame::Found, ports::Cluster, rounds::Trials};

probe_host_sdk::report!(run);

const NAME: &str = "rails";
const MESSAGE_BYTES: u64 = 1 << 20;
/// Of each direction, after its warm-up.
const MILLISECONDS: u32 = 1000;

#[derive(Serialize)]
struct Summary<'a> {
    status: Status,
    rounds: Option<usize>,
    measurements: &'a [Measurement],
}

fn run() -> Result<u8, Failure> {
    if let Some((measurements, findings)) = actions::replayed(NAME)? {
        return Ok(show(&measurements, &findings, None).exit_status());
    }
    let (speeds, ignored) = site_profile::read_speeds()?;
    actions::progress("opening the ports");
    let own = ports::own(&ignored)?;
    let party = actions::meet()?;
    // All nodes must make one plan, so they go by the first one's profile.
    let notes = actions::share(&(speeds, own))?;
    let speeds = notes.iter().flatten().next().map_or(speeds, |it| it.0);
    let cluster = Cluster::of(party.nodes, notes.into_iter().map(|it| Some(it?.1)).collect());

    let trials = Trials::run(&cluster, speeds, |round, pairs| {
        actions::progress(&format!("round {round}: {} pairs", pairs.len()));
        let end = |port: usize| (cluster.ports[port].node as u32, cluster.ports[port].name.clone());
        let flows =
            Vec::from_iter(pairs.iter().map(|it| Flow { source: end(it[0]), target: end(it[1]) }));
        actions::transfer(&flows, MESSAGE_BYTES, MILLISECONDS)
    })?;
    let present = actions::share(&true)?;

    let mut found = blame::all(&cluster, &trials, |names| folder::names_as_a_list(names));
    for (code, observed, had_come) in
        [("absent", "it never came", false), ("died", "it stopped during the test", true)]
    {
        let gone = (0..cluster.nodes.len())
            .filter(|&it| present[it].is_none() && cluster.has_come[it] == had_come);
        let subject = folder::names_as_a_list(gone.map(|it| &*cluster.nodes[it]));
        let texts = [
            observed,
            "every node of the list",
            "see whether the node is up, and can write the folder",
        ];
        found.extend(
            (!subject.is_empty()).then(|| Found::new(code, Status::Unknown, subject, texts)),
        );
    }
    found.sort_by_key(|it| std::cmp::Reverse(it.finding.status));

    let is_here = |port: &&usize| cluster.ports[**port].node == party.place as usize;
    for it in found.iter().rev().filter(|it| it.is_the_ports_own) {
        it.ports
            .iter()
            .filter(is_here)
            .for_each(|&port| actions::conclude(&cluster.ports[port].name, &it.finding));
    }
    let measurements = Vec::from_iter(
        trials.all.iter().map(|it| it.measured.clone()).filter(|it| it.outcome != Outcome::Absent),
    );
    let findings = Vec::from_iter(found.iter().map(|it| it.finding.clone()));
    let status = show(&measurements, &findings, Some(trials.rounds));
    // The first node speaks for all, and each of the others for itself.
    let is_first = present.iter().position(Option::is_some) == Some(party.place as usize);
    let own = found
        .iter()
        .filter(|it| it.ports.iter().any(|it| is_here(&it)))
        .map(|it| it.finding.status)
        .max();
    Ok(if is_first { status } else { own.unwrap_or(Status::Skip) }.exit_status())
}

fn show(measurements: &[Measurement], findings: &[Finding], rounds: Option<usize>) -> Status {
    let status = findings.iter().map(|it| it.status).max().unwrap_or(Status::Skip);
    findings.iter().for_each(output::finding);
    if !output::wants_text() && !measurements.is_empty() {
        output::table(&layout::table(measurements));
    }
    output::document(&Summary { status, rounds, measurements }, |it| layout::text(it, findings));
    status
}
