//! Faults that a real kernel sees and logs, each followed by `check`. QEMU simulates the hardware. One boot serves all.

use std::{
    path::Path,
    sync::{Mutex, MutexGuard, PoisonError},
};

use rig::{
    guest::{Guest, Nic, nic},
    kernels::Kernel,
};
use serde_json::Value;

use crate::support::{BINARY, Outcome, need, verdicts::Alarms};

crate::cases![
    its_own_boot_raises_no_alarm,
    a_storm_of_corrected_errors_warns,
    a_non_fatal_error_that_is_recovered_from_warns,
    a_fatal_error_that_is_recovered_from_warns_until_it_is_acknowledged,
    a_flapping_link_fails,
    virtual_functions_are_no_new_nics,
    a_corrected_machine_check_is_a_note,
    soft_roce_raises_no_alarm,
    an_unplugged_nic_fails,
];

/// Each test that breaks one has its own.
const NICS: usize = 5;
/// `health` minds a NIC of 1 Gb/s only if the profile says so.
const SETUP: &str = r#"echo '[purposes]' >/tmp/profile.toml
    for it in 0 1 2 3 4; do echo "'0000:0$((it + 1)):00.0' = 'compute'" >>/tmp/profile.toml; ip link set eth$it up; done"#;
const CHECK: &str =
    "probe-host check --profile /tmp/profile.toml --timeout 120 --format json 2>/dev/null";

struct Node {
    guest: Guest,
    at_boot: Vec<Value>,
}

