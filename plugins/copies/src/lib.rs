//! Copies to, from and between the GPUs, and names the one that is slow or corrupts.

mod judge;
mod machine;
mod matrix;

use probe_host_sdk::{
    Failure,
    actions::{self, HOST, Measurement, Outcome},
    output::{self, Finding, Status},
    text,
};
use serde::Serialize;
use site_profile::Speeds;

use self::{
    judge::Paths,
    machine::{Gpu, Machine},
};

probe_host_sdk::report!(run);

const NAME: &str = "copies";
const LEAST_BYTES: u64 = 8 << 20;
const MOST_BYTES: u64 = 64 << 20;
/// In seconds. One copy should take about this long.
const COPY_TIME: f64 = 0.01;
/// In milliseconds. The GPU's link and slowdowns are read during the first.
const UNDER_LOAD: u32 = 800;
const PASSES: u32 = 50;
const RETRY: u32 = 300;
const RETRIES: usize = 2;
/// Of each GPU. A node of partitions has thousands of pairs.
const MOST_PARTNERS: usize = 15;

#[derive(Serialize)]
struct Summary<'a> {
    status: Status,
    measurements: &'a [Measurement],
}

fn run() -> Result<u8, Failure> {
    let (measurements, findings) = match actions::replayed(NAME)? {
        Some(stored) => stored,
        None => test()?,
    };
    let (status, paths) = (
        findings.iter().map(|it| it.status).max().unwrap_or(Status::Skip),
        Paths::of(&measurements),
    );
    findings.iter().for_each(output::finding);
    if !output::wants_text() && !measurements.is_empty() {
        output::table(&matrix::table(&paths));
    }
    output::document(&Summary { status, measurements: &measurements }, |_| {
        let others = findings.iter().filter(|it| it.status != Status::Ok).map(text::finding);
        let verdict = match (
            findings.iter().filter(|it| it.status == Status::Ok).count(),
            paths.gpus().len(),
        ) {
            (_, 0) => "no GPU was tested".into(),
            (passed, tested) => format!("{passed} of {tested} GPUs passed"),
        };
        format!("{}{}{status}: {verdict}\n", matrix::text(&paths), String::from_iter(others))
    });
    Ok(status.exit_status())
}

fn test() -> Result<(Vec<Measurement>, Vec<Finding>), Failure> {
    let ((speeds, ignored), machine) = (site_profile::read_speeds()?, Machine::ask());
    actions::progress("starting the GPUs' runtimes");
    let (mut gpus, mut findings) = machine.gpus(actions::gpus()?, &ignored);
    let all = measure(&mut gpus, &machine, speeds)?;
    for finding in judge::findings(&gpus, &Paths::of(&all), speeds) {
        let about =
            gpus.iter().filter(|it| finding.subject.split(" and ").any(|name| name == it.name));
        about.for_each(|it| actions::conclude(&it.name, &finding));
        findings.push(finding);
    }
    findings.sort_by_key(|it| std::cmp::Reverse(it.status));
    Ok((all, findings))
}

fn measure(
    gpus: &mut [Gpu],
    machine: &Machine,
    speeds: Speeds,
) -> Result<Vec<Measurement>, Failure> {
    let mut all = Vec::new();
    let copy = |source: &str, target: &str, bytes, time| {
        actions::progress(&format!("{source} to {target}"));
        actions::copy(source, target, bytes, time)
    };
    // This warms each GPU up, and shows how large a copy should be.
    let first = gpus
        .iter()
        .map(|it| copy(HOST, &it.name, LEAST_BYTES, 0))
        .collect::<Result<Vec<_>, _>>()?;
    let usual = site_profile::usual(first.iter().filter_map(|it| it.rate)).unwrap_or_default();
    let bytes = ((usual * COPY_TIME) as u64).next_power_of_two().clamp(LEAST_BYTES, MOST_BYTES);

    for (gpu, first) in gpus.iter_mut().zip(first) {
        if first.outcome != Outcome::Done {
            all.push(first);
            continue;
        }
        let back = copy(&gpu.name, HOST, bytes, PASSES)?;
        let (there, seen) =
            actions::copy_and_look(HOST, &gpu.name, bytes, UNDER_LOAD, || machine.look_at(gpu))?;
        gpu.under_load = seen.unwrap_or_default();
        all.extend([there, back]);
    }
    for step in 1..gpus.len().min(MOST_PARTNERS + 1) {
        for (place, source) in gpus.iter().enumerate() {
            let (ends, paths) =
                ([&*source.name, &gpus[(place + step) % gpus.len()].name], Paths::of(&all));
            if ends.iter().all(|it| paths.is_worth_pairing(it)) {
                all.push(copy(ends[0], ends[1], bytes, PASSES)?);
            }
        }
    }
    for _ in 0..RETRIES {
        for [source, target] in judge::slow_paths(gpus, &Paths::of(&all), speeds) {
            all.push(copy(&source, &target, bytes, RETRY)?);
        }
    }
    Ok(all)
}
