# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# What an ordinary reader of the files gets, and what it cannot get.
# programs: dash
# packages: dash
# files: docs/files.md
# shellcheck source=tools/tests/common/recipes.sh
. "$TESTS/common/recipes.sh"
# shellcheck source=tools/tests/common/cells.sh
. "$TESTS/common/cells.sh"

# The kernel's tick, in microseconds. Debian's kernels, which show no configuration, have 250 Hz.
TICK_US=$((1000000 / $(zcat /proc/config.gz 2>/dev/null | sed -n 's/^CONFIG_HZ=//p' | grep . || echo 250)))

# rounds USER COUNT SECONDS [BETWEEN]: the obvious script on CPU 1, with a command between two cats.
# Each clock must be within 0.5% of the true one.
rounds() {
	# shellcheck disable=SC2016 # for the inner shell
	"$1" sh -ec 'cd $0; for i in $(seq $1); do
		a0=$(cat aperf); $3; m0=$(cat mperf); sleep $2; a1=$(cat aperf); $3; m1=$(cat mperf)
		echo $((a1 - a0)) $((m1 - m0))
	done' "$SYS/cpu1" "$2" "$3" "${4:-:}" >gains
	set -- "$2" "$(awk -v hz="$(value mperf_hz)" -v khz="$(model 1 core_khz)" '
		$2 { error = $1 / $2 * hz / khz / 1000 - 1; good += error < 0.005 && error > -0.005 }
		END { print good + 0 }' gains)"
	expect_eq "rounds within 0.5%" "$2" "$1"
}

# rival USER: reads CPU 1's totals, in no order, some thousand times a second.
rival() {
	# shellcheck disable=SC2016 # for the inner shell
	taskset 4 "$1" sh -c 'cd $0; while :; do read x <aperf; read x <aperf; read x <mperf; usleep 1; done' "$SYS/cpu1" &
}

# machines: long-accuracy
test_the_obvious_script_is_right_500_times() {
	stay_on_cpu0
	load
	work 1 busy 9999 &
	sleep 0.3
	rounds as-nobody 480 1
	rival env
	rounds as-nobody 20 1
}

# machines: tools
# With so short an interval, a sample falls between the two cats in every round.
test_two_cats_20_ms_apart_give_one_sample() {
	stay_on_cpu0
	load interval_ms=10
	work 1 busy 99 &
	sleep 0.1
	rounds as-nobody 10 0.03 'usleep 18000'
	rounds env 10 0.03 'usleep 18000'
}

test_another_user_s_reads_do_not_part_the_two() {
	stay_on_cpu0
	load interval_ms=10
	work 1 busy 99 &
	sleep 0.1
	rival env
	rounds as-nobody 6 0.02 'usleep 5000'
	kill $!
	rival as-nobody
	rounds env 6 0.02 'usleep 5000'
}

test_scripts_of_one_user_and_session_do_not_part_each_other_s_reads() {
	stay_on_cpu0
	load interval_ms=10
	work 1 busy 99 &
	sleep 0.1
	# shellcheck disable=SC2016 # for the inner shell
	for reads in 'read x <aperf; read x <mperf' 'read x <mperf; read x <aperf' 'x=$(cat mperf); x=$(cat aperf)'; do
		taskset 4 as-nobody sh -c "cd $SYS/cpu1; while usleep 2000; do $reads; done" &
		rounds as-nobody 4 0.02 'usleep 12000'
		kill $!
	done
}

test_a_latch_holds_nothing_still() {
	stay_on_cpu0
	load interval_ms=10
	work 1 busy 99 &
	# ms_ahead SCRIPT: how far the mperf that it prints lies beyond the one just before it.
	ms_ahead() {
		nobody sh -c "cd $SYS/cpu1; read _ _ _ m <sample; echo \$(((\$($1) - m) / 2700000))"
	}
	sleep 0.1
	expect_range "latched" "$(ms_ahead 'read a <aperf; usleep 25000; cat mperf')" 0 9
	expect_range "given only once" "$(ms_ahead 'read a <aperf; read m <mperf; usleep 25000; cat mperf')" 15 60
	expect_range "the same file again" "$(ms_ahead 'read a <aperf; usleep 25000; read a <aperf; cat mperf')" 15 60
	expect_range "in another session" "$(ms_ahead 'read a <aperf; usleep 25000; setsid cat mperf')" 15 60
	expect_range "expired" "$(ms_ahead 'read a <aperf; usleep 60000; cat mperf')" 50 90
}

