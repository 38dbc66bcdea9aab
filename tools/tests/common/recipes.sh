# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Takes commands out of the manual. A recipe is the fenced block under a heading of its own.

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
	expect_eq "blocks that no test takes" "$(grep '^```.' "$1" | grep -cvE '^```(sh|c)$')" 0
}

# expect_sessions REGEX PAGE...: runs each "$ COMMAND" of those pages that matches, through the caller's as_typed.
# Its output must have every word of the first line that the page shows, but for those that depend on the machine.
expect_sessions() {
	local regex="$1" command shown said word count=0

	shift
	awk '/^    \$ / { sub(/^    \$ /, ""); print; getline; print }' "$@" >sessions
	while read -r command && read -r shown; do
		matches "$command" "$regex" || continue
		count=$((count + 1))
		said=$(as_typed "$command" 2>&1 </dev/null) || true
		for word in $(echo "$shown" | tr -c 'A-Za-z_\n' ' '); do
			matches "$word" '^(estimated|timed|against|the|kernel|s|clock|home|you)$' || expect_match "$command" "$said" "$word"
		done
	done <sessions
	expect_range "commands" $count 1 99
}
