# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# The figures of docs/figures.md, with the habits of real processors, at full load and with mixed
# work and sleep. The machines named long-* run the published form: "make test-accuracy".
# The other runs fewer seeds against the same bounds and durations, but for the ten calm minutes.
SEEDS='1 2 3 4 5'

# form SHORT LONG: the one for this machine.
form() { case $MACHINE in long-*) echo "$2" ;; *) echo "$1" ;; esac }

# side_by_side PPM CONTROL VALUE [SECONDS]: 5 seconds of a clock that jumps every 5 ms, one seed on
# each of five CPUs. They begin after SECONDS, 1 by default, when the resets are under way.
side_by_side() {
	load
	for mode in busy mixed; do
		for cpu in $SEEDS; do
			model "$cpu" seed "$cpu" sweep_us 5000 "$2" "$3"
			work "$cpu" $mode $((${4:-1} + 5)).1 "$cpu" &
		done
		sleep "${4:-1}"
		for cpu in $SEEDS; do mark "$cpu"; done
		wait
		worst=0 declared=0
		for cpu in $SEEDS; do
			expect_totals "$cpu" "$1"
			worst=$(max "$worst" "$ERROR") declared=$((declared + APERF_ESTIMATED * 200000 / TRUE_APERF))
			[ "$mode $2" = "busy idle_reset" ] || expect_range "resets" "$RESETS" 2 100000
		done
		[ "$2" = idle_reset ] || expect_range "ppm declared" $declared 1 500000
		note "$mode: worst $worst ppm, $declared ppm declared as estimated"
	done
}

# clock_is KHZ SECONDS: no reading of CPU 1's clock in that time is 0.1% off.
clock_is() {
	nobody monitor /proc/cpuclk/stat 1 "$2" 50000 >seen
	read -r _ _ low high _ <seen
	expect_near "lowest freq_khz" "$low" "$1" 1000
	expect_near "highest freq_khz" "$high" "$1" 1000
	CLOCK_ERROR=$(max "${CLOCK_ERROR:-0}" "$(ppm "$low" "$1")" "$(ppm "$high" "$1")")
}

# clock_under CONTROL VALUE
clock_under() {
	model 1 sweep_us 0 "$1" "$2"
	work 1 mixed 2 &
	sleep 0.3
	clock_is 3900000 1.5
	note "freq_khz within $CLOCK_ERROR ppm"
}

# machines: breaks long-accuracy-calm
# In the long form, each seed has one CPU at full load and one at mixed load.
test_no_resets() {
	seconds=$(form 3 600) others=$(echo "$CPUS" | sed 1d) worst=0
	load
	for cpu in $others; do
		model "$cpu" seed $(((cpu + 1) / 2)) sweep_us 5000
		mark "$cpu"
	done
	for cpu in $others; do
		if [ $((cpu % 2)) = 1 ]; then mode=busy; else mode=mixed; fi
		work "$cpu" $mode "$seconds" $(((cpu + 1) / 2)) &
	done
	wait
	for cpu in $others; do
		expect_totals "$cpu" 1
		expect_undisturbed
		worst=$(max "$worst" "$ERROR")
	done
	note "worst $worst ppm in $seconds s"
}

# machines: breaks long-accuracy-loads
# The long form runs where MPERF's rate is not the TSC's, so that nothing is rounded to that.
test_mperf_hz_at_each_load() {
	# Until the kernel has refined the TSC's rate.
	sleep 2
	worst=0
	for seed in $(seq "$(form 8 200)"); do
		model 0 seed "$seed" sweep_us $((seed % 2 * 1000))
		[ $((seed % 4)) -lt 2 ] || work 0 mixed 0.05 "$seed" &
		load
		expect_near mperf_hz "$(value mperf_hz)" "$(form 2700000000 1500000000)" 100
		expect_match probe "$(probe_row mperf measured)" ^taken
		worst=$(max "$worst" "$(ppm "$(value mperf_hz)" "$(form 2700000000 1500000000)")")
		unload
		wait
	done
	note "worst $worst ppm"
}

# machines: long-accuracy-host-time
# Here a wake takes as long as the host needs to run the CPU's thread again.
test_reset_at_each_slow_wake() {
	allow_busy_host
	load
	worst=0
	for seed in $SEEDS; do
		model 1 seed "$seed" sweep_us 5000 idle_reset 1
		work 1 mixed 6 "$seed" &
		sleep 1
		mark 1
		wait
		expect_totals 1 10000
		worst=$(max "$worst" "$ERROR")
	done
	note "mixed: worst $worst ppm"
}

# machines: breaks long-accuracy
test_any_clock() {
	load
	for mode in busy mixed; do
		for seed in $(form 1 "$SEEDS"); do
			work 1 $mode 99 "$seed" &
			for khz in $(form '50000 6500000' '50000 6500000 100000 400000 2700000'); do
				model 1 seed "$seed" core_khz "$khz"
				sleep 0.22
				clock_is "$khz" 0.3
			done
			kill $!
		done
	done
	expect_eq resets "$(value cpu1/resets) $(value cpu1/aperf_estimated)" "0 0"
	note "freq_khz within $CLOCK_ERROR ppm"
}

test_hidden_resets_every_10_ms() {
	side_by_side 2000 reset_us 10000
	clock_under reset_us 10000
}

test_hidden_resets_every_100_ms() {
	side_by_side 2000 reset_us 100000
	clock_under reset_us 100000
}

test_hidden_resets_every_second() { side_by_side 2000 reset_us 1000000 2; }

