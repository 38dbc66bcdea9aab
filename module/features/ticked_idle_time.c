// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kernel_stat.h>

static __maybe_unused typeof(kcpustat_idle_dyntick) *feature;
