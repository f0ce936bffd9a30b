//! Which object of the new snapshot each of the old one is: a card by its serial, then by its address.

use std::{
    collections::{BTreeSet, HashMap, HashSet, VecDeque},
    hash::Hash,
};

use super::node::Compared;
use crate::sources::system::{self, kinds::PCI_FUNCTION};

/// A source's name and one of its kinds'.
type KindName<'a> = (&'a str, &'a str);

pub struct Matching<'s, 'a> {
    old: &'s Compared<'a>,
    new: &'s Compared<'a>,
    /// From an old object's index to a new one's.
    pub pairs: HashMap<usize, usize>,
    pub taken: HashSet<usize>,
}

impl<'s, 'a> Matching<'s, 'a> {
    pub fn of(old: &'s Compared<'a>, new: &'s Compared<'a>) -> Self {
        let mut matching = Self { old, new, pairs: HashMap::new(), taken: HashSet::new() };
        matching.match_functions();

        // Parents stand before their children, and so do their kinds.
        let mut seen = HashSet::new();
        let others = old.objects.iter().filter(|it| !it.is_pci_function());
        let kinds = others.map(|it| (it.source(), it.kind())).filter(|it| seen.insert(*it));
        for kind in kinds {
            matching.match_by_anchor(kind);
        }
        matching
    }

    /// Whether two functions at one address are different cards.
    pub fn is_replaced(&self, old: usize, new: usize) -> bool {
        let fixed = self.old.serials(old).filter(|(_, serial)| serial.is_fixed);
        let mut serials =
            fixed.filter_map(|(key, was)| Some((&*was.value, self.new.serial(new, key)?)));
        let mut ids =
            self.old.objects[old].model_ids().into_iter().zip(self.new.objects[new].model_ids());
        serials.next().is_some_and(|(old, new)| old != new)
            || ids.any(|(old, new)| old.zip(new).is_some_and(|(old, new)| old != new))
    }

    fn match_functions(&mut self) {
        let (kind, old) = ((system::SOURCE.name, PCI_FUNCTION.name), self.old);
        let serials = (0..old.objects.len()).flat_map(|function| old.serials(function));
        for key in BTreeSet::from_iter(serials.map(|(key, _)| key)) {
            // Functions share their card's serial, and some makers give every card the same.
            for whole_address in [true, false] {
                self.pair(kind, |node, index, _| {
                    let address = &*node.objects[index].name;
                    let place = if whole_address { address } else { address.rsplit('.').next()? };
                    Some((node.serial(index, key)?, node.objects[index].model_ids(), place))
                });
            }
        }
        self.pair(kind, |node, index, _| Some(&node.objects[index].name));
    }

    /// Names follow addresses, so what is on a card that has moved goes by that card.
    fn match_by_anchor(&mut self, kind: KindName) {
        let anchor =
            |node: &Compared, index: usize| node.objects[index].parent.or(node.function_of(index));
        let own_name = |node: &'s Compared, index: usize| {
            let object = &node.objects[index];
            let above = object.parent.map_or("", |parent| &node.objects[parent].name);
            object.name.strip_prefix(above).unwrap_or(&object.name)
        };
        self.pair(kind, |node, index, as_new| {
            Some((anchor(node, index).map(as_new), own_name(node, index)))
        });
        self.pair(kind, |node, index, as_new| {
            as_new(anchor(node, index).filter(|_| node.objects[index].parent.is_none())?)
        });
        // One side may lack the card, as when its list was cut short.
        self.pair(kind, |node, index, _| {
            Some(&node.objects[index]).filter(|it| it.parent.is_none()).map(|it| &it.name)
        });
    }

    /// Pairs, in their order, the objects still unmatched that have the same key. The key's last
    /// argument turns an index of that side into the new side's.
    fn pair<K: Hash + Eq>(
        &mut self,
        kind: KindName,
        key: impl Fn(&'s Compared<'a>, usize, &dyn Fn(usize) -> Option<usize>) -> Option<K>,
    ) {
        let of_kind = |node: &'s Compared<'a>| {
            let objects = node.objects.iter().enumerate();
            objects.filter(move |(_, it)| (it.source(), it.kind()) == kind).map(|(index, _)| index)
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
