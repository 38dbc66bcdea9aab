# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016 # the commands that are run have their own variables
# The scenarios of "cpuclk why": what is done to the machine, and then the verdict, the causes and the
# loss that follow from that. Also the kernel's real governors on a healthy machine.
# drivers: cpufreq_ondemand cpufreq_powersave
CPU_DIR=/sys/devices/system/cpu
stay_on_cpu0

# busy MHZ CPU...: until the test ends.
busy() {
	local mhz="$1" cpu

	shift
	for cpu; do
		[ "$mhz" = - ] || model "$cpu" core_khz "${mhz}000"
		work "$cpu" busy 999 &
	done
}

# at MHZ CPU...
at() {
	local mhz="$1" cpu

	shift
	for cpu; do model "$cpu" core_khz "${mhz}000"; done
}

governor() {
	local cpu

	[ -d /sys/module/model_cpufreq ] || insmod /work/model_cpufreq.ko
	load_drivers "cpufreq_$1"
	for cpu in $CPUS; do echo "$1" >"$CPU_DIR/cpu$cpu/cpufreq/scaling_governor"; done
}

# quota PERCENT FOLDER: a cgroup, with a child "below" that has no quota of its own.
quota() {
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p "/sys/fs/cgroup/$2/below"
	echo "${1}00 10000" >"/sys/fs/cgroup/$2/cpu.max"
}

inject() {
	[ -e /work/model_powerclamp.ko ] || skip "this kernel cannot inject idle time"
	allow_warning 'NOHZ tick-stop error' # the kernel's own, on PREEMPT_RT
	insmod /work/model_powerclamp.ko "percent=$1"
}

# pretend FILE TEXT: until the test ends.
pretend() {
	[ -e "$1" ] || skip "this kernel has no $1 on the model"
	echo "$2" >pretended && mount -o bind pretended "$1"
	# shellcheck disable=SC2064 # this file
	trap "umount $1" EXIT
}

join() { echo "${2:-0}" >"/sys/fs/cgroup/$1/cgroup.procs"; }

# judge WHO VERDICT CAUSES LOSS [ARGUMENT]...: each letter of WHO asks in turn. R is root and U a user,
# with the module; r and u are the same without it. The loss is in percent, or "-" for none that is known.
judge() {
	local askers="$1" wanted="$2 $3" loss="$4" asker prefix

	shift 4
	for asker in $(echo "$askers" | sed 's/./& /g'); do
		case $asker in
		[RU]) [ -d /sys/module/cpuclk ] || { load && sleep 0.15; } ;;
		*) [ ! -d /sys/module/cpuclk ] || unload ;;
		esac
		case $asker in [Rr]) prefix='env' ;; *) prefix=as-nobody ;; esac
		$prefix cpuclk why -i "${WATCH:-0.3}" --json "$@" >answer
		sed 's/.*"verdict":"\([a-z]*\)","lost_percent":\([a-z0-9]*\),"reasons":\[\([^]]*\)\].*/\2 \1 \3/; s/"//g' answer >gist
		read -r lost verdict causes <gist
		[ "$verdict ${causes:--}" = "$wanted" ] || cat answer
		expect_eq "$asker: verdict and causes" "$verdict ${causes:--}" "$wanted"
		if [ "$loss" = - ]; then
			expect_eq "$asker: loss" "$lost" null
		else
			expect_range "$asker: loss" "$lost" $((loss - 5)) $((loss + 5))
			note "$asker: $lost% against $loss%"
		fi
	done
}

# expect_from CPU MHZ REFERENCE: in the last answer.
expect_from() {
	expect_match "what CPU $1 is judged against" "$(sed 's/{"cpu":/\n&/g' answer)" \
		"^.\"cpu\":$1,.*\"expected_mhz\":$2,\"expected_from\":\"$3\""
}

dips() { nobody awk 'NR > 1 { sum += $4 } END { print sum }' /proc/cpuclk/clocks; }

