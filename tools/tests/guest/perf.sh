# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# The module's perf events. The model's own PMU counts true cycles whatever is reset.
# programs: perf chrt
# packages: linux-perf
EVENTS=cpuclk/aperf/,cpuclk/mperf/,cycles,ref-cycles

count() { awk -F, -v event="$1" '$3 == event { print $1 }' counts; }

# agrees WHAT ARGUMENT...: perf stat finds the module's events within 0.5% of the hardware's.
agrees() {
	what=$1
	shift
	${AHEAD:-} perf stat -x, -o counts "$@"
	expect_range "$what: cycles" "$(count cycles)" 100000000 100000000000
	expect_near "$what: aperf" "$(count cpuclk/aperf/)" "$(count cycles)" 5000
	expect_near "$what: mperf" "$(count cpuclk/mperf/)" "$(count ref-cycles)" 5000
	note "$what: aperf within $(ppm "$(count cpuclk/aperf/)" "$(count cycles)") ppm," \
		"mperf $(ppm "$(count cpuclk/mperf/)" "$(count ref-cycles)")"
}

# Rivals on CPUs 1 and 2, whose clocks jump, and whose counters are written and reset unseen.
disturb() {
	load
	for cpu in 1 2; do
		work $cpu mixed 20 $cpu &
		model $cpu sweep_us 5000 reset_us 50000
		taskset 1 zap $cpu 50 20 both any >/dev/null &
	done
	sleep 0.5
}

# machines: pmu
test_thread_tree_cpu_and_cgroup_under_resets() {
	disturb
	# shellcheck disable=SC2016 # for the inner shell
	agrees "a migrating thread" -e $EVENTS sh -c \
		'work 1 busy 4 & while taskset -p 4 $! && sleep 0.1 && taskset -p 2 $! && sleep 0.1; do :; done >/dev/null 2>&1'
	agrees "a tree, in a group" -e '{cpuclk/aperf/,cpuclk/mperf/}' -e cycles,ref-cycles \
		sh -c 'work 1 mixed 1 & work 2 busy 1; wait'
	# perf starts a CPU's events one by one, and must not be preempted in between.
	AHEAD='chrt -f 1'
	agrees "a CPU" -C 2 -e $EVENTS,cpuclk/aperf_estimated/,cpuclk/mperf_estimated/ sleep 1
	expect_range estimated "$(count cpuclk/aperf_estimated/)" 1 $(($(count cycles) / 10))
	expect_range estimated "$(count cpuclk/mperf_estimated/)" 1 $(($(count ref-cycles) / 10))
	# The kernel gives new groups the perf controller only once some controller has been enabled.
	echo +cpuset >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p /sys/fs/cgroup/counted
	work 1 busy 9 &
	echo $! >/sys/fs/cgroup/counted/cgroup.procs
	agrees "a cgroup" -a -e $EVENTS -G counted sleep 1
}

test_events_take_no_hardware_counter() {
	load
	perf stat -x, -o counts -e "{cycles,cycles,cycles,cycles,$(yes cpuclk/aperf/ | head -n 8 | paste -sd,)}" work 1 busy 0.1
	expect_eq "events that ran all the time" "$(grep -c ',100.00,' counts)" 12
}

test_one_reading_serves_a_task_s_events() {
	grep -q ' find_get_pmu_context$\| put_pmu_ctx$' /proc/kallsyms || skip "before Linux 6.2 perf adds each event alone"
	load
	for events in cpuclk library; do
		expect_eq "$events: counter reads for a switch out and in" "$(task-cost switch $events | cut -d' ' -f2)" 4
	done
}

test_what_cannot_be_counted_is_refused() {
	load
	for way in sample exclude unknown; do
		expect_error $way 'Invalid argument' hold-event $way 0
	done
	paranoid 2
	expect_error "paranoid 2" 'Permission denied' nobody hold-event plain 0
	paranoid 1
	expect_range "paranoid 1" "$(nobody hold-event plain 0.01)" 1000000 100000000
}

test_open_event_pins_the_module() {
	load
	hold-event plain 0.3 >/dev/null &
	sleep 0.1
	expect_error "while open" 'unload|busy|unavailable' unload
	wait
	sleep 0.1
	# A task that once had an event goes on switching after the module has gone.
	hold-event linger 0.5 >/dev/null &
	sleep 0.1
	unload
	expect "the task lives on" wait $!
}

# The first holds an hrtimer base's lock; the second runs while the kernel's clock is being changed.
test_read_from_a_probe_under_a_lock_is_safe() {
	load
	trace_function update_vsyscall
	model 1 idle_reset 1
	for event in timer/hrtimer_start kprobes/traced; do
		hold-event "$(cat "$TRACING/events/$event/id")" 0.3 >count
		expect_range "cycles, read at $event" "$(cat count)" 1000000 10000000000
	done
}

test_read_from_an_nmi_is_safe() {
	load
	model 1 reset_us 20000
	taskset 2 monitor /proc/cpuclk/now 1 0.3 0 >seen &
	work 1 busy 1 &
	mark 1
	insmod /work/nmi_reader.ko type="$(cat /sys/bus/event_source/devices/cpuclk/type)"
	wait
	cd /sys/module/nmi_reader/parameters || exit
	expect_range "reads" "$(cat reads)" 1000 100000
	expect_eq "falls" "$(cat falls)" 0
	count=$(cat count)
	expect_totals 1 2000
	expect_near count "$count" "$TRUE_APERF" 50000
}
