# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# stat and top without the module, through the kernel's own perf events.
# packages: tmux
# programs: tmux
# files: /usr/lib/locale/C.utf8 /lib/terminfo
# shellcheck source=tools/tests/common/terminal.sh
. "$TESTS/common/terminal.sh"
# shellcheck source=tools/tests/common/cells.sh
. "$TESTS/common/cells.sh"

# MPERF is 0.8% slower than the TSC on skylake, and counts in steps of 1024 on knl. On
# ivybridge-absent only the hardware's cycles are there.
# machines: locked-down knl ivybridge-absent
test_the_figures_are_true() {
	khz=$(model 1 core_khz)
	work 1 busy 5 &
	# Until the kernel has refined its figure for the TSC, its own clock is 0.8% off on skylake.
	while grep -q tsc-early /sys/devices/system/clocksource/*/current_clocksource; do sleep 0.1; done
	sleep 0.1
	cpuclk -i 0.3 -n 2 >out 2>said
	expect_clock out 1 $((khz / 1000))
	expect_eq "the one line on stderr" "$(cut -d: -f2 said)" ' method perf'
	expect_match JSON "$(cpuclk -i 0.1 -n 1 --json 2>&1)" '^\{.*"method":"perf"\}$'
	kill $!
}

# machines: ivybridge-absent
test_perf_stands_in_for_a_module_without_a_source() {
	load
	expect_match JSON "$(cpuclk -i 0.1 -n 1 --json)" '"method":"perf"'
	expect_error "when forced" 'no working clock counters' cpuclk -n 1 --method module
}

# machines: leaf16-zero
test_counters_that_stand_still_are_refused() {
	expect_error stat "by perf: the counters do not run.*'cpuclk measure'" cpuclk -n 1
}

# machines: command
test_a_mixed_load_on_harsh_silicon() {
	stay_on_cpu0
	model 2 silicon 1 sweep_us 20000
	cpuclk -i 60 --csv -c 2 -s CPU,Bzy_MHz,Busy%,Seconds,Note >out 2>/dev/null &
	sleep 0.3
	before="$(model 2 aperf) $(model 2 mperf)"
	kill -USR1 $!
	work 2 mixed 2
	kill -USR1 $!
	# While cpuclk still runs: on PREEMPT_RT, closing its events makes work for every CPU.
	after="$(model 2 aperf) $(model 2 mperf)"
	sleep 0.1
	# shellcheck disable=SC2046,SC2086 # numbers
	set -- $after $before $(tail -n 1 out | tr , ' ')
	expect_eq "cells, and no note, in $(cat out)" $# 8
	expect_near "running time" "$(awk "BEGIN { printf \"%d\", $6 * $8 * 1e4 }")" $((($2 - $4) / 2700)) 1000
	expect_near "busy clock" "$7" "$(awk "BEGIN { print ($1 - $3) / ($2 - $4) * 2700 }")" 1000
}

# Reads are so slow here that SMIs often fall between those of APERF and MPERF, on a CPU that
# runs little else. Each would spoil two rows, and hardly ever does one hit the second read too.
test_an_smi_within_a_read_spoils_no_clock() {
	stay_on_cpu0
	model 2 read_cycles 150000 smi_ns 300000 smi_every_us 2000
	cpuclk -i 0.02 -n 300 -c 2 >out 2>/dev/null
	expect_range "rows with the true clock" "$(cells out 2 Bzy_MHz | xargs -n 1 | grep -cE '^2(19|20).$')" 296 300
}

# A sleeping CPU runs little but the reads, though a busy host can stretch those.
test_microseconds_of_running_time_give_no_clock() {
	let_cpus_sleep
	for _ in $(seq 20); do
		cpuclk -i 0.05 -n 1 >out 2>/dev/null
		[ "$(cells out 3 Bzy_MHz)" != - ] || break
	done
	expect_eq "the clock and the note in $(cat out)" "$(cells out 3 Bzy_MHz) $(cells out 3 Note)" '- -'
	# turbostat's format has no empty cell.
	cpuclk turbostat -q -i 0.02 -n 10 -s CPU,Bzy_MHz >out 2>/dev/null
	expect_cells out 3 Bzy_MHz 400 1600
}

test_an_undisturbed_cpu_is_read_once() {
	stay_on_cpu0
	calls=$(interrupts 2 CAL)
	cpuclk -i 0.02 -n 100 >/dev/null 2>&1
	expect_range "its interrupts" $(($(interrupts 2 CAL) - calls)) 100 150
}

# In most of these intervals the counters stand higher at the end than at the start.
test_resets_give_marked_rows() {
	work 1 busy 9 &
	work 2 busy 9 &
	model 1 reset_us 100000
	cpuclk -i 0.4 -n 6 >out 2>/dev/null &
	sleep 0.6
	wrmsr -p 2 0xe7 0 && wrmsr -p 2 0xe8 0
	wait $!
	expect_eq "under hidden resets" "$(cells out 1 Note), $(cells out 1 Avg_MHz)" \
		'reset reset reset reset reset reset, - - - - - -'
	expect_eq "after one write" "$(cells out 2 Note), $(cells out 2 Resets), $(cells out 2 Avg_MHz)" \
		'- reset - - - -, 0 1 0 0 0 0, 2200 - 2200 2200 2200 2200'
	expect_match "the summary" "$(cells out - Note)" '^partial\+reset'
}

test_aperf_that_is_zeroed_again_and_again_gives_no_figure() {
	allow_warning 'frequency invariance'
	work 1 busy 9 &
	taskset 1 zap 1 50 9 aperf zero >/dev/null &
	sleep 0.1
	for _ in 1 2 3; do
		cpuclk -i 0.5 -n 2 >out 2>/dev/null
		expect_eq "the rows" "$(cells out 1 Note), $(cells out 1 Bzy_MHz)" 'reset reset, - -'
	done
}

test_hotplug_suspend_and_isolation() {
	stay_on_cpu0
	work 4 busy 3 &
	set_online 2 0
	sleep 0.1
	calls=$(interrupts 4 CAL)
	cpuclk -i 60 >out 2>/dev/null &
	stat=$!
	next_row() { sleep 0.3 && kill -USR1 $stat && sleep 0.05; }
	next_row
	expect_eq "calls to the isolated CPU" "$(interrupts 4 CAL)" "$calls"
	set_online 2 1
	set_online 3 0
	set_online 3 1
	work 2 busy 1 &
	next_row
	next_row
	suspend_to_ram
	next_row
	next_row
	expect_match "CPU 2" "$(cells out 2 State), $(cells out 2 Avg_MHz)" '^offline .*, - - 2200 - [0-9]+$'
	expect_eq "CPU 3" "$(cells out 3 Note)" '- restarted - restarted -'
	expect_match "CPU 0" "$(cells out 0 Note)" '^- - - (restarted|reset) '
	expect_eq "the isolated CPU" "$(cells out 4 State)" 'stale stale stale stale stale'
}

test_who_may_use_perf() {
	paranoid 2
	expect_error "an ordinary user" 'by perf: .*perf_event_paranoid is .*; use sudo$' nobody cpuclk -n 1
	expect_error info 'without it: tsc, measure, run, stat, top$' cpuclk info
	paranoid 0
	expect_match "once it is allowed" "$(nobody cpuclk -i 0.1 -n 1 --json)" '"method":"perf"'
	work 1 busy 3 &
	terminal 80 24 "cpuclk top -i 0.3"
	sleep 1.2
	screen=$(tmux capture-pane -p)
	for line in 'by perf' '^ +1 3100 100.0' '^ +4 +stale'; do expect_match top "$screen" "$line"; done
}
