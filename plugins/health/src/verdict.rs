//! What one check has found.

use std::fmt::Display;

use probe_host_sdk::{
    Absence,
    output::{DeviceId, FindingId},
};

use crate::prelude::*;

pub const OLDER_SNAPSHOT: &str = "the snapshot is from a release that did not read this";

/// A check's findings. Those that are fine are summed up in one.
#[derive(Default)]
pub struct Verdict {
    check: &'static str,
    rule: &'static str,
    /// Such a tree holds only what someone chose to copy, so what it lacks says nothing of its node.
    is_of_a_saved_tree: bool,
    problems: Vec<Finding>,
    passed: Vec<(Subject, String)>,
    /// What kept it from judging, with whom it could not judge.
    obstacles: Vec<(Obstacle, Vec<Subject>)>,
    /// Other checks' obstacles that are problems here.
    explained: Vec<(Obstacle, FindingId)>,
    /// What nobody could check, as when a saved tree or an older snapshot lacks the fact.
    out_of_reach: Vec<(String, Vec<Subject>)>,
    skipped: Option<String>,
    /// Why a part of it does not apply. This says more than `skipped`.
    skipped_part: Option<String>,
    /// These four are for the ledger, as in [`Outcome`].
    pub has_run: bool,
    covered: Vec<Subject>,
    evidence: Vec<(String, u64)>,
    recoveries: Vec<(String, Option<PciAddress>)>,
}

/// A finished check. Its obstacles become findings once all checks have run, since checks share them.
pub struct Outcome {
    pub check: &'static str,
    pub rule: &'static str,
    pub findings: Vec<Finding>,
    pub obstacles: Vec<(Obstacle, Vec<Subject>)>,
    pub explained: Vec<(Obstacle, FindingId)>,
    pub has_judged_any: bool,
    /// False if it was left out.
    pub has_run: bool,
    /// Whom it has found well, and whom nobody could check.
    pub judged: Vec<Subject>,
    pub out_of_reach: Vec<Subject>,
    /// By a problem's subject, a number that rises when it happens again.
    pub evidence: Vec<(String, u64)>,
    /// The codes and devices of logged faults that a later record has ended.
    pub recoveries: Vec<(String, Option<PciAddress>)>,
}

/// A warning or a failure that is being worded.
#[must_use = "it counts only once it has its advice"]
pub struct Problem<'a>(Finding, &'a mut Vec<Finding>);

impl Problem<'_> {
    pub fn saw(mut self, observed: impl Display, expected: impl Display) -> Self {
        (self.0.observed, self.0.expected) = (observed.to_string(), expected.to_string());
        self
    }

    pub fn advise(self, advice: impl Display) {
        self.1.push(Finding { advice: advice.to_string(), ..self.0 });
    }
}

impl Verdict {
    pub fn new(check: &'static str, rule: &'static str, is_of_a_saved_tree: bool) -> Self {
        Self { check, rule, is_of_a_saved_tree, ..Self::default() }
    }

    pub fn ok(&mut self, subject: impl Into<Subject>, observed: impl Display) {
        self.passed.push((subject.into(), observed.to_string()));
    }

