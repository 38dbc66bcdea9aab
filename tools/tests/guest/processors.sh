# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# One modelled processor for each source, each kind of broken counter and each TSC rule.

# expect_nominal HZ RULE CRYSTAL_HZ, once the kernel has refined its figure.
expect_nominal() {
	sleep 2
	expect_eq nominal "$(value tsc_nominal_hz) $(value tsc_nominal_source) $(value crystal_hz)" "$*"
	[ "$2" = none ] || expect_match probe "$(probe_row tsc "$2")" "^taken $1 [^ ]+$"
}

# expect_counts SOURCE: CPU 1's totals and clock are right.
expect_counts() {
	expect_eq source "$(value source)" "$1"
	mark 1
	work 1 mixed 1
	expect_totals 1 5
	expect_undisturbed
	expect_near freq_khz "$(value cpu1/freq_khz)" "$(model 1 core_khz)" 1000
}

# expect_no_counts REASON: and the module still serves the TSC's rate.
expect_no_counts() {
	expect_eq source "$(value source)" none
	expect_eq "lines in the log" "$(dmesg | grep -v taint | grep -c 'cpuclk: ')" 1
	expect_match log "$(dmesg)" "cpuclk: no APERF and MPERF \($1"
	for file in aperf mperf sample freq_khz; do
		expect_error $file 'No data available' value cpu0/$file
	done
	expect_eq state "$(value cpu0/state)" unsupported
	expect_eq row "$(sed -n 2p /proc/cpuclk/now)" "0 unsupported - - - - - - - -"
	expect_match tsc_hz "$(value cpu0/tsc_hz)" '^[0-9]{10}$'
}

# machines: base
test_cascade_lake_has_a_25_mhz_crystal() {
	load
	expect_nominal 2700000000 cpuid15_model 25000000
	expect_eq tsc_stable "$(value tsc_stable)" 1
	expect_eq mperf_hz "$(value mperf_hz)" "$(value tsc_hz)"
	expect_eq tsc_freq_khz "$(cat /sys/devices/system/cpu/cpu0/tsc_freq_khz)000" "$(value tsc_hz)"
	expect_eq "rows of probe without five fields" "$(awk 'NF != 5' /proc/cpuclk/probe)" ""
	unload
	expect "tsc_freq_khz goes with the module" [ ! -e /sys/devices/system/cpu/cpu0/tsc_freq_khz ]
}

test_another_provider_of_tsc_freq_khz_is_left_alone() {
	insmod /work/meddler.ko act=tsc_freq_khz
	load
	unload
	expect_eq "the other's file" "$(cat /sys/devices/system/cpu/cpu0/tsc_freq_khz)" 12345
}

# machines: zen2
test_read_only_pair_ignores_resets() {
	load
	expect_nominal 3600000000 amd_pstate 0
	expect_counts amd_ro
	mark 1
	model 1 sweep_us 5000 reset_us 300000
	work 1 mixed 3 &
	taskset 1 zap 1 20 1 both any >writes
	wait
	expect_totals 1 5
	note "within $ERROR ppm"
	expect_eq estimated "$APERF_ESTIMATED $MPERF_ESTIMATED" "0 0"
	expect_eq "writes in the log" "$(grep -c ' write [0-9]* zap$' /proc/cpuclk/resets)" "$(cat writes)"
	expect_range "hidden resets" $((RESETS - $(cat writes))) 5 15
}

test_writable_pair_can_be_forced() {
	load source=msr
	expect_counts msr
	expect_match probe "$(probe_row source amd_ro)" '^unused'
}

# machines: zen2-ro-follows
test_read_only_pair_that_does_feel_resets_stays_right() {
	load
	model 1 reset_us 100000
	work 1 mixed 3 &
	sleep 1
	mark 1
	taskset 1 zap 1 20 1 both zero >/dev/null
	wait
	expect_totals 1 2000
	expect_range declared "$APERF_ESTIMATED" 1 $((APERF / 10))
}

# machines: zen2-ro-fault
test_read_only_pair_that_faults_is_passed_over() {
	load
	expect_counts msr
	expect_eq probe "$(probe_row source amd_ro)" "rejected - the_counters_cannot_be_read"
}

