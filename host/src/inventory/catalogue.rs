//! The catalogue: every kind of object, with the type, unit, class and meaning of each key.
//!
//! Its rows stand beside the sources, in `kind!` tables. The SDK's keys and `docs/catalogue.md`
//! are generated from them.

use super::{Attribute, Class, Object, Reading, Value};

#[derive(Debug)]
pub struct Kind {
    pub name: &'static str,
    pub description: &'static str,
    pub rows: &'static [Row],
}

impl Kind {
    pub fn object(&self, id: String, parent: Option<&str>, attributes: Vec<Attribute>) -> Object {
        Object { id, kind: self.name.into(), parent: parent.map(Into::into), attributes }
    }

    /// An object of a kind that occurs once for each parent.
    pub fn detail_of(&self, parent: &str, attributes: Vec<Attribute>) -> Object {
        self.object(format!("{parent}/{}", self.name), Some(parent), attributes)
    }
}

#[derive(Debug)]
pub struct Row {
    pub key: &'static str,
    pub type_name: &'static str,
    pub unit: Option<&'static str>,
    pub class: Class,
    pub description: &'static str,
}

impl Row {
    pub fn attribute(&self, value: Reading<Value>) -> Attribute {
        Attribute {
            key: self.key.into(),
            value,
            class: self.class,
            unit: self.unit.map(Into::into),
        }
    }
}

/// Declares a [`Kind`] and the function that reads its attributes, one row for each:
///
/// ```text
/// /// Description.
/// key: Type ["unit"], Class = expression that gives a Reading<Type>;
/// ```
macro_rules! kind {
    (
        $(#[doc = $description:literal])+
        $kind:ident = $name:literal;
    ) => {
        $crate::inventory::kind!(@static $kind, $name, [$($description)+], &[]);
    };
    (
        $(#[doc = $description:literal])+
        $kind:ident = $name:literal, $visibility:vis fn $read:ident($($parameter:ident: $parameter_type:ty),*) {$(
            $(#[doc = $row_description:literal])+
            $key:ident: $type:ty $([$unit:literal])?, $class:ident = $reading:expr;
        )*}
    ) => {
        $crate::inventory::kind!(@static $kind, $name, [$($description)+], &[$(
            $crate::inventory::Row {
                key: stringify!($key),
                type_name: <$type as $crate::inventory::ValueType>::NAME,
                unit: $crate::inventory::kind!(@unit $($unit)?),
                class: $crate::inventory::Class::$class,
                description: concat!($($row_description),+).trim_ascii(),
            },
        )*]);

        $visibility fn $read($($parameter:  $parameter_type),*) -> Vec<$crate::inventory::Attribute> {
            let values = [$({
                let reading: $crate::inventory::Reading<$type> = $reading;
                reading.map($crate::inventory::Value::from)
            },)*];
            $kind.rows.iter().zip(values).map(|(row, value)| row.attribute(value)).collect()
        }
    };
    (@static $kind:ident, $name:literal, [$($description:literal)+], $rows:expr) => {
        $(#[doc = $description])+
        pub static $kind: $crate::inventory::Kind = $crate::inventory::Kind {
            name: $name,
            description: concat!($($description),+).trim_ascii(),
            rows: $rows,
        };
    };
    (@unit) => { None };
    (@unit $unit:literal) => { Some($unit) };
}
pub(crate) use kind;

/// Declares a [`Kind`] whose rows are all read alike, and beside it each row's `Shape`, which has a `type_name`:
///
/// ```text
/// "key" ["unit"], Class = shape;
/// ```
macro_rules! table {
    (
        $(#[doc = $description:literal])+
        $kind:ident = $name:literal, $shapes:ident: $shape_type:ty {$(
            $(#[doc = $row_description:literal])*
            $key:literal $([$unit:literal])?, $class:ident = $shape:expr;
        )*}
    ) => {
        $crate::inventory::kind!(@static $kind, $name, [$($description)+], &[$(
            $crate::inventory::Row {
                key: $key,
                type_name: $shape.type_name(),
                unit: $crate::inventory::kind!(@unit $($unit)?),
                class: $crate::inventory::Class::$class,
                description: concat!($($row_description),*).trim_ascii(),
            },
        )*]);

        pub const $shapes: &[$shape_type] = &[$($shape,)*];
    };
}
pub(crate) use table;
