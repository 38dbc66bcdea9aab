# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The manual: its commands that need no module, its links and its size. guest/recipes.sh runs the other commands.
# machines: host
# shellcheck source=tools/tests/common/recipes.sh
. "$TESTS/common/recipes.sh"
# shellcheck source=tools/tests/common/silicon.sh
. "$TESTS/common/silicon.sh"
mapfile -t PAGES < <(find "$TOP/docs" -name '*.md' ! -name changelog.md)

as_typed() {
	case $1 in
	make*) (cd "$TOP" && MAKEFLAGS='' MAKELEVEL='' bash -c "${1//\~/$SCRATCH}") ;;
	*) PATH=$TOP/build:$PATH bash -c "${1/2000000/300000}" ;;
	esac
}

test_its_commands_answer_as_shown() {
	needs_silicon
	seq 300000 >data
	expect_sessions '^(seq|cpuclk (measure|tsc|run|compare)|make -s install|make check)' "$TOP/README.md" "${PAGES[@]}"
}

test_each_page_opens_with_a_command_that_some_test_runs() {
	expect_range pages ${#PAGES[@]} 1 12
	for page in "${PAGES[@]}"; do expect_match "$page" "$(head -n 8 "$page")" '^    \$ '; done
	expect_eq "commands that no test takes" "$(sed -n 's/^    \$ //p' "$TOP/README.md" "${PAGES[@]}" |
		grep -vE '^(sudo|cat|cd|seq|cpuclk (info|-i|measure|tsc|run|compare)|make (-s install|check|bench))' || true)" ''
}

test_each_link_leads_somewhere() {
	local page link file

	for page in "$TOP"/{README.md,docs/*.md,tools/*/README.md}; do
		while read -r link; do
			file=${page%/*}/${link%%#*}
			[[ $link != '#'* ]] || file=$page
			expect "$link in $page" test -e "$file"
			[[ $link != *'#'* ]] ||
				expect_match "$link in $page" "$(sed -n 's/^##* //p' "$file" | tr -d ',?.`' | tr 'A-Z ' 'a-z-')" "^${link#*#}\$"
		done < <(grep -oE '\]\([^):]*\)' "$page" | sed 's/^..//; s/.$//')
	done
}
