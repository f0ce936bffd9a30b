//! The few ports of many nodes that stand out from their like.

use probe_host_sdk::{
    folder::{self, NodeResult},
    options,
    output::{self, Table},
    repeats,
    text::{self, one_line, shown},
};
use serde::Serialize;

use crate::{Traffic, ports::Port};

type Rate = fn(&Port) -> Option<f64>;

/// Each sign of trouble, with the fewest of it that can stand out.
const SIGNS: [(&str, Rate, f64); 7] = [
    ("waits", |it| it.waits_per_second, 10_000.0),
    ("discards", |it| it.discards_per_second, 5.0),
    ("pauses in", |it| it.pauses_in_per_second, 100.0),
    ("pauses out", |it| it.pauses_out_per_second, 100.0),
    ("retransmits", |it| it.retransmits_per_second, 20.0),
    ("errors", |it| it.errors_per_second, 5.0),
    ("errors at the switch", |it| it.switch_errors_per_second, 5.0),
];
/// A port stands out at so many times its like's median, and so many of their usual deviations above it.
const TIMES: f64 = 4.0;
const DEVIATIONS: f64 = 6.0;
const SHOWN: usize = 10;

#[derive(Serialize)]
struct Ranking<'a> {
    /// The worst first.
    outliers: Vec<Outlier<'a>>,
    nodes: Vec<Measured<'a>>,
}

/// As the host lists the nodes of any report.
#[derive(Serialize)]
struct Measured<'a> {
    node: &'a str,
    status: u8,
    error: Option<&'a String>,
    data: Option<Traffic>,
}

#[derive(Serialize)]
struct Outlier<'a> {
    node: &'a str,
    port: String,
    switch: Option<String>,
    switch_port: Option<String>,
    /// Its worst sign's rate, over the highest that would not stand out.
    score: f64,
    signs: Vec<Sign>,
    #[serde(skip)]
    switch_id: Option<String>,
}

#[derive(Serialize)]
struct Sign {
    sign: &'static str,
    per_second: f64,
    median_per_second: f64,
}

pub fn sum_up(runs: &[NodeResult]) -> u8 {
    let nodes = runs.iter().map(|it| Measured {
        node: &it.name,
        status: it.status,
        error: it.trouble.as_ref(),
        data: it.read(),
    });
    let nodes = Vec::from_iter(nodes);
    let ranking = Ranking { outliers: rank(&nodes), nodes };
    output::document(&ranking, lay_out);
    if !output::wants_text() {
        let row = |it: &Outlier| {
            [
                it.node.into(),
                it.port.clone().into(),
                it.switch.clone().into(),
                it.switch_port.clone().into(),
                it.words().into(),
            ]
        };
        let columns =
            ["node", "port", "switch", "switch port", "what stands out"].map(|it| (it, ""));
        output::table(&Table::new(
            "ports that stand out",
            columns,
            ranking.outliers.iter().map(row),
        ));
    }
    runs.iter().map(|it| it.status).max().unwrap_or_default()
}

/// The lower of the two in the middle, so that one bad port of two stands out.
fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len().saturating_sub(1) / 2).copied().unwrap_or_default()
}

fn rank<'a>(nodes: &[Measured<'a>]) -> Vec<Outlier<'a>> {
    let measured = nodes.iter().filter_map(|it| Some((it.node, it.data.as_ref()?)));
    let ports =
        measured.flat_map(|(node, it)| it.ports.iter().map(move |port| (node, it.seconds, port)));
    let mut outliers = Vec::new();
    for like in repeats::group(ports, |it| &it.2.board) {
        let usual = SIGNS.map(|(_, rate, _)| {
            let rates = Vec::from_iter(like.iter().filter_map(|it| rate(it.2)));
            let middle = median(rates.clone());
            let deviation = median(rates.iter().map(|it| (it - middle).abs()).collect());
            (middle, (TIMES * middle).max(middle + DEVIATIONS * deviation))
        });
        for (node, seconds, port) in like {
            let mut signs = Vec::from_iter(SIGNS.iter().zip(usual).filter_map(
                |(&(sign, rate, fewest), (middle, most))| {
                    let per_second = rate(port)?;
                    let score = per_second / most.max(fewest / seconds);
                    (score >= 1.0)
                        .then_some((score, Sign { sign, per_second, median_per_second: middle }))
                },
            ));
            signs.sort_by(|one, other| other.0.total_cmp(&one.0));
            let (Some(&(score, _)), uplink) = (signs.first(), port.uplink.as_ref()) else {
                continue;
            };
            outliers.push(Outlier {
                node,
                port: port.name.clone(),
                switch: uplink.map(|it| it.switch().into()),
                switch_port: uplink.map(|it| it.switch_port.clone()),
                score,
                signs: signs.into_iter().map(|it| it.1).collect(),
                switch_id: uplink.map(|it| it.switch_id.clone()),
            });
        }
    }
    outliers.sort_by(|one, other| other.score.total_cmp(&one.score));
    outliers
}

impl Outlier<'_> {
    fn words(&self) -> String {
        let rate = |it: f64| {
            if it > 0.0 && it < 10.0 { format!("{:.2}", it.max(0.01)) } else { format!("{it:.0}") }
        };
        let sign = |it: &Sign| {
            format!("{} {}/s (usual {})", it.sign, rate(it.per_second), rate(it.median_per_second))
        };
        Vec::from_iter(self.signs.iter().map(sign)).join(", ")
    }
}

fn lay_out(Ranking { outliers, nodes }: &Ranking) -> String {
    if options::flag("all") {
        let section = |it: &Measured| {
            let own =
                it.data.as_ref().map_or_else(|| format!("{}\n", shown(it.error)), crate::lay_out);
            format!("==> {} <==\n{own}", one_line(it.node))
        };
        return nodes.iter().map(section).collect();
    }
    // One whose switch is not known shares it with nobody.
    let by_switch =
        repeats::group(outliers, |it| it.switch_id.as_deref().ok_or((it.node, &it.port)));
    let row = |own: &Vec<&Outlier>| match own[..] {
        [it] => {
            let place = it
                .switch
                .as_ref()
                .zip(it.switch_port.as_ref())
                .map(|(switch, port)| format!("{switch} port {port}"));
            [format!("{} {}", it.node, it.port), shown(place), it.words()]
        }
        _ => {
            let (names, worst) = (folder::names_as_a_list(own.iter().map(|it| it.node)), own[0]);
            let words = format!("the worst is {} {}: {}", worst.node, worst.port, worst.words());
            [format!("{} ports of {names}", own.len()), shown(worst.switch.as_ref()), words]
        }
    };
    let table =
        text::table(["PORT", "SWITCH", "WHAT STANDS OUT"], by_switch.iter().take(SHOWN).map(row));
    let measured = Vec::from_iter(nodes.iter().filter_map(|it| it.data.as_ref()));
    let ports: usize = measured.iter().map(|it| it.ports.len()).sum();
    let more = if by_switch.len() > SHOWN { "; --format json lists them all" } else { "" };
    let summary = format!(
        "{} of {ports} ports on {} nodes stand out{more}\n",
        outliers.len(),
        measured.len()
    );
    if outliers.is_empty() { summary } else { table + &summary }
}
