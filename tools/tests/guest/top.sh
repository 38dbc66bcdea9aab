# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# cpuclk top on the real module: processes, cgroups, dips and limits.
# packages: tmux
# programs: tmux unshare
# files: /usr/lib/locale/C.utf8 /lib/terminfo
# machines: command
# shellcheck source=tools/tests/common/terminal.sh
. "$TESTS/common/terminal.sh"

# expect_screen REGEX...: within a few intervals, one screen has all of them.
expect_screen() {
	local line missing screen

	for _ in 1 2 3 4 5 6 7 8; do
		sleep 0.3
		screen=$(tmux capture-pane -p) missing=
		for line; do matches "$screen" "$line" || missing=1; done
		[ -n "$missing" ] || break
	done
	for line; do expect_match top "$screen" "$line"; done
	tmux kill-session
}

test_processes_and_cgroups_have_their_true_clocks() {
	stay_on_cpu0
	load
	expect_error "without tasks=1" 'parameters/tasks' cpuclk top --by process
	set_param tasks 1
	expect_error "without privilege" 'privileged readers' nobody cpuclk top --by cgroup
	mkdir /sys/fs/cgroup/slow
	work 1 busy 9 &
	fast=$!
	work 3 busy 9 &
	slow=$!
	echo $slow >/sys/fs/cgroup/slow/cgroup.procs
	full='(99|100)\.[0-9]'
	terminal 80 24 'cpuclk top -i 0.3 --by process'
	expect_screen "^ +$fast 3100 +$full +3[01][0-9]{2}\.[0-9] .* work$" "^ +$slow +800 +$full +(79|80)[0-9]\.[0-9] .* work$"
	terminal 80 24 'cpuclk top -i 0.3 --by cgroup'
	expect_screen "^ +800 +$full .*  /slow$" '^ [12][0-9]{3} +(199|2[0-9]{2})\.[0-9] .*  /$'
	expect_eq "warnings on the host" "$(cpuclk metrics --cgroups 2>&1 >/dev/null)" ''
	contained() { sh -c 'echo $$ >/sys/fs/cgroup/slow/cgroup.procs; exec /opt/bin/unshare -Cm sh -c "$0; cpuclk metrics --cgroups"' "$1"; }
	expect_match "in a cgroup namespace" "$(contained 'umount /sys/fs/cgroup; mount -t cgroup2 none /sys/fs/cgroup' 2>&1 >/dev/null)" \
		'cgroup namespace'
	expect_match "with the host's mount" "$(contained : 2>&1)" '^cpuclk_cgroup_cpu_seconds_total.cgroup="/slow"'
	kill $slow
	wait $slow || true
	rmdir /sys/fs/cgroup/slow
}

test_a_hot_cpu_is_marked() {
	stay_on_cpu0
	load
	model 1 core_khz 800000 msr.0x19c 1
	trap 'model 1 msr.0x19c 0' EXIT
	work 1 busy 9 &
	work 2 busy 9 &
	terminal 80 24 'cpuclk top -i 0.3'
	expect_screen 'base 2700 +top 4000' '^ +1  800 100.0.*dip thermal ' '^ +2 2200 100.0[^a-z]*$' '^ +4 +stale'
}
