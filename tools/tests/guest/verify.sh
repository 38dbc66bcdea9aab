# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# "cpuclk verify": the check that the owner of a real machine runs.
# packages: linux-cpupower
# programs: turbostat make build/cpuclk-timed
# files: Makefile dkms.conf tools/packaging/version tools/cli/build.mk docs/install.md

# verify ANSWER FLAG...: sets REPORT, SAID and STATUS.
verify() {
	local answer="$1"

	shift
	STATUS=0
	REPORT=$(printf %b "$answer" | "cpuclk${TIMED_MHZ:+-timed}" verify --module /work/cpuclk.ko --seconds 0.5 "$@" 2>said) || STATUS=$?
	SAID=$(cat said)
	printf '%s\n' "$SAID" "$REPORT"
}

# expect_line VERDICT SUBJECT [REGEX]
expect_line() { expect_match "the report" "$REPORT" "^$1 +$2 .*${3:-}"; }

writes() { model 0 writes; }

# machines: verify_intel
test_right_module_passes_every_witness() {
	hostname private-host
	model 0 silicon 1
	model 1 silicon 1
	before=$(writes)
	verify ''
	for subject in aperf mperf freq_khz mperf_hz tsc_hz 'msr PMU' 'perf event' cycles turbostat clock halts sleep; do
		expect_line ok "$subject" 'worst of 2'
	done
	expect_line skipped timed emulated
	expect_line result passed: '14 passed, 0 failed, 1 skipped'
	expect_match "the verdict" "$(echo "$REPORT" | tail -n 1)" '^The module counts right'
	note "$(echo "$REPORT" | grep 'switch cost')"
	expect_line found 'switch cost' '[+][1-4][0-9]{2} ns'
	expect_eq status $STATUS 0
	expect_match "the plan" "$SAID" 'load /work/cpuclk.ko'
	expect_no_match "the report" "$REPORT" "private-host|/work|$(uname -r)"
	expect "the module is unloaded again" [ ! -e /sys/module/cpuclk ]
	expect_eq "writes to the counters" "$(writes)" "$before"
}

test_limits_are_read_and_timed() {
	model 0 msr.0x19c 5 read_cycles 3900
	verify ''
	expect_line found limits 'thermal prochot'
	expect_line found registers '0x19c 0x5,'
	expect_line found 'read cost' '0xe8 (9[5-9].|10[0-4].), .*0x19c (9[5-9].|10[0-4].),'
	expect_line ok 'sample cost' '[2-6][0-9]{3} ns'
}

test_loaded_module_stays_and_resets_excuse_only_their_cpu() {
	load
	model 0 sweep_us 20000
	model 1 reset_us 100000
	verify ''
	expect_line ok aperf 'cpu0, the worst of 1'
	expect_line ok resets 'fell on 1 CPUs'
	expect_eq status $STATUS 0
	model 0 reset_us 100000
	verify ''
	expect_line result inconclusive:
	expect_eq "status with nothing compared" $STATUS 1
	expect "the module stays" [ -e /sys/module/cpuclk ]
}

test_suspend_and_write_need_a_cpu_that_nothing_resets() {
	before=$(writes)
	model 0 reset_us 100000
	verify 'yes\n' --write
	expect_line ok write
	expect_eq "writes to cpu0" "$(writes)" "$before"
	model 1 idle_reset 1
	verify 'yes\n' --write --suspend
	expect_line skipped suspend 'resets the raw counters'
	expect_line skipped write 'resets the raw counters'
}

# A FIFO in the place of one of the module's files holds up the reader, while its CPU runs on.
test_delay_between_reads_fails_nothing() {
	load
	mkfifo slow
	mount --bind slow "$SYS/cpu1/resets"
	# Two reads are for the load, and two for the timed loop.
	for delay in 0 0.05 0 0; do { work 1 busy $delay && echo 0; } >slow && sleep 0.2; done &
	verify ''
	umount "$SYS/cpu1/resets"
	expect_line ok cycles 'worst of 2'
	expect_line result passed:
}

test_forced_source_is_no_failure() {
	load source=none
	verify ''
	expect_line skipped counters 'source=none; unload'
	expect_line result inconclusive:
}

# start_long_check: in the background, with its modules loaded and its events open.
start_long_check() {
	cpuclk verify --module /work/cpuclk.ko --seconds 2 2>said &
	sleep 0.3
	expect_match "the modules in use" "$(cut -d' ' -f1,3 /proc/modules | xargs)" '^cpuclk [1-9].* msr [1-9]'
}

# expect_cut_short REGEX
expect_cut_short() {
	expect "the check fails" not wait $!
	expect_match "the cause" "$(cat said)" "$1"
	expect_no_match "the modules" "$(cat /proc/modules)" '^(cpuclk|msr) '
}

test_any_end_unloads_what_it_loaded() {
	mkdir -p "/lib/modules/$(uname -r)"
	cp /msr.ko "/lib/modules/$(uname -r)/"
	depmod
	rmmod msr
	start_long_check
	kill $!
	expect_cut_short interrupted
	start_long_check
	set_online 1 0
	expect_cut_short 'keep the CPUs online'
}

