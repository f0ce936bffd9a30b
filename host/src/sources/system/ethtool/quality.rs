//! How well a link carries its bits, and why it is down.

use super::{Driver, messages};
use crate::{
    model::{Object, Reading, Reason, kind},
    sources::system::devices::Device,
};

/// `ethtool_link_ext_state` from 0, each with its details from 1.
const REASONS: [(&str, &[&str]); 11] = [
    (
        "autonegotiation",
        &[
            "no partner",
            "no acknowledgement",
            "the next page was not exchanged",
            "no partner in forced mode",
            "FEC differs",
            "no speed in common",
        ],
    ),
    (
        "link training failed",
        &["no frame lock", "inhibit timeout", "the partner is not ready", "remote fault"],
    ),
    (
        "logical mismatch",
        &[
            "no block lock",
            "no alignment marker lock",
            "not aligned",
            "BASE-R FEC is not locked",
            "RS FEC is not locked",
        ],
    ),
    (
        "bad signal integrity",
        &[
            "many physical errors",
            "unsupported rate",
            "the reference clock is lost",
            "loss of signal",
        ],
    ),
    ("no cable", &[]),
    ("cable issue", &["unsupported cable", "the cable test failed"]),
    ("the module's memory cannot be read", &[]),
    ("calibration failed", &[]),
    ("power budget exceeded", &[]),
    ("overheated", &[]),
    ("module", &["not ready"]),
];

kind! {
    /// What the driver of a `netdev` knows of its link's signal. An interface whose driver says none of this has none.
    QUALITY = "link-quality", since "1.1", fn rows(fec: &Reading<[Option<u64>; 3]>, state: Reading<[Option<u64>; 2]>) {
        /// Blocks that forward error correction has mended, which is normal on fast links.
        fec_corrected_blocks: u64, Counter = counted(fec, 0);
        /// Blocks that it could not.
        fec_uncorrectable_blocks: u64, Counter = counted(fec, 1);
        /// Bits that it has mended.
        fec_corrected_bits: u64, Counter = counted(fec, 2);
        /// Why the link is down, as in `no cable`.
        down_reason: String, State = state.and_then(down_reason);
    }
}

pub fn read(device: &Device) -> Vec<Object> {
    let driver = Driver::of(device);
    let attributes = rows(
        &driver.ask(|_| messages::fec_totals(&device.name)),
        driver.ask(|_| messages::link_state(&device.name)),
    );
    let says_something = attributes.iter().any(|it| it.value.is_ok());
    says_something.then(|| QUALITY.detail_of(&device.id, attributes)).into_iter().collect()
}

fn counted(totals: &Reading<[Option<u64>; 3]>, index: usize) -> Reading<u64> {
    totals.clone()?[index]
        .ok_or_else(|| Reason::Unsupported.because("the driver does not count them"))
}

fn down_reason([state, detail]: [Option<u64>; 2]) -> Reading<String> {
    let state = state.ok_or_else(|| {
        Reason::Unsupported.because("the link is up, or the driver gives no reason")
    })?;
    let Some((reason, details)) = REASONS.get(state as usize) else {
        return Ok(format!("reason {state}"));
    };
    let detail = detail.and_then(|it| details.get((it as usize).checked_sub(1)?));
    Ok(detail.map_or((*reason).into(), |detail| format!("{reason}: {detail}")))
}
