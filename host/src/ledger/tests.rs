//! Keeps what a test has measured and concluded. `health` makes episodes of that.

use anyhow::Result;
use probe_host_model::actions::{Measurement, TestResult};

use super::{add_to, rows};
use crate::sources::ledger::{
    Place,
    kinds::{MEASUREMENT, TEST_RESULT},
};

/// Over all tests. The oldest go first.
const MAX_MEASUREMENTS: i64 = 10_000;
const MAX_RESULTS: i64 = 1000;

pub fn keep_test(
    place: &Place,
    test: String,
    measurements: Vec<Measurement>,
    results: Vec<TestResult>,
) -> Result<()> {
    add_to(place, move |step, _| {
        step.execute("DELETE FROM measurement WHERE test = ?", [test])?;
        measurements
            .iter()
            .try_for_each(|it| rows::insert(step, "INTO measurement", &MEASUREMENT, it))?;
        results.iter().try_for_each(|it| {
            rows::insert(step, "OR REPLACE INTO test_result", &TEST_RESULT, it)
        })?;
        for (table, most) in [("measurement", MAX_MEASUREMENTS), ("test_result", MAX_RESULTS)] {
            let old =
                format!("SELECT rowid FROM {table} ORDER BY rowid DESC LIMIT -1 OFFSET {most}");
            step.execute(&format!("DELETE FROM {table} WHERE rowid IN ({old})"), [])?;
        }
        Ok(())
    })
}
