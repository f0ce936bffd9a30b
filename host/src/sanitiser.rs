//! Keeps text from plugins, devices and files from driving the terminal.

use std::borrow::Cow;

use probe_host_model::text::is_control;

/// Spells out every control character but newline and tab.
///
/// The `\uXXXX` form means the same character in a JSON string, so sanitised JSON keeps its value.
pub fn block(text: &str) -> Cow<'_, str> {
    let is_safe = !after_plain_start(text).contains(is_unsafe_in_a_block);
    if is_safe { text.into() } else { escape(text, is_unsafe_in_a_block).into() }
}

/// Like [`block`], for text that must stay on its line and in its column.
pub fn line(text: &str) -> Cow<'_, str> {
    if text.contains(is_control) { escape(text, is_control).into() } else { text.into() }
}

/// The length of what [`block`] gives.
pub fn escaped_len(text: &str) -> usize {
    const ESCAPE: &str = "\\u0000";
    let escaped = after_plain_start(text).chars().filter(|&c| is_unsafe_in_a_block(c));
    text.len() + escaped.map(|c| ESCAPE.len() - c.len_utf8()).sum::<usize>()
}

fn is_unsafe_in_a_block(c: char) -> bool {
    is_control(c) && c != '\n' && c != '\t'
}

/// Most text is lines of plain ASCII, which can be seen many bytes at a time.
fn after_plain_start(text: &str) -> &str {
    let is_plain =
        |chunk: &[u8]| chunk.iter().fold(true, |all, it| all & matches!(it, b'\n' | b' '..=b'~'));
    &text[64 * text.as_bytes().chunks_exact(64).take_while(|chunk| is_plain(chunk)).count()..]
}

fn escape(text: &str, is_unsafe: impl Fn(char) -> bool) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) {
            escaped += &format!("\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_and_direction_controls_are_spelled_out() {
        assert_eq!(
            block("\x1b[2J\r\x07\x7f\u{9b}\u{202e}é\t\n"),
            "\\u001b[2J\\u000d\\u0007\\u007f\\u009b\\u202eé\t\n"
        );
    }

    #[test]
    fn a_line_holds_no_newline_or_tab() {
        assert_eq!(line("a\nb\tc"), "a\\u000ab\\u0009c");
    }

    #[test]
    fn a_control_is_found_wherever_it_stands_in_long_text() {
        let plain = "a line\n".repeat(30);
        for (before, after) in (0..=plain.len()).map(|place| plain.split_at(place)) {
            let text = [before, "\u{202e}", after].concat();
            assert_eq!(block(&text), format!("{before}\\u202e{after}"));
            assert_eq!(escaped_len(&text), block(&text).len());
            assert!(!line(before).contains('\n'));
        }
    }

    #[test]
    fn sanitised_json_keeps_its_value() {
        let mut random = fastrand::Rng::with_seed(1);
        let alphabet = ['\\', '"', 'u', '\n', '\x1b', '\x7f', '\u{9b}', '\u{2066}'];
        for _ in 0..2000 {
            let text: String = (0..8).filter_map(|_| random.choice(alphabet)).collect();
            let json = serde_json::to_string(&text).unwrap();
            let clean = block(&json);
            assert_eq!(escaped_len(&text), block(&text).len());
            assert!(clean.bytes().all(|byte| byte.is_ascii_graphic()));
            assert_eq!(serde_json::from_str::<String>(&clean).unwrap(), text);
        }
    }
}
