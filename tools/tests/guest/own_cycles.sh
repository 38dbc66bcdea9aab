# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016 # the inner shells expand their own words
# /proc/cpuclk/thread and tree. A task's true cycles are its CPU time times the model's clock.

# counts COMMAND...: sets the variables below from what "task-counts work" or "read" prints.
counts() {
	"$@" >counts
	read -r CYCLES REFERENCE ESTIMATED _ STOPPED TRUE CPU_NS <counts
}

# expect_true_cycles PPM
expect_true_cycles() {
	expect_near cycles "$CYCLES" "$TRUE" "$1"
	note "within $(ppm "$CYCLES" "$TRUE") ppm"
}

# machines: base small
test_ordinary_thread_is_counted_beside_a_rival_and_across_cpus() {
	load
	paranoid 3
	work 1 busy 9 &
	counts nobody task-counts work thread 0.15 1:3100000 2:2200000 3:800000 1:3100000
	expect_true_cycles 1000
	expect_near "reference cycles" "$REFERENCE" $((CPU_NS * 27 / 10)) 2000
	expect_eq "estimated and stopped" "$ESTIMATED $STOPPED" "0 0"
	expect_match probe "$(probe_row tasks threads)" '^taken'
}

# machines: base
test_tree_is_counted_beside_a_rival() {
	load
	work 1 busy 9 &
	counts nobody task-counts family 0.05 1:3100000
	expect_true_cycles 1000
}

# Each lower bound is the work asked for. Starting the programs comes on top.
test_trees_nest_and_count_the_living_and_the_ended() {
	load
	work 1 busy 9 &
	exec 3</proc/cpuclk/tree 4</proc/cpuclk/thread
	taskset 2 task-counts forks 10 0.01
	exec 5</proc/cpuclk/tree
	taskset 4 task-counts threads 5 0.02
	counts task-counts read 5
	expect_range "the inner tree" "$CYCLES" 220000000 330000000
	inner=$CYCLES
	exec 5<&-
	counts task-counts read 3
	expect_range "the outer tree besides" $((CYCLES - inner)) 310000000 440000000
	before=$CYCLES
	# An orphan that is still running, and has not left its CPU, when it is read.
	(work 3 busy 9 &)
	sleep 0.5
	counts task-counts read 3
	expect_range "a running orphan" $((CYCLES - before)) 350000000 600000000
	counts task-counts read 4
	expect_range "the shell's own thread, read by its child" "$CYCLES" 100000 80000000
	expect_match "from a shell" "$(cat <&3 | xargs)" '^aperf mperf aperf_estimated mperf_estimated stopped unread [0-9]+ [0-9]+ 0 0 0 0$'
}

test_counting_stops_at_a_setuid_program() {
	load
	cp /opt/bin/task-counts setuid && chmod 4755 setuid
	cp /opt/bin/task-counts unreadable && chmod 711 unreadable
	for program in setuid unreadable; do
		counts nobody sh -c 'exec 3</proc/cpuclk/tree; ./$0 forks 2 0.05; task-counts read 3' $program
		expect_range "cycles with $program" "$CYCLES" 1 80000000
		expect_eq stopped "$STOPPED" 1
	done
	counts nobody sh -c 'exec 3</proc/cpuclk/thread; exec ./setuid threads 1 0 task-counts read 3'
	expect_eq "a thread that stopped" "$STOPPED" 1
	counts nobody sh -c 'exec 3</proc/cpuclk/tree; taskset 2 task-counts forks 2 0.05; task-counts read 3'
	expect_range "an ordinary program" "$CYCLES" 310000000 400000000
	expect_eq stopped "$STOPPED" 0
}

test_unloading_ends_open_counters() {
	load tasks=1
	exec 3</proc/cpuclk/tree 4</proc/cpuclk/thread 5</proc/cpuclk/cgroups
	work 1 mixed 9 &
	sleep 0.05
	unload
	for fd in 3 4; do expect_error "an open counter" 'Input/output error' task-counts read $fd; done
	load
	counts task-counts work tree 0.3 2:2200000
	expect_true_cycles 1000
}

test_resets_keep_a_thread_s_count() {
	load
	model 1 silicon 1 halt_every_us 0 smi_every_us 0
	work 1 busy 9 &
	taskset 1 zap 1 50 9 both zero >/dev/null &
	counts nobody task-counts work thread 0.5 1:3100000
	expect_true_cycles 1000
	expect_range "estimated under writes" "$ESTIMATED" 0 $((CYCLES / 100))
	kill $!
	model 1 reset_us 20000
	counts nobody task-counts work tree 0.5 1:3100000
	expect_true_cycles 10000
	expect_range "estimated under hidden resets" "$ESTIMATED" 1000 $((CYCLES / 4))
}

# The model's true count of the CPU is the judge here, since the clock sweeps and halts.
test_two_rivals_add_up_to_their_cpu() {
	stay_on_cpu0
	load
	model 1 silicon 1 sweep_us 5000
	counts task-counts rivals 0.3 1
	expect_true_cycles 1000
}

test_count_goes_on_across_hotplug_and_suspend() {
	allow_warning 'ACPI|TSC|clocksource|PM:'
	load
	for cpu in $CPUS; do model "$cpu" core_khz 3000000; done
	task-counts work thread 1 2:3000000 >result &
	sleep 0.2
	set_online 2 0
	set_online 2 1
	suspend_to_ram
	wait $!
	counts cat result
	expect_true_cycles 1000
}

