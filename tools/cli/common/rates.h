/* SPDX-License-Identifier: GPL-2.0-only */
/* Pure: turns one CPU's successive samples into turbostat's figures, and averages them. */
#ifndef CPUCLK_RATES_H
#define CPUCLK_RATES_H

#include "lib/machine.h"

/* Over less running time, the counters' steps and the gap between their reads spoil the ratio. */
#define MIN_RUNNING_NS 100000

/* The time and the rates that all samples of one snapshot share. */
struct timebase {
	/* Taken just before the snapshot. */
	uint64_t time_ns;
	/* The module's background interval, or 0 where the samples are new. */
	uint64_t sampling_ns;
	uint64_t mperf_hz, tsc_hz;
	/* The module's interval, also where the samples are new. */
	uint64_t interval_ns;
	/* How much more time has really passed since the last snapshot than time_ns says, as a share. */
	double slew;
	/* Whether the TSC's rate changes with the power state, so that it cannot tell the time. */
	bool tsc_varies;
};

enum note {
	NOTE_ESTIMATED = 1 << 0,	/* some cycles were estimated across a reset */
	NOTE_HELD = 1 << 1,		/* no sample was due: the figures are the last ones */
	NOTE_PENDING = 1 << 2,		/* it runs, but its work is in no sample yet */
	NOTE_RESTARTED = 1 << 3,	/* there is nothing to compare the sample with */
	NOTE_PARTIAL = 1 << 4,		/* an average that lacks an online CPU */
	NOTE_RESET = 1 << 5,		/* by perf: a reset has spoilt the counts, or may have */
	NOTE_TRIMMED = 1 << 6,		/* an estimate of work around a command was taken off */
};

struct rates {
	/* False where only resets and notes mean anything. */
	bool known;
	bool offline;
	unsigned int notes;
	double avg_hz, tsc_hz;
	/* Shares, from 0 to 1: of the time, and of the cycles. */
	double busy, estimated;
	/* 0 where the CPU has not yet run for long enough to show a clock. */
	double busy_hz;
	/* It hardly ran in this window, and that is the clock at which it last did. */
	bool old_clock;
	/* The length of the window that the figures describe. */
	double window_ns;
	uint64_t resets;
};

/* One CPU's latest sample and figures. Starts as zeroes, and is zeroed when the module is reloaded. */
struct track {
	struct cpuclk_cpu sample;
	/* Where the last window ended. */
	uint64_t edge_ns;
	struct rates rates;
};

/* Starts as zeroes. */
struct average {
	struct rates sum;
	/* Over the CPUs that have a clock: that clock times the busy share, and the share. */
	double weighted_hz, weight;
	int cpus, clocks, old_clocks;
};

/* The greatest age that the sample of a CPU reaches while it keeps running. */
uint64_t rates_due_ns(const struct timebase *timebase);

void rates_update(struct track *track, const struct cpuclk_cpu *sample,
		  const struct timebase *timebase);

/*
 * Narrows @rates to the @wanted_ns of its window in which a command ran. In the rest, the CPU is
 * taken to have worked as it did in the window @after.
 */
void rates_trim(struct rates *rates, const struct rates *after, double wanted_ns);

void average_add(struct average *average, const struct rates *rates);
struct rates average_result(const struct average *average);

/* "estimated+held", or "" for none. Valid until the next call. */
const char *notes_text(unsigned int notes);

#endif