test_reset_at_each_wake() {
	side_by_side 10000 idle_reset 1
	clock_under idle_reset 1
}

test_reset_at_each_wake_of_short_bursts() {
	load
	worst=0
	for seed in $(form 1 "$SEEDS"); do
		model 1 seed "$seed" sweep_us 5000 idle_reset 1
		work 1 bursts 6 "$seed" &
		sleep 1
		mark 1
		wait
		expect_totals 1 10000
		worst=$(max "$worst" "$ERROR") declared=$((APERF_ESTIMATED * 1000000 / TRUE_APERF))
		expect_range "ppm declared" $declared 1 500000
	done
	note "worst $worst ppm, $declared ppm declared as estimated"
}

# seen_writes PER_SECOND HOW SECONDS: zap runs on CPU 0 with these, and writes CPU 1's counters.
seen_writes() {
	load
	for mode in busy mixed; do
		worst=0
		for seed in $(form 1 "$SEEDS"); do
			model 1 seed "$seed" sweep_us 5000
			mark 1
			work 1 $mode "$3" "$seed" &
			writes=$(taskset 1 zap 1 "$1" "$3" both "$2" "$seed")
			wait
			expect_totals 1 5
			expect_eq resets "$RESETS" "$writes"
			worst=$(max "$worst" "$ERROR")
		done
		note "$mode: worst $worst ppm, with about $writes writes;" \
			"$((APERF_ESTIMATED * 1000000 / TRUE_APERF)) ppm declared as estimated"
	done
}

# Once in minutes, a delay of up to 32 us in a write is taken for a halt.
# At mixed load, 5 s would not bear that.
test_writes_of_any_value_1000_times_a_second() { seen_writes 1000 any 20; }

# Each stretch then starts with small counts, and its halts look like a further reset.
test_writes_of_zero_10_times_a_second() { seen_writes 10 zero 5; }

# MPERF is zeroed, then APERF overflows at once. In an SMI just after, MPERF passes its old value.
test_overflows_amid_smis() {
	load
	model 1 smi_every_us 400
	mark 1
	work 1 busy 8 &
	writes=$(taskset 1 zap 1 1000 8 both overflow)
	wait
	expect_totals 1 20
	expect_eq resets "$RESETS" "$writes"
	note "$ERROR ppm"
}

# by_writer SECONDS START STOP PPM: as a hidden reset every 20 ms, by something that no hook sees
# coming. The totals are within PPM after 5 seconds, and within 0.2% after SECONDS.
by_writer() {
	load
	for mode in busy mixed; do
		worst=0 early=0
		for seed in $(form 1 "$SEEDS"); do
			model 1 seed "$seed" sweep_us 5000
			work 1 $mode $(($1 + 1)) "$seed" &
			$2
			sleep 1
			mark 1
			sleep 5
			expect_totals 1 "$4"
			early=$(max "$early" "$ERROR")
			wait
			expect_totals 1 2000
			# 50 pairs of writes a second; a sample may fall between the two.
			expect_range resets "$RESETS" $(($1 * 20)) $(($1 * 104))
			worst=$(max "$worst" "$ERROR")
			$3
		done
		note "$mode: worst $early ppm in 5 s, and $worst ppm in $1 s"
	done
}

start_ioctl() { taskset 1 zap 1 50 21 both ioctl "$seed" >/dev/null & }

# The delay between the two writes varies, and hides changes of clock. That error averages out slowly.
test_writes_by_ioctl() { by_writer 20 start_ioctl true 5000; }

test_writes_by_kernel_code() { by_writer 5 'insmod /work/meddler.ko act=write cpu=1 period_ms=20' 'rmmod meddler' 2000; }

# once COMMAND: COMMAND runs with the counters of CPU 1 at work, and one reset must follow.
once() {
	for mode in busy mixed; do
		worst=0 longest=0
		for seed in $(form '1 2' "$SEEDS"); do
			model 1 seed "$seed" sweep_us 5000
			load
			work 1 $mode 1 "$seed" &
			sleep 0.3
			$1
			wait
			compare 1
			expect_eq resets "$RESETS" 1
			# From nothing, just after a sample, to an interval and the timer's delay.
			expect_range "cycles estimated" "$MPERF_ESTIMATED" 1 $((120 * 2700000))
			# The clock may halve or double in the gap. One halt can outweigh a tiny one.
			for share in $(((APERF - TRUE_APERF) * 100 / (APERF_ESTIMATED + 100000))) \
				$(((MPERF - TRUE_MPERF) * 100 / (MPERF_ESTIMATED + 100000))); do
				expect_range "error, in % of what is declared" "${share#-}" 0 100
				worst=$(max "$worst" "${share#-}")
			done
			longest=$(max "$longest" $((MPERF_ESTIMATED / 2700000)))
			unload
		done
		note "$mode: worst error $worst% of what is declared; at most $longest ms estimated"
	done
}

# The write, which is seen, leaves the counters small; the reset soon after is hidden by their growth.
reset_that_the_values_hide() {
	set_param interval_ms 10
	zap 1 1000 0 both zero >/dev/null
	set_param interval_ms 100
	sleep 0.012
	mark 1
	sleep 0.02
	model 1 resets 1
}

test_one_reset_that_the_raw_values_hide() { once reset_that_the_values_hide; }

overflow_soon() {
	wrmsr -p 1 0xe8 -- $((-200000000 - seed * 40000000))
	mark 1
}

test_overflow() { once overflow_soon; }
