// SPDX-License-Identifier: MIT
#include <emmintrin.h>
#include <stdlib.h>

#include "statistics.h"

#define DRIFT_PARTS		5
/* Student's t for five parts is 2.8. This much also covers a steady trend and a random walk. */
#define DRIFT_DEVIATIONS	3

double square_root(double value)
{
	return _mm_cvtsd_f64(_mm_sqrt_pd(_mm_set1_pd(value)));
}

static int ascending(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

void sort_ascending(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), ascending);
}

/*
 * How many values lie below the interval, and as many above. The number of values under the true
 * median is binomial, with a standard deviation of half the root of @count; 95% is 1.96 of those.
 */
static size_t values_outside(size_t count)
{
	double rank = (count + 1) / 2.0 - 0.98 * square_root(count);

	return rank < 1 ? 0 : (size_t)rank - 1;
}

struct summary summarize(double *values, size_t count)
{
	long double sum = 0, squares = 0;

	if (!count)
		return (struct summary){ 0 };
	sort_ascending(values, count);
	for (size_t i = 0; i < count; i++)
		sum += values[i];
	for (size_t i = 0; i < count; i++)
		squares += (values[i] - sum / count) * (values[i] - sum / count);
	return (struct summary){
		.count = count,
		.mean = sum / count,
		.stddev = count > 1 ? square_root(squares / (count - 1)) : 0,
		.min = values[0],
		.median = (values[(count - 1) / 2] + values[count / 2]) / 2,
		.max = values[count - 1],
		.low = values[values_outside(count)],
		.high = values[count - 1 - values_outside(count)],
	};
}

double drift_margin(double *values, size_t count, enum level level)
{
	size_t parts = count < DRIFT_PARTS ? count : DRIFT_PARTS;
	double levels[DRIFT_PARTS];

	for (size_t i = 0; i < parts; i++) {
		size_t start = count * i / parts;
		struct summary part = summarize(values + start, count * (i + 1) / parts - start);

		levels[i] = level == LEVEL_MEAN ? part.mean : part.median;
	}
	return DRIFT_DEVIATIONS * summarize(levels, parts).stddev;
}
