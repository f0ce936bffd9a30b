//! The fields of one object that `fleet` compares.

use std::hash::{Hash, Hasher};

use super::objects::{Field, Meaning};

/// A fleet has millions of fields, so the text of one object's shares an allocation.
#[derive(Default, PartialEq, Eq)]
pub struct State {
    text: String,
    fields: Vec<Span>,
}

#[derive(PartialEq, Eq)]
struct Span {
    key_bytes: usize,
    json_bytes: usize,
    meaning: Meaning,
}

impl State {
    pub fn push(&mut self, Field { key, json, meaning }: Field) {
        self.text.extend([key, json]);
        self.fields.push(Span { key_bytes: key.len(), json_bytes: json.len(), meaning });
    }

    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    pub fn fields(&self) -> impl Iterator<Item = Field<'_>> {
        let mut rest = self.text.as_str();
        self.fields.iter().map(move |&Span { key_bytes, json_bytes, meaning }| {
            let (key, json);
            (key, rest) = rest.split_at(key_bytes);
            (json, rest) = rest.split_at(json_bytes);
            Field { key, json, meaning }
        })
    }
}

/// States with the same text hardly ever differ.
impl Hash for State {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.text.hash(hasher);
    }
}
