// SPDX-License-Identifier: GPL-2.0-only
/* What the method "timed" makes of the rounds of processors that are not at hand. */
#include <errno.h>
#include <math.h>

#include "check.h"
#include "lib/timed/timed.h"

#define TSC_HZ	2e9
#define ROUNDS	100

/* A core at @ghz whose instructions seem to take these cycles. */
#define AT(ghz, add, multiply, call) { 2.0 * (add) / (ghz), 2.0 * (multiply) / (ghz), 2.0 * (call) / (ghz) }

static const struct story {
	const char *name;
	/* Of each hundred rounds, @odd_count are @odd. */
	struct timed_round usual, odd;
	int odd_count, error;
	double ghz, spread;
} stories[] = {
	{ "a quiet core", AT(3, 1, 3, 5), .ghz = 3 },
	{ "a throttled core", AT(0.05, 1, 3, 5), .ghz = 0.05 },
	{ "Bulldozer", AT(4, 1, 4, 5), .ghz = 4 },
	{ "Prescott", AT(3.2, 1, 10, 8), .ghz = 3.2 },
	{ "a clock that moves", AT(3, 1, 3, 5), AT(2.7, 1, 3, 5), 30, .ghz = 3, .spread = 0.1 },
	{ "a sibling that is mostly busy", AT(3, 1.15, 3.05, 9), AT(3, 1, 3, 5), 15, .ghz = 3 },
	{ "a sibling that delays additions a little", AT(3, 1.015, 3, 6), .ghz = 3 },
	{ "a light sibling that never rests", AT(3, 1.06, 3.06, 6), .ghz = 3 / 1.02 },
	{ "one that rests at times", AT(3, 1.06, 3.06, 6), AT(3, 1, 3, 5), 15, .ghz = 3 },
	{ "multiplications that are slower than they can be", AT(3, 1, 3.1, 5), .error = -EAGAIN },
	{ "a heavy sibling that never rests", AT(3, 1.15, 3.05, 9), .error = -EAGAIN },
	{ "a sibling that makes 3 cycles look like 2", AT(3, 1.5, 3, 9), .error = -EAGAIN },
	{ "agreement by chance", AT(3, 1.15, 3.05, 9), AT(2, 1, 3, 5), 5, .error = -EAGAIN },
	{ "a TSC that stepped back", AT(3, 1, 3, 5), AT(3, -9, -27, 5), 20, .ghz = 3 },
	{ "a core that folds additions", AT(3, 0.2, 3, 5), .error = -EOPNOTSUPP },
	{ "an interpreter", AT(1, 1, 1, 4), .error = -EOPNOTSUPP },
	{ "a translator", AT(3, 1, 3, 40), .error = -EOPNOTSUPP },
	{ "a TSC that stands still", AT(3, 0, 0, 0), .error = -EOPNOTSUPP },
};

int main(void)
{
	struct timed_round rounds[ROUNDS];
	struct timed_clock clock;

	for (const struct story *s = stories; s < stories + ARRAY_SIZE(stories); s++) {
		story = s->name;
		for (int i = 0; i < ROUNDS; i++)
			rounds[i] = i * 37 % ROUNDS < s->odd_count ? s->odd : s->usual;
		CHECK(timed_judge(rounds, ROUNDS, TSC_HZ, &clock) == s->error);
		CHECK(fabs(clock.hz - s->ghz * 1e9) <= s->ghz * 1e3);
		CHECK(fabs(clock.spread - s->spread) < 1e-6);
		CHECK(!clock.fault == !s->error);
	}
	story = "a clock source that counts jiffies";
	CHECK(timed_judge(&stories->usual, 1, 0, &clock) == -EOPNOTSUPP);
	return 0;
}
