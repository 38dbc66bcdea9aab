/* SPDX-License-Identifier: GPL-2.0-only */
/* Signals for a command that runs until it is stopped, and may be stuck in a write by then. */
#ifndef CPUCLK_SIGNALS_H
#define CPUCLK_SIGNALS_H

#include <stdint.h>

/*
 * From now on this signal only asks the program to end. A program that has not ended two seconds
 * later, as when nobody reads its output, is ended by the signal after all.
 */
void end_gently_on(int number);

/* As if that signal had come. */
void ask_to_end(int number);

/* Blocks SIGUSR1, so that one which comes early, or during a write, ends the next sleep. */
void hold_wake_ups(void);

/* After hold_wake_ups(), and by CLOCK_MONOTONIC. SIGUSR1 or a request to end cuts it short. */
void sleep_until(uint64_t deadline_ns);

/* The signal that has asked, or 0. */
int asked_to_end(void);

/* Ends the program as that signal would have. */
void end_by_signal(void);

#endif
