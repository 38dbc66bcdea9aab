// SPDX-License-Identifier: GPL-2.0-only
#include <linux/perf_event.h>

static __maybe_unused struct perf_event_pmu_context feature;
