# SPDX-License-Identifier: GPL-2.0-only
.PHONY: test test-programs host-test-programs test-accuracy test-rules stress lint

test: ## run KUnit and the guest tests, or those whose name contains T=...
	@tools/tests/anywhere $(T)

test-accuracy: ## measure the figures of docs/accuracy.md in full
	@tools/vm/enter tools/tests/run -m 'long-accuracy*'

test-rules: ## remove each rule of the ledger in turn, and show the KUnit case that fails
	@tools/tests/mutate

stress: ## 1,000 loads amid everything else, under KASAN, UBSAN, lockdep and kmemleak
	@tools/vm/enter tools/tests/run -j 3 -k debug stress/

lint: ## run checkpatch, shellcheck, sparse and W=1
	@tools/vm/enter tools/tests/lint

# Where no guest can run, only these are built.
host-test-programs: tools build/sanitized/cpuclk-sanitized

# Every guest gets the programs in build/guest.
test-programs: $(patsubst tools/tests/programs/%.c,build/guest/%,$(wildcard tools/tests/programs/*.c))

build/guest/%: tools/tests/programs/%.c $(wildcard tools/tests/programs/*.h)
	@mkdir -p $(@D)
	$(CC) $(TOOL_CFLAGS) -Werror -pthread -o $@ $<
