# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# usage: live-guest.sh first_boot|second_boot VERSION
# An operator's work on a running machine, with dpkg, systemd and Debian's node_exporter.
# shellcheck source=tools/tests/install/operator.sh
. ./operator.sh
version=$2
packages='cpuclk cpuclk-dkms libcpuclk1'
parameters=/sys/module/cpuclk/parameters

passed() { echo "@ok $*"; }

# run_dpkg ARGUMENT...: leaves its output in $said.
run_dpkg() { said=$(dpkg "$@" 2>&1) || fail "dpkg $*: $said"; }

scrape() { ./busybox wget -qO - 'http://127.0.0.1:9100/metrics?collect[]=textfile'; }

# await_metric LINE: node_exporter serves it within two writes.
await_metric() {
	for _ in $(seq 12); do
		served=$(scrape) && matches "$served" "^$1\$" && break
		sleep 3
	done
	expect_match "the scrape; $(journalctl -o cat -n 5 -u 'cpuclk*')" "$served" "^$1\$"
	expect_match "the scrape" "$served" '^node_textfile_scrape_error 0$'
}

expect_nothing_left() {
	expect "the module is unloaded" [ ! -e /sys/module/cpuclk ]
	expect_eq "files" "$(find /etc /usr /var -iname '*cpuclk*' ! -path /etc/dkms/cpuclk.conf)" ""
}

