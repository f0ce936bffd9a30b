//! What any bytes at all do to the decoders.

use std::cell::RefCell;

use super::{
    decode,
    memory::Page::{self, Diagnostics, Number},
    module::Module,
};
use crate::model::{Reading, Reason};

const IDENTIFIERS: [u8; 5] = [0x03, 0x0d, 0x11, 0x18, 0x1e];

fn flat(page: Page, offset: usize) -> usize {
    match page {
        Number(number) => 128 * usize::from(number) + offset,
        Diagnostics => 256 + offset,
    }
}

/// From the standards: SFF-8472 12.4, SFF-8636 2.11 and CMIS 5.
fn is_latched(identifier: u8, page: Page, offset: usize) -> bool {
    match identifier {
        0x03 => page == Diagnostics && (112..=117).contains(&offset),
        0x0d | 0x11 => (3..=21).contains(&offset),
        _ => (8..=11).contains(&offset) || page == Number(0x11) && (134..=153).contains(&offset),
    }
}

fn decoded(image: &[u8], failing: Option<Page>) -> Reading<Module> {
    let asked = RefCell::new(Vec::new());
    let (_, module) = decode(&|page, range| {
        assert!(
            range.start / 128 == (range.end - 1) / 128
                && (range.start >= 128 || matches!(page, Number(0) | Diagnostics))
        );
        asked.borrow_mut().extend(range.clone().map(|offset| (page, offset)));
        let bytes = image.iter().skip(flat(page, range.start)).take(range.len()).copied().collect();
        if failing == Some(page) { Err(Reason::Failed.because("no answer")) } else { Ok(bytes) }
    });
    assert_eq!(
        asked.borrow().iter().find(|(page, offset)| is_latched(image[0], *page, *offset)),
        None
    );
    module
}

fn random_image(random: &mut fastrand::Rng) -> Vec<u8> {
    let mut image = Vec::from_iter((0..128 * 0x13).map(|_| random.u8(..)));
    image[0] = IDENTIFIERS[random.usize(..IDENTIFIERS.len())];
    let vendor = match image[0] {
        0x03 => 20,
        0x0d | 0x11 => 148,
        _ => 129,
    };
    image[vendor..vendor + 16].copy_from_slice(b"ACME OPTICS     ");
    image
}

#[test]
fn no_module_has_a_latched_byte_read_or_gives_a_number_that_is_none() {
    let mut random = fastrand::Rng::with_seed(8636);
    for _ in 0..3000 {
        let module = decoded(&random_image(&mut random), None).unwrap();
        let lanes = module.lanes.iter().flat_map(|it| [&it.rx_power, &it.tx_power, &it.bias]);
        assert!(
            lanes.chain([&module.temperature, &module.voltage]).flatten().all(|it| it.is_finite())
        );
        assert_eq!(module.label.vendor.as_deref(), Ok("ACME OPTICS"));
    }
}

#[test]
fn a_cut_memory_or_a_page_that_fails_costs_its_own_values_and_changes_no_other() {
    let mut random = fastrand::Rng::with_seed(8472);
    for _ in 0..3000 {
        let image = random_image(&mut random);
        let whole = decoded(&image, None).unwrap();
        let failing =
            [Diagnostics, Number(1), Number(2), Number(3), Number(0x11)][random.usize(..5)];
        let without_a_page = decoded(&image, Some(failing)).unwrap();
        assert_eq!(without_a_page.label.vendor, whole.label.vendor);
        for damaged in [without_a_page, decoded(&image[..random.usize(1..700)], None).unwrap()] {
            assert!(damaged.label.vendor.is_err() || damaged.label.vendor == whole.label.vendor);
            assert!(
                damaged.limits.rx_power.is_err()
                    || damaged.limits.rx_power == whole.limits.rx_power
            );
            assert!(
                damaged.temperature.is_err()
                    || whole.temperature.is_err()
                    || damaged.temperature == whole.temperature
            );
        }
    }
}
