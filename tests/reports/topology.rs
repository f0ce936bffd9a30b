//! `topology`, and the config space beneath it, against hwloc and lspci on real machines' captures.

use std::collections::BTreeMap;

use rig::{Tree, gpus, lspci, nics, pcie, server};
use serde_json::{Value, json};

use crate::support::{
    Run, assert_layout, capture, need, probe_host, read, report_on, tool, verdicts::profile,
};

crate::cases![
    the_layout_is_as_reviewed,
    a_real_h100_server_has_the_right_matrix,
    parents_and_numa_nodes_agree_with_hwlocs_xml,
    numa_nodes_agree_with_hwlocs_listings,
    config_space_agrees_with_lspci,
    every_distance_is_told_apart,
    partitions_fold_into_their_card_and_xgmi_comes_from_kfd,
    an_unknown_numa_node_gives_no_distance,
    the_nearest_nic_is_one_that_is_up,
    a_gpu_that_may_have_lost_its_number_is_told_of,
    the_nearest_nic_is_on_the_same_socket,
    a_job_script_can_eval_it_whatever_the_names,
    links_are_the_same_without_root,
    the_diagram_marks_a_degraded_link_in_a_browser,
    it_agrees_with_lspci_on_this_machine,
];

fn data(tree: &Tree, flags: &str) -> Value {
    report_on(tree, &format!("topology --format json {flags}")).exits(0).json()["data"].take()
}

fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

fn the_layout_is_as_reviewed() {
    let tree = server::with_rails(4);
    tree.pci_value(&server::rail(1).gpu, "current_link_width", 8);
    tree.remove(&format!("sys/bus/pci/devices/{}/driver", server::rail(2).gpu));
    tree.value("sys/bus/pci/slots/21/address", "0000:13:00");
    assert_layout("topology.txt", &report_on(&tree, "topology").succeeds_quietly().stdout);
}

fn a_real_h100_server_has_the_right_matrix() {
    let data = data(&need(lspci::h100_server(1)), "");
    let name_of = |bus: &str| {
        let devices = data["devices"].as_array().unwrap();
        let device =
            devices.iter().find(|it| it["pci_address"] == format!("0000:{bus}:00.0")).unwrap();
        device["name"].as_str().unwrap()
    };
    // From the `Bus:` lines of the capture: each pair is under one switch, and has a host bridge to itself.
    let pairs = [
        ("19", "1a"),
        ("3b", "3c"),
        ("4c", "4d"),
        ("5d", "5e"),
        ("9b", "9c"),
        ("bb", "bc"),
        ("cb", "cc"),
        ("db", "dc"),
    ];
    assert_eq!(data["matrix"].as_array().unwrap().len(), 8);
    for (row, (_, own_nic)) in pairs.iter().enumerate() {
        for (other, (gpu, nic)) in pairs.iter().enumerate() {
            let apart = if row / 4 == other / 4 { "NODE" } else { "SYS" };
            let cells = [gpu, nic].map(|bus| &data["matrix"][row][name_of(bus)]);
            assert_eq!(
                cells,
                if row == other { ["X", "PIX"] } else { [apart; 2] },
                "{row} {other}"
            );
        }
        assert_eq!(data["nearest"][row]["nic_pci_address"], format!("0000:{own_nic}:00.0"));
    }
}

/// Each device's parent and NUMA node, by its address.
fn places(machine: &str) -> BTreeMap<String, (Value, Value)> {
    let tree = Tree::unpack(&need(rig::capture(&format!("hwloc/{machine}.tar.bz2"))));
    let devices = data(&tree, "--all")["devices"].take();
    let place = |it: &Value| {
        (
            it["pci_address"].as_str().unwrap().into(),
            (it["parent"].clone(), it["numa_node"].clone()),
        )
    };
    devices.as_array().unwrap().iter().map(place).collect()
}

fn between<'a>(line: &'a str, start: &str, end: char) -> Option<&'a str> {
    line.split_once(start)?.1.split(end).next()
}

