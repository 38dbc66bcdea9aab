# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2154 # the variables that "region" and "multiply" print
# libcpuclk for benchmarks, in a guest: any method, details, named events and cpuclk_bench().
# On the model an instruction takes a nanosecond, and the event with the code N counts N/256 of
# each cycle: instructions are 0xc0, branches 0xc4 and branch misses 0xc5.
# programs: strace
# packages: strace
# shellcheck source=tools/tests/common/counting.sh
. "$TESTS/common/counting.sh"
DETAILS=8

# expect_multiplications METHOD KHZ: the variables from "multiply", within 1%.
expect_multiplications() {
	expect_eq "error and method" "$error $method" "0 $1"
	expect_near "cycles, of $low to $high" "$cycles" $(($2 / 1000)) 10000
	expect_near "their median" "$median" $(($2 / 1000)) 10000
	expect_range "its interval" "$cycles" "$low" "$high"
	expect_near "nanoseconds" "$ns" 1000 10000
	note "$1: $cycles cycles ($low to $high) for $(($2 / 1000)), in $took_ms ms"
}

# machines: tools
test_any_takes_the_best_method() {
	from region any cpu0 open settle begin work100 sleep1 end
	expect_region 0
	expect_eq "by the msr PMU" "$method" 2
	from region any cpu0 open "sh:model 0 reset_us 10000" begin work50 end "sh:model 0 reset_us 0"
	expect_eq "across resets" "$error $cycles" "11 -1"
	from nobody region any open
	expect_refusal 19 modprobe
	load
	from region any cpu0 open settle begin work100 end
	expect_region 0
	expect_eq "by the module" "$method" 1
	from region module open begin end
	expect_eq "the fields that were reserved, unasked" "$method $ref_step" "0 0"
	from region any open1
	expect_refusal 22 flag
}

test_details_tell_of_migration_and_preemption() {
	load
	stay_on_cpu0
	# The kernel's stopper thread and its server for starved tasks preempt even this one, now and then.
	preemptions=1
	until [ "$preemptions" = 0 ]; do from region module cpu1 fifo50 open$DETAILS witness begin work5 sleep1 end; done
	expect_eq "undisturbed" "$error $flags $method $ref_step" "0 0 1 1"
	from region module cpu0 open$DETAILS begin cpu1 end
	expect_eq "migrated" $((flags & 8)) 8
	rival 0
	from region module cpu0 open$DETAILS settle begin work300 end
	expect_region 16
}

test_bench_is_right_at_two_clocks() {
	from taskset 1 multiply 1 0
	expect_multiplications perf 3900000
	from multiply 1 3
	expect_match "timed, under emulation" "$(cat variables)" '^error=62 .*emulator'
	from multiply 1 0 instructions
	expect_match "events" "$(cat variables)" '^error=95 .*virtual PMU'
	load
	from taskset 8 multiply 1 0
	expect_multiplications module 800000
	expect_eq "instructions per cycle, with no PMU" "$ipc" 0.0000
	rival 0
	from taskset 1 multiply 1 0
	expect_multiplications module 3900000
}

# A call of "seldom" also counts, and so takes some five instructions more than its additions.
test_the_mean_has_the_rare_calls() {
	load
	rival 0
	from taskset 1 bench-cases seldom
	expect_near "the mean" "$mean" $((410 * 39 / 10)) 20000
	expect_near "the median" "$median" $((107 * 39 / 10)) 30000
	expect_eq flags "$flags" $((0x800))
}

# machines: coarse-counters
test_details_give_the_step_of_the_reference_count() {
	load
	from region module open$DETAILS begin end
	expect_eq "step" "$ref_step" 1024
}

# machines: counters
EVENTS="events: Instructions,branch_misses, r81 cpu/event=0x42,umask=1/"

# expect_events: those of $EVENTS. The cycles also have the loading of their counters at each switch.
expect_events() {
	expect_eq "error and flags" "$error $flags" "0 0"
	expect_near "cycles" "$cycles" "$own" 20000
	expect_burnt "instructions" "$event_a" $((own * 0xc0 / 256))
	expect_burnt "branch misses" "$event_b" $((own * 0xc5 / 256))
	expect_burnt "a raw code" "$event_c" $((own * 0x81 / 256))
	expect_burnt "terms" "$event_d" $((own * 0x42 / 256))
}

test_regions_count_named_events() {
	kernel_setting /proc/sys/kernel/nmi_watchdog 0
	rival 0
	from region rdpmc "$EVENTS" cpu0 open begin work100 end
	expect_events
	expect_eq "system calls" "$(system_calls rdpmc "$EVENTS")" ""
	load
	from region module "$EVENTS" cpu0 open begin work100 end
	expect_events
	from region module "$EVENTS" cpu0 open begin disable work10 enable end
	expect_eq "switched off" "$error" 11
	unload
	kernel_setting /sys/bus/event_source/devices/cpu/rdpmc 0
	from region any "$EVENTS" cpu0 open begin work100 end
	expect_events
}

test_regions_refuse_events_that_cannot_be_counted() {
	for events in instrucions "" stalled-cycles-backend r81x cpu/event=0x1000/; do
		from region any "events:$events" open
		expect_refusal 2 'unknown, or this processor lacks'
	done
	for count in 5 33; do
		from region any "events:$(seq -s,r 11 $((10 + count)) | sed 's/^/r/')" open
		expect_refusal 7 'more events than free counters'
	done
}

test_bench_counts_events_in_the_fewest_passes() {
	for best in perf module; do
		from taskset 1 multiply 1 0 r81,r82,r83,r84,r85,r86,r87,instructions
		expect_multiplications $best 3900000
		expect_eq "passes" "$passes" 2
		# shellcheck disable=SC2086 # a list
		set -- $events
		for code in 81 82 83 84 85 86 87 c0; do
			expect_near "event $code" "$1" $((3900 * 0x$code / 256)) 10000
			shift
		done
		from taskset 1 multiply 1 0
		expect_near "instructions per cycle" "$ipc" 0.75 10000
		[ $best = module ] || load
	done
}

# machines: two-kinds
test_region_counts_events_on_one_kind_of_core() {
	need_two_pmus
	load
	from region module events:branches,cpu_core/r81/,cpu_atom/r82/ open cpu1 begin work100 end
	expect_burnt "a generic event" "$event_a" $((own * 0xc4 / 256))
	expect_eq "an event of the other kind" "$event_b" 0
	expect_burnt "an event of this kind" "$event_c" $((own * 0x82 / 256))
	from region module events:branches open cpu1 begin work10 cpu0 end
	expect_eq "on both kinds" "$error" 11
}
