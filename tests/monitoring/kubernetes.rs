//! The shipped manifests under a real API server, and the image under runc.

use std::{fs, os::unix::fs::symlink, path::PathBuf, time::SystemTime};

use rig::{Tree, machines};
use serde_json::{Value, json};

use crate::support::{
    BINARY, Run, guide, isolated_shell, need, need_root, read, report_on, site::Site, tool,
};

crate::cases![
    the_image_judges_the_host_with_the_daemonsets_mounts_and_privileges,
    a_real_api_server_accepts_the_manifests_and_the_labels,
    the_detector_gets_its_own_exit_statuses,
    the_label_file_has_labels_whatever_the_configs_format,
];

const AWAIT: &str = r#"await() { for _ in $(seq 1200); do eval "$1" && return; sleep 0.1; done; tail ./*.log >&2; exit 99; }"#;

fn shipped(name: &str) -> PathBuf {
    rig::root().join("deploy/kubernetes").join(name)
}

fn last_document_of(name: &str) -> Value {
    tool("yq", "--slurp last").arg(shipped(name)).outcome().exits(0).json()
}

fn the_label_file_has_labels_whatever_the_configs_format() {
    let (site, machine) = (Site::default(), machines::hgx_h100(machines::CX7_INFINIBAND));
    site.system_config("[defaults]\nformat = 'json'");
    let pod = &last_document_of("daemonset.yaml")["spec"]["template"]["spec"];
    let words = pod["containers"][1]["args"].as_array().unwrap();
    let mut command = site.command("");
    command.args(words.iter().map(|it| it.as_str().unwrap()));
    command.args(["--count", "1", "--output", "features", "--sysroot"]).arg(machine.tree.root());
    command.outcome().succeeds_quietly();
    assert_eq!(read(site.tree.path("features")), report_on(&machine.tree, "labels").stdout);
}

