//! The output of `ibnetdiscover`, with or without `-p`.

use std::collections::HashSet;

use super::{Cable, Plug};

/// It lists each cable from both of its ends, and this gives it once.
pub fn read(text: &str) -> Vec<Cable> {
    let (mut node, mut cables, mut seen) = (None, Vec::new(), HashSet::new());
    for (line, text) in (1..).zip(text.lines().map(str::trim)) {
        let ends = match text.split_whitespace().next() {
            Some("Switch" | "Ca" | "Hca" | "Rt") => {
                node = plug(text, "");
                continue;
            }
            Some("CA" | "SW") => listed(text),
            _ => node.as_ref().and_then(|node| link(node, text)),
        };
        let Some(ends) = ends else { continue };
        let mut keys =
            ends.each_ref().map(|it| (it.guid.clone().unwrap_or(it.name.clone()), it.port.clone()));
        keys.sort();
        cables.extend(seen.insert(keys).then_some(Cable { line, ends }));
    }
    cables
}

fn between(text: &str, start: char, end: char) -> Option<(&str, &str)> {
    text.split_once(start)?.1.split_once(end)
}

/// From `"S-2c5eab0300b87b40"[17] # lid 657 lmc 0 "leaf" lid 73`.
fn plug(text: &str, port: &str) -> Option<Plug> {
    let (id, rest) = between(text, '"', '"')?;
    let description =
        rest.split_once('#').and_then(|it| Some(it.1.split_once('"')?.1.rsplit_once('"')?.0));
    let guid =
        id.get(2..).filter(|it| it.len() == 16 && it.bytes().all(|it| it.is_ascii_hexdigit()));
    Some(Plug {
        name: description.unwrap_or(id).trim().into(),
        port: port.into(),
        guid: guid.map(str::to_lowercase),
    })
}

fn link(node: &Plug, text: &str) -> Option<[Plug; 2]> {
    let (own_port, rest) = text.strip_prefix('[')?.split_once(']')?;
    let (far_port, _) = between(between(rest, '"', '"')?.1, '[', ']')?;
    Some([Plug { port: own_port.into(), ..node.clone() }, plug(rest, far_port)?])
}

/// From `CA 647 1 0xe09d7303007a4bd8 4x NDR - SW 73 1 0x2c5eab0300b87b40 ( 'n1 mlx5_5' - 'leaf' )`.
fn listed(text: &str) -> Option<[Plug; 2]> {
    let (numbers, names) = text.split_once("( '")?;
    let (numbers, names) =
        (numbers.split_once(" - ")?, names.rsplit_once('\'')?.0.split_once("' - '")?);
    let plug = |numbers: &str, name: &str| {
        let [_, _, port, guid, ..] = Vec::from_iter(numbers.split_whitespace())[..] else {
            return None;
        };
        Some(Plug {
            name: name.trim().into(),
            port: port.into(),
            guid: guid.strip_prefix("0x").map(str::to_lowercase),
        })
    };
    Some([plug(numbers.0, names.0)?, plug(numbers.1, names.1)?])
}
