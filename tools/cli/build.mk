# SPDX-License-Identifier: GPL-2.0-only
# packages: libjansson-dev libncurses-dev libpfm4-dev pkgconf
CLI_SOURCES := $(wildcard tools/cli/*.c)
CLI_COMMANDS := $(patsubst tools/cli/cmd_%.c,COMMAND(%),$(sort $(wildcard tools/cli/cmd_*.c)))
CLI_CFLAGS = $(TOOL_CFLAGS) -DVERSION='"$(VERSION)"' -D'COMMANDS=$(CLI_COMMANDS)'
CLI_LIBS = $(shell pkg-config --libs jansson ncursesw) -lpfm -lm

.PHONY: tools
tools: build/cpuclk ## build the cpuclk command and libcpuclk, into build/

build/cli/%.o: tools/cli/%.c $(wildcard tools/cli/*.h) dkms.conf
	@mkdir -p $(@D)
	$(CC) $(CLI_CFLAGS) -c -o $@ $<

build/cli/main.o: $(wildcard tools/cli/cmd_*.c)

build/cpuclk: $(CLI_SOURCES:tools/%.c=build/%.o)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(CLI_LIBS)

test-programs: build/guest/cpuclk
build/guest/cpuclk: build/cpuclk
	@mkdir -p $(@D)
	cp $< $@
