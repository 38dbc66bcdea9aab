# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016 # for jq
# "cpuclk record" on the model, judged by what "cpuclk report" then says.
# programs: jq mkfs.ext4 sqlite3
# packages: e2fsprogs jq sqlite3
# drivers: crc16 crc32c_generic ext4 jbd2 loop mbcache
stay_on_cpu0

# record [PREFIX]... [-- OPTION...]: into the file "db", and waits until it has begun.
record() {
	local prefix=''

	while [ $# -gt 0 ] && [ "$1" != -- ]; do prefix="$prefix $1" && shift; done
	[ $# = 0 ] || shift
	$prefix cpuclk record -o "${DB:-db}" "$@" 2>>said &
	recorder=$!
	# 128 is the system call rt_sigtimedwait.
	until grep -q "^128 " /proc/$recorder/syscall; do kill -0 $recorder && sleep 0.1 || return; done
}

stop() {
	kill "$recorder"
	wait "$recorder"
	cpuclk report "${DB:-db}" --json >json
}

# slow SECONDS CPU...: holds them at 800 MHz. Sets began, in seconds since 1970.
slow() {
	local seconds="$1" cpu

	shift
	began=$(jq -n now)
	for cpu; do model "$cpu" core_khz 800000; done
	sleep "$seconds"
	for cpu; do model "$cpu" core_khz 3900000; done
}

# expect_json WHAT FILTER EXPECTED
expect_json() { expect_eq "$1, in $(cat json)" "$(jq -c "$2" json)" "$3"; }
episode() { jq ".episodes[0].$1" json; }
sql() { sqlite3 "${DB:-db}" "$1"; }

# expect_no_leap: busy CPUs ran at 3900 MHz throughout, and no figure says otherwise.
expect_no_leap() {
	expect_json "episodes" .episodes '[]'
	expect_eq "figures that cannot be" "$(sql 'SELECT * FROM cpu_samples WHERE mhz NOT BETWEEN 3850 AND 3950 OR busy > 100
		OR lost > 9 OR cpu = 1 AND busy < 80 OR end_ms - start_ms NOT BETWEEN 0 AND 20000')" ''
}

# machines: recorder
test_a_dip_of_300_ms_is_kept_whatever_the_interval() {
	load
	busy_in victim 1
	busy_in bystander 2
	record -- -i 1min
	sleep 0.7
	model 0 msr.0x1b1 4
	slow 0.3 1
	model 0 msr.0x1b1 0
	sleep 1.2
	stop
	expect_json "what and why" '[.episodes[] | .cpus, .reasons]' '[[1],["prochot"]]'
	expect_range "its start" "$(episode "time - $began")" -0.15 0.2
	expect_range "its length" "$(episode seconds)" 0.2 0.5
	expect_near "its clock" "$(episode min_mhz)" 800 20000
	expect_json "who" '[.episodes[0].workloads[] | select(.name != "/") | .name, .hit, .cycles == .estimated_cycles]' \
		'["/bystander",false,true,"/victim",true,true]'
	expect_near "the victim's cycles" "$(episode 'workloads[] | select(.name == "/victim").cycles')" "$(episode 'seconds * 8e8')" 200000
	expect_match "in words" "$(cpuclk report db | tr -s ' \n' ' ')" \
		'CPU 1 lost [78].% of the speed, at 8.. MHz.* prochot: .* Hit: /victim, .*\(estimated\) Ran meanwhile: /bystander'
	expect_eq "its mode" "$(stat -c %a db)" 600
	expect_eq "dips of that CPU, and of a later time" "$(cpuclk dips -c 1 --since -1min --json | wc -l) $(cpuclk dips -c 2 --json; cpuclk dips --since now --json)" '1 '
}

# A dip shows only some time after its start, which may then lie in an earlier watch.
test_a_victim_has_the_slow_clock_from_the_start_of_a_dip() {
	load
	busy_in victim 1
	record -- -i 0.4
	for _ in 1 2 3 4; do slow 0.5 1 && sleep 1; done
	stop
	expect_json "the victim's clock against the episode's" '[.episodes[] | .mean_mhz as $mhz |
		.workloads[] | select(.name == "/victim") | .cycles / .cpu_seconds / $mhz / 1e5 | round / 10]' '[1,1,1,1]'
}

test_the_module_counts_the_victims_cycles() {
	load tasks=1
	busy_in jobs/a 1
	busy_in jobs/b 2
	# More scans would use up their allowance on the model, and the cycles would be estimated.
	record -- -i 0.5
	slow 4.5 1 2
	sleep 1
	slow 0.5 2
	sleep 0.4
	stop
	expect_json "CPUs" '[.episodes[].cpus]' '[[1,2],[2]]'
	# A kernel thread that is seen on a slow CPU rightly marks the root.
	expect_json "who" '[.episodes[] | [.workloads[] | select(.hit).name] - ["/"] | sort]' '[["/jobs/a","/jobs/b"],["/jobs/b"]]'
	# The episode consists of the module's whole samples, so it may begin and end at the full clock.
	expect_near "cycles" "$(episode 'workloads[0].cycles')" "$(episode 'seconds | . * 8e8 + ([. - 4.5, 0] | max) * 31e8')" 150000
	expect_range "their estimated share" "$(episode 'workloads[0] | .estimated_cycles / .cycles')" 0 0.3
	expect_eq "filters" "$(for filter in -c1 -c3 --cgroup=jobs/a/ --cgroup=/jobs --cgroup=/job; do
		cpuclk report db "$filter" --json | jq '.episodes | length'; done | xargs)" '1 0 2 2 0'
}

