# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154 # for jq; the variables that "simulate" prints
# "cpuclk record" on made-up machines, and "cpuclk report" on made-up recordings.
# packages: chromium chromium-driver fonts-dejavu-core jq mandoc python3-selenium sqlite3 tidy xz-utils
# machines: host
# shellcheck source=tools/tests/common/fake.sh
. "$TESTS/common/fake.sh"
export TZ=UTC
NAME=$'/a</script><img src=x onerror=alert(1)>"\',\e[31m\n%s;--é'

# simulate CPUS HOURS EPISODES MEGABYTES [NAME]: into the file "db", up to 08:00 on 2026-12-31.
simulate() { rm -f db && eval "$("$TOP/build/simulate" db "$@")"; }
report() { cpuclk report db "$@"; }
sql() { sqlite3 db "$1"; }

# A guest without counters. The host takes half of CPU 0, on which the cgroup $NAME must run.
stolen_machine() {
	put processor '1 1 0'
	put sys/devices/system/cpu/online 0-1
	put sys/devices/system/cpu/present 0-1
	put proc/sys/kernel/random/boot_id first
	put proc/stat.grows 'cpu  1 2 3 4 5 6 7 8' 'cpu0 {50} 0 0 0 0 0 0 {50}' 'cpu1 {100} 0 0 0 0 0 0 0'
	put sys/fs/cgroup/cpu.stat.grows 'usage_usec {1500000}'
	put sys/fs/cgroup/other/cpu.stat.grows 'usage_usec {1000000}'
	put "sys/fs/cgroup/${NAME//\//}/cpu.stat.grows" 'usage_usec {500000}'
	put "sys/fs/cgroup/${NAME//\//}/cpuset.cpus.effective" 0
}

has_runs() { [[ $(sqlite3 -readonly db 'SELECT count(*) FROM runs' 2>/dev/null) == "$1" ]]; }

# record RUNS [OPTION]...: returns once the file has so many runs.
record() {
	cpuclk record -o db -i 0.2 "${@:2}" &
	eventually "it has begun" has_runs "$1"
}

stop() { kill $! && wait $!; }

test_times_are_taken_as_journalctl_takes_them() {
	build build/sanitized/check-when
	expect stories "$TOP/build/sanitized/check-when"
	simulate 4 10 10 250
	expect_eq "an hour" "$(report --since '2026-12-31 03:00' --until 2026-12-31T05:00+01:00 --json | jq -c '[.recorded_seconds, .episodes[].start]')" \
		'[3600,"2026-12-31T03:30:00.000+00:00"]'
	expect_match "in another zone" "$(TZ=EST5 report --since '2026-12-30 22:00' --until '2026-12-30 23:00')" '^2026-12-30 22:30:00, for '
	expect_eq "beyond its ends" "$(report --since 2026-12-30 --until 2027-01-01 --json | jq -c '[.gaps[] | .reason, .seconds]')" \
		'["before",79200,"after",57600]'
	expect_match "outside it" "$(report --until 2020-01-01)" '^Nothing was recorded in that time.* from 2026-12-30 22:00:00 to'
	expect_status 2 "since: '3 am' is no time" report --since '3 am'
	expect_status 2 'is not before' report --since 04:00 --until 03:00
	expect_status 2 'only the CPUs up to 3' report -c 4
	expect_status 2 "keep: '0' is no span" cpuclk record --keep 0
}

test_a_name_stays_text_from_the_cgroup_to_the_terminal() {
	stolen_machine
	record 1
	sleep 1.5
	stop
	expect_eq JSON "$(report --json | jq -c --arg name "/${NAME//\//}" '[.episodes[0] | .cpus, .reasons, .mean_mhz,
		(.workloads[] | select(.name != "/") | .name == $name, .hit, .cycles)]')" '[[0],["steal"],null,false,false,null,true,true,null]'
	expect_match text "$(report)" '^  Hit: +/a<script>.*\\x1b\[31m\\x0a%s;--'
	expect_no_match "control characters" "$(report; report --json; report --trace -; sql 'SELECT * FROM episodes')" $'\e'
	expect_eq "what was not measured" "$(sql 'SELECT count(mhz), count(limits), count(busy) > 0 FROM cpu_samples')" '0|0|1'
}

test_a_reboot_and_a_stall_are_gaps() {
	stolen_machine
	record 1 && stop
	record 2 && stop
	put proc/sys/kernel/random/boot_id second
	record 3
	kill -STOP $! && sleep 6 && kill -CONT $!
	eventually "it goes on" has_runs 4
	stop
	expect_eq gaps "$(report --json | jq -c '[.gaps[].reason, .gaps[2].seconds >= 6, all(.episodes[]; .seconds < 6)]')" \
		'["stopped","reboot","stall",true,true]'
	expect_eq "files" "$(echo db*)" db
}

# On the model a suspend ends at once, and so leaves no gap.
test_a_suspend_is_a_gap() {
	stolen_machine
	record 1
	put waking 3600 && mv root/waking root/slept
	eventually "it goes on" has_runs 2
	stop
	expect_eq gaps "$(report --json | jq -c '[.gaps[].reason, .gaps[-1].seconds >= 3600, .recorded_seconds < 60]')" '["suspend",true,true]'
}

