//! Keeps text from plugins, devices and files from driving the terminal.

#[path = "../sdk-source/control.rs"]
mod control;

use std::borrow::Cow;

use self::control::is_control;

/// Spells out every control character but newline and tab.
///
/// The `\uXXXX` form means the same character in a JSON string, so sanitised JSON keeps its value.
pub fn block(text: &str) -> Cow<'_, str> {
    escape(text, is_unsafe_in_a_block)
}

/// Like [`block`], for text that must stay on its line and in its column.
pub fn line(text: &str) -> Cow<'_, str> {
    escape(text, is_control)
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

/// Most text is plain ASCII, which can be seen many bytes at a time.
fn after_plain_start(text: &str) -> &str {
    let is_plain =
        |chunk: &[u8]| chunk.iter().fold(true, |all, it| all & matches!(it, b' '..=b'~'));
    &text[64 * text.as_bytes().chunks_exact(64).take_while(|chunk| is_plain(chunk)).count()..]
}

fn escape(text: &str, is_unsafe: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !after_plain_start(text).contains(&is_unsafe) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) {
            escaped += &format!("\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped.into()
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
