// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <unistd.h>

#include "lib/system/clock.h"
#include "signals.h"

#define GRACE_S 2

static atomic_int ending_signal;
/* Whether SIGUSR1 is blocked, and so can be left pending for the next sleep. */
static atomic_bool holds_wake_ups;
static sigset_t wake_ups;

void end_by_signal(void)
{
	sigset_t all;

	signal(ending_signal, SIG_DFL);
	raise(ending_signal);
	sigfillset(&all);
	sigprocmask(SIG_UNBLOCK, &all, NULL);
}

static void on_alarm(int number __attribute__((unused)))
{
	end_by_signal();
}

void ask_to_end(int number)
{
	if (atomic_exchange(&ending_signal, number))
		return;
	signal(SIGALRM, on_alarm);
	alarm(GRACE_S);
	/* Ends a sleep that is just about to begin. */
	if (holds_wake_ups)
		raise(SIGUSR1);
}

/* A write goes on after the signal, so that a reader who is only slow gets whole lines. */
void end_gently_on(int number)
{
	struct sigaction action = { .sa_handler = ask_to_end, .sa_flags = SA_RESTART };

	sigaction(number, &action, NULL);
	/* The parent may have left it blocked. */
	sigaddset(&action.sa_mask, number);
	sigprocmask(SIG_UNBLOCK, &action.sa_mask, NULL);
}

int asked_to_end(void)
{
	return ending_signal;
}

static void on_wake_up(int number __attribute__((unused)))
{
}

void hold_wake_ups(void)
{
	sigaddset(&wake_ups, SIGUSR1);
	sigprocmask(SIG_BLOCK, &wake_ups, NULL);
	signal(SIGUSR1, on_wake_up);
	holds_wake_ups = true;
}

void sleep_until(uint64_t deadline_ns)
{
	uint64_t now_ns;
	int caught = -1;

	while (caught < 0 && !ending_signal && (now_ns = clock_ns(CLOCK_MONOTONIC)) < deadline_ns) {
		uint64_t left_ns = deadline_ns - now_ns;

		caught = sigtimedwait(&wake_ups, NULL,
				      &(struct timespec){ left_ns / NS_PER_S, left_ns % NS_PER_S });
	}
}
