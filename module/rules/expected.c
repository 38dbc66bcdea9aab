// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <linux/kernel.h>
#include <linux/math64.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "expected.h"

/* The other CPUs' load is known a window late, so only a clock that lasts longer is usual. */
#define MIN_RUN_WINDOWS	3
#define MIN_RUN_NS	(200 * NSEC_PER_MSEC)
/* The usual clock follows a slightly lower one over about this much work, as after a cold start. */
#define FADE_NS		(3600 * NSEC_PER_SEC)
/*
 * What turbo may lose with each further level of load. From one core to all that is 44%, as in a
 * thin laptop. A server loses about 20%.
 */
#define LEVEL_DIVISOR	16

void cpuclk_usual_add(struct cpuclk_usual_clocks *usual, u32 khz, u64 ns, unsigned int level)
{
	u32 *known;

	if (!khz) {
		memset(&usual->run, 0, sizeof(usual->run));
		return;
	}
	usual->run.khz = usual->run.windows ? min(usual->run.khz, khz) : khz;
	usual->run.level = usual->run.windows ? min_t(u8, usual->run.level, level) : level;
	usual->run.ns += ns;
	if (++usual->run.windows < MIN_RUN_WINDOWS || usual->run.ns < MIN_RUN_NS)
		return;

	known = &usual->khz[usual->run.level];
	if (usual->run.khz >= *known)
		*known = usual->run.khz;
	else
		*known -= mul_u64_u64_div_u64(*known - usual->run.khz,
					      min_t(u64, usual->run.ns, FADE_NS), FADE_NS);
	memset(&usual->run, 0, sizeof(usual->run));
}

u32 cpuclk_usual_khz(const struct cpuclk_usual_clocks *usual, unsigned int level)
{
	u32 khz = 0;

	for (; level < CPUCLK_LOAD_LEVELS; level++)
		khz = max(khz, usual->khz[level]);
	return khz;
}

u32 cpuclk_expected_khz(const struct cpuclk_usual_clocks *usual, unsigned int level, u32 base_khz)
{
	u32 khz = max(base_khz, cpuclk_usual_khz(usual, level));
	unsigned int i;

	for (i = 0; i < level; i++)
		khz = max(khz, usual->khz[i] - usual->khz[i] / LEVEL_DIVISOR * (level - i));
	return khz;
}
