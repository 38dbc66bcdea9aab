# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Instructions of one interval of "cpuclk stat" and of turbostat, with the same five columns.
# They are those of all CPUs, the kernel's included, in an idle guest with -i.
# title: cpuclk stat beside turbostat, and a write of the metrics
# cpus: 32
# flags: -w turbostat
# packages: linux-cpupower
set -e
insmod /work/cpuclk.ko

cost() { interval-cost "$@" --quiet --show CPU,Avg_MHz,Busy%,Bzy_MHz,TSC_MHz --interval 1000; }

theirs=$(cost turbostat)
ours=$(cost cpuclk stat)
now=$(cost cpuclk stat --now)
stays=$(interval-cost -o out.prom cpuclk metrics -i 1000 -o out.prom)
# A hundred runs, on a clock of 10 ms.
start=$(cut -d' ' -f1 /proc/uptime)
for _ in $(seq 100); do cpuclk metrics -o out.prom; done
once=$(awk -v start="$start" '{ print ($1 - start) * 1e7 }' /proc/uptime)
awk -v stays="$stays" -v once="$once" -v cpus="$(nproc)" -v theirs="$theirs" -v ours="$ours" -v now="$now" 'BEGIN {
	printf "%-24s %12s %13s\n", "one interval at " cpus " CPUs", "instructions", "of turbostat"
	printf "%-24s %12d\n", "turbostat", theirs
	printf "%-24s %12d %12.1f%%\n", "cpuclk stat", ours, 100 * ours / theirs
	printf "%-24s %12d %12.1f%%\n", "cpuclk stat --now", now, 100 * now / theirs
	printf "%-24s %12d\n", "cpuclk metrics, once", once
	printf "%-24s %12d\n", "cpuclk metrics -i", stays
}'
# From boot to boot it is 3.8% to 4.1%. Of that, 2.6% is what any program takes to wake and write.
target -c "cpuclk stat against turbostat" "$ours" / "$theirs" 0.04
target "the same, beyond chance" "$ours" / "$theirs" 0.043
target "a write of the metrics" "$stays" 2000000
