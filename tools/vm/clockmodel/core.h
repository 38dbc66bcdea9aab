/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The clocks of an x86 processor, for QEMU's emulator: what the model's parts share.
 *
 * Each CPU has two true counts that nothing resets.  What the guest reads is a
 * true count less a base, and a write or a reset only moves the base.  The
 * true counts are readable as control MSRs, so a test can judge any tool
 * against them.  ../README.md lists the options and the control MSRs.
 *
 * Nothing here runs on a timer.  Whenever a CPU looks at a clock, its own
 * thread works out what has happened to it since it last looked.
 */
#ifndef CLOCKMODEL_CORE_H
#define CLOCKMODEL_CORE_H

#include "qemu/osdep.h"
#include "qemu/timer.h"
#include "cpu.h"
#include "exec/cpu_ldst.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "exec/ioport.h"
#include "sysemu/cpu-timers.h"
#include "sysemu/cpus.h"
#include "sysemu/reset.h"
#include "sysemu/runstate.h"
#include "tcg/helper-tcg.h"
#include "clockmodel.h"
#include "controls.h"

#define MAX_CPUS 288
#define NEVER INT64_MAX
/* What CPUID announces, and what a hybrid processor's performance cores have. */
#define COMMON_GP 4
#define COMMON_FIXED 3
#define GP_COUNTERS (COMMON_GP + 2)
#define PMU_COUNTERS (GP_COUNTERS + COMMON_FIXED + 1)
#define PMU_MASK ((1ULL << 48) - 1)
#define LIMIT_MSRS 16
#define PMC0 0xc1
#define FIXED0 0x309

enum { MPERF, APERF };

/* The bits of CTL_FLAWS. A counter that is slow loses 1/32 of its counts. */
enum { SLOW_RO_MPERF, SLOW_RO_APERF, SLOW_MPERF, SLOW_PMU, COUNTS_ASLEEP };

/* The ways in which a CPU can be kept from executing the guest's instructions. */
enum stall_kind { HALT, SMI, STEAL, WAKE, STALL_KINDS };

struct stall {
	int64_t next, end;
	uint64_t random;
};

struct limit_msr {
	uint64_t value;
	bool written;
};

struct core {
	uint64_t control[CONTROLS];
	__uint128_t ns_khz[2];		/* the true counts, times a million */
	uint64_t base[2], ro_base[2];
	uint64_t khz, random, read_random;
	int64_t now, next_sweep, next_reset, halted_at;
	bool halted, more_counters;
	struct stall stalls[STALL_KINDS];
	struct limit_msr limit_msrs[LIMIT_MSRS];
	uint64_t steal_record;		/* the value of KVM's MSR for steal time */
	uint64_t pmc[PMU_COUNTERS], evtsel[GP_COUNTERS], fixed_ctrl, global_ctrl;
};

/* options.c */
extern uint64_t tsc_khz, mperf_khz, apic_khz, divider, therm;
extern bool has_pmu, pmu_events, has_ro, has_rdpru, ro_follows, s3_keeps;
extern const char *counters;
const char *option(const char *name);
uint64_t number(const char *name, unsigned int index, uint64_t otherwise);

/* counters.c */
extern struct core cores[MAX_CPUS];
extern int64_t powered_on;
uint64_t between(uint64_t *random, uint64_t low, uint64_t high);
int64_t after_about(struct core *c, uint64_t *random, uint64_t us);
uint64_t visible(struct core *c, int which);
void zero_counters(struct core *c);
void restart_clock(struct core *c);
struct core *catch_up(struct core *c);
void power_on(void *unused);

/* stalls.c */
void seed_stalls(struct core *c, uint64_t seed);
void schedule_stalls(struct core *c);
void begin_stall(struct core *c, enum stall_kind kind);
void begin_due_stalls(struct core *c);
int64_t next_stall_edge(struct core *c);
bool stalled_by(struct core *c, enum stall_kind kind);
struct core *current(CPUState *cpu);
void begin_turn(CPUState *cpu);
void pay_for_read(CPUState *cpu);

/* controls.c */
void set_up_core(struct core *c);
bool write_control(struct core *c, uint32_t control, uint64_t value);

/* limits.c */
struct limit_msr *limit_msr(struct core *c, uint32_t msr);
bool given_msr(struct core *c, uint32_t msr, uint64_t *value);
bool msr_faults(struct core *c, uint32_t msr);
uint32_t thermal_leaf(struct core *c);

/* pmu.c */
void count_pmu(struct core *c, const uint64_t gained[2]);
uint64_t *pmu_register(struct core *c, uint32_t msr);

#endif
