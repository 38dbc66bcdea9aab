// SPDX-License-Identifier: GPL-2.0-only
/* Does what the command does through the library's public calls alone, and prints shell assignments. */
#include <cpuclk.h>
#include <err.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void check(int error)
{
	if (error) {
		printf("error=%d\n# %s\n", -error, cpuclk_strerror(error));
		exit(0);
	}
}

static void end(struct cpuclk *clk)
{
	struct cpuclk_result result;

	check(cpuclk_end(clk, &result));
	printf("error=0\ncycles=%" PRIu64 "\ncpu_ns=%" PRIu64 "\nkhz=%" PRIu64 "\nflags=%" PRIu64 "\nmethod=%s\n",
	       result.cycles, result.cpu_ns, result.freq_khz, result.flags, cpuclk_method_name(result.method));
	cpuclk_close(clk);
}

static void count_command(char **command)
{
	struct cpuclk *clk;
	int go[2], child;

	check(cpuclk_open_command(&clk, CPUCLK_ANY, NULL));
	child = pipe(go) ?: fork();
	if (!child) {
		close(go[1]);
		poll(&(struct pollfd){ go[0], POLLIN, 0 }, 1, -1);
		execvp(command[0], command);
		_exit(127);
	}
	check(cpuclk_begin_command(clk, child));
	close(go[1]);
	waitpid(child, NULL, 0);
	end(clk);
}

static void count_process(int pid, int ms)
{
	struct cpuclk *clk;

	check(cpuclk_open_process(&clk, CPUCLK_ANY, NULL, pid));
	check(cpuclk_begin(clk));
	usleep(ms * 1000);
	check(cpuclk_poll(clk));
	end(clk);
}

int main(int argc, char **argv)
{
	struct cpuclk_machine *machine;
	struct cpuclk_clock clock;

	if (argc > 2 && !strcmp(argv[1], "command")) {
		count_command(argv + 2);
	} else if (argc == 4 && !strcmp(argv[1], "process")) {
		count_process(atoi(argv[2]), atoi(argv[3]));
	} else if (argc == 2 && !strcmp(argv[1], "measure")) {
		check(cpuclk_measure(0, 30000000, &clock));
		printf("error=0\nkhz=%.0f\nmethod=%s\n", clock.hz / 1000, cpuclk_method_name(clock.method));
	} else if (argc == 3 && !strcmp(argv[1], "machine")) {
		check(cpuclk_machine_open(&machine, atoi(argv[2])));
		puts("error=0");
	} else {
		errx(2, "usage: client command COMMAND... | process PID MS | measure | machine FLAGS");
	}
	return 0;
}
