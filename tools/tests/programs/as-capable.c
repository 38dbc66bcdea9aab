// SPDX-License-Identifier: GPL-2.0-only
/* Runs a command as "nobody" with CAP_PERFMON alone. */
#include <err.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	const unsigned int perfmon = CAP_TO_MASK(CAP_PERFMON);
	struct __user_cap_data_struct data[2] = {
		[CAP_TO_INDEX(CAP_PERFMON)] = { perfmon, perfmon, perfmon },
	};

	if (argc < 2)
		errx(2, "usage: as-capable COMMAND [ARGUMENT]...");
	if (prctl(PR_SET_KEEPCAPS, 1) || setuid(65534) || syscall(SYS_capset, &header, data) ||
	    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_PERFMON, 0, 0))
		err(1, "changing privilege");
	execvp(argv[1], argv + 1);
	err(127, "%s", argv[1]);
}
