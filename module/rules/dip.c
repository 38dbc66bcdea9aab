// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <linux/kernel.h>
#include <linux/math64.h>
#include <linux/time64.h>

#include "dip.h"

/*
 * Under a short sampling interval, one burst of a light load fills a window before the governor
 * has reacted. A dip also needs two windows, since the others' load is known a window late.
 */
#define MIN_DIP_NS	(75 * NSEC_PER_MSEC)
/*
 * The ondemand governor lowers the clock by as much as the CPU has just idled, which can add up to
 * a slow window or two. So a clock that is only that much lower must stay slow for longer.
 */
#define MIN_SHALLOW_DIP_NS	NSEC_PER_SEC
/* New work whose clock rises by this share from window to window is still being sped up. */
#define RAMP_DIVISOR	32
/*
 * A load near saturation would cut one dip into many, which fill the log. So a dip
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
 * @expected_khz: the clock to expect in it
 * @percent: the share of that under which a clock is slow
 *
 * Return: what has become of @finder->dip.
 */
enum cpuclk_dip_news cpuclk_dip_add(struct cpuclk_dip_finder *finder,
				    const struct cpuclk_span *span, u32 expected_khz,
				    unsigned int percent)
{
	bool told = finder->told, is_new_work = !finder->was_saturated, ramps, is_deep;
	bool slow = cpuclk_is_slow(span->khz, expected_khz, percent);

	finder->was_saturated = cpuclk_span_is_busy(span, CPUCLK_SATURATED_PERCENT);
	if (!slow || !finder->was_saturated) {
		if (slow && told && cpuclk_span_is_busy(span, 25) && finder->lulls++ < MAX_LULLS)
			return CPUCLK_DIP_LASTS;
		finder->open = false;
		finder->told = false;
		return told ? CPUCLK_DIP_ENDED : CPUCLK_NO_DIP;
	}
	ramps = finder->open && !told && finder->may_ramp &&
		span->khz > finder->dip.min_khz + finder->dip.min_khz / RAMP_DIVISOR;
	if (!finder->open || ramps) {
		*finder = (struct cpuclk_dip_finder) {
			.open = true,
			.may_ramp = is_new_work || ramps,
			.was_saturated = true,
			.dip = {
				.start_ns = span->start_ns,
				.min_khz = span->khz,
				.limits = span->limits,
			},
		};
		return CPUCLK_NO_DIP;
	}
	extend(finder, span);
	if (told)
		return CPUCLK_DIP_LASTS;
	is_deep = cpuclk_is_slow(mul_u64_u64_div_u64(span->khz, span->elapsed_ns, span->running_ns),
				 expected_khz, percent);
	finder->told = finder->dip.duration_ns >= (is_deep ? MIN_DIP_NS : MIN_SHALLOW_DIP_NS);
	return finder->told ? CPUCLK_DIP_BEGAN : CPUCLK_NO_DIP;
}
