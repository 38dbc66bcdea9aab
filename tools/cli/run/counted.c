// SPDX-License-Identifier: GPL-2.0-only
/* One counted run: of a command, or of a running process until it ends or the user has seen enough. */
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "run.h"

static void end_and_close(struct cpuclk *clk, struct outcome *outcome)
{
	/* An error may concern one count only, so each is fetched by itself. */
	cpuclk_end(clk, &(struct cpuclk_result){ 0 });
	for (int counter = 0; counter < MAX_ITEMS; counter++)
		outcome->counts[counter] = handle_count(clk, counter);
	outcome->result = clk->last;
	outcome->failure = clk->failure;
	cpuclk_close(clk);
}

void outcome_take_end(struct outcome *outcome, struct child *child)
{
	outcome->exec_status = child_exec_status(child);
	outcome->wait_status = child->wait_status;
	outcome->interrupted = child->interrupted;
	outcome->usage = child->usage;
}

bool run_command_once(char **command, const struct plan *plan, int pass, const int *files,
		      struct outcome *outcome, struct refusal *refusal)
{
	struct child child;
	struct cpuclk *clk;

	if (handle_open(&clk, plan, pass, false, refusal))
		return false;
	child_fork(&child, command, files);
	if (handle_begin_command(clk, child.pid, refusal)) {
		child_abandon(&child);
		cpuclk_close(clk);
		return false;
	}
	child.counted_by = clk;
	child_release(&child);
	while (!child_wait(&child, (unsigned int)handle_poll_ms(clk) * 1000000ULL))
		cpuclk_poll(clk);
	end_and_close(clk, outcome);
	outcome_take_end(outcome, &child);
	return true;
}

void run_attached(const struct plan *plan, struct outcome *outcome)
{
	struct pollfd ends[] = { { .events = POLLIN }, { .events = POLLIN } };
	struct refusal refusal;
	struct rlimit files;
	struct cpuclk *clk;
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
	if (handle_open(&clk, plan, 0, false, &refusal))
		errx(1, "cannot count process %d: %s", plan->pid, refusal.text);
	if (cpuclk_begin(clk))
		errx(1, "cannot count process %d: it has ended; see \"ps\"", plan->pid);
	while (poll(ends, 2, handle_poll_ms(clk)) <= 0)
		cpuclk_poll(clk);
	end_and_close(clk, outcome);
}
