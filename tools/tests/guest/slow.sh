# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Limits, dips and time at each clock, from the model's registers to "cpuclk why" and "cpuclk dips".

# cell TABLE NAME CPU: one cell of each of the CPU's rows.
cell() {
	awk -v name="$2" -v cpu="$3" 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
		NR > 1 && $at["cpu"] == cpu { print $at[name] }' "/proc/cpuclk/$1"
}

# reasons CPU [PREFIX]...: what "why" finds, as words.
reasons() {
	local cpu="$1"

	shift
	"$@" cpuclk why -c "$cpu" -i "${WATCH:-0.1}" --json | sed 's/.*"reasons": *\[\([^]]*\)\].*/\1/' | tr -d '" '
}

# Any work at a slow clock can be a true dip, the test's own commands too. So they stay on CPU 0,
# and the CPUs that a test does not slow down run as fast as that one.
start_healthy() {
	local cpu

	stay_on_cpu0
	for cpu in 2 3; do [ ! -e /dev/cpu/$cpu ] || model $cpu core_khz 3900000; done
}

# keep_busy CPU...: until the test ends, sampled often so that a test takes little time.
keep_busy() {
	local cpu

	start_healthy
	load interval_ms=20
	for cpu; do work "$cpu" busy 100 & done
}

# shows LIMITS MSR VALUE: CPU 1's file, while the MSR has that value.
shows() {
	model 1 "msr.$2" "$3"
	sleep 0.07
	expect_eq "limits with $3 in $2" "$(value cpu1/limits)" "$1"
	model 1 "msr.$2" 0
}

# reads_of MSR CPU...: their reads of it in 0.4 s, which is 20 intervals.
reads_of() {
	local msr="$1" cpu sum=0

	shift
	for cpu; do model "$cpu" watch "$msr"; done
	sleep 0.4
	for cpu; do sum=$((sum + $(model "$cpu" watched_reads))); done
	echo $sum
}

monotonic_ns() { awk '$1 == "now" { print $3; exit }' /proc/timer_list; }

# machines: small
test_each_limit_reaches_why() {
	keep_busy 1
	sleep 0.05
	expect_eq "a healthy CPU" "$(reasons 1)" ''
	expect_match "a healthy machine" "$(cpuclk why -i 0.1)" '^Healthy'
	writes=$(model 1 limit_writes)
	for story in 'thermal 0x19c 1' 'prochot 0x19c 4' 'power 0x1b1 0x400' 'modulation 0x19a 0x14'; do
		# shellcheck disable=SC2086 # three words
		set -- $story
		model 1 core_khz 800000 "msr.$2" "$3"
		sleep 0.05
		expect_eq "the file" "$(value cpu1/limits)" "$1"
		expect_eq "why" "$(reasons 1)" "$1"
		expect_range "time under $1" "$(cell limits "$1_ns" 1)" 100000000 "$(cell limits busy_ns 1)"
		model 1 "msr.$2" 0
	done
	sleep 0.05
	expect_eq "with no evidence" "$(reasons 1)" unknown
	expect_eq "writes but the test's own" $(($(model 1 limit_writes) - writes)) 8
	expect_eq "the dip" "$(cell dips limits 1)" thermal,prochot,power,modulation
	expect_eq "an idle CPU" "$(cell limits thermal_ns 2)" 0
}

test_logs_and_unannounced_bits_are_no_limit() {
	keep_busy 1
	shows none 0x19c 0x883caaaa
	shows none 0x1b1 0x88370aaa
	shows none 0x19c 0x140
	shows none 0x19a 0x8
	# This server has no HWP, which announces the bit, and no known layout of reasons.
	shows none 0x19c 0x1000
	shows none 0x64f 0xffff
	shows none 0x690 0xffff
	shows 'thermal prochot power' 0x19c 0x405
}

test_a_register_that_faults_is_given_up() {
	model 1 watch 0x19c watched_faults 1
	model 2 watch 0x1b1 watched_faults 1 msr.0x19c 1
	keep_busy 1 2
	sleep 0.1
	expect_eq "reads that fault" "$(model 1 watched_reads) $(model 2 watched_reads)" '1 1'
	expect_error "the file" 'No data' cat "$SYS"/cpu1/limits
	expect_eq "the table" "$(cell limits busy_ns 1)" -
	expect_eq "without the package's register" "$(value cpu2/limits)" thermal
}

