# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016 # the inner shells expand their own words
# /proc/cpuclk/processes and cgroups.

# cycles TABLE KEY: the aperf of the row with that pid or id, or else that name or path.
cycles() { KEY=$2 awk '$1 == ENVIRON["KEY"] || $6 == ENVIRON["KEY"] { print $2 }' "/proc/cpuclk/$1"; }

# inside CGROUP COMMAND...
inside() { sh -c 'echo $$ >"$0/$1/cgroup.procs" && shift && exec "$@"' "$CGROUPS" "$@"; }

# make_cgroups NAME...: until the test ends.
make_cgroups() {
	for name; do mkdir "$CGROUPS/$name"; done
	RESTORE="killall -9 work; sleep 0.05; find $CGROUPS -mindepth 1 -depth -type d -exec rmdir {} +; ${RESTORE:-}"
	trap 'set +e; eval "$RESTORE" 2>/dev/null' EXIT
}

# make_chain DEPTH NAME [LEAVES]: nested cgroups, until the test ends.
make_chain() {
	RESTORE="unload 2>/dev/null; task-counts unchain $CGROUPS $2; ${RESTORE:-}"
	trap 'set +e; eval "$RESTORE"' EXIT
	task-counts chain "$CGROUPS" "$@"
}

unnamed_and_longest() {
	awk '$6 == "-" { unnamed++ } length($6) > most { most = length($6) } END { print unnamed + 0, most }' /proc/cpuclk/cgroups
}

# balance: the CPUs' cycles, and those of the root cgroup and the idle tasks. A long table takes
# a while to make, so the CPUs are read on either side of it.
balance() {
	(cd /proc/cpuclk && head -qn 5 now cgroups now processes) >balance
	awk 'NF == 10 { cpus += $5 / 2 } $6 == "/" || $1 $6 == "0idle" { tasks += $2 }
		END { printf "%.0f %.0f\n", cpus, tasks }' balance
}

# expect_balance BEFORE
expect_balance() {
	# shellcheck disable=SC2046,SC2086 # one number to a word
	set -- $1 $(balance)
	expect_near "the root cgroup and the idle tasks" $(($4 - $2)) $(($3 - $1)) 1000
	note "within $(ppm $(($4 - $2)) $(($3 - $1))) ppm of the CPUs' totals"
}

# expect_cgroup NAME PPM: by the scheduler's CPU time, where every CPU runs at 3 GHz.
expect_cgroup() {
	expect_near "$1" "$(cycles cgroups "/$1")" "$(($(sed -n 's/^usage_usec //p' "$CGROUPS/$1/cpu.stat") * 3000))" "$2"
}

# machines: base
test_tables_need_the_parameter_and_privilege() {
	load
	for table in processes cgroups; do
		expect_error "$table without" 'No data available' cat /proc/cpuclk/$table
		expect_error "$table for others" 'Permission denied' nobody cat /proc/cpuclk/$table
		expect_match probe "$(probe_row tasks $table)" '^unused'
	done
	work 1 busy 9 &
	sleep 0.2
	for _ in 1 2; do
		set_param tasks 1
		sleep 0.1
		expect_range "from when it was set" "$(cycles processes $!)" 280000000 560000000
		expect_match probe "$(probe_row tasks cgroups)" '^taken'
		expect_eq headers "$(as-capable head -qn 1 /proc/cpuclk/processes /proc/cpuclk/cgroups | xargs)" \
			"pid aperf mperf aperf_estimated mperf_estimated name id aperf mperf aperf_estimated mperf_estimated path"
		set_param tasks 0
		expect_error "after it" 'No data available' cat /proc/cpuclk/cgroups
		sleep 0.1
	done
}

test_names_and_paths_stay_one_field() {
	load tasks=1
	name=$(printf 'a b\033\\\303\251')
	make_cgroups "$name"
	cp /opt/bin/work "$name"
	"./$name" 1 mixed 9 &
	sleep 0.05
	expect_eq name "$(grep "^$! " /proc/cpuclk/processes | cut -d' ' -f6-)" 'a\x20b\x1b\x5c\xc3\xa9'
	expect_eq "id and path" "$(tail -n 1 /proc/cpuclk/cgroups)" \
		"$(stat -c %i "$CGROUPS/$name") 0 0 0 0 "'/a\x20b\x1b\x5c\xc3\xa9'
}

