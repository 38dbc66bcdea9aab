# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# The error of the totals under each kind of break: 5 seconds of a clock that jumps every 5 ms,
# at full load and with mixed work and sleep, worst of five seeds.
SEEDS='1 2 3 4 5'

# side_by_side PPM CONTROL VALUE [SECONDS]: one seed on each of five CPUs. The comparison
# begins after SECONDS, 1 by default, when the resets have gone on for about a second.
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
		[ "$mode $2" = "busy idle_reset" ] || expect_range "ppm declared" $declared 1 500000
		note "$mode: worst $worst ppm, $declared ppm declared as estimated"
	done
}

# clock_under PPM CONTROL VALUE: with a steady clock, no reading of it is ever off.
clock_under() {
	model 1 sweep_us 0 "$2" "$3"
	work 1 mixed 2 &
	sleep 0.3
	monitor /proc/cpuclk/stat 1 1.5 50000 >seen
	read -r _ _ low high _ <seen
	expect_near "lowest freq_khz" "$low" 3900000 "$1"
	expect_near "highest freq_khz" "$high" 3900000 "$1"
	note "freq_khz within $(max "$(ppm "$low" 3900000)" "$(ppm "$high" 3900000)") ppm"
}

# machines: breaks
test_hidden_resets_every_10_ms() {
	side_by_side 2000 reset_us 10000
	clock_under 10000 reset_us 10000
}

test_hidden_resets_every_100_ms() {
	side_by_side 2000 reset_us 100000
	clock_under 10000 reset_us 100000
}

test_hidden_resets_every_second() { side_by_side 2000 reset_us 1000000 2; }

test_reset_at_each_wake() {
	side_by_side 50000 idle_reset 1
	clock_under 20000 idle_reset 1
}

# one_by_one PPM WRITER...: WRITER, which gets the seed, runs on CPU 0 and breaks CPU 1's counters.
one_by_one() {
	bound=$1
	shift
	load
	for mode in busy mixed; do
		worst=0
		for seed in $SEEDS; do
			model 1 seed "$seed" sweep_us 5000
			mark 1
			work 1 $mode 5 "$seed" &
			writes=$(taskset 1 "$@" "$seed")
			wait
			expect_totals 1 "$bound"
			expect_eq resets "$RESETS" "$writes"
			worst=$(max "$worst" "$ERROR")
		done
		note "$mode: worst $worst ppm, with about $writes writes"
	done
}

test_writes_of_any_value_1000_times_a_second() { one_by_one 20 zap 1 1000 5 both any; }

# by_writer START STOP: as a hidden reset every 20 ms, by something that no hook sees coming.
by_writer() {
	load
	for mode in busy mixed; do
		worst=0
		for seed in $SEEDS; do
			model 1 seed "$seed" sweep_us 5000
			work 1 $mode 6 "$seed" &
			$1
			sleep 1
			mark 1
			wait
			expect_totals 1 2000
			# 250 pairs of writes; a sample may fall between the two.
			expect_range resets "$RESETS" 100 520
			worst=$(max "$worst" "$ERROR")
			$2
		done
		note "$mode: worst $worst ppm"
	done
}

start_ioctl() { taskset 1 zap 1 50 6 both ioctl "$seed" >/dev/null & }

test_writes_by_ioctl() { by_writer start_ioctl true; }

test_writes_by_kernel_code() { by_writer 'insmod /work/meddler.ko act=write cpu=1 period_ms=20' 'rmmod meddler'; }

# once BREAK: BREAK runs with the counters of CPU 1 at work, and one reset must follow.
once() {
	for mode in busy mixed; do
		worst=0 longest=0
		for seed in $SEEDS; do
			model 1 seed "$seed" sweep_us 5000
			load
			work 1 $mode 1 "$seed" &
			sleep 0.3
			$1
			wait
			compare 1
			expect_eq resets "$RESETS" 1
			expect_range "ms estimated" $((MPERF_ESTIMATED / 2700000)) 1 100
			for share in $(((APERF - TRUE_APERF) * 100 / APERF_ESTIMATED)) $(((MPERF - TRUE_MPERF) * 100 / MPERF_ESTIMATED)); do
				expect_range "error, in % of what is declared" "${share#-}" 0 49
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