# no_dips_under GOVERNOR HIGHEST_PERCENT SECONDS [LOWEST_PERCENT]
no_dips_under() {
	governor "$1"
	load
	demand 0 "${4:--20}" "$2" "$3" 2 &
	demand 1 "${4:--20}" "$2" "$3" 3
	wait
	expect_eq "dips under $1: $(cat /proc/cpuclk/dips)" "$(dips)" 0
	[ "$1" = powersave ] || expect_range "clocks that $1 has used" "$(value cpu1/time_in_state | wc -l)" 3 99
	unload
}

# A Xeon: base 2700 MHz and top 4000. Its turbo table has 3900 MHz for two cores, and 3300 for four.
# machines: server
test_one_core_in_turbo() { busy 3900 1; judge RUr healthy - 0; judge u unknown - -; }
test_all_core_turbo() { at 3300 0; busy 3300 1 2 3; judge RUr healthy - 0; }
test_all_core_turbo_at_the_power_limit() { at 3200 0; busy 3200 1 2 3; model 1 msr.0x1b1 0x400; judge Rr healthy power 3; }
test_all_core_turbo_after_one_core() { load; busy 3900 1; sleep 0.6; busy 3300 2 3; at 3300 0 1; sleep 0.3; judge UR healthy - 0; expect_eq dips "$(dips)" 0; }
test_idle_machine() { judge Ru unknown - - -c 1-3; }
test_idle_machine_under_load() { judge Ur healthy - 0 --load -c 1; }
test_full_machine() { busy 3900 1 1 1; judge Ur healthy crowded 0; }
test_everyday_habits() { model 1 silicon 1; busy 3900 1; WATCH=0.6 judge RU healthy - 0; }
test_resets() { model 1 reset_us 50000; busy 3900 1; judge RU healthy - 0; }
test_schedutil_under_moderate_load() { governor schedutil; demand 1 40 40 99 & sleep 0.4; judge rRU healthy - 0 -c 1; expect_eq dips "$(dips)" 0; }
test_ondemand_under_moderate_load() { governor ondemand; demand 1 30 30 99 & sleep 0.2; judge U healthy - 0 -c 1; }
test_schedutil_under_full_load() { governor schedutil; busy - 1; sleep 0.4; judge Rr healthy - 0 -c 1; }
test_cap_that_the_cpu_runs_above() { governor performance; echo 1000000 >$CPU_DIR/cpu1/cpufreq/scaling_max_freq; sleep 0.05; busy 3700 1; judge Ur healthy - 0 -c 1; }
test_quota_that_is_not_reached() { quota 200 roomy; join roomy/below; busy 3900 1; judge U healthy - 0; }
test_quota_of_another_cgroup() { quota 20 other; busy 3900 2; join other/below $!; busy 3900 1; judge U healthy - 0; }
test_program_with_a_cpu_of_its_own() { busy 3900 1; pid=$!; busy 800 2; judge Ur healthy - 0 -p $pid; }

