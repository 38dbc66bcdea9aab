# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# title: cpuclk_bench() on this processor
# where: host
# packages: g++ jq libb2-dev libbenchmark-dev libxxhash-dev libzstd-dev
export TRIALS=${TRIALS:-20}
g++ -O2 -I. functions.cpp libcpuclk.a -lbenchmark -lb2 -lxxhash -lzstd -o functions

# table FILE HEADING...
table() { awk '{ for (i = 1; i <= NF; i++) printf "%14s", $i; print "" }' <(echo "${@:2}") "$1"; }
# sum FILE COLUMN
sum() { awk -v column="$2" '{ sum += $column } END { print sum }' "$1"; }

echo "Chains of additions, $TRIALS times each. Wrong is off by over 2 cycles and 2%."
./functions chains >all
table all additions median wrong flagged
tail -n +3 all >long
target -c "the share of wrong chains of 20 to 1,000" "$(sum long 3)" / $((5 * TRIALS)) 0.05
target "empty calls that were not flagged" $((TRIALS - $(awk '$1 == 0 { print $4 }' all))) 0

echo "Of 50 pairs of measurements, those whose intervals do not overlap."
./functions coverage >apart
table apart function cycles_mean +-percent means medians
while read -r name _ _ means _; do target -c "pairs of $name that do not overlap" "$means" 5; done <apart

echo "cpuclk_bench_pair(), $TRIALS times on 2% more work and $TRIALS times on the same."
./functions pairs >ratios
table ratios function ratio found false_alarms most_seconds
target -c "the share of missed differences" $((3 * TRIALS - $(sum ratios 3))) / $((3 * TRIALS)) 0.1
target -c "the share of false alarms" "$(sum ratios 4)" / $((3 * TRIALS)) 0.1
target "the longest pair, in seconds" "$(awk '{ print $5 }' ratios | sort -g | tail -n 1)" 1

# Whether Google Benchmark's two means, of five repeats in a second, differ by Student's t.
peer() {
	./functions peer --benchmark_min_time=0.07 --benchmark_repetitions=5 --benchmark_enable_random_interleaving=true \
		--benchmark_format=json 2>/dev/null | jq '[.benchmarks[] | select(.aggregate_name)] | group_by(.run_name) |
		map(map({ (.aggregate_name): .cpu_time }) | add) |
		if .[1].mean - .[0].mean > 2.31 * ((map(.stddev * .stddev) | add) / 5 | sqrt) then 1 else 0 end'
}
for _ in $(seq "$TRIALS"); do peer; done >found
echo "Google Benchmark found the same 2% of BLAKE2b in $(sum found 1) of $TRIALS trials of a second."

echo "ZSTD_compressStream2(), beside a region of 16 MB that is divided by its calls."
./functions streams >means
table means bytes region cycles_mean cycles uneven
echo "zstd with two workers is flagged: $(./functions threads)"
