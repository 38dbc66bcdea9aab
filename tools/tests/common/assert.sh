# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Assertions. One that fails ends the test, and fails it even from inside a subshell.

fail() {
	echo "failed: $*" >&2
	: >"$SCRATCH/.failed"
	exit 1
}

# note TEXT: a measured figure, shown also when the test passes.
note() { echo "@note $*"; }

# skip REASON: for a test that needs something which this kernel does not have.
skip() {
	note "$*"
	: >"$SCRATCH/.skipped"
	exit 0
}

# expect WHAT COMMAND...
expect() {
	local what="$1"

	shift
	: >"$SCRATCH/.checked"
	"$@" || fail "$what: $*"
}

# expect_eq WHAT ACTUAL EXPECTED
expect_eq() { expect "$1" [ "$2" = "$3" ]; }

# expect_match WHAT TEXT REGEX: some line of TEXT matches.
expect_match() { expect "$1" matches "$2" "$3"; }

# expect_no_match WHAT TEXT REGEX
expect_no_match() { expect "$1" not matches "$2" "$3"; }

# expect_range WHAT ACTUAL LOW HIGH: for decimal numbers, fractions included.
expect_range() { expect "$1" in_range "$2" "$3" "$4"; }

# expect_near WHAT ACTUAL EXPECTED PPM
expect_near() { expect "$1: $2 against $3, in ppm" in_range "$(ppm "$2" "$3")" 0 "$4"; }

# expect_error WHAT REGEX COMMAND...: COMMAND fails, and says REGEX.
expect_error() {
	local what="$1" regex="$2" said

	shift 2
	! said=$("$@" 2>&1) || fail "$what: '$*' succeeded: $said"
	expect_match "$what" "$said" "$regex"
}

not() { ! "$@"; }

matches() { printf '%s\n' "$1" | grep -qE -- "$2"; }

in_range() {
	awk -v x="$1" -v low="$2" -v high="$3" 'BEGIN { exit !(x ~ /^-?[0-9.]+$/ && x >= low + 0 && x <= high + 0) }'
}

# ppm ACTUAL EXPECTED: the size of the difference, in parts per million of EXPECTED.
ppm() {
	awk -v x="$1" -v y="$2" 'BEGIN {
		if (x !~ /^-?[0-9.]+$/ || y <= 0)
			print "none"
		else
			printf "%.1f\n", (x > y ? x - y : y - x) / y * 1e6
	}'
}

# max NUMBER...
max() { printf '%s\n' "$@" | sort -n | tail -n 1; }
