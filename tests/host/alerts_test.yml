rule_files: [../../packaging/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'bytelane_dram_saturated{socket="0"}', values: 1x20}
      - {series: 'bytelane_dram_saturated{socket="1"}', values: 0x10 1x2 0x8}
      - {series: 'bytelane_nvlink_active{gpu="0",link="3"}', values: 1x5 0x15}
      - {series: 'bytelane_nvlink_active{gpu="0",link="4"}', values: 1x20}
      - {series: 'bytelane_nvlink_errors_total{gpu="1",link="0"}', values: 0+50x20}
      - {series: 'bytelane_nvlink_errors_total{gpu="1",link="1"}', values: 0+1x20}
      - {series: 'bytelane_gpu_up{gpu="2"}', values: 1x5 0x15}
      - {series: 'bytelane_gpu_up{gpu="3"}', values: 0x20}
      - {series: 'bytelane_source_up{source="dram"}', values: 1x5 0x15}
      - {series: 'bytelane_source_up{source="core"}', values: 0x20}
    alert_rule_test:
      - eval_time: 20m
        alertname: DramSaturated
        exp_alerts:
          - exp_labels: {socket: "0", severity: warning}
            exp_annotations: {summary: Socket 0 is at its DRAM limit}
      - eval_time: 20m
        alertname: NvlinkDown
        exp_alerts:
          - exp_labels: {gpu: "0", link: "3", severity: critical}
            exp_annotations: {summary: Link 3 of GPU 0 is down}
      - eval_time: 20m
        alertname: NvlinkErrors
        exp_alerts:
          - exp_labels: {gpu: "1", link: "0", severity: warning}
            exp_annotations: {summary: Link 0 of GPU 1 has rising errors}
      - eval_time: 20m
        alertname: GpuLost
        exp_alerts:
          - exp_labels: {gpu: "2", severity: critical}
            exp_annotations: {summary: GPU 2 is lost or its NVLink counters cannot be read}
      - eval_time: 20m
        alertname: SourceLost
        exp_alerts:
          - exp_labels: {source: dram, severity: warning}
            exp_annotations: {summary: The dram counters cannot be read}
  - interval: 1m
    input_series:
      - {series: 'bytelane_nvlink_errors_by_kind_total{gpu="0",link="1",kind="replay"}', values: 0x10 1x10}
      - {series: 'bytelane_nvlink_errors_by_kind_total{gpu="0",link="1",kind="recovery"}', values: 5x20}
      - {series: 'bytelane_nvlink_errors_by_kind_total{gpu="1",link="0",kind="crc"}', values: 0+1x20}
      - {series: 'bytelane_nvlink_errors_by_kind_total{gpu="2",link="0",kind="crc"}', values: 0+3600x20}
      - {series: 'bytelane_nvlink_errors_by_kind_total{gpu="2",link="1",kind="crc"}', values: 0+3600x20}
      - {series: 'bytelane_nvlink_errors_total{gpu="2",link="1"}', values: 0+3600x20}
      - {series: 'bytelane_gpu_lost{gpu="3"}', values: 1x20}
      - {series: 'bytelane_gpu_up{gpu="3"}', values: 0x20}
      - {series: 'bytelane_gpu_lost{gpu="4"}', values: 0x20}
    alert_rule_test:
      - eval_time: 20m
        alertname: NvlinkFailing
        exp_alerts:
          - exp_labels: {gpu: "0", link: "1", kind: replay, severity: critical}
            exp_annotations: {summary: Link 1 of GPU 0 has replay errors}
      - eval_time: 20m
        alertname: NvlinkCrcRate
        exp_alerts:
          - exp_labels: {gpu: "2", severity: critical}
            exp_annotations: {summary: GPU 2 has 100 or more CRC errors a second}
      - eval_time: 20m
        alertname: NvlinkErrors
        exp_alerts:
          - exp_labels: {gpu: "1", link: "0", severity: warning}
            exp_annotations: {summary: Link 0 of GPU 1 has rising errors}
          - exp_labels: {gpu: "2", link: "0", severity: warning}
            exp_annotations: {summary: Link 0 of GPU 2 has rising errors}
          - exp_labels: {gpu: "2", link: "1", severity: warning}
            exp_annotations: {summary: Link 1 of GPU 2 has rising errors}
      - eval_time: 20m
        alertname: GpuLost
        exp_alerts:
          - exp_labels: {gpu: "3", severity: critical}
            exp_annotations: {summary: GPU 3 is lost or its NVLink counters cannot be read}
  - interval: 1m
    input_series:
      - {series: 'bytelane_link_saturated{kind="pcie",link="GPU 0 PCIe"}', values: 1x20}
      - {series: 'bytelane_link_saturated{kind="gpu-memory",link="GPU 0 memory"}', values: 1x20}
      - {series: 'bytelane_pcie_downgraded{link="GPU 1 PCIe"}', values: 0 1 1 0 1 0x15}
      - {series: 'bytelane_pcie_downgraded{link="GPU 2 PCIe"}', values: 0 1 0x18}
      - {series: 'bytelane_pcie_errors_total{link="GPU 3 PCIe",kind="replay"}', values: 0+100x20}
      - {series: 'bytelane_pcie_errors_total{link="GPU 4 PCIe",kind="replay"}', values: 0+5x20}
    alert_rule_test:
      - eval_time: 20m
        alertname: LinkSaturated
        exp_alerts:
          - exp_labels: {kind: pcie, link: GPU 0 PCIe, severity: warning}
            exp_annotations: {summary: GPU 0 PCIe is at its limit}
      - eval_time: 20m
        alertname: PcieDowngraded
        exp_alerts:
          - exp_labels: {link: GPU 1 PCIe, severity: warning}
            exp_annotations: {summary: "GPU 1 PCIe is down, or runs narrower or slower than it can"}
      - eval_time: 20m
        alertname: PcieErrors
        exp_alerts:
          - exp_labels: {link: GPU 3 PCIe, kind: replay, severity: warning}
            exp_annotations: {summary: "GPU 3 PCIe has rising errors: replay"}
