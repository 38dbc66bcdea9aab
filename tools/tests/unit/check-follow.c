// SPDX-License-Identifier: GPL-2.0-only
/*
 * The method "timed" on a real child, under a made-up clock: 1 GHz before and after the run, and
 * during it 2 GHz on the child's CPU. Interruptions take 2%, and far more in bursts.
 */
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "cli/run/run.h"
#include "lib/system/clock.h"
#include "lib/timed/census.h"
#include "lib/timed/timed.h"

__typeof__(timed_measure) __wrap_timed_measure;
__typeof__(timed_glance) __wrap_timed_glance;
__typeof__(timed_interruptions) __wrap_timed_interruptions;

static int child_cpu, glances, glances_there;

int __wrap_timed_measure(uint64_t budget_ns __attribute__((unused)), struct timed_clock *clock)
{
	*clock = (struct timed_clock){ .hz = 1e9, .tsc_hz = 2.7e9 };
	return 0;
}

double __wrap_timed_glance(int multiply_cycles __attribute__((unused)), double tsc_hz __attribute__((unused)))
{
	cpu_set_t mask;

	sched_getaffinity(0, sizeof(mask), &mask);
	glances++;
	glances_there += CPU_COUNT(&mask) == 1 && sched_getcpu() == child_cpu;
	return 2e9;
}

double __wrap_timed_interruptions(double tsc_hz __attribute__((unused)))
{
	static int probes;

	return probes++ % 3 == 1 ? 0.3 : 0.02;
}

static double ghz_of(const char *line)
{
	char **words = (char *[]){ "sh", "-c", (char *)line, NULL };
	static struct plan plan = { .target = TARGET_COMMAND };
	struct outcome outcome;
	struct refusal refusal;

	story = line;
	glances = glances_there = 0;
	CHECK(!plan_clocks(&plan, METHOD_TIMED) && run_command_once(words, &plan, 0, NULL, &outcome, &refusal));
	return outcome.counts[CYCLES].value / outcome.result.cpu_ns;
}

/* A command may still be on its way to the wait for its exec while the counts begin, one after the other. */
static void work_before_the_begin_is_no_loss(void)
{
	struct process command = {};
	struct census census = {};
	clockid_t clock;

	story = "a command that runs between the two begins";
	process_prepare_command(&command);
	command.pid = fork();
	while (!command.pid)
		sched_yield();
	census_begin(&census, &command);
	clock_getcpuclockid(command.pid, &clock);
	for (uint64_t start_ns = clock_ns(clock); clock_ns(clock) < start_ns + 20000000;)
		usleep(1000);
	kill(command.pid, SIGSTOP);
	waitpid(command.pid, NULL, WUNTRACED);
	process_begin(&command, command.pid);
	census_poll(&census, &command);
	kill(command.pid, SIGKILL);
	waitpid(command.pid, NULL, 0);
	process_end(&command);
	CHECK(!census_finds_loss(&census, &command, 0));
	process_close(&command);
	free(census.living);
}

int main(void)
{
	cpu_set_t before, after;
	char line[200];

	child_cpu = sched_getcpu();
	sched_getaffinity(0, sizeof(before), &before);
	snprintf(line, sizeof(line), "taskset -c %d awk 'BEGIN { while (i++ < 1e7); }'; sleep 1", child_cpu);
	CHECK(fabs(ghz_of(line) - 1.96) < 1e-6);
	CHECK(glances_there >= 3 && glances_there > glances / 2);
	sched_getaffinity(0, sizeof(after), &after);
	CHECK(CPU_EQUAL(&before, &after));
	/* Of some 50 looks, only those at its start and its end can find it running. */
	ghz_of("exec sleep 1");
	CHECK(glances < 15);
	work_before_the_begin_is_no_loss();
	return 0;
}
