# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016 # for awk and the container's shell
# "cpuclk metrics" as a fleet runs it: by perf, through reloads, and in the DaemonSet's container.
# programs: jq setpriv unshare
# packages: jq
# files: tools/packaging/kubernetes/daemonset.yaml tools/packaging/slurm-health-check
POD=/kubepods/pod0a1b2c3d-0000-4000-8000-00000000000f
stay_on_cpu0

# figures REGEX [FILE]: the value of each line that matches, after "cpuclk_".
figures() { awk -v name="^cpuclk_$1" '$0 ~ name { print $NF }' "${2:-out}" | xargs; }

# rise NAME LABELS: of a counter through all the writes in ./out, as Prometheus takes it. Sets RISE, FALLS and STEEPEST.
rise() {
	eval "$(figures "$1.$2" | tr ' ' '\n' | awk 'NR > 1 { step = $1 < last ? $1 : $1 - last; falls += $1 < last; sum += step
		if (step > most) most = step } { last = $1 } END { printf "RISE=%.0f FALLS=%d STEEPEST=%.0f", sum, falls, most }')"
}

# span: the seconds from the first uptime in ./uptimes to the last.
span() { awk 'NR == 1 { first = $1 } END { print $1 - first }' uptimes; }

# machines: tools
test_by_perf_a_reset_loses_its_interval_and_moves_no_total() {
	work 1 busy 99 &
	mkfifo writes
	awk '/^cpuclk_up/ { getline now <"/proc/uptime"; close("/proc/uptime"); print now >"uptimes" } 1' writes >out &
	stamper=$!
	sleep 0.1
	cpuclk metrics -i 0.2 >writes &
	sleep 0.7
	wrmsr -p 1 0xe7 0
	wrmsr -p 1 0xe8 0
	sleep 0.6
	wrmsr -p 1 0xe8 0x7000000000000000
	sleep 0.6
	set_online 3 0
	sleep 0.6
	kill $! && wait $! $stamper
	expect_match "the method" "$(cat out)" '^cpuclk_method_info\{method="perf"\} 1'
	rise aperf_cycles_total 'cpu="1"'
	aperf=$RISE
	expect_eq "falls" "$FALLS" 0
	expect_range "the largest step, where an interval has 620 million" "$STEEPEST" 500000000 750000000
	rise mperf_cycles_total 'cpu="1"'
	expect_near "the clock" "$((aperf * 2700 / RISE))" 3100 1000
	expect_eq "resets" "$(figures 'resets_total.cpu="1"' | awk '{ print $NF }')" 2
	lost=$(figures 'lost_interval_seconds_total.cpu="1"' | awk '{ print $NF }')
	expect_range "lost seconds" "$lost" 0.39 0.9
	expect_range "counted and lost seconds, less those between the writes" \
		"$(span | awk -v lost="$lost" -v mperf="$RISE" '{ printf "%.3f", mperf / 2.7e9 + lost - $1 }')" -0.08 0.08
}

test_single_writes_by_perf_go_on_from_the_file() {
	work 1 busy 99 &
	for _ in 1 2; do cpuclk metrics -o file --by package && cat /proc/uptime >>uptimes && cat file >>out && sleep 0.5; done
	rise aperf_cycles_total package
	expect_range "the second watch's cycles" "$RISE" 3000000000 3400000000
	expect_eq "falls" "$FALLS" 0
	expect_range "the four CPUs' lost time, less that between the two watches of a second" \
		"$(span | awk -v lost="$(figures lost_interval file)" '{ printf "%.3f", lost - 4 * ($1 - 1) }')" -0.5 0.5
	expect_eq "the one busy CPU" "$(figures slowest_cpu file)" 1
}

test_loads_and_reloads_make_no_spike() {
	model 0 core_khz 3100000 # which the loads keep busy
	work 1 busy 99 &
	load
	sleep 1
	cpuclk metrics -i 0.2 --by package >out &
	for step in unload load 'unload; load' unload load :; do sleep 0.5 && eval "$step"; done
	kill $! && wait $!
	expect_match "methods" "$(sed -n 's/^cpuclk_method_info.*"\(.*\)".*/\1/p' out | uniq | xargs)" '^module( perf module){2,3}$'
	expect_eq "lost seconds" "$(figures lost_interval | tr ' ' '\n' | sort -u)" 0.000000000
	expect_no_match "writes without clocks, or that alert" "$(cat out)" '^cpuclk_(up 0|verdict.*"slow". 1|resets_total.* [1-9])'
	rise aperf_cycles_total package
	# At most two CPUs work, for an interval and the age of the module's sample. A spike would hold a second.
	expect_range "the largest step, where an interval has 620 million" "$STEEPEST" 500000000 $((2 * 300 * 3100000))
}

manifest() { sed -n "$1" /work/daemonset.yaml; }

