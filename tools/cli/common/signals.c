// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <unistd.h>

#include "signals.h"

#define GRACE_S 2

static atomic_int ending_signal;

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
	sigaction(number, &(struct sigaction){ .sa_handler = ask_to_end, .sa_flags = SA_RESTART },
		  NULL);
}

int asked_to_end(void)
{
	return ending_signal;
}
