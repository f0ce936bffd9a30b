# Shared by health-check, prolog and epilog. Slurm runs these scripts without a PATH, so set one.
PATH=/usr/local/bin:/usr/bin:/bin
export PATH

# Slurm discards what these scripts print, so their own trouble goes to the system log.
complain() { logger -t probe-host -p daemon.err -- "${0##*/}: $1" </dev/null; }

# Our own trouble must drain no node, so the status is 0.
give_up() {
    complain "$1"
    exit 0
}

# Default settings. Override them in /etc/probe-host/slurm.sh.
RESUME=no
OPTIONS=
STATE_DIR=/var/lib/probe-host
# shellcheck disable=SC2034
JOB_LOG=/var/log/probe-host-jobs.log
settings=${PROBE_HOST_SLURM_SETTINGS:-/etc/probe-host/slurm.sh}
if [ -e "$settings" ]; then
    mistake=$(sh -n "$settings" 2>&1) || give_up "the node is not checked: $mistake"
    # shellcheck source=/dev/null
    . "$settings"
fi

node=$SLURMD_NODENAME
[ -n "$node" ] || give_up "the node is not checked: SLURMD_NODENAME is not set"
own=$STATE_DIR/slurm/$node
umask 077
mkdir -p "$own"
# $OPTIONS is used unquoted so that it splits into words. Turn off globbing so that those words are not expanded.
set -f

history() { probe-host history --format text --state-dir "$STATE_DIR" "$@"; }

# Sets $status, $verdict and $messages. No file holds them, since the disk may be full.
check() {
    # shellcheck disable=SC2086
    messages=$({
        verdict=$(probe-host check --brief --skip-warnings --deadline 46 --format text --state-dir "$STATE_DIR" $OPTIONS)
        printf '\n%s:%s' $? "$verdict"
    } 2>&1)
    last=$(printf '%s\n' "$messages" | tail -n 1)
    status=${last%%:*}
    verdict=${last#*:}
    messages=$(printf '%s\n' "$messages" | sed '$d' | tr '\n' ' ')
}

# Whether the node's reason is one that Slurm gives by itself, to a node that is down or is being rebooted.
is_slurms_reason() {
    case $reason in
        none | 'Not responding' | 'Node unexpectedly rebooted' | 'ResumeTimeout reached' | 'reboot timed out') ;;
        'Reboot ASAP' | 'Reboot ASAP : reboot issued' | 'reboot requested' | 'reboot issued') ;;
        *) return 1 ;;
    esac
}

# Slurm adds to a reason, as in "REASON : reboot issued".
is_our_reason() {
    [ -s "$own/reason" ] || return 1
    ours=$(cat "$own/reason")
    case $reason in "$ours" | "$ours : "*) ;; *) return 1 ;; esac
}

update() {
    refusal=$(scontrol update NodeName="$node" "$@" 2>&1) && return
    complain "cannot set $1 on $node: $refusal"
    return 1
}

# Checks the node. If the node fails, drains it and returns 1. $1 is extra text for the drain reason.
judge() {
    check
    case $status:$verdict in
        2:fail* | 0:ok | 0:skip) ;;
        1:warn*) return 0 ;;
        3:unknown*)
            complain "$node: $verdict"
            return 0
            ;;
        *)
            complain "the node is not checked (status $status): $messages"
            return 0
            ;;
    esac

    description=$(scontrol show node "$node" 2>&1)
    state=$(printf '%s\n' "$description" | sed -n 's/^ *State=\([^ ]*\).*/\1/p')
    if [ -z "$state" ]; then
        complain "cannot ask Slurm about $node, whose verdict is \"$verdict\"; if scontrol is not found, add its folder to PATH in $settings: $description"
        [ "$status" != 2 ]
        return
    fi
    reason=$(sinfo --all --noheader --Node --nodes "$node" --format %E | head -n 1)

    if [ "$status" = 2 ]; then
        case $state in
            # A person's reason stays. Otherwise these scripts could later resume a node that someone else drained.
            *DOWN* | *DRAIN* | *FAIL*) is_slurms_reason || return 1 ;;
        esac
        printf '%s\n' "probe-host$1: $verdict" >"$own/reason"
        update State=DRAIN Reason="probe-host$1: $verdict"
        return 1
    fi
    if [ "$verdict" = ok ] && [ "$RESUME" = yes ] && is_our_reason; then
        update State=RESUME && rm -f "$own/reason"
    fi
    return 0
}