fn parents_and_numa_nodes_agree_with_hwlocs_xml() {
    let machine = "32em64t-2n8c+dax+nvme+mic+dimms";
    let (places, xml) =
        (places(machine), read(need(rig::capture(&format!("hwloc/{machine}.xml")))));
    let (mut above, mut compared) = (Vec::<&str>::new(), 0);
    for line in xml.lines().filter(|line| line.contains("<object ")) {
        let indent = |line: &str| line.len() - line.trim_start().len();
        above.retain(|outer| indent(outer) < indent(line));
        if let Some(address) =
            between(line, "pci_busid=\"", '"').filter(|_| line.contains("\"PCIDev\""))
        {
            let bridge = between(above.last().unwrap(), "pci_busid=\"", '"');
            let package = above.iter().find(|outer| outer.contains("\"Package\""));
            let node = package.map(|it| {
                between(it, " nodeset=\"0x", '"').unwrap().parse::<u32>().unwrap().ilog2()
            });
            assert_eq!(places[address], (json!(bridge), json!(node)), "{address}");
            compared += 1;
        }
        above.push(line);
    }
    assert!(compared > 100);
}

fn numa_nodes_agree_with_hwlocs_listings() {
    for (machine, count) in [("2pa-pcidomain32bits", 4), ("nvidiagpunumanodes", 6)] {
        let (places, listing) =
            (places(machine), read(need(rig::capture(&format!("hwloc/{machine}.console")))));
        let (mut node, mut compared) = (0, 0);
        for line in listing.lines() {
            if line.trim_start().starts_with("NUMANode") {
                node = between(line, "(P#", ' ').unwrap().parse().unwrap();
            } else if let Some(address) = between(line, "busid=", ' ') {
                assert_eq!(places[address], (Value::Null, json!(node)), "{address}");
                compared += 1;
            }
        }
        assert_eq!(compared, count);
    }
}

fn config_space_agrees_with_lspci() {
    let mut compared = BTreeMap::<&str, usize>::new();
    for name in ["cap-aer-root", "cap-dpc", "cap-exp-lnkcap2", "cap-pcie-1", "cap-phy32"] {
        let dump = need(rig::capture(&format!("pciutils/{name}")));
        let snapshot: Value =
            serde_json::from_str(&capture(&lspci::from_dump(&read(&dump)), "")).unwrap();
        let answers = snapshot["sources"]["system"]["parts"][0]["answers"].as_array().unwrap();
        let listing = tool("lspci", "-D -vvv -F").arg(&dump).outcome().stdout;

        for block in listing.split("\n\n").filter(|block| !block.is_empty()) {
            let ours = |kind: &str| {
                let objects = &answers.iter().find(|it| it["kind"] == kind).unwrap()["objects"];
                let is_its = |it: &&Value| it["parent"] == format!("pci/{}", &block[..12]);
                &objects.as_array().unwrap().iter().find(is_its).unwrap()["values"]
            };
            for (label, key) in [
                ("ACSCtl:", "acs_control"),
                ("DevSta:", "device_status"),
                ("UESta:", "uncorrectable_status"),
                ("UESvrt:", "uncorrectable_severity"),
                ("CESta:", "correctable_status"),
            ] {
                let value = &ours("pci-config")[key];
                let Some(flags) = between(block, label, '\n') else {
                    assert!(value["absent"].is_string(), "{name} {key}");
                    continue;
                };
                let set = flags.split_whitespace().filter_map(|flag| flag.strip_suffix('+'));
                let set =
                    Vec::from_iter(set.filter(|flag| !["AuxPwr", "TransPend"].contains(flag)));
                // This lspci has no name for that one.
                let names =
                    value["names"].as_array().unwrap().iter().filter(|it| *it != "UncorrIntErr");
                assert_eq!(Vec::from_iter(names), set, "{name} {key}");
                *compared.entry(label).or_default() += 1;
            }
            for (label, prefix) in [("LnkCap:", "max_"), ("LnkSta:", "")] {
                let (line, link) = (between(block, label, '\n').unwrap(), ours("pci-link"));
                let [speed, width] =
                    ["speed", "width"].map(|it| link[format!("{prefix}{it}")].as_f64().unwrap());
                let words = Vec::from_iter(line.split([' ', ',', '\t']));
                assert!(
                    words.contains(&&*format!("{speed}GT/s"))
                        && words.contains(&&*format!("x{width}")),
                    "{line}: {link}"
                );
            }
            let port_type = ours("pci-config")["port_type"]["name"].as_str().unwrap();
            assert!(
                between(block, "] Express", '\n').unwrap().to_lowercase().contains(port_type),
                "{name}"
            );
        }
    }
    assert_eq!(compared.len(), 5);
}