test_one_slow_core_among_fast_ones() { busy 3900 1 2; busy 2450 3; judge RUr slow unknown 37; expect_from 3 '(3900|3899)' siblings; }
test_fall_to_near_the_base_clock() { load; busy 3900 1; sleep 0.6; at 2600 1; sleep 0.1; judge U slow unknown 33; expect_from 1 '(3900|3899)' history; }
test_fall_as_more_cores_start() { load; busy 3900 1; sleep 0.6; at 2600 1; busy 2600 2; sleep 0.1; judge U slow unknown 33; }
test_below_the_turbo_table() { busy 3000 1; judge Rr slow unknown 23 -c 1; expect_from 1 3900 turbo_table; }
test_heat() { busy 2500 1; model 1 msr.0x19c 1; judge Rr slow thermal 36 -c 1; judge U slow unknown 36 -c 1; }
test_prochot() { busy 800 1 2; model 1 msr.0x1b1 4; judge Rr slow prochot 78 -c 1-2; }
test_prochot_on_a_drained_node() { at 800 1; model 1 msr.0x1b1 4; judge Rr unknown prochot - -c 1; judge R slow prochot 79 -c 1 --load; }
test_load_never_sleeps_in_the_watch() {
	at 800 1
	for asker in R r; do
		judge $asker slow unknown 79 -c 1 --load
		expect_range "$asker: busy" "$(grep -o '"busy_percent":[0-9]*' answer | cut -d: -f2)" 98 100
	done
}
test_power_limit() { busy 2000 1; model 1 msr.0x1b1 0x400; judge Rr slow power 49 -c 1; }
test_clock_modulation() { busy 1950 1; model 1 msr.0x19a 0x18; judge Rr slow modulation 50 -c 1; }
test_offline_cpu() { busy 3900 1; set_online 2 0; judge Ur unknown - - -c 1-2; }
test_cap() { governor performance; echo 2000000 >$CPU_DIR/cpu1/cpufreq/scaling_max_freq; busy - 1; judge RUru slow capped 49 -c 1; }
test_powersave_under_full_load() { governor powersave; busy - 1; judge Ru slow governor 79 -c 1; }
test_halted_core() { busy 3900 1; model 1 halt_ns 1000000 halt_every_us 2000; judge RU slow halted 50 -c 1; judge ru unknown - - -c 1; }
test_smis() { busy 3900 1; model 1 smi_ns 2000000 smi_every_us 4000; judge RUr slow smi 50 -c 1; }
test_long_and_rare_smis() { busy 3900 1; model 1 smi_ns 60000000 smi_every_us 240000; WATCH=6 judge R slow smi 25 -c 1; }
test_idle_injection() { inject 50; busy 3900 1; judge RU slow idle_injection 50 -c 1; }
test_quota_of_the_caller() { quota 20 tight; busy 3900 1; join tight/below $!; join tight; WATCH=1 judge U slow quota 80; }
test_quota_under_load() { quota 50 half; join half/below; WATCH=0.6 judge U slow quota 50 --load -c 1; }
test_quota_above_a_program() { quota 20 tight; busy 3900 1; join tight/below $!; judge Ru slow quota 80 -p $!; }
test_quota_that_a_command_enters() { quota 40 later; WATCH=9 judge R slow quota 60 -- sh -c 'echo 0 >/sys/fs/cgroup/later/below/cgroup.procs; work 1 busy 0.6'; }
test_rival_that_fits_beside_a_quota() { quota 40 shared; busy 3900 1; join shared/below $!; program=$!; demand 1 35 35 999 & judge Ru slow quota 60 -p $program; }
test_rival_of_a_program() { busy 3900 1 1; judge Ur slow crowded 50 -p $!; }
test_one_slow_cpu_of_a_program() { at 3300 1 2; at 2650 3; WATCH=9 judge R slow unknown 20 -- sh -c 'for cpu in 1 2 3; do work $cpu busy 0.6 & done; wait'; }
# A third in the crowd would raise the mean loss to 10%, at which the program is slow as a whole.
test_a_brief_crowd_is_not_blamed_beside_it() {
	at 3300 1 2
	at 2650 3
	WATCH=9 judge R slow unknown 20 -- sh -c 'for _ in 1 2; do work 0 busy 0.03 & done; wait
		for cpu in 1 2 3; do work $cpu busy 0.8 & done; wait'
	expect_match "the crowd" "$(cat answer)" '"cpu":0,"pace":"slow",[^]]*"crowded"'
}
test_command_on_a_slow_cpu() { at 1300 2; WATCH=9 judge RU slow unknown 67 -- work 2 busy 0.4; }

test_heat_and_a_cap() { governor performance; echo 3000000 >$CPU_DIR/cpu1/cpufreq/scaling_max_freq; sleep 0.05; busy 1500 1; model 1 msr.0x19c 1; judge Rr slow thermal,capped 62 -c 1; }
test_quota_and_prochot() { quota 50 half; busy 1950 1; join half/below $!; model 1 msr.0x19c 4; judge R slow quota,prochot 75 -p $!; }
test_halts_and_power() { busy 2600 1; model 1 halt_ns 1000000 halt_every_us 2500 msr.0x1b1 0x400; judge R slow halted,power 60 -c 1; }

test_a_dip_names_its_cap() {
	governor performance
	load
	busy - 1
	sleep 0.5
	echo 3000000 >$CPU_DIR/cpu1/cpufreq/scaling_max_freq
	sleep 0.4
	expect_match dips "$(cpuclk dips)" ' 3000 capped$'
}

