# SPDX-License-Identifier: GPL-2.0-only
.PHONY: verify
verify: build/cpuclk-verify ## as root: check the module on this machine; ARGS='--suspend --write' for more
	@test -d /sys/module/cpuclk || $(MAKE) -s module
	@build/cpuclk-verify --module cpuclk.ko $(ARGS)

build/cpuclk-verify build/guest/cpuclk-verify: $(wildcard tools/verify/*.[ch] tools/lib/scan.[ch])
	@mkdir -p $(@D)
	$(CC) $(TOOL_CFLAGS) $(LDFLAGS) -pthread -o $@ $(filter %.c,$^) -lm

test-programs: build/guest/cpuclk-verify
