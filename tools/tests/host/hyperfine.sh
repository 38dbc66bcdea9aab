# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016 # the commands that are run have their own variables
# "cpuclk compare" beside the real hyperfine, on the same command lines.
# packages: jq
# machines: host
# shellcheck source=tools/tests/common/fake.sh
. "$TESTS/common/fake.sh"
unset FAKE_ROOT
# shellcheck source=tools/tests/common/silicon.sh
. "$TESTS/common/silicon.sh"

needs_hyperfine() {
	needs_silicon
	hyperfine=$("$TESTS/common/get-hyperfine")
	[[ $("$hyperfine" --version) == 'hyperfine 1.20'* ]] || skip "hyperfine 1.20 needs micromamba"
}

# traces FOLDER PROGRAM...: runs it there, and prints all that must not depend on which tool it is.
# Commands take turns in ours, so the order of the log counts only with a set-up.
traces() (
	mkdir "$1" && cd "$1" && touch log && echo in >input || exit
	"${@:2}" --export-json json --export-csv csv --export-markdown table >out 2>err </dev/null || { echo failed && exit; }
	if [[ " $* " == *' -'[sc]' '* ]]; then cat log; else sort log; fi
	cat file* 2>/dev/null || true
	grep -h '^shown' out err | sort
	jq -c '.results[] | [.command, .parameters, .exit_codes, (.times, .memory_usage_byte | length),
		(.mean, .stddev, .median, .user, .system, .min, .max | type)]' json
	sed '1s/,median_cycles.*//; 1!s/,[0-9].*//' csv
	[[ $* == *' -u '* ]] || sed -i 's/\[[µm]*s\]//g' table
	sed 's/ Cycles.*//; 2d; 3,$s/` |.*//' table
)

# same ARGUMENT...
same() {
	rm -rf ours theirs
	expect_eq "$*" "$(traces ours cpuclk compare "$@")" "$(traces theirs "$hyperfine" "$@")"
	expect "it ran: $*" test -s ours/json
}

both_fail() {
	rm -rf ours theirs
	expect_eq "$*" "$(traces ours cpuclk compare "$@") $(traces theirs "$hyperfine" "$@")" 'failed failed'
}

logs() { echo "echo $1\$HYPERFINE_ITERATION >>log"; }

test_runs_and_the_steps_around_them() {
	needs_hyperfine
	same -r 1 "$(logs a)"
	same --warmup=2 -M 3 -p "$(logs p)" -C "$(logs C)" "$(logs a)" "$(logs b)"
	same -r=2 -w 1 -s "$(logs s)" -p "$(logs p)" -C "$(logs C)" -c "$(logs c)" "$(logs a)" "$(logs b)"
	same "$(logs a)" -m 2 -M 2 -p '' -p "$(logs q)" -c : "$(logs b)" -n first
	same -r 2 --reference "$(logs r)" --reference-name R -s : -p "$(logs p)" -p "$(logs q)" "$(logs a)"
}

test_parameters() {
	needs_hyperfine
	same -r 1 -P n -1 28 -s "$(logs 's{n}_')" "$(logs '{n}_')"
	same -r 1 -s : --parameter-scan delay 1 2 -D 0.25 -n 'at {delay}' "$(logs '{delay}_')" "$(logs b)"
	same -r 1 -P x 0.10 0.3 --parameter-step-size 0.1 "$(logs '{x}_')"
	same -r 1 -s : -L y 'a\\b,,{x}' -L x 'c\,d,é' -p "$(logs 'p{x}_')" "echo '{y}{z}' >>log" ': {x} | :'
	same -r 1 -L x 1,2 -n one -n two -C "$(logs p)" -C "$(logs q)" ': {x}'
}

test_shells_and_words() {
	needs_hyperfine
	same -r 1 -N --show-output "printf 'shown [%s]\n' \$HOME * ~ a|b '' \"c\\\"\\d\" e\\ f'g' #h"
	same -r 1 -S 'bash --norc -f' '[[ $- == *f* ]]'
	same -r 1 --shell=none -p 'cp input file' 'test -e file'
	same -r 1 -S=default 'echo $0 >>log'
	both_fail -r 1 -N 'A=1 true'
}

test_input_and_output() {
	needs_hyperfine
	same -r 2 --input input --output ./file 'cat; echo shown >&2'
	same -r 2 --output pipe --output null 'test -p /dev/stdout && head -c 1000000 /dev/zero' 'test -c /dev/stdout'
	same -r 2 --output inherit -s 'echo shown s' -p 'echo shown p >&2' 'echo shown'
	both_fail -r 1 --input missing true
}

test_failures() {
	needs_hyperfine
	same -r 2 -i 'exit 3' 'kill -9 $$' no-such-command
	same -iNr 1 false
	same -r 1 --ignore-failure=1,3 false 'exit 3'
	both_fail -r 1 -i=1,3 'exit 2'
	both_fail -r 1 -i -C false true
}

test_units_order_and_style() {
	needs_hyperfine
	for unit in microsecond millisecond second; do same -r 1 -u $unit true; done
	same -r 1 --sort mean-time --style basic -u second 'sleep 0.5' true
	expect_range "half a second" "$(jq '.results[0].mean' ours/json)" 0.45 5
	expect_match "in the table" "$(<ours/table)" '^\| `sleep 0.5` \| [0-4]\.[0-9]{3} \|'
	expect_eq "no report" "$(cpuclk compare -r 1 -N --style none --export-json - true | jq '.results | length')" 1
	expect_match "progress without a terminal" "$(cpuclk compare -r 1 --style full true 2>&1)" 'Round 1 of 1'
}
