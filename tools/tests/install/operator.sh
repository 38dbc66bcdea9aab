# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# What the checks in a booted root share. CPU 0 runs at 3.9 GHz and CPU 1 at 1.7.
set -e
stty -opost <&1
SCRATCH=/tmp
# shellcheck disable=SC2034 # for the scripts that source this file
folder=/var/lib/prometheus/node-exporter
# shellcheck source=tools/tests/common/assert.sh
. ./assert.sh

expect_right_clock() {
	expect_eq "version of the module" "$(cat /sys/module/cpuclk/version)" "$1"
	expect_eq "version of the command" "$(cpuclk --version)" "cpuclk $1"
	./work 0 busy 0.5 &
	./work 1 busy 0.5
	wait
	expect_near cpu0 "$(cat /sys/kernel/cpuclk/cpu0/freq_khz)" 3900000 1000
	expect_near cpu1 "$(cat /sys/kernel/cpuclk/cpu1/freq_khz)" 1700000 1000
	./work 1 busy 0.5 &
	expect_near "cpuclk stat" "$(cpuclk stat -i 0.2 -n 1 | awk '$1 == 1 { print $4 }')" 1700 1000
	wait
}

# expect_metrics_clock: in the metrics on standard input.
expect_metrics_clock() {
	expect_near "cpu1's mean clock, in kHz" "$(awk '/^cpuclk_aperf_cycles_total.*"1"/ { aperf = $2 }
		/^cpuclk_mperf_cycles_total.*"1"/ { mperf = $2 } /^cpuclk_mperf_hertz/ { hz = $2 }
		END { printf "%d", aperf / mperf * hz / 1000 }')" 1700000 1000
}

service() { systemctl show -P "$1" cpuclk-metrics.service; }

# await_service RESULT: the timer, and nothing else, starts the service again.
await_service() {
	local before

	before=$(service ExecMainExitTimestampMonotonic)
	for _ in $(seq 10); do
		sleep 2
		[ "$(service ExecMainExitTimestampMonotonic)" -le "$before" ] || break
	done
	expect "the timer starts the service" [ "$(service ExecMainExitTimestampMonotonic)" -gt "$before" ]
	expect_eq "result of the service" "$(service Result)" "$1"
}

check() {
	"$@"
	expect_no_match "the log" "$(dmesg)" 'WARNING:|BUG:'
	[ ! -e $SCRATCH/.failed ]
}
