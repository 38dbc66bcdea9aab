# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Runs the tests FILE/TEST... in turn, in a guest or, where TOP is set, on the host.
# Prints each one's output, then "@pass", "@fail" or "@skip" with its name, then "@end".
TESTS=$(dirname "$0")
# shellcheck source=tools/tests/common/assert.sh
. "$TESTS/common/assert.sh"
# shellcheck source=tools/tests/common/guest.sh
[ -n "$TOP" ] || . "$TESTS/common/guest.sh"

for name; do
	SCRATCH=$(mktemp -d)
	chmod 777 "$SCRATCH"
	[ -n "$TOP" ] || guest_begin "$name"
	(
		set -e
		cd "$SCRATCH"
		# shellcheck disable=SC1090
		. "$(find "$TESTS/host" "$TESTS/guest" -name "${name%/*}.sh")"
		"test_${name#*/}"
	) >"$SCRATCH/.output" 2>&1
	status=$?
	[ -n "$TOP" ] || guest_end >>"$SCRATCH/.output" 2>&1 || status=1
	awk 1 "$SCRATCH/.output"
	if [ $status != 0 ] || [ -e "$SCRATCH/.failed" ]; then
		printf 'Ended with status %s.\n@fail %s\n' $status "$name"
	elif [ -e "$SCRATCH/.skipped" ]; then
		echo "@skip $name"
	elif [ -e "$SCRATCH/.checked" ]; then
		echo "@pass $name"
	else
		printf 'The test asserted nothing.\n@fail %s\n' "$name"
	fi
	echo @end
	rm -rf "$SCRATCH"
done
