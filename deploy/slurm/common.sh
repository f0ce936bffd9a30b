# Shared by health-check, prolog and epilog. Slurm runs these scripts without a PATH, so set one.
PATH=/usr/local/bin:/usr/bin:/bin
export PATH

# Default settings. Override them in /etc/probe-host/slurm.sh.
RESUME=no
OPTIONS=
STATE_DIR=/var/lib/probe-host
# shellcheck disable=SC2034
JOB_LOG=/var/log/probe-host-jobs.log
settings=${PROBE_HOST_SLURM_SETTINGS:-/etc/probe-host/slurm.sh}
# shellcheck source=/dev/null
[ ! -e "$settings" ] || . "$settings"

node=$SLURMD_NODENAME
own=$STATE_DIR/slurm/$node
umask 077
mkdir -p "$own"
# $OPTIONS is used unquoted so that it splits into words. Turn off globbing so that those words are not expanded.
set -f

# Keep the timeout short. Slurm kills a health check after 60 s, and one run can hit the timeout several times.
# shellcheck disable=SC2086
health() { probe-host "$@" --format text --timeout 8 $OPTIONS; }

# Of $OPTIONS, capture gets only the flags that say which devices and libraries to read.
snapshot() {
    file=$1
    set --
    previous=
    for word in $OPTIONS; do
        case $previous in --exclude | --lib) set -- "$@" "$previous" "$word" ;; esac
        case $word in --exclude=* | --lib=*) set -- "$@" "$word" ;; esac
        previous=$word
    done
    probe-host capture --timeout 8 --output "$file" "$@"
}

# Checks the node. If the node fails, drains it and returns 1. $1 is extra text for the drain reason.
judge() {
    verdict=$(health check --brief --state-dir "$STATE_DIR")
    status=$?
    state=$(scontrol show node "$node" | sed -n 's/^ *State=\([^ ]*\).*/\1/p')
    reason=$(sinfo --all --noheader --Node --nodes "$node" --format %E | head -n 1)
    is_ours=no
    [ -s "$own/reason" ] && [ "$reason" = "$(cat "$own/reason")" ] && is_ours=yes

    case $status:$verdict in
        2:fail*)
            case $state in
                # If the node is already down or drained, keep its reason. Otherwise these scripts could later resume
                # a node that someone else drained. Also do nothing if Slurm did not report the node's state.
                '' | DOWN* | *DRAIN* | *FAIL*) ;;
                *)
                    printf '%s\n' "probe-host$1: $verdict" >"$own/reason"
                    scontrol update NodeName="$node" State=DRAIN Reason="probe-host$1: $verdict"
                    ;;
            esac
            return 1
            ;;
        0:ok)
            if [ "$is_ours" = yes ] && [ "$RESUME" = yes ]; then
                scontrol update NodeName="$node" State=RESUME && rm -f "$own/reason"
            fi
            ;;
    esac
    return 0
}
