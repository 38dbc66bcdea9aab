# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# The command on the real module. On command_asan it runs under ASan and UBSan.
# packages: linux-cpupower tmux
# programs: turbostat tmux unshare build/sanitized/cpuclk-sanitized
# files: /usr/lib/locale/C.utf8 /lib/terminfo
# shellcheck source=tools/tests/common/terminal.sh
. "$TESTS/common/terminal.sh"
# shellcheck source=tools/tests/common/cells.sh
. "$TESTS/common/cells.sh"
CPUCLK=cpuclk
[ "$MACHINE" != command_asan ] || CPUCLK=cpuclk-sanitized
# The host's tests look for leaks; here that would take seconds at each exit.
export ASAN_OPTIONS=detect_leaks=0
let_cpus_sleep

# The isolated CPU serves as the sleeping one, since the kernel's own threads keep off it.
# machines: command

# Within 0.5%. Only where work comes in bursts may one sampling interval,
# 1% of the time, lie on the other side of an edge; and turbostat itself wakes the sleeping CPU.
test_stat_agrees_with_turbostat() {
	model 4 core_khz 800000
	load sample_isolated=1
	work 1 busy 13 &
	work 2 mixed 13 &
	work 4 busy 0.01
	value cpu4/sample >/dev/null
	sleep 1
	set -- --quiet --show CPU,Avg_MHz,Busy%,Bzy_MHz,TSC_MHz --interval 10 --num_iterations 1
	turbostat "$@" >theirs &
	nobody $CPUCLK "$@" >ours
	wait $!
	expect_eq "header, and the order of the rows" "$(head -n 1 ours; cut -f1 ours)" "$(head -n 1 theirs; cut -f1 theirs)"
	while read -r cpu name slack; do
		theirs=$(cells theirs "$cpu" "$name")
		# shellcheck disable=SC2046 # two numbers
		expect_cells ours "$cpu" "$name" $(awk "BEGIN { print $theirs * 0.995 - $slack, $theirs * 1.005 + $slack }")
	done <<-EOF
		1 Avg_MHz 0
		1 Busy% 0
		1 Bzy_MHz 0
		1 TSC_MHz 0
		2 Avg_MHz 22
		2 Busy% 1
		2 Bzy_MHz 0
		2 TSC_MHz 0
		4 Avg_MHz 0
		4 Busy% 0.05
		4 Bzy_MHz 0
		4 TSC_MHz 0
		- Avg_MHz 5
		- Busy% 0.2
		- Bzy_MHz 0
		- TSC_MHz 0
	EOF
	expect_eq "the sleeping CPU" "$(cells ours 4 Avg_MHz) $(cells ours 4 TSC_MHz)" '0 2700'
	paste theirs ours | while read -r line; do note "$line"; done
}

# machines: command command_asan
test_an_agent_needs_no_privilege_and_interrupts_nobody() {
	model 4 core_khz 800000
	load sample_isolated=1
	rmmod msr
	work 1 busy 9 &
	work 4 busy 0.3
	sleep 2
	trace_function cpuclk:refresh_here
	nobody $CPUCLK -i 0.5 -n 4 >out
	nobody $CPUCLK metrics >prom
	$CPUCLK -i 1 -n 1 >roots
	expect_eq "samples that the readers caused" "$(traced_calls)" 0
	cat "$SYS/cpu1/aperf" >/dev/null
	expect_eq "and one that a privileged reader does" "$(traced_calls)" 1
	expect_cells out 1 Avg_MHz 3095 3105
	expect_cells out 1 Busy% 99.9 100.01
	expect_eq "the CPU that worked at 800 MHz" "$(cells out 4 Bzy_MHz)" '800 800 800 800'
	# The kernel's own work there comes to 1 MHz at times, and the state is then rightly "running".
	expect_range "its rows that are idle" "$(cells out 4 State | xargs -n1 | grep -cx idle)" 3 4
	expect_cells out 4 Avg_MHz 0 4
	expect_range "age of the busy CPU's sample" "$(awk '/age_seconds\{cpu="1"/ { print $2 }' prom)" 0 0.15
	expect_match state "$(cat prom)" 'cpu="4",state="idle"\} 1'
	/opt/bin/unshare --time --monotonic 5000 --fork $CPUCLK metrics >prom
	expect_range "age, in a time namespace" "$(awk '/age_seconds\{cpu="1"/ { print $2 }' prom)" 0 0.15
}

