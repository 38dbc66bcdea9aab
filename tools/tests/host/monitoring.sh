# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The dashboard's queries on a real Prometheus.
# machines: host
# packages: curl jq
# shellcheck source=tools/tests/common/fake.sh
. "$TESTS/common/fake.sh"
PATH=$("$TESTS/common/get-prometheus"):$PATH
SHIPPED=$TOP/tools/packaging/prometheus

# serve NAME COMMAND...: starts a server on a free port of the loopback, and sets $address.
serve() {
	"${@:2}" --web.listen-address=127.0.0.1:0 2>"$1.log" &
	eventually "$1 listens" grep -q 'Listening on' "$1.log"
	address=$(grep 'Listening on' "$1.log" | grep -o '127\.0\.0\.1:[0-9]*')
}

# A made-up second of a machine in trouble: CPU 0 is hot and in a dip, and CPU 1's counters are reset.
# CPU 4 is isolated, so nothing is known of it.
write_second() {
	local cpu mhz=(800 3000 3000 3000) ns=$(($1 * 1000000000))

	for cpu in 0 1 2 3; do
		echo "$cpu running $((EPOCH_NS + ns)) $((ns * 21 / 10)) $((ns * mhz[cpu] / 1000)) $((ns * 2))" \
			"${mhz[cpu]}000 $((cpu == 1 ? $1 : 0)) $((cpu == 1 ? ns * 49 / 100 : 0)) 0"
	done | sed -e '1i cpu state time_ns tsc aperf mperf freq_khz resets aperf_estimated mperf_estimated' \
		-e '$a 4 stale - - - - - - - -' | put proc/cpuclk/stat
	put proc/cpuclk/clocks 'cpu base_khz max_khz dips dip_ns' "0 2000000 3000000 $1 $ns" {1..3}' 2000000 3000000 0 0' \
		'4 2000000 3000000 - -'
	put proc/cpuclk/limits 'cpu busy_ns thermal_ns prochot_ns power_ns current_ns modulation_ns' \
		"0 $ns $ns 0 0 0 0" {1..3}" $ns 0 0 0 0 0" '4 - - - - - -'
	# By a new file, since made-up seconds pass too fast for the limits to be read again.
	cpuclk metrics --limits -o next
	mv next folder/cpuclk.prom
}

ask() { curl -sf --noproxy '*' "http://$address/api/v1/$1" -G --data-urlencode "$2"; }

# figures QUERY: its values, with Grafana's variables filled in as Grafana would.
figures() {
	local query=${1//\$instance/.*}

	query=${query//\$__rate_interval/5m}
	ask query "query=${query//\$__range/5m}" | jq -r '.data.result[].value[1]'
}

# advance QUERY: lets the made-up machine run on, until QUERY has a number.
advance() {
	write_second $((++second))
	matches "$(figures "$1")" '^[0-9]'
}

queries() { jq -r --arg title "${1:-}" '.panels[] | select(.title | startswith($title)) | .targets[].expr' "$SHIPPED"/*.json; }

test_each_query_of_the_dashboard_has_data() {
	local query

	trap 'kill $(jobs -p); wait' EXIT
	fake_machine 4
	mkdir -p folder root/proc/cpuclk
	write_second $((second = 1))
	serve exporter prometheus-node-exporter --collector.disable-defaults \
		--collector.textfile --collector.textfile.directory=folder
	cat >prometheus.yml <<-EOF
		global: { scrape_interval: 1s, evaluation_interval: 1s }
		rule_files: ['$SHIPPED/cpuclk.rules.yml']
		scrape_configs: [{ job_name: node, static_configs: [{ targets: ['$address'] }] }]
	EOF
	serve prometheus prometheus --config.file=prometheus.yml --storage.tsdb.path=data

	eventually "an alert for the resets" advance "($(queries Alerts)) > 0"
	expect_range "queries" "$(queries | wc -l)" 10 100
	while read -r query; do eventually "$query" advance "$query"; done < <(queries)
	expect_eq "the list of machines" "$(jq -r '.templating.list[1].query' "$SHIPPED"/*.json)" 'label_values(cpuclk_up, instance)'
	expect_eq "machines" "$(ask label/instance/values 'match[]=cpuclk_up' | jq '.data | length')" 1

	# Ratios of two counters do not depend on how fast the made-up seconds passed.
	expect_near "the slowest CPU" "$(figures "$(queries 'Slowest busy CPU')")" 800000000 10
	expect_near "the machine" "$(figures "$(queries 'Busy clock of each machine' | head -n 1)")" 2450000000 10
	expect_near "the first package" "$(figures "$(queries 'Busy clock of each package')" | sort -n | head -n 1)" 1900000000 10
	expect_near "the busy share" "$(figures "$(queries 'Busy share')")" 1 10
	expect_near "the estimated share" "$(figures "$(queries Estimated)")" 0.05 10
}
