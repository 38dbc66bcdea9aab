// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kernel.h>
#include <linux/ktime.h>

#include "suspends.h"

static struct cpuclk_suspend ring[CPUCLK_SUSPENDS_KEPT];
static unsigned int count;
static u64 slept_before_ns;

void __init cpuclk_suspends_init(void)
{
	slept_before_ns = ktime_mono_to_any(0, TK_OFFS_BOOT);
}

void cpuclk_suspends_add(void)
{
	u64 slept_ns = ktime_mono_to_any(0, TK_OFFS_BOOT);

	ring[count % CPUCLK_SUSPENDS_KEPT] =
		(struct cpuclk_suspend) { ktime_get_ns(), slept_ns - slept_before_ns };
	slept_before_ns = slept_ns;
	/* Pairs with the acquire below. */
	smp_store_release(&count, count + 1);
}

bool cpuclk_suspends_get(unsigned int index, struct cpuclk_suspend *suspend)
{
	/* Pairs with the release above. */
	unsigned int end = smp_load_acquire(&count);

	index += end - min_t(unsigned int, end, CPUCLK_SUSPENDS_KEPT);
	if (index >= end)
		return false;
	/* A reader that races with a new entry may get it in the oldest one's place. */
	*suspend = data_race(ring[index % CPUCLK_SUSPENDS_KEPT]);
	return true;
}