# machines: beema
test_family_16h_has_no_read_only_pair() {
	load
	expect_counts msr
	expect_match probe "$(probe_row source amd_ro)" 'does_not_announce'
	expect_nominal 0 none 0
	expect_match probe "$(probe_row tsc amd_pstate)" 'boost_states_is_unknown'
}

# machines: skylake
test_rates_follow_the_kernel_s_refinement() {
	[ -z "$SHIFT_SEED" ] || skip "needs the first second after the boot"
	load
	expect_near "the kernel's first figure, from leaf 0x16" "$(value tsc_hz)" 1500000000 100
	work 1 busy 0.2
	expect_nominal 1512000000 cpuid15_model 24000000
	expect_near tsc_hz "$(value tsc_hz)" 1512000000 100
	expect_near mperf_hz "$(value mperf_hz)" 1500000000 100
	note "mperf_hz within $(ppm "$(value mperf_hz)" 1500000000) ppm"
	expect_near "a clock measured before" "$(column freq_khz 1)" 2700000 500
	expect_counts msr
}

test_mperf_s_rate_is_found_under_resets() {
	sleep 2
	for us in 10000 1000; do
		model 0 reset_us $us
		load
		expect_near "mperf_hz with a reset every $us us" "$(value mperf_hz)" 1500000000 100
		unload
	done
}

test_the_tsc_s_rate_does_not_stand_in_for_another() {
	allow_warning 'no steady rate'
	sleep 2
	model 0 reset_us 40
	model 1 reset_us 40
	load
	work 1 busy 9 &
	sleep 0.3
	for file in mperf_hz cpu1/freq_khz; do expect_error $file 'No data available' nobody cat "$SYS/$file"; done
	model 0 reset_us 0
	model 1 reset_us 0
	work 0 busy 3.5
	expect_near "once it is timed" "$(nobody cat "$SYS/cpu1/freq_khz")" 2700000 500
}

# machines: alderlake
test_hybrid_cores_have_their_type_and_clock() {
	load
	expect_nominal 3187200000 cpuid15 38400000
	expect_eq types "$(value cpu0/core_type) $(value cpu1/core_type)" "performance efficiency"
	expect_counts msr
	work 0 busy 0.3
	expect_near "cpu0" "$(value cpu0/freq_khz)" 5100000 1000
}

# machines: knl
test_knights_landing_counts_in_clocks() {
	load
	expect_nominal 1300000000 platform_info 0
	expect_near mperf_hz "$(value mperf_hz)" 1300000000 500
	expect_counts msr
}

# machines: ivybridge-absent
test_absent_counters_name_the_pmu() {
	load
	expect_no_counts 'CPUID leaf 6 does not announce them.*; source=pmu would work'
	expect_nominal 2000000000 platform_info 0
	expect_match probe "$(probe_row tsc cpuid15)" '^rejected - .*above_the_highest_leaf'
	unload
	load source=pmu
	expect_counts pmu
}

# machines: kvm-fault
test_counters_that_fault_in_a_guest() {
	load
	expect_no_counts "the counters cannot be read.*rates$"
	expect_nominal 2394454000 hypervisor 0
	expect_near "tsc_hz, not rounded" "$(value tsc_hz)" 2394454000 20
	expect_eq tsc_stable "$(value tsc_stable)" 0
}

# machines: leaf16-zero
test_counters_that_read_zero() {
	load
	expect_no_counts 'the counters do not advance'
	expect_nominal 2700000000 cpuid16 0
}

# machines: rig
test_amd_core_types() {
	modules=$("$TOP/tools/vm/build-module" 6.12)
	echo 'insmod /work/cpuclk.ko && cat /sys/kernel/cpuclk/cpu0/core_type' >script
	# Leaf 0x80000026: EAX bit 30 says that the cores differ, and EBX's top four bits give the type.
	for type in 0:performance 2:efficiency; do
		expect_eq "type ${type%:*}" "$("$TOP/tools/vm/run" -i -c 1 -p zen4 -o cpuid.0x80000000=0x80000026:0:0:0 \
			-o "cpuid.0x80000026=0x40000000:0x${type%:*}0000000:0:0" -f "$modules/cpuclk.ko" script | tr -d '\r')" "${type#*:}"
	done
}
