//! The device files through which programs open an RDMA device.

use super::{
    devices::{self, Device},
    sysfs::Dir,
};
use crate::model::{Attribute, Reason, kind};

/// Each class of sysfs, with how its members' names begin. Only a subnet manager needs `issm`, so that is left out.
const SORTS: [(&str, &str); 2] = [("infiniband_verbs", "uverbs"), ("infiniband_mad", "umad")];

kind! {
    /// The device files of an `rdma-device`, by sort: `uverbs` for jobs, and `umad` for the fabric's tools.
    FILES = "rdma-device-files", since "1.2", fn rows(files: &[(&str, String)], folder: Option<Dir>) {
        /// Those that the kernel has made for it.
        registered: Vec<String>, State + Drifts = Ok(sorts(files.iter()));
        /// Those of them that the caller has in `/dev/infiniband`.
        present: Vec<String>, State + Drifts = (folder.ok_or_else(|| Reason::Unsupported.because("there is no /dev/infiniband")))
            .map(|folder| sorts(files.iter().filter(|(_, name)| folder.path().join(name).exists())));
    }
}

pub fn read(device: &Device) -> Vec<Attribute> {
    let hardware = devices::hardware_of(&device.dir);
    let mut files = Vec::new();
    for (class, sort) in SORTS {
        let Some(folder) = hardware.as_ref().and_then(|it| it.follow(class)) else { continue };
        // One function can have several RDMA devices.
        let is_anothers =
            |name: &String| folder.text(&format!("{name}/ibdev")).is_ok_and(|it| it != device.name);
        let names = folder.numbered(sort).into_iter().map(|number| format!("{sort}{number}"));
        files.extend(names.filter(|name| !is_anothers(name)).map(|name| (sort, name)));
    }
    rows(&files, device.dir.top().follow("dev/infiniband"))
}

fn sorts<'a>(files: impl Iterator<Item = &'a (&'a str, String)>) -> Vec<String> {
    let mut sorts = Vec::from_iter(files.map(|(sort, _)| sort.to_string()));
    sorts.dedup();
    sorts
}
