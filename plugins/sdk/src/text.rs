//! Laying out a report's text.

use std::{borrow::Cow, fmt::Display};

use probe_host_model::{
    finding::{Finding, Status},
    text::Grid,
};

pub use probe_host_model::text::{UNKNOWN, is_control};

/// Keeps a device's string from forging lines. The host deals with all other control characters.
pub fn one_line(text: &str) -> Cow<'_, str> {
    if text.contains('\n') { text.replace('\n', "\\u000a").into() } else { text.into() }
}

/// A value on one line, or [`UNKNOWN`].
pub fn shown(value: Option<impl Display>) -> String {
    value.map_or(UNKNOWN.into(), |value| one_line(&value.to_string()).into())
}

/// Rows in columns, below a header. On a terminal that is too narrow, it is split into parts.
pub fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    grid([header.map(String::from)].into_iter().chain(rows), 2)
}

/// The same for any number of columns, none narrower than `least_width`. The header is the first row.
pub fn grid(
    rows: impl IntoIterator<Item = impl IntoIterator<Item = impl AsRef<str>>>,
    least_width: usize,
) -> String {
    let cell = |cell: &str| one_line(cell).replace('\t', " ");
    let rows = rows.into_iter().map(|row| row.into_iter().map(|it| cell(it.as_ref())).collect());
    Grid::new(rows.collect(), least_width).text(crate::host::terminal::width().map(usize::from))
}

/// A finding as `health` prints it: its first line, and then one for each label.
pub fn finding_block<'a>(
    status: Status,
    check: &str,
    subject: &str,
    lines: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> String {
    let status =
        if status.is_a_problem() { status.name().to_uppercase() } else { status.name().into() };
    let lines =
        lines.into_iter().map(|(label, text)| format!("{:26}{label:10}{}\n", "", one_line(text)));
    format!("{status:8} {check:16} {}\n{}", one_line(subject), String::from_iter(lines))
}

/// The same with what was observed and expected, and the next step, as far as it has those.
pub fn finding(it: &Finding) -> String {
    let lines = [("observed:", &*it.observed), ("expected:", &it.expected), ("next:", &it.advice)];
    finding_block(
        it.status,
        &it.check,
        &it.subject,
        lines.into_iter().filter(|it| !it.1.is_empty()),
    )
}

/// `LABEL: value` lines in nested sections.
pub struct Outline {
    text: String,
    step: usize,
    depth: usize,
    value_column: usize,
}

impl Outline {
    /// `step` is the number of spaces that each level adds.
    pub fn new(step: usize) -> Self {
        Self { text: String::new(), step, depth: 0, value_column: 0 }
    }

    /// Lines the values up in this column, where their labels allow.
    pub fn aligned_at(self, value_column: usize) -> Self {
        Self { value_column, ..self }
    }

    /// A line at the present depth.
    pub fn line(&mut self, line: &str) {
        self.pad(if line.is_empty() { 0 } else { self.step * self.depth });
        self.append(line);
        self.text.push('\n');
    }

    /// A label and its value, or [`UNKNOWN`].
    pub fn field(&mut self, label: &str, value: Option<impl Display>) {
        let indent = self.step * self.depth;
        self.pad(indent);
        self.append(label);
        self.text.push(':');
        self.pad(self.value_column.saturating_sub(indent + label.len() + 1).max(1));
        match value {
            Some(value) => self.append(&value.to_string()),
            None => self.append(UNKNOWN),
        }
        self.text.push('\n');
    }

    fn append(&mut self, text: &str) {
        self.text += &one_line(text);
    }

    /// A report can have thousands of lines, and `format!` pads a character at a time.
    fn pad(&mut self, spaces: usize) {
        self.text += &" ".repeat(spaces);
    }

    /// A line, and whatever `body` writes one level below it.
    pub fn section(&mut self, heading: &str, body: impl FnOnce(&mut Self)) {
        self.line(heading);
        self.depth += 1;
        body(self);
        self.depth -= 1;
    }

    /// The whole text.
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
