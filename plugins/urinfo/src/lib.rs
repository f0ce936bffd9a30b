//! The layers, adapters, platforms and devices of oneAPI's Unified Runtime.

mod layout;
mod selector;

use probe_host_sdk::{
    Children, Failure, Kind, Object,
    catalogue::ur::{ur_adapter, ur_broken_adapter, ur_device, ur_labels, ur_loader, ur_platform},
    metrics::{self, Labels},
    options, output, text,
};
use serde::Serialize;

use self::selector::Selector;

probe_host_sdk::report!(run);

#[derive(Default, Serialize)]
struct Report<'a> {
    loader: Option<&'a Object>,
    is_filtered: bool,
    adapters: Vec<Adapter<'a>>,
    broken_adapters: &'a [Object],
    #[serde(skip)]
    labels: Option<&'a Object>,
}

#[derive(Serialize)]
struct Adapter<'a> {
    #[serde(flatten)]
    own: &'a Object,
    platforms: Vec<Platform<'a>>,
}

#[derive(Serialize)]
struct Platform<'a> {
    #[serde(flatten)]
    own: &'a Object,
    devices: Vec<Device<'a>>,
}

#[derive(Serialize)]
struct Device<'a> {
    /// Its place on its platform.
    index: usize,
    /// Its number in a selector.
    linear_id: usize,
    #[serde(flatten)]
    own: &'a Object,
}

fn run() -> Result<(), Failure> {
    let loader = ur_loader::KIND.all().required()?.pop();
    let loader = loader.as_ref();
    if options::flag("version") {
        let version = |report: &Report| {
            format!(
                "urinfo v{}\n",
                text::shown(report.loader.and_then(|it| it.get(ur_loader::VERSION)))
            )
        };
        output::document(&Report { loader, ..Report::default() }, version);
        return Ok(());
    }
    let selector = selector(loader)?;

    let mut fault = None;
    let mut ask = |kind: Kind| kind.all().keeping_fault(&mut fault);
    let adapters = ask(ur_adapter::KIND);
    let (platforms, devices) =
        (Children::from(ask(ur_platform::KIND)), Children::from(ask(ur_device::KIND)));
    let (labels, broken_adapters) = (ask(ur_labels::KIND), &ask(ur_broken_adapter::KIND));
    let report = Report {
        loader,
        is_filtered: selector.is_some(),
        adapters: adapters
            .iter()
            .map(|own| adapter(own, &platforms, &devices, selector.as_ref()))
            .collect(),
        broken_adapters,
        labels: labels.first(),
    };
    for broken in broken_adapters {
        let [name, error] = [ur_broken_adapter::NAME, ur_broken_adapter::ERROR]
            .map(|key| text::shown(broken.get(key)));
        output::note(&format!("the {name} adapter does not load: {error}"));
    }
    metrics::completeness(fault.is_none());
    let labels = Labels::default();
    labels.gauge(
        "broken_adapters",
        "Adapters that are installed but do not load.",
        Some(broken_adapters.len() as f64).filter(|_| fault.is_none()),
    );
    for adapter in report.adapters.iter().filter(|_| fault.is_none()) {
        let types =
            adapter.platforms.iter().flat_map(|it| &it.devices).map(|it| device_type(it.own));
        labels.with("backend", Some(backend(adapter.own))).count_by(
            "devices",
            "Devices by backend and type.",
            "type",
            types,
        );
    }
    output::document(&report, layout::text);

    if let Some(fault) = fault {
        return Err(fault.into());
    }
    if report
        .adapters
        .iter()
        .flat_map(|it| &it.platforms)
        .all(|platform| platform.devices.is_empty())
    {
        output::note(match (adapters.len(), platforms.iter().count(), devices.iter().count()) {
            (0, ..) => "no devices: the loader has no adapter",
            (_, 0, _) => {
                "no devices: no adapter found a platform; install the device's driver, and for OpenCL its file in /etc/OpenCL/vendors"
            }
            (.., 0) => "no devices: no platform has one",
            _ => "no devices: ONEAPI_DEVICE_SELECTOR hides them all",
        });
    }
    Ok(())
}

fn selector(loader: Option<&Object>) -> Result<Option<Selector>, Failure> {
    let text = loader.and_then(|loader| loader.get(ur_loader::DEVICE_SELECTOR));
    let Some(text) =
        text.filter(|text| !text.is_empty() && !options::flag("ignore-device-selector"))
    else {
        return Ok(None);
    };
    let selector = Selector::parse(text).map_err(Failure::Incomplete)?;
    output::note(&format!(
        "info: Output filtered by ONEAPI_DEVICE_SELECTOR environment variable, which is set to \"{text}\".\n\
         To see all devices, use the --ignore-device-selector CLI option."
    ));
    if selector.names_sub_devices() {
        output::note(
            "listing sub-devices would mean partitioning, so the devices that they belong to are shown",
        );
    }
    Ok(Some(selector))
}

fn adapter<'a>(
    own: &'a Object,
    platforms: &'a Children,
    devices: &'a Children,
    selector: Option<&Selector>,
) -> Adapter<'a> {
    let mut linear_ids = 0..;
    let platform = |platform: &'a Object| {
        let all = devices.of(platform).iter().enumerate().zip(&mut linear_ids);
        let all = all.map(|((index, own), linear_id)| Device { index, linear_id, own });
        let is_selected = |it: &Device| {
            selector.is_none_or(|selector| {
                selector.selects(&backend(own), &device_type(it.own), it.linear_id)
            })
        };
        Platform { own: platform, devices: all.filter(is_selected).collect() }
    };
    Adapter { own, platforms: platforms.of(own).iter().map(platform).collect() }
}

fn backend(adapter: &Object) -> String {
    text::shown(adapter.get(ur_adapter::BACKEND).map(|backend| backend.label()))
}

fn device_type(device: &Object) -> String {
    text::shown(
        device
            .get(ur_device::TYPE)
            .map(|it| it.label().trim_start_matches("UR_DEVICE_TYPE_").to_lowercase()),
    )
}