test_the_first_recipe_sees_a_fifth_of_a_second() {
	let_cpus_sleep
	load
	script=$(recipe /work/files.md "A CPU's clock and busy share over a second")
	for pause in 0.31 0.34 0.37; do
		sleep $pause
		(sleep 0.01 && work 1 busy 0.2) &
		expect_match "after $pause s" "$(nobody sh -ec "$script")" '^3100 MHz, (1[89]|2[012])% busy$'
	done
}

test_a_sleeper_s_work_reaches_the_map_and_wakes_nobody() {
	let_cpus_sleep
	load
	for _ in 1 2 3; do
		nobody map-check after-sleep >seen
		read -r work_us age_us <seen
		expect_range "us of work that are public" "$work_us" $((50000 - TICK_US)) $((51000 + TICK_US))
		expect_range "age of the sample, us" "$age_us" 0 $((100000 + 2 * TICK_US))
	done
}

# The model's idle driver runs the interrupt that ends a sleep within the idle period.
test_work_in_interrupts_is_public_within_an_interval() {
	let_cpus_sleep
	load interval_ms=1000
	for _ in 1 2; do
		sleep 1
		public=$(column mperf 1) truth=$(model 1 mperf)
		insmod /work/meddler.ko act=interrupt cpu=1
		rmmod meddler
		sleep 1.02
		expect_range "us of work" $((($(model 1 mperf) - truth) / 2700)) 20000 25000
		expect_range "us that are public" $((($(column mperf 1) - public) / 2700)) $((20000 - TICK_US)) $((25000 + TICK_US))
	done
}

# running_us FILE: CPU 1's, from the table of "cpuclk stat".
running_us() { awk -v busy="$(cells "$1" 1 Busy%)" -v s="$(cells "$1" 1 Seconds)" 'BEGIN { printf "%.0f", busy * s * 1e4 }'; }

test_stat_of_a_short_job_gives_root_s_figures() {
	let_cpus_sleep
	load
	set -- cpuclk stat -c 1 --show CPU,Busy%,Bzy_MHz,Seconds,Note -o -
	"$@" -- work 1 busy 0.05 >exact
	for pause in 0.01 0.04 0.07; do
		work 1 busy $pause
		nobody "$@" -- work 1 busy 0.05 >out
		expect_range "running time" "$(running_us out)" $(($(running_us exact) - 2 * TICK_US)) \
			$(($(running_us exact) + 2 * TICK_US))
		expect_cells out 1 Busy% 85 100
		expect_cells out 1 Bzy_MHz 3097 3103
	done
	# 100 ms at 3100 MHz and 85 at 800.
	"$@" -- sh -c 'work 1 busy 0.1; model 1 core_khz 800000; work 1 busy 0.085' >exact
	model 1 core_khz 3100000
	(until [ -e switch ]; do usleep 300; done; model 1 core_khz 800000) &
	nobody "$@" -- sh -c 'work 1 busy 0.1; : >switch; work 1 busy 0.085' >out
	expect_near "the mean clock" "$(cells out 1 Bzy_MHz)" "$(cells exact 1 Bzy_MHz)" 50000
}

# expect_coarse_view: what a user who polls CPU 1 in the map sees in a second.
expect_coarse_view() {
	nobody map-check steps >seen
	read -r samples step_us apart_us <seen
	expect_range "samples" "$samples" 9 11
	expect_range "the least step, us" "$step_us" "$TICK_US" 110000
	expect_range "the least time between samples, us" "$apart_us" $((100000 - 2 * TICK_US)) 101000
}

