# SPDX-License-Identifier: GPL-2.0-only
# For "promtool test rules". The TSC ticks at 2.1 GHz and MPERF at 2 GHz, so a minute is
# 126e9 and 120e9. promtool compares exactly, hence round().
rule_files: [cpuclk.rules.yml]
evaluation_interval: 1m
tests:
  - name: figures
    interval: 1m
    input_series:
      - { series: 'cpuclk_tsc_hertz{instance="a"}', values: 2.1e9x20 }
      - { series: 'cpuclk_mperf_hertz{instance="a"}', values: 2e9x20 }
      # Half busy at 3 GHz, in a file whose writes are only 54 seconds apart at the scrapes.
      - { series: 'cpuclk_aperf_cycles_total{instance="a",cpu="0"}', values: 1e12+81e9x20 }
      - { series: 'cpuclk_mperf_cycles_total{instance="a",cpu="0"}', values: 1e12+54e9x20 }
      - { series: 'cpuclk_tsc_cycles_total{instance="a",cpu="0"}', values: 1e13+113.4e9x20 }
      - { series: 'cpuclk_sample_age_seconds{instance="a",cpu="0"}', values: 0x20 }
      # Busy at 1 GHz for the first of the last five minutes, then asleep and not sampled.
      - { series: 'cpuclk_aperf_cycles_total{instance="a",cpu="1"}', values: 1e12+60e9x16 1.96e12x3 }
      - { series: 'cpuclk_mperf_cycles_total{instance="a",cpu="1"}', values: 1e12+120e9x16 2.92e12x3 }
      - { series: 'cpuclk_tsc_cycles_total{instance="a",cpu="1"}', values: 1e13+126e9x16 12.016e12x3 }
      - { series: 'cpuclk_sample_age_seconds{instance="a",cpu="1"}', values: 0x16 60+60x3 }
      # Asleep throughout.
      - { series: 'cpuclk_aperf_cycles_total{instance="a",cpu="2"}', values: 5x20 }
      - { series: 'cpuclk_mperf_cycles_total{instance="a",cpu="2"}', values: 5x20 }
      - { series: 'cpuclk_tsc_cycles_total{instance="a",cpu="2"}', values: 9x20 }
      - { series: 'cpuclk_sample_age_seconds{instance="a",cpu="2"}', values: 0+60x20 }
      - { series: 'cpuclk_state{instance="a",cpu="2",state="stale"}', values: 0x20 }
      # Isolated: it looks the same, but nothing is known of it.
      - { series: 'cpuclk_aperf_cycles_total{instance="a",cpu="3"}', values: 5x20 }
      - { series: 'cpuclk_mperf_cycles_total{instance="a",cpu="3"}', values: 5x20 }
      - { series: 'cpuclk_tsc_cycles_total{instance="a",cpu="3"}', values: 9x20 }
      - { series: 'cpuclk_sample_age_seconds{instance="a",cpu="3"}', values: 0+60x20 }
      - { series: 'cpuclk_state{instance="a",cpu="3",state="stale"}', values: 1x20 }
    promql_expr_test:
      - expr: round(cpu:cpuclk_busy_hertz:rate5m / 1e6)
        eval_time: 20m
        exp_samples:
          - { labels: '{instance="a",cpu="0"}', value: 3000 }
          - { labels: '{instance="a",cpu="1"}', value: 1000 }
      - expr: round(cpu:cpuclk_busy:ratio_rate5m * 1000)
        eval_time: 20m
        exp_samples:
          - { labels: '{instance="a",cpu="0"}', value: 500 }
          - { labels: '{instance="a",cpu="1"}', value: 200 }
          - { labels: '{instance="a",cpu="2"}', value: 0 }
      - expr: round(cpu:cpuclk_average_hertz:rate5m / 1e6)
        eval_time: 20m
        exp_samples:
          - { labels: '{instance="a",cpu="0"}', value: 1500 }
          - { labels: '{instance="a",cpu="1"}', value: 200 }
          - { labels: '{instance="a",cpu="2"}', value: 0 }
      # (405e9 + 60e9) / (270e9 + 120e9) x 2 GHz
      - expr: round(instance:cpuclk_busy_hertz:rate5m / 1e6)
        eval_time: 20m
        exp_samples: [{ labels: '{instance="a"}', value: 2385 }]
      - expr: round(instance:cpuclk_busy:ratio_rate5m * 1000)
        eval_time: 20m
        exp_samples: [{ labels: '{instance="a"}', value: 233 }]
      - { expr: ALERTS, eval_time: 20m, exp_samples: [] }

  - name: slow clock
    interval: 1m
    input_series:
      - { series: 'cpuclk_tsc_hertz{instance="a"}', values: 2.1e9x20 }
      - { series: 'cpuclk_mperf_hertz{instance="a"}', values: 2e9x20 }
      # 800 MHz at 95% busy, 1400 MHz at 100%, and just under 90% of the base clock.
      - { series: 'cpuclk_aperf_cycles_total{instance="a",cpu="0"}', values: 0+45.6e9x20 }
      - { series: 'cpuclk_mperf_cycles_total{instance="a",cpu="0"}', values: 0+114e9x20 }
      - { series: 'cpuclk_tsc_cycles_total{instance="a",cpu="0"}', values: 0+126e9x20 }
      - { series: 'cpuclk_sample_age_seconds{instance="a",cpu="0"}', values: 0x20 }
      - { series: 'cpuclk_base_hertz{instance="a",cpu="0"}', values: 2e9x20 }
      - { series: 'cpuclk_aperf_cycles_total{instance="a",cpu="1"}', values: 0+84e9x20 }
      - { series: 'cpuclk_mperf_cycles_total{instance="a",cpu="1"}', values: 0+120e9x20 }
      - { series: 'cpuclk_tsc_cycles_total{instance="a",cpu="1"}', values: 0+126e9x20 }
      - { series: 'cpuclk_sample_age_seconds{instance="a",cpu="1"}', values: 0x20 }
      - { series: 'cpuclk_base_hertz{instance="a",cpu="1"}', values: 2e9x20 }
      - { series: 'cpuclk_aperf_cycles_total{instance="a",cpu="2"}', values: 0+107.4e9x20 }
      - { series: 'cpuclk_mperf_cycles_total{instance="a",cpu="2"}', values: 0+120e9x20 }
      - { series: 'cpuclk_tsc_cycles_total{instance="a",cpu="2"}', values: 0+126e9x20 }
      - { series: 'cpuclk_sample_age_seconds{instance="a",cpu="2"}', values: 0x20 }
      - { series: 'cpuclk_base_hertz{instance="a",cpu="2"}', values: 2e9x20 }
    alert_rule_test:
      - { alertname: CpuclkSlowClock, eval_time: 10m, exp_alerts: [] }
      - alertname: CpuclkSlowClock
        eval_time: 20m
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations:
              summary: "Busy CPUs well under their expected clock on a: 3"
              description: Run "sudo cpuclk why" there. Check the cooling, the power limits and the cpufreq governor.

  - name: slow clock, where the base clock is not known
    interval: 1m
    input_series:
      - { series: 'cpuclk_tsc_hertz{instance="a"}', values: 2.1e9x20 }
      - { series: 'cpuclk_mperf_hertz{instance="a"}', values: 2e9x20 }
      # 800 MHz at 95% busy, 1400 MHz at 100%, and an efficiency core at 800 MHz.
      - { series: 'cpuclk_aperf_cycles_total{instance="a",cpu="0"}', values: 0+45.6e9x20 }
      - { series: 'cpuclk_mperf_cycles_total{instance="a",cpu="0"}', values: 0+114e9x20 }
      - { series: 'cpuclk_tsc_cycles_total{instance="a",cpu="0"}', values: 0+126e9x20 }
      - { series: 'cpuclk_sample_age_seconds{instance="a",cpu="0"}', values: 0x20 }
      - { series: 'cpuclk_aperf_cycles_total{instance="a",cpu="1"}', values: 0+84e9x20 }
      - { series: 'cpuclk_mperf_cycles_total{instance="a",cpu="1"}', values: 0+120e9x20 }
      - { series: 'cpuclk_tsc_cycles_total{instance="a",cpu="1"}', values: 0+126e9x20 }
      - { series: 'cpuclk_sample_age_seconds{instance="a",cpu="1"}', values: 0x20 }
      - { series: 'cpuclk_aperf_cycles_total{instance="a",cpu="2"}', values: 0+48e9x20 }
      - { series: 'cpuclk_mperf_cycles_total{instance="a",cpu="2"}', values: 0+120e9x20 }
      - { series: 'cpuclk_tsc_cycles_total{instance="a",cpu="2"}', values: 0+126e9x20 }
      - { series: 'cpuclk_sample_age_seconds{instance="a",cpu="2"}', values: 0x20 }
      - { series: 'cpuclk_cpu_info{instance="a",cpu="2",core="2",type="efficiency"}', values: 1x20 }
    alert_rule_test:
      - { alertname: CpuclkSlowClock, eval_time: 10m, exp_alerts: [] }
      - alertname: CpuclkSlowClock
        eval_time: 20m
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations:
              summary: "Busy CPUs well under their expected clock on a: 3"
              description: Run "sudo cpuclk why" there. Check the cooling, the power limits and the cpufreq governor.

  - name: slow clock, by the module's dips
    interval: 1m
    input_series:
      - { series: 'cpuclk_dip_seconds_total{instance="a",cpu="0"}', values: 0+40x20 }
      - { series: 'cpuclk_dip_seconds_total{instance="a",cpu="1"}', values: 0+20x20 }
    alert_rule_test:
      - alertname: CpuclkSlowClock
        eval_time: 20m
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations:
              summary: "Busy CPUs well under their expected clock on a: 1"
              description: Run "sudo cpuclk why" there. Check the cooling, the power limits and the cpufreq governor.

  - name: clocks that are not slow
    interval: 1m
    input_series:
      - { series: 'cpuclk_tsc_hertz{instance="a"}', values: 2.1e9x20 }
      - { series: 'cpuclk_mperf_hertz{instance="a"}', values: 2e9x20 }
      # 800 MHz at 81% busy, as schedutil would have it.
      - { series: 'cpuclk_aperf_cycles_total{instance="a",cpu="0"}', values: 0+38.88e9x20 }
      - { series: 'cpuclk_mperf_cycles_total{instance="a",cpu="0"}', values: 0+97.2e9x20 }
      - { series: 'cpuclk_tsc_cycles_total{instance="a",cpu="0"}', values: 0+126e9x20 }
      - { series: 'cpuclk_sample_age_seconds{instance="a",cpu="0"}', values: 0x20 }
      - { series: 'cpuclk_base_hertz{instance="a",cpu="0"}', values: 2e9x20 }
      # An efficiency core at 1200 MHz, with that as its base clock, and with none known.
      - { series: 'cpuclk_aperf_cycles_total{instance="a",cpu="1"}', values: 0+72e9x20 }
      - { series: 'cpuclk_mperf_cycles_total{instance="a",cpu="1"}', values: 0+120e9x20 }
      - { series: 'cpuclk_tsc_cycles_total{instance="a",cpu="1"}', values: 0+126e9x20 }
      - { series: 'cpuclk_sample_age_seconds{instance="a",cpu="1"}', values: 0x20 }
      - { series: 'cpuclk_base_hertz{instance="a",cpu="1"}', values: 1.2e9x20 }
      - { series: 'cpuclk_aperf_cycles_total{instance="a",cpu="2"}', values: 0+72e9x20 }
      - { series: 'cpuclk_mperf_cycles_total{instance="a",cpu="2"}', values: 0+120e9x20 }
      - { series: 'cpuclk_tsc_cycles_total{instance="a",cpu="2"}', values: 0+126e9x20 }
      - { series: 'cpuclk_sample_age_seconds{instance="a",cpu="2"}', values: 0x20 }
      - { series: 'cpuclk_cpu_info{instance="a",cpu="2",core="2",type="efficiency"}', values: 1x20 }
      # Just over 90% of the base clock.
      - { series: 'cpuclk_aperf_cycles_total{instance="a",cpu="3"}', values: 0+108.6e9x20 }
      - { series: 'cpuclk_mperf_cycles_total{instance="a",cpu="3"}', values: 0+120e9x20 }
      - { series: 'cpuclk_tsc_cycles_total{instance="a",cpu="3"}', values: 0+126e9x20 }
      - { series: 'cpuclk_sample_age_seconds{instance="a",cpu="3"}', values: 0x20 }
      - { series: 'cpuclk_base_hertz{instance="a",cpu="3"}', values: 2e9x20 }
    alert_rule_test:
      - { alertname: CpuclkSlowClock, eval_time: 20m, exp_alerts: [] }

  - name: limits
    interval: 1m
    input_series:
      - { series: 'cpuclk_tsc_hertz{instance="a"}', values: 2.1e9x20 }
      - { series: 'cpuclk_mperf_hertz{instance="a"}', values: 2e9x20 }
      # In turbo: heat for a fifth of the time is news, but the power limit and a moment of PROCHOT are not.
      - { series: 'cpuclk_aperf_cycles_total{instance="a",cpu="0"}', values: 0+180e9x20 }
      - { series: 'cpuclk_mperf_cycles_total{instance="a",cpu="0"}', values: 0+120e9x20 }
      - { series: 'cpuclk_tsc_cycles_total{instance="a",cpu="0"}', values: 0+126e9x20 }
      - { series: 'cpuclk_sample_age_seconds{instance="a",cpu="0"}', values: 0x20 }
      - { series: 'cpuclk_base_hertz{instance="a",cpu="0"}', values: 2e9x20 }
      - { series: 'cpuclk_limited_seconds_total{instance="a",cpu="0",limit="thermal"}', values: 0+12x20 }
      - { series: 'cpuclk_limited_seconds_total{instance="a",cpu="0",limit="power"}', values: 0+60x20 }
      - { series: 'cpuclk_limited_seconds_total{instance="a",cpu="0",limit="prochot"}', values: 0+1x20 }
      # Held at 1400 MHz by the power limit.
      - { series: 'cpuclk_aperf_cycles_total{instance="a",cpu="1"}', values: 0+84e9x20 }
      - { series: 'cpuclk_mperf_cycles_total{instance="a",cpu="1"}', values: 0+120e9x20 }
      - { series: 'cpuclk_tsc_cycles_total{instance="a",cpu="1"}', values: 0+126e9x20 }
      - { series: 'cpuclk_sample_age_seconds{instance="a",cpu="1"}', values: 0x20 }
      - { series: 'cpuclk_base_hertz{instance="a",cpu="1"}', values: 2e9x20 }
      - { series: 'cpuclk_limited_seconds_total{instance="a",cpu="1",limit="power"}', values: 0+60x20 }
      - { series: 'cpuclk_limited_seconds_total{instance="a",cpu="1",limit="current"}', values: 0x20 }
    alert_rule_test:
      - { alertname: CpuclkClockLimited, eval_time: 10m, exp_alerts: [] }
      - alertname: CpuclkClockLimited
        eval_time: 20m
        exp_alerts:
          - exp_labels: { instance: a, limit: thermal, severity: warning }
            exp_annotations:
              summary: "CPUs held back by the thermal limit on a: 1"
              description: Run "sudo cpuclk why" there for the evidence and what to do.
          - exp_labels: { instance: a, limit: power, severity: warning }
            exp_annotations:
              summary: "CPUs held back by the power limit on a: 1"
              description: Run "sudo cpuclk why" there for the evidence and what to do.

  - name: no module
    interval: 1m
    input_series:
      - { series: 'cpuclk_up{instance="a"}', values: 1x9 0x10 }
      # A reload is no news.
      - { series: 'cpuclk_up{instance="b"}', values: 1x18 0 0 }
      - { series: 'cpuclk_up{instance="c"}', values: 1x20 }
      # A guest that never had counters.
      - { series: 'cpuclk_up{instance="d"}', values: 0x20 }
      - { series: 'cpuclk_has_counters{instance="d"}', values: 0x20 }
    alert_rule_test:
      - { alertname: CpuclkDown, eval_time: 10m, exp_alerts: [] }
      - alertname: CpuclkDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations:
              summary: "cpuclk cannot read the clocks on a"
              description: Read the writer's log, which names the fix, with "journalctl -u 'cpuclk-*'" or "kubectl logs". Without the module, kernel.perf_event_paranoid must be 2 or less.

  - name: resets
    interval: 1m
    input_series:
      - { series: 'cpuclk_resets_total{instance="a",cpu="0"}', values: 0+1x20 }
      - { series: 'cpuclk_aperf_cycles_total{instance="a",cpu="0"}', values: 0+100e9x20 }
      - { series: 'cpuclk_aperf_estimated_cycles_total{instance="a",cpu="0"}', values: 0+5e9x20 }
      # Old resets, then a reload of the module, are no news.
      - { series: 'cpuclk_resets_total{instance="b",cpu="0"}', values: 7x10 0x9 }
      - { series: 'cpuclk_aperf_cycles_total{instance="b",cpu="0"}', values: 0+100e9x20 }
      - { series: 'cpuclk_aperf_estimated_cycles_total{instance="b",cpu="0"}', values: 5e9x10 0x9 }
    alert_rule_test:
      - alertname: CpuclkCountersReset
        eval_time: 20m
        exp_alerts:
          - exp_labels: { instance: a, severity: info }
            exp_annotations:
              summary: Something resets APERF and MPERF on a
              description: Run "sudo cpuclk resets" there to see who, and stop it. That takes the module, which also fills the gaps that resets leave.
      - alertname: CpuclkCyclesEstimated
        eval_time: 20m
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations:
              summary: 5% of the cycles on a are estimated
              description: Run "sudo cpuclk resets" there to see what resets the counters. Stop that, or lower the module's interval_ms.

  - name: old file
    interval: 1m
    input_series:
      - { series: 'node_textfile_mtime_seconds{instance="a",file="/x/cpuclk.prom"}', values: 0x10 }
      - { series: 'node_textfile_mtime_seconds{instance="a",file="/x/apt.prom"}', values: 0x10 }
      - { series: 'node_textfile_mtime_seconds{instance="b",file="cpuclk.prom"}', values: 0+60x10 }
    alert_rule_test:
      - alertname: CpuclkMetricsOld
        eval_time: 10m
        exp_alerts:
          - exp_labels: { instance: a, file: /x/cpuclk.prom, severity: warning }
            exp_annotations:
              summary: cpuclk's metrics on a are no longer written
              description: Run "cpuclk info" and "systemctl status cpuclk-metrics cpuclk-writer" there.

  - name: counters that cannot be read, or have gone
    interval: 1m
    input_series:
      - { series: 'cpuclk_up{instance="denied"}', values: 0x200 }
      - { series: 'cpuclk_has_counters{instance="denied"}', values: 1x200 }
      - { series: 'cpuclk_up{instance="moved"}', values: 1x5 0x195 }
      - { series: 'cpuclk_has_counters{instance="moved"}', values: 1x5 0x195 }
    promql_expr_test:
      - expr: sum by (instance) (ALERTS{alertname="CpuclkDown", alertstate="firing"})
        eval_time: 200m
        exp_samples: [{ labels: '{instance="denied"}', value: 1 }, { labels: '{instance="moved"}', value: 1 }]

  - name: verdicts
    interval: 1m
    input_series:
      - { series: 'cpuclk_verdict{instance="hot",verdict="slow"}', values: 1x20 }
      - { series: 'cpuclk_lost_speed_ratio{instance="hot"}', values: 0.5x20 }
      - { series: 'cpuclk_reason_lost_speed_ratio{instance="hot",reason="thermal"}', values: 0.4x20 }
      - { series: 'cpuclk_reason_lost_speed_ratio{instance="hot",reason="smi"}', values: 0.1x20 }
      - { series: 'cpuclk_limited_seconds_total{instance="hot",package="0",core_type="uniform",limit="thermal"}', values: 0+150x20 }
      # One slow watch among those of an idle node, whose 128 CPUs together meet a limit now and then.
      - { series: 'cpuclk_verdict{instance="blip",verdict="slow"}', values: 0x18 1 0 }
      - { series: 'cpuclk_lost_speed_ratio{instance="blip"}', values: _x19 0.6 stale }
      - { series: 'cpuclk_limited_seconds_total{instance="blip",package="0",core_type="uniform",limit="thermal"}', values: 0+12x20 }
      - { series: 'cpuclk_verdict{instance="idle",verdict="slow"}', values: 0x20 }
    promql_expr_test:
      - expr: round(instance:cpuclk_lost_speed:ratio_avg5m * 100)
        eval_time: 20m
        exp_samples: [{ labels: '{instance="hot"}', value: 50 }, { labels: '{instance="blip"}', value: 10 }]
    alert_rule_test:
      - { alertname: CpuclkSlowNode, eval_time: 10m, exp_alerts: [] }
      - alertname: CpuclkSlowNode
        eval_time: 20m
        exp_alerts:
          - exp_labels: { instance: hot, severity: warning }
            exp_annotations:
              summary: The slow CPUs of hot lose 50% of their speed
              description: The main cause is "thermal". Run "sudo cpuclk why" there for the evidence and the fix, and move urgent work away until then.
      - alertname: CpuclkClockLimited
        eval_time: 20m
        exp_alerts:
          - exp_labels: { instance: hot, limit: thermal, severity: warning }
            exp_annotations:
              summary: "CPUs held back by the thermal limit on hot: 3"
              description: Run "sudo cpuclk why" there for the evidence and what to do.

  - name: a package through an upgrade, a reload and an isolated CPU
    interval: 1m
    input_series:
      - { series: 'cpuclk_up{instance="a"}', values: 1x9 _ 1x3 0 1x10 }
      - { series: 'cpuclk_mperf_hertz{instance="a"}', values: 2e9x9 _ 2e9x3 stale 2e9x10 }
      - { series: 'cpuclk_aperf_cycles_total{instance="a",package="0",core_type="uniform"}', values: 9e15+360e9x9 _ 9.00396e15+360e9x3 stale 180e9+360e9x2 stale }
      - { series: 'cpuclk_mperf_cycles_total{instance="a",package="0",core_type="uniform"}', values: 6e15+240e9x9 _ 6.00264e15+240e9x3 stale 120e9+240e9x2 stale }
      - { series: 'cpuclk_aperf_cycles_total{instance="a",package="0",core_type="uniform",without_cpus="1"}', values: _x19 720e9+180e9x7 }
      - { series: 'cpuclk_mperf_cycles_total{instance="a",package="0",core_type="uniform",without_cpus="1"}', values: _x19 480e9+120e9x7 }
    promql_expr_test:
      - expr: round(max_over_time(instance:cpuclk_busy_hertz:rate5m[30m]) / 1e6) + round(min_over_time(instance:cpuclk_busy_hertz:rate5m[30m]) / 1e6)
        eval_time: 26m
        exp_samples: [{ labels: '{instance="a"}', value: 6000 }]
      - { expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 26m, exp_samples: [] }

  - name: an exporter that has died, and causes that are no loss or have no size
    interval: 1m
    input_series:
      - { series: 'up{job="j",instance="dead"}', values: 1x5 0x95 }
      - { series: 'cpuclk_up{job="j",instance="dead"}', values: 1x5 stale }
      - { series: 'up{job="j",instance="none of ours"}', values: 1x5 0x95 }
      - { series: 'cpuclk_verdict{instance="firmware",verdict="slow"}', values: 0x100 }
      - { series: 'cpuclk_reason_unsized{instance="firmware",reason="smi"}', values: 1x100 }
      - { series: 'cpuclk_verdict{instance="no turbo",verdict="slow"}', values: 1x100 }
      - { series: 'cpuclk_lost_speed_ratio{instance="no turbo"}', values: 0.3x100 }
      - { series: 'cpuclk_reason_lost_speed_ratio{instance="no turbo",reason="turbo_off"}', values: 0.3x100 }
      - { series: 'instance:cpuclk_behind_peers:ratio_avg5m{instance="no turbo"}', values: 0x100 }
    promql_expr_test:
      - expr: sum by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 100m
        exp_samples:
          - { labels: '{alertname="CpuclkUnreachable",instance="dead"}', value: 1 }
          - { labels: '{alertname="CpuclkUnsizedCause",instance="firmware"}', value: 1 }
