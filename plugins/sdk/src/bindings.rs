//! The WIT package in Rust.

pub mod report {
    wit_bindgen::generate!({
        world: "report",
        pub_export_macro: true,
        export_macro_name: "export_report",
        additional_derives: [PartialEq],
    });
}

pub mod formatter {
    wit_bindgen::generate!({
        world: "formatter",
        pub_export_macro: true,
        export_macro_name: "export_formatter",
    });
}
