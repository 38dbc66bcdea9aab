# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# cpuclk under the name turbostat, beside the real one.
# machines: command
# packages: linux-cpupower
# programs: turbostat
# shellcheck source=tools/tests/common/cells.sh
. "$TESTS/common/cells.sh"
ln -s "$(command -v cpuclk)" turbostat
OURS=$SCRATCH/turbostat
# With these the real one has only columns that are about clocks.
HIDDEN='--hide idle,power,other,sysfs,CoreThr'
let_cpus_sleep

# Each number becomes 0, with a 0 for each decimal. The blanks that pad usec count as digits.
shape() { sed -E '/^[ 0-9]{5}\t[0-9]{10}\./s/^ +/0/' "$1" | tr 1-9 0 | sed -E 's/(^|\t)0+/\10/g'; }

# Drops what the real one says about the model, even with --quiet.
without_remarks() { grep -vE 'Guessing tjMax|Can not set timer'; }

side_by_side() { without_remarks <theirs | paste - ours | while read -r line; do note "$line"; done; }

# expect_agreement CPU COLUMN...: between the files "ours" and "theirs", to 1%.
expect_agreement() {
	local cpu="$1" name

	shift
	for name; do
		expect_near "$name of CPU $cpu in $(cat ours theirs)" "$(cells ours "$cpu" "$name")" "$(cells theirs "$cpu" "$name")" 10000
	done
}

test_the_layout_is_the_real_ones() {
	load sample_isolated=1
	while read -r arguments; do
		turn=0
		# shellcheck disable=SC2086 # one argument to a word
		for tool in turbostat "$OURS"; do
			$tool -q -i 0.01 -n 3 $arguments >out 2>err </dev/null || echo "status $?" >>out
			turn=$((turn + 1))
			{ shape out && echo stderr: && shape err; } | without_remarks >layout.$turn
		done
		expect_eq "$arguments" "$(cat layout.2)" "$(cat layout.1)"
	done <<-EOF
		$HIDDEN
		--enable all $HIDDEN
		$HIDDEN --list
		$HIDDEN -S --header_iterations 2
		-show Time_Of_Day_Seconds -c 1,3..4
		-show Package,Node,Die,Busy% -c package
		-show Nonsense,Busy%
		$HIDDEN -c core ls /nonsense
	EOF
	set -- -q -i 0.01 -n 1 --show topology,APIC,X2APIC
	expect_eq "the IDs" "$($OURS "$@")" "$(turbostat "$@")"
}

test_intervals_agree_without_privilege() {
	load
	work 1 busy 4 &
	work 2 mixed 4 &
	sleep 0.5
	set -- --quiet --show CPU,frequency --interval 3 --num_iterations 1
	turbostat "$@" >theirs &
	nobody "$OURS" "$@" >ours
	wait $!
	for cpu in 1 2; do expect_agreement $cpu Bzy_MHz TSC_MHz; done
	expect_agreement 1 Avg_MHz Busy%
	expect_eq "rows: the isolated CPU has none" "$(cut -f1 ours | xargs)" 'CPU - 0 1 2 3'
	side_by_side
}

test_a_command_agrees() {
	load sample_isolated=1
	set -- --quiet --show CPU,frequency
	turbostat "$@" -o theirs "$OURS" "$@" -o ours sh -c 'work 1 busy 1 & work 2 mixed 2; wait'
	for cpu in - 1 2; do expect_agreement $cpu Avg_MHz Busy% Bzy_MHz TSC_MHz; done
	expect_near seconds "$(sed -n 's/ sec$//p' ours)" "$(sed -n 's/ sec$//p' theirs)" 10000
	side_by_side

	sleep 1
	rm ours
	# In turn, since without privilege ours waits for samples before and after the command.
	turbostat "$@" -o theirs work 1 busy 1
	nobody "$OURS" "$@" -o ours work 1 busy 1
	expect_agreement 1 Avg_MHz Busy% Bzy_MHz TSC_MHz
	side_by_side
}

# Were the 80 ms since the sleeping CPU's last sample to count, it would seem 93% busy.
test_a_command_does_not_start_at_an_old_sample() {
	load
	# The kernel's own threads can leave it "running", above all on PREEMPT_RT.
	for _ in $(seq 10); do
		sleep 0.5
		value cpu1/aperf >/dev/null
		sleep 0.08
		state=$(column state 1)
		[ "$state" != idle ] || break
	done
	expect_eq "the state at the start" "$state" idle
	nobody "$OURS" -q -s CPU,frequency work 1 busy 1 2>out
	expect_cells out 1 Busy% 99 100
}

# Neither time holds a background sample.
test_short_times_have_numbers_without_privilege() {
	load
	work 1 busy 3 &
	sleep 0.5
	nobody "$OURS" -s CPU,frequency true 2>out
	expect_clock out 1 3100
	expect_match advice "$(cat out)" 'also cover the time around the command'
	printf '\n\n' | nobody "$OURS" -q -s CPU,frequency -i 1000 -n 2 >out
	expect_clock out 1 3100
	expect_eq tables "$(grep -c CPU out)" 2
}

test_figures_survive_resets() {
	load
	work 1 busy 5 &
	model 1 reset_us 300000
	sleep 0.5
	nobody "$OURS" -q -s CPU,frequency -i 1 -n 3 >out 2>said
	expect_cells out 1 Avg_MHz 3069 3131
	expect_cells out 1 Bzy_MHz 3069 3131
	expect_match "the estimate is declared" "$(cat said)" 'some cycles are estimated'
}

test_without_the_module() {
	work 1 busy 2 &
	"$OURS" -q -s CPU,frequency sleep 0.5 2>out
	expect_clock out 1 3100
	expect_error "--no-perf" 'by module: ' "$OURS" --no-perf true
}
