// SPDX-License-Identifier: GPL-2.0-only
/* Reads one of the model's controls, or an MSR as msr.0xNUMBER; or sets several. */
#include "model.h"

static uint32_t msr_of(const char *name)
{
	if (!strncmp(name, "msr.", 4))
		return strtoul(name + 4, NULL, 0);
	for (uint32_t i = 0; i < CONTROLS; i++)
		if (!strcmp(name, control_names[i]))
			return FIRST_CONTROL + i;
	errx(2, "no control '%s'", name);
}

int main(int argc, char **argv)
{
	int fd;

	if (argc < 3)
		errx(2, "usage: model CPU NAME | model CPU NAME VALUE [NAME VALUE]...");
	fd = open_msr(atoi(argv[1]));
	if (argc == 3)
		printf("%" PRId64 "\n", (int64_t)read_msr(fd, msr_of(argv[2])));
	for (int i = 2; i + 1 < argc; i += 2)
		write_msr(fd, msr_of(argv[i]), strtoull(argv[i + 1], NULL, 0));
	return 0;
}
