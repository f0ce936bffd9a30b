use probe_host_sdk::{
    Failure, Key, Kind, bundle,
    catalogue::{
        nvml::{nvml_fabric, nvml_link},
        system::{kfd_node, pci_function},
    },
    checks, class, facts, folder,
    gpus::{
        self, GpuCard, INTEL, Layer, Layers, NVIDIA,
        nvidia::{NvLinks, Nvml},
    },
    join::PciTree,
    nics,
    output::{self, Cell, Finding, Status, Table},
    reads, repeats,
    text::shown,
    value::{Text, agreed},
    versions::{self, Range},
};

probe_host_sdk::report!(run);

const CARD: Kind = reads::kind("survey-card");
const FIRMWARE: Key<Text> = Key::new("firmware");

macro_rules! say {
    ($($words:tt)*) => { output::text(&(format!($($words)*) + "\n")) };
}

fn run() -> Result<(), Failure> {
    if let Some(results) = folder::results() {
        let counts = results.nodes.iter().filter_map(|node| node.read::<usize>());
        say!("{} have {} GPUs", folder::host_list(&results.nodes), counts.sum::<usize>());
        return Ok(());
    }
    let (functions, kfd) = (pci_function::KIND.all().required()?, kfd_node::KIND.all().objects);
    let (tree, nvml) = (PciTree::new(&functions), Nvml::ask());
    let layers = Layers::on_pci(&functions).with(Layer::Kfd, &kfd).with(Layer::Nvml, &nvml.gpus);
    let cards = GpuCard::all(layers);
    if folder::is_one_of_many() {
        output::data(&cards.len());
        return Ok(());
    }

    say!(
        "node {}, checks {:?}",
        shown(facts::node_name()),
        checks::all().iter().map(|it| &it.name).collect::<Vec<_>>()
    );
    for card in &cards {
        let views = [Layer::Kfd, Layer::Nvml].map(|it| (it.title(), card.views(it).count()));
        let vendors = (card.is_of(NVIDIA), card.is_of(INTEL));
        let root = card.address.and_then(|it| tree.root_port(it));
        say!("GPU {} below {}: {vendors:?} {views:?}", shown(card.address), shown(root));
    }
    let others = (gpus::switches(&tree).len(), gpus::other_accelerators(&tree).len());
    say!("{others:?} others, {} direct paths", gpus::direct_paths(&tree).len());
    if let Some(gpu) = nvml.gpus.first() {
        let own =
            |kind| nvml.all(kind).into_iter().filter(|it| it.parent.as_ref() == Some(&gpu.id));
        let links = NvLinks::of(
            &Vec::from_iter(own(nvml_link::KIND)),
            own(nvml_fabric::KIND).next().as_ref(),
        );
        say!(
            "NVLinks {:?}, {} unusable",
            links.map(|it| (it.up, it.to_switches)),
            nvml.unusable().len()
        );
    }

    let network = nics::Facts::ask(&mut None);
    let all_nics = network.nics(&tree);
    for nic in &all_nics {
        let ports = Vec::from_iter(
            nic.job_ports.iter().map(|it| (it.is_active(), it.is_ethernet(), it.rate())),
        );
        let is_made_for_it = nic.pci.is_some_and(class::is_made_for_a_fabric);
        say!(
            "NIC {} {} {} {:?} {is_made_for_it} {ports:?}",
            nic.name(),
            nic.chip(),
            nic.board(),
            nic.purpose()
        );
    }
    say!("one board: {:?}", agreed(all_nics.iter().map(|nic| nic.board())));
    say!(
        "{} interfaces, known: {}",
        facts::all("netdev").objects.len(),
        facts::describe("netdev").is_some()
    );
    say!("data: {:?}, order: {:?}", bundle::file("none"), versions::compare("2.10", "2.9"));
    say!("{} distinct", repeats::fold(["NIC 0: busy", "NIC 1: busy"]).len());

    let range = Range::parse(">=2.4").map_err(Failure::Incomplete)?;
    let mut rows = Vec::new();
    for card in &CARD.all().objects {
        let is_fine = card.get(FIRMWARE).and_then(|it| range.contains(it));
        let status =
            is_fine.map_or(Status::Unknown, |it| if it { Status::Ok } else { Status::Warn });
        let finding = Finding::about(card, "survey-firmware", status);
        say!("{} {} {}", finding.subject, status.name(), status.severity());
        output::finding(&finding);
        rows.push([Cell::from(card.get(reads::FOLDER)), Cell::from(card.get(FIRMWARE))]);
    }
    output::table(&Table::new("cards", [("card", ""), ("firmware", "")], rows));
    Ok(())
}

#[test]
fn old_firmware_warns() {
    use probe_host_sdk::testing::Host;
    let card = CARD.made_up("accel0").with(FIRMWARE, "2.3.7");
    let outcome = Host::default().with_objects([card]).with_data("other", "text").run(run);
    assert_eq!((outcome.findings[0].status, outcome.tables.len()), (Status::Warn, 1));
}
