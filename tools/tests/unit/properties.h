/* SPDX-License-Identifier: GPL-2.0-only */
/* A program of property tests takes the name of one, and a seed. */
#ifndef CHECK_H
#define CHECK_H

#include <err.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof(*(array))))
#define CHECK(condition) ((condition) ? (void)0 : errx(1, "line %d: %s", __LINE__, #condition))

struct property {
	const char *name;
	void (*check)(void);
	int rounds;
};

static inline int below(int limit)
{
	return lrand48() % limit;
}

static inline int check_property(const struct property *properties, int count, int argc, char **argv)
{
	for (int i = 0; argc == 3 && i < count; i++) {
		if (strcmp(argv[1], properties[i].name))
			continue;
		srand48(atol(argv[2]));
		for (int round = 0; round < properties[i].rounds; round++)
			properties[i].check();
		return 0;
	}
	errx(2, "usage: %s PROPERTY SEED", argv[0]);
}

#endif
