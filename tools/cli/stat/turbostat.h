/* SPDX-License-Identifier: GPL-2.0-only */
/* turbostat's table, as that of Linux 6.12 prints it on a machine that has nothing but clocks. */
#ifndef CPUCLK_TURBOSTAT_H
#define CPUCLK_TURBOSTAT_H

#include "watch.h"

/* Those of turbostat's columns that cpuclk has, in its order. A set of them has a bit for each. */
enum turbostat_column {
	TS_USEC, TS_TIME_OF_DAY,
	TS_PACKAGE, TS_DIE, TS_NODE, TS_CORE, TS_CPU, TS_APIC, TS_X2APIC,
	TS_AVG_MHZ, TS_BUSY, TS_BZY_MHZ, TS_TSC_MHZ,
	TS_COLUMNS
};

#define TS_RANGE(first, last) ((2U << (last)) - (1U << (first)))
#define TS_ALL TS_RANGE(0, TS_COLUMNS - 1)
#define TS_OFF_BY_DEFAULT (TS_RANGE(TS_USEC, TS_TIME_OF_DAY) | TS_RANGE(TS_APIC, TS_X2APIC))

/* The set that a column's or a category's name stands for; 0 where cpuclk has none of it. */
unsigned int turbostat_find_columns(const char *name);

/* Those of @wanted that turbostat would show here: it has no Package on one package, say. */
unsigned int turbostat_present_columns(unsigned int wanted, bool summary_only);

void turbostat_print_header(unsigned int shown, const char *separator);

/* The summary, and a row for each chosen CPU that has figures. */
void turbostat_print_rows(unsigned int shown, const struct interval *interval);

/* For --Dump: the totals of every CPU that has them. */
void turbostat_print_totals(const struct monitor *monitor);

#endif
