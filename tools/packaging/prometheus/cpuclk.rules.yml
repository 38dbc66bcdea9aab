# SPDX-License-Identifier: GPL-2.0-only
# Recording and alerting rules for "cpuclk metrics". Name this file under rule_files.
groups:
  - name: cpuclk
    rules:
      # turbostat's Bzy_MHz, in Hz. A CPU that did not run has none.
      - record: cpu:cpuclk_busy_hertz:rate5m
        expr: |
          rate(cpuclk_aperf_cycles_total{cpu!=""}[5m]) / (rate(cpuclk_mperf_cycles_total{cpu!=""}[5m]) > 0)
            * ignoring (cpu) group_left cpuclk_mperf_hertz

      # turbostat's Busy%, from 0 to 1. The divisor is the time between the writes of the file,
      # which do not keep step with the scrapes: the TSC's up to each sample, plus that sample's
      # age.
      - record: cpu:cpuclk_busy:ratio_rate5m
        expr: |
          rate(cpuclk_mperf_cycles_total{cpu!=""}[5m]) / ignoring (cpu) group_left cpuclk_mperf_hertz
            / (
              rate(cpuclk_tsc_cycles_total{cpu!=""}[5m]) / ignoring (cpu) group_left cpuclk_tsc_hertz
                + delta(cpuclk_sample_age_seconds{cpu!=""}[5m]) / 300 > 0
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
          sum without (cpu, package, core_type, without_cpus) (rate(cpuclk_aperf_cycles_total[5m]))
            / (sum without (cpu, package, core_type, without_cpus) (rate(cpuclk_mperf_cycles_total[5m])) > 0) * cpuclk_mperf_hertz

      - record: instance:cpuclk_busy:ratio_rate5m
        expr: |
          avg without (cpu) (cpu:cpuclk_busy:ratio_rate5m)
            or sum without (package, core_type) (avg_over_time(cpuclk_busy_ratio[5m]) * cpuclk_cpus)
              / sum without (package, core_type) (cpuclk_cpus)

      - record: instance:cpuclk_estimated:ratio_rate5m
        expr: |
          sum without (cpu, package, core_type, without_cpus) (rate(cpuclk_aperf_estimated_cycles_total[5m]))
            / (sum without (cpu, package, core_type, without_cpus) (rate(cpuclk_aperf_cycles_total[5m])) > 0)

      # The clock under which a saturated CPU counts as slow: 90% of its expected clock, as for the
      # module's dips. Where that is not known, MPERF's rate stands in with a wider margin. On a
      # hybrid it is the performance cores' base clock, which an efficiency core is well under.
      - record: cpu:cpuclk_slow_hertz:threshold
        expr: |
          0.9 * (cpuclk_expected_hertz or cpuclk_base_hertz)
            or (
              0 * cpuclk_mperf_cycles_total{cpu!=""} + ignoring (cpu) group_left 0.5 * cpuclk_mperf_hertz
                and on (job, instance, cpu) cpuclk_cpu_info{type="efficiency"}
            )
            or 0 * cpuclk_mperf_cycles_total{cpu!=""} + ignoring (cpu) group_left 0.75 * cpuclk_mperf_hertz

      # 1 for a CPU that was in a dip for over half of the time. Where the module cannot find its
      # dips, the same rule is applied to the mean clock.
      - record: cpu:cpuclk_slow:bool_rate5m
        expr: |
          rate(cpuclk_dip_seconds_total{cpu!=""}[5m]) > bool 0.5
            or (cpu:cpuclk_busy_hertz:rate5m < bool cpu:cpuclk_slow_hertz:threshold)
              * (cpu:cpuclk_busy:ratio_rate5m >= bool 0.9)

      # 1 for a node that has counters, or has had them since Prometheus came to know it.
      - record: instance:cpuclk_had_counters:bool
        expr: |
          cpuclk_up == 1 or cpuclk_has_counters == 1
            or last_over_time(instance:cpuclk_had_counters:bool[1h]) and cpuclk_up

      # The verdicts are the nodes' own. A watch that could not size a loss adds none, so this is the least that was lost.
      - record: instance:cpuclk_own_lost_speed:ratio_avg5m
        expr: |
          sum_over_time(cpuclk_lost_speed_ratio[5m])
            / ignoring (verdict) count_over_time(cpuclk_verdict{verdict="slow"}[5m])

      - record: instance:cpuclk_slow:ratio_avg5m
        expr: sum without (verdict) (avg_over_time(cpuclk_verdict{verdict="slow"}[5m]))

      # The clock of a package that had saturated CPUs for over half of the time. It is labelled with
      # the processor's model, and with its load in quarters, since turbo falls as more cores work.
      - record: package:cpuclk_saturated_hertz:avg5m
        expr: |
          avg_over_time(cpuclk_saturated_hertz[5m])
            * ignoring (load) group_left (load) count_values without () ("load", ceil(4 * avg_over_time(cpuclk_busy_ratio[5m])))
            * ignoring (package, core_type, load, model) group_left (model) cpuclk_processor_info
            and ignoring (load, model) 2 * count_over_time(cpuclk_saturated_hertz[5m]) > count_over_time(cpuclk_cpus[5m])

      - record: model:cpuclk_saturated_hertz:median5m
        expr: |
          quantile by (model, core_type, load) (0.5, package:cpuclk_saturated_hertz:avg5m)
            and count by (model, core_type, load) (count without (package) (package:cpuclk_saturated_hertz:avg5m)) >= 5

      # This finds what no node can see by itself, such as a power cap that all its cores have always had.
      - record: instance:cpuclk_behind_peers:ratio_avg5m
        expr: |
          max without (package, core_type, load, model) (clamp_min(
            1 - package:cpuclk_saturated_hertz:avg5m / on (model, core_type, load) group_left model:cpuclk_saturated_hertz:median5m, 0
          ))

      # The largest of the node's own finding, its lag behind its peers and, where its writer gives no verdict, its slowest CPU's.
      - record: instance:cpuclk_lost_speed:ratio_avg5m
        expr: |
          instance:cpuclk_behind_peers:ratio_avg5m > instance:cpuclk_own_lost_speed:ratio_avg5m
            or instance:cpuclk_own_lost_speed:ratio_avg5m
            or instance:cpuclk_behind_peers:ratio_avg5m
            or max without (cpu) (
              1 - 0.9 * cpu:cpuclk_busy_hertz:rate5m / cpu:cpuclk_slow_hertz:threshold > 0 and cpu:cpuclk_slow:bool_rate5m == 1
            )

      # Its causes. "behind_peers" is the part of the lag that the node does not see itself.
      - record: reason:cpuclk_lost_speed:ratio_avg5m
        expr: |
          sum_over_time(cpuclk_reason_lost_speed_ratio[5m])
              / ignoring (reason, verdict) group_left count_over_time(cpuclk_verdict{verdict="slow"}[5m]) > 0
            or label_replace(
              (
                instance:cpuclk_behind_peers:ratio_avg5m - instance:cpuclk_own_lost_speed:ratio_avg5m
                  or instance:cpuclk_behind_peers:ratio_avg5m
              ) > 0.03, "reason", "behind_peers", "", ""
            )

      # The CPUs that each pod and each Slurm job keeps busy. Its topmost cgroup holds all its others.
      - record: workload:cpuclk_cpu_seconds:rate5m
        expr: |
          max without (cgroup, container_id) (
            rate(cpuclk_cgroup_cpu_seconds_total{pod_uid!="", container_id=""}[5m])
              or rate(cpuclk_cgroup_cpu_seconds_total{slurm_job!=""}[5m])
          )

      # Turbo that is off on the node's peers too is the site's choice.
      - alert: CpuclkSlowNode
        expr: |
          instance:cpuclk_own_lost_speed:ratio_avg5m and instance:cpuclk_slow:ratio_avg5m > 0.5
            unless (
              instance:cpuclk_own_lost_speed:ratio_avg5m - ignoring (reason) reason:cpuclk_lost_speed:ratio_avg5m{reason="turbo_off"} < 0.1
                and instance:cpuclk_behind_peers:ratio_avg5m < 0.05
            )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The slow CPUs of {{ $labels.instance }} lose {{ $value | humanizePercentage }} of their speed"
          description: >-
            {{ with printf "topk(1, reason:cpuclk_lost_speed:ratio_avg5m{instance=%q})" $labels.instance | query }}The
            main cause is "{{ . | first | label "reason" }}". {{ end }}Run "sudo cpuclk why" there for the evidence and
            the fix, and move urgent work away until then.

      # To time SMIs would load a CPU, and a limit has no size on a CPU with little work.
      - alert: CpuclkUnsizedCause
        expr: |
          count_over_time(cpuclk_reason_unsized{reason=~"thermal|prochot|modulation|idle_injection|smi"}[5m])
            / ignoring (reason, verdict) group_left count_over_time(cpuclk_verdict{verdict="slow"}[5m]) > 0.5
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.reason }} holds back the CPUs of {{ $labels.instance }}, by an amount that was not measured"
          description: Run "sudo cpuclk why --load" there, which measures it.

      # Wide vector code alone can take a tenth off the clock.
      - alert: CpuclkBehindPeers
        expr: instance:cpuclk_behind_peers:ratio_avg5m > 0.15 unless instance:cpuclk_slow:ratio_avg5m > 0.5
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} runs {{ $value | humanizePercentage }} slower than others of its model under such a load"
          description: Run "cpuclk measure" there and on a peer. If they differ, compare the firmware's power profile and the BMC's power cap. If not, the cause is the workload.

      - alert: CpuclkSlowClock
        expr: count without (cpu) (cpu:cpuclk_slow:bool_rate5m == 1)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Busy CPUs well under their expected clock on {{ $labels.instance }}: {{ $value }}"
          description: Run "sudo cpuclk why" there. Check the cooling, the power limits and the cpufreq governor.

      # Turbo rises until it meets the power or the current limit, so those two are news only on a
      # CPU that is slow. A package's sum of many brief moments is news only on a node that is slow.
      - alert: CpuclkClockLimited
        expr: |
          count without (cpu) (
            rate(cpuclk_limited_seconds_total{cpu!="", limit!~"power|current"}[5m]) > 0.1
              or (
                rate(cpuclk_limited_seconds_total{cpu!="", limit=~"power|current"}[5m]) > 0.1
                  unless ignoring (limit) cpu:cpuclk_slow:bool_rate5m == 0
              )
          )
            or ceil(sum without (package, core_type, without_cpus) (rate(cpuclk_limited_seconds_total{cpu=""}[5m])) > 0.1)
              and ignoring (limit) instance:cpuclk_slow:ratio_avg5m > 0.5
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "CPUs held back by the {{ $labels.limit }} limit on {{ $labels.instance }}: {{ $value }}"
          description: Run "sudo cpuclk why" there for the evidence and what to do.

      - alert: CpuclkCountersReset
        expr: sum without (cpu, package, core_type, without_cpus) (increase(cpuclk_resets_total[15m])) > 0
        labels:
          severity: info
        annotations:
          summary: "Something resets APERF and MPERF on {{ $labels.instance }}"
          description: Run "sudo cpuclk resets" there to see who, and stop it. That takes the module, which also fills the gaps that resets leave.

      - alert: CpuclkCyclesEstimated
        expr: instance:cpuclk_estimated:ratio_rate5m > 0.01
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of the cycles on {{ $labels.instance }} are estimated"
          description: Run "sudo cpuclk resets" there to see what resets the counters. Stop that, or lower the module's interval_ms.

      - alert: CpuclkMetricsOld
        expr: time() - node_textfile_mtime_seconds{file=~"(.*/)?cpuclk\\.prom"} > 300
        labels:
          severity: warning
        annotations:
          summary: "cpuclk's metrics on {{ $labels.instance }} are no longer written"
          description: Run "cpuclk info" and "systemctl status cpuclk-metrics cpuclk-writer" there.

      # For --listen. An alert that has begun keeps itself going once the series are too old to be found.
      - alert: CpuclkUnreachable
        expr: |
          up == 0 and on (job, instance) (last_over_time(cpuclk_up[1h]) or ALERTS{alertname="CpuclkUnreachable"})
            unless on (job, instance) last_over_time(node_textfile_scrape_error[1h])
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "cpuclk on {{ $labels.instance }} no longer answers"
          description: Read its log, with "journalctl -u 'cpuclk-*'" or "kubectl logs --previous", and see that the node is up.

      # The wait outlasts a reload of the module.
      - alert: CpuclkDown
        expr: cpuclk_up == 0 and instance:cpuclk_had_counters:bool
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "cpuclk cannot read the clocks on {{ $labels.instance }}"
          description: Read the writer's log, which names the fix, with "journalctl -u 'cpuclk-*'" or "kubectl logs". Without the module, kernel.perf_event_paranoid must be 2 or less.
