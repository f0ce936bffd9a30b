//! Judges the events of a snapshot by today's rules. One that no rule knows keeps what it was stored with.

use super::{
    kinds::{self, EVENT},
    rules::{Classifier, Code, Message},
    summary::{Event, Key},
};
use crate::model::{Attribute, Object, RuleSet, Value};

/// What a rule gives. The rest of an event is fact.
const JUDGED_KEYS: [&str; 7] =
    ["event_type", "code", "severity", "meaning", "advice", "weight", "pci_address"];

pub fn judge_again(objects: &mut [Object], declared: &[RuleSet]) {
    if objects.first().is_none_or(|it| it.kind != EVENT.name) {
        return;
    }
    let Ok(classifier) = Classifier::new(declared) else { return };
    for object in objects {
        let Some(judged) = as_judged_today(object, &classifier) else { continue };
        let is_judged = |it: &Attribute| it.value.is_ok() && JUDGED_KEYS.contains(&&*it.key);
        for attribute in judged.attributes.into_iter().filter(is_judged) {
            match object.attributes.iter_mut().find(|it| it.key == attribute.key) {
                Some(stored) => *stored = attribute,
                None => object.attributes.push(attribute),
            }
        }
    }
}

fn as_judged_today(object: &Object, classifier: &Classifier) -> Option<Object> {
    let text = |key: &str| match &object.attributes.iter().find(|it| it.key == key)?.value {
        Ok(Value::Text(text)) => Some(text.as_str()),
        _ => None,
    };
    let code = Code::of(text("code")?);
    let by_its_message = text("message").and_then(|it| {
        classifier.classify(Message { text: it.as_bytes(), after: Some(code), is_certain: true })
    });
    let (ruling, address) = match by_its_message {
        Some((ruling, found)) => (ruling, found.address),
        // Redaction takes the message away.
        None => (classifier.only_ruling(text("event_type")?, code)?, None),
    };
    let key = Key {
        is_of_an_earlier_boot: false,
        address,
        code: ruling.code,
        severity: ruling.case.severity,
        event_type: ruling.event_type(),
        place: Vec::new(),
    };
    Some(kinds::event(&key, &Event::new(ruling, Default::default(), b"")))
}
