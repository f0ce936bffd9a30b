//! The user's hints: gathered from the options, and checked before any provider sees them.

use probe_host_sdk::{Failure, Value, catalogue::fabric::fabric_hints, options};

pub const PROVIDER: &str = "fabric.prov_name";

/// Options and their hints, in the order in which they are tried when nothing matches.
const OPTIONS: [(&str, &str); 15] = [
    ("provider", PROVIDER),
    ("ep_type", "ep.type"),
    ("caps", "caps"),
    ("mode", "mode"),
    ("addr_format", "addr_format"),
    ("domain", "domain.name"),
    ("fabric", "fabric.name"),
    ("tx-caps", "tx.caps"),
    ("rx-caps", "rx.caps"),
    ("tx-op-flags", "tx.op_flags"),
    ("rx-op-flags", "rx.op_flags"),
    ("total-buffered-recv", "rx.total_buffered_recv"),
    ("max-msg-size", "ep.max_msg_size"),
    ("tx-ctx-cnt", "ep.tx_ctx_cnt"),
    ("rx-ctx-cnt", "ep.rx_ctx_cnt"),
];

/// A capability that is given with none of its modifiers has them all.
const IMPLIED: [(&[&str], &[&str]); 2] = [
    (&["FI_MSG", "FI_TAGGED"], &["FI_SEND", "FI_RECV"]),
    (&["FI_RMA", "FI_ATOMIC"], &["FI_READ", "FI_WRITE", "FI_REMOTE_READ", "FI_REMOTE_WRITE"]),
];

/// A key and its value.
pub type Hint = (String, String);

pub enum Mistake {
    /// A name that libfabric does not have, for which fi_info exits with `EINVAL`.
    UnknownName(String),
    Other(Failure),
}

fn usage(message: String) -> Mistake {
    Mistake::Other(Failure::Usage(message))
}

pub fn from_options() -> Result<Vec<Hint>, Mistake> {
    let given = |&(option, key): &(&str, &str)| {
        Some(options::texts(option))
            .filter(|it| !it.is_empty())
            .map(|it| (key.to_owned(), it.join("|")))
    };
    let mut hints: Vec<Hint> = OPTIONS.iter().filter_map(given).collect();
    for text in options::texts("hint") {
        let (key, value) = text
            .split_once('=')
            .ok_or_else(|| usage(format!("--hint takes KEY=VALUE, not {text:?}")))?;
        let key = key.trim().to_lowercase();
        hints.retain(|(earlier, _)| *earlier != key);
        hints.push((key, value.trim().into()));
    }
    if !hints.is_empty() {
        let vocabulary = fabric_hints::KIND.all().required().map_err(Mistake::Other)?;
        for (key, value) in &mut hints {
            *value = spelled_right(vocabulary.first().and_then(|it| it.value(key)), key, value)?;
        }
    }
    check_capabilities(&hints)?;

    match (options::text("node"), options::text("src_addr")) {
        (Some(_), Some(_)) => return Err(usage("give only one of --node and --src_addr".into())),
        (Some(node), None) => hints.push(("node".into(), node)),
        (None, Some(node)) => {
            hints.extend([("source".into(), String::new()), ("node".into(), node)])
        }
        (None, None) => {}
    }
    hints.extend(options::text("port").map(|port| ("service".into(), port)));
    Ok(hints)
}

fn spelled_right(takes: Option<&Value>, key: &str, value: &str) -> Result<String, Mistake> {
    let Some(Value::Texts(words)) = takes else {
        return Err(usage(format!(
            "this libfabric has no hint {key:?}; the keys are those of --format json, after tx., rx., ep., domain. or fabric."
        )));
    };
    let (what, names) =
        words.split_first().map_or(("text", &[][..]), |(what, names)| (what, names));
    let name = |typed: &str| {
        let known = names.iter().find(|name| name.eq_ignore_ascii_case(typed.trim())).cloned();
        known.ok_or_else(|| {
            Mistake::UnknownName(format!(
                "{typed:?} is not a value of {key}, which are {}",
                names.join(", ")
            ))
        })
    };
    let is_version = || {
        value
            .split_once('.')
            .is_some_and(|(major, minor)| major.parse::<u16>().and(minor.parse::<u16>()).is_ok())
    };
    match what {
        "one" => name(value),
        "any" => Ok(flags(value).map(name).collect::<Result<Vec<_>, _>>()?.join("|")),
        "number" => {
            let number = value
                .strip_prefix("0x")
                .map_or(value.parse(), |digits| u64::from_str_radix(digits, 16));
            number
                .map(|number| number.to_string())
                .map_err(|_| usage(format!("{key} takes a number, not {value:?}")))
        }
        "version" if !is_version() => Err(usage(format!("{key} takes MAJOR.MINOR, not {value:?}"))),
        _ => Ok(value.into()),
    }
}

/// fi_endpoint(3) forbids anything else, and a provider would only say that nothing matches.
fn check_capabilities(hints: &[Hint]) -> Result<(), Mistake> {
    let of = |key| flags(value_of(hints, key).unwrap_or_default());
    let mut endpoints = Vec::from_iter(of("caps"));
    for (primaries, modifiers) in IMPLIED {
        let has_any = |names: &[&str]| of("caps").any(|flag| names.contains(&flag));
        if has_any(primaries) && !has_any(modifiers) {
            endpoints.extend(modifiers);
        }
    }
    for key in ["tx.caps", "rx.caps"] {
        let outside = Vec::from_iter(of(key).filter(|flag| !endpoints.contains(flag))).join("|");
        if !outside.is_empty() {
            return Err(usage(format!(
                "{key} must lie within the endpoint's capabilities; add {outside} to --caps"
            )));
        }
    }
    Ok(())
}

/// The hints that list the providers, and ask none of them.
pub fn providers_only() -> Vec<Hint> {
    vec![("providers_only".into(), String::new())]
}

pub fn flags(value: &str) -> impl Iterator<Item = &str> {
    value.split('|').filter(|flag| !flag.is_empty())
}

pub fn value_of<'a>(hints: &'a [Hint], key: &str) -> Option<&'a str> {
    hints.iter().find(|(own, _)| own == key).map(|(_, value)| value.as_str())
}

/// For these a provider names what it demands of the caller, not what it offers.
pub fn is_mode(key: &str) -> bool {
    key.ends_with("mode")
}
