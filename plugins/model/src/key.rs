//! The keys of attributes, and the types that a key can have.

use std::marker::PhantomData;

use crate::Value;

/// The name of an attribute, with its type.
#[derive(Clone, Copy)]
pub struct Key<T> {
    /// As the catalogue spells it.
    pub name: &'static str,
    value_type: PhantomData<T>,
}

impl<T> Key<T> {
    /// For a key that the catalogue lacks, such as the name of a counter.
    pub const fn new(name: &'static str) -> Self {
        Self { name, value_type: PhantomData }
    }
}

mod private {
    pub trait Sealed {}
}

/// The WIT's values are frozen, so the types in this module are all that there are.
pub trait Type: private::Sealed {
    /// What [`Object::get`](crate::Object::get) gives for a key of this type.
    type Of<'a>;

    /// `None` for a value of another type.
    fn from_value(value: &Value) -> Option<Self::Of<'_>>;

    /// The reverse.
    fn to_value(value: Self::Of<'_>) -> Value;
}

macro_rules! types {
    ($($name:ident: $of:ty, |$value:ident| $borrow:expr;)*) => {$(
        /// The type of a key whose values are the [`Value`] case of this name.
        #[derive(Clone, Copy)]
        pub enum $name {}

        impl private::Sealed for $name {}

        impl Type for $name {
            type Of<'a> = $of;

            fn from_value(value: &Value) -> Option<Self::Of<'_>> {
                if let Value::$name($value) = value { Some($borrow) } else { None }
            }

            fn to_value(value: Self::Of<'_>) -> Value {
                Value::$name(value.to_owned())
            }
        }
    )*};
}

types! {
    Flag: bool, |flag| *flag;
    Unsigned: u64, |number| *number;
    Signed: i64, |number| *number;
    Real: f64, |number| *number;
    Text: &'a str, |text| text;
    Bytes: &'a [u8], |bytes| bytes;
    Choice: &'a crate::Choice, |choice| choice;
    BitSet: &'a crate::BitSet, |set| set;
    Texts: &'a [String], |texts| texts;
    Numbers: &'a [u64], |numbers| numbers;
}

/// The value that all have. `None` if two differ, or there is none.
pub fn agreed<T: PartialEq>(mut values: impl Iterator<Item = T>) -> Option<T> {
    let first = values.next()?;
    values.all(|value| value == first).then_some(first)
}
