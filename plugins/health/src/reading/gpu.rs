//! What a vendor's library can say of one GPU. What a library does not have stays empty.

use std::{marker::PhantomData, ops::Deref};

use probe_host_sdk::{
    gpus::nvidia::NvLinks,
    value::{Choice, Flag, Real, Signed, Text, Type, Unsigned},
};

use super::Brake;
use crate::prelude::*;

#[derive(Default)]
pub struct Gpu {
    pub address: Option<PciAddress>,
    pub name: Subject,
    /// The library's own object for it.
    pub(super) own: Option<&'static Object>,
    pub identity: Identity,
    pub memory: Memory,
    pub heat: Heat,
    pub links: Links,
    pub fabric: Fabric,
    pub recovery: Recovery,
    pub settings: Settings,
}

#[derive(Default)]
pub struct Settings {
    /// In watts.
    pub power_limit: Gauge<Real>,
    /// Those that it is set to run programs at, in MHz.
    pub clock: Gauge<Unsigned>,
    pub memory_clock: Gauge<Unsigned>,
    pub processes: Gauge<Unsigned>,
}

#[derive(Default)]
pub struct Identity {
    pub ids: Option<String>,
    pub model: Option<&'static str>,
    pub firmware: Gauge<Text>,
    /// Which of how many GPUs on its board it is.
    pub place_on_board: (usize, usize),
    /// Into instances that use no links.
    pub is_split: Gauge<Flag>,
    pub is_virtual: bool,
    /// A PCIe card has links that only a bridge would use, and needs none.
    pub is_on_a_baseboard: bool,
    pub is_persistent: Gauge<Flag>,
}

/// Errors count from the driver's start. Totals for a GPU's life outlive the repair, and are left out.
#[derive(Default)]
pub struct Memory {
    pub uncorrectable: Gauge<Unsigned>,
    pub uncorrectable_in_dram: Gauge<Unsigned>,
    pub corrected: Gauge<Unsigned>,
    pub corrected_in_sram: Gauge<Unsigned>,
    pub sram_is_worn_out: Gauge<Flag>,
    pub is_unrepairable: Gauge<Flag>,
    pub repair_is_pending: Gauge<Flag>,
    pub remapped_rows: Gauge<Unsigned>,
    pub remap_is_pending: Gauge<Flag>,
    pub remap_has_failed: Gauge<Flag>,
    /// Pages, for corrected and for uncorrectable errors.
    pub retired: [Gauge<Unsigned>; 2],
    pub retirement_is_pending: Gauge<Flag>,
    pub bad_pages: Gauge<Unsigned>,
    pub bad_page_limit: Gauge<Unsigned>,
    pub pending_pages: Gauge<Unsigned>,
    pub unretired_pages: Gauge<Unsigned>,
    pub without_process: Gauge<Unsigned>,
    pub way_to_reset: &'static str,
}

/// In degrees, each with its limit.
#[derive(Default)]
pub struct Heat {
    pub chip: [Gauge<Signed>; 2],
    pub memory: [Gauge<Signed>; 2],
    /// It falls as the GPU heats up.
    pub margin: [Gauge<Signed>; 2],
    /// How long each brake has slowed it, in milliseconds.
    pub slowdown_times: Vec<(Brake, Gauge<Unsigned>)>,
}

#[derive(Default)]
pub struct Links {
    /// Of one link between GPUs.
    pub name: &'static str,
    pub states: Vec<Gauge<Flag>>,
    /// Of each link, with its number.
    pub error_rates: Vec<(Option<u64>, Gauge<Real>)>,
    /// Of all links together. The memory's counts take these in.
    pub corrected: Gauge<Unsigned>,
    pub uncorrectable: Gauge<Unsigned>,
    pub to_peers: Option<NvLinks>,
    /// Those that should be up.
    pub down: Gauge<Unsigned>,
    /// Whether it reaches the CPU over those, and not over PCIe.
    pub has_cpu_links: Gauge<Flag>,
    pub cpu_links: Gauge<Unsigned>,
    pub cpu_links_up: Gauge<Unsigned>,
    pub pcie_width: Gauge<Unsigned>,
    pub pcie_replays: Gauge<Unsigned>,
}

pub struct LinkErrors {
    pub number: Option<u64>,
    pub recoveries: Gauge<Unsigned>,
    pub replays: Gauge<Unsigned>,
    pub damaged_packets: Gauge<Unsigned>,
}

#[derive(Default)]
pub struct Fabric {
    pub state: Gauge<Choice>,
    /// `None` if it is in no fabric.
    pub progress: Option<Progress>,
    /// Each with whether it lasts.
    pub problems: Vec<(&'static str, bool)>,
    pub advice: &'static str,
}

#[derive(PartialEq)]
pub enum Progress {
    NotStarted,
    Joining,
    Ended(Result<(), String>),
}

#[derive(Default)]
pub struct Recovery {
    pub action: Gauge<Choice>,
    /// If the driver asks for that action: whether jobs break until then, and the advice.
    pub request: Option<(bool, &'static str)>,
    pub inforom_is_valid: Gauge<Flag>,
    /// Whether it has stopped answering since the library opened it.
    pub is_troubled: bool,
    pub is_hung: bool,
}

impl Gpu {
    pub fn is_split(&self) -> bool {
        self.identity.is_split.get() == Some(true)
    }

    /// For values that a rule looks at if the GPU has them. Gives whether no read of those went wrong.
    pub fn needs(&self, values: &[&Place], verdict: &mut Verdict) -> bool {
        values.iter().all(|it| verdict.could_read(&self.name, it.object, &[it.key]))
    }

    pub fn lacks(&self, value: &Place, verdict: &mut Verdict) {
        verdict.lacks(&self.name, value.object, Key::<()>::new(value.key));
    }
}

/// Where a value stands. A check needs that to say why it is absent, and to find it in a baseline.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub object: Option<&'static Object>,
    pub key: &'static str,
}

#[derive(Clone, Copy)]
pub struct Gauge<T>(Place, PhantomData<T>);

impl<T: Type> Gauge<T> {
    pub fn get(&self) -> Option<T::Of<'static>> {
        self.object?.get(Key::<T>::new(self.key))
    }

    pub fn is_unreadable(&self) -> bool {
        self.object.is_some_and(|it| it.is_unreadable(Key::<T>::new(self.key)))
    }
}

impl<T> Default for Gauge<T> {
    fn default() -> Self {
        Self(Place::default(), PhantomData)
    }
}

impl<T> Deref for Gauge<T> {
    type Target = Place;

    fn deref(&self) -> &Place {
        &self.0
    }
}

pub(super) fn at<T>(object: Option<&'static Object>, key: Key<T>) -> Gauge<T> {
    Gauge(Place { object, key: key.name }, PhantomData)
}

/// The instance ends with the run, so nothing need be freed.
pub(super) fn kept(objects: Vec<Object>) -> &'static Children {
    Box::leak(Box::new(objects.into()))
}
