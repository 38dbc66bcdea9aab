// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/isolation.h>

static __maybe_unused int feature = HK_TYPE_DOMAIN_BOOT;