fn every_distance_is_told_apart() {
    let tree = server::with_rails(4);
    let rail = server::rail(0);
    let root_port = format!("sys/devices/pci0000:10/{}", rail.root_port);
    let bridge = |above: &str, address| {
        tree.pci_function(above, address, [0x1000, 0xc030], pcie::BRIDGE_CLASS, 0)
    };
    let nic = |above: &str, address| {
        tree.pci_function(above, address, server::CONNECTX_7, nics::ETHERNET_CLASS, 0)
    };
    let inner =
        bridge(&bridge(&format!("{root_port}/{}", rail.switch), "0000:12:02.0"), "0000:15:00.0");
    nic(&bridge(&inner, "0000:16:00.0"), "0000:17:00.0");
    nic(&bridge("sys/devices/pci0000:10", "0000:10:02.0"), "0000:18:00.0");
    let stated = profile(&tree, "purposes.'15b3:1021' = 'compute'");
    let row = data(&tree, &stated)["matrix"][0].take();
    assert_eq!(
        ["NIC0", "NIC1", "NIC2", "NIC3", "NIC4"].map(|nic| &row[nic]),
        ["PIX", "PXB", "PHB", "NODE", "SYS"]
    );
}

fn partitions_fold_into_their_card_and_xgmi_comes_from_kfd() {
    let found =
        data(&gpus::node(&[gpus::MI300X_IN_FOUR, gpus::MI300X_IN_FOUR, gpus::RADEON_6900]), "");
    assert_eq!(column(&found["devices"], "partitions"), json!([1, 4, 4]));
    assert_eq!(column(&found["matrix"], "GPU2"), json!(["NODE", "XGMI", "X"]));
    // The slot's link, and not the perfect one inside the card.
    assert_eq!(column(&found["devices"], "pcie_width"), json!([8, 8, 8]));

    let two_hives = data(&need(gpus::captured("topo-mi210-xgmi-pcie")), "");
    let peers = column(&two_hives["matrix"], "GPU0");
    assert_eq!(peers.as_array().unwrap().iter().filter(|it| *it == "XGMI").count(), 3);
}

fn an_unknown_numa_node_gives_no_distance() {
    let tree = server::with_rails(2);
    tree.pci_value(&server::rail(1).nic, "numa_node", -1);
    assert_eq!(data(&tree, "")["matrix"][0]["NIC1"], "SYS");
    tree.pci_value(&server::rail(1).nic, "local_cpulist", "0-31");
    assert_eq!(column(&data(&tree, "")["matrix"], "NIC1"), json!([null, "PIX"]));
}

fn the_nearest_nic_is_one_that_is_up() {
    let tree = server::with_rails(4);
    tree.value("sys/class/infiniband/mlx5_0/ports/1/state", "1: DOWN");
    let nearest = data(&tree, "")["nearest"].take();
    assert_eq!(column(&nearest, "rdma_device"), json!(["mlx5_1", "mlx5_1", "mlx5_2", "mlx5_3"]));

    // One that is up wins even if nothing says how far it is.
    for address in (0..4).map(|index| server::rail(index).nic) {
        tree.pci_value(&address, "numa_node", -1);
        tree.pci_value(&address, "local_cpulist", "0-31");
    }
    let nearest = data(&tree, "")["nearest"][0].take();
    assert_eq!([&nearest["rdma_device"], &nearest["distance"]], [&json!("mlx5_1"), &Value::Null]);
}

