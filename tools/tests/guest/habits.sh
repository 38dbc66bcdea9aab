# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# What real processors, hosts and time daemons do, and the module must not take for a reset.
CLOCKSOURCE=/sys/devices/system/clocksource/clocksource0/current_clocksource

# machines: habits
test_mperf_is_timed_between_halts() {
	# 6% of the time.
	model 0 halt_every_us 140
	load
	expect_near mperf_hz "$(value mperf_hz)" "$(value tsc_hz)" 100
	expect_match probe "$(probe_row mperf measured)" ^taken
}

test_wrong_rate_is_timed_again() {
	# Halts so short and even that they look like MPERF's rate.
	model 0 halt_ns 120 halt_every_us 2
	load
	model 0 restore 1
	expect_range "mperf_hz, in % of the truth" $(($(value mperf_hz) / 27000000)) 90 96
	mark 1
	work 1 busy 1
	expect_near mperf_hz "$(value mperf_hz)" "$(value tsc_hz)" 100
	expect_near clock "$(value cpu1/freq_khz)" 3900000 1000
	expect_totals 1 1
	expect_undisturbed
	expect_eq "lines in the log" "$(dmesg | grep -c 'MPERF was timed again')" 1
}

test_rate_that_could_not_be_timed_is_timed_later() {
	allow_warning 'no steady rate'
	model 0 reset_us 40
	load
	expect_match "at first" "$(probe_row mperf assumed)" ^taken
	model 0 reset_us 0
	work 1 busy 1.5
	expect_match later "$(probe_row mperf measured)" ^taken
}

# stops CONTROL VALUE: CPU 1 is marked while that holds a counter still, and the loss is declared.
stops() {
	allow_warning 'frequency invariance'
	work 1 busy 9 &
	worker=$!
	sleep 0.25
	mark 1
	monitor /proc/cpuclk/stat 1 0.7 10000 >seen &
	model 1 "$1" "$2"
	sleep 0.35
	expect_eq "state with $*" "$(column state 1) $(column freq_khz 1)" "unsupported -"
	model 1 "$1" 0
	wait $!
	read -r _ _ low high _ <seen
	expect_near "lowest clock" "$low" 3900000 1000
	expect_near "highest clock" "$high" 3900000 1000
	expect_eq "state afterwards" "$(column state 1)" running
	expect_totals 1 2000
	expect_eq resets "$RESETS" 0
	expect_range "ms estimated" "$(max $((APERF_ESTIMATED / 3900000)) $((MPERF_ESTIMATED / 2700000)))" 350 600
	kill $worker
}

test_stuck_counter_marks_the_cpu() {
	load
	for counters in 1 2 3; do stops stuck $counters; done
	expect_eq "lines in the log" "$(dmesg | grep -c 'CPU 1: MPERF stands still')" 1
}

test_stuck_reference_cycles_mark_the_cpu() {
	load source=pmu
	stops pmu_dead 1
}

test_stolen_time_is_no_reset() {
	load
	model 1 steal_ns 5000000 steal_every_us 50000
	work 1 busy 2.4 &
	sleep 0.3
	mark 1
	writes=$(taskset 1 zap 1 50 2 both zero)
	expect_totals 1 5
	expect_eq resets "$RESETS" "$writes"
}

test_slewed_clock_changes_nothing() {
	trap 'adjtimex -q -t 10000' EXIT
	load
	for tick in 9167 10833; do
		adjtimex -q -t $tick
		model 1 reset_us 0
		work 1 busy 3 &
		mark 1
		writes=$(taskset 1 zap 1 10 0.7 both zero)
		expect_totals 1 5
		expect_eq resets "$RESETS" "$writes"
		model 1 reset_us 10000
		sleep 0.3
		mark 1
		sleep 1
		expect_totals 1 500
		kill $!
	done
}

# set_back CPU...: by 10 ms, and then by 90 more.
set_back() {
	work 1 busy 99 &
	sleep 0.3
	mark 1
	for ms in 10 90; do
		for cpu; do model "$cpu" tsc_offset $(($(model "$cpu" tsc_offset) - ms * 2700000)); done
		sleep 0.25
	done
	expect_totals 1 2
	expect_undisturbed
	expect_near clock "$(value cpu1/freq_khz)" 3900000 1000
	kill $!
}

test_tsc_that_is_set_back_is_no_reset() {
	allow_warning 'clocksource|TSC|sched_clock'
	load
	set_back 0 1
	kernel_setting $CLOCKSOURCE acpi_pm
	set_back 1
	model 1 tsc_offset "$(model 0 tsc_offset)"
}

# The nth registration fails, until that is the idle hook's.
load_without_the_idle_hook() {
	allow_warning 'cpuclk: '
	insmod /work/saboteur.ko
	for nth in $(seq 20); do
		echo "$nth" >/sys/module/saboteur/parameters/nth
		load-once /work/cpuclk.ko '' 2>/dev/null || continue
		! matches "$(probe_row watch idle)" ^rejected || return 0
		unload
	done
	fail "the idle hook could not be kept out"
}

test_without_the_idle_hook_no_idle_cpu_is_woken() {
	stay_on_cpu0
	load_without_the_idle_hook
	model 1 reset_us 100000
	work 1 busy 1.4 &
	sleep 0.3
	mark 1
	wait
	expect_totals 1 5000
	wakes=$(model 1 wakes)
	sleep 1
	expect_range "wakes in the second after resets" $(($(model 1 wakes) - wakes)) 0 40
}
