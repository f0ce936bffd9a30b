//! For a test: a report that puts devices under load. A plugin that uses this runs only under `probe-host test`.

pub use probe_host_model::actions::*;
use serde::{Serialize, de::DeserializeOwned};

pub use crate::bindings::report::probe_host::api::actions::{Flow, Party};
use crate::{
    Answer, Failure,
    catalogue::ledger::{ledger_measurement, ledger_test_result},
    host, ledger,
    output::Finding,
};

fn rows<T: DeserializeOwned>(answer: impl Into<Answer>) -> Result<Vec<T>, Failure> {
    Ok(ledger::rows(answer.into())?)
}

/// A test's measurements, and what it made of them.
pub type Results = (Vec<Measurement>, Vec<Finding>);

/// Under `--from`, what the snapshot has of the test's latest run. Nothing else here may be called then.
pub fn replayed(test: &str) -> Result<Option<Results>, Failure> {
    if host::actions::is_live() {
        return Ok(None);
    }
    let mut measurements = rows::<Measurement>(ledger_measurement::KIND.all())?;
    measurements.retain(|it| it.test == test);
    let finding = |it: TestResult| Finding {
        subject: it.device,
        pci_addresses: it.pci_address.into_iter().collect(),
        observed: format!("{} (on {})", it.observed.as_ref().unwrap_or(&it.code), it.date),
        expected: it.expected.unwrap_or_default(),
        advice: it.advice.unwrap_or_default(),
        ..Finding::new(test, &it.code, it.status)
    };
    let results = rows::<TestResult>(ledger_test_result::KIND.all())?.into_iter();
    Ok(Some((measurements, results.filter(|it| it.test == test).map(finding).collect())))
}

/// In the order of their addresses.
pub fn gpus() -> Result<Vec<Device>, Failure> {
    rows(host::actions::gpus())
}

/// Copies again and again for this long. An end is a GPU's name, or [`HOST`].
pub fn copy(
    source: &str,
    target: &str,
    bytes: u64,
    milliseconds: u32,
) -> Result<Measurement, Failure> {
    copy_and_look(source, target, bytes, milliseconds, || ()).map(|it| it.0)
}

/// The same, and calls `look` meanwhile. What that gives is dropped if the load has ended first.
pub fn copy_and_look<T>(
    source: &str,
    target: &str,
    bytes: u64,
    milliseconds: u32,
    look: impl FnOnce() -> T,
) -> Result<(Measurement, Option<T>), Failure> {
    let [source, target] = [source, target].map(|it| Some(it).filter(|it| *it != HOST));
    host::actions::start_copy(source, target, bytes, milliseconds);
    let seen = Some(look()).filter(|_| host::actions::is_copying());
    Ok((rows(host::actions::finish_copy())?.pop().unwrap_or_default(), seen))
}

/// Opens these interfaces or RDMA devices.
pub fn ports(names: &[String]) -> Result<Vec<Device>, Failure> {
    rows(host::actions::ports(names))
}

/// Waits for the other nodes. All of them must then make the same calls of [`share`] and [`transfer`].
pub fn meet() -> Result<Party, Failure> {
    host::actions::meet().map_err(Failure::Incomplete)
}

/// Gives each node's note. A node that never came, or has died, has none.
pub fn share<T: Serialize + DeserializeOwned>(note: &T) -> Result<Vec<Option<T>>, Failure> {
    let failed = |error: serde_json::Error| {
        Failure::Incomplete(format!("a node's note is not understood: {error}"))
    };
    let notes = host::actions::share(&serde_json::to_string(note).map_err(failed)?)
        .map_err(Failure::Incomplete)?;
    notes
        .iter()
        .map(|it| it.as_deref().map(serde_json::from_str).transpose().map_err(failed))
        .collect()
}

/// Runs all of the party's flows at once, in messages of this size.
pub fn transfer(
    flows: &[Flow],
    bytes: u64,
    milliseconds: u32,
) -> Result<Vec<Measurement>, Failure> {
    rows(host::actions::transfer(flows, bytes, milliseconds).map_err(Failure::Incomplete)?)
}

/// Gives the result for a device of this node. A warning or a failure stands until the device passes the same test.
pub fn conclude(device: &str, finding: &Finding) {
    host::actions::conclude(device, finding);
}

/// Shown on a terminal, in place of the last.
pub fn progress(text: &str) {
    host::actions::progress(text);
}
