/* SPDX-License-Identifier: GPL-2.0-only */
/* turbostat's table, as that of Linux 6.12 prints it on a machine that has only clocks and sensors. */
#ifndef CPUCLK_TURBOSTAT_H
#define CPUCLK_TURBOSTAT_H

#include "common/table_writer.h"
#include "watch.h"

/* turbostat's sets of columns, as far as cpuclk has them. */
#define TURBOSTAT_TOPOLOGY "Package Die Node Core CPU"
#define TURBOSTAT_FREQUENCY "Avg_MHz Busy% Bzy_MHz TSC_MHz"
#define TURBOSTAT_WATTS "PkgWatt CorWatt RAMWatt"
#define TURBOSTAT_POWER "CoreTmp PkgTmp " TURBOSTAT_WATTS
#define TURBOSTAT_DEBUG "usec Time_Of_Day_Seconds APIC X2APIC"

void turbostat_columns(struct table_writer *table, const void *row);

/* Hides what turbostat would not show here: it has no Package on one package, say. */
void turbostat_hide_absent(struct table_writer *table, bool summary_only);

/* Opens the sensors of the columns that are shown. Hides the columns that have none, and returns them. */
uint64_t turbostat_open_sensors(struct table_writer *table, const struct cpu_list *named);

/* The summary, and a row for each chosen CPU that has figures. */
void turbostat_print_rows(struct table_writer *table, const struct interval *interval);

/* For --Dump: the totals of every CPU that has them. */
void turbostat_print_totals(const struct monitor *monitor);

#endif
