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
      # As in DCGM's health check: any error is critical, but CRC errors only from 100 a second.
      - alert: NvlinkFailing
        expr: increase(bytelane_nvlink_errors_by_kind_total{kind!~"crc|discard"}[15m]) > 0
        labels: {severity: critical}
        annotations: {summary: "Link {{ $labels.link }} of GPU {{ $labels.gpu }} has {{ $labels.kind }} errors"}
      - alert: NvlinkCrcRate
        expr: sum without (link, kind) (rate(bytelane_nvlink_errors_by_kind_total{kind="crc"}[2m])) >= 100
        labels: {severity: critical}
        annotations: {summary: "GPU {{ $labels.gpu }} has 100 or more CRC errors a second"}
      # The second part is for exporters that do not tell the kinds apart.
      - alert: NvlinkErrors
        expr: >-
          sum without (kind) (increase(bytelane_nvlink_errors_by_kind_total{kind=~"crc|discard"}[15m])) > 0
          or increase(bytelane_nvlink_errors_total[15m]) > 100
        labels: {severity: warning}
        annotations: {summary: "Link {{ $labels.link }} of GPU {{ $labels.gpu }} has rising errors"}
      # GPU memory is left out: a well-tuned kernel is expected to saturate it.
      - alert: LinkSaturated
        expr: avg_over_time(bytelane_link_saturated{kind!="gpu-memory"}[10m]) > 0.8
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.link }} is at its limit"}
      # Summed over an hour, because a GPU's slow link shows only while the GPU is busy.
      - alert: PcieDowngraded
        expr: sum_over_time(bytelane_pcie_downgraded[1h]) >= 3
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.link }} is down, or runs narrower or slower than it can"}
      - alert: PcieErrors
        expr: >-
          increase(bytelane_pcie_errors_total{kind="uncorrected"}[15m]) > 0
          or 60 * rate(bytelane_pcie_errors_total{kind!="uncorrected"}[15m]) > 60
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.link }} has rising errors: {{ $labels.kind }}"}
      # Missing counters alert only if they were there before: a GPU may simply have no NVLink.
      - alert: GpuLost
        expr: bytelane_gpu_lost == 1 or (bytelane_gpu_up == 0 and max_over_time(bytelane_gpu_up[1d]) == 1)
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "GPU {{ $labels.gpu }} is lost or its NVLink counters cannot be read"}
      - alert: SourceLost
        expr: bytelane_source_up == 0 and max_over_time(bytelane_source_up[1d]) == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The {{ $labels.source }} counters cannot be read"}
