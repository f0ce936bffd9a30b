//! hwmon's sensors, with the limits that their drivers give.

use super::{devices::Device, sysfs::Dir};
use crate::model::{Object, PciAddress, Reading, Reason, kind};

/// Reading these would wake a disk, or read a cable's module.
const LEFT_ALONE: [&str; 2] = ["drivetemp", "sfp"];

struct Quantity {
    /// What its files' names start with.
    prefix: &'static str,
    name: &'static str,
    unit: &'static str,
    per_unit: f64,
}

const TEMPERATURE: Quantity =
    Quantity { prefix: "temp", name: "temperature", unit: "°C", per_unit: 1e3 };
const QUANTITIES: [Quantity; 5] = [
    TEMPERATURE,
    Quantity { prefix: "fan", name: "fan", unit: "rpm", per_unit: 1.0 },
    Quantity { prefix: "in", name: "voltage", unit: "V", per_unit: 1e3 },
    Quantity { prefix: "curr", name: "current", unit: "A", per_unit: 1e3 },
    Quantity { prefix: "power", name: "power", unit: "W", per_unit: 1e6 },
];

kind! {
    /// One of hwmon's sensors. `diff` and `fleet` leave them out, since like chips number theirs differently.
    SENSOR = "sensor", since "1.1", fn rows(chip: &Dir, name: &Reading<String>, channel: &Channel) {
        /// Its driver's name for the chip, such as `coretemp`.
        chip: String, Configuration + Drifts = name.clone();
        /// The kernel's name for the device that the chip is on.
        device: String, Configuration + Drifts = chip.link_name("device");
        /// The address of the PCI function that it is on or behind.
        pci_address: String, Configuration + Drifts = (chip.lineage().find_map(|it| it.parse::<PciAddress>().ok()))
            .map(|it| it.to_string()).ok_or_else(|| Reason::Unsupported.because("it is not on PCI"));
        /// What its driver calls it, or else its files' name.
        label: String, Configuration + Drifts = Ok(chip.text(&channel.file("label")).unwrap_or(channel.name.clone()));
        /// `temperature`, `fan`, `voltage`, `current` or `power`.
        quantity: String, Configuration + Drifts = Ok(channel.quantity.name.into());
        /// The unit of the values below: `°C`, `rpm`, `V`, `A` or `W`.
        unit: String, Configuration + Drifts = Ok(channel.quantity.unit.into());
        /// What it reads.
        value: f64, State + Drifts = channel.reading(chip);
        /// The least that is normal.
        min: f64, Configuration + Drifts = channel.limit(chip, "min");
        /// The most that is normal.
        max: f64, Configuration + Drifts = channel.limit(chip, "max");
        /// Its lower critical limit.
        critical_min: f64, Configuration + Drifts = channel.limit(chip, "lcrit");
        /// Its upper critical limit.
        critical_max: f64, Configuration + Drifts = channel.limit(chip, "crit");
    }
}

struct Channel {
    /// As in `temp3`.
    name: String,
    quantity: &'static Quantity,
    /// `input`, or for some meters of power `average`.
    reading: String,
    /// The rest of each of its files' names.
    files: Vec<String>,
}

pub fn all(chip: &Device) -> Vec<Object> {
    let name = chip.dir.text("name");
    let is_a_cage = chip.dir.link_name("device/driver").is_ok_and(|it| LEFT_ALONE.contains(&&*it));
    if is_a_cage || name.as_ref().is_ok_and(|name| LEFT_ALONE.contains(&&**name)) {
        return Vec::new();
    }
    let mut files = Vec::from_iter(
        chip.dir.entries().unwrap_or_default().into_iter().filter_map(|it| it.into_string().ok()),
    );
    alphanumeric_sort::sort_str_slice(&mut files);
    let split = Vec::from_iter(files.iter().filter_map(|file| file.split_once('_')));
    let sensor = |group: &[(&str, &str)]| {
        let (own, files) = (group[0].0, Vec::from_iter(group.iter().map(|it| it.1.to_owned())));
        let quantity = QUANTITIES.iter().find(|it| {
            own.strip_prefix(it.prefix).is_some_and(|rest| rest.parse::<u32>().is_ok())
        })?;
        let reading =
            ["input", "average"].into_iter().find(|it| files.iter().any(|file| file == it))?.into();
        let channel = Channel { name: own.into(), quantity, reading, files };
        Some(SENSOR.object(format!("{}/{own}", chip.id), None, rows(&chip.dir, &name, &channel)))
    };
    split.chunk_by(|one, next| one.0 == next.0).filter_map(sensor).collect()
}

impl Channel {
    fn file(&self, end: &str) -> String {
        format!("{}_{end}", self.name)
    }

    fn number(&self, chip: &Dir, end: &str) -> Reading<f64> {
        if !self.files.iter().any(|it| it == end) {
            return Err(Reason::Unsupported.because("its driver gives none"));
        }
        Ok(chip.decimal::<i64>(&self.file(end))? as f64 / self.quantity.per_unit)
    }

    fn is_a_temperature(&self) -> bool {
        self.quantity.prefix == TEMPERATURE.prefix
    }

    /// An input with nothing connected reads as an end of its range.
    fn reading(&self, chip: &Dir) -> Reading<f64> {
        let is_flagged = |end, value| self.number(chip, end).is_ok_and(|it| (it != 0.0) == value);
        let value = self.number(chip, &self.reading)?;
        let is_open = self.is_a_temperature()
            && (!(-100.0..200.0).contains(&value) || (127.0..=128.0).contains(&value));
        if is_open || is_flagged("fault", true) || is_flagged("enable", false) {
            return Err(Reason::Unknown.because("the sensor is off, broken or not connected"));
        }
        Ok(value)
    }

    /// One that was never set reads 0, or for a temperature the end of its range.
    fn limit(&self, chip: &Dir, end: &str) -> Reading<f64> {
        let is_set =
            |it: &f64| *it != 0.0 && (!self.is_a_temperature() || (-100.0..200.0).contains(it));
        Some(self.number(chip, end)?)
            .filter(is_set)
            .ok_or_else(|| Reason::Unknown.because("the limit is not set"))
    }
}
