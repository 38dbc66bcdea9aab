/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds out who writes an MSR. A write on behalf of another CPU runs in an
 * interrupt, where current is a bystander, so the writer leaves a note first.
 * All of these may be called from an NMI; preemption is off.
 */
#ifndef CPUCLK_WRITER_H
#define CPUCLK_WRITER_H

#include "records/resets.h"

/* The code at @caller, running now, is about to have @cpu write @msr. */
void cpuclk_writer_note(unsigned int cpu, u32 msr, unsigned long caller);
/* Who had this CPU write @msr? @request is its argument on the writer's stack, or NULL. */
void cpuclk_writer_from_note(u32 msr, const void *request, struct cpuclk_writer *writer);
/* Which kernel code wrote @msr? For a probe on the msr:write_msr tracepoint. */
void cpuclk_writer_from_stack(u32 msr, struct cpuclk_writer *writer);

#endif
