//! Holds the messages that the rules for the kernel's log are tested with against the drivers' own format strings.

use std::collections::BTreeMap;

use regex_lite::Regex;
use rig::kernels::{self, Kernel};

use crate::support::need;

crate::cases![
    debian_12s_kernel_can_write_each_message,
    the_newest_kernel_can_write_each_message,
    nvidias_open_driver_can_write_each_message,
    a_wording_that_no_driver_has_is_told_from_the_real_one,
];

/// A format with less text of its own would fit almost any message.
const LEAST_TEXT: usize = 2;

/// For each module, the messages without what the kernel adds.
fn messages_of(age: &str) -> BTreeMap<&'static str, Vec<String>> {
    let mut messages = BTreeMap::<_, Vec<_>>::new();
    for line in include_str!("kernel_messages.txt").lines().filter(|it| !it.starts_with('#')) {
        let [_, source, text] = Vec::from_iter(line.splitn(3, " | "))[..] else { continue };
        let (module, only) = source.split_once(' ').unwrap_or((source, age));
        if module != "seen" && only == age && (module == "nvidia") == age.is_empty() {
            messages
                .entry(module)
                .or_default()
                .push(text.split_once('¦').unwrap().1.replace(r"\x0a", "\n"));
        }
    }
    assert!(!messages.is_empty());
    messages
}

fn debian_12s_kernel_can_write_each_message() {
    assert_all_written("old", |module| need(need(Kernel::old()).strings(module)));
}

fn the_newest_kernel_can_write_each_message() {
    assert_all_written("new", |module| need(need(Kernel::newest()).strings(module)));
}

fn nvidias_open_driver_can_write_each_message() {
    assert_all_written("", |_| need(kernels::nvidia_strings()));
}

fn a_wording_that_no_driver_has_is_told_from_the_real_one() {
    let module = Module::new(need(need(Kernel::old()).strings("bnxt_en")));
    let rest = "firmware reset event, data1: 0x201, data2: 0x0, min wait 1300 ms, max wait 4200 ms";
    assert!(module.can_write(&format!("Fatal {rest}")));
    assert!(!module.can_write(&format!("Deadly {rest}")));
    assert!(!module.can_write("Firmware fatal reset event received, data1: 0x201"));
}

fn assert_all_written(age: &str, strings_of: impl Fn(&str) -> Vec<String>) {
    let mut unwritten = Vec::new();
    for (name, messages) in messages_of(age) {
        let module = Module::new(strings_of(name));
        unwritten.extend(
            messages.iter().filter(|it| !module.can_write(it)).map(|it| format!("{name}: {it}")),
        );
    }
    assert!(unwritten.is_empty(), "no format string gives:\n{}", unwritten.join("\n"));
}

struct Module {
    strings: Vec<String>,
    formats: Vec<Vec<Piece>>,
}

enum Piece {
    Text(String),
    AnyText,
    Number,
}

impl Module {
    fn new(strings: Vec<String>) -> Self {
        let piece = Regex::new(r"%%|%[-#0-9.]*[lLhz]*[a-zA-Z]|[^%]+").unwrap();
        let parse = |format: &str| {
            Vec::from_iter(piece.find_iter(format).map(|it| match it.as_str() {
                "%%" => Piece::Text("%".into()),
                text if !text.starts_with('%') => Piece::Text(text.into()),
                text if text.ends_with('s') => Piece::AnyText,
                _ => Piece::Number,
            }))
        };
        let has_text = |it: &Piece| matches!(it, Piece::Text(it) if it.matches(char::is_alphabetic).count() >= LEAST_TEXT);
        let formats = strings.iter().filter(|it| it.contains('%') && it.contains(' '));
        let formats =
            formats.map(|it| parse(as_written(it))).filter(|it| it.iter().any(has_text)).collect();
        Self { strings, formats }
    }

    fn can_write(&self, message: &str) -> bool {
        let may_fit = |it: &Piece| !matches!(it, Piece::Text(text) if !message.contains(text));
        self.strings.iter().any(|it| it.len() >= message.len() && as_written(it) == message)
            || self.formats.iter().any(|it| it.iter().all(may_fit) && self.fits(it, message))
    }

    fn fits(&self, format: &[Piece], message: &str) -> bool {
        let is_a_number = |it: &str| {
            let digits = it.trim_start().trim_start_matches('-').trim_start_matches("0x");
            !digits.is_empty() && digits.bytes().all(|it| it.is_ascii_hexdigit())
        };
        let mut splits = (0..=message.len()).map(|it| message.split_at(it));
        match format {
            [] => message.is_empty(),
            [Piece::Text(text), rest @ ..] => {
                message.strip_prefix(text).is_some_and(|it| self.fits(rest, it))
            }
            [Piece::AnyText, rest @ ..] => {
                splits.any(|(it, after)| self.fits(rest, after) && self.could_pass(it))
            }
            [Piece::Number, rest @ ..] => {
                splits.any(|(it, after)| is_a_number(it) && self.fits(rest, after))
            }
        }
    }

    /// Words must be the module's own, and the linker lets one string end another. A name has a digit or a `_`.
    fn could_pass(&self, text: &str) -> bool {
        let is_a_name =
            !text.contains(' ') && text.contains(|it: char| it.is_ascii_digit() || it == '_');
        is_a_name || self.strings.iter().any(|it| it.trim_end_matches('\n').ends_with(text))
    }
}

/// Without the digit of its level, and its line's end.
fn as_written(format: &str) -> &str {
    format.strip_prefix(|it: char| it.is_ascii_digit()).unwrap_or(format).trim_end()
}
