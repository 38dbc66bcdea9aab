// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Each function here that returns a bool is a rule, as in ledger.c. */
#include "window.h"

/* The moment of a read is uncertain by some 200 core cycles, which is 0.05% of this. */
#define MIN_CYCLES	400000
/* Under an eighth of MPERF's rate is below a processor's ordinary clocks. */
#define CRAWL_DIVISOR	8

static bool ran_too_briefly(const struct cpuclk_pair *gain, u64 min_mperf)
{
	return gain->mperf < min_mperf;
}

static bool has_too_few_cycles(const struct cpuclk_pair *gain)
{
	return gain->aperf < MIN_CYCLES;
}

static bool crawls(const struct cpuclk_pair *gain)
{
	return gain->aperf < gain->mperf / CRAWL_DIVISOR;
}

/*
 * A CPU crawls for one window, and is at speed by its end: APERF may have been
 * stuck in between. A real crawl goes on, and the next window then shows it.
 */
static bool may_hold_a_stall(const struct cpuclk_window *window, const struct cpuclk_pair *reread,
			     const struct cpuclk_pair *gain)
{
	return crawls(gain) && !window->crawled && reread->mperf && !crawls(reread);
}

void cpuclk_window_close(struct cpuclk_window *window, const struct cpuclk_pair *measured,
			 const struct cpuclk_pair *reread, u64 min_mperf)
{
	struct cpuclk_pair gain = cpuclk_pair_since(measured, &window->start);

	if (ran_too_briefly(&gain, min_mperf) || has_too_few_cycles(&gain))
		return;
	if (!may_hold_a_stall(window, reread, &gain))
		window->ratio = cpuclk_ratio(gain.aperf, gain.mperf);
	window->crawled = crawls(&gain);
	window->start = *measured;
}
