//! A scratch folder that stands for a machine's root.

use std::{
    fmt::Display,
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;

pub struct Tree(TempDir);

impl Default for Tree {
    fn default() -> Self {
        Self(tempfile::tempdir().unwrap())
    }
}

impl Tree {
    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root().join(relative)
    }

    pub fn folder(&self, relative: &str) -> PathBuf {
        fs::create_dir_all(self.path(relative)).unwrap();
        self.path(relative)
    }

    pub fn bytes(&self, relative: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let file = self.vacate(relative);
        fs::write(&file, contents).unwrap();
        file
    }

    pub fn script(&self, relative: &str, body: &str) -> PathBuf {
        let file = self.bytes(relative, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(&file, fs::Permissions::from_mode(0o755)).unwrap();
        file
    }

    /// Writes a value as the kernel does, with a newline.
    pub fn value(&self, relative: &str, value: impl Display) {
        self.bytes(relative, format!("{value}\n"));
    }

    pub fn values(&self, folder: &str, values: &[(&str, &dyn Display)]) {
        values.iter().for_each(|(name, value)| self.value(&format!("{folder}/{name}"), value));
    }

    /// Makes a relative link to a folder, and the folder if need be.
    pub fn link(&self, relative: &str, target: &str) {
        self.folder(target);
        let to_root = "../".repeat(relative.matches('/').count());
        symlink(to_root + target, self.vacate(relative)).unwrap();
    }

    /// Puts a pipe in a file's place, so that reading it never returns.
    pub fn hang(&self, relative: &str) {
        assert!(Command::new("mkfifo").arg(self.vacate(relative)).status().unwrap().success());
    }

    pub fn remove(&self, relative: &str) {
        let path = self.path(relative);
        fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).unwrap();
    }

    pub fn unpack(archive: &Path) -> Self {
        let tree = Self::default();
        let mut tar = Command::new("tar");
        tar.args(["--strip-components=1", "--no-same-owner", "-xf"])
            .arg(archive)
            .current_dir(tree.root());
        assert!(tar.status().unwrap().success(), "{tar:?}");
        tree
    }

    /// Adds a PCI function below a bridge's or a root bus's folder, and gives its own folder.
    pub fn pci_function(
        &self,
        above: &str,
        address: &str,
        ids: [u16; 2],
        class: u32,
        numa_node: i32,
    ) -> String {
        let folder = format!("{above}/{address}");
        let [vendor, device] = ids.map(|id| format!("{id:#06x}"));
        self.values(
            &folder,
            &[
                ("vendor", &vendor),
                ("device", &device),
                ("subsystem_vendor", &vendor),
                ("subsystem_device", &"0x5201"),
                ("revision", &"0x02"),
                ("class", &format!("{class:#08x}")),
                ("numa_node", &numa_node),
                ("max_link_width", &16),
                ("max_link_speed", &"32.0 GT/s PCIe"),
                ("current_link_width", &8),
                ("current_link_speed", &"16.0 GT/s PCIe"),
            ],
        );
        self.link(&format!("sys/bus/pci/devices/{address}"), &folder);
        folder
    }

    pub fn bind_driver(&self, function: &str, driver: &str) {
        let address = function.rsplit('/').next().unwrap();
        self.link(&format!("{function}/driver"), &format!("sys/bus/pci/drivers/{driver}"));
        self.link(&format!("sys/bus/pci/drivers/{driver}/{address}"), function);
    }

    fn vacate(&self, relative: &str) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        if path.symlink_metadata().is_ok() {
            self.remove(relative);
        }
        path
    }
}
