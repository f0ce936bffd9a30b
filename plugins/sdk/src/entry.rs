//! The macros that make a crate a plugin.

/// What a report can return on success: `()` for status 0, or a status of its own.
pub trait Status {
    fn status(self) -> u8;
}

impl Status for () {
    fn status(self) -> u8 {
        0
    }
}

impl Status for u8 {
    fn status(self) -> u8 {
        self
    }
}

/// Without this a panic would reach the user as a bare trap.
pub fn show_panics() {
    std::panic::set_hook(Box::new(|panic| crate::output::note(&panic.to_string())));
}

/// Makes this crate a report, with the `plugin.toml` beside its `Cargo.toml` as manifest.
///
/// Takes a `fn() -> Result<(), Failure>`, or a `fn() -> Result<u8, Failure>` that gives the exit status.
#[macro_export]
macro_rules! report {
    ($run:path) => {
        const _: () = {
            struct Plugin;

            impl $crate::bindings::report::exports::probe_host::api::reporter::Guest for Plugin {
                fn run() -> Result<u8, $crate::Failure> {
                    $crate::entry::show_panics();
                    $run().map($crate::entry::Status::status)
                }
            }

            $crate::export_plugin!(report::export_report, Plugin);
        };
    };
}

/// Makes this crate a formatter, with the `plugin.toml` beside its `Cargo.toml` as manifest.
///
/// Takes a `fn(&str) -> Result<String, impl Display>` from the document's JSON to its new form.
#[macro_export]
macro_rules! formatter {
    ($render:path) => {
        const _: () = {
            struct Plugin;

            impl $crate::bindings::formatter::exports::probe_host::api::renderer::Guest for Plugin {
                fn render(document: String) -> Result<String, String> {
                    $crate::entry::show_panics();
                    $render(&document).map_err(|error| error.to_string())
                }
            }

            $crate::export_plugin!(formatter::export_formatter, Plugin);
        };
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! export_plugin {
    ($world:ident::$export:ident, $plugin:ident) => {
        // A native linker refuses the exports' names, and native tests need none.
        #[cfg(not(target_arch = "wasm32"))]
        let _ = $plugin;

        #[cfg(target_arch = "wasm32")]
        const _: () = {
    $crate::bindings::$world::$export!($plugin with_types_in $crate::bindings::$world);

            const TOML: &[u8] = include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/plugin.toml"));
            #[unsafe(link_section = "probe-host.manifest")]
            static MANIFEST: [u8; TOML.len()] = *TOML.first_chunk().unwrap();
        };
    };
}
