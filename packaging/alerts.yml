groups:
  - name: bytelane
    rules:
      - alert: DramSaturated
        expr: avg_over_time(bytelane_dram_saturated[10m]) > 0.8
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Socket {{ $labels.socket }} is at its DRAM limit"}
      - alert: NvlinkDown
        expr: bytelane_nvlink_active == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "Link {{ $labels.link }} of GPU {{ $labels.gpu }} is down"}
      - alert: NvlinkErrors
        expr: increase(bytelane_nvlink_errors_total[15m]) > 100
        labels: {severity: warning}
        annotations: {summary: "Link {{ $labels.link }} of GPU {{ $labels.gpu }} has rising errors"}
      # Only what worked before: a machine without GPUs is no fault.
      - alert: GpuLost
        expr: bytelane_gpu_up == 0 and max_over_time(bytelane_gpu_up[1d]) == 1
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "GPU {{ $labels.gpu }} gives no NVLink figures"}
      - alert: SourceLost
        expr: bytelane_source_up == 0 and max_over_time(bytelane_source_up[1d]) == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The {{ $labels.source }} counters give no figures"}
