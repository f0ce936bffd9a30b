//! The compile target of each HIP device, and what its architecture can do.

mod builtin;
mod devices;
mod layout;
mod library;
mod rocroller;
mod target;

use probe_host_sdk::{
    Failure,
    gpus::Missing,
    metrics::{self, Labels},
    options, output,
};
use serde::Serialize;

use self::{
    devices::Device,
    library::{Architecture, Library},
    target::Target,
};

probe_host_sdk::report!(run);

#[derive(Default, Serialize)]
struct Report<'a> {
    /// `None` for the built-in table.
    architecture_file: Option<&'a str>,
    has_only_ordinals: bool,
    device_source: Option<&'static str>,
    devices: Vec<Lookup<'a>>,
    /// Those of `--target` or `--list`.
    targets: Vec<Lookup<'a>>,
    offload_archs: Vec<String>,
    missing: Vec<Missing>,
}

#[derive(Serialize)]
struct Lookup<'a> {
    #[serde(flatten)]
    device: Option<Device>,
    target: Option<String>,
    #[serde(flatten)]
    parsed: Option<Target>,
    /// `None` if the target is unknown.
    architecture: Option<Architecture<'a>>,
}

fn run() -> Result<(), Failure> {
    let (chosen_device, lists_all) = (options::integer("device"), options::flag("list"));
    let named: Result<Vec<_>, _> =
        options::texts("target").iter().map(|name| Target::parse(name)).collect();
    let named = named.map_err(Failure::Usage)?;
    if u8::from(chosen_device.is_some()) + u8::from(lists_all) + u8::from(!named.is_empty()) > 1 {
        return Err(Failure::Usage("give only one of --device, --target and --list".into()));
    }
    let library = &open_library()?;

    let mut report = Report {
        architecture_file: library.file.as_ref().map(|file| file.path.as_str()),
        has_only_ordinals: library.file.as_ref().is_some_and(|file| file.has_only_ordinals),
        ..Report::default()
    };
    let mut failures = if lists_all || !named.is_empty() {
        report.look_up_targets(library, if lists_all { library.targets() } else { named })
    } else {
        report.look_up_devices(library, chosen_device)
    };
    failures.extend(report.unlisted_instructions(library));

    let targets = Vec::from_iter(report.lookups().filter_map(|lookup| lookup.target.clone()));
    for target in &targets {
        if !report.offload_archs.contains(target) {
            report.offload_archs.push(target.clone());
        }
    }
    metrics::completeness(failures.is_empty());
    Labels::default().count_by(
        "targets",
        "Devices or entries with this target.",
        "target",
        targets,
    );
    match (options::flag("offload-arch"), lists_all && library.file.is_none()) {
        (true, _) => output::document(&report, layout::offload_archs),
        (false, true) => output::document(&report, layout::table),
        (false, false) => output::document(&report, layout::blocks),
    }
    if failures.is_empty() { Ok(()) } else { Err(Failure::Incomplete(failures.join("\n"))) }
}

fn open_library() -> Result<Library, Failure> {
    let file = options::file("arch-file").map(|file| rocroller::File::parse(&file));
    let file = file.transpose().map_err(Failure::Incomplete)?;
    let instructions =
        Vec::from_iter(options::texts("instruction").iter().map(|name| name.to_lowercase()));
    if file.is_none() && !instructions.is_empty() {
        return Err(Failure::Usage(
            "--instruction needs --arch-file: the built-in table has no instructions".into(),
        ));
    }
    Ok(Library { file, instructions })
}

impl<'a> Report<'a> {
    fn lookups(&self) -> impl Iterator<Item = &Lookup<'a>> {
        self.devices.iter().chain(&self.targets)
    }
}

/// Each of these gives the reasons to fail.
impl<'a> Report<'a> {
    fn look_up_targets(&mut self, library: &'a Library, targets: Vec<Target>) -> Vec<String> {
        let mut failures = Vec::new();
        for target in targets {
            let architecture = library.find(&target);
            match architecture {
                None => failures
                    .push(format!("{target} is not in {}; --list shows what is", library.name())),
                Some(Architecture::Builtin(facts)) => {
                    let features = [
                        ("xnack", target.xnack, facts.supports_xnack),
                        ("sramecc", target.sramecc, facts.supports_sramecc),
                    ];
                    let refused = features
                        .into_iter()
                        .filter(|(_, setting, is_supported)| setting.is_some() && !is_supported);
                    refused.for_each(|(name, ..)| {
                        output::note(&format!(
                            "{} has no {name} setting, and a compiler would refuse it",
                            target.processor
                        ))
                    });
                }
                Some(Architecture::FromFile { .. }) => {}
            }
            self.targets.push(Lookup {
                device: None,
                target: Some(target.to_string()),
                parsed: Some(target),
                architecture,
            });
        }
        failures
    }

    fn look_up_devices(&mut self, library: &'a Library, chosen: Option<u64>) -> Vec<String> {
        let found = devices::find();
        let count = found.devices.len();
        for device in found
            .devices
            .into_iter()
            .filter(|device| chosen.is_none_or(|index| index == device.index))
        {
            let parsed = device
                .target
                .as_ref()
                .and_then(|text| Target::of_device(text, device.asic_revision));
            let architecture = parsed.as_ref().and_then(|target| library.find(target));
            self.devices.push(Lookup {
                target: device.target.clone(),
                device: Some(device),
                parsed,
                architecture,
            });
        }
        (self.device_source, self.missing) = (found.source, found.missing);

        match (found.failure, chosen) {
            (Some(failure), _) => return vec![failure],
            (None, Some(index)) if self.devices.is_empty() => {
                return vec![format!(
                    "there is no device {index}: there are {count}, numbered from 0"
                )];
            }
            (None, _) if count == 0 => output::note("no GPUs found"),
            (None, _) => {}
        }
        Vec::new()
    }

    fn unlisted_instructions(&self, library: &Library) -> Vec<String> {
        let is_listed = |wanted: &str| {
            self.lookups().any(|lookup| match &lookup.architecture {
                Some(Architecture::FromFile { instructions, .. }) => {
                    instructions.iter().any(|(name, facts)| *name == wanted && facts.is_some())
                }
                _ => false,
            })
        };
        let unlisted = library.instructions.iter().filter(|name| !is_listed(name));
        unlisted.map(|name| format!("no architecture shown has the instruction {name}")).collect()
    }
}
