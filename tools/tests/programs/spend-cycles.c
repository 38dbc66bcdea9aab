// SPDX-License-Identifier: GPL-2.0-only
/*
 * A fixed amount of work, as a real core has it: the same cycles at any clock, and so more time at
 * a lower one. On the model an instruction takes a fixed time instead. It runs on CPU 0.
 */
#include "model.h"

int main(int argc, char **argv)
{
	uint64_t end;
	int msr;

	if (argc != 2)
		errx(2, "usage: spend-cycles MILLIONS");
	pin(0);
	msr = open_msr(0);
	end = read_msr(msr, TRUE_APERF) + atof(argv[1]) * 1e6;
	while (read_msr(msr, TRUE_APERF) < end)
		burn(100);
	return 0;
}
