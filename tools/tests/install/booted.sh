# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# usage: booted.sh by_hand|at_boot VERSION
# What an operator sees in the booted root. CPU 0 runs at 3.9 GHz and CPU 1 at 1.7.
set -e
stty -opost <&1
SCRATCH=/tmp
# shellcheck source=tools/tests/common/assert.sh
. ./assert.sh

expect_right_clock() {
	expect_eq "version of the module" "$(cat /sys/module/cpuclk/version)" "$1"
	expect_match "version of the command" "$(cpuclk --version)" " $1\$"
	./work 0 busy 0.5 &
	./work 1 busy 0.5
	wait
	expect_near cpu0 "$(cat /sys/kernel/cpuclk/cpu0/freq_khz)" 3900000 1000
	expect_near cpu1 "$(cat /sys/kernel/cpuclk/cpu1/freq_khz)" 1700000 1000
	./work 1 busy 0.5 &
	expect_near "cpuclk stat" "$(cpuclk stat -i 0.2 -n 1 | awk '$1 == 1 { print $4 }')" 1700 1000
	wait
	expect "the library's example, as built in the root" /opt/example
}

# expect_refusal LOG_LINE: modprobe and the log say what the manual quotes.
expect_refusal() {
	local said="modprobe: ERROR: could not insert 'cpuclk': Key was rejected by service"

	dmesg -C
	expect_error "modprobe" "^$said\$" modprobe cpuclk
	expect_match "the log" "$(dmesg)" "$1\$"
	expect "the manual quotes modprobe" grep -qF "$said" install.md
	expect "the manual quotes the log" grep -qF "$1" install.md
}

by_hand() {
	expect "installing does not load it" [ ! -e /sys/module/cpuclk ]
	expect_eq "the timer" "$(systemctl is-enabled cpuclk-metrics.timer)" disabled
	modprobe cpuclk
	expect_right_clock "$1"
	modprobe -r cpuclk

	echo 1 >/sys/module/module/parameters/sig_enforce
	expect_eq "signer" "$(modinfo -F signer cpuclk)" "DKMS module signing key"
	expect_refusal "Loading of module with unavailable key is rejected"
	truncate -s -1 "$(modinfo -n cpuclk)" # with its marker cut, the signature is not there
	expect_refusal "Loading of unsigned module is rejected"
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

expect_metrics() {
	local folder=/var/lib/prometheus/node-exporter logged

	await_service exit-code
	logged=$(journalctl -o cat -u cpuclk-metrics.service)
	expect_match "the journal, while there is no folder" "$logged" "cannot write '$folder/cpuclk.prom'"
	install -d -o nobody "$folder"
	await_service success
	expect_eq "a success logs nothing" "$(journalctl -o cat -u cpuclk-metrics.service)" "$logged"
	expect_eq "mode" "$(stat -c %a $folder/cpuclk.prom)" 644
	expect_near "cpu1's mean clock, in kHz" "$(awk '/^cpuclk_aperf_cycles_total.*"1"/ { aperf = $2 }
		/^cpuclk_mperf_cycles_total.*"1"/ { mperf = $2 } /^cpuclk_mperf_hertz/ { hz = $2 }
		END { printf "%d", aperf / mperf * hz / 1000 }' $folder/cpuclk.prom)" 1700000 1000
}

at_boot() {
	expect_eq "interval_ms, from modprobe.d" "$(cat /sys/module/cpuclk/parameters/interval_ms)" 50
	expect_right_clock "$1"
	expect_metrics
}

"$@"
expect_no_match "the log" "$(dmesg)" 'WARNING:|BUG:'
