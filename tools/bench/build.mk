# SPDX-License-Identifier: GPL-2.0-only
.PHONY: bench
bench: ## measure costs and precision, beside the other ways; B=... picks one
	@tools/vm/enter tools/bench/run $(B)

test-programs: $(patsubst tools/bench/programs/%.c,build/guest/%,$(wildcard tools/bench/programs/*.c))

build/guest/%: tools/bench/programs/%.c $(wildcard tools/tests/programs/*.h) build/libcpuclk.a
	@mkdir -p $(@D)
	$(CC) $(TOOL_CFLAGS) -Werror -Itools/lib -pthread -o $@ $< build/libcpuclk.a
