# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2153,SC2154 # observe sets the variables
# Each habit of the model shows in a guest. CPU 1's TSC and MPERF run at 2.7 GHz.

observe() { eval "$(stalls 1 "$@")"; }

# The TSC's time that MPERF did not count, in nanoseconds.
stopped_ns() { echo $(((TSC - MPERF) * 10 / 27)); }

# machines: small
test_halts_stop_both_counters() {
	model 1 halt_ns 8500 halt_every_us 2000
	observe spin 0.2 8.5
	expect_range "halts" "$HALTS" 85 115
	expect_range "gaps in time" "$GAPS" $((HALTS - 2)) 1000
	expect_near "time without counts" "$(stopped_ns)" $((HALTS * 8500)) 20000
	expect_near "APERF for MPERF" $((APERF * 27)) $((MPERF * 31)) 10
	expect_near "true count" "$TRUE_MPERF" "$MPERF" 50
}

test_each_change_of_clock_halts() {
	model 1 halt_ns 8500 sweep_us 1000
	observe spin 0.1 8.5
	expect_range "halts" "$HALTS" 85 115
	expect_near "time without counts" "$(stopped_ns)" $((HALTS * 8500)) 20000
}

test_smis_take_time_while_the_counters_run() {
	model 1 smi_ns 1000000 smi_every_us 20000
	observe spin 0.2 990
	expect_range "SMIs" "$SMIS" 7 14
	expect_range "gaps in time" "$GAPS" $((SMIS - 1)) "$SMIS"
	expect_near "MPERF" "$MPERF" "$TSC" 6000
	observe sleep 0.2
	expect_range "MPERF of a sleeping CPU" "$MPERF" $(((SMIS - 1) * 2700000)) $(((SMIS + 10) * 2700000))
}

test_steal_time_stops_the_counters_unless_they_are_the_hosts() {
	model 1 steal_ns 2000000 steal_every_us 10000
	observe spin 0.2 1990
	expect_range "time stolen" "$STOLEN_NS" 30000000 50000000
	expect_near "gaps in time" $((GAPS * 2000000)) "$STOLEN_NS" 70000
	expect_near "time without counts" "$(stopped_ns)" "$STOLEN_NS" 70000
	model 1 steal_counts 1
	observe spin 0.2 1990
	expect_near "the host's MPERF" "$MPERF" "$TSC" 11000
	expect_near "what the guest did not run" $(((MPERF - TRUE_MPERF) * 10 / 27)) "$STOLEN_NS" 70000
}

test_wakes_are_slow_and_not_counted() {
	local quick

	observe sleep 0.1
	quick=$LATE_NS
	model 1 wake_ns 2000000
	observe sleep 0.1
	expect_range "the wake's delay" $((LATE_NS - quick)) 950000 2050000
	expect_range "MPERF, against 8 delays of 1 ms or more" "$MPERF" 1 13000000
}

test_a_stuck_counter_stands_and_goes_on() {
	model 1 stuck 2
	observe spin 0.02 1000
	expect_eq "APERF" "$APERF" 0
	expect_near "true APERF" $((TRUE_APERF * 27)) $((MPERF * 31)) 1000
	model 1 stuck 1
	observe spin 0.02 1000
	expect_eq "MPERF" "$MPERF" 0
	expect_near "APERF" "$APERF" "$TRUE_APERF" 1000
}

test_the_tsc_can_be_written() {
	local before

	before=$(rdmsr -p 1 -u 0x10)
	model 1 tsc_offset -1000000000
	expect_range "the step" $(($(rdmsr -p 1 -u 0x10) - before)) -1000000000 -900000000
	wrmsr -p 1 0x10 "$before"
	expect_range "the TSC" $(($(rdmsr -p 1 -u 0x10) - before)) 0 100000000
	expect_range "its offset" "$(model 1 tsc_offset)" -200000000 -1
}

test_reads_cost_cycles() {
	local free

	model 1 core_khz 2700000
	observe read
	free=$READ_TSC
	model 1 read_cycles 1000 read_jitter 1000
	observe read
	expect_range "cycles for a read" $((READ_TSC - free)) 1300 1700
}

test_silicon_is_undone_by_restore() {
	model 1 silicon 1
	observe spin 0.1 8.5
	expect_range "halts" "$HALTS" 40 60
	model 1 restore 1
	observe spin 0.05 8.5
	expect_eq "halts" "$HALTS" 0
}

# The host can make any gap longer and any wake later, so these bounds are one-sided.
# machines: model-host-time
test_habits_show_in_host_time() {
	observe spin 0.5 8.5
	expect_range "halts" "$HALTS" 200 100000
	expect_range "time without counts" "$(stopped_ns)" 1000000 100000000000
	model 1 smi_ns 20000000 smi_every_us 100000
	observe spin 0.5 10000
	expect_range "gaps in time" "$GAPS" 1 1000
	model 1 restore 1 wake_ns 3000000
	observe sleep 0.3
	expect_range "the wake's delay" "$LATE_NS" 200000 100000000000
	model 1 read_cycles 1550000
	observe read
	expect_range "a read of 0.5 ms" "$READ_TSC" 1350000 100000000000
}
