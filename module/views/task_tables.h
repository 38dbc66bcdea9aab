/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of the tables thread, tree, processes and cgroups; see struct cpuclk_table. */
#ifndef CPUCLK_TASK_TABLES_H
#define CPUCLK_TASK_TABLES_H

#include "tables.h"

extern const struct cpuclk_table_state cpuclk_thread_state, cpuclk_tree_state;

int cpuclk_write_counter(struct cpuclk_text *text, void *counter);
size_t cpuclk_counter_room(void);
int cpuclk_write_processes(struct cpuclk_text *text, void *unused);
int cpuclk_write_cgroups(struct cpuclk_text *text, void *unused);

#endif
