// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: work chain MILLIONS | memory PERCENT | neighbour SEED
 * chain: so many million dependent multiplications. memory: that share of a million dependent
 * loads from 64 MB. neighbour: bursts of both and pauses, of random lengths, until it is killed.
 */
#include <err.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void chain(long millions)
{
	uint32_t product = 3;

	for (long i = 0; i < 1000 * millions; i++)
		__asm__ __volatile__(".rept 1000\n imul %0, %0\n .endr" : "+r"(product));
}

static void memory(long percent)
{
	size_t count = (8 << 20) / 100 * percent;
	uint64_t *table = malloc(count * sizeof(*table)), state = 1;

	if (!table)
		err(1, NULL);
	memset(table, 1, count * sizeof(*table));
	for (long i = 0; i < 10000 * percent; i++)
		state = state * 6364136223846793005 + table[(state >> 32) * count >> 32];
	__asm__ __volatile__("" : : "r"(state));
	free(table);
}

int main(int argc, char **argv)
{
	long amount = argc == 3 ? atol(argv[2]) : 0;

	if (amount <= 0)
		errx(2, "usage: work chain MILLIONS | memory PERCENT | neighbour SEED");
	if (!strcmp(argv[1], "chain"))
		chain(amount);
	if (!strcmp(argv[1], "memory"))
		memory(amount);
	for (srand48(amount); !strcmp(argv[1], "neighbour"); usleep(lrand48() % 200000)) {
		memory(1 + lrand48() % 200);
		chain(lrand48() % 100);
	}
	return 0;
}
