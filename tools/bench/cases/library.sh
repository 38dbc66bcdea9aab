# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2154 # the variables that "region" prints
# What a cpuclk_begin and cpuclk_end cost together, with their calls and the loop around them,
# and how much of that falls inside the region.
# title: The cost of libcpuclk
# flags: -o pmu=1
set -e
insmod /work/cpuclk.ko
khz=$(model 0 core_khz)

echo "| libcpuclk reads | instructions for a pair | of them inside the region |"
echo "| --- | --- | --- |"
for mode in module rdpmc; do
	eval "$(region $mode cpu0 open cost)"
	[ "$open_error" = 0 ] || { region $mode open >&2 && exit 1; }
	echo "| $mode | $instructions | $((overhead_cycles * 1000000 / khz)) |"
	echo "$instructions" >$mode
done
target "a region by the module" "$(cat module)" 2200
target "a region by RDPMC" "$(cat rdpmc)" 150
