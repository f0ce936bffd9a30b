//! The types that a [`Key`](crate::Key) can have.

use crate::Value;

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

impl crate::Choice {
    /// Its name, or its number if it has none.
    pub fn label(&self) -> String {
        self.name.clone().unwrap_or_else(|| self.number.to_string())
    }
}

impl crate::BitSet {
    /// Its names, followed by the whole number if some bit has no name.
    pub fn labels(&self) -> Vec<String> {
        let number = crate::bits::number_if_unnamed(self.bits, self.names.len());
        self.names.iter().cloned().chain(number).collect()
    }
}

/// The value that all have. `None` if two differ, or there is none.
pub fn agreed<T: PartialEq>(mut values: impl Iterator<Item = T>) -> Option<T> {
    let first = values.next()?;
    values.all(|value| value == first).then_some(first)
}
