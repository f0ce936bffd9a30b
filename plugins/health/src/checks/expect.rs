//! Checks the [`[[expect]]` rules](profiles.md#expecting-any-fact) of the profile.
//!
//! **Fails** if a rule is not met, unless the rule sets another `severity`.
//!
//! **Is unknown** if a value cannot be read, if no installed plugin reads the rule's kind, or if a rule with no `count`
//! selects no object.
//!
//! **Ignores** the devices in the profile's `ignore` list. Those devices still count towards a `count`.
//!
//! **Codes:** the rule's kind and key, such as `netdev.mtu`. A rule with no key has only its kind.

use probe_host_sdk::{Class, Value, facts, reads, value::Text};

use super::device_count::hidden_by_exclude;
use crate::{
    exclusions::Card,
    expectation::{Expectation, Terms},
    prelude::*,
    wanted::Wanted,
};

pub const CHECK: Check = Check::new("expect", "every fact as the profile's [[expect]] says", judge);

const OWN_NAME: Key<Text> = Key::new("name");

/// The objects that an expectation selects.
#[derive(Default)]
struct Sorted<'a> {
    meeting: Vec<&'a Object>,
    failing: Vec<&'a Object>,
    /// Each with why it cannot be judged.
    unsure: Vec<(&'a Object, String)>,
}

fn judge(node: &Node, verdict: &mut Verdict) {
    verdict.skip("the profile has no [[expect]]");
    // A rule that the profile no longer has is met.
    verdict.covers("node");
    for Expectation { terms, why_unknown } in &node.profile.expect {
        let status = terms.severity.map_or(Fail, |it| it.0);
        if status == Status::Skip {
            verdict.skip_part("the profile leaves it out");
            continue;
        }
        if let Some(why) = why_unknown {
            let advice = "install the plugin that reads that kind, or correct the profile";
            verdict.blocked(terms.kind(), Obstacle::new(why).advising(advice));
            continue;
        }
        let Answer { objects, fault } = facts::all(terms.kind());
        let terms = &without_identities(terms.clone(), &objects);
        let sorted = sort(terms, &objects);
        match (&terms.count, &fault) {
            (Some(count), None) => judge_count(terms, count, status, &sorted, node, verdict),
            (Some(_), Some(_)) => {}
            (None, _) => judge_each(terms, status, sorted, fault.is_none(), node, verdict),
        }
        match fault {
            Some(fault) if fault.cause == Cause::NotCaptured => {
                verdict.out_of_reach(&*selected(terms), fault.message)
            }
            Some(fault) => verdict.lost(&*selected(terms), &fault),
            None => {}
        }
    }
}

/// Redaction knows only the identities that the node has, so it could not hide one that the profile expects in vain.
fn without_identities(mut terms: Terms, objects: &[Object]) -> Terms {
    let attributes = || objects.iter().flat_map(|it| &it.attributes);
    let is_an_identity = |key: &str| {
        key.contains("serial")
            || attributes().any(|it| it.key == key && it.class == Class::Identity)
    };
    let all = terms.selection.iter_mut().chain(terms.key.as_ref().zip(terms.value.as_mut()));
    all.filter(|(key, _)| is_an_identity(key)).for_each(|(_, wanted)| wanted.withhold());
    terms
}

fn sort<'a>(terms: &Terms, objects: &'a [Object]) -> Sorted<'a> {
    let mut sorted = Sorted::default();
    for object in objects {
        // An object that simply has no such key is not selected.
        let selects = |(key, wanted): (&String, &Wanted)| {
            let is_unread = object
                .attributes
                .iter()
                .any(|it| it.key == *key && it.value.as_ref().is_err_and(|it| it.is_trouble()));
            meets(object, key, wanted).or_else(|why| if is_unread { Err(why) } else { Ok(false) })
        };
        let selections = Vec::from_iter(terms.selection.iter().map(selects));
        if selections.contains(&Ok(false)) {
            continue;
        }
        let value = || {
            terms
                .key
                .as_ref()
                .zip(terms.value.as_ref())
                .map_or(Ok(true), |(key, wanted)| meets(object, key, wanted))
        };
        match selections.into_iter().find(Result::is_err).unwrap_or_else(value) {
            Ok(true) => sorted.meeting.push(object),
            Ok(false) => sorted.failing.push(object),
            Err(why) => sorted.unsure.push((object, why)),
        }
    }
    sorted
}

/// The error says why that is not known.
fn meets(object: &Object, key: &str, wanted: &Wanted) -> Result<bool, String> {
    match object.attributes.iter().find(|it| it.key == key).map(|it| &it.value) {
        Some(Ok(value)) => wanted
            .is_met_by(value)
            .ok_or_else(|| format!("{key}: {} cannot be compared with {wanted}", shown(value))),
        Some(Err(absence)) => Err(format!("{key}: {}", absence.detail)),
        None => Err(format!("{key}: the driver does not provide it")),
    }
}

