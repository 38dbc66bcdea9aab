# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# usage: booted.sh by_hand|at_boot|prebuilt VERSION
# What an operator sees in the booted root.
# shellcheck source=tools/tests/install/operator.sh
. ./operator.sh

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
	expect "blacklisted, it is not loaded at boot" [ ! -e /sys/module/cpuclk ]
	expect_eq "the timer" "$(systemctl is-enabled cpuclk-metrics.timer)" disabled
	modprobe cpuclk
	expect_right_clock "$1"
	expect "the library's example, as built in the root" /opt/example
	modprobe -r cpuclk

	echo 1 >/sys/module/module/parameters/sig_enforce
	expect_eq "signer" "$(modinfo -F signer cpuclk)" "DKMS module signing key"
	expect_refusal "Loading of module with unavailable key is rejected"
	truncate -s -1 "$(modinfo -n cpuclk)" # with its marker cut, the signature is not there
	expect_refusal "Loading of unsigned module is rejected"
}

await_slowest() {
	./work 1 busy 60 &
	await_service success
	await_service success
	kill $!
	awk '/^cpuclk_slowest_hertz/ { print $2 }' $folder/cpuclk.prom
}

expect_metrics() {
	local logged

	await_service exit-code
	logged=$(journalctl -o cat -u cpuclk-metrics.service)
	expect_match "the journal, while there is no folder" "$logged" "cannot write '$folder/cpuclk.prom'"
	install -d -o nobody "$folder"
	await_service success
	expect_eq "a success logs nothing" "$(journalctl -o cat -u cpuclk-metrics.service)" "$logged"
	expect_eq "mode" "$(stat -c %a $folder/cpuclk.prom)" 644
	expect_near "the slowest CPU's clock, in a new install's series" "$(await_slowest)" 1700000000 1000
}

at_boot() {
	expect_eq "interval_ms, from modprobe.d" "$(cat /sys/module/cpuclk/parameters/interval_ms)" 50
	expect_right_clock "$1"
	expect_metrics
}

prebuilt() {
	expect_right_clock "$1"
	expect_eq "signer" "$(modinfo -F signer cpuclk)" cpuclk
}

check "$@"
