# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# "cpuclk compare" on the model.

# last KEY: its value for the last command in the file "json".
last() { grep -oE "\"$1\":[^,}]*" json | sed -n '$s/.*://p'; }

# machines: counters
test_twice_the_work_is_twice_the_cycles_at_a_sweeping_clock() {
	load
	model 0 sweep_us 200000
	taskset 1 cpuclk compare --json -r 5 'spend-cycles 200' 'spend-cycles 400' >json
	note "ratio $(last ratio), from $(last ratio_low) to $(last ratio_high)"
	expect_match method "$(cat json)" '"method":"module"'
	expect_near ratio "$(last ratio)" 2 20000
	expect_near cycles "$(last median_cycles)" 400000000 20000
	expect_eq different "$(last different)" true
}

test_together_each_has_its_own_cycles() {
	set -- "awk 'BEGIN { while (i++ < 30000); }'" "awk 'BEGIN { while (i++ < 90000); }'"
	for best in perf module; do
		taskset 1 cpuclk compare --json -N -r 2 "$@" >json
		ratio=$(last ratio) cycles=$(last median_cycles)
		taskset 1 cpuclk compare --together --json -N -r 2 "$@" >json
		note "by $best $(last ratio), and in turns $ratio"
		expect_match method "$(cat json)" "^.\"method\":\"$best\",\"complete\":true"
		expect_near ratio "$(last ratio)" "$ratio" 10000
		expect_near cycles "$(last median_cycles)" "$cycles" 10000
		[ $best = module ] || load
	done
}

test_a_throttled_clock_is_told() {
	load
	expect_no_match healthy "$(taskset 1 cpuclk compare -N -r 2 'spend-cycles 20' 'spend-cycles 20')" 'slow clock|waits'
	model 0 core_khz 400000
	expect_match throttled "$(taskset 1 cpuclk compare -N -r 2 'spend-cycles 20' 'spend-cycles 20')" \
		'^B had a slow clock in 2 runs: 400 MHz'
}

test_without_a_method_nothing_runs() {
	expect_error timed 'emulated' cpuclk compare --method timed 'touch ran' true
	expect "nothing ran" [ ! -e ran ]
}

test_estimates_under_hidden_resets_are_declared() {
	load
	model 0 reset_us 20000
	taskset 1 cpuclk compare --json -N -r 2 'spend-cycles 200' 'spend-cycles 200' >json
	expect_match JSON "$(cat json)" '^."method":"module","complete":true,"estimated":true'
	expect_match text "$(taskset 1 cpuclk compare -N -r 2 'spend-cycles 200' true)" '^A .*% estimated\)$'
}

test_no_verdict_comes_from_a_privileged_program() {
	cp /opt/bin/spend-cycles . && chgrp 1 spend-cycles && chmod 2755 spend-cycles
	for best in perf module; do
		expect_error "by $best" 'command B lack a set-user-ID' \
			sh -c "cpuclk compare --json -N -r 5 'spend-cycles 50' './spend-cycles 50' >json"
		expect_eq verdict "$(last complete) $(last ratio) $(last different)" "false null false"
		[ $best = module ] || load
	done
}
