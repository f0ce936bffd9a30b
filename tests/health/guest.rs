//! Faults that a real kernel sees and logs, each followed by `check`. QEMU simulates the hardware. One boot serves all.

use rig::guest::nic;

use crate::support::{guest::Turn, need};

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

fn its_own_boot_raises_no_alarm() {
    Turn::take().at_boot().none();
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
