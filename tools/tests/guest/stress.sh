# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC3028,SC3045,SC2030,SC2031
# Everything at once, and loads that fail. "make stress" runs the long- machines, in real time
# and under KASAN, UBSAN, lockdep and kmemleak. RANDOM, seeded, and read -t are BusyBox's.

# pick WORD...: sets PICKED to one of them.
pick() {
	shift $((RANDOM % $#))
	PICKED=$1
}

# rest US: starts no process, which takes a tenth of a second under KASAN.
rest() {
	local fraction=$((1000000 + $1 % 1000000))

	read -rt "$(($1 / 1000000)).${fraction#1}" _ <>never || true
}

# keep SEED PAUSE COMMAND: runs COMMAND again and again until told to stop; its failures are expected.
keep() {
	(
		set +e
		RANDOM=$1
		until [ -e stop ]; do
			$3 && echo >>"$3.count"
			rest $((1000 + RANDOM * $2 / 16384))
		done
	) >/dev/null 2>&1 &
}

when_loaded() { until [ -d /proc/cpuclk ] || [ -e stop ]; do rest 100000; done; }

read_everything() {
	when_loaded
	cat "$SYS"/*_* "$SYS"/source "$SYS"/cpu*/* /proc/cpuclk/* /sys/devices/system/cpu/cpu0/tsc_freq_khz >everything
	[ -s everything ]
}

write_counters() {
	when_loaded
	pick any wild zero ioctl
	zap $((RANDOM % 3)) 300 0.1 both "$PICKED" $RANDOM
}

reset_unseen() {
	pick 0 2000 50000
	model $((RANDOM % 3)) reset_us "$PICKED" idle_reset $((RANDOM % 4 == 0)) sweep_us 5000
}

replug() {
	cpu=$((1 + RANDOM % 2))
	set_online $cpu 0 && rest 20000 && set_online $cpu 1
}

sleep_system() {
	pick suspend_to_ram suspend_to_idle
	$PICKED
}

change_parameter() {
	when_loaded
	pick "interval_ms 10" "interval_ms 37" "interval_ms 10000" "trace_writes 0" "trace_writes 1" \
		"sample_isolated 0" "sample_isolated 1" "tasks 0" "tasks 1" "tasks_max 40" "tasks_max 9999"
	# shellcheck disable=SC2086 # a name and a value
	set_param $PICKED
}

# A storm of processes in a cgroup that comes and goes.
storm_in_cgroup() {
	mkdir -p /sys/fs/cgroup/storm/inner
	task-counts forks 20 0 &
	echo $! >/sys/fs/cgroup/storm/inner/cgroup.procs
	wait $!
	rmdir /sys/fs/cgroup/storm/inner /sys/fs/cgroup/storm
}

read_tasks() { cat /proc/cpuclk/processes /proc/cpuclk/cgroups; }

toggle_tasks() { set_param tasks 0 && set_param tasks 1; }

mount_debugfs() { [ -d /sys/kernel/debug/failslab ] || mount -t debugfs debug /sys/kernel/debug; }

expect_no_leak() {
	[ "$KERNEL" = debug ] || return 0
	mount_debugfs
	# An object is reported once it is 5 seconds old and has been unreachable in two scans.
	for _ in 1 2; do sleep 6 && echo scan >/sys/kernel/debug/kmemleak; done
	expect_eq leaks "$(cat /sys/kernel/debug/kmemleak)" ""
}

# machines: small long-intel long-amd
test_everything_at_once() {
	case $MACHINE in
	long-intel) seconds=900 loads=500 pace=1000000 late_ms=1000 sources='auto msr pmu' ;;
	long-amd) seconds=900 loads=500 pace=1000000 late_ms=1000 sources='auto amd_ro msr none' ;;
	*) seconds=3 loads=12 pace=100000 late_ms=20 sources='auto msr pmu' ;;
	esac
	allow_warning 'RT throttling|NOHZ tick-stop|took too long|frequency invariance'
	allow_busy_host
	mkfifo never
	# The long runs are on the host's time. It can hold up a CPU that seems asleep, while its counters run.
	for table in stat now; do
		monitor /proc/cpuclk/$table 0 99999 $((pace / 15)) $late_ms >$table.seen &
		echo $! >$table.pid
	done
	keep 2 $pace read_everything
	churn-events $((pace / 5)) >events &
	churner=$!
	keep 4 $pace write_counters
	keep 5 $((pace * 2)) reset_unseen
	keep 6 $((pace * 8)) replug
	keep 7 $((pace * 40)) sleep_system
	keep 8 $pace change_parameter
	keep 9 $((pace * 8)) storm_in_cgroup
	task-counts churn $((pace / 2)) >counted &
	counter=$!

	for source in $sources; do
		set -- "$@" "source=$source interval_ms=10" "source=$source interval_ms=10 trace_writes=1 tasks=1"
	done
	reload $loads $seconds $pace "$@" >reloaded
	: >stop
	for table in stat now; do
		kill "$(cat $table.pid)" || true
		expect "no count in $table falls or leaps" wait "$(cat $table.pid)"
	done
	expect "no perf count falls" wait $churner
	kill $counter || true
	expect "no task's count falls" wait $counter
	wait

	expect_range "reads of thread and tree" "$(wc -c <counted)" 1 100000000
	expect_range "perf events that counted" "$(cat events)" 1 1000000
	for part in read_everything write_counters reset_unseen replug sleep_system change_parameter storm_in_cgroup; do
		expect "$part took part" [ -s $part.count ]
	done
	note "$(cat reloaded); $(cut -d' ' -f1 stat.seen) reads of stat and $(cut -d' ' -f1 now.seen) of now; $(cat events) perf events; $(wc -c <counted) reads of thread and tree"
	note "$(wc -l ./*.count | sed 's/\.count//; s/\.\///; $d' | xargs)"
	expect_no_leak
}

expect_nothing_left() {
	for path in "$SYS" /proc/cpuclk /sys/bus/event_source/devices/cpuclk /sys/module/cpuclk \
		/sys/devices/system/cpu/cpu0/tsc_freq_khz; do
		expect "nothing is left" [ ! -e "$path" ]
	done
}

# machines: long-failures
test_each_registration_fails_in_turn() {
	allow_warning 'cannot set up|is unavailable|does not work'
	knobs=/sys/module/saboteur/parameters
	insmod /work/saboteur.ko
	for source in pmu msr; do
		nth=0 refused=0
		while echo $((nth += 1)) >$knobs/nth; do
			# BusyBox tries a second system call after a failure; load-once does not.
			if load-once /work/cpuclk.ko "source=$source trace_writes=1 tasks=1"; then
				expect_match "with $(cat $knobs/victim) failing" "$(cat /proc/cpuclk/now)" '^0 '
				unload
			else
				refused=$((refused + 1))
			fi
			expect_nothing_left
			[ "$(cat $knobs/nth)" = 0 ] || break
		done
		note "source=$source: $((nth - 1)) calls failed in turn, and $refused of them refused the load"
		expect_range "refused loads" $refused 15 100
	done
	rmmod saboteur
	expect_no_leak
}

# machines: small long-failures
test_write_of_tasks_fails_with_its_set_up() {
	allow_warning 'cannot set up tasks=1'
	insmod /work/saboteur.ko
	# The first of the scheduler's probes and the last, and then those of the cgroups.
	for nth in 1 4 5 7; do
		load
		echo $nth >/sys/module/saboteur/parameters/nth
		expect_error "with probe $nth failing" 'memory' set_param tasks 1
		expect_eq "the parameter" "$(cat "$PARAMS/tasks")" 0
		set_param tasks 1
		expect_match "at the next try" "$(cat /proc/cpuclk/cgroups)" ' /$'
		unload
	done
	rmmod saboteur
}

test_write_of_trace_writes_fails_with_its_set_up() {
	insmod /work/saboteur.ko
	load
	echo 1 >/sys/module/saboteur/parameters/nth
	expect_error "with the probe failing" 'No data' set_param trace_writes 1
	expect_eq "the parameter" "$(cat "$PARAMS/trace_writes")" 0
	set_param trace_writes 1
	expect_match "at the next try" "$(probe_row watch kernel)" '^taken'
}

# Only from the module's init on: the kernel's own loader warns where it lacks memory.
# machines: long-failures
test_each_allocation_fails_in_turn() {
	# The allocators report a failure in many words; what the kernel trips over is checked below.
	allow_warning '.'
	mount_debugfs
	echo 0 >/sys/kernel/debug/failslab/verbose
	echo N >/sys/kernel/debug/failslab/ignore-gfp-wait
	insmod /work/saboteur.ko
	nth=0 refused=0 status=0
	until [ $status = 3 ]; do
		status=0
		echo $((nth += 1)) >/sys/module/saboteur/parameters/nth_slab
		load-once /work/cpuclk.ko "trace_writes=1 tasks=1" 2>/dev/null || status=$?
		if [ $status = 1 ]; then refused=$((refused + 1)); else unload; fi
		expect_nothing_left
	done
	rmmod saboteur
	note "$((nth - 1)) allocations failed in turn, and $refused of them refused the load"
	expect_eq "what the kernel tripped over" "$(dmesg | grep -EA25 'BUG|KASAN|UBSAN|WARNING|Oops')" ""
	expect_range "refused loads" $refused 50 $nth
	expect_no_leak
}

# The module stays for long enough here that the tasks' counts meet every change. Pids are reused.
# machines: long-tasks long-tasks-rt
test_tasks_amid_forks_exits_and_reloads() {
	allow_warning 'RT throttling|NOHZ tick-stop|took too long'
	allow_busy_host
	mkfifo never
	kernel_setting /proc/sys/kernel/pid_max 500
	for seed in 1 2; do
		task-counts churn $((seed * 20000)) >counted$seed &
		set -- "$@" $!
	done
	keep 1 100000 storm_in_cgroup
	keep 2 100000 read_tasks
	keep 3 1000000 toggle_tasks
	keep 4 3000000 replug
	# A slow host gets fewer reads into a round.
	for _ in 1 2 3 4; do
		reload 8 40 8000000 tasks=1 "tasks=1 tasks_max=70" >>reloaded
		[ "$(wc -c <counted1)" -lt 100 ] || break
	done
	: >stop
	for pid; do
		kill "$pid" || true
		expect "no task's count falls" wait "$pid"
	done
	wait
	expect_range "reads of thread and tree" "$(wc -c <counted1)" 100 100000000
	for part in storm_in_cgroup read_tasks toggle_tasks replug; do
		expect "$part took part" [ -s $part.count ]
	done
	note "$(xargs <reloaded); $(wc -c <counted1) and $(wc -c <counted2) reads of thread and tree"
	note "$(wc -l ./*.count | sed 's/\.count//; s/\.\///; $d' | xargs)"
	expect_no_leak
}
