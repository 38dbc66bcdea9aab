# SPDX-License-Identifier: GPL-2.0-only
.PHONY: verify
verify: build/cpuclk-verify ## as root: check the module on this machine; ARGS='--suspend --write' for more
	@test -d /sys/module/cpuclk || $(MAKE) -s module
	@build/cpuclk-verify --module cpuclk.ko $(ARGS)

build/cpuclk-verify build/guest/cpuclk-verify: $(wildcard tools/verify/*.[ch] tools/cli/common/escape.[ch]) $(LIB_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(TOOL_CFLAGS) $(LDFLAGS) $(VERIFY_FAKES) -pthread -o $@ $(filter %.c %.o,$^) -lm

build/guest/cpuclk-verify: VERIFY_FAKES := -Wl,--wrap=timed_measure
build/guest/cpuclk-verify: tools/tests/common/fake-timed.c

test-programs: build/guest/cpuclk-verify