test_governors_give_no_dips() {
	no_dips_under schedutil 130 6
	no_dips_under ondemand 130 4
	no_dips_under powersave 15 2
}

# Its lowest clock carries a fifth of the full load. More is held up, and is rightly a dip.
# machines: long-accuracy-governors
test_ten_minutes_of_powersave() { no_dips_under powersave 15 600; }
test_ten_minutes_of_schedutil() { no_dips_under schedutil 130 600; }
test_ten_minutes_of_ondemand() { no_dips_under ondemand 130 600; }
# Around its threshold of 80%, it keeps a CPU nearly saturated at a clock that is nearly slow.
test_ten_minutes_of_ondemand_at_its_threshold() { no_dips_under ondemand 90 600 76; }

# A client: base 1500 MHz and top 2700.
# machines: skylake
test_client_in_turbo() { busy 2700 1; judge RUr healthy - 0; }
test_client_with_all_cores_at_its_base_clock() { busy 1500 0 1; judge Ur healthy - 0; }
test_client_just_under_its_base_clock() { busy 1380 1; judge Ur slow unknown 49 -c 1; expect_from 1 '2[67][0-9]{2}' top; }
test_client_at_its_electrical_limit() { busy 1200 1; model 1 msr.0x64f 0x100; judge Rr slow current 56 -c 1; }
test_client_with_an_hwp_cap() { busy 800 1; model 1 msr.0x774 0x80000804; judge Rr slow capped 70 -c 1; }
test_client_without_turbo() { busy 1500 1; model 1 msr.0x1a0 0x4000000001; judge Rr slow turbo_off 44 -c 1; }
test_client_without_turbo_and_hot() { busy 900 1; model 1 msr.0x1a0 0x4000000001 msr.0x19c 1; judge R slow turbo_off,thermal 67 -c 1; }

# A hybrid: CPU 0 has base 3200 MHz and top 5200, and CPU 1 has 2400 and 3900.
# machines: hybrid-pstate
test_e_core_beside_a_p_core() { busy - 0 1; judge RUr healthy - 0; judge u unknown - -; }
test_hybrid_held_by_pl1() { busy 1700 1; model 1 msr.0x64f 0x400; judge Rr slow power 56 -c 1; }
test_hybrid_on_battery() { busy 2394 1; pretend $CPU_DIR/cpu1/cpufreq/energy_performance_preference balance_power; judge Uu slow governor 39 -c 1; }

# A Zen 4: base 4500 MHz. It usually runs at 5400.
# machines: zen4
test_zen_in_boost() { busy - 0 1; judge RUr healthy - 0; }
test_idle_zen_with_a_p_state_limit() { model 1 msr.0xc0010061 0x11; judge R unknown - - -c 1; }
test_busy_zen_above_its_p_state_limit() { busy - 1; model 1 msr.0xc0010061 0x11; judge Rr healthy - 0; }
test_zen_stuck_with_little_work() { at 400 1; work 1 bursts 99 & busy - 0; judge U unknown - -; }
test_zen_stuck_under_load() { at 400 1; judge R slow unknown 93 --load -c 1; }
test_zen_with_a_cppc_cap() { busy - 0; busy 2700 1; model 1 msr.0xc00102b3 0x0c4c; judge Rr slow capped 50; }

# A KVM guest with counters, whose base clock is 2394 MHz.
# machines: host-counters
test_build_that_fills_the_machine() { WATCH=9 judge R healthy crowded 0 -- sh -c 'for job in 1 2 3; do for step in $(seq 12); do work - busy 0.15; done & done; wait'; }
test_guest_on_a_quiet_host() { busy - 0; judge Ur healthy - 0; }
test_guest_with_steal() { busy - 0; model 0 steal_ns 2000000 steal_every_us 4000; WATCH=0.6 judge Uru slow steal 50; }
test_guest_with_steal_on_a_slow_host() { busy 1200 0; model 0 steal_ns 1000000 steal_every_us 2000; WATCH=0.6 judge R slow steal,unknown 75; }

# machines: kvm-fault
test_guest_without_counters() { busy - 0; judge Ru unknown - -; }
