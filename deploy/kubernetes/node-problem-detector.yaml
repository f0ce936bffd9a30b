# To use this file, change node-problem-detector's pod as follows:
#   1. Mount this ConfigMap at /probe-host.
#   2. Mount the node's /run/probe-host at /run/probe-host.
#   3. Start node-problem-detector with --config.custom-plugin-monitor=/probe-host/monitor.json.
apiVersion: v1
kind: ConfigMap
metadata:
  name: probe-host-monitor
  namespace: kube-system
data:
  monitor.json: |
    {
      "plugin": "custom",
      "pluginConfig": {
        "invoke_interval": "30s",
        "timeout": "5s",
        "max_output_length": 200,
        "concurrency": 1,
        "enable_message_change_based_condition_update": true
      },
      "source": "probe-host",
      "conditions": [
        { "type": "HardwareProblem", "reason": "NoCheckFails", "message": "no check of probe-host fails" }
      ],
      "rules": [
        {
          "type": "permanent",
          "condition": "HardwareProblem",
          "reason": "CheckFails",
          "path": "/bin/sh",
          "args": ["/probe-host/check.sh", "/run/probe-host/verdict"],
          "timeout": "4s"
        }
      ]
    }
  check.sh: |
    # Convert probe-host's verdict to the exit status that node-problem-detector expects:
    # 0 means healthy, 1 means a problem, and any other status means unknown.
    verdict=$(cat "$1") || { echo "probe-host has given no verdict"; exit 2; }
    [ -n "$(find "$1" -mmin -5)" ] || verdict="old: $verdict"
    printf '%s\n' "$verdict"
    case $verdict in
      fail* | "old: fail"*) exit 1 ;;
      ok | warn*) exit 0 ;;
      *) exit 2 ;;
    esac
