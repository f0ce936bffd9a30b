//! The nodes of an NVL72 rack share a cluster and a clique.

use probe_host_sdk::{output::Status, repeats};

use crate::findings::{Found, Member};

const CHECK: &str = "nvlink-clique";
const ADVICE: &str =
    "check the node's partition in the NVLink switches' manager, and reset its GPUs";
/// A rack can be split on purpose, so only a clique this small is odd.
const ODD_NODES: usize = 2;

pub fn judge(cluster: &[Member]) -> Vec<Found> {
    let found = |member: usize, code, status, observed: &str, expected: &str| Found {
        about: vec![(member, String::new())],
        ..Found::new(
            CHECK,
            code,
            status,
            cluster[member].name.clone(),
            [observed, expected, ADVICE],
        )
    };
    let (mut all, mut whole) = (Vec::new(), Vec::new());
    for (member, Member { node, .. }) in cluster.iter().enumerate() {
        match &node.nvlink_domains[..] {
            [] => {}
            [domain] => {
                whole.extend(domain.rsplit_once('.').map(|(rack, clique)| (member, rack, clique)))
            }
            several => all.push(found(
                member,
                "split-node",
                Status::Fail,
                &format!("its GPUs are in {}", several.join(" and ")),
                "one clique",
            )),
        }
    }
    for rack in repeats::group(whole, |it| it.1) {
        let mut cliques = repeats::group(rack, |it| it.2);
        cliques.sort_by_key(|it| std::cmp::Reverse(it.len()));
        let (usual, count) = (cliques[0][0].2, cliques[0].len());
        for &(member, _, clique) in
            cliques.iter().filter(|it| it.len() <= ODD_NODES && 3 * it.len() <= count).flatten()
        {
            let expected = format!("clique {usual}, like {count} other nodes of its rack");
            all.push(found(
                member,
                "outside-clique",
                Status::Fail,
                &format!("clique {clique}"),
                &expected,
            ));
        }
    }
    all
}
