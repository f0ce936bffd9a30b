//! Writing, finding, signing and confining plugins.

pub mod authoring;
pub mod bundle_files;
pub mod bundles;
pub mod checks;
pub mod dropped_bundles;
pub mod examples;
pub mod folders;
pub mod hostile;
pub mod limits;
pub mod other_languages;
pub mod reads;
pub mod roles;
pub mod site_policy;

pub const MODULES: &[&[crate::Case]] = &[
    limits::CASES,
    other_languages::CASES,
    authoring::CASES,
    bundles::CASES,
    bundle_files::CASES,
    checks::CASES,
    reads::CASES,
    site_policy::CASES,
    folders::CASES,
    dropped_bundles::CASES,
    roles::CASES,
    examples::CASES,
    hostile::CASES,
];
