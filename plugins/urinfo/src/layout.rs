//! The report as urinfo prints it.

use probe_host_sdk::{
    Attribute, Object, Reason, Value,
    catalogue::ur::{ur_device, ur_loader, ur_platform},
    options,
    text::{one_line, shown},
};

use crate::{Report, backend, device_type};

pub fn text(report: &Report) -> String {
    let mut text = summary(report);
    if options::flag("verbose") && !report.adapters.is_empty() {
        details(&mut text, report);
    }
    text
}

fn summary(report: &Report) -> String {
    let mut text = String::new();
    for (adapter_index, adapter) in report.adapters.iter().enumerate() {
        let backend = backend(adapter.own);
        for (platform_index, platform) in adapter.platforms.iter().enumerate() {
            for device in &platform.devices {
                let kind = device_type(device.own);
                let id = match (report.is_filtered, options::flag("no-linear-ids")) {
                    // A program under this selector would number them otherwise.
                    (true, _) => format!("[{backend}:{kind}]"),
                    (false, false) => format!("[{backend}:{kind}][{backend}:{}]", device.linear_id),
                    (false, true) => {
                        format!(
                            "[adapter({adapter_index},{backend}):platform({platform_index}):device({},{kind})]",
                            device.index
                        )
                    }
                };
                let [name, version, driver] =
                    [ur_device::NAME, ur_device::VERSION, ur_device::DRIVER_VERSION]
                        .map(|key| shown(device.own.get(key)));
                text += &format!(
                    "{id} {}, {name} {version} [{driver}]\n",
                    shown(platform.own.get(ur_platform::NAME))
                );
            }
        }
    }
    text
}

fn details(text: &mut String, report: &Report) {
    let layers = report.loader.and_then(|loader| loader.get(ur_loader::AVAILABLE_LAYERS));
    let layers = layers.map(|layers| layers.join(";"));
    *text += &format!("\n[loader]:\n  AVAILABLE_LAYERS: {}\n", shown(layers));

    let label = |key: &str| match report.labels.and_then(|labels| labels.value(key)) {
        Some(Value::Text(label)) => Some(label.clone()),
        _ => None,
    };
    let mut section = |object: &Object, indent: &str, backend_prefix: &str| {
        text.extend(["\n[", &object.id, "]:\n"]);
        for attribute in &object.attributes {
            let name = label(&attribute.key).unwrap_or_else(|| attribute.key.to_uppercase());
            let value = match &*attribute.key {
                "backend" => {
                    label(backend_prefix).unwrap_or_default() + &value(attribute).to_uppercase()
                }
                _ => value(attribute),
            };
            text.extend([indent, &name, ": ", &one_line(&value), "\n"]);
        }
    };
    for adapter in &report.adapters {
        section(adapter.own, "  ", "adapter_backend");
        for platform in &adapter.platforms {
            section(platform.own, "    ", "platform_backend");
            platform.devices.iter().for_each(|device| section(device.own, "      ", ""));
        }
    }
}

fn value(attribute: &Attribute) -> String {
    let in_braces = |items: Vec<String>| format!("{{ {} }}", items.join(", "));
    match &attribute.value {
        Ok(Value::Flag(flag)) => flag.to_string(),
        Ok(Value::Unsigned(number)) => number.to_string(),
        Ok(Value::Signed(number)) => number.to_string(),
        Ok(Value::Real(number)) => number.to_string(),
        Ok(Value::Text(text)) => text.clone(),
        Ok(Value::Choice(choice)) => choice.label(),
        Ok(Value::BitSet(set)) => set.bits.to_string(),
        Ok(Value::Texts(texts)) => in_braces(texts.clone()),
        Ok(Value::Numbers(numbers)) => in_braces(numbers.iter().map(u64::to_string).collect()),
        Ok(Value::Bytes(bytes)) => in_braces(bytes.iter().map(u8::to_string).collect()),
        // A null handle.
        Err(absence) if absence.reason == Reason::Unknown => "0".into(),
        Err(absence) => absence.detail.clone(),
    }
}
