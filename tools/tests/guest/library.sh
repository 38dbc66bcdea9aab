# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2154 # the variables that "region" prints
# libcpuclk in a guest. tools/tests/programs/with-library/region.c has the steps.
# programs: strace
# packages: strace
# shellcheck source=tools/tests/common/counting.sh
. "$TESTS/common/counting.sh"

# The rival goes along to the other CPU; the clock changes on the first.
shares_its_cpu() {
	rival 0
	from region "$1" cpu0 open begin work100 khz1200000 work100 "sh:taskset -p 2 $RIVAL >/dev/null" \
		cpu1 work100 sleep20 end
	expect_region 0
	expect_range "the rival had half of the time, in ms" $((elapsed_ns / 1000000)) 580 680
	note "$1: $(ppm "$cycles" "$own") ppm above the bare work"
}

# The true count is the CPU's, so the kernel's threads must run elsewhere, or wait.
matches_the_true_count() {
	stay_on_cpu0
	model 1 sweep_us 1000
	from region "$1" cpu1 open fifo50 truth begin burn900 end
	expect_near "cycles" "$cycles" "$true_cycles" 30
	note "$1: cycles off by $(ppm "$cycles" "$true_cycles") ppm"
}

belongs_to_one_thread() {
	from region "$1" cpu0 open begin work200 thread cpu1 open begin work300 end close join work200 end
	expect_burnt "the first thread" "$cycles" "$own"
	expect_burnt "the second" "$other_cycles" "$other_own"
	for other in thread fork; do
		from region "$1" cpu0 open begin "$other" begin end join work200 end close
		expect_eq "a handle in another $other" "$other_begin_error $other_error $other_cycles" "1 1 -1"
		expect_region 0
	done
	from region "$1" cpu0 open fork close open begin work200 end join
	expect_burnt "a child's own handle" "$other_cycles" "$other_own"
	from region "$1" open end
	expect_eq "an end without a begin" "$error $cycles" "22 -1"
}

reports_its_overhead() {
	from region "$1" cpu0 open cost
	expect_near "overhead against an empty region" "$overhead_cycles" "$empty_cycles" 100000
	expect_range "overhead in ns" "$overhead_ns" 1 "$instructions"
	note "$1: $instructions instructions for a pair"
}

# switched_off_is_an_error COMMAND...: but events that are off between regions do no harm.
switched_off_is_an_error() {
	for steps in "begin work10 disable work10 enable" "begin work10 disable work10" "disable begin work10 enable work10"; do
		# shellcheck disable=SC2086 # steps
		from "$@" cpu0 open $steps end
		expect_match "$steps" "$begin_error $error $cycles" '^(0 11|11 22) -1$'
	done
	from "$@" cpu0 open disable work10 enable begin work50 sleep1 work50 end
	expect_region 0
}

nests() {
	from region "$1" cpu0 open settle begin work100 nest open begin work100 sleep5 end close join work100 end
	expect_region 0
	expect_eq "the inner region" "$other_error $other_flags" "0 0"
	expect_burnt "its cycles" "$other_cycles" "$other_own"
	expect_burnt "its reference cycles" "$other_ref_cycles" "$other_own_ref"
}

# machines: tools
test_says_what_is_missing() {
	from region module open
	expect_refusal 19 'modprobe cpuclk'
	from region rdpmc open
	expect_refusal 95 'virtual PMU'
	expect_no_match "advice that would not help" "$(cat variables)" 'rdpmc to 1|without CPUCLK_RDPMC'
	load source=none
	from region module open
	expect_refusal 19 'has no counters here'
	from region module open4096
	expect_refusal 22 'unknown flag'
}

test_module_counts_a_region_that_shares_its_cpu() {
	load
	shares_its_cpu module
}

test_module_matches_the_true_count_of_a_moving_clock() {
	load
	matches_the_true_count module
}

test_module_takes_one_system_call_each() {
	load
	expect_eq "system calls" "$(system_calls module)" "ioctl ioctl"
}

test_module_counts_while_perf_is_switched_off() {
	load
	from region module cpu0 open settle begin work50 disable work50 enable end
	expect_region 0
}

