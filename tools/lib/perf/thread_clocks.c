// SPDX-License-Identifier: MIT
/* Opens the hardware's clocks for the calling thread, and shares them among its handles. */
#include <errno.h>
#include <pthread.h>

#include "rdpmc.h"
#include "system/perf_error.h"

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

/* A fork has wiped them. */
static void forget_handles(void)
{
	handles = NULL;
	unlock_handles();
}

/* Else a child could inherit the lock from a thread that it does not have. */
static __attribute__((constructor)) void unlock_after_fork(void)
{
	pthread_atfork(lock_handles, unlock_handles, forget_handles);
}

static const struct cpuclk *find_own_handle(void)
{
	const struct cpuclk *clk = handles;

	while (clk && clk->owner != thread_serial)
		clk = clocks_of(clk)->next;
	return clk;
}

uint64_t thread_clocks_held(bool *with_kernel)
{
	const struct cpuclk *other;
	uint64_t held = 0;

	lock_handles();
	other = find_own_handle();
	if (other) {
		held = clocks_of(other)->events.counters;
		*with_kernel = other->plan->with_kernel;
	}
	unlock_handles();
	return held;
}

static int use_rdpmc(struct cpuclk *clk)
{
	struct thread_clocks *clocks = clocks_of(clk);
	int kinds = 0, error = event_set_map(&clocks->events);

	if (error)
		return error;
	for (int i = 0; i < clocks->events.count; i++) {
		const struct event *event = &clocks->events.list[i];

		if (event->members)
			clocks->pages[kinds++].cycles = event->page;
		clocks->pages[kinds - 1].ref = event->page;
		clocks->pmc_mask = UINT64_MAX >> (-event->page->pmc_width & 63);
	}
	clk->read_clocks = rdpmc_ends;
	return 0;
}

static int open_clocks(struct cpuclk *clk, struct refusal *refusal)
{
	struct thread_clocks *clocks = clocks_of(clk);
	const struct plan *plan = clk->plan;
	const struct cpuclk *other;
	int error;

	clk->counters &= ~ALL_CLOCKS;
	lock_handles();
	other = find_own_handle();
	error = other ? event_set_share(&clocks->events, &clocks_of(other)->events) :
		event_set_add(&clocks->events, &plan->counters, plan->clocks, ALL_PMUS, THIS_THREAD_ONLY);
	clocks->next = handles;
	handles = clk;
	unlock_handles();
	if (!error && plan->rdpmc != RDPMC_NEVER)
		error = use_rdpmc(clk);
	if (error == -EOPNOTSUPP && plan->rdpmc != RDPMC_ONLY)
		return 0;
	return error ? refuse_perf(refusal, error, PARANOIA_USER) : 0;
}

static void close_clocks(struct cpuclk *clk)
{
	lock_handles();
	for (struct cpuclk **link = &handles; *link; link = &clocks_of(*link)->next) {
		if (*link == clk) {
			*link = clocks_of(clk)->next;
			break;
		}
	}
	unlock_handles();
	event_set_close(&clocks_of(clk)->events);
}

static int read_begin(struct cpuclk *clk)
{
	int error = clock_events_begin(clk) ?: event_set_begin(&clocks_of(clk)->events);

	clk->begun = !error;
	return error;
}

static int read_end(struct cpuclk *clk, struct cpuclk_result *result)
{
	struct gains gains;

	return event_set_end(&clocks_of(clk)->events, &gains) ?: clock_events_judge(clk, &gains, result);
}

const struct source thread_clocks_source = {
	.key = "hardware",
	.description = "the hardware's cycle events",
	.takes_counters = true,
	.open = open_clocks,
	.close = close_clocks,
	.ends = { read_begin, read_end },
};
