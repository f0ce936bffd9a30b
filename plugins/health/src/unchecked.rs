//! What could be checked and was not. One cause gives one finding, which names the checks that it cost.

use std::fmt::Display;

use probe_host_sdk::{Diagnosis, FaultCode};

use crate::prelude::*;

/// What keeps a check from judging something.
#[derive(Clone, PartialEq)]
pub struct Obstacle {
    pub cause: String,
    advice: String,
    code: &'static str,
}

impl Obstacle {
    pub fn new(cause: impl Display) -> Self {
        let advice = "fix the cause, or leave the check out with --skip".into();
        Self { cause: cause.to_string(), advice, code: "no-evidence" }
    }

    pub fn denial(cause: &str) -> Self {
        Self { code: Cause::Denied.name(), ..Self::new(cause).advising("run as root") }
    }

    pub fn advising(self, advice: impl Display) -> Self {
        Self { advice: advice.to_string(), ..self }
    }
}

impl From<&Fault> for Obstacle {
    fn from(fault: &Fault) -> Self {
        let Diagnosis { symptom, advice } = fault.diagnosis();
        let plain = Self {
            code: fault.code().map_or(fault.cause.name(), FaultCode::name),
            ..Self::new(symptom)
        };
        advice.into_iter().fold(plain, Self::advising)
    }
}

/// A check, one of its obstacles, and whom it could not judge for that.
struct Loss<'a> {
    place: usize,
    outcome: &'a Outcome,
    obstacle: &'a Obstacle,
    subjects: &'a [Subject],
}

/// All the checks' findings, in the checks' order.
pub fn findings(outcomes: &[Outcome]) -> Vec<Finding> {
    let losses = outcomes.iter().enumerate().flat_map(|(place, outcome)| {
        let loss = move |(obstacle, subjects)| Loss { place, outcome, obstacle, subjects };
        outcome.obstacles.iter().map(|(obstacle, subjects)| (obstacle, &**subjects)).map(loss)
    });
    let mut by_check = Vec::from_iter(outcomes.iter().map(|it| it.findings.clone()));
    let mut unexplained = Vec::new();
    for loss in losses {
        let (Outcome { check, rule, .. }, cause) = (loss.outcome, &loss.obstacle.cause);
        let mut explained = outcomes.iter().flat_map(|it| &it.explained);
        match explained.find(|it| it.0 == *loss.obstacle).map(|it| &it.1) {
            Some(other) if other.check == *check => {}
            Some(other) => {
                let texts = [format!("{cause}; see {}", other.check), (*rule).into(), "".into()];
                let subject = Subject::of_many(loss.subjects);
                let skip = verdict::finding(check, "consequence", Status::Skip, subject, texts);
                by_check[loss.place].push(Finding { cause: Some(other.clone()), ..skip });
            }
            None => unexplained.push(loss),
        }
    }
    // All denials are one finding, since they mostly have one cure.
    let cause =
        |it: &Loss| (it.obstacle.code != Cause::Denied.name()).then(|| it.obstacle.cause.clone());
    for alike in repeats::group(unexplained, cause) {
        // It stands under a check that has lost everything, if one has.
        let own =
            alike.iter().find(|it| !it.outcome.has_judged_any).unwrap_or(&alike[alike.len() - 1]);
        by_check[own.place].push(unknown(own.outcome, &alike));
    }
    by_check.concat()
}

fn unknown(Outcome { check, rule, .. }: &Outcome, losses: &[Loss]) -> Finding {
    let checks = distinct(losses.iter().map(|it| it.outcome.check));
    let causes = repeats::fold(distinct(losses.iter().map(|it| &*it.obstacle.cause)));
    let (observed, expected) = match checks.len() {
        1 => (some_of(&causes), (*rule).into()),
        _ => (
            format!("{}; not checked: {}", some_of(&causes), checks.join(", ")),
            "every check can be made".into(),
        ),
    };
    let all = distinct(losses.iter().map(|it| &*it.obstacle.advice));
    let says_more = |it: &&&str| !all.iter().any(|other| other != *it && other.starts_with(**it));
    let advice = Vec::from_iter(all.iter().filter(says_more).copied()).join("; ");
    let subjects = distinct(losses.iter().flat_map(|it| it.subjects));
    let subject = Subject::of_many(&Vec::from_iter(subjects.into_iter().cloned()));
    verdict::finding(
        check,
        losses[0].obstacle.code,
        Status::Unknown,
        subject,
        [observed, expected, advice],
    )
}

/// For a profile, or a check's name, that is not there to be applied.
pub fn unapplied(why: &str) -> Finding {
    let texts = [why, "all that is named is installed", "install its bundle, or correct the name"];
    verdict::finding(
        "profile",
        "not-installed",
        Status::Unknown,
        "the site's settings".into(),
        texts.map(Into::into),
    )
}

/// In the order of their first sight.
fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    items.for_each(|it| seen.extend((!seen.contains(&it)).then_some(it)));
    seen
}
