//! Checks the new records in the BMC's event log. That log outlives repairs, so a record is new only if it follows
//! those that the [ledger](ledger.md) or the `--since` baseline has seen. With neither, it is new if it is of this boot.
//! It sends only Get commands, and needs the kernel's IPMI driver.
//!
//! **Fails** on an uncorrectable memory error, a processor's internal error or machine check, or a fatal bus error.
//!
//! **Warns** on:
//!
//! - One of those from before this boot, such as the one that crashed the node.
//! - A power supply that has failed or lost its input, or lost redundancy.
//! - A fan, a temperature or a voltage that is past its critical limit.
//! - A memory module or a processor that is disabled, and other errors of the memory or a bus that were not corrected.
//! - A log that is full, and so drops new events.
//!
//! **Ignores** a record that a later one has ended. Any other stands until the next boot, or an acknowledgement.
//!
//! **Codes:** `log-full`, or the event and its sensor's number, such as `uncorrectable-error-2`.

use probe_host_sdk::{
    catalogue::bmc::{
        bmc,
        bmc_event::{self, event::*, sensor_type::*},
    },
    facts, lookups,
};

use crate::{prelude::*, verdict::OLDER_SNAPSHOT};

pub const CHECK: Check = Check::new("bmc", "no new fault in the BMC's event log", judge)
    .lasting(|code| if code == LOG_FULL { Lifetime::Present } else { Lifetime::Logged })
    .of_hardware(|_| true);

const LOG_FULL: &str = "log-full";
/// In place of the last record of a log that has none.
const EMPTY: &str = "empty";
const LESS_REDUNDANCY: [&str; 3] = [REDUNDANCY_LOST, REDUNDANCY_DEGRADED, TOO_FEW_LEFT];

fn judge(node: &Node, verdict: &mut Verdict) {
    let kernel = node.facts.kernel.as_ref();
    match kernel.and_then(|it| it.get(kernel::HAS_A_BMC)) {
        Some(true) => {}
        Some(false) => return verdict.skip("no IPMI driver has found a BMC"),
        None if kernel.is_some_and(|it| it.absence(kernel::HAS_A_BMC).is_none()) => {
            return verdict.out_of_reach("node", OLDER_SNAPSHOT);
        }
        None => return verdict.lacks("the BMC", kernel, kernel::HAS_A_BMC),
    }
    let Some(controller) = verdict.take(bmc::KIND.all()).pop() else { return };
    if controller.get(bmc::RECORDS).is_none() {
        verdict.could_read(&"the BMC".into(), Some(&controller), &[bmc::RECORDS.name]);
        return verdict.skip("the BMC has no event log");
    }
    let ledger = &node.facts.ledger;
    let named =
        node.named_baseline().map(|it| it.all(bmc_event::KIND)).filter(|it| it.fault.is_none());
    let seen = named.map(|it| last_of(&it.objects)).or_else(|| ledger.marks()?.bmc_record.clone());
    let answer =
        facts::named(bmc_event::KIND.name, seen.as_deref().unwrap_or(lookups::SINCE_THE_BOOT));
    let records = verdict.share(&answer);
    if answer.fault.is_none() || !records.is_empty() {
        ledger.mark(|it| &mut it.bmc_record, Some(last_of(records)));
    }
    for (code, record) in standing(new_ones(records, seen.as_deref()), verdict) {
        report(&code, record, verdict);
    }
    if controller.get(bmc::IS_FULL) == Some(true) {
        verdict
            .problem(LOG_FULL, Warn, "the BMC's log")
            .saw("it is full, and has dropped an event", "room for new events")
            .advise("save it with `ipmitool sel save FILE`, and then run `ipmitool sel clear`");
    }
    verdict.ok("the BMC's log", "no new fault");
}

fn last_of(records: &[Object]) -> String {
    records.last().and_then(|it| it.get(bmc_event::RECORD)).unwrap_or(EMPTY).into()
}

/// If the last one that was seen has gone, the log has been cleared since.
fn new_ones<'a>(records: &'a [Object], seen: Option<&str>) -> &'a [Object] {
    let after_the_last = |is_old: &dyn Fn(&Object) -> bool| {
        &records[records.iter().rposition(is_old).map_or(0, |it| it + 1)..]
    };
    if seen.is_some() {
        return after_the_last(&|it| it.get(bmc_event::RECORD) == seen);
    }
    let later = after_the_last(&|it| it.get(bmc_event::IS_OF_THIS_BOOT) == Some(false));
    &later[later.iter().take_while(|it| it.get(bmc_event::IS_OF_THIS_BOOT).is_none()).count()..]
}

/// By code, the latest record of each fault that no later one has ended.
fn standing<'a>(records: &'a [Object], verdict: &mut Verdict) -> BTreeMap<String, &'a Object> {
    let mut faults = BTreeMap::new();
    for it in records {
        let (Some(event), Some(sensor)) = (it.get(bmc_event::EVENT), it.get(bmc_event::SENSOR))
        else {
            continue;
        };
        let code = |event: &str| format!("{}-{sensor}", event.to_lowercase().replace(' ', "-"));
        let ended = match (it.get(bmc_event::IS_ASSERTION), event) {
            (Some(false), _) => vec![event],
            (_, FULLY_REDUNDANT) => LESS_REDUNDANCY.into(),
            _ => Vec::new(),
        };
        if ended.is_empty() && ruling(it).is_some() {
            faults.insert(code(event), it);
        }
        for code in ended.into_iter().map(code) {
            faults.remove(&code);
            verdict.has_recovered(code, None);
        }
    }
    faults
}

