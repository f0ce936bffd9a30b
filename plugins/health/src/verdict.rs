//! What one check has found.

use std::{collections::BTreeSet, fmt::Display};

use probe_host_sdk::{
    Absence, Answer, Cause, Fault, Key, Kind, Object, Reason,
    output::{Finding, Status},
};

use crate::{
    subject::{Subject, some_of},
    unchecked::Obstacle,
};

pub const OLDER_SNAPSHOT: &str = "the snapshot is from a release that did not read this";

/// A check's findings. Those that are fine are summed up in one.
pub struct Verdict {
    check: &'static str,
    rule: &'static str,
    /// Such a tree holds only what someone chose to copy, so what it lacks says nothing of its node.
    is_of_a_saved_tree: bool,
    problems: Vec<Finding>,
    passed: Vec<(Subject, String)>,
    /// What kept it from judging, with whom it could not judge.
    obstacles: Vec<(Obstacle, Vec<Subject>)>,
    /// The causes of other checks' obstacles that are problems here.
    explained: Vec<String>,
    /// What nobody could check, as when a saved tree or an older snapshot lacks the fact.
    out_of_reach: Vec<(String, Vec<Subject>)>,
    skipped: Option<String>,
    /// Why a part of it does not apply. This says more than `skipped`.
    skipped_part: Option<String>,
}

/// A finished check. Its obstacles become findings once all checks have run, since checks share them.
pub struct Outcome {
    pub check: &'static str,
    pub rule: &'static str,
    pub findings: Vec<Finding>,
    pub obstacles: Vec<(Obstacle, Vec<Subject>)>,
    pub explained: Vec<String>,
    pub has_judged_any: bool,
}

impl Verdict {
    pub fn new(check: &'static str, rule: &'static str, is_of_a_saved_tree: bool) -> Self {
        let (problems, passed, obstacles, explained, out_of_reach, skipped, skipped_part) =
            Default::default();
        Self {
            check,
            rule,
            is_of_a_saved_tree,
            problems,
            passed,
            obstacles,
            explained,
            out_of_reach,
            skipped,
            skipped_part,
        }
    }

    pub fn ok(&mut self, subject: impl Into<Subject>, observed: impl Display) {
        self.passed.push((subject.into(), observed.to_string()));
    }

    /// `status` is `Warn` or `Fail`, and is lowered for a subject that cannot fail.
    pub fn problem(
        &mut self,
        status: Status,
        subject: impl Into<Subject>,
        observed: impl Display,
        expected: impl Display,
        advice: impl Display,
    ) {
        let texts = [observed.to_string(), expected.to_string(), advice.to_string()];
        let subject = subject.into();
        let status = if subject.can_fail { status } else { Status::Warn };
        self.problems.push(finding(self.check, status, subject, texts));
    }

    pub fn has_problems(&self) -> bool {
        !self.problems.is_empty()
    }

    /// Says that one of its problems is this obstacle, which then needs no finding of its own.
    pub fn explains(&mut self, obstacle: Obstacle) {
        self.explained.push(obstacle.cause);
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
        let plain = |status, subject, observed| {
            finding(check, status, subject, [observed, rule.into(), String::new()])
        };
        if findings.is_empty() && obstacles.is_empty() && !passed.is_empty() {
            let (subjects, mut observed): (Vec<_>, Vec<_>) = passed.into_iter().unzip();
            observed.sort();
            observed.dedup();
            findings.push(plain(Status::Ok, Subject::of_many(&subjects), some_of(&observed)));
        }
        let out_of_reach = self.out_of_reach.into_iter();
        findings
            .extend(out_of_reach.map(|(why, of)| plain(Status::Skip, Subject::of_many(&of), why)));
        if findings.is_empty() && obstacles.is_empty() {
            let why = self.skipped_part.or(self.skipped).unwrap_or("nothing to check".into());
            findings.push(plain(Status::Skip, "node".into(), why));
        }
        Outcome { check, rule, findings, obstacles, explained, has_judged_any }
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
pub fn finding(check: &str, status: Status, subject: Subject, texts: [String; 3]) -> Finding {
    let [observed, expected, advice] = texts;
    let addresses = BTreeSet::from_iter(subject.addresses);
    let pci_addresses = addresses.iter().map(ToString::to_string).collect();
    Finding {
        check: check.into(),
        status,
        subject: subject.words,
        pci_addresses,
        observed,
        expected,
        advice,
    }
}

/// `Skip` if nothing was checked.
pub fn worst_of(findings: &[Finding]) -> Status {
    let statuses = findings.iter().map(|finding| finding.status);
    statuses.max_by_key(|status| status.severity()).unwrap_or(Status::Skip)
}