test_make_passes_its_flags_and_a_missing_witness_is_skipped() {
	mkdir -p build tools/cli tools/lib tools/packaging
	touch tools/lib/build.mk
	cp /work/Makefile /work/dkms.conf .
	cp /work/build.mk tools/cli/
	cp /work/version tools/packaging/
	cp /opt/bin/cpuclk build/
	load
	REPORT=$(PATH=/bin /opt/bin/make -o build/cpuclk verify ARGS='--seconds 0.5 --write' </dev/null)
	expect_line skipped turbostat 'not installed'
	expect_line skipped write 'not yes'
	expect_line result passed:
}

test_refusals_name_the_fix() {
	expect_error "no privilege" 'use sudo' nobody cpuclk verify
	expect_error "no such file" "missing.ko.*with 'make'" cpuclk verify --module missing.ko
	cp /work/cpuclk.ko .
	expect_error "none installed; the one in this folder is not taken" 'cannot load the module' cpuclk verify
	expect_error "bad time" '0.5 to 600' cpuclk verify --seconds nan
	expect_error "an operand" "not '5'" cpuclk verify 5 --write
	for flag in '' -- --seconds= --module=; do
		expect_eq "escapes after $flag" "$(cpuclk verify "$flag$(printf '\033')c" 2>&1 | tr -dc '\033')" ""
	done
}

test_the_installed_module_is_loaded_and_unloaded() {
	mkdir -p "/lib/modules/$(uname -r)"
	cp /work/cpuclk.ko "/lib/modules/$(uname -r)/"
	depmod
	REPORT=$(cpuclk verify --seconds 0.5)
	rm -r /lib/modules
	expect_line result passed:
	expect "the module is unloaded again" [ ! -e /sys/module/cpuclk ]
}

# expect_failures SUBJECT...: those checks fail, and no other.
expect_failures() {
	verify "${ANSWER:-}" ${ANSWER:+--write --suspend}
	expect_eq "what fails" "$(echo "$REPORT" | sed -n 's/^FAIL *\(.\{11\}\).*/\1/p' | uniq | xargs)" "$*"
	expect_eq status $STATUS 1
	expect_match "the verdict" "$(echo "$REPORT" | tail -n 1)" '^Do not rely'
}

test_each_flaw_of_a_processor_fails_its_check() {
	load
	model 0 flaws 8
	model 1 flaws 16 halt_ns 20000 halt_every_us 400
	expect_failures cycles halts sleep
	model 0 flaws 0 read_cycles 250000
	model 1 restore 1 flaws 4
	expect_failures freq_khz mperf_hz sample cost
	model 0 restore 1
	model 1 restore 1 core_khz 11000000
	expect_failures aperf freq_khz msr PMU turbostat clock resets
	model 1 core_khz 1700000 stuck 2
	expect_failures counters
}

# Plain files take the place of the module's. The count of resets changes as the check looks at the alarm.
test_a_module_that_misses_a_limit_or_miscounts_resets_fails() {
	load
	echo none >limits
	echo 5 >resets
	mount --bind limits "$SYS/cpu0/limits"
	mount --bind resets "$SYS/cpu0/resets"
	model 0 msr.0x19c 1
	mkfifo alarm
	mount --bind alarm /sys/class/rtc/rtc0/wakealarm
	(: >alarm && echo 4 >resets) &
	ANSWER='yes\n' expect_failures suspend write limits
	umount "$SYS/cpu0/limits" "$SYS/cpu0/resets" /sys/class/rtc/rtc0/wakealarm
}

test_counters_that_restart_in_each_sleep_are_told_of() {
	model 1 idle_reset 1
	verify ''
	expect_line found sleep 'resets the counters on 1 CPUs'
	expect_line result passed:
	# For such a CPU, turbostat mostly gives up, and sometimes prints nonsense.
	printf 'CPU\tBzy_MHz\n0\t%s\n1\t1234\n' $(($(model 0 core_khz) / 1000)) >table
	printf '#!/bin/sh\ncat\ncat table >&2\n' >turbostat
	chmod +x turbostat
	PATH=$PWD:$PATH verify ''
	expect_line ok turbostat 'cpu0, the worst of 1'
	expect_line result passed:
	: >table
	PATH=$PWD:$PATH verify ''
	expect_line skipped turbostat 'resets the raw counters'
}

# Lockdown lasts until reboot, so this comes last on its machine.
test_lockdown_skips_the_write() {
	allow_warning Lockdown
	before=$(writes)
	load
	mount -t securityfs none /sys/kernel/security
	echo integrity >/sys/kernel/security/lockdown
	verify 'yes\n' --write
	expect_line skipped write lockdown
	expect_no_match "the question" "$SAID" 'Write them'
	expect_eq status $STATUS 0
	umount /sys/kernel/security
	verify 'yes\n' --write
	expect_line skipped write lockdown
	expect_eq "writes to the counters" "$(writes)" "$before"
	unload
	expect_error "an unsigned module" 'sign the module' cpuclk verify --module /work/cpuclk.ko
	logged='unsigned module loading is restricted'
	expect_match "the log" "$(dmesg)" "Lockdown: .*: $logged"
	expect "the manual quotes the log" grep -q "$logged" /work/install.md
}

