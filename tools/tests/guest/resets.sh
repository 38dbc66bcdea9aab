# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Who is blamed for a reset, and what the log holds.

log() { sed 1d /proc/cpuclk/resets; }

# blamed: the different "cpu counter kind pid who" in the log.
blamed() { log | cut -d' ' -f3- | sort -u; }

# machines: base small
test_writer_on_another_cpu_is_named_and_no_bystander() {
	load
	work 1 busy 9 &
	mark 1
	taskset 1 zap 1 100 0.5 aperf any >writes &
	wait $!
	expect_eq header "$(head -n 1 /proc/cpuclk/resets)" "seq time_ns cpu counter kind pid who"
	expect_eq blamed "$(blamed)" "1 aperf write $! zap"
	expect_totals 1 100
	expect_eq resets "$RESETS" "$(cat writes)"
	expect_range "cycles declared as estimated" "$APERF_ESTIMATED" 1 $((APERF / 100))
	expect_eq "other CPUs" "$(value cpu0/resets)" 0
}

test_two_writers_at_once_are_told_apart() {
	load
	cp /opt/bin/zap first && cp first second
	taskset 1 ./first 1 2000 0.05 aperf zero >first.count &
	first=$!
	taskset 4 ./second 1 2000 0.05 mperf zero >second.count &
	second=$!
	wait
	expect_eq blamed "$(blamed | xargs)" "1 aperf write $first first 1 mperf write $second second"
	expect_eq "writes by the first" "$(log | grep -c first)" "$(cat first.count)"
}

# Kprobes skip a write that interrupts the local writer's probe; it is then detected, with no name.
test_writer_that_another_s_write_interrupts_is_not_blamed_for_it() {
	load
	cp /opt/bin/zap remote
	taskset 4 ./remote 1 2000 0.05 mperf zero >remote.count &
	remote=$!
	taskset 2 zap 1 2000 0.05 aperf zero >local.count &
	wait
	expect_eq named "$(blamed | grep -v 'detected - unknown$' | xargs)" \
		"1 aperf write $! zap 1 mperf write $remote remote"
	expect_eq "local writes" "$(log | grep -c zap)" "$(cat local.count)"
	expect_range "remote writes without a name" $(($(cat remote.count) - $(log | grep -c remote))) 0 3
}

test_breakpoint_probes_work_as_well() {
	# Without ftrace or a jump, a probe's handler runs as an NMI.
	kernel_setting /proc/sys/debug/kprobes-optimization 0
	load
	mark 1
	work 1 mixed 1 &
	taskset 1 zap 1 300 1 both any >writes
	wait
	expect_totals 1 100
	expect_eq resets "$RESETS" "$(cat writes)"
	expect_no_match log "$(log)" 'unknown|detected'
}

test_kernel_writer_is_named_only_with_trace_writes() {
	load
	work 1 busy 9 &
	insmod /work/meddler.ko act=write cpu=1 period_ms=50
	sleep 0.5
	expect_eq "without" "$(blamed)" "1 both detected - unknown"
	rmmod meddler
	unload
	load
	set_param trace_writes 1
	expect_match probe "$(probe_row watch kernel)" '^taken'
	mark 1
	insmod /work/meddler.ko act=write cpu=1 period_ms=50
	sleep 0.5
	rmmod meddler
	expect_totals 1 2000
	expect_eq "with" "$(blamed | xargs)" "1 aperf write - meddler_write 1 mperf write - meddler_write"
	insmod /work/meddler.ko act=write_next cpu=1 period_ms=50
	sleep 0.1
	expect_eq "from another CPU" "$(blamed | grep ^2)" "2 aperf write - meddler_write_remotely"
	wrmsr -p 3 0xe7 0
	expect_eq "the device is not counted twice" "$(value cpu3/resets)" 1
}

# expect_detection_takes_over: while no kprobe fires.
expect_detection_takes_over() {
	expect_match probe "$(probe_row watch device)" '^rejected - kprobes_are_switched_off'
	work 1 busy 3.3 &
	taskset 1 zap 1 50 0.2 both zero >/dev/null
	mark 1
	taskset 1 zap 1 50 3 both zero >/dev/null
	expect_totals 1 2000
	note "within $ERROR ppm"
	expect_range "resets found" "$RESETS" 120 360
	expect_no_match blamed "$(log | tail -n 20)" write
	wait
}

