# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC3028,SC2030,SC2031
# Everything at once, and loads that fail. "make stress" runs the long- machines, in real time
# and under KASAN, UBSAN, lockdep and kmemleak. RANDOM is BusyBox's, and seeded.
# define: long-intel debug -c 3 -m 1500 -t 3600 -o pmu=1 -o core_khz=3900000
# define: long-amd debug -c 3 -m 1500 -t 3600 -p zen2

# pick WORD...: sets PICKED to one of them.
pick() {
	shift $((RANDOM % $#))
	PICKED=$1
}

# keep SEED PAUSE COMMAND: runs COMMAND again and again until told to stop; its failures are expected.
keep() {
	(
		set +e
		RANDOM=$1
		until [ -e stop ]; do
			$3 && echo >>"$3.count"
			usleep $((RANDOM * $2 / 16384))
		done
	) >/dev/null 2>&1 &
}

read_everything() { cat "$SYS"/*_* "$SYS"/cpu*/* /proc/cpuclk/* /sys/devices/system/cpu/cpu0/tsc_freq_khz | grep -q .; }

count_with_perf() { hold-event plain 0.02 2>>perf.errors; }

write_counters() {
	pick any wild zero ioctl
	zap $((RANDOM % 3)) 300 0.1 both "$PICKED" $RANDOM
}

reset_unseen() {
	pick 0 2000 50000
	model $((RANDOM % 3)) reset_us "$PICKED" idle_reset $((RANDOM % 4 == 0)) sweep_us 5000
}

replug() {
	cpu=$((1 + RANDOM % 2))
	set_online $cpu 0 && usleep 20000 && set_online $cpu 1
}

sleep_system() {
	pick suspend_to_ram suspend_to_idle
	$PICKED
}

change_parameter() {
	pick "interval_ms 10" "interval_ms 37" "interval_ms 10000" "trace_writes 0" "trace_writes 1" \
		"sample_isolated 0" "sample_isolated 1"
	# shellcheck disable=SC2086 # a name and a value
	set_param $PICKED
}

now() { cut -d. -f1 /proc/uptime; }

expect_no_leak() {
	[ -e /sys/kernel/debug/kmemleak ] || mount -t debugfs debug /sys/kernel/debug || true
	[ -e /sys/kernel/debug/kmemleak ] || return 0
	# An object is reported once it is 5 seconds old and has been unreachable in two scans.
	for _ in 1 2; do sleep 6 && echo scan >/sys/kernel/debug/kmemleak; done
	expect_eq leaks "$(cat /sys/kernel/debug/kmemleak)" ""
}

# machines: small long-intel long-amd
test_everything_at_once() {
	case $MACHINE in
	long-intel) seconds=900 loads=500 pace=1000000 sources='auto msr pmu' ;;
	long-amd) seconds=900 loads=500 pace=1000000 sources='auto amd_ro msr none' ;;
	*) seconds=3 loads=12 pace=200000 sources='auto msr pmu' ;;
	esac
	allow_warning 'ACPI|TSC|clocksource|PM:|frequency invariance|NOHZ tick-stop|took too long|RT throttling|APIC: Stale'
	RANDOM=1
	for table in stat now; do monitor /proc/cpuclk/$table 0 9999 $((pace / 50)) >>monitor.errors 2>&1 & done
	keep 2 $((pace / 2)) read_everything
	keep 3 $((pace / 2)) count_with_perf
	keep 4 $((pace / 2)) write_counters
	keep 5 $((pace / 2)) reset_unseen
	keep 6 $((pace * 3)) replug
	keep 7 $((pace * 20)) sleep_system
	keep 8 $((pace / 2)) change_parameter

	read -r pid _ </proc/self/stat
	renice -n -15 -p "$pid"
	start=$(now) count=0
	while [ $count -lt $loads ] || [ $(($(now) - start)) -lt $seconds ]; do
		# shellcheck disable=SC2086 # one source to a word
		pick $sources
		load source="$PICKED" interval_ms=10 trace_writes=$((RANDOM % 2))
		usleep $((RANDOM * pace / 65536))
		until unload 2>/dev/null; do usleep 20000; done
		count=$((count + 1))
	done
	: >stop
	until [ "$(jobs | grep -vc monitor)" -le 0 ] || [ $((waited += 1)) -gt 60 ]; do sleep 1; done

	expect_eq "falls and leaps" "$(cat monitor.errors)" ""
	expect_no_match "perf's counts" "$(cat perf.errors)" fell
	for part in read_everything count_with_perf write_counters reset_unseen replug sleep_system change_parameter; do
		expect "$part took part" [ -s $part.count ]
	done
	note "$count loads in $(($(now) - start)) s; $(wc -l ./*.count | sed 's/\.count//; s/\.\///; $d' | xargs)"
	expect_no_leak
}

expect_nothing_left() {
	expect_eq "what a failed load left" "$(ls -d "$SYS" /proc/cpuclk /sys/bus/event_source/devices/cpuclk \
		/sys/devices/system/cpu/cpu0/tsc_freq_khz /sys/module/cpuclk 2>/dev/null)" ""
}

# machines: small long-intel
test_each_registration_fails_in_turn() {
	allow_warning 'cannot set up|is unavailable|does not work'
	knobs=/sys/module/saboteur/parameters
	insmod /work/saboteur.ko
	for source in pmu $([ "$MACHINE" = small ] || echo msr); do
		nth=0 refused=0
		while echo $((nth += 1)) >$knobs/nth; do
			# BusyBox tries a second system call after a failure; load-once does not.
			if load-once /work/cpuclk.ko "source=$source trace_writes=1"; then
				expect_match "with $(cat $knobs/victim) failing" "$(cat /proc/cpuclk/now)" '^0 '
				unload
			else
				refused=$((refused + 1))
			fi
			expect_nothing_left
			[ "$(cat $knobs/nth)" = 0 ] || break
		done
		note "source=$source: $((nth - 1)) calls failed in turn, and $refused of them refused the load"
		expect_range "refused loads" $refused 15 100
	done
	rmmod saboteur
	expect_no_leak
}

# machines: long-intel
test_each_allocation_fails_in_turn() {
	allow_warning '.'
	[ -d /sys/kernel/debug/failslab ] || mount -t debugfs debug /sys/kernel/debug
	echo 0 >/sys/kernel/debug/failslab/verbose
	echo N >/sys/kernel/debug/failslab/ignore-gfp-wait
	nth=0 refused=0 status=0
	until [ $status = 3 ]; do
		status=0
		load-once /work/cpuclk.ko trace_writes=1 $((nth += 1)) 2>/dev/null || status=$?
		if [ $status = 1 ]; then refused=$((refused + 1)); else unload; fi
		expect_nothing_left
	done
	# The kernel complains of each failed allocation, which is right, but must not trip over one.
	expect_no_match log "$(dmesg)" 'BUG|KASAN|UBSAN|WARNING.*cpuclk|Oops'
	note "$((nth - 1)) allocations failed in turn, and $refused of them refused the load"
	expect_no_leak
}
