//! The catalogue: every kind of object, with all that the host knows of each of its keys.
//!
//! Its rows stand beside the sources, in `kind!` tables. The SDK's keys and `docs/catalogue.md`
//! are generated from them.

use super::{Attribute, Class, Names, Object, Reading, Traits, Value};

#[derive(Debug)]
pub struct Kind {
    pub name: &'static str,
    pub description: &'static str,
    /// The release that added it, if that is not 1.0. An earlier release's snapshot lacks it, which is no fault.
    pub since: Option<&'static str>,
    /// How `diff` and `fleet` name an object: by the first of these that it has the values for.
    /// `{}` is its parent's name, and `{key}` its attribute. With none, it goes by its id.
    pub names: &'static [&'static str],
    pub rows: &'static [Row],
    /// Of the keys that a driver adds, those that we know something about.
    pub driver_rows: &'static [Row],
}

impl Kind {
    pub fn object(&self, id: String, parent: Option<&str>, attributes: Vec<Attribute>) -> Object {
        Object { id, kind: self.name.into(), parent: parent.map(Into::into), attributes }
    }

    /// An object of a kind that occurs once for each parent.
    pub fn detail_of(&self, parent: &str, attributes: Vec<Attribute>) -> Object {
        self.object(format!("{parent}/{}", self.name), Some(parent), attributes)
    }

    pub fn all_rows(&self) -> impl Iterator<Item = &'static Row> + use<> {
        self.rows.iter().chain(self.driver_rows)
    }

    /// Whether a driver adds keys that have no row, such as counters.
    pub fn has_other_keys(&self) -> bool {
        self.rows.is_empty() || !self.driver_rows.is_empty()
    }

    pub fn row(&self, key: &str) -> Option<&'static Row> {
        self.all_rows().find(|row| row.key == key)
    }

    /// For a constant: a key that the kind lacks does not compile.
    pub const fn key(&self, key: &'static str) -> &'static str {
        assert!(self.has_key(key.as_bytes()), "the kind has no such key");
        key
    }

    /// Likewise, a name with such a key does not compile.
    pub const fn checked(self) -> Self {
        let mut names = self.names;
        while let [name, other_names @ ..] = names {
            let (name, mut start, mut index) = (name.as_bytes(), 0, 0);
            while index < name.len() {
                if name[index] == b'{' {
                    start = index + 1;
                } else if name[index] == b'}' && index > start {
                    let key = name.split_at(index).0.split_at(start).1;
                    assert!(self.has_key(key), "a name has a key that the kind lacks");
                }
                index += 1;
            }
            names = other_names;
        }
        self
    }

    const fn has_key(&self, key: &[u8]) -> bool {
        let mut rows = self.rows;
        while let [row, other_rows @ ..] = rows {
            if are_equal(row.key.as_bytes(), key) {
                return true;
            }
            rows = other_rows;
        }
        false
    }
}

/// `==` cannot be used in a constant.
const fn are_equal(one: &[u8], other: &[u8]) -> bool {
    match (one, other) {
        ([first, one @ ..], [second, other @ ..]) => *first == *second && are_equal(one, other),
        _ => one.is_empty() && other.is_empty(),
    }
}

#[derive(Debug)]
pub struct Row {
    pub key: &'static str,
    pub type_name: &'static str,
    pub unit: Option<&'static str>,
    pub class: Class,
    pub traits: Traits,
    pub description: &'static str,
    /// The values that rules go by. The SDK has a constant for each.
    pub states: fn() -> Vec<&'static str>,
}

/// A table with the names of a key's states.
pub trait States {
    fn names(&self) -> Vec<&'static str>;
}

impl States for Names {
    fn names(&self) -> Vec<&'static str> {
        self.iter().map(|(_, name)| *name).collect()
    }
}

impl States for [&'static str] {
    fn names(&self) -> Vec<&'static str> {
        self.into()
    }
}

impl Row {
    /// As the WIT spells it.
    pub fn wit_type(&self) -> String {
        self.type_name.replace("BitSet", "bit-set").to_lowercase()
    }

    pub fn attribute(&self, value: Reading<Value>) -> Attribute {
        Attribute {
            key: self.key.into(),
            value,
            class: self.class,
            unit: self.unit.map(Into::into),
            traits: self.traits,
        }
    }
}

