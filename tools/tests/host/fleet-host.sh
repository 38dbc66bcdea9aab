# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2317 # Markdown's backquotes; "eventually" calls functions by name
# What "cpuclk metrics" has for a fleet, on made-up machines: packages, verdicts, cgroups and the server.
# machines: host
# packages: curl jq
# shellcheck source=tools/tests/common/fake.sh
. "$TESTS/common/fake.sh"
PATH=$("$TESTS/common/get-prometheus"):$PATH
UID_1=0a1b2c3d-0000-4000-8000-00000000000f
ID_1=$(printf 'ab%062d' 7)

# busy_machine CPUS PACKAGES: all at 3 GHz but CPU 3, which is hot and at 800 MHz. A row of the module grows with the time.
busy_machine() {
	local cpu folder=$FAKE_ROOT/sys/devices/system/cpu

	fake_machine "$1"
	put processor '1 0 1'
	echo "0-$(($1 - 1))" | tee "$folder/present" >"$folder/online"
	for ((cpu = 0; cpu < $1; cpu++)); do
		echo $((cpu * $2 / $1)) >"$folder/cpu$cpu/topology/physical_package_id"
		echo $cpu >"$folder/cpu$cpu/topology/core_id"
		echo uniform >"$FAKE_ROOT/sys/kernel/cpuclk/cpu$cpu/core_type"
		echo "$cpu running {1e9+$EPOCH_NS} {21e8} {$((cpu == 3 ? 8 : 30))e8} {2e9} 1 0 0 0" >&3
		echo "$cpu {1e9} {$((cpu == 3))e9} 0 0 0 0" >&4
		echo "$cpu 2000000 3000000 0 0"
	done 3>rows 4>limits >clocks
	sed '1i cpu base_khz max_khz dips dip_ns' clocks | put proc/cpuclk/clocks
	sed '1i cpu busy_ns thermal_ns prochot_ns power_ns current_ns modulation_ns' limits | put proc/cpuclk/limits.grows
	put proc/cpuclk/stat.grows <rows
	put proc/cpuclk/now.denied ''
}

# series REGEX [FILE]: those lines, without "cpuclk_".
series() { sed -n 's/^cpuclk_//p' "${2:-out}" | grep -E -- "$1" || true; }

value() { series "$@" | awk '{ print $NF }' | xargs; }

test_256_cpus_take_at_most_100_series_and_one_slow_core_shows() {
	for packages in 1 2 4 8; do
		busy_machine 256 $packages
		rm -f out
		cpuclk metrics --by ' Package' --limits -o out
		expect promtool promtool check metrics <out
		expect_range "series with $packages packages" "$(series . | wc -l)" 20 88 # 12 more reasons would still fit
		expect_eq "the slow core" "$(value '^slowest_cpu.package="0"')" 3
		expect_near "its clock" "$(value '^slowest_hertz.package="0"')" 800000000 1000
		expect_eq "the verdict" "$(series '^(verdict.* 1|slow_cpus|reason)' | xargs)" \
			'verdict{verdict=slow} 1 slow_cpus 1 reason_lost_speed_ratio{reason=thermal} 0.733'
	done
}

test_a_package_has_the_sum_of_its_cpus_and_other_members_make_another_series() {
	fake_four
	put proc/cpuclk/now.denied ''
	cpuclk metrics --by package >out
	expect_eq "all four" "$(series ^aperf_cycles)" "$(printf 'aperf_cycles_total{package="%s",core_type="%s"} %s\n' \
		0 performance 9000000000 1 efficiency 3750000000)"
	sed -i 's/^3 running/3 offline/; s/^2 .*/2 stale - - - - - - - -/' root/proc/cpuclk/stat
	cpuclk metrics --by package >out
	expect_eq "one isolated, one offline" "$(series ^aperf_cycles)" \
		"$(printf 'aperf_cycles_total{package="%s",core_type="%s",without_cpus="2-3"} %s\n' 0 performance 9000000000 1 efficiency 750000000)"
	expect_status 2 "'core' is no grouping" cpuclk metrics --by core
}

