# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# usage: . route.sh ROUTE
# What the routes share. Each step that passes is named on fd 3.
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
# shellcheck source=tools/vm/common.sh
. "$here/../../vm/common.sh"
# shellcheck source=tools/tests/common/assert.sh
. "$top/tools/tests/common/assert.sh"
# shellcheck source=tools/tests/install/root.sh
. "$here/root.sh"
route=$1
SCRATCH=$(mktemp -d -p "$cache")
trap 'rm -rf "$SCRATCH"' EXIT
root=$SCRATCH/root
# shellcheck disable=SC2034 # for the scripts that source this file
version=$("$top/tools/packaging/version")

passed() { echo "ok   $route: $*" >&3; }

# commands_under HEADING: the first block of commands in that section of the manual.
commands_under() {
	awk -v heading="## $1" '$0 == heading { on = 1 } on && /^    / { print; seen = 1; next } seen { exit }' \
		"$top/docs/install.md"
}

# expect_installed VERSION SERIES...: DKMS has just that, and modprobe would find it.
expect_installed() {
	local series expected=()

	for series in "${@:2}"; do
		expected+=("cpuclk/$1, $(release "$series"), x86_64: installed")
		expect_eq "module for $series" "$(inside modinfo -k "$(release "$series")" -F version cpuclk)" "$1"
	done
	expect_eq "dkms status" "$(inside dkms status | sort)" "$(printf '%s\n' "${expected[@]}" | sort)"
	expect_eq "sources" "$(cd "$root/usr/src" && echo cpuclk*)" "cpuclk-$1"
}

# expect_main_job COMMAND: it answers on this machine, with no module and far from any checkout.
expect_main_job() {
	expect_eq version "$(inside env -C / "$1" --version)" "cpuclk $version"
	expect_range "the TSC's rate" "$(inside env -C / "$1" tsc --hz)" 100000000 10000000000
	expect_match "a program's cycles" "$(inside env -C / "$1" run -- true 2>&1)" '[0-9].*cycles|cycles.*[0-9]'
}

expect_nothing_left() {
	expect_eq "files" "$(cd "$root" && find . -path ./root -prune -o -iname '*cpuclk*' -print)" ""
	expect_eq "mentions" "$(grep -ls cpuclk "$root"/lib/modules/*/modules.* "$root/etc/ld.so.cache")" ""
}
