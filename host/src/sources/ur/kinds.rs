//! The attributes of the loader, its adapters and their platforms. A device's are in `device`.

use super::{
    Ur,
    names::BACKENDS,
    property::{Property, Shape},
};
use crate::{
    model::{Reason, kind, table},
    sources::system,
};

kind! {
    /// The loader, which runs with full validation on.
    LOADER = "ur-loader", fn loader(ur: &Ur) {
        /// Its version, from its file's name. Many releases share one.
        version: String, Configuration = ur.version.clone().ok_or_else(|| Reason::Unknown.because("its file's name has none"));
        /// The layers that it has.
        available_layers: Vec<String>, Configuration = ur.layers();
        /// The caller's `ONEAPI_DEVICE_SELECTOR`. The source lists every device whatever that says.
        device_selector: String, State = system::if_set(ur.selector.clone());
    }
}

kind! {
    /// An adapter that is installed but does not load, which the loader does not mention.
    BROKEN_ADAPTER = "ur-broken-adapter", fn broken_adapter(name: String, error: String) {
        /// Its name, as in `level_zero`.
        name: String, Configuration = Ok(name);
        /// Why, which is most often a library that is missing.
        error: String, Configuration = Ok(error);
    }
}

table! {
    /// An adapter, in the loader's order.
    ADAPTER = "ur-adapter", const ADAPTER_PROPERTIES: Property {
        /// `opencl`, `level_zero` and so on.
        "backend", Configuration = Property(0, Shape::Enum(BACKENDS));
        /// The generation of the adapter, from 2025.1.
        "version", Configuration = Property(2, Shape::U32);
    }
}

table! {
    /// A platform of a `ur-adapter`. The keys are the names of `UR_PLATFORM_INFO_*`.
    PLATFORM = "ur-platform", named ["UR platform {name}"], const PLATFORM_PROPERTIES: Property {
        "name", Configuration = Property(1, Shape::Text);
        "vendor_name", Configuration + ModelName = Property(2, Shape::Text);
        "version", Configuration = Property(3, Shape::Text);
        "extensions", Configuration = Property(4, Shape::Text);
        "profile", Configuration = Property(5, Shape::Text);
        "backend", Configuration = Property(6, Shape::Enum(BACKENDS));
        "adapter", Configuration = Property(7, Shape::Handle);
    }
}

kind! {
    /// How this loader spells things. A key of `ur-device` gives its name for that property, where that is not the
    /// key in upper case. `adapter_backend` and `platform_backend` give what it puts before a backend's name.
    LABELS = "ur-labels";
}
