# SPDX-License-Identifier: GPL-2.0-only
.PHONY: install uninstall install-module uninstall-module deb dist test-install

# What cannot work is refused before anything is installed.
install: ## as root: install the module through DKMS, and the command and library under PREFIX
	@tools/packaging/dkms-module check
	@printf '#include <%s>\n' jansson.h curses.h perfmon/pfmlib.h | $(CC) -E - >/dev/null && \
		command -v pkg-config >/dev/null || { echo "The command needs a compiler, jansson, ncurses, libpfm4 and" \
		"pkg-config. On Debian: apt-get install gcc$(shell sed -n 's/^# packages://p' tools/cli/build.mk)." \
		"'make install-module' needs none of them." >&2; exit 1; }
	$(MAKE) tools
	$(MAKE) install-module
	$(MAKE) install-cli install-lib
	test -n "$(DESTDIR)" || ldconfig

uninstall: uninstall-module ## as root: remove all that make install installed
	$(MAKE) uninstall-cli uninstall-lib
	test -n "$(DESTDIR)" || ldconfig

install-module: ## as root: install the module alone; with DESTDIR, only copy its sources there
	@tools/packaging/dkms-module install

uninstall-module: ## as root: remove the module alone
	@tools/packaging/dkms-module uninstall

deb: ## build the Debian packages, into build/deb
	@tools/packaging/build-deb $(VERSION)

dist: ## build the source archive, into build/
	@test -e .git || { echo "make dist needs a git checkout, to know which files belong." >&2; exit 1; }
	@mkdir -p build
	git ls-files -z >build/dist.list
	tar --null -T build/dist.list --transform 's,^,cpuclk-$(VERSION)/,S' --owner=0 --group=0 --numeric-owner \
		--mode=go=rX,u+w --mtime=@$$(git log -1 --format=%ct) -czf build/cpuclk-$(VERSION).tar.gz

test-install: ## install, boot, upgrade and remove in fresh Debian 12 roots; T=deb or T=git for one
	@tools/packaging/tests/run $(T)
