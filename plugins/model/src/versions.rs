//! Versions of firmware, drivers and kernels, in the order that people mean: 6.10 is above 6.8.

use std::cmp::Ordering;

/// Conditions that must all hold, as in `>=6.2, <7`.
#[derive(Clone, Debug)]
pub struct Range(Vec<(&'static [Ordering], String)>);

/// Each before any that it starts with.
const OPERATORS: [(&str, &[Ordering]); 7] = {
    use Ordering::*;
    [
        (">=", &[Greater, Equal]),
        ("<=", &[Less, Equal]),
        ("!=", &[Less, Greater]),
        ("==", &[Equal]),
        (">", &[Greater]),
        ("<", &[Less]),
        ("=", &[Equal]),
    ]
};

impl Range {
    /// Whether the text starts as a range does.
    pub fn is_meant_by(text: &str) -> bool {
        OPERATORS.iter().any(|(operator, _)| text.trim_start().starts_with(operator))
    }

    /// Commas or spaces part the conditions. The error says what is wrong.
    pub fn parse(text: &str) -> Result<Self, String> {
        let wrong = || format!("{text:?} is not a range such as \">=6.2\" or \">=6.2, <7\"");
        let is_gap = |c: char| c == ',' || c.is_whitespace();
        let (mut bounds, mut rest) = (Vec::new(), text.trim());
        while !rest.is_empty() || bounds.is_empty() {
            let operator = OPERATORS
                .iter()
                .find_map(|(sign, passes)| Some((*passes, rest.strip_prefix(sign)?)));
            let (passes, after) = operator.ok_or_else(wrong)?;
            let (bound, after) =
                after.trim_start().split_once(is_gap).unwrap_or((after.trim_start(), ""));
            if !bound.contains(char::is_alphanumeric) || bound.contains(['<', '>', '=', '*']) {
                return Err(wrong());
            }
            bounds.push((passes, bound.into()));
            rest = after.trim_start_matches(is_gap);
        }
        Ok(Self(bounds))
    }

    /// A bound stands for every version that starts with it, so `<=6.8` has 6.8.12 and `>6.8` does not.
    /// `None` for text with no digit, which is no version.
    pub fn contains(&self, version: &str) -> Option<bool> {
        version.contains(|c: char| c.is_ascii_digit()).then_some(())?;
        self.holds(|bound| {
            let [version, bound] = both_in_parts(version, bound);
            Some(compare_parts(&version, &bound, bound.len()))
        })
    }

    /// For another order. `compare` says where a value lies beside a bound, if it can.
    pub fn holds(&self, compare: impl Fn(&str) -> Option<Ordering>) -> Option<bool> {
        self.0
            .iter()
            .try_fold(true, |all, (passes, bound)| Some(all & passes.contains(&compare(bound)?)))
    }
}

/// Numbers count by their value, and a missing one as 0. Letters come before numbers, so 6.2-rc1 is below 6.2.
pub fn compare(one: &str, other: &str) -> Ordering {
    let [one, other] = both_in_parts(one, other);
    compare_parts(&one, &other, one.len().max(other.len()))
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Run {
    Letters(String),
    /// How many digits it has after any zeros, and those digits. It may be too long for an integer.
    Number(usize, String),
}

/// NVIDIA's VBIOS versions, such as 96.00.CF.00.01, are five bytes in hexadecimal. The other of the two may be the start of one.
fn both_in_parts(one: &str, other: &str) -> [Vec<Run>; 2] {
    let byte = |text: &str| {
        let digits = u8::from_str_radix(text, 16).ok().filter(|_| text.len() == 2)?.to_string();
        let digits = digits.trim_start_matches('0');
        Some(Run::Number(digits.len(), digits.into()))
    };
    match [one, other].map(|it| it.trim().split('.').map(byte).collect::<Option<Vec<_>>>()) {
        [Some(one), Some(other)] if one.len().max(other.len()) == 5 => [one, other],
        _ => [one, other].map(parts),
    }
}

fn parts(version: &str) -> Vec<Run> {
    let version = version.trim().to_ascii_lowercase();
    let bare =
        version.strip_prefix('v').filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let sort = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_alphabetic());
    let runs = bare.unwrap_or(&version).as_bytes().chunk_by(|a, b| sort(a) == sort(b));
    let part = |run: &[u8]| {
        let text = String::from_utf8_lossy(run);
        let digits = text.trim_start_matches('0');
        if run[0].is_ascii_digit() {
            Run::Number(digits.len(), digits.into())
        } else {
            Run::Letters(text.into())
        }
    };
    runs.filter(|run| run[0].is_ascii_alphanumeric()).map(part).collect()
}

fn compare_parts(one: &[Run], other: &[Run], count: usize) -> Ordering {
    let zero = Run::Number(0, String::new());
    let mut orders = (0..count)
        .map(|index| one.get(index).unwrap_or(&zero).cmp(other.get(index).unwrap_or(&zero)));
    orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_count_by_their_value() {
        let rising = [
            "5.15.0-91",
            "6.2-rc1",
            "6.2",
            "v6.8",
            "6.8.0-45-generic",
            "6.10",
            "28.9",
            "28.041",
            "99999999999999999999",
        ];
        assert!(rising.is_sorted_by(|a, b| compare(a, b).is_lt() && compare(b, a).is_gt()));
        assert!(compare("6.2", "6.02.0").is_eq());
        let vbios = [
            "96.00.74.00.0D",
            "96.00.74.00.11",
            "96.00.89.00.01",
            "96.00.9F.00.01",
            "96.00.CF.00.01",
        ];
        assert!(vbios.is_sorted_by(|a, b| compare(a, b).is_lt()));
        assert_eq!(Range::parse(">=96.00.89").unwrap().contains(vbios[4]), Some(true));
    }

    #[test]
    fn a_bound_stands_for_all_that_start_with_it() {
        let has = |range| Range::parse(range).unwrap().contains("6.8.12-45-generic").unwrap();
        assert!(
            [">=6.2", "<6.10", "<=6.8", "=6.8", "!=6.9", ">= 6.2,<7", ">6.8.11 <6.9"]
                .into_iter()
                .all(has)
        );
        assert!(![">6.8", "<6.8", ">=6.10", "!=6", ">=6.2, <6.8.12"].into_iter().any(has));
        assert_eq!(Range::parse(">=1").unwrap().contains("N/A"), None);
    }

    #[test]
    fn a_mistyped_range_is_refused() {
        for text in ["", ">=", "=>6", ">=6 7", ">=6<7", ">=6.*", ">=,6"] {
            assert!(Range::parse(text).is_err(), "{text}");
        }
    }
}
