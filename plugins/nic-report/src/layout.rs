//! The report as text, with the labels of AMD's own NIC dump.

use std::fmt::Display;

use probe_host_sdk::text::{Outline, UNKNOWN};

use crate::report::*;

const RULE: &str = "===============================================";

pub fn text(report: &Report) -> String {
    let mut out = Outline::new(3);
    for card in &report.nics {
        out.line(RULE);
        out.section(&format!("NIC: {}", card.index), |out| {
            nic(out, card, if report.complete { "none" } else { UNKNOWN })
        });
    }
    if !report.virtual_interfaces.is_empty() {
        out.line(RULE);
        list(&mut out, "VIRTUAL_INTERFACES", "PORT", UNKNOWN, &report.virtual_interfaces, port);
    }
    if !report.virtual_rdma_devices.is_empty() {
        list(
            &mut out,
            "VIRTUAL_RDMA_DEVICES",
            "RDMA_DEVICE",
            UNKNOWN,
            &report.virtual_rdma_devices,
            rdma_device,
        );
    }
    out.finish()
}

/// `none` is what stands for an empty list.
fn nic(out: &mut Outline, nic: &Nic, none: &str) {
    let Nic { asic, bus, driver, numa, versions, .. } = nic;
    out.section("ASIC:", |out| {
        out.field("VENDOR_ID", asic.vendor_id.as_ref());
        out.field("SUBVENDOR_ID", asic.subvendor_id.as_ref());
        out.field("DEVICE_ID", asic.device_id.as_ref());
        out.field("SUBSYSTEM_ID", asic.subsystem_id.as_ref());
        out.field("REVISION", asic.revision.as_ref());
        out.field("PERMANENT_ADDRESS", asic.permanent_address);
        out.field("PRODUCT_NAME", asic.product_name);
        out.field("PART_NUMBER", asic.part_number);
        out.field("SERIAL_NUMBER", asic.serial_number);
        out.field("VENDOR_NAME", asic.vendor_name);
    });
    out.section("BUS:", |out| {
        out.field("BDF", bus.bdf);
        out.field("MAX_PCIE_WIDTH", bus.max_pcie_width);
        out.field("MAX_PCIE_SPEED", bus.max_pcie_speed);
        out.field("PCIE_WIDTH", bus.pcie_width);
        out.field("PCIE_SPEED", bus.pcie_speed);
        out.field("PCIE_INTERFACE_VERSION", bus.pcie_interface_version);
        out.field("SLOT_TYPE", bus.slot_type);
    });
    out.section("DRIVER:", |out| {
        out.field("NAME", driver.name);
        out.field("VERSION", driver.version);
        out.field("FW_VERSION", driver.fw_version);
        out.field("BUS_INFO", driver.bus_info);
    });
    out.section("NUMA:", |out| {
        out.field("NODE", numa.node);
        out.field("AFFINITY", numa.affinity);
    });
    out.section("VERSIONS:", |out| {
        group(out, "RUNNING", UNKNOWN, &versions.running, |out, (name, version)| {
            out.field(name, Some(version))
        });
    });
    list(out, "PORTS", "PORT", none, &nic.ports, port);
    list(out, "RDMA_DEVICES", "RDMA_DEVICE", none, &nic.rdma_devices, rdma_device);
    if !nic.virtual_functions.is_empty() {
        list(
            out,
            "VIRTUAL_FUNCTIONS",
            "VIRTUAL_FUNCTION",
            none,
            &nic.virtual_functions,
            |out, function| virtual_function(out, function, none),
        );
    }
}

fn virtual_function(out: &mut Outline, function: &VirtualFunction, none: &str) {
    out.field("BDF", function.bdf);
    out.field("DEVICE_ID", function.device_id.as_ref());
    out.field("DRIVER", function.driver);
    list(out, "PORTS", "PORT", none, &function.ports, port);
    list(out, "RDMA_DEVICES", "RDMA_DEVICE", none, &function.rdma_devices, rdma_device);
}

