//! The GPUs and CPUs that the caller's job has.

use super::{
    AMD, GpuCard, Layer, NVIDIA,
    amd::nodes_of_job,
    nvidia::{self, Nvml},
};
use crate::{
    Children, Object,
    catalogue::{
        nvml::{nvml_gpu, nvml_mig, nvml_missing_gpu::trouble},
        system::{caller, kfd_node, nvidia_gpu, pci_function},
    },
    join::PciAddress,
};

/// What the caller's variables, device rules and CPU affinity leave it.
#[non_exhaustive]
pub struct Job {
    /// Each GPU's card, in the order that CUDA or HIP numbers them. A card stands once for each of its partitions.
    pub gpus: Vec<PciAddress>,
    /// As in `0-7,16-23`. `None` if the facts are not a live caller's.
    pub cpus: Option<String>,
}

/// One that CUDA can open.
struct CudaGpu {
    address: Option<PciAddress>,
    model: Option<u64>,
    /// Its own, and its MIG instances'.
    uuids: Vec<String>,
}

impl Job {
    /// `cards` must have KFD's and NVML's views. The error says why the order is not known.
    pub fn ask(cards: &[GpuCard], nvml: &Nvml) -> Result<Self, String> {
        let caller = caller::KIND.all().objects.pop();
        let variable = |key| caller.as_ref()?.get(key);
        let names_amds = variable(caller::ROCR_VISIBLE_DEVICES)
            .or(variable(caller::HIP_VISIBLE_DEVICES))
            .is_some();
        let cuda_list = variable(caller::CUDA_VISIBLE_DEVICES);
        let has_amds = cards.iter().any(|card| card.is_of(AMD) && !card.instances.is_empty());
        let has_nvidias = cards.iter().any(is_cudas);

        let gpus = if has_nvidias && !(has_amds && names_amds && cuda_list.is_none()) {
            let is_by_address = variable(caller::CUDA_DEVICE_ORDER) == Some("PCI_BUS_ID");
            selected(&cuda_gpus(cards, nvml), cuda_list, is_by_address)?
        } else if has_amds {
            of_rocm(cards)
        } else {
            cards.iter().filter_map(|card| card.address).collect()
        };
        Ok(Self { gpus, cpus: variable(caller::ALLOWED_CPUS).map(Into::into) })
    }
}

fn is_cudas(card: &GpuCard) -> bool {
    let driver = card.pci.map(|it| it.get(pci_function::DRIVER));
    card.is_of(NVIDIA) && driver.is_none_or(|it| it == Some(nvidia::DRIVER))
}

fn of_rocm(cards: &[GpuCard]) -> Vec<PciAddress> {
    let mut nodes = Vec::from_iter(cards.iter().flat_map(|card| card.views(Layer::Kfd)));
    nodes.sort_by_key(|node| node.get(kfd_node::NUMBER));
    let card_of = |node: &Object| {
        cards.iter().find(|card| card.views(Layer::Kfd).any(|it| it.id == node.id))?.address
    };
    nodes_of_job(nodes).into_iter().filter_map(card_of).collect()
}

/// In the order of their addresses. NVML has the device rules applied already, and without it the driver's files tell.
fn cuda_gpus(cards: &[GpuCard], nvml: &Nvml) -> Vec<CudaGpu> {
    let has_nvml = nvml.driver.is_some();
    let instances = Children::from(nvml.all(nvml_mig::KIND));
    let in_kernel = if has_nvml { Children::default() } else { nvidia::in_kernel(cards) };
    let counted = Vec::from_iter(
        nvml.unusable()
            .into_iter()
            .filter(|it| it.index.is_some() && it.trouble != trouble::WITHHELD),
    );
    // Until the first program has run, a node has no device files at all.
    let has_files = in_kernel.iter().any(|it| it.get(nvidia_gpu::IS_WITHHELD) == Some(false));
    let gpu = |card: &GpuCard| {
        let (view, own) = (card.views(Layer::Nvml).next(), in_kernel.one_of(card.pci));
        let is_withheld = match own {
            _ if has_nvml => view.is_none() && counted.iter().all(|it| it.address != card.address),
            Some(own) => own.get(nvidia_gpu::IS_WITHHELD) == Some(true) && has_files,
            None => has_files,
        };
        let own_uuid = view
            .and_then(|it| it.get(nvml_gpu::UUID))
            .or(own.and_then(|it| it.get(nvidia_gpu::UUID)));
        let of_instances =
            view.iter().flat_map(|it| instances.of(it)).filter_map(|it| it.get(nvml_mig::UUID));
        (!is_withheld).then(|| CudaGpu {
            address: card.address,
            model: card
                .pci
                .and_then(|it| it.get(pci_function::DEVICE_ID))
                .or(view.and_then(|it| it.get(nvml_gpu::DEVICE_ID))),
            uuids: own_uuid.into_iter().chain(of_instances).map(str::to_lowercase).collect(),
        })
    };
    cards.iter().filter(|card| is_cudas(card)).filter_map(gpu).collect()
}

/// As CUDA reads its list: indexes, UUIDs and starts of UUIDs, up to the first item that names no one GPU.
fn selected(
    gpus: &[CudaGpu],
    list: Option<&str>,
    is_by_address: bool,
) -> Result<Vec<PciAddress>, String> {
    let all = || Vec::from_iter((0..gpus.len()).map(|index| index.to_string()));
    let items =
        list.map_or_else(all, |list| list.split(',').map(|it| it.trim().to_lowercase()).collect());
    let are_alike = gpus.iter().all(|gpu| gpu.model == gpus[0].model);
    if !are_alike && !is_by_address && items.iter().any(|item| item.parse::<usize>().is_ok()) {
        return Err(
            "CUDA numbers unlike GPUs in an order of its own; set CUDA_DEVICE_ORDER=PCI_BUS_ID"
                .into(),
        );
    }
    let named = |item: &String| {
        if let Ok(index) = item.parse::<usize>() {
            return gpus.get(index)?.address;
        }
        // An older name for a MIG instance is MIG-GPU-uuid/1/0.
        let start =
            item.split_once('/').map_or(&**item, |(start, _)| start.trim_start_matches("mig-"));
        let mut named = gpus.iter().filter(|gpu| {
            start.len() > "gpu-".len() && gpu.uuids.iter().any(|it| it.starts_with(start))
        });
        named.next().filter(|_| named.next().is_none())?.address
    };
    Ok(items.iter().map_while(named).collect())
}

#[test]
fn a_list_is_read_up_to_its_first_bad_item() {
    let address = |bus| PciAddress::parse(&format!("0000:0{bus}:00.0"));
    let gpu = |bus, uuids: &[&str]| CudaGpu {
        address: address(bus),
        model: Some(1),
        uuids: uuids.iter().map(|&it| it.into()).collect(),
    };
    let gpus =
        [gpu(0, &["gpu-aa01"]), gpu(1, &["gpu-aa02", "mig-bb01", "mig-bb02"]), gpu(2, &["gpu-cc"])];
    for (list, buses) in [
        ("2, 0", &[2, 0][..]),
        ("1,-1,0", &[1]),
        ("0,3,1", &[0]),
        ("GPU-C,GPU-aa01", &[2, 0]),
        ("GPU-aa,2", &[]),
        ("MIG-bb02,MIG-bb01", &[1, 1]),
        ("MIG-GPU-aa02/1/0", &[1]),
        ("", &[]),
        ("NoDevFiles", &[]),
    ] {
        assert_eq!(
            selected(&gpus, Some(list), false),
            Ok(buses.iter().filter_map(|&it| address(it)).collect()),
            "{list}"
        );
    }
}
