/* SPDX-License-Identifier: GPL-2.0-only */
/* What the processor says of its TSC, read from user space for the module's rules to judge. */
#ifndef CPUCLK_REGISTERS_H
#define CPUCLK_REGISTERS_H

#include "rules/tsc_rules.h"

/* MSRs are read only where /dev/cpu/N/msr opens. */
void registers_read(struct cpuclk_tsc_regs *regs);

/* Whether the TSC keeps one rate in every power state. */
bool registers_invariant(const struct cpuclk_tsc_regs *regs);

#endif
