//! What one check has found.

use std::{collections::BTreeSet, fmt::Display};

use probe_host_sdk::{
    Answer, Key, Object, Reason,
    output::{Finding, Status},
};

use crate::subject::{Subject, some_of};

const NOT_KNOWN: &str = "the kernel gives no value";

/// A check's findings. Those that are fine, or unknown for one cause, are summed up in one.
pub struct Verdict {
    check: &'static str,
    rule: &'static str,
    problems: Vec<Finding>,
    /// Each cause, and the subjects that it kept from being judged.
    unknowns: Vec<(String, Vec<Subject>)>,
    /// The causes that root would not meet.
    denials: Vec<String>,
    passed: Vec<(Subject, String)>,
    skipped: Option<String>,
    /// Why a part of it was not judged. This says more than `skipped`.
    skipped_part: Option<String>,
}

impl Verdict {
    pub fn new(check: &'static str, rule: &'static str) -> Self {
        let (problems, unknowns, denials, passed) = Default::default();
        Self { check, rule, problems, unknowns, denials, passed, skipped: None, skipped_part: None }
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
        let status = if subject.stake.can_fail { status } else { Status::Warn };
        self.problems.push(finding(self.check, status, subject, texts));
    }

    pub fn has_problems(&self) -> bool {
        !self.problems.is_empty()
    }

    pub fn unknown(&mut self, subject: impl Into<Subject>, cause: impl Display) {
        let (subject, cause) = (subject.into(), cause.to_string());
        if !subject.stake.can_be_unknown {
            return self.skip_part(cause);
        }
        match self.unknowns.iter_mut().find(|(known, _)| *known == cause) {
            Some((_, subjects)) if subjects.contains(&subject) => {}
            Some((_, subjects)) => subjects.push(subject),
            None => self.unknowns.push((cause, vec![subject])),
        }
    }

    /// For an attribute that has no value, or an object that is not there.
    pub fn lacks<T>(&mut self, subject: impl Into<Subject>, object: Option<&Object>, key: Key<T>) {
        let (name, absence) = (key.name, object.and_then(|object| object.absence(key)));
        let cause = format!("{name}: {}", absence.map_or(NOT_KNOWN, |it| &it.detail));
        self.denials
            .extend(absence.filter(|it| it.reason == Reason::Denied).map(|_| cause.clone()));
        self.unknown(subject, cause);
    }

    /// The objects that arrived. What may not have makes the check unknown.
    pub fn take(&mut self, answer: Answer) -> Vec<Object> {
        answer.fault.into_iter().for_each(|fault| self.unknown("node", fault.message));
        answer.objects
    }

    /// Why it does not apply, to be said if there is nothing else to say.
    pub fn skip(&mut self, why: impl Display) {
        self.skipped.get_or_insert(why.to_string());
    }

    /// Why it does not apply to one device, likewise.
    pub fn skip_part(&mut self, why: impl Display) {
        self.skipped_part.get_or_insert(why.to_string());
    }

    /// What could not be judged gets the status `if_lacking`: `Unknown`, or `Skip`.
    pub fn findings(self, if_lacking: Status) -> Vec<Finding> {
        let Self { check, rule, mut problems, unknowns, denials, passed, skipped, skipped_part } =
            self;
        let finding = |status, subject, observed, advice: &str| {
            finding(check, status, subject, [observed, rule.into(), advice.into()])
        };
        let lacking = Vec::from_iter(unknowns.into_iter().map(|(cause, subjects)| {
            let advice = match if_lacking {
                _ if denials.contains(&cause) => "run it as root",
                Status::Unknown => "fix the cause, or leave the check out with --skip",
                _ => "",
            };
            finding(if_lacking, Subject::of_many(&subjects), cause, advice)
        }));
        let is_fine = problems.is_empty() && (lacking.is_empty() || if_lacking == Status::Skip);
        if is_fine && !passed.is_empty() {
            let (subjects, mut observed): (Vec<_>, Vec<_>) = passed.into_iter().unzip();
            observed.sort();
            observed.dedup();
            problems.push(finding(Status::Ok, Subject::of_many(&subjects), some_of(&observed), ""));
        }
        problems.extend(lacking);
        if problems.is_empty() {
            let why = skipped_part.or(skipped).unwrap_or("nothing to check".into());
            problems.push(finding(Status::Skip, "node".into(), why, ""));
        }
        problems
    }
}

fn finding(check: &str, status: Status, subject: Subject, texts: [String; 3]) -> Finding {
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
