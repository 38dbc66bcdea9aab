/* SPDX-License-Identifier: GPL-2.0-only */
/* For the tests of the command's pure parts. SEED in the environment picks other cases. */
#ifndef CHECK_H
#define CHECK_H

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/common/cli.h"
#include "lib/system/scan.h"

/* The story that a failure names. */
static const char *story = "";

#define CHECK(condition) \
	((condition) ? (void)0 : errx(1, "%s, line %d: not %s, for '%s'", __func__, __LINE__, \
				      #condition, story))

#define PICK(array) ((array)[below(ARRAY_SIZE(array))])

static inline void seed_cases(void)
{
	srand48(atol(getenv("SEED") ?: "1"));
}

static inline uint64_t any_bits(void)
{
	return (uint64_t)(uint32_t)mrand48() << 32 | (uint32_t)mrand48();
}

static inline uint64_t below(uint64_t limit)
{
	return any_bits() % limit;
}

/* Of any length, and not nearly always 19 digits. */
static inline uint64_t any_number(void)
{
	return any_bits() >> below(64);
}

#endif
