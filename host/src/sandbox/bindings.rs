//! The WIT package in Rust, and the conversion of the inventory into it.

use self::probe_host::api::types as wit;
use crate::model::{Absence, Answer, Attribute, Cause, Class, Object, Reason, Value};

wasmtime::component::bindgen!({
    world: "report",
    imports: { default: trappable },
});

pub mod formatter {
    wasmtime::component::bindgen!({
        world: "formatter",
        imports: { default: trappable },
        with: { "probe-host:api/log": super::probe_host::api::log },
    });
}

impl From<Answer> for wit::Answer {
    fn from(answer: Answer) -> Self {
        Self {
            objects: answer.objects.into_iter().map(Into::into).collect(),
            fault: (answer.fault)
                .map(|fault| wit::Fault { cause: fault.cause.into(), message: fault.to_string() }),
        }
    }
}

impl From<Object> for wit::Object {
    fn from(object: Object) -> Self {
        Self {
            id: object.id,
            kind: object.kind.into(),
            parent: object.parent,
            attributes: object.attributes.into_iter().map(Into::into).collect(),
        }
    }
}

impl From<Attribute> for wit::Attribute {
    fn from(attribute: Attribute) -> Self {
        let absence =
            |Absence { reason, detail }| wit::Absence { reason: Reason::into(reason), detail };
        Self {
            key: attribute.key.into(),
            value: attribute.value.map(Into::into).map_err(absence),
            class: attribute.class.into(),
            unit: attribute.unit.map(Into::into),
        }
    }
}

impl From<Value> for wit::Value {
    fn from(value: Value) -> Self {
        match value {
            Value::Flag(flag) => Self::Flag(flag),
            Value::Unsigned(number) => Self::Unsigned(number),
            Value::Signed(number) => Self::Signed(number),
            Value::Real(number) => Self::Real(number),
            Value::Text(text) => Self::Text(text),
            Value::Bytes(bytes) => Self::Bytes(bytes),
            Value::Choice(it) => Self::Choice(wit::Choice { number: it.number, name: it.name }),
            Value::BitSet(it) => Self::BitSet(wit::BitSet { bits: it.bits, names: it.names }),
            Value::Texts(texts) => Self::Texts(texts),
            Value::Numbers(numbers) => Self::Numbers(numbers),
        }
    }
}

macro_rules! same_cases {
    ($name:ident: $($case:ident),*) => {
        impl From<$name> for wit::$name {
            fn from(case: $name) -> Self {
                match case {
                    $($name::$case => Self::$case,)*
                }
            }
        }
    };
}

same_cases!(Class: Identity, Configuration, State, Counter);
same_cases!(Reason: Unsupported, Unknown, Denied, Failed, Malformed);
same_cases!(Cause: NoLibrary, Unsupported, NoDriver, Denied, Failed, Crashed, TimedOut, Off, NotCaptured);
