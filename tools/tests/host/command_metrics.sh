# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# cpuclk metrics on made-up machines, with the real promtool and node_exporter.
# machines: host
# packages: curl
# shellcheck source=tools/tests/common/fake.sh
. "$TESTS/common/fake.sh"
PATH=$("$TESTS/common/get-prometheus"):$PATH

# One second into a load with every state.
fake_states() {
	fake_machine 4
	printf '%s\n' 'running 50 3000 2 10' 'stale 0 1000' unsupported 'dozing 0 800' | fake_load 1
	mv root/proc/cpuclk/now.{2,1}
}

# fake_guarded SECONDS: what takes privilege, with that much under the thermal limit and in the root cgroup.
fake_guarded() {
	put proc/cpuclk/limits 'cpu busy_ns thermal_ns prochot_ns power_ns current_ns modulation_ns' "0 9 ${1}000000000 0 0 0 0"
	put proc/cpuclk/cgroups 'id aperf mperf aperf_estimated mperf_estimated path' "1 $1 80 0 0 /"
}

# guarded FILE: those two figures.
guarded() { awk '/limit="thermal"|^cpuclk_cgroup_aperf_cycles/ { print $2 + 0 }' "$1" | xargs; }

test_promtool_accepts_the_metrics() {
	fake_states
	cpuclk metrics >out
	expect promtool promtool check metrics <out
	expect_eq "CPU 0" "$(grep -E 'cpu="0"|^cpuclk_([a-z]*_hertz|method)' out)" "$(cat <<-EOF
		cpuclk_mperf_hertz 2000000000
		cpuclk_tsc_hertz 2100000000
		cpuclk_method_info{method="module"} 1
		cpuclk_aperf_cycles_total{cpu="0"} 1500000000
		cpuclk_mperf_cycles_total{cpu="0"} 1000000000
		cpuclk_tsc_cycles_total{cpu="0"} 2100000000
		cpuclk_aperf_estimated_cycles_total{cpu="0"} 150000000
		cpuclk_mperf_estimated_cycles_total{cpu="0"} 100000000
		cpuclk_resets_total{cpu="0"} 2
		cpuclk_sample_age_seconds{cpu="0"} 0.000000
		cpuclk_lost_interval_seconds_total{cpu="0"} 0.000000000
		cpuclk_state{cpu="0",state="offline"} 0
		cpuclk_state{cpu="0",state="running"} 1
		cpuclk_state{cpu="0",state="idle"} 0
		cpuclk_state{cpu="0",state="stale"} 0
		cpuclk_state{cpu="0",state="unsupported"} 0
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
	cpuclk metrics -o folder/cpuclk.prom
	expect_eq "a reader of the old file" "$(cat <&3)" old
	expect "the new file" cmp folder/cpuclk.prom <(cpuclk metrics)

	echo old >folder/cpuclk.prom
	# The limit must leave room for the made-up map, which is a file too.
	put proc/cpuclk/cgroups 'id aperf mperf aperf_estimated mperf_estimated path' "1 9 9 0 0 /$(printf %0100000d 0)"
	expect_status 1 'cannot write.*too large' bash -c "ulimit -f 256; exec cpuclk metrics --cgroups -o folder/cpuclk.prom"
	expect_status 1 "cannot write 'none/x'.*folder must exist" cpuclk metrics -o none/x
	mkfifo pipe
	expect_status 2 'not a plain file' cpuclk metrics -o pipe
	expect_eq "after the failures" "$(ls folder) $(<folder/cpuclk.prom)" 'cpuclk.prom old'
}

test_every_output_file_respects_the_umask() {
	fake_four
	for modes in '077 600 600' '027 640 640' '022 644 644' '000 644 666'; do
		read -r mask writer others <<<"$modes"
		(
			umask "$mask"
			cpuclk metrics -o prom
			cpuclk stat -i 1ms -n 1 -o "stat.$mask"
			cpuclk turbostat -q -i 0.001 -n 1 -o "turbostat.$mask"
			env -u FAKE_ROOT cpuclk run -o "run.$mask" true
		)
		expect_eq "under umask $mask" "$(stat -c %a prom ./*."$mask" | xargs)" "$writer $others $others $others"
	done
}

test_the_file_has_the_public_samples_and_what_its_options_ask_for() {
	fake_four
	fake_guarded 1
	# New samples, which have other totals, are for privileged readers.
	put proc/cpuclk/now.denied ''
	for case in : --limits:1 --cgroups:1 '--limits --cgroups:1 1'; do
		# shellcheck disable=SC2086 # one option to a word
		cpuclk metrics -o out ${case%:*}
		expect_eq "with '${case%:*}'" "$(guarded out)" "${case#*:}"
		expect promtool promtool check metrics <out
	done
	put proc/cpuclk/limits.denied ''
	expect_status 1 'limits is for privileged readers' cpuclk metrics -o other --limits
	expect_match "the other metrics" "$(<other)" '^cpuclk_aperf_cycles_total\{cpu="0"\} 9000000000$'
}

