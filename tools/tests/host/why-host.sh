# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# "cpuclk why" and "cpuclk dips" on made-up machines, with the drivers that no guest has; and on this one.
# machines: host
# packages: jq
# shellcheck source=tools/tests/common/fake.sh
. "$TESTS/common/fake.sh"
# shellcheck source=tools/tests/common/silicon.sh
. "$TESTS/common/silicon.sh"
CPUS=sys/devices/system/cpu

# machine BUSY_PERCENT MHZ...: four cores alike in two packages, base 2000 MHz and top 4000. CPUs 0 and 2 share
# the first core, and a short list of clocks repeats.
machine() {
	local cpu mhz=("${@:2}") count=${COUNT:-4}

	fake_machine "$count"
	put processor '1 0 1'
	put $CPUS/present 0-$((count - 1))
	put $CPUS/online 0-$((count - 1))
	for ((cpu = 0; cpu < count; cpu++)); do
		put sys/kernel/cpuclk/cpu$cpu/core_type uniform
		echo "running $1 ${mhz[cpu % ${#mhz[@]}]}" >&3
		echo "$cpu 2000000 4000000 0 0 2000000 -"
	done 3>load >clocks
	sed '1i cpu base_khz max_khz dips dip_ns expected_khz smis' clocks | put proc/cpuclk/clocks
	put proc/cpuclk/limits.denied ''
	fake_load 1 <load
}

# The same without the module, and with a /proc/stat in which CPU 0 has work all the time.
bare_machine() {
	machine 100 1
	rm -r "$FAKE_ROOT"/{proc,sys/kernel}/cpuclk
	put proc/stat.grows 'cpu  1 2 3 4 5 6 7 8' 'cpu0 {100} 0 0 0 0 0 0 0' cpu{1..3}' 0 0 0 {100} 0 0 0 0'
}

