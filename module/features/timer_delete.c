// SPDX-License-Identifier: GPL-2.0-only
#include <linux/timer.h>

static __maybe_unused typeof(timer_delete) *delete;
static __maybe_unused typeof(timer_delete_sync) *delete_sync;
