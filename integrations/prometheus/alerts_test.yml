# promtool test rules alerts_test.yml
rule_files: [alerts.yml]

tests:
  - name: a failed GPU alerts once, and only while it is failed
    interval: 1m
    input_series:
      - {series: 'gpubench_health_status{instance="a", status="failed"}', values: 0 1 0}
      - {series: 'gpubench_gpu_health_status{instance="a", uuid="GPU-1", model="M", status="failed"}', values: 0 1 0}
      - {series: 'gpubench_gpu_health_status{instance="a", uuid="GPU-1", model="M", status="ok"}', values: 1 0 1}
      - {series: 'gpubench_gpu_health_status{instance="a", uuid="GPU-2", model="M", status="failed"}', values: 0 0 0}
    alert_rule_test:
      - {eval_time: 0m, alertname: GpuFailed}
      - eval_time: 1m
        alertname: GpuFailed
        exp_alerts:
          - exp_labels: {instance: a, uuid: GPU-1, model: M, status: failed, severity: critical}
            exp_annotations: {summary: GPU-1 on a has failed its health check}
      - {eval_time: 1m, alertname: GpuDegraded}
      - {eval_time: 2m, alertname: GpuFailed}

  - name: a machine that can list no GPU
    interval: 1m
    input_series:
      - {series: 'gpubench_health_status{instance="a", status="failed"}', values: '1'}
    alert_rule_test:
      - eval_time: 0m
        alertname: GpuFailed
        exp_alerts:
          - exp_labels: {instance: a, status: failed, severity: critical}
            exp_annotations: {summary: a has failed its health check}

  - name: degraded
    interval: 1m
    input_series:
      - {series: 'gpubench_gpu_health_status{instance="a", uuid="GPU-1", model="M", status="degraded"}', values: 0 1}
    alert_rule_test:
      - {eval_time: 0m, alertname: GpuDegraded}
      - eval_time: 1m
        alertname: GpuDegraded
        exp_alerts:
          - exp_labels: {instance: a, uuid: GPU-1, model: M, status: degraded, severity: warning}
            exp_annotations: {summary: GPU-1 on a is slower than it should be}
      - {eval_time: 1m, alertname: GpuFailed}

  - name: stale after two hours, for a GPU or for a machine that has none
    interval: 1m
    input_series:
      - {series: 'gpubench_health_status{instance="a", status="unknown"}', values: 1x120}
      - {series: 'gpubench_gpu_health_status{instance="a", uuid="GPU-1", model="M", status="unknown"}', values: 1x120}
      - {series: 'gpubench_gpu_health_status{instance="a", uuid="GPU-2", model="M", status="unknown"}', values: 1x100 0x20}
      - {series: 'gpubench_health_status{instance="b", status="unknown"}', values: 1x120}
      - {series: 'gpubench_health_status{instance="c", status="unknown"}', values: 0x120}
    alert_rule_test:
      - {eval_time: 119m, alertname: GpuHealthStale}
      - eval_time: 120m
        alertname: GpuHealthStale
        exp_alerts:
          - exp_labels: {instance: a, uuid: GPU-1, model: M, status: unknown, severity: warning}
            exp_annotations: {summary: GPU-1 on a has no current verdict}
          - exp_labels: {instance: b, status: unknown, severity: warning}
            exp_annotations: {summary: b has no current verdict}

  - name: down, but not for a restart or for another exporter
    interval: 1m
    input_series:
      - {series: 'up{job="gpubench", instance="a"}', values: 0x5}
      - {series: 'up{job="gpubench", instance="b"}', values: 1 1 1 1 0 0}
      - {series: 'up{job="node", instance="c"}', values: 0x5}
    alert_rule_test:
      - eval_time: 5m
        alertname: GpubenchDown
        exp_alerts:
          - exp_labels: {job: gpubench, instance: a, severity: warning}
            exp_annotations: {summary: gpubenchd on a cannot be scraped}

  - name: 6% below the median alerts, 5% does not, and models are not mixed
    interval: 1m
    input_series:
      - {series: 'gpubench_health_max_age_seconds{instance="a"}', values: '86400'}
      - {series: 'gpubench_gpu_present{instance="a", uuid="1"}', values: '1'}
      - {series: 'gpubench_gpu_present{instance="a", uuid="2"}', values: '1'}
      - {series: 'gpubench_gpu_present{instance="a", uuid="3"}', values: '1'}
      - {series: 'gpubench_gpu_present{instance="a", uuid="4"}', values: '1'}
      - {series: 'gpubench_gpu_present{instance="a", uuid="5"}', values: '1'}
      - {series: 'gpubench_gpu_present{instance="a", uuid="6"}', values: '1'}
      - {series: 'gpubench_check_rate{instance="a", uuid="1", model="M", check="FFT"}', values: '94'}
      - {series: 'gpubench_check_rate{instance="a", uuid="2", model="M", check="FFT"}', values: '95'}
      - {series: 'gpubench_check_rate{instance="a", uuid="3", model="M", check="FFT"}', values: '100'}
      - {series: 'gpubench_check_rate{instance="a", uuid="4", model="M", check="FFT"}', values: '100'}
      - {series: 'gpubench_check_rate{instance="a", uuid="5", model="M", check="FFT"}', values: '120'}
      - {series: 'gpubench_check_rate{instance="a", uuid="6", model="N", check="FFT"}', values: '50'}
      - {series: 'gpubench_check_age_seconds{instance="a", uuid="1", model="M", check="FFT"}', values: '60'}
      - {series: 'gpubench_check_age_seconds{instance="a", uuid="2", model="M", check="FFT"}', values: '60'}
      - {series: 'gpubench_check_age_seconds{instance="a", uuid="3", model="M", check="FFT"}', values: '60'}
      - {series: 'gpubench_check_age_seconds{instance="a", uuid="4", model="M", check="FFT"}', values: '60'}
      - {series: 'gpubench_check_age_seconds{instance="a", uuid="5", model="M", check="FFT"}', values: '60'}
      - {series: 'gpubench_check_age_seconds{instance="a", uuid="6", model="N", check="FFT"}', values: '60'}
    alert_rule_test:
      - eval_time: 0m
        alertname: GpuBelowPeers
        exp_alerts:
          - exp_labels: {instance: a, uuid: '1', model: M, check: FFT, severity: warning}
            exp_annotations: {summary: '1 on a: FFT is at 94% of the median of its model'}

  - name: two cards are too few, and one that is stale or missing is no peer
    interval: 1m
    input_series:
      - {series: 'gpubench_health_max_age_seconds{instance="a"}', values: '86400'}
      - {series: 'gpubench_gpu_present{instance="a", uuid="1"}', values: '1'}
      - {series: 'gpubench_gpu_present{instance="a", uuid="2"}', values: '1'}
      - {series: 'gpubench_gpu_present{instance="a", uuid="3"}', values: '1'}
      - {series: 'gpubench_gpu_present{instance="a", uuid="gone"}', values: '0'}
      - {series: 'gpubench_check_rate{instance="a", uuid="1", model="M", check="FFT"}', values: '50'}
      - {series: 'gpubench_check_rate{instance="a", uuid="2", model="M", check="FFT"}', values: '100'}
      - {series: 'gpubench_check_rate{instance="a", uuid="3", model="M", check="FFT"}', values: '100'}
      - {series: 'gpubench_check_rate{instance="a", uuid="gone", model="M", check="FFT"}', values: '100'}
      - {series: 'gpubench_check_age_seconds{instance="a", uuid="1", model="M", check="FFT"}', values: '60'}
      - {series: 'gpubench_check_age_seconds{instance="a", uuid="2", model="M", check="FFT"}', values: '60'}
      - {series: 'gpubench_check_age_seconds{instance="a", uuid="3", model="M", check="FFT"}', values: '86401'}
      - {series: 'gpubench_check_age_seconds{instance="a", uuid="gone", model="M", check="FFT"}', values: '60'}
    alert_rule_test:
      - {eval_time: 0m, alertname: GpuBelowPeers}

  - name: transfers are not compared
    interval: 1m
    input_series:
      - {series: 'gpubench_health_max_age_seconds{instance="a"}', values: '86400'}
      - {series: 'gpubench_gpu_present{instance="a", uuid="1"}', values: '1'}
      - {series: 'gpubench_gpu_present{instance="a", uuid="2"}', values: '1'}
      - {series: 'gpubench_gpu_present{instance="a", uuid="3"}', values: '1'}
      - {series: 'gpubench_check_rate{instance="a", uuid="1", model="M", check="h2d transfer"}', values: '50'}
      - {series: 'gpubench_check_rate{instance="a", uuid="2", model="M", check="h2d transfer"}', values: '100'}
      - {series: 'gpubench_check_rate{instance="a", uuid="3", model="M", check="h2d transfer"}', values: '100'}
      - {series: 'gpubench_check_age_seconds{instance="a", uuid="1", model="M", check="h2d transfer"}', values: '60'}
      - {series: 'gpubench_check_age_seconds{instance="a", uuid="2", model="M", check="h2d transfer"}', values: '60'}
      - {series: 'gpubench_check_age_seconds{instance="a", uuid="3", model="M", check="h2d transfer"}', values: '60'}
    alert_rule_test:
      - {eval_time: 0m, alertname: GpuBelowPeers}
