# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# title: One read of every CPU's clocks, for each CPU
# cpus: 4 16 32 128
insmod cpuclk.ko
sleep 2
in_a_row=$(read-cost in-a-row)
# Every CPU works for a while, so that each row has a clock and totals of nine digits or more.
for cpu in $(seq 0 $(($(nproc) - 1))); do work "$cpu" busy 0.3 & done
wait
read-cost | tee table
echo "50 reads in a row, before any work: /proc/cpuclk/stat ${in_a_row% *}, the msr PMU ${in_a_row#* }"

# The targets hold from 16 CPUs on, where the cost of a call is small beside that of the rows.
[ "$(nproc)" -ge 16 ] || exit 0
cost() { awk -v way="$1" 'index($0, "  " way "  ") { print $(NF - 2) }' table; }
pmu=$(cost 'the msr PMU')
target "the map against the msr PMU" "$(cost cpuclk_machine_read)" / "$pmu" 0.02
target "/proc/cpuclk/stat against it" "$(cost /proc/cpuclk/stat)" / "$pmu" 0.25
target "the same in a row" "${in_a_row% *}" / "${in_a_row#* }" 0.25
target "/proc/cpuclk/now against it" "$(cost /proc/cpuclk/now)" / "$pmu" 1
