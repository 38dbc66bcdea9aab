// SPDX-License-Identifier: GPL-2.0-only
/*
 * A seeded load that asks for cycles, and so keeps a slow CPU busier than a fast one, as real work does.
 * Every 0.2 to 3 s it draws a share of 3900 MHz from LOW to HIGH percent, and a period for its bursts.
 */
#include "model.h"

#define CYCLES_PER_NS 3.9

int main(int argc, char **argv)
{
	uint64_t end, now;
	int fd;

	if (argc < 5)
		errx(2, "usage: demand CPU LOW HIGH SECONDS [SEED]");
	pin(atoi(argv[1]));
	fd = open_msr(atoi(argv[1]));
	srand48(argc > 5 ? atoi(argv[5]) : 1);
	for (end = now_ns() + atof(argv[4]) * 1e9; (now = now_ns()) < end;) {
		double share = (atof(argv[2]) + drand48() * (atof(argv[3]) - atof(argv[2]))) / 100;
		uint64_t period = (2 + drand48() * drand48() * 200) * 1e6, until = now + (0.2 + drand48() * 2.8) * 1e9;

		/* A steady load has short bursts. */
		if (!strcmp(argv[2], argv[3]))
			period = 5000000;
		for (; now < until && now < end; now = now_ns()) {
			double goal = read_msr(fd, TRUE_APERF) + share * period * CYCLES_PER_NS;
			uint64_t next = now + period;

			while (read_msr(fd, TRUE_APERF) < goal && now_ns() < next)
				burn(500);
			now = now_ns();
			if (now < next)
				usleep((next - now) / 1000);
		}
	}
	return 0;
}
