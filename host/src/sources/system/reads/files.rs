//! Reads a file for a plugin, if it may, and never twice.

use std::{
    collections::HashMap,
    fs::Metadata,
    io::Read as _,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::Mutex,
};

use super::rules;
use crate::{
    model::{PciAddress, Read, ReadKey, ReadType, Reading, Reason, Value},
    sources::system::{
        devices::Devices,
        sysfs::{self, Dir},
    },
    threads::locked,
};

/// A page, which is all that an attribute can fill on most machines.
const MAX_BYTES: usize = 4096;
const OTHERS_MAY_READ: u32 = 0o004;
const OTHERS_MAY_ENTER: u32 = 0o001;

/// A real path, and the driver among whose devices it may be read as root.
type Asked = (PathBuf, Option<String>);

pub struct Files {
    devices: Devices,
    contents: Mutex<HashMap<Asked, Reading<Vec<u8>>>>,
}

impl Files {
    pub fn new(devices: Devices) -> Self {
        Self { devices, contents: Mutex::default() }
    }

    pub fn sys(&self) -> &Dir {
        self.devices.sys()
    }

    /// Whether a folder, with its links resolved, is within bounds.
    pub fn admit(&self, dir: &Dir) -> Reading<()> {
        self.check_place(dir.path())?;
        if self.devices.is_excluded(dir) {
            return Err(Reason::Unknown.because("its device is excluded"));
        }
        Ok(())
    }

    pub fn excludes(&self, function: PciAddress) -> bool {
        self.devices.excludes(function)
    }

    pub fn value(&self, folder: &Dir, key: &ReadKey, read: &Read) -> Reading<Value> {
        self.parsed(folder, &key.file, key.read_type, read.driver.clone().filter(|_| key.root))
    }

    pub fn text(&self, folder: &Dir, file: &str) -> Reading<String> {
        match self.parsed(folder, file, ReadType::Text, None)? {
            Value::Text(text) => Ok(text),
            _ => Err(Reason::Malformed.because("it is not text")),
        }
    }

    fn parsed(
        &self,
        folder: &Dir,
        file: &str,
        read_type: ReadType,
        as_root_of: Option<String>,
    ) -> Reading<Value> {
        let (above, name) = file.rsplit_once('/').unwrap_or(("", file));
        let dir = if above.is_empty() { folder.clone() } else { self.below(folder, above)? };
        let asked = (dir.path().join(name), as_root_of);
        // The lock is not held over the read, which may never return.
        let known = locked(&self.contents).get(&asked).cloned();
        let contents = known.unwrap_or_else(|| self.read(&dir, name, asked.1.as_deref()));
        locked(&self.contents).insert(asked.clone(), contents.clone());
        let value = sysfs::parsed(&asked.0, &contents?, |text| parse(read_type, text))?;
        if let Value::Text(text) = value { sysfs::filled(text).map(Into::into) } else { Ok(value) }
    }

    fn below(&self, folder: &Dir, relative: &str) -> Reading<Dir> {
        let path = folder.path().join(relative);
        match folder.try_follow(relative).map_err(|error| sysfs::absence(&path, &error))? {
            Some(dir) => self.admit(&dir).map(|()| dir),
            None if path.exists() => denied(&path, rules::OUTSIDE),
            None => Err(Reason::Unsupported.because("the kernel does not provide it")),
        }
    }

    fn read(&self, dir: &Dir, name: &str, as_root_of: Option<&str>) -> Reading<Vec<u8>> {
        let path = &dir.path().join(name);
        let failed = |error| sysfs::absence(path, &error);
        self.check_place(path)?;
        if as_root_of.is_some() && driver_above(dir).as_deref() != as_root_of {
            return denied(path, "it does not belong to a device of the read's driver");
        }
        let check_mode = |metadata: &Metadata| match metadata {
            it if !it.is_file() => denied(path, "it is not a regular file"),
            it if it.mode() & OTHERS_MAY_READ == 0 && as_root_of.is_none() => {
                denied(path, "it is not world-readable, which takes `root` and a signed bundle")
            }
            _ => Ok(()),
        };
        // Before it is opened, since opening a device can do harm, and again in case it has been swapped.
        check_mode(&path.symlink_metadata().map_err(failed)?)?;
        let mut above = dir.path().ancestors().take_while(|it| *it != self.sys().path());
        if as_root_of.is_none()
            && !above.all(|it| it.metadata().is_ok_and(|it| it.mode() & OTHERS_MAY_ENTER != 0))
        {
            return denied(path, "not every user can enter its folder");
        }
        dir.with_file(name, |file| {
            check_mode(&file.metadata().map_err(failed)?)?;
            let mut contents = Vec::new();
            file.take(MAX_BYTES as u64 + 1).read_to_end(&mut contents).map_err(failed)?;
            if contents.len() > MAX_BYTES {
                let shown = path.display();
                return Err(Reason::Malformed
                    .because(format!("{shown} is longer than the limit of {MAX_BYTES} bytes")));
            }
            Ok(contents)
        })
    }

    fn check_place(&self, path: &Path) -> Reading<()> {
        let refusal =
            path.strip_prefix(self.sys().path()).map_or(Some(rules::OUTSIDE), rules::refusal);
        refusal.map_or(Ok(()), |why| denied(path, why))
    }
}

/// Of the nearest device that a real folder lies in. What is below a bridge is not the bridge's.
pub fn driver_above(dir: &Dir) -> Option<String> {
    for folder in dir.path().ancestors().take(dir.lineage().count()) {
        let name = folder.file_name()?.to_str()?;
        match folder.join("driver").read_link() {
            Ok(driver) => return driver.file_name()?.to_str().map(Into::into),
            Err(_) if name.parse::<PciAddress>().is_ok() => return None,
            Err(_) => {}
        }
    }
    None
}

fn denied<T>(path: &Path, why: &str) -> Reading<T> {
    Err(Reason::Denied.because(format!("no plugin may read {}: {why}", path.display())))
}

fn parse(read_type: ReadType, text: &str) -> Option<Value> {
    let (text, digits) = (text.trim_end_matches('\0').trim(), text.strip_prefix("0x"));
    Some(match read_type {
        ReadType::Text if text.contains(['\0', char::REPLACEMENT_CHARACTER]) => return None,
        ReadType::Text => text.to_owned().into(),
        ReadType::Flag => match &*text.to_lowercase() {
            "1" | "y" | "yes" | "true" | "on" | "enabled" => true.into(),
            "0" | "n" | "no" | "false" | "off" | "disabled" => false.into(),
            _ => return None,
        },
        ReadType::Unsigned if digits.is_none() => text.parse::<u64>().ok()?.into(),
        ReadType::Unsigned | ReadType::Hex => {
            u64::from_str_radix(digits.unwrap_or(text), 16).ok()?.into()
        }
        ReadType::Signed => text.parse::<i64>().ok()?.into(),
        ReadType::Real => text.parse::<f64>().ok().filter(|it| it.is_finite())?.into(),
    })
}
