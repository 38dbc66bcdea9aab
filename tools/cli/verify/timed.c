// SPDX-License-Identifier: GPL-2.0-only
/*
 * The loop of cpuclk measure, between two of the module's samples. Every other witness reads
 * some counter; this one shows that the counters themselves tell the clock.
 */
#include <fcntl.h>
#include <unistd.h>

#include "lib/timed/timed.h"
#include "verify.h"

/* One at a time, since a busy sibling thread would disturb the chains. */
#define MOST_CPUS	16
#define RAMP_NS		60000000
#define LOOP_NS		40000000

static const char *time_cpu(struct trial *t)
{
	struct reading first, last;
	struct timed_clock clock;
	int msr;

	move_to(t->cpu);
	msr = open_msr(t->cpu, O_RDONLY);
	timed_ramp_up(RAMP_NS);
	first = take_reading(t->cpu, msr);
	timed_measure(LOOP_NS, &clock);
	last = take_reading(t->cpu, msr);
	close(msr);
	/* The running time is MPERF's, which other checks hold against the kernel's clock. */
	t->loop_hz = file_value_at(SYS "mperf_hz") * (last.total[APERF] - first.total[APERF]) /
		     (last.total[MPERF] - first.total[MPERF]);
	t->timed_hz = (struct range){ clock.hz * (1 - clock.spread), clock.hz * (1 + clock.spread) };
	return clock.fault;
}

void time_instructions(struct trials *trials)
{
	for (int i = 0; i < trials->count; i += (trials->count + MOST_CPUS - 1) / MOST_CPUS)
		trials->not_timed = time_cpu(&trials->each[i]);
}
