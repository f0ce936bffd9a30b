//! Whether the caller can open a file in `/dev`, and what to do if not.

use std::fs::File;

use nix::{
    errno::Errno,
    sys::stat::stat,
    unistd::{Gid, Group, getegid, getgroups},
};

use super::watchdog;
use crate::model::{Cause, Fault, Reading};

const GROUP_READ_WRITE: u32 = 0o060;

#[derive(Clone)]
pub struct DeviceFile {
    pub path: String,
    pub error: Option<Errno>,
}

impl DeviceFile {
    /// Opens it for real, since `access` knows nothing of a container's device rules.
    pub fn try_open(path: String) -> Reading<Self> {
        let error = watchdog::guard(&path, || {
            Ok(File::options().read(true).write(true).open(&path).err())
        })?;
        Ok(Self {
            error: error.map(|error| Errno::from_raw(error.raw_os_error().unwrap_or_default())),
            path,
        })
    }

    pub fn obstacle(&self) -> Option<Fault> {
        let path = &self.path;
        Some(match self.error? {
            Errno::ENOENT => (Cause::NoDriver.because(format!("{path} is missing")))
                .advising(format!("in a container, pass it in with --device {path}")),
            Errno::EPERM => Cause::Denied
                .because(format!("{path} is kept from this container or job"))
                .advising(format!(
                    "pass it in with --device {path}, or ask the scheduler for the GPU"
                )),
            Errno::EACCES => (Cause::Denied.because(format!("no permission to open {path}")))
                .advising(self.how_to_get_access()),
            errno => (Cause::Failed.because(format!("cannot open {path}: {}", errno.desc())))
                .advising("check the kernel log"),
        })
    }

    fn how_to_get_access(&self) -> String {
        let Ok(file) = stat(&*self.path) else { return "check the folders above it".into() };
        let gid = Gid::from_raw(file.st_gid);
        let group = Group::from_gid(gid).ok().flatten().map_or(gid.to_string(), |group| group.name);
        let is_member = getegid() == gid || getgroups().is_ok_and(|groups| groups.contains(&gid));
        if file.st_mode & GROUP_READ_WRITE != GROUP_READ_WRITE {
            format!(
                "its mode is {:04o}, so have udev let group {group} read and write it",
                file.st_mode & 0o777
            )
        } else if is_member {
            format!("you are in its group {group}, so look for an ACL or a security policy")
        } else {
            format!(
                "join group {group} (`usermod -aG {group} USER`, then log in again; in a container, --group-add {gid})"
            )
        }
    }
}
