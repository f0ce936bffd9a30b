//! The WIT package in Rust.

use report::probe_host::api::types;

use crate::{Answer, Attribute, Object};

pub mod report {
    wit_bindgen::generate!({
        world: "report",
        pub_export_macro: true,
        export_macro_name: "export_report",
        additional_derives: [PartialEq],
        with: {
            "probe-host:api/types@1.0.0/choice": probe_host_model::Choice,
            "probe-host:api/types@1.0.0/bit-set": probe_host_model::BitSet,
            "probe-host:api/types@1.0.0/value": probe_host_model::Value,
            "probe-host:api/types@1.0.0/reason": probe_host_model::Reason,
            "probe-host:api/types@1.0.0/absence": probe_host_model::Absence,
            "probe-host:api/types@1.0.0/class": probe_host_model::Class,
            "probe-host:api/types@1.0.0/cause": probe_host_model::Cause,
            "probe-host:api/output@1.0.0/status": probe_host_model::finding::Status,
            "probe-host:api/findings@1.0.0/coded-finding": probe_host_model::finding::Finding,
            "probe-host:api/findings@1.0.0/device-id": probe_host_model::finding::DeviceId,
            "probe-host:api/findings@1.0.0/finding-id": probe_host_model::finding::FindingId,
        },
    });
}

pub mod formatter {
    wit_bindgen::generate!({
        world: "formatter",
        pub_export_macro: true,
        export_macro_name: "export_formatter",
    });
}

/// What an import returns for a question.
#[cfg(target_arch = "wasm32")]
pub(crate) type Reply = types::Answer;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) type Reply = Answer;

impl From<types::Answer> for Answer {
    fn from(types::Answer { objects, fault }: types::Answer) -> Self {
        let attribute = |types::Attribute { key, value, class, unit }| Attribute {
            unit: unit.map(Into::into),
            ..Attribute::uncatalogued(key, class, value)
        };
        let object = |types::Object { id, kind, parent, attributes }| {
            let attributes = attributes.into_iter().map(attribute).collect();
            Object { id, kind: kind.into(), parent, attributes }
        };
        Self { objects: objects.into_iter().map(object).collect(), fault }
    }
}
