# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For the host's tests that time the processor.

# cpuclk is not asked: a fault that made it refuse every processor would skip the tests that show it.
needs_silicon() {
	local why

	[[ -z ${CPUCLK_EMULATED:-} ]] || skip "CPUCLK_EMULATED is set"
	why=$("$TOP/build/guest/real-processor") || skip "${why:?}"
}

# median COUNT COMMAND...: of the numbers that COUNT runs print. Every run has its say.
median() { for _ in $(seq "$1"); do "${@:2}"; done | sort -g | sed -n "$((($1 + 1) / 2))p"; }