# files FOLDER [NAME VALUE]...
files() {
	local folder=$1

	while (($# > 1)); do put "$folder/$2" "$3" && shift 2; done
}

# policy DRIVER GOVERNOR [FILE VALUE]...: of CPU 0, with no cap.
policy() {
	rm -rf "${FAKE_ROOT:?}/$CPUS/cpu0/cpufreq"
	files $CPUS/cpu0/cpufreq scaling_driver "$1" scaling_governor "$2" cpuinfo_max_freq 4000000 \
		scaling_min_freq 800000 scaling_max_freq 4000000 "${@:3}"
}

# expect_why WHAT 'VERDICT CAUSES LOSS' [ARGUMENT]...: for CPU 0.
expect_why() {
	cpuclk why -i "${WATCH:-1ms}" -c 0 --json "${@:3}" >answer
	expect_eq "$1: $(<answer)" "$(jq -r '"\(.verdict) \(.reasons | join(",") | sub("^$"; "-")) \(.lost_percent)"' answer)" "$2"
}

test_boost_above_the_table_is_no_cap() {
	machine 100 3900
	policy acpi-cpufreq schedutil scaling_available_frequencies '2000000 1500000 ' scaling_max_freq 2000000 bios_limit 2000000
	expect_why "acpi-cpufreq on AMD" 'healthy - 0'
	machine 100 2000
	policy acpi-cpufreq schedutil scaling_available_frequencies '2001000 2000000 ' scaling_max_freq 2000000
	expect_why "a cap just under the entry for turbo" 'slow capped 50'
	put $CPUS/cpufreq/boost 0
	expect_why "the same, with turbo off" 'slow turbo_off 50'
}

test_each_ceiling_takes_only_the_part_above_it() {
	machine 100 800
	policy intel_pstate powersave scaling_max_freq 3000000
	put $CPUS/intel_pstate/no_turbo 0
	expect_why "a cap far above the clock" 'slow unknown,capped 80'
	expect_eq "their sizes" "$(jq -c '[.findings[].lost_percent]' answer)" '[55,25]'
	policy intel_pstate powersave scaling_max_freq 2000000
	put $CPUS/intel_pstate/no_turbo 1
	expect_why "turbo off" 'slow turbo_off,unknown 80'
	put $CPUS/intel_pstate/no_turbo 0
	policy acpi-cpufreq performance bios_limit 800000
	expect_match "firmware's limit" "$(cpuclk why -i 1ms -c 0)" '^ +80%  capped: firmware allows 800 MHz'
}

test_boost_that_is_off_for_each_policy() {
	machine 100 3301
	put processor '2 0 1'
	put proc/cpuclk/clocks 'cpu base_khz max_khz dips dip_ns' {0..3}' 3301000 - 0 0'
	put proc/cpuclk/settings 'cpu turbo cap_percent pstate_limit' {0..3}' 0 100 0'
	put $CPUS/cpufreq/boost 1
	policy amd-pstate-epp performance boost 0 cpuinfo_max_freq 3301000 scaling_max_freq 3301000
	expect_why "with no top clock to be had" 'unknown turbo_off null'
	files $CPUS/cpu0 acpi_cppc/nominal_freq 3301 acpi_cppc/nominal_perf 126 acpi_cppc/highest_perf 232 cpufreq/amd_pstate_highest_perf 196
	expect_why "with CPPC's levels" 'slow turbo_off 36'
	expect_eq "the top clock" "$(jq '.cpus[0].max_mhz' answer)" 5135
	expect_match advice "$(jq -r '.findings[0].evidence, .advice' answer | xargs)" 'policy\*/boost change that file'
}

test_powersave_means_two_things() {
	machine 100 800
	policy intel_cpufreq powersave
	expect_why "the generic governor" 'slow governor 80'
	policy amd-pstate-epp powersave energy_performance_preference balance_performance
	expect_why "the driver's own, at full load" 'slow unknown 80'
	machine 81 1800
	expect_why "a load that it follows" 'healthy - 0'
	policy intel_pstate performance
	expect_why "which performance does not excuse" 'unknown - null'
	machine 2 800
	expect_why "an idle CPU" 'unknown - null'
}

test_the_user_s_choice_to_save_power() {
	machine 100 3000
	policy intel_pstate powersave energy_performance_preference balance_performance
	expect_why "the default" 'healthy - 0'
	for preference in balance_power 192; do
		policy intel_pstate powersave energy_performance_preference $preference
		expect_why $preference 'slow governor 25'
	done
	policy intel_pstate powersave
	put sys/firmware/acpi/platform_profile low-power
	expect_why "the profile" 'slow governor 25'
	machine 100 4000
	expect_why "where it does not act" 'healthy - 0'
}

test_cores_that_differ_by_design() {
	machine 100 3500 4000 3500 4000
	expect_why "unranked" 'slow unknown 13'
	for cpu in 0 1 2 3; do put $CPUS/cpu$cpu/acpi_cppc/highest_perf $((166 + cpu % 2 * 40)); done
	expect_why "preferred cores" 'healthy - 0'
	machine 100 3000 3900 3000 3900
	expect_why "too slow even so" 'slow unknown 23'
	put $CPUS/cpu0/cpufreq/base_frequency 1700000
	put $CPUS/cpu2/cpufreq/base_frequency 1700000
	expect_why "Speed Select" 'healthy - 0'
	expect_eq "its own base clock" "$(jq '.cpus[0].base_mhz' answer)" 1700
}

test_fewer_busy_cores_elsewhere_are_no_yardstick() {
	COUNT=8 machine 100 3000
	printf 'running %s\n' '100 3000' '100 3000' '100 3900' '0 800' '100 3000' '100 3000' '0 800' '0 800' | fake_load 1
	expect_why "one core of the other package" 'healthy - 0'
	printf 'running %s\n' '100 3000' '100 3000' '100 3900' '100 3900' '100 3000' '100 3000' '0 800' '0 800' | fake_load 1
	expect_why "both of them" 'slow unknown 23'
}

test_cores_that_do_not_sleep_deeply_take_turbo() {
	COUNT=8 machine 100 3000
	printf 'running %s\n' '100 3300' '0 800'{,,,,,,} | fake_load 1
	put proc/cpuclk/settings 'cpu turbo cap_percent pstate_limit limits turbo_table' {0..7}' 1 100 - none 1:4000000,2:3300000'
	files $CPUS/cpu1/cpuidle state0/latency 2 state0/time 5 state1/latency 133 state1/time.grows '{1e9}'
	expect_why "the other core in C6" 'slow unknown 18'
	files $CPUS/cpu1/cpuidle state0/time.grows '{1e9}' state1/time.grows 7
	expect_why "in C1" 'healthy - 0'
}

test_sleeps_between_the_ticks_are_no_halts() {
	machine 50 3900
	put proc/stat.grows 'cpu0 {100} 0 0 0 0 0 0 0'
	WATCH=1 expect_why "a core that stands still" 'slow halted 50'
	files $CPUS/cpu0/cpuidle state0/latency 2 state0/time.grows '{6e5}'
	WATCH=1 expect_why "one that sleeps" 'healthy - 0'
}

test_top_clock_that_was_passed_is_not_shown() {
	machine 100 4500
	expect_eq "the top clock" "$(cpuclk why -i 1ms --json | jq '.cpus[0].max_mhz')" null
}

test_a_user_without_the_module() {
	export WATCH=0.3
	bare_machine
	policy intel_pstate powersave base_frequency 2000000
	expect_why "nothing to measure with" 'unknown - null'
	expect_eq "what would settle it" "$(jq -r .advice answer)" "run 'cpuclk why --load -c 0'"
	put $CPUS/cpu0/cpufreq/scaling_cur_freq 600000
	WATCH=1 expect_why "the kernel's samples" 'slow unknown 85'
	put $CPUS/cpu0/thermal_throttle/package_throttle_count.grows '{1000}'
	WATCH=1 expect_why "its thermal counts" 'slow thermal 85'
	rm -r "${FAKE_ROOT:?}/$CPUS/cpu0/thermal_throttle"
	files $CPUS/cpu0/acpi_cppc nominal_freq 2000 nominal_perf 20 reference_perf 30 feedback_ctrs.grows 'ref:{3e9} del:{3.9e9}'
	WATCH=1 expect_why "CPPC's counters" 'healthy - 0'
	expect_eq "their clock" "$(jq -r '"\(.method) \(.cpus[0].bzy_mhz)"' answer)" 'cppc 3900'
	put $CPUS/cpu0/acpi_cppc/feedback_ctrs.grows 'ref:{1e9} del:{1.3e9}'
	expect_why "counters that were reset" 'unknown - null'
}

test_quotas_of_either_version_and_above_a_container() {
	export WATCH=0.2
	machine 100 3900
	put proc/self/cgroup '0::/pod/a b'
	files sys/fs/cgroup/pod cpu.max '50000 100000' cpu.stat.grows $'usage_usec {5e5}\nthrottled_usec {15e5}'
	expect_why "version 2" 'slow quota 75'
	expect_eq "its words" "$(jq -r '.findings[0].evidence' answer)" 'cgroup /pod may use 50% of a CPU'
	put proc/self/cgroup '0::/'
	files sys/fs/cgroup cpu.max 'max 100000' cpu.stat.grows $'usage_usec {5e5}\nthrottled_usec 0' cpu.stat.local.grows 'throttled_usec {5e5}'
	expect_why "hidden by a namespace" 'slow quota 50'
	put proc/self/cgroup '3:cpuset:/x' '2:cpu,cpuacct:/docker/1' '0::/'
	files sys/fs/cgroup/cpu cpu.cfs_quota_us 20000 cpu.cfs_period_us 100000 cpuacct.usage.grows '{2e8}' cpu.stat.grows 'throttled_time {8e8}'
	expect_why "version 1" 'slow quota 80'
}

test_idle_injection_follows_its_mask() {
	machine 50 3900
	files sys/class/thermal/cooling_device12 type intel_powerclamp cur_state 50
	expect_why "all CPUs" 'slow idle_injection 50'
	put sys/module/intel_powerclamp/parameters/cpumask 00000001,0000000e
	expect_why "the others" 'healthy - 0'
}

test_hsmp_and_tpmi_give_reasons() {
	machine 100 1000
	put sys/kernel/debug/tpmi-0000:00:03.1/plr/domain0/status 'cpus FREQUENCY POWER' 'cpu0 POWER POWER_PKG_PL1_MSR_TPMI' 'cpu2 none'
	expect_why TPMI 'slow power 75'
	machine 100 3900
	expect_why "its old reasons" 'healthy - 0'
	rm -r "$FAKE_ROOT/sys/kernel/debug"
	machine 100 1000
	put processor '2 0 1'
	for story in 'cHTC-Active thermal' 'PROCHOT prochot' 'TDC current' 'PPT power' 'OPN unknown' 'Agent capped'; do
		files sys/devices/platform/AMDI0097:00 prochot_status 0 pwr_current_active_freq_limit 1000 \
			pwr_current_active_freq_limit_source "${story% *}"
		expect_why "HSMP's ${story% *}" "slow ${story#* } 75"
	done
}

# gpu_metrics FILE FORMAT CONTENT OFFSET BYTE
gpu_metrics() {
	{ printf "\\x08\\x01\\x0$2\\x0$3%b" ''; head -c $(($4 - 4)) /dev/zero; printf '%b' "\\x$5"; head -c 140 /dev/zero; } |
		put "sys/class/drm/card1/device/$1"
}

test_amdgpu_gives_reasons() {
	machine 100 1000
	put processor '2 0 1'
	gpu_metrics gpu_metrics 2 2 125 40
	expect_why "a status bit" 'slow prochot 75'
	gpu_metrics gpu_metrics 1 3 125 40
	expect_why "a graphics card's" 'slow unknown 75'
	gpu_metrics gpu_metrics 3 0 232 05
	expect_why "a residency that stands still" 'slow unknown 75'
	gpu_metrics gpu_metrics.2 3 0 232 06
	expect_why "one that grows" 'slow power 75'
}

sensors() {
	files sys/class/hwmon/hwmon3 name coretemp temp1_label 'Package id 0' temp1_input "$1" temp1_crit 100000 \
		temp2_label 'Core 0' temp2_input 61000
	files sys/class/powercap/intel-rapl:0 name package-0 enabled 1 energy_uj.grows '{45e6}' max_energy_range_uj 262143328850 \
		constraint_0_power_limit_uw "$2" constraint_1_power_limit_uw 115000000
}

test_heat_and_power_come_with_their_figures() {
	machine 100 1000
	sensors 99000 65000000
	expect_match "heat" "$(cpuclk why -i 0.3 -c 0)" '^Package 0: 99 C, and it throttles at 100 C\. It draws 4[0-9]\.[0-9] W\. Its nearest power limit is PL1, at 65 W\.$'
	expect_why "its sign" 'slow thermal 75'
	sensors 70000 65000000
	files sys/class/powercap/intel-rapl-mmio:0 name package-0 enabled 1 constraint_0_power_limit_uw 45000000
	WATCH=2 expect_why "the second set of limits" 'slow power 75'
	put sys/class/powercap/intel-rapl:0/energy_uj.denied ''
	rm "$FAKE_ROOT/sys/class/powercap/intel-rapl:0/energy_uj.grows"
	expect_why "for a user" 'slow unknown 75'
	expect_eq "who gets no watts" "$(jq -c '.packages[0] | [.celsius, .watts, .limit_watts]' answer)" '[70,null,45]'
}

test_advice_fits_the_machine() {
	machine 100 800
	put proc/cpuclk/settings 'cpu turbo cap_percent pstate_limit limits turbo_table' {0..3}' 1 100 - prochot -'
	advice() { cpuclk why -i 1ms --json | jq -r .advice; }
	expect_no_match "a desktop" "$(advice)" 'BMC|charger'
	put sys/class/dmi/id/chassis_type 10
	expect_match "a laptop" "$(advice)" '^check the charger'
	put sys/class/dmi/id/chassis_type 23
	expect_match "a server" "$(advice)" BMC
	put processor '1 1 1'
	rm "$FAKE_ROOT/proc/cpuclk/settings"
	expect_match "a guest" "$(advice)" "ask the host's operator"
}

test_check_gives_the_verdict_as_a_status() {
	for story in '100 3900 0' '100 800 3' '1 800 4'; do
		# shellcheck disable=SC2086 # three words
		set -- $story
		machine "$1" "$2"
		expect_eq "status for $story" "$(cpuclk why -i 1ms --check >/dev/null && echo 0 || echo $?)" "$3"
		expect "without --check" cpuclk why -i 1ms >/dev/null
	done
	expect_status 2 'there is no CPU 9' cpuclk why -c 9
	expect_status 2 'either --pid or a command' cpuclk why -p 1 -- true
	expect_status 1 'no process 4194303' cpuclk why -p 4194303
	expect_status 127 "cannot run 'nosuch'" cpuclk why -- nosuch
}

test_the_answer_fits_a_glance_at_256_cpus() {
	COUNT=256 machine 100 3900 800 3900 1500 2500 3900 400
	for cpu in {0..255}; do echo "$cpu 1 $((cpu % 3 ? 100 : 70)) - thermal,prochot,power,current,modulation -"; done |
		sed '1i cpu turbo cap_percent pstate_limit limits turbo_table' | put proc/cpuclk/settings
	sensors 99000 45000000
	cpuclk why -i 1ms >said
	expect_range "lines" "$(wc -l <said)" 5 14
	expect_match "the verdict" "$(<said)" '^Slow: CPUs 1,3-4,6,8,10-11,[-0-9,]+ and [0-9]+ more lose 6[0-9]% of their speed\.$'
	expect_match "the slow ones" "$(<said)" ' more: 400-2500 MHz at 100% busy, against 3900 MHz, the clock of the siblings$'
}

test_a_garbled_file_costs_only_its_own_evidence() {
	local file

	machine 100 1000
	policy intel_pstate powersave scaling_max_freq 1000000 energy_performance_preference performance scaling_cur_freq 1 base_frequency 2000000
	sensors 70000 65000000
	files proc stat 'cpu0 1 1 1 1 1 1 1 1' schedstat 'cpu0 0 0 0 0 0 0 1 1 1' pressure/cpu 'some a b c total=1' self/cgroup '0::/a' \
		self/schedstat '1 1 1' cpuclk/settings 'cpu turbo cap_percent pstate_limit limits turbo_table'
	files sys fs/cgroup/a/cpu.max '1000 100000' fs/cgroup/a/cpu.stat 'throttled_usec 1' class/dmi/id/chassis_type 10 \
		class/thermal/cooling_device0/type intel_powerclamp class/thermal/cooling_device0/cur_state 0 \
		firmware/acpi/platform_profile balanced kernel/debug/tpmi-0/plr/domain0/status 'cpu0 none' \
		devices/system/cpu/cpu0/cpuidle/state0/latency 1 devices/system/cpu/cpu0/cpuidle/state0/time 1
	while read -r file; do
		cp "$file" whole
		for garbage in '' $'-1 \xff\e[2J 99999999999999999999999:cpu0 %s%n'; do
			echo "$garbage" >"$file"
			expect_eq "with '${garbage:0:2}' in $file" "$(cpuclk why -i 1ms -c 0 --json | jq -r '.verdict, any(.reasons[]; . == "capped")' | xargs)" 'slow true'
		done
		cp whole "$file"
	done < <(find "$FAKE_ROOT"/{proc,sys/{class,fs,firmware,kernel/debug,devices/system/cpu/cpu0}} -type f \
		! -name 'now*' ! -path '*/cpuclk/stat' ! -name scaling_max_freq ! -name cpuinfo_max_freq)
}

# From here to the dips: on this machine, whatever it has.
why() { "$TOP/build/cpuclk" why --json "$@"; }

allowed_cpu() { taskset -pc $$ | grep -o '[0-9]*$'; }

test_why_answers_without_the_module() {
	expect_eq "a row for each CPU" "$(why -i 10ms | jq '.cpus | length')" "$(getconf _NPROCESSORS_ONLN)"
}

test_a_rival_on_the_same_cpu_is_named() {
	needs_silicon
	trap 'kill $(jobs -p)' EXIT
	cp "$TOP/build/guest/work" $'ri"val\e'
	./$'ri"val\e' "$(allowed_cpu)" busy 60 &
	why -- "$TOP/build/guest/work" "$(allowed_cpu)" busy 0.6 >answer
	expect_eq "the verdict: $(<answer)" "$(jq -r '"\(.verdict) \(.reasons[0])"' answer)" 'slow crowded'
	# Other tests may be running beside this one.
	expect_range "the loss" "$(jq .lost_percent answer)" 40 90
	expect_match "the rival" "$(jq -r '.findings[0].evidence' answer)" 'beside [[:print:]]+ \(pid [0-9]+\)$'
	why --load -i 0.4 -c "$(allowed_cpu)" >answer
	expect_eq "under --load: $(<answer)" "$(jq -c '.findings[] | select(.reason == "crowded") | .lost_percent' answer)" 0
	expect_range "its clock" "$(jq '.cpus[0].bzy_mhz' answer)" 400 7000
}

test_a_real_quota_is_named() {
	local group=/sys/fs/cgroup/cpu/cpuclk-test-$$

	if mkdir "$group" 2>/dev/null; then
		echo 10000 >"$group/cpu.cfs_quota_us"
	elif group=/sys/fs/cgroup/cpuclk-test-$$ && grep -qsw cpu /sys/fs/cgroup/cgroup.subtree_control && mkdir "$group" 2>/dev/null; then
		echo 10000 >"$group/cpu.max"
	else
		skip "no quota can be set here"
	fi
	# shellcheck disable=SC2064 # this one
	trap "rmdir $group" EXIT
	# shellcheck disable=SC2016 # for the inner shell
	why -- sh -c 'echo $$ >"$0/cgroup.procs"; exec "$1" - busy 2' "$group" "$TOP/build/guest/work" >answer
	expect_eq "the verdict: $(<answer)" "$(jq -r '"\(.verdict) \(.reasons[0])"' answer)" 'slow quota'
	expect_range "the loss" "$(jq .lost_percent answer)" 85 95
	note "$(jq .lost_percent answer)% lost under a quota of 10%"
}

test_the_bare_command_answers_without_counters() {
	put processor '1 1 0'
	expect_match "on a made-up guest" "$(cpuclk)" '^TSC: [0-9.]+ MHz$'
	expect_match "its clocks" "$(cpuclk)" $'^CPU\tMHz'
	expect "its status" cpuclk >/dev/null
}

test_dips_have_their_limits_or_null() {
	machine 0 800
	put proc/cpuclk/dips 'seq cpu start_ns duration_ns min_khz mean_khz limits later' \
		'1 2 1000 2500000000 800000 900000 thermal,novel,capped x' '2 0 2000 300000000 1 1 none x' '3 1 3000 300000000 1 1 - x'
	expect_eq "JSON" "$(cpuclk dips --json 2>/dev/null | jq -c '[.cpu, .duration, .limits, .ongoing]' | xargs)" \
		'[2,2.5,[thermal,capped],false] [0,0.3,[],false] [1,0.3,null,false]'
	expect_match "text" "$(cpuclk dips)" '^1 +[0-9-]{10}T[0-9:.+-]{17} 2 +2.5 +800 +900 thermal,capped$'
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
