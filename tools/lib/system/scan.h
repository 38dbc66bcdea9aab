/* SPDX-License-Identifier: MIT */
/* Numbers, intervals and CPU lists as people type them, with any blanks around each part. */
#ifndef CPUCLK_SCAN_H
#define CPUCLK_SCAN_H

#include <stdbool.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

#define NS_PER_S 1000000000ULL
#define BLANKS " \t\n\v\f\r"

/* The most that Linux can be built for on x86-64. */
#define MAX_CPUS 8192

struct cpu_list {
	bool has[MAX_CPUS];
	/* The word "all", which names no CPU in particular. */
	bool all;
};

/* Pure: each returns NULL and sets its result, or returns what is wrong with the text. */
const char *scan_number(const char *text, uint64_t *number);
/* "0.5", ".5", "2s", "500ms", "1min" or "1h"; from a millisecond to a day. */
const char *scan_interval(const char *text, uint64_t *interval_ns);
/* "0-3,8", "0..3 8" or "all". */
const char *scan_cpus(const char *text, struct cpu_list *cpus);

/* Whether the text is this name, apart from letter case and blanks around it. */
bool is_name(const char *text, const char *name);

#endif
