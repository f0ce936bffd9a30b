//! The bundles that a node has, whether they were installed or dropped into a folder.

use std::{collections::HashSet, path::PathBuf, rc::Rc};

use anyhow::{Context, Result, anyhow};

use super::{
    Extension, Place, Search,
    place::{BundlePlace, Form},
    reads_of,
};
use crate::{
    bundles::{self, Bundle, Listing},
    model::{BundleRecord, Installed, Read},
    output,
    scope::Scope,
};

pub struct FoundBundle {
    pub path: PathBuf,
    pub scope: Scope,
    pub bundle: Result<Rc<Bundle>>,
}

impl Search<'_> {
    /// In order of precedence.
    pub fn bundles(&self) -> Vec<FoundBundle> {
        let found = |it: BundlePlace| FoundBundle {
            bundle: self.open(&it),
            path: it.path,
            scope: it.scope,
        };
        self.bundle_places().map(found).collect()
    }

    pub fn bundle_named(&self, name: &str) -> Result<Rc<Bundle>> {
        let is_it = |place: &BundlePlace| match place.form {
            Form::Installed => place.path.file_stem().is_some_and(|it| it == name),
            Form::Dropped => place.listing().is_some_and(|it| it.name == name),
            Form::Unpacked => self.open(place).is_ok_and(|it| it.listing.name == name),
        };
        let place = self.bundle_places().find(is_it);
        self.open(&place.with_context(|| {
            format!("there is no such file, and no bundle named {name} is installed")
        })?)
    }

    /// It names each bundle that is refused.
    pub fn installed(&self, extensions: &[Extension]) -> Installed {
        let (mut reads, mut names) = (reads_of(extensions, self.config), HashSet::new());
        reads.retain(Read::has_roles);
        let records = self.bundles().into_iter().map(record);
        Installed { reads, bundles: records.filter(|it| names.insert(it.name.clone())).collect() }
    }

    pub(super) fn open(&self, place: &BundlePlace) -> Result<Rc<Bundle>> {
        let open = || match place.form {
            Form::Unpacked => Bundle::unpacked(&place.path, self.config),
            _ => Bundle::open(&place.path, place.scope, self.config),
        };
        let mut opened = self.opened.borrow_mut();
        let known = opened.entry(place.path.clone());
        let bundle = known.or_insert_with(|| open().map(Rc::new).map_err(|it| format!("{it:#}")));
        bundle.clone().map_err(|why| anyhow!(why))
    }

    fn bundle_places(&self) -> impl Iterator<Item = BundlePlace> {
        self.shelves()
            .flatten()
            .filter_map(|it| if let Place::Bundle(it) = it { Some(it) } else { None })
    }
}

fn record(FoundBundle { path, bundle, .. }: FoundBundle) -> BundleRecord {
    let refusal = bundle.as_ref().err().map(|why| format!("{why:#}"));
    refusal.iter().for_each(|why| output::warn(format_args!("skipping {}: {why}", path.display())));
    let claimed = bundle.is_err().then(|| Listing::claimed_by(&path)).flatten();
    let bundle = bundle.as_deref().ok();
    let listing = bundle.map(|it| &it.listing).or(claimed.as_ref());
    let by_its_file = || path.file_stem().unwrap_or_default().display().to_string();
    BundleRecord {
        name: listing.map_or_else(by_its_file, |it| it.name.clone()),
        version: listing.map(|it| it.version.to_string()),
        vendor: listing.map(|it| it.vendor.to_string()),
        digest: listing.map(Listing::digest),
        key: bundle.and_then(|it| it.signer.as_ref()).map(bundles::fingerprint),
        refusal,
    }
}
