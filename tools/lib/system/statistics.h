/* SPDX-License-Identifier: MIT */
/* What repeated measurements of one figure come to. Pure. Not installed. */
#ifndef CPUCLK_STATISTICS_H
#define CPUCLK_STATISTICS_H

#include <stddef.h>

/* All are 0 where there are no values. */
struct summary {
	size_t count;
	double mean, stddev;	/* the sample's standard deviation; 0 for one value */
	double min, median, max;
	/*
	 * The median's 95% confidence interval, from the ranks of the values, so for any
	 * distribution. Of fewer than 6 values it is their range, and less sure than that.
	 */
	double low, high;
};

void sort_ascending(double *values, size_t count);

/* Sorts the values. */
struct summary summarize(double *values, size_t count);

#endif
