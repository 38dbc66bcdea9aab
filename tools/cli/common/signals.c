// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <unistd.h>

#include "lib/system/clock.h"
#include "signals.h"

#define GRACE_S 2

static atomic_int ending_signal;
/* Those given to end_gently_on(). */
static sigset_t gentle;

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
}

/* A write goes on after the signal, so that a reader who is only slow gets whole lines. */
void end_gently_on(int number)
{
	sigaddset(&gentle, number);
	sigaction(number, &(struct sigaction){ .sa_handler = ask_to_end, .sa_flags = SA_RESTART },
		  NULL);
}

int asked_to_end(void)
{
	return ending_signal;
}

void sleep_until(uint64_t deadline_ns)
{
	sigset_t awaited = gentle;
	uint64_t now_ns, left_ns;
	int caught = -1;

	/* Blocked, so that none comes between the look at the flag and the sleep. */
	sigaddset(&awaited, SIGUSR1);
	sigprocmask(SIG_BLOCK, &awaited, NULL);
	while (caught < 0 && !ending_signal && (now_ns = clock_ns(CLOCK_MONOTONIC)) < deadline_ns) {
		left_ns = deadline_ns - now_ns;
		caught = sigtimedwait(&awaited, NULL,
				      &(struct timespec){ left_ns / NS_PER_S, left_ns % NS_PER_S });
	}
	if (caught > 0 && caught != SIGUSR1)
		ask_to_end(caught);
	sigprocmask(SIG_UNBLOCK, &gentle, NULL);
}
