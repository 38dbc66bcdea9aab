# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# cpuclk top in tmux, on made-up machines, under ASan and UBSan.
# machines: host
# packages: tmux
# shellcheck source=tools/tests/common/fake.sh
. "$TESTS/common/fake.sh"
export LC_ALL=C.UTF-8
unset NO_COLOR TMUX

term() { tmux -u -S tmux.socket -f /dev/null "$@"; }

screen() { term capture-pane -p "$@"; }

shows() { screen | grep -qE -- "$1"; }

expect_screen() {
	local regex

	for regex; do (eventually "the screen" shows "$regex") || fail "$(screen)"; done
}

# Not by closing the terminal: a SIGHUP during the exit can leave LeakSanitizer spinning.
stop() {
	[ ! -s pid ] || [ -e status ] || kill -KILL "$(<pid)" 2>/dev/null || true
	term kill-server 2>/dev/null || true
}

# start WIDTH HEIGHT COMMAND: in a new tmux and folder. After its last snapshot the load is held.
start() {
	trap stop EXIT
	stop
	cd "$(mktemp -dp "$SCRATCH")" || return
	cat >script <<-EOF
		echo before; stty -g >modes.before
		sh -c 'echo \$\$ >pid; exec env $3'
		echo \$? >status.new; stty -g >modes.after; mv status.new status; exec sleep 600
	EOF
	term new-session -d -x "$1" -y "$2" bash script
}

# expect_restored STATUS
expect_restored() {
	eventually "the end" test -e status
	expect_eq "status, with $(screen)" "$(<status)" "$1"
	expect_screen '^before'
	expect_eq "the terminal's modes" "$(<modes.after)" "$(<modes.before)"
	expect_eq "screen, cursor and keypad" "$(term display -p '#{alternate_on}#{cursor_flag}#{keypad_cursor_flag}')" 010
}

test_four_cpus_and_their_groups() {
	fake_four
	start 80 24 'cpuclk top -i 0.05'
	expect_screen 'lowest 1000 MHz \(CPU 1\) +highest 3000 MHz \(CPU 0\)' '^2429 MHz +43.8% busy' \
		'^ +0 3000 100.0.█{10,} +█{3,} +█{3,}$' '^ +1 1000 +25.0.█+.?░+·+ +▃{3,} +▂{3,}$' '^ +2 +800\* +0.0.·+ +▁+$'
	term send-keys g
	expect_screen '^core +MHz +Low High' '^ 0/0 3000 3000 3000 +50.0' '^ 1/0 1667 1000 2000 +37.5'
	term send-keys G
	expect_screen '^package ' '^ +1 1667 1000 2000 +37.5'
	term send-keys g
	expect_screen '^performance 3000 3000 3000' '^ efficiency 1667'
	term send-keys q
	expect_restored 0
}

test_cores_of_different_dies_have_different_labels() {
	fake_four
	for cpu in 0 1 2 3; do
		put sys/devices/system/cpu/cpu$cpu/topology/physical_package_id 0
		put sys/devices/system/cpu/cpu$cpu/topology/die_id $((cpu % 2))
	done
	start 80 24 'cpuclk top -i 0.05 -g core -c all'
	expect_screen '^0/0/0 3000' '^0/1/0 1667'
}

cpus_shown() { [ "$(screen | grep -oE '[0-9]+ +[0-9]{4} +50\.0' | awk '$2 == 1000 + 10 * $1' | sort -u | wc -l)" = "$1" ]; }

test_128_cpus_follow_a_resize() {
	fake_machine 128
	seq -f 'running 50 %g' 1000 10 2270 | fake_load 2
	start 80 24 'cpuclk top -i 0.2'
	expect_screen 'lowest 1000 MHz \(CPU 0\) +highest 2270 MHz \(CPU 127\)' '^1-57 of 128'
	expect "a page of CPUs" cpus_shown 57
	term send-keys NPage
	expect_screen '^58-114 of 128' '^ 57 1570'
	term send-keys End Down
	expect_screen '^72-128 of 128' '127 2270'
	term resize-window -x 160 -y 50
	eventually "all CPUs at once" cpus_shown 128
	term resize-window -x 10 -y 3
	expect_screen '^Too small'
	term resize-window -x 30 -y 10
	term send-keys h
	expect_screen '^1-5 of 128' 'Busy% +Busy%$' '^  4 1040'
	term send-keys q
	expect_restored 0
}

test_notice_and_marks() {
	fake_machine 4
	printf '%s\n' 'running 100 3000' 'running 50 2000 1 10' 'stale 0 800' 'offline 0 800' | fake_load 2
	fake_resets '1 5 1 both write 42 a"b,%s\x0a\x1b[2J'
	start 100 24 'cpuclk top -i 0.05'
	expect_screen 'CPU 1.s counters reset by a"b,%s\\x0a\\x1b\[2J \(pid 42\); 2 so far' \
		'^ +1 2000 +50.0~' '^ +2 +stale' '^ +3 +offline'
	put proc/cpuclk/resets.denied ''
	start 100 24 'cpuclk top -i 0.05 -c 1'
	expect_screen "counters reset \(see 'sudo cpuclk resets'\)" ' 1 CPU '
}

