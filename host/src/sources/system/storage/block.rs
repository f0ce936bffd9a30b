//! The block devices that a file system rests on.

use crate::sources::system::sysfs::Dir;

/// Real stacks have a few layers. A saved tree can have a loop.
const MAX_LAYERS: usize = 8;
/// These lose a member and go on.
const REDUNDANT_LEVELS: [&str; 5] = ["raid1", "raid4", "raid5", "raid6", "raid10"];

/// It, and those below it without which it cannot work. A partition needs its disk.
pub fn needed_by(device: &Dir) -> Vec<String> {
    let (mut names, mut layer) = (Vec::new(), vec![device.clone()]);
    for _ in 0..MAX_LAYERS {
        layer.retain(|it| !names.contains(&it.name()));
        names.extend(layer.iter().map(Dir::name));
        layer = layer.iter().flat_map(needed_below).collect();
    }
    names
}

fn needed_below(device: &Dir) -> Vec<Dir> {
    if device.path().join("partition").exists() {
        return device.follow("..").into_iter().collect();
    }
    let is_redundant = device.text("md/level").is_ok_and(|it| REDUNDANT_LEVELS.contains(&&*it))
        || device.text("dm/uuid").is_ok_and(|it| it.starts_with("mpath-"));
    if is_redundant { Vec::new() } else { members(device) }
}

pub fn members(device: &Dir) -> Vec<Dir> {
    let Some(folder) = device.follow("slaves") else { return Vec::new() };
    let mut names = folder.entries().unwrap_or_default();
    names.sort();
    names.into_iter().filter_map(|it| folder.follow(it)).collect()
}
