// SPDX-License-Identifier: MIT
/* Maps the hardware's clocks for RDPMC, and shares them among the handles of a thread. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "handle.h"

/* A fork wipes the handles, which ends the child's list at its first one. */
static struct cpuclk *handles;
static pthread_mutex_t handles_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_handles(void)
{
	pthread_mutex_lock(&handles_lock);
}

static void unlock_handles(void)
{
	pthread_mutex_unlock(&handles_lock);
}

/* Else a child could inherit the lock from a thread that it does not have. */
static __attribute__((constructor)) void unlock_after_fork(void)
{
	pthread_atfork(lock_handles, unlock_handles, unlock_handles);
}

/* By the thread's ID too, since a new thread may get the memory of one that has ended. */
static const struct cpuclk *find_own_handle(void)
{
	const struct cpuclk *clk = handles;
	pid_t tid = syscall(SYS_gettid);

	while (clk && (clk->owner != this_thread() || clk->tid != tid))
		clk = clk->next;
	return clk;
}

void rdpmc_find_held_clocks(struct plan *plan)
{
	const struct cpuclk *other;

	lock_handles();
	other = find_own_handle();
	if (other) {
		plan->held_clocks = other->clocks.set;
		plan->held_with_kernel = !(other->blank.flags & CPUCLK_USER_ONLY);
	}
	unlock_handles();
}

/* Each handle has descriptors and mappings of its own, so they can be closed in any order. */
static int copy_clocks(struct groups *clocks, const struct groups *from)
{
	clocks->set = from->set;
	for (int i = 0; i < from->gauge.count; i++) {
		struct gauge_event event = from->gauge.events[i];

		event.fd = fcntl(event.fd, F_DUPFD_CLOEXEC, 0);
		if (event.fd < 0)
			return -errno;
		clocks->gauge.events[clocks->gauge.count++] = event;
	}
	return 0;
}

static int map_clocks(struct cpuclk *clk)
{
	const struct gauge *gauge = &clk->clocks.gauge;
	int kinds = 0;

	for (const struct gauge_event *event = gauge->events; event < gauge->events + gauge->count; event++) {
		struct perf_event_mmap_page *page = perf_map(event->fd);

		if (!page)
			return -ENOMEM;
		if (event->leader)
			clk->pages[kinds++].cycles = page;
		clk->pages[kinds - 1].ref = page;
		clk->pmc_mask = UINT64_MAX >> (-page->pmc_width & 63);
		if (!page->cap_user_rdpmc)
			return -EOPNOTSUPP;
	}
	return 0;
}

int rdpmc_open(struct cpuclk *clk, const struct plan *plan)
{
	const struct cpuclk *other;
	int error;

	lock_handles();
	other = plan->held_clocks ? find_own_handle() : NULL;
	error = other ? copy_clocks(&clk->clocks, &other->clocks) : 0;
	clk->tid = syscall(SYS_gettid);
	clk->next = handles;
	handles = clk;
	unlock_handles();
	if (!other)
		error = groups_open(&clk->clocks, &plan->counters, plan->clocks);
	return error ?: map_clocks(clk);
}

void rdpmc_close(struct cpuclk *clk)
{
	lock_handles();
	for (struct cpuclk **link = &handles; *link; link = &(*link)->next) {
		if (*link == clk) {
			*link = clk->next;
			break;
		}
	}
	unlock_handles();
	for (struct pages *pages = clk->pages; pages->cycles; pages++) {
		if (pages->ref != pages->cycles)
			perf_unmap(pages->ref);
		perf_unmap(pages->cycles);
	}
}
