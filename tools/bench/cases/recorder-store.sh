# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # the variables that "simulate" prints
# title: The recorder's file on this processor: 31 made-up days, with 100 episodes in each
# where: host
# packages: jq
export TZ=UTC

# seconds OPTION...: of a report on an hour, while a recorder writes.
seconds() {
	hyperfine -N -r 5 --style none --export-json times "cpuclk report db --since '2026-12-31 06:30' --until '2026-12-31 07:30' $*" 2>/dev/null
	jq '.results[0].median' times
}

for cpus in 256 2560; do
	rm -f db
	eval "$(./simulate db $cpus 744 3100 250)"
	target "$cpus CPUs: the file's greatest size, in MB" "$most_bytes" / 1000000 250
	target "$cpus CPUs: days that are lost of 30" "$(cpuclk report db --json | jq '30 - .recorded_seconds / 86400 + if .dropped_until then 1 else 0 end')" 0
	target "$cpus CPUs: memory at the end, against that after a week ($early_kb kB)" "$last_kb" / "$early_kb" 1.1
	echo "$cpus CPUs: writing takes $cpu_percent% of a CPU."
	cpuclk record -o db &
	for output in '' --json '--html page' '--trace trace'; do
		target "$cpus CPUs: seconds for an hour ${output% *}" "$(seconds "$output")" 1
	done
	kill $! && wait $!
done
