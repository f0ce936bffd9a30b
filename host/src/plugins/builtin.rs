//! The plugins embedded in the binary. They have no rights that others lack.
#![expect(unsafe_code)]

pub struct Builtin {
    pub name: &'static str,
    pub wasm: &'static [u8],
    /// Whether it wins over an installed plugin of its name.
    pub comes_first: bool,
    /// Private, so that nobody else can make a built-in of code that the host would trust.
    native: &'static [u8],
}

impl Builtin {
    /// `wasm`, as the build script compiled it. It lies among the binary's own code, and so can run where it is.
    pub fn native(&self) -> &'static [u8] {
        self.native
    }
}

/// Compiled code may address by pages.
#[repr(C, align(4096))]
struct Paged<Bytes>(Bytes);

macro_rules! as_code {
    ($file:literal) => {{
        // SAFETY: the section is only read and run, and so are these bytes.
        #[unsafe(link_section = ".text.builtins")]
        static CODE: Paged<[u8; include_bytes!($file).len()]> = Paged(*include_bytes!($file));
        &CODE.0
    }};
}

pub static BUILTINS: &[Builtin] = include!(concat!(env!("OUT_DIR"), "/builtins.rs"));
