# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For the host's tests: "cpuclk" is the sanitized command, on a machine made of plain files.
export FAKE_ROOT=$SCRATCH/root LC_ALL=C PATH=$SCRATCH/bin:$PATH
# So that a finding cannot pass for the command's own status 1.
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99
mkdir bin
ln -s "$TOP/build/sanitized/cpuclk-sanitized" bin/cpuclk
# Ahead of any real clock, so that every sample counts as new.
EPOCH_NS=9000000000000000000

# put PATH [LINE]...: a file of the machine, from the lines or else from standard input.
put() {
	local path=$FAKE_ROOT/$1

	[[ -d ${path%/*} ]] || mkdir -p "${path%/*}"
	if (($# > 1)); then printf '%s\n' "${@:2}"; else cat; fi >"$path"
}

# fake_machine CPUS: two packages, with CPUs N and N + CPUS / 2 on one core. The TSC ticks at
# 2.1 GHz and MPERF at 2 GHz. The first package has the performance cores.
fake_machine() {
	local cpu core cores=$(($1 / 4)) folders=() types=(performance efficiency)

	put sys/kernel/cpuclk/source msr
	put sys/kernel/cpuclk/mperf_hz 2000000000
	put sys/kernel/cpuclk/tsc_hz 2100000000
	put sys/module/cpuclk/parameters/interval_ms 100
	for ((cpu = 0; cpu < $1; cpu++)); do
		folders+=("$FAKE_ROOT"/sys/{kernel/cpuclk/cpu$cpu,devices/system/cpu/cpu$cpu/topology})
	done
	mkdir -p "${folders[@]}"
	for ((cpu = 0; cpu < $1; cpu++)); do
		core=$((cpu % ($1 / 2)))
		put sys/devices/system/cpu/cpu$cpu/topology/physical_package_id $((core / cores))
		put sys/devices/system/cpu/cpu$cpu/topology/core_id $((core % cores))
		put sys/kernel/cpuclk/cpu$cpu/core_type "${types[core / cores]}"
	done
}

# fake_load SECONDS: a snapshot for each second, from a line for each CPU on standard input:
# STATE BUSY_PERCENT MHZ [RESETS ESTIMATED_PERCENT]
fake_load() {
	local second cpu state busy mhz resets estimated aperf mperf lines

	mapfile -t lines
	for ((second = 0; second <= $1; second++)); do
		echo cpu state time_ns tsc aperf mperf freq_khz resets aperf_estimated mperf_estimated >.rows
		for cpu in "${!lines[@]}"; do
			read -r state busy mhz resets estimated <<<"${lines[cpu]}"
			aperf=$((second * busy * mhz * 10000)) mperf=$((second * busy * 20000000))
			[[ $state != unsupported ]] || { echo "$cpu $state - - - - - - - -" && continue; }
			echo "$cpu $state $((EPOCH_NS + second * 1000000000)) $((second * 2100000000))" \
				"$aperf $mperf ${mhz}000 $((second * resets))" \
				"$((aperf * estimated / 100)) $((mperf * estimated / 100))"
		done >>.rows
		put proc/cpuclk/now.$((second + 1)) <.rows
	done
	put proc/cpuclk/stat <.rows
}

# The machine of most tests.
fake_four() {
	fake_machine 4
	fake_load 3 <<-EOF
		running 100 3000
		running 25 1000
		idle 0 800
		running 50 2000
	EOF
}

# fake_resets ROW...
fake_resets() { put proc/cpuclk/resets 'seq time_ns cpu counter kind pid who' "$@"; }

# expect_status STATUS REGEX COMMAND...: it ends so, says that on stderr, and prints nothing.
expect_status() {
	local status=0

	"${@:3}" >.out 2>.err || status=$?
	expect_eq "status of ${*:3}, which said $(<.err)" $status "$1"
	expect_match "${*:3}" "$(<.err)" "$2"
	expect_eq "output of ${*:3}" "$(<.out)" ''
}

# eventually WHAT COMMAND...: waits for it to succeed. The limit only ends a hang.
eventually() {
	local end=$((SECONDS + 60))

	until "${@:2}" || ((SECONDS > end)); do sleep 0.05; done
	expect "$@"
}

# build TARGET... VARIABLE=VALUE...
build() { MAKEFLAGS='' flock "$TOP/build" make -s -C "$TOP" "$@"; }
