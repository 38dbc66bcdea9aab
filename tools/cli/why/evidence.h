/* SPDX-License-Identifier: GPL-2.0-only */
/* What "cpuclk why" has seen. gather.h fills it in, and account.h judges it. */
#ifndef CPUCLK_EVIDENCE_H
#define CPUCLK_EVIDENCE_H

#include <math.h>
#include <sys/types.h>

#include "common/processor.h"
#include "lib/module/history.h"
#include "lib/system/cpufreq.h"
#include "lib/system/topology.h"
#include "rules/expected.h"

/* Work that waits for less of its time is the kernel's ordinary business. */
#define MIN_WAITING	0.1

/* Shares are from 0 to 1. A clock is 0 where it is unknown. */
struct evidence {
	int cpu;
	struct topology place;
	/* The verdict is about the chosen CPUs. The others are only compared with them. */
	bool chosen, named, offline, isolated;
	/* It is isolated and not named, so nothing may load or interrupt it. */
	bool spared;
	/* What changes seldom and costs much to read, such as its policy, is read in this watch; and was in the last. */
	bool is_due, was_due;
	/* The CPU before it on the same core, or NULL. */
	const struct evidence *core_mate;

	/* The share of the time in which it had work, and in which its counters ran. NAN is unknown. */
	double demand, running;
	/* How long the counters were watched. */
	double counted_s;
	/* It slept mostly in shallow idle states, and so took turbo from the others. */
	bool stays_awake;
	/* Each is a share of the time that those before it have left. @smi is NAN if it has no size. */
	double steal, halted, injected, smi, quota, crowded;
	double smis_per_s;
	/* The share of its running time in which the load of --load made no progress. */
	double stalled;
	/* The share of its time that work waited for this CPU, whether or not that counts as @crowded. */
	double waiting;
	/* How long the program ran here, and whether it would have run more if it could. */
	double program_s;
	bool holds_up_program;

	/* Whether @khz is only the mean of a few moments, which can show a fault but not its absence. */
	bool is_sampled;
	double khz, base_khz, top_khz;
	/* By the module: the clock that it has kept under such a load, and the least that its history allows. */
	double usual_khz, least_khz;
	bool has_dipped;
	struct cpufreq_policy policy;
	struct cpu_settings settings;
	/* What the BMC or another agent allows an EPYC. */
	double agent_cap_khz;
	/* The share of the looks in which each limit acted, and whether anything tells. */
	double limited[LIMITS];
	bool has_limits, counted_heat;
	/* Weaker signs of a limit, which explain a low clock where nothing else does. */
	const char *signs[LIMITS];
};

enum machine_kind { MACHINE_OTHER, MACHINE_LAPTOP, MACHINE_SERVER, MACHINE_GUEST, MACHINE_KINDS };

struct scene {
	/* Every CPU that is online or named, by number. */
	struct evidence *cpus;
	int count;
	struct evidence *by_number[MAX_CPUS];
	struct processor processor;
	enum machine_kind kind;
	bool loads, privileged;
	/*
	 * For the recorder and the metrics, one watch follows another without end. Nothing may then load a CPU
	 * or wake an idle one, and what is costly is read only in a thorough watch. Any other is thorough.
	 */
	bool records, is_thorough;
	/* For the metrics: they take the module's public samples, and may have to do without all that takes privilege. */
	bool exports, forgoes_privilege;
	enum method wanted_method;
	/* The module or perf reads the counters; and that has failed, or a better way to them may have come. */
	bool is_watching, needs_restart;
	/* The program that is asked about, or 0. For a command it is cpuclk, without its own threads. */
	pid_t program;
	/* How long the watch is to last, or 0 for as long as a command runs; and how long it has. */
	uint64_t watch_ns;
	double seconds;
	/* How long cpuclk's first thread ran and waited meanwhile. That is no loss of anyone's. */
	double own_run_s, own_wait_s;
	/* The CPU time of the program, and how far the counters' window may lie before that of the watch. */
	double program_cpu_s, lag_s;

	/* What measured the clocks, or NULL. */
	const char *method;
	/* Whether the module's tables of limits could be read: 0, or as limits_read() returns. */
	int limits_error;
	/* The share that a quota took from the program or the caller, and which quota it was. */
	double quota;
	char *quota_text;
	/* A process that competed for a CPU, as text for a terminal; or NULL. */
	char *rival;
};

#define for_each_cpu(cpu, scene) for (struct evidence *cpu = (scene)->cpus; cpu < (scene)->cpus + (scene)->count; cpu++)

/* With --load the program is one of the load's rivals, so the verdict is about the CPUs. */
static inline bool is_about_program(const struct scene *scene)
{
	return scene->program && !scene->loads;
}

static inline bool is_active(const struct evidence *cpu)
{
	return cpu->demand * 100 >= CPUCLK_ACTIVE_PERCENT || cpu->holds_up_program;
}

static inline double busy_share(const struct evidence *cpu)
{
	return isnan(cpu->running) ? cpu->demand : cpu->running;
}

static inline bool is_saturated(const struct evidence *cpu)
{
	return cpu->demand * 100 >= CPUCLK_SATURATED_PERCENT * (1 - cpu->injected);
}

#endif
