// SPDX-License-Identifier: GPL-2.0-only
/* Runs a command as the user "nobody", with its arguments untouched by any shell. */
#include <err.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: as-nobody COMMAND [ARGUMENT]...");
	if (setgid(65534) || setuid(65534))
		err(1, "dropping privilege");
	execvp(argv[1], argv + 1);
	err(127, "%s", argv[1]);
}
