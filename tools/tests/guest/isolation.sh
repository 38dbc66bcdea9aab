# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# CPU 2 is isolated from the scheduler's domains, and CPU 3 runs without a tick.

need_isolation() { [ "$(cat /sys/devices/system/cpu/nohz_full)" = 3 ] || skip "no nohz_full in this kernel"; }

samples_so_far() { map-check sequences | sed -n $(($1 + 1))p; }

poll_everything() {
	for _ in 1 2 3 4 5; do
		cat "$SYS"/cpu*/* /proc/cpuclk/* >/dev/null 2>&1 || true
		sleep 0.2
	done
}

# machines: isolated
test_isolated_cpus_are_left_alone() {
	need_isolation
	stay_on_cpu0
	load interval_ms=10
	work 2 busy 20 &
	work 3 busy 20 &
	# Until the kernel has done what it puts off after a boot and after a load.
	sleep 3
	for cpu in 2 3; do
		reads=$(model $cpu reads) ticks=$(interrupts $cpu LOC) calls=$(interrupts $cpu CAL)
		sequence=$(samples_so_far $cpu)
		poll_everything
		cpuclk stat -i 0.1 -n 1 >/dev/null
		cpuclk metrics >/dev/null
		cpuclk why --load -i 0.1 >/dev/null
		# By Linux 7.3 the scheduler's remote tick makes one a second. Ours would change the sample.
		expect_range "cpu$cpu: cross-CPU calls" $(($(interrupts $cpu CAL) - calls)) 0 3
		ticks=$(($(interrupts $cpu LOC) - ticks))
		# The scheduler's tick reads both counters itself.
		expect_range "cpu$cpu: counter reads" $(($(model $cpu reads) - reads)) 0 $((2 * ticks + 12))
		expect_eq "cpu$cpu: samples in the map" "$(samples_so_far $cpu)" "$sequence"
		expect_eq "cpu$cpu: state" "$(value cpu$cpu/state) $(column state $cpu) $(column freq_khz $cpu)" "stale stale -"
		expect_error "cpu$cpu: freq_khz" 'No data available' value cpu$cpu/freq_khz
	done
	expect_range "timer interrupts without a tick" "$ticks" 0 5
}

test_why_loads_an_isolated_cpu_only_if_it_is_named() {
	let_cpus_sleep
	sleep 1
	wakes=$(model 2 wakes)
	taskset 7 cpuclk why --load -i 0.2 >said
	expect_range "its wakes, with that of this test's own read" $(($(model 2 wakes) - wakes)) 1 2
	expect_match "named" "$(cpuclk why --load -i 0.2 -c 2)" '^CPU 2: 2[12][0-9]{2} MHz at [0-9]+% busy, against'
}

test_owner_gets_a_new_sample_on_its_own_cpu() {
	need_isolation
	load
	mark 3
	work 3 busy 1
	expect_totals 3 100
	expect_near clock "$(taskset 8 cat "$SYS/cpu3/freq_khz")" 800000 1000
	expect_eq "state there" "$(taskset 8 cat "$SYS/cpu3/state")" running
	expect_eq "state for others there" "$(taskset 8 as-nobody cat "$SYS/cpu3/state")" stale
	expect_eq "state elsewhere" "$(taskset 1 cat "$SYS/cpu3/state")" stale
}

test_sample_isolated_switches_without_a_reload() {
	need_isolation
	stay_on_cpu0
	load sample_isolated=1
	work 2 busy 9 &
	work 3 busy 9 &
	sleep 0.3
	expect_near "cpu3 clock" "$(column freq_khz 3)" 800000 1000
	set_param sample_isolated 0
	expect_eq "switched off" "$(column state 2) $(column state 3)" "stale stale"
	model 2 core_khz 1500000
	model 3 core_khz 1600000
	sleep 0.5
	set_param sample_isolated 1
	# An interval can end between the switch and the reads.
	expect_match "no old clock passes for new" "$(column freq_khz 2) $(column freq_khz 3)" \
		'^(-|1(499|500)...) (-|1(599|600)...)$'
	sleep 0.2
	expect_near "cpu2 clock" "$(column freq_khz 2)" 1500000 1000
	expect_near "cpu3 clock" "$(column freq_khz 3)" 1600000 1000
	nobody monitor /proc/cpuclk/stat 3 1 10000 >seen
	read -r _ samples _ <seen
	expect_range "samples in 1 s without a tick" "$samples" 10 12
}

# The isolated CPU sleeps throughout, and the other timer holds its timer wheel back.
test_sampling_keeps_its_pace_after_a_long_sleep() {
	let_cpus_sleep
	for when in before after; do
		[ $when = after ] || load sample_isolated=1
		insmod /work/meddler.ko act=defer cpu=2 period_ms=1000
		sleep 150
		[ $when = before ] || load sample_isolated=1
		work 2 busy 1.1 &
		sleep 0.02
		nobody monitor /proc/cpuclk/stat 2 1 10000 >seen
		read -r _ samples _ <seen
		expect_range "samples in 1 s, loaded $when the sleep" "$samples" 10 12
		wait
		rmmod meddler
		unload
	done
}

test_isolated_cpuset_is_followed() {
	grep -qE ' (cpuset_cpu_is_isolated|housekeeping_update)$' /proc/kallsyms || skip "this kernel does not tell modules"
	stay_on_cpu0
	load
	group=/sys/fs/cgroup/quiet
	echo +cpuset >/sys/fs/cgroup/cgroup.subtree_control
	mkdir $group
	echo 1 >$group/cpuset.cpus
	echo isolated >$group/cpuset.cpus.partition
	work - busy 9 &
	echo $! >$group/cgroup.procs
	sleep 0.3
	sequence=$(samples_so_far 1)
	sleep 0.5
	expect_eq "isolated" "$(value cpu1/state) $(samples_so_far 1)" "stale $sequence"
	echo member >$group/cpuset.cpus.partition
	# A second until it is sampled again, and an interval until it has a clock.
	sleep 1.1
	expect_eq "given back" "$(column state 1)" running
	expect_near clock "$(column freq_khz 1)" 3100000 1000
	kill $! && sleep 0.1 && rmdir $group
}
