//! The bundles that the host has found.

use crate::{
    model::{BundleRecord, Object, Reading, Reason, kind},
    sources::Settings,
};

kind! {
    /// A [bundle](security.md#bundles) that is installed, or in a plugin folder. A report gets these only if its manifest prefetches the kind.
    BUNDLE = "bundle", since "1.2", named ["bundle {name}"], fn rows(bundle: &BundleRecord) {
        /// Its name.
        name: String, Configuration = Ok(bundle.name.clone());
        /// Its version.
        version: String, Configuration = given(&bundle.version, DAMAGED);
        /// Who made it.
        vendor: String, Configuration = given(&bundle.vendor, DAMAGED);
        /// The SHA-256 of its `bundle.toml`, and so of all that it holds.
        digest: String, Configuration = given(&bundle.digest, DAMAGED);
        /// The fingerprint of the trusted key that has signed it.
        signer: String, Configuration = given(&bundle.key, "no trusted key has signed it");
        /// Whether it may be used.
        is_usable: bool, Configuration = Ok(bundle.refusal.is_none());
        /// Why not.
        refusal: String, State + Drifts + Personal = given(&bundle.refusal, "it is not refused");
    }
}

const DAMAGED: &str = "the bundle is damaged";

fn given(value: &Option<String>, why_not: &str) -> Reading<String> {
    value.clone().ok_or_else(|| Reason::Unknown.because(why_not))
}

pub fn all(settings: &Settings) -> Vec<Object> {
    let object = |it: &BundleRecord| BUNDLE.object(format!("bundle/{}", it.name), None, rows(it));
    settings.installed.bundles.iter().map(object).collect()
}
