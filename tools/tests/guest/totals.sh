# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# The totals, the clock and the state while nobody disturbs the counters.
# programs: dash bash
# packages: dash

# machines: tools
test_match_the_truth_on_every_cpu() {
	load
	expect_eq source "$(value source)" msr
	for cpu in $CPUS; do mark "$cpu"; done
	work 0 mixed 3 1 &
	work 1 busy 3 &
	work 2 mixed 3 2 &
	work 3 bursts 3 &
	wait
	worst=0 worst_khz=0
	for cpu in $CPUS; do
		expect_totals "$cpu" 1
		expect_undisturbed
		khz=$(nobody cat "$SYS/cpu$cpu/freq_khz")
		expect_near "cpu$cpu freq_khz" "$khz" "$(model "$cpu" core_khz)" 1000
		worst=$(max "$worst" "$ERROR") worst_khz=$(max "$worst_khz" "$(ppm "$khz" "$(model "$cpu" core_khz)")")
	done
	note "totals within $worst ppm, freq_khz within $worst_khz ppm"
}

test_start_at_zero_and_count_time() {
	load
	expect_range "aperf at load" "$(value cpu3/aperf)" 0 100000000
	read -r time1 tsc1 _ <"$SYS/cpu3/sample"
	expect_range "tsc at load" "$tsc1" 0 1000000000
	sleep 1
	read -r time2 tsc2 _ <"$SYS/cpu3/sample"
	expect_near "TSC ticks" $((tsc2 - tsc1)) $(((time2 - time1) * 27 / 10)) 100
	expect_range "ms since time_ns" $((($(awk '/^now at/ { print $3 }' /proc/timer_list) - time2) / 1000000)) 0 100
	expect_eq "a CPU's tsc_hz" "$(value cpu3/tsc_hz)" "$(value tsc_hz)"
	expect_eq core_type "$(value cpu3/core_type)" uniform
}

test_new_clock_shows_within_two_intervals() {
	load
	work 1 busy 9 &
	sleep 0.3
	for khz in 1200000 3500000 2000000 900000; do
		model 1 core_khz $khz
		sleep 0.2
		expect_near freq_khz "$(column freq_khz 1)" $khz 1000
		sleep 0.02
	done
}

test_running_cpu_is_at_most_an_interval_old() {
	load interval_ms=200
	work 1 busy 9 &
	sleep 0.5
	nobody monitor /proc/cpuclk/stat 1 2 5000 >seen
	read -r _ samples _ _ age_ms <seen
	expect_range "samples in 2 s" "$samples" 10 12
	expect_range "oldest sample, ms" "$age_ms" 150 210
	set_param interval_ms 20
	nobody monitor /proc/cpuclk/stat 1 1 2000 >seen
	read -r _ samples _ _ age_ms <seen
	expect_range "samples in 1 s" "$samples" 48 53
	expect_range "oldest sample, ms" "$age_ms" 10 30
}

test_bursts_that_miss_every_tick_are_sampled() {
	stay_on_cpu0
	load
	work 2 beat 3
	published=$(column mperf 2)
	expect_range "ms of work not published" $((($(value cpu2/mperf) - published) / 2700000)) 0 4
	expect_near freq_khz "$(column freq_khz 2)" 2200000 1000
}

test_idle_cpu_is_not_woken() {
	stay_on_cpu0
	sleep 1
	wakes=$(model 3 wakes) && sleep 5 && without=$(($(model 3 wakes) - wakes))
	load interval_ms=10
	sleep 1
	wakes=$(model 3 wakes) && sleep 5 && with=$(($(model 3 wakes) - wakes))
	note "wakes in 5 s: $without without the module, $with with 500 intervals"
	# The kernel's own wakes vary from 2 to 45.
	expect_range wakes "$with" 0 $((without + 50))
}

test_sleeping_cpu_keeps_its_measured_clock() {
	let_cpus_sleep
	load
	work 3 busy 0.15
	# Read by the shell itself: starting a program gives the kernel work on other CPUs.
	# Twice, as its periodic work may just have run there.
	# shellcheck disable=SC2016 # for the inner shell
	expect_match "state for anyone" \
		"$(nobody sh -c 'for s in 1 0.4; do sleep $s; read state <$0; echo $state; done' "$SYS/cpu3/state")" '^idle$'
	expect_near "clock for anyone" "$(nobody cat "$SYS/cpu3/freq_khz")" 800000 1000
	sleep 1
	read -r first <"$SYS/cpu3/state"
	sleep 0.4
	read -r second <"$SYS/cpu3/state"
	expect_match state "$first $second" idle
	expect_near clock "$(value cpu3/freq_khz)" 800000 1000
	work 3 busy 9 &
	sleep 0.03
	expect_eq "state at work" "$(value cpu3/state)" running
	sleep 0.2
	expect_eq "state at work, for anyone" "$(column state 3)" running
}

