//! The adapters, platforms and devices of oneAPI's Unified Runtime.

mod device;
mod ffi;
mod installation;
mod names;
mod property;

use std::{collections::HashMap, path::PathBuf};

use self::{
    device::{DEVICE, DEVICE_PROPERTIES},
    ffi::{Handle, Loader},
    names::BACKENDS,
    property::{Offered, Property, Shape},
};
use super::{
    Message, Opened, Part, Session, Settings, Sink, Source, c_abi, library::LibrarySpec, system,
};
use crate::inventory::{
    Attribute, Cause, Class, Fault, Kind, Question, Reading, Reason, kind, table,
};

pub static SOURCE: Source = Source {
    name: "ur",
    library: Some(LIBRARY),
    takes_hints: false,
    parts: &[Part {
        kinds: || vec![&LOADER, &BROKEN_ADAPTER, &ADAPTER, &PLATFORM, &DEVICE, &LABELS],
        open,
    }],
};

const LIBRARY: LibrarySpec = LibrarySpec {
    source: "ur",
    title: "the Unified Runtime loader",
    sonames: &["libur_loader.so.0", "libur_loader.so"],
    anchor: "urLoaderInit",
    folders: installation::oneapi_folders,
};

const GPU_DRIVERS: [&str; 4] = ["i915", "xe", "amdgpu", "nvidia"];
const AVAILABLE_LAYERS: u32 = 0;

