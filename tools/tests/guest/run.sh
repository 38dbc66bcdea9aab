# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016 # the commands that are run have their own variables
# "cpuclk run" and "cpuclk events" in a guest.
# programs: jq strace
# packages: jq strace
# shellcheck source=tools/tests/common/counting.sh
. "$TESTS/common/counting.sh"
BURN="region module cpu0 burn500"

# figure KEY: from the report in the file "json".
figure() { grep -o "\"$1\": [^,{}]*" json | sed -n '1{s/^[^:]*: //; s/"//g; p}'; }

event() { sed -n "s/.*\"name\": \"$1\", \"count\": \([^,]*\),.*/\1/p" json; }

# row LABEL: from the report in the file "text".
row() { awk -v label="$1" '$2 == label { print $1 }' text; }

# status COMMAND...: prints its exit status, and keeps its stderr in the file "text".
status() { "$@" 2>text >/dev/null && echo 0 || echo $?; }

# expect_status STATUS REGEX COMMAND...
expect_status() {
	local want="$1" regex="$2"

	shift 2
	expect_eq "the status of $*" "$(status "$@")" "$want"
	expect_match "what $* says" "$(cat text)" "$regex"
}

# expect_burn SOURCE INCLUDES_KERNEL: the report of $BURN.
expect_burn() {
	expect_eq "what was counted" "$(figure source) $(figure includes_kernel) $(figure complete)" "$1 $2 true"
	expect_burnt "cycles" "$(figure cycles)" 1950000000
	expect_burnt "reference cycles" "$(figure ref_cycles)" 1350000000
	expect_near "kHz" "$(figure freq_khz)" 3900000 2000
}

need_terminals() {
	mkdir -p /dev/pts
	[ -e /dev/pts/ptmx ] || mount -t devpts pts /dev/pts
}

# raw_events COUNT: in the model, the event rNN counts 0xNN/256 for each cycle.
raw_events() { seq 81 $((80 + $1)) | xargs -n1 printf 'r%d,'; }

# expect_raw_events COUNT PASSES CYCLES
expect_raw_events() {
	expect_eq "passes" "$(figure passes) $(figure complete)" "$2 true"
	for code in $(seq 81 $((80 + $1))); do
		expect_burnt "r$code" "$(event "r$code")" $(($3 * 0x$code / 256))
	done
}

# The rival goes along to the other CPU; the clock changes on the first. The command runs
# 500 ms at 3.9 GHz and 500 at 1.2, and then its child 1000 on CPU 1.
shares_its_cpu() {
	local true=$((500 * 3900000 + 500 * 1200000 + 1000 * $(model 1 core_khz)))

	rival 0
	taskset 1 cpuclk run --json -o json -- region module burn500 khz1200000 burn500 \
		"sh:taskset -p 2 $RIVAL >/dev/null" fork cpu1 burn1000 join time >age
	expect_eq "source" "$(figure source) $(figure estimated_cycles) $(figure complete)" "$1 0 true"
	expect_burnt "cycles" "$(figure cycles)" $true
	expect_burnt "reference cycles" "$(figure ref_cycles)" $((2000 * 2700000))
	expect_count "kHz" "$(figure freq_khz)" $((true / 2000))
	expect_range "the command's own time, half of it the rival's" "$(cut -d= -f2 age)" 3900000000 4400000000
	# The rival takes up to five ticks of it.
	# On PREEMPT_RT an exit waits for an RCU grace period for each event: see irq_work_sync().
	case $(uname -v) in *PREEMPT_RT*) rest_ms=150 ;; *) rest_ms=40 ;; esac
	expect_range "elapsed time beyond that, for its exec and exit" \
		$(($(figure elapsed_ns) - $(cut -d= -f2 age))) 0 $((rest_ms * 1000000))
	note "$1: $(ppm "$(figure cycles)" $true) ppm above the bare work"
}

# attach PROGRAM...: a run with -p, of 6 threads and a child that do 100 ms each.
attach() {
	threads 5 100 &
	target=$!
	sleep 0.05
	"$@" --json -o json -p $target &
	# On PREEMPT_RT each trial of an event waits for a slow grace period.
	sleep 1.5
	kill -USR1 $target
	wait $!
	expect_eq "pid" "$(figure pid) $(figure complete)" "$target true"
	expect_burnt "cycles" "$(figure cycles)" $((700 * 3900000))
}