test_fast_reader_changes_nobody_s_window() {
	load interval_ms=1000
	work 1 busy 9 &
	model 1 sweep_us 5000
	# The first window has only a part of a second of this.
	sleep 2.1
	monitor /proc/cpuclk/now 1 2 2000 >seen
	read -r reads samples low high _ <seen
	expect_eq "new samples" "$samples" "$reads"
	# The clock jumps between 1550 and 3100 MHz; over a second its mean is near 2325.
	expect_range "lowest clock" "$low" 2200000 2450000
	expect_range "highest clock" "$high" 2200000 2450000
}

test_small_reads_get_one_snapshot() {
	load
	work 1 busy 9 &
	# shellcheck disable=SC2016 # for the inner shell
	nobody dash -c 'for i in 1 2 3; do read t tsc a m <$0; echo $t $tsc $a $m; done' "$SYS/cpu1/sample" >samples
	# Each of root's reads at offset 0 takes a new sample, and dash reads a byte at a time.
	# shellcheck disable=SC2016
	dash -c 'for i in 1 2 3; do read t tsc a m <$0; echo $t $tsc $a $m; done' "$SYS/cpu1/sample" >>samples
	expect_eq "samples of four numbers" "$(grep -cE '^([0-9]+ ){3}[0-9]+$' samples)" 6
	for shell in dash bash; do
		# shellcheck disable=SC2016
		$shell -c 'while read -r _ _ t _; do echo $t; sleep 0.05; done </proc/cpuclk/now' | sed 1d >stamps
		expect_eq "rows" "$(wc -l <stamps)" 4
		expect_range "$shell: spread of time_ns" $(($(sort -n stamps | tail -n 1) - $(sort -n stamps | head -n 1))) 0 2000000
	done
	expect_eq header "$(head -n 1 /proc/cpuclk/stat)" \
		"cpu state time_ns tsc aperf mperf freq_khz resets aperf_estimated mperf_estimated"
	expect_eq "well-formed rows" "$(grep -cE '^[0-3] [a-z]+( [0-9]+){4} ([0-9]+|-) 0 0 0$' /proc/cpuclk/stat)" 4
}

# Linux 6.1 reports the end of idle with interrupts on. A sample from one would count idle time that
# the hook then takes back, and soon after a write the next sample would find a reset.
test_no_sample_falls_within_the_timing_of_an_idle_period() {
	load
	model 1 reset_us 20000
	trace_function cpuclk:leave_idle
	: >"$TRACING/trace"
	work 1 mixed 0.3
	echo 0 >"$TRACING/events/kprobes/traced/enable"
	expect_range "calls" "$(grep -c 'traced:' "$TRACING/trace")" 10 100000
	expect_eq "calls with interrupts on" "$(grep 'traced:' "$TRACING/trace" | grep -cv '\] d')" 0
}

# undisturbed_by COMMAND...: the kernel's view of idle time is off, and that is no reset.
undisturbed_by() {
	load
	mark 1
	"$@"
	work 1 mixed 2
	sleep 1
	expect_totals 1 1
	expect_undisturbed
	expect_near freq_khz "$(nobody cat "$SYS/cpu1/freq_khz")" "$(model 1 core_khz)" 1000
	note "within $ERROR ppm"
}

test_iowait_is_no_reset() { undisturbed_by insmod /work/meddler.ko act=iowait cpu=1 period_ms=30; }

test_halting_while_busy_is_no_reset() { undisturbed_by insmod /work/meddler.ko act=halt cpu=1; }

# machines: idle-poll nohz-off
test_other_ways_to_idle_are_no_reset() { undisturbed_by true; }

test_other_ways_to_idle_survive_a_reset() {
	load
	work 1 mixed 3 &
	sleep 1
	mark 1
	sleep 0.55
	model 1 resets 1
	wait
	expect_totals 1 2000
	expect_eq resets "$RESETS" 1
}

# Others date a sleeping CPU's samples meanwhile, so its next one brings that time from before them.
# machines: small
test_a_long_smi_in_a_sleep_is_counted_late_but_once() {
	stay_on_cpu0
	load interval_ms=10
	mark 2
	model 2 smi_ns 150000000 smi_every_us 400000
	nobody monitor /proc/cpuclk/stat 2 3 5000 >strict 2>&1 &
	nobody monitor /proc/cpuclk/stat 2 3 5000 200 >seen &
	for _ in 1 2 3 4 5 6; do work 2 busy 0.02 && sleep 0.4; done
	expect "no leap beyond the SMI" wait $!
	wait
	expect_match "without that allowance" "$(cat strict)" 'a leap'
	model 2 smi_ns 0
	expect_totals 2 10
	expect_undisturbed
}
