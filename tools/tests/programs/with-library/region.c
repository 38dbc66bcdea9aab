// SPDX-License-Identifier: GPL-2.0-only
/*
 * Uses libcpuclk as its arguments say, step by step, and prints shell assignments.
 * "own" and "own_ref" are what the "work" steps take on the model, and "true_cycles" is the
 * CPU's true count over the region, after a "truth" step. After "witness", "preemptions" is the
 * kernel's own count of them.
 */
#include <cpuclk.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "tests/programs/model.h"

#define PAIRS 100
/*
 * A load of the module, and the first open of its files, leave RCU work on every CPU for some
 * ticks. The CPUs share one stream of instructions, so that would lengthen a region.
 */
#define SETTLE_US 150000

struct run {
	char **step;
	const char *prefix;
	struct cpuclk *clk;
	uint64_t own, own_ref, start_ns, true_aperf, preemptions;
	bool truth, witness;
	const char *events;
};

static unsigned int mode;
static int msr[8];
static uint64_t born_ns;

static void say(const struct run *run, const char *name, int64_t value)
{
	printf("%s%s=%" PRId64 "\n", run->prefix, name, value);
}

/*
 * Work of a known size. An instruction takes a nanosecond, so with one CPU running it takes
 * its instructions times the clock, whoever else has turns on that CPU.
 */
static void work(struct run *run, int ms)
{
	uint64_t khz = read_msr(msr[sched_getcpu()], CORE_KHZ);

	burn(ms * 2500ULL);
	run->own += ms * khz;
	run->own_ref += ms * 2700000ULL;
}

static uint64_t true_aperf(void)
{
	return read_msr(msr[sched_getcpu()], TRUE_APERF);
}

static uint64_t preemptions(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nivcsw;
}

static void end(struct run *run)
{
	struct cpuclk_result result;
	uint64_t reserved = 0, events[CPUCLK_MAX_EVENTS];
	int error;

	memset(&result, 0xff, sizeof(result));
	error = cpuclk_end(run->clk, &result);
	if (run->truth)
		say(run, "true_cycles", true_aperf() - run->true_aperf);
	say(run, "wall_ns", now_ns() - run->start_ns);
	if (run->witness)
		say(run, "preemptions", preemptions() - run->preemptions);
	say(run, "error", -error);
	say(run, "own", run->own);
	say(run, "own_ref", run->own_ref);
#define SAY(field) say(run, #field, result.field)
	SAY(cycles), SAY(ref_cycles), SAY(elapsed_ns), SAY(estimated_cycles), SAY(estimated_ref_cycles);
	SAY(overhead_cycles), SAY(overhead_ref_cycles), SAY(overhead_ns), SAY(flags);
	SAY(method);
	SAY(ref_step);
	for (size_t i = 0; i < sizeof(result.reserved) / sizeof(*result.reserved); i++)
		reserved |= result.reserved[i];
	say(run, "reserved", reserved);
	for (int i = 0; i < cpuclk_events(run->clk, events, CPUCLK_MAX_EVENTS); i++)
		printf("%sevent_%c=%" PRIu64 "\n", run->prefix, 'a' + i, events[i]);
}

/* The instructions of a pair with its calls and this loop: the least of several tries. */
static void cost(struct run *run)
{
	struct cpuclk *clk = run->clk;
	struct cpuclk_result result;
	uint64_t best = UINT64_MAX, empty = UINT64_MAX;

	for (int try = 0; try < 20; try++) {
		uint64_t start = now_ns(), took;

		for (int i = 0; i < PAIRS; i++)
			if (cpuclk_begin(clk) || cpuclk_end(clk, &result))
				errx(1, "an empty region failed");
		took = now_ns() - start;
		best = took < best ? took : best;
		empty = result.cycles < empty ? result.cycles : empty;
	}
	say(run, "instructions", best / PAIRS);
	say(run, "empty_cycles", empty);
	say(run, "overhead_cycles", result.overhead_cycles);
	say(run, "overhead_ns", result.overhead_ns);
}

/* Many short regions, so that a rival's turns and migrations fall at every point of the calls. */
static void hammer(struct run *run, int regions)
{
	uint64_t least = UINT64_MAX, most = 0, long_ones = 0, errors = 0;
	struct cpuclk_result result;

	while (regions--) {
		int error = cpuclk_begin(run->clk);

		burn(1);
		if (error || cpuclk_end(run->clk, &result)) {
			errors++;
			continue;
		}
		least = result.cycles < least ? result.cycles : least;
		most = result.cycles > most ? result.cycles : most;
		long_ones += result.elapsed_ns > 2500;
	}
	say(run, "least", least);
	say(run, "most", most);
	say(run, "preempted", long_ones);
	say(run, "errors", errors);
}

