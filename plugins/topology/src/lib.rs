//! How the node's GPUs and NICs hang together.

mod devices;
mod layout;
mod matrix;
mod tree;

use probe_host_sdk::{
    Children, Failure, Problems,
    catalogue::system::{excluded_device, kfd_link, kfd_node, numa_node, pci_function, pci_slot},
    gpus::{GpuCard, Layer, Layers},
    join::{PciAddress, PciTree},
    links::Links,
    metrics::{self, Labels},
    nics, options, output,
};
use serde::Serialize;

use self::{
    devices::{Device, Role},
    matrix::{Nearest, Row},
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
    let (purposes, mut fault) = (site_profile::read_purposes()?, None);
    let functions = pci_function::KIND.all().keeping_fault(&mut fault);
    let numa_nodes = numa_node::KIND.all().keeping_fault(&mut fault);
    let kfd = kfd_node::KIND.all().keeping_fault(&mut fault);
    let kfd_links = Children::from(kfd_link::KIND.all().keeping_fault(&mut fault));
    let network = nics::Facts::ask(&mut fault);

    let pci = PciTree::new(&functions);
    let gpus = GpuCard::all(Layers::on_pci(&functions).with(Layer::Kfd, &kfd));
    let mut nics = network.nics(&pci);
    purposes.overrule(&mut nics);
    purposes.note_unknown(&nics);
    let mut devices =
        devices::all(&pci, &gpus, &kfd_links, &nics, &numa_nodes, options::flag("all"));
    let links = Links::ask(&pci, devices.iter().map(|device| device.address), &mut fault);
    let slots = pci_slot::KIND.all().keeping_fault(&mut fault);
    devices.iter_mut().for_each(|device| device.connect(&links, &slots));

    let mut report = Report {
        matrix: matrix::rows(&devices),
        nearest: matrix::nearest(&devices),
        devices: &devices,
        problems: Problems::default(),
    };
    report.problems.collect_unidentified(&functions);
    report.problems.tell_user();
    if let Some(wanted) = options::text("gpu") {
        report.nearest.retain(|it| {
            wanted.to_lowercase().trim_start_matches("gpu").parse() == Ok(it.number)
                || PciAddress::parse(&wanted) == Some(it.pci_address)
        });
        if report.nearest.is_empty() {
            return Err(Failure::Incomplete(format!("there is no GPU {wanted}")));
        }
        if PciAddress::parse(&wanted).is_none()
            && excludes_one_before(report.nearest[0].pci_address)
        {
            output::note(
                "an excluded GPU gets no number, so this may be another one than you mean; name it by its address",
            );
        }
    }

    let branches = tree::of(&devices, &pci, &links, &numa_nodes);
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

/// Nothing is read of an excluded device, so nothing says whether it is a GPU.
fn excludes_one_before(gpu: PciAddress) -> bool {
    let excluded = excluded_device::KIND.all().objects;
    excluded.iter().filter_map(|it| PciAddress::of(it, excluded_device::NAME)).any(|it| it < gpu)
}

fn add_metrics(devices: &[Device]) {
    for device in devices.iter().filter(|device| device.role != Role::Other) {
        let labels = (Labels::default().with("pci_address", Some(device.address)))
            .with("role", Some(device.role))
            .with("numa_node", device.numa_node);
        labels.gauge("device_info", "A GPU, accelerator or NIC.", Some(1.0));
    }
}
