//! Laying out a report's text.

use std::fmt::{Display, Write};

/// What stands for a value that is not known.
pub const UNKNOWN: &str = "N/A";

/// Keeps a device's string from forging lines. The host deals with all other control characters.
pub fn one_line(text: &str) -> String {
    text.replace('\n', "\\u000a")
}

/// A value on one line, or [`UNKNOWN`].
pub fn shown(value: Option<impl Display>) -> String {
    value.map_or(UNKNOWN.into(), |value| one_line(&value.to_string()))
}

/// `LABEL: value` lines in nested sections.
pub struct Outline {
    text: String,
    step: usize,
    depth: usize,
}

impl Outline {
    /// `step` is the number of spaces that each level adds.
    pub fn new(step: usize) -> Self {
        Self { text: String::new(), step, depth: 0 }
    }

    pub fn line(&mut self, line: &str) {
        let indent = if line.is_empty() { 0 } else { self.step * self.depth };
        writeln!(self.text, "{:indent$}{}", "", one_line(line)).expect("a String takes any text");
    }

    pub fn field(&mut self, label: &str, value: Option<impl Display>) {
        self.line(&format!("{label}: {}", shown(value)));
    }

    /// A line, and whatever `body` writes one level below it.
    pub fn section(&mut self, heading: &str, body: impl FnOnce(&mut Self)) {
        self.line(heading);
        self.depth += 1;
        body(self);
        self.depth -= 1;
    }

    pub fn finish(self) -> String {
        self.text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_cannot_forge_a_line() {
        let mut outline = Outline::new(2);
        outline.section("A:", |outline| outline.field("B", Some("x\nSERIAL: 1")));
        assert_eq!(outline.finish(), "A:\n  B: x\\u000aSERIAL: 1\n");
    }
}
