//! The verdict and its causes, for monitoring.

use probe_host_sdk::{catalogue::system::bundle, metrics::Labels};

use crate::{devices::address_of, prelude::*};

pub fn add(verdict: Status, findings: &[Finding], outcomes: &[Outcome]) {
    let help = "The verdict: 0 ok, 1 warn, 2 fail, 3 unknown.";
    Labels::default().gauge("status", help, Some(verdict.exit_status().into()));
    let time = clock::KIND.all().objects.pop().and_then(|it| it.get(clock::TIME));
    Labels::default().gauge("timestamp_seconds", "When the node was read.", time.map(f64::floor));

    let mut problems = BTreeSet::new();
    for finding in findings.iter().filter(|it| it.status >= Status::Warn) {
        let mut devices = Vec::from_iter(finding.devices.iter().filter_map(address_of).map(Some));
        devices.extend(devices.is_empty().then_some(None));
        problems.extend(
            devices
                .into_iter()
                .map(|device| (&finding.check, finding.status, device, &finding.subject)),
        );
    }
    for (check, status, device, subject) in problems {
        let labels = Labels::default().with("check", Some(check)).with("status", Some(status));
        let labels = labels.with("pci_address", device).with("subject", Some(subject));
        labels.gauge(
            "problem",
            "A warning or a failure, for each device that it is about.",
            Some(1.0),
        );
    }
    add_unchecked(findings, outcomes);
    for it in bundle::KIND.all().objects {
        let labels = Labels::default()
            .with("bundle", it.get(bundle::NAME))
            .with("version", it.get(bundle::VERSION));
        let help = "A bundle that the node has: 1 if it may be used, and 0 if it is refused.";
        labels.with("vendor", it.get(bundle::VENDOR)).amount(
            "bundle",
            help,
            it.get(bundle::IS_USABLE).map(Into::into),
        );
    }
}

/// A finding can stand for several checks, so the findings alone do not say which were lost.
fn add_unchecked(findings: &[Finding], outcomes: &[Outcome]) {
    let ours = outcomes.iter().flat_map(|outcome| {
        let subjects = outcome.obstacles.iter().flat_map(|(_, subjects)| subjects);
        subjects.map(|it| (outcome.check, &*it.words))
    });
    let is_anothers = |it: &&Finding| outcomes.iter().all(|ours| ours.check != it.check);
    let others = findings.iter().filter(|it| it.status == Status::Unknown).filter(is_anothers);
    let others = others.map(|it| (&*it.check, &*it.subject));
    for (check, subject) in BTreeSet::from_iter(ours.chain(others)) {
        let labels = Labels::default().with("check", Some(check)).with("subject", Some(subject));
        labels.gauge("unchecked", "Something that a check could not judge.", Some(1.0));
    }
}
