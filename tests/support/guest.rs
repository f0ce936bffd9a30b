//! The one guest that most tests of a real kernel share, each in its turn.

use std::{
    path::Path,
    sync::{Mutex, MutexGuard, PoisonError},
};

use rig::{
    guest::{Guest, Nic, nic},
    kernels::Kernel,
};
use serde_json::Value;

use super::{BINARY, Outcome, need, verdicts::Alarms};

/// Each test that breaks one has its own.
const NICS: usize = 5;
const DRIVES: usize = 5;
const SETUP: &str = "for it in 0 1 2 3 4; do ip link set eth$it up; done";
/// `health` minds a NIC of 1 Gb/s only if the profile says so.
const PROFILE: &str = r#"cd /sys/bus/pci/devices; { echo '[purposes]'
for it in 0000:0[1-5]:00.0; do echo "'$it' = 'compute'"; done; } >/tmp/profile.toml"#;
/// A test that fails leaves its mounts behind.
const TIDY: &str = "pkill -x hung-fuse; rm -f /etc/fstab; for it in /mnt/*; do umount -l $it; done 2>/dev/null; true";
const CHECK: &str = "check --profile /tmp/profile.toml --timeout 120";

struct Node {
    guest: Guest,
    at_boot: Vec<Value>,
}

pub struct Turn(MutexGuard<'static, Option<Node>>);

impl Turn {
    /// What earlier tests have broken is acknowledged.
    pub fn take() -> Self {
        static NODE: Mutex<Option<Node>> = Mutex::new(None);
        let mut turn = Self(NODE.lock().unwrap_or_else(PoisonError::into_inner));
        if turn.0.is_none() {
            *turn.0 = Some(Node { guest: boot(NICS, DRIVES), at_boot: Vec::new() });
            turn.run(SETUP);
            turn.run(PROFILE);
            (0..NICS).for_each(|it| turn.wait_for_carrier(&nic(it), 1));
            turn.node().at_boot = turn.check().0;
        }
        turn.run(PROFILE);
        turn.run(TIDY);
        turn.acknowledge();
        turn
    }

    pub fn acknowledge(&mut self) {
        self.run("probe-host acknowledge --timeout 120");
    }

    fn node(&mut self) -> &mut Node {
        self.0.as_mut().unwrap()
    }

    pub fn run(&mut self, script: &str) -> String {
        let (status, output) = self.node().guest.run(script);
        assert_eq!(status, 0, "{script}: {output}");
        output
    }

    pub fn inject(&mut self, command: &str) {
        self.node().guest.inject(command);
    }

    pub fn wait(&mut self, condition: &str) {
        self.run(&format!(
            "for _ in $(seq 600); do {condition} && exit; sleep 0.1; done; dmesg | tail; exit 1"
        ));
    }

    pub fn wait_for_carrier(&mut self, nic: &Nic, carrier: u8) {
        self.wait(&format!("grep -q {carrier} /sys/bus/pci/devices/{}/net/*/carrier", nic.address));
    }

    pub fn wait_for_log(&mut self, text: &str) {
        self.wait(&format!("dmesg | grep -q '{text}'"));
    }

    pub fn check(&mut self) -> Alarms {
        self.alarms(CHECK)
    }

    pub fn alarms(&mut self, line: &str) -> Alarms {
        alarms_of(&mut self.node().guest, line)
    }

    pub fn at_boot(&mut self) -> Alarms {
        Alarms(self.node().at_boot.clone())
    }

    pub fn json(&mut self, script: &str) -> Value {
        let output = self.run(&format!("{script} 2>/dev/null"));
        serde_json::from_str(&output).unwrap_or_else(|error| panic!("{error}: {output}"))
    }

    /// Those about this address, or about no device, each as `TYPE CODE SEVERITY`.
    pub fn events(&mut self, address: Option<&str>) -> Vec<String> {
        let report = self.json("probe-host events --timeout 120 --format json");
        let events = report["data"]["events"].as_array().unwrap().iter();
        let words = |it: &Value| {
            let over = if it["is_over"] == true { " over" } else { "" };
            ["type", "code", "severity"].map(|key| it[key].as_str().unwrap()).join(" ") + over
        };
        events.filter(|it| it["pci_address"].as_str() == address).map(words).collect()
    }
}

pub fn boot(nics: usize, drives: usize) -> Guest {
    let is_newest = std::env::var_os("PROBE_HOST_TEST_NEWEST_KERNEL").is_some();
    let kernel = need(if is_newest { Kernel::newest() } else { Kernel::old() });
    need(Guest::boot(&kernel, nics, drives, Path::new(BINARY).parent().unwrap()))
}

/// `line` is a command that judges the node, with its flags.
pub fn alarms_of(guest: &mut Guest, line: &str) -> Alarms {
    let (status, stdout) = guest.run(&format!("probe-host {line} --format json 2>/dev/null"));
    Alarms::of(&Outcome { status: Some(status.into()), stdout, stderr: String::new() })
}
