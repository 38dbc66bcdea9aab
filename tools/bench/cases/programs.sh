# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# title: "cpuclk run" and "compare" on this processor
# where: host
# packages: gzip jq linux-perf python3
trials=${TRIALS:-10}
cc -O2 work.c -o work
for percent in 100 101; do
	awk -v words=$((5000 * percent)) 'BEGIN { while (words--) printf "word%d ", 1000 * rand() }' >"text$percent"
	awk -v count=$percent 'BEGIN { while (count--)
		printf "int f%d(int *a, int n) { int s = %d; while (n--) s = s * 31 + (a[n] ^ %d); return s; }\n", count, count, count
	}' >"source$percent.c"
done
printf '%s\n' 'import sys' 'counts = {}' 'for i in range(10000 * int(sys.argv[1])):' \
	'    counts[str(i % 1000)] = counts.get(str(i % 1000), 0) + 1' >count.py
# shellcheck disable=SC2034 # they are looked up by name
gzip='gzip -c text{n}' gcc='gcc -O2 -S source{n}.c -o -' memory='./work memory {n}' python='python3 -S count.py {n}'

median() { sort -g | awk '{ values[NR] = $1 } END { print values[int((NR + 1) / 2)] }'; }
# sum FILE COLUMN
sum() { awk -v column="$2" '{ sum += $column } END { print sum }' "$1"; }

echo "The start-up of a run of /bin/true, in seconds."
hyperfine -N -w 20 -r 300 --style none --export-json start 'cpuclk run /bin/true' 'perf stat /bin/true' 2>/dev/null
target "cpuclk run, against perf stat" "$(jq '.results[0].median' start)" / "$(jq '.results[1].median' start)" 1

echo "A chain of 2,000 million multiplications, $trials times. Each takes a whole number of cycles."
for _ in $(seq "$trials"); do cpuclk run --json -o - ./work chain 2000; done |
	jq '.cycles / 2e9 | (. / round - 1) * 100' | sort -g >errors
echo "The count was off by $(head -n 1 errors | cut -c1-5)% to $(tail -n 1 errors | cut -c1-5)%."
target "its median error, in percent" "$(tr -d - <errors | median)" 1

echo "Three times the work, with --together, $trials times."
for _ in $(seq "$trials"); do cpuclk compare -N --together --json -L n 300,900 './work chain {n}'; done |
	jq '.commands[1].ratio' | sort -g >ratios
echo "The ratio was $(head -n 1 ratios) to $(tail -n 1 ratios)."
target "its median's error, in percent" "$(median <ratios | awk '{ print 100 * sqrt(($1 / 3 - 1) ^ 2) }')" 1

# gate PERCENT COMMAND [OPTION]...: prints whether it stopped, whether it stayed open, the ratio and the seconds.
gate() {
	local start=$SECONDS

	{ cpuclk compare -N --json --fail-above 0 "${@:3}" -L n "100,$1" "$2" || true; } |
		jq -r '[.gate == "failed", .gate == "undecided" | if . then 1 else 0 end] + [.commands[1].ratio] | @tsv' | tr '\n' ' '
	echo $((SECONDS - start))
}

# The same for hyperfine, by Student's t, with 40 runs of each.
peer() {
	local start=$SECONDS

	hyperfine -N -r 40 --style none --export-json peer -L n "100,$1" "$2" 2>/dev/null
	jq -r '.results | [if .[1].mean - .[0].mean > 2 * ((map(.stddev * .stddev) | add) / 40 | sqrt) then 1 else 0 end,
		0, .[1].mean / .[0].mean] | @tsv' peer | tr '\n' ' '
	echo $((SECONDS - start))
}

# row NAME HOW COMMAND [OPTION]...
row() {
	for _ in $(seq "$trials"); do "$2" 101 "${@:3}" >&3 && "$2" 100 "${@:3}"; done 3>slower >same
	printf '%-28s %8d %8.4f | %8d %9d %8.4f | %7d\n' "$1" "$(sum slower 1)" "$(awk '{ print $3 }' slower | median)" \
		"$(sum same 1)" "$(sum same 2)" "$(awk '{ print $3 }' same | median)" "$(awk '{ print $4 }' slower same | median)"
}

three_programs() {
	for name in gzip gcc memory; do
		row "$name$1" gate "${!name}" --together
		cat slower >>all-slower
		cat same >>all-same
	done
}

echo "A gate at 0, $trials times on 1% more work and $trials times on the same. Ratios and seconds are medians."
printf '%-28s %8s %8s | %8s %9s %8s | %7s\n' '' stopped ratio stopped undecided ratio seconds
three_programs ''
./work neighbour 1 &
neighbour=$!
trap 'kill $neighbour' EXIT
three_programs ', beside a neighbour'
kill $neighbour
trap - EXIT
row 'gzip, in turns' gate "$gzip"
row 'gzip, by hyperfine' peer "$gzip"
row Python gate "$python" --together
PYTHONHASHSEED=0 row 'Python, held still' gate "setarch -R $python" --together
target -c "the share of 1% that passed" $((6 * trials - $(sum all-slower 1))) / $((6 * trials)) 0.1
target -c "the share of equal work that was stopped" "$(sum all-same 1)" / $((6 * trials)) 0.1
