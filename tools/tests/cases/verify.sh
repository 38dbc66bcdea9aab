# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# "make verify": the check that the owner of a real machine runs.
# packages: linux-cpupower
# programs: turbostat make
# files: Makefile dkms.conf tools/verify/build.mk docs/install.md
# define: verify_intel 6.12 -i -c 2 -o pmu=1 -o core_khz=3900000:1700000
# define: verify_amd small -i -c 1 -p zen2
# define: verify_amd_otherwise small -i -c 1 -p zen2 -o ro_follows=1 -o s3_keeps=1

# verify ANSWER FLAG...: sets REPORT, SAID and STATUS.
verify() {
	local answer="$1"

	shift
	STATUS=0
	REPORT=$(printf %b "$answer" | cpuclk-verify --module /work/cpuclk.ko --seconds 0.5 "$@" 2>said) || STATUS=$?
	SAID=$(cat said)
	printf '%s\n' "$SAID" "$REPORT"
}

# expect_line VERDICT SUBJECT [REGEX]
expect_line() { expect_match "the report" "$REPORT" "^$1 +$2 .*${3:-}"; }

writes() { model 0 writes; }

# machines: verify_intel
test_right_module_passes_every_witness() {
	hostname private-host
	before=$(writes)
	verify ''
	for subject in aperf mperf freq_khz mperf_hz tsc_hz 'perf event' cycles turbostat; do
		expect_line ok "$subject" 'worst of 2'
	done
	expect_line result passed: '9 passed, 0 failed, 0 skipped'
	expect_eq status $STATUS 0
	expect_match "the plan" "$SAID" 'load /work/cpuclk.ko'
	expect_no_match "the report" "$REPORT" "private-host|/work|$(uname -r)"
	expect "the module is unloaded again" [ ! -e /sys/module/cpuclk ]
	expect_eq "writes to the counters" "$(writes)" "$before"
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

test_make_passes_its_flags_and_a_missing_witness_is_skipped() {
	mkdir -p build tools/verify
	cp /work/Makefile /work/dkms.conf .
	cp /work/build.mk tools/verify/
	cp /opt/bin/cpuclk-verify build/
	load
	REPORT=$(PATH=/bin /opt/bin/make verify ARGS='--seconds 0.5 --write' </dev/null)
	expect_line skipped turbostat 'not installed'
	expect_line skipped write 'not yes'
	expect_line result passed:
}

test_refusals_name_the_fix() {
	expect_error "no privilege" 'sudo make verify' nobody cpuclk-verify
	expect_error "no module" 'with "make": missing.ko' cpuclk-verify --module missing.ko
	expect_error "bad time" '0.5 to 600' cpuclk-verify --seconds nan
	expect_error "unknown flag" '^usage:' cpuclk-verify --writ3
	cpuclk-verify --module /work/cpuclk.ko --seconds 600 2>said &
	sleep 0.2
	kill $!
	expect "an interrupted check fails" not wait $!
	expect "and unloads the module" [ ! -e /sys/module/cpuclk ]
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
	expect_error "an unsigned module" 'sign the module' cpuclk-verify --module /work/cpuclk.ko
	logged='unsigned module loading is restricted'
	expect_match "the log" "$(dmesg)" "Lockdown: .*: $logged"
	expect "the manual quotes the log" grep -q "$logged" /work/install.md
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
	verify ' Yes \n' --write --suspend
	expect_line found suspend 'MPERF restarts, APERF restarts, the TSC restarts'
	expect_line found suspend 'read-only MPERF restarts, the read-only APERF restarts'
	expect_line found read-only 'spares .* spares'
	expect_line found rdpru 'the writable pair'
	expect_line ok suspend
	expect_line ok write
	expect_line ok turbostat
	expect_eq status $STATUS 0
	expect_eq "writes to the counters" "$(writes)" $((before + 2))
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

# define: verify_absent small -i -c 1 -o counters=fault
# machines: verify_absent
test_no_counters_is_inconclusive() {
	verify 'yes\n' --write
	expect_line skipped counters 'do not count'
	expect_line result inconclusive:
	expect_eq status $STATUS 1
}

# machines: host
test_wrong_module_fails() {
	mkdir wrong
	(cd "$TOP" && cp -r --parents Kbuild dkms.conf module kunit tools/vm tools/tests/modules "$SCRATCH/wrong")
	sed -i 's/^\traw->aperf <<= .*/\traw->aperf += raw->aperf \/ 32;/' wrong/module/source_msr.c
	sed -i 's/show_rate(text, cpuclk_tsc_hz())/show_rate(text, 2694000000)/' wrong/module/sysfs.c
	expect_eq "files patched" "$(diff -rq "$TOP/module" wrong/module | grep -c differ)" 2
	modules=$(wrong/tools/vm/build-module small CPUCLK_TESTS=)
	echo 'cpuclk-verify --seconds 0.5 2>/dev/null' >script
	STATUS=0
	REPORT=$("$TOP/tools/vm/run" -k small -i -c 1 -o pmu=1 -w "$TOP/build/guest/cpuclk-verify" -w turbostat \
		-f "$modules/cpuclk.ko" script) || STATUS=$?
	for subject in aperf freq_khz cycles turbostat; do expect_line FAIL $subject '[+][23][.]'; done
	expect_line FAIL tsc_hz '-0[.]2'
	expect_line ok mperf
	expect_line result FAILED:
	expect_eq status $STATUS 1
}
