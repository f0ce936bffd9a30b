//! Lays out text for a terminal.

pub mod line;
mod table;

pub use self::table::Grid;

/// What stands for a value that is not known.
pub const UNKNOWN: &str = "N/A";

/// Whether the host would spell this character out as `\uXXXX`, were it not a newline or a tab.
pub fn is_control(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{061c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
