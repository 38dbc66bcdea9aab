# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The checks on the source itself: the ledger's rules and tuning numbers, and the order of the includes.
# machines: host

test_each_rule_and_number_is_needed_by_a_case() { expect "make test-rules" "$TOP/tools/tests/mutate"; }

test_an_include_that_runs_backwards_is_found() {
	mkdir -p module/{rules,views} tools/{lib/{system,module,perf},cli/{top,stat}}
	touch module/rules/a.h tools/cli/stat/c.h
	echo '#include "rules/a.h"' >module/views/b.h
	expect "forwards" "$TESTS/layers" .
	echo '#include "views/b.h"' >module/rules/a.c
	echo '#include "../stat/c.h"' >tools/cli/top/d.c
	expect_error "backwards" '^module/rules/a.c may not include module/views/b.h$' "$TESTS/layers" .
	expect_error "sideways" '^tools/cli/top/d.c may not include tools/cli/stat/c.h$' "$TESTS/layers" .
	touch tools/lib/{handle.h,module/e.h}
	echo '#include "module/e.h"' | tee tools/lib/system/f.c >tools/lib/perf/g.c
	echo '#include "handle.h"' >tools/lib/module/h.c
	for file in system/f.c perf/g.c module/h.c; do
		expect_error "in the library" "^tools/lib/$file may not include" "$TESTS/layers" .
	done
}