# machines: tools
test_counts_a_benchmark_that_shares_its_cpu() {
	load
	shares_its_cpu module
}

test_reports_as_text_on_stderr() {
	load
	# shellcheck disable=SC2086 # a command
	taskset 1 cpuclk run $BURN 2>text >out
	expect_eq "stdout" "$(cat out)" ""
	expect_burnt "cycles" "$(row cycles)" 1950000000
	expect_burnt "reference cycles" "$(row reference)" 1350000000
	expect_count "MHz" "$(row MHz)" 3900
	expect_near "seconds" "$(row seconds)" 0.5 10000
	expect_match "what was counted" "$(cat text)" 'cpuclk module, in user and kernel mode'
	expect_no_match "estimates" "$(cat text)" estimated
}

test_declares_estimates() {
	load
	model 0 reset_us 100000
	taskset 1 cpuclk run --json -- region module burn2000 2>json
	expect_burnt "cycles" "$(figure cycles)" 7800000000
	expect_range "estimated" "$(figure estimated_cycles)" 1 7800000000
	expect_status 0 '[1-9][0-9]* +of them estimated' taskset 1 cpuclk run region module burn300
}

test_json_keeps_odd_arguments_as_text() {
	load
	odd=$(printf 'a"b,\n\033[2Jc')
	cpuclk run --json -o json -- true "$odd" "$(printf '\377')"
	expect_eq "one line of ASCII" "$(wc -l <json) $(tr -d ' -~\n' <json)" "1 "
	expect_eq "arguments and types" \
		"$(jq -r '.command[1:][], ([.cycles, .ref_cycles, .freq_khz, .elapsed_ns, .events] | map(type) | join(" "))' json)" \
		"$odd
\\xff
number number number number array"
}

test_command_keeps_its_files_and_status() {
	load
	expect_eq "input and output" "$(echo in | cpuclk run -o text sh -c 'cat; echo err >&2' 2>&1 | xargs)" "in err"
	expect_eq "open files" "$(cpuclk run -o text ls /proc/self/fd)" "$(ls /proc/self/fd)"
	expect_status 42 '[1-9][0-9]* +cycles' cpuclk run sh -c 'exit 42'
	expect_status 139 '[1-9][0-9]* +cycles' cpuclk run sh -c 'kill -SEGV $$'
	expect_status 127 "cannot run 'nothing.x1b'.*PATH" cpuclk run "$(printf 'nothing\033')"
	expect_status 126 "cannot run '/etc/passwd'" cpuclk run /etc/passwd
	expect_no_match "a report of nothing" "$(cat text)" cycles
}

test_output_file_is_replaced_only_by_a_report() {
	load
	seq 1000 >report
	expect_status 127 'cannot run' cpuclk run -o report nothing
	expect_eq "the old file" "$(wc -l <report)" 1000
	cpuclk run --json -o report true
	expect_eq "the new file" "$(wc -l <report)" 1
	cpuclk run --json -o /proc/self/fd/1 echo own >report
	expect_eq "the command's output, and then the report" "$(cut -c1-3 report | xargs -0)" "$(printf 'own\n{"c\n')"
	expect_status 1 'cannot write to' cpuclk run -o /nowhere/report touch ran
	expect "the command did not run" [ ! -e ran ]
	expect_status 1 'cannot write the report.*No space' cpuclk run -o /dev/full true
}

test_output_named_dash_is_stdout() {
	load
	{ cpuclk run --json -o - echo own && echo next; } >out
	expect_eq "in their order" "$(cut -c1-4 out | tr -d '"' | xargs)" "own {cy next"
}

test_output_file_outlives_a_command_that_removes_it() {
	load
	cpuclk run --json -o json rm json
	expect_eq "the report" "$(figure complete)" true
}

test_output_file_is_replaced_with_stdout_closed() {
	load
	seq 1000 >json
	cpuclk run --json -o json sh -c '[ ! -e /proc/self/fd/1 ]' >&-
	expect_eq "lines" "$(wc -l <json)" 1
}

# Else the reports of jobs that share their stderr would be shuffled.
test_a_line_of_the_report_is_one_write() {
	load
	strace -o trace -e trace=write cpuclk run --json true 2>json
	expect_eq "writes" "$(grep -c '^write(2' trace)" 1
}

test_a_sandbox_without_the_system_call_is_named() {
	load
	expect_status 1 'not implemented.*sandbox' strace -o trace -e inject=perf_event_open:error=ENOSYS \
		cpuclk run --method perf true
}