fn a_gpu_that_may_have_lost_its_number_is_told_of() {
    let tree = server::with_rails(2);
    let first = server::rail(0).gpu;
    report_on(&tree, &format!("topology --env --gpu 0 --exclude {first}")).says("by its address");
    tree.pci_value(&first, "class", "junk");
    report_on(&tree, "topology").exits(0).says("class is garbled");
    report_on(&tree, "gpu-report").exits(0).says("class is garbled");
}

fn the_nearest_nic_is_on_the_same_socket() {
    let tree = nics::empty();
    for (node, distances) in (0..).zip(["10 12 32 32", "12 10 32 32", "32 32 10 12", "32 32 12 10"])
    {
        tree.value(&format!("sys/devices/system/node/node{node}/distance"), distances);
        let (ids, class) = [(server::H100, 0x03_02_00), (server::CONNECTX_7, nics::ETHERNET_CLASS)]
            [usize::from(node % 3 == 0)];
        let bus = [4, 2, 3, 1][node as usize];
        tree.pci_function(
            &format!("sys/devices/pci0000:0{bus}"),
            &format!("0000:0{bus}:00.0"),
            ids,
            class,
            node,
        );
    }
    assert_eq!(
        column(&data(&tree, "")["nearest"], "nic_pci_address"),
        json!(["0000:04:00.0", "0000:01:00.0"])
    );
}

fn a_job_script_can_eval_it_whatever_the_names() {
    let tree = server::with_rails(2);
    let function = tree.path("sys/class/net/ens1/device").canonicalize().unwrap();
    tree.remove("sys/class/net/ens1");
    nics::netdev(
        &tree,
        function.strip_prefix(tree.root()).unwrap().to_str().unwrap(),
        "a'$(id);b",
        3,
    );
    let line = report_on(&tree, "topology --env --gpu 1").succeeds_quietly().stdout;
    assert_eq!(line, report_on(&tree, "topology --env --gpu 23:00.0").stdout);
    let script = r#"eval "$0"; echo "$GPU_CPUS $GPU_NUMA_NODE $GPU_RDMA_DEVICE $GPU_NETDEV""#;
    assert_eq!(
        tool("sh", "-c").args([script, &line]).outcome().stdout,
        "8-15,24-31 1 mlx5_1 a'$(id);b\n"
    );
    assert_eq!(report_on(&tree, "topology --env --gpu 2").exits(1).says("no GPU 2").stdout, "");
}

fn links_are_the_same_without_root() {
    let tree = need(lspci::h100_server(1));
    let as_root = report_on(&tree, "topology").stdout;
    for function in tree.path("sys/bus/pci/devices").read_dir().unwrap() {
        let config =
            std::fs::File::options().write(true).open(function.unwrap().path().join("config"));
        config.unwrap().set_len(64).unwrap();
    }
    assert_eq!(report_on(&tree, "topology").succeeds_quietly().stdout, as_root);
}

fn the_diagram_marks_a_degraded_link_in_a_browser() {
    let tree = server::with_rails(2);
    tree.pci_value(&server::rail(1).gpu, "current_link_width", 8);
    tree.value("sys/bus/pci/slots/<img src=x>/address", "0000:13:00");
    let page =
        crate::reports::formatters::in_browser(&report_on(&tree, "topology --format html").stdout);
    assert_eq!(page.matches("class=\"box prominent\"").count(), 4);
    assert_eq!(page.matches("class=\"edge bad\"").count(), 1);
    assert!(page.contains(
        "\"edge bad\">32 GT/s x8, not 32 GT/s x16</span><span class=\"box prominent\"><b>GPU1"
    ));
    assert!(page.contains("slot &lt;img") && !page.contains("<img"));
}

fn it_agrees_with_lspci_on_this_machine() {
    let listing = tool("lspci", "-D -n").outcome().stdout;
    let endpoints =
        listing.lines().filter(|line| !line.contains(" 0604: ")).map(|line| line.split(' ').next());
    let found = probe_host("run topology --all --format json").outcome().exits(0).json();
    assert_eq!(column(&found["data"]["devices"], "pci_address"), json!(Vec::from_iter(endpoints)));
}
