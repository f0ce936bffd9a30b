//! A GPU's one reading. Each vendor's file fills it, so no check asks whose GPU it is.

pub mod amd;
pub mod declared;
mod gpu;
mod nvidia;

use crate::prelude::*;

pub use probe_host_sdk::gpus::Brake;

pub use self::gpu::*;
pub const VENDORS: [Vendor; 2] = [amd::VENDOR, nvidia::VENDOR];

pub struct Vendor {
    /// On PCI.
    pub id: u64,
    driver: &'static str,
    /// A check starts only the libraries that tell of its topic.
    topics: &'static [Topic],
    pub read: fn(&Node) -> Box<dyn Library>,
    /// What `read` asks for whole, in its order.
    pub first_kinds: &'static [probe_host_sdk::Kind],
    /// By the chip's id.
    pub iommu_need: fn(u64) -> Option<IommuNeed>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Topic {
    Memory,
    Heat,
    Links,
    Lanes,
    Fabric,
    Recovery,
    Driver,
    Firmware,
    Settings,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum IommuNeed {
    Passthrough,
    Off,
    /// An IOMMU that translates stalls or drops the traffic between these GPUs over PCIe.
    NoTranslation,
}

impl Vendor {
    /// The one whose own driver has the card.
    pub fn driving(card: &GpuCard) -> Option<&'static Self> {
        VENDORS.iter().find(|it| card.is_of(it.id) && card.driver() == Some(it.driver))
    }

    pub fn tells(&self, topic: Topic) -> bool {
        self.topics.contains(&topic)
    }
}

/// A vendor's library, once it has been asked. What is slow to read waits for the check that needs it.
pub trait Library {
    /// Without those that the profile ignores.
    fn gpus(&self) -> &[Gpu];

    /// The GPUs that can be judged. The verdict hears of the others.
    fn judged(&self, verdict: &mut Verdict) -> Vec<&Gpu>;

    /// What holds the GPU back now. The error says why a GPU with no symptom is not known to be well.
    fn slowdowns(&self, gpu: &Gpu, verdict: &mut Verdict) -> Result<Vec<(Brake, String)>, &str>;

    fn link_errors(&self, _: &Gpu) -> Vec<LinkErrors> {
        Vec::new()
    }

    /// The GPUs that the driver has given up on.
    fn broken(&self) -> Vec<Broken> {
        Vec::new()
    }

    fn driver(&self, _: &Node) -> Option<Driver> {
        None
    }

    /// How many seconds ago the driver started.
    fn age(&self, _: &Node) -> Option<f64> {
        None
    }

    /// Its source's name, and the first fault of any answer so far.
    fn fault(&self) -> Option<(&'static str, Fault)> {
        None
    }

    /// Those of its model, itself among them. If its name or its ids cannot be read, the other decides.
    fn like(&self, gpu: &Gpu) -> Vec<&Gpu> {
        let is_like = |other: &&Gpu| {
            let (own, its) = (&gpu.identity, &other.identity);
            let ids = own.ids.as_ref().zip(its.ids.as_ref()).map(|(own, its)| own == its);
            let names = own.model.zip(its.model).map(|(own, its)| own == its);
            std::ptr::eq(gpu, *other) || ids.or(names) == Some(true) && names != Some(false)
        };
        self.gpus().iter().filter(is_like).collect()
    }
}

/// A node whose GPUs only drive displays can do without the library.
fn note(title: &str, fault: &Fault, has_only_displays: bool, verdict: &mut Verdict) {
    match fault.cause {
        Cause::NoLibrary if has_only_displays => verdict.skip_part("the GPU only drives a display"),
        _ => verdict.lost(title, fault),
    }
}

pub struct Broken {
    pub name: Subject,
    pub code: String,
    pub symptom: String,
    pub advice: &'static str,
    /// What it is to the other checks.
    pub obstacle: Obstacle,
}

pub struct Driver {
    pub name: Subject,
    pub library: &'static str,
    pub version: Option<&'static str>,
    /// An error of the library's own, with which it did not start.
    pub start_fault: Option<Fault>,
    /// If the rails cannot reach the GPUs' memory: what was observed, what was expected, and the advice.
    pub lack_of_peer_memory: Option<[&'static str; 3]>,
    pub way_to_persist: &'static str,
}