test_a_second_recorder_is_refused_and_a_reader_is_not() {
	stolen_machine
	record 1
	expect_status 1 'another recorder' cpuclk record -o db -- touch ran
	expect "nothing ran" [ ! -e ran ]
	expect_match "a report meanwhile" "$(report)" 'slow episode'
	stop
}

test_other_files_are_refused_and_left_as_they_are() {
	stolen_machine
	simulate 4 1 1 250
	sqlite3 foreign 'PRAGMA journal_mode = WAL; CREATE TABLE runs (x)' >/dev/null
	cp db newer && sqlite3 newer 'PRAGMA user_version = 2'
	head -c 5000 db >torn
	seq 1000 >text
	mkfifo pipe
	before=$(stat -c '%n %a %y' foreign newer text; cksum foreign newer text)
	for command in report 'record -o'; do
		for file in foreign text pipe; do
			# shellcheck disable=SC2086 # two words
			expect_status 1 'not a recording of cpuclk' cpuclk $command $file
		done
		# shellcheck disable=SC2086
		expect_status 1 'has format 2' cpuclk $command newer
		# shellcheck disable=SC2086
		expect_status 1 'malformed' cpuclk $command torn
	done
	expect_eq untouched "$(stat -c '%n %a %y' foreign* newer* text*; cksum foreign newer text)" "$before"
	expect_status 2 'the recording itself' report --html ./db
	expect_status 1 'No such file' cpuclk report missing
}

test_the_file_and_what_is_made_of_it_are_private() {
	stolen_machine
	umask 0
	touch db
	record 1 && expect_eq "with its log" "$(stat -c %a db db-wal db-shm | xargs)" '600 600 600' && stop
	report --html page --trace trace
	chmod 644 db
	record 2 && stop
	expect_eq modes "$(stat -c %a page trace db | xargs)" '600 600 640'
}

test_old_figures_are_coarser_and_then_go() {
	simulate 2 800 800 250
	expect_eq "the hours of each level" "$(sql 'SELECT round((max(end_ms) - min(start_ms)) / 3.6e6) FROM samples GROUP BY level' | xargs)" \
		'2.0 24.0 72.0 720.0 720.0'
	expect_eq "what is left" "$(report --json | jq -c '[.recorded_seconds / 86400, (.episodes | length), .merged_episodes, .gaps]')" '[30,720,0,[]]'
	expect_eq "the levels join up" "$(report --since '2026-12-31 05:00' --until '2026-12-31 06:10' --trace - |
		jq -c '[.traceEvents[] | select(.name == "CPU 0").ts] | [max - min > 4190e6, length > 900 and length < 1000]')" '[true,true]'
	expect_match "the worst" "$(report)" '^These are the worst 20'
}

test_only_the_service_prunes() {
	stolen_machine
	simulate 2 3 3 250
	cpuclk record -o db --keep 1s --max-size 1 -- sleep 0.3
	expect_eq "after a command" "$(sql 'SELECT count(*) FROM episodes WHERE reasons NOT LIKE "%steal%"')" 3
	cpuclk record -o db -i 0.2 --keep 1h &
	eventually "it has begun" has_runs 3
	stop
	expect_eq "with --keep" "$(sql 'SELECT count(*) FROM episodes WHERE reasons NOT LIKE "%steal%"')" 1
}

test_the_size_limit_merges_and_then_drops() {
	simulate 8 20 4000 1
	expect_range "the most bytes" "$most_bytes" 900000 1000000
	expect_eq "merged" "$(report --json | jq -c '[([.episodes[].parts] | add), .merged_episodes > 3000, .dropped_episodes, .episodes[-1].parts]')" '[4000,true,0,1]'
	expect_match "it says so" "$(report)" 'has merged [0-9]+ episodes into'
	simulate 8 300 8000 1
	expect_range "the most bytes" "$most_bytes" 900000 1000000
	expect_eq "dropped" "$(report --json | jq -c '[([.episodes[].parts] | add) + .dropped_episodes, .dropped_episodes > 0]')" '[8000,true]'
	expect_match "it says so" "$(report --until 2026-12-20)" 'has dropped the oldest history, with [0-9]+ episodes'
	expect_no_match "but not of later times" "$(report --since '2026-12-31 07:00')" dropped
}

test_a_reader_who_stays_cannot_break_the_size_limit() {
	simulate 8 0.01 0 1
	coproc sqlite3 db
	echo 'PRAGMA journal_mode = WAL; BEGIN; SELECT 1 FROM runs;' >&"${COPROC[1]}"
	head -n 2 <&"${COPROC[0]}" >/dev/null
	expect_error "the writer" 'a reader keeps its log' "$TOP/build/simulate" db 8 1 0 1
	expect_range "the file and its log" "$(cat db db-wal | wc -c)" 500000 1100000
}

