/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The module's binary interface, for the module and for the tools: the states of a CPU,
 * the map, and the ioctl of /proc/cpuclk/thread and tree. docs/ABI describes each.
 */
#ifndef CPUCLK_UAPI_H
#define CPUCLK_UAPI_H

#include <linux/ioctl.h>
#include <linux/types.h>
#ifndef __KERNEL__
#include <stdbool.h>
#endif

enum cpuclk_state {
	CPUCLK_OFFLINE,
	CPUCLK_RUNNING,
	CPUCLK_IDLE,
	CPUCLK_STALE,
	CPUCLK_UNSUPPORTED,
	CPUCLK_STATES
};

/* In the same order. */
#define CPUCLK_STATE_NAMES { "offline", "running", "idle", "stale", "unsupported" }

/* The columns of a task's counts, and the numbers of the perf events. */
enum cpuclk_total {
	CPUCLK_TOTAL_APERF,
	CPUCLK_TOTAL_MPERF,
	CPUCLK_TOTAL_APERF_ESTIMATED,
	CPUCLK_TOTAL_MPERF_ESTIMATED,
	CPUCLK_TOTALS
};

struct cpuclk_task_counts {
	__u64 totals[CPUCLK_TOTALS];
	__u32 stopped;		/* tasks that are no longer counted, as they gained privileges */
	__u32 unread;		/* tasks on isolated CPUs, whose latest cycles are missing */
};

#define CPUCLK_IOC_READ		_IOR(0xc7, 1, struct cpuclk_task_counts)

/* /proc/cpuclk/map is a header, and then a slot for each possible CPU. */

/* From here on this open file shows the public samples, even if its opener was privileged. */
#define CPUCLK_IOC_PUBLIC	_IO(0xc7, 2)

/* The version changes only if an old reader would go wrong. Fields may be appended. */
#define CPUCLK_MAP_VERSION	1
#define CPUCLK_MAP_STATES	16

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
