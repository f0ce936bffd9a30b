//! Keeps users from writing an event. They choose their processes' names, which start some of the kernel's messages,
//! and their files' names, which stand inside some.

use memchr::memmem;

use super::template::Template;

const NAME_BYTES: usize = 15;
/// `x 0000:00:00.0: `, which no name has room for.
const DRIVER_PREFIX_BYTES: usize = 16;

/// What stands near a name that a user has chosen, in lower case.
const SIGNS_OF_A_NAME: [&str; 14] = [
    "segfault",
    "traps:",
    "audit",
    "oom",
    "drop_caches",
    "process",
    "thread",
    "task",
    "comm:",
    "comm=",
    "comm ",
    "name=",
    "pid=",
    "file:",
];

/// Whether a name could supply what the template asks for. Such a rule sees no line that may hold a name.
pub fn is_open_to_it(template: &Template, has_a_driver: bool) -> bool {
    let (start, after_a_gap) = template.fixed_bytes();
    let start = start + if has_a_driver { DRIVER_PREFIX_BYTES } else { 0 };
    start <= NAME_BYTES || after_a_gap.is_some_and(|it| it <= NAME_BYTES)
}

pub fn may_hold_a_name(message: &[u8]) -> bool {
    let lower = message.to_ascii_lowercase();
    // As in `NAME[77]: ` and `NAME (77): `.
    let is_a_pid = |place: usize| {
        let mut rest = message[place + 1..].iter().skip_while(|it| **it == b' ').peekable();
        matches!(message[place], b'[' | b'(')
            && rest.peek().is_some_and(|it| it.is_ascii_digit())
            && matches!(rest.find(|it| !it.is_ascii_digit()), Some(b']' | b')'))
    };
    (0..message.len().min(NAME_BYTES + 2)).any(is_a_pid)
        || SIGNS_OF_A_NAME.iter().any(|it| memmem::find(&lower, it.as_bytes()).is_some())
}

/// Whether it names a user's file. That name can hold a line's end, and then what looks like a record.
pub fn may_hold_lines(message: &[u8]) -> bool {
    let start = &message[..message.len().min(2 * NAME_BYTES)];
    message.starts_with(b"traps: ")
        || memchr::memchr_iter(b']', start).any(|it| message[it..].starts_with(b"]: segfault"))
}
