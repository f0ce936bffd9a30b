//! What libfabric's providers offer, as fi_info shows it, and the reason when nothing matches.

mod explain;
mod hints;
mod layout;
mod lowered;
mod offer;
mod sections;

use probe_host_sdk::{
    Children, Failure, Kind, Object,
    catalogue::fabric::*,
    fabric_query,
    metrics::{self, Labels},
    options, output,
    text::{one_line, shown},
};
use serde::Serialize;

use self::{
    explain::Explanation,
    hints::{Hint, Mistake},
    lowered::Lowered,
    sections::SECTIONS,
};

probe_host_sdk::report!(run);

type Layout = fn(&Report) -> String;

/// fi_info exits with the error's number.
const INVALID_ARGUMENT: u8 = 22;
const NO_DATA: u64 = 61;

#[derive(Default, Serialize)]
struct Report<'a> {
    library: Option<&'a Object>,
    #[serde(serialize_with = "probe_host_sdk::as_map")]
    hints: &'a [Hint],
    entries: Vec<Entry<'a>>,
    lowered: Vec<Lowered<'a>>,
    variables: Vec<&'a Object>,
    refusal: Option<&'a Object>,
    explanations: Vec<Explanation>,
}

#[derive(Serialize)]
struct Entry<'a> {
    #[serde(flatten)]
    own: &'a Object,
    src_addr: Option<&'a str>,
    dest_addr: Option<&'a str>,
    #[serde(serialize_with = "probe_host_sdk::as_map")]
    attributes: Vec<(&'static str, Option<&'a Object>)>,
    #[serde(skip)]
    dump: Option<&'a str>,
}

fn run() -> Result<u8, Failure> {
    let library = fabric_library::KIND.all().required()?.pop();
    let mut report = Report { library: library.as_ref(), ..Report::default() };
    if options::flag("version") {
        output::document(&report, layout::version);
        return Ok(0);
    }
    let mut hints = match hints::from_options() {
        Ok(hints) => hints,
        Err(Mistake::Other(failure)) => return Err(failure),
        Err(Mistake::UnknownName(message)) => {
            output::note(&message);
            return Ok(INVALID_ARGUMENT);
        }
    };
    if options::flag("list") {
        hints = hints::providers_only();
    }
    report.hints = &hints;

    let (in_dump, in_name) = (options::text("info"), options::text("getenv"));
    let wants_variables = options::flag("env") || in_name.is_some();
    let wants_dumps = options::flag("verbose") || in_dump.is_some();

    let mut fault = None;
    let variables = if wants_variables {
        fabric_query(fabric_variable::KIND, &hints).keeping_fault(&mut fault)
    } else {
        Vec::new()
    };
    let entries = fabric_query(fabric_entry::KIND, &hints).required()?;
    if entries.is_empty() {
        return refuse(report);
    }
    let mut ask = |kind: Kind, is_wanted: bool| {
        Children::from(if is_wanted {
            fabric_query(kind, &hints).keeping_fault(&mut fault)
        } else {
            Vec::new()
        })
    };
    let texts = ask(fabric_texts::KIND, wants_dumps || !output::wants_text());
    // In a list of providers the structs are blank, and their zeros are no facts.
    let wants_sections = !output::wants_text() && !options::flag("list");
    let sections = SECTIONS.map(|(name, kind)| (name, ask(kind, wants_sections)));

    let entry = |own| {
        let text = |key| texts.one_of(Some(own))?.get(key);
        Entry {
            own,
            src_addr: text(fabric_texts::SRC_ADDR),
            dest_addr: text(fabric_texts::DEST_ADDR),
            attributes: sections
                .iter()
                .map(|(name, section)| (*name, section.one_of(Some(own))))
                .collect(),
            dump: text(fabric_texts::DUMP),
        }
    };
    report.entries =
        entries.iter().map(entry).filter(|entry| contains(entry.dump, &in_dump)).collect();
    report.variables =
        variables.iter().filter(|it| contains(it.get(fabric_variable::NAME), &in_name)).collect();
    report.lowered = lowered::find(&hints, &entries);
    if output::wants_text() {
        for Lowered { provider, hint, asked, granted } in &report.lowered {
            output::note(&format!("{provider}: asked for {hint} {asked}, granted {granted}"));
        }
    }
    let providers = report.entries.iter().map(|it| shown(it.own.get(fabric_entry::PROVIDER)));
    metrics::completeness(fault.is_none());
    Labels::default().count_by(
        "entries",
        "Entries that match, by provider.",
        "provider",
        providers,
    );
    let layouts: [(bool, Layout); 4] = [
        (wants_variables, layout::variables),
        (wants_dumps, layout::dumps),
        (options::flag("list"), layout::providers),
        (options::flag("summary"), layout::summary),
    ];
    let chosen = layouts.into_iter().find_map(|(is_chosen, layout)| is_chosen.then_some(layout));
    output::document(&report, chosen.unwrap_or(layout::entries));
    fault.map_or(Ok(0), |fault| Err(fault.into()))
}

fn refuse(report: Report) -> Result<u8, Failure> {
    let refusal = fabric_query(fabric_refusal::KIND, report.hints).required()?.pop();
    let error = refusal.as_ref().and_then(|it| it.get(fabric_refusal::ERROR)).unwrap_or(NO_DATA);
    let explanations =
        report.library.map(|library| explain::no_match(report.hints, library)).unwrap_or_default();
    if output::wants_text() {
        let meaning = shown(refusal.as_ref().and_then(|it| it.get(fabric_refusal::MESSAGE)));
        output::note(&format!("fi_getinfo: -{error} ({meaning})"));
        explanations
            .iter()
            .for_each(|it| output::note(&one_line(&format!("{}: {}", it.provider, it.reason))));
    }
    output::document(&Report { refusal: refusal.as_ref(), explanations, ..report }, |_| {
        String::new()
    });
    // libfabric's own errors start at 256, which no exit status can be.
    Ok(error.try_into().ok().filter(|status| *status <= 125).unwrap_or(1))
}

fn contains(text: Option<&str>, part: &Option<String>) -> bool {
    part.as_ref().is_none_or(|part| {
        text.is_some_and(|text| text.to_lowercase().contains(&part.to_lowercase()))
    })
}
