/* SPDX-License-Identifier: MIT */
/*
 * The one engine that counts a thread, a command or a process, between cpuclk_begin() and
 * cpuclk_end(). These are its calls for those who make their own plan. Not installed.
 */
#ifndef CPUCLK_HANDLE_H
#define CPUCLK_HANDLE_H

#include "backend.h"
#include "count.h"

/*
 * Opens a handle for one pass of @plan, which must outlive it. @details is CPUCLK_DETAILS.
 * Returns 0 or refuse().
 */
int handle_open(struct cpuclk **clk, const struct plan *plan, int pass, bool details, struct refusal *refusal);

/* cpuclk_begin_command(), which returns 0 or refuse(). */
int handle_begin_command(struct cpuclk *clk, pid_t child, struct refusal *refusal);

/* How long the caller may wait before the next cpuclk_poll(), if no child ends. -1 is for ever. */
int handle_poll_ms(const struct cpuclk *clk);

/*
 * What a counter gained until the last cpuclk_end(), even if that failed for another's sake.
 * Not for a thread without details or events.
 */
struct count handle_count(const struct cpuclk *clk, int counter);

/* Makes a plan from a caller's @flags, as for cpuclk_open(). Returns 0 or -errno. */
int open_plan(struct plan *plan, unsigned int flags, enum method wanted, const char *events);

/* Sets a thread's overhead from empty regions, and with details its ref_step. Returns 0 or -EBUSY. */
int open_calibrate(struct cpuclk *clk);

#endif
