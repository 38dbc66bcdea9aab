# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Runs the shell recipes of docs/recipes.md; command_metrics.sh runs its queries.
# machines: command
# packages: jq linux-perf python3
# programs: jq perf /usr/bin/python3
# files: docs/recipes.md /usr/lib/python3.11/encodings /usr/lib/python3.11/struct.py
# files: /usr/lib/python3.11/lib-dynload/mmap.cpython-311-x86_64-linux-gnu.so
# shellcheck source=tools/tests/common/recipes.sh
. "$TESTS/common/recipes.sh"

# cook USER HEADING REGEX: the recipe succeeds, and some line of its output matches.
cook() {
	local script said

	script=$(recipe /work/recipes.md "$2")
	said=$(folder=$SCRATCH taskset 1 "$1" sh -ec "$script" 2>&1) || fail "$2: $said"
	expect_match "$2" "$said" "$3"
}

test_each_recipe_works() {
	load
	work 1 busy 60 &
	work 2 busy 60 &
	sleep 0.5
	cook as-nobody "A CPU's clock, in kHz" '^(3099|3100)[0-9]{3}$'
	cook as-nobody "The TSC's rate, in Hz" "^$(value tsc_hz)$"
	cook as-nobody 'Every CPU at once' '^2 running '
	cook as-nobody "A CPU's clock and busy share over a second" '^3100 MHz, 100% busy$'
	# shellcheck disable=SC2016 # the heading has backquotes
	cook as-nobody "A CPU's mean clock, from "'`aperf` and `mperf`' '^3100 MHz$'
	cook as-nobody 'Busy CPUs that run below 2.5 GHz' '^CPU 2 runs at 2200 MHz$'
	# The mean of 3100 and 2200, and some of the recipe's own work at 3900.
	cook as-nobody "The machine's busy clock, from JSON" '^(2[6-9]|30)[0-9]{2}$'
	cook as-nobody 'A log for a spreadsheet' '^$'
	expect_eq "the log" "$(cut -d, -f1,5 clocks.csv | xargs)" 'CPU,TSC_MHz -,2700 -,2700'
	cook env "A command's cycles" '[0-9]{6} +cpuclk/aperf/'
	cook env "A CPU's cycles, and how many of them were estimated" '^3[0-9]{9},,cpuclk/aperf/'
	cook as-nobody 'A file for node_exporter' '^$'
	expect_match "the file" "$(cat cpuclk.prom)" '^cpuclk_aperf_cycles_total\{cpu="1"\} [0-9]{10}'
	expect_all_recipes_ran /work/recipes.md sh
}

test_the_readers_of_the_map_work() {
	load
	work 1 busy 60 &
	sleep 0.3
	# The build compiles the one in C from the page.
	expect_match C "$(nobody recipe-in-c)" '^CPU 1 is running, at 3100 MHz$'
	recipe /work/recipes.md 'Every CPU, in Python' >reader.py
	expect_match Python "$(PYTHONHOME=/work PYTHONPATH=/work nobody python3 -SB reader.py)" \
		'^CPU 1 is running, at 3100 MHz$'
	expect_all_recipes_ran /work/recipes.md python
}
