// SPDX-License-Identifier: GPL-2.0-only
/*
 * Loads a module with one system call, in which the NTH allocation fails if that is given.
 * Status 0: loaded. 1: refused. 3: loaded, and there was no NTH allocation.
 */
#include <sys/syscall.h>

#include "model.h"

int main(int argc, char **argv)
{
	int module, knob = open("/proc/thread-self/fail-nth", O_RDWR);
	char left[16] = "0";

	if (argc < 3)
		errx(2, "usage: load-once MODULE PARAMETERS [NTH]");
	module = open(argv[1], O_RDONLY);
	if (argc > 3 && write(knob, argv[3], strlen(argv[3])) < 0)
		err(2, "fail-nth");
	if (syscall(SYS_finit_module, module, argv[2], 0))
		err(1, "%s", argv[1]);
	if (argc > 3 && (pread(knob, left, sizeof(left) - 1, 0) < 0 || write(knob, "0", 1) < 0))
		err(2, "fail-nth");
	return atoi(left) ? 3 : 0;
}
