# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# source=pmu, with the NMI watchdog holding a counter.
# programs: perf
# packages: linux-perf

# machines: pmu
test_counts_beside_the_watchdog_and_a_rival() {
	stay_on_cpu0
	expect_eq watchdog "$(cat /proc/sys/kernel/nmi_watchdog)" 1
	load source=pmu
	expect_eq source "$(value source)" pmu
	model 1 reset_us 50000
	mark 1
	perf stat -x, -o counts -C 1 -e cycles,cpuclk/aperf/ work 1 mixed 2
	expect_totals 1 10
	note "within $ERROR ppm"
	expect_eq estimated "$APERF_ESTIMATED $MPERF_ESTIMATED" "0 0"
	expect_range "resets of the MSRs are still counted" "$RESETS" 5 60
	expect_near clock "$(value cpu1/freq_khz)" 3100000 1000
	expect_near "the rival's cycles" "$(awk -F, '$3 == "cycles" { print $1 }' counts)" "$TRUE_APERF" 50000
	expect_near "the module's event" "$(awk -F, '$3 == "cpuclk/aperf/" { print $1 }' counts)" "$TRUE_APERF" 50000
}

test_survives_hotplug_and_suspend() {
	allow_warning 'ACPI|TSC|clocksource|PM:'
	load source=pmu
	nobody monitor /proc/cpuclk/stat 0 1.5 20000 >seen &
	set_online 2 0
	set_online 2 1
	suspend_to_ram
	expect_range "the boot CPU's time without counters is declared" "$(value cpu0/mperf_estimated)" 1000 2700000000
	for cpu in 0 2; do
		mark $cpu
		work $cpu busy 0.5
		expect_totals $cpu 100
		expect_near clock "$(value cpu$cpu/freq_khz)" "$(model $cpu core_khz)" 1000
		expect_eq resets "$(value cpu$cpu/resets)" 0
	done
	expect "no total fell or leapt" wait $!
}

test_lost_counter_is_reported_and_taken_back() {
	allow_warning 'CPU 1 lost a counter'
	hold-event hog 2 &
	sleep 0.1
	load source=pmu
	work 1 busy 20 &
	mark 1
	sleep 3.5
	expect_eq state "$(value cpu1/state)" unsupported
	expect_error aperf 'No data available' value cpu1/aperf
	expect_match log "$(dmesg)" 'CPU 1 lost a counter'
	sleep 2.5
	expect_eq "state afterwards" "$(value cpu1/state)" running
	expect_totals 1 1000
	expect_range "seconds estimated" $((MPERF_ESTIMATED / 2700000000)) 1 4
	expect_eq resets "$RESETS" 0
}

test_cycles_that_rotation_hides_are_declared() {
	stay_on_cpu0
	load source=pmu
	work 1 busy 9 &
	sleep 0.2
	mark 1
	perf stat -o /dev/null -C 1 -e "r$(seq -s ,r 101 112)" sleep 1
	expect_totals 1 100
	note "within $ERROR ppm; $((APERF_ESTIMATED * 100 / APERF))% estimated"
	expect_range "declared" "$APERF_ESTIMATED" $((APERF / 400)) $((APERF / 2))
	expect_eq resets "$RESETS" 0
	expect_near clock "$(value cpu1/freq_khz)" 3100000 1000
	mark 1
	sleep 0.2
	expect_totals 1 100
	expect_undisturbed
}

# machines: small
test_unloading_waits_for_the_attempt_to_take_a_counter_back() {
	allow_warning 'CPU 1 lost a counter'
	hold-event hog 0.5 &
	sleep 0.1
	load source=pmu
	work 1 busy 9 &
	insmod /work/saboteur.ko nth=1
	for _ in $(seq 50); do
		[ "$(cat /sys/module/saboteur/parameters/nth)" != 0 ] || break
		sleep 0.1
	done
	expect_eq "held up" "$(cat /sys/module/saboteur/parameters/victim)" perf_event_enable
	unload
	expect_no_match log "$(dmesg)" 'released while in use'
}
