# SPDX-License-Identifier: GPL-2.0-only
.PHONY: install uninstall install-module uninstall-module deb dist test-install

# Under sudo, a checkout that is all the user's own stays so: the user builds, and root installs.
ifneq ($(shell test "$$(id -u)" = 0 -a "$${SUDO_UID:-0}" != 0 && \
	test -z "$$(find . ! -uid "$$SUDO_UID" -print -quit)" && echo yes),)
AS_USER := setpriv --reuid=$(SUDO_UID) --regid=$(SUDO_GID) --init-groups /bin/sh
module: SHELL := $(AS_USER)
build/%: SHELL := $(AS_USER)
endif

# What cannot work is refused before anything is installed.
install: ## as root: install the module through DKMS, and the command and library under PREFIX
	@tools/packaging/dkms-module check
	@CC="$(CC)" tools/packaging/check-build-tools
	$(MAKE) tools
	$(MAKE) install-module
	$(MAKE) install-cli install-lib

uninstall: uninstall-module ## as root: remove all that make install installed
	test ! /etc/systemd/system/timers.target.wants/cpuclk-metrics.timer -ef "$(CLI_UNITS).timer" || \
		{ systemctl stop cpuclk-metrics.timer; systemctl disable cpuclk-metrics.timer; }
	$(MAKE) uninstall-cli uninstall-lib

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
	@tools/tests/install/run $(T)
