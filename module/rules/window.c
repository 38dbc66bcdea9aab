// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Each function here that returns a bool is a rule, as in ledger.c. */
#include <linux/kernel.h>
#include <linux/time64.h>

#include "window.h"

/* The moment of a read is uncertain by some 200 core cycles, which is 0.05% of this. */
#define MIN_CYCLES	400000
/* Under an eighth of MPERF's rate is below a processor's ordinary clocks. */
#define CRAWL_DIVISOR	8

/* Opens a window that owes nothing to the time before. */
void cpuclk_window_restart(struct cpuclk_window *window, const struct cpuclk_ledger *ledger)
{
	window->clock_ns = ledger->hint.clock_ns;
	window->mperf = ledger->total.mperf;
	window->measured = cpuclk_ledger_measured(ledger);
}

static bool ran_too_briefly(const struct cpuclk_pair *gain, u32 mperf_khz)
{
	return gain->mperf < mperf_khz;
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
static bool may_hold_a_stall(const struct cpuclk_window *window, const struct cpuclk_hint *hint,
			     const struct cpuclk_pair *gain)
{
	return crawls(gain) && !window->crawled && hint->probed && !crawls(&hint->probe);
}

/* Gains that are too small for a ratio are carried into the next window. */
static void take_ratio(struct cpuclk_window *window, const struct cpuclk_ledger *ledger)
{
	struct cpuclk_pair measured = cpuclk_ledger_measured(ledger);
	struct cpuclk_pair gain = cpuclk_pair_since(&measured, &window->measured);

	if (ran_too_briefly(&gain, ledger->mperf_khz) || has_too_few_cycles(&gain))
		return;
	if (!may_hold_a_stall(window, &ledger->hint, &gain))
		window->ratio = cpuclk_ratio(gain.aperf, gain.mperf);
	window->crawled = crawls(&gain);
	window->measured = measured;
}

void cpuclk_window_close(struct cpuclk_window *window, const struct cpuclk_ledger *ledger)
{
	take_ratio(window, ledger);
	window->busy = ledger->total.mperf - window->mperf >
		       mul_u64_u32_div(cpuclk_excess(ledger->hint.clock_ns, window->clock_ns),
				       ledger->mperf_khz, NSEC_PER_MSEC * CPUCLK_IDLE_DIVISOR);
	window->clock_ns = ledger->hint.clock_ns;
	window->mperf = ledger->total.mperf;
}

/* Takes from the open window what is certain already: a first clock, and that the CPU is busy. */
void cpuclk_window_peek(struct cpuclk_window *window, const struct cpuclk_ledger *ledger,
			unsigned int interval_ms)
{
	if (!window->ratio)
		take_ratio(window, ledger);
	if (ledger->total.mperf - window->mperf >
	    (u64)interval_ms * ledger->mperf_khz / CPUCLK_IDLE_DIVISOR)
		window->busy = true;
}
