# SPDX-License-Identifier: GPL-2.0-only
# "make help" lists the targets. Each part of tools/ adds its own from a build.mk.

VERSION := $(shell tools/packaging/version)
KDIR ?= /lib/modules/$(shell uname -r)/build
PREFIX ?= /usr/local

CFLAGS ?= -O2 -g
TOOL_CFLAGS = -std=gnu11 -D_GNU_SOURCE -iquote tools -iquote tools/lib -iquote module -Wall -Wextra -Wshadow $(CPPFLAGS) $(CFLAGS)

SPACE_IN_PATH := $(word 2,$(CURDIR))

.PHONY: module help clean
module: ## build cpuclk.ko for the running kernel, or for KDIR=...
	$(if $(SPACE_IN_PATH),$(error The kernel cannot build in a path with a space: move this folder))
	@test -d $(KDIR) || { echo "No kernel headers in $(KDIR): install them, or set KDIR." \
		"'make demo' needs none." >&2; exit 1; }
	$(MAKE) -C $(KDIR) M=$(CURDIR) cpuclk-version=$(VERSION) modules

# The library comes first: the others link its objects.
include tools/lib/build.mk $(filter-out tools/lib/%,$(wildcard tools/*/build.mk))

clean: ## remove what was built in the checkout
	rm -rf build
	$(if $(SPACE_IN_PATH),,test ! -d $(KDIR) || $(MAKE) -C $(KDIR) M=$(CURDIR) clean)

help: ## show this list
	@sed -n 's/^\([a-z-]*\):.* ## /\1\t/p' $(MAKEFILE_LIST) | sort | expand -t 18