test_a_cpu_wakes_from_a_long_sleep_and_sleeps_again() {
	load sample_isolated=1
	work 4 busy 0.01
	sleep 30
	nobody $CPUCLK -i 2 -n 3 >out &
	sleep 1
	work 4 busy 4
	wait
	# shellcheck disable=SC2046 # three numbers
	set -- $(cells out 4 Busy%)
	expect_range "half of the first interval" "$1" 44 56
	expect_range "all of the second" "$2" 99.9 100.01
	expect_range "half of the third" "$3" 44 56
	expect_cells out 4 Bzy_MHz 1499 1501
}

test_intervals_shorter_than_the_samplers() {
	load
	work 1 busy 9 &
	sleep 0.5
	nobody $CPUCLK -i 30ms -n 20 >out 2>said
	expect_cells out 1 Avg_MHz 3095 3105
	expect_match "some rows" "$(cells out 1 Note)" 'held.* - .*held'
	expect_match advice "$(cat said)" 'samples every 100 ms'
	$CPUCLK -i 30ms -n 20 >out 2>said
	expect_cells out 1 Avg_MHz 3095 3105
	expect_no_match "for root" "$(cat said; cells out 1 Note)" '[a-z]'
}

test_stat_stays_right_under_resets() {
	load
	work 1 busy 9 &
	work 2 busy 9 &
	model 1 reset_us 300000
	sleep 0.5
	nobody $CPUCLK -i 2 -n 2 >out &
	stat=$!
	for _ in $(seq 20); do wrmsr -p 2 0xe7 0 && wrmsr -p 2 0xe8 0 && sleep 0.2; done
	wait $stat
	expect_cells out 1 Avg_MHz 3085 3115
	expect_cells out 1 Resets 2 20
	expect_cells out 1 Est% 0.01 60
	expect_cells out 2 Avg_MHz 2189 2211
	expect_cells out 2 Resets 2 22
	expect_cells out 2 Est% 0 0.05
	expect_eq marks "$(cells out 1 Note)" 'estimated estimated'
}

test_resets_names_the_program_and_follows() {
	load
	expect_match "before any" "$($CPUCLK resets 2>&1)" 'nobody has reset'
	expect_error "without privilege" 'use sudo' nobody $CPUCLK resets
	odd=$(printf './a"b,\n\033[2J c')
	cp /opt/bin/wrmsr "$odd"
	$CPUCLK resets -f >out &
	"$odd" -p 1 0xe8 0
	await out '^1 .* 1 +aperf +write +[0-9]+ +a"b,\\x0a\\x1b\[2J c$'
	wrmsr -p 2 0xe7 0
	await out '^2 .* 2 +mperf +write +[0-9]+ +wrmsr$'
	expect_range "its time" $(($(date +%s) - $(date -d "$(awk 'END { print substr($2, 1, 10), substr($2, 12, 8) }' out)" +%s))) 0 2
	expect_match JSON "$($CPUCLK resets --json)" '"who":"a\\"b,\\n\\u001B\[2J c"'
	kill -STOP $!
	unload
	load
	wrmsr -p 3 0xe7 0
	kill -CONT $!
	await out '^1 .* 3 +mperf'
	expect_eq "each once" "$(wc -l <out)" 4
}

