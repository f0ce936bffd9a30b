//! The WIT package in Rust, and the conversion of the inventory into it.

use probe_host_model::finding::{DeviceId, Finding, FindingId, Status};

use self::probe_host::api::{findings, output, types as wit};
use crate::model::{
    Absence, Answer, Attribute, BitSet, Cause, Choice, Class, Object, Reason, Value,
};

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
        Self {
            key: attribute.key.into(),
            value: attribute.value.map(Into::into).map_err(Into::into),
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
            Value::Choice(it) => Self::Choice(it.into()),
            Value::BitSet(it) => Self::BitSet(it.into()),
            Value::Texts(texts) => Self::Texts(texts),
            Value::Numbers(numbers) => Self::Numbers(numbers),
        }
    }
}

macro_rules! same_cases {
    ($wit:ident::$name:ident: $($case:ident),*) => {
        same_cases!($name => $wit::$name: $($case),*);
        same_cases!($wit::$name => $name: $($case),*);
    };
    ($from:ty => $to:ty: $($case:ident),*) => {
        impl From<$from> for $to {
            fn from(case: $from) -> Self {
                match case {
                    $(<$from>::$case => Self::$case,)*
                }
            }
        }
    };
}

same_cases!(Class => wit::Class: Identity, Configuration, State, Counter);
same_cases!(Reason => wit::Reason: Unsupported, Unknown, Denied, Failed, Malformed);
same_cases!(wit::Cause: NoLibrary, Unsupported, NoDriver, Denied, Failed, Crashed, TimedOut, Off, NotCaptured);
same_cases!(output::Status: Ok, Warn, Fail, Unknown, Skip);

/// Converts a record to its twin, field by field. `each` names a list or an option of other twins.
macro_rules! same_fields {
    ($one:ty, $other:ty: $($fields:tt)*) => {
        same_fields!($one => $other: $($fields)*);
        same_fields!($other => $one: $($fields)*);
    };
    ($from:ty => $to:ty: $($field:ident),* $(; each $list:ident, $option:ident)? $(; or $rest:expr)?) => {
        impl From<$from> for $to {
            fn from(it: $from) -> Self {
                Self {
                    $($field: it.$field.into(),)*
                    $($list: it.$list.into_iter().map(Into::into).collect(), $option: it.$option.map(Into::into),)?
                    $(..$rest)?
                }
            }
        }
    };
}

same_fields!(Choice => wit::Choice: number, name);
same_fields!(BitSet => wit::BitSet: bits, names);
same_fields!(Absence => wit::Absence: reason, detail);
same_fields!(DeviceId, findings::DeviceId: pci_address, serial_number, port);
same_fields!(FindingId, findings::FindingId: check, code, pci_address);
same_fields!(Finding, findings::CodedFinding: check, code, status, subject, pci_addresses, observed, expected, advice; each devices, cause);
same_fields!(Finding => output::Finding: check, status, subject, pci_addresses, observed, expected, advice);
same_fields!(output::Finding => Finding: check, status, subject, pci_addresses, observed, expected, advice; or Self::default());