test_pids_are_those_of_the_reader_s_namespace() {
	load tasks=1
	unshare -pf sh -c 'work 1 busy 9 & sleep 0.1; cat /proc/cpuclk/processes; true' >table
	expect_eq rows "$(sed 1d table | cut -d' ' -f1,6 | head -n 2 | xargs) $(wc -l <table)" "1 sh 2 work 4"
	expect_range "its cycles" "$(awk '$1 == 2 { print $2 }' table)" 200000000 450000000
}

test_paths_are_those_of_the_reader_s_namespace() {
	load tasks=1
	make_cgroups box box/inner other
	inside box task-counts unshared cat /proc/cpuclk/cgroups >table
	expect_eq paths "$(sed 1d table | cut -d' ' -f6 | xargs)" "/ /inner"
	expect_eq "its root" "$(awk '$6 == "/" { print $1 }' table)" "$(stat -c %i "$CGROUPS/box")"
}

test_threads_of_one_process_switch_without_a_read() {
	load tasks=1
	before=$(model 1 reads)
	taskset 2 task-counts threads 200 0
	expect_range "reads in 400 switches" $(($(model 1 reads) - before)) 0 300
}

test_rows_past_the_limit_overflow_visibly() {
	load tasks=1 tasks_max=2
	make_cgroups kept extra extra/below
	expect_eq "no row before any cycle" "$(cycles cgroups overflow)" ""
	before=$(balance)
	inside extra/below taskset 2 task-counts threads 1 0.3
	expect_eq cgroups "$(sed 1d /proc/cpuclk/cgroups | cut -d' ' -f6 | xargs)" "/ /kept overflow"
	expect_range "the cgroups' overflow" "$(cycles cgroups -)" 930000000 1000000000
	expect_eq processes "$(sed 1d /proc/cpuclk/processes | cut -d' ' -f1 | xargs)" "0 1 2 -"
	expect_range "the processes' overflow" "$(cycles processes overflow)" 930000000 1200000000
	expect_balance "$before"
}

test_no_user_or_container_uses_up_the_rows() {
	load tasks=1 tasks_max=$(($(echo /proc/[0-9]* | wc -w) + 40))
	for greedy in as-nobody 'unshare -pf'; do
		# shellcheck disable=SC2016 # for the inner shell
		$greedy sh -c 'for i in $(seq 45); do sleep 9 & done; : >started; wait' &
		until [ -e started ]; do sleep 0.05; done
		sleep 9 &
		sleep 0.05
		expect_range "a later process, after '$greedy'" "$(cycles processes $!)" 1 1000000000
		killall -9 sleep
		rm started
		sleep 0.2
	done
	set_param tasks_max 20
	make_cgroups greedy
	chown 65534 /sys/fs/cgroup/greedy
	(cd /sys/fs/cgroup/greedy && seq 30 | nobody xargs mkdir)
	mkdir /sys/fs/cgroup/greedy/later
	expect_eq "the user's cgroups with a row" "$(grep -c '/greedy/[0-9]' /proc/cpuclk/cgroups)" 9
	expect_eq "a later cgroup" "$(cycles cgroups /greedy/later)" 0
	rmdir /sys/fs/cgroup/greedy/*/
}

test_ancestors_of_a_cgroup_without_a_row_have_no_count() {
	load tasks=1 tasks_max=3
	make_cgroups a a/b a/b/extra
	inside a/b/extra true
	expect_eq "the ancestors" "$(cycles cgroups /a) $(cycles cgroups /a/b)" "- -"
	expect_range "the root" "$(cycles cgroups /)" "$(cycles cgroups overflow)" 1000000000
}

test_path_over_4095_bytes_has_no_name() {
	# 4,092 bytes, so that the leaves 1 to 99 fit, and 100 to 102 do not.
	make_chain 12 "$(printf %0340d 0)" 102
	load tasks=1
	expect_eq "rows without a name, and the longest name" "$(unnamed_and_longest)" "3 4095"
	cpuclk metrics --cgroups | sed -n 's/^cpuclk_cgroup_aperf_cycles_total\(.*\) .*/\1/p' >series
	expect_eq "series, and different ones" "$(wc -l <series) $(sort -u series | wc -l)" "112 112"
}

test_deep_cgroups_cost_what_their_paths_do() {
	make_chain 500 d
	load tasks=1
	cost=$(counter-cost table cgroups) bytes=$(wc -c </proc/cpuclk/cgroups)
	note "$cost instructions for 500 levels and $bytes bytes"
	expect_range "instructions for each byte" $((cost / bytes)) 1 100
}

