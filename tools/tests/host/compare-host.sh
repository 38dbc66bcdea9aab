# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016 # the commands that are run have their own variables
# "cpuclk compare" on the host's own processor, by whichever method works there.
# packages: jq mandoc bsdutils
# machines: host
# shellcheck source=tools/tests/common/fake.sh
. "$TESTS/common/fake.sh"
unset FAKE_ROOT
# shellcheck source=tools/tests/common/silicon.sh
. "$TESTS/common/silicon.sh"

test_made_up_runs_are_judged_rightly() {
	build build/sanitized/check-compare
	expect stories "$TOP/build/sanitized/check-compare"
}

test_commands_take_turns_after_their_warmups() {
	needs_silicon
	cpuclk compare --json -w 1 -r 3 -p 'printf p >>log' -n '%s"' 'printf a >>log; echo noise' 'cat; printf b >>log' \
		<<<input >json
	expect_eq "the order" "$(<log)" pbpapapbpbpapapb
	expect_eq JSON "$(jq -c '[.commands[] | .name, .runs, (.cycles | length), .different]' json)" \
		'["%s\"",3,3,false,null,3,3,false]'
	expect_eq "the first against itself" "$(jq -c '.commands[0] | [.command, (.ratio, .ratio_low, .ratio_high) * 1]' json)" \
		'["printf a >>log; echo noise",1,1,1]'
}

# runs OPTION...: how many "compare" makes of each command.
runs() { cpuclk compare --json -N "$@" | jq '.commands[1].cycles | length'; }

test_runs_have_a_least_and_a_most() {
	needs_silicon
	expect_eq "slow commands" "$(runs -m 3 'sleep 0.3' 'sleep 0.3')" 3
	expect_eq "fewer than the default" "$(runs --max-runs 4 true true)" 4
	expect_eq "both" "$(runs --min-runs ' 12' -M 12 true true)" 12
	expect_status 2 'at least 5 runs and at most 4' cpuclk compare -m 5 -M 4 true true
}

loop() { echo "awk 'BEGIN { for (i = 0; i < $1; i++) sum += i }'"; }

test_it_ends_with_a_sentence() {
	needs_silicon
	cpuclk compare -N -r 6 "$(loop 50000)" "$(loop 1000000)" >out 2>err
	expect_match sentence "$(tail -n 1 out)" '^B takes ([3-9]|[1-9][0-9])\.[0-9]+ times the cycles of A \([0-9.]+ to [0-9.]+\)\.$'
	expect_no_match "progress without a terminal" "$(<err)" Round
	script -qec "cpuclk compare -r 2 -n old -n \"$(printf 'n\033w')\" : ': '" /dev/null >out
	expect_match "on a terminal" "$(<out)" 'Round 1 of 2.*Round 2 of 2'
	expect_match "few runs" "$(<out)" '^n\\x1bw takes .* of old .*too few to tell'
	expect_match "a command that is all shell" "$(<out)" 'costs less than starting the shell'
}

test_a_failing_command_stops_it() {
	needs_silicon
	expect_status 1 "'echo why; exit 3' failed with status 3" cpuclk compare 'echo >>log' 'echo why; exit 3'
	expect_eq "runs of the other" "$(wc -l <log)" 1
	expect_status 1 '^why' cpuclk compare --show-output : 'echo why; exit 3'
	expect_status 1 'killed by signal 9' cpuclk compare -i : 'kill -9 $$'
	expect_status 1 "'false' failed" cpuclk compare -i -p false : :
	expect_status 127 "cannot run 'no-such'" cpuclk compare -N true no-such
	expect "-i goes on" cpuclk compare -i -r 2 --shell 'bash --norc' '[[ a ]]' false
	expect_status 143 '' cpuclk compare : 'sh -c "kill $PPID"; exec sleep 60'
}

test_no_verdict_comes_from_an_incomplete_count() {
	needs_silicon
	expect_error text '^B cannot be compared with A' cpuclk compare -r 1 : 'sleep 2 &'
	expect_error JSON 'command B lack a process that is still running' \
		sh -c "cpuclk compare --json -r 5 : 'sleep 2 &' >json"
	expect_eq verdict "$(jq -c '[.complete, (.commands[] | .complete), (.commands[1] | .ratio, .different)]' json)" \
		'[false,true,false,null,false]'
	expect "a server from --prepare is not the command's" cpuclk compare -r 1 -p 'sleep 2 &' : :
}

test_finished_rounds_are_reported_after_a_signal() {
	needs_silicon
	status=0
	cpuclk compare --json -r 9 : 'echo >>log; [ $(wc -l <log) -lt 3 ] || { sh -c "kill $PPID"; exec sleep 60; }' >json || status=$?
	expect_eq report "$status $(jq -c '[.complete, (.commands[].cycles | length)]' json)" '143 [false,2,2]'
}

test_a_closed_output_is_a_failure() {
	needs_silicon
	expect_status 1 'cannot write' sh -c 'cpuclk compare -r 1 : : >&-'
}

test_wrong_usage_names_its_cause() {
	expect_status 2 '2 to 26 commands' cpuclk compare true
	expect_status 2 '2 to 26 commands' cpuclk compare {1..27}
	expect_status 2 'command B is empty' cpuclk compare true ' '
	expect_status 2 'runs' cpuclk compare -r 0 true true
	expect_status 2 'once for each' cpuclk compare -p : -p : true true true
	expect_status 2 'more names' cpuclk compare -n a -n b -n c true true
	expect_status 2 'leave out -N' cpuclk compare -N true 'touch ran | cat'
	expect "nothing ran" [ ! -e ran ]
}