test_passed_descriptor_shows_only_its_opener() {
	load
	nobody sh -c 'exec 3</proc/cpuclk/thread
		task-counts work thread 0.1 1:0 >/dev/null
		(sleep 0.1; task-counts read 3; task-counts threads 1 0.1 task-counts read 3) &' | cat >twice
	counts head -n 1 twice
	expect_range "the opener, which has ended" "$CYCLES" 1 100000000
	expect_eq "after the holder's work" "$(tail -n 1 twice)" "$(head -n 1 twice)"
}

test_limits_refuse_and_recover() {
	load
	# shellcheck disable=SC3045 # BusyBox has it
	ulimit -n 4200
	# One process holds all that it may, and another of the same user gets as many.
	nobody task-counts exhaust thread sleep 9 >first &
	until [ -s first ]; do sleep 0.1; done
	expect_match "the first" "$(cat first)" '^419[0-7] EMFILE reopened$'
	expect_eq "the second" "$(nobody task-counts exhaust thread)" "$(cat first)"
	expect_eq trees "$(nobody task-counts exhaust tree)" "32 EMFILE reopened"
	unload
	load restrict=1
	for file in thread tree; do expect_error $file 'Permission denied' nobody cat /proc/cpuclk/$file; done
	unload
	load source=none
	expect_error "without counters" 'No data available' cat /proc/cpuclk/thread
}

# machines: base long-tasks-scale
test_throttled_close_holds_up_nobody() {
	threads=4000 seconds=1 group=/sys/fs/cgroup/throttled
	[ "$MACHINE" = base ] || threads=40000 seconds=5
	kernel_setting /proc/sys/kernel/threads-max 200000
	kernel_setting /proc/sys/kernel/pid_max 200000
	echo +cpu >${group%/*}/cgroup.subtree_control
	RESTORE="killall -9 task-counts; wait; rmdir $group; echo -cpu >${group%/*}/cgroup.subtree_control; $RESTORE"
	# shellcheck disable=SC3045 # BusyBox has it
	ulimit -u 200000
	stay_on_cpu0
	load
	mkdir $group
	mkfifo -m 666 ready go
	sh -c 'echo $$ >$0/cgroup.procs && exec taskset 2 as-nobody task-counts nest $1 go' $group $threads >ready &
	expect_eq herd "$(head -n 1 ready)" ready
	echo 1000 100000 >$group/cpu.max
	: >go
	longest=$(nobody task-counts opens $seconds)
	expect_range "times that the closer was throttled" "$(sed -n 's/^nr_throttled //p' $group/cpu.stat)" 2 1000
	echo max >$group/cpu.max
	note "the longest open and close took $longest us"
	expect_range "the longest open and close, in us" "$longest" 1 5000
}

# machines: base
# counter_reads: of CPU 1's counters in 400 switches between two processes.
counter_reads() {
	before=$(model 1 reads)
	taskset 2 task-counts forks 200 0
	echo $(($(model 1 reads) - before))
}

test_other_tasks_read_no_counter() {
	load
	sleep 9 3</proc/cpuclk/tree &
	sleep 0.01
	expect_range "beside a counted task" "$(counter_reads)" 0 300
	expect_range "when counted" "$(counter_reads 3</proc/cpuclk/tree)" 800 10000
	expect_range "after the close" "$(counter_reads)" 0 300
}

# machines: isolated
test_task_running_on_an_isolated_cpu_is_declared() {
	stay_on_cpu0
	load
	nobody sh -c 'exec 3</proc/cpuclk/tree; work 2 busy 0.3 & sleep 0.1; tail -n 1 <&3; wait; sleep 0.01; task-counts read 3' >rows
	expect_eq "stopped and unread, while it runs" "$(head -n 1 rows | cut -d' ' -f5-)" "0 1"
	counts tail -n 1 rows
	expect_range "once it has ended" "$CYCLES" 660000000 900000000
}

# calls_for COMMAND...: the cross-CPU calls that the isolated CPU 2 gets meanwhile, and soon after.
calls_for() {
	before=$(interrupts 2 CAL)
	"$@" >/dev/null
	sleep 0.1
	echo $(($(interrupts 2 CAL) - before))
}

test_probes_are_placed_beforehand_only_where_anyone_could_cause_that() {
	stay_on_cpu0
	load
	sleep 1
	expect_eq "a user's first open" "$(calls_for nobody cat /proc/cpuclk/thread)" 0
	unload
	load restrict=1
	sleep 1
	calls=$(calls_for cat /proc/cpuclk/thread)
	note "placing the probes interrupts an isolated CPU $calls times"
	expect_range "the first open with restrict=1" "$calls" 1 1000
	expect_eq "the second" "$(calls_for cat /proc/cpuclk/thread)" 0
}

# machines: pmu
test_cycles_that_cannot_be_read_are_estimated() {
	allow_warning 'CPU 1 lost a counter'
	hold-event hog 0.3 &
	sleep 0.1
	load source=pmu
	work 1 busy 9 &
	counts task-counts work thread 0.3 1:3100000
	expect_true_cycles 1000
	expect_range "estimated, once a rival has the counter" "$ESTIMATED" $((CYCLES / 4)) "$CYCLES"
}
