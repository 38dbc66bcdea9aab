/* SPDX-License-Identifier: MIT */
/* The methods by which clocks and cycles can be had, and why one was refused. See backend.h. */
#ifndef CPUCLK_METHOD_H
#define CPUCLK_METHOD_H

#include <stdbool.h>

/* After METHOD_AUTO, the best comes first. */
enum method {
	METHOD_AUTO,
	METHOD_MODULE,	/* the module's totals, which survive resets */
	METHOD_PERF,	/* the kernel's msr PMU, or the hardware's cycle events */
	METHOD_TIMED,	/* dependent instructions, timed against the TSC */
	METHODS
};

extern const char *const method_names[METHODS];

/* Why a method cannot do a job here, and the fix: one line without a full stop. */
struct refusal {
	char text[384];
	bool no_counters;	/* the cause is that the processor shows none */
	bool goes_first;	/* its fix is a single step, or no other method's would help */
};

/* Sets the text, and returns @error, which is a negative errno value. */
int refuse(struct refusal *refusal, int error, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* Returns 0 once @job is ready to be used. Else it undoes its work, and returns refuse(). */
typedef int (*method_start_t)(void *job, struct refusal *refusal);

struct method_choice {
	enum method method;		/* the one that started, or METHOD_AUTO for none */
	struct refusal why_not[METHODS];	/* empty for a method that was not tried */
};

/* Of the methods that were tried: the one whose refusal is the most useful, or METHOD_AUTO. */
enum method method_to_blame(const struct method_choice *choice);

#endif
