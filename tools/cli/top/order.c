// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "order.h"

const char *const sort_names[SORT_KEYS] = { "name", "mhz", "busy", "cycles" };

/* Rounded as it is shown, so that rows which look alike do not swap places at each interval. */
static double figure(enum sort_key key, const struct rates *rates)
{
	if (!rates->known || (key == SORT_MHZ && (!rates->busy_hz || rates->old_clock)))
		return -1;
	return round(key == SORT_MHZ ? rates->busy_hz / 1e6 :
		     key == SORT_BUSY ? rates->busy * 1e3 : rates->avg_hz / 1e5);
}

int order_compare(const struct order *order, const struct rates *a, const struct rates *b,
		  int by_name)
{
	double left = figure(order->key, a), right = figure(order->key, b);
	int sign = order->reversed ? -1 : 1;

	if (order->key == SORT_NAME)
		return sign * by_name;
	if (left == right)
		return by_name;
	return (left < 0 || right < 0 ? 1 : sign) * (left < right ? 1 : -1);
}