/// `None` for a record that is no fault.
fn ruling(record: &Object) -> Option<(Status, &'static str)> {
    const MODULE: &str = "find the memory module with `ipmitool sel elist`, and replace it";
    const CPU: &str = "see `ipmitool sel elist`, and have the vendor look at the processor";
    const BUS: &str = "find the card with `ipmitool sel elist`, and reseat it";
    const POWER: &str = "check the power supplies and their cables";
    const COOLING: &str = "check the fans and the airflow";
    Some(match (record.state(bmc_event::SENSOR_TYPE)?, record.get(bmc_event::EVENT)?) {
        (MEMORY, UNCORRECTABLE_ERROR | PARITY_ERROR) => (Fail, MODULE),
        (MEMORY, SCRUB_FAILED | MODULE_DISABLED | TOO_MANY_CORRECTED_ERRORS | WRONG_POPULATION) => {
            (Warn, MODULE)
        }
        (PROCESSOR, INTERNAL_ERROR | UNCORRECTABLE_MACHINE_CHECK) => (Fail, CPU),
        (PROCESSOR, PROCESSOR_DISABLED) => (Warn, CPU),
        (CRITICAL_INTERRUPT, FATAL_NMI | FATAL_BUS_ERROR) => (Fail, BUS),
        (
            CRITICAL_INTERRUPT,
            PCI_PARITY_ERROR | PCI_SYSTEM_ERROR | UNCORRECTABLE_BUS_ERROR | BUS_DEGRADED,
        ) => (Warn, BUS),
        (
            POWER_SUPPLY,
            FAILED
            | ABOUT_TO_FAIL
            | INPUT_LOST
            | INPUT_LOST_OR_OUT_OF_RANGE
            | INPUT_OUT_OF_RANGE
            | WRONG_CONFIGURATION,
        )
        | (VOLTAGE, CRITICALLY_LOW | FATALLY_LOW | CRITICALLY_HIGH | FATALLY_HIGH) => (Warn, POWER),
        (POWER_SUPPLY | POWER_UNIT, event) if LESS_REDUNDANCY.contains(&event) => (Warn, POWER),
        (FAN | COOLING_DEVICE, event) if LESS_REDUNDANCY.contains(&event) => (Warn, COOLING),
        (FAN, CRITICALLY_LOW | FATALLY_LOW)
        | (TEMPERATURE, CRITICALLY_HIGH | FATALLY_HIGH)
        | (_, THERMAL_TRIP | MODULE_TOO_HOT) => (Warn, COOLING),
        _ => return None,
    })
}

fn report(code: &str, record: &Object, verdict: &mut Verdict) {
    let Some((status, advice)) = ruling(record) else { return };
    let is_history = record.get(bmc_event::IS_OF_THIS_BOOT) == Some(false);
    let name = format!(
        "{} sensor {:#04x}",
        shown(record.state(bmc_event::SENSOR_TYPE)),
        record.get(bmc_event::SENSOR).unwrap_or_default()
    );
    let (when, number) = (
        if is_history { ", before this boot" } else { "" },
        record.get(bmc_event::NUMBER).unwrap_or_default(),
    );
    verdict
        .problem(code, if is_history { Warn } else { status }, &*name)
        .saw(
            format!("{}{when} (record {number:x})", shown(record.get(bmc_event::EVENT))),
            "no new fault",
        )
        .advise(advice);
    verdict.rests_on(record.get(bmc_event::TIME).unwrap_or_default());
}

#[test]
fn only_a_new_record_that_has_not_ended_counts() {
    use bmc_event::*;
    let with = |records: &[(&'static str, Option<bool>, bool)]| {
        let (mut machine, memory) = (
            h100().with(kernel::KIND, kernel::HAS_A_BMC, true).with(bmc::KIND, bmc::RECORDS, 1),
            choice(MEMORY),
        );
        for &(id, is_new, is_assertion) in records {
            machine = machine
                .at(id)
                .with(KIND, SENSOR_TYPE, &memory)
                .with(KIND, SENSOR, 2)
                .with(KIND, EVENT, UNCORRECTABLE_ERROR)
                .with(KIND, IS_ASSERTION, is_assertion);
            machine = is_new
                .into_iter()
                .fold(machine, |machine, it| machine.with(KIND, IS_OF_THIS_BOOT, it));
        }
        machine
    };
    with(&[("1", Some(false), true), ("2", None, true)]).gives(&CHECK, "");
    with(&[("1", Some(true), true), ("2", Some(true), false)]).gives(&CHECK, "");
    with(&[("1", Some(true), false), ("2", None, true)])
        .gives(&CHECK, "fail uncorrectable-error-2");
}
