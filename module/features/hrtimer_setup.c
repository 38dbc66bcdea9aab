// SPDX-License-Identifier: GPL-2.0-only
#include <linux/hrtimer.h>

static __maybe_unused typeof(hrtimer_setup) *feature;
