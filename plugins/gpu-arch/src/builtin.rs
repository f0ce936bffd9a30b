//! What each processor can do. A test holds every row against LLVM.

use serde::Serialize;

#[derive(Clone, Copy, Serialize)]
pub struct Abilities {
    pub family: &'static str,
    pub wavefront_size: u32,
    /// In bytes, for one workgroup.
    pub lds_size: u32,
    pub supports_xnack: bool,
    pub supports_sramecc: bool,
    /// `MFMA` or `WMMA`.
    pub matrix_instructions: Option<&'static str>,
    /// What those can multiply.
    pub matrix_formats: &'static [&'static str],
    pub sparse_matrices: bool,
    pub dot_products: bool,
}

const GCN_5: Abilities = Abilities {
    family: "GCN 5",
    wavefront_size: 64,
    lds_size: 64 << 10,
    supports_xnack: true,
    supports_sramecc: false,
    matrix_instructions: None,
    matrix_formats: &[],
    sparse_matrices: false,
    dot_products: false,
};
const GCN_5_1: Abilities =
    Abilities { family: "GCN 5.1", supports_sramecc: true, dot_products: true, ..GCN_5 };

const CDNA_1: Abilities = Abilities {
    family: "CDNA 1",
    matrix_instructions: Some("MFMA"),
    matrix_formats: &["f32", "f16", "bf16", "i8"],
    ..GCN_5_1
};
const CDNA_2: Abilities =
    Abilities { family: "CDNA 2", matrix_formats: &["f64", "f32", "f16", "bf16", "i8"], ..CDNA_1 };
const CDNA_3_AND_4: Abilities =
    Abilities { family: "CDNA 3 and 4", sparse_matrices: true, ..CDNA_2 };
const CDNA_3: Abilities = Abilities {
    family: "CDNA 3",
    matrix_formats: &["f64", "f32", "xf32", "f16", "bf16", "i8", "fp8", "bf8"],
    ..CDNA_3_AND_4
};
const CDNA_4: Abilities = Abilities {
    family: "CDNA 4",
    lds_size: 160 << 10,
    matrix_formats: &["f64", "f32", "f16", "bf16", "i8", "fp8", "bf8", "fp6", "bf6", "fp4"],
    ..CDNA_3_AND_4
};

const RDNA_1: Abilities = Abilities { family: "RDNA 1", wavefront_size: 32, ..GCN_5 };
const RDNA_2: Abilities =
    Abilities { family: "RDNA 2", supports_xnack: false, dot_products: true, ..RDNA_1 };
const RDNA_3: Abilities = Abilities {
    family: "RDNA 3",
    matrix_instructions: Some("WMMA"),
    matrix_formats: &["f16", "bf16", "i8", "i4"],
    ..RDNA_2
};
const RDNA_4: Abilities = Abilities {
    family: "RDNA 4",
    matrix_formats: &["f16", "bf16", "i8", "i4", "fp8", "bf8"],
    sparse_matrices: true,
    ..RDNA_3
};
const GFX_12_5: Abilities = Abilities {
    family: "GFX 12.5",
    lds_size: 320 << 10,
    supports_xnack: true,
    supports_sramecc: true,
    matrix_formats: &["f32", "f16", "bf16", "i8", "fp8", "bf8", "fp6", "bf6", "fp4"],
    dot_products: false,
    ..RDNA_4
};

/// A generic target has what all of its processors have.
const TABLE: &[(&[&str], Abilities)] = &[
    (&["gfx900", "gfx902", "gfx904", "gfx909", "gfx90c", "gfx9-generic"], GCN_5),
    (&["gfx906"], GCN_5_1),
    (&["gfx908"], CDNA_1),
    (&["gfx90a"], CDNA_2),
    (&["gfx942"], CDNA_3),
    (&["gfx950"], CDNA_4),
    (&["gfx9-4-generic"], CDNA_3_AND_4),
    (&["gfx1010", "gfx1013", "gfx10-1-generic"], RDNA_1),
    (&["gfx1011", "gfx1012"], Abilities { dot_products: true, ..RDNA_1 }),
    (
        &[
            "gfx1030",
            "gfx1031",
            "gfx1032",
            "gfx1033",
            "gfx1034",
            "gfx1035",
            "gfx1036",
            "gfx10-3-generic",
        ],
        RDNA_2,
    ),
    (&["gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx11-generic"], RDNA_3),
    (&["gfx1150", "gfx1151", "gfx1152", "gfx1153"], Abilities { family: "RDNA 3.5", ..RDNA_3 }),
    (&["gfx1200", "gfx1201", "gfx12-generic"], RDNA_4),
    (&["gfx1250", "gfx1251"], GFX_12_5),
];

pub fn all() -> impl Iterator<Item = (&'static str, &'static Abilities)> {
    TABLE
        .iter()
        .flat_map(|(processors, facts)| processors.iter().map(move |&processor| (processor, facts)))
}
