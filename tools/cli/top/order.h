/* SPDX-License-Identifier: GPL-2.0-only */
/* The order of top's rows. */
#ifndef CPUCLK_ORDER_H
#define CPUCLK_ORDER_H

#include "common/rates.h"

enum sort_key { SORT_NAME, SORT_MHZ, SORT_BUSY, SORT_CYCLES, SORT_KEYS };

extern const char *const sort_names[SORT_KEYS];

struct order {
	enum sort_key key;
	bool reversed;
};

/*
 * As for qsort(). The highest figure comes first, unless reversed; a row without one always
 * comes last. @by_name is how the two rows' names compare, which also settles a tie.
 */
int order_compare(const struct order *order, const struct rates *a, const struct rates *b,
		  int by_name);

#endif