test_command_keeps_its_signals() {
	load
	show='grep -E ^Sig(Blk|Ign) /proc/self/status'
	# shellcheck disable=SC2086 # a command
	expect_eq "mask and dispositions" "$(trap '' HUP USR1 && cpuclk run -r 2 -o text $show | sort -u)" \
		"$(trap '' HUP USR1 && $show)"
	cpuclk run -r 5 -o text sh -c 'trap "echo usr1" USR1; trap "echo term; exit 7" TERM
		for i in 1 2 3; do sleep 1 & wait; done' >out 2>err &
	sleep 0.2 && kill -USR1 $!
	sleep 0.2 && kill -TERM $!
	wait $! || echo $? >>out
	expect_eq "passed on, and no rerun" "$(xargs <out)" "usr1 term 7"
	expect_match "the notice" "$(cat err)" 'run 1 of 5 was stopped'
}

test_ctrl_c_arrives_once_and_still_reports() {
	load
	need_terminals
	said=$(interrupt type cpuclk run -r 3 interrupt count)
	expect_eq "interrupts, in one run" "$(echo "$said" | grep -o 'interrupts=[0-9]*')" "interrupts=1"
	said=$(interrupt type cpuclk run sh -c 'echo ready; sleep 100')
	expect_match "the report" "$said" '[1-9][0-9]* +cycles'
	expect_match "cpuclk dies as the command did" "$said" '^signal=2'
}

# As timeout(1) does, this one leaves the group that the terminal signals.
test_ctrl_c_reaches_a_command_in_its_own_process_group() {
	load
	need_terminals
	expect_match "interrupts" "$(interrupt type cpuclk run setsid interrupt count)" 'interrupts=1'
}

# 400, 800 and 1200 ms have the mean 800 and the standard deviation 400. The first exec takes 0.7 ms.
test_repeats_give_the_spread() {
	load
	echo 0 >n
	grow='read -r n <n; echo $((n + 400)) >n; exec region module burn$((n + 400))'
	taskset 1 cpuclk run -r ' 3 ' --json -o json sh -c "$grow"
	expect_eq "repeats" "$(figure repeats)" 3
	expect_burnt "mean" "$(figure cycles)" 3120000000
	expect_near "least" "$(figure min)" "$(with_ticks $((400700 * 3900)))" 10000
	expect_burnt "most" "$(figure max)" 4680000000
	expect_burnt "standard deviation" "$(figure stddev)" 1560000000
	echo 0 >n
	expect_status 0 'cycles +\+- (49\.[6-9]|50\.0)[0-9]%  \(15[0-9]{8} to 4[67][0-9]{8}\)' taskset 1 cpuclk run -r 3 sh -c "$grow"
}

# The runs take 20, 80, 180, 320 and 500 ms, and the first two are warm-ups.
test_warmups_are_left_out_and_each_run_is_listed() {
	load
	echo 1 >n
	grow='read -r n <n; echo $((n + 1)) >n; exec region module burn$((20 * n * n))'
	taskset 1 cpuclk run -w 2 -r 3 --json -o json sh -c "$grow"
	expect_eq "counts" "$(jq -r '[.warmups, .repeats, .instructions_per_cycle, .complete] | @text' json)" '[2,3,null,true]'
	# shellcheck disable=SC2046 # three numbers
	set -- $(jq '.runs[].cycles' json)
	expect_near "the first run" "$1" $((180 * 3900000)) 30000
	expect_near "the last" "$3" $((500 * 3900000)) 30000
	expect_eq "range and median" "$(jq '.spread.cycles | .min, .median, .max' json | xargs) $(figure median_cycles)" "$* $2"
	expect_status 0 'cycles .*\)  median [1-9][0-9]+$' cpuclk run -r 2 true
	expect_status 143 'run 1 of 3 was stopped.*covers nothing' cpuclk run -w 2 sh -c 'kill $$'
}

test_reruns_rewind_a_file() {
	load
	seq 3 >input
	expect_eq "each run reads from where the first did" \
		"$({ read -r _ && cpuclk run -r 2 -o text cat; } <input | xargs)" "2 3 2 3"
}

