//! A report as its author would write it for the SDK of release 1.0.0. It matches every case of the
//! exhaustive enums and spells out the exhaustive structs, so that it notices any addition to them.

use probe_host_sdk::{
    Answer, Cause, Children, Class, Earlier, Failure, Fault, Key, Kind, Object, Problems, Reason,
    Value,
    catalogue::{amdsmi, fabric::fabric_entry, hip::hip_device, hsa::hsa_agent, system::*},
    class,
    gpus::{self, Blame, Gpu, Gpus, Layer, Layers, Missing, Partition},
    join::{self, PciAddress, PciTree},
    links::{Link, Links, Rate},
    locality::{Distance, Place},
    metrics::{self, Labels},
    nics::{self, Nic, Port},
    options,
    output::{self, Branch, Finding, Status},
    text::{self, Outline, shown},
    value::Unsigned,
};
use serde::Serialize;

probe_host_sdk::report!(run);

#[derive(Serialize)]
struct Census<'a> {
    gpus: Vec<GpuRow>,
    nics: Vec<NicRow>,
    missing: Vec<Missing>,
    numa_nodes: &'a [Object],
    #[serde(serialize_with = "probe_host_sdk::as_map")]
    classes: Vec<(&'static str, usize)>,
    problems: Problems,
}

#[derive(Serialize)]
struct GpuRow {
    address: Option<PciAddress>,
    model: Option<String>,
    is_amd: bool,
    slot_end: Option<PciAddress>,
    partitions: Vec<String>,
    xgmi_nodes: Vec<u64>,
    links: Vec<Link>,
    nearest: Option<Distance>,
}

#[derive(Serialize)]
struct NicRow {
    name: String,
    board: String,
    chip: String,
    is_fabric: bool,
    is_down: bool,
    rate: Option<f64>,
    interfaces: Vec<String>,
    ports: Vec<String>,
}

fn run() -> Result<u8, Failure> {
    let mut fault: Option<Fault> = None;
    let functions = pci_function::KIND.all().required()?;
    let numa_nodes = numa_node::KIND.all().keeping_fault(&mut fault);
    let kfd = kfd_node::KIND.all().keeping_fault(&mut fault);
    let kfd_links = Children::from(kfd_link::KIND.children_of(&kfd).keeping_fault(&mut fault));
    let runtimes = [amdsmi::gpu::KIND, hsa_agent::KIND, hip_device::KIND].map(Kind::all);
    let network = nics::Facts::ask(&mut fault);

    let tree = PciTree::new(&functions);
    let layers = [Layer::Smi, Layer::Hsa, Layer::Hip];
    let on_kfd = Layers::on_pci(&functions).with(Layer::Kfd, &kfd);
    let seen =
        layers.iter().zip(&runtimes).fold(on_kfd, |all, (it, its)| all.with(*it, &its.objects));
    let found = Gpus::of(seen);
    let nics = network.nics(&tree);
    let links = Links::ask(&tree, found.cards.iter().filter_map(|gpu| gpu.address), &mut fault);

    let place = |address| Place::of(address, &tree, &numa_nodes);
    let gpu_row = |gpu: &Gpu| GpuRow {
        address: gpu.address,
        model: gpu.pci.and_then(join::model),
        is_amd: gpu.is_amd(),
        slot_end: gpu.slot_end.and_then(|it| PciAddress::of(it, pci_function::ADDRESS)),
        partitions: gpu.partitions.iter().map(partition_words).collect(),
        xgmi_nodes: gpu.xgmi_nodes(&kfd_links),
        links: gpu.address.map(|it| links.above(it)).unwrap_or_default(),
        nearest: (nics.iter().filter_map(|nic| nic.address))
            .filter_map(|nic| place(gpu.address?).distance_to(&place(nic)))
            .min(),
    };
    let answered = layers.iter().zip(&runtimes).filter(|(_, answer)| answer.fault.is_none());
    let count = |is_one: fn(&Object) -> bool| functions.iter().filter(|it| is_one(it)).count();
    let mut census = Census {
        gpus: found.cards.iter().map(gpu_row).collect(),
        nics: nics.iter().map(nic_row).collect(),
        missing: answered.flat_map(|(&layer, _)| found.missing_from(layer)).collect(),
        numa_nodes: &numa_nodes,
        classes: vec![
            ("gpu", count(gpus::is_gpu)),
            ("network", count(class::is_network)),
            ("fabric", count(class::is_fabric)),
            ("display", count(class::is_display)),
            ("accelerator", count(class::is_accelerator)),
            ("bridge", count(class::is_bridge)),
            ("unidentified", count(|it| class::why_unidentified(it).is_some())),
            ("amd", count(|it| it.get(pci_function::VENDOR_ID) == Some(gpus::AMD))),
        ],
        problems: Problems::default(),
    };
    census.problems.collect_from(network.netdevs.iter().chain(&network.devices));
    census.problems.collect_from(network.ports.iter());
    census.problems.collect_unidentified(&functions);
    census.problems.tell_user();
    gpus::override_notes().iter().for_each(|note| output::note(note));

    let worst = census.gpus.iter().flat_map(|gpu| &gpu.links).map(judge).max();
    for (address, function) in tree.iter().filter(|(_, it)| gpus::is_gpu(it)) {
        draw(address, function, &tree, &place(address));
    }
    metrics::completeness(fault.is_none());
    let labels = Labels::default().with("vendor", Some("any"));
    labels.gauge("partitions", "Partitions.", Some(found.partitions().count() as f64));
    labels.counter("withheld_total", "Withheld nodes.", Some(found.withheld_nodes as u64));
    labels.count_by("nics", "NICs.", "chip", nics.iter().map(Nic::chip));

    let providers = probe_host_sdk::fabric_query(fabric_entry::KIND, &[]);
    output::document(&census, |census| lay_out(census, &runtimes, &providers));
    fault.map_or(Ok(u8::from(worst == Some(Status::Fail))), |fault| Err(fault.into()))
}

