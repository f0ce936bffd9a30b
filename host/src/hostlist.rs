//! Host lists as Slurm and ClusterShell write them: `n[001-003,340],login1`.

/// Ten times the largest machines.
pub const MAX_HOSTS: usize = 1_000_000;
/// As in the DNS.
const MAX_NAME_BYTES: usize = 253;
/// Slurm refuses a longer range, and keeps the numbers of some in 32 bits.
const MAX_RANGE: usize = 1 << 16;
const MAX_FOLDED_DIGITS: usize = 9;

/// Slurm's name for a node is often its host name without the domain.
pub fn short_name(node: &str) -> &str {
    node.split('.').next().unwrap_or(node)
}

pub fn expand(list: &str) -> Result<Vec<String>, String> {
    let mut is_in_brackets = false;
    let is_separator = |c: char| {
        is_in_brackets = c == '[' || is_in_brackets && c != ']';
        !is_in_brackets && (c == ',' || c.is_whitespace())
    };
    let mut hosts = Vec::new();
    for pattern in list.split(is_separator).filter(|pattern| !pattern.is_empty()) {
        let (mut names, mut rest) = (vec![String::new()], pattern);
        while let Some((before, after)) = rest.split_once('[') {
            let (ranges, after) = after.split_once(']').ok_or(format!("{pattern} lacks a ]"))?;
            let numbers = numbers(ranges, MAX_HOSTS.saturating_sub(hosts.len()) / names.len())?;
            check_length(names[names.len() - 1].len() + before.len())?;
            let longer = |name| numbers.iter().map(move |number| format!("{name}{before}{number}"));
            (names, rest) = (names.iter().flat_map(longer).collect(), after);
        }
        if pattern.matches(']').count() != pattern.matches('[').count() {
            return Err(format!("{pattern} lacks a ["));
        }
        check_length(names[names.len() - 1].len() + rest.len())?;
        hosts.extend(names.into_iter().map(|name| name + rest));
    }
    Ok(hosts)
}

fn check_length(bytes: usize) -> Result<(), String> {
    (bytes <= MAX_NAME_BYTES)
        .then_some(())
        .ok_or(format!("a name is longer than {MAX_NAME_BYTES} bytes"))
}

fn numbers(ranges: &str, room: usize) -> Result<Vec<String>, String> {
    let mut numbers = Vec::new();
    for range in ranges.split(',').map(str::trim) {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let ends = first.parse::<u64>().ok().zip(last.parse::<u64>().ok());
        let (low, high) = ends
            .filter(|(low, high)| low <= high && first.len() <= 20)
            .ok_or(format!("{range:?} is not a number or a rising range"))?;
        if high - low >= room.saturating_sub(numbers.len()) as u64 {
            return Err(format!("it names more than {MAX_HOSTS} hosts"));
        }
        numbers.extend((low..=high).map(|number| format!("{number:0width$}", width = first.len())));
    }
    Ok(numbers)
}

/// A number in a name, ordered so that those that can form a range stand together.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Number<'a> {
    width: usize,
    value: u64,
    digits: &'a str,
}

/// Ordered so that the names that fold together stand together.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Name<'a> {
    /// The whole name, if it has no number.
    prefix: &'a str,
    number: Option<Number<'a>>,
}

impl<'a> Name<'a> {
    fn new(host: &'a str) -> Self {
        let prefix = host.trim_end_matches(|c: char| c.is_ascii_digit());
        let digits = &host[prefix.len()..];
        let value = digits.parse().ok().filter(|_| digits.len() <= MAX_FOLDED_DIGITS);
        let number = value.map(|value| Number { width: digits.len(), value, digits });
        Self { prefix: if number.is_some() { prefix } else { host }, number }
    }
}

/// Folds the names that end in a number. Slurm refuses a list with anything after a bracket, such as a domain.
pub fn fold<'a>(hosts: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = Vec::from_iter(hosts.into_iter().map(Name::new));
    names.sort_unstable();
    names.dedup();
    let mut list = String::new();
    for family in names.chunk_by(|one, next| one.prefix == next.prefix && one.number.is_some()) {
        let (open, close) = if family.len() > 1 { ("[", "]") } else { ("", "") };
        list.extend([family[0].prefix, open, &ranges(family), close, ","]);
    }
    list.pop();
    list
}

fn ranges(family: &[Name]) -> String {
    let follows = |&&Number { width, value, .. }: &&Number, next: &&Number| {
        value.checked_add(1).is_some_and(|value| format!("{value:0width$}") == next.digits)
    };
    let numbers = Vec::from_iter(family.iter().filter_map(|name| name.number.as_ref()));
    let ranges =
        numbers.chunk_by(follows).flat_map(|run| run.chunks(MAX_RANGE)).map(|run| match run {
            [first, .., last] => format!("{}-{}", first.digits, last.digits),
            _ => run[0].digits.into(),
        });
    Vec::from_iter(ranges).join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_and_expanding_undo_each_other() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..300 {
            let host = |_| {
                let (prefix, suffix) =
                    random.choice([("n", ""), ("r1_n", "-ib"), ("", "")]).unwrap();
                format!("{prefix}{:0width$}{suffix}", random.u8(..14), width = random.usize(1..4))
            };
            let mut hosts = Vec::from_iter((0..30).map(host).chain(["login".into()]));
            let mut again = expand(&fold(hosts.iter().map(String::as_str))).unwrap();
            again.sort();
            hosts.sort();
            hosts.dedup();
            assert_eq!(again, hosts);
        }
    }

    #[test]
    fn a_bad_list_is_refused_with_its_cause() {
        for (list, cause) in [
            ("n[1-3", "lacks a ]"),
            ("n1-3]", "lacks a ["),
            ("n[3-1]", "rising"),
            ("n[]", "not a number"),
            ("n[0-18446744073709551615]", "more than"),
            ("r[1-9999]n[1-9999]", "more than"),
            (&format!("n[1-9]{}", "x".repeat(252)), "longer than 253"),
        ] {
            assert!(expand(list).unwrap_err().contains(cause), "{list}");
        }
    }
}
