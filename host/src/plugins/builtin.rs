//! The plugins embedded in the binary. They have no rights that others lack.
#![expect(unsafe_code)]

const OF_RELEASE_1_0: [&str; 14] = [
    "agent-info",
    "csv",
    "fabric-info",
    "gpu-arch",
    "gpu-report",
    "health",
    "html",
    "json",
    "markdown",
    "nic-report",
    "prometheus",
    "topology",
    "urinfo",
    "yaml",
];

pub struct Builtin {
    pub name: &'static str,
    pub wasm: &'static [u8],
    /// Private, so that nobody else can make a built-in of code that the host would trust.
    native: &'static [u8],
}

impl Builtin {
    /// Whether it wins over an installed plugin of its name. One that is newer than release 1.0 does not, so that it shadows nobody's.
    pub fn comes_first(&self) -> bool {
        OF_RELEASE_1_0.contains(&self.name)
    }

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