test_reruns_stop_only_at_a_pipe_that_was_read() {
	load
	expect_eq "unread" "$(seq 3 | { cpuclk run -r 2 -o text echo ran && cat; } | xargs)" "ran ran 1 2 3"
	for writer in "seq 3" yes; do
		$writer | expect_status 2 'run 2 times.*pipe.*</dev/null' cpuclk run -r 2 --json -o json head -n 1
		expect_eq "the run that was made" "$(figure repeats) $(figure complete)" "1 false"
	done
}

test_reruns_end_when_the_status_changes() {
	load
	expect_status 1 '"complete": false.*"repeats": 1' cpuclk run -r 9 --json mkdir made
	expect_match "the notice" "$(cat text)" 'run 2 of 9 ended with another status'
	expect_status 1 'failed in every run' cpuclk run -r 3 --json -o json false
	expect_eq "the report" "$(figure repeats) $(figure complete)" "3 false"
}

test_attaches_to_all_threads_and_new_children() {
	load
	attach cpuclk run
}

test_attached_run_ends_on_a_signal() {
	load
	rival 0
	cpuclk run --json -o json -p "$RIVAL" &
	sleep 1.5 && kill -INT $! && wait $!
	expect_count "cycles in the elapsed time" "$(figure cycles)" $(($(figure elapsed_ns) * 39 / 10))
	expect "the process lives" kill -0 "$RIVAL"
	kill -STOP "$RIVAL"
	cpuclk run -p "$RIVAL" 2>text &
	sleep 1.5 && kill -TERM $! && wait $!
	expect_match "a count of 0 is explained" "$(cat text)" 'did not run'
	expect_status 1 'no process 99999' cpuclk run -p 99999
	paranoid 1
	expect_status 1 "another user's.*root" nobody cpuclk run --method module -p "$RIVAL"
}

# There the number 2 is the shell's first child, and in /proc it is the kernel's kthreadd.
test_attaches_to_no_process_of_another_namespace() {
	load
	expect_status 1 'another PID namespace' unshare -pf sh -c 'sleep 1 & cpuclk run --method module -p $!'
}

test_says_that_a_setuid_program_is_not_counted() {
	load
	cp /opt/bin/region . && chmod 4755 region
	for level in 1 3; do
		paranoid $level
		for ms in 0 100; do
			expect_status 0 'set-user-ID' nobody cpuclk run --json ./region module burn$ms
			expect_match "the report" "$(cat text)" '"complete": false'
		done
		expect_status 0 '"complete": true' nobody cpuclk run --json true
	done
}

test_a_privileged_third_of_the_work_is_counted_or_declared() {
	cp /opt/bin/region . && chgrp 1 region && chmod 2755 region
	for best in perf module; do
		taskset 1 cpuclk run --json -o json sh -c 'region module burn200; ./region module burn100' 2>text
		expect_eq "by $best" "$(figure method) $(figure complete)" "$best false"
		expect_match "why" "$(cat text)" privileged
		cpuclk run --json -o json sh -c 'for i in $(seq 10); do /bin/true; done; dd if=/dev/zero of=/dev/null bs=16M count=1' 2>text
		expect_eq "many exits, and a large one, are no such part" "$(figure complete)" true
		[ $best = module ] || load
	done
}

test_perf_declares_a_small_privileged_part_and_no_sleeper() {
	cp /opt/bin/region . && chgrp 1 region && chmod 2755 region
	taskset 1 cpuclk run --json -o json sh -c 'region module burn300; ./region module burn6; :' 2>text
	expect_eq "2% of the work" "$(figure method) $(figure complete)" "perf false"
	taskset 1 cpuclk run --json -o json work 0 bursts 0.5
	expect_eq "a sleeper" "$(figure complete)" true
	for program in 'region true' './region false'; do
		sh -c "sleep 0.3; ${program% *} module burn300; :" >/dev/null &
		cpuclk run --json -o json -p $! 2>text
		expect_eq "${program% *}, with -p" "$(figure complete)" "${program#* }"
	done
}

# The subshell ends at once, and "cat" only when the orphan has.
test_orphans_are_counted_and_survivors_declared() {
	for best in perf module; do
		taskset 1 cpuclk run --json -o json sh -c '(region module burn500 &) | cat'
		expect_eq "an orphan, by $best" "$(figure method) $(figure complete)" "$best true"
		expect_near "its cycles" "$(figure cycles)" 1950000000 30000
		expect_near "its CPU time" "$(figure cpu_ns)" 500000000 30000
		expect_status 0 'cycles \(incomplete\)' cpuclk run sh -c 'setsid sleep 5 & echo $! >pid'
		expect "the daemon lives" kill "$(cat pid)"
		[ $best = module ] || load
	done
}

