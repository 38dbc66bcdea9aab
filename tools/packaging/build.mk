# SPDX-License-Identifier: GPL-2.0-only
.PHONY: install uninstall install-module uninstall-module install-tools uninstall-tools
.PHONY: install-monitoring uninstall-monitoring deb rpm module-deb module-rpm dist test-install

# Under sudo, a checkout that is all the user's own stays so: the user builds, and root installs.
ifneq ($(shell test "$$(id -u)" = 0 -a "$${SUDO_UID:-0}" != 0 && \
	test -z "$$(find . ! -uid "$$SUDO_UID" -print -quit)" && echo yes),)
AS_USER := setpriv --reuid=$(SUDO_UID) --regid=$(SUDO_GID) --init-groups /bin/sh
module: SHELL := $(AS_USER)
build/%: SHELL := $(AS_USER)
endif

# Only some shells expand the ~ in PREFIX=~/.local.
ifneq ($(filter ~ ~/%,$(firstword $(PREFIX))),)
override PREFIX := $(HOME)$(subst <~,,<$(PREFIX))
endif

# Touched only when the version changes, for what has the version compiled in.
build/version: FORCE
	@mkdir -p $(@D) && echo $(VERSION) | cmp -s - $@ || echo $(VERSION) >$@
FORCE:

# The module changes the whole system, so it comes only with an install into the system's own
# folders, by root. An ordinary user, and root with any other PREFIX, get the rest.
IS_SYSTEM_PREFIX = $(filter /usr /usr/local,$(abspath $(subst $() ,_,$(PREFIX))))
WITH_MODULE = $(or $(DESTDIR),$(and $(IS_SYSTEM_PREFIX),$(filter 0,$(shell id -u))))
MONITORING = $(wildcard tools/packaging/prometheus/cpuclk.rules.yml tools/packaging/prometheus/*.json) \
	tools/packaging/kubernetes/daemonset.yaml
MONITORING_FOLDER = $(DESTDIR)$(PREFIX)/share/cpuclk
CHECK_PREFIX = mkdir -p "$(DESTDIR)$(PREFIX)/bin" 2>/dev/null && test -w "$(DESTDIR)$(PREFIX)/bin" || { \
	echo "Cannot write to $(DESTDIR)$(PREFIX). Use sudo, or a folder of your own: PREFIX=~/.local" >&2; exit 1; }

# What cannot work is refused before anything is installed.
install: ## install the command and library under PREFIX and, as root in /usr or /usr/local, the module through DKMS
	@$(if $(WITH_MODULE),tools/packaging/dkms-module check,$(CHECK_PREFIX))
	@CC="$(CC)" tools/packaging/check-build-tools
	$(MAKE) tools
	$(if $(WITH_MODULE),$(MAKE) install-module)
	$(MAKE) install-tools
	@$(if $(WITH_MODULE),,echo "Installed in $(PREFIX), without the module. For that: sudo make install-module")

uninstall: ## remove what make install installed; takes the same PREFIX
	$(if $(WITH_MODULE),$(MAKE) uninstall-module)
	$(MAKE) uninstall-tools
	@$(if $(WITH_MODULE),,echo "Removed from $(PREFIX). To remove the module too: sudo make uninstall-module")

install-tools: ## install the command and the library alone, which need no DKMS
	@CC="$(CC)" tools/packaging/check-build-tools
	@$(CHECK_PREFIX)
	$(MAKE) install-cli install-lib

uninstall-tools: uninstall-cli uninstall-lib ## remove the command and the library alone

# After the command, since a writer that is running is restarted.
install-monitoring:
	install -Dm644 -t "$(MONITORING_FOLDER)" $(MONITORING)
	install -m755 tools/packaging/slurm-health-check "$(MONITORING_FOLDER)"
	tools/packaging/units install "$(PREFIX)"

uninstall-cli: uninstall-monitoring
uninstall-monitoring:
	tools/packaging/units uninstall "$(PREFIX)"
	rm -f $(foreach file,$(notdir $(MONITORING)) slurm-health-check,"$(MONITORING_FOLDER)/$(file)")
	test ! -d "$(MONITORING_FOLDER)" || rmdir --ignore-fail-on-non-empty "$(MONITORING_FOLDER)"

install-module: ## as root: install the module alone; with DESTDIR, only copy its files there
	@tools/packaging/dkms-module install

uninstall-module: ## as root: remove the module alone
	@tools/packaging/dkms-module uninstall

deb: ## build the Debian packages, into build/deb
	@tools/packaging/build-deb

rpm: ## build the RPM packages, into build/rpm
	@tools/packaging/build-rpm

module-deb module-rpm: module-%:
	@tools/packaging/build-binary-module $* "$(KDIR)" "$(KEY)" "$(CERT)"
module-deb: ## package the module for the kernel in KDIR, signed with KEY and CERT, for nodes with no compiler
module-rpm: ## the same as an RPM package; both go into build/binary-module

dist: ## build the source archive, into build/
	@test -e .git || { echo "make dist needs a git checkout, to know which files belong." >&2; exit 1; }
	rm -rf build/dist
	tools/packaging/export-tree build/dist/cpuclk-$(VERSION)
	git ls-files -z | sed -z 's,^,cpuclk-$(VERSION)/,' | tar -C build/dist --null -T - --owner=0 --group=0 \
		--numeric-owner --mode=go=rX,u+w --mtime=@$$(git log -1 --format=%ct) -czf build/cpuclk-$(VERSION).tar.gz
	rm -r build/dist

test-install: ## install, boot, upgrade and remove in fresh Debian 12 roots; T=live, deb, git, rpm, dkms, binary or kubernetes for one
	@tools/tests/install/run $(T)