test_a_slow_machine_does_not_look_full() {
	fake_machine 4
	printf 'running 100 800\n%.0s' 1 2 3 4 | fake_load 3
	put proc/cpuclk/clocks 'cpu base_khz max_khz dips dip_ns' {0..3}' 2000000 4000000 0 0'
	start 80 24 'cpuclk top -i 0.05'
	expect_screen 'base 2000 +top 4000' '^ +0  800 100.0.█{4}.░{6}│░{11} +▂{3,} +█{3,}$'
	rm "$FAKE_ROOT/proc/cpuclk/clocks"
	start 80 24 'cpuclk top -i 0.05'
	expect_screen '^ +0  800 100.0.█{9}.░{13} +▃{3,} '
}

# Until the file "enough" exists, CPU 1 dips, and it and CPU 3 are limited. CPU 0 once was.
keep_dipping() {
	local ns=0

	until [ -e "$SCRATCH/enough" ] || [ ! -d "$SCRATCH" ]; do
		ns=$((ns + 1000))
		put new 'cpu base_khz max_khz dips dip_ns' '0 2000000 4000000 1 9' "1 2000000 4000000 1 $ns"
		mv "$FAKE_ROOT"/{new,proc/cpuclk/clocks}
		put new 'cpu busy_ns thermal_ns prochot_ns power_ns current_ns modulation_ns' \
			"0 $ns 9 9 9 9 9" "1 $ns $ns 0 0 0 0" '2 - - - - - -' "3 $ns 0 0 $ns 0 0"
		mv "$FAKE_ROOT"/{new,proc/cpuclk/limits}
		sleep 0.05
	done
}

test_dips_and_limits_are_marked_while_they_last() {
	fake_four
	keep_dipping &
	start 80 24 'cpuclk top -i 0.3'
	expect_screen '^ +1 1000 .*dip thermal ' '^ +3 2000 .*·power '
	expect "no mark for the past" not shows '^ +0 3000.*[a-z]'
	term resize-window -x 30 -y 10
	expect_screen '^ +1 1000 .*vT '
	touch "$SCRATCH/enough"
	wait $!
	eventually "the marks go" not shows 'vT'
}

rows_are() { [ "$(screen | awk -v field="$1" 'NR > 4 && NF && !/q quit/ { print $field }' | xargs)" = "$2" ]; }

# expect_rows FIELD WORDS: that field of every row, from the top.
expect_rows() { (eventually "rows $2" rows_are "$@") || fail "$(screen)"; }

test_rows_are_sorted() {
	fake_four
	start 80 24 'cpuclk top -i 0.05 --sort " MHz"'
	expect_rows 1 '0 3 1 2'
	term send-keys r
	expect_rows 1 '1 3 0 2'
	term send-keys s
	expect_rows 1 '2 1 3 0'
	expect_screen 's sort: busy +r reversed'
	term send-keys s s
	expect_rows 1 '3 2 1 0'
}

test_names_of_processes_and_cgroups_stay_text() {
	fake_four
	totals='aperf mperf aperf_estimated mperf_estimated'
	put proc/cpuclk/processes "pid $totals name" '0 5 5 0 0 idle' '4194304 2500000000 9 0 0 a\x20%s\x0a\x1b[2J' '- 7 7 0 0 overflow'
	put proc/cpuclk/cgroups "id $totals path" '1 9 9 0 0 /' "7 5 5 0 0 /$(printf %0200d 0)/leaf" '5 1 1 0 0 -'
	start 80 24 'cpuclk top -i 0.05 --by Process'
	expect_screen '^4194304 +- +0.0 +0.0 +2.50  a %s\\x0a\\x1b\[2J$' '^ +- .* overflow$' 's sort: cycles'
	start 80 24 'cpuclk top -i 0.05 --by cgroup'
	expect_screen ' 0.00  /$' '  \.\.\.0+/leaf$' 'too long'
	put proc/cpuclk/cgroups "id $totals path" '1 many 9 0 0 /'
	expect_restored 1
	put proc/cpuclk/processes.denied ''
	expect_status 1 'privileged readers; use sudo' cpuclk top --by process
	expect_status 1 'only the module' cpuclk top --by process --method perf
	expect_status 2 'leave out --cpu' cpuclk top --by process -c 1
	expect_status 2 'is no key' cpuclk top --sort heat
}

# A row passes 2^64 at 3 GHz.
test_cgroups_keep_their_clock_past_64_bits() {
	fake_four
	header='id aperf mperf aperf_estimated mperf_estimated path'
	put proc/cpuclk/cgroups "$header" '1 18446744073709551000 10000000000 0 0 /wide' '3 5 5 0 0 /isolated'
	start 80 24 'cpuclk top -i 1 --by cgroup'
	expect_screen /wide
	put proc/cpuclk/next "$header" '1 18446744076709551000 12000000000 0 0 /wide' '3 - - - - /isolated'
	mv "$FAKE_ROOT"/proc/cpuclk/{next,cgroups}
	eventually "the second reading" shows '^ *3000 .* /wide$|^cpuclk:'
	expect_screen '^ *3000 .* 1.845e\+10  /wide$' '^ +- +- +- +-  /isolated$'
}

