// SPDX-License-Identifier: GPL-2.0-only
/*
 * "interrupt type COMMAND..." runs a command on a new terminal, types Ctrl-C once it prints
 * "ready", and copies its output and how it ended. "interrupt count" is such a command: it
 * prints how many SIGINTs came.
 */
#include <pty.h>
#include <signal.h>
#include <sys/wait.h>

#include "model.h"

static _Atomic int interrupts;

static void on_interrupt(int signal)
{
	interrupts += signal == SIGINT;
}

static int count(void)
{
	signal(SIGINT, on_interrupt);
	puts("ready");
	/* Running, and before its parent: two signals that were both pending would count as one. */
	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 });
	for (int i = 0; i < 200; i++)
		usleep(1000);
	printf("interrupts=%d\n", interrupts);
	return 0;
}

int main(int argc, char **argv)
{
	int terminal, status;
	char line[512];
	FILE *output;

	if (argc == 2 && !strcmp(argv[1], "count"))
		return count();
	if (argc < 3)
		errx(2, "usage: interrupt count | interrupt type COMMAND [ARGUMENT]...");
	switch (forkpty(&terminal, NULL, NULL, NULL)) {
	case -1:
		err(1, "making a terminal");
	case 0:
		pin(0);
		execvp(argv[2], argv + 2);
		err(127, "%s", argv[2]);
	}
	output = fdopen(terminal, "r");
	while (fgets(line, sizeof(line), output)) {
		fputs(line, stdout);
		if (strstr(line, "ready") && write(terminal, "\3", 1) != 1)
			err(1, "typing");
	}
	wait(&status);
	printf("signal=%d\n", WIFSIGNALED(status) ? WTERMSIG(status) : 0);
	return 0;
}
