//! A value that a profile asks for: exact, a range, a pattern, or a list of those.

use std::{cmp::Ordering, fmt};

use probe_host_sdk::{Value, versions::Range};
use regex_lite::Regex;
use serde::{Deserialize, Serialize, Serializer};
use toml::Value as Toml;

use crate::units::Measure;

#[derive(Clone, Deserialize)]
#[serde(try_from = "Toml")]
pub struct Wanted {
    written: Toml,
    /// A value need meet only one.
    choices: Vec<Choice>,
}

#[derive(Clone)]
enum Choice {
    Flag(bool),
    /// TOML has already read 6.10 as 6.1, so this is no version.
    Real(f64),
    Exact(String),
    Range(Range),
    Pattern(Regex),
}

#[derive(Clone, Copy)]
enum Number {
    Whole(i128),
    Real(f64),
}

impl TryFrom<Toml> for Wanted {
    type Error = String;

    fn try_from(written: Toml) -> Result<Self, String> {
        let choice = |value: &Toml| {
            match value {
            Toml::Boolean(flag) => Ok(Choice::Flag(*flag)),
            Toml::Integer(number) => Ok(Choice::Exact(number.to_string())),
            Toml::Float(number) => Ok(Choice::Real(*number)),
            Toml::String(text) if Range::is_meant_by(text) => Range::parse(&with_units_joined(text)).map(Choice::Range),
            Toml::String(text) => Ok(Choice::Exact(text.trim().into())),
            Toml::Table(table) if let (Some(Toml::String(pattern)), 1) = (table.get("matches"), table.len()) => {
                Regex::new(pattern).map(Choice::Pattern).map_err(|why| format!("{pattern:?} is not a regular expression: {why}"))
            }
            _ => Err("expected text, a number, true or false, { matches = 'PATTERN' }, or a list of those".into()),
        }
        };
        let choices = match &written {
            Toml::Array(items) if items.is_empty() => Err("an empty list allows no value".into()),
            Toml::Array(items) => items.iter().map(choice).collect(),
            one => choice(one).map(|it| vec![it]),
        };
        Ok(Self { choices: choices?, written })
    }
}

/// In a range, a space ends a bound.
fn with_units_joined(range: &str) -> String {
    let mut joined = String::new();
    for word in range.split_whitespace() {
        let is_a_unit = joined.ends_with(|it: char| it.is_ascii_digit())
            && word.starts_with(|it: char| it.is_alphabetic() || "%°".contains(it));
        joined.extend([if is_a_unit || joined.is_empty() { "" } else { " " }, word]);
    }
    joined
}

impl Wanted {
    /// The texts that it asks for by their very letters.
    pub fn names(&self) -> Vec<&str> {
        self.choices
            .iter()
            .filter_map(|it| if let Choice::Exact(name) = it { Some(&**name) } else { None })
            .collect()
    }

    pub fn has_only_names(&self) -> bool {
        self.names().len() == self.choices.len()
    }

    pub fn exactly(text: String) -> Self {
        Self { choices: vec![Choice::Exact(text.clone())], written: text.into() }
    }

    /// Whether a key of this type could ever meet it. The error says what to write instead.
    pub fn check_type(&self, type_name: &str, measure: Measure) -> Result<(), String> {
        let a_number = format!("is a number; its units are {}", measure.units());
        let is_number = |choice: &Choice| choice.has_number(Number::Whole(0), measure).is_some();
        let mistake = |choice: &Choice| match (type_name, choice) {
            ("flag", Choice::Flag(_)) => None,
            ("flag", _) => Some("is true or false, with no quotes"),
            ("unsigned" | "signed" | "real" | "numbers", it) if !is_number(it) => Some(&*a_number),
            ("text" | "texts", Choice::Real(_)) => {
                Some("is text, so write it in quotes: without them 6.10 is 6.1")
            }
            ("text" | "texts" | "choice" | "bit-set", Choice::Flag(_)) => {
                Some("is text, so write it in quotes")
            }
            ("bytes", _) => Some("is raw bytes, which cannot be expected"),
            _ => None,
        };
        self.choices.iter().find_map(mistake).map_or(Ok(()), |why| Err(why.into()))
    }

