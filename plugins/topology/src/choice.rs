//! The one GPU that `--gpu` or `--local-rank` means.

use probe_host_sdk::{
    Cause, Failure,
    catalogue::system::excluded_device,
    gpus::{GpuCard, Job, nvidia::Nvml},
    join::PciAddress,
    locality, output,
};

use crate::matrix::Nearest;

pub fn by_name(nearest: &mut Vec<Nearest>, wanted: &str) -> Result<(), Failure> {
    let address = PciAddress::parse(wanted);
    let number = wanted.to_lowercase().trim_start_matches("gpu").parse().ok();
    nearest.retain(|it| number == Some(it.number) || address == Some(it.pci_address));
    let gpu =
        nearest.first().ok_or_else(|| Failure::Incomplete(format!("there is no GPU {wanted}")))?;
    if address.is_none() && excluded().any(|it| it < gpu.pci_address) {
        output::note(
            "an excluded GPU gets no number, so this may not be the GPU that you mean; name it by its address",
        );
    }
    Ok(())
}

/// With more ranks than GPUs, ranks take turns.
pub fn by_rank(
    nearest: &mut Vec<Nearest>,
    rank: u64,
    cards: &[GpuCard],
    nvml: &Nvml,
) -> Result<(), Failure> {
    // A GPU that NVML could not be asked about would shift the others' numbers.
    if let Some(fault) =
        nvml.fault().filter(|it| nvml.driver.is_some() || it.cause == Cause::Denied)
    {
        return Err(fault.into());
    }
    let job = Job::ask(cards, nvml).map_err(Failure::Incomplete)?;
    let gpu = rank.checked_rem(job.gpus.len() as u64).map(|place| job.gpus[place as usize]);
    nearest.retain(|it| Some(it.pci_address) == gpu);
    let gpu = nearest.first_mut().ok_or_else(|| {
        Failure::Incomplete("this job has no GPU; ask the scheduler for one, and check CUDA_VISIBLE_DEVICES and ROCR_VISIBLE_DEVICES".into())
    })?;
    if excluded().next().is_some() {
        output::note("an excluded GPU gets no number, so this may not be the GPU that you mean");
    }
    let Some(allowed) = job.cpus else {
        output::note(
            "these facts do not come from a running job, so all GPUs and CPUs count as the job's",
        );
        return Ok(());
    };
    // CPUs that are far away are better than none.
    let near = locality::shared_cpus(gpu.cpus.as_deref().unwrap_or_default(), &allowed);
    gpu.cpus = Some(if near.is_empty() { allowed } else { near });
    Ok(())
}

/// Nothing is read of an excluded device, so nothing says whether it is a GPU.
fn excluded() -> impl Iterator<Item = PciAddress> {
    let excluded = excluded_device::KIND.all().objects.into_iter();
    excluded.filter_map(|it| PciAddress::of(&it, excluded_device::NAME))
}
