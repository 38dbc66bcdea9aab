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

/* For such a signal that was taken while it was blocked. */
void ask_to_end(int number);

/* By CLOCK_MONOTONIC. Such a signal ends the sleep early, and so does SIGUSR1. */
void sleep_until(uint64_t deadline_ns);

/* The signal that has asked, or 0. */
int asked_to_end(void);

/* Ends the program as that signal would have. */
void end_by_signal(void);

#endif
