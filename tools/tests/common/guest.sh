# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# What tests in a guest share: the module, the model's true counts, and a clean machine for each.
SYS=/sys/kernel/cpuclk
PARAMS=/sys/module/cpuclk/parameters
TRACING=/sys/kernel/tracing
CGROUPS=/sys/fs/cgroup
CPUS=$(seq 0 $(($(nproc --all) - 1)))
POWER_ON_KHZ=$(for cpu in $CPUS; do model "$cpu" core_khz; done)

load() { insmod /work/cpuclk.ko "$@"; }

unload() { rmmod cpuclk; }

# value FILE: one of the module's files, such as cpu1/aperf. It is read as root only where that
# gets more: a new sample, or the limits.
value() {
	case $1 in
	cpu*/tsc_hz | cpu*/core_type) nobody cat "$SYS/$1" ;;
	cpu*) cat "$SYS/$1" ;;
	*) nobody cat "$SYS/$1" ;;
	esac
}

set_param() { echo "$2" >"$PARAMS/$1"; }

set_online() { echo "$2" >"/sys/devices/system/cpu/cpu$1/online"; }

# kernel_setting FILE VALUE: until the test ends.
kernel_setting() {
	RESTORE="echo $(cat "$1") >$1; ${RESTORE:-}"
	trap 'eval "$RESTORE"' EXIT
	echo "$2" >"$1"
}

paranoid() { kernel_setting /proc/sys/kernel/perf_event_paranoid "$1"; }

# busy_in CGROUP CPU: until the test ends. Returns once it runs, since a move to a cgroup can wait for a grace period of RCU.
busy_in() {
	mkdir -p "$CGROUPS/$1"
	sh -c 'echo 0 >"$0/cgroup.procs" && exec work "$1" busy 100' "$CGROUPS/$1" "$2" &
	until grep -qx work /proc/$!/comm; do sleep 0.01; done
}

# Keeps the test's own commands, and the work that they give the kernel, off the CPUs that it watches.
stay_on_cpu0() {
	local pid

	read -r pid _ </proc/self/stat
	taskset -p 1 "$pid" >/dev/null
	for pid in $(pidof rcu_preempt rcu_sched); do taskset -p 1 "$pid" >/dev/null; done
	echo 1 >/sys/devices/virtual/workqueue/cpumask
}

# The lockup detector wakes each CPU every 4 s, which can be enough to make it "running".
let_cpus_sleep() {
	stay_on_cpu0
	kernel_setting /proc/sys/kernel/watchdog 0
}

# nobody COMMAND...: without privilege.
nobody() { as-nobody "$@"; }

# column NAME CPU: one cell of /proc/cpuclk/stat, which takes no sample and no privilege.
column() {
	# shellcheck disable=SC2016 # for awk
	nobody awk -v name="$1" -v cpu="$2" 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
		NR > 1 && $1 == cpu { print $at[name] }' /proc/cpuclk/stat
}

# interrupts CPU NAME: a row of /proc/interrupts, such as CAL or LOC.
interrupts() { awk -v column=$(($1 + 2)) -v name="$2:" '$1 == name { print $column }' /proc/interrupts; }

# trace_function SYMBOL: until the test ends, it is the trace event kprobes/traced.
trace_function() {
	[ -d $TRACING/events ] || mount -t tracefs trace $TRACING
	echo "p:traced $1" >$TRACING/kprobe_events
	echo 1 >$TRACING/events/kprobes/traced/enable
}

traced_calls() { awk '{ print $2 }' $TRACING/kprobe_profile; }

# load_drivers NAME...: those of the "drivers" line that this kernel has as modules.
load_drivers() {
	local driver

	for driver; do
		[ ! -e "/work/$driver.ko.xz" ] || unxz "/work/$driver.ko.xz"
		[ ! -e "/work/$driver.ko" ] || [ -d "/sys/module/$driver" ] || insmod "/work/$driver.ko"
	done
}

suspend_to_ram() {
	echo deep >/sys/power/mem_sleep
	echo mem >/sys/power/state
}

# The model's RTC cannot end a suspend to idle; the kernel's test mode does, at once.
suspend_to_idle() {
	echo 0 >/sys/module/suspend/parameters/pm_test_delay
	echo platform >/sys/power/pm_test
	echo freeze >/sys/power/state
	echo none >/sys/power/pm_test
}

