// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cpuset.h>

static __maybe_unused typeof(cpuset_cpu_is_isolated) *feature;
