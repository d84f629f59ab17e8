# Alerts for gpubenchd's /metrics. They expect a scrape job named gpubench.
#
# The daemon confirms a slowdown by measuring again. Waiting here would confirm nothing, since a
# gauge holds its value, so `for` only rides out restarts.
groups:
  - name: gpubench
    rules:
      # The machine carries the verdict when its driver can list no GPU.
      - alert: GpuFailed
        expr: |
          gpubench_gpu_health_status{status="failed"} == 1
          or on (job, instance) gpubench_health_status{status="failed"} == 1
        labels:
          severity: critical
        annotations:
          summary: '{{ with $labels.uuid }}{{ . }} on {{ end }}{{ $labels.instance }} has failed its health check'

      - alert: GpuDegraded
        expr: gpubench_gpu_health_status{status="degraded"} == 1
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.uuid }} on {{ $labels.instance }} is slower than it should be'

      # Never measured, measured too long ago or under another driver; or there is no GPU at all.
      - alert: GpuHealthStale
        expr: |
          gpubench_gpu_health_status{status="unknown"} == 1
          or on (job, instance) gpubench_health_status{status="unknown"} == 1
        for: 2h
        labels:
          severity: warning
        annotations:
          summary: '{{ with $labels.uuid }}{{ . }} on {{ end }}{{ $labels.instance }} has no current verdict'

      - alert: GpubenchDown
        expr: up{job="gpubench"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: 'gpubenchd on {{ $labels.instance }} cannot be scraped'

      # A neighbour's load moves transfers, so they are not compared.
      - record: gpubench:check_rate:current
        expr: |
          gpubench_check_rate{check!~".*transfer"}
          and gpubench_check_age_seconds <= on (job, instance) group_left () gpubench_health_max_age_seconds
          and on (job, instance, uuid) gpubench_gpu_present == 1

      - alert: GpuBelowPeers
        expr: |
          gpubench:check_rate:current / on (model, check) group_left () (
            quantile by (model, check) (0.5, gpubench:check_rate:current)
            and count by (model, check) (gpubench:check_rate:current) >= 3
          ) < 0.95
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.uuid }} on {{ $labels.instance }}: {{ $labels.check }} is at {{ $value | humanizePercentage }} of the median of its model'
