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
		expect_range "facts in $release" "$(wc -l <"$release")" 200 10000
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
