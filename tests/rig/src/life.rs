//! A server over time: it breaks, reboots, gets new cards, and has a clock that can be moved.

use std::{cell::Cell, fs, path::PathBuf};

use crate::{Tree, nics, server};

pub const MINUTE: i64 = 60;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

/// What [`server::with_rails`] starts its counters at.
const FIRST_COUNT: u64 = 3;

pub struct Life {
    pub tree: Tree,
    /// How far its clock is ahead of this machine's.
    pub seconds: Cell<i64>,
    /// The library that moves that clock.
    clock: PathBuf,
    rails: u8,
    boots: Cell<u32>,
    records: Cell<u64>,
}

impl Life {
    /// Its host name is node1. GPU N has the serial number `SERIAL-N`.
    pub fn with_rails(rails: u8) -> Self {
        let (tree, clock) = (server::with_rails(rails), crate::c_library("clock", &[]));
        let (seconds, boots, records) = Default::default();
        let life = Self { tree, seconds, clock, rails, boots, records };
        life.tree.value("proc/sys/kernel/hostname", "node1");
        (0..rails).for_each(|gpu| life.give_serial(gpu, &format!("SERIAL-{gpu}")));
        life.reboot();
        life
    }

    /// With these, a program has its clock.
    pub fn variables(&self) -> [(&'static str, String); 2] {
        [
            ("LD_PRELOAD", self.clock.display().to_string()),
            ("CLOCK_OFFSET", self.seconds.get().to_string()),
        ]
    }

    pub fn wait(&self, seconds: i64) {
        self.seconds.update(|it| it + seconds);
    }

    /// It has then been up for long, so that no check judges its totals.
    pub fn reboot(&self) {
        self.boots.update(|it| it + 1);
        self.tree.value("proc/sys/kernel/random/boot_id", format!("boot-{}", self.boots.get()));
        self.tree.value("proc/uptime", "7200.00 1.00");
        (0..self.rails).for_each(|rail| self.set_count(rail, "link_downed", FIRST_COUNT));
        self.records.set(0);
        self.wrap_log();
    }

    pub fn log(&self, message: &str) {
        let earlier = fs::read_to_string(self.tree.path("dev/kmsg")).unwrap_or_default();
        let number = self.records.replace(self.records.get() + 1);
        self.tree
            .bytes("dev/kmsg", format!("{earlier}4,{number},{}000000,-;{message}\n", number + 1));
    }

    /// Only one harmless record is left.
    pub fn wrap_log(&self) {
        self.tree.bytes("dev/kmsg", "");
        self.log("eth0: renamed from veth1");
    }

    pub fn log_xid_79(&self, gpu: u8) {
        let address = &server::rail(gpu).gpu[..10];
        self.log(&format!("NVRM: Xid (PCI:{address}): 79, pid=0, GPU has fallen off the bus."));
    }

    pub fn set_width(&self, gpu: u8, width: &str) {
        let rail = server::rail(gpu);
        for folder in [self.gpu_folder(gpu), format!("sys/bus/pci/devices/{}", rail.gpu_port)] {
            self.tree.value(&format!("{folder}/current_link_width"), width);
        }
    }

    pub fn set_count(&self, rail: u8, counter: &str, count: u64) {
        self.tree
            .value(&format!("sys/class/infiniband/mlx5_{rail}/ports/1/counters/{counter}"), count);
    }

    /// Its link goes down five times.
    pub fn flap(&self, rail: u8) {
        let file = format!("sys/class/infiniband/mlx5_{rail}/ports/1/counters/link_downed");
        let count: u64 = fs::read_to_string(self.tree.path(&file)).unwrap().trim().parse().unwrap();
        self.set_count(rail, "link_downed", count + 5);
    }

    pub fn give_serial(&self, gpu: u8, serial: &str) {
        self.tree.bytes(
            &format!("{}/vpd", self.gpu_folder(gpu)),
            nics::vpd("Simulated GPU", "GPU-1", serial),
        );
    }

    /// Takes a GPU off the bus, or puts it back.
    pub fn set_present(&self, gpu: u8, is_present: bool) {
        let link = format!("sys/bus/pci/devices/{}", server::rail(gpu).gpu);
        drop(fs::remove_file(self.tree.path(&link)));
        if is_present {
            self.tree.link(&link, &self.gpu_folder(gpu));
        }
    }

    /// It is still listed, and no longer answers.
    pub fn drop_off_the_bus(&self, gpu: u8) {
        self.tree.set_config(&server::rail(gpu).gpu, 0, &[0xff; 4096]);
    }

    pub fn gpu_folder(&self, gpu: u8) -> String {
        let server::Rail { root_port, switch, gpu_port, gpu, .. } = server::rail(gpu);
        format!("sys/devices/pci{}/{root_port}/{switch}/{gpu_port}/{gpu}", &root_port[..7])
    }
}