fn partition_words(partition: &Partition) -> String {
    let Partition { address, kfd, smi, hsa, hip, .. } = partition;
    let numbers: [(&Option<&Object>, Key<Unsigned>); 4] = [
        (kfd, kfd_node::NUMBER),
        (smi, amdsmi::gpu::INDEX),
        (hsa, hsa_agent::NUMBER),
        (hip, Key::new("index")),
    ];
    let numbers = numbers.map(|(object, key)| shown(object.and_then(|it| it.get(key))));
    let layers = [Layer::Kfd, Layer::Smi, Layer::Hsa, Layer::Hip].into_iter();
    let seen_by = layers.filter(|it| it.sees(partition)).map(|it| format!("{it}={}", it.title()));
    format!("{} {} {}", shown(*address), numbers.join("/"), Vec::from_iter(seen_by).join(","))
}

fn nic_row(nic: &Nic) -> NicRow {
    let interface = |it: &&Object| {
        let (link, flavour) = (shown(nics::has_link(it)), shown(join::port_flavour(it)));
        format!("{} {link} {flavour} {}", shown(it.get(netdev::NAME)), join::is_own_port(it))
    };
    let port = |it: &Port| {
        format!(
            "{} {} {} {} {} {}",
            shown(it.state()),
            it.is_active() && it.state().is_some_and(nics::is_active),
            it.is_ethernet(),
            shown(it.rate()),
            shown(it.netdev.and_then(|it| it.get(netdev::MTU))),
            shown(join::netdev_of_rdma_port(it.rdma, nic.netdevs.iter().copied())),
        )
    };
    NicRow {
        name: nic.name(),
        board: nic.board(),
        chip: nic.pci.and_then(join::ids).unwrap_or_default(),
        is_fabric: nic.is_fabric && nic.rdma.is_some(),
        is_down: nic.is_down(),
        rate: nic.rate(),
        interfaces: nic.netdevs.iter().map(interface).collect(),
        ports: nic.ports.iter().map(port).collect(),
    }
}

