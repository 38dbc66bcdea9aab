// SPDX-License-Identifier: GPL-2.0-only
#include <linux/proc_fs.h>

static __maybe_unused typeof(pde_data) *feature;
