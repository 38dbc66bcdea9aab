// SPDX-License-Identifier: GPL-2.0-only
/* Reads one of the model's controls, or sets several. */
#include "model.h"

static uint32_t msr_of(const char *name)
{
	static const char *const names[] = {
		"mperf", "aperf", "core_khz", "sweep_us", "reset_us", "resets",
		"reads", "writes", "wakes", "idle_reset", "seed",
	};

	for (size_t i = 0; i <= SEED - TRUE_MPERF; i++)
		if (!strcmp(name, names[i]))
			return TRUE_MPERF + i;
	errx(2, "no control '%s'", name);
}

int main(int argc, char **argv)
{
	int fd;

	if (argc < 3)
		errx(2, "usage: model CPU NAME | model CPU NAME VALUE [NAME VALUE]...");
	fd = open_msr(atoi(argv[1]));
	if (argc == 3)
		printf("%" PRIu64 "\n", read_msr(fd, msr_of(argv[2])));
	for (int i = 2; i + 1 < argc; i += 2)
		write_msr(fd, msr_of(argv[i]), strtoull(argv[i + 1], NULL, 0));
	return 0;
}