test_without_the_module_it_takes_three_intervals() {
	busy_in victim 1
	busy_in bystander 2
	record -- -i 0.2
	slow 0.1 1
	sleep 0.6
	slow 0.6 1
	sleep 0.6
	stop
	# The root cgroup is hit too if it is seen to set the model's clock, which it does on CPU 1.
	expect_json "episodes" '[.episodes[] | .cpus, [.workloads[] | select(.hit).name] - ["/"]]' '[[1],["/victim"]]'
	expect_range "its length, in whole watches" "$(episode seconds)" 0.55 1.05
	expect_near "its clock" "$(episode min_mhz)" 800 20000
	expect_eq "method" "$(sql 'SELECT DISTINCT method FROM samples')" perf
}

test_a_user_records_only_what_a_user_may_see() {
	busy_in victim 1
	for way in none module restricted; do
		case $way in
		module) load ;;
		restricted) unload && load restrict=1 ;;
		esac
		DB=$way record as-nobody -- -i 0.2
		model 0 msr.0x1b1 4
		slow 0.7 1
		model 0 msr.0x1b1 0
		DB=$way stop
		echo "$(jq -c '[.episodes[].reasons, .overview.unmeasured_percent > 90]' json)" \
			"$(DB=$way sql 'SELECT count(mhz) > 0, count(limits), max(busy) FROM cpu_samples')" >>found
	done
	expect_eq "episodes, clocks, limits and load" "$(xargs <found)" '[true] 0|0|100 [[unknown],false] 1|0|100 [true] 0|0|100'
	expect_match "in words" "$(cpuclk report none)" '^The clock was not measured'
}

test_cap_perfmon_is_enough_where_debian_allows_perf() {
	busy_in job 1
	for level in 3 2; do
		paranoid $level
		DB=$level record as-capable -- -i 0.2
		sleep 0.5
		DB=$level stop
		jq .overview.mean_mhz json >>clocks
	done
	expect_eq "clocks" "$(xargs <clocks)" 'null 3900'
}

test_a_quota_hits_its_cgroup() {
	load
	echo +cpu >"$CGROUPS/cgroup.subtree_control"
	busy_in held 1
	busy_in free 2
	record as-nobody -- -i 0.2
	echo '2000 10000' >"$CGROUPS/held/cpu.max"
	sleep 2
	echo max >"$CGROUPS/held/cpu.max"
	sleep 1
	stop
	expect_json "episodes" '[.episodes[] | .cpus, .reasons, [.workloads[] | .name, .hit]]' '[[],["quota"],["/held",true]]'
	expect_range "its loss" "$(episode lost_percent)" 50 85
}

test_a_command_gets_a_new_file_and_keeps_its_status() {
	load
	status=0
	cpuclk record -- sh -c 'work 1 busy 1.2 & sleep 0.4; model 1 core_khz 800000; wait; exit 7' 2>said || status=$?
	expect_eq status $status 7
	cpuclk report "$(grep -o 'cpuclk-[0-9-]*\.db' said)" --json >json
	expect_json "who" '[.episodes[] | .cpus, any(.workloads[]; .hit and (.name | startswith("sh -c work")))]' '[[1],true]'
}

# crowd SECONDS: records a shell that works for so long beside two rivals, and then sleeps.
crowd() {
	cpuclk record -o "db$1" -- taskset 2 sh -c 'sleep 0.2; work 1 busy "$0" & work 1 busy "$0" &
		while kill -0 $!; do :; done; sleep 0.7' "$1" 2>said
	cpuclk report "db$1" --json >json
}

test_a_command_s_crowd_is_an_episode_only_if_it_lasts() {
	load
	crowd 0.05
	expect_json "for a moment" .episodes '[]'
	crowd 1
	expect_json "for a second" '[.episodes[] | .cpus, .reasons]' '[[1],["crowded"]]'
}

test_a_varying_load_on_healthy_cpus_is_no_episode() {
	for way in perf module; do
		[ $way = perf ] || load
		DB=$way record -- -i 0.2
		demand 1 3 5 100 1 &
		for length in 0.13 0.5 0.37 0.9; do work 2 busy $length && sleep 0.23; done
		DB=$way stop
		expect_json "by $way" '[.episodes, .gaps]' '[[],[]]'
	done
}

