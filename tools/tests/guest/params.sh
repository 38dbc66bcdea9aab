# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# The module's parameters, and its version.
# files: dkms.conf

# machines: tools
test_bad_values_are_refused_with_a_message() {
	allow_warning 'is refused|invalid for parameter'
	for bad in interval_ms=9 interval_ms=10001 interval_ms=-5 interval_ms=1s interval_ms= \
		source=rdtsc restrict=nonsense sample_isolated=2 trace_writes=10; do
		expect_error "$bad" 'nvalid' load $bad
		expect_match "the log" "$(dmesg)" "cpuclk: ${bad%=*}=\"${bad#*=}\" is refused: give "
	done
	load
	expect "a write is refused" not set_param interval_ms 5
	expect_eq "the old value stays" "$(cat "$PARAMS/interval_ms")" 100
}

test_values_are_taken_as_people_type_them() {
	load source=MSR trace_writes restrict=No interval_ms=050
	expect_eq values "$(cd "$PARAMS" && cat source trace_writes restrict sample_isolated interval_ms | xargs)" \
		"msr 1 0 0 50"
	set_param interval_ms '  250 '
	set_param trace_writes ' OFF'
	expect_eq values "$(cd "$PARAMS" && cat interval_ms trace_writes | xargs)" "250 0"
}

test_forced_source_that_does_not_work_fails_the_load() {
	allow_warning 'does not work|cannot set up'
	expect_error amd_ro 'No such device' load source=amd_ro
	expect_error pmu 'No such device' load source=pmu
	expect_match log "$(dmesg)" 'source=amd_ro does not work: not an AMD'
	expect_match log "$(dmesg)" 'source=pmu does not work: perf cannot count'
	load source=none
	expect_eq source "$(value source)" none
}

test_tasks_stays_0_without_counters() {
	load source=none tasks=1
	expect_eq "after the load" "$(cat "$PARAMS/tasks")" 0
	expect_error "a write" 'No data available' set_param tasks 1
	expect_eq "after the write" "$(cat "$PARAMS/tasks")" 0
	expect "another parameter can change" set_param interval_ms 50
}

test_module_has_the_version() {
	load
	expect_eq "the command's" "cpuclk $(cat /sys/module/cpuclk/version)" "$(cpuclk --version)"
	expect_eq "the release" "$(cut -d+ -f1 /sys/module/cpuclk/version)" \
		"$(sed -n 's/^PACKAGE_VERSION="\([^+"]*\).*/\1/p' /work/dkms.conf)"
}
