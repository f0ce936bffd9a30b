//! Which device a folder belongs to, and so what its object is known by.

use std::collections::HashMap;

use probe_host_model::finding::{FOLDER, PCI_ADDRESS};

use super::{
    files::{Files, driver_above},
    folders::Folder,
};
use crate::{
    model::{Attribute, Class, Object, PciAddress, Read, Reading, Reason, Trait, Traits},
    sources::system::{
        devices::{self, PCI_FUNCTIONS},
        pci,
        sysfs::Dir,
    },
};

/// Its object, with only the keys that the host adds. `None` if it is another driver's, or excluded.
pub fn locate(folder: &Folder, read: &Read, files: &Files) -> Option<Object> {
    let address = address_of(&folder.dir, read, files);
    if address.as_ref().is_ok_and(|it| it.parse().is_ok_and(|it| files.excludes(it))) {
        return None;
    }
    let driver = || {
        let by_address =
            || files.sys().follow(format!("{PCI_FUNCTIONS}/{}", address.as_ref().ok()?));
        driver_above(&folder.dir)
            .or_else(|| driver_above(&devices::hardware_of(&folder.dir).or_else(by_address)?))
    };
    if read.driver.is_some() && driver() != read.driver {
        return None;
    }
    let ours = |key: &str, added, value: Reading<String>| Attribute {
        traits: Traits::NONE.with(added),
        ..Attribute::uncatalogued(key.into(), Class::Configuration, value)
    };
    let attributes = vec![
        ours(Read::FOLDER, Trait::Numbered, Ok(folder.name.clone())),
        ours(Read::PCI_ADDRESS, Trait::Function, address),
    ];
    Some(Object { id: String::new(), kind: read.kind.clone().into(), parent: None, attributes })
}

fn address_of(dir: &Dir, read: &Read, files: &Files) -> Reading<String> {
    let above = dir.lineage().find(|name| name.parse::<PciAddress>().is_ok());
    let by_its_place = above.map_or_else(|| pci::address_behind(dir), |it| Ok(it.into()));
    let Some(file) = read.address_file.as_ref().filter(|_| by_its_place.is_err()) else {
        return by_its_place;
    };
    let address = files.text(dir, file)?.parse::<PciAddress>();
    address
        .map(|it| it.to_string())
        .map_err(|_| Reason::Malformed.because(format!("{file} holds no PCI address")))
}

/// Gives the objects of one kind their ids. A boot can renumber the cards, so an address takes the place of a card's name.
pub fn identify(objects: &mut [Object]) {
    let names = |it: &Object| {
        let (kind, folder) = (&it.kind, it.get(FOLDER)?);
        let Some(address) = it.get(PCI_ADDRESS) else {
            return Some([(); 2].map(|()| format!("{kind}/{folder}")));
        };
        let within = folder.find('/').map_or("", |place| &folder[place..]);
        Some([format!("{kind}/{address}{within}"), format!("{kind}/{address}/{folder}")])
    };
    let names = Vec::from_iter(objects.iter().map(names));
    let (mut counts, mut given) = (HashMap::<_, usize>::new(), HashMap::<_, usize>::new());
    names.iter().flatten().for_each(|[short, _]| *counts.entry(short).or_default() += 1);
    for (object, names) in objects.iter_mut().zip(&names) {
        let Some([short, long]) = names else { continue };
        let id = if counts[short] == 1 { short } else { long };
        // Two patterns can match one name in different places.
        object.id = match given.entry(id).and_modify(|it| *it += 1).or_insert(1) {
            1 => id.clone(),
            number => format!("{id}#{number}"),
        };
    }
}
