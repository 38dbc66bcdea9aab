// SPDX-License-Identifier: MIT
/*
 * Six functions at five sizes, with their cycles for a byte. Each gets random bytes and a NUL.
 *
 *	cc -O2 table.c $(pkg-config --cflags --libs cpuclk) -o table
 *	./table
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <string.h>

#include <cpuclk.h>

static char other[16384], zeroes[16384];

static void copy(void *bytes, size_t size) { CPUCLK_KEEP(memcpy(other, bytes, size)); }
static void move(void *bytes, size_t size) { CPUCLK_KEEP(memmove(bytes, (char *)bytes + 1, size)); }
static void fill(void *bytes, size_t size) { CPUCLK_KEEP(memset(bytes, 1, size)); }
static void search(void *bytes, size_t size) { CPUCLK_KEEP(memchr(zeroes, *(char *)bytes | 1, size)); }
static void compare(void *bytes, size_t size) { CPUCLK_KEEP(memcmp(memcpy(other, bytes, size), bytes, size)); }
static void scramble(void *bytes, size_t size) { CPUCLK_KEEP(memfrob(bytes, size)); }

int main(void)
{
	const struct cpuclk_function functions[] = {
		CPUCLK_FUNCTION(copy), CPUCLK_FUNCTION(move), CPUCLK_FUNCTION(fill),
		CPUCLK_FUNCTION(search), CPUCLK_FUNCTION(compare), CPUCLK_FUNCTION(scramble),
	};
	const size_t sizes[] = { 64, 256, 1024, 4096, 16384 };

	return !!cpuclk_bench_table(functions, 6, sizes, 5, NULL, CPUCLK_TABLE_TEXT, stdout);
}
