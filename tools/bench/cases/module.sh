# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# title: What the module costs the rest of the machine
# cpus: 2
sleep 2
switch=$(task-cost switch) && work=$(task-cost work) && sleep=$(task-cost sleep) && burst=$(task-cost burst)

mount -t tracefs trace /sys/kernel/tracing
echo 1 >/sys/kernel/tracing/events/percpu/percpu_alloc_percpu/enable
insmod cpuclk.ko
echo 0 >/sys/kernel/tracing/events/percpu/percpu_alloc_percpu/enable
echo "per-CPU memory: $(grep -o ' size=[0-9]*' /sys/kernel/tracing/trace | awk -F= '{ sum += $2 } END { print sum }') bytes"
sleep 2

task-cost work | awk -v without="$work" '{
	printf "background sampler: %.4f%% of a busy CPU, %d instructions for each sample\n",
		($1 - without) / without * 100, ($1 - without) / (without / 1e8) }' | tee table
# On a larger machine the figure also holds the publishing for the CPUs that sleep.
[ "$(nproc)" -gt 2 ] || target "the sampler, in percent of a busy CPU" "$(awk '{ print $3 + 0 }' table)" 0.01

echo "$(task-cost burst) $burst" | awk '{
	printf "a burst of one tick, which takes a sample as it ends: %d instructions (%.3f%%), %d counter reads\n",
		$1 - $3, ($1 / $3 - 1) * 100, $2 - $4 }'

echo
echo "added to a sleep and its wake, which take ${sleep%% *} instructions"
echo "                      instructions  before the task runs  counter reads  with the timers"
for case in 'with the module' 'after a reset' 'reset each 10 ms'; do
	[ "$case" != 'after a reset' ] || { model 1 resets 1 && cat /sys/kernel/cpuclk/cpu1/resets >/dev/null; }
	[ "$case" != 'reset each 10 ms' ] || model 1 reset_us 10000
	echo "$(task-cost sleep) $sleep" | awk -v name="$case" '{
		printf "%-20s %13d %21d %14d %15.1f%%\n", name, $1 - $5, $3 - $7, $2 - $6, ($4 / $8 - 1) * 100 }'
done | tee table
target "a sleep and a wake" "$(awk 'NR == 1 { print $(NF - 3) }' table)" 100
target "the same under resets, in percent" "$(awk 'NR == 3 { print $NF + 0 }' table)" 10
model 1 reset_us 0
work 1 busy 4.1

echo
echo "added to a switch out and in, which takes ${switch% *} instructions with its pipe"
echo "events                instructions  counter reads  instructions of other tasks"
for pmu in '' msr cpuclk library; do
	# shellcheck disable=SC2086 # none is no argument
	echo "$(task-cost switch $pmu) $(task-cost switch $pmu ${pmu:+other}) $switch" | awk -v name="${pmu:-none}" '{
		printf "%-20s %13d %14d %28d\n", name, $1 - $5, $2 - $6, $3 - $5 }'
done | tee table
target "a counted task's switch against the msr PMU" "$(awk '$1 == "cpuclk" { print $2 }' table)" / \
	"$(awk '$1 == "msr" { print $2 }' table)" 1

echo
echo "instructions to format a row"
echo "digits   cpuclk  sprintf"
insmod row_cost.ko
dmesg | sed -n 's/.*row_cost: \( *[0-9]\)/\1/p'
