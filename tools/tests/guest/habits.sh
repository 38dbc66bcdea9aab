# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# What real processors, hosts and time daemons do, and the module must not take for a reset.
CLOCKSOURCE=/sys/devices/system/clocksource/clocksource0/current_clocksource

# expect_covered CPU WHAT: compare, and neither total is further from the truth than is declared.
# The comparison itself is exact to 2 us.
expect_covered() {
	compare "$1"
	expect_range "$2: error of aperf" $((APERF - TRUE_APERF)) $((-APERF_ESTIMATED - 8000)) $((APERF_ESTIMATED + 8000))
	expect_range "$2: error of mperf" $((MPERF - TRUE_MPERF)) $((-MPERF_ESTIMATED - 5400)) $((MPERF_ESTIMATED + 5400))
}

# shares: the last comparison's error of MPERF, and what was declared.
shares() { echo "error $(ppm "$MPERF" "$TRUE_MPERF") ppm, declared $((MPERF_ESTIMATED * 1000000 / TRUE_MPERF)) ppm"; }

# machines: habits
# episodes SEEDS ARGUMENT...: zap runs briefly with these, once for each seed. The module is loaded
# anew each time, so that it expects nothing, and no earlier declaration covers a later loss.
episodes() {
	seeds=$1
	shift
	stay_on_cpu0
	work 1 busy 99 &
	for seed in $(seq "$seeds"); do
		model 1 seed "$seed" sweep_us 5000
		load
		mark 1
		zap 1 "$@" "$seed" >/dev/null
		sleep 0.11
		expect_covered 1 "seed $seed"
		unload
	done
	note "last seed: $(shares)"
}

test_declared_covers_a_hidden_zeroing_soon_after_another() { episodes 4 300 0 both chase; }

test_declared_covers_zeroings_overflows_and_writes() { episodes 8 700 0.005 both mix; }

test_declared_covers_a_reset_at_each_wake() {
	stay_on_cpu0
	load
	for mode in mixed bursts; do
		for seed in 1 2; do
			model 1 seed $seed sweep_us 5000 idle_reset 1
			work 1 $mode 0.7 $seed &
			sleep 0.2
			mark 1
			wait
			expect_covered 1 "$mode, seed $seed"
		done
		note "$mode: $(shares)"
	done
}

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
	nobody monitor /proc/cpuclk/stat 1 0.7 10000 >seen &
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

# A guest that reads its host's counters, and is told of stolen time.
# machines: host-counters
# tenth_stolen COUNTS: for a second of work. With COUNTS=1 the counters run on meanwhile.
tenth_stolen() {
	load
	mark 0
	model 0 steal_counts "$1" steal_ns 5000000 steal_every_us 50000
	work 0 busy 1
	model 0 steal_every_us 0
	work 0 busy 0.15
	expect_range "ms that the kernel knows as stolen" "$(awk '$1 == "cpu0" { print $9 * 10 }' /proc/stat)" 50 1000
}

test_declared_covers_stolen_time_that_the_counters_count() {
	tenth_stolen 1
	expect_covered 0 "a tenth stolen"
	expect_range "% declared" $((MPERF_ESTIMATED * 100 / MPERF)) 6 12
	note "$(shares)"
}

test_stolen_time_that_the_counters_leave_out_is_not_declared() {
	tenth_stolen 0
	expect_totals 0 1
	expect_undisturbed
}

test_no_clock_rests_on_the_old_host_s_rate() {
	load
	work 0 busy 9 &
	# The timing after this move delays the one after the next.
	zap 0 100 0 both move
	sleep 0.3
	old_khz=$(value cpu0/freq_khz)
	model 0 halt_ns 120 halt_every_us 2
	zap 0 100 0 both move
	sleep 0.12
	for reader in env as-nobody; do
		expect_error "meanwhile" 'No data available' $reader cat "$SYS/cpu0/freq_khz"
	done
	sleep 1.2
	expect_range "at last, in % of the old" $(($(value cpu0/freq_khz) * 100 / old_khz)) 90 96
}

test_slower_mperf_of_a_new_host_is_timed() {
	load
	before=$(value mperf_hz)
	# Halts so short and even that they look like a rate that is 6% lower.
	model 0 halt_ns 120 halt_every_us 2
	work 0 busy 0.8
	expect_range "mperf_hz, in % of the old" $(($(value mperf_hz) * 100 / before)) 90 96
}
