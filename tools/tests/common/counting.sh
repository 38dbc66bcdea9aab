# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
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
