// SPDX-License-Identifier: GPL-2.0-only
#include <linux/syscore_ops.h>

static __maybe_unused struct syscore feature;
