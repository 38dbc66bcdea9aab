# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2154,SC2016 # the variables that "region" prints, and those of commands
# What the guest tests of libcpuclk and of "cpuclk run" share.
#
# An instruction takes a nanosecond, so "region module burnN", N million instructions, takes
# N times the clock in kHz while no other CPU runs. The kernel adds to that: about 0.2% on
# Linux 6.12, and 0.5% on 7.3.
[ -s /tmp/tick-share ] || tick-share >/tmp/tick-share

# dead_counters MASK COMMAND...: on CPU 0, the PMU's reference cycles (1) or cycles (2) stand still.
dead_counters() {
	local status=0

	wrmsr -p 0 0xc10c000b "$1"
	shift
	taskset 1 "$@" || status=$?
	wrmsr -p 0 0xc10c000b 0
	return $status
}

need_two_pmus() { [ -d /sys/bus/event_source/devices/cpu_atom ] || skip "this kernel knows no hybrid PMU"; }

# rival CPU: a busy task, whose PID is $RIVAL.
rival() {
	work "$1" busy 100 &
	# shellcheck disable=SC2034 # for the tests
	RIVAL=$!
	sleep 0.01
}

# expect_count WHAT ACTUAL TRUE: within 0.5%.
expect_count() { expect_near "$1" "$2" "$3" 5000; }

with_ticks() { echo $(($1 + $1 * $(cat /tmp/tick-share) / 1000000)); }

# expect_burnt WHAT ACTUAL OWN: the same, of what the instructions come to with the timer's.
expect_burnt() { expect_count "$1" "$2" "$(with_ticks "$3")"; }

# from COMMAND...: takes the variables that it prints. The library itself must print nothing.
from() {
	"$@" >variables 2>stderr
	expect_eq "stderr" "$(cat stderr)" ""
	expect_no_match "stdout" "$(grep -vE '^([a-z_]+=|#)' variables)" .
	# shellcheck disable=SC1091
	. ./variables
}

# expect_region FLAGS
expect_region() {
	expect_eq "error, flags and reserved fields" "$error $flags $reserved" "0 $1 0"
	expect_burnt "cycles" "$cycles" "$own"
	expect_count "elapsed time" "$elapsed_ns" "$wall_ns"
	if [ $(($1 & 2)) = 0 ]; then
		expect_burnt "reference cycles" "$ref_cycles" "$own_ref"
	else
		expect_eq "unknown reference cycles" "$ref_cycles $overhead_ref_cycles" "0 0"
	fi
}

# expect_refusal ERRNO REGEX
expect_refusal() {
	expect_eq "error" "$open_error" "$1"
	expect_match "its fix" "$(cat variables)" "$2"
}

# without_task_files COMMAND...: as with a module that counts no tasks, and so has only its perf events.
without_task_files() { unshare -m sh -c 'mount -t tmpfs none /proc/cpuclk && exec "$@"' sh "$@"; }

# contained COMMAND...: as an ordinary user with a /proc of its own, no /sys, and no perf.
contained() {
	paranoid 3
	unshare -mpf sh -c 'mount -t proc proc /proc && mount -t tmpfs none /sys && exec as-nobody "$@"' sh "$@"
}

# system_calls MODE [STEP]...: those of one region.
system_calls() {
	strace -o trace region "$@" open sleep1 begin burn1 end sleep1 >/dev/null
	awk '/nanosleep/ { inside = !inside; next } inside { sub(/\(.*/, ""); print }' trace | xargs
}
