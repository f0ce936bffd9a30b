//! The BMC and its latest records, with the keys of their kinds in the catalogue.

use probe_host_sdk::{
    Fault, Object,
    catalogue::{
        bmc::{bmc, bmc_event as event},
        system::kernel,
    },
    metrics::Labels,
    options,
    text::{shown, table},
};
use serde::Serialize;

use crate::if_there;

/// As text. JSON has all that were read.
const SHOWN_RECORDS: usize = 20;

#[derive(Serialize)]
pub struct Bmc {
    #[serde(flatten)]
    own: Object,
    events: Vec<Object>,
}

impl Bmc {
    pub fn ask(kernel: Option<&Object>, fault: &mut Option<Fault>) -> Option<Self> {
        kernel?.get(kernel::HAS_A_BMC)?.then_some(())?;
        let own = if_there(bmc::KIND.all(), fault).pop()?;
        let events = if options::flag("no-bmc-log") {
            Vec::new()
        } else {
            if_there(event::KIND.all(), fault)
        };
        Some(Self { own, events })
    }

    pub fn summary(&self) -> String {
        format!(
            "firmware {}, {} records",
            shown(self.own.get(bmc::FIRMWARE_VERSION)),
            shown(self.own.get(bmc::RECORDS))
        )
    }

    pub fn table(&self) -> String {
        let row = |it: &Object| {
            let either = |key, yes, no| shown(it.get(key).map(|it| if it { yes } else { no }));
            let sensor = it.get(event::SENSOR_TYPE).zip(it.get(event::SENSOR));
            [
                shown(it.get(event::NUMBER).map(|it| format!("{it:x}"))),
                either(event::IS_OF_THIS_BOOT, "this", "earlier"),
                shown(sensor.map(|(sort, number)| format!("{} {number:#04x}", sort.label()))),
                shown(it.get(event::EVENT)),
                either(event::IS_ASSERTION, "began", "ended"),
            ]
        };
        let latest = &self.events[self.events.len().saturating_sub(SHOWN_RECORDS)..];
        table(["BMC RECORD", "BOOT", "SENSOR", "EVENT", "CHANGE"], latest.iter().map(row))
    }

    pub fn add_metrics(&self) {
        let (none, it) = (Labels::default(), &self.own);
        none.with("firmware_version", it.get(bmc::FIRMWARE_VERSION)).gauge(
            "bmc_info",
            "What the BMC is.",
            Some(1.0),
        );
        none.amount("bmc_records", "The records in the BMC's event log.", it.get(bmc::RECORDS));
    }
}
