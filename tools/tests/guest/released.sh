# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# What a release has published keeps working. Nothing in tools/tests/released may be taken back.
# machines: counters
# programs: jq
# packages: jq
# files: tools/lib/cpuclk.map
# shellcheck source=tools/tests/released/surface.sh
. "$TESTS/released/surface.sh"

test_every_fact_of_each_release_still_holds() {
	stay_on_cpu0
	surface >facts
	for release in "$TESTS"/released/*.txt; do
		expect_range "facts in $release" "$(wc -l <"$release")" 100 10000
		expect_eq "what no longer holds of $release" "$(grep -vxFf facts "$release")" ""
	done
}

test_old_program_runs_on_the_present_library() {
	expect_error "without the module" '^error -19: [a-z]' old-program
	load
	for mode in module rdpmc; do
		taskset 1 old-program $mode >said
		read -r cycles ref_cycles elapsed_ns overhead rest <said
		expect_near "$mode: cycles" "$cycles" 390000000 10000
		expect_near "$mode: reference cycles" "$ref_cycles" 270000000 10000
		expect_near "$mode: time" "$elapsed_ns" 100000000 10000
		expect_range "$mode: overhead" "$overhead" 1 20000
		expect_eq "$mode: estimates, flags and the memory after the result" "$rest" "0 0 intact"
	done
}

# shellcheck disable=SC2154 # the variables that it prints
test_program_of_0_2_0_runs_on_the_present_library() {
	for best in perf module; do
		taskset 1 program-0.2.0 >said || fail "$(cat said)"
		eval "$(cat said)"
		expect_eq "method, CPUs, and the memory after each result" "$method $cpus $after" "$best 2 abc"
		expect_near "$best: cycles" "$cycles" 390000000 10000
		expect_near "$best: branches" "$branches" $((390000000 * 0xc4 / 256)) 10000
		expect_near "$best: cycles of 397 instructions" "$bench" 1548 10000
		expect_near "$best: the TSC's rate" "$tsc_hz" 2700000000 1000
		expect_near "$best: MPERF's rate" "$mperf_hz" 2700000000 1000
		[ $best = module ] || load
	done
}
