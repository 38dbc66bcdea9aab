/* SPDX-License-Identifier: MIT */
/* Why perf has refused an event, and the fix that works on this machine. */
#ifndef CPUCLK_PERF_ERROR_H
#define CPUCLK_PERF_ERROR_H

#include "method.h"

/* The highest kernel.perf_event_paranoid at which an ordinary user may count such an event. */
enum paranoia { PARANOIA_CPU, PARANOIA_KERNEL, PARANOIA_USER };

/* For an error of perf_open(), event_set_add() or counters_try(), which it returns. */
int refuse_perf(struct refusal *refusal, int error, enum paranoia level);

#endif
