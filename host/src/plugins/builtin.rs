//! The plugins embedded in the binary. They have no rights that others lack.

pub struct Builtin {
    pub name: &'static str,
    pub wasm: &'static [u8],
    /// `wasm`, as the build script compiled it.
    pub native: &'static [u8],
}

pub static BUILTINS: &[Builtin] = include!(concat!(env!("OUT_DIR"), "/builtins.rs"));
