# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The rules and the dashboards' queries on a real Prometheus, with a small made-up fleet.
# machines: host
# packages: curl jq
# shellcheck source=tools/tests/common/fake.sh
. "$TESTS/common/fake.sh"
# shellcheck source=tools/tests/common/fleet.sh
. "$TESTS/common/fleet.sh"
PATH=$("$TESTS/common/get-prometheus"):$TOP/build:$PATH
SHIPPED=$TOP/tools/packaging/prometheus

has_figures() { [[ $(as_grafana "$@") != '0 '* ]]; }

test_the_dashboard_finds_the_ten_slow_nodes_of_a_fleet() {
	local kind query

	start_fleet 100 16 1s 1s
	eventually "five scrapes of each" has_figures instant 'count(count_over_time(cpuclk_up[1m]) >= 5) == 100'
	expect_eq "the slowest nodes and their causes" "$(slowest_nodes)" "$(<planted)"
	expect_eq "nodes that alert" "$(alerting_nodes)" "$(cut -d' ' -f1 planted)"
	expect_eq "rules that fail" "$(fetch "http://$address/api/v1/rules" | jq -r '.data.groups[].rules[].lastError // empty')" ''
	expect_range "queries" "$(queries | wc -l)" 20 100
	while read -r kind query; do eventually "$query" has_figures "$kind" "$query"; done < <(queries)

	eventually "the slow core" has_figures instant "$(queries 'Number of the slowest' | cut -d' ' -f2-) == 9"
	expect_near "its clock" "$(ask 'min(last_over_time(cpu:cpuclk_busy_hertz:rate5m[1m]))')" 800000000 10
	expect_near "the busy share by package" "$(ask 'last_over_time(instance:cpuclk_busy:ratio_rate5m{instance="node10"}[1m])')" 1 10
	expect_near "the stolen share" "$(NODE=node60 panel 'Lost speed')" 0.3 10
	expect_eq "whose work is on one" "$(panel 'Whose work' 'select(.metric.instance == "node10") | .metric.pod_uid' | sort | xargs)" \
		"$(echo 0000000a-0000-4000-8000-00000000000{0..4})"
	expect_eq "its model" "$(panel 'Slowest nodes' .metric.model | cut -c1-7 | uniq)" Made-up
}

test_a_link_leads_from_the_fleet_to_a_node() {
	expect_match "the link" "$(jq -r '.panels[0] | .. | .url? // empty' "$SHIPPED/cpuclk.dashboard.json")" \
		"^/d/$(jq -r '"\(.uid)[?]var-\(.templating.list[1].name)"' "$SHIPPED/cpuclk-node.dashboard.json")="
}

test_each_alert_says_what_to_do() {
	expect_eq "descriptions that name a command" "$(grep -cE '(description: |}})(Run|Read) .*"(sudo )?(cpuclk|journalctl) ' "$SHIPPED/cpuclk.rules.yml")" \
		"$(grep -c '^ *- alert:' "$SHIPPED/cpuclk.rules.yml")"
}

test_a_node_of_256_cpus_has_at_most_100_series() {
	trap 'kill $(jobs -p)' EXIT
	fleet 10 256 >port &
	eventually listening test -s port
	for node in {1..9}; do
		fetch "http://127.0.0.1:$(<port)/$node" >out
		expect promtool promtool check metrics <out
		expect_range "node $node, without its cgroups" "$(grep -vc '^#\|^cpuclk_cgroup' out)" 10 100
	done
}