# The scheduler's account of the same run is the witness, since the cost of an exec varies. It has
# about 2 ms, of which the exec takes over one. A tick's 0.15 ms may be missing from it.
test_a_count_means_the_same_for_every_user_and_method() {
	paranoid 3
	uncounted_us() {
		"$@" taskset 1 cpuclk run -r 5 --json true 2>&1 | jq '[.runs[] | .cpu_ns / 1000 - .cycles / 3900 | round] | sort[2]'
	}

	expect_range "by perf, whose events end before the exit does" "$(uncounted_us env)" 0 500
	load
	expect_range "by the module, for root" "$(uncounted_us env)" -200 50
	expect_range "and for a user" "$(uncounted_us nobody)" -200 50
}

test_good_runs_outlive_the_module() {
	load
	echo 0 >n
	third='read -r n <n; echo $((n + 1)) >n; [ $n != 2 ] ||'
	expect_status 0 'cycles of 1 of the 5 runs are left out.*unloaded' \
		cpuclk run -r 5 --json -o json sh -c "$third { rmmod cpuclk && insmod /work/cpuclk.ko; }"
	expect_eq "across a reload" "$(jq -c '[.complete, .cycles > 0, [.runs[].cycles > 0]]' json)" \
		'[false,true,[true,true,false,true,true]]'
	echo 0 >n
	expect_status 1 'cannot count the command.*unloaded' cpuclk run -r 5 --json -o json sh -c "$third rmmod cpuclk"
	expect_eq "until an unload" "$(jq -c '[.complete, [.runs[].cycles > 0]]' json)" '[false,[true,true,false]]'
}

# The command and its child each run 100 ms, beside a rival. Their starts and exits take 1.5 ms more.
test_counts_for_anyone() {
	load
	rival 0
	paranoid 3
	for user in nobody contained; do
		rm -f json
		$user taskset 1 cpuclk run -r 2 --json -o json -- region module burn100 fork burn100 join
		expect_eq "for $user" "$(figure method) $(figure includes_kernel) $(figure note) $(figure complete)" "module true null true"
		expect_burnt "cycles" "$(figure cycles)" $((201500 * 3900))
		expect_burnt "reference cycles" "$(figure ref_cycles)" $((201500 * 2700))
		expect_count "kHz" "$(figure freq_khz)" 3900000
	done
	kill "$RIVAL"
	model 0 reset_us 20000
	nobody taskset 1 cpuclk run --json -- region module burn300 2>json
	expect_near "cycles under hidden resets" "$(figure cycles)" "$(with_ticks 1170000000)" 10000
	expect_range "estimated" "$(figure estimated_cycles)" 1 "$(figure cycles)"
}

test_without_hardware_counters_there_are_no_events() {
	expect_status 1 'no hardware counters.*virtual PMU' cpuclk events
	load
	expect_status 1 'no hardware counters' cpuclk run -e cycles touch ran
	expect "the command did not run" [ ! -e ran ]
}

test_a_forced_method_fails_with_its_reason() {
	expect_status 1 'by module: .*modprobe cpuclk' cpuclk run --method module touch ran
	expect_status 1 'by timed: .*emulated' cpuclk run --method ' Timed' touch ran
	paranoid 2
	expect_status 1 'by perf: .*perf_event_paranoid is 2; run "sysctl kernel.perf_event_paranoid=1"' \
		nobody cpuclk run --method perf touch ran
	load
	expect_status 1 'by module: .*mount /proc and /sys' \
		unshare -m sh -c 'mount -t tmpfs none /sys && cpuclk run --method module -p 1'
	expect "the command did not run" [ ! -e ran ]
}

test_without_any_clock_the_times_are_reported() {
	paranoid 2
	expect_status 1 'times but no cycles.*emulated' nobody cpuclk run --json -o json region module burn100
	expect_eq "the report" "$(figure method) $(figure cycles) $(figure freq_khz) $(figure complete)" "timed null null false"
	expect_near "CPU time" "$(figure cpu_ns)" 100000000 50000
	expect_match "why" "$(sed 's/.*"note"//' json)" 'modprobe.*perf_event_paranoid is 2'
	expect_status 7 'not counted +cycles' nobody cpuclk run sh -c 'exit 7'
}

