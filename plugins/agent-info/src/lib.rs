//! HSA agents with their caches, ISAs and memory pools.

mod layout;

use probe_host_sdk::{
    Children, Failure, Kind, Object, Problems,
    catalogue::{
        hsa::{hsa_agent, hsa_isa, hsa_pool, hsa_system},
        system::kfd_node,
    },
    gpus::{self, GpuCard, Layer, Layers, Missing},
    metrics::{self, Labels},
    options, output,
};
use serde::Serialize;

probe_host_sdk::report!(run);

#[derive(Serialize)]
struct Report<'a> {
    system: Option<&'a Object>,
    agents: Vec<Agent<'a>>,
    missing: Vec<Missing>,
    problems: Problems,
}

#[derive(Serialize)]
struct Agent<'a> {
    #[serde(flatten)]
    own: &'a Object,
    isas: &'a [Object],
    pools: &'a [Object],
}

fn run() -> Result<(), Failure> {
    let system = hsa_system::KIND.all().required()?;
    let mut fault = None;
    let mut ask = |kind: Kind| kind.all().keeping_fault(&mut fault);
    let all_agents = ask(hsa_agent::KIND);
    let (isas, pools) = (Children::from(ask(hsa_isa::KIND)), Children::from(ask(hsa_pool::KIND)));

    let selection = select(&all_agents);
    let agents = selection.iter().flatten().map(|&own| Agent {
        own,
        isas: isas.of(own),
        pools: pools.of(own),
    });
    let mut report = Report {
        system: system.first(),
        agents: agents.collect(),
        missing: Vec::new(),
        problems: Problems::default(),
    };
    report
        .problems
        .collect_from(system.iter().chain(&all_agents).chain(isas.iter()).chain(pools.iter()));
    report.problems.tell_user();

    if fault.is_none() && options::text("type").as_deref() != Some("cpu") {
        let kfd = &kfd_node::KIND.all().objects;
        let cards =
            GpuCard::all(Layers::default().with(Layer::Kfd, kfd).with(Layer::Hsa, &all_agents));
        report.missing = [Layer::Kfd, Layer::Hsa]
            .into_iter()
            .flat_map(|it| gpus::missing_from(it, &cards, kfd))
            .collect();
        report
            .missing
            .iter()
            .map(Missing::to_string)
            .chain(gpus::override_notes())
            .for_each(|note| output::note(&note));
    }
    let types =
        report.agents.iter().filter_map(|it| Some(it.own.get(hsa_agent::DEVICE_TYPE)?.label()));
    let types = types.map(|name| name.to_lowercase()).filter(|_| fault.is_none());
    metrics::completeness(fault.is_none());
    Labels::default().count_by("agents", "HSA agents by type.", "type", types);
    output::document(&report, layout::text);

    if let Some(fault) = fault {
        return Err(fault.into());
    }
    if selection?.is_empty() {
        output::note("no agent is of that type");
    }
    Ok(())
}

fn select(agents: &[Object]) -> Result<Vec<&Object>, Failure> {
    let wanted_type = options::text("type").map(|name| name.to_uppercase());
    let type_of = |agent: &Object| agent.get(hsa_agent::DEVICE_TYPE).map(|it| it.label());
    let of_type: Vec<_> = agents
        .iter()
        .filter(|agent| wanted_type.is_none() || type_of(agent) == wanted_type)
        .collect();
    let Some(number) = options::integer("agent") else { return Ok(of_type) };

    let first = u64::from(wanted_type.is_none());
    let chosen = (first..).zip(&of_type).find(|(own, _)| *own == number);
    chosen.map(|(_, &agent)| vec![agent]).ok_or_else(|| {
        let (noun, count) = (wanted_type.unwrap_or("agent".into()), of_type.len());
        Failure::Incomplete(format!(
            "there is no {noun} {number}: HSA has {count}, numbered from {first}"
        ))
    })
}
