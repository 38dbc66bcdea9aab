/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * This CPU's state: reads the source, hands the reading to the ledger, logs the
 * resets and hands the result to the publisher.
 *
 * All but init and exit act on the calling CPU and need interrupts off. Those
 * marked "NMI" may be called from one, even one that interrupts another call.
 */
#ifndef CPUCLK_CPU_STATE_H
#define CPUCLK_CPU_STATE_H

#include "records/publisher.h"
#include "records/resets.h"
#include "rules/ledger.h"

/* MPERF's MSR, where the source is two MSRs that count each clock; else 0. */
extern u32 cpuclk_plain_msr;

int cpuclk_cpu_state_init(void);
void cpuclk_cpu_state_exit(void);

/* The CPU has come online or resumed, or is about to go offline or suspend. */
void cpuclk_cpu_state_open(void);
void cpuclk_cpu_state_close(void);
/* While this is set, what happens to the counters is part of a system sleep, and no reset. */
void cpuclk_cpu_state_set_in_suspend(bool in_suspend);

/* @how is as in records/publisher.h. Returns true where a gap had to be estimated. */
bool cpuclk_cpu_state_sample(unsigned int how);
/* NMI. Brings the totals up to date cheaply. Returns NULL where that takes a sample. */
const struct cpuclk_ledger *cpuclk_cpu_state_advance(void);
/* NMI. */
const struct cpuclk_ledger *cpuclk_cpu_state_ledger(void);
/* Any context. */
const struct cpuclk_ledger __percpu *cpuclk_cpu_state_ledgers(void);
/* NMI. False while the ledger lags, because the CPU is down or its source cannot be read. */
bool cpuclk_cpu_state_is_current(void);
/* Logs a stuck counter, and has a wrong rate timed again. Not from a probe or the idle hook. */
void cpuclk_cpu_state_review(void);

/* NMI. MSR 0xE7 or 0xE8 is about to be written. */
void cpuclk_cpu_state_before_write(void);
/* NMI. @value was written to @counters, with or without that notice. */
void cpuclk_cpu_state_after_write(unsigned int counters, u64 value);
/* NMI. Counts and logs a write. */
void cpuclk_cpu_state_blame(unsigned int counters, const struct cpuclk_writer *writer);

#endif