test_disarmed_kprobes_are_noticed() {
	[ -d /sys/kernel/debug/kprobes ] || mount -t debugfs debug /sys/kernel/debug
	load
	kernel_setting /sys/kernel/debug/kprobes/enabled 0
	expect_detection_takes_over
	echo 1 >/sys/kernel/debug/kprobes/enabled
	expect_match "probe afterwards" "$(probe_row watch device)" '^taken'
}

# machines: base
test_kprobes_without_ftrace_are_noticed() {
	allow_warning 'ftrace_enabled file is deprecated'
	kernel_setting /proc/sys/kernel/ftrace_enabled 0 || skip "this kernel cannot switch ftrace off"
	load
	expect_match log "$(dmesg)" 'cpuclk: kprobes are switched off'
	expect_detection_takes_over
}

test_msr_driver_may_be_loaded_later() {
	rmmod msr
	load
	insmod /msr.ko allow_writes=on
	wrmsr -p 2 0xe7 12345678900000
	expect_match blamed "$(blamed)" '^2 mperf write [0-9]+ wrmsr$'
	expect_range "the write went through" "$(rdmsr -u -p 2 0xe7)" 12345678900000 12346678900000
	expect_range "the total did not leap" "$(value cpu2/mperf)" 0 1000000000
}

test_odd_names_stay_one_field() {
	load
	for name in "$(printf 'a b\n\033[1m\\\303\251')" unknown; do
		cp /opt/bin/wrmsr "$name"
		"./$name" -p 1 0xe8 0
	done
	expect_eq who "$(log | cut -d' ' -f7- | tr '\n' ' ')" 'a\x20b\x0a\x1b[1m\x5c\xc3\xa9 \x75nknown '
}

test_ioctl_and_hidden_resets_blame_nobody() {
	load
	work 1 busy 9 &
	work 2 busy 9 &
	sleep 0.2
	zap 1 1000 0 aperf ioctl >/dev/null
	model 2 resets 1
	sleep 0.2
	expect_eq blamed "$(blamed | xargs)" "1 aperf detected - unknown 2 both detected - unknown"
	expect_eq "MPERF, which was read, is not estimated" "$(value cpu1/mperf_estimated)" 0
}

test_storm_floods_neither_log() {
	load
	dmesg -c >/dev/null
	writes=$(zap 1 20000 0.3 both zero)
	expect_range writes "$writes" 1000 100000
	expect_eq "entries" "$(log | wc -l)" 256
	expect_eq "first and last" "$(log | sed -n '1p;$p' | cut -d' ' -f1 | xargs)" "$((writes - 255)) $writes"
	expect_no_match "kernel log" "$(dmesg)" cpuclk
}

test_module_never_writes_a_counter() {
	writes=$(model 1 writes)
	load trace_writes=1 tasks=1
	model 1 reset_us 20000
	work 1 mixed 0.5
	cat "$SYS"/cpu1/* /proc/cpuclk/* >/dev/null
	unload
	expect_eq writes "$(model 1 writes)" "$writes"
}

# How often CPU 3's counters are read in a second, by the scheduler too.
readings() {
	before=$(model 3 reads)
	sleep 1
	echo $((($(model 3 reads) - before) / 2))
}

test_fast_sampling_wakes_no_idle_cpu_and_calms_down() {
	stay_on_cpu0
	load
	work 3 busy 0.2
	model 3 resets 1
	expect_eq resets "$(value cpu3/resets)" 1
	wakes=$(model 3 wakes)
	sleep 1
	# The kernel makes 10 to 30 of its own. Fast sampling would make 500, and the tick 250.
	expect_range "wakes in the second after a reset" $(($(model 3 wakes) - wakes)) 0 80
	work 3 busy 9 &
	sleep 0.1
	fast=$(readings)
	sleep 3
	calm=$(readings)
	unload
	without=$(readings)
	expect_range "readings soon after the reset" "$fast" $((without + 50)) $((without + 150))
	expect_range "readings 5 s after the reset" "$calm" 0 $((without + 20))
}

# Without ARAT the APIC timer stops in deep idle. The arguments leave the module's timer the only one.
# machines: apic-stops
test_fast_sampling_where_the_apic_timer_stops_in_idle() {
	stay_on_cpu0
	load sample_isolated=1
	sleep 0.5
	model 1 reset_us 20000
	mark 1
	for _ in 1 2 3 4 5; do work 1 busy 0.2 && sleep 0.05; done
	expect_totals 1 2000
	expect_range resets "$RESETS" 40 70
	wakes=$(model 1 wakes)
	sleep 1
	expect_range "wakes of the idle CPU" $(($(model 1 wakes) - wakes)) 0 20
}
