# SPDX-License-Identifier: GPL-2.0-only
# Seeded property tests of the pure parts of "cpuclk run", under ASan and UBSan.
test-programs: build/runcheck/names build/runcheck/pack

build/runcheck/%: tools/runcheck/%.c tools/cli/%.c tools/cli/%.h tools/runcheck/check.h
	@mkdir -p $(@D)
	$(CC) $(TOOL_CFLAGS) -Werror -fsanitize=address,undefined -fno-sanitize-recover=all \
		-Itools/cli -o $@ $(filter %.c,$^)