test_one_cpu_reads_for_the_package_and_idle_ones_read_nothing() {
	keep_busy 1 2
	model 1 msr.0x1b1 4
	# 20 intervals, and those that the commands take. Both CPUs would make twice as many.
	expect_range "reads of the package's status" "$(reads_of 0x1b1 0 1 2 3)" 18 32
	expect_eq "both CPUs" "$(value cpu1/limits) $(value cpu2/limits)" 'prochot prochot'
	expect_range "reads by an idle CPU" "$(reads_of 0x19c 3)" 0 1
}

test_limits_are_for_privileged_readers() {
	keep_busy 1
	model 1 core_khz 800000 msr.0x19c 1
	sleep 0.2
	for file in $SYS/cpu1/limits /proc/cpuclk/limits /proc/cpuclk/settings; do
		expect_error "$file" 'Permission denied' nobody cat "$file"
	done
	expect_match "dips for root" "$(cat /proc/cpuclk/dips)" ' 800000 800000 thermal$'
	expect_match "dips for anyone" "$(nobody cat /proc/cpuclk/dips)" ' 800000 800000 -$'
	expect_match "who opens decides" "$(nobody sh -c 'cat </proc/cpuclk/dips')" ' -$'
	expect_match "totals for anyone" "$(nobody cat /proc/cpuclk/clocks)" '^1 2700000 4000000 1 [0-9]{9} 2700000 - [0-9]+ [0-9]+$'
	expect_eq "why for anyone" "$(reasons 1 nobody)" unknown
	expect_match "what more there is" "$(nobody cpuclk why -i 0.1)" '^With sudo'
	unload
	load restrict=1
	for file in $SYS/cpu1/time_in_state /proc/cpuclk/dips /proc/cpuclk/clocks; do
		expect_error "$file under restrict" 'Permission denied' nobody cat "$file"
	done
}

test_dip_of_300_ms_has_its_time_and_clock() {
	start_healthy
	load
	model 1 silicon 1
	work 1 busy 100 &
	for khz in 800000 2400000 50000; do
		sleep 0.33
		start=$(monotonic_ns)
		model 1 core_khz $khz
		sleep 0.3
		model 1 core_khz 3100000
		length=$(($(monotonic_ns) - start))
		sleep 0.2
		# shellcheck disable=SC2046 # one field to a word
		set -- $(tail -n 1 /proc/cpuclk/dips)
		expect_range "start" $(($3 - start)) -200000000 200000000
		expect_range "length" $(($4 - length)) -200000000 200000000
		expect_near "lowest clock" "$5" $khz 20000
		expect_near "mean clock" "$6" $khz 20000
	done
	expect_eq "dips" "$(cell clocks dips 1)" 3
	expect_eq "their sum" "$(cell clocks dip_ns 1)" $(($(cell dips duration_ns 1 | xargs | tr ' ' +)))
	expect_range "the wall clock" $(($(date +%s) - $(cpuclk dips --json | sed -n '$s/.*"time": *\([0-9]*\).*/\1/p'))) 0 2
}

test_fall_from_the_usual_clock_is_a_dip_and_why_remembers() {
	start_healthy
	load
	model 1 core_khz 3900000
	work 1 busy 100 &
	sleep 0.6
	model 1 core_khz 2500000 msr.0x19c 1
	sleep 0.4
	expect_match "the expected clock" "$(nobody cpuclk metrics)" '^cpuclk_expected_hertz.cpu="1". 3[49][0-9]{8}$|^cpuclk_expected_hertz.cpu="1". 389[0-9]{7}$'
	model 1 core_khz 3900000 msr.0x19c 0
	sleep 0.3
	expect_match "the dip" "$(cpuclk dips)" '^1 .* 1 +0\.[3-6] +2500 +2500 thermal$'
	expect_match "why, afterwards" "$(cpuclk why -i 0.1)" "thermal for [23][0-9]% of CPU 1's busy time, and 1 dip;"
}

