// SPDX-License-Identifier: GPL-2.0-only
/* A seeded load for one CPU, or for any where CPU is "-". */
#include "model.h"

static const struct load {
	const char *name;
	long work_us, sleep_us;	/* means; each is drawn from 0 to twice that */
} loads[] = {
	{ "busy", 1000000, 0 },
	{ "mixed", 5000, 5000 },
	{ "bursts", 150, 3000 },
	{ "beat", 0, 0 },
};

/* Half a millisecond of work in every 20, always between two ticks of a 250 Hz kernel. */
static void keep_beat(uint64_t end)
{
	const uint64_t period = 20000000;

	for (uint64_t at = (now_ns() / period + 1) * period + 1000000; at < end; at += period) {
		struct timespec wake = { at / 1000000000, at % 1000000000 };

		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL);
		burn_until(at + 500000);
	}
}

int main(int argc, char **argv)
{
	const struct load *load = NULL;
	uint64_t end, now, until;

	for (size_t i = 0; argc >= 4 && i < sizeof(loads) / sizeof(*load); i++)
		if (!strcmp(argv[2], loads[i].name))
			load = &loads[i];
	if (!load)
		errx(2, "usage: work CPU|- busy|mixed|bursts|beat SECONDS [SEED]");
	if (strcmp(argv[1], "-"))
		pin(atoi(argv[1]));
	srand48(argc > 4 ? atoi(argv[4]) : 1);
	end = now_ns() + atof(argv[3]) * 1e9;
	if (!load->work_us)
		keep_beat(end);
	while (load->work_us && (now = now_ns()) < end) {
		until = now + drand48() * 2000 * load->work_us;
		burn_until(until < end ? until : end);
		if (load->sleep_us)
			usleep(drand48() * 2 * load->sleep_us);
	}
	return 0;
}