fn port(out: &mut Outline, port: &Port) {
    let switch = |state: Option<bool>| state.map(|on| if on { "on" } else { "off" });
    out.field("BDF", port.bdf);
    out.field("TYPE", port.link_type.as_ref());
    out.field("FLAVOUR", port.flavour);
    out.field("NETDEV", port.netdev);
    out.field("IFINDEX", port.ifindex);
    out.field("MAC_ADDRESS", port.mac_address);
    out.field("CARRIER", port.carrier.map(u8::from));
    out.field("MTU", with_unit(port.mtu, "B"));
    out.field("LINK_STATE", port.link_state);
    out.field("LINK_SPEED", with_unit(port.link_speed, " Mb/s"));
    out.field("ACTIVE_FEC", port.active_fec.as_ref());
    out.field("AUTONEG", switch(port.autoneg));
    out.field("PAUSE_AUTONEG", switch(port.pause_autoneg));
    out.field("PAUSE_RX", switch(port.pause_rx));
    out.field("PAUSE_TX", switch(port.pause_tx));
    statistics(out, "STATISTICS", &port.statistics);
    statistics(out, "DRIVER_STATISTICS", &port.driver_statistics);
}

fn rdma_device(out: &mut Outline, device: &RdmaDevice) {
    out.field("NAME", device.name);
    out.field("NODE_GUID", device.node_guid);
    out.field("NODE_TYPE", device.node_type.as_ref());
    out.field("SYS_IMAGE_GUID", device.sys_image_guid);
    out.field("FW_VER", device.fw_ver);
    out.field("HCA_TYPE", device.hca_type);
    out.field("BOARD_ID", device.board_id);
    list(out, "PORTS", "PORT", UNKNOWN, &device.ports, rdma_port);
    statistics(out, "DRIVER_STATISTICS", &device.driver_statistics);
}

fn rdma_port(out: &mut Outline, port: &RdmaPort) {
    out.field("NETDEV", port.netdev);
    out.field("PORT_NUM", port.port_num);
    out.field("STATE", port.state.as_ref());
    out.field("PHYS_STATE", port.phys_state.as_ref());
    out.field("LINK_LAYER", port.link_layer);
    out.field("RATE", with_unit(port.rate, " Gb/s"));
    out.field("MAX_MTU", port.max_mtu);
    out.field("ACTIVE_MTU", port.active_mtu);
    statistics(out, "STATISTICS", &port.statistics);
    statistics(out, "DRIVER_STATISTICS", &port.driver_statistics);
}

fn statistics(out: &mut Outline, label: &str, statistics: &Option<Statistics>) {
    let Some(Statistics(counters)) = statistics else { return };
    group(out, label, UNKNOWN, counters, |out, counter| {
        let unit = counter.unit.map_or(String::new(), |unit| format!(" ({unit})"));
        out.field(counter.name, with_unit(counter.count, &unit));
    });
}

/// A section of numbered sections.
fn list<T>(
    out: &mut Outline,
    label: &str,
    item_label: &str,
    none: &str,
    items: &[T],
    body: impl Fn(&mut Outline, &T),
) {
    group(out, label, none, items.iter().enumerate(), |out, (index, item)| {
        out.section(&format!("{item_label}_{index}:"), |out| body(out, item));
    });
}

/// A section, which shrinks to one line when there is nothing in it.
fn group<T>(
    out: &mut Outline,
    label: &str,
    if_empty: &str,
    items: impl IntoIterator<Item = T>,
    body: impl Fn(&mut Outline, T),
) {
    let mut items = items.into_iter().peekable();
    if items.peek().is_none() {
        return out.field(label, Some(if_empty));
    }
    out.section(&format!("{label}:"), |out| items.for_each(|item| body(out, item)));
}

fn with_unit(value: Option<impl Display>, unit: &str) -> Option<String> {
    value.map(|value| format!("{value}{unit}"))
}
