//! What a test can put under load, and what it measures.

use serde::{Deserialize, Serialize};

use crate::named_cases;

/// The end of a copy that is no GPU.
pub const HOST: &str = "host";

/// A GPU or a port. A library that did not start stands for its devices.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Device {
    /// What actions call it.
    pub name: String,
    pub pci_address: Option<String>,
    /// Its number on its device, from 1.
    pub port: Option<u64>,
    /// A GPU's name, or a port's provider in libfabric.
    pub model: String,
    pub state: Readiness,
    /// Why it is not ready.
    pub remark: Option<String>,
}

named_cases!(
    #[derive(Default)]
    Readiness {
        #[default]
        Ready = "ready",
        InUse = "in-use",
        Unusable = "unusable",
    }
);

impl Device {
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn unready(self, state: Readiness, why: impl ToString) -> Self {
        Self { state, remark: Some(why.to_string()), ..self }
    }

    pub fn is_ready(&self) -> bool {
        self.state == Readiness::Ready
    }
}

/// The catalogue describes its fields, under `ledger-measurement`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    pub test: String,
    pub date: String,
    pub source: String,
    pub target: String,
    pub source_node: Option<String>,
    pub target_node: Option<String>,
    pub outcome: Outcome,
    pub detail: Option<String>,
    pub bytes: u64,
    pub rate: Option<f64>,
}

named_cases!(
    #[derive(Default, PartialOrd, Ord)]
    /// Of two ends' outcomes, the later in this list stands.
    Outcome {
        /// Every byte arrived as it was sent.
        #[default]
        Done = "done",
        /// The ports' counters do not show the traffic.
        OffTheWire = "off-the-wire",
        /// Not even a small message arrived.
        NoAnswer = "no-answer",
        /// A copy or a large message did not finish.
        Hung = "hung",
        WrongData = "wrong-data",
        /// The two GPUs cannot reach each other, as they are built.
        NoPath = "no-path",
        /// The library or its worker has failed, which says nothing of the device.
        NotRun = "not-run",
        /// One of the nodes has gone.
        Absent = "absent",
    }
);

impl Outcome {
    /// Whether it is evidence against the path.
    pub fn is_a_fault(self) -> bool {
        matches!(self, Self::NoAnswer | Self::Hung | Self::WrongData)
    }
}

impl Measurement {
    pub fn ended(outcome: Outcome, detail: impl ToString) -> Self {
        Self { outcome, detail: Some(detail.to_string()), ..Self::default() }
    }
}

/// A test's last word on a device. The catalogue describes its fields, under `ledger-test-result`.
#[derive(Clone, Serialize, Deserialize)]
pub struct TestResult {
    pub number: Option<u64>,
    pub test: String,
    pub date: String,
    pub device: String,
    pub pci_address: Option<String>,
    pub port: Option<u64>,
    pub status: crate::finding::Status,
    pub code: String,
    pub observed: Option<String>,
    pub expected: Option<String>,
    pub advice: Option<String>,
}