# machines: base small
test_process_keeps_its_ended_threads_and_survives_their_exec() {
	load tasks=1
	taskset 2 task-counts threads 1 0.1 task-counts threads 1 0.1 sleep 9 &
	sleep 0.4
	expect_range "two threads that have executed" "$(cycles processes $!)" 620000000 720000000
	kill $! && { wait $! || true; }
	expect_eq "after its end" "$(cycles processes $!)" ""
}

# machines: base
test_nothing_is_lost_through_forks_moves_and_removals() {
	for cpu in $CPUS; do model "$cpu" core_khz 3000000; done
	make_cgroups old
	load tasks=1
	make_cgroups a a/short a/moved
	before=$(balance)
	model 1 reset_us 50000
	inside a/short taskset 4 task-counts forks 50 0.002
	expect_cgroup a/short 10000
	# It never leaves its CPU, so only the move can end its slice.
	busy_in old 1
	sleep 0.2
	pidof work >"$CGROUPS/a/moved/cgroup.procs"
	sleep 0.3
	killall work && wait
	# The scheduler moves up to a tick of time along with the task.
	expect_cgroup old 50000
	expect_cgroup a/moved 50000
	short=$(cycles cgroups /a/short) moved=$(cycles cgroups /a/moved)
	expect_eq "their parent" "$(cycles cgroups /a)" $((short + moved))
	rmdir "$CGROUPS/a/short" "$CGROUPS/a/moved"
	for _ in 1 2 3 4; do
		expect_eq "after their removal" "$(awk '$6 ~ /^\/a/ { print $2, $6 }' /proc/cpuclk/cgroups)" "$((short + moved)) /a"
		sleep 0.5
	done
	set_online 2 0 && set_online 2 1
	expect_balance "$before"
	expect_eq overflow "$(cycles processes overflow)$(cycles cgroups overflow)" ""
}

# machines: pmu
test_cycles_that_cannot_be_read_go_to_who_ran_them() {
	allow_warning 'CPU 1 lost a counter'
	hold-event hog 0.3 &
	sleep 0.1
	load source=pmu tasks=1
	sleep 0.5
	taskset 2 task-counts threads 1 0.2 sleep 9 &
	sleep 0.4
	expect_range "its cycles" "$(cycles processes $!)" 600000000 700000000
	expect_range "the estimated part" "$(awk -v pid=$! '$1 == pid { print $4 }' /proc/cpuclk/processes)" 600000000 700000000
}

# unknown_cgroups: the paths of those without counts.
unknown_cgroups() { awk '$2 $3 $4 $5 == "----" { print $6 }' /proc/cpuclk/cgroups | xargs; }

# machines: isolated
test_isolated_cpu_is_not_tracked_but_counts_a_thread_that_asks() {
	stay_on_cpu0
	load tasks=1
	work 2 mixed 9 &
	sleep 0.1
	calls=$(interrupts 2 CAL) reads=$(model 2 reads) ticks=$(interrupts 2 LOC)
	for _ in $(seq 20); do cycles processes $! >seen; done
	expect_eq "its cycles" "$(cat seen)" -
	expect_range "its interrupts" $(($(interrupts 2 CAL) - calls)) 0 3
	# The scheduler's tick reads both counters itself.
	expect_range "its counter reads" $(($(model 2 reads) - reads)) 0 $((2 * ($(interrupts 2 LOC) - ticks)))
	# The count also holds the end of its open and the start of its read: up to 0.15 ms.
	task-counts work thread 0.5 3:800000 >counts
	expect_near "a thread's own count" "$(cut -d' ' -f1 counts)" "$(cut -d' ' -f6 counts)" 1000
	set_param sample_isolated 1
	expect_eq "what was missed stays missing" "$(cycles processes $!)" -
	set_param tasks 0 && set_param tasks 1
	sleep 0.2
	expect_range "with sample_isolated" "$(cycles processes $!)" 100000000 500000000
}

test_what_ran_on_an_isolated_cpu_has_no_count() {
	stay_on_cpu0
	make_cgroups a a/early b b/moved c
	busy_in a/early 2
	sleep 0.1
	load tasks=1
	inside c true
	expect_eq "running when tasks was set" "$(cycles processes "$(pidof work)") $(unknown_cgroups)" "- / /a /a/early"
	pidof work >"$CGROUPS/b/moved/cgroup.procs"
	expect_eq "moved while it runs" "$(unknown_cgroups)" "/ /a /a/early /b /b/moved"
	expect_eq metrics "$(cpuclk metrics --cgroups | sed -n 's/^cpuclk_cgroup.*cycles.*"\(.*\)"} .*/\1/p' | sort -u)" /c
	rmdir "$CGROUPS/a/early"
	sleep 1.5
	expect_eq "after a removal" "$(unknown_cgroups)" "/ /a /b /b/moved"
}