test_no_step_is_finer_than_a_tick() {
	let_cpus_sleep
	load
	# 2.5 ms of work in each interval.
	work 1 beat 9 &
	sleep 0.2
	expect_coarse_view
	kill $!
	work 1 bursts 9 &
	expect_coarse_view
}

test_a_privileged_reader_publishes_nothing() {
	stay_on_cpu0
	load
	work 1 mixed 9 &
	cpuclk stat -i 1ms >/dev/null &
	sleep 0.2
	expect_coarse_view
	nobody monitor /proc/cpuclk/stat 1 0.5 1000 >seen
	read -r _ samples _ <seen
	expect_range "samples in /proc/cpuclk/stat" "$samples" 5 7
	kill $!
	expect "root's own map is fresh" map-check fresh-by-hand
}

test_a_descriptor_gives_a_setuid_program_no_more_than_its_opener() {
	cp /opt/bin/dash /setuid-dash
	chmod 4755 /setuid-dash
	# echo_as_root FILE: the user opens it, and the program reads it.
	echo_as_root() { nobody sh -c "/setuid-dash -pc 'read -r line; echo \$line' <$SYS/$1"; }
	load interval_ms=10000
	# shellcheck disable=SC2016 # for the inner shell
	expect_match "what it opens itself" "$(nobody /setuid-dash -pc 'read -r line <$0; echo $line' "$SYS/cpu1/limits")" none
	expect_eq limits "$(echo_as_root cpu1/limits)" ""
	work 1 busy 0.02
	# An interval may end between any two reads, but not twice.
	expect_range "different samples" "$(for _ in 1 2 3 4; do echo_as_root cpu1/sample; done | uniq | wc -l)" 1 2
	unload
	load restrict=1
	expect_eq "with restrict=1" "$(echo_as_root cpu1/aperf)" ""
}

# Each switch of a counted task reads the counters under the runqueue's lock.
test_counters_that_start_to_fault_cause_no_warning() {
	# The kernel's own tick reads them too, and warns once.
	allow_warning '.*'
	load
	nobody sh -c 'exec 3</proc/cpuclk/tree; work 1 bursts 0.6' &
	sleep 0.1
	model 1 watch 0xe7 watched_faults 1
	sleep 0.25
	expect_eq "the state" "$(value cpu1/state)" unsupported
	model 1 watched_faults 0
	wait
	expect_no_match "the log" "$(dmesg)" 'unchecked MSR access.*cpuclk'
}

# machines: isolated
test_an_isolated_cpu_has_no_figure_and_no_zero() {
	stay_on_cpu0
	load
	work 2 busy 9 &
	sleep 0.3
	for file in aperf mperf aperf_estimated mperf_estimated freq_khz resets sample time_in_state; do
		expect_error $file 'No data available' nobody cat "$SYS/cpu2/$file"
	done
	expect_error limits 'No data available' value cpu2/limits
	expect_match stat "$(nobody cat /proc/cpuclk/stat)" '^2 stale( -){8}$'
	expect_match "the map" "$(nobody map-check rows)" '^2 stale( -){8}$'
	expect_match dips "$(nobody cat /proc/cpuclk/clocks)" '^2 [0-9]+ [0-9]+( -){6}$'
	expect_match limits "$(cat /proc/cpuclk/limits)" '^2( -){6}$'
	expect_no_match metrics "$(cpuclk metrics)" '_(total|seconds)\{cpu="2"'
}

# Without nohz_full, whose timekeeping CPU never sleeps.
# machines: lone-isolated
test_an_isolated_reader_of_the_map_sees_the_sleepers_work() {
	let_cpus_sleep
	load
	for _ in 1 2 3 4 5 6; do
		nobody map-check from-isolated >seen
		read -r work_us _ <seen
		expect_range "us of work that are public" "$work_us" $((50000 - TICK_US)) $((51000 + TICK_US))
	done
}
