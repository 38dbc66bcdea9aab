# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Takes the recipes out of their page: each is the fenced block under a heading of its own.

# recipe PAGE HEADING
recipe() {
	echo "$2" >>"$SCRATCH/.recipes"
	awk -v heading="### $2" '/^##+ / { here = $0 == heading }
		/^```/ { inside = !inside; next }
		here && inside' "$1"
}

# expect_all_recipes_ran PAGE LANGUAGE
expect_all_recipes_ran() {
	expect_eq "recipes that were run" "$(sort "$SCRATCH/.recipes")" "$(awk -v fence="\`\`\`$2" '
		/^### / { heading = substr($0, 5) }
		$0 == fence { print heading }' "$1" | sort)"
	expect_eq "blocks that no test takes" "$(grep '^```.' "$1" | grep -cvE '^```(sh|promql|c|python)$')" 0
}