test_metrics_of_cgroups_are_whole_or_absent() {
	fake_four
	put proc/cpuclk/cgroups 'id aperf mperf aperf_estimated mperf_estimated path' \
		'1 100000000000000000007 18446744073709551616 5 4 /' '2 - - - - /isolated'
	expect_eq series "$(cpuclk metrics --cgroups | sed -n 's/^cpuclk_cgroup_//p')" "$(printf '%s_cycles_total{cgroup="/"} %s\n' \
		aperf 100000000000000000007 mperf 18446744073709551616 aperf_estimated 5 mperf_estimated 4)"
}

test_cgroups_that_cannot_be_seen_are_explained() {
	fake_four
	# cgroups LINE_OF_PROC_SELF_CGROUP ROW...
	cgroups() {
		put proc/self/cgroup "$1"
		put proc/cpuclk/cgroups 'id aperf mperf aperf_estimated mperf_estimated path' "${@:2}"
		{ cpuclk metrics --cgroups >/dev/null; } 2>&1
	}
	expect_eq "no cgroup but the root" "$(cgroups 0::/ '1 9 9 0 0 /')" ''
	expect_eq "v1 beside v2" "$(cgroups 4:cpu:/a '1 9 9 0 0 /' '7 5 5 0 0 /a')" ''
	expect_match "v1 alone" "$(cgroups 4:cpu:/a '1 9 9 0 0 /')" 'cgroup v1 is not counted'
	start 80 24 'cpuclk top -i 0.05 --by cgroup'
	expect_screen '^cgroup v1 is not counted.* for v2$'
	expect_match "in a namespace" "$(cgroups 0::/ '42 9 9 0 0 /' '43 5 5 0 0 /a')" 'cgroup namespace'
	start 80 24 'cpuclk top -i 0.05 --by cgroup'
	expect_screen "^in this cgroup namespace.* host's$"
}

test_lists_of_cpus_add_up_as_in_stat() {
	fake_four
	start 80 24 'cpuclk top -i 0.05 -c 0 -c 2-3'
	expect_screen highest
	expect "three CPUs" shows ' 3 CPUs '
}

test_no_color_and_ascii() {
	fake_four
	colour=$'\e''\[([0-9]+;)*[34][0-8]'
	start 80 24 'NO_COLOR= cpuclk top -i 0.05'
	expect_screen '3000 100.0'
	expect_match colours "$(screen -e)" "$colour"
	start 80 24 'NO_COLOR=1 LC_ALL=C cpuclk top -i 0.05'
	expect_screen '3000 100.0.#{10}'
	expect_no_match colours "$(screen -e)" "$colour"
}

test_only_a_slow_cpu_is_red() {
	fake_machine 4
	printf 'running %s\n' '100 3900' '100 2500' '70 800' '100 1900' | fake_load 3
	put proc/cpuclk/clocks 'cpu base_khz max_khz dips dip_ns expected_khz smis' {0,1}' 2000000 4000000 0 0 3900000 -' \
		{2,3}' 2000000 4000000 0 0 2000000 -'
	start 80 24 'cpuclk top -i 0.05'
	expect_screen '2500 100.0'
	expect_eq "the red rows" "$(screen -e | grep $'\e''\[31m' | grep -oE '[0-9]{3,4} +[0-9]+\.0' | xargs)" '2500 100.0'
}

test_the_terminal_is_restored() {
	fake_four
	for ending in INT:0 TERM:143 HUP:129; do
		start 80 24 'cpuclk top -i 0.05'
		expect_screen highest
		kill -"${ending%:*}" "$(<pid)"
		expect_restored "${ending#*:}"
	done
	start 200 24 'cpuclk top -i 0.05'
	expect_screen highest
	mv "$FAKE_ROOT"/{proc,gone}
	expect_restored 1
	expect_screen '^cpuclk: the module is'
	mv "$FAKE_ROOT"/{gone,proc}
	for type in dumb nonesuch; do
		# ncurses leaks when newterm() fails.
		start 200 24 "TERM=$type LSAN_OPTIONS=detect_leaks=0 cpuclk top"
		expect_restored 1
		expect_screen 'cpuclk: .*set TERM'
	done
	expect_status 1 "needs a terminal.*cpuclk stat" cpuclk top
}

has_ended() { ! grep -qs '^State:.[^Z]' "/proc/$(<pid)/status"; }

# In a session of its own, so that no SIGHUP tells it.
test_it_ends_with_its_terminal() {
	fake_four
	start 80 24 'LSAN_OPTIONS=detect_leaks=0 setsid cpuclk top -i 0.05'
	expect_screen highest
	term kill-server
	eventually "the end" has_ended
}
