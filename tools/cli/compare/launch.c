// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/cli.h"
#include "launch.h"

#define ITERATION "HYPERFINE_ITERATION"

static const struct schedule *schedule;
static const struct plan *plan;
static int null_fd, pipe_fd;
static char iteration[48];

static int open_or_die(const char *path, int flags)
{
	int fd = open(path, flags | O_CLOEXEC, 0666);

	if (fd < 0)
		die("cannot open '%s': %s", printable(path), strerror(errno));
	return fd;
}

/* One reader serves all runs. It is older than any of them, so it is never counted, and it ends with cpuclk. */
static void open_pipe(void)
{
	struct child reader;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		err(EXIT_FAILURE, "--output: cannot make a pipe");
	child_fork(&reader, (char *[]){ "/bin/cat", NULL }, (int []){ ends[0], null_fd, null_fd });
	child_release(&reader);
	close(ends[0]);
	pipe_fd = ends[1];
}

static bool goes_to(const struct contender *c, const char *where)
{
	return is_name(c->output ?: "null", where);
}

void launch_init(const struct contest *contest, const struct schedule *new_schedule, const struct plan *new_plan)
{
	schedule = new_schedule;
	plan = new_plan;
	null_fd = open_or_die("/dev/null", O_RDWR);
	for_each_contender(c, contest)
		if (goes_to(c, "pipe") && !pipe_fd)
			open_pipe();
}

void launch_set_round(int round)
{
	snprintf(iteration, sizeof(iteration), ITERATION "=%s%d", round < 0 ? "warmup-" : "",
		 round < 0 ? MAX(schedule->warmups + round, 0) : round);
}

static void run_uncounted(char **words, const int *files, struct outcome *outcome)
{
	struct child child;

	child_fork(&child, words, files);
	child_release(&child);
	child_wait(&child, FOREVER_NS);
	outcome_take_end(outcome, &child);
}

void launch(const struct contender *c, enum run_step step, bool counted, struct turn *turn)
{
	bool is_command = step == STEP_COMMAND, has_input = is_command && schedule->input && *c->letters;
	bool has_output = is_command && c->output && strchr(c->output, '/');
	int files[3] = { null_fd, null_fd, null_fd };

	*turn = (struct turn){};
	if (!c->words[step])
		return;
	if (has_input)
		files[0] = open_or_die(schedule->input, O_RDONLY);
	if (has_output)
		files[1] = open_or_die(c->output, O_WRONLY | O_CREAT | O_TRUNC);
	if (is_command && goes_to(c, "pipe"))
		files[1] = pipe_fd;
	if (goes_to(c, "inherit")) {
		files[1] = schedule->shown_fd;
		files[2] = STDERR_FILENO;
	}
	if (is_command)
		putenv(iteration);
	if (counted)
		turn->refused = !run_command_once(c->words[step], plan, 0, files, &turn->outcome, &turn->refusal);
	else
		run_uncounted(c->words[step], files, &turn->outcome);
	unsetenv(ITERATION);
	if (has_input)
		close(files[0]);
	if (has_output)
		close(files[1]);
}