kind! {
    /// The loader, which runs with full validation on.
    LOADER = "ur-loader", fn loader_rows(ur: &Ur) {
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
    BROKEN_ADAPTER = "ur-broken-adapter", fn broken_adapter_rows(name: String, error: String) {
        /// Its name, as in `level_zero`.
        name: String, Configuration = Ok(name);
        /// Why, which is most often a library that is missing.
        error: String, Configuration = Ok(error);
    }
}

table! {
    /// An adapter, in the loader's order.
    ADAPTER = "ur-adapter", ADAPTER_PROPERTIES: Property {
        /// `opencl`, `level_zero` and so on.
        "backend", Configuration = Property(0, Shape::Enum(BACKENDS));
        /// The generation of the adapter, from 2025.1.
        "version", Configuration = Property(2, Shape::U32);
    }
}

table! {
    /// A platform of a `ur-adapter`. The keys are the names of `UR_PLATFORM_INFO_*`.
    PLATFORM = "ur-platform", PLATFORM_PROPERTIES: Property {
        "name", Configuration = Property(1, Shape::Text);
        "vendor_name", Configuration = Property(2, Shape::Text);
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

/// An adapter, a platform or a device.
struct Listed {
    kind: &'static Kind,
    handle: Handle,
    parent: Option<Handle>,
}

struct Ur {
    loader: Loader,
    file: PathBuf,
    config: Handle,
    version: Option<String>,
    selector: Option<String>,
    /// Kept, since the loader is slow to name two hundred of them.
    device_properties: Offered,
    listed: Vec<Listed>,
    /// These are also the objects' ids.
    places: HashMap<Handle, String>,
}

fn open(settings: &Settings, sink: &mut Sink) -> Opened {
    system::refuse_exclusions(settings, &GPU_DRIVERS)?;
    let selector = ffi::take_selector().map(|selector| selector.to_string_lossy().into_owned());
    let library = LIBRARY.open(settings, sink)?;
    let file = PathBuf::from(library.file_of(LIBRARY.anchor).unwrap_or_default());
    let version = installation::version(&file);
    version.iter().for_each(|version| sink.send(Message::Version(version.clone())));
    let loader = Loader::identify(library).ok_or_else(|| {
        Cause::Unsupported.because("this loader's urPlatformGet has an unknown ABI; name one from 2025.0 to 2026.2 with --lib")
    })?;

    sink.advise(
        "check the GPU's driver, or load one adapter at a time with UR_ADAPTERS_FORCE_LOAD".into(),
    );
    sink.activity("while loading its adapters");
    let failed = |error: ffi::Error| {
        Cause::Failed.because(format!(
            "{} gave {}; UR_LOG_LOADER=level:info shows more",
            error.function, error.result
        ))
    };
    let config = loader.init(c"UR_LAYER_FULL_VALIDATION").map_err(failed)?;
    let adapters = loader.adapters().map_err(failed)?;

    let device_properties = Offered::by(&loader, ffi::DEVICE, &DEVICE, DEVICE_PROPERTIES);
    let mut ur = Ur {
        loader,
        device_properties,
        file,
        config,
        version,
        selector,
        listed: Vec::new(),
        places: HashMap::new(),
    };
    ur.list(&ADAPTER, None, Ok(adapters), sink);
    Ok(Box::new(ur))
}

impl Session for Ur {
    fn answer(&mut self, question: &Question, sink: &mut Sink) -> Result<(), Fault> {
        sink.activity(format!("while reading {} objects", question.kind));
        match &*question.kind {
            kind if kind == LOADER.name => {
                sink.object(LOADER.object("loader".into(), None, loader_rows(self)))
            }
            kind if kind == LABELS.name => {
                sink.object(LABELS.object("labels".into(), None, self.labels()))
            }
            kind if kind == BROKEN_ADAPTER.name => {
                for (name, error) in installation::broken_adapters(&self.file) {
                    sink.object(BROKEN_ADAPTER.object(
                        format!("broken/{name}"),
                        None,
                        broken_adapter_rows(name, error),
                    ));
                }
            }
            kind if kind == ADAPTER.name => self
                .send(&Offered::by(&self.loader, ffi::ADAPTER, &ADAPTER, ADAPTER_PROPERTIES), sink),
            kind if kind == PLATFORM.name => self.send(
                &Offered::by(&self.loader, ffi::PLATFORM, &PLATFORM, PLATFORM_PROPERTIES),
                sink,
            ),
            _ => self.send(&self.device_properties, sink),
        }
        Ok(())
    }
}

impl Ur {
    /// Adds these handles and all below them. One adapter's failure costs no other's devices.
    fn list(
        &mut self,
        kind: &'static Kind,
        parent: Option<Handle>,
        handles: Result<Vec<Handle>, ffi::Error>,
        sink: &mut Sink,
    ) {
        let above = parent.map_or(String::new(), |parent| format!("{},", self.places[&parent]));
        let noun = kind.name.trim_start_matches("ur-");
        let handles = handles.inspect_err(|error| {
            sink.warn(format!("{above} {} gave {}", error.function, error.result))
        });
        for (index, handle) in handles.into_iter().flatten().enumerate() {
            let place = format!("{above}{noun}({index})");
            sink.activity(format!("while listing what {place} has"));
            self.places.insert(handle, place);
            self.listed.push(Listed { kind, handle, parent });
            if kind.name == ADAPTER.name {
                self.list(&PLATFORM, Some(handle), self.loader.platforms(handle), sink);
            } else if kind.name == PLATFORM.name {
                self.list(&DEVICE, Some(handle), self.loader.devices(handle), sink);
            }
        }
    }

    fn send(&self, offered: &Offered, sink: &mut Sink) {
        let kind = offered.kind;
        for Listed { handle, parent, .. } in
            self.listed.iter().filter(|listed| listed.kind.name == kind.name)
        {
            let attributes = offered.read(&self.loader, *handle, &self.places);
            let parent = parent.map(|parent| self.places[&parent].as_str());
            sink.object(kind.object(self.places[handle].clone(), parent, attributes));
        }
    }

    fn layers(&self) -> Reading<Vec<String>> {
        let bytes = self.loader.info(ffi::CONFIG, self.config, AVAILABLE_LAYERS, None);
        let text = c_abi::text(&bytes.map_err(|error| Reason::Unsupported.because(error.result))?);
        Ok(text.split_terminator(';').map(Into::into).collect())
    }

    fn labels(&self) -> Vec<Attribute> {
        let rows = self.device_properties.rows.iter();
        let renamed = rows
            .map(|(row, _, label)| (row.key, label.clone()))
            .filter(|(key, label)| !key.eq_ignore_ascii_case(label));
        // The two enums of backends became one in 2025.3.
        let backends = [
            ("adapter_backend", "urPrintAdapterBackend"),
            ("platform_backend", "urPrintPlatformBackend"),
        ];
        let prefixes = backends.into_iter().filter_map(|(key, printer)| {
            let unknown =
                self.loader.print(printer, 0).or_else(|| self.loader.print("urPrintBackend", 0))?;
            Some((key, unknown.strip_suffix("UNKNOWN")?.to_owned()))
        });
        renamed
            .chain(prefixes)
            .map(|(key, label)| {
                Attribute::uncatalogued(key.into(), Class::Configuration, Ok(label))
            })
            .collect()
    }
}
