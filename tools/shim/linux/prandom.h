/* SPDX-License-Identifier: MIT */
/* L'Ecuyer's generator LFSR113, seeded so that a seed gives the same numbers as in the kernel. */
#ifndef SHIM_LINUX_PRANDOM_H
#define SHIM_LINUX_PRANDOM_H

#include <linux/types.h>

struct rnd_state {
	u32 part[4];
};

static const struct {
	u32 least, q, shift, s;
} lfsr113[4] = { { 2, 6, 13, 18 }, { 8, 2, 27, 2 }, { 16, 13, 21, 7 }, { 128, 3, 12, 13 } };

static inline void prandom_seed_state(struct rnd_state *random, u64 seed)
{
	u32 start = seed >> 32 ^ seed << 10 ^ seed;

	for (int i = 0; i < 4; i++)
		random->part[i] = start < lfsr113[i].least ? start + lfsr113[i].least : start;
}

static inline u32 prandom_u32_state(struct rnd_state *random)
{
	u32 bits = 0;

	for (int i = 0; i < 4; i++) {
		u32 z = random->part[i];

		random->part[i] = (z & -lfsr113[i].least) << lfsr113[i].s ^
				  (z << lfsr113[i].q ^ z) >> lfsr113[i].shift;
		bits ^= random->part[i];
	}
	return bits;
}

#endif
