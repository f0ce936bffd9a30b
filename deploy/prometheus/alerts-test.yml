# Unit tests for alerts.yml. Run them with: promtool test rules alerts-test.yml
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - series: 'probe_host_health_problem{instance="n1", status="fail", check="pcie-link", pci_address="0000:23:00.0", subject="a link"}'
        values: '1 1 stale'
    alert_rule_test:
      - eval_time: 1m
        alertname: ProbeHostFailure
        exp_alerts:
          - exp_labels: { severity: critical, instance: n1, status: fail, check: pcie-link, pci_address: '0000:23:00.0', subject: a link }
            exp_annotations:
              summary: 'n1 fails pcie-link at 0000:23:00.0'
              description: 'a link. `probe-host check` on the node says what to do.'
      - eval_time: 3m
        alertname: ProbeHostFailure
  - interval: 1m
    input_series:
      - series: 'probe_host_health_problem{instance="n1", status="warn", check="numa-balancing", subject="the kernel"}'
        values: '1x10'
    alert_rule_test:
      - eval_time: 6m
        alertname: ProbeHostWarning
        exp_alerts:
          - exp_labels: { severity: warning, instance: n1, status: warn, check: numa-balancing, subject: the kernel }
            exp_annotations:
              summary: 'n1 has a warning of numa-balancing'
              description: 'the kernel. `probe-host check` on the node says what to do.'
      - eval_time: 4m
        alertname: ProbeHostWarning
  - interval: 1m
    input_series:
      - series: 'probe_host_findings{instance="n1", report="health", status="unknown", check="acs"}'
        values: '1x40 0'
    alert_rule_test:
      - eval_time: 31m
        alertname: ProbeHostCheckUnknown
        exp_alerts:
          - exp_labels: { severity: warning, instance: n1, report: health, status: unknown, check: acs }
            exp_annotations:
              summary: 'n1 cannot make the check acs'
      - eval_time: 42m
        alertname: ProbeHostCheckUnknown
  - interval: 1m
    input_series:
      - series: 'probe_host_serve_result_is_fresh{instance="n1"}'
        values: '1 0x10 1'
    alert_rule_test:
      - eval_time: 7m
        alertname: ProbeHostNoFreshResult
        exp_alerts:
          - exp_labels: { severity: warning, instance: n1 }
            exp_annotations:
              summary: 'n1 has no fresh result'
              description: 'Its health is not known. See the log of `probe-host serve`.'
      - eval_time: 12m
        alertname: ProbeHostNoFreshResult
  - interval: 1m
    input_series:
      - series: 'up{instance="n1", job="probe-host"}'
        values: '1 0x10 1'
    alert_rule_test:
      - eval_time: 7m
        alertname: ProbeHostNoFreshResult
        exp_alerts:
          - exp_labels: { severity: warning, instance: n1, job: probe-host }
            exp_annotations:
              summary: 'n1 has no fresh result'
              description: 'Its health is not known. See the log of `probe-host serve`.'
      - eval_time: 12m
        alertname: ProbeHostNoFreshResult
  - interval: 1m
    input_series:
      - series: 'probe_host_health_timestamp_seconds{instance="stopped"}'
        values: '0x40'
      - series: 'probe_host_health_timestamp_seconds{instance="running"}'
        values: '0+60x40'
      - series: 'probe_host_health_timestamp_seconds{instance="served"}'
        values: '0x40'
      - series: 'probe_host_serve_result_is_fresh{instance="served"}'
        values: '1x40'
    alert_rule_test:
      - eval_time: 29m
        alertname: ProbeHostOldMetricsFile
      - eval_time: 32m
        alertname: ProbeHostOldMetricsFile
        exp_alerts:
          - exp_labels: { severity: warning, instance: stopped }
            exp_annotations:
              summary: 'stopped has not rewritten its metrics file for 30 minutes'
              description: 'Its health is not known. Run the command that writes the file, to see why it fails.'
  - interval: 1m
    input_series:
      - series: 'probe_host_serve_report_success{instance="n1", report="nic-report"}'
        values: '0x40'
    alert_rule_test:
      - eval_time: 31m
        alertname: ProbeHostMetricsLeftOut
        exp_alerts:
          - exp_labels: { severity: warning, instance: n1, report: nic-report }
            exp_annotations:
              summary: 'n1 serves no metrics of nic-report'
              description: 'See the log of `probe-host serve`.'