fn judge(link: &Link) -> Status {
    let Rate { speed, width } = link.expected();
    let is_below = link.current.is_below(Rate { speed, width });
    output::finding(&Finding {
        check: "link".into(),
        status: link.status(),
        subject: link.to_string(),
        pci_addresses: link.upper.iter().chain([&link.lower]).map(ToString::to_string).collect(),
        observed: link.current.to_string(),
        expected: format!("{} or {}", link.upper_max, link.lower_max),
        advice: if is_below { "reseat it" } else { "" }.into(),
    });
    link.status()
}

fn draw(address: PciAddress, function: &Object, tree: &PciTree, place: &Place) {
    let PciAddress { domain, bus, device, function: number } = address.first_function();
    let counts = (tree.bridges_above(address).count(), tree.path_from(address).count());
    output::branch(&Branch {
        depth: 0,
        label: format!("{domain}/{bus}/{device}/{number}"),
        detail: format!("{counts:?} {:?} {:?} {}", place.root_bus(), place.numa_node, place.card),
        is_prominent: tree.get(address) == Some(function)
            && tree.physical_function(address).is_none(),
        edge: format!("{} below {}", tree.card_end(address), place.bridges.len()),
        edge_status: Status::Skip,
    });
}

fn lay_out(census: &Census, runtimes: &[Answer], providers: &Answer) -> String {
    let mut out = Outline::new(2).aligned_at(16);
    out.line(&text::one_line(&options::text("title").unwrap_or_default()));
    out.field("since", Earlier::named_by("since").map(|it| it.all(netdev::KIND).objects.len()));
    out.field("providers", providers.fault.is_none().then_some(providers.objects.len()));
    for Answer { objects, fault } in runtimes {
        out.field(
            "runtime",
            Some(fault.as_ref().map_or(objects.len(), |it| cause_number(it.cause))),
        );
    }
    for gpu in &census.gpus {
        out.section(&format!("GPU {}", shown(gpu.address)), |out| {
            out.field("model", gpu.model.as_ref());
            out.field("hops", gpu.nearest.map(hops));
            gpu.partitions.iter().for_each(|partition| out.line(partition));
        });
    }
    for missing in &census.missing {
        let whose = match missing.blame {
            Blame::Caller => "caller",
            Blame::Either => "either",
            Blame::Node => "node",
        };
        out.field(whose, Some(missing));
    }
    for attribute in census.numa_nodes.iter().take(1).flat_map(|it| &it.attributes) {
        let value = attribute.value.as_ref().map_or_else(|it| reason_word(it.reason).into(), words);
        out.field(&format!("{} {}", class_letter(attribute.class), attribute.key), Some(value));
    }
    let rows = census.nics.iter().map(|it| [it.name.clone(), it.board.clone(), shown(it.rate)]);
    out.finish() + &text::table(["NIC", "BOARD", "RATE"], rows)
}

fn hops(distance: Distance) -> u8 {
    match distance {
        Distance::Pix => 1,
        Distance::Pxb => 2,
        Distance::Phb => 3,
        Distance::Node => 4,
        Distance::Sys => 5,
    }
}

fn cause_number(cause: Cause) -> usize {
    match cause {
        Cause::NoLibrary | Cause::Unsupported | Cause::NoDriver => 100,
        Cause::Denied | Cause::Failed | Cause::Crashed | Cause::TimedOut => 200,
        Cause::Off | Cause::NotCaptured => 300,
    }
}

fn reason_word(reason: Reason) -> &'static str {
    match reason {
        Reason::Unsupported | Reason::Unknown => text::UNKNOWN,
        Reason::Denied | Reason::Failed | Reason::Malformed => "unreadable",
    }
}

fn class_letter(class: Class) -> char {
    match class {
        Class::Identity => 'I',
        Class::Configuration => 'C',
        Class::State => 'S',
        Class::Counter => 'N',
    }
}

