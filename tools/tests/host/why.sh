# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# "cpuclk why" and "cpuclk dips" on made-up machines, with the drivers that no guest has.
# machines: host
# packages: jq
# shellcheck source=tools/tests/common/fake.sh
. "$TESTS/common/fake.sh"
CPUS=sys/devices/system/cpu

# machine BUSY_PERCENT MHZ: four CPUs alike, whose base clock is 2000 MHz.
machine() {
	fake_machine 4
	put $CPUS/present 0-3
	put $CPUS/online 0-3
	put proc/cpuclk/clocks 'cpu base_khz max_khz dips dip_ns' {0..3}' 2000000 4000000 0 0'
	put proc/cpuclk/limits.denied ''
	yes "running $1 $2" | head -n 4 | fake_load 1
}

# policy DRIVER GOVERNOR [FILE VALUE]...: of CPU 0, with no cap.
policy() {
	local folder=$CPUS/cpu0/cpufreq

	rm -rf "${FAKE_ROOT:?}/$folder"
	set -- scaling_driver "$1" scaling_governor "$2" cpuinfo_max_freq 4000000 scaling_max_freq 4000000 "${@:3}"
	while (($#)); do put "$folder/$1" "$2" && shift 2; done
}

expect_reasons() { expect_eq "$1" "$(cpuclk why -i 1ms -c 0 --json | jq -r '.cpus[0].reasons | join(",")')" "$2"; }

test_boost_above_the_table_is_no_cap() {
	machine 100 3900
	policy acpi-cpufreq schedutil scaling_available_frequencies '2000000 1500000 ' scaling_max_freq 2000000 bios_limit 2000000
	expect_reasons "acpi-cpufreq on AMD" ''
	policy acpi-cpufreq schedutil scaling_available_frequencies '2001000 2000000 ' scaling_max_freq 2000000
	expect_reasons "a cap just under the entry for turbo" capped
	put $CPUS/cpufreq/boost 0
	expect_reasons "the same, with turbo off" turbo_off
}

test_a_reason_that_cannot_explain_the_clock_leaves_it_unknown() {
	machine 100 800
	policy intel_pstate powersave scaling_max_freq 3000000
	put $CPUS/intel_pstate/no_turbo 0
	expect_reasons "a cap far above the clock" capped,unknown
	policy intel_pstate powersave scaling_max_freq 2000000
	put $CPUS/intel_pstate/no_turbo 1
	expect_reasons "turbo off" turbo_off,unknown
	policy acpi-cpufreq performance bios_limit 800000
	expect_match "firmware's limit" "$(cpuclk why -i 1ms)" 'capped: firmware allows 800 MHz'
}

test_powersave_means_two_things() {
	machine 100 800
	policy intel_cpufreq powersave
	expect_reasons "the generic governor" governor
	policy amd-pstate-epp powersave energy_performance_preference balance_performance
	expect_reasons "the driver's own, at full load" unknown
	policy amd-pstate-epp powersave energy_performance_preference power
	expect_reasons "its preference" governor
	machine 40 800
	policy intel_pstate powersave
	expect_reasons "a partial load" governor
	policy intel_pstate performance
	expect_reasons "which performance does not excuse" unknown
	machine 2 800
	expect_reasons "an idle CPU" ''
}

test_top_clock_that_was_passed_is_not_shown() {
	machine 100 4500
	expect_eq "the top clock" "$(cpuclk why -i 1ms --json | jq '.cpus[0].max_mhz')" null
}

test_cpus_that_agree_share_their_lines() {
	machine 100 800
	fake_load 1 <<-EOF
		running 100 800
		running 100 3000
		running 90 810
		running 100 800
	EOF
	said=$(cpuclk why -i 1ms)
	expect_match "the slow ones" "$said" '^CPUs 0,2-3: SLOW, 800-810 MHz at 90-100% busy; base 2000 MHz, top 4000 MHz$'
	expect_match "the other" "$said" '^CPU 1: 3000 MHz at 100% busy'
	expect_no_match "no all-clear" "$said" Healthy
	expect_status 2 'there is no CPU 9' cpuclk why -c 9
}

# On this machine, whatever it has.
test_why_answers_without_the_module() {
	expect_eq "a row for each CPU" "$("$TOP/build/cpuclk" why -i 10ms --json | jq '.cpus | length')" "$(getconf _NPROCESSORS_ONLN)"
}

test_dips_have_their_limits_or_null() {
	machine 0 800
	put proc/cpuclk/dips 'seq cpu start_ns duration_ns min_khz mean_khz limits later' \
		'1 2 1000 2500000000 800000 900000 thermal,novel,power x' '2 0 2000 300000000 1 1 none x' '3 1 3000 300000000 1 1 - x'
	expect_eq "JSON" "$(cpuclk dips --json 2>/dev/null | jq -c '[.cpu, .duration, .limits, .ongoing]' | xargs)" \
		'[2,2.5,[thermal,power],false] [0,0.3,[],false] [1,0.3,null,false]'
	expect_match "text" "$(cpuclk dips)" '^1 +[0-9-]{10}T[0-9:.+-]{17} 2 +2.5 +800 +900 thermal,power$'
	put proc/cpuclk/dips 'seq cpu start_ns duration_ns min_khz mean_khz limits' '1 8192 1 1 1 1 -'
	expect_status 1 'malformed number' cpuclk dips
	rm "$FAKE_ROOT/proc/cpuclk/dips"
	expect_status 1 'install the same release' cpuclk dips
}

test_a_dip_before_a_suspend_keeps_its_time_of_day() {
	machine 0 800
	put proc/cpuclk/dips 'seq cpu start_ns duration_ns min_khz mean_khz limits' \
		'1 0 1000000000 300000000 1 1 -' '2 0 3000000000 300000000 1 1 -' '3 0 5000000000 300000000 1 1 -'
	put proc/cpuclk/suspends 'time_ns slept_ns' '2000000000 3600000000000' '4000000000 60000000000'
	expect_eq "seconds between them" \
		"$(cpuclk dips --json 2>/dev/null | jq -sc '[.[1].time - .[0].time, .[2].time - .[1].time] | map(round)')" '[3602,62]'
}
