//! Calling a function that a library may lack, and what its status means.

use std::fmt;

use crate::model::{Absence, Reason};

/// A vendor's statuses: each one's number, its words for it, and what it makes of an attribute.
pub type Statuses = [(u32, &'static str, Reason)];

/// A call that did not succeed.
#[derive(Clone, Copy, Debug)]
pub struct CallError {
    pub function: &'static str,
    /// `None` if this version lacks the function.
    pub status: Option<u32>,
    statuses: &'static Statuses,
}

/// Calls a function by name, with arguments whose types are its signature. It must return 0 for success.
macro_rules! call {
    ($library:expr, $name:expr $(, $argument:expr => $type:ty)*) => {{
        let function = $library.function::<unsafe extern "C" fn($($type),*) -> u32>($name);
        let status = function.map(|function| function($($argument),*));
        $crate::sources::call::CallError::check($name, status, $library.statuses)
    }};
}
pub(crate) use call;

impl CallError {
    pub fn check(
        function: &'static str,
        status: Option<u32>,
        statuses: &'static Statuses,
    ) -> Result<(), Self> {
        if status == Some(0) { Ok(()) } else { Err(Self { function, status, statuses }) }
    }

    fn meaning(&self) -> Option<(&'static str, Reason)> {
        let row = self.statuses.iter().find(|(number, ..)| Some(*number) == self.status);
        row.map(|&(_, words, reason)| (words, reason))
    }
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(status) = self.status else {
            return write!(f, "this version of the library lacks {}", self.function);
        };
        write!(f, "{} gave status {status}", self.function)?;
        self.meaning().map_or(Ok(()), |(words, _)| write!(f, " ({words})"))
    }
}

impl From<CallError> for Absence {
    fn from(error: CallError) -> Self {
        let reason = match (error.status, error.meaning()) {
            (None, _) => Reason::Unsupported,
            (_, Some((_, reason))) => reason,
            (_, None) => Reason::Failed,
        };
        reason.because(error.to_string())
    }
}
