# Alert rules for the metrics of `probe-host serve` or of a metrics file. Scrape `serve` under the job name probe-host.
groups:
  - name: probe-host
    rules:
      - alert: ProbeHostFailure
        expr: probe_host_health_problem{status="fail"}
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.instance }} fails {{ $labels.check }}{{ with $labels.pci_address }} at {{ . }}{{ end }}'
          description: '{{ $labels.subject }}. `probe-host check` on the node says what to do.'
      - alert: ProbeHostWarning
        expr: probe_host_health_problem{status="warn"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} has a warning of {{ $labels.check }}{{ with $labels.pci_address }} at {{ . }}{{ end }}'
          description: '{{ $labels.subject }}. `probe-host check` on the node says what to do.'
      - alert: ProbeHostCheckUnknown
        expr: probe_host_findings{report="health", status="unknown", check!="fresh-result"} > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} cannot make the check {{ $labels.check }}'
      - alert: ProbeHostNoFreshResult
        expr: probe_host_serve_result_is_fresh == 0 or up{job="probe-host"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} has no fresh result'
          description: 'Its health is not known. See the log of `probe-host serve`.'
      - alert: ProbeHostOldMetricsFile
        expr: time() - probe_host_health_timestamp_seconds > 1800 unless on (instance, job) probe_host_serve_result_is_fresh
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} has not rewritten its metrics file for 30 minutes'
          description: 'Its health is not known. Run the command that writes the file, to see why it fails.'
      - alert: ProbeHostMetricsLeftOut
        expr: probe_host_serve_report_success == 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} serves no metrics of {{ $labels.report }}'
          description: 'See the log of `probe-host serve`.'
