//! A port's module, and its readings beside the module's own thresholds.

use std::fmt;

use serde::Serialize;

use crate::{
    Key, Object,
    catalogue::{
        cables::{cable_lane, cable_module as module},
        system::netdev,
    },
    nics,
    output::Status,
    text,
    value::Real,
};

/// Why the module of an RDMA device with no network interface is not read.
pub const NEEDS_AN_INTERFACE: &str = "Linux reads a module only through a network interface, and this port has none; use the maker's tool, such as mlxlink";
/// The same for an IPoIB interface.
pub const IPOIB_HAS_NO_MODULE: &str =
    "an IPoIB interface gives no access to the module; use the maker's tool, such as mlxlink";

/// In mW. A lane with no light reads 0, or the least step above it.
const DARK: f64 = 0.0001;

/// What a module measures.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Quantity {
    /// In degrees Celsius.
    Temperature,
    /// In V.
    Voltage,
    /// A lane's received light, in mW.
    RxPower,
    /// Its transmitted light, in mW.
    TxPower,
    /// Its laser's current, in mA.
    Bias,
}

/// A module's own limits for one quantity.
#[derive(Clone, Copy, Debug, Serialize)]
#[expect(missing_docs)]
pub struct Thresholds {
    pub low_alarm: f64,
    pub low_warning: f64,
    pub high_warning: f64,
    pub high_alarm: f64,
}

/// A reading outside its thresholds.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Breach {
    /// `None` for the module as a whole.
    pub lane: Option<u64>,
    /// What was read.
    pub quantity: Quantity,
    /// In the quantity's unit.
    pub value: f64,
    /// The one that it has passed.
    pub threshold: f64,
    /// If not, that is only a warning.
    pub is_alarm: bool,
}

/// The module in one port.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Cable<'a> {
    /// Its `netdev`.
    pub interface: &'a Object,
    /// Its `cable-module`.
    pub module: &'a Object,
    /// Its `cable-lane` objects.
    pub lanes: &'a [Object],
}

impl<'a> Cable<'a> {
    /// `None` for an empty cage, or a module that could not be read.
    pub fn of(
        interface: &'a Object,
        module: Option<&'a Object>,
        lanes: &'a [Object],
    ) -> Option<Self> {
        Some(Self {
            interface,
            module: module.filter(|it| it.get(module::IDENTIFIER).is_some())?,
            lanes,
        })
    }

    /// What its label says, by which it can be found in a rack.
    pub fn name(&self) -> String {
        let words = [module::VENDOR, module::PART_NUMBER]
            .into_iter()
            .filter_map(|key| self.module.get(key));
        let serial = self.module.get(module::SERIAL_NUMBER).map(|it| format!("serial {it}"));
        text::one_line(&Vec::from_iter(words.chain(serial.as_deref())).join(" ")).into()
    }

    /// As the module has them. Some leave them at 0.
    pub fn thresholds(&self, quantity: Quantity) -> Option<Thresholds> {
        let name = quantity.key_name();
        let value = |end: &str| match self.module.value(&format!("{name}_{end}"))? {
            crate::Value::Real(value) => Some(*value),
            _ => None,
        };
        Some(Thresholds {
            low_alarm: value("low_alarm")?,
            low_warning: value("low_warning")?,
            high_warning: value("high_warning")?,
            high_alarm: value("high_alarm")?,
        })
    }

    /// Whether a lane should have light. One that is off, or that the link does not need, is not in use.
    pub fn uses(&self, lane: &Object) -> bool {
        let state = self.module.get(module::STATE).map(|it| it.label());
        let is_asleep =
            state.is_some_and(|it| it != module::state::READY && it != module::state::FAULT);
        let is_set_down = self.interface.get(netdev::ADMIN_UP) == Some(false);
        let is_off = lane.get(cable_lane::IS_DISABLED) == Some(true)
            || is_dark(lane, cable_lane::TX_POWER)
                && lane.get(cable_lane::BIAS).is_none_or(|it| it == 0.0);
        let is_spare =
            is_dark(lane, cable_lane::RX_POWER) && (is_off || is_set_down || self.is_split());
        !(is_asleep
            || is_spare
            || lane.get(cable_lane::IS_DISABLED) == Some(true)
            || is_off && is_set_down)
    }

