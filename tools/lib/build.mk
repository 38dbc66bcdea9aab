# SPDX-License-Identifier: MIT
LIBDIR ?= $(PREFIX)/lib
LIB_SONAME := libcpuclk.so.1
LIB_FILE := $(LIB_SONAME).0.0
LIB_SOURCES := $(filter-out tools/lib/examples/%,$(wildcard tools/lib/*.c tools/lib/*/*.c))
LIB_OBJECTS := $(LIB_SOURCES:tools/%.c=build/%.o)
LIB_FUNCTIONS := $(shell sed -n 's/^\t\(cpuclk_.*\);/\1/p' tools/lib/cpuclk.map)
LIB_HEADERS := tools/lib/cpuclk.h tools/lib/cpuclk.hpp
LIB_EXAMPLES := $(wildcard tools/lib/examples/*.*)
LIB_MAN = $(DESTDIR)$(PREFIX)/share/man/man3
LIB_DOC = $(DESTDIR)$(PREFIX)/share/doc/libcpuclk
# A staged tree has no linker cache, and a user's own prefix is not in it.
LIB_LDCONFIG = $(if $(DESTDIR),,test "$$(id -u)" != 0 || ldconfig)

.PHONY: lib install-lib uninstall-lib
tools: lib
lib: build/libcpuclk.a build/libcpuclk.so

# A stack canary would add to the cost of every region, and this file has no buffer to overrun.
build/lib/perf/rdpmc.o: LIB_CFLAGS := -fno-stack-protector
# In this TLS model a thread's variables are read without a call into the dynamic linker.
build/lib/%.o: tools/lib/%.c
	@mkdir -p $(@D)
	$(CC) $(TOOL_CFLAGS) $(LIB_CFLAGS) -fPIC -ftls-model=initial-exec -fno-semantic-interposition -fno-lto -MMD -MP -c -o $@ $<
-include $(LIB_OBJECTS:.o=.d)

# One object with only the public names left global, so that the others cannot clash with a user's.
build/libcpuclk.a: $(LIB_OBJECTS) tools/lib/cpuclk.map
	$(LD) -r -o build/libcpuclk.o $(LIB_OBJECTS)
	objcopy $(addprefix --keep-global-symbol=,$(LIB_FUNCTIONS)) build/libcpuclk.o
	rm -f $@
	$(AR) rcs $@ build/libcpuclk.o

build/$(LIB_FILE): $(LIB_OBJECTS) tools/lib/cpuclk.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(LIB_OBJECTS) \
		-Wl,-soname,$(LIB_SONAME),--version-script,tools/lib/cpuclk.map,-z,defs,-z,now

build/libcpuclk.so: build/$(LIB_FILE)
	ln -sf $(LIB_FILE) build/$(LIB_SONAME)
	ln -sf $(LIB_SONAME) $@

install-lib: lib ## install libcpuclk alone; takes DESTDIR, PREFIX and LIBDIR
	install -Dm644 -t "$(DESTDIR)$(LIBDIR)" build/libcpuclk.a build/$(LIB_FILE)
	cp -P build/$(LIB_SONAME) build/libcpuclk.so "$(DESTDIR)$(LIBDIR)"
	install -Dm644 -t "$(DESTDIR)$(PREFIX)/include" $(LIB_HEADERS)
	sed 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|' tools/lib/cpuclk.pc.in | \
		install -Dm644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/cpuclk.pc"
	install -Dm644 -t "$(LIB_MAN)" $(wildcard tools/lib/*.3)
	for name in read close; do ln -sf cpuclk_machine_open.3 "$(LIB_MAN)/cpuclk_machine_$$name.3"; done
	for name in $(filter-out cpuclk_machine_%,$(LIB_FUNCTIONS)); do ln -sf libcpuclk.3 "$(LIB_MAN)/$$name.3"; done
	install -Dm644 -t "$(LIB_DOC)" $(LIB_EXAMPLES)
	$(LIB_LDCONFIG)

uninstall-lib: ## remove what install-lib installed
	rm -f $(foreach file,libcpuclk.a libcpuclk.so $(LIB_SONAME) $(LIB_FILE) pkgconfig/cpuclk.pc, \
		"$(DESTDIR)$(LIBDIR)/$(file)")
	rm -f $(foreach name,libcpuclk $(LIB_FUNCTIONS),"$(LIB_MAN)/$(name).3")
	rm -f $(LIB_HEADERS:tools/lib/%="$(DESTDIR)$(PREFIX)/include/%")
	rm -f $(LIB_EXAMPLES:tools/lib/examples/%="$(LIB_DOC)/%")
	test ! -d "$(LIB_DOC)" || rmdir --ignore-fail-on-non-empty "$(LIB_DOC)"
	$(LIB_LDCONFIG)
