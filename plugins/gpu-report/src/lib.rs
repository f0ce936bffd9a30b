//! Each GPU with its partitions or MIG instances, its state, and its numbers in each library.

mod card;
mod layout;
mod metrics;
mod nvidia;
mod nvidia_layout;
mod sensors;

use probe_host_sdk::{
    Failure, Problems,
    catalogue::{
        amdsmi,
        hip::hip_device,
        hsa::hsa_agent,
        system::{declared_card, kfd_link, kfd_node, pci_function, pci_link},
    },
    gpus::{self, AMD, GpuCard, Layer, Layers, Missing, NVIDIA, nvidia::Nvml},
    output,
};
use serde::Serialize;

use self::card::{Card, Details};

probe_host_sdk::report!(run);

#[derive(Serialize)]
struct Report<'a> {
    /// Whether the kernel got to the end of its lists.
    complete: bool,
    gpus: Vec<Card<'a>>,
    /// Those of the makers whose GPUs the node has.
    layers: Vec<LayerView>,
    missing: Vec<Missing>,
    problems: Problems,
}

#[derive(Serialize)]
struct LayerView {
    layer: Layer,
    /// Partitions count one each. `None` if the layer did not answer.
    devices: Option<usize>,
    fault: Option<String>,
}

fn run() -> Result<(), Failure> {
    let mut kernel_fault = None;
    let pci = &pci_function::KIND.all().keeping_fault(&mut kernel_fault);
    let kfd = kfd_node::KIND.all();
    let [smi, hsa, hip] =
        [amdsmi::gpu::KIND, hsa_agent::KIND, hip_device::KIND].map(|kind| kind.all());
    let layers = [(Layer::Kfd, &kfd), (Layer::Smi, &smi), (Layer::Hsa, &hsa), (Layer::Hip, &hip)];
    let nvml = Nvml::ask();
    let seen = layers
        .iter()
        .fold(Layers::on_pci(pci).with(Layer::Nvml, &nvml.gpus), |seen, (it, answer)| {
            seen.with(*it, &answer.objects)
        });
    let declared = declared_card::KIND.all().objects;
    let cards = GpuCard::all(seen.with_declared(&declared));
    let is_listed = kernel_fault.is_none() && kfd.fault.is_none();

    let functions = || cards.iter().filter_map(|card| card.pci);
    let details = Details {
        links: pci_link::KIND
            .children_of(cards.iter().filter_map(|card| card.slot_end))
            .keeping_fault(&mut kernel_fault)
            .into(),
        kfd_links: kfd_link::KIND.all().keeping_fault(&mut kernel_fault).into(),
        statuses: amdsmi::gpu_status::KIND.all().objects.into(),
        conditions: amdsmi::gpu_condition::KIND.all().objects.into(),
        nvidia: nvidia::Readings::ask(&nvml, &cards),
    };
    let mut report = Report {
        complete: is_listed,
        gpus: card::all(&cards, &details),
        layers: Vec::new(),
        missing: Vec::new(),
        problems: Problems::default(),
    };
    // Later partitions refuse much, and nothing of theirs is shown.
    let in_smi = cards.iter().filter_map(|card| card.instances.first()?.view(Layer::Smi));
    let smi_objects =
        in_smi.flat_map(|it| details.statuses.one_of(Some(it)).into_iter().chain([it]));
    let kfd_objects = cards.iter().flat_map(|card| card.views(Layer::Kfd));
    report.problems.collect_from(
        functions().chain(details.links.iter()).chain(kfd_objects).chain(smi_objects),
    );
    report.problems.collect_from(details.nvidia.objects().chain(&declared));
    report.problems.collect_unidentified(pci);
    report.problems.tell_user();

    if cards.iter().any(|card| card.is_of(AMD)) {
        for (layer, answer) in layers {
            let fault = answer.fault.as_ref().map(|fault| fault.message.clone());
            let devices =
                fault.is_none().then(|| cards.iter().flat_map(|it| it.views(layer)).count());
            if fault.is_none() {
                report.missing.extend(gpus::missing_from(layer, &cards, &kfd.objects));
            }
            report.layers.push(LayerView { layer, devices, fault });
        }
        if hsa.fault.is_none() || hip.fault.is_none() {
            gpus::override_notes().iter().for_each(|note| output::note(note));
        }
    }
    if cards.iter().any(|card| card.is_of(NVIDIA)) {
        report.missing.extend(nvml.driver.iter().flat_map(|_| nvml.missing(&cards)));
        let (devices, fault) = (nvml.driver.as_ref().map(|_| nvml.gpus.len()), nvml.fault());
        report.layers.push(LayerView {
            layer: Layer::Nvml,
            devices,
            fault: fault.map(|it| it.message),
        });
    }
    output::document(&report, layout::text);
    if !output::wants_text() {
        metrics::add(&report);
        layout::tables(&report).for_each(|table| output::table(&table));
    }

    if let Some(fault) = kernel_fault.or(kfd.fault.clone()) {
        return Err(fault.into());
    }
    if cards.is_empty() {
        output::note("no GPUs found");
    }
    Ok(())
}
