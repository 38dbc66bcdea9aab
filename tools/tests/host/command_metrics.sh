# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# cpuclk metrics on made-up machines, with the real promtool and node_exporter.
# machines: host
# packages: curl
# shellcheck source=tools/tests/common/fake.sh
. "$TESTS/common/fake.sh"
# shellcheck source=tools/tests/common/recipes.sh
. "$TESTS/common/recipes.sh"
PATH=$("$TESTS/common/get-prometheus"):$PATH

# One second into a load with every state.
fake_states() {
	fake_machine 4
	printf '%s\n' 'running 50 3000 2 10' 'stale 0 1000' unsupported 'dozing 0 800' | fake_load 1
	mv root/proc/cpuclk/now.{2,1}
}

test_promtool_accepts_the_metrics() {
	fake_states
	cpuclk metrics >out
	expect promtool promtool check metrics <out
	expect_eq "CPU 0" "$(grep -E 'cpu="0"|^cpuclk_[a-z]*_hertz' out)" "$(cat <<-EOF
		cpuclk_aperf_cycles_total{cpu="0"} 1500000000
		cpuclk_mperf_cycles_total{cpu="0"} 1000000000
		cpuclk_tsc_cycles_total{cpu="0"} 2100000000
		cpuclk_aperf_estimated_cycles_total{cpu="0"} 150000000
		cpuclk_mperf_estimated_cycles_total{cpu="0"} 100000000
		cpuclk_resets_total{cpu="0"} 2
		cpuclk_sample_age_seconds{cpu="0"} 0.000000
		cpuclk_state{cpu="0",state="running"} 1
		cpuclk_state{cpu="0",state="idle"} 0
		cpuclk_state{cpu="0",state="stale"} 0
		cpuclk_state{cpu="0",state="offline"} 0
		cpuclk_state{cpu="0",state="unsupported"} 0
		cpuclk_mperf_hertz 2000000000
		cpuclk_tsc_hertz 2100000000
		cpuclk_cpu_info{cpu="0",core="0",package="0",node="0",type="performance"} 1
	EOF
	)"
	expect_no_match "counts of an unsupported CPU" "$(<out)" '\{cpu="2"\}'
	expect_match "a newer module's state" "$(<out)" 'cpu="3",state="dozing"\} 1'
}

test_the_file_is_replaced_whole_or_not_at_all() {
	fake_states
	mkdir folder
	echo old >folder/cpuclk.prom
	exec 3<folder/cpuclk.prom
	(umask 077 && cpuclk metrics -o folder/cpuclk.prom)
	expect_eq "a reader of the old file" "$(cat <&3)" old
	expect_eq mode "$(stat -c %a folder/cpuclk.prom)" 644
	expect "the new file" cmp folder/cpuclk.prom <(cpuclk metrics)

	echo old >folder/cpuclk.prom
	expect_status 1 'cannot write.*too large' bash -c "ulimit -f 1; exec cpuclk metrics -o folder/cpuclk.prom"
	expect_status 1 "cannot write 'none/x'.*folder must exist" cpuclk metrics -o none/x
	mkfifo pipe
	expect_status 2 'not a plain file' cpuclk metrics -o pipe
	expect_eq "after the failures" "$(ls folder) $(<folder/cpuclk.prom)" 'cpuclk.prom old'
}

test_without_the_module_the_file_says_so() {
	fake_states
	cpuclk metrics -o out
	expect_match "with it" "$(<out)" '^cpuclk_up 1$'
	rm -r root/proc
	expect_status 1 'the module' cpuclk metrics -o out
	expect_eq "without it" "$(grep -v '^#' out)" 'cpuclk_up 0'
	expect promtool promtool check metrics <out
}

test_where_each_cpu_is_and_what_slowed_it() {
	fake_states
	put sys/devices/system/node/online 0,2
	put sys/devices/system/cpu/cpu1/node2 ''
	put sys/devices/system/cpu/cpu1/topology/die_id 3
	put proc/cpuclk/clocks 'cpu base_khz max_khz dips dip_ns' '0 - - - -' '1 2700000 - 2 9000000000000001'
	put proc/cpuclk/limits 'cpu busy_ns thermal_ns prochot_ns power_ns current_ns modulation_ns' \
		'0 - - - - - -' '1 9 1 2 3 4 1500000000'
	cpuclk metrics >out
	expect promtool promtool check metrics <out
	expect_eq series "$(grep -E '^cpuclk_(base|dip|limited|cpu_info.cpu="1")' out)" "$(cat <<-EOF
		cpuclk_cpu_info{cpu="1",core="0",die="3",package="1",node="2",type="efficiency"} 1
		cpuclk_base_hertz{cpu="1"} 2700000000
		cpuclk_dips_total{cpu="1"} 2
		cpuclk_dip_seconds_total{cpu="1"} 9000000.000000001
		cpuclk_limited_seconds_total{cpu="1",limit="thermal"} 0.000000001
		cpuclk_limited_seconds_total{cpu="1",limit="prochot"} 0.000000002
		cpuclk_limited_seconds_total{cpu="1",limit="power"} 0.000000003
		cpuclk_limited_seconds_total{cpu="1",limit="current"} 0.000000004
		cpuclk_limited_seconds_total{cpu="1",limit="modulation"} 1.500000000
	EOF
	)"
	put proc/cpuclk/limits.denied ''
	expect_no_match "for an ordinary user" "$(cpuclk metrics)" limited
}

