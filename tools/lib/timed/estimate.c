// SPDX-License-Identifier: MIT
#include <errno.h>

#include "estimate.h"
#include "system/scan.h"
#include "timed.h"
#include "tsc.h"

#define FIRST_RAMP_NS	20000000
#define FIRST_BUDGET_NS	4000000
/* The chains can disagree for a while, when the clock changes or a sibling thread is busy. */
#define TRIES		4
#define RETRY_NS	2000000

static const char *take_clock(struct estimate *estimate, uint64_t budget_ns, uint64_t ramp_ns)
{
	struct timed_clock clock;

	if (ramp_ns)
		timed_ramp_up(ramp_ns);
	for (int try = 0; try < TRIES; try++)
		if (timed_measure(budget_ns + try * RETRY_NS, &clock) != -EAGAIN)
			break;
	*estimate = (struct estimate){
		.hz = clock.hz,
		.tsc_hz = clock.tsc_hz ?: estimate->tsc_hz,
		.taken_ns = tsc_raw_clock_ns(),
	};
	return clock.fault;
}

int estimate_start(struct estimate *estimate, struct refusal *refusal)
{
	const char *fault = take_clock(estimate, FIRST_BUDGET_NS, FIRST_RAMP_NS);

	return fault ? refuse(refusal, -EOPNOTSUPP, "the clock cannot be timed, as %s", fault) : 0;
}

double estimate_clock(struct estimate *estimate, uint64_t max_age_ns, uint64_t ramp_ns)
{
	if (tsc_raw_clock_ns() - estimate->taken_ns > max_age_ns)
		take_clock(estimate, 0, ramp_ns);
	return estimate->hz;
}

bool estimate_counts(const struct estimate *estimate, double before_hz, uint64_t cpu_ns,
		     uint64_t counts[CLOCK_EVENTS])
{
	double hz = ((before_hz ?: estimate->hz) + (estimate->hz ?: before_hz)) / 2;

	counts[CYCLES] = counts[ESTIMATED_CYCLES] = hz * cpu_ns / NS_PER_S;
	counts[REF_CYCLES] = counts[ESTIMATED_REF_CYCLES] = estimate->tsc_hz * cpu_ns / NS_PER_S;
	return hz;
}
