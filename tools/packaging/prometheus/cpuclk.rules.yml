# SPDX-License-Identifier: GPL-2.0-only
# Recording and alerting rules for "cpuclk metrics". Name this file under rule_files.
groups:
  - name: cpuclk
    rules:
      # turbostat's Bzy_MHz, in Hz. A CPU that did not run has none.
      - record: cpu:cpuclk_busy_hertz:rate5m
        expr: |
          rate(cpuclk_aperf_cycles_total[5m]) / (rate(cpuclk_mperf_cycles_total[5m]) > 0)
            * ignoring (cpu) group_left cpuclk_mperf_hertz

      # turbostat's Busy%, from 0 to 1. The divisor is the time between the writes of the file,
      # which do not keep step with the scrapes: the TSC's up to each sample, plus that sample's
      # age, which grows while a CPU sleeps.
      - record: cpu:cpuclk_busy:ratio_rate5m
        expr: |
          rate(cpuclk_mperf_cycles_total[5m]) / ignoring (cpu) group_left cpuclk_mperf_hertz
            / (
              rate(cpuclk_tsc_cycles_total[5m]) / ignoring (cpu) group_left cpuclk_tsc_hertz
                + delta(cpuclk_sample_age_seconds[5m]) / 300 > 0
            )
            unless ignoring (state) cpuclk_state{state=~"stale|offline"} == 1

      # turbostat's Avg_MHz, in Hz.
      - record: cpu:cpuclk_average_hertz:rate5m
        expr: |
          cpu:cpuclk_busy_hertz:rate5m * cpu:cpuclk_busy:ratio_rate5m
            or cpu:cpuclk_busy:ratio_rate5m == 0

      # The summary row: each CPU counts in the clock by its work.
      - record: instance:cpuclk_busy_hertz:rate5m
        expr: |
          sum without (cpu) (rate(cpuclk_aperf_cycles_total[5m]))
            / (sum without (cpu) (rate(cpuclk_mperf_cycles_total[5m])) > 0) * cpuclk_mperf_hertz

      - record: instance:cpuclk_busy:ratio_rate5m
        expr: avg without (cpu) (cpu:cpuclk_busy:ratio_rate5m)

      - record: instance:cpuclk_estimated:ratio_rate5m
        expr: |
          sum without (cpu) (rate(cpuclk_aperf_estimated_cycles_total[5m]))
            / (sum without (cpu) (rate(cpuclk_aperf_cycles_total[5m])) > 0)

      - alert: CpuclkSlowClock
        expr: |
          count without (cpu) (
            cpu:cpuclk_busy_hertz:rate5m / ignoring (cpu) group_left cpuclk_mperf_hertz < 0.5
              and cpu:cpuclk_busy:ratio_rate5m > 0.8
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Busy CPUs under half their base clock on {{ $labels.instance }}: {{ $value }}"
          description: Check the cooling, the power limits and the cpufreq governor.

      - alert: CpuclkCountersReset
        expr: sum without (cpu) (increase(cpuclk_resets_total[15m])) > 0
        labels:
          severity: info
        annotations:
          summary: "Something resets APERF and MPERF on {{ $labels.instance }}"
          description: Run "sudo cpuclk resets" there to see who.

      - alert: CpuclkCyclesEstimated
        expr: instance:cpuclk_estimated:ratio_rate5m > 0.01
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of the cycles on {{ $labels.instance }} are estimated"
          description: Stop what resets the counters, or lower the module's interval_ms.

      - alert: CpuclkMetricsOld
        expr: time() - node_textfile_mtime_seconds{file=~"(.*/)?cpuclk\\.prom"} > 300
        labels:
          severity: warning
        annotations:
          summary: "cpuclk's metrics on {{ $labels.instance }} are no longer written"
          description: Run "cpuclk info" and "systemctl status cpuclk-metrics" there.
