# Shared by health-check, prolog and epilog. Slurm gives them no PATH.
PATH=/usr/local/bin:/usr/bin:/bin
export PATH

# The site's settings replace these.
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
# OPTIONS is split into words, and must not be taken for a pattern.
set -f

# Slurm kills a health check after 60 s, and a check can wait for a source several times.
# shellcheck disable=SC2086
health() { probe-host "$@" --format text --timeout 8 $OPTIONS; }

snapshot() { probe-host capture --timeout 8 --output "$1"; }

# Drains the node if it fails, and then returns 1. $1 goes into the reason.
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
                # Another's reason stays, or we would later take the drain for our own. With no answer from Slurm, we cannot tell.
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
