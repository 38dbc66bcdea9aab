/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The layout of /proc/cpuclk/map, for the module and for the library. It is an
 * ABI, which docs/ABI/procfs-cpuclk-map describes: a header, then a slot for
 * each possible CPU.
 */
#ifndef CPUCLK_MAP_LAYOUT_H
#define CPUCLK_MAP_LAYOUT_H

#include <linux/types.h>

/* Changes only if an old reader would go wrong. Fields may be appended without that. */
#define CPUCLK_MAP_VERSION	1
#define CPUCLK_MAP_STATES	16

enum cpuclk_state {
	CPUCLK_OFFLINE,
	CPUCLK_RUNNING,
	CPUCLK_IDLE,
	CPUCLK_STALE,
	CPUCLK_UNSUPPORTED,
	CPUCLK_STATES
};

struct cpuclk_map_header {
	__u32 version;
	__u32 header_size;
	__u32 slot_size;
	__u32 sample_size;
	__u32 slots;
	__u32 loaded;		/* 0 once the module has gone */
	__u64 mperf_hz;		/* 0 where there are no counts */
	__u64 tsc_hz;
	__u64 interval_ns;
	__u64 overdue_ns;	/* a CPU whose sample is older is asleep */
	__u64 reserved;
	char state_names[CPUCLK_MAP_STATES][16];
};

struct cpuclk_map_sample {
	__u64 time_ns;
	__u64 tsc;
	__u64 aperf;
	__u64 mperf;
	__u64 aperf_estimated;
	__u64 mperf_estimated;
	__u64 freq_khz;
	__u32 state;
	__u32 reserved;
};

/*
 * The latest sample is samples[seq % 2]. The module writes the other one and then
 * raises @seq, so a copy is whole if @seq is the same before and after it. No
 * reader has to wait for a writer, not even for one that was stopped half way.
 */
struct cpuclk_map_slot {
	__u32 seq;
	__u8 present;
	__u8 left_alone;	/* it was isolated at its latest sample, and so takes no more */
	__u8 isolated_since;	/* an open of the map has found it isolated since then */
	__u8 padding;
	__u64 resets;
	__u64 reserved[6];
	struct cpuclk_map_sample samples[2];
};

/* A stale sample lacks any amount of work, so its counts are as unknown as none at all. */
static inline bool cpuclk_state_has_counts(__u32 state)
{
	return state != CPUCLK_STALE && state != CPUCLK_UNSUPPORTED;
}

/* A sample's state as a reader is told it. One from before @asleep_before_ns is overdue. */
static inline __u32 cpuclk_judge_state(__u32 state, bool left_alone, __u64 time_ns,
				       __s64 asleep_before_ns)
{
	if (state != CPUCLK_RUNNING && state != CPUCLK_IDLE)
		return state;
	if (left_alone)
		return CPUCLK_STALE;
	return (__s64)time_ns < asleep_before_ns ? CPUCLK_IDLE : state;
}

#endif