test_a_file_that_cannot_grow_leaves_the_command_alone() {
	stolen_machine
	simulate 2 0.1 0 250
	expect_status 1 'File too large' sh -c 'ulimit -f 128; exec cpuclk record -o db -i 0.1 -- sh -c "sleep 6; : >done"'
	expect "the command has finished" [ -e "done" ]
}

test_a_file_that_cannot_grow_does_not_kill_the_service() {
	stolen_machine
	simulate 2 0.1 0 250
	(ulimit -f 64 && exec cpuclk record -o db -i 0.1) 2>said &
	eventually "it says so" grep -q 'File too large' said
	expect "it lives" kill $!
	wait $! || true
}

test_a_command_that_cannot_run_leaves_no_file() {
	stolen_machine
	expect_status 127 "cannot run 'no-such'" cpuclk record -- no-such
	expect_eq files "$(find . -name '*.db*')" ''
}

# By the Trace Event Format: each phase has its fields, times are in microseconds, and a thread's slices do not overlap.
test_the_trace_follows_its_format() {
	simulate 4 1 6 250 "$NAME"
	sql 'UPDATE episodes SET end_ms = end_ms + 900000 WHERE id = 2'
	report --since '2026-12-31 06:50' --trace trace
	expect_eq fields "$(jq -c '[.traceEvents[] | [.ph, (.name, .pid, .tid, .args, .ts, .dur | type[:3])] | join(" ")] | unique' trace)" \
		'["C str num num obj num nul","M str num num obj nul nul","X str num num obj num num"]'
	expect_eq counters "$(jq -c '[.traceEvents[] | select(.ph == "C" and .args.MHz > 0).name] | unique' trace)" '["CPU 0","CPU 1","CPU 2","CPU 3"]'
	expect_eq slices "$(jq -c '[.traceEvents[] | select(.cat == "episode") | [.ts / 1e6, .dur / 1e6]]' trace)" \
		"$(report --json | jq -c '[.episodes[] | [.time, .seconds]]')"
	expect_eq overlaps "$(jq '[.traceEvents[] | select(.ph == "X")] | group_by(.tid) |
		any(. as $lane | any(range(1; length); $lane[.].ts < $lane[. - 1].ts + $lane[. - 1].dur))' trace)" false
	expect_eq "a name" "$(jq --arg name "$NAME" 'any(.traceEvents[]; any(.args.workloads[]?; .name == $name))' trace)" true
}

test_the_page_works_in_chromium() {
	for cpus in 4 512; do
		simulate $cpus 0.5 3 250 "$NAME"
		report --html page.html
		expect "well formed" tidy -q -e --drop-empty-elements no page.html
		"$TESTS/common/browse.py" page.html >seen
		expect_eq "at $cpus CPUs, $(<seen)" "$(jq -c '[.errors, .requests, .images, .height > 150 and .height < 700, .before - .slow > 100,
			.again == .whole, (.dragged | test("07:4[45]:.. to .* 07:4[78]")), (.pointed | test("^CPU .* busy"))]' seen)" \
			'[[],0,0,true,true,true,true,true]'
		expect_match "the list" "$(jq -r .list seen)" '^Hit: /a</script><img src=x onerror=alert\(1\)>'
		expect_match "the summary" "$(jq -r .summary seen)" '^3 slow episodes from 2026-12-31 07:30:00'
	done
}

# This file was written by the first cpuclk that had a recorder. It must never be made anew.
test_format_1_opens_whole() {
	stolen_machine
	unxz -c "$TESTS/released/format-1.db.xz" >db
	expect_eq "the report" "$(report --json | jq -cS --slurpfile old "$TESTS/released/format-1.json" 'contains($old[0])')" true
	expect_eq "its episodes" "$(report --json | jq '.episodes | length')" "$(jq '.episodes | length' "$TESTS/released/format-1.json")"
	rows=$(sql 'SELECT * FROM samples')
	cpuclk record -o db -- sleep 0.3
	expect_eq "its figures, after more" "$(sql "SELECT * FROM samples LIMIT $(wc -l <<<"$rows")")" "$rows"
}

test_the_manual_s_queries_and_schema_are_true() {
	simulate 4 10 10 250
	sed -n '/^```sql$/,/^```$/ { /^```/!p }' "$TOP/docs/recorder.md" >queries
	expect_match "its queries" "$(sqlite3 -bail db <queries)" '^/batch.slice/nightly-build.service\|'
	for name in $(sql "SELECT m.name FROM sqlite_master AS m WHERE type != 'index' UNION
		SELECT c.name FROM sqlite_master AS m, pragma_table_info(m.name) AS c"); do
		expect "$name is described" grep -qF "\`$name\`" "$TOP/docs/recorder.md"
	done
	for command in record report dips; do
		expect "well formed" mandoc -Tlint -Wwarning "$TOP/tools/cli/man/cpuclk-$command.1"
		for option in $(cpuclk $command --help | grep -oE -- ' --[a-z-]+ '); do
			expect_match "$command" "$(tr -d "\\\\" <"$TOP/tools/cli/man/cpuclk-$command.1")" "$option"
		done
	done
}
