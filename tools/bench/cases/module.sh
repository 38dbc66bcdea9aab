# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# title: What the module costs the rest of the machine
# cpus: 2
sleep 2
switch=$(task-cost switch) && work=$(task-cost work)

mount -t tracefs trace /sys/kernel/tracing
echo 1 >/sys/kernel/tracing/events/percpu/percpu_alloc_percpu/enable
insmod cpuclk.ko
echo 0 >/sys/kernel/tracing/events/percpu/percpu_alloc_percpu/enable
echo "per-CPU memory: $(grep -o ' size=[0-9]*' /sys/kernel/tracing/trace | awk -F= '{ sum += $2 } END { print sum }') bytes"
sleep 2

task-cost work | awk -v without="$work" '{
	printf "background sampler: %.4f%% of a busy CPU, %d instructions for each sample\n",
		($1 - without) / without * 100, ($1 - without) / (without / 1e8) }'

echo
echo "instructions added to a switch out and in, which takes $switch with its pipe"
echo "module loaded, no event: $(($(task-cost switch) - switch))"
echo "aperf and mperf of  counted task  other tasks"
for pmu in msr cpuclk; do
	printf '%-18s %13d %12d\n' $pmu $(($(task-cost switch $pmu) - switch)) $(($(task-cost switch $pmu other) - switch))
done

echo
echo "instructions to format a row"
echo "digits   cpuclk  sprintf"
insmod row_cost.ko
dmesg | sed -n 's/.*row_cost: \( *[0-9]\)/\1/p'
