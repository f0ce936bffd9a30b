//! The rows of a node's ledger. The catalogue describes each field, under the kinds of the source `ledger`.
//!
//! Dates are for people. Ticks are seconds on the ledger's own clock, which is never set back.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Object, finding::Status, named_cases};

/// One of these types, from its object.
pub fn row<T: DeserializeOwned>(object: &Object) -> Result<T, String> {
    serde_json::to_value(object)
        .and_then(serde_json::from_value)
        .map_err(|error| format!("{} is not understood: {error}", object.id))
}

/// The ledger as a whole, at the moment when it was read.
#[derive(Clone, Deserialize)]
pub struct Head {
    pub folder: String,
    pub is_volatile: bool,
    pub date: String,
    pub tick: f64,
    pub boot: u64,
    pub set_aside: Option<String>,
    pub awaits_acknowledgement: bool,
    #[serde(flatten)]
    pub marks: Marks,
}

/// What the checks have seen of the things that outlast a boot.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Marks {
    pub memory: Option<u64>,
    pub cpus: Option<u64>,
    pub cores: Option<u64>,
    pub bmc_record: Option<String>,
    pub panic: Option<String>,
    pub test_result: Option<u64>,
}

/// One problem, from its first sight to its end.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Episode {
    /// `None` until it is stored.
    pub number: Option<u64>,
    pub check_name: String,
    pub code: String,
    pub status: Status,
    pub subject: String,
    pub observed: Option<String>,
    pub expected: Option<String>,
    pub advice: String,
    pub pci_address: Option<String>,
    pub port: Option<u64>,
    pub card: Option<String>,
    pub serial_number: Option<String>,
    pub first_seen: String,
    pub last_seen: String,
    pub ended: Option<String>,
    pub ended_by: Option<Ending>,
    pub reason: Option<String>,
    pub has_failed: bool,
    pub is_strike: bool,
    pub lifetime: Lifetime,
    pub is_held: bool,
    pub evidence: Option<u64>,
    pub profiles: String,
    pub boot: u64,
    pub first_tick: f64,
    pub last_tick: f64,
    pub news_tick: f64,
    pub end_tick: Option<f64>,
    pub revision: u64,
}

named_cases!(
    /// What shows that a problem is over.
    #[derive(Default)]
    Lifetime {
        /// The device's present state shows the problem, and so shows when it is gone.
        #[default]
        Present = "present",
        /// A count shows it, until the count is reset or acknowledged.
        Counted = "counted",
        /// The log has shown it. A log that no longer does may only have wrapped.
        Logged = "logged",
        /// A rise has shown it. It stands for a window.
        Rate = "rate",
        /// Only the ledger shows it.
        Remembered = "remembered",
        /// A test has shown it, and only that test can show that it is gone.
        Tested = "tested",
    }
);

named_cases!(Ending {
    Passed = "passed",
    Recovered = "recovered",
    Rebooted = "rebooted",
    Quiet = "quiet",
    Replaced = "replaced",
    Removed = "removed",
    Acknowledged = "acknowledged",
});

impl Ending {
    pub fn words(self) -> &'static str {
        match self {
            Self::Passed => "the check passed",
            Self::Recovered => "the device recovered",
            Self::Rebooted => "the device passed after a reboot",
            Self::Quiet => "a window passed with no new error",
            Self::Replaced => "the card was replaced",
            Self::Removed => "the card's loss was acknowledged",
            Self::Acknowledged => "acknowledged",
        }
    }
}

impl Episode {
    pub fn is_open(&self) -> bool {
        self.ended.is_none()
    }

    /// What was seen. Redaction leaves only the code.
    pub fn what(&self) -> &str {
        self.observed.as_deref().unwrap_or(&self.code)
    }

    /// What ended it, with the reason that a person gave.
    pub fn ending(&self) -> Option<String> {
        let reason = self.reason.as_ref().map_or(String::new(), |it| format!(": {it}"));
        Some(format!("{}{reason}", self.ended_by?.words()))
    }
}

/// One stay of a GPU, accelerator, NVSwitch, NVMe drive or NIC function in the node.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Card {
    /// It stays the same when the card moves, or leaves and comes back.
    pub card: String,
    pub stay: u64,
    pub ids: String,
    pub chip: String,
    pub is_needed: bool,
    pub is_rail: bool,
    pub is_nic: bool,
    pub is_drive: bool,
    pub boot: u64,
    pub is_confirmed: bool,
    pub first_seen: String,
    pub ended: Option<String>,
    pub ended_by: Option<Ending>,
    pub successor_serial_number: Option<String>,
    #[serde(flatten)]
    pub nameplate: Nameplate,
}

/// What a vendor knows a device by.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Nameplate {
    pub pci_address: String,
    pub model: Option<String>,
    pub slot: Option<String>,
    pub module_number: Option<u64>,
    pub part_number: Option<String>,
    pub serial_number: Option<String>,
    /// A UUID or a GUID.
    pub unique_id: Option<String>,
    pub firmware_version: Option<String>,
    pub driver: Option<String>,
    pub driver_version: Option<String>,
    /// How much of its memory has been replaced by spares, in words.
    pub repairs: Option<String>,
}

impl Nameplate {
    pub fn identity(&self) -> Option<&String> {
        self.serial_number.as_ref().or(self.unique_id.as_ref())
    }

    /// Whether no number that both have says otherwise.
    pub fn may_be(&self, other: &Self) -> bool {
        let agree = |own: &Option<String>, other: &Option<String>| {
            own.is_none() || other.is_none() || own == other
        };
        agree(&self.serial_number, &other.serial_number) && agree(&self.unique_id, &other.unique_id)
    }

    /// With what an earlier reading of the same device adds.
    pub fn or(self, then: Self) -> Self {
        Self {
            pci_address: self.pci_address,
            model: self.model.or(then.model),
            slot: self.slot.or(then.slot),
            module_number: self.module_number.or(then.module_number),
            part_number: self.part_number.or(then.part_number),
            serial_number: self.serial_number.or(then.serial_number),
            unique_id: self.unique_id.or(then.unique_id),
            firmware_version: self.firmware_version.or(then.firmware_version),
            driver: self.driver.or(then.driver),
            driver_version: self.driver_version.or(then.driver_version),
            repairs: self.repairs.or(then.repairs),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Boot {
    pub number: u64,
    pub started: Option<String>,
    pub first_seen: String,
    pub last_seen: String,
}

/// What a round adds to the ledger.
#[derive(Default, Serialize, Deserialize)]
pub struct Changes {
    pub episodes: Vec<Episode>,
    pub cards: Vec<Card>,
    /// Those that have moved.
    pub marks: Marks,
    /// Whether more has changed than dates and words. If not, it need not reach the disk.
    pub is_news: bool,
    /// Whether a counter has risen too fast, so that later rounds must count from here.
    pub wants_baseline: bool,
    pub has_all_cards: bool,
    pub has_failures: bool,
    /// Whether a ledger that was set aside needs no more mention.
    pub settles_loss: bool,
}