# In the namespaces that Kubernetes gives a pod, and with the manifest's user, capabilities, mounts and arguments.
# The pod's address is its loopback's.
start_container() {
	expect_no_match "what this test does not set up" "$(manifest '/^ *#/!p')" 'host(Network|PID|IPC|Users)|privileged: true'
	mkdir -p "$CGROUPS/cpuclk" root
	: >said
	CAPS=$(manifest 's/.*drop: \[ALL\], add: \[\(.*\)\].*/-all,+\1/p' | sed 's/, /,+/g' | tr '[:upper:]' '[:lower:]') \
	USER=$(manifest 's/^ *runAsUser: //p') HOST=$(manifest 's/.*hostPath: { path: \([^,]*\),.*/\1/p') \
	MOUNT=$(manifest 's/.*mountPath: \([^,]*\), readOnly: true.*/\1/p') \
	ARGUMENTS="$(manifest '/args:/,/env:/s/^ *- //p' | sed 's/$(POD_IP)/127.0.0.1/') -i 0.5" \
		sh -c 'echo 0 >$0/cgroup.procs && exec "$@"' "$CGROUPS/cpuclk" \
		/opt/bin/unshare --mount --pid --net --ipc --uts --cgroup --fork --kill-child sh -efc '
		ip link set lo up
		mount -t tmpfs image root
		for folder in bin opt lib lib64; do mkdir root/$folder && mount -o bind /$folder root/$folder; done
		mkdir root/proc root/sys
		mount -t proc proc root/proc
		mount -t sysfs -o ro sys root/sys
		mount -t tmpfs -o ro masked root/sys/firmware
		mount -o bind $HOST root$MOUNT
		mount -o remount,bind,ro root$MOUNT
		mount -o remount,ro root
		exec chroot root /opt/bin/setpriv --reuid $USER --no-new-privs --inh-caps -all --bounding-set $CAPS /opt/bin/cpuclk $ARGUMENTS' 2>said &
	until grep -qs serving said; do kill -0 $! || fail "the container: $(cat said)"; sleep 0.1; done
	sleep 0.8
}

scrape() { nsenter -t "$(pidof cpuclk)" -n wget -qO out http://127.0.0.1:9741/metrics; }

test_the_daemonset_s_container_finds_a_slow_core_with_and_without_the_module() {
	paranoid 2
	model 3 core_khz 800000 msr.0x19c 1
	busy_in $POD 1
	busy_in $POD 3
	for case in perf:unknown module:thermal; do
		[ $case = perf:unknown ] || load tasks=1
		sleep 0.3
		start_container
		expect_eq "its capabilities" "$(awk '/^CapEff/ { print $2 }' "/proc/$(pidof cpuclk)/status")" 0000004000000000
		scrape
		expect_match "the method; $(cat said)" "$(cat out)" "^cpuclk_method_info.method=\"${case%:*}\". 1"
		expect_eq "the slow core" "$(figures slowest_cpu) $(figures 'verdict.*"slow"')" '3 1'
		expect_near "its clock" "$(figures slowest_hertz)" 800000000 5000
		expect_range "its loss by ${case#*:}" "$(figures "reason_lost.*${case#*:}")" 0.7 0.8
		expect_range "the pod's seconds" "$(figures 'cgroup_cpu_seconds_total.*pod_uid="0a1b2c3d-')" 1 99
		expect_eq "its log" "$(grep -v serving said)" ''
		kill "$(pidof cpuclk)" && wait $!
	done
}

test_the_daemonset_names_the_setting_that_keeps_it_from_perf() {
	paranoid 3
	start_container
	scrape
	expect_eq "up, and counters" "$(figures '(up|has_counters) ')" '0 1'
	expect_match "its log" "$(cat said)" 'sysctl kernel.perf_event_paranoid=2'
}

test_a_cgroup_s_estimate_is_near_the_truth_and_says_what_it_is() {
	busy_in $POD 1
	sleep 0.1
	cpuclk metrics -i 0.3 --cgroups >out &
	sleep 1.7
	kill $! && wait $!
	seconds=$(figures 'cgroup_cpu_seconds_total.*pod_uid' | awk '{ print $NF - $1 }')
	rise cgroup_aperf_cycles_total '.*pod_uid'
	expect_near "its cycles" "$RISE" "$(awk "BEGIN { printf \"%.0f\", $seconds * 3.1e9 }")" 10000
	expect_eq "the estimated part" "$(figures 'cgroup_aperf_estimated.*pod_uid')" "$(figures 'cgroup_aperf_cycles.*pod_uid')"
}

test_slurm_s_check_drains_an_idle_node_with_a_slow_core() {
	mkdir slurm
	printf '#!/bin/sh\necho idle\n' >slurm/sinfo
	printf '#!/bin/sh\necho "$*" >drained\n' >slurm/scontrol
	chmod +x slurm/*
	load
	PATH=$PWD/slurm:$PATH SLURMD_NODENAME=n1 CPUCLK_COUNT_FILE=count CPUCLK_SLOW_CHECKS=1 taskset 9 /work/slurm-health-check
	expect_match "the reason" "$(cat drained)" '^update NodeName=n1 State=DRAIN Reason=cpuclk: CPU 3 lost [78].% \(unknown\)'
}

# machines: host-counters
test_a_guest_exports_its_steal_and_loads_no_cpu() {
	paranoid 3
	model 0 steal_ns 2000000 steal_every_us 4000
	work 0 busy 0.8 &
	nobody cpuclk metrics -i 0.3 >out 2>/dev/null &
	sleep 0.9
	expect_range "steal" "$(figures 'reason_lost.*steal' | cut -d' ' -f1)" 0.45 0.55
	model 0 steal_every_us 0
	sleep 0.3
	before=$(model 0 mperf)
	sleep 3
	expect_range "reference cycles of 3 s, in millions" $((($(model 0 mperf) - before) / 1000000)) 0 100
}