fresh_install() {
	run_dpkg -i new/*.deb
	expect_match "it says so" "$said" 'the module is loaded'
	expect_right_clock "$version"
	expect_eq "the units" "$(systemctl is-enabled cpuclk-metrics.timer cpuclk-writer.service | xargs)" 'disabled disabled'
	passed "installing loads the module"

	rmmod cpuclk
	systemctl start cpuclk-metrics.timer
	await_metric 'cpuclk_cpus.core_type="uniform",package="0". 2'
	expect_no_match "a new install's series" "$served" '[{,]cpu="'
	rmmod cpuclk
	await_metric 'cpuclk_up 0'
	passed "the timer loads it once, and says when it has gone"

	echo blacklist cpuclk >/etc/modprobe.d/cpuclk.conf
	run_dpkg -i new/cpuclk-dkms_*.deb
	expect_match "it says so" "$said" 'not loaded, as /etc/modprobe.d'
	expect "opting out" [ ! -e /sys/module/cpuclk ]
	rm /etc/modprobe.d/cpuclk.conf
	# shellcheck disable=SC2086 # one package to a word
	run_dpkg -P $packages
	expect_nothing_left
	passed "opting out, and purge"
}

# hold: uses the module in a way that keeps it from being unloaded.
hold() {
	cpuclk run -- sleep 1000 >/dev/null 2>&1 &
	sleep 1
	expect "the module is in use" [ "$(cat /sys/module/cpuclk/refcnt)" -gt 0 ]
}

upgrade_in_use() {
	local old reload

	run_dpkg -i old/*.deb
	modprobe cpuclk
	old=$(cat /sys/module/cpuclk/version)
	echo 1 >$parameters/sample_isolated
	mkdir /etc/systemd/system/cpuclk-metrics.service.d
	printf '[Service]\nTimeoutStartSec=45\n' >/etc/systemd/system/cpuclk-metrics.service.d/override.conf
	systemctl enable --now cpuclk-writer.service
	await_metric 'cpuclk_up 1'
	hold

	run_dpkg -i new/*.deb
	expect_match "it asks for a reload" "$said" "version $old is still loaded"
	expect_eq "the module is left alone" "$(cat /sys/module/cpuclk/version)" "$old"
	expect_eq "the writer" "$(systemctl is-enabled cpuclk-writer.service) $(systemctl is-active cpuclk-writer.service)" 'enabled active'
	expect_eq "the unit's override" "$(service TimeoutStartUSec)" 45s
	await_metric 'cpuclk_method_info.method="module". 1'
	expect_match "the new writer on the old module" "$served" '^cpuclk_aperf_cycles_total.cpu="1"'

	kill $! && wait
	reload=$(echo "$said" | grep '^    modprobe -r')
	sh -ec "$reload"
	systemctl start cpuclk-metrics.timer
	await_service success
	await_metric 'cpuclk_state.cpu="1",state="offline". 0'
	expect_eq "a parameter from modprobe.d" "$(cat $parameters/interval_ms)" 50
	expect_match "one that was set by hand" "$(cat $parameters/sample_isolated)" '^[Y1]$'
	expect_right_clock "$version"
	expect_eq "with nothing new, no reload is asked for" "$(/usr/libexec/cpuclk/live-module load)" ""
	rm -r /etc/systemd/system/cpuclk-metrics.service.d
	passed "an upgrade from $old while it is in use keeps the settings and the series, and its reload works"
}

on_disk() { (cd / && find etc usr var/lib "$@" | sort); }

# The model has no disk, so what has changed goes out by the serial port, for the next boot.
first_boot() {
	on_disk >/run/before
	mkdir -p /etc/modprobe.d
	fresh_install
	echo options cpuclk interval_ms=50 >/etc/modprobe.d/cpuclk.conf
	if [ -d old ]; then
		upgrade_in_use
	else
		run_dpkg -i new/*.deb
		mkdir /etc/systemd/system/cpuclk-.service.d
		printf '[Service]\nEnvironment=BY=cpu\n' >/etc/systemd/system/cpuclk-.service.d/by-cpu.conf
	fi
	systemctl disable cpuclk-metrics.timer
	systemctl enable --now cpuclk-writer.service
	expect_eq "the writer stops the timer" "$(systemctl is-active cpuclk-metrics.timer)" inactive
	systemctl stop cpuclk-writer.service
	systemctl enable cpuclk-recorder.service
	rm $folder/cpuclk.prom

	on_disk | comm -23 /run/before - | sed 's/^/@removed /'
	on_disk -cnewer /run/before | tar -C / -c --no-recursion -T - | gzip -1 | base64 | sed 's/^/@changed /'
}

second_boot() {
	local writer

	expect_eq "interval_ms, from modprobe.d" "$(cat $parameters/interval_ms)" 50
	expect_right_clock "$version"
	await_metric 'cpuclk_up 1'
	sleep 15
	scrape | expect_metrics_clock
	await_metric 'cpuclk_limited_seconds_total\{cpu="1",limit="thermal"\} 0'
	passed "after a reboot the module is loaded, and node_exporter serves the right clock"

	writer=$(systemctl show -P MainPID cpuclk-writer.service)
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	rmmod cpuclk
	await_metric 'cpuclk_method_info.method="perf". 1'
	modprobe cpuclk
	await_metric 'cpuclk_method_info.method="module". 1'
	expect_eq "the same writer" "$(systemctl show -P MainPID cpuclk-writer.service)" "$writer"
	passed "the writer goes over to perf and back"

	expect_match "the recorder" "$(cpuclk report)" 'the module was loaded or unloaded'
	expect_eq "its restarts and its file" "$(systemctl show -P NRestarts cpuclk-recorder.service) $(stat -c %a /var/lib/cpuclk/history.db)" '0 600'
	systemctl restart cpuclk-recorder.service
	for method in module perf; do expect "it has clocks by $method" grep -qa "${method}\\[" /var/lib/cpuclk/history.db; done
	passed "the confined recorder runs from boot, with the module and without"

	# shellcheck disable=SC2086 # one package to a word
	run_dpkg -r $packages
	expect "removing unloads the module" [ ! -e /sys/module/cpuclk ]
	expect "removing stops the writer" [ ! -e "/proc/$writer" ]
	expect "removing keeps the operator's settings" rm /etc/modprobe.d/cpuclk.conf
	expect "removing keeps the history" test -s /var/lib/cpuclk/history.db
	# shellcheck disable=SC2086
	run_dpkg -P $packages
	expect_nothing_left
	passed "remove and purge"
}

check "$1"