test_a_guest_without_counters_exports_its_lost_time() {
	fake_machine 4
	rm -r root/sys/{kernel,module}
	put processor '1 1 0'
	put sys/bus/event_source/devices/msr/type 9
	put sys/devices/system/cpu/present 0-3
	put sys/devices/system/cpu/online 0-3
	put proc/stat.grows 'cpu  1 2 3 4 5 6 7 8' 'cpu0 {600} 0 0 0 0 0 0 {400}' cpu{1..3}' 0 0 0 {100} 0 0 0 0'
	expect_status 1 'no clock counters' cpuclk metrics -o out
	expect_eq series "$(series '^(up|has_counters|verdict.* 1$|method|.*_hertz|.*cycles)' | xargs)" 'up 0 has_counters 0 verdict{verdict=slow} 1'
	expect_range steal "$(value 'reason="steal"')" 0.39 0.41
	# Fifteen seconds of accounts, in which a CPU that is 98% idle has waited for a quarter of its few wakes.
	put proc/stat.grows 'cpu  1 2 3 4 5 6 7 8' 'cpu'{0..3}' {22.5} 0 0 {1470} 0 0 0 {7.5}'
	expect_status 1 'no clock counters' cpuclk metrics -o out
	expect_eq "an idle guest" "$(series '^verdict.* 1$')" 'verdict{verdict="unknown"} 1'
}

# cgroup PATH SECONDS: in the kernel's accounts.
cgroup() { put "sys/fs/cgroup$1/cpu.stat" "usage_usec ${2}000000"; }