test_light_load_is_no_dip_and_the_threshold_can_be_set() {
	start_healthy
	model 1 core_khz 800000
	model 2 core_khz 2500000
	load
	work 1 bursts 100 &
	work 2 busy 100 &
	sleep 0.5
	expect_eq "dips" "$(cell dips seq 1)$(cell dips seq 2)" ''
	expect_match "why" "$(reasons 1)" '^(governor)?$'
	set_param dip_percent ' 95'
	sleep 0.25
	expect_match "a dip that lasts" "$(cpuclk dips)" '^1 .* 2 +0\.[0-9]\+ +2500 +2500 none$'
	allow_warning 'dip_percent=.* is refused'
	expect "101 is refused" not set_param dip_percent 101
	expect_eq "the old value" "$(cat "$PARAMS/dip_percent")" 95
}

# Just after a load, some samples of a CPU that wakes are a single tick apart.
test_samples_a_tick_apart_cut_no_dip() {
	start_healthy
	model 1 core_khz 800000
	for pause in $(seq 10 19); do
		sleep "0.3$pause"
		load interval_ms=10
		work 1 busy 0.2
		sleep 0.03
		expect_eq "dips" "$(cell clocks dips 1)" 1
		expect_range "its length" "$(cell clocks dip_ns 1)" 176000000 220000000
		unload
	done
}

test_flapping_cpu_pushes_out_only_its_own_dips() {
	start_healthy
	load interval_ms=10
	model 2 core_khz 800000
	work 2 busy 0.15
	model 1 core_khz 800000
	for _ in $(seq 34); do work 1 busy 0.12 && sleep 0.05; done
	expect_eq "dips of the other CPU" "$(cell dips seq 2)" 1
	expect_eq "dips counted" "$(cell clocks dips 1)" 34
	expect_eq "dips kept" "$(cell dips seq 1 | xargs)" "$(seq 4 35 | xargs)"
	expect_match "the loss is told" "$(cpuclk dips 2>&1)" '2 earlier dips'
}

test_stuck_counter_is_no_dip_and_going_offline_ends_one() {
	keep_busy 1
	model 1 stuck 2
	sleep 0.2
	model 1 stuck 0
	sleep 0.1
	expect_eq "dips" "$(cell clocks dips 1)" 0
	model 2 core_khz 800000
	work 2 busy 0.15
	set_online 2 0
	sleep 0.3
	set_online 2 1
	work 2 busy 0.15
	expect_eq "dips on either side of the gap" "$(cell clocks dips 2)" 2
	expect_range "their length" "$(cell clocks dip_ns 2)" 200000000 500000000
}

test_follow_prints_a_dip_as_it_begins_and_as_it_ends() {
	keep_busy 1
	cpuclk dips -f --json >followed 2>/dev/null &
	model 1 core_khz 800000
	sleep 0.6
	model 1 core_khz 3100000
	sleep 0.6
	expect_eq "lines" "$(sed 's/.*"seq": *\([0-9]*\).*"ongoing": *\([a-z]*\).*/\1 \2/' followed | xargs)" '1 true 1 false'
}

test_time_in_state_sums_to_the_running_time() {
	model 1 silicon 1 sweep_us 50000
	load
	work 1 mixed 2.5
	model 1 sweep_us 0 core_khz 1040000
	work 1 busy 0.5
	value cpu1/time_in_state >states
	expect_near "the sum" "$(awk '{ sum += $2 } END { print sum * 27000000 }' states)" "$(value cpu1/mperf)" 10000
	sleep 0.11
	# A sample can become public between two reads.
	before=$(column mperf 1)
	sum=$(nobody cat "$SYS/cpu1/time_in_state" | awk '{ sum += $2 } END { print sum * 27000000 }')
	expect_range "the sum for anyone" "$sum" $((before * 99 / 100)) $(($(column mperf 1) * 101 / 100))
	expect_range "time at 1000 MHz" "$(awk '$1 == 1000000 { print $2 }' states)" 39 52
	expect_no_match "the format" "$(cat states)" '[^0-9 ]|^$|[1-9][0-9]{0,4} '
}

# machines: skylake
test_client_adds_its_own_reasons() {
	keep_busy 1
	shows power 0x64f 0x400
	shows current 0x64f 0x100
	shows current 0x19c 0x1000
	# Multi-core turbo, damping and every log.
	shows none 0x64f 0xffff3000
	shows none 0x690 0xffff
	model 1 msr.0x64f 0x80
	sleep 0.05
	expect_eq "why" "$(reasons 1)" current
}

