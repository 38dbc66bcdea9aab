# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Reads the tables of "cpuclk stat" in a guest.

# cells FILE CPU COLUMN: from each interval of a table.
cells() {
	awk -F'\t' -v cpu="$2" -v name="$3" '$1 == "CPU" { for (i = 1; i <= NF; i++) at[$i] = i }
		$1 == cpu { printf "%s%s", n++ ? " " : "", $at[name] }' "$1"
}

# expect_cells FILE CPU COLUMN LOW HIGH
expect_cells() {
	local values value

	values=$(cells "$1" "$2" "$3")
	for value in ${values:-none}; do expect_range "$3 of CPU $2 in $(cat "$1")" "$value" "$4" "$5"; done
}

# await FILE REGEX
await() {
	for _ in $(seq 100); do
		! grep -qE "$2" "$1" || return 0
		sleep 0.1
	done
	fail "no '$2' in $(cat "$1")"
}

# expect_clock FILE CPU MHZ: a CPU that never halted, to 0.1% or to the last digit.
expect_clock() {
	local low=$(($3 - $3 / 1000)) high=$(($3 + $3 / 1000))

	expect_cells "$1" "$2" Bzy_MHz $low $high
	expect_cells "$1" "$2" Avg_MHz $low $high
	expect_cells "$1" "$2" Busy% 99.9 100.1
}