    /// `code` must stay when the words change. `status` is `Warn` or `Fail`, and is lowered for a subject that cannot fail.
    pub fn problem(&mut self, code: &str, status: Status, of: impl Into<Subject>) -> Problem<'_> {
        let subject = of.into();
        let status = if subject.can_fail { status } else { Status::Warn };
        let finding = finding(self.check, code, status, subject, Default::default());
        Problem(finding, &mut self.problems)
    }

    /// Says that it has looked at a subject that gets no finding, so that the subject's episodes can end.
    pub fn covers(&mut self, subject: impl Into<Subject>) {
        self.covered.push(subject.into());
    }

    /// Gives its latest problem a number that rises when that happens again.
    pub fn rests_on(&mut self, evidence: u64) {
        self.evidence.extend(self.problems.last().map(|it| (it.subject.clone(), evidence)));
    }

    pub fn has_recovered(&mut self, code: String, device: Option<PciAddress>) {
        self.recoveries.push((code, device));
    }

    pub fn has_problems(&self) -> bool {
        !self.problems.is_empty()
    }

    /// Says that its latest problem is this obstacle, which then needs no finding of its own.
    pub fn explains(&mut self, obstacle: Obstacle) {
        let Some(Finding { check, code, pci_addresses, .. }) = self.problems.last().cloned() else {
            return;
        };
        self.explained.push((
            obstacle,
            FindingId { check, code, pci_address: pci_addresses.into_iter().next() },
        ));
    }

    pub fn blocked(&mut self, subject: impl Into<Subject>, obstacle: Obstacle) {
        add_to(&mut self.obstacles, obstacle, subject.into());
    }

    pub fn unknown(&mut self, subject: impl Into<Subject>, cause: impl Display) {
        self.blocked(subject, Obstacle::new(cause));
    }

    /// For a fact that is not there, though no read went wrong.
    pub fn missing(&mut self, subject: impl Into<Subject>, cause: impl Display) {
        if self.is_of_a_saved_tree {
            self.out_of_reach(subject, cause);
        } else {
            self.unknown(subject, cause);
        }
    }

    pub fn out_of_reach(&mut self, subject: impl Into<Subject>, why: impl Display) {
        add_to(&mut self.out_of_reach, why.to_string(), subject.into());
    }

    /// For a source that did not answer in full.
    pub fn lost(&mut self, source: impl Into<Subject>, fault: &Fault) {
        if fault.cause == Cause::Off && self.is_of_a_saved_tree {
            self.out_of_reach(source, &fault.message);
        } else {
            self.blocked(source, fault.into());
        }
    }

    /// For an attribute that has no value, or an object that is not there.
    pub fn lacks<T>(&mut self, subject: impl Into<Subject>, object: Option<&Object>, key: Key<T>) {
        let name = key.name;
        match object.map(|object| object.absence(key)) {
            Some(Some(absence)) => self.absent(subject, name, absence),
            Some(None) => self.out_of_reach(subject, format!("{name}: {OLDER_SNAPSHOT}")),
            None => self.missing(subject, format!("{name}: the kernel gives no value")),
        }
    }

    pub fn absent(&mut self, subject: impl Into<Subject>, name: &str, absence: &Absence) {
        let cause = format!("{name}: {}", absence.detail);
        match absence.reason {
            // A tree that an ordinary user has saved has only the start of config space.
            Reason::Denied if self.is_of_a_saved_tree => self.out_of_reach(subject, cause),
            Reason::Denied => self.blocked(subject, Obstacle::denial(&absence.detail)),
            _ if absence.is_trouble() => self.unknown(subject, cause),
            _ => self.missing(subject, cause),
        }
    }

    /// For values that a rule looks at if the device has them. Gives whether no read of those went wrong.
    pub fn could_read(
        &mut self,
        subject: &Subject,
        object: Option<&Object>,
        keys: &[&str],
    ) -> bool {
        let mut attributes = object.iter().flat_map(|it| &it.attributes);
        let unread = attributes.find_map(|it| {
            let absence = it.value.as_ref().err().filter(|it| it.is_trouble())?;
            keys.contains(&&*it.key).then_some((&it.key, absence))
        });
        unread.inspect(|(key, absence)| self.absent(subject, key, absence)).is_none()
    }

    /// The objects that arrived. What may not have makes the check unknown.
    pub fn take(&mut self, answer: Answer) -> Vec<Object> {
        answer.fault.iter().for_each(|fault| self.lost("node", fault));
        answer.objects
    }

    /// The same for a kind that a snapshot may be too old to have.
    pub fn take_later(&mut self, answer: Answer) -> Vec<Object> {
        if answer.fault.as_ref().is_some_and(|it| it.cause == Cause::NotCaptured) {
            self.out_of_reach("node", OLDER_SNAPSHOT);
            return Vec::new();
        }
        self.take(answer)
    }

    /// The same for an answer that other checks share.
    pub fn share<'a>(&mut self, answer: &'a Answer) -> &'a [Object] {
        self.take_later(Answer { objects: Vec::new(), fault: answer.fault.clone() });
        &answer.objects
    }

    pub fn all_later(&mut self, kind: Kind) -> Vec<Object> {
        self.take_later(kind.all())
    }

    /// Why it does not apply, to be said if there is nothing else to say.
    pub fn skip(&mut self, why: impl Display) {
        self.skipped.get_or_insert(why.to_string());
    }

    /// Why it does not apply to one device, likewise.
    pub fn skip_part(&mut self, why: impl Display) {
        self.skipped_part.get_or_insert(why.to_string());
    }

    pub fn close(self) -> Outcome {
        let Self { check, rule, problems: mut findings, passed, obstacles, explained, .. } = self;
        let has_judged_any = !findings.is_empty() || !passed.is_empty();
        let plain = |code, status, subject, observed| {
            finding(check, code, status, subject, [observed, rule.into(), String::new()])
        };
        let (mut judged, mut observed): (Vec<_>, Vec<_>) = passed.into_iter().unzip();
        if findings.is_empty() && obstacles.is_empty() && !judged.is_empty() {
            observed.sort();
            observed.dedup();
            findings.push(plain("ok", Status::Ok, Subject::of_many(&judged), some_of(&observed)));
        }
        judged.extend(self.covered);
        let mut out_of_reach = Vec::new();
        for (why, subjects) in self.out_of_reach {
            findings.push(plain("out-of-reach", Status::Skip, Subject::of_many(&subjects), why));
            out_of_reach.extend(subjects);
        }
        if findings.is_empty() && obstacles.is_empty() {
            let why = self.skipped_part.or(self.skipped).unwrap_or("nothing to check".into());
            findings.push(plain("not-applicable", Status::Skip, "node".into(), why));
        }
        let Self { has_run, evidence, recoveries, .. } = self;
        Outcome {
            check,
            rule,
            findings,
            obstacles,
            explained,
            has_judged_any,
            has_run,
            judged,
            out_of_reach,
            evidence,
            recoveries,
        }
    }
}

fn add_to<T: PartialEq>(groups: &mut Vec<(T, Vec<Subject>)>, cause: T, subject: Subject) {
    match groups.iter_mut().find(|(known, _)| *known == cause) {
        Some((_, subjects)) if subjects.contains(&subject) => {}
        Some((_, subjects)) => subjects.push(subject),
        None => groups.push((cause, vec![subject])),
    }
}

/// `texts` are what was observed, what was expected, and the advice.
pub fn finding(
    check: &str,
    code: &str,
    status: Status,
    subject: Subject,
    texts: [String; 3],
) -> Finding {
    let ([observed, expected, advice], Subject { words, addresses, port, .. }) = (texts, subject);
    let pci_addresses =
        Vec::from_iter(BTreeSet::from_iter(addresses).iter().map(ToString::to_string));
    let with_port = |port| DeviceId {
        pci_address: pci_addresses.first().cloned(),
        port: Some(port),
        serial_number: None,
    };
    let (devices, blank) =
        (port.map(with_port).into_iter().collect(), Finding::new(check, code, status));
    Finding { subject: words, pci_addresses, devices, observed, expected, advice, ..blank }
}

/// `Skip` if nothing was checked.
pub fn worst_of(findings: &[Finding]) -> Status {
    findings.iter().map(|finding| finding.status).fold(Status::Skip, Status::max)
}
