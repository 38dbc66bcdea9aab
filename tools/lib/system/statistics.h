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

/* sqrt() would make every user of the library link libm. */
double square_root(double value);

void sort_ascending(double *values, size_t count);

/* Sorts the values. */
struct summary summarize(double *values, size_t count);

enum level { LEVEL_MEAN, LEVEL_MEDIAN };

/*
 * Half the 95% interval of a series' level, where the machine may drift. More values tell nothing
 * of the time before and after, so this is how far a fifth of the series can lie from the whole.
 * @values are in the order of time, and are reordered. 0 for fewer than two.
 */
double drift_margin(double *values, size_t count, enum level level);

#endif
