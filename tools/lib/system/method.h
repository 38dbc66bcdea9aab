/* SPDX-License-Identifier: MIT */
/*
 * The methods by which clocks and cycles can be had, and the one place where one is chosen.
 *
 * A job, such as counting a program's cycles, is a table with a start function for each method
 * that can do it. The library has the tables; a caller only says which method it wants.
 */
#ifndef CPUCLK_METHOD_H
#define CPUCLK_METHOD_H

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

/*
 * Starts @job by the @wanted method, or for METHOD_AUTO by the first that can. A method that
 * @starts leaves NULL cannot do this job. Returns 0, or the error of the best method tried.
 */
int method_choose(const method_start_t starts[METHODS], enum method wanted, void *job,
		  struct method_choice *choice);

#endif
