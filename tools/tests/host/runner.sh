# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016 # the made-up tests have their own variables
# The runner itself: no test may go missing without a failure.
# machines: host

# [FLAGS=...] run_copy LINE...: a copy of the runner, whose only tests are these lines of one file.
run_copy() {
	mkdir -p tools/tests/{host,guest}
	touch tools/tests/guest/none.sh
	cp -r "$TOP/tools/vm" tools/
	cp -r "$TESTS"/{run,driver.sh,common} tools/tests/
	ln -sf /bin/true tools/tests/prepare
	echo 'host -' >tools/tests/machines
	printf '%s\n' '# machines: host' "$@" >tools/tests/host/made_up.sh
	# shellcheck disable=SC2086 # one flag to a word
	tools/tests/run -m host $FLAGS
}

test_a_lost_report_fails_whatever_else_passed() {
	suite='test_suite() { expect cases true; printf "@pass made_up/suite/%s\n" 1 2 3; }'
	expect_match "with all reports" "$(run_copy "$suite")" '^4 passed, 0 failed$'
	# Text without a newline, as from a garbled console, swallows the verdict after it.
	expect_error "without one" 'FAIL made_up/lost on host: it did not report' run_copy "$suite" \
		'test_lost() { expect it true; printf noise >>/proc/$$/fd/1; }'
}

test_the_brief_form_shows_progress_failures_and_a_summary() {
	mkdir build
	said=$(FLAGS=-q run_copy 'test_a() { expect it true; }' 'test_b() { expect that false; }') || true
	expect_eq "its output" "$(sed 's/ *(.*//; s/ *[0-9]* min.*//; s/^ *//' <<<"$said" | xargs -d '\n' printf '%s|')" \
		'Running the tests|[1/1] host, made_up|FAIL made_up/b on host, made_up|failed: that: false|Ended with status 1.||The tests took|FAIL made_up/b on host: that: false|1 passed, 1 failed|'
	expect_match "its log" "$(<build/test.log)" '^ok +made_up/a'
	expect_eq "the end of the long form" "$(run_copy 'test_a() { expect that false; }' 'test_b() { expect it true; }' | tail -n 2 | head -n 1)" \
		'FAIL made_up/a on host: that: false'
}

test_a_test_that_would_never_run_is_refused() {
	expect_error "defined twice" 'two tests are named made_up/a' run_copy 'test_a() { false; }' 'test_a() { true; }'
	expect_error "misspelt" 'write a test as' run_copy 'test_a() { true; }' 'test_B () { false; }'
	expect_error "no assertion" 'asserted nothing' run_copy 'test_a() { true; }'
}

test_one_failure_among_repeats_fails_the_run() {
	second_fails="test_a() { echo >>'$SCRATCH/runs'; expect it [ \$(wc -l <'$SCRATCH/runs') != 2 ]; }"
	FLAGS='-r 3' expect_error "the second of three" '^2 passed, 1 failed$' run_copy "$second_fails"
	FLAGS='-r 0' expect_error "no run at all" '-r takes a whole number above 0' run_copy "$second_fails"
}