test_pods_containers_and_jobs_are_named_under_each_driver() {
	local path labels pod=${UID_1//-/_}

	fake_four
	while read -r path labels; do
		put proc/cpuclk/cgroups 'id aperf mperf aperf_estimated mperf_estimated path' '1 9 9 0 0 /' "2 5 5 0 0 $path"
		cpuclk metrics --cgroups >out
		expect_eq "$path" "$(series '^cgroup_aperf_cycles.* 5$' | tr -d \" | grep -oE '(pod_uid|container_id|slurm_job)=[^,}]*' | xargs)" "$labels"
	done <<-EOF
		/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod$pod.slice pod_uid=$UID_1
		/kubepods.slice/kubepods-pod$pod.slice/cri-containerd-$ID_1.scope pod_uid=$UID_1 container_id=$ID_1
		/kubepods.slice/kubepods-pod$pod.slice/crio-$ID_1.scope/container pod_uid=$UID_1 container_id=$ID_1
		/kubepods.slice/kubepods-pod$pod.slice/crio-conmon-$ID_1.scope pod_uid=$UID_1
		/kubepods/besteffort/pod$UID_1/$ID_1 pod_uid=$UID_1 container_id=$ID_1
		/kubepods/pod${UID_1//-/}/crio-$ID_1 pod_uid=${UID_1//-/} container_id=$ID_1
		/system.slice/containerd.service/kubepods-pod$pod.slice:cri-containerd:$ID_1 pod_uid=$UID_1 container_id=$ID_1
		/docker/${ID_1//a/c}/kubepods/pod$UID_1/$ID_1/kubepods/pod${UID_1//a/c} pod_uid=$UID_1 container_id=$ID_1
		/system.slice/docker-$ID_1.scope container_id=$ID_1
		/system.slice/slurmstepd.scope/job_42/step_0/user/task_1 slurm_job=42
		/slurm_node7/uid_1000/job_4200 slurm_job=4200
		/system.slice/slurmstepd.scope/system
		/jenkins/job_7/pod$UID_1/${ID_1}0
	EOF
}

test_the_manuals_queries_join_with_kube_state_metrics() {
	local number=0 query

	while read -r query; do
		cat >query.yml <<-EOF
			rule_files: ['$TOP/tools/packaging/prometheus/cpuclk.rules.yml']
			tests:
			- interval: 1m
			  input_series:
			  - { series: 'cpuclk_cgroup_cpu_seconds_total{cgroup="/p",pod_uid="$UID_1"}', values: 0+120x9 }
			  - { series: 'cpuclk_cgroup_cpu_seconds_total{cgroup="/p/c",pod_uid="$UID_1",container_id="$ID_1"}', values: 0+120x9 }
			  - { series: 'kube_pod_info{uid="$UID_1",namespace="shop",pod="web"}', values: 1x9 }
			  - { series: 'kube_pod_container_info{container_id="containerd://$ID_1",namespace="shop",pod="web",container="app"}', values: 1x9 }
			  promql_expr_test:
			  - { eval_time: 9m, expr: 'sum by (namespace, pod) ($query)', exp_samples: [{ labels: '{namespace="shop",pod="web"}', value: 2 }] }
		EOF
		expect "query $((++number))" promtool test rules query.yml
	done < <(sed -n '/^```promql$/,/^```$/p' "$TOP/docs/fleets.md" | tr -d '\n' | sed 's/```promql//g; s/```/\n/g')
	expect_eq queries $number 2
}

# next: has the writer $! write once more, and copies that write into ./out.
next() {
	((++writes == 1)) || kill -USR1 $!
	eventually "a write" awk -v writes=$writes '/cgroup_cpu_seconds_total.cgroup="other"/ { n++ } END { exit n < writes }' all
	tac all | sed '/^# HELP cpuclk_up/q' | tac >out
}

listed() { series ^cgroup_cpu_seconds | sed 's/.*cgroup="\([^"]*\)".* \([0-9]*\).*/\1=\2/' | sort | xargs; }

test_the_busiest_cgroups_are_listed_and_the_rest_only_grows() {
	fake_four
	cgroup '' 1000 && cgroup /a 500 && cgroup /a/x 400 && cgroup /b 300 && cgroup /b/y 300 && cgroup /c 100
	trap 'kill $!' EXIT
	cpuclk metrics -i 1h --cgroups --max-cgroups 3 >all &
	writes=0
	next
	expect_eq "at first" "$(listed)" '/=1000 /a/x=400 /a=500 other=0'
	cgroup '' 1025 && cgroup /a 510 && cgroup /a/x 410 && cgroup /b 315 && cgroup /b/y 315
	next
	expect_eq "a little more work takes no place" "$(listed)" '/=1025 /a/x=410 /a=510 other=15'
	cgroup '' 1125 && cgroup /c 200
	next
	expect_eq "much more does" "$(listed)" '/=1125 /a=510 /c=200 other=15'
	cgroup '' 1127 && cgroup /d 2
	rm -r root/sys/fs/cgroup/{c,b/y}
	next
	expect_eq "a series ends with its cgroup" "$(listed)" '/=1127 /a=510 /b=315 other=17'
	expect promtool promtool check metrics <out
	expect_eq "all their cycles are estimates" "$(value ^cgroup_aperf_estimated)" "$(value ^cgroup_aperf_cycles)"
	# The machine's mean clock is (9 + 0.75 + 3) / (6 + 1.5 + 3) x 2 GHz.
	expect_near "those of the root" "$(value '^cgroup_aperf_cycles_total.cgroup="/"')" $((127 * 2428571429)) 1
}

test_a_single_write_names_the_members_of_the_rest() {
	fake_four
	cgroup '' 1000 && cgroup /a 500 && cgroup /b 300 && cgroup /b/y 300 && cgroup /c 100
	cpuclk metrics --cgroups --max-cgroups 2 >out
	expect_eq "listed" "$(listed)" '/=1000 /a=500 other=400'
	expect_eq "estimates, which one write cannot add up" "$(series ^cgroup_aperf)" ''
	before=$(series other | cut -d' ' -f1)
	rm -r root/sys/fs/cgroup/c
	cpuclk metrics --cgroups --max-cgroups 2 >out
	expect "a sum that has fallen is another series" [ "$(series other | cut -d' ' -f1)" != "$before" ]
}

test_years_of_cpu_time_keep_their_microseconds() {
	fake_four
	put sys/fs/cgroup/cpu.stat 'usage_usec 4000000000000001'
	cpuclk metrics --cgroups >out
	expect_eq seconds "$(value ^cgroup_cpu_seconds)" 4000000000.000001
}

test_a_job_that_the_module_lists_last_is_ranked_by_its_own_work() {
	fake_four
	put proc/cpuclk/cgroups 'id aperf mperf aperf_estimated mperf_estimated path' '1 900 900 0 0 /' '2 800 800 0 0 /a' \
		'3 9 9 0 0 /a-b' '4 1 1 0 0 /b' '5 700 700 0 0 /a/job' '6 50 50 0 0 /a/small'
	cpuclk metrics --cgroups --max-cgroups 3 >out
	expect_eq series "$(series ^cgroup_aperf_cycles | sed 's/.*cgroup="\([^"]*\)".* /\1=/' | xargs)" '/=900 /a=800 /a/job=700 other=60'
}

test_ten_times_too_many_cgroups() {
	fake_four
	seq 2 5000 | awk '{ print $1, $1, $1, 0, 0, "/job" $1 }' |
		sed -e '1i id aperf mperf aperf_estimated mperf_estimated path' -e '1i 1 12502499 12502499 0 0 /' | put proc/cpuclk/cgroups
	cpuclk metrics --cgroups >out
	expect_eq "series, and the cycles below the root" \
		"$(series ^cgroup_aperf_cycles | awk 'NR > 1 { sum += $NF } END { print NR, sum }')" '501 12502499'
}

# listen OPTION...: sets $port.
listen() {
	trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
	: >said
	cpuclk metrics "$@" 2>said &
	eventually "it listens" grep -q serving said
	port=$(grep -oE ':[0-9]+/' said | tr -d :/)
	eventually "its first write" scrape
}

scrape() { curl -sf --noproxy '*' -m 4 "http://127.0.0.1:$port/metrics" -o out; }

status_of() { curl -s --noproxy '*' -m 4 -o /dev/null -w '%{http_code}' "${@:2}" "http://127.0.0.1:$port$1"; }

test_the_server_shows_only_what_its_options_ask_for() {
	busy_machine 8 2
	cgroup '' 5
	listen --listen ' :0 ' -i 0.2
	expect_match "on loopback" "$(<said)" 'http://127.0.0.1:'
	expect promtool promtool check metrics <out
	expect_eq "without options" "$(series '^(limited|cgroup|reason)' | cut -d' ' -f1)" 'reason_lost_speed_ratio{reason="unknown"}'
	kill $!
	expect "its status" wait $!

	listen --listen '[127.0.0.1]:0' -i 0.2 --limits --cgroups
	guarded=$(series '^(limited|cgroup|reason|lost_speed)') total=$(value '^tsc_cycles_total.cpu="0"')
	expect_match "with them" "$guarded" 'reason="thermal"'
	expect_match "with them" "$guarded" '^cgroup_cpu'
	cgroup '' 6
	has_gone_on() { scrape && [[ $(value '^tsc_cycles_total.cpu="0"') != "$total" ]]; }
	eventually "a later write" has_gone_on
	expect_eq "they are held" "$(series '^(limited|cgroup|reason|lost_speed)')" "$guarded"
	kill $!

	put sys/module/cpuclk/parameters/restrict Y
	listen --listen 0 --limits --cgroups
	expect_eq "under restrict=1" "$(series . | xargs)" 'up 0 has_counters 1'
}

test_a_scrape_reads_no_counter() {
	busy_machine 8 2
	listen --listen :0 -i 1h
	cp out first
	scrape
	expect "the same page" cmp out first
}

test_bad_requests_and_addresses_are_refused() {
	fake_four
	listen --listen :0
	expect_eq statuses "$(status_of /) $(status_of '/metrics?x=1' -I) $(status_of /metrics -X DELETE)" '404 200 501'
	expect_eq "a long header" "$(status_of /metrics -H "X: $(printf %09000d 0)")" 400
	expect_status 1 'cannot listen.*in use' cpuclk metrics --listen ":$port"
	expect_status 2 'has no port' cpuclk metrics --listen 127.0.0.1
	expect_status 2 "port.*'65536'" cpuclk metrics --listen :65536
	expect_status 2 "port.*'http'" cpuclk metrics --listen :http
}

test_slow_and_many_clients_keep_out_neither_a_scrape_nor_a_write() {
	local fd fds=() status=0

	busy_machine 8 2
	listen --listen :0 -i 0.2 -o file
	server=$!
	for _ in {1..300}; do exec {fd}<>"/dev/tcp/127.0.0.1/$port" && fds+=("$fd"); done
	expect "a scrape beside them" scrape
	expect_range "the server's files" "$(find "/proc/$server/fd" -type l | wc -l)" 100 150
	read -rt 2 -u "${fds[0]}" || status=$?
	expect_eq "the oldest has been cut, not left to wait" $status 1
	rm file
	eventually "a write beside them" test -e file
	# A byte now and then would defeat a limit on idle time alone.
	drip() { (trap '' PIPE && printf x >&"$fd") 2>/dev/null && sleep 0.3; }
	eventually "one that drips is cut" not drip
	expect "a scrape after them" scrape
}

# slurm STATE STATUS [CPU_JSON]: one health check, with stand-ins for Slurm and cpuclk. Sets $calls.
slurm() {
	mkdir -p slurm
	echo "echo '$1'" >slurm/sinfo
	echo 'echo "scontrol $*" >>calls' >slurm/scontrol
	echo "echo \"cpuclk \$*\" >>calls; echo '{\"cpus\": [${3:-}]}'; exit $2" >slurm/cpuclk
	sed -i '1i #!/bin/sh' slurm/*
	chmod +x slurm/*
	: >calls
	env -i PATH="$PWD/slurm" SLURMD_NODENAME=n1 CPUCLK_COUNT_FILE=count "$TOP/tools/packaging/slurm-health-check"
	calls=$(<calls)
}

# slow LOSS REASON...: a CPU in why's JSON, with LOSS for each reason.
slow() {
	jq -nc --argjson loss "$1" '$ARGS.positional | { cpu: 5, pace: "slow", lost_percent: (length * $loss), reasons: .,
		findings: map({ reason: ., lost_percent: $loss }) }' --args "${@:2}"
}

test_slurm_loads_only_an_idle_node() {
	for state in idle:1 mixed:0 allocated:0 completing:0 'idle*:0' drained:0 :0; do
		slurm "${state%:*}" 0
		expect_eq "in the state '${state%:*}'" "$(grep -c -- --load <<<"$calls")" "${state#*:}"
	done
}

test_slurm_drains_only_a_machine_that_stays_slow() {
	checks() { for _ in $(seq "$1"); do slurm "${@:2}" && grep scontrol calls; done || true; }
	expect_eq "unknown" "$(checks 4 idle 4)" ''
	expect_eq "a quota" "$(checks 4 mixed 3 "$(slow 50 quota)")" ''
	expect_eq "crowding and a little heat" "$(checks 4 mixed 3 "$(slow 8 crowded quota thermal)")" ''
	expect_eq "a job's own low clock" "$(checks 4 allocated 3 "$(slow 30 governor capped)")" ''
	expect_eq "turbo that is off" "$(checks 4 idle 3 "$(slow 30 turbo_off)")" ''
	expect_eq "twice" "$(checks 2 mixed 3 "$(slow 40 thermal)")" ''
	expect_eq "twice more, after a healthy check" "$(checks 1 idle 0 && checks 2 idle 3 "$(slow 40 thermal)")" ''
	expect_eq "the third time" "$(checks 1 mixed 3 "$(slow 20 thermal quota)")" \
		'scontrol update NodeName=n1 State=DRAIN Reason=cpuclk: CPU 5 lost 20% (thermal) in 3 checks in a row'
	expect_eq "a node that someone has drained" "$(checks 4 draining 3 "$(slow 40 thermal)")" ''
}

test_an_upgraded_writer_keeps_its_series() {
	units() { "$TOP/tools/packaging/units" install "$PWD/prefix" && sed -n 's/^Environment=BY=//p' prefix/lib/systemd/system/* | xargs; }
	expect_eq "a new install" "$(units)" 'package package'
	expect_eq "its upgrade" "$(units)" 'package package'
	sed -i /BY/d prefix/lib/systemd/system/*
	expect_eq "an upgrade from 0.2" "$(units)" 'cpu cpu'
	expect_eq "the one after it" "$(units)" 'cpu cpu'
}
