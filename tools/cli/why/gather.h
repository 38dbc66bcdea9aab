/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The sources of evidence. Each is called as the watch begins, several times during it, and as
 * it ends. A file that is missing, unreadable or garbled leaves only its own evidence out.
 */
#ifndef CPUCLK_GATHER_H
#define CPUCLK_GATHER_H

#include "common/monitor.h"
#include "evidence.h"

/* NEXT begins a watch where the last one has ended. */
enum phase { BEGIN, MEANWHILE, END, NEXT };

/* Each is in the file of its name. */
void gather_time(struct scene *scene, enum phase phase);
void gather_clocks(struct scene *scene, enum phase phase);
void gather_registers(struct scene *scene, enum phase phase);
void gather_firmware(struct scene *scene, enum phase phase);
void gather_program(struct scene *scene, enum phase phase);

/* Once all have ended, in this order: each CPU's clock, the program's waits, and the other lost time. */
void reckon_clocks(struct scene *scene);
void reckon_program(struct scene *scene);
void reckon_lost_time(struct scene *scene);

/* In clocks.c: keeps the chosen CPUs busy until reckon_clocks(). */
void start_load(struct scene *scene);
/* What reads the counters, or has tried to. */
const struct monitor *clocks_monitor(void);
/* MPERF's rate, or failing that the TSC's, which is near it. 0 where neither is known. */
double mperf_khz(void);

/* In program.c: how long the thread of this folder in /proc has run and waited; zeroes where it fails. */
bool read_task_times(const char *task, double *run_s, double *wait_s);

/* In registers.c: through the msr device, so it interrupts the CPU. */
bool read_msr_of(const struct scene *scene, const struct evidence *cpu, uint32_t msr, uint64_t *value);

/* In quota.c: adds the cgroups of a process and those above them; reads all that were added. */
void quota_follow(pid_t pid);
void quota_look(void);
void quota_next(void);
/* Sets the scene's quota, for a program that has run for @program_s. */
void quota_reckon(struct scene *scene, double program_s);
/* The threads in the caller's cgroup, as a new string with blanks between; or NULL. */
char *quota_own_threads(void);

/* In seconds, summed over the CPUs. NAN is unknown. */
struct usage {
	double used, throttled;
};

/* The folder of the hierarchy that shares out the CPU, and what a cgroup in that has had. */
const char *cgroup_root(void);
/* That of the hierarchy with the accounts, which in version 1 may be another. */
const char *cgroup_accounts_root(void);
/* Calls @visit for each cgroup just below @folder, which has room for PATH_MAX and names that child meanwhile. */
void cgroup_visit_children(char *folder, void (*visit)(char *folder, uint64_t id, void *context), void *context);
struct usage cgroup_usage(const char *folder);
/* Pure: the share of its speed that a quota took from a cgroup which has gained so much in @seconds. */
double quota_share(struct usage gain, double seconds);

#endif
