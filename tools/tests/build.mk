# SPDX-License-Identifier: GPL-2.0-only
.PHONY: check test test-programs test-accuracy test-rules stress lint

BRIEF = $(if $(T)$(V),,-q)

check: ## run the tests that need no guest, or those of them whose name contains T=...
	@tools/tests/anywhere $(BRIEF) -m host $(T)

test: ## run KUnit and the guest tests, or those whose name contains T=...; V=1 lists each
	@tools/tests/anywhere $(BRIEF) $(T)

test-accuracy: ## measure the figures of docs/figures.md in full
	@tools/vm/enter tools/tests/run -m 'long-accuracy*'

test-rules: ## remove each rule of the ledger in turn, and show the KUnit case that fails
	@tools/tests/mutate

stress: ## 1,000 loads amid everything else, under KASAN, UBSAN, lockdep and kmemleak
	@tools/vm/enter tools/tests/run -j 3 -k debug stress/
	@tools/vm/enter tools/tests/run -m 'long-tasks-*'

lint: ## check the order of the includes; run checkpatch, shellcheck, eslint, tidy, flake8, sparse and W=1
	@tools/vm/enter tools/tests/lint

# Every guest gets the programs in build/guest.
test-programs: $(patsubst tools/tests/programs/%.c,build/guest/%,$(wildcard tools/tests/programs/*.c))

build/guest/%: tools/tests/programs/%.c $(wildcard tools/tests/programs/*.h) tools/vm/clockmodel/controls.h
	@mkdir -p $(@D)
	$(CC) $(TOOL_CFLAGS) -Werror -pthread -o $@ $<

# Programs that test the library, for the guests. Linked statically, they start in fewer cycles.
test-programs: lib build/guest/example $(patsubst tools/tests/programs/with-library/%.c,build/guest/%,$(wildcard tools/tests/programs/with-library/*.c))

build/guest/%: tools/tests/programs/with-library/%.c tools/tests/programs/model.h build/libcpuclk.a
	@mkdir -p $(@D)
	$(CC) $(TOOL_CFLAGS) -Werror -static -Wl,--strip-debug -pthread -Itools/lib -Itools/tests/programs -o $@ $< \
		build/libcpuclk.a

build/guest/example: tools/lib/examples/example.c build/libcpuclk.a
	@mkdir -p $(@D)
	$(CC) $(TOOL_CFLAGS) -Werror -Itools/lib -o $@ $^

test-programs: build/guest/recipe-in-c
build/guest/recipe-in-c: docs/files.md build/libcpuclk.a
	@mkdir -p $(@D)
	sed -n '/^```c$$/,/^```$$/ { /^```/!p }' $< | \
		$(CC) $(TOOL_CFLAGS) -Werror -Itools/lib -o $@ -xc - -xnone build/libcpuclk.a

build/guest/old-program: $(wildcard tools/tests/released/*.[ch]) build/libcpuclk.so
	@mkdir -p $(@D)
	$(CC) $(TOOL_CFLAGS) -Werror -o $@ $(filter %.c,$^) -Lbuild -lcpuclk -Wl,-rpath,$(CURDIR)/build

build/guest/program-0.2.0: $(wildcard tools/tests/released/0.2.0/*.[ch]) build/libcpuclk.so
	@mkdir -p $(@D)
	$(CC) $(TOOL_CFLAGS) -Werror -o $@ $(filter %.c,$^) -Lbuild -lcpuclk -Wl,-rpath,$(CURDIR)/build
test-programs: build/guest/old-program build/guest/program-0.2.0

test-programs: build/guest/cpuclk
build/guest/cpuclk: build/cpuclk
	@mkdir -p $(@D)
	strip --strip-debug -o $@ $<

# The command with a clock that the test makes up, since the model cannot be timed.
test-programs: build/cpuclk-timed
build/cpuclk-timed: tools/tests/common/fake-timed.c $(CLI_OBJECTS) $(LIB_OBJECTS)
	$(CC) $(CLI_CFLAGS) -Werror -Wl,--wrap=timed_measure,--strip-debug -o $@ $^ $(CLI_LIBS)

# For the tests: the same sources under ASan and UBSan, and able to read a made-up machine.
SANITIZE = -O1 -g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
SANITIZED := $(patsubst build/%,build/sanitized/%,$(CLI_OBJECTS) $(LIB_OBJECTS))

build/sanitized/%.o: tools/%.c
	@mkdir -p $(@D)
	$(CC) $(CLI_CFLAGS) $(SANITIZE) -MMD -MP -c -o $@ $<
-include $(CLI_OBJECTS:.o=.d) $(SANITIZED:.o=.d)

test-programs: build/sanitized/cpuclk-sanitized
build/sanitized/cpuclk-sanitized: tools/tests/common/fake-root.c $(SANITIZED)
	$(CC) $(CLI_CFLAGS) $(SANITIZE) -Wl,--wrap=open,--wrap=pread,--wrap=glob,--wrap=clock_gettime,--wrap=sigtimedwait,--wrap=processor_read -o $@ $^ $(CLI_LIBS)

build/sanitized/check-%: tools/tests/unit/check-%.c tools/tests/unit/check.h $(SANITIZED)
	$(CC) $(TOOL_CFLAGS) $(RULES_CFLAGS) -Werror $(SANITIZE) $(WRAPPED:%=-Wl,--wrap=%) -iquote tools/cli -o $@ \
		$(filter-out %.h %/main.o,$^) $(CLI_LIBS)
build/sanitized/check-drift: WRAPPED := clock_gettime file_open perf_open timed_measure timed_ramp_up
build/sanitized/check-follow: WRAPPED := timed_glance timed_interruptions timed_measure

# Seeded property tests of the pure parts of "cpuclk run", under ASan and UBSan.
test-programs: build/unit/names build/unit/pack

build/unit/names: tools/cli/run/names.c tools/cli/run/names.h $(addprefix tools/lib/system/,counters.c event_names.c event_set.c file.c perf_call.c pmu.c scan.c)
build/unit/pack: tools/lib/system/pack.c tools/lib/system/pack.h
build/unit/%: tools/tests/unit/check-%.c tools/tests/unit/properties.h
	@mkdir -p $(@D)
	$(CC) $(TOOL_CFLAGS) -Werror -fsanitize=address,undefined -fno-sanitize-recover=all \
		-o $@ $(filter %.c,$^)

# Made-up recordings and fleets, for the tests and the benchmarks.
test-programs: build/simulate build/fleet
build/simulate build/fleet: build/%: tools/tests/common/%.c $(filter-out %/main.o,$(CLI_OBJECTS)) $(LIB_OBJECTS)
	$(CC) $(CLI_CFLAGS) -Werror -o $@ $^ $(CLI_LIBS)
