//! Refuses a rule that cannot work.

use anyhow::{Context, Result, ensure};

use super::template::{self, Template};
use crate::{model::EventRule, sanitiser};

/// Of one manifest or profile, with their cases and wordings.
const MAX_RULES: usize = 512;
const MAX_TEXT_BYTES: usize = 256;
const MAX_WORD_BYTES: usize = 64;

/// Names the first mistake.
pub fn check(rules: &[EventRule]) -> Result<()> {
    let size = rules.iter().map(|it| 1 + it.also.len() + it.cases.len()).sum::<usize>();
    ensure!(size <= MAX_RULES, "it has more than the limit of {MAX_RULES} rules for events");
    for (place, rule) in rules.iter().enumerate() {
        check_rule(rule).with_context(|| format!("rule {} of [[events]]", place + 1))?;
    }
    Ok(())
}

fn check_rule(rule: &EventRule) -> Result<()> {
    ensure!(rule.message.is_some(), "it has no `message`");
    ensure!(rule.codes.is_empty() && rule.after.is_empty(), "only a case has `codes` or `after`");
    for wording in rule.wordings() {
        let has_a_code = Template::new(wording)?.has_a_code();
        ensure!(has_a_code || rule.code.is_some(), "it has no `code`");
        let needs_one = rule.cases.iter().any(|it| !it.codes.is_empty());
        ensure!(has_a_code || !needs_one, "a case has `codes`, and the message no `{{code}}`");
    }
    for case in &rule.cases {
        ensure!(
            case.driver.is_none()
                && case.part.is_none()
                && case.also.is_empty()
                && case.cases.is_empty(),
            "a case has no `driver`, `part`, `also` or `cases`"
        );
        case.message.as_deref().map(Template::new).transpose()?;
    }
    for it in rule.cases.iter().chain([rule]) {
        let driver = it.driver.iter().filter(|it| *it != EventRule::ANY_DRIVER);
        for word in driver.chain(&it.event_type).chain(&it.code).chain(&it.ends).chain(&it.after) {
            ensure!(
                (1..=MAX_WORD_BYTES).contains(&word.len())
                    && word.bytes().all(template::is_of_a_word),
                "{word:?} must be 1 to {MAX_WORD_BYTES} letters, digits, - or _"
            );
        }
        // A pasted one can have a no-break space or a curly quote, and would never match.
        ensure!(
            it.wordings().all(str::is_ascii),
            "its message has a character that is not ASCII, and the kernel's have none"
        );
        for text in it.wordings().chain([&*it.meaning]).chain(it.advice.as_deref()) {
            ensure!(
                (1..=MAX_TEXT_BYTES).contains(&text.len()) && sanitiser::line(text) == text,
                "a message, meaning or advice must be one line of 1 to {MAX_TEXT_BYTES} bytes"
            );
        }
    }
    Ok(())
}
