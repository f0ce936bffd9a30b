//! The node's GPUs and fabric as Kubernetes labels, in the form of node-feature-discovery's files.

use std::collections::BTreeMap;

use probe_host_sdk::{
    Failure, Key, Object,
    catalogue::system::{pci_function, rdma_port},
    gpus::{GpuCard, Layers},
    join::{self, PciTree},
    nics, output, uplinks,
    value::Text,
};
use serde::Serialize;

probe_host_sdk::report!(run);

const PREFIX: &str = "feature.node.kubernetes.io/probe-host";
const MAX_VALUE_CHARS: usize = 63;

#[derive(Serialize)]
struct Labels {
    labels: BTreeMap<String, String>,
}

fn run() -> Result<(), Failure> {
    let purposes = site_profile::read_purposes()?;
    let (functions, mut fault) = (pci_function::KIND.all().required()?, None);
    let network = nics::Facts::ask(&mut fault);
    // A count that is too low would move pods away.
    fault.map_or(Ok(()), Err)?;
    let tree = PciTree::new(&functions);
    let gpus = Vec::from_iter(
        GpuCard::all(Layers::on_pci(&functions)).into_iter().filter_map(|it| it.pci),
    );
    let mut fabric = network.nics(&tree);
    purposes.overrule(&mut fabric);
    fabric.retain(|nic| nic.is_fabric());

    let of_gpus = |key: Key<Text>| agreed(gpus.iter().map(|it| it.get(key).map(Into::into)));
    let ports = || fabric.iter().flat_map(|nic| &nic.ports);
    // Two exchanged rails do not change the lowest leaf, and a silent one could.
    let known = uplinks::known();
    let leaves = fabric
        .iter()
        .map(|nic| known.iter().find(|it| nic.address.is_some_and(|at| it.is_at(at, None))));
    let leaf = leaves
        .collect::<Option<Vec<_>>>()
        .and_then(|all| all.into_iter().min_by_key(|it| &it.switch_id));
    let facts = [
        ("fabric.leaf-group", leaf.map(|it| it.switch().into())),
        ("gpu.clique", agreed(uplinks::nvlink_domains(&functions).into_iter().map(Some))),
        ("gpu.count", Some(gpus.len().to_string())),
        ("gpu.model", agreed(gpus.iter().map(|it| join::model(it)))),
        ("gpu.driver", of_gpus(pci_function::DRIVER)),
        ("gpu.driver-version", of_gpus(pci_function::DRIVER_VERSION)),
        ("fabric.count", Some(fabric.len().to_string())),
        (
            "fabric.model",
            agreed(fabric.iter().map(|nic| nic.pci.and_then(|it: &Object| join::model(it)))),
        ),
        (
            "fabric.link-layer",
            agreed(ports().map(|it| it.rdma.get(rdma_port::LINK_LAYER).map(Into::into))),
        ),
        (
            "fabric.rate-gbps",
            agreed(ports().filter_map(|it| it.rate()).map(|it| Some(it.to_string()))),
        ),
    ];
    let labels = facts
        .into_iter()
        .filter_map(|(name, value)| Some((format!("{PREFIX}.{name}"), as_value(&value?)?)));
    output::document(&Labels { labels: labels.collect() }, |it| {
        it.labels.iter().map(|(name, value)| format!("{name}={value}\n")).collect()
    });
    Ok(())
}

fn agreed(values: impl Iterator<Item = Option<String>>) -> Option<String> {
    probe_host_sdk::value::agreed(values)?
}

/// Kubernetes allows letters, digits, `-`, `_` and `.`, with a letter or a digit at each end.
fn as_value(text: &str) -> Option<String> {
    let words = text
        .split(|c: char| !c.is_ascii_alphanumeric() && !"._".contains(c))
        .filter(|word| !word.is_empty());
    let joined = String::from_iter(Vec::from_iter(words).join("-").chars().take(MAX_VALUE_CHARS));
    Some(joined.trim_matches(|c: char| !c.is_ascii_alphanumeric()).to_owned())
        .filter(|it| !it.is_empty())
}

#[test]
fn any_text_becomes_a_value_that_kubernetes_takes_or_none() {
    assert_eq!(as_value("GH100 [H100 SXM5 80GB]").unwrap(), "GH100-H100-SXM5-80GB");
    assert_eq!(as_value("_6.8+\nx=y.").unwrap(), "6.8-x-y");
    assert_eq!(as_value(&format!("{}. b", "a".repeat(62))).unwrap().len(), 62);
    assert_eq!(as_value("[é]"), None);
}
