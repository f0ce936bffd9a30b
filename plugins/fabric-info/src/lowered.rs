//! Where a provider has matched, but given less than was asked.

use probe_host_sdk::{Object, Value, catalogue::fabric::fabric_entry, text::shown};
use serde::Serialize;

use crate::hints::{self, Hint};
use crate::sections::Granted;

#[derive(PartialEq, Serialize)]
pub struct Lowered<'a> {
    pub provider: String,
    pub hint: &'a str,
    pub asked: &'a str,
    pub granted: String,
}

pub fn find<'a>(hints: &'a [Hint], entries: &[Object]) -> Vec<Lowered<'a>> {
    let mut found = Vec::new();
    // A name is matched or not, and a mode is not granted.
    let quantities = hints.iter().filter(|(key, _)| {
        (key.contains('.') || key == "caps") && !key.ends_with("name") && !hints::is_mode(key)
    });
    for (key, asked) in quantities {
        let granted = Granted::ask(key, hints);
        for entry in entries {
            let granted = match granted.to(entry) {
                Some(Value::Unsigned(number))
                    if asked.parse().is_ok_and(|asked: u64| *number < asked) =>
                {
                    number.to_string()
                }
                Some(Value::BitSet(set))
                    if hints::flags(asked)
                        .any(|flag| !set.names.iter().any(|name| name == flag)) =>
                {
                    if set.bits == 0 { "none".into() } else { set.labels().join("|") }
                }
                _ => continue,
            };
            let lowered = Lowered {
                provider: shown(entry.get(fabric_entry::PROVIDER)),
                hint: key,
                asked,
                granted,
            };
            if !found.contains(&lowered) {
                found.push(lowered);
            }
        }
    }
    found
}
