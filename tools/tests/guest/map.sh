# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# /proc/cpuclk/map, and the library's reader of it.

# A sample may be taken between the two reads.
expect_map_is_stat() {
	for _ in 1 2 3 4 5 6 7 8; do
		before=$(sed 1d /proc/cpuclk/stat) rows=$(nobody map-check rows)
		[ "$before" != "$(sed 1d /proc/cpuclk/stat)" ] || break
	done
	expect_eq "$1" "$rows" "$before"
}

# machines: isolated
test_it_holds_what_stat_shows() {
	let_cpus_sleep
	load interval_ms=1000
	wrmsr -p 1 0xe8 0
	work 1 busy 1.1
	expect_map_is_stat "just after work"
	expect_match "what was compared" "$(echo "$rows" | xargs)" ' 1 running .* (309999.|310000.) 1 [0-9]+ [0-9]+ 2 stale '
	set_param interval_ms 100
	sleep 0.5
	expect_map_is_stat "once it has slept"
	expect_match "what was compared" "$rows" '^1 idle'
	set_param interval_ms 1000
	set_online 1 0
	set_param sample_isolated 1
	expect_map_is_stat "with a CPU offline, and none left alone"
	expect_match "what was compared" "$(echo "$rows" | xargs)" ' 1 offline .* 2 (running|idle) '
	unload
	load source=none
	expect_map_is_stat "without a source"
}

test_new_samples_on_request() {
	load interval_ms=10000
	first=$(column time_ns 1)
	expect "a new sample" [ "$(map-check rows 1 | awk '$1 == 1 { print $3 }')" -gt "$first" ]
	expect_match "on the reader's own isolated CPU" "$(taskset 4 map-check rows 1)" '^2 (running|idle)'
	expect_error "for an ordinary user" 'error -13' nobody map-check rows 1
}

test_a_read_makes_no_system_call() {
	load
	expect "under seccomp" nobody map-check no-calls
	expect "at most room" nobody map-check room
}

# machines: tools small
test_no_mapping_is_writable() {
	load
	expect "even for root" map-check read-only
}

test_restrict_covers_it() {
	expect_error "without the module" 'error -19' map-check rows
	load restrict=1
	expect_error "an ordinary user" 'error -13: .*restrict=1' nobody map-check rows
	expect_error "its header" 'Permission denied' nobody cat /proc/cpuclk/map
	expect_match "with CAP_PERFMON" "$(as-capable map-check rows)" '^0 '
}

test_a_mapping_outlives_the_module() {
	load
	expect "through two reloads" map-check reload
}

# machines: small
test_no_sample_is_torn() {
	load
	taskset 2 map-check keep-sampling &
	sleep 0.1
	expect "3000 samples" taskset 1 map-check whole-samples
}
