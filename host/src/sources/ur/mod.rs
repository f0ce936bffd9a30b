//! The adapters, platforms and devices of oneAPI's Unified Runtime.

pub mod copies;
mod device;
mod ffi;
mod installation;
mod kinds;
mod names;
mod property;

use std::{collections::HashMap, env, path::PathBuf};

use self::{
    device::{DEVICE, DEVICE_PROPERTIES},
    ffi::{Handle, Loader},
    kinds::{
        ADAPTER, ADAPTER_PROPERTIES, BROKEN_ADAPTER, LABELS, LOADER, PLATFORM, PLATFORM_PROPERTIES,
    },
    property::Offered,
};
use super::{
    Access, Opened, Part, Session, Settings, Sink, Source, c_abi, call::CallError, environment,
    library::LibrarySpec, system,
};
use crate::model::{Attribute, Cause, Class, Fault, Kind, Question, Reading, Reason};

pub static SOURCE: Source = Source {
    name: "ur",
    library: Some(LIBRARY),
    takes_hints: false,
    access: Access::Free,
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
    statuses: &[],
};

const GPU_DRIVERS: [&str; 4] = ["i915", "xe", "amdgpu", "nvidia"];
const SELECTOR: &str = "ONEAPI_DEVICE_SELECTOR";
const AVAILABLE_LAYERS: u32 = 0;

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
    places: HashMap<u64, String>,
}

fn open(settings: &Settings, sink: &mut Sink) -> Opened {
    Ok(Box::new(start(settings, sink)?))
}

fn start(settings: &Settings, sink: &mut Sink) -> Result<Ur, Fault> {
    system::refuse_exclusions(settings, &GPU_DRIVERS)?;
    let selector = take_selector()?;
    let library = LIBRARY.open(settings, sink)?;
    let file = PathBuf::from(library.file_of(LIBRARY.anchor).unwrap_or_default());
    let version = installation::version(&file);
    version.iter().for_each(|version| sink.version(version));
    let loader = Loader::identify(library).ok_or_else(|| {
        Cause::Unsupported
            .because("this loader's urPlatformGet has an unknown ABI")
            .advising("choose a version from 2025.0 to 2026.2 with --lib")
    })?;

    sink.advise(
        "check the GPU's driver, or load one adapter at a time with UR_ADAPTERS_FORCE_LOAD".into(),
    );
    sink.activity("while loading its adapters");
    let failed = |error| {
        Cause::Failed
            .because(loader.describe(error))
            .advising("UR_LOG_LOADER=level:info shows more")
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
    Ok(ur)
}

/// Takes the selector out of the environment. The loader crashes on some valid ones, and loads only the adapters that it names.
fn take_selector() -> Result<Option<String>, Fault> {
    let Some(selector) = env::var_os(SELECTOR) else { return Ok(None) };
    if !environment::change(SELECTOR, None) {
        let symptom = format!(
            "cannot hide {SELECTOR} from the loader while a preloaded library runs threads"
        );
        return Err(Cause::Failed
            .because(symptom)
            .advising(format!("unset {SELECTOR} or LD_PRELOAD")));
    }
    Ok(Some(selector.to_string_lossy().into_owned()))
}

impl Session for Ur {
    fn answer(&mut self, question: &Question, sink: &mut Sink) -> Result<(), Fault> {
        sink.activity(format!("while reading {} objects", question.kind));
        match &*question.kind {
            kind if kind == LOADER.name => {
                sink.object(LOADER.object("loader".into(), None, kinds::loader(self)))
            }
            kind if kind == LABELS.name => {
                sink.object(LABELS.object("labels".into(), None, self.labels()))
            }
            kind if kind == BROKEN_ADAPTER.name => {
                for (name, error) in installation::broken_adapters(&self.file) {
                    sink.object(BROKEN_ADAPTER.object(
                        format!("broken/{name}"),
                        None,
                        kinds::broken_adapter(name, error),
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
        handles: Result<Vec<Handle>, CallError>,
        sink: &mut Sink,
    ) {
        let above =
            parent.map_or(String::new(), |parent| format!("{},", self.places[&parent.number()]));
        let noun = kind.name.trim_start_matches("ur-");
        let handles = handles
            .inspect_err(|&error| sink.warn(format!("{above} {}", self.loader.describe(error))));
        for (index, handle) in handles.into_iter().flatten().enumerate() {
            let place = format!("{above}{noun}({index})");
            sink.activity(format!("while listing what {place} has"));
            self.places.insert(handle.number(), place);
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
            sink.activity(format!("while reading {}", self.places[&handle.number()]));
            let attributes = offered.read(&self.loader, *handle, &self.places);
            let parent = parent.map(|parent| self.places[&parent.number()].as_str());
            sink.object(kind.object(self.places[&handle.number()].clone(), parent, attributes));
        }
    }

    fn layers(&self) -> Reading<Vec<String>> {
        let bytes = self.loader.info(self.config, AVAILABLE_LAYERS, None);
        let refusal = |error| Reason::Unsupported.because(self.loader.result_name(error));
        let text = c_abi::text(&bytes.map_err(refusal)?);
        Ok(text.split_terminator(';').map(Into::into).collect())
    }

    fn labels(&self) -> Vec<Attribute> {
        let rows = self.device_properties.rows.iter();
        let renamed = rows
            .map(|(row, _, label)| (row.key, label.clone()))
            .filter(|(key, label)| !key.eq_ignore_ascii_case(label));
        // The two enums of backends became one in 2025.3.
        let backends = [
            ("adapter_backend", ffi::ADAPTER_BACKEND),
            ("platform_backend", ffi::PLATFORM_BACKEND),
        ];
        let prefixes = backends.into_iter().filter_map(|(key, printer)| {
            let unknown =
                self.loader.print(printer, 0).or_else(|| self.loader.print(ffi::BACKEND, 0))?;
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
