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
      # age.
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

      # The clock under which a saturated CPU counts as slow: 90% of its expected clock, as for the
      # module's dips. Where that is not known, MPERF's rate stands in with a wider margin. On a
      # hybrid it is the performance cores' base clock, which an efficiency core is well under.
      - record: cpu:cpuclk_slow_hertz:threshold
        expr: |
          0.9 * (cpuclk_expected_hertz or cpuclk_base_hertz)
            or (
              0 * cpuclk_mperf_cycles_total + ignoring (cpu) group_left 0.5 * cpuclk_mperf_hertz
                and on (job, instance, cpu) cpuclk_cpu_info{type="efficiency"}
            )
            or 0 * cpuclk_mperf_cycles_total + ignoring (cpu) group_left 0.75 * cpuclk_mperf_hertz

      # 1 for a CPU that was in a dip for over half of the time. Where the module cannot find its
      # dips, the same rule is applied to the mean clock.
      - record: cpu:cpuclk_slow:bool_rate5m
        expr: |
          rate(cpuclk_dip_seconds_total[5m]) > bool 0.5
            or (cpu:cpuclk_busy_hertz:rate5m < bool cpu:cpuclk_slow_hertz:threshold)
              * (cpu:cpuclk_busy:ratio_rate5m >= bool 0.9)

      - alert: CpuclkSlowClock
        expr: count without (cpu) (cpu:cpuclk_slow:bool_rate5m == 1)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Busy CPUs well under their expected clock on {{ $labels.instance }}: {{ $value }}"
          description: Run "sudo cpuclk why" there. Check the cooling, the power limits and the cpufreq governor.

      # Turbo rises until it meets the power or the current limit, so those two are news only on a
      # CPU that is slow.
      - alert: CpuclkClockLimited
        expr: |
          count without (cpu) (
            rate(cpuclk_limited_seconds_total{limit!~"power|current"}[5m]) > 0.1
              or (
                rate(cpuclk_limited_seconds_total{limit=~"power|current"}[5m]) > 0.1
                  unless ignoring (limit) cpu:cpuclk_slow:bool_rate5m == 0
              )
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "CPUs held back by the {{ $labels.limit }} limit on {{ $labels.instance }}: {{ $value }}"
          description: Run "sudo cpuclk why" there for the evidence and what to do.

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
          description: Run "cpuclk info" and "systemctl status cpuclk-metrics cpuclk-writer" there.

      # The wait outlasts a reload of the module.
      - alert: CpuclkDown
        expr: cpuclk_up == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "cpuclk cannot read the clocks on {{ $labels.instance }}"
          description: Run "cpuclk info" and "systemctl status cpuclk-metrics cpuclk-writer" there. The module may not be built for a new kernel, or may have restrict=1.
