// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk why: watches the CPUs or a program, and says where speed was lost. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/child.h"
#include "common/cli.h"
#include "lib/system/clock.h"
#include "lib/system/file.h"
#include "report.h"
#include "scene.h"

/* The looks come about so many to a watch, within these pauses, and take at most a sixteenth of the time. */
#define LOOKS		20
#define MIN_PAUSE_NS	5000000
#define MAX_PAUSE_NS	100000000
#define PAUSE_PER_LOOK	15

static struct scene scene;
static struct cpu_list named;
static struct operands operands = { .kind = OPERANDS_AFTER_DASHES };
static bool as_json, checks;

static const struct command_option options[] = {
	{ 'c', "cpu", "LIST", "only these CPUs, such as 0-3,8; isolated CPUs must be named", .cpus = &named },
	{ 'i', "interval", "TIME", "how long to watch (default 1 s, or as long as the command runs)",
	  .interval_ns = &scene.watch_ns },
	{ 0, "load", NULL, "keep the CPUs busy meanwhile, so that an idle machine gets a verdict", .flag = &scene.loads },
	{ 'p', "pid", "PID", "ask about this process and its descendants",
	  OPTION_NUMBER(&scene.program, 1, INT32_MAX), .suggest = SUGGEST_PIDS },
	{ 0, "check", NULL, "end with status 0 for healthy, 3 for slow and 4 for unknown", .flag = &checks },
	{ 0, "json", NULL, "one object, with each CPU by itself", .flag = &as_json },
	{}
};

/* False once the program has ended. */
static bool pause_for(struct child *child, uint64_t ns)
{
	if (child)
		return !child_wait(child, ns);
	nanosleep(&(struct timespec){ ns / NS_PER_S, ns % NS_PER_S }, NULL);
	return !scene.program || !kill(scene.program, 0) || errno != ESRCH;
}

/* Returns whether the command still runs. */
static bool watch(struct child *child)
{
	uint64_t start_ns, passed_ns = 0, look_ns = 0;
	bool runs;

	if (scene.loads)
		start_load(&scene);
	scene_look(&scene, BEGIN);
	if (child)
		child_release(child);
	for (start_ns = clock_ns(CLOCK_MONOTONIC);; passed_ns += look_ns) {
		uint64_t pause_ns =
			MIN(MAX((child ? passed_ns : scene.watch_ns) / LOOKS, MIN_PAUSE_NS), MAX_PAUSE_NS);
		uint64_t left_ns = scene.watch_ns ? scene.watch_ns - MIN(passed_ns, scene.watch_ns) : FOREVER_NS;

		runs = pause_for(child, MIN(MAX(pause_ns, look_ns * PAUSE_PER_LOOK), left_ns));
		passed_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
		if (!runs || (scene.watch_ns && passed_ns >= scene.watch_ns))
			break;
		look_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		scene_look(&scene, MEANWHILE);
		look_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - look_ns;
	}
	scene_look(&scene, END);
	return runs && child;
}

/* The command's orphans come to cpuclk, and so stay in sight. Its output must not get into the JSON. */
static void fork_command(struct child *child)
{
	int errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3);

	if (scene.program)
		errx(EXIT_USAGE, "give either --pid or a command");
	scene.program = getpid();
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	child_fork(child, operands.words, as_json ? (int []){ STDIN_FILENO, errors, errors } : NULL);
}

static void note_failure(struct child *child, json_t *notes)
{
	int status = child->wait_status;

	child_finish(child);
	status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	if (status)
		json_array_append_new(notes, json_sprintf("The command failed, with status %d.", status));
}

static int run_why(void)
{
	static struct why_report report = { .scene = &scene };
	struct child command, *child = operands.words ? &command : NULL;
	struct account *accounts;

	scene_open(&scene, &named);
	if (child)
		fork_command(child);
	else if (scene.program && kill(scene.program, 0) && errno == ESRCH)
		die("no process %d; give the PID that \"ps\" shows", scene.program);
	else if (scene.program && isnan(file_value_at("/proc/%d/oom_score", scene.program)))
		die("process %d is hidden from this user; use sudo", scene.program);
	scene.watch_ns = scene.watch_ns ?: child ? 0 : NS_PER_S;
	if (watch(child))
		child_wait(child, FOREVER_NS);
	report.notes = json_array();
	if (child)
		note_failure(child, report.notes);

	accounts = resize_array(NULL, scene.count, sizeof(*accounts));
	report.accounts = accounts;
	scene_judge(&scene, accounts);
	reach_verdict(&scene, accounts, &report.answer);
	why_add_notes(&report);
	(as_json ? why_print_json : why_print_text)(&report);
	if (!checks || report.answer.verdict == VERDICT_HEALTHY)
		return 0;
	return report.answer.verdict == VERDICT_SLOW ? EXIT_SLOW : EXIT_UNKNOWN;
}

const struct command why_command = {
	.name = "why",
	.summary = "whether speed is being lost, and where it goes",
	.usage = "cpuclk why [OPTION]... [-p PID | -- COMMAND]\n"
		"Says whether the CPUs, or one program, get the speed that they should, where the\n"
		"rest goes, and what to do about it.\n",
	.epilogue = "Examples:\n"
		"  sudo cpuclk why\n"
		"  cpuclk why --load --check\n"
		"  cpuclk why -- make\n"
		"  sudo cpuclk why -i 10 --json | jq .reasons\n",
	.options = options,
	.operands = &operands,
	.main = run_why,
};
