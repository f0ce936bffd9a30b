//! The GPUs that NVML cannot open, and why. One that it may not open vanishes from its list without a word.

use nix::errno::Errno;

use super::{
    Started, abi, ffi,
    status::{TROUBLES, Trouble},
};
use crate::{
    model::{Choice, Fault, Object, PciAddress, Reason, kind},
    sources::{call::CallError, system::nvidia},
};

kind! {
    /// A GPU that NVML counts or the nvidia driver has, and that is no `nvml-gpu`.
    MISSING = "nvml-missing-gpu", since "1.1", named ["missing NVML GPU {pci_address}"], fn rows(gpu: &Missing) {
        /// Its PCI address. NVML gives none for a lost GPU, so this is the one that is left between its neighbours'.
        pci_address: String, Configuration = gpu.address.map(|it| it.to_string()).ok_or_else(|| Reason::Unknown.because("nothing says which GPU it is"));
        /// Its number in NVML, if that counts it.
        index: u64, State + Drifts = gpu.index.map(Into::into).ok_or_else(|| Reason::Unsupported.because("NVML does not count it"));
        /// `withheld` from this job or container, `excluded` by the driver's options, `lost`, `hung`, `needs reset`, `broken` or `unexplained`.
        trouble: Choice as TROUBLES, State = Ok(gpu.trouble.choice());
        /// What shows that.
        evidence: String, State + Drifts = Ok(gpu.evidence.clone());
    }
}

/// One that NVML counts.
pub struct Unusable {
    index: u32,
    trouble: Trouble,
    evidence: String,
}

struct Missing {
    address: Option<PciAddress>,
    index: Option<u32>,
    trouble: Trouble,
    evidence: String,
}

impl Unusable {
    pub fn hung(index: u32) -> Self {
        Self { index, trouble: Trouble::Hung, evidence: "NVML hangs in opening it".into() }
    }

    pub fn refused(index: u32, error: CallError) -> Self {
        let trouble = match error.status.unwrap_or_default() {
            abi::NVML_ERROR_NO_PERMISSION | abi::NVML_ERROR_OPERATING_SYSTEM => Trouble::Withheld,
            // What driver 535 says of a GPU that would not start.
            abi::NVML_ERROR_UNKNOWN | abi::NVML_ERROR_TIMEOUT => Trouble::Broken,
            status => Trouble::shown_by(status).unwrap_or(Trouble::Unexplained),
        };
        Self { index, trouble, evidence: error.to_string() }
    }

    pub fn without_address(index: u32, trouble: Trouble, evidence: String) -> Self {
        Self {
            index,
            trouble: if trouble == Trouble::None { Trouble::Unexplained } else { trouble },
            evidence,
        }
    }
}

pub(super) fn all(started: &mut Started) -> Result<Vec<Object>, Fault> {
    let is_open = |address: &PciAddress| started.gpus.iter().any(|gpu| gpu.address == *address);
    let left = Vec::from_iter(started.driver.gpus.iter().copied().filter(|it| !is_open(it)));
    let mut missing = Vec::from_iter(left.iter().map(|&address| Missing {
        address: Some(address),
        index: None,
        trouble: Trouble::Unexplained,
        evidence: "its device file does not say why".into(),
    }));
    // Opening the file of a GPU that NVML has counted would tell nothing new.
    if left.len() > started.unusable.len() {
        let devices = Vec::from_iter(started.gpus.iter().map(|gpu| gpu.device.clone()));
        let jobs = left.iter().map(|&it| (started.driver.clone(), it, devices.clone()));
        let causes = started.patience.read_each(jobs, |(driver, address, open)| {
            let taken = || open.iter().map(|it| it.number(ffi::MINOR).ok()).collect();
            cause(&driver, address, taken)
        })?;
        for (gpu, cause) in missing.iter_mut().zip(causes) {
            if let Some(Some(cause)) = cause {
                (gpu.trouble, gpu.evidence) = cause;
            }
        }
    }
    place_unusable(started, &mut missing);
    let object = |gpu: &Missing| {
        let name =
            gpu.address.map_or(gpu.index.unwrap_or_default().to_string(), |it| it.to_string());
        MISSING.object(format!("missing/{name}"), None, rows(gpu))
    };
    Ok(missing.iter().map(object).collect())
}

/// NVML sorts by address. So the GPUs that it counts between two that it can open are those left between their addresses.
fn place_unusable(started: &Started, missing: &mut Vec<Missing>) {
    for run in started.unusable.chunk_by(|one, next| one.index + 1 == next.index) {
        let before =
            started.gpus.iter().rfind(|gpu| gpu.index < run[0].index).map(|gpu| gpu.address);
        let after = started.gpus.iter().find(|gpu| gpu.index > run[0].index).map(|gpu| gpu.address);
        let is_between =
            |it: &Missing| it.address > before && (after.is_none() || it.address < after);
        let mut places = Vec::from_iter((0..missing.len()).filter(|&it| is_between(&missing[it])));
        if places.len() > run.len() {
            places.retain(|&it| {
                !matches!(missing[it].trouble, Trouble::Withheld | Trouble::Excluded)
            });
        }
        for (number, Unusable { index, trouble, evidence }) in run.iter().enumerate() {
            let gpu = Missing {
                address: None,
                index: Some(*index),
                trouble: *trouble,
                evidence: evidence.clone(),
            };
            match places.get(number).filter(|_| places.len() == run.len()) {
                Some(&place) => missing[place] = Missing { address: missing[place].address, ..gpu },
                None => missing.push(gpu),
            }
        }
    }
}

/// Where the driver does not say which file is the GPU's, all that no open GPU has must agree.
fn cause(
    driver: &nvidia::Driver,
    address: PciAddress,
    taken_minors: impl FnOnce() -> Option<Vec<u64>>,
) -> Option<(Trouble, String)> {
    let information = driver.information(address);
    if information.is_excluded() == Ok(true) {
        return Some((Trouble::Excluded, "the driver's option NVreg_ExcludedGpus names it".into()));
    }
    let minors = match information.minor() {
        Ok(minor) => vec![minor],
        Err(_) => {
            let taken = taken_minors()?;
            driver.minors().into_iter().filter(|minor| !taken.contains(minor)).collect()
        }
    };
    let mut causes = minors.into_iter().map(|minor| {
        let file = nvidia::open_gpu(minor)?;
        let trouble = match file.error? {
            Errno::ENOENT | Errno::EPERM | Errno::EACCES => Trouble::Withheld,
            Errno::EIO | Errno::ENODEV | Errno::ENXIO => Trouble::Broken,
            _ => return None,
        };
        Some((trouble, file.obstacle()?.symptom))
    });
    let first =
        causes.next().unwrap_or(Some((Trouble::Withheld, "it has no file in /dev".into())))?;
    causes.all(|other| other.is_some_and(|it| it.0 == first.0)).then_some(first)
}