fn judge_each(
    terms: &Terms,
    status: Status,
    sorted: Sorted,
    is_whole: bool,
    node: &Node,
    verdict: &mut Verdict,
) {
    let Sorted { meeting, mut failing, mut unsure } = sorted;
    if is_whole && meeting.is_empty() && failing.is_empty() && unsure.is_empty() {
        verdict.unknown(&*selected(terms), "the node has no such object");
    }
    let is_judged = |object: &Object| {
        let is_named = |name: &str| node.profile.ignores_name(name);
        !node.ignores(address_of(object)) && !object.id.split('/').skip(1).take(1).any(is_named)
    };
    failing.retain(|object| is_judged(object));
    unsure.retain(|(object, _)| is_judged(object));
    if !failing.is_empty() {
        verdict
            .problem(&code_of(terms), status, subject_of(&failing))
            .saw(values_of(terms, &failing), wanted(terms))
            .advise(advice(terms));
    }
    if !meeting.is_empty() {
        verdict
            .ok(subject_of(&meeting), format!("{} {}", terms.kind(), values_of(terms, &meeting)));
    }
    unsure.into_iter().for_each(|(object, why)| verdict.unknown(subject_of(&[object]), why));
}

fn judge_count(
    terms: &Terms,
    count: &Wanted,
    status: Status,
    sorted: &Sorted,
    node: &Node,
    verdict: &mut Verdict,
) {
    let Sorted { meeting, failing, unsure } = sorted;
    let with =
        terms.key.as_ref().map_or(String::new(), |key| format!(" with {key} {}", wanted(terms)));
    let (what, found) = (selected(terms), meeting.len());
    let mut possible = (found..=found + unsure.len()).map(|it| count.has_count(it));
    if possible.clone().all(|it| it) {
        verdict.ok(&*what, format!("{found} {what}{with}"));
    } else if possible.any(|it| it) {
        unsure.iter().for_each(|(object, why)| verdict.unknown(subject_of(&[object]), why));
    } else if may_be_excluded(meeting, node) && failing.is_empty() {
        verdict.blocked(&*what, hidden_by_exclude());
    } else {
        let others = subject_of(failing);
        let but = if failing.is_empty() {
            String::new()
        } else {
            format!("; {}: {}", others.words, values_of(terms, failing))
        };
        let subject = Subject { words: what, ..others };
        verdict
            .problem(&code_of(terms), status, subject)
            .saw(format!("{found}{with}{but}"), count)
            .advise(advice(terms));
    }
}

/// Whether `--exclude` may hide more objects like these.
fn may_be_excluded(found: &[&Object], node: &Node) -> bool {
    let card_of = |object: &&Object| match node.tree.get(address_of(object)?)? {
        function if gpus::is_gpu(function) => Some(Card::Gpu),
        function => class::is_network(function).then_some(Card::Nic),
    };
    let exclusions = &node.facts.exclusions;
    let may_be_hidden = |card: Option<Card>| card.is_none_or(|card| exclusions.most(card) > 0);
    !exclusions.is_empty() && (found.is_empty() || found.iter().map(card_of).any(may_be_hidden))
}

fn selected(terms: &Terms) -> String {
    let conditions =
        Vec::from_iter(terms.selection.iter().map(|(key, wanted)| format!("{key} is {wanted}")));
    if conditions.is_empty() {
        terms.kind().into()
    } else {
        format!("{} where {}", terms.kind(), conditions.join(" and "))
    }
}

fn code_of(terms: &Terms) -> String {
    terms.key.as_ref().map_or(terms.kind().into(), |key| format!("{}.{key}", terms.kind()))
}

fn wanted(terms: &Terms) -> String {
    terms.value.as_ref().map(Wanted::to_string).unwrap_or_default()
}

fn advice(terms: &Terms) -> &str {
    terms
        .advice
        .as_deref()
        .unwrap_or("change the node to match, or change the profile's [[expect]]")
}

fn values_of(terms: &Terms, objects: &[&Object]) -> String {
    let key = terms.key.as_deref().unwrap_or_default();
    let values = BTreeSet::from_iter(objects.iter().filter_map(|it| it.value(key)).map(shown));
    format!("{key} {}", some_of(&Vec::from_iter(values)))
}

fn subject_of(objects: &[&Object]) -> Subject {
    let one = |object: &&Object| {
        let own = object
            .get(OWN_NAME)
            .filter(|name| !object.id.contains(name))
            .map(|name| format!(" ({name})"));
        let id = object.id.strip_suffix(&format!("/{}", object.kind)).unwrap_or(&object.id);
        Subject::at(id.replace('/', " ") + &own.unwrap_or_default(), address_of(object))
    };
    Subject::of_many(&Vec::from_iter(objects.iter().map(one))).failing_if(true)
}

/// A PCI function's details have its address only in their ids.
fn address_of(object: &Object) -> Option<PciAddress> {
    PciAddress::of(object, reads::PCI_ADDRESS)
        .or_else(|| object.id.split('/').find_map(PciAddress::parse))
}

fn shown(value: &Value) -> String {
    match value {
        Value::Flag(it) => it.to_string(),
        Value::Unsigned(it) => it.to_string(),
        Value::Signed(it) => it.to_string(),
        Value::Real(it) => it.to_string(),
        Value::Text(it) => it.clone(),
        Value::Bytes(it) => format!("{} bytes", it.len()),
        Value::Choice(it) => it.label(),
        Value::BitSet(it) => it.labels().join(" "),
        Value::Texts(it) => it.join(" "),
        Value::Numbers(it) => Vec::from_iter(it.iter().map(u64::to_string)).join(" "),
    }
}

#[test]
fn a_rule_that_is_not_met_fails() {
    let profile = "[[expect]]\nkind = 'kernel'\nkey = 'release'\nvalue = '<6'";
    h100().with_profile(profile).gives(&CHECK, "fail kernel.release");
}
