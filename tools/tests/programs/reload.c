// SPDX-License-Identifier: GPL-2.0-only
/*
 * Loads and unloads cpuclk.ko, with one of the PARAMETERS each time and for up to
 * STAY_US, until both LOADS and SECONDS are reached. Prints the two as they came out.
 */
#include <errno.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "model.h"

int main(int argc, char **argv)
{
	uint64_t start = now_ns(), seconds = 0;
	int loads;

	if (argc < 5)
		errx(2, "usage: reload LOADS SECONDS STAY_US PARAMETERS...");
	setpriority(PRIO_PROCESS, 0, -15);
	for (loads = 0; loads < atoi(argv[1]) || seconds < (uint64_t)atoi(argv[2]); loads++) {
		const char *parameters = argv[4 + lrand48() % (argc - 4)];
		int module = open("/work/cpuclk.ko", O_RDONLY);

		if (syscall(SYS_finit_module, module, parameters, 0))
			err(1, "loading with %s", parameters);
		close(module);
		usleep(drand48() * atoi(argv[3]));
		/* An open perf event pins it. */
		for (; syscall(SYS_delete_module, "cpuclk", O_NONBLOCK); usleep(20000))
			if (errno != EWOULDBLOCK)
				err(1, "unloading");
		seconds = (now_ns() - start) / 1000000000;
	}
	printf("%d loads in %lu s\n", loads, seconds);
	return 0;
}
