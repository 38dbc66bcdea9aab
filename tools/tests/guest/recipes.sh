# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Runs the scripts of docs/files.md.
# machines: command
# packages: jq linux-perf python3
# programs: jq perf /usr/bin/python3
# files: README.md docs docs/files.md tools/lib/examples/clocks.py /usr/lib/python3.11/encodings /usr/lib/python3.11/struct.py
# files: /usr/lib/python3.11/lib-dynload/mmap.cpython-311-x86_64-linux-gnu.so
# shellcheck source=tools/tests/common/recipes.sh
. "$TESTS/common/recipes.sh"

# cook USER HEADING REGEX: the recipe succeeds, and some line of its output matches.
cook() {
	local script said

	script=$(recipe /work/files.md "$2")
	said=$(taskset 1 "$1" sh -ec "$script" 2>&1) || fail "$2: $said"
	expect_match "$2" "$said" "$3"
}

test_each_recipe_works() {
	load
	work 1 busy 60 &
	work 2 busy 60 &
	sleep 0.5
	cook as-nobody "A CPU's clock and busy share over a second" '^3100 MHz, 100% busy$'
	# shellcheck disable=SC2016 # the heading has backquotes
	cook as-nobody "A CPU's mean clock, from "'`aperf` and `mperf`' '^3100 MHz$'
	cook as-nobody 'Busy CPUs that run below 2.5 GHz' '^CPU 2 runs at 2200 MHz$'
	# The mean of 3100 and 2200, and some of the recipe's own work at 3900.
	cook as-nobody "The machine's busy clock, from JSON" '^(2[6-9]|30)[0-9]{2}$'
	cook env "A command's cycles, with perf" '[0-9]{6} +cpuclk/aperf/'
	cook as-nobody 'Your own cycles' '^[0-9]{7,} [0-9]{7,} 0 0 0 0$'
	cook env "Everyone's cycles" '^1 [0-9]+ [0-9]+ 0 0 /$'
	expect_all_recipes_ran /work/files.md sh
}

test_the_readers_of_the_map_work() {
	load
	work 1 busy 60 &
	sleep 0.3
	# The build compiles the one in C from the page.
	expect_match C "$(nobody recipe-in-c)" '^CPU 1 is running, at 3100 MHz$'
	expect_match Python "$(PYTHONHOME=/work PYTHONPATH=/work nobody python3 -SB /work/clocks.py)" \
		'^CPU 1 is running, at 3100 MHz$'
}

as_typed() {
	case $1 in
	sudo*) sh -c "${1#sudo }" ;;
	*) nobody sh -c "$1" ;;
	esac
}

# machines: recorder
test_the_manual_s_commands_answer_as_shown() {
	stay_on_cpu0
	load
	wrmsr -p 1 0xe7 0
	mkdir -p /var/lib
	date -s '2026-12-31 03:11:57' >/dev/null
	cpuclk record &
	recorder=$!
	for cpu in 1 3; do work $cpu busy 99 & done
	sleep 0.5
	model 3 core_khz 800000 msr.0x19c 1
	sleep 1.5
	kill $recorder && wait $recorder
	date -s '2026-12-31 08:00:00' >/dev/null
	expect_sessions '^(sudo|cat|cd|cpuclk (info|-i))' /work/README.md /work/docs/*.md
	rm -r /var/lib/cpuclk
}