struct Turn(MutexGuard<'static, Option<Node>>);

impl Turn {
    /// What earlier tests have broken is acknowledged.
    fn take() -> Self {
        static NODE: Mutex<Option<Node>> = Mutex::new(None);
        let mut turn = Self(NODE.lock().unwrap_or_else(PoisonError::into_inner));
        if turn.0.is_none() {
            let is_newest = std::env::var_os("PROBE_HOST_TEST_NEWEST_KERNEL").is_some();
            let kernel = need(if is_newest { Kernel::newest() } else { Kernel::old() });
            let guest = need(Guest::boot(&kernel, NICS, Path::new(BINARY).parent().unwrap()));
            *turn.0 = Some(Node { guest, at_boot: Vec::new() });
            turn.run(SETUP);
            (0..NICS).for_each(|it| turn.wait_for_carrier(&nic(it), 1));
            turn.node().at_boot = turn.check().0;
        }
        turn.acknowledge();
        turn
    }

    fn acknowledge(&mut self) {
        self.run("probe-host acknowledge --timeout 120");
    }

    fn node(&mut self) -> &mut Node {
        self.0.as_mut().unwrap()
    }

    fn run(&mut self, script: &str) -> String {
        let (status, output) = self.node().guest.run(script);
        assert_eq!(status, 0, "{script}: {output}");
        output
    }

    fn inject(&mut self, command: &str) {
        self.node().guest.inject(command);
    }

    fn wait(&mut self, condition: &str) {
        self.run(&format!(
            "for _ in $(seq 600); do {condition} && exit; sleep 0.1; done; dmesg | tail; exit 1"
        ));
    }

    fn wait_for_carrier(&mut self, nic: &Nic, carrier: u8) {
        self.wait(&format!("grep -q {carrier} /sys/bus/pci/devices/{}/net/*/carrier", nic.address));
    }

    fn wait_for_log(&mut self, text: &str) {
        self.wait(&format!("dmesg | grep -q '{text}'"));
    }

    fn check(&mut self) -> Alarms {
        let (status, stdout) = self.node().guest.run(CHECK);
        Alarms::of(&Outcome { status: Some(status.into()), stdout, stderr: String::new() })
    }

    /// Those about this address, or about no device, each as `TYPE CODE SEVERITY`.
    fn events(&mut self, address: Option<&str>) -> Vec<String> {
        let report: Value = serde_json::from_str(
            &self.run("probe-host events --timeout 120 --format json 2>/dev/null"),
        )
        .unwrap();
        let events = report["data"]["events"].as_array().unwrap().iter();
        let words = |it: &Value| {
            let over = if it["is_over"] == true { " over" } else { "" };
            ["type", "code", "severity"].map(|key| it[key].as_str().unwrap()).join(" ") + over
        };
        events.filter(|it| it["pci_address"].as_str() == address).map(words).collect()
    }
}

fn its_own_boot_raises_no_alarm() {
    Alarms(Turn::take().node().at_boot.clone()).none();
}

fn a_storm_of_corrected_errors_warns() {
    let (mut turn, port) = (Turn::take(), nic(0).port);
    // Errors that come faster than the kernel handles them count as one.
    let total =
        format!("awk '/TOTAL/ {{ print $2 }}' /sys/bus/pci/devices/{port}/aer_dev_correctable");
    let is_a_storm = (0..500).any(|_| {
        (0..10).for_each(|_| turn.inject("pcie_aer_inject_error -c port0 0x40"));
        turn.run(&total).trim().parse::<u32>().unwrap() > 300
    });
    assert!(is_a_storm);
    turn.check().are("warn pcie-errors", "").are_all_about(&port);
    assert!(turn.events(Some(&port)).contains(&"aer corrected note".into()));
}

fn a_non_fatal_error_that_is_recovered_from_warns() {
    let (mut turn, port) = (Turn::take(), nic(1).port);
    turn.inject("pcie_aer_inject_error port1 POISON_TLP");
    turn.wait_for_log(&format!("{port}: AER: device recovery"));
    turn.wait_for_carrier(&nic(1), 1);
    turn.check().are("warn pcie-errors", "").are_all_about(&port);
    assert_eq!(turn.events(Some(&port)), ["aer nonfatal warning over", "aer recovered note"]);
}

fn a_fatal_error_that_is_recovered_from_warns_until_it_is_acknowledged() {
    let (mut turn, port) = (Turn::take(), nic(2).port);
    turn.inject("pcie_aer_inject_error port2 DLP");
    turn.wait_for_log(&format!("{port}: AER: device recovery"));
    turn.wait_for_carrier(&nic(2), 1);
    // The reset takes the link down once.
    turn.check()
        .are("warn pcie-errors, warn rdma-errors, warn kernel-log", "the kernel has recovered");
    assert_eq!(turn.events(Some(&port)), ["aer fatal fault over", "aer recovered note"]);
    turn.acknowledge();
    turn.check().none();
}

fn a_flapping_link_fails() {
    let mut turn = Turn::take();
    for (state, carrier) in [("off", 0), ("on", 1)].repeat(3) {
        turn.inject(&format!("set_link nic0 {state}"));
        turn.wait_for_carrier(&nic(0), carrier);
    }
    turn.check().are("fail rdma-errors", "").are_all_about(&nic(0).address);
}

fn virtual_functions_are_no_new_nics() {
    let mut turn = Turn::take();
    turn.run(&format!("echo 2 >/sys/bus/pci/devices/{}/sriov_numvfs", nic(3).address));
    turn.wait_for_carrier(&nic(3), 1);
    // igb resets its port to make them.
    turn.check()
        .are("warn rdma-errors", "carrier_down_count rose by 1")
        .are_all_about(&nic(3).address);
}

fn a_corrected_machine_check_is_a_note() {
    let mut turn = Turn::take();
    turn.run("echo 1 >/sys/devices/system/machinecheck/machinecheck0/check_interval");
    turn.inject("mce 0 2 0x9000000000000175 0 0 0");
    turn.wait_for_log("Machine check events logged");
    turn.check().none();
    assert_eq!(turn.events(None), ["mce logged note"]);
}

fn soft_roce_raises_no_alarm() {
    need(rig::program("rdma"));
    let mut turn = Turn::take();
    turn.run("ip address add 10.78.0.1/24 dev eth0 && rdma link add rxe0 type rxe netdev eth0");
    turn.wait("grep -q ACTIVE /sys/class/infiniband/rxe0/ports/1/state");
    let (alarms, ports) = (turn.check(), turn.run("probe-host nic-report --brief --timeout 120"));
    turn.run("rdma link delete rxe0");
    alarms.none();
    assert!(ports.contains("rxe0"), "{ports}");
}

fn an_unplugged_nic_fails() {
    let (mut turn, gone) = (Turn::take(), nic(4).address);
    turn.inject("device_del nic4");
    turn.wait(&format!("[ ! -e /sys/bus/pci/devices/{gone} ]"));
    turn.check().are("fail device-count", "").are_all_about(&gone);
}