test_cgroups_keep_their_paths_as_text() {
	fake_states
	put proc/cpuclk/cgroups 'id aperf mperf aperf_estimated mperf_estimated path' '1 90 80 0 0 /' \
		'2 9 8 0 0 /a"b\x5cxff\x20caf\xc3\xa9' '3 7 6 0 0 /a"b\xff' '4 5 4 0 0 /a"b\xff/\x1b[2J' '5 1 1 0 0 -' \
		'- 3 2 0 0 overflow'
	cpuclk metrics --cgroups >out
	expect promtool promtool check metrics <out
	expect_eq series "$(sed -n 's/^cpuclk_cgroup_aperf_cycles_total//p' out)" "$(cat <<-'EOF'
		{cgroup="/"} 90
		{cgroup="/a\"b\\xff café"} 9
		{cgroup="escaped:/a\"b\\xff"} 7
		{cgroup="escaped:/a\"b\\xff/\\x1b[2J"} 5
		{cgroup="overflow"} 3
	EOF
	)"
	for depth in '0:80 2' '1:80 8 6 2'; do
		expect_eq "at depth ${depth%:*}" "$(cpuclk metrics --cgroups="${depth%:*}" |
			awk '/^cpuclk_cgroup_mperf/ { print $NF }' | xargs)" "${depth#*:}"
	done
	expect_no_match "unless asked for" "$(cpuclk metrics)" cgroup
	expect_status 2 "'-1' is not a whole number" cpuclk metrics --cgroups=-1
	put proc/cpuclk/cgroups.denied ''
	expect_status 1 'use sudo' cpuclk metrics --cgroups -o out
	expect_match "the other metrics" "$(<out)" '^cpuclk_up 1$'
}

test_a_writer_that_stays_outlives_every_fault() {
	fake_states
	expect_status 1 'cannot write' cpuclk metrics -i 1 -o none/out
	mv root/proc gone
	mkdir folder
	cpuclk metrics -i 20ms -o folder/out 2>said &
	pid=$!
	trap 'kill $pid 2>/dev/null || true' EXIT
	eventually "without the module" grep -qs '^cpuclk_up 0' folder/out
	mv gone root/proc
	eventually "with it" grep -q '^cpuclk_up 1' folder/out
	mv folder away
	eventually "without its folder" grep -q 'cannot write' said
	mkdir folder
	eventually "with it" grep -qs '^cpuclk_up 1' folder/out
	kill -TERM $pid
	expect "status after SIGTERM" wait $pid
	expect_eq "what is left" "$(ls folder)" out
	expect_eq "lines of $(<said)" "$(uniq -d said)" ''
}

test_node_exporter_serves_what_the_service_writes() {
	fake_states
	mkdir folder
	FOLDER=folder sh -c "$(sed -n 's|^ExecStart="@BINDIR@/cpuclk"|cpuclk|p' "$TOP"/tools/packaging/systemd/cpuclk-metrics.service.in)"
	prometheus-node-exporter --web.listen-address=127.0.0.1:0 --collector.disable-defaults \
		--collector.textfile --collector.textfile.directory=folder 2>log &
	trap 'kill $!' EXIT
	eventually listening grep -q 'Listening on' log
	curl -sf --noproxy '*' "http://$(grep 'Listening on' log | grep -o '127\.0\.0\.1:[0-9]*')/metrics" >served
	expect_match "no error" "$(<served)" '^node_textfile_scrape_error 0'
	expect_match "a counter" "$(<served)" '^cpuclk_aperf_cycles_total\{cpu="0"\} 1.5e\+09'
	expect_match "what the alert watches" "$(<served)" '^node_textfile_mtime_seconds\{file="(.*/)?cpuclk.prom"'
	expect_eq series "$(grep -c ^cpuclk_ served)" "$(grep -c ^cpuclk_ folder/cpuclk.prom)"
}

test_rules() {
	expect "the rules' tests" promtool test rules "$TOP/tools/packaging/prometheus/cpuclk.test.yml"
}

# expect_query HEADING LABELS VALUE: on five minutes of two CPUs at 2.1 GHz TSC and 2 GHz MPERF:
# one half busy at 3 GHz and reset once a minute, the other fully busy at 1 GHz.
expect_query() {
	local series

	{
		printf 'rule_files: [%s]\ntests:\n- interval: 1m\n  input_series:\n' \
			"$TOP/tools/packaging/prometheus/cpuclk.rules.yml"
		for series in 'tsc_hertz 2.1e9' 'mperf_hertz 2e9' 'sample_age_seconds{cpu="'{0,1}'"} 0' \
			'aperf_cycles_total{cpu="'{'0"} 0+90e9','1"} 0+60e9'} 'tsc_cycles_total{cpu="'{0,1}'"} 0+126e9' \
			'mperf_cycles_total{cpu="'{'0"} 0+60e9','1"} 0+120e9'} 'resets_total{cpu="'{'0"} 0+1','1"} 0'}; do
			printf "  - { series: 'cpuclk_%s', values: %sx60 }\n" "${series% *}" "${series#* }"
		done
		printf "  promql_expr_test:\n  - eval_time: 60m\n    expr: 'round(%s)'\n" \
			"$(recipe "$TOP/docs/recipes.md" "$1" | tr '\n' ' ')"
		printf "    exp_samples: [{ labels: '%s', value: %s }]\n" "$2" "$3"
	} >query.yml
	expect "$1" promtool test rules query.yml
}

test_prometheus_recipes() {
	# (90 + 60) / (60 + 120) x 2000
	expect_query "A machine's busy clock, in MHz" '{}' 1667
	expect_query 'The slowest busy CPU' '{cpu="1"}' 1000
	expect_query 'Resets in the last hour' '{}' 60
	expect_all_recipes_ran "$TOP/docs/recipes.md" promql
}