/*
 * Preempts often, and each time pushes the other task's cycles to another counter: any event
 * takes counter 0 if it is free, and 0x1c0 fits only counter 1.
 */
static void pester(int turns)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = PERF_TYPE_RAW, .pinned = 1, .disabled = 1,
	};
	int fds[2];

	for (int i = 0; i < 2; i++) {
		attr.config = i ? 0x1c0 : 0xc4;
		fds[i] = syscall(SYS_perf_event_open, &attr, -1, sched_getcpu(), -1, 0);
	}
	while (turns--) {
		if (ioctl(fds[turns % 2], PERF_EVENT_IOC_ENABLE, 0))
			err(1, "taking a counter");
		usleep(10 + turns % 23);
		ioctl(fds[turns % 2], PERF_EVENT_IOC_DISABLE, 0);
	}
}

static void *steps(void *argument);

/*
 * Takes the steps up to "join" in another "thread", in a "fork", or in a "nest" of this thread.
 * Each starts with the same handle.
 */
static void branch(struct run *run, const char *how)
{
	struct run other = { .step = run->step + 1, .prefix = "other_", .clk = run->clk };
	pthread_t thread;

	fflush(stdout);
	if (!strcmp(how, "nest")) {
		steps(&other);
		run->own += other.own;
		run->own_ref += other.own_ref;
	} else if (!strcmp(how, "thread")) {
		pthread_create(&thread, NULL, steps, &other);
		pthread_join(thread, NULL);
	} else if (fork()) {
		wait(NULL);
	} else {
		steps(&other);
		exit(0);
	}
	while (strcmp(*run->step, "join"))
		run->step++;
}

static void *steps(void *argument)
{
	struct run *run = argument;

	for (; *run->step && strcmp(*run->step, "join"); run->step++) {
		const char *step = *run->step;
		int number = atoi(step + strcspn(step, "0123456789"));

#define IS(name) (!strncmp(step, name, strlen(name)))
		if (IS("open")) {
			int error = cpuclk_open_events(&run->clk, mode | number, run->events);

			if (error) {
				printf("open_error=%d\n# %s\n", -error, cpuclk_strerror(error));
				break;
			}
			say(run, "open_error", 0);
		} else if (IS("begin")) {
			run->own = run->own_ref = 0;
			run->preemptions = run->witness ? preemptions() : 0;
			run->start_ns = now_ns();
			run->true_aperf = run->truth ? true_aperf() : 0;
			say(run, "begin_error", -cpuclk_begin(run->clk));
		} else if (IS("end")) {
			end(run);
		} else if (IS("close")) {
			cpuclk_close(run->clk);
		} else if (IS("cpu")) {
			pin(number);
		} else if (IS("fifo")) {
			sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ number });
		} else if (IS("khz")) {
			write_msr(msr[sched_getcpu()], CORE_KHZ, number);
		} else if (IS("work")) {
			work(run, number);
		} else if (IS("burn")) {
			burn(number * 2500ULL);
		} else if (IS("sleep")) {
			usleep(number * 1000);
		} else if (IS("settle")) {
			usleep(SETTLE_US);
		} else if (IS("time")) {
			say(run, "age_ns", now_ns() - born_ns);
		} else if (IS("truth")) {
			run->truth = true;
		} else if (IS("witness")) {
			run->witness = true;
		} else if (IS("events:")) {
			run->events = step + strlen("events:");
		} else if (IS("pester")) {
			pester(number);
		} else if (IS("cost")) {
			cost(run);
		} else if (IS("hammer")) {
			hammer(run, number);
		} else if (IS("thread") || IS("fork") || IS("nest")) {
			branch(run, step);
		} else if (IS("disable") || IS("enable")) {
			prctl(IS("enable") ? PR_TASK_PERF_EVENTS_ENABLE : PR_TASK_PERF_EVENTS_DISABLE);
		} else if (IS("sh:")) {
			if (system(step + 3))
				errx(1, "%s failed", step);
		} else {
			errx(2, "no step '%s'", step);
		}
	}
	return NULL;
}

int main(int argc, char **argv)
{
	static char buffer[BUFSIZ];
	struct run run = { .step = argv + 2, .prefix = "" };

	if (argc < 3)
		errx(2, "usage: region module|rdpmc|any STEP...");
	born_ns = now_ns();
	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	mode = !strcmp(argv[1], "rdpmc") ? CPUCLK_RDPMC : !strcmp(argv[1], "any") ? CPUCLK_ANY : 0;
	for (int cpu = 0; !getuid() && cpu < sysconf(_SC_NPROCESSORS_ONLN) && cpu < 8; cpu++)
		msr[cpu] = open_msr(cpu);
	steps(&run);
	return 0;
}
