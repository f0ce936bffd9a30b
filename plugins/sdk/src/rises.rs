//! How far counters have risen since a baseline.

use crate::{Class, Key, Kind, Object, host, value::Unsigned};

/// The counters of one kind, as they were in the snapshot of an option.
///
/// ```
/// use probe_host_sdk::{Key, Rises, reads, testing::Host, value::Unsigned};
///
/// const ERRORS: Key<Unsigned> = Key::new("errors");
/// let card = |errors: u64| reads::kind("card").made_up("a").with(ERRORS, errors);
/// Host::default().with_manifest("").with_earlier("since", 60, vec![card(3)]).run(|| {
///     let rises = Rises::since("since", reads::kind("card"));
///     assert_eq!(rises.of(&card(5), ERRORS), Some(2));
///     assert_eq!(rises.of(&card(1), ERRORS), Some(1));
///     Ok(())
/// });
/// ```
pub struct Rises(Vec<Object>);

impl Rises {
    /// `option` is of the type `snapshot`.
    pub fn since(option: &'static str, kind: Kind) -> Self {
        let earlier =
            crate::Earlier::named_by(option).filter(|_| !host::earlier::has_rebooted(option));
        Self(earlier.map_or(Vec::new(), |it| it.all(kind).objects))
    }

    /// What is new of a count, or `None` if it cannot be read now.
    ///
    /// All of it is new with no baseline, after a reboot or a reset, and on another card.
    pub fn of(&self, object: &Object, key: Key<Unsigned>) -> Option<u64> {
        let now = object.get(key)?;
        let then = self.0.iter().find(|it| it.id == object.id && may_be_one_card(it, object));
        Some(now - then.and_then(|it| it.get(key)).filter(|it| *it <= now).unwrap_or(0))
    }
}

fn may_be_one_card(then: &Object, now: &Object) -> bool {
    let mut identities = now.attributes.iter().filter(|it| it.class == Class::Identity);
    identities.all(|it| then.value(&it.key).zip(it.value.as_ref().ok()).is_none_or(|(a, b)| a == b))
}
