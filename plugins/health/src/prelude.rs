//! What most of this plugin's files need: the common types, the kernel's kinds, and the checks' shared steps.

pub use std::collections::{BTreeMap, BTreeSet};

pub use probe_host_sdk::{
    Answer, Cause, Children, Earlier, Failure, Fault, Key, Kind, Object, Reason,
    catalogue::system::*,
    class, gaps,
    gpus::{self, GpuCard},
    join::{self, PciAddress, PciTree},
    ledger::Lifetime,
    nics::{self, Nic},
    options,
    output::{
        self, Finding,
        Status::{self, Fail, Warn},
    },
    repeats,
    text::shown,
};

#[cfg(test)]
pub use crate::machine::*;
pub(crate) use crate::{
    checks::{Check, shared::*},
    counters::{self, Baseline, Since, counted},
    limits::{self, Limit},
    node::{Device, Node, Rail},
    profile::Profile,
    reading::{Gpu, Library, Topic, Vendor},
    subject::{Subject, some_of},
    symptoms::{REBOOT, RETURN, Symptoms},
    unchecked::Obstacle,
    verdict::{self, Outcome, Verdict},
};