# mark CPU: starts a comparison of the module's totals with the true counts.
mark() { truth "$1" >"$SCRATCH/.mark$1"; }

# compare CPU: sets, for the time since mark, the gains APERF, MPERF, TRUE_APERF, TRUE_MPERF,
# APERF_ESTIMATED, MPERF_ESTIMATED and RESETS, and ERROR, the larger of the two errors in ppm.
# shellcheck disable=SC2034 # for the tests
compare() {
	# shellcheck disable=SC2046 # one number to a word
	set -- $(truth "$1") $(cat "$SCRATCH/.mark$1")
	TRUE_APERF=$(($1 - $8)) TRUE_MPERF=$(($2 - $9)) APERF=$(($3 - ${10})) MPERF=$(($4 - ${11}))
	APERF_ESTIMATED=$(($5 - ${12})) MPERF_ESTIMATED=$(($6 - ${13})) RESETS=$(($7 - ${14}))
	ERROR=$(max "$(ppm $APERF $TRUE_APERF)" "$(ppm $MPERF $TRUE_MPERF)")
}

# expect_totals CPU PPM: compare, and both totals are that close to the truth.
expect_totals() {
	compare "$1"
	expect_near "cpu$1 aperf" $APERF $TRUE_APERF "$2"
	expect_near "cpu$1 mperf" $MPERF $TRUE_MPERF "$2"
}

# expect_undisturbed: the last comparison saw no reset and no estimate.
expect_undisturbed() {
	expect_eq "resets, and what was estimated" "$RESETS $APERF_ESTIMATED $MPERF_ESTIMATED" "0 0 0"
}

# probe_row SUBJECT RULE: the verdict, the value and the reason.
probe_row() { nobody sed -n "s/^$1 $2 //p" /proc/cpuclk/probe; }

# allow_warning REGEX: this test expects the kernel to log such warnings or errors.
allow_warning() { echo "$1" >>"$SCRATCH/.allowed"; }

# In the host's time, a busy host can keep the module from timing MPERF, and the module says so.
allow_busy_host() { allow_warning 'no steady rate'; }

# guest_begin NAME: a pause of up to 4 s lets the kernel's periodic work meet the test anywhere.
guest_begin() {
	[ -z "$SHIFT_SEED" ] || usleep $((0x$(echo "$SHIFT_SEED $MACHINE $KERNEL $1" | md5sum | cut -c1-7) % 4000000))
	dmesg -c >/dev/null
	# The kernel's own remarks on hotplug, on suspend, and on modules from outside its tree.
	allow_warning 'taints kernel|tainting kernel|IRQ fixup|no longer affine|hrtimer: interrupt took'
	# Under lockdown, guest_end's own writes to the model are refused, faster than is logged.
	allow_warning 'lockdown_is_locked_down: [0-9]+ callbacks suppressed'
	# QEMU latches a broadcast IPI in the disabled APIC of a CPU that is on its way up.
	allow_warning 'APIC: Stale IRR: [0-9a-f]{8}(,0{8}){7} '
}

# Fails where the kernel logged a warning, or the module cannot be unloaded.
guest_end() {
	local cpu=0 khz module status=0

	kill -9 -1 2>/dev/null && sleep 0.05
	if [ -d $TRACING/events/kprobes ]; then
		echo 0 >$TRACING/events/kprobes/enable
		: >$TRACING/kprobe_events
	fi
	for module in meddler nmi_reader saboteur cpuclk model_cpufreq model_powerclamp; do
		[ ! -d /sys/module/$module ] || rmmod $module || status=1
	done
	[ -d /sys/module/msr ] || [ ! -e /msr.ko ] || insmod /msr.ko allow_writes=on
	for khz in $POWER_ON_KHZ; do
		[ -e /dev/cpu/$cpu/msr ] || set_online $cpu 1
		model $cpu core_khz "$khz" sweep_us 0 reset_us 0 idle_reset 0 pmu_dead 0 restore 1
		cpu=$((cpu + 1))
	done
	! dmesg -r | grep '^<[0-4]>' | grep -vEf "$SCRATCH/.allowed" || status=1
	return $status
}
