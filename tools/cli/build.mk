# SPDX-License-Identifier: GPL-2.0-only
# packages: libevent-dev libjansson-dev libncurses-dev libpfm4-dev libsqlite3-dev pkgconf
CLI_SOURCES := $(wildcard tools/cli/*.c tools/cli/*/*.c)
CLI_OBJECTS := $(CLI_SOURCES:tools/%.c=build/%.o) $(addprefix build/rules/,limits.o settings.o tsc_rules.o)
CLI_CFLAGS = $(TOOL_CFLAGS) $(RULES_CFLAGS) -iquote tools/cli -DVERSION='"$(VERSION)"'
CLI_LIBS = $(shell pkg-config --libs libevent_extra libevent_core jansson ncursesw sqlite3) -lpfm -lm -pthread

.PHONY: tools
tools: build/cpuclk ## build the cpuclk command and libcpuclk, into build/

$(foreach in,build build/sanitized,$(in)/cli/main.o $(in)/cli/verify/report.o): build/version
$(foreach in,build build/sanitized,$(in)/cli/record/store.o $(in)/cli/record/report_html.o): \
	$(addprefix tools/cli/record/,schema.sql page.html page.js)
build/cli/%.o: tools/cli/%.c
	@mkdir -p $(@D)
	$(CC) $(CLI_CFLAGS) -MMD -MP -c -o $@ $<

# The command also uses parts of the library that libcpuclk.so does not export.
build/cpuclk: $(CLI_OBJECTS) $(LIB_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(CLI_LIBS)

.PHONY: verify
verify: build/cpuclk ## as root: check the module on this machine; ARGS='--suspend --write' for more
	@test -d /sys/module/cpuclk || $(MAKE) -s module
	@build/cpuclk verify --module cpuclk.ko $(ARGS)

CLI_ROOT = $(DESTDIR)$(PREFIX)
CLI_MANUALS = $(wildcard tools/cli/man/*.1)
CLI_COMPLETION = $(CLI_ROOT)/share/bash-completion/completions/cpuclk

.PHONY: install-cli uninstall-cli
install-cli: build/cpuclk ## install the command, its manuals, completion, units, rules and dashboard
	install -D -m755 build/cpuclk "$(CLI_ROOT)/bin/cpuclk"
	install -D -m644 -t "$(CLI_ROOT)/share/man/man1" $(CLI_MANUALS)
	install -D -m644 tools/cli/completion.bash "$(CLI_COMPLETION)"
	$(MAKE) install-monitoring

uninstall-cli: ## remove what install-cli installed
	rm -f "$(CLI_ROOT)/bin/cpuclk" "$(CLI_COMPLETION)" \
		$(CLI_MANUALS:tools/cli/man/%="$(CLI_ROOT)/share/man/man1/%")
