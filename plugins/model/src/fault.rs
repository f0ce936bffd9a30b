//! Why a source could not answer in full.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::named_cases;

/// It is shown as one message: the symptom, then the advice.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub cause: Cause,
    /// If more is known than its cause.
    pub code: Option<FaultCode>,
    /// What happened.
    pub symptom: String,
    /// What to do about it.
    pub advice: Option<String>,
}

const BEFORE_ADVICE: &str = "; ";

impl Fault {
    /// From a whole message, and the advice that it is said to end in.
    pub fn of_message(cause: Cause, message: &str, advice: Option<&str>) -> Self {
        let parts = advice.and_then(|advice| {
            Some((message.strip_suffix(advice)?.strip_suffix(BEFORE_ADVICE)?, advice))
        });
        match parts {
            Some((symptom, advice)) => cause.because(symptom).advising(advice),
            None => cause.because(message),
        }
    }

    pub fn coded(self, code: FaultCode) -> Self {
        Self { code: Some(code), ..self }
    }

    /// Its code, or else its cause, as files and the WIT spell them.
    pub fn code_name(&self) -> &'static str {
        self.code.map_or(self.cause.name(), FaultCode::name)
    }

    pub fn advising(self, advice: impl Into<String>) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.symptom)?;
        self.advice.iter().try_for_each(|advice| write!(f, "{BEFORE_ADVICE}{advice}"))
    }
}

named_cases!(Cause {
    NoLibrary = "no-library",
    Unsupported = "unsupported",
    NoDriver = "no-driver",
    Denied = "denied",
    Failed = "failed",
    Crashed = "crashed",
    TimedOut = "timed-out",
    Off = "off",
    NotCaptured = "not-captured",
});

named_cases!(FaultCode {
    /// The host could not start a worker or a thread.
    CannotStart = "cannot-start",
    ShortOfMemory = "short-of-memory",
    /// Another process, or a limit on CPU time, ended the worker.
    Killed = "killed",
    /// The worker's time ran out, and no one device is known to be the cause.
    Deadline = "deadline",
    /// The time for the whole command ran out before the worker's own.
    Overdue = "overdue",
    /// The node's library and its kernel driver have different versions.
    VersionMismatch = "version-mismatch",
});

impl Cause {
    pub fn because(self, symptom: impl Into<String>) -> Fault {
        Fault { cause: self, code: None, symptom: symptom.into(), advice: None }
    }

    /// Whether facts may have been lost without anyone being able to say which.
    pub fn is_breakdown(self) -> bool {
        matches!(self, Self::Crashed | Self::TimedOut)
    }
}
