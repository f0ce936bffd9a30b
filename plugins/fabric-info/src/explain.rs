//! Why nothing matches. libfabric folds every provider's refusal into one error, so each provider is
//! asked again without the hints, which then come back one at a time.

use probe_host_sdk::{
    Object,
    catalogue::fabric::{fabric_entry, fabric_library},
    fabric_query,
};
use serde::Serialize;

use crate::{
    hints::{self, Hint, PROVIDER},
    offer::what_instead,
};

/// These wrap or assist other providers, and never have entries of their own.
const HELPER_PREFIXES: [&str; 2] = ["ofi_hook_", "off_"];
const UTILITY_PREFIX: &str = "ofi_";
/// The utility providers that work on top of a core one with no more set-up.
const LAYERS: [&str; 2] = ["ofi_rxm", "ofi_rxd"];
const NEED_RDMA_DEVICE: [&str; 2] = ["verbs", "efa"];

#[derive(Serialize)]
pub struct Explanation {
    pub provider: String,
    /// The hint that rules the provider out, if a hint does.
    pub hint: Option<String>,
    pub reason: String,
}

pub fn no_match(hints: &[Hint], library: &Object) -> Vec<Explanation> {
    let listed = fabric_query(fabric_entry::KIND, &hints::providers_only()).objects;
    let installed = Vec::from_iter(listed.iter().filter_map(|it| it.get(fabric_entry::PROVIDER)));
    let node = Installation {
        installed,
        filter: library.get(fabric_library::PROVIDER_FILTER).filter(|filter| !filter.is_empty()),
        has_rdma_device: library.get(fabric_library::HAS_RDMA_DEVICE) == Some(true),
    };

    let asked = hints::value_of(hints, PROVIDER).unwrap_or_default().to_lowercase();
    let (excluded, named): (Vec<_>, Vec<_>) =
        asked.split(';').filter(|it| !it.is_empty()).partition(|it| it.starts_with('^'));
    let mut candidates = if named.is_empty() {
        let is_core = |name: &&str| {
            !name.starts_with(UTILITY_PREFIX)
                && !HELPER_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        };
        let is_excluded = |name: &str| excluded.iter().any(|it| it[1..].eq_ignore_ascii_case(name));
        node.installed
            .iter()
            .copied()
            .filter(is_core)
            .filter(|name| !is_excluded(name))
            .map(String::from)
            .collect()
    } else {
        vec![named.join(";")]
    };
    // What FI_PROVIDER names is what the user expects, whether or not it is there.
    if let Some(filter) = node.filter.filter(|filter| named.is_empty() && !filter.starts_with('^'))
    {
        let unlisted = Vec::from_iter(
            filter
                .split(',')
                .map(str::to_lowercase)
                .filter(|name| !name.is_empty() && !candidates.contains(name)),
        );
        candidates.splice(..0, unlisted);
    }
    let mut explanations = Vec::from_iter(
        candidates.iter().flat_map(|provider| node.explain(provider, &excluded, hints)),
    );
    // A core provider reaches many endpoint types and capabilities only through these.
    let hidden_layers =
        LAYERS.into_iter().filter(|layer| node.filter.is_some_and(|filter| hides(filter, layer)));
    explanations.extend(
        hidden_layers.filter(|layer| !candidates.iter().any(|it| it.contains(layer))).map(
            |layer| Explanation {
                provider: layer.into(),
                hint: None,
                reason: node.why_nothing_at_all(layer),
            },
        ),
    );
    explanations
}

struct Installation<'a> {
    installed: Vec<&'a str>,
    filter: Option<&'a str>,
    has_rdma_device: bool,
}

impl Installation<'_> {
    fn explain(&self, provider: &str, excluded: &[&str], hints: &[Hint]) -> Vec<Explanation> {
        let explanation = |hint: Option<&String>, reason| Explanation {
            provider: provider.into(),
            hint: hint.cloned(),
            reason,
        };
        if excluded.iter().any(|name| provider.split(';').any(|layer| layer == &name[1..])) {
            return vec![explanation(Some(&PROVIDER.into()), "is left out by -p".into())];
        }
        let mut accepted = vec![(PROVIDER.to_owned(), [&[provider], excluded].concat().join(";"))];
        match has_entries(&accepted) {
            Some(true) => {}
            Some(false) => return vec![explanation(None, self.why_nothing_at_all(provider))],
            None => return Vec::new(),
        }

        let mut explanations = Vec::<Explanation>::new();
        for hint @ (key, _) in hints.iter().filter(|(key, _)| key != PROVIDER) {
            // Without the endpoint's capabilities, these would be refused for that alone.
            if key.ends_with("x.caps") && hints::value_of(&accepted, "caps").is_none() {
                continue;
            }
            accepted.push(hint.clone());
            // The flag means nothing until its node has come too.
            if key != "source" && has_entries(&accepted) == Some(false) {
                accepted.retain(|(other, _)| other != key && other != "source");
                explanations.push(explanation(Some(key), what_instead(provider, hint, &accepted)));
            }
        }
        explanations
    }

    fn why_nothing_at_all(&self, provider: &str) -> String {
        let layers = Vec::from_iter(provider.split(';'));
        let is_utility = |name: &str| name.starts_with(UTILITY_PREFIX);
        let is_installed =
            |name: &str| self.installed.iter().any(|it| it.eq_ignore_ascii_case(name));
        let core = layers.iter().copied().find(|name| !is_utility(name));

        if let Some(filter) = self
            .filter
            .filter(|filter| layers.iter().any(|name| is_installed(name) && hides(filter, name)))
        {
            format!("is hidden by FI_PROVIDER={filter}")
        } else if core.is_some_and(|core| NEED_RDMA_DEVICE.contains(&core)) && !self.has_rdma_device
        {
            "needs an RDMA device, and /sys/class/infiniband has none; load the card's RDMA driver"
                .into()
        } else if let Some(unknown) = layers.iter().find(|name| !is_installed(name)) {
            format!(
                "this libfabric has no provider {unknown}; it has {}",
                self.installed.join(", ")
            )
        } else if layers.iter().any(|name| name.starts_with(HELPER_PREFIXES[0])) {
            "is a hook, which has no entries; FI_HOOK puts it on top of another provider".into()
        } else if layers.contains(&"ofi_mrail") {
            "needs its rails named in FI_OFI_MRAIL_ADDR".into()
        } else if core.is_none() {
            format!(
                "is a utility provider, which needs a core provider below it; name both, as in -p 'tcp;{provider}' or FI_PROVIDER=tcp,{provider}"
            )
        } else if layers.len() > 1 {
            "these layers offer nothing together on this node".into()
        } else {
            "offers nothing on this node, even with no hints; FI_LOG_LEVEL=info fi_info may say more".into()
        }
    }
}

/// A list that names no utility provider leaves all of those.
fn hides(filter: &str, provider: &str) -> bool {
    let is_named =
        |list: &str| list.split([',', ';']).any(|name| name.eq_ignore_ascii_case(provider));
    match filter.strip_prefix('^') {
        Some(excluded) => is_named(excluded),
        None => {
            !is_named(filter)
                && (!provider.starts_with(UTILITY_PREFIX) || filter.contains(UTILITY_PREFIX))
        }
    }
}

/// `None` if the source broke down, which says nothing of the hints.
pub fn has_entries(hints: &[Hint]) -> Option<bool> {
    let answer = fabric_query(fabric_entry::KIND, hints);
    answer.fault.is_none().then_some(!answer.objects.is_empty())
}
