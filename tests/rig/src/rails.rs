//! Nodes that are network namespaces, on two switches that are bridges.

/// For a shell that may make namespaces. The nodes `n1` and up each have the interface `rail`, shaped to `$RATE` if that is set.
///
/// That shell can then `shape [-n NODE] DEVICE RATE`, `filter NODE RULE` what a node receives, and `run NAME [NODES]`, which
/// tests them all and leaves each node's output and status in the folder `NAME`. `$FLAGS` are more of the command's.
pub fn start(nodes: usize) -> String {
    format!(
        r#"mount -t tmpfs none /run
        shape() {{ if [ "$1" = -n ]; then tc="tc -n $2"; shift 2; else tc=tc; fi; $tc qdisc replace dev $1 root tbf rate $2 burst 256kb latency 50ms; }}
        filter() {{ ip netns exec $1 nft "flush ruleset; add table t; add chain t c {{ type filter hook prerouting priority 0; }}; ${{2:+add rule t c $2}}"; }}
        ip link add trunk0 mtu 9000 type veth peer trunk1 mtu 9000
        for it in 0 1; do ip link add leaf$it up mtu 9000 type bridge; ip link set trunk$it up master leaf$it; done
        for it in $(seq {nodes}); do
            ip netns add n$it; ip link add port$it mtu 9000 type veth peer rail mtu 9000 netns n$it
            ip link set port$it up master leaf$(( (it - 1) / 4 )); ip -n n$it link set lo up
            ip -n n$it address add 10.77.0.$it/24 dev rail; ip -n n$it link set rail up
            [ -z "$RATE" ] || shape -n n$it rail $RATE
        done
        run() {{
            mkdir -p $1; jobs=
            for it in ${{2:-$(seq {nodes})}}; do
                (status=0; ip netns exec n$it probe-host test rails --folder meeting --nodes 'n[1-{nodes}]' --node n$it --interface rail \
                    --state-dir state/n$it $FLAGS >$1/n$it 2>$1/n$it.err || status=$?; echo $status >$1/n$it.status) &
                jobs="$jobs $!"
            done
            wait $jobs
        }}
        "#
    )
}
