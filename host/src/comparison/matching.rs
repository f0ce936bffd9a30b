//! Which object of the new snapshot each of the old one is: a card by its serial, then by its address.

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet, VecDeque},
    hash::Hash,
    iter,
};

use super::things::{PCI_FUNCTION, Thing};

/// The kinds and keys that tell a card from its like, best first, and whether only a new card has a new one.
const SERIALS: [(&str, &str, bool); 7] = [
    ("pci-vpd", "serial_number", true),
    ("devlink", "board_serial_number", true),
    ("devlink", "serial_number", true),
    ("kfd-node", "unique_id", true),
    ("ethtool", "permanent_address", true),
    ("rdma-device", "node_guid", false),
    ("netdev", "address", false),
];

type Serials<'a> = [Option<Cow<'a, str>>; SERIALS.len()];

/// One snapshot's objects.
pub struct Side<'a> {
    pub things: Vec<Thing<'a>>,
    /// For each object, the PCI function that it is or belongs to.
    functions: Vec<Option<usize>>,
    serials: HashMap<usize, Serials<'a>>,
}

impl<'a> Side<'a> {
    pub fn new(things: Vec<Thing<'a>>, has_identities: bool) -> Self {
        let numbered = things.iter().enumerate().filter(|(_, it)| it.is_pci_function());
        let by_address = HashMap::<_, _>::from_iter(numbered.map(|(index, it)| (&*it.name, index)));
        // A GPU's partition has its number in place of the function.
        let at = |address: &str| {
            let card = || format!("{}.0", address.rsplit_once('.').unwrap_or_default().0);
            by_address.get(address).or_else(|| by_address.get(&*card())).copied()
        };
        let (mut functions, mut serials) = (Vec::new(), HashMap::<_, Serials>::new());
        for (index, thing) in things.iter().enumerate() {
            let function = match thing.parent {
                _ if thing.is_pci_function() => Some(index),
                Some(parent) => functions[parent],
                None => thing.text("pci_address").and_then(|address| at(&address)),
            };
            functions.push(function);
            for (rank, (kind, key, _)) in SERIALS.iter().enumerate() {
                if let Some(function) = function.filter(|_| has_identities && thing.kind() == *kind)
                {
                    let serial = &mut serials.entry(function).or_default()[rank];
                    *serial = serial.take().or(thing.text(key));
                }
            }
        }
        Self { things, functions, serials }
    }

    pub fn function_of(&self, index: usize) -> Option<usize> {
        self.functions[index]
    }

    /// Whether an object has one of these names, or is on or behind a function that has.
    pub fn is_within(&self, index: usize, names: &[Cow<str>]) -> bool {
        let upstream = |it: &&Thing| {
            let address = it.text("upstream")?;
            self.things.iter().find(|it| it.is_pci_function() && it.name == address)
        };
        let function = self.functions[index].map(|function| &self.things[function]);
        // A longer chain is a loop in a damaged file.
        let mut path = iter::successors(function, upstream).take(256).chain([&self.things[index]]);
        !names.is_empty() && path.any(|it| names.iter().any(|name| *name == it.name))
    }

    /// What was left out with `--exclude`.
    pub fn exclusions(&self) -> Vec<Cow<'a, str>> {
        let excluded = self.things.iter().filter(|it| it.kind() == "excluded-device");
        excluded.filter_map(|it| it.text("name")).collect()
    }

    fn serial(&self, function: usize, rank: usize) -> Option<&str> {
        self.serials.get(&function)?[rank].as_deref()
    }

    fn model(&self, function: usize) -> [Option<u64>; 2] {
        ["vendor_id", "device_id"].map(|key| self.things[function].number(key))
    }

    /// What a function is, as far as is known.
    pub fn describe(&self, function: usize) -> String {
        let [vendor, device] = self.model(function).map(Option::unwrap_or_default);
        let model = self.things[function].description().map(Cow::into_owned);
        let model = model.unwrap_or(format!("{vendor:04x}:{device:04x}"));
        let serial = (0..SERIALS.len()).find_map(|rank| self.serial(function, rank));
        serial.map_or(model.clone(), |serial| format!("{model}, {serial}"))
    }
}