test_settings_that_only_the_registers_show() {
	keep_busy 1
	expect_eq "at first" "$(reasons 1)" ''
	model 1 msr.0x774 0x80000804 core_khz 800000
	expect_eq "an HWP request" "$(reasons 1)" capped
	model 1 msr.0x770 0 watch 0x771
	expect_eq "with HWP off" "$(cell settings cap_percent 1) $(model 1 watched_reads)" '- 0'
	model 1 msr.0x770 1 msr.0x774 0x80001b04
	unload
	model 1 core_khz 1500000
	for cpu in 0 1; do model "$cpu" msr.0x1a0 0x4000000001; done
	load
	expect_eq "turbo, which CPUID now hides" "$(reasons 1)" turbo_off
}

# machines: hybrid-pstate
test_e_core_has_its_own_base_clock() {
	model 0 core_khz 2400000
	model 1 core_khz 2400000
	keep_busy 0 1
	sleep 0.2
	expect_eq "base clocks" "$(cell clocks base_khz 0) $(cell clocks base_khz 1)" '3200000 2400000'
	expect_eq "dips" "$(cell clocks dips 0) $(cell clocks dips 1)" '1 0'
	expect_eq "why" "$(reasons 0) $(reasons 1)" 'unknown '
	model 1 core_khz 2000000
	sleep 0.2
	expect_eq "dips below its own base" "$(cell clocks dips 1)" 1
	expect_match "time at each clock, which intel_pstate lacks" "$(value cpu1/time_in_state)" '^2000000 '
}

test_intel_pstates_settings_need_no_module() {
	cpus=/sys/devices/system/cpu
	work 1 busy 100 &
	model 1 core_khz 1200000
	kernel_setting $cpus/cpu1/cpufreq/scaling_max_freq 1200000
	kernel_setting $cpus/intel_pstate/no_turbo 1
	said=$(cpuclk why -i 0.1)
	expect_match "the clock, by perf" "$said" '^CPU 1: 1200 MHz at 100% busy, against'
	expect_match "the cap" "$said" 'capped: .*scaling_max_freq is 1200 MHz'
	expect_eq "for anyone" "$(WATCH=0.5 reasons 1 nobody | tr , '\n' | sort | xargs)" 'capped turbo_off'
}

test_tracepoints_have_the_same_facts() {
	keep_busy 1
	[ -d "$TRACING/events" ] || mount -t tracefs trace "$TRACING"
	: >"$TRACING/trace"
	echo 1 >"$TRACING/events/cpuclk/enable"
	model 1 core_khz 800000 msr.0x19c 5
	sleep 0.2
	wrmsr -p 1 0xe8 0
	model 1 core_khz 3900000
	sleep 0.1
	trace=$(cat "$TRACING/trace")
	expect_match "a sample" "$trace" 'sample: cpu_id=1 time_ns=[0-9]+ .* freq_khz=(800000|79999.|80000.) .* limits=thermal,prochot$'
	expect_match "a reset" "$trace" 'reset: cpu_id=1 counter=aperf kind=write writer_pid=[0-9]+ who=wrmsr$'
	expect_match "a dip begins" "$trace" 'dip: seq=1 cpu_id=1 .* ended=0$'
	# shellcheck disable=SC2046 # one field to a word
	set -- $(tail -n 1 /proc/cpuclk/dips)
	expect_match "it ends" "$trace" "dip: seq=$1 cpu_id=$2 start_ns=$3 duration_ns=$4 min_khz=$5 mean_khz=$6 limits=$7 ended=1$"
}

# machines: zen4
test_amd_names_caps_and_no_other_reason() {
	keep_busy 1
	expect_error "the file" 'No data' cat "$SYS"/cpu1/limits
	expect_eq "reads of Intel's status" "$(reads_of 0x19c 1)" 0
	expect_eq "a preferred core's rank is no cap" "$(reasons 1)" ''
	model 1 core_khz 1500000 msr.0x19c 1
	expect_eq "slow" "$(reasons 1)" unknown
	expect_match "what is unknown" "$(cpuclk why -i 0.1)" 'does not report heat or power'
	expect_eq "the dip" "$(cell dips limits 1)" -
	model 1 msr.0xc00102b3 0x0c2a
	expect_eq "a CPPC request" "$(reasons 1)" capped
	model 1 restore 1 msr.0xc0010061 0x22
	expect_eq "a P-state limit" "$(reasons 1)" capped
	model 1 restore 1 msr.0xc0010015 0x3000000 core_khz 4500000
	expect_eq "boost off" "$(reasons 1)" turbo_off
}