    /// The module's own first, and then those of the lanes in use.
    pub fn breaches(&self) -> Vec<Breach> {
        let own =
            [(Quantity::Temperature, module::TEMPERATURE), (Quantity::Voltage, module::VOLTAGE)];
        // A module that measures nothing reads 0.
        let own = own
            .into_iter()
            .map(|(quantity, key)| (None, quantity, self.module.get(key).filter(|&it| it != 0.0)));
        let of_lanes = self.lanes.iter().filter(|lane| self.uses(lane)).flat_map(|lane| {
            [
                (Quantity::RxPower, cable_lane::RX_POWER),
                (Quantity::TxPower, cable_lane::TX_POWER),
                (Quantity::Bias, cable_lane::BIAS),
            ]
            .map(|(quantity, key)| (lane.get(cable_lane::NUMBER), quantity, lane.get(key)))
        });
        let breach = |(lane, quantity, value): (_, _, Option<f64>)| {
            let (threshold, is_alarm) = self.thresholds(quantity)?.passed_by(value?)?;
            Some(Breach { lane, quantity, value: value?, threshold, is_alarm })
        };
        own.chain(of_lanes).filter_map(breach).collect()
    }

    /// A link that is up on a half or a quarter of the lanes, as with a breakout cable, needs no others.
    fn is_split(&self) -> bool {
        let lit = Vec::from_iter(
            (0..self.lanes.len()).filter(|&it| !is_dark(&self.lanes[it], cable_lane::RX_POWER)),
        );
        let (Some(first), Some(last)) = (lit.first(), lit.last()) else { return false };
        let is_a_block =
            lit.len().is_power_of_two() && first % lit.len() == 0 && last - first + 1 == lit.len();
        is_a_block && nics::has_link(self.interface) == Some(true)
    }
}

fn is_dark(lane: &Object, key: Key<Real>) -> bool {
    lane.get(key).is_none_or(|it| it <= DARK)
}

impl Thresholds {
    /// Also whether that is an alarm. A pair that leaves no room between its two is not set.
    fn passed_by(self, value: f64) -> Option<(f64, bool)> {
        let pairs =
            [(self.low_alarm, self.high_alarm, true), (self.low_warning, self.high_warning, false)];
        let mut pairs = pairs.into_iter().filter(|(low, high, _)| low < high);
        let (low, high, is_alarm) = pairs.find(|(low, high, _)| value < *low || value > *high)?;
        Some((if value < low { low } else { high }, is_alarm))
    }
}

impl Quantity {
    /// A value with its unit. Light is in dBm, as data sheets have it.
    pub fn shown(self, value: f64) -> String {
        match self {
            Self::Temperature => format!("{value:.1} C"),
            Self::Voltage => format!("{value:.2} V"),
            Self::Bias => format!("{value:.1} mA"),
            Self::RxPower | Self::TxPower if value <= DARK => "no light".into(),
            Self::RxPower | Self::TxPower => format!("{:.2} dBm", 10.0 * value.log10()),
        }
    }

    fn key_name(self) -> &'static str {
        match self {
            Self::Temperature => "temperature",
            Self::Voltage => "voltage",
            Self::RxPower => "rx_power",
            Self::TxPower => "tx_power",
            Self::Bias => "bias",
        }
    }
}

impl Breach {
    /// An alarm fails, and a warning warns.
    pub fn status(&self) -> Status {
        if self.is_alarm { Status::Fail } else { Status::Warn }
    }
}

impl fmt::Display for Breach {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (side, level) = (
            if self.value < self.threshold { "below" } else { "above" },
            if self.is_alarm { "alarm" } else { "warning" },
        );
        self.lane.iter().try_for_each(|lane| write!(f, "lane {lane} "))?;
        let [value, threshold] = [self.value, self.threshold].map(|it| self.quantity.shown(it));
        write!(
            f,
            "{}: {value}, {side} its {level} at {threshold}",
            self.quantity.key_name().replace('_', " ")
        )
    }
}
