// SPDX-License-Identifier: GPL-2.0-only
/*
 * turbostat measures for as long as a command runs. Its command here is cat: an echo shows
 * that the measurement has begun, and the end of its input ends it.
 */
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "verify.h"

static FILE *table;
static pid_t pid;
static int input[2], output[2];

void turbostat_start(void)
{
	static char *const argv[] = {
		"turbostat", "--quiet", "--show", "CPU,Bzy_MHz", "cat", NULL
	};
	posix_spawn_file_actions_t actions;
	char byte;

	table = tmpfile();
	if (!table || pipe2(input, O_CLOEXEC) || pipe2(output, O_CLOEXEC) ||
	    write(input[1], "\n", 1) != 1)
		err(1, "preparing for turbostat");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input[0], STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, fileno(table), STDERR_FILENO);
	if (posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ))
		pid = 0;
	posix_spawn_file_actions_destroy(&actions);
	close(input[0]);
	close(output[1]);
	if (read(output[0], &byte, 1) < 0)
		err(1, "waiting for turbostat");
}

void turbostat_finish(struct trials *trials)
{
	char line[256];
	double mhz;
	int cpu;

	close(input[1]);
	if (pid)
		waitpid(pid, NULL, 0);
	close(output[0]);
	trials->has_turbostat = pid;
	for (int i = 0; i < trials->count; i++)
		trials->each[i].turbostat_mhz = NAN;
	rewind(table);
	while (fgets(line, sizeof(line), table)) {
		/* Where there is one CPU, turbostat leaves that column out. */
		if (strspn(line, "0123456789\n") == strlen(line) && sscanf(line, "%lf", &mhz) == 1)
			cpu = 0;
		else if (sscanf(line, "%d%*[\t]%lf", &cpu, &mhz) != 2)
			continue;
		for (int i = 0; i < trials->count; i++)
			if (trials->each[i].cpu == cpu)
				trials->each[i].turbostat_mhz = mhz;
	}
	fclose(table);
}
