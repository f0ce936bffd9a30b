//! A formatter as its author would write it for the SDK of release 1.0.0.

use probe_host_sdk::{
    document::{self, Block, Branch, Document, Finding, Metric, Source},
    text::{self, Outline},
};

probe_host_sdk::formatter!(render);

fn render(json: &str) -> Result<String, String> {
    let document = Document::parse(json).map_err(|error| error.to_string())?;
    let Document { report, node, sources, data, findings, metrics, tree, .. } = &document;
    let mut out = Outline::new(1);
    out.line(&format!("{} ({report}, {})", document.title(), text::shown(node.as_ref())));
    for (name, Source { state, library, version, message, .. }) in sources {
        let known = [library, version, message].iter().filter(|it| it.is_some()).count();
        out.field(name, Some(format!("{state} {known}")));
    }
    for Finding { check, status, subject, pci_addresses, observed, expected, advice, .. } in
        findings
    {
        out.line(&format!(
            "{check} {status} {subject} {pci_addresses:?} {observed} {expected} {advice}"
        ));
    }
    for Metric { name, help, metric_type, labels, value, .. } in metrics {
        out.line(&format!("{name} {help} {metric_type} {labels:?} {value}"));
    }
    tree.iter().for_each(|it| branch(&mut out, it));
    document::for_each_leaf("data", data, &mut |path, value| out.field(path, Some(value)));
    document::blocks(&data["nics"]).iter().for_each(|it| block(&mut out, it));
    out.field("blocks", Some(document.outline().len()));
    Ok(out.finish())
}

fn branch(out: &mut Outline, it: &Branch) {
    let Branch { label, detail, is_prominent, edge, edge_status, children, .. } = it;
    out.section(&format!("{label} {detail} {is_prominent} {edge} {edge_status}"), |out| {
        children.iter().for_each(|child| branch(out, child))
    });
}

fn block(out: &mut Outline, it: &Block) {
    match it {
        Block::Fields(fields) => {
            fields.iter().for_each(|(name, cell)| out.field(name, cell.as_ref()))
        }
        Block::Table { header, rows } => out.line(&format!("{header:?} {rows:?}")),
        Block::Section(title, blocks) => {
            out.section(title, |out| blocks.iter().for_each(|it| block(out, it)))
        }
    }
}

#[test]
fn a_document_needs_only_its_first_four_keys() {
    let text = render(r#"{"report":"r","node":null,"sources":{},"data":{"a":[1]}}"#).unwrap();
    assert_eq!(text, "r (r, N/A)\ndata.a[0]: 1\nblocks: 1\n");
}