test_module_without_task_files_counts_through_its_events() {
	load
	rival 0
	from without_task_files region module cpu0 open settle begin work100 end
	expect_region 0
	kill "$RIVAL"
	switched_off_is_an_error without_task_files region module
	paranoid 2
	from without_task_files as-nobody region module open
	expect_refusal 13 'perf_event_paranoid to 1'
	from without_task_files as-capable region module open
	expect_eq "CAP_PERFMON at 2" "$open_error" 0
	paranoid 3
	from without_task_files as-capable region module open
	expect_refusal 13 'perf_event_paranoid to 1'
}

test_module_regions_nest() {
	load
	nests module
}

test_sandbox_without_perf_is_named() {
	from strace -o trace -e inject=perf_event_open:error=ENOSYS region rdpmc open
	expect_match "the error and its fix" "$(cat variables)" '^# .*sandbox'
}

test_a_filter_that_kills_on_perf_costs_only_perf() {
	from without-perf region any open
	expect_refusal 19 modprobe
	expect_error "run" 'by perf: a sandbox' without-perf cpuclk run --method perf true
	expect_match "tsc" "$(without-perf cpuclk tsc --hz)" '^2[67][0-9]{8}$'
	load
	from without-perf region module cpu0 open settle begin work100 end
	expect_region 0
	expect_match "run, with the module" "$(without-perf cpuclk run --json true 2>&1)" '"method": "module", "complete": true'
}

test_a_program_can_measure_what_the_command_can() {
	for best in perf module; do
		from taskset 1 client command region module burn200 fork burn200 join
		expect_eq "a command" "$error $method $flags" "0 $best 0"
		expect_burnt "its cycles" "$cycles" $((401500 * 3900))
		expect_count "its clock" "$khz" 3900000
		from client command sh -c 'sleep 1 &'
		expect_eq "a survivor" "$error $flags" "0 $((0x40 | 0x80))"
		from taskset 2 client measure
		expect_eq "a CPU" "$error $method" "0 $best"
		expect_count "its clock" "$khz" 3100000
		rival 0
		from client process "$RIVAL" 100
		kill "$RIVAL"
		expect_count "a process" "$cycles" $((cpu_ns * 39 / 10))
		expect_range "its time" "$cpu_ns" 90000000 120000000
		[ $best = module ] || load
	done
}

test_machine_errors_give_the_cause_that_was_found() {
	paranoid 1
	from nobody client machine 2
	expect_match "by perf" "$(cat variables)" 'perf_event_paranoid is 1.*use sudo'
	load restrict=1
	from nobody client machine 0
	expect_match "by the module" "$(cat variables)" 'restrict=1'
	expect_no_match "advice that does not help" "$(cat variables)" 'CPUCLK_ANY|perf events'
}

test_module_handle_belongs_to_one_thread() {
	load
	expect_eq "a later thread in the same memory" "$(odd-threads small)" "0 0 0 0 1"
	belongs_to_one_thread module
}

test_module_reports_its_overhead() {
	load
	reports_its_overhead module
	expect_range "instructions for a pair" "$instructions" 500 2200
	expect_match "the example" "$(example)" '^[1-9][0-9]+ cycles, of which measuring took about [1-9]'
}

test_module_declares_estimates() {
	load
	model 0 reset_us 100000
	from region module cpu0 open truth begin work1000 end
	expect_region 1
	expect_range "estimated cycles" "$estimated_cycles" 1 "$cycles"
	expect_range "estimated reference cycles" "$estimated_ref_cycles" 1 "$ref_cycles"
	note "under resets: cycles off by $(ppm "$cycles" "$true_cycles") ppm"
}

test_module_counts_for_anyone_unless_restricted() {
	load
	paranoid 3
	for user in nobody contained; do
		from $user region module cpu0 open settle begin burn100 end
		expect_burnt "cycles for $user" "$cycles" 390000000
	done
	unload
	load restrict=1
	paranoid 1
	from nobody region module open
	expect_refusal 13 'restrict=1'
}

test_close_lets_the_module_go() {
	load
	from region module open "sh:! rmmod cpuclk 2>/dev/null" close "sh:rmmod cpuclk"
	expect "unloaded" [ ! -d /sys/module/cpuclk ]
}

test_unloading_ends_the_handle_of_an_ordinary_user() {
	load
	paranoid 3
	mkfifo -m 666 opened unloaded
	{ : <opened && rmmod cpuclk && : >unloaded; } &
	from nobody region module open begin "sh:: >opened; : <unloaded" end
	expect_eq "error" "$error $cycles" "19 -1"
}

