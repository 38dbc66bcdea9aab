# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# title: Prometheus on this processor: 2,000 made-up nodes of 256 CPUs, scraped every 15 s for 6 minutes
# where: host
# packages: curl jq
SHIPPED=$PWD
# shellcheck source=tools/tests/common/fleet.sh
. ./common/fleet.sh

start_fleet 2000 256 15s 1m
sleep 380
echo "Prometheus holds $(ask 'sum(scrape_samples_scraped)') series of $(ask 'sum(up)') nodes, in $(($(ps -o rss= -p $!) / 1024)) MB." \
	"$(ask 'count({__name__=~"cpuclk_cgroup_.*"})') of them are the cgroups'."
target "series of a node without its cgroups" "$(fetch "http://$nodes_address/200" | grep -vc '^#\|^cpuclk_cgroup')" 100
target "planted nodes that are not in the top 10 with their cause" "$(slowest_nodes | comm -13 - planted | wc -l)" 0
target "healthy nodes with an alert, even a pending one" "$(alerting_nodes | comm -23 - <(cut -d' ' -f1 planted) | wc -l)" 0
target "planted nodes without one" "$(alerting_nodes | comm -13 - <(cut -d' ' -f1 planted) | wc -l)" 0
queries | while read -r kind query; do as_grafana "$kind" "$query"; done >panels
target "queries without an answer, of $(queries | wc -l)" "$(($(queries | wc -l) - $(grep -c '^[1-9]' panels)))" 0
target "seconds for the slowest query" "$(cut -d' ' -f2 panels | sort -n | tail -n 1)" 5
target "seconds for all the rules" "$(fetch "http://$address/api/v1/rules" | jq '[.data.groups[].evaluationTime] | add')" 30
