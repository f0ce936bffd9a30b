//! The Grafana dashboards' queries, put to the real Prometheus.

use rig::{Tree, nvidia::NvidiaNode};
use serde_json::Value;

use crate::support::{BINARY, Run, need, read, tool_in};

crate::cases![each_query_has_an_answer_and_the_right_one];

/// Each after its dashboard and its panel, with Grafana's variables filled in.
fn queries() -> Vec<(String, String)> {
    let mut all = Vec::new();
    for name in ["cluster", "node"] {
        let file = read(rig::root().join(format!("deploy/grafana/{name}.json")));
        let file = file.replace("$node", "127.0.0.1:9747").replace("$__rate_interval", "1m");
        for panel in serde_json::from_str::<Value>(&file).unwrap()["panels"].as_array().unwrap() {
            let title = format!("{name}: {}", panel["title"].as_str().unwrap());
            let targets = panel["targets"].as_array().unwrap().iter();
            all.extend(targets.map(|it| (title.clone(), it["expr"].as_str().unwrap().into())));
        }
    }
    all
}

fn each_query_has_an_answer_and_the_right_one() {
    let (scratch, mut node, queries) = (Tree::default(), NvidiaNode::hgx_h100(), queries());
    node.set(2, "utilization", "100 35");
    let xid = format!("NVRM: Xid (PCI:{}): 79, pid=0", &node.machine.gpus[5].address[..10]);
    node.machine.tree.value("dev/kmsg", format!("4,1,9000000,-;{xid}\n4,2,9500000,-;{xid}"));
    for counter in ["port_xmit_data", "port_rcv_data"] {
        node.machine.port_value(&node.machine.rails[0], &format!("counters/{counter}"), 1000);
    }
    scratch.bytes("queries", String::from_iter(queries.iter().map(|it| format!("{}\n", it.1))));
    scratch.bytes(
        "prometheus.yml",
        "global: { scrape_interval: 500ms }
scrape_configs: [{ job_name: probe-host, static_configs: [{ targets: ['127.0.0.1:9747'] }] }]",
    );
    ["curl", "ip"].iter().for_each(|it| drop(need(rig::program(it))));
    let script = format!(
        r#"ip link set lo up
        '{BINARY}' serve --interval 0.5 --state-dir state --skip locked-memory,fabric-provider 2>log & serve=$!
        '{}/usr/bin/prometheus' --config.file prometheus.yml --storage.tsdb.path data --web.listen-address 127.0.0.1:9090 2>>log &
        trap "kill $serve $!" EXIT
        ask() {{ curl --silent --noproxy '*' --data-urlencode "query=$1" http://127.0.0.1:9090/api/v1/query; echo; }}
        for _ in $(seq 900); do ask 'count_over_time(probe_host_gpu_report_gpus[1m]) > 2' | grep -q instance && break; sleep 0.1; done
        while read -r query; do ask "$query"; done <queries"#,
        need(rig::lab("bookworm")).display()
    );
    let mut shell = tool_in(&need(node.wrapper()), "sh", "-ec");
    let answers = shell.arg(script).current_dir(scratch.root()).outcome().exits(0).stdout;
    let answers = answers.lines().map(|it| serde_json::from_str::<Value>(it).unwrap());
    let results = Vec::from_iter(answers.map(|mut it| it["data"]["result"].take()));
    assert_eq!(results.len(), queries.len());
    for (query, result) in queries.iter().zip(&results) {
        assert!(result[0].is_object(), "{query:?} gives {result}");
    }

    let values = |title: &str, label: &str| {
        let series = results[queries.iter().position(|it| it.0 == title).unwrap()].as_array();
        let words = |it: &Value| format!("{}={}", it["metric"][label], it["value"][1]);
        Vec::from_iter(series.unwrap().iter().map(words)).join(" ").replace('"', "")
    };
    assert_eq!(values("cluster: Failed nodes", "job"), "null=1");
    assert_eq!(values("cluster: Good nodes", "job"), "null=0");
    let average: f64 = values("cluster: GPU utilisation", "job")[5..].parse().unwrap();
    assert!((average - 1.0 / 8.0).abs() < 1e-9, "{average}");
    assert_eq!(values("node: Xids and other events in the kernel's log", "code"), "79=2");
    assert!(values("node: Utilisation", "index").contains("1=0 2=1 3=0"));
    assert_eq!(values("node: GPUs", "model").matches("H100").count(), 8);
}
