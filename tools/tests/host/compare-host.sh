# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016 # the commands that are run have their own variables
# "cpuclk compare" on the host's own processor, by whichever method works there.
# packages: git jq mandoc bsdutils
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
	expect_match "the order" "$(<log)" '^(papb|pbpa){4}$'
	expect_eq JSON "$(jq -c '[.commands[] | .name, .runs, (.cycles | length), .different]' json)" \
		'["%s\"",3,3,false,null,3,3,false]'
	expect_eq "the first against itself" "$(jq -c '.commands[0] | [.command, (.ratio, .ratio_low, .ratio_high) * 1]' json)" \
		'["printf a >>log; echo noise",1,1,1]'
}

test_the_order_is_drawn_at_random() {
	needs_silicon
	cpuclk compare -r 100 'printf a >>log' 'printf b >>log' 'printf c >>log' >out
	expect_eq orders "$(fold -w 3 log | sort -u | xargs)" 'abc acb bac bca cab cba'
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

# reports STATUS REGEX OPTION...: how "compare" ends, and what its report says.
reports() {
	local status=0

	cpuclk compare "${@:3}" >out || status=$?
	expect_eq "status of ${*:3}, which said $(<out)" $status "$1"
	expect_match "${*:3}" "$(<out)" "$2"
}

test_a_gate_passes_fails_or_stays_open() {
	needs_silicon
	small=$(loop 50000) large=$(loop 500000)
	reports 3 '^Failed: B takes over 50% more than A' -N --fail-above ' 50 %' "$small" "$large"
	reports 0 '^Passed' -N --fail-above 0 "$large" "$small"
	reports 4 'precision of 0.001% was not reached' -N --fail-above 500 --precision 0.001 -M 10 "$small" "$small"
	reports 4 '"gate":"undecided","precise":false' -N --json --fail-above 500 --max-time 1ms "$small" "$small"
	reports 0 'precision of 50% was reached' -N --precision 50 "$small" "$small"
	expect_eq "runs in no time" "$(runs -r 50 --max-time 1ms true true)" 1
}

test_no_gate_passes_a_command_that_fails() {
	needs_silicon
	expect_status 1 'killed by signal 11' cpuclk compare --fail-above 5 : 'kill -SEGV $$'
	reports 1 '^B failed in 7 runs, at last with status 3' -i -w 1 -r 6 --fail-above 900 : 'exit 3'
	expect_status 1 'cannot find a command' cpuclk compare : no-such-command
	reports 0 '^B cannot be compared with A, as the shell could not find' -i -r 6 : no-such-command
	reports 1 '^Failed: the gate needs runs that succeed' -i -r 6 --fail-above 900 : 'kill -SEGV $$'
	for broken in 'kill -SEGV $$' false ''; do
		cpuclk compare --json : "$broken" >json || true
		expect "jq does not pass '$broken'" not jq -e '.commands[1].ratio_low < 1.05' json
	done
}

test_together_they_share_one_cpu_at_one_time() {
	needs_silicon
	line='printf "(" >>log; grep Cpus_allowed_list /proc/self/status >>cpus; sleep 0.5; printf ")" >>log'
	reports 0 '^A waits for' --together -r 1 -p 'printf p >>prepared' "$line" "$line"
	expect_match "alone, and then together" "$(<log)" '^\(\)\(\)\(\(\)'
	expect_match "one CPU" "$(tail -n +3 cpus | sort -u | xargs)" '^Cpus_allowed_list: [0-9]+$'
	expect_eq "a preparation for each run" "$(wc -c <prepared)" "$(wc -l <cpus)"
}

test_together_no_long_command_ends_alone() {
	needs_silicon
	cpuclk compare --together --json -r 2 "printf a >>log; $(loop 10000)" "$(loop 5000000); printf b >>log" >json
	expect_match "fillers" "$(<log)" '^ab(aa+b){2}a*$'
	expect_eq "counted runs" "$(jq -c '[.complete, .commands[].runs]' json)" '[true,2,2]'
}

# later COMMAND: a line that does nothing in its first run, which is alone.
later() { echo "if [ -e seen ]; then $1; fi; : >seen"; }

test_together_faults_are_the_right_commands() {
	needs_silicon
	expect_status 1 "'if .* killed by signal 11" cpuclk compare --together : "$(later 'kill -SEGV $$')"
	rm seen
	reports 1 '"gate":"broken"' --together --json --fail-above 5 -r 3 : "$(later '(sleep 2 &)')"
	expect_eq complete "$(jq -c '[.commands[].complete]' out)" '[true,false]'
	rm seen
	expect_status 1 'helper process has died' cpuclk compare --together : "$(later 'kill -9 $PPID')"
	rm seen
	cpuclk compare --together : "$(later 'echo $$ >pid; exec sleep 600')" &
	eventually "the round begins" test -s pid
	kill $!
	status=0
	wait $! || status=$?
	expect_eq "status after a signal" $status 143
	expect "the command has ended" not kill -0 "$(<pid)"
}

test_it_tells_of_waiting() {
	needs_silicon
	cpuclk compare -N -r 3 'sleep 0.02' 'sleep 0.4' >out
	expect_match waiting "$(<out)" '^B waits for 9[0-9]% of its time'
	expect_match "wall time" "$(<out)" '^B takes ([3-9]|[12][0-9])\.[0-9]+ times the wall time of A'
}

test_a_failing_command_stops_it() {
	needs_silicon
	expect_status 1 "'echo why; exit 3' failed with status 3" cpuclk compare 'echo >>log' 'echo why; exit 3'
	expect_match "runs of the other" "$(touch log && wc -l <log)" '^[01]$'
	reports 1 '^why' --show-output : 'echo why; exit 3'
	expect_eq "output beside JSON" "$(cpuclk compare --json --show-output -r 1 'echo noise' | jq .complete)" true
	expect_status 1 'killed by signal 9' cpuclk compare -i=1,2 : 'kill -9 $$'
	expect_status 1 "'false' failed" cpuclk compare -i -p false : :
	expect_status 127 "cannot run 'no-such'" cpuclk compare -N true no-such
	expect "-i goes on" cpuclk compare -i -r 2 --shell 'bash --norc' '[[ a ]]' false
	expect_status 143 '' cpuclk compare : 'sh -c "kill $PPID"; exec sleep 60'
	expect_status 143 '' cpuclk compare : 'trap "" TERM; kill $PPID; sleep 0.3'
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

test_finished_blocks_are_reported_after_a_failure() {
	needs_silicon
	echo old >kept
	reports 1 '^AB .* : 27 ' -r 1 -s : --export-json json -P n 0 29 '[ {n} != 28 ] && : {n}'
	expect_eq exported "$(jq -c '[.complete, (.results | length)]' json)" '[false,28]'
	expect_status 1 'failed with status 1' cpuclk compare --export-csv kept true false
	expect_eq "an export with nothing new" "$(<kept)" old
	expect_status 1 "cannot write to 'no/such'" cpuclk compare --export-csv no/such 'touch ran'
	expect_status 1 "cannot write '/dev/full'" cpuclk compare -r 1 --style none --export-csv /dev/full :
	expect "nothing ran" [ ! -e ran ]
}

test_exports_keep_a_name_as_text() {
	needs_silicon
	cpuclk compare -r 1 -n 'é,"`|' -n $'a\n\e' --export-csv csv --export-markdown table : : >out
	expect_match CSV "$(<csv)" '^"é,""`\|",'
	expect_match Markdown "$(<table)" '^\| `` é,"`\\\| `` \| [0-9]'
	expect_eq "control characters" "$(grep -cF 'a\x0a\x1b' csv table | xargs)" 'csv:1 table:1'
}

# The recipe is the block of shell in the manual. The change makes the program do ten times the work.
test_the_recipe_gates_a_pull_request() {
	needs_silicon
	sed -n '/^```sh$/,/^```$/ { /^```/!p }' "$TOP/docs/benchmarking.md" >gate
	export GIT_{AUTHOR,COMMITTER}_{NAME,EMAIL}=test GIT_CONFIG_GLOBAL=/dev/null
	git init -qb main project && cd project || return
	printf 'bench: bench.sh\n\tinstall bench.sh bench\n' >Makefile
	for turns in 50000 500000 50000; do
		printf '#!/bin/sh\n%s\n' "$(loop $turns)" >bench.sh
		git add Makefile bench.sh && git commit -qm $turns
		[ $turns = 50000 ] || BASE=HEAD^ sh -e ../gate >out 2>&1 || status=$?
	done
	expect_eq "a slower change, which said $(<out)" "${status:-0}" 3
	expect_match summary "$(<speed.md)" '^\| `new` '
	expect "a faster change" env BASE=HEAD^ sh -e ../gate
}

test_a_closed_output_is_a_failure() {
	needs_silicon
	expect_status 1 'cannot write' sh -c 'cpuclk compare -r 1 : : >&-'
}

test_wrong_usage_names_its_cause() {
	expect_status 2 '1 to 10000 commands' cpuclk compare
	expect_status 2 '1 to 10000 commands' cpuclk compare -P n 1 100000000000 'touch ran'
	expect_status 2 'needs two commands' cpuclk compare --fail-above 1 'touch ran'
	expect_status 2 'one after the other' cpuclk compare --together -s 'touch ran' true true
	expect_status 2 'is missing' cpuclk compare 'touch ran' -P n 1
	expect_status 2 "'1e3' is not a number" cpuclk compare -P n 1 1e3 'touch ran'
	expect_status 2 'needs a step' cpuclk compare -P n 0.5 2 'touch ran'
	expect_status 2 'a step above 0' cpuclk compare -P n 1 2 -D 0 'touch ran'
	expect_status 2 'two parameters' cpuclk compare -L n 1 -L n 2 'touch ran'
	expect_status 2 'needs a slash' cpuclk compare --output pip 'touch ran'
	expect_status 2 'command B is empty' cpuclk compare true ' '
	expect_status 2 'runs' cpuclk compare -r 0 true true
	expect_status 2 'once for each' cpuclk compare -p : -p : true true true
	expect_status 2 'more names' cpuclk compare -n a -n b -n c true true
	expect_status 2 'not closed' cpuclk compare -N 'touch ran' 'echo "a'
	expect_status 2 "fail-above: '1,5' has a comma" cpuclk compare --fail-above 1,5 'touch ran' true
	expect_status 2 "fail-above: 'nan' is not a number" cpuclk compare --fail-above nan 'touch ran' true
	expect_status 2 "precision: '0' is too small" cpuclk compare --precision 0 'touch ran' true
	expect "nothing ran" [ ! -e ran ]
}
