//! How the node's GPUs and NICs hang together.

mod choice;
mod devices;
mod layout;
mod matrix;
mod tree;

use probe_host_sdk::{
    Cause, Children, Failure, Fault, Object, Problems,
    catalogue::{
        nvml::{nvml_fabric, nvml_link, nvml_mig},
        system::{excluded_device, kfd_link, kfd_node, numa_node, pci_function, pci_slot},
    },
    gaps,
    gpus::{
        GpuCard, Layer, Layers, NVIDIA,
        nvidia::{NvLinks, Nvml},
    },
    join::PciTree,
    links::Links,
    metrics::{self, Labels},
    nics, options, output, text,
};
use serde::Serialize;

use self::{
    devices::{Device, Role},
    matrix::{Nearest, Row},
    tree::EmptyPlace,
};

probe_host_sdk::report!(run);

#[derive(Serialize)]
struct Report<'a> {
    matrix: Vec<Row<'a>>,
    nearest: Vec<Nearest<'a>>,
    devices: &'a [Device<'a>],
    problems: Problems,
}

fn run() -> Result<(), Failure> {
    let (name, rank) = (options::text("gpu"), options::integer("local-rank"));
    if name.is_some() && rank.is_some() {
        return Err(Failure::Usage("give --gpu or --local-rank, not both".into()));
    }
    let (purposes, mut fault) = (site_profile::read_purposes()?, None);
    let functions = pci_function::KIND.all().keeping_fault(&mut fault);
    let numa_nodes = numa_node::KIND.all().keeping_fault(&mut fault);
    let kfd = kfd_node::KIND.all().keeping_fault(&mut fault);
    let kfd_links = Children::from(kfd_link::KIND.all().keeping_fault(&mut fault));
    let network = nics::Facts::ask(&mut fault);

    let pci = PciTree::new(&functions);
    let in_kernel = Layers::on_pci(&functions).with(Layer::Kfd, &kfd);
    // NVML can take seconds to start, and only a rank and the NVLinks need it. A sandbox may show no PCI at all.
    let shows_links = !(options::flag("env") && output::wants_text());
    let may_have_nvidias =
        functions.is_empty() || GpuCard::all(in_kernel).iter().any(|it| it.is_of(NVIDIA));
    let nvml = if may_have_nvidias && (shows_links || rank.is_some()) {
        Nvml::ask()
    } else {
        Nvml::default()
    };
    let gpus = GpuCard::all(in_kernel.with(Layer::Nvml, &nvml.gpus));
    let declared = probe_host_sdk::catalogue::system::declared_card::KIND.all().objects;
    let mut nics = network.nics(&pci);
    purposes.overrule(&mut nics);
    purposes.note_unknown(&nics);
    let mut devices =
        devices::all(&pci, &gpus, &kfd_links, &nics, &numa_nodes, options::flag("all"));
    let links = Links::ask(&pci, devices.iter().map(|device| device.address), &mut fault);
    let slots = pci_slot::KIND.all().keeping_fault(&mut fault);
    devices.iter_mut().for_each(|device| device.connect(&pci, &links, &slots));
    devices.iter_mut().for_each(|device| device.describe(&declared));
    if shows_links {
        add_nvlinks(&mut devices, &gpus, &nvml);
    }

    let mut report = Report {
        matrix: matrix::rows(&devices),
        nearest: matrix::nearest(&devices),
        devices: &devices,
        problems: Problems::default(),
    };
    report.problems.collect_unidentified(&functions);
    report.problems.tell_user();
    if let Some(name) = name {
        choice::by_name(&mut report.nearest, &name)?;
    } else if let Some(rank) = rank {
        choice::by_rank(&mut report.nearest, rank, &gpus, &nvml)?;
    }

    let gaps = if fault.is_none() {
        empty_places(&devices, &pci, &nics, &numa_nodes, &slots)
    } else {
        Vec::new()
    };
    let branches = tree::of(&devices, &gaps, &pci, &links, &numa_nodes);
    if !output::wants_text() {
        branches.iter().for_each(output::branch);
        metrics::completeness(fault.is_none());
        add_metrics(&devices);
    } else if devices.is_empty() && fault.is_none() {
        output::note("this node has no GPU and no NIC on PCI");
    }
    output::document(&report, |report| {
        if options::flag("env") {
            layout::variables(report)
        } else if options::flag("matrix") {
            layout::matrix(report)
        } else {
            layout::whole(report, &branches)
        }
    });
    fault.map_or(Ok(()), |fault| Err(fault.into()))
}

fn empty_places(
    devices: &[Device],
    pci: &PciTree,
    nics: &[nics::Nic],
    numa_nodes: &[Object],
    slots: &[Object],
) -> Vec<EmptyPlace> {
    let of = |roles: &[Role]| {
        Vec::from_iter(devices.iter().filter(|it| roles.contains(&it.role)).map(|it| it.address))
    };
    let all = gaps::find(pci, &of(&[Role::Gpu, Role::Accelerator]), nics, &of(&[Role::NvSwitch]));
    // What `--exclude` hides has not gone.
    let is_hidden = !all.is_empty() && !excluded_device::KIND.all().objects.is_empty();
    all.iter().filter(|_| !is_hidden).map(|it| EmptyPlace::of(it, pci, numa_nodes, slots)).collect()
}

fn add_nvlinks(devices: &mut [Device], cards: &[GpuCard], nvml: &Nvml) {
    let [links, fabrics, instances] = [nvml_link::KIND, nvml_fabric::KIND, nvml_mig::KIND]
        .map(|kind| Children::from(nvml.all(kind)));
    for device in devices.iter_mut() {
        let card = cards.iter().find(|card| card.address == Some(device.address));
        let Some(gpu) = card.and_then(|card| card.views(Layer::Nvml).next()) else { continue };
        device.nvlinks = NvLinks::of(links.of(gpu), fabrics.one_of(Some(gpu)));
        device.partitions = Some(instances.of(gpu).len().max(1));
    }
    // Only with NVSwitches is it sure that there are links to miss.
    let has_switches = devices.iter().any(|it| it.role == Role::NvSwitch);
    let is_of_a_live_node = |it: &Fault| !matches!(it.cause, Cause::Off | Cause::NotCaptured);
    if let Some(fault) = nvml.fault().filter(|it| has_switches && is_of_a_live_node(it)) {
        output::note(&format!(
            "NVLinks may be missing from the matrix: {}",
            text::one_line(&fault.message)
        ));
    }
}

fn add_metrics(devices: &[Device]) {
    for device in devices.iter().filter(|device| device.role != Role::Other) {
        let labels = (Labels::default().with("pci_address", Some(device.address)))
            .with("role", Some(device.role))
            .with("numa_node", device.numa_node);
        labels.gauge("device_info", "A GPU, accelerator, NVSwitch or NIC.", Some(1.0));
    }
}
