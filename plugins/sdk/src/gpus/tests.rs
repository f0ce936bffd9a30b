use super::*;
use crate::{
    Failure, Object, Reason,
    catalogue::{
        hip::hip_device,
        system::{caller, kfd_node, pci_function},
    },
    testing::Host,
};

fn function(address: &str, vendor: u64, class: u64) -> Object {
    (pci_function::KIND.made_up(address).with(pci_function::ADDRESS, address))
        .with(pci_function::VENDOR_ID, vendor)
        .with(pci_function::CLASS, class)
}

fn node(number: u64, address: &str) -> Object {
    (kfd_node::KIND.made_up(address).with(kfd_node::NUMBER, number))
        .with(kfd_node::IS_GPU, true)
        .with(kfd_node::PCI_ADDRESS, address)
}

#[test]
fn consoles_and_other_accelerators_are_not_gpus() {
    assert!(
        is_gpu(&function("0:0.0", 0x10de, 0x03_02_00))
            && is_gpu(&function("0:0.0", AMD, 0x12_00_00))
    );
    assert!(
        !is_gpu(&function("0:0.0", 0x1a03, 0x03_00_00))
            && !is_gpu(&function("0:0.0", 0x8086, 0x0b_40_00))
    );
}

#[test]
fn a_partition_is_not_taken_for_the_function_that_has_its_address() {
    let pci =
        &[function("0000:0a:00.0", AMD, 0x03_00_00), function("0000:0a:00.1", AMD, 0x04_03_00)];
    let kfd = &[node(1, "0000:0a:00.0"), node(2, "0000:0a:00.1")];
    let hip = &[hip_device::KIND.made_up("hip").with(hip_device::PCI_ADDRESS, "0000:0a:00.1")];
    let cards = GpuCard::all(Layers::on_pci(pci).with(Layer::Kfd, kfd).with(Layer::Hip, hip));
    let in_hip = cards[0].instances.iter().map(|it| it.view(Layer::Hip).is_some());
    assert_eq!((cards.len(), Vec::from_iter(in_hip)), (1, vec![false, true]));
}

#[test]
fn a_card_is_of_the_vendor_whose_id_it_has_or_whose_layer_sees_it() {
    const NVIDIA: u64 = 0x10de;
    let pci = &[function("0000:0a:00.0", NVIDIA, 0x03_02_00)];
    let kfd = &[node(1, "0000:0b:00.0"), node(2, "0000:0b:00.1")];
    let cards = GpuCard::all(Layers::on_pci(pci).with(Layer::Kfd, kfd));
    let facts = |it: &GpuCard| (it.is_of(NVIDIA), it.is_of(AMD), it.views(Layer::Kfd).count());
    assert_eq!(Vec::from_iter(cards.iter().map(facts)), [(true, false, 0), (false, true, 2)]);
}

#[test]
fn a_variable_is_blamed_only_for_the_gpus_that_it_hides() {
    let kfd = &[node(1, "0000:0b:00.0"), node(2, "0000:0a:00.0"), node(3, "0000:0c:00.0")];
    let variables = (caller::KIND.made_up("caller").with(caller::ROCR_VISIBLE_DEVICES, "2,0,0,1"))
        .with(caller::CUDA_VISIBLE_DEVICES, "1");
    let outcome = Host::default().with_objects([variables]).run(|| {
        let missing =
            missing_from(Layer::Hip, &GpuCard::all(Layers::default().with(Layer::Kfd, kfd)), kfd);
        missing.iter().for_each(|missing| crate::output::note(&missing.to_string()));
        Ok::<_, Failure>(())
    });
    let starts = ["0a:00.0: hidden by ROCR_", "0b:00.0: unset ROCR_", "0c:00.0: hidden by CUDA_"];
    assert_eq!(outcome.notes.len(), starts.len());
    assert!(
        outcome.notes.iter().zip(starts).all(|(note, start)| note.contains(start)),
        "{:?}",
        outcome.notes
    );
}

#[test]
fn a_node_that_cannot_be_read_is_a_gpu_that_the_job_was_not_given() {
    let pci = &[function("0000:0a:00.0", AMD, 0x12_00_00).with(pci_function::DRIVER, "amdgpu")];
    let kfd = &[kfd_node::KIND.made_up("node").without(
        kfd_node::IS_GPU,
        Reason::Denied,
        "not permitted",
    )];
    let missing =
        missing_from(Layer::Kfd, &GpuCard::all(Layers::on_pci(pci).with(Layer::Kfd, kfd)), kfd);
    assert!(missing[0].to_string().starts_with("KFD does not see 0000:0a:00.0: the device rules"));
}
