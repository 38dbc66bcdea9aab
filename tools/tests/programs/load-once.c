// SPDX-License-Identifier: GPL-2.0-only
/*
 * Loads a module with one system call.
 * Status 0: loaded. 1: refused. 3: loaded, and an allocation that was to fail never came.
 */
#include <sys/syscall.h>

#include "model.h"

int main(int argc, char **argv)
{
	int module, knob = open("/proc/thread-self/fail-nth", O_RDONLY);
	char left[16] = "0";

	if (argc != 3)
		errx(2, "usage: load-once MODULE PARAMETERS");
	module = open(argv[1], O_RDONLY);
	if (syscall(SYS_finit_module, module, argv[2], 0))
		err(1, "%s", argv[1]);
	if (read(knob, left, sizeof(left) - 1) < 0)
		err(2, "fail-nth");
	return atoi(left) ? 3 : 0;
}
