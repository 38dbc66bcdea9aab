# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# A kernel that has the TSC's rate wrong, and a CPU that is pulled out.
# QEMU cannot pull a CPU out under -i.
TSC_FREQ_KHZ=/sys/devices/system/cpu/cpu0/tsc_freq_khz

# machines: wrong-tsc
test_wrong_tsc_rate_is_corrected_by_the_clock_source() {
	allow_busy_host
	load
	expect_near tsc_hz "$(value tsc_hz)" 3300000000 100
	expect_near mperf_hz "$(value mperf_hz)" 3300000000 100
	note "tsc_hz within $(ppm "$(value tsc_hz)" 3300000000) ppm"
	expect_match "the kernel's figure" "$(probe_row tsc kernel)" '^rejected 3600000000'
	expect_match "the clock source's" "$(probe_row tsc clocksource)" "^taken $(value tsc_hz)"
	expect_eq "P0, which agrees only with the wrong figure" "$(value tsc_nominal_source)" none
	expect "tsc_freq_khz is absent" [ ! -e $TSC_FREQ_KHZ ]
	work 1 busy 0.3
	expect_near clock "$(value cpu1/freq_khz)" 4200000 1000
}

# The CPU stays away until the machine ends; no other test here uses it.
test_folder_follows_the_presence_of_its_cpu() {
	allow_busy_host
	set_online 2 0
	load
	expect_eq "offline" "$(value cpu2/state)" offline
	echo 1 >/sys/devices/system/cpu/cpu2/firmware_node/eject
	for _ in $(seq 50); do [ ! -e /sys/devices/system/cpu/cpu2 ] || sleep 0.1; done
	expect_eq present "$(cat /sys/devices/system/cpu/present)" 0-1
	expect_eq folders "$(cd "$SYS" && echo cpu*)" "cpu0 cpu1"
	expect_eq rows "$(cut -d' ' -f1 /proc/cpuclk/stat | xargs)" "cpu 0 1"
}

# machines: wrong-tsc-trusted
test_tsc_that_is_given_up_after_the_load_is_checked_again() {
	allow_warning 'TSC|tsc|clocksource|sched_clock'
	load
	expect_eq "while the TSC is the clock source" "$(cat $TSC_FREQ_KHZ)" 2400000
	insmod /work/meddler.ko act=tsc_unstable
	expect_error tsc_freq_khz 'No data available' cat $TSC_FREQ_KHZ
	for _ in $(seq 60); do [ "$(value tsc_hz)" != 2400000000 ] || sleep 0.1; done
	expect_near tsc_hz "$(value tsc_hz)" 2200000000 100
	expect_near clock "$(work 0 busy 0.3 && value cpu0/freq_khz)" "$(model 0 core_khz)" 1000
}