    /// `None` if the two cannot be compared. Of a list or a set, one member must meet it.
    pub fn is_met_by(&self, value: &Value, measure: Measure) -> Option<bool> {
        any(self.choices.iter().map(|choice| choice.has(value, measure)))
    }

    pub fn has_text(&self, text: &str) -> Option<bool> {
        any(self.choices.iter().map(|choice| choice.has_text(text)))
    }

    pub fn has_count(&self, count: usize) -> bool {
        self.is_met_by(&Value::Unsigned(count as u64), Measure::default()) == Some(true)
    }
}

/// True if one is. Else not known if one is not.
fn any(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let answers = Vec::from_iter(answers);
    let is_met = answers.contains(&Some(true));
    (is_met || !answers.contains(&None)).then_some(is_met)
}

impl Choice {
    fn has(&self, value: &Value, measure: Measure) -> Option<bool> {
        let whole = |number: u64| self.has_number(Number::Whole(number.into()), measure);
        let among = |texts: &[String]| any(texts.iter().map(|text| self.has_text(text)));
        match value {
            Value::Flag(flag) => {
                if let Self::Flag(wanted) = self {
                    Some(wanted == flag)
                } else {
                    None
                }
            }
            Value::Unsigned(number) => whole(*number),
            Value::Signed(number) => self.has_number(Number::Whole((*number).into()), measure),
            Value::Real(number) => self.has_number(Number::Real(*number), measure),
            Value::Text(text) => self.has_text(text),
            Value::Choice(choice) => {
                whole(choice.number).or_else(|| self.has_text(&choice.label()))
            }
            Value::BitSet(set) => whole(set.bits).or_else(|| among(&set.names)),
            Value::Texts(texts) => among(texts),
            Value::Numbers(numbers) => any(numbers.iter().copied().map(whole)),
            Value::Bytes(_) => None,
        }
    }

    fn has_text(&self, text: &str) -> Option<bool> {
        match self {
            Self::Exact(wanted) => Some(wanted.eq_ignore_ascii_case(text.trim())),
            Self::Range(range) => range.contains(text),
            Self::Pattern(pattern) => Some(pattern.is_match(text)),
            Self::Flag(_) | Self::Real(_) => None,
        }
    }

    fn has_number(&self, number: Number, measure: Measure) -> Option<bool> {
        match self {
            Self::Exact(text) => number.beside(Number::parse(text, measure)?).map(Ordering::is_eq),
            Self::Real(wanted) => number.beside(Number::Real(*wanted)).map(Ordering::is_eq),
            Self::Range(range) => {
                range.holds(|bound| number.beside(Number::parse(bound, measure)?))
            }
            Self::Flag(_) | Self::Pattern(_) => None,
        }
    }
}

impl Number {
    fn parse(text: &str, measure: Measure) -> Option<Self> {
        let whole = text
            .strip_prefix("0x")
            .map_or_else(|| text.parse(), |digits| i128::from_str_radix(digits, 16));
        whole
            .map(Self::Whole)
            .or_else(|_| text.parse().map(Self::Real))
            .ok()
            .or_else(|| measure.amount(text).map(Self::Real))
    }

    fn beside(self, other: Self) -> Option<Ordering> {
        let real = |number| match number {
            Self::Whole(whole) => whole as f64,
            Self::Real(real) => real,
        };
        match (self, other) {
            (Self::Whole(one), Self::Whole(other)) => Some(one.cmp(&other)),
            _ => real(self).partial_cmp(&real(other)),
        }
    }
}

impl Wanted {
    /// It matches what it did, and is no longer quoted.
    pub fn withhold(&mut self) {
        self.written = "as in the profile".into();
    }
}

impl fmt::Display for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let shown = |value: &Toml| value.as_str().map_or_else(|| value.to_string(), Into::into);
        match &self.written {
            Toml::Array(items) => {
                f.write_str(&Vec::from_iter(items.iter().map(shown)).join(" or "))
            }
            one => f.write_str(&shown(one)),
        }
    }
}

impl Serialize for Wanted {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.written.serialize(serializer)
    }
}
