//! Trees with network cards.

use crate::Tree;

const PENSANDO: u16 = 0x1dd8;
const BRIDGE_CLASS: u32 = 0x06_04_00;
pub const ETHERNET_CLASS: u32 = 0x02_00_00;

/// 44 bytes long, so that its length byte in the VPD is a comma.
const TWO_PORT_PRODUCT: &str = "Simulated DSC card with two 200G QSFP56 port";

/// A node with two NUMA nodes and no devices.
pub fn empty() -> Tree {
    let tree = Tree::default();
    tree.value("sys/devices/system/node/node0/cpulist", "0-7,16-23");
    tree.value("sys/devices/system/node/node1/cpulist", "8-15,24-31");
    for folder in ["class/net", "class/drm", "class/hwmon", "class/scsi_host", "bus/pci/devices"] {
        tree.folder(&format!("sys/{folder}"));
    }
    tree
}

/// A card at `0000:21:00.0` with the ports `enp35s0` and `enp36s0`, and one at `0000:a1:00.0` with `enp163s0`.
pub fn two_pensando_cards() -> Tree {
    with_two_pensando_cards(empty())
}

pub fn with_two_pensando_cards(tree: Tree) -> Tree {
    pensando_card(&tree, 0x21, 2, TWO_PORT_PRODUCT);
    pensando_card(&tree, 0xa1, 1, "Simulated Pollara");
    tree
}

pub fn twelve_pensando_cards() -> Tree {
    let tree = empty();
    (1..=12).for_each(|slot| pensando_card(&tree, slot * 16 + 1, 1, "Simulated Pollara"));
    tree
}

/// A Pensando card is a PCIe switch, with a bus below it for each port.
fn pensando_card(tree: &Tree, bus: u8, ports: u8, product: &str) {
    let node = i32::from(bus >> 7);
    let function = |above: &str, bus: u8, device: u8, ids, class| {
        tree.pci_function(above, &format!("0000:{bus:02x}:{device:02x}.0"), ids, class, node)
    };
    let root_bus = format!("sys/devices/pci0000:{:02x}", bus - 1);
    let root_port = function(&root_bus, bus - 1, 1, [0x1022, 0x14ab], BRIDGE_CLASS);
    let upstream = function(&root_port, bus, 0, [PENSANDO, 0x0008], BRIDGE_CLASS);
    tree.value("sys/module/ionic/initstate", "live");

    for port in 0..ports {
        let port_bus = bus + 2 + port;
        let downstream = function(&upstream, bus + 1, port, [PENSANDO, 0x1001], BRIDGE_CLASS);
        let folder = function(&downstream, port_bus, 0, [PENSANDO, 0x1002], ETHERNET_CLASS);
        tree.bind_driver(&folder, "ionic");
        tree.bytes(&format!("{folder}/vpd"), vpd(product, "PART-400", &format!("SERIAL{bus:010}")));
        netdev(tree, &folder, &format!("enp{port_bus}s0"), port_bus);
        rdma_device(tree, &folder, &format!("rocep{port_bus}s0"), port_bus);
        let auxiliary = format!("ionic.rdma.{port_bus}");
        tree.link(
            &format!("sys/bus/auxiliary/drivers/ionic_rdma.rdma/{auxiliary}"),
            &format!("{folder}/{auxiliary}"),
        );
    }
}

/// Adds an interface whose index and address come from `number`, and gives its folder.
pub fn netdev(tree: &Tree, hardware: &str, name: &str, number: u8) -> String {
    let folder = format!("{hardware}/net/{name}");
    tree.values(
        &folder,
        &[
            ("type", &1),
            ("dev_port", &0),
            ("ifindex", &number),
            ("address", &format!("02:00:00:00:00:{number:02x}")),
            ("carrier", &1),
            ("mtu", &9000),
            ("operstate", &"up"),
            ("speed", &400_000),
            ("statistics/rx_bytes", &(1u64 << 40)),
        ],
    );
    if !hardware.ends_with("/virtual") {
        tree.link(&format!("{folder}/device"), hardware);
    }
    tree.link(&format!("sys/class/net/{name}"), &folder);
    folder
}

/// Adds an RDMA device with one port, whose GUID and counters come from `number`, and gives its folder.
pub fn rdma_device(tree: &Tree, function: &str, name: &str, number: u8) -> String {
    let folder = format!("{function}/infiniband/{name}");
    tree.values(
        &folder,
        &[
            ("node_guid", &format!("0200:00ff:fe00:00{number:02x}")),
            ("sys_image_guid", &format!("0200:00ff:fe00:ff{number:02x}")),
            ("node_type", &"1: CA"),
            ("fw_ver", &"1.2.3-rdma"),
            ("ports/1/state", &"4: ACTIVE"),
            ("ports/1/hw_counters/rx_packets", &number),
            ("ports/1/hw_counters/tx_bytes", &(u64::MAX - 1)),
            ("ports/1/hw_counters/lifespan", &10),
        ],
    );
    tree.link(&format!("{folder}/device"), function);
    tree.link(&format!("{folder}/subsystem"), "sys/class/infiniband");
    tree.link(&format!("sys/class/infiniband/{name}"), &folder);
    folder
}

pub fn vpd(product: &str, part_number: &str, serial_number: &str) -> Vec<u8> {
    let keywords = [
        ("PN", part_number),
        ("SN", serial_number),
        // AMD SMI finds a serial number only if this keyword follows it.
        ("MD", "T20260101"),
        // With a length that is printable, it would add that to the product's name.
        ("V0", &"-".repeat(90)),
    ];
    vpd_of(product, &keywords)
}

pub fn vpd_of(product: &str, keywords: &[(&str, &str)]) -> Vec<u8> {
    let resource =
        |tag: u8, body: &[u8]| [&[tag], &(body.len() as u16).to_le_bytes()[..], body].concat();
    let keyword = |&(name, value): &(&str, &str)| {
        [name.as_bytes(), &[value.len() as u8], value.as_bytes()].concat()
    };
    let keywords = Vec::from_iter(keywords.iter().chain(&[("RV", "\0")]).map(keyword));
    let mut image =
        [resource(0x82, product.as_bytes()), resource(0x90, &keywords.concat())].concat();
    *image.last_mut().unwrap() = image.iter().fold(0, |sum: u8, byte| sum.wrapping_sub(*byte));
    image.push(0x78);
    image
}