# machines: isolated
test_isolated_cpus_get_no_load() {
	load sample_isolated=1
	REPORT=$(PATH=/bin taskset f /opt/bin/cpuclk verify --seconds 0.5)
	expect_line ok aperf "worst of $(grep -qs 3 /sys/devices/system/cpu/nohz_full && echo 2 || echo 3)"
}

# machines: verify_amd
test_write_needs_a_yes() {
	before=$(writes)
	for answer in '' 'yes but no\n'; do
		verify "$answer" --write
		expect_line skipped write 'not yes'
	done
	expect_match "the warning" "$(echo "$SAID" | xargs -0 | tr '\n' ' ')" \
		'taints the kernel, .* frequency invariance until reboot'
	expect_eq "writes to the counters" "$(writes)" "$before"
}

test_finds_what_the_model_assumes() {
	before=$(writes)
	export TIMED_MHZ=4150
	verify ' Yes \n' --write --suspend
	expect_line found suspend 'MPERF restarts, APERF restarts, the TSC restarts'
	expect_line found suspend 'read-only MPERF restarts, the read-only APERF restarts'
	expect_line found read-only 'spares .* spares'
	expect_line found rdpru 'the writable pair'
	expect_line ok suspend
	expect_line ok write
	expect_line ok timed '[+]1[.]2'
	expect_line ok turbostat
	expect_eq status $STATUS 0
	expect_eq "writes to the counters" "$(writes)" $((before + 2))
}

test_slow_console_does_not_fail_the_write() {
	allow_warning 'Write to unrecognized MSR|for details'
	echo default >/sys/module/msr/parameters/allow_writes
	load
	echo 10 >/proc/sys/kernel/printk_delay
	verify 'yes\n' --write
	echo 0 >/proc/sys/kernel/printk_delay
	echo on >/sys/module/msr/parameters/allow_writes
	expect_match "the log" "$(dmesg)" 'Write to unrecognized MSR 0xe7'
	expect_line ok write
}

test_a_read_only_pair_that_runs_slow_fails() {
	load
	model 0 flaws 2
	TIMED_MHZ=4200 expect_failures aperf freq_khz msr PMU turbostat timed
	model 0 flaws 1
	expect_failures mperf freq_khz msr PMU turbostat
}

# machines: verify_amd_otherwise
test_finds_the_assumptions_false() {
	verify 'y\n' --write --suspend
	expect_line found suspend ' MPERF goes on, APERF goes on'
	expect_line found suspend 'read-only MPERF goes on'
	expect_line found read-only 'moves .* moves'
	expect_line found rdpru 'both pairs'
	expect_eq status $STATUS 0
}

# machines: verify_absent
test_no_counters_is_inconclusive() {
	verify 'yes\n' --write
	expect_line skipped counters 'do not count'
	expect_line result inconclusive:
	expect_eq status $STATUS 1
}

# machines: rig
test_wrong_module_fails() {
	# Its objects stay from run to run.
	mkdir -p "$TOP/build/wrong-module" && ln -s "$TOP/build/wrong-module" wrong
	rm -rf wrong/module
	(cd "$TOP" && cp -rp --parents Kbuild dkms.conf module kunit tools/vm tools/*/modules tools/packaging/version \
		"$SCRATCH/wrong")
	sed -i 's/^\traw->aperf <<= .*/\traw->aperf += raw->aperf \/ 32;/' wrong/module/hardware/source_msr.c
	sed -i 's/show_rate(text, cpuclk_tsc_hz())/show_rate(text, 2694000000)/' wrong/module/views/sysfs.c
	sed -i '/{ "the perf PMU"/d' wrong/module/main.c
	expect_eq "files patched" "$(diff -rq "$TOP/module" wrong/module | grep -c differ)" 3
	modules=$(wrong/tools/vm/build-module small CPUCLK_TESTS=)
	# For its first moments the clock is higher than the module will claim at the end.
	echo 'model 0 core_khz 4200000; (sleep 0.4; model 0 core_khz 3900000) &
		TIMED_MHZ=3900 cpuclk-timed verify --module cpuclk.ko --seconds 1 2>/dev/null' >script
	STATUS=0
	REPORT=$("$TOP/tools/vm/run" -k small -i -c 1 -o pmu=1 -w "$TOP/build/cpuclk-timed" -w turbostat \
		-w "$TOP/build/guest/model" -f "$modules/cpuclk.ko" script) || STATUS=$?
	for subject in aperf freq_khz cycles turbostat timed; do expect_line FAIL $subject '[+][23][.]'; done
	expect_line FAIL 'perf event' 'no figure'
	expect_line FAIL tsc_hz '-0[.]2'
	expect_line ok mperf
	expect_line result FAILED:
	expect_eq status $STATUS 1
}
