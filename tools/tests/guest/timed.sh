# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# "cpuclk tsc" and "cpuclk measure" on the model, which has counters but cannot be timed.

# key NAME JSON: each value of that key, on one line.
key() { echo "$2" | grep -oE "\"$1\":(\"[^\"]*\"|[^,}]*)" | cut -d: -f2- | tr -d '"' | xargs; }

# expect_clocks JSON CPU...: it has these CPUs, each within 0.1% of its true clock.
expect_clocks() {
	local json="$1" mhz

	shift
	expect_eq CPUs "$(key cpu "$json")" "$*"
	for mhz in $(key mhz "$json"); do
		expect_near "cpu$1" "$mhz" $(($(model "$1" core_khz) / 1000)) 1000
		shift
	done
}

# machines: zen2 skylake ivybridge-absent kvm-fault
test_tsc_agrees_with_the_module() {
	# Linux 5.10 reads APERF for /proc/cpuinfo, and logs a whole trace where that faults.
	[ "$KERNEL $MACHINE" != '5.10 kvm-fault' ] || nobody cat /proc/cpuinfo >/dev/null
	dmesg -c >/dev/null
	# By then the kernel has refined its figure.
	while grep -qx tsc-early /sys/devices/system/clocksource/clocksource0/current_clocksource; do sleep 0.3; done
	user=$(nobody cpuclk tsc --json --method timed) root=$(cpuclk tsc --json) library=$(nobody tsc-rate)
	load
	module=$(nobody cpuclk tsc --json)
	expect_eq method "$(key method "${module##*]}")" module
	expect_near "measured" "$(key tsc_hz "$user")" "$(value tsc_hz)" 2
	expect_near "as root" "$(key tsc_hz "$root")" "$(value tsc_hz)" 2
	expect_near "the library, without the module" "$library" "$(value tsc_hz)" 2
	expect_eq "the library, with it" "$(nobody tsc-rate)" "$(value tsc_hz)"
	for name in tsc_stable tsc_nominal_hz tsc_nominal_source crystal_hz; do
		expect_eq $name "$(key $name "$root")" "$(key $name "$module")"
	done
	case $(value tsc_nominal_source) in
	amd_pstate | platform_info)
		expect_eq "without MSRs" "$(key tsc_nominal_hz "$user")" null
		expect_match "the reason" "$user" 'needs [^"]*MSR[^"]*only root'
		;;
	*) expect_eq "without MSRs" "$(key tsc_nominal_hz "$user")" "$(value tsc_nominal_hz)" ;;
	esac
}

# machines: small model-host-time
test_emulated_instructions_give_no_figure() {
	status=0
	json=$(cpuclk measure --method timed -c 0 -t 30ms --json 2>err) || status=$?
	expect_eq "status, clock and spread" "$status $(key mhz "$json") $(key spread_percent "$json")" "1 null null"
	expect_match cause "$(cat err)" 'emulated'
}

# machines: small
test_measure_counts_around_its_loop() {
	json=$(cpuclk measure -t 30ms --json)
	expect_eq method "$(key method "$json")" perf
	expect_clocks "$json" 0 1 2 3
	load
	model 1 reset_us 2000
	json=$(cpuclk measure -t 60ms --together --json)
	expect_eq "method, and the timed clocks" "$(key method "$json") $(key timed_mhz "$json")" "module null null null null"
	expect_clocks "$json" 0 1 2 3
	expect_match "text, without privilege" "$(nobody cpuclk measure -c 2 -t 30ms 2>&1 | xargs)" \
		'^CPU MHz Spread% Counted_MHz Timed_MHz Note 2 2(199|200)[.0-9 ]* - the instructions are emulated$'
}

test_measure_takes_at_most_a_fifth_of_a_second_for_each_cpu() {
	# The model's time is a count of instructions, which the host's load does not change.
	seconds() { { time -p "$@" >/dev/null; } 2>&1 | awk '$1 == "real" { print $2 }'; }

	# Jansson seeds its hash from here, and the model has no RDRAND: a boot's first read takes 1.5 s.
	head -c 1 /dev/urandom >/dev/null
	expect_range "two in turn" "$(seconds cpuclk measure -c 1,2)" 0.3 0.4
	expect_range "two together" "$(seconds cpuclk measure -c 1,2 --together)" 0.15 0.2
	expect_range tsc "$(seconds cpuclk tsc)" 0 0.04
}

# machines: isolated
test_isolated_cpus_are_loaded_only_if_named() {
	load
	# Soon after boot the kernel has work of its own there, so the median of five counts.
	for _ in 1 2 3 4 5; do
		before=$(model 2 aperf)
		json=$(taskset 7 cpuclk measure -t 20ms --json)
		echo $(($(model 2 aperf) - before)) >>cycles
	done
	expect_range "cycles of the isolated CPU" "$(sort -n cycles | sed -n 3p)" 0 5000000
	expect_clocks "$json" 0 1
	expect_clocks "$(cpuclk measure -t 20ms -c 2 --json)" 2
}

test_measure_keeps_to_its_cpuset() {
	group=/sys/fs/cgroup/measure
	echo +cpuset >/sys/fs/cgroup/cgroup.subtree_control
	mkdir $group
	echo 1 >$group/cpuset.cpus
	inside() { sh -c "echo \$\$ >$group/cgroup.procs && exec cpuclk measure -t 20ms --json $*"; }

	json=$(inside) said=$(inside -c 2 2>&1) || true
	rmdir $group
	expect_clocks "$json" 1
	expect_match "an isolated CPU outside it" "$said" "CPU 2 is outside this process's cpuset"
}
