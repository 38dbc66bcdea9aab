# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# title: The whole recorder, with the kernel's part, beside 100 cgroups that all run
# cpus: 16 128 255
insmod cpuclk.ko
taskset -p 1 $$ >/dev/null
mkfifo /tmp/silence
for job in $(seq 100); do
	mkdir "/sys/fs/cgroup/$job"
	sh -c "echo 0 >/sys/fs/cgroup/$job/cgroup.procs; while :; do read -rt 1 line; done" <>/tmp/silence &
done
cpuclk record -o /tmp/db &

ran_ns() { cut -d ' ' -f 1 "/proc/$!/schedstat"; }

# By then the scans of the cgroups have used up what they may spend at once.
sleep 60
before=$(ran_ns)
sleep 30
target "$(nproc --all) CPUs: its share of one, in percent" $(($(ran_ns) - before)) / 300000000 0.5
