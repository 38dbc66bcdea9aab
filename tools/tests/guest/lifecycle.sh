# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Hotplug, suspend and unloading.
# programs: perl

# machines: base
test_offline_cpu_keeps_its_totals() {
	load
	mark 2
	work 2 busy 0.5
	set_online 2 0
	aperf=$(value cpu2/aperf)
	sleep 1
	expect_eq "while offline" "$(value cpu2/state) $(column state 2) $(value cpu2/aperf)" "offline offline $aperf"
	expect_near "clock while offline" "$(value cpu2/freq_khz)" 2200000 1000
	set_online 2 1
	work 2 busy 0.5
	expect_totals 2 1
	expect_undisturbed
	note "within $ERROR ppm"
	expect_near "tsc, with the time offline" "$(value cpu2/sample | cut -d' ' -f2)" \
		"$(value cpu0/sample | cut -d' ' -f2)" 10000
}

test_cpu_that_was_offline_at_load_joins() {
	set_online 3 0
	load
	expect_eq "before" "$(value cpu3/state) $(value cpu3/aperf)" "offline 0"
	expect_error freq_khz 'No data available' value cpu3/freq_khz
	set_online 3 1
	work 3 busy 0.3
	expect_near clock "$(column freq_khz 3)" 800000 1000
	expect_near "aperf, from 0" "$(value cpu3/aperf)" 240000000 100000
}

test_unloading_under_readers_is_safe() {
	monitor /proc/cpuclk/now 1 2 300 >seen &
	monitor=$!
	while :; do cat "$SYS"/cpu1/* /proc/cpuclk/*; sleep 0.01; done >/dev/null 2>&1 &
	zap 1 200 9 both zero >/dev/null &
	for _ in 1 2 3 4 5; do
		load trace_writes=1
		exec 3</proc/cpuclk/stat 4<"$SYS/cpu1/aperf"
		sleep 0.1
		unload
		expect_error "an open table" 'Input/output error' cat <&3
		expect_error "an open file" 'No such device' cat <&4
	done
	expect "no total fell" wait $monitor
	expect "nothing is left" [ ! -e "$SYS" ] && expect "in /proc" [ ! -e /proc/cpuclk ]
}

# expect_loss_declared: the last comparison saw a suspend to RAM. What runs between the module's last
# reading and the loss of power cannot be read by anyone.
expect_loss_declared() {
	expect_eq resets "$RESETS" 0
	expect_range "us estimated" $((MPERF_ESTIMATED / 2700)) 990 1010
	expect_range "us of error" $(((MPERF - TRUE_MPERF) / 2700)) -1000 1000
}

# across_sleep COMMAND CHECK: under load.
across_sleep() {
	allow_warning 'ACPI|TSC|clocksource|PM:'
	load
	nobody monitor /proc/cpuclk/stat 1 3 20000 >seen &
	for cpu in 0 1; do mark $cpu; done
	work 0 mixed 2.5 &
	work 1 mixed 2.5 2 &
	sleep 1
	$1
	wait
	expect "no total fell or leapt" [ -s seen ]
	for cpu in 0 1; do
		compare $cpu
		$2
		expect_near clock "$(value cpu$cpu/freq_khz)" "$(model $cpu core_khz)" 1000
		note "cpu$cpu within $ERROR ppm: $(((TRUE_MPERF - MPERF) / 2700)) us of running time"
	done
}

expect_exact() {
	expect_range "ppm of error" "$ERROR" 0 1
	expect_undisturbed
}

test_suspend_to_idle_is_no_reset() { across_sleep suspend_to_idle expect_exact; }

test_suspend_to_ram_is_no_reset() { across_sleep suspend_to_ram expect_loss_declared; }

expect_read_or_declared() { if [ "$MPERF_ESTIMATED" = 0 ]; then expect_exact; else expect_loss_declared; fi; }

# machines: s3-keeps
test_suspend_to_ram_that_keeps_the_counters_is_no_reset() { across_sleep suspend_to_ram expect_read_or_declared; }

# machines: base
test_each_of_many_suspends_is_declared() {
	allow_warning 'ACPI|TSC|clocksource|PM:'
	load
	slept_ms() { awk '/^now at/ { now = $3 } FILENAME ~ /uptime/ { printf "%.0f", $1 * 1e3 - now / 1e6 }' /proc/timer_list /proc/uptime; }
	before_ms=$(slept_ms)
	work 1 mixed 99 &
	for _ in $(seq 10); do
		mark 1
		suspend_to_ram
		compare 1
		expect_loss_declared
	done
	nobody awk 'NR > 1 { ns += $2 } END { printf "%d %.0f\n", NR - 1, ns / 1e6 }' /proc/cpuclk/suspends >logged
	read -r rows ms <logged
	expect_eq "rows in the log" "$rows" 10
	expect_range "ms that the log lacks" $(($(slept_ms) - before_ms - ms)) -30 30
}

# machines: small base
test_trace_writes_survives_suspend_to_ram() {
	allow_warning 'ACPI|TSC|clocksource|PM:'
	load trace_writes=1
	suspend_to_ram
	expect_match "afterwards" "$(probe_row watch kernel)" '^taken'
}

# machines: base
# The device announces a hibernation while it is open for reading, and a restore while for writing.
test_trace_writes_pauses_for_hibernation_and_restore() {
	load trace_writes=1
	expect_match "for a hibernation" "$(probe_row watch kernel 3</dev/snapshot)" '^rejected'
	expect_match "after it" "$(probe_row watch kernel)" '^taken'
	expect_match "for a restore" "$(probe_row watch kernel 3>/dev/snapshot)" '^rejected'
	expect_match "after one that failed" "$(probe_row watch kernel)" '^taken'
}

# A kexec jump calls no PM notifier, and Debian's kernels cannot make one. The snapshot device
# shows the same: it calls them when it is opened, so a module that loads later hears nothing.
test_trace_writes_survives_a_sleep_that_no_notifier_announces() {
	allow_warning 'ACPI|TSC|clocksource|PM:'
	exec 3</dev/snapshot
	load trace_writes=1
	# SNAPSHOT_FREEZE, SNAPSHOT_S2RAM and SNAPSHOT_UNFREEZE
	# shellcheck disable=SC2016 # for perl
	expect "the sleep" perl -e 'ioctl(STDIN, $_, 0) or die "$_: $!" for 0x3301, 0x330b, 0x3302' <&3
	expect_match "afterwards" "$(probe_row watch kernel)" '^taken'
}

test_aperf_that_stands_still_after_resume_gives_no_absurd_clock() {
	allow_warning 'ACPI|TSC|clocksource|PM:|frequency invariance'
	load
	work 1 busy 9 &
	sleep 0.3
	nobody monitor /proc/cpuclk/stat 1 1.2 10000 >seen &
	watcher=$!
	set_online 1 0
	set_online 1 1
	model 1 core_khz 0
	work 1 busy 9 &
	sleep 0.45
	model 1 core_khz 2000000
	sleep 0.2
	expect_near "clock after recovery" "$(column freq_khz 1)" 2000000 1000
	wait $watcher
	read -r _ _ low high _ <seen
	expect_near "lowest clock" "$low" 2000000 1000
	expect_near "highest clock" "$high" 3100000 1000
	expect_eq resets "$(value cpu1/resets)" 0
}
