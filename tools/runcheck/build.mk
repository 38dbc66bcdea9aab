# SPDX-License-Identifier: GPL-2.0-only
# Seeded property tests of the pure parts of "cpuclk run", under ASan and UBSan.
test-programs: build/runcheck/names build/runcheck/pack

build/runcheck/names: tools/cli/run/names.c tools/cli/run/names.h $(addprefix tools/lib/,event_names.c file.c scan.c)
build/runcheck/pack: tools/lib/pack.c tools/lib/pack.h
build/runcheck/%: tools/runcheck/%.c tools/runcheck/check.h
	@mkdir -p $(@D)
	$(CC) $(TOOL_CFLAGS) -Werror -fsanitize=address,undefined -fno-sanitize-recover=all \
		-Itools/cli -o $@ $(filter %.c,$^)
