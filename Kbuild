# SPDX-License-Identifier: GPL-2.0-only
obj-m += cpuclk.o
obj-$(CPUCLK_TESTS) += kunit/ tools/tests/modules/

cpuclk-y := $(addprefix module/, main.o params.o \
	source.o source_msr.o source_pmu.o calibrate.o mperf_rate.o tsc.o tsc_check.o tsc_rules.o core_type.o \
	sampler.o beat.o parking.o power.o watch.o writer.o \
	account.o ledger.o estimate.o tsc_total.o window.o snapshot.o resets.o \
	sysfs.o procfs.o tables.o row.o perf.o)

cpuclk-version := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' $(src)/dkms.conf)
ccflags-y := -I$(obj)/module -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'
CFLAGS_module/main.o := -DCPUCLK_VERSION='"$(cpuclk-version)"'

# For compat.h: HAVE_NAME is defined where module/features/name.c compiles with this kernel.
quiet_cmd_features = GEN     $@
      cmd_features = { echo '/* For $(KERNELRELEASE) */'; for test in $(real-prereqs); do \
	! $(CC) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) $(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) \
		-include $(srctree)/include/linux/compiler_types.h -DMODULE -DKBUILD_MODNAME='"test"' \
		-w -fsyntax-only $$test 2>/dev/null || \
	echo "$(pound)define HAVE_$$(basename $$test .c | tr a-z A-Z)"; done; } >$@

targets += module/features.h
$(obj)/module/features.h: $(wildcard $(src)/module/features/*.c) FORCE
	$(call if_changed,features)

$(addprefix $(obj)/, $(cpuclk-y)): $(obj)/module/features.h
