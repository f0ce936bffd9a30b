//! The attributes of a module and its lanes.

use super::{
    module::{Lane, Medium, Module},
    names,
};
use crate::{
    model::{Choice, Reading, kind},
    sources::system::{devices::Device, known, pci},
};

kind! {
    /// The cage of a `netdev` of the `system` source, and the module in it. An interface whose driver reads no module has none.
    MODULE = "cable-module", since "1.1", named ["{interface} cable"], fn module(device: &Device, identifier: &Reading<u8>, module: &Reading<Module>) {
        /// The interface's name.
        interface: String, Configuration + Numbered = Ok(device.name.clone());
        /// The address of its PCI function.
        pci_address: String, Configuration + Function = pci::address_behind(&device.dir);
        /// The module's shape, such as `QSFP28`. An empty cage has none.
        identifier: Choice, Configuration = identifier.clone().map(|it| Choice::of(it, names::IDENTIFIERS));
        /// `SFF-8472`, `SFF-8636` or `CMIS`.
        standard: String, Configuration + Redundant = from(module, |it| Ok(it.standard.into()));
        /// Who made it.
        vendor: String, Configuration + ModelName = from(module, |it| it.label.vendor.clone());
        /// Its part number.
        part_number: String, Configuration + ModelName = from(module, |it| it.label.part_number.clone());
        /// That part's revision.
        revision: String, Configuration = from(module, |it| it.label.revision.clone());
        /// Its serial number. Both ends of a cable often have the same.
        serial_number: String, Identity = from(module, |it| it.label.serial_number.clone());
        /// When it was made, as YYMMDD and a lot.
        date_code: String, State + Drifts = from(module, |it| it.label.date_code.clone());
        /// `optical`, `passive copper` or `active cable`.
        medium: String, Configuration = from(module, |it| it.medium.clone()).map(|medium| {
            match medium {
                Medium::Optical => "optical",
                Medium::PassiveCopper => "passive copper",
                Medium::Active => "active cable",
            }.into()
        });
        /// The link that it is made for, such as `400GBASE-DR4`.
        compliance: String, Configuration = from(module, |it| it.compliance.clone()).map(Into::into);
        /// What plugs into it, such as `LC`.
        connector: Choice, Configuration = from(module, |it| known(it.connector.clone()?, &[0])).map(|it| Choice::of(it, names::CONNECTORS));
        /// Its laser's wavelength.
        wavelength: f64 ["nm"], Configuration + Redundant = from(module, |it| it.wavelength.clone());
        /// The length of a cable that is fixed to it.
        length: f64 ["m"], Configuration + Redundant = from(module, |it| it.length.clone());
        /// Under CMIS: `ready`, `low power`, `powering up`, `powering down` or `fault`.
        state: Choice as names::STATES, State = from(module, |it| known(it.state.clone()?, &[0])).map(|it| Choice::of(it, names::STATES));
        /// Its temperature.
        temperature: f64 ["°C"], State + Drifts = from(module, |it| it.temperature.clone());
        /// Its supply's voltage.
        voltage: f64 ["V"], State + Drifts = from(module, |it| it.voltage.clone());
        /// Its high alarm for temperature.
        temperature_high_alarm: f64 ["°C"], Configuration + Redundant = from(module, |it| Ok(it.limits.temperature.clone()?[0]));
        /// Its low alarm for temperature.
        temperature_low_alarm: f64 ["°C"], Configuration + Redundant = from(module, |it| Ok(it.limits.temperature.clone()?[1]));
        /// Its high warning for temperature.
        temperature_high_warning: f64 ["°C"], Configuration + Redundant = from(module, |it| Ok(it.limits.temperature.clone()?[2]));
        /// Its low warning for temperature.
        temperature_low_warning: f64 ["°C"], Configuration + Redundant = from(module, |it| Ok(it.limits.temperature.clone()?[3]));
        /// Its high alarm for voltage.
        voltage_high_alarm: f64 ["V"], Configuration + Redundant = from(module, |it| Ok(it.limits.voltage.clone()?[0]));
        /// Its low alarm for voltage.
        voltage_low_alarm: f64 ["V"], Configuration + Redundant = from(module, |it| Ok(it.limits.voltage.clone()?[1]));
        /// Its high warning for voltage.
        voltage_high_warning: f64 ["V"], Configuration + Redundant = from(module, |it| Ok(it.limits.voltage.clone()?[2]));
        /// Its low warning for voltage.
        voltage_low_warning: f64 ["V"], Configuration + Redundant = from(module, |it| Ok(it.limits.voltage.clone()?[3]));
        /// Its high alarm for a lane's received power.
        rx_power_high_alarm: f64 ["mW"], Configuration + Redundant = from(module, |it| Ok(it.limits.rx_power.clone()?[0]));
        /// Its low alarm for a lane's received power.
        rx_power_low_alarm: f64 ["mW"], Configuration + Redundant = from(module, |it| Ok(it.limits.rx_power.clone()?[1]));
        /// Its high warning for a lane's received power.
        rx_power_high_warning: f64 ["mW"], Configuration + Redundant = from(module, |it| Ok(it.limits.rx_power.clone()?[2]));
        /// Its low warning for a lane's received power.
        rx_power_low_warning: f64 ["mW"], Configuration + Redundant = from(module, |it| Ok(it.limits.rx_power.clone()?[3]));
        /// Its high alarm for a lane's transmitted power.
        tx_power_high_alarm: f64 ["mW"], Configuration + Redundant = from(module, |it| Ok(it.limits.tx_power.clone()?[0]));
        /// Its low alarm for a lane's transmitted power.
        tx_power_low_alarm: f64 ["mW"], Configuration + Redundant = from(module, |it| Ok(it.limits.tx_power.clone()?[1]));
        /// Its high warning for a lane's transmitted power.
        tx_power_high_warning: f64 ["mW"], Configuration + Redundant = from(module, |it| Ok(it.limits.tx_power.clone()?[2]));
        /// Its low warning for a lane's transmitted power.
        tx_power_low_warning: f64 ["mW"], Configuration + Redundant = from(module, |it| Ok(it.limits.tx_power.clone()?[3]));
        /// Its high alarm for a laser's current.
        bias_high_alarm: f64 ["mA"], Configuration + Redundant = from(module, |it| Ok(it.limits.bias.clone()?[0]));
        /// Its low alarm for a laser's current.
        bias_low_alarm: f64 ["mA"], Configuration + Redundant = from(module, |it| Ok(it.limits.bias.clone()?[1]));
        /// Its high warning for a laser's current.
        bias_high_warning: f64 ["mA"], Configuration + Redundant = from(module, |it| Ok(it.limits.bias.clone()?[2]));
        /// Its low warning for a laser's current.
        bias_low_warning: f64 ["mA"], Configuration + Redundant = from(module, |it| Ok(it.limits.bias.clone()?[3]));
    }
}

kind! {
    /// One lane of the module of a `netdev`. Copper has none.
    LANE = "cable-lane", since "1.1", fn lane(device: &Device, lane: &Lane) {
        /// The interface's name.
        interface: String, Configuration + Drifts = Ok(device.name.clone());
        /// Its number, from 1.
        number: u64, Configuration + Drifts = Ok(lane.number);
        /// The light that it receives.
        rx_power: f64 ["mW"], State + Drifts = lane.rx_power.clone();
        /// The light that it sends.
        tx_power: f64 ["mW"], State + Drifts = lane.tx_power.clone();
        /// Its laser's current.
        bias: f64 ["mA"], State + Drifts = lane.bias.clone();
        /// Whether the host has turned its laser off.
        is_disabled: bool, State + Drifts = lane.is_disabled.clone();
    }
}

fn from<T>(module: &Reading<Module>, read: impl FnOnce(&Module) -> Reading<T>) -> Reading<T> {
    read(module.as_ref().map_err(Clone::clone)?)
}