test_msr_pmu_counts_a_benchmark_that_shares_its_cpu() {
	shares_its_cpu msr
	expect_eq "method" "$(figure method)" perf
	expect_status 0 '^cpuclk: method perf' cpuclk run true
}

test_msr_pmu_counts_a_running_process() { attach cpuclk run; }

test_msr_pmu_gives_no_figure_after_a_fall_or_leap() {
	for write in "0xe7 0" "0xe8 0" "0xe7 0x100000000000" "0xe8 0x100000000000"; do
		expect_status 1 'fell or leapt' taskset 1 cpuclk run --json -o json region module burn5 "sh:wrmsr -p 0 $write"
		expect_eq "after $write" "$(figure cycles) $(figure freq_khz) $(figure complete)" "null null false"
	done
}

# machines: isolated
test_task_on_an_isolated_cpu_is_counted_or_declared() {
	stay_on_cpu0
	load
	paranoid 3
	for _ in 1 2 3 4; do
		nobody cpuclk run --json -- sh -c 'work 2 busy 5 & sleep 0.1; kill $!' 2>json
		expect_range "a task that was killed" "$(figure cycles)" 200000000 400000000
		expect_eq complete "$(figure complete)" true
	done
	rm json
	nobody cpuclk run --json -o json -- sh -c 'work 2 busy 5 & sleep 0.1' 2>text
	expect_eq "a task that runs on" "$(figure complete)" false
	expect_match why "$(cat text)" 'still running'
	expect_no_match "another cause" "$(cat text)" 'privilege'
}

# machines: counters
test_too_many_nested_counts_are_named() {
	load
	paranoid 3
	# shellcheck disable=SC2046 # one word to a word
	expect_status 1 'inside 32 counts' nobody $(yes cpuclk run -- | head -n 33) true
}

# shellcheck disable=SC2086 # $BURN is a command
test_paranoid_1_2_and_3() {
	load
	paranoid 1
	nobody taskset 1 cpuclk run --json $BURN 2>json
	expect_burn module true
	paranoid 2
	expect_status 0 'events are of user mode only' nobody cpuclk run -e branches true
	expect_match "the fix" "$(cat text)" 'perf_event_paranoid=1'
	nobody taskset 1 cpuclk run --method perf --json $BURN 2>json
	expect_burn hardware false
	expect_status 1 'cannot count branches:k: kernel.perf_event_paranoid is 2' nobody cpuclk run -e branches:k true
	paranoid 3
	expect_status 1 'branches: kernel.perf_event_paranoid is 3' nobody cpuclk run -e branches true
	unload
	expect_status 1 'modprobe.*perf_event_paranoid is 3' nobody cpuclk run true
}

test_restrict_is_named() {
	load restrict=1
	paranoid 1
	expect_status 0 '"source": "hardware".*restrict=1' nobody cpuclk run --json true
}

test_hardware_counts_a_benchmark_that_shares_its_cpu() {
	shares_its_cpu hardware
	expect_match "why" "$(figure note)" 'not loaded'
}

test_dead_counters_are_never_a_silent_0() {
	dead_counters 1 cpuclk run --json region module burn300 2>json
	expect_eq "reference cycles" "$(figure ref_cycles)" null
	expect_count "kHz" "$(figure freq_khz)" 3900000
	expect_status 0 '"source": "msr"' dead_counters 2 cpuclk run --json true
	load
	expect_status 1 'stand still' dead_counters 2 cpuclk run -e branches true
}

test_events_by_name() {
	load
	taskset 1 cpuclk run --json -e ' Instructions, l2_rqsts.MISS ' -e BRANCH-MISSES,cycles, region module burn2000 2>json
	expect_burnt "cycles" "$(figure cycles)" 7800000000
	expect_eq "passes, and no notice" "$(figure passes) $(wc -l <json)" "1 1"
	expect_burnt "instructions" "$(event Instructions)" $((7800000000 * 0xc0 / 256))
	expect_burnt "L2 misses" "$(event l2_rqsts.MISS)" $((7800000000 * 0x24 / 256))
	expect_burnt "branch misses" "$(event BRANCH-MISSES)" $((7800000000 * 0xc5 / 256))
	expect_near "the hardware's cycles against the module's" "$(event cycles)" "$(figure cycles)" 500
}

