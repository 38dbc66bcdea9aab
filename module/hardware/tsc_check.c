// SPDX-License-Identifier: GPL-2.0-only
/*
 * A kernel that has calibrated the TSC wrongly moves to another clock source,
 * but keeps its wrong tsc_khz. CLOCK_MONOTONIC_RAW then tells the true rate.
 */
#include <linux/delay.h>
#include <linux/irqflags.h>
#include <linux/ktime.h>
#include <linux/math64.h>
#include <linux/sched.h>
#include <asm/tsc.h>

#include "tsc_check.h"

/* Two sound clocks can differ by their crystals' tolerance and the kernel's calibration. */
#define SAME_RATE_PPM	1000
/* A correction is timed this well, or as well as LONGEST_NS allow. */
#define WANTED_PPM	20
#define LONGEST_NS	(200 * NSEC_PER_MSEC)
/* A clock source that does not step within this many reads is jiffies. */
#define STAMP_READS	32

/* The clock stepped to @ns within @width TSC ticks before @tsc. */
struct stamp {
	u64 ns, tsc, width;
};

static bool take_stamp(struct stamp *stamp)
{
	u64 before, start, ns, end, last_ns;
	int i;

	stamp->width = U64_MAX;
	local_irq_disable();
	before = rdtsc_ordered();
	last_ns = ktime_get_raw_ns();
	for (i = 0; i < STAMP_READS; i++) {
		start = rdtsc_ordered();
		ns = ktime_get_raw_ns();
		end = rdtsc_ordered();
		if (ns != last_ns && ns - last_ns < 100 * NSEC_PER_USEC &&
		    end - before < stamp->width)
			*stamp = (struct stamp) { ns, end, end - before };
		before = start;
		last_ns = ns;
	}
	local_irq_enable();
	return stamp->width != U64_MAX;
}

static u64 ppm(u64 part, u64 whole)
{
	return div64_u64(part * 1000000, whole ?: 1);
}

static u32 time_tsc(u32 believed_khz)
{
	u64 khz, doubt_ppm, off_ppm;
	struct stamp first, last;

	if (!take_stamp(&first))
		return 0;
	do {
		cond_resched();
		if (!take_stamp(&last) || last.tsc <= first.tsc || last.ns <= first.ns)
			return 0;
		khz = ppm(last.tsc - first.tsc, last.ns - first.ns);
		doubt_ppm = ppm(max(first.width, last.width), last.tsc - first.tsc);
		off_ppm = ppm(abs((s64)khz - believed_khz), khz);
		if (off_ppm + doubt_ppm < SAME_RATE_PPM)
			return 0;
	} while (doubt_ppm > WANTED_PPM && last.ns - first.ns < LONGEST_NS);
	return doubt_ppm < SAME_RATE_PPM && off_ppm > SAME_RATE_PPM ? khz : 0;
}

u32 cpuclk_tsc_check(u32 believed_khz)
{
	if (!time_tsc(believed_khz))
		return 0;
	/* A kernel that refines tsc_khz changes its clock source a moment later. */
	msleep(100);
	return time_tsc(believed_khz);
}
