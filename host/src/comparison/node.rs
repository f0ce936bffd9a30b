//! One snapshot as `diff` sees it: its objects, the PCI function of each, and each function's serials.

use std::{
    borrow::Cow,
    collections::{BTreeMap, HashMap},
    iter,
    num::NonZero,
};

use super::objects::{self, NamedObject};
use crate::model::PciAddress;
use crate::{
    model::Trait,
    snapshot::format::{File, Raw},
    sources::system::kinds::{EXCLUDED, KERNEL, PCI_FUNCTION},
};

/// A key that tells a card from its like. The best comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SerialKey<'a> {
    rank: Option<NonZero<u8>>,
    kind: &'a str,
    key: &'a str,
}

pub struct Serial<'a> {
    pub value: Cow<'a, str>,
    /// Whether only a new card has a new one.
    pub is_fixed: bool,
}

pub struct Compared<'a> {
    pub objects: Vec<NamedObject<'a>>,
    /// For each object, the PCI function that it is or belongs to.
    functions: Vec<Option<usize>>,
    /// By function.
    serials: HashMap<usize, BTreeMap<SerialKey<'a>, Serial<'a>>>,
}

impl<'a> Compared<'a> {
    pub fn of(file: &'a File<Raw>, has_identities: bool) -> Self {
        let objects = objects::of(file);
        let numbered = objects.iter().enumerate().filter(|(_, it)| it.is_pci_function());
        let by_address = HashMap::<_, _>::from_iter(numbered.map(|(index, it)| (&*it.name, index)));
        // A GPU's partition has its number in place of the function.
        let at = |address: &str| {
            let first = || Some(address.parse::<PciAddress>().ok()?.first_function().to_string());
            by_address.get(address).or_else(|| by_address.get(&*first()?)).copied()
        };
        let (mut functions, mut serials) = (Vec::new(), HashMap::<_, BTreeMap<_, _>>::new());
        for (index, object) in objects.iter().enumerate() {
            let function = match object.parent {
                _ if object.is_pci_function() => Some(index),
                Some(parent) => functions[parent],
                None => object.function_address().and_then(|address| at(&address)),
            };
            functions.push(function);
            let Some(function) = function.filter(|_| has_identities) else { continue };
            for (key, traits, value) in object.serials() {
                let key = SerialKey { rank: traits.serial_rank, kind: object.kind(), key };
                let serial = Serial { value, is_fixed: !traits.has(Trait::Settable) };
                serials.entry(function).or_default().entry(key).or_insert(serial);
            }
        }
        Self { objects, functions, serials }
    }

    pub fn function_of(&self, index: usize) -> Option<usize> {
        self.functions[index]
    }

    pub fn boot_id(&self) -> Option<Cow<'a, str>> {
        self.objects.iter().find(|it| it.is(KERNEL))?.text(const { KERNEL.key("boot_id") })
    }

    /// Whether an object has one of these names, or is on or behind a function that has.
    pub fn is_within(&self, index: usize, names: &[Cow<str>]) -> bool {
        let upstream = |it: &&NamedObject| {
            let address = it.text(const { PCI_FUNCTION.key("upstream") })?;
            self.objects.iter().find(|it| it.is_pci_function() && it.name == address)
        };
        let function = self.functions[index].map(|function| &self.objects[function]);
        // A longer chain is a loop in a damaged file.
        let mut path = iter::successors(function, upstream).take(256).chain([&self.objects[index]]);
        !names.is_empty() && path.any(|it| names.iter().any(|name| *name == it.name))
    }

    /// What was left out with `--exclude`.
    pub fn exclusions(&self) -> Vec<Cow<'a, str>> {
        let excluded = self.objects.iter().filter(|it| it.is(EXCLUDED));
        excluded.filter_map(|it| it.text(const { EXCLUDED.key("name") })).collect()
    }

    /// A function's serials, the best first.
    pub fn serials(&self, function: usize) -> impl Iterator<Item = (&SerialKey<'a>, &Serial<'a>)> {
        self.serials.get(&function).into_iter().flatten()
    }

    pub fn serial(&self, function: usize, key: &SerialKey<'a>) -> Option<&str> {
        Some(&self.serials.get(&function)?.get(key)?.value)
    }

    /// What a function is, as far as is known.
    pub fn describe(&self, function: usize) -> String {
        let model = self.objects[function].model();
        match self.serials(function).next() {
            Some((_, serial)) => format!("{model}, {}", serial.value),
            None => model,
        }
    }
}
