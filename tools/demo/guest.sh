# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# The demonstration, as the guest runs it. The true values come from the model.
set -e
SYS=/sys/kernel/cpuclk

show() {
	echo "\$ $*"
	eval "$*"
}

# gains CPU: since the mark, the true APERF and MPERF, then the module's, and its estimated APERF.
gains() { { cat "/tmp/mark$1" && truth "$1"; } | awk 'NR == 1 { split($0, old) } NR == 2 {
	for (i = 1; i <= 5; i++) printf "%.0f ", $i - old[i]; print "" }'; }

# phase TITLE LOAD1 LOAD2 LOAD3: a second of a load on each of three CPUs.
phase() {
	printf '\n%s\n' "$1"
	echo "cpu  load    state    freq_khz  true kHz   aperf gained    true cycles"
	shift
	cpu=0
	for load; do
		cpu=$((cpu + 1))
		truth $cpu >/tmp/mark$cpu
		[ "$load" = none ] || work $cpu "$load" 1.2 $cpu &
	done
	sleep 1
	cpu=0
	for load; do
		cpu=$((cpu + 1))
		state=$(cat $SYS/cpu$cpu/state) khz=$(cat $SYS/cpu$cpu/freq_khz)
		gains $cpu | { read -r true _ aperf _ &&
			printf '%3d  %-7s %-8s %8d  %8d  %13d  %13d\n' $cpu "$load" "$state" "$khz" \
				"$(model $cpu core_khz)" "$aperf" "$true"; }
	done
	wait
}

# contest TITLE COMMAND: three tools measure CPU 1 for two seconds, while COMMAND resets its counters.
contest() {
	printf '\n%s\n' "$1"
	work 1 busy 3.5 &
	eval "$2"
	sleep 1
	truth 1 >/tmp/mark1
	/opt/bin/turbostat --quiet --cpu 1 --show CPU,Avg_MHz -i 2 -n 1 >/tmp/turbostat 2>&1 &
	perf stat -x, -o /tmp/perf -C 1 -e msr/aperf/,cpuclk/aperf/ sleep 2
	wait $!
	gains 1 | { read -r true true_mperf aperf mperf estimated && awk -v true="$true" -v aperf="$aperf" \
		-v true_mperf="$true_mperf" -v mperf="$mperf" -v estimated="$estimated" -F '[,\t]' '
		BEGIN {
			printf "%-20s %22.0f MHz\n", "truth", true / true_mperf * 2700
			printf "%-20s %22.0f MHz  (%.2f%% declared as estimated)\n", "cpuclk",
				aperf / mperf * 2700, estimated / aperf * 100
		}
		FILENAME ~ /turbostat/ && $1 == 1 { printf "%-20s %22s MHz\n", "turbostat", $2 }
		$3 ~ /aperf/ { counts = counts sprintf("%-20s %22s cycles\n", "perf " $3, $1); ns = $4 }
		END { printf "%-20s %22.0f cycles\n%s", "truth", ns * 3.9, counts }' /tmp/turbostat /tmp/perf; }
	wait
	model 1 reset_us 0
}

taskset -p 1 $$ >/dev/null
echo
show insmod cpuclk.ko
work 0 busy 0.2
show cat $SYS/cpu0/freq_khz
show cat $SYS/tsc_hz

phase "Each CPU has its own clock and its own load:" busy mixed bursts
model 1 core_khz 1200000
model 2 core_khz 3500000
phase "The clocks and the loads change:" mixed busy none

model 1 core_khz 3900000
contest "A program zeroes the counters of CPU 1, which runs at 3900 MHz, 50 times a second:" \
	'zap 1 50 3.5 both zero >/dev/null &'
show tail -n 2 /proc/cpuclk/resets
contest "Firmware zeroes them as often, with no instruction that a kernel could see:" 'model 1 reset_us 20000'
show tail -n 2 /proc/cpuclk/resets
echo
show cpuclk stat -n 1 -i 1

printf '\n%s\n' "A failing power supply asserts PROCHOT, and holds two busy CPUs at 800 MHz for two seconds:"
model 2 core_khz 3900000
model 3 core_khz 3900000
date -s '2026-12-31 03:11:57' >/dev/null
mkdir -p /var/lib /sys/fs/cgroup/build /sys/fs/cgroup/backup
cpuclk record &
recorder=$!
for job in 1:build 2:build 3:backup; do
	sh -c "echo 0 >/sys/fs/cgroup/${job#*:}/cgroup.procs; exec work ${job%:*} busy 7" &
done
sleep 3
model 0 msr.0x1b1 4
for cpu in 1 2; do model $cpu core_khz 800000; done
sleep 0.3
show cpuclk why
sleep 0.6
for cpu in 1 2; do model $cpu core_khz 3900000; done
model 0 msr.0x1b1 0
sleep 2
kill $recorder
wait
printf '\n%s\n' "It is over, and the module remembers:"
show cpuclk dips
printf '\n%s\n' "That was at night, while the recorder ran. In the morning, it also says whose work was hit:"
date -s '2026-12-31 08:00:00' >/dev/null
show cpuclk report --since 03:00 --until 04:00

printf '\n%s\n' "Last, what it is all for: an ordinary user's script, while the counters of CPU 1 are being reset."
cat >/tmp/clock.sh <<'END'
cd /sys/kernel/cpuclk
a0=$(cat cpu1/aperf); m0=$(cat cpu1/mperf)
sleep 1
a1=$(cat cpu1/aperf); m1=$(cat cpu1/mperf)
echo $(((a1 - a0) * ($(cat mperf_hz) / 1000000) / (m1 - m0))) $(($(cat cpu1/freq_khz) / 1000)) $(($(cat cpu1/tsc_hz) / 1000000))
END
show cat /tmp/clock.sh
work 1 busy 99 &

# script_under TITLE KHZ COMMAND: COMMAND starts the resets, and the core runs at KHZ.
script_under() {
	model 1 core_khz "$2"
	eval "$3"
	sleep 0.3
	resets=$(cat $SYS/cpu1/resets)
	as-nobody sh /tmp/clock.sh | { read -r mean latest tsc && printf '%-14s %6d %14d %11d %9d %8d\n' "$1" \
		$(($(cat $SYS/cpu1/resets) - resets)) "$mean" "$latest" $(($2 / 1000)) "$tsc"; }
}

echo
echo "zeroed by      resets  aperf / mperf    freq_khz     truth   tsc_hz   (all in MHz)"
script_under nobody 3900000 :
script_under "a program" 2500000 '{ zap 1 50 1.4 both zero >/dev/null & }'
sleep 0.2
script_under firmware 3300000 'model 1 reset_us 20000'
