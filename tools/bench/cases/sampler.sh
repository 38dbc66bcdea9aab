# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# title: One sample of a busy CPU, on a processor with all four registers of limits
# cpus: 2
# flags: -p skylake
# The interval is short, so that the kernel's other work is small beside the samples.
sleep 2
without=$(task-cost work)
insmod cpuclk.ko interval_ms=12

row() {
	task-cost work | awk -v without="$without" -v title="$1" '{
		printf "%-36s %12d\n", title, ($1 - without) / (without / 12e6) }'
}

echo "with its timer                       instructions"
row 'no limit'
model 1 core_khz 800000 msr.0x19c 1
row 'in a dip, under a limit'
rmmod cpuclk
model 1 core_khz 2700000 watch 0x19c watched_faults 1
insmod cpuclk.ko interval_ms=12
row 'no registers to read, as on AMD'
