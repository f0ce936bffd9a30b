//! The signed data of the bundle that the plugin came in.

use crate::{Failure, host};

/// By its path below the bundle's folder `data`. A plugin that is in no bundle has none.
pub fn file(name: &str) -> Option<Vec<u8>> {
    host::bundle::file(name)
}

/// A text file that the report cannot do without.
pub fn text(name: &str) -> Result<String, Failure> {
    let lacking = || format!("it has no data/{name}; it must be installed in its bundle");
    let bytes = file(name).ok_or_else(|| Failure::Incomplete(lacking()))?;
    let text = String::from_utf8(bytes)
        .map_err(|_| Failure::Incomplete(format!("data/{name} is not UTF-8")))?;
    Ok(text.trim_start_matches('\u{feff}').into())
}
