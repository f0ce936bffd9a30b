//! Sizes as people read them.

const UNITS: [&str; 6] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];

/// In the largest unit that fits, with up to two decimals.
pub fn shown(bytes: f64) -> String {
    let steps = (1..UNITS.len()).take_while(|&step| bytes >= (1u64 << (10 * step)) as f64).count();
    let number = bytes / (1u64 << (10 * steps)) as f64;
    format!("{} {}", (number * 100.0).round() / 100.0, UNITS[steps])
}

#[test]
fn a_size_has_the_largest_unit_that_fits() {
    assert_eq!(
        [0.0, 1023.0, 1536.0, 85_520_809_984.0].map(shown),
        ["0 B", "1023 B", "1.5 KiB", "79.65 GiB"]
    );
}
