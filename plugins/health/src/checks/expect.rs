//! Checks the [`[[expect]]` rules](profiles.md#expecting-any-fact) of the profile.
//!
//! **Fails** if a rule is not met, unless the rule sets another `severity`. A rule that gives a `name` or a `path` in
//! `where` is not met if it selects nothing.
//!
//! **Is unknown** if a value cannot be read, if no installed plugin reads the rule's kind, or if any other rule with no
//! `count` selects no object.
//!
//! **Ignores** the devices in the profile's `ignore` list. Those devices still count towards a `count`.
//!
//! **Codes:** the rule's kind and key, such as `netdev.mtu`. A rule with no key has only its kind.

use probe_host_sdk::{
    Absence, Class, Value,
    catalogue::{files::file, processes::process},
    facts, lookups, reads, sizes,
    value::Text,
};

use super::device_count::hidden_by_exclude;
use crate::{
    exclusions::Card,
    expectation::{Expectation, Terms},
    prelude::*,
    units::Measure,
    wanted::Wanted,
};

pub const CHECK: Check = Check::new("expect", "every fact as the profile's [[expect]] says", judge);

const OWN_NAME: Key<Text> = Key::new("name");
const PATH: Key<Text> = Key::new("path");
/// Of one value in a finding. A file's can be long.
const SHOWN_CHARS: usize = 120;
/// A size up to this, such as an MTU, is clearer as it is.
const PLAIN_BYTES: u64 = 1 << 20;

/// The objects that an expectation selects.
#[derive(Default)]
struct Sorted<'a> {
    meeting: Vec<&'a Object>,
    failing: Vec<&'a Object>,
    /// Each with why it cannot be judged.
    unsure: Vec<(&'a Object, String)>,
}

fn judge(node: &Node, verdict: &mut Verdict) {
    // No other check reads their sources.
    process::KIND.import();
    file::KIND.import();
    verdict.skip("the profile has no [[expect]]");
    // A rule that the profile no longer has is met.
    verdict.covers("node");
    for Expectation { terms, why_unknown } in &node.profile.expect {
        let status = terms.status();
        if status == Status::Skip {
            verdict.skip_part("the profile leaves it out");
            continue;
        }
        if let Some(why) = why_unknown {
            let advice = "install the plugin that reads that kind, or correct the profile";
            verdict.blocked(terms.kind(), Obstacle::new(why).advising(advice));
            continue;
        }
        let Answer { objects, fault } = ask(terms);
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

fn ask(terms: &Terms) -> Answer {
    let (kind, names) = (terms.kind(), terms.names());
    if names.is_empty() || lookups::of(kind).is_none() {
        return facts::all(kind);
    }
    let (mut fault, mut ids) = (None, BTreeSet::new());
    let mut objects = Vec::from_iter(
        names.iter().flat_map(|it| facts::named(kind, it).keeping_fault(&mut fault)),
    );
    objects.retain(|it| ids.insert(it.id.clone()));
    Answer { objects, fault }
}

/// What keeps a rule from judging an object that could not be read.
pub fn obstacles_in(object: &Object) -> impl Iterator<Item = Obstacle> {
    object
        .attributes
        .iter()
        .filter_map(|it| Some(Obstacle::new(unread(&it.key, it.value.as_ref().err()?))))
}

fn unread(key: &str, absence: &Absence) -> String {
    format!("{key}: {}", absence.detail)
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
    // Redaction drops the names of processes.
    let may_hide_a_value = |it: &Absence| {
        it.is_trouble() || it.reason == Reason::Unknown && !lookups::is_captured(terms.kind())
    };
    for object in objects {
        // An object that simply has no such key is not selected.
        let selects = |(key, wanted): (&String, &Wanted)| {
            let is_unread = object
                .attributes
                .iter()
                .any(|it| it.key == *key && it.value.as_ref().is_err_and(may_hide_a_value));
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
            .is_met_by(value, Measure::of(object, key))
            .ok_or_else(|| format!("{key}: {} cannot be compared with {wanted}", shown(value))),
        Some(Err(absence)) => Err(unread(key, absence)),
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
        nothing_selected(terms, status, node, verdict);
    }
    let is_judged = |object: &Object| {
        let mut names = object.id.split('/').skip(1).take(1).chain(object.get(PATH));
        !node.ignores(address_of(object)) && !names.any(|it| node.profile.ignores_name(it))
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
    note_unsure(&unsure, verdict);
}

fn note_unsure(unsure: &[(&Object, String)], verdict: &mut Verdict) {
    for alike in repeats::group(unsure, |it| &it.1) {
        let objects = Vec::from_iter(alike.iter().map(|it| it.0));
        verdict.unknown(subject_of(&objects), &alike[0].1);
    }
}

fn nothing_selected(terms: &Terms, status: Status, node: &Node, verdict: &mut Verdict) {
    let (what, names) = (selected(terms), terms.names());
    if names.is_empty() {
        verdict.unknown(&*what, "the node has no such object");
    } else if names.iter().any(|it| node.facts.exclusions.may_hide(it)) {
        verdict.blocked(&*what, hidden_by_exclude());
    } else if !names.iter().all(|it| node.profile.ignores_name(it)) {
        verdict
            .problem(&code_of(terms), status, &*what)
            .saw("there is none", "one, since the profile names it")
            .advise(advice(terms));
    }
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
        note_unsure(unsure, verdict);
    } else if lookups::of(terms.kind()).is_none()
        && may_be_excluded(meeting, node)
        && failing.is_empty()
    {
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
    let Some(key) = terms.key.as_deref() else { return "is there".into() };
    let value = |object: &&Object| {
        let (value, Measure { unit, whole }) = (object.value(key)?, Measure::of(object, key));
        let &Value::Unsigned(number) = value else {
            return Some(format!("{:.SHOWN_CHARS$}", shown(value)));
        };
        let amount = if unit == "bytes" && number > PLAIN_BYTES {
            sizes::shown(number as f64)
        } else {
            number.to_string()
        };
        Some(
            amount
                + &whole
                    .map_or(String::new(), |it| format!(" ({:.0}%)", 100.0 * number as f64 / it)),
        )
    };
    format!(
        "{key} {}",
        some_of(&Vec::from_iter(BTreeSet::from_iter(objects.iter().filter_map(value))))
    )
}

fn subject_of(objects: &[&Object]) -> Subject {
    let one = |object: &&Object| {
        if let Some(name) =
            lookups::of(&object.kind).and_then(|it| object.get(Key::<Text>::new(it.key)))
        {
            return Subject::from(&*format!("{} {name}", object.kind));
        }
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
