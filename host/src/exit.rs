//! The exit statuses.

use std::fmt;

pub const SUCCESS: u8 = 0;
pub const INCOMPLETE: u8 = 1;
pub const WRONG_USAGE: u8 = 2;
/// `diff` and `fleet` have the statuses of diff(1).
pub const DIFFERENT: u8 = 1;
pub const TROUBLE: u8 = 2;

/// An error in what the user typed, which ends in [`WRONG_USAGE`].
#[derive(Debug)]
pub struct UsageError(pub String);

impl fmt::Display for UsageError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