# The model counts 0.75 instructions for each cycle.
test_instructions_per_cycle_where_they_fit() {
	expect_status 0 '0\.75 +instructions per cycle' taskset 1 cpuclk run region module burn20
	load
	cpuclk run -r 2 --json -o json -e branches region module cpu0 burn20
	expect_near "instructions per cycle" "$(figure instructions_per_cycle)" 0.75 5000
	expect_eq "each run" "$(jq '.runs[1] | .instructions < .events[0] and .events[0] < .cycles' json)" true
	expect_status 0 '"instructions_per_cycle": null.*"complete": true' \
		hold-counters 0xc0 5 cpuclk run --json true
}

test_events_that_do_not_fit_take_passes() {
	load
	echo 900 >input
	taskset 1 cpuclk run --json -o json -e "$(raw_events 9)" \
		sh -c 'echo ran >&2; read -r ms; exec region module burn$ms' <input 2>text
	expect_raw_events 9 3 $((900 * 3900000))
	expect_burnt "cycles, of one pass" "$(figure cycles)" $((900 * 3900000))
	expect_match "the notice comes first" "$(xargs <text)" '^cpuclk: .* 3 passes.* run 3 times ran ran ran$'
	echo | expect_status 2 'pipe' cpuclk run -e "$(raw_events 5)" cat
	expect_status 2 '2 passes, and a running process cannot be rerun' cpuclk run -e "$(raw_events 5)" -p 1
	expect_status 0 'run 4 times' cpuclk run -r 2 -e "$(raw_events 5)" true
}

test_passes_that_did_different_work_are_named() {
	grow='read -r n <n; echo $((n + 50)) >n; exec region module burn$((n + 50))'
	for work in "CPU time" cycles; do
		echo 0 >n
		expect_status 0 "pass 2 took (1.9|2.0). times the $work of pass 1" \
			taskset 1 cpuclk run --json -o json -e "$(raw_events 5)" sh -c "$grow"
		expect_eq "complete" "$(figure complete)" false
		[ "$work" = cycles ] || load
	done
}

# r01c0 fits only counter 1. Taken in order, the first four fill a pass and the rest need two more.
test_choosy_events_take_the_fewest_passes() {
	load
	cpuclk run --json -o json -e "$(raw_events 6)r01c0,r01c0:u" true
	expect_eq "passes" "$(figure passes) $(figure complete)" "2 true"
}

# The kernel accepts cycles and 4 events, for one fixed and 4 general counters; but the
# watchdog counts cycles too.
test_watchdog_costs_a_pass() {
	four="$(raw_events 4)cycles"
	taskset 1 cpuclk run --json -o json -e "$four" region module burn300
	expect_raw_events 4 2 $((300 * 3900000))
	kernel_setting /proc/sys/kernel/nmi_watchdog 0
	taskset 1 cpuclk run --json -o json -e "$four" region module burn300
	expect_raw_events 4 1 $((300 * 3900000))
	expect_eq "one counter serves both" "$(event cycles)" "$(figure cycles)"
}

test_count_that_was_not_whole_is_left_out() {
	load
	expect_status 1 'left out, not scaled' cpuclk run --json -o json -e branches \
		hold-counters 0xc5 4 region module burn50
	expect_eq "the event" "$(event branches) $(figure complete)" "null false"
	expect_range "the module's cycles" "$(figure cycles)" 100000000 250000000
	expect_status 1 'cannot count branches: others hold' hold-counters 0xc5 4 cpuclk run -e branches true
}

test_unknown_event_gets_the_nearest() {
	expect_status 2 "no event 'instrucions'.*nearest are instructions," cpuclk run -e instrucions touch ran
	expect_status 2 'nearest are L2_RQSTS:MISS,' cpuclk run -e l2_rqsts:mis touch ran
	expect_status 2 "no event 'a.x1bb'" cpuclk run -e "$(printf 'a\033b')" touch ran
	expect_status 2 'page-faults.*perf stat' cpuclk run -e page-faults touch ran
	expect_status 1 'stalled-cycles-backend: this processor lacks it' cpuclk run -e stalled-cycles-backend touch ran
	expect "the command did not run" [ ! -e ran ]
}