# breaks REASONS COMMAND...: each command in turn, under a recorder that keeps an hour.
breaks() {
	local reasons="$1" command

	shift
	load
	busy_in job 1
	record -- -i 0.2 --keep 1h
	for command; do
		sleep 0.5
		eval "$command"
	done
	sleep 0.6
	stop
	expect_no_leap
	expect_eq "runs" "$(sql 'SELECT began FROM runs' | uniq | xargs)" "start $reasons"
}

test_a_stepped_clock_makes_no_leap_and_prunes_nothing() {
	start=$(date +%s)
	breaks clock_step 'date -s @$((start + 400 * 86400)) >/dev/null' 'date -s @$((start + 60)) >/dev/null'
	expect_json "gaps" '[.gaps[].reason]' '["clock_step","clock_step"]'
	expect_range "what was recorded" "$(jq .recorded_seconds json)" 1 2.5
	expect_range "the oldest figure" "$(sql "SELECT min(start_ms) / 1000 - $start FROM samples WHERE level = 0")" 0 2
}

test_hotplug_makes_no_leap() {
	breaks hotplug 'set_online 2 0' 'set_online 2 1'
	expect_eq "the CPU that was away" "$(sql 'SELECT busy IS NULL FROM cpu_samples WHERE cpu = 2 AND level = 4' | xargs)" '0 1 0'
}

test_a_reloaded_module_makes_no_leap() {
	# The watch in which the module comes is lost, and the next is by perf if the module has no counts at its start.
	breaks module unload 'load; sleep 0.5' 'unload; load; sleep 0.5'
	expect_match "methods" "$(sql 'SELECT method FROM samples WHERE level = 0' | uniq | xargs)" '^module (perf module ?)+$'
	record -- -i 0.2
	slow 0.5 1
	unload
	load
	sleep 0.8
	slow 0.5 1
	sleep 0.3
	stop
	expect_json "dips before and after" '[.episodes[].cpus]' '[[1],[1]]'
	expect_range "the second, which has the number of the first" "$(jq '.episodes[1].seconds' json)" 0.35 0.7
}

test_a_full_disk_is_a_gap() {
	mkdir disk && mount -t tmpfs -o size=2m disk disk
	trap 'umount -l disk' EXIT
	export DB=disk/db
	load
	record -- -i 0.5
	sleep 1
	cat /dev/zero >disk/filler 2>/dev/null || true
	sleep 40
	rm disk/filler
	sleep 12
	stop
	expect_match "it says so" "$(xargs <said)" "^cpuclk: cannot write disk/db: .*full.* cpuclk: disk/db can be written again$"
	expect_json "gaps" '[.gaps[].reason] | unique' '["write_error"]'
	expect_eq "the file" "$(sql 'PRAGMA integrity_check')" ok
}

# A copy of the disk under a mounted file system lacks all that was not synced.
test_a_power_cut_loses_under_ten_seconds() {
	load_drivers crc16 crc32c_generic mbcache jbd2 ext4 loop
	truncate -s 8M image && /opt/bin/mkfs.ext4 -q image && mkdir disk copy && mount -t ext4 -o loop,commit=600 image disk
	trap 'umount -l disk copy' EXIT
	load
	DB=disk/db record
	# The first commit comes after a second.
	sleep 11.5
	kill -9 "$recorder"
	now=$(jq -n now)
	cp image image.cut && mount -t ext4 -o loop image.cut copy
	for file in disk/db copy/db; do
		cp $file alone
		for each in $file alone; do
			cpuclk report "$each" --json >json
			expect_range "the seconds that $each lacks" "$(jq "$now - (.until[:19] + \"Z\" | fromdate)" json)" 0 10
		done
		DB=$file record
		DB=$file stop
		expect_eq "$file goes on" "$(DB=$file sql 'PRAGMA integrity_check; SELECT count(*) FROM runs' | xargs)" 'ok 2'
	done
}

test_a_suspend_makes_no_leap() {
	load
	busy_in job 1
	record -- -i 0.2
	sleep 0.5
	suspend_to_ram
	sleep 1
	stop
	expect_json "episodes" .episodes '[]'
	expect_eq "clocks that cannot be" "$(sql 'SELECT * FROM cpu_samples WHERE mhz NOT BETWEEN 3850 AND 3950 OR busy > 100')" ''
	expect_range "the last clock" "$(sql 'SELECT mhz FROM cpu_samples WHERE cpu = 1 AND level = 0 ORDER BY end_ms DESC LIMIT 1 OFFSET 1')" 3850 3950
}

# machines: host-counters
test_stolen_time_is_an_episode() {
	busy_in job 0
	record as-nobody -- -i 0.2
	model 0 steal_ns 2000000 steal_every_us 4000
	sleep 1
	model 0 steal_every_us 0
	sleep 0.5
	stop
	expect_json "episodes" '[.episodes[] | .cpus, .reasons, .mean_mhz, [.workloads[] | select(.name == "/job").hit]]' '[[0],["steal"],null,[true]]'
	expect_range "its loss" "$(episode lost_percent)" 35 55
}
