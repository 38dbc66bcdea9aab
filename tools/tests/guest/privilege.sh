# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# What readers with and without privilege get, and what they cost the machine.

# machines: base
test_ordinary_reader_causes_no_sample_and_no_interrupt() {
	stay_on_cpu0
	[ ! -e /msr.ko ] || rmmod msr
	load
	work 1 busy 9 &
	sleep 0.3
	# A reader that interrupts makes 60 calls in every round. The kernel's own come and go.
	for _ in 1 2 3 4 5; do
		calls=$(($(interrupts 1 CAL) + $(interrupts 2 CAL)))
		# shellcheck disable=SC2016 # for the inner shell
		nobody sh -c 'for i in $(seq 15); do
			for file in $0/cpu[12]/sample $0/cpu1/*perf /proc/cpuclk/stat; do read line <$file || exit; done
		done' "$SYS"
		echo $(($(interrupts 1 CAL) + $(interrupts 2 CAL) - calls)) >>rounds
	done
	expect_range "cross-CPU calls in the quietest round" "$(sort -n rounds | head -n 1)" 0 5
	taskset 2 as-nobody monitor /proc/cpuclk/stat 1 1 200 >seen
	read -r reads samples low high _ <seen
	expect_range reads "$reads" 100 100000
	expect_range "samples in 1 s" "$samples" 10 12
	expect_near "lowest clock" "$low" 3100000 1000
	expect_near "highest clock" "$high" 3100000 1000
}

test_resets_give_an_ordinary_reader_no_finer_view() {
	load
	work 1 mixed 9 &
	model 1 reset_us 10000
	nobody monitor /proc/cpuclk/stat 1 1 1000 >seen
	read -r _ samples _ <seen
	expect_range "samples in 1 s" "$samples" 9 12
}

# is_fresh [RUNNER]...: two reads of an idle CPU give two samples.
is_fresh() { [ "$("$@" cat "$SYS/cpu2/sample" "$SYS/cpu2/sample" | uniq | wc -l)" = 2 ]; }

test_capability_decides_and_not_the_user() {
	stay_on_cpu0
	load interval_ms=10000
	expect "root gets new samples" is_fresh
	expect "CAP_PERFMON gets new samples" is_fresh as-capable
	expect "others do not" not is_fresh nobody
	expect "nor does root in a user namespace" not is_fresh unshare -Ur
	for file in now resets; do
		expect_match "$file with CAP_PERFMON" "$(as-capable cat /proc/cpuclk/$file)" time_ns
		expect_error "$file for others" 'Permission denied' nobody cat /proc/cpuclk/$file
		expect_error "$file in a user namespace" 'Permission denied' unshare -Ur cat /proc/cpuclk/$file
	done
	expect_match "procfs decides at open" "$(nobody cat </proc/cpuclk/now)" '^3 '
	expect_match "probe for anyone" "$(nobody cat /proc/cpuclk/probe)" '^source msr taken'
}

test_now_interrupts_each_cpu_once() {
	stay_on_cpu0
	load
	calls=$(interrupts 2 CAL)
	monitor /proc/cpuclk/now 2 0.3 3000 >seen
	read -r reads samples _ <seen
	expect_eq samples "$samples" "$reads"
	# The count includes the kernel's own wake-ups of that CPU.
	expect_range interrupts $(($(interrupts 2 CAL) - calls)) "$reads" $((reads + reads / 4))
}

# Before Linux 6.2 the module makes an event of its own on the task, before perf checks the caller.
test_a_refused_event_does_nothing_to_its_target() {
	[ "$KERNEL" != 5.10 ] || skip "this kernel lets no probe into perf's core"
	load
	paranoid 1
	trace_function perf_event_create_kernel_counter
	expect_error "another user's task" 'Permission denied' nobody hold-event init 0.01
	expect_eq "events that were made on it" "$(traced_calls)" 0
}

test_restrict_hides_every_count() {
	load restrict=1
	paranoid -1
	for file in aperf mperf freq_khz sample resets aperf_estimated mperf_estimated; do
		expect_error $file 'Permission denied' nobody cat "$SYS/cpu0/$file"
	done
	expect_error stat 'Permission denied' nobody cat /proc/cpuclk/stat
	expect_error perf 'Permission denied' nobody hold-event plain 0.01
	paranoid 2
	expect_near "tsc_hz stays open" "$(nobody cat "$SYS/tsc_hz")" 2700000000 1000
	expect_match "CAP_PERFMON" "$(as-capable cat "$SYS/cpu0/aperf")" '^[0-9]+$'
	expect_range "a counted process may drop its privilege and fork" "$(hold-event fork 0.01)" 1000000 100000000
}
