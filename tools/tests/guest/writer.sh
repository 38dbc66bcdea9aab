# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# What "cpuclk metrics -o FILE", run by root, gives to those who can read the file.

# machines: command
test_root_writes_the_public_samples_and_no_limits() {
	stay_on_cpu0
	load interval_ms=10000
	work 1 busy 99 &
	# The next public sample is then nine seconds away.
	while [ "$(column aperf 1)" = 0 ]; do sleep 0.5; done
	sleep 0.3
	trace_function cpuclk:refresh_here
	cpuclk metrics -o prom
	expect_eq "samples that it caused" "$(traced_calls)" 0
	expect_no_match "the file" "$(cat prom)" limited
	expect_match "root's standard output" "$(cpuclk metrics)" '^cpuclk_limited_seconds_total\{cpu="1"'
	cpuclk metrics -o prom
	expect_eq "the totals, after root has had new samples" "$(grep _cycles_total prom)" \
		"$(nobody cpuclk metrics | grep _cycles_total)"
}

test_restrict_takes_its_own_option() {
	load
	cpuclk metrics -i 0.1 -o stays --limits 2>said &
	cpuclk metrics -o once
	sleep 0.3
	expect_match "before the reload" "$(cat stays)" '^cpuclk_limited'
	unload
	load restrict=1
	sleep 0.3
	expect_error "a single write" 'restrict=1.*--ignore-restrict' cpuclk metrics -o once --limits
	expect_match "the writer that stays" "$(tail -n 1 said)" 'restrict=1.*--ignore-restrict'
	for file in once stays; do expect_eq $file "$(grep -v '^#' $file | xargs)" 'cpuclk_up 0 cpuclk_has_counters 1'; done
	expect_match "root's standard output" "$(cpuclk metrics)" '^cpuclk_aperf'
	cpuclk metrics -o once --ignore-restrict
	expect_match "with the option" "$(cat once)" '^cpuclk_aperf'
	expect_no_match "with the option" "$(cat once)" limited
}

# changes FILE REGEX: in which seconds of the log a series took a new value.
changes() { awk -v series="$1:$2" '$2 ~ series && $3 != last { print $1; last = $3 }' log | xargs; }

test_limits_and_cgroups_change_every_15_s_at_most() {
	stay_on_cpu0
	mkdir cgroup
	mount -t cgroup2 none cgroup
	trap 'umount cgroup' EXIT
	load tasks=1
	model 1 msr.0x19c 1
	work 1 busy 99 &
	sleep 0.3
	cpuclk metrics -i 0.5 -o often --limits --cgroups=0 &
	cpuclk metrics -i 15 -o shipped --limits --cgroups=0 &
	sleep 0.3
	for second in $(seq 0 4 32); do
		cpuclk metrics -o once --limits --cgroups=0
		grep -E 'cpu="1",limit="thermal"|^cpuclk_(cgroup_)?aperf_cycles_total.(cgroup|cpu="1")' often shipped once |
			sed "s/^/$second /" >>log
		sleep 4
	done
	for file in often shipped once; do
		expect_eq "$file: the limits" "$(changes $file cpuclk_limited)" '0 16 32'
		expect_eq "$file: the cgroups" "$(changes $file cpuclk_cgroup)" '0 16 32'
	done
	for file in often once; do
		expect_eq "$file: the totals" "$(changes $file cpuclk_aperf)" "$(seq 0 4 32 | xargs)"
	done
}
