//! What `health` and `topology` say of a simulated machine.

use std::collections::BTreeSet;

use rig::{Tree, board::Nic};
use serde_json::Value;

use super::{Outcome, Run, capture, probe_host, report_on};

/// A tree has no caller and no vendor's library. AMD's machines here have no KFD and no IOMMU either.
const NOT_SIMULATED: &str = "--skip locked-memory,fabric-provider,gpu-memory,iommu";

pub fn health(tree: &Tree, flags: &str) -> Outcome {
    judged("run health", tree, flags)
}

pub fn check(tree: &Tree, flags: &str) -> Outcome {
    judged("check", tree, flags)
}

fn judged(command: &str, tree: &Tree, flags: &str) -> Outcome {
    let devices = tree.path("sys/bus/pci/drivers/amdgpu");
    let layers = if devices.exists() { ",layers" } else { "" };
    probe_host(&format!("{command} {NOT_SIMULATED}{layers} {flags} --sysroot"))
        .arg(tree.root())
        .outcome()
}

/// The findings that make the status other than 0.
pub struct Alarms(pub Vec<Value>);

pub fn alarms(tree: &Tree, flags: &str) -> Alarms {
    Alarms::of(&health(tree, &format!("--format json {flags}")))
}

impl Alarms {
    pub fn of(health: &Outcome) -> Self {
        let document = health.json();
        assert!(document["data"]["status"].is_string(), "{health:#?}");
        let all = document["findings"].as_array().into_iter().flatten();
        all.clone()
            .filter(|it| it["plugin"] == "health")
            .for_each(assert_its_code_is_in_the_manual);
        Self(all.filter(|it| it["status"] != "ok" && it["status"] != "skip").cloned().collect())
    }

    #[track_caller]
    pub fn are_all_about(self, address: &str) {
        assert!(
            self.0.iter().all(|it| it["pci_addresses"] == Value::from([address])),
            "{:#?}",
            self.0
        );
    }

    #[track_caller]
    pub fn none(self) {
        self.are("", "");
    }

    /// They are these, as in `fail port-state, warn mtu`, and the first has these words.
    #[track_caller]
    pub fn are(self, expected: &str, words: &str) -> Self {
        let text = |it: &Value, key: &str| it[key].as_str().unwrap().to_owned();
        let found = self.0.iter().map(|it| text(it, "status") + " " + &text(it, "check"));
        assert_eq!(Vec::from_iter(found).join(", "), expected, "{:#}", Value::from(self.0.clone()));
        let first = self.0.first().map(Value::to_string).unwrap_or_default();
        assert!(first.contains(words), "{words:?} is not in {first}");
        self
    }

    pub fn addresses(&self) -> BTreeSet<&str> {
        let lists = self.0.iter().flat_map(|it| it["pci_addresses"].as_array().unwrap());
        lists.map(|address| address.as_str().unwrap()).collect()
    }
}

fn assert_its_code_is_in_the_manual(finding: &Value) {
    let [check, code] = ["check", "code"].map(|key| finding[key].as_str().unwrap());
    let page = |name: &str| super::read(rig::root().join(format!("docs/{name}.md")));
    let (checks, heading) = (page("health-checks"), format!("{check}\n"));
    let own = checks.split("\n## ").find(|it| it.starts_with(&heading)).unwrap_or_default();
    let is_made_of_facts =
        ["device-count", "kernel-log", "expect", "bmc", "tests"].contains(&check);
    let pages = [own, &page("health"), &page("profiles"), &page("tests")].concat();
    assert!(is_made_of_facts || pages.contains(&format!("`{code}`")), "{finding:#}");
}

/// Takes a snapshot, and gives the flag that names it.
pub fn since_now(tree: &Tree) -> String {
    format!("--since {}", tree.bytes("earlier.json", capture(tree, "")).display())
}

pub fn profile(tree: &Tree, text: &str) -> String {
    format!("--profile {}", tree.bytes("site.toml", text).display())
}

pub struct Topology(pub Value);

/// It also holds the other reports against it.
pub fn topology(tree: &Tree, flags: &str) -> Topology {
    super::agreement::assert_on(&tree.bytes("agreed.json", capture(tree, "")));
    let outcome = report_on(tree, &format!("topology --format json {flags}"));
    Topology(outcome.exits(0).json()["data"].take())
}

impl Topology {
    pub fn device(&self, address: &str) -> &Value {
        let mut devices = self.0["devices"].as_array().unwrap().iter();
        devices.find(|it| it["pci_address"] == address).unwrap()
    }

    /// The addresses of the devices with this role.
    pub fn with_role(&self, role: &str) -> Vec<&str> {
        let devices = self.0["devices"].as_array().unwrap().iter().filter(|it| it["role"] == role);
        devices.map(|it| it["pci_address"].as_str().unwrap()).collect()
    }

    #[track_caller]
    pub fn has_fabric(&self, rails: &[Nic]) -> &Self {
        let expected = BTreeSet::from_iter(rails.iter().map(|nic| &*nic.part.address));
        assert_eq!(
            BTreeSet::from_iter(self.with_role("fabric-nic")),
            expected,
            "{:#}",
            self.0["devices"]
        );
        self
    }

    #[track_caller]
    pub fn says_of(&self, nic: &Nic, purpose: &str, reason: &str) -> &Self {
        let device = self.device(&nic.part.address);
        let has_reason = device["purpose_reason"].as_str().unwrap().contains(reason);
        assert!(device["purpose"] == purpose && has_reason, "{device:#}");
        self
    }

    /// One key of each GPU's nearest NIC.
    pub fn nearest(&self, key: &str) -> Vec<Value> {
        self.0["nearest"].as_array().unwrap().iter().map(|it| it[key].clone()).collect()
    }
}