/// Declares a [`Kind`] and the function that reads its attributes, one row for each:
///
/// ```text
/// /// Description.
/// KIND = "kind", since "1.1", named ["{key}"], fn read(parameters) {
///     /// Description.
///     key: Type ["unit"] as STATES, Class + Trait + Serial(rank) = expression that gives a Reading<Type>;
/// } and drivers {
///     /// Description.
///     "key": Type, Class + Trait;
/// }
/// ```
///
/// `since`, `named`, units, [states](States), [traits](super::Trait) and the drivers' rows are optional.
macro_rules! kind {
    (
        $(#[doc = $description:literal])+
        $kind:ident = $name:literal $(, since $since:literal)?;
    ) => {
        $crate::model::kind!(@kind $kind, $name, [$($description)+], [$($since)?], [], &[], &[]);
    };
    (
        $(#[doc = $description:literal])+
        $kind:ident = $name:literal, $(since $since:literal,)? $(named [$($names:literal),+],)?
        fn $read:ident($($parameter:ident: $parameter_type:ty),*) {$(
            $(#[doc = $row_description:literal])+
            $key:ident: $type:ty $([$unit:literal])? $(as $states:path)?, $class:ident $(+ $trait:ident $(($rank:literal))?)* = $reading:expr;
        )*} $(and drivers {$(
            $(#[doc = $driver_description:literal])+
            $driver_key:literal: $driver_type:ty, $driver_class:ident $(+ $driver_trait:ident)*;
        )*})?
    ) => {
        $crate::model::kind!(@kind $kind, $name, [$($description)+], [$($since)?], [$($($names),+)?],
            &[$($crate::model::kind!(@row
                stringify!($key), <$type as $crate::model::ValueType>::NAME, [$($unit)?], $class,
                [$($trait $(($rank))?)*], [$($row_description)+] $(, $states)?
            )),*],
            &[$($($crate::model::kind!(@row
                $driver_key, <$driver_type as $crate::model::ValueType>::NAME, [], $driver_class,
                [$($driver_trait)*], [$($driver_description)+]
            )),*)?]
        );

        // Its parameters may be private to the source.
        #[allow(private_interfaces)]
        pub(super) fn $read($($parameter:  $parameter_type),*) -> Vec<$crate::model::Attribute> {
            let values = [$({
                let reading: $crate::model::Reading<$type> = $reading;
                reading.map($crate::model::Value::from)
            },)*];
            $kind.rows.iter().zip(values).map(|(row, value)| row.attribute(value)).collect()
        }
    };
    (@kind $kind:ident, $name:literal, [$($description:literal)+], [$($since:literal)?], $names:tt, $rows:expr, $driver_rows:expr) => {
        $(#[doc = $description])+
        pub static $kind: $crate::model::Kind = $crate::model::Kind {
            name: $name,
            description: concat!($($description),+).trim_ascii(),
            since: $crate::model::kind!(@option $($since)?),
            names: &$names,
            rows: const { $rows },
            driver_rows: const { $driver_rows },
        }
        .checked();
    };
    (@row $key:expr, $type_name:expr, [$($unit:literal)?], $class:ident, [$($trait:ident $(($rank:literal))?)*], [$($description:literal)*] $(, $states:path)?) => {
        $crate::model::Row {
            key: $key,
            type_name: $type_name,
            unit: $crate::model::kind!(@option $($unit)?),
            class: $crate::model::Class::$class,
            traits: $crate::model::kind!(@traits $($trait $(($rank))?)*),
            description: concat!($($description),*).trim_ascii(),
            states: || [Vec::new() $(, $crate::model::States::names($states))?].concat(),
        }
    };
    (@traits) => { $crate::model::Traits::NONE };
    (@traits Serial($rank:literal) $($rest:tt)*) => {
        $crate::model::kind!(@traits $($rest)*).with_serial_rank($rank)
    };
    (@traits $trait:ident $($rest:tt)*) => {
        $crate::model::kind!(@traits $($rest)*).with($crate::model::Trait::$trait)
    };
    (@option) => { None };
    (@option $text:literal) => { Some($text) };
}
pub(crate) use kind;

/// Declares a [`Kind`] whose rows are all read alike, and beside it each row's `Shape`, which has a `type_name`:
///
/// ```text
/// "key" ["unit"], Class + Trait = shape;
/// ```
macro_rules! table {
    (
        $(#[doc = $description:literal])+
        $kind:ident = $name:literal, $(since $since:literal,)? $(named [$($names:literal),+],)?
        const $shapes:ident: $shape_type:ty {$(
            $(#[doc = $row_description:literal])*
            $key:literal $([$unit:literal])?, $class:ident $(+ $trait:ident $(($rank:literal))?)* = $shape:expr;
        )*}
    ) => {
        $crate::model::kind!(@kind $kind, $name, [$($description)+], [$($since)?], [$($($names),+)?],
            &[$($crate::model::kind!(@row
                $key, $shape.type_name(), [$($unit)?], $class, [$($trait $(($rank))?)*], [$($row_description)*]
            )),*],
            &[]
        );

        pub const $shapes: &[$shape_type] = &[$($shape,)*];
    };
}
pub(crate) use table;
