//! A node with two cards of a vendor's, and that vendor's bundle.

use std::{fs, ops::Deref, os::unix::fs::PermissionsExt, path::PathBuf};

use serde_json::Value;

use super::{Outcome, site::Site, verdicts::Alarms};

pub const PLUGINS: &str = "home/.local/share/probe-host/plugins";
pub const CARDS: [&str; 2] = ["0000:19:00.0", "0000:1a:00.0"];
pub const READ: &str = r#"[[reads]]
kind = "acme-card"
folders = ["/sys/class/accel/accel*/device", "/sys/class/acme/*/device"]
driver = "acme"
keys.serial = { file = "serial", type = "text", class = "identity", role = "serial" }
keys.firmware = { file = "firmware", type = "text", class = "configuration", role = "firmware" }
keys.errors = { file = "errors", type = "unsigned", class = "counter", role = "uncorrected-errors" }
"#;

pub struct VendorNode(Site);

impl Deref for VendorNode {
    type Target = Site;

    fn deref(&self) -> &Site {
        &self.0
    }
}

impl VendorNode {
    /// The key `key` is trusted for the vendor `acme`.
    pub fn with(driver: &str, ids: [u16; 2], class: u32) -> Self {
        let node = Self(Site::default());
        for (number, address) in CARDS.into_iter().enumerate() {
            let folder = node.tree.pci_function("sys/devices/pci0000:00", address, ids, class, 0);
            node.tree.bind_driver(&folder, driver);
            node.tree.values(
                &folder,
                &[("serial", &format!("SN{number}")), ("firmware", &"2.5"), ("errors", &0)],
            );
            node.tree.values(
                &folder,
                &[("current_link_width", &16), ("current_link_speed", &"32.0 GT/s PCIe")],
            );
            node.name_card(number, number);
        }
        node.boot("a");
        node.tree.value("proc/sys/kernel/hostname", "n1");
        node.key("key");
        node.run("bundle trust acme key.pub").exits(0);
        node
    }

    /// Its cards are of a maker that we do not know.
    pub fn plain() -> Self {
        Self::with("acme", [0x1234, 1], 0x12_00_00)
    }

    pub fn boot(&self, letter: &str) {
        self.tree.value(
            "proc/sys/kernel/random/boot_id",
            "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx".replace('x', letter),
        );
    }

    pub fn name_card(&self, card: usize, number: usize) {
        for name in [format!("accel{number}"), format!("accel_controlD{number}")] {
            let own = format!("{}/accel/{name}", folder_of(card));
            self.tree.link(&format!("sys/class/accel/{name}"), &own);
            self.tree.link(&format!("{own}/device"), &folder_of(card));
        }
    }

    pub fn set(&self, card: usize, file: &str, value: impl std::fmt::Display) {
        self.tree.value(&format!("{}/{file}", folder_of(card)), value);
    }

    pub fn keep_for_root(&self, path: &str) {
        fs::set_permissions(self.tree.path(path), fs::Permissions::from_mode(0o400)).unwrap();
    }

    /// Writes the folder `acme`.
    pub fn draft(&self, version: &str, manifest: &str) {
        self.tree.bytes(
            "acme/bundle.toml",
            format!("name = 'acme'\nversion = '{version}'\nvendor = 'acme'"),
        );
        let head = "name = 'acme'\nversion = '1'\nvendor = 'acme'\nsummary = 's'\nkind = 'report'";
        self.tree.bytes("acme/plugin.toml", format!("{head}\n{manifest}"));
    }

    /// Drops the signed bundle into a plugin folder.
    pub fn ship(&self, version: &str, manifest: &str) -> PathBuf {
        self.draft(version, manifest);
        self.tree.folder(PLUGINS);
        let file = format!("{PLUGINS}/acme-{version}.bundle");
        self.run(&format!("bundle pack acme --key key --output {file}")).succeeds_quietly();
        self.tree.path(&file)
    }

    pub fn on_node(&self, line: &str) -> Outcome {
        self.run(&format!("{line} --sysroot ."))
    }

    pub fn alarms(&self, line: &str) -> Alarms {
        Alarms::of(&self.on_node(&format!("{line} --format json")))
    }

    pub fn rows(&self, sql: &str, flags: &str) -> Value {
        use super::Run;
        let outcome = self.command(&format!("query --format csv {flags}")).arg(sql).outcome();
        outcome.exits(0).stdout.lines().skip(1).collect()
    }
}

pub fn folder_of(card: usize) -> String {
    format!("sys/devices/pci0000:00/{}", CARDS[card])
}
