// SPDX-License-Identifier: GPL-2.0-only
/* Counts a process that is already running, until it ends or the user has seen enough. */
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "run.h"

void run_attached(struct plan *plan, struct outcome *outcome)
{
	struct pollfd ends[] = { { .events = POLLIN }, { .events = POLLIN } };
	struct refusal refusal;
	struct rlimit files;
	struct meter meter;
	sigset_t stop;

	ends[0].fd = syscall(SYS_pidfd_open, plan->pid, 0);
	if (ends[0].fd < 0)
		errx(1, "no process %d (%s); give the PID that \"ps\" shows, and not a thread's",
		     plan->pid, strerror(errno));
	sigemptyset(&stop);
	sigaddset(&stop, SIGINT);
	sigaddset(&stop, SIGTERM);
	sigprocmask(SIG_BLOCK, &stop, NULL);
	ends[1].fd = signalfd(-1, &stop, SFD_CLOEXEC);
	if (ends[1].fd < 0)
		err(1, "cannot wait for a signal");
	/* Each event of each thread is a file. */
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	if (meter_init(&meter, plan, 0, &refusal) || meter_attach(&meter, plan->pid, &refusal))
		errx(1, "cannot count process %d: %s", plan->pid, refusal.text);

	meter_start(&meter);
	while (poll(ends, 2, meter_poll(&meter)) <= 0)
		continue;
	if (meter_stop(&meter, 0, &outcome->measurement, &refusal))
		errx(1, "%s", refusal.text);
}
