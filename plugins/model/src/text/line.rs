//! Wraps one line, so that its continuation starts under the text that it continues.

use std::iter;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// What a continuation needs, to be worth indenting.
pub const LEAST_ROOM: usize = 30;
/// What separates columns.
pub const GAP: &str = "  ";

pub fn fit(line: &str, width: usize, fitted: &mut String) {
    if line.width() <= width || is_for_a_program(line) {
        return fitted.extend([line, "\n"]);
    }
    let (head, text) = line.split_at(start_of_text(line, width));
    wrap(head, text, width, fitted);
}

/// Writes `head` once, and `text` in the room to the right of it.
pub fn wrap(head: &str, text: &str, width: usize, fitted: &mut String) {
    let (room, below) = (width.saturating_sub(head.width()), margin_below(head));
    let (mut margin, mut rest) = (head, text.trim_end());
    loop {
        let (piece, after) = rest.split_at(first_break(rest, room));
        let piece = piece.trim_end();
        // A long word moves left if it then fits.
        match width.checked_sub(piece.width()).filter(|&indent| indent < margin.width()) {
            Some(indent) if margin.trim().is_empty() => fitted.push_str(&" ".repeat(indent)),
            Some(indent) => fitted.extend([margin.trim_end(), "\n", &" ".repeat(indent)]),
            None => fitted.push_str(margin),
        }
        fitted.extend([piece, "\n"]);
        (margin, rest) = (&below, after.trim_start());
        if rest.is_empty() {
            return;
        }
    }
}

/// A comment or an assignment, which someone may paste into a profile or a shell.
fn is_for_a_program(line: &str) -> bool {
    line.starts_with('#') || line.split(' ').take(2).any(|word| word.contains('='))
}

/// The last column or labelled value that leaves enough room.
fn start_of_text(line: &str, width: usize) -> usize {
    let (mut start, mut column, mut words) = (0, 0, 0);
    for (place, c) in line.char_indices() {
        let before = &line[..place];
        if column + LEAST_ROOM > width {
            break;
        }
        if c != ' ' && (place == 0 || before.ends_with(' ')) {
            let follows_a_label = words == 1 && before.ends_with(": ");
            if before.ends_with(GAP) || follows_a_label {
                start = place;
            }
            words += 1;
        }
        column += c.width().unwrap_or(0);
    }
    start
}

/// Blank, but for the branches of a tree that go on below.
fn margin_below(head: &str) -> String {
    let below = |c: char| {
        let below = if matches!(c, '│' | '├') { '│' } else { ' ' };
        iter::repeat_n(below, c.width().unwrap_or(0))
    };
    head.chars().flat_map(below).collect()
}

/// At the last gap between columns that fits, else at the last space that does, else at the first.
fn first_break(text: &str, room: usize) -> usize {
    let mut used = 0;
    let Some((overflow, c)) = text.char_indices().find(|(_, c)| {
        used += c.width().unwrap_or(0);
        used > room
    }) else {
        return text.len();
    };
    let fitting = &text[..overflow + c.len_utf8()];
    let later = || text[overflow..].find(' ').map_or(text.len(), |place| overflow + place);
    fitting.rfind(GAP).or_else(|| fitting.rfind(' ')).unwrap_or_else(later)
}
