// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mm.h>

static __maybe_unused typeof(vm_flags_clear) *feature;
