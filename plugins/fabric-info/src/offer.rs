//! What a provider has instead of what a hint asks for.
//!
//! An entry shows a provider's defaults, not its limits, so a limit is claimed only after asking for it.

use std::collections::BTreeSet;

use probe_host_sdk::{Object, Value, catalogue::fabric::fabric_entry, fabric_query};

use crate::{
    explain::has_entries,
    hints::{self, Hint},
    sections::Granted,
};

/// `accepted` are the hints that leave the provider with entries, starting with its name.
pub fn what_instead(provider: &str, (key, wanted): &Hint, accepted: &[Hint]) -> String {
    let entries = fabric_query(fabric_entry::KIND, accepted).objects;
    let granted = Granted::ask(key, accepted);
    let values = Vec::from_iter(entries.iter().filter_map(|entry| granted.to(entry)));
    let takes = |value: &str| {
        has_entries(&[accepted, &[(key.clone(), value.into())]].concat()) == Some(true)
    };

    let reason = match values.first() {
        Some(Value::Unsigned(_)) => limit(&values, wanted, takes)
            .map(|limit| format!("has {key} of at most {limit}, not {wanted}")),
        Some(Value::BitSet(_)) => flags(key, &names(&values), wanted, takes),
        Some(_) => {
            // What layers add on top is not the provider's own.
            let is_own = |entry: &&Object| {
                entry
                    .get(fabric_entry::PROVIDER)
                    .is_some_and(|name| name.eq_ignore_ascii_case(provider))
            };
            let own =
                Vec::from_iter(entries.iter().filter(is_own).filter_map(|entry| granted.to(entry)));
            let offered = names(if own.is_empty() { &values } else { &own });
            let attribute =
                if wanted.starts_with("FI_") { String::new() } else { format!("{key} ") };
            (!offered.contains(wanted))
                .then(|| format!("has {attribute}{}, not {wanted}", joined(&offered, " or ")))
        }
        None => None,
    };
    let others =
        Vec::from_iter(accepted.iter().skip(1).map(|(key, value)| format!("{key}={value}")));
    let given =
        if others.is_empty() { String::new() } else { format!(" (with {})", others.join(", ")) };
    reason.unwrap_or_else(|| format!("refuses {key}={wanted}")) + &given
}

/// The largest number that is taken, found by halving between the default and what was refused.
fn limit(values: &[&Value], wanted: &str, takes: impl Fn(&str) -> bool) -> Option<u64> {
    let defaults = values
        .iter()
        .filter_map(|value| if let Value::Unsigned(number) = value { Some(*number) } else { None });
    let mut taken = defaults.max()?;
    let mut refused = wanted.parse::<u64>().ok().filter(|&wanted| wanted > taken)?;
    while refused - taken > 1 {
        let middle = taken.midpoint(refused);
        *if takes(&middle.to_string()) { &mut taken } else { &mut refused } = middle;
    }
    Some(taken)
}

fn flags(
    key: &str,
    offered: &BTreeSet<String>,
    wanted: &str,
    takes: impl Fn(&str) -> bool,
) -> Option<String> {
    let asked = BTreeSet::from_iter(hints::flags(wanted).map(String::from));
    if hints::is_mode(key) {
        return (!offered.is_subset(&asked))
            .then(|| format!("needs {} in {key}", joined(&(offered - &asked), "|")));
    }
    let lacking = BTreeSet::from_iter(asked.into_iter().filter(|flag| !takes(flag)));
    Some(if lacking.is_empty() {
        format!("has each of {wanted} in {key}, but not all in one entry")
    } else {
        format!(
            "lacks {} in {key}, and has {}",
            joined(&lacking, "|"),
            joined(&(offered - &lacking), "|")
        )
    })
}

fn names(values: &[&Value]) -> BTreeSet<String> {
    let names = |value: &&Value| match value {
        Value::Choice(choice) => vec![choice.label()],
        Value::Text(text) => vec![text.clone()],
        Value::BitSet(set) => set.names.clone(),
        _ => Vec::new(),
    };
    values.iter().flat_map(names).collect()
}

fn joined(names: &BTreeSet<String>, separator: &str) -> String {
    if names.is_empty() {
        "none".into()
    } else {
        Vec::from_iter(names.iter().cloned()).join(separator)
    }
}
