# SPDX-License-Identifier: GPL-2.0-only
obj-m += cpuclk.o
obj-$(CPUCLK_TESTS) += kunit/ tools/tests/modules/ tools/bench/modules/ tools/vm/modules/

cpuclk-y := module/main.o module/params.o
cpuclk-y += $(addprefix module/rules/, dip.o estimate.o expected.o ledger.o limits.o mperf_rate.o publish.o row.o schedule.o settings.o tsc_rules.o tsc_total.o window.o)
cpuclk-y += $(addprefix module/hardware/, calibrate.o core_type.o limit_registers.o source.o source_msr.o source_pmu.o tsc.o tsc_check.o)
cpuclk-y += $(addprefix module/records/, history.o publisher.o resets.o slots.o suspends.o trace.o)
cpuclk-y += $(addprefix module/sampling/, cpu_state.o hotplug.o recheck.o release.o sampler.o write_hooks.o writer.o)
cpuclk-y += $(addprefix module/tasks/, counters.o entries.o probes.o processes.o slices.o threads.o tracking.o)
cpuclk-$(CONFIG_CGROUPS) += module/tasks/cgroups.o
cpuclk-y += $(addprefix module/views/, cpu_files.o cpu_row.o latch.o map.o history_tables.o perf.o procfs.o sysfs.o tables.o task_tables.o text.o)

cpuclk-version := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' $(src)/dkms.conf)
ccflags-y := -I$(src)/module -I$(obj)/module -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'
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
