/* SPDX-License-Identifier: GPL-2.0-only */
/* Arguments. A bad one ends the program with status 2 and a message that names the option. */
#ifndef CPUCLK_PARSE_H
#define CPUCLK_PARSE_H

#include "lib/system/scan.h"

uint64_t parse_number(const char *option, const char *text, uint64_t low, uint64_t high);
uint64_t parse_interval(const char *option, const char *text);
/* Of at least @low percent. Returns it as a share, so 0.02 for "2". */
double parse_percent(const char *option, const char *text, double low);
const char *parse_output(const char *option, const char *text);
/* Adds to the list. */
void parse_cpus(const char *option, const char *text, struct cpu_list *cpus);

#endif