fn words(value: &Value) -> String {
    match value {
        Value::Flag(it) => it.to_string(),
        Value::Unsigned(it) => it.to_string(),
        Value::Signed(it) => it.to_string(),
        Value::Real(it) => it.to_string(),
        Value::Text(it) => it.replace(text::is_control, "?"),
        Value::Bytes(it) => format!("{it:?}"),
        Value::Choice(it) => it.label(),
        Value::BitSet(it) => it.labels().join("|"),
        Value::Texts(it) => it.join(","),
        Value::Numbers(it) => format!("{it:?}"),
    }
}

#[cfg(test)]
mod tests {
    use probe_host_sdk::testing::{Host, Outcome};

    use super::*;

    fn partitioned_card() -> Vec<Object> {
        let function = (pci_function::KIND.made_up("gpu"))
            .with(pci_function::ADDRESS, "0000:0a:00.0")
            .with(pci_function::VENDOR_ID, gpus::AMD)
            .with(pci_function::CLASS, 0x12_00_00)
            .without(pci_function::DEVICE_ID, Reason::Malformed, "device is garbled");
        let node = |number: u64| {
            (kfd_node::KIND.made_up(&format!("kfd/{number}")).with(kfd_node::NUMBER, number))
                .with(kfd_node::IS_GPU, true)
                .with(kfd_node::PCI_ADDRESS, &format!("0000:0a:00.{}", number - 1))
        };
        let xgmi = probe_host_sdk::Choice { number: 11, name: Some("xGMI".into()) };
        let link = (kfd_link::KIND.made_up("link").below(&node(1)))
            .with(kfd_link::LINK_TYPE, &xgmi)
            .with(kfd_link::TO_NODE, 2);
        let hip = hip_device::KIND.made_up("hip").with(hip_device::PCI_ADDRESS, "0000:0a:00.1");
        vec![function, node(1), node(2), link, hip.with(hip_device::INDEX, 0)]
    }

    #[test]
    fn the_data_has_one_card_with_two_partitions() {
        let gone = Fault { cause: Cause::NoLibrary, message: "none".into() };
        let host = Host::default().with_objects(partitioned_card()).with_fault("amdsmi", gone);
        let Outcome { status, failure, data, findings, metrics, tree, notes, .. } =
            host.wanting_data().run(run);
        assert_eq!((status, failure.is_none()), (0, true));
        assert_eq!(data["gpus"][0]["partitions"][1], "0000:0a:00.1 2/N/A/N/A/0 kfd=KFD,hip=HIP");
        assert_eq!(data["gpus"][0]["xgmi_nodes"][0], 2);
        assert_eq!(data["missing"][1]["addresses"][0], "0000:0a:00.0");
        assert_eq!((findings.len(), metrics.len(), tree.len()), (1, 3, 1));
        assert_eq!(notes, ["device is garbled"]);
    }

    #[test]
    fn options_and_snapshots_reach_the_report() {
        let host = (Host::default().with_option("title", "mine").with_flag("loud"))
            .with_option("count", "7")
            .with_file("notes", "notes.txt", b"words")
            .with_earlier("since", 60, vec![netdev::KIND.made_up("eth0")]);
        let outcome = host.run(|| {
            assert!(options::flag("loud") && options::integer("count") == Some(7));
            assert_eq!(options::texts("title"), ["mine"]);
            assert_eq!(options::file("notes").unwrap().contents, b"words");
            assert_eq!(Earlier::named_by("since").unwrap().seconds_ago, 60);
            run()
        });
        assert!(outcome.text.starts_with("mine\nsince:          1\n"), "{}", outcome.text);
    }

    #[test]
    fn statuses_keep_their_order() {
        assert!(
            [Status::Ok, Status::Warn, Status::Fail, Status::Unknown, Status::Skip].is_sorted()
        );
    }

    #[test]
    fn a_gpu_can_be_put_together_by_hand() {
        let objects = partitioned_card();
        let (mut gpu, mut partition) = (Gpu::default(), Partition::default());
        assert!(!gpu.is_amd() && !Layer::Kfd.sees(&partition));
        partition.kfd = Some(&objects[1]);
        assert!(Layer::Kfd.sees(&partition));
        gpu.partitions.push(partition);
        assert!(gpu.is_amd());
    }
}
