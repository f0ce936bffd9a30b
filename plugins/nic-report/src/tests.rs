//! The merging rules. The end-to-end tests hold the values against real libraries and tools.

use probe_host_sdk::{
    Cause, Fault, Object, Reason,
    catalogue::{
        amdsmi::{nic, nic_port, nic_rdma_device, nic_rdma_port},
        system::netdev,
    },
    testing::Host,
};

fn smi_card() -> Vec<Object> {
    let card = nic::KIND
        .made_up("card")
        .with(nic::PCI_ADDRESS, "0000:81:00.0")
        .with(nic::SERIAL_NUMBER, "S1");
    let port = (nic_port::KIND.made_up("port").below(&card))
        .with(nic_port::PCI_ADDRESS, "0000:83:00.0")
        .with(nic_port::NETDEV, "eth0")
        .with(nic_port::MTU, 15)
        .with(nic_port::SPEED, 400_000);
    let rdma =
        nic_rdma_device::KIND.made_up("rdma").below(&card).with(nic_rdma_device::NAME, "roce0");
    let rdma_port =
        nic_rdma_port::KIND.made_up("rdma port").below(&rdma).with(nic_rdma_port::NETDEV, "eth0");
    vec![card, port, rdma, rdma_port]
}

#[test]
fn amd_smi_alone_carries_the_report_when_the_kernel_source_is_lost() {
    let fault = Fault { cause: Cause::Crashed, message: "gone".into() };
    let outcome = Host::default()
        .with_objects(smi_card())
        .with_fault("system", fault)
        .wanting_data()
        .run(crate::run);
    let card = &outcome.data["nics"][0];
    assert_eq!(card["asic"]["serial_number"], "S1");
    assert_eq!(card["ports"][0]["bdf"], "0000:83:00.0");
    assert_eq!(card["rdma_devices"][0]["ports"][0]["netdev"], "eth0");
    assert_eq!(outcome.status, 1);
}

#[test]
fn amd_smi_fills_a_gap_but_not_one_that_the_kernel_found_garbled() {
    let interface = (netdev::KIND.made_up("eth0").with(netdev::NAME, "eth0"))
        .with(netdev::PCI_ADDRESS, "0000:83:00.0")
        .without(netdev::MTU, Reason::Malformed, "mtu is garbled")
        .without(netdev::SPEED, Reason::Failed, "speed did not answer");
    let outcome =
        Host::default().with_objects(smi_card()).with_objects([interface]).run(crate::run);
    assert_eq!(outcome.text.matches("NIC: ").count(), 1);
    assert!(outcome.text.contains(" MTU: N/A\n"));
    assert!(outcome.text.contains(" LINK_SPEED: 400000 Mb/s\n"));
    assert_eq!(outcome.notes, ["mtu is garbled", "speed did not answer"]);
}
