//! Which source to believe about a thing that both see.

use probe_host_sdk::{Key, Object, Reason, value::Type};

/// One thing, as the kernel and AMD SMI see it.
#[derive(Clone, Copy, Default)]
pub struct View<'a> {
    pub kernel: Option<&'a Object>,
    pub smi: Option<&'a Object>,
}

impl<'a> View<'a> {
    pub fn kernel<T: Type>(self, key: Key<T>) -> Option<T::Of<'a>> {
        self.kernel?.get(key)
    }

    pub fn smi<T: Type>(self, key: Key<T>) -> Option<T::Of<'a>> {
        self.smi?.get(key)
    }

    /// The kernel's value, else AMD SMI's. The library reads the same files with less care, so it
    /// is not asked where the kernel's value is garbled or known to be unknown.
    pub fn either<T: Type + Copy>(self, kernel_key: Key<T>, smi_key: Key<T>) -> Option<T::Of<'a>> {
        self.kernel(kernel_key).or_else(|| self.smi_instead_of(kernel_key, smi_key))
    }

    pub fn smi_instead_of<K, T: Type>(
        self,
        kernel_key: Key<K>,
        smi_key: Key<T>,
    ) -> Option<T::Of<'a>> {
        let absence = self.kernel.and_then(|kernel| kernel.absence(kernel_key));
        let is_settled =
            absence.is_some_and(|it| matches!(it.reason, Reason::Malformed | Reason::Unknown));
        self.smi(smi_key).filter(|_| !is_settled)
    }

    pub fn objects(self) -> impl Iterator<Item = &'a Object> {
        self.kernel.into_iter().chain(self.smi)
    }
}

/// Adds AMD SMI's object to the view of the same thing, or else as a view of its own.
pub fn pair<'a>(views: &mut Vec<View<'a>>, smi: &'a Object, is_same: impl Fn(View) -> bool) {
    match views.iter_mut().find(|view| is_same(**view)) {
        Some(view) => view.smi = Some(smi),
        None => views.push(View { kernel: None, smi: Some(smi) }),
    }
}