# The new totals have passed the old ones by the second read, so they do not give the reload away.
test_a_reload_between_two_reads() {
	work 1 busy 9 &
	load
	nobody $CPUCLK -i 2 -n 2 >out 2>said &
	sleep 0.7
	unload
	load
	wait $!
	expect_eq "notes and clocks" "$(cells out 1 Note), $(cells out 1 Avg_MHz)" 'restarted -, - 3100'
	expect_match "the warning" "$(cat said)" reloaded
}

test_an_isolated_cpu_is_stale_until_its_owner_asks() {
	load
	work 4 busy 9 &
	sleep 0.5
	calls=$(interrupts 4 CAL)
	$CPUCLK -i 0.3 -n 1 >out
	for command in metrics info resets; do $CPUCLK $command >$command.out; done
	terminal 80 24 "$CPUCLK top -i 0.3"
	sleep 1.5
	expect_match top "$(tmux capture-pane -p)" '^ +4 +stale'
	expect_eq "calls to the isolated CPU" "$(interrupts 4 CAL)" "$calls"
	expect_eq "its row" "$(cells out 4 State) $(cells out 4 Bzy_MHz) $(cells out - Note)" 'stale - partial'
	expect_match metrics "$(cat metrics.out)" 'cpu="4",state="stale"\} 1'
	nobody $CPUCLK -i 1 -n 2 >out &
	sleep 0.5
	set_param sample_isolated 1
	wait $!
	expect_eq "after the switch" "$(cells out 4 Note), $(cells out 4 Avg_MHz)" 'restarted -, - 1500'
}

test_an_offline_cpu_comes_back() {
	load
	set_online 2 0
	sleep 3
	$CPUCLK --now -i 1 -n 3 >out &
	sleep 1.5
	set_online 2 1
	work 2 busy 2
	wait
	expect_eq states "$(cells out 2 State)" 'offline running running'
	expect_match "TSC and clock" "$(cells out 2 TSC_MHz), $(cells out 2 Avg_MHz)" '^- 2700 2700, - [0-9]+ 2200$'
	expect_eq "the last order" "$(tail -n 5 out | cut -f1 | xargs)" '0 1 2 3 4'
}

test_metrics_give_the_whole_period() {
	load
	scrape() { $CPUCLK metrics | awk '/^cpuclk_(aperf|mperf|tsc)_cycles_total\{cpu="1"/ { print $2 }'; }
	before="$(scrape) $(model 1 aperf) $(model 1 mperf)"
	work 1 busy 1
	model 1 core_khz 1000000
	work 1 mixed 2
	sleep 1
	# shellcheck disable=SC2046,SC2086 # ten numbers
	set -- $(scrape) $(model 1 aperf) $(model 1 mperf) $before
	expect_near "core clocks" $(($1 - $6)) $(($4 - $9)) 1000
	expect_near "reference clocks" $(($2 - $7)) $(($5 - ${10})) 1000
	expect_range "busy share" $((100 * ($2 - $7) / ($3 - $8))) 42 55
}

test_top_on_a_hybrid_processor() {
	load
	work 1 busy 9 &
	work 2 busy 9 &
	work 3 mixed 9 &
	terminal 80 24 "$CPUCLK top -i 0.5 -c 1-3 --group type"
	sleep 1
	wrmsr -p 2 0xe8 0
	sleep 1.2
	screen=$(tmux capture-pane -p)
	for line in 'lowest 800 MHz \(CPU 3\) +highest 3100 MHz \(CPU 1\)' '^performance 3100 3100 3100 100.0' \
		'^ efficiency 1[5-9][0-9]{2} +800 2200' "CPU 2's counters reset by wrmsr"; do
		expect_match top "$screen" "$line"
	done
}