# machines: base
test_cpuset_that_isolates_a_running_task_ends_its_count() {
	grep -qE ' (cpuset_cpu_is_isolated|housekeeping_update)$' /proc/kallsyms || skip "this kernel does not tell modules"
	stay_on_cpu0
	echo +cpuset >"$CGROUPS/cgroup.subtree_control"
	RESTORE="echo -cpuset >$CGROUPS/cgroup.subtree_control"
	make_cgroups quiet
	echo 1 >"$CGROUPS/quiet/cpuset.cpus"
	# With this interval, the sampler does not notice the change within the test.
	load tasks=1 interval_ms=10000
	busy_in quiet -
	sleep 0.1
	expect_range before "$(cycles cgroups /quiet)" 200000000 500000000
	echo isolated >"$CGROUPS/quiet/cpuset.cpus.partition"
	expect_eq after "$(cycles processes "$(pidof work)") $(unknown_cgroups)" "- / /quiet"
	echo member >"$CGROUPS/quiet/cpuset.cpus.partition"
}

# Too slow for "make test": "make stress" runs it.
# machines: long-tasks-scale
test_100000_threads_and_10000_cgroups() {
	# These stay raised. The herds outlive the test for a while, and nothing could fork under the old limits.
	echo 200000 >/proc/sys/kernel/threads-max
	echo 200000 >/proc/sys/kernel/pid_max
	# shellcheck disable=SC3045 # BusyBox has it
	ulimit -u 200000
	load tasks=1
	before=$(balance)
	mkfifo ready
	for half in 1 2; do
		task-counts herd 40000 10000 >ready 3</proc/cpuclk/tree &
		expect_eq herd "$(head -n 1 ready)" ready
		(cd "$CGROUPS" && seq $((half * 5000 - 4999)) $((half * 5000)) | xargs mkdir)
		for table in processes cgroups; do counter-cost table $table >>$table.cost; done
	done
	expect_range processes "$(wc -l </proc/cpuclk/processes)" 20002 20200
	expect_eq cgroups "$(wc -l </proc/cpuclk/cgroups)" 10002
	for table in processes cgroups; do
		note "instructions to read $table at half and at full size: $(xargs <$table.cost)"
		expect_range "$table, twice the size" "$(tail -n 1 $table.cost)" 1 $(($(head -n 1 $table.cost) * 5 / 2))
	done
	expect_eq overflow "$(cycles processes overflow)$(cycles cgroups overflow)" ""
	expect_balance "$before"
	set_param tasks 0 && set_param tasks 1
	expect_range "found again" "$(cat /proc/cpuclk/processes /proc/cpuclk/cgroups | wc -l)" 30004 30204
}

uptime_ns() { awk '{ printf "%.0f\n", $1 * 1e9 }' /proc/uptime; }

test_long_paths_neither_swell_the_table_nor_hold_anyone_up() {
	make_cgroups ordinary
	# 36 MB of paths of 4,002 to 4,005 bytes, of which the 8,001 longest do not fit.
	make_chain 10 "$(printf %0399d 0)" 9000
	# The last 98 of these are longer than that too.
	make_chain 2100 d
	load tasks=1
	cat /proc/cpuclk/cgroups >table
	expect_range bytes "$(stat -c %s table)" 4000000 $((34 << 20))
	expect_eq "rows without a name" "$(cut -d' ' -f6 table | grep -cFx -- -)" $((8001 + 98))
	expect_match "an ordinary cgroup" "$(grep -F /ord table)" ' /ordinary$'
	whole=$(counter-cost table cgroups)
	note "a read takes $whole instructions"
	counter-cost table cgroups >/dev/null &
	sleep 0.02
	start=$(uptime_ns)
	cat /proc/cpuclk/processes >/dev/null
	kill -9 $! && { wait $! || true; }
	took=$(($(uptime_ns) - start))
	note "reading processes beside it and killing it took $took ns"
	expect_range "reading processes, and killing the reader" $took 0 $((whole / 4))
}
