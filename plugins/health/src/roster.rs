//! The checks that can run here: ours, and then those of the installed plugins.

use std::sync::LazyLock;

use crate::{checks, prelude::*};

#[derive(serde::Serialize)]
pub struct Listed {
    pub name: String,
    pub rule: String,
    pub plugin: String,
    /// False if the site's policy caps its plugin at `warn`.
    pub can_fail: bool,
    /// `None` for another plugin's.
    #[serde(skip)]
    own: Option<&'static Check>,
}

pub static CHECKS: LazyLock<Vec<Listed>> = LazyLock::new(|| {
    let listed = |probe_host_sdk::checks::Check { name, rule, plugin, can_fail }| {
        let own = checks::named(&name);
        Listed { name, rule: own.map_or(rule, |it| it.rule.into()), plugin, can_fail, own }
    };
    probe_host_sdk::checks::all().into_iter().map(listed).collect()
});

pub fn named(name: &str) -> Result<&'static str, String> {
    one_of(&Vec::from_iter(CHECKS.iter().map(|check| &*check.name)), "check", name)
}

/// The name that a person means, in any letter case, and with `_` for `-`.
pub fn one_of(names: &[&'static str], noun: &str, name: &str) -> Result<&'static str, String> {
    let typed = probe_host_sdk::lookups::plain(name);
    (names.iter().copied().find(|known| known.replace('_', "-") == typed))
        .ok_or_else(|| format!("there is no {noun} {name:?}; try one of {}", names.join(", ")))
}

impl Listed {
    pub fn is_ours(&self) -> bool {
        self.own.is_some()
    }

    /// `is_named` says whether `--only` has asked for it. `None` for another plugin's, unless it is left out.
    pub fn run(&'static self, node: &Node, is_named: bool) -> Option<Outcome> {
        let mut verdict = Verdict::new(&self.name, &self.rule, node.facts.is_a_saved_tree());
        let severity = node.profile.severity(&self.name);
        if severity == Some(Status::Skip) {
            verdict.skip("the profile leaves it out");
        } else if is_named || severity.is_some() || (self.own?.runs_unasked)(node) {
            node.facts.fault.iter().for_each(|fault| verdict.lost("node", fault));
            (self.own?.judge)(node, &mut verdict);
            verdict.has_run = true;
        } else {
            verdict.skip("it runs only if --only or the profile's [severity] names it");
        }
        let mut outcome = verdict.close();
        outcome.findings.iter_mut().for_each(|finding| self.weigh(finding, node));
        Some(outcome)
    }

    /// Applies the profile's severity, which cannot lift policy's cap.
    pub fn weigh(&self, finding: &mut Finding, node: &Node) {
        if finding.status >= Status::Warn {
            let stated = node.profile.severity(&self.name).filter(|_| self.can_fail);
            finding.status = stated.unwrap_or(finding.status);
        }
    }
}

/// Those of `chosen` that are not ours, as the profile has them.
pub fn run_plugins(chosen: &[&'static Listed], node: &Node) -> Vec<Finding> {
    let is_wanted = |it: &&'static Listed| {
        !it.is_ours() && node.profile.severity(&it.name) != Some(Status::Skip)
    };
    let wanted = Vec::from_iter(chosen.iter().copied().filter(is_wanted));
    let mut findings =
        probe_host_sdk::checks::run(&Vec::from_iter(wanted.iter().map(|it| it.name.clone())));
    for finding in &mut findings {
        let mut addresses = finding.pci_addresses.iter().map(|it| PciAddress::parse(it)).peekable();
        if addresses.peek().is_some() && addresses.all(|address| node.ignores(address)) {
            (finding.status, finding.code) = (Status::Skip, "ignored".into());
            finding.observed = format!("the profile ignores {}", finding.subject);
        }
        if let Some(check) = wanted.iter().find(|check| check.name == finding.check) {
            check.weigh(finding, node);
        }
    }
    findings
}
