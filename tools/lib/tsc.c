// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "module/module_files.h"
#include "system/counters.h"
#include "system/file.h"
#include "tsc.h"

#define READINGS	64
/* A stamp is good to a few nanoseconds, so this gives the rate to well under 1 ppm. */
#define MEASURE_NS	5000000

/*
 * Each reading of the clock lies between two of the TSC. Those that took long were interrupted,
 * and are left out. The rest are averaged, because both clocks move in steps: the TSC of a
 * Zen 2 moves once in 10 ns.
 */
struct tsc_stamp tsc_stamp(void)
{
	struct { uint64_t tsc, ns, took; } readings[READINGS], *best = readings, *r;
	struct tsc_stamp stamp;
	int count = 0, steps = 0;

	for (r = readings; r < readings + READINGS; r++) {
		r->tsc = cpuclk_tsc();
		r->ns = tsc_raw_clock_ns();
		r->took = cpuclk_tsc() - r->tsc;
		steps += r > readings && r->ns != r[-1].ns;
		if (r->took < best->took)
			best = r;
	}
	/* The slowest timer, ACPI's, steps every 280 ns, and takes longer than that to read. */
	stamp = (struct tsc_stamp){ .tsc = best->tsc, .ns = best->ns, .precise = steps > 2 };
	for (r = readings; r < readings + READINGS; r++) {
		if (r->took > best->took + best->took / 2)
			continue;
		stamp.more_ticks += (int64_t)(r->tsc - best->tsc) + r->took / 2.0;
		stamp.more_ns += (int64_t)(r->ns - best->ns);
		count++;
	}
	stamp.more_ticks /= count;
	stamp.more_ns /= count;
	return stamp;
}

double tsc_hz_between(const struct tsc_stamp *first, const struct tsc_stamp *last)
{
	double ticks = (int64_t)(last->tsc - first->tsc) + last->more_ticks - first->more_ticks;
	double ns = (int64_t)(last->ns - first->ns) + last->more_ns - first->more_ns;

	return first->precise && last->precise && ticks > 0 && ns > 0 ? ticks / ns * 1e9 : 0;
}

/* It spins because some TSCs stop in sleep, and starts again on a move because some differ. */
uint64_t tsc_measure_hz(void)
{
	struct tsc_stamp first, last;
	int cpu, tries = 3;

	do {
		cpu = sched_getcpu();
		first = tsc_stamp();
		while (tsc_raw_clock_ns() - first.ns < MEASURE_NS)
			;
		last = tsc_stamp();
	} while (sched_getcpu() != cpu && --tries);
	return tsc_hz_between(&first, &last) + 0.5;
}

/*
 * The first page of any event has the factor with which the kernel turns ticks into time
 * (perf_event_open(2), "cap_user_time"). It is there only while the scheduler's clock is the
 * TSC and is stable. The kernel derives it from a whole number of kHz.
 */
int tsc_perf_hz(uint64_t *hz)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
	};
	int fd = perf_open(&attr, 0, -1, -1);
	struct perf_event_mmap_page *page;
	uint32_t lock, mult, shift;

	if (fd < 0)
		return fd;
	page = perf_map(fd);
	close(fd);
	if (!page)
		return -ENOMEM;
	do {
		lock = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
		mult = page->cap_user_time ? page->time_mult : 0;
		shift = page->time_shift;
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while (__atomic_load_n(&page->lock, __ATOMIC_RELAXED) != lock);
	perf_unmap(page);
	if (!mult || shift > 32)
		return -EOPNOTSUPP;
	*hz = ((1000000ULL << shift) + mult / 2) / mult * 1000;
	return 0;
}

static int by_module(void *job, struct refusal *refusal)
{
	if (file_number(SYS_DIR "tsc_hz", job))
		return 0;
	return errno == ENODATA ? refuse(refusal, -ENODATA, "the module knows no rate") :
	       refuse_unreadable(refusal, SYS_DIR "tsc_hz");
}

static int by_perf(void *job, struct refusal *refusal)
{
	int error = tsc_perf_hz(job);

	if (error == -EOPNOTSUPP)
		return refuse(refusal, error,
			      "perf has the rate only where the scheduler's clock is a stable TSC");
	if (error == -EACCES)
		return refuse(refusal, error,
			      "perf is not allowed; it takes root, or kernel.perf_event_paranoid=2");
	return error ? refuse(refusal, error, "perf cannot be used: %s", strerror(-error)) : 0;
}

static int by_timing(void *job, struct refusal *refusal)
{
	uint64_t *hz = job;

	*hz = tsc_measure_hz();
	return *hz ? 0 : refuse(refusal, -EOPNOTSUPP,
				"the kernel's clock source is too coarse to time the TSC against");
}

int tsc_choose_hz(enum method wanted, uint64_t *hz, struct method_choice *choice)
{
	static const method_start_t starts[METHODS] = {
		[METHOD_MODULE] = by_module, [METHOD_PERF] = by_perf, [METHOD_TIMED] = by_timing,
	};

	return method_choose(starts, wanted, hz, choice);
}

int cpuclk_tsc_hz(uint64_t *hz)
{
	struct method_choice choice;

	if (!hz)
		return -EINVAL;
	/* The module's error would send the caller to modprobe, for what no method can do here. */
	return tsc_choose_hz(METHOD_AUTO, hz, &choice) ? -ENODATA : 0;
}

uint64_t tsc_best_hz(void)
{
	uint64_t hz;

	return cpuclk_tsc_hz(&hz) ? 0 : hz;
}
