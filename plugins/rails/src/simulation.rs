//! The plan and the blame, on made-up clusters.

use probe_host_sdk::{
    actions::{Measurement, Outcome},
    output::Status,
};
use site_profile::Speeds;

use crate::{
    blame,
    ports::{Cluster, Port},
    rounds::Trials,
};

const PER_SWITCH: usize = 4;

/// One rail. `wire` is given a flow's two nodes, and gives its share of the full rate or its outcome.
fn run(
    nodes: usize,
    knows_switches: bool,
    wire: impl Fn(usize, usize) -> Result<f64, Outcome>,
) -> (usize, String) {
    let port = |node| Port {
        name: "p".into(),
        switch: knows_switches.then(|| format!("s{}", node / PER_SWITCH)),
        ..Port::default()
    };
    let cluster = Cluster::of(
        (0..nodes).map(|it| it.to_string()).collect(),
        (0..nodes).map(|it| Some(vec![port(it)])).collect(),
    );
    let measure = |ends: &[usize; 2]| match wire(ends[0], ends[1]) {
        Ok(share) => Measurement { rate: Some(50e9 * share), ..Measurement::default() },
        Err(outcome) => Measurement::ended(outcome, ""),
    };
    let trials = Trials::run(&cluster, Speeds::default(), |_, pairs| {
        let busy = std::collections::BTreeSet::from_iter(pairs.iter().flatten());
        assert_eq!(busy.len(), 2 * pairs.len(), "a port is in two pairs");
        Ok(pairs.iter().map(measure).collect())
    });
    let trials = trials.ok().unwrap();
    let found =
        blame::all(&cluster, &trials, |names| names.join(",")).into_iter().map(|it| it.finding);
    let problems = found
        .filter(|it| it.status != Status::Ok)
        .map(|it| format!("{} {} {}", it.status, it.code, it.subject));
    (trials.rounds, Vec::from_iter(problems).join("; "))
}

#[test]
fn a_thousand_nodes_need_at_most_two_more_rounds_than_eight() {
    let wire = |source, target| match (source % 64, target % 64) {
        (2, _) => Ok(0.7),
        (_, 5) => Err(Outcome::WrongData),
        _ => Ok(1.0),
    };
    let ((few, of_few), (many, of_many)) = (run(8, false, wire), run(1024, false, wire));
    assert_eq!(of_few, "warn slow 2 p; fail wrong-data 5 p");
    let expected = (0..1024)
        .step_by(64)
        .map(|it| format!("warn slow {} p; fail wrong-data {} p", it + 2, it + 5));
    assert_eq!(of_many, Vec::from_iter(expected).join("; "));
    assert!(many <= few + 2, "{few} and {many}");
    assert_eq!(run(1024, true, |_, _| Ok(1.0)), (2, String::new()));
}

#[test]
fn any_one_bad_port_is_named_alone_among_any_number_of_nodes() {
    for (nodes, knows_switches) in (3..20).flat_map(|it| [(it, false), (it, true)]) {
        for bad in 0..nodes {
            let subject = if knows_switches {
                format!("{bad} p (to s{})", bad / PER_SWITCH)
            } else {
                format!("{bad} p")
            };
            let silent = run(nodes, knows_switches, |one, other| {
                if [one, other].contains(&bad) { Err(Outcome::NoAnswer) } else { Ok(1.0) }
            });
            assert_eq!(silent.1, format!("fail no-answer {subject}"), "{nodes}");
            let slow =
                run(nodes, knows_switches, |source, _| Ok(if source == bad { 0.7 } else { 1.0 }));
            assert_eq!(slow.1, format!("warn slow {subject}"), "{nodes}");
            let dead = run(nodes, knows_switches, |one, other| {
                if [one, other].contains(&bad) { Err(Outcome::Absent) } else { Ok(1.0) }
            });
            assert_eq!(dead.1, "", "{nodes} {bad}");
        }
    }
}

#[test]
fn a_switch_and_a_trunk_are_told_from_a_node() {
    let trunk = |one, other| Ok(if one / PER_SWITCH == other / PER_SWITCH { 1.0 } else { 0.5 });
    assert_eq!(run(8, true, trunk).1, "fail slow trunk between s0 and s1");
    assert_eq!(run(8, false, trunk).1, "fail slow path between 0,1,2,3 p and 4,5,6,7 p");
    let switch =
        |one, other| Ok(if [one, other].iter().any(|it| it / PER_SWITCH == 1) { 0.5 } else { 1.0 });
    assert_eq!(run(16, true, switch).1, "fail slow switch s1");
}

#[test]
fn two_nodes_share_the_blame_and_one_slow_try_is_forgiven() {
    assert_eq!(run(2, false, |_, _| Err(Outcome::Hung)).1, "fail hung path between 0 p and 1 p");
    let flows = std::cell::Cell::new(0);
    assert_eq!(
        run(8, false, |_, _| Ok(if flows.replace(flows.get() + 1) == 1 { 0.5 } else { 1.0 })).1,
        ""
    );
}