test_guarded_series_are_taken_over_only_from_a_fresh_file_of_ones_own() {
	write() { fake_guarded "$1" && cpuclk metrics -o out --limits "${2:---cgroups}" && guarded out; }
	fake_four
	expect_eq "at first" "$(write 1)" '1 1'
	expect_eq "at once again" "$(write 2)" '1 1'
	expect_eq "with another depth" "$(write 3 --cgroups=1)" '1 3'
	sed -i 's/ read at .*/ read at 9000000000000000000/' out
	expect_eq "from a boot that lasted longer" "$(write 4 --cgroups=1)" '4 4'
	rm out
	fake_guarded 5
	put proc/cpuclk/cgroups.denied ''
	for _ in 1 2; do expect_status 1 'use sudo' cpuclk metrics -o out --limits --cgroups; done
	rm root/proc/cpuclk/cgroups.denied
	expect_eq "a failure is not held" "$(write 6)" '5 6'
	chown nobody out 2>/dev/null || return 0
	expect_eq "from another user's file" "$(write 7)" '7 7'
}

test_an_isolated_cpu_has_a_state_and_no_count() {
	fake_four
	sed -i 's/^1 .*/1 stale - - - - - - - -/' root/proc/cpuclk/stat
	put proc/cpuclk/clocks 'cpu base_khz max_khz dips dip_ns' '1 2700000 - - -'
	put proc/cpuclk/limits 'cpu busy_ns thermal_ns prochot_ns power_ns current_ns modulation_ns' '1 - - - - - -'
	cpuclk metrics -o out --limits
	expect_eq "its series" "$(grep 'cpu="1"' out | cut -d'{' -f1 | uniq | xargs)" \
		'cpuclk_state cpuclk_cpu_info cpuclk_base_hertz'
}

test_without_the_module_the_file_says_so() {
	fake_states
	cpuclk metrics -o out
	expect_match "with it" "$(<out)" '^cpuclk_up 1$'
	rm -r root/proc
	put sys/bus/event_source/devices/msr/type 9
	expect_status 1 'the module' cpuclk metrics -o out
	expect_eq "without it" "$(grep -v '^#' out | xargs)" 'cpuclk_up 0 cpuclk_has_counters 0'
	expect promtool promtool check metrics <out
}

test_sles_is_named_where_it_refuses_the_module() {
	put sys/bus/event_source/devices/msr/events/aperf event=0x01
	put sys/module/module/parameters/sig_enforce Y
	put "lib/modules/$(uname -r)/modules.dep" updates/dkms/cpuclk.ko.zst:
	put lib/modprobe.d/10-unsupported-modules.conf '# A comment.' 'allow_unsupported_modules 0'
	expect_status 1 'SUSE.*allow_unsupported_modules 1' cpuclk metrics -o out
	put etc/modprobe.d/10-unsupported-modules.conf '#allow_unsupported_modules 0' 'allow_unsupported_modules 1'
	expect_status 1 'only signed' cpuclk metrics -o out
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
		cpuclk_dips_total{cpu="1"} 2
		cpuclk_dip_seconds_total{cpu="1"} 9000000.000000001
		cpuclk_cpu_info{cpu="1",core="0",die="3",package="1",node="2",type="efficiency"} 1
		cpuclk_base_hertz{cpu="1"} 2700000000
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
			awk '/^cpuclk_cgroup_mperf_cycles/ { print $NF }' | xargs)" "${depth#*:}"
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

# start_unit NAME: its command, with its environment and umask, into ./folder.
start_unit() {
	sh -c "$(sed -n 's/^Environment=FOLDER=.*/FOLDER=folder/p; t; s/^Environment=//p; s/^UMask=/umask /p' \
		"$TOP/tools/packaging/systemd/$1.service.in")
		exec $(sed -n 's|^ExecStart="@BINDIR@/cpuclk"|cpuclk|p' "$TOP/tools/packaging/systemd/$1.service.in")" &
}

test_node_exporter_serves_what_the_service_writes() {
	fake_states
	fake_guarded 2
	mkdir folder
	umask 077
	start_unit cpuclk-metrics
	wait $!
	expect_eq "the timer's file" "$(stat -c %a folder/cpuclk.prom) $(guarded folder/cpuclk.prom)" '644 '
	rm folder/cpuclk.prom
	trap 'kill $(jobs -p)' EXIT
	start_unit cpuclk-writer
	eventually "the writer's file" test -e folder/cpuclk.prom
	expect_eq "the writer's file" "$(stat -c %a folder/cpuclk.prom) $(guarded folder/cpuclk.prom)" '644 2'
	prometheus-node-exporter --web.listen-address=127.0.0.1:0 --collector.disable-defaults \
		--collector.textfile --collector.textfile.directory=folder 2>log &
	eventually listening grep -q 'Listening on' log
	curl -sf --noproxy '*' "http://$(grep 'Listening on' log | grep -o '127\.0\.0\.1:[0-9]*')/metrics" >served
	expect_match "no error" "$(<served)" '^node_textfile_scrape_error 0'
	expect_match "a counter" "$(<served)" '^cpuclk_aperf_cycles_total\{core_type="performance",package="0",without_cpus="1-2"\} 1.5e\+09'
	expect_match "what the alert watches" "$(<served)" '^node_textfile_mtime_seconds\{file="(.*/)?cpuclk.prom"'
	expect_eq series "$(grep -c ^cpuclk_ served)" "$(grep -c ^cpuclk_ folder/cpuclk.prom)"
}

test_rules() {
	expect "the rules' tests" promtool test rules "$TOP/tools/packaging/prometheus/cpuclk.test.yml"
}