test_events_lists_events_and_counters() {
	cpuclk events >text
	expect_match "the processor" "$(head -n 1 text)" '^Processor: Intel CascadeLake'
	expect_eq "counters" "$(sed -n '2,3p' text | xargs)" "Counters: 4 general and 3 fixed General counters free now: 4"
	expect_match "an event" "$(grep L2_RQSTS text)" '^L2_RQSTS:MISS +[A-Z]'
	expect_eq "what cannot be counted" "$(grep -E '^(stalled-cycles-backend|page-faults|IDQ) ' text)" ""
	expect_eq "a pattern" "$(cpuclk events --names ' Ref-Cycles' | head -n 1)" ref-cycles
	expect_match "held counters" "$(hold-counters 0xc5 3 cpuclk events branches)" 'free now: 1$'
	expect_match "without privilege" "$(nobody cpuclk events branches)" 'free now: unknown.*paranoid'
	expect_match "out of files" "$(ulimit -n 5 && cpuclk events branches)" 'free now: unknown.*ulimit'
	expect_status 1 "no event matches 'brnaches'; the nearest are branches," cpuclk events brnaches
}

# machines: two-kinds
test_hardware_counts_on_both_kinds_of_core() { shares_its_cpu hardware; }

test_attaches_on_a_hybrid() { attach cpuclk run; }

test_events_are_packed_for_each_kind_of_core() {
	need_two_pmus
	load
	five=cache-misses,branches,branch-misses,LLC_REFERENCES,BRANCH_INSTRUCTIONS_RETIRED
	cpuclk run --json -o json -e $five region module cpu0 burn300 cpu1 burn600
	expect_eq "passes, with 4 counters on one kind" "$(figure passes) $(figure complete)" "2 true"
	expect_burnt "a generic event" "$(event branches)" $((2490000000 * 0xc4 / 256))
	expect_burnt "an architectural event" "$(event LLC_REFERENCES)" $((2490000000 * 0x2e / 256))
	taskset 1 cpuclk run --json -o json -e $five true
	expect_eq "passes, on the kind with 6" "$(figure passes) $(figure complete)" "1 true"
	expect_eq "free counters" "$(cpuclk events branches | sed -n 's/.*free now on //p' | xargs)" "cpu_atom: 4 cpu_core: 6"
}

test_event_of_one_kind_of_core_is_whole_or_left_out() {
	need_two_pmus
	taskset 1 cpuclk run --json -o json -e r81 region module burn300
	expect_raw_events 1 1 $((300 * 3900000))
	expect_status 1 'left out.*taskset' cpuclk run -e r81 region module cpu0 burn10 cpu1 burn10
	expect_match "the event" "$(cat text)" 'not counted +r81'
	load
	expect_status 1 'left out.*taskset' taskset 1 cpuclk run -e r81 sh -c 'region module cpu1 burn50; :'
}

test_each_kind_of_core_takes_its_own_code() {
	need_two_pmus
	cpuclk run --json -o json -e 'cpu_core/r81/,CPU_ATOM/event=0x42, umask=1/,cpu_atom/branches/' \
		taskset 1 region module burn1500 cpu1 burn3000
	expect_eq "complete" "$(figure complete)" true
	# shellcheck disable=SC2046 # three numbers
	set -- $(jq '.events[].count' json)
	expect_burnt "a raw code" "$1" $((1500 * 3900000 * 0x81 / 256))
	expect_burnt "terms" "$2" $((3000 * 2200000 * 0x42 / 256))
	expect_burnt "a generic name" "$3" $((3000 * 2200000 * 0xc4 / 256))
	expect_status 1 'r81: the allowed CPUs lack it.*taskset' taskset 2 cpuclk run -e r81 true
	expect_status 1 'the allowed CPUs lack it' taskset 1 cpuclk run -e cpu_atom/branches/ true
	for name in cpu/r81/ cpu_atom/event=0x100/ cpu_atom/evnet=1/ cpu_atom/r81; do
		expect_status 2 'no event' cpuclk run -e $name true
	done
}

# machines: amd-counters
test_without_reference_cycles() {
	taskset 1 cpuclk run --json -o json -e RETIRED_INSTRUCTIONS region module burn1500
	expect_burnt "cycles" "$(figure cycles)" 6300000000
	expect_burnt "instructions" "$(event RETIRED_INSTRUCTIONS)" $((6300000000 * 0xc0 / 256))
	expect_count "kHz" "$(figure freq_khz)" 4200000
	expect_eq "reference cycles" "$(figure ref_cycles)" null
	paranoid 2
	nobody cpuclk run --json region module burn10 2>json
	expect_eq "no clock from user cycles over all the time" "$(figure includes_kernel) $(figure freq_khz)" "false null"
}