# machines: counters
test_rdpmc_counts_a_region_that_shares_its_cpu() { shares_its_cpu rdpmc; }

test_rdpmc_matches_the_true_count_of_a_moving_clock() { matches_the_true_count rdpmc; }

test_rdpmc_takes_no_system_call() {
	expect_eq "system calls" "$(system_calls rdpmc)" ""
	expect_eq "the marks in the trace" "$(grep -c nanosleep trace)" 2
}

test_rdpmc_handle_belongs_to_one_thread() {
	belongs_to_one_thread rdpmc
	expect_eq "a later thread in the same memory" "$(odd-threads small)" "0 0 0 0 1"
}

test_rdpmc_regions_nest() { nests rdpmc; }

test_rdpmc_events_switched_off_are_an_error() { switched_off_is_an_error region rdpmc; }

# The general counters are loaded with 31 bits at a time.
test_rdpmc_counts_past_a_wrap() {
	for pause in "" sleep1; do
		from region rdpmc cpu0 open begin work600 $pause end
		expect_region 0
	done
}

# So many switches that some fall between reading a counter's number and reading the counter.
test_rdpmc_survives_preemption_at_any_point() {
	region rdpmc cpu0 fifo50 pester9000 &
	from region rdpmc cpu0 open sleep20 hammer60000
	expect_eq "errors" "$errors" 0
	expect_range "regions that were preempted" "$preempted" 500 60000
	expect_range "the shortest, of 400 instructions and the calls" "$least" 1560 2200
	tick=$(($(with_ticks 15600000) - 15600000))
	expect_range "the longest, with a switch and a tick" "$most" "$least" $((180000 + tick))
}

test_rdpmc_follows_paranoid() {
	paranoid 2
	from nobody region rdpmc cpu0 open begin burn500 end
	expect_eq "user mode only" "$flags" 4
	expect_burnt "cycles" "$cycles" 1950000000
	paranoid 3
	from nobody region rdpmc open
	expect_refusal 13 'perf_event_paranoid'
}

test_rdpmc_switched_off_is_an_error() {
	kernel_setting /sys/bus/event_source/devices/cpu/rdpmc 0
	from region rdpmc open
	expect_refusal 95 'rdpmc to 1'
}

test_rdpmc_does_without_a_held_or_dead_reference_counter() {
	from hold-counters 0x300 1 region rdpmc cpu0 open begin work100 end
	expect_region 2
	from dead_counters 1 region rdpmc open begin work100 sleep1 end
	expect_region 2
}

test_rdpmc_without_a_working_counter_is_an_error() {
	from hold-counters 0xc4 4 region rdpmc open
	expect_refusal 16 'others hold'
	from dead_counters 2 region rdpmc open
	expect_refusal 95 'no hardware cycle counter'
}

test_rdpmc_region_that_lost_its_counter_is_an_error() {
	hold='hold-counters 0xc4 4 sleep 0.05 & sleep 0.02'
	from region rdpmc cpu0 open begin "sh:$hold" work100 end
	expect_eq "error" "$error $cycles" "11 -1"
	from region rdpmc cpu0 open begin "sh:$hold" work300 begin work100 end
	expect_region 0
}

# machines: counters two-kinds
test_rdpmc_pair_takes_under_150_instructions() {
	for cpu in 0 1; do
		from region rdpmc cpu0 open cpu$cpu cost
		expect_range "on CPU $cpu, with the caller's loop" "$instructions" 50 149
	done
	reports_its_overhead rdpmc
}

# machines: two-kinds
test_rdpmc_counts_on_either_kind_of_core() {
	for move in "cpu0 open cpu1" "cpu1 open begin cpu0 end"; do
		# shellcheck disable=SC2086 # steps
		from region rdpmc $move begin work200 sleep5 work200 end
		expect_region 0
	done
}

test_rdpmc_move_to_another_kind_is_an_error() {
	need_two_pmus
	for back in cpu0 cpu1; do
		from region rdpmc cpu0 open begin work10 cpu1 work10 $back end
		expect_eq "ending on $back" "$error $cycles" "11 -1"
	done
}

# machines: amd-counters
# This kernel also distrusts the TSC, so perf's page cannot tell the time.
test_rdpmc_gives_cycles_without_reference_cycles() {
	for move in "" cpu1; do
		from region rdpmc cpu0 open begin work100 $move work100 end
		expect_region 2
	done
}
