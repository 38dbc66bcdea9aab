// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <linux/kernel.h>
#include <linux/math64.h>
#include <linux/time64.h>

#include "dip.h"

/*
 * Under a short sampling interval, one burst of a light load fills a window
 * before the governor has reacted. This is below any window of the default interval.
 */
#define MIN_DIP_NS	(75 * NSEC_PER_MSEC)
/*
 * A load near the half would cut one dip into many, which fill the log. So a dip
 * may go on after this many slow windows in which the CPU was only a quarter busy.
 */
#define MAX_LULLS	2

/*
 * The first and the last window may lie partly outside the dip, so the mean
 * leaves them out. Of only two, the slower is the one that lies within it.
 */
static void extend(struct cpuclk_dip_finder *finder, const struct cpuclk_span *span)
{
	struct cpuclk_dip *dip = &finder->dip;

	finder->inner_khz_ms += finder->last_khz * finder->last_ms;
	finder->inner_ms += finder->last_ms;
	finder->lulls = 0;
	finder->last_khz = span->khz;
	finder->last_ms = div_u64(span->running_ns, NSEC_PER_MSEC);
	dip->duration_ns = span->end_ns - dip->start_ns;
	dip->min_khz = min(dip->min_khz, span->khz);
	dip->mean_khz = finder->inner_ms ? div64_u64(finder->inner_khz_ms, finder->inner_ms) :
					   dip->min_khz;
	dip->limits |= span->limits;
}

/**
 * cpuclk_dip_add() - judge the next window
 * @finder: one CPU's state
 * @span: the window, which begins where the last one ended
 * @slow_khz: a clock below this is slow
 *
 * Return: what has become of @finder->dip.
 */
enum cpuclk_dip_news cpuclk_dip_add(struct cpuclk_dip_finder *finder,
				    const struct cpuclk_span *span, u32 slow_khz)
{
	bool told = finder->open && finder->dip.duration_ns >= MIN_DIP_NS;
	bool slow = span->khz && span->khz < slow_khz;

	if (!slow || 2 * span->running_ns < span->elapsed_ns) {
		if (slow && told && 4 * span->running_ns >= span->elapsed_ns &&
		    finder->lulls++ < MAX_LULLS)
			return CPUCLK_DIP_LASTS;
		finder->open = false;
		return told ? CPUCLK_DIP_ENDED : CPUCLK_NO_DIP;
	}
	if (finder->open)
		extend(finder, span);
	else
		*finder = (struct cpuclk_dip_finder) {
			.open = true,
			.dip = {
				.start_ns = span->start_ns,
				.duration_ns = span->end_ns - span->start_ns,
				.min_khz = span->khz,
				.mean_khz = span->khz,
				.limits = span->limits,
			},
		};
	if (told)
		return CPUCLK_DIP_LASTS;
	return finder->dip.duration_ns >= MIN_DIP_NS ? CPUCLK_DIP_BEGAN : CPUCLK_NO_DIP;
}
