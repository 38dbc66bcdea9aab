# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# A real Prometheus with the shipped rules, which scrapes the nodes of fleet.c. For the test and the benchmark.
# "fleet" and "prometheus" must be in the PATH, and the rules and dashboards in $SHIPPED.

fetch() { curl -sf --noproxy '*' "$@"; }

# start_fleet NODES CPUS SCRAPE_INTERVAL RULE_INTERVAL: sets $nodes_address and $address, and writes ./planted.
start_fleet() {
	trap 'kill $(jobs -p); wait' EXIT
	fleet "$1" "$2" >port &
	until [[ -s port ]]; do kill -0 $! && sleep 0.05 || return; done
	nodes_address=127.0.0.1:$(<port)
	fetch "http://$nodes_address/planted" | sort >planted
	{
		echo "global: { scrape_interval: $3, evaluation_interval: $4 }"
		echo "rule_files: ['$SHIPPED/cpuclk.rules.yml']"
		printf 'scrape_configs:\n- job_name: cpuclk\n  static_configs:\n'
		seq 0 $(($1 - 1)) | sed "s#.*#  - { targets: ['$nodes_address'], labels: { instance: node&, __metrics_path__: /& } }#"
	} >prometheus.yml
	prometheus --config.file=prometheus.yml --storage.tsdb.path=data --web.listen-address=127.0.0.1:0 2>log &
	until grep -qs 'Server is ready' log; do kill -0 $! && sleep 0.05 || return; done
	address=$(grep 'Listening on' log | grep -o '127\.0\.0\.1:[0-9]*')
}

# ask QUERY [JQ]: by default the value of each series.
ask() { fetch "http://$address/api/v1/query" --data-urlencode "query=$1" | jq -r ".data.result[] | ${2:-.value[1]}"; }

# queries [TITLE]: a line for each query of the panels whose titles start so: "instant" or "range", and the
# query with Grafana's variables filled in, for $NODE or else node0.
queries() {
	jq -r --arg title "${1:-}" '.panels[] | select(.title | startswith($title)) | .targets[] |
		"\(if .instant then "instant" else "range" end) \(.expr)"' "$SHIPPED"/*.dashboard.json |
		sed "s/[$]instance/${NODE:-node0}/g; s/[$]__rate_interval/1m/g"
}

# panel TITLE [JQ]: asks its first query.
panel() { ask "$(queries "$1" | sed -n '1s/^[a-z]* //p')" "${@:2}"; }

# as_grafana instant|range QUERY: prints the number of series and the seconds. A range is six hours in 720 steps.
as_grafana() {
	local now=${EPOCHREALTIME/,/.} how=("http://$address/api/v1/query")

	[[ $1 == instant ]] || how=("${how[0]}_range" -d "start=$((${now%.*} - 21600)).${now#*.}" -d "end=$now" -d step=30)
	fetch "${how[@]}" --data-urlencode "query=$2" -o answer -w '%{time_total}' >seconds
	echo "$(jq '.data.result | length' answer) $(<seconds)"
}

slowest_nodes() { panel 'Slowest nodes' '"\(.metric.instance) \(.metric.reason)"' | sort; }

# Those for which an alert has ever been pending, unless for a scrape that a busy host has made late.
alerting_nodes() { ask 'count by (instance) (count_over_time(ALERTS{alertname!="CpuclkUnreachable"}[1h]))' .metric.instance | sort; }
