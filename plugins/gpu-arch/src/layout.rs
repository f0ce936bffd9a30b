//! The report as text.

use probe_host_sdk::text::{self, Outline, shown};

use crate::{Lookup, Report, builtin::Abilities, library::Architecture, rocroller::Instruction};

pub fn offload_archs(report: &Report) -> String {
    report.offload_archs.iter().map(|target| format!("{}\n", text::one_line(target))).collect()
}

/// The built-in table, a row for each processor.
pub fn table(report: &Report) -> String {
    let row = |lookup: &Lookup| {
        let Some(Architecture::Builtin(facts)) = lookup.architecture else { return None };
        let [family, wave, lds, xnack, sramecc, instructions, formats, ..] =
            fields(facts).map(|(_, value)| value);
        Some([
            shown(lookup.target.as_ref()),
            family,
            wave,
            lds,
            xnack,
            sramecc,
            instructions,
            formats,
        ])
    };
    let header = ["TARGET", "FAMILY", "WAVE", "LDS", "XNACK", "SRAMECC", "MATRIX", "FORMATS"];
    text::table(header, report.targets.iter().filter_map(row))
}

pub fn blocks(report: &Report) -> String {
    let mut out = Outline::new(2).aligned_at(24);
    if let Some(path) = report.architecture_file {
        out.field("Architecture file", Some(path));
    }
    if report.has_only_ordinals {
        out.line("MessagePack holds only ordinals for capabilities and wait queues. Only the rocRoller build that wrote it knows their names.");
    }
    for lookup in report.devices.iter().chain(&report.targets) {
        let heading = match &lookup.device {
            Some(device) => format!(
                "Device {}{}:",
                device.index,
                if device.is_default == Some(true) { " (default)" } else { "" }
            ),
            None => format!("Target {}", shown(lookup.target.as_ref())),
        };
        out.section(&heading, |out| block(out, lookup));
    }
    out.finish()
}

fn block(out: &mut Outline, lookup: &Lookup) {
    if let Some(device) = &lookup.device {
        out.field("Name", device.name.as_ref());
        out.field("PCI address", device.pci_address.as_ref());
        out.field("Target", lookup.target.as_ref());
    }
    match &lookup.architecture {
        None => out.field("Architecture", Some("unknown")),
        Some(Architecture::Builtin(facts)) => {
            fields(facts).into_iter().for_each(|(label, value)| out.field(label, Some(value)))
        }
        Some(Architecture::FromFile { entry, capabilities, instruction_count, instructions }) => {
            out.field("Entry", Some(entry));
            out.section("Capabilities (a flag has the value 0):", |out| {
                capabilities.iter().for_each(|(name, value)| out.field(name, Some(value)));
            });
            out.field("Instructions", Some(instruction_count));
            for (name, facts) in instructions {
                match facts {
                    Some(facts) => {
                        out.section(&format!("Instruction {name}:"), |out| instruction(out, facts))
                    }
                    None => out.field(&format!("Instruction {name}"), Some("not listed")),
                }
            }
        }
    }
}

fn fields(facts: &Abilities) -> [(&'static str, String); 9] {
    let yes_or_no = |flag| if flag { "yes" } else { "no" }.to_owned();
    [
        ("Family", facts.family.into()),
        ("Wavefront size", facts.wavefront_size.to_string()),
        ("LDS size", format!("{} KiB", facts.lds_size >> 10)),
        ("Supports xnack", yes_or_no(facts.supports_xnack)),
        ("Supports sramecc", yes_or_no(facts.supports_sramecc)),
        ("Matrix instructions", facts.matrix_instructions.unwrap_or("none").into()),
        ("Matrix formats", words(facts.matrix_formats)),
        ("Sparse matrices", yes_or_no(facts.sparse_matrices)),
        ("Dot products", yes_or_no(facts.dot_products)),
    ]
}

fn instruction(out: &mut Outline, facts: &Instruction<String>) {
    out.field("WaitCount", Some(facts.wait_count));
    out.field("WaitQueues", Some(words(&facts.wait_queues)));
    out.field("Latency", Some(facts.latency));
    out.field("ImplicitAccess", Some(facts.implicit_access));
    out.field("IsBranch", Some(facts.is_branch));
    out.field("MaxLiteral", Some(facts.max_literal));
}

fn words(words: &[impl std::borrow::Borrow<str>]) -> String {
    if words.is_empty() { "none".into() } else { words.join(" ") }
}
