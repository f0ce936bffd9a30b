//! The workers' side of `probe-host test`. It has no kinds: a question carries an order.

pub mod copier;
mod payload;
mod stream;
mod wire;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

pub use self::stream::MAX_MESSAGE_BYTES;
use super::{Access, Part, Sink, Source, cuda, hsa, ur};
use crate::model::{Attribute, Cause, Class, Fault, Object, Question, Value};

pub static SOURCE: Source = Source {
    name: "actions",
    library: None,
    takes_hints: false,
    access: Access::OnRequest,
    parts: &[
        Part { kinds: Vec::new, open: hsa::copies::open },
        Part { kinds: Vec::new, open: cuda::open },
        Part { kinds: Vec::new, open: ur::copies::open },
        Part { kinds: Vec::new, open: stream::open },
    ],
};

/// In the order of the parts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Runtime {
    Hsa,
    Cuda,
    Ur,
    Fabric,
}

const ORDER: &str = "order";

#[derive(Serialize, Deserialize)]
pub enum Order {
    ListGpus,
    /// Each end is a GPU's place in that list, or the host.
    Copy {
        source: Option<usize>,
        target: Option<usize>,
        bytes: usize,
        time: Duration,
    },
    Describe {
        port: String,
    },
    /// Makes a new endpoint, and gives its address.
    Listen,
    Stream {
        peer: Vec<u8>,
        is_source: bool,
        bytes: usize,
        time: Duration,
        patience: Duration,
    },
}

impl Order {
    /// A worker is asked no question twice, so each has a number.
    pub fn question(&self, number: usize) -> Question {
        let order = serde_json::to_string(self).expect("an order is plain data");
        Question { hints: vec![(number.to_string(), order)], ..Question::all(ORDER) }
    }

    fn in_question(question: &Question) -> Result<Self, Fault> {
        let order = question.hints.first().and_then(|it| serde_json::from_str(&it.1).ok());
        order.ok_or_else(no_such_order)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Address {
    pub bytes: Vec<u8>,
}

fn no_such_order() -> Fault {
    Cause::Unsupported.because("this worker takes no such order")
}

fn reply(sink: &mut Sink, record: &impl Serialize) {
    sink.object(object_of(ORDER, 0, record));
}

/// The reverse of `ledger::row`.
pub fn object_of(kind: &'static str, number: usize, record: &impl Serialize) -> Object {
    let attribute = |(key, field)| {
        let value = match field {
            Json::String(text) => Value::Text(text),
            Json::Number(it) => {
                it.as_u64().map(Value::Unsigned).or(it.as_f64().map(Value::Real))?
            }
            Json::Array(all) => Value::Numbers(all.iter().filter_map(Json::as_u64).collect()),
            _ => return None,
        };
        Some(Attribute::uncatalogued(key, Class::State, Ok(value)))
    };
    let Ok(Json::Object(fields)) = serde_json::to_value(record) else {
        unreachable!("a record is a struct")
    };
    let attributes = fields.into_iter().filter_map(attribute).collect();
    Object { id: format!("{kind}/{number}"), kind: kind.into(), parent: None, attributes }
}