test_info_and_restrict() {
	expect_error "without the module" 'not loaded' $CPUCLK info
	load restrict=1
	text=$(nobody $CPUCLK info)
	for line in "^TSC +$(awk '{ printf "%.6f", $1 / 1e6 }' "$SYS/tsc_hz") MHz" '^Source +msr' \
		'^tsc +cpuid15_model +taken +2700.000' '^cpuid16 +The base clock' 'restrict=1'; do
		expect_match info "$text" "$line"
	done
	expect_no_match "a sound TSC" "$text" distrusts
	expect_error "with restrict=1" 'restrict=1; use sudo' nobody $CPUCLK -n 1
	expect_match "for root" "$($CPUCLK -i 0.1 -n 1)" '^0.*3900'
}

# machines: command

# The idle CPU's windows end at the reads, and the busy one's at its samples.
test_a_slewed_clock_changes_no_figure() {
	load
	work 1 busy 9 &
	trap 'adjtimex -q -t 10000' EXIT
	for tick in 9167 10833; do
		adjtimex -q -t $tick
		sleep 0.3
		nobody $CPUCLK -i 0.5 -n 1 >by_module
		$CPUCLK -i 0.3 -n 1 --method perf >by_perf 2>/dev/null
		for file in by_module by_perf; do
			expect_clock $file 1 3100
			expect_cells $file - TSC_MHz 2700 2700
		done
	done
}

test_a_long_sampling_interval() {
	load interval_ms=10000 sample_isolated=1
	work 4 busy 0.3
	work 1 busy 2.5 &
	$CPUCLK -i 2 -n 1 >out
	expect_eq "root's states" "$(cells out 1 State) $(cells out 4 State)" 'running idle'
	nobody $CPUCLK -i 1 -n 1 >out 2>said &
	sleep 1
	expect_match "what the user is told meanwhile" "$(cat said)" 'waiting up to 10 s for the module'
	wait $!
	# No sample falls into the second itself, so the row is that of the wait.
	expect_eq "the user's note" "$(cells out 4 Note)" held
	expect_cells out 3 Busy% 0 2
}

test_a_writer_that_stays_follows_a_reload() {
	load
	trace_function cpuclk:refresh_here
	$CPUCLK metrics -i 0.1 -o prom --method module 2>said &
	sleep 0.5
	expect_eq "samples that it caused, as root" "$(traced_calls)" 0
	expect_match "where a CPU is" "$(cat prom)" '^cpuclk_cpu_info\{cpu="2",.*node="0",type="efficiency"\} 1'
	echo 0 >"$TRACING/events/kprobes/enable"
	: >"$TRACING/kprobe_events"
	unload
	await prom '^cpuclk_up 0'
	load
	await prom '^cpuclk_aperf_cycles_total\{cpu="0"\} [1-9]'
	kill $!
	expect "its status" wait $!
	expect_match "its last words" "$(tail -n 1 said)" 'well again'
}

test_stat_across_a_suspend() {
	load
	work 1 busy 9 &
	nobody $CPUCLK -i 1 -n 4 >out &
	sleep 1.5
	suspend_to_ram
	wait $!
	expect_cells out 1 Bzy_MHz 3085 3115
	expect_cells out 1 Busy% 0 100.01
	expect_cells out 1 TSC_MHz 2500 2900
	expect_match "the last interval" "$(cells out 1 Avg_MHz)" ' 3100$'
}

# machines: command_bare
test_without_counters_or_a_trusted_tsc() {
	expect_error "without the module" "would not help.*'cpuclk measure'" cpuclk -n 1
	load
	expect_error stat "no working clock counters; 'cpuclk info'" cpuclk -n 1
	expect_match "info names the way out" "$(cpuclk info | xargs -0 | tr -s ' \n' ' ')" "'cpuclk measure'"
	expect_match "info warns" "$(cpuclk info)" 'distrusts the TSC'
	expect_eq metrics "$(cpuclk metrics | grep -v -e '^#' -e ' 0$' -e _info -e _base -e verdict -e package | cut -d' ' -f1)" \
		"$(printf '%s\n' cpuclk_tsc_hertz 'cpuclk_state{cpu="0",state="unsupported"}')"
}