fn a_real_api_server_accepts_the_manifests_and_the_labels() {
    let (scratch, tools) = (Tree::default(), need(rig::lab("kubernetes")).join("bin"));
    let labels =
        report_on(&machines::hgx_h100(machines::CX7_INFINIBAND).tree, "labels").succeeds_quietly();
    let labels = labels
        .prints(".gpu.count=8\n")
        .prints(".fabric.count=8\n")
        .prints(".gpu.model=GH100-H100-SXM5-80GB\n")
        .stdout;
    scratch.bytes("labels", &labels);
    scratch.bytes(
        "node.json",
        json!({ "apiVersion": "v1", "kind": "Node", "metadata": { "name": "n1" } }).to_string(),
    );
    let pod = &last_document_of("daemonset.yaml")["spec"]["template"]["spec"];
    scratch.bytes("pod.json", json!({ "apiVersion": "v1", "kind": "Pod", "metadata": { "name": "one", "namespace": "probe-host" }, "spec": pod }).to_string());
    let script = format!(
        r#"{AWAIT}
        ip link set lo up; PATH='{}':$PATH; export HOME=$PWD
        etcd --data-dir etcd --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379 --listen-peer-urls http://127.0.0.1:2380 >etcd.log 2>&1 &
        openssl genrsa -out account.key 2048 2>/dev/null; echo test,admin,1,system:masters >tokens
        kube-apiserver --etcd-servers http://127.0.0.1:2379 --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --endpoint-reconciler-type none \
            --cert-dir certs --token-auth-file tokens --authorization-mode RBAC --allow-privileged --service-cluster-ip-range 127.1.0.0/24 \
            --service-account-issuer https://localhost --service-account-key-file account.key --service-account-signing-key-file account.key >server.log 2>&1 &
        api() {{ kubectl --server https://127.0.0.1:6443 --certificate-authority certs/apiserver.crt --token test --warnings-as-errors "$@"; }}
        await 'api get --raw /readyz >/dev/null 2>&1 || {{ sleep 1; false; }}'
        api apply -f "$0/daemonset.yaml" -f "$0/node-problem-detector.yaml" -f node.json >&2
        api --namespace probe-host create serviceaccount default >&2; api create -f pod.json >&2
        api label node n1 $(cat labels) >&2
        api get node n1 --output json"#,
        tools.display()
    );
    let mut alone = isolated_shell(&["openssl"]);
    let outcome = alone.arg(script).arg(shipped("")).current_dir(scratch.root()).outcome();
    let node =
        outcome.exits(0).says("daemonset.apps/probe-host created").says("pod/one created").json();
    assert_eq!(
        node["metadata"]["labels"],
        Value::from_iter(labels.lines().map(|line| line.split_once('=').unwrap()))
    );
}

/// What a kubelet would have a runtime do for one of the pod's containers.
fn runtime_config(pod: &Value, container: &Value, rootfs: &str) -> Value {
    let security = &container["securityContext"];
    let is_privileged = security["privileged"] == true;
    let names = match is_privileged {
        true => ["SYS_ADMIN", "SYS_CHROOT", "SYSLOG", "NET_ADMIN", "DAC_OVERRIDE", "KILL"]
            .map(Value::from)
            .into(),
        false => security["capabilities"]["add"].as_array().unwrap().clone(),
    };
    let capabilities =
        Vec::from_iter(names.iter().map(|it| format!("CAP_{}", it.as_str().unwrap())));
    let mount = |it: &Value| {
        let volume = pod["volumes"]
            .as_array()
            .unwrap()
            .iter()
            .find(|volume| volume["name"] == it["name"])
            .unwrap();
        let below =
            || json!(format!("{rootfs}/../../config-map/{}", it["subPath"].as_str().unwrap()));
        let source = if volume["configMap"].is_null() {
            volume["hostPath"]["path"].clone()
        } else {
            below()
        };
        json!({ "destination": it["mountPath"], "source": source, "options": ["rbind", if it["readOnly"] == true { "ro" } else { "rw" }] })
    };
    let usual = [
        json!({ "destination": "/proc", "type": "proc", "source": "proc" }),
        json!({ "destination": "/dev", "type": "tmpfs", "source": "tmpfs" }),
    ];
    let own = [
        ("mount", false),
        ("ipc", false),
        ("pid", pod["hostPID"] == true),
        ("network", pod["hostNetwork"] == true),
        ("uts", pod["hostNetwork"] == true),
    ];
    json!({
        "ociVersion": "1.0.2",
        "root": { "path": rootfs, "readonly": security["readOnlyRootFilesystem"] },
        "process": {
            "user": { "uid": 0, "gid": 0 },
            "cwd": "/",
            "args": container["args"],
    "env": Vec::from_iter(container["env"].as_array().into_iter().flatten().map(|it| ["name", "value"].map(|key| it[key].as_str().unwrap()).join("="))),
            "capabilities": { "bounding": capabilities, "effective": capabilities, "permitted": capabilities },
            "rlimits": [{ "type": "RLIMIT_MEMLOCK", "soft": 65536, "hard": 1 << 20 }],
            "noNewPrivileges": !is_privileged,
        },
        "mounts": Vec::from_iter(usual.into_iter().chain(container["volumeMounts"].as_array().unwrap().iter().map(mount))),
        "linux": {
            "namespaces": Vec::from_iter(own.iter().filter(|(_, is_shared)| !is_shared).map(|(name, _)| json!({ "type": name }))),
            "resources": { "devices": [{ "allow": is_privileged, "access": "rwm" }] },
        },
    })
}

fn the_image_judges_the_host_with_the_daemonsets_mounts_and_privileges() {
    let (scratch, pod) =
        (Tree::default(), last_document_of("daemonset.yaml")["spec"]["template"]["spec"].take());
    need_root();
    ["buildah", "umoci", "runc", "busybox"].iter().for_each(|name| drop(need(rig::program(name))));
    symlink(BINARY, scratch.folder("bin").join("probe-host")).unwrap();
    let rootfs = scratch.path("image/rootfs").display().to_string();
    let mut once = pod["containers"][0].clone();
    once["args"] = json!(["capture", "--output", "-"]);
    for (name, container) in
        [("serve", &pod["containers"][0]), ("labels", &pod["containers"][1]), ("once", &once)]
    {
        scratch.bytes(
            &format!("{name}/pod.json"),
            runtime_config(&pod, container, &rootfs).to_string(),
        );
    }
    // The namespaces stand for the node, so the folders that a kubelet would make are not left on this machine.
    let script = format!(
        r#"{AWAIT}
        ip link set lo up; hostname node7; PATH=$PWD/bin:$PATH
        export HOME=$PWD STORAGE_DRIVER=vfs BUILDAH_ISOLATION=chroot
        for folder in run var/lib var/cache; do mount -t tmpfs scratch /$folder; done
        cp -a /etc etc; mount --bind etc /etc
        mkdir -p /var/lib/probe-host /run/probe-host /etc/kubernetes/node-feature-discovery/features.d
        probe-host plugin new acme --kind manifest; ssh-keygen -q -t ed25519 -N '' -f key
        mkdir -m 777 config-map; mkdir -p config-map/shipped/plugins config-map/shipped/trust/acme
        probe-host bundle pack acme --key key --output config-map/shipped/plugins/acme.bundle; cp key.pub config-map/shipped/trust/acme/acme.pub
        cp -r "$0" context; (cd context; {}) >build.log 2>&1
        buildah push --disable-compression probe-host:1.2.0 oci:layout:built >>build.log 2>&1; umoci unpack --image layout:built image
        entry=$(jq -c '.process.args[:3]' image/config.json)
        for name in serve labels once; do jq ".process.args = $entry + .process.args" $name/pod.json >$name/config.json; done
        ln -s "$(command -v sleep)" bin/containerd; prlimit --memlock=524288 containerd 600 &
        start() {{ runc run --bundle $1 probe-host-$1-{} </dev/null; }}
        start once >snapshot.json 2>once.log || tail once.log >&2
        start serve >serve.log 2>&1 & start labels >labels.log 2>&1 &
        await '[ -s /run/probe-host/verdict ] && [ -s /etc/kubernetes/node-feature-discovery/features.d/probe-host ]'
        cp /etc/kubernetes/node-feature-discovery/features.d/probe-host labels.txt; ls /var/lib/probe-host/node7 >kept.txt
        curl --silent --noproxy '*' http://127.0.0.1:9747/health
        runc list --quiet | xargs -n 1 runc delete --force"#,
        guide::steps("monitoring.md", "Kubernetes"),
        std::process::id(),
    );
    let mut alone = tool("unshare", "--net --uts --pid --fork --kill-child --mount-proc sh -ec");
    let health =
        alone.arg(script).arg(shipped("")).current_dir(scratch.root()).outcome().exits(0).json();
    // The image has no libfabric, so this is the host's.
    let snapshot: serde_json::Value =
        serde_json::from_str(&read(scratch.path("snapshot.json"))).unwrap();
    assert_eq!(
        json!([
            health["node"],
            snapshot["sources"]["fabric"]["state"],
            health["sources"]["kmsg"]["state"]
        ]),
        json!(["node7", "ok", "ok"])
    );
    assert!(read(scratch.path("labels.txt")).contains("probe-host.gpu.count="));
    assert!(read(scratch.path("kept.txt")).contains("ledger.sqlite"));
    let mut limit = crate::support::probe_host("query --from snapshot.json");
    limit
        .arg("select locked_memory_limit from caller, bundle where name = 'acme' and is_usable")
        .current_dir(scratch.root())
        .outcome()
        .prints("\n524288\n");
}

fn the_detector_gets_its_own_exit_statuses() {
    let (scratch, files) =
        (Tree::default(), last_document_of("node-problem-detector.yaml")["data"].take());
    let monitor: Value = serde_json::from_str(files["monitor.json"].as_str().unwrap()).unwrap();
    let written_to = last_document_of("daemonset.yaml")["spec"]["template"]["spec"]["containers"]
        [0]["args"][4]
        .take();
    assert_eq!(monitor["rules"][0]["args"], json!(["/probe-host/check.sh", written_to]));
    let check = || {
        tool("sh", "")
            .args([
                scratch.bytes("check.sh", files["check.sh"].as_str().unwrap()),
                scratch.path("verdict"),
            ])
            .outcome()
    };
    check().exits(2).prints("no verdict");
    for (verdict, fresh, old) in [
        ("ok", 0, 2),
        ("warn mtu: ens0", 0, 2),
        ("fail pcie-link: x8", 1, 1),
        ("unknown acs", 2, 2),
        ("skip", 2, 2),
    ] {
        let file = scratch.bytes("verdict", format!("{verdict}\n"));
        check().exits(fresh).prints(verdict);
        fs::File::open(file).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        check().exits(old).prints("old: ");
    }
}
