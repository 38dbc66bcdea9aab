# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# title: What counting threads, processes and cgroups costs
# cpus: 2
sleep 2
insmod cpuclk.ko
sleep 1

row() { printf '%-52s %6d\n' "$1" "$2"; }

echo "instructions for a thread to read its own count"
row "CLOCK_THREAD_CPUTIME_ID, which gives no cycles" "$(counter-cost clock)"
row "the msr PMU, aperf and mperf as a group" "$(counter-cost perf msr)"
row "the cpuclk PMU, the same" "$(counter-cost perf cpuclk)"
row "/proc/cpuclk/thread, as text" "$(counter-cost pread thread)"
row "/proc/cpuclk/thread, by ioctl" "$(counter-cost ioctl thread)"
row "/proc/cpuclk/tree, by ioctl" "$(counter-cost ioctl tree)"

# Perf and the module both take their hooks out within a second.
sleep 2
alone=$(task-cost switch)
added() {
	echo "$2 $alone" | awk -v name="$1" '{ printf "%-52s %6d %6.1f\n", name, ($1 - $3) / 2, ($2 - $4) / 2 }'
}

echo
echo "instructions and counter reads added to a switch between two processes, which takes $((${alone% *} / 2)) with its pipe"
added "one of them counted by the msr PMU" "$(task-cost switch msr)"
sleep 2
added "one of them counted by /proc/cpuclk/thread" "$(exec task-cost switch 3</proc/cpuclk/thread)"
added "both counted by /proc/cpuclk/tree" "$(exec task-cost switch 3</proc/cpuclk/tree)"
sleep 99 3</proc/cpuclk/tree &
added "neither, while another task is" "$(task-cost switch)" | tee others
kill $!
echo 1 >/sys/module/cpuclk/parameters/tasks
added "tasks=1" "$(task-cost switch)" | tee tables
rows=$(wc -l </proc/cpuclk/processes)
each=$(($(counter-cost table processes) / rows))
echo 0 >/sys/module/cpuclk/parameters/tasks
sleep 2
added "after all is closed, with tasks=0" "$(task-cost switch)"
echo
row "instructions for each of $rows rows of processes" $each
target "a switch of tasks that are not counted" "$(awk '{ print $(NF - 1) }' others)" 170
target "a switch with tasks=1" "$(awk '{ print $(NF - 1) }' tables)" 400