pub struct Matching<'s, 'a> {
    old: &'s Side<'a>,
    new: &'s Side<'a>,
    /// From an old object's index to a new one's.
    pub pairs: HashMap<usize, usize>,
    pub taken: HashSet<usize>,
}

impl<'s, 'a> Matching<'s, 'a> {
    pub fn of(old: &'s Side<'a>, new: &'s Side<'a>) -> Self {
        let mut matching = Self { old, new, pairs: HashMap::new(), taken: HashSet::new() };
        matching.match_functions();

        // Parents stand before their children, and so do their kinds.
        let mut seen = HashSet::new();
        let kinds =
            old.things.iter().map(|it| (it.source, it.kind())).filter(|it| seen.insert(*it));
        for kind in kinds.filter(|kind| *kind != PCI_FUNCTION) {
            matching.match_by_anchor(kind);
        }
        matching
    }

    /// Whether two functions at one address are different cards.
    pub fn is_replaced(&self, old: usize, new: usize) -> bool {
        let ranks = (0..SERIALS.len()).filter(|&rank| SERIALS[rank].2);
        let mut serials =
            ranks.filter_map(|it| self.old.serial(old, it).zip(self.new.serial(new, it)));
        let mut ids = self.old.model(old).into_iter().zip(self.new.model(new));
        serials.next().is_some_and(|(old, new)| old != new)
            || ids.any(|(old, new)| old.zip(new).is_some_and(|(old, new)| old != new))
    }

    fn match_functions(&mut self) {
        let kind = PCI_FUNCTION;
        for rank in 0..SERIALS.len() {
            // Functions share their card's serial, and some makers give every card the same.
            for whole_address in [true, false] {
                self.pair(kind, |side, index, _| {
                    let address = &*side.things[index].name;
                    let place = if whole_address { address } else { address.rsplit('.').next()? };
                    Some((side.serial(index, rank)?, side.model(index), place))
                });
            }
        }
        self.pair(kind, |side, index, _| Some(&side.things[index].name));
    }

    /// Names follow addresses, so what is on a card that has moved goes by that card.
    fn match_by_anchor(&mut self, kind: (&str, &str)) {
        let anchor =
            |side: &Side, index: usize| side.things[index].parent.or(side.functions[index]);
        let own_name = |side: &'s Side, index: usize| {
            let thing = &side.things[index];
            let above = thing.parent.map_or("", |parent| &side.things[parent].name);
            thing.name.strip_prefix(above).unwrap_or(&thing.name)
        };
        self.pair(kind, |side, index, as_new| {
            Some((anchor(side, index).map(as_new), own_name(side, index)))
        });
        self.pair(kind, |side, index, as_new| {
            as_new(anchor(side, index).filter(|_| side.things[index].parent.is_none())?)
        });
        // One side may lack the card, as when its list was cut short.
        self.pair(kind, |side, index, _| {
            Some(&side.things[index]).filter(|it| it.parent.is_none()).map(|it| &it.name)
        });
    }

    /// Pairs, in their order, the objects still unmatched that have the same key. The key's last
    /// argument turns an index of that side into the new side's.
    fn pair<K: Hash + Eq>(
        &mut self,
        kind: (&str, &str),
        key: impl Fn(&'s Side<'a>, usize, &dyn Fn(usize) -> Option<usize>) -> Option<K>,
    ) {
        let of_kind = |side: &'s Side<'a>| {
            let things = side.things.iter().enumerate();
            things.filter(move |(_, it)| (it.source, it.kind()) == kind).map(|(index, _)| index)
        };
        let mut waiting = HashMap::<K, VecDeque<usize>>::new();
        for new in of_kind(self.new).filter(|new| !self.taken.contains(new)) {
            if let Some(key) = key(self.new, new, &Some) {
                waiting.entry(key).or_default().push_back(new);
            }
        }
        for old in of_kind(self.old) {
            let key = key(self.old, old, &|index| self.pairs.get(&index).copied());
            let key = key.filter(|_| !self.pairs.contains_key(&old));
            if let Some(new) = key.and_then(|key| waiting.get_mut(&key)?.pop_front()) {
                self.pairs.insert(old, new);
                self.taken.insert(new);
            }
        }
    }
}
