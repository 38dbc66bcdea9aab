// SPDX-License-Identifier: GPL-2.0-only
/* Pure: from the CPUs' accounts to one verdict, and the one thing to do. */
#include <stdio.h>
#include <string.h>

#include "account.h"

/* A CPU that works for less of the time is no witness that the machine is healthy. */
#define MIN_WITNESS	0.25
/* From this load on, a clock under half the base clock wants an explanation. */
#define MIN_CRAWLING	0.05

#define ASK_HOST "ask the host's operator, or move to another host"

static const struct {
	const char *name, *advice[MACHINE_KINDS];
} reasons[REASONS] = {
	[LIMIT_THERMAL] = { "thermal", { "check the fans, the heat sink and the air flow",
		[MACHINE_LAPTOP] = "free the vents, and have the fan and the heat sink cleaned",
		[MACHINE_SERVER] = "check the fans and the inlet temperature in the BMC" } },
	[LIMIT_PROCHOT] = { "prochot", { "check the power supply, and the board's voltage regulators",
		[MACHINE_LAPTOP] = "check the charger, its cable and the battery",
		[MACHINE_SERVER] = "check the power supplies, and the BMC's log" } },
	[LIMIT_POWER] = { "power", { "see the limits in /sys/class/powercap, and in the firmware's setup",
		[MACHINE_LAPTOP] = "plug in the laptop's own charger, and choose the performance profile",
		[MACHINE_SERVER] = "see the BMC's power cap, and the limits in /sys/class/powercap" } },
	[LIMIT_CURRENT] = { "current", { "this is usual under wide vector code on all cores; else see the firmware's IccMax" } },
	[LIMIT_MODULATION] = { "modulation", { "firmware or a thermal daemon set it; check the cooling and the power supply",
		[MACHINE_LAPTOP] = "firmware or a thermal daemon set it; check the charger" } },
	[REASON_TURBO_OFF] = { "turbo_off" },
	[REASON_CAPPED] = { "capped", { "the processor does not say why; check the cooling and the power supply",
		[MACHINE_LAPTOP] = "the processor does not say why; check the cooling and the charger",
		[MACHINE_SERVER] = "the processor does not say why; see the BMC's log and its power cap" } },
	[REASON_GOVERNOR] = { "governor", { "run 'sudo cpupower frequency-set -g performance'" } },
	[REASON_STEAL] = { "steal", { "the host is full, or limits this guest; " ASK_HOST } },
	[REASON_HALTED] = { "halted", { "see the firmware's power settings, such as duty cycling", [MACHINE_GUEST] = ASK_HOST } },
	[REASON_IDLE_INJECTION] = { "idle_injection", { "thermald or the kernel is cooling the processor; check the fans and the air flow" } },
	[REASON_SMI] = { "smi", { "update the firmware, and look for memory errors",
		[MACHINE_SERVER] = "look for memory errors in the BMC's log, and update the firmware" } },
	[REASON_QUOTA] = { "quota", { "raise the quota: cpu.max, systemd's CPUQuota=, or the container's CPU limit" } },
	[REASON_CROWDED] = { "crowded", { "give the work CPUs of its own, with taskset or a cpuset" } },
	[REASON_UNKNOWN] = { "unknown", { "check the cooling, and the power profile in the firmware's setup",
		[MACHINE_LAPTOP] = "check the charger and the power profile",
		[MACHINE_SERVER] = "see the BMC's log, and the power profile in the firmware's setup",
		[MACHINE_GUEST] = "only the host can see the cause; " ASK_HOST } },
};

const char *const verdict_names[VERDICTS] = { "healthy", "slow", "unknown" };

const char *reason_name(enum reason reason)
{
	return reasons[reason].name;
}

const char *advice_for(const struct scene *scene, enum reason reason, const struct finding *finding)
{
	if (reason == REASON_UNKNOWN && !scene->privileged && scene->kind != MACHINE_GUEST)
		return "run 'sudo cpuclk why'";
	return finding->advice ?: reasons[reason].advice[scene->kind] ?: reasons[reason].advice[MACHINE_OTHER];
}

static double weight_of(const struct answer *answer, const struct account *account, bool any_slow)
{
	if (!account->cpu->chosen)
		return 0;
	if (answer->is_of_program)
		return account->cpu->program_s;
	return any_slow ? is_blamed(answer, account) : !isnan(account->loss);
}

/* A finding has a size if it has one for any CPU. */
static void add_findings(struct answer *answer, const struct account *account, double weight, double *largest)
{
	for (int i = 0; i < REASONS; i++) {
		const struct finding *own = &account->findings[i];
		struct finding *sum = &answer->findings[i];
		double loss = sum->seen ? sum->loss : NAN;

		if (!own->seen)
			continue;
		if (!sum->seen || fmax(own->loss, 0) + own->share / 100 > largest[i]) {
			*sum = *own;
			largest[i] = fmax(own->loss, 0) + own->share / 100;
		}
		sum->loss = isnan(own->loss) ? loss : fmax(loss, 0) + own->loss * weight;
	}
}

/* A governor that has raised the clock above its lowest shows that nothing keeps it there. */
static bool is_witness(const struct account *account)
{
	const struct evidence *cpu = account->cpu;

	if (!(cpu->demand >= MIN_WITNESS) && !cpu->holds_up_program)
		return false;
	if (account->pace == PACE_PARTIAL)
		return follows_load(cpu) && cpu->policy.lowest_khz && cpu->khz > 1.1 * cpu->policy.lowest_khz;
	return account->pace == PACE_FULL;
}

static const char *doubt_about(const struct account *account)
{
	const struct evidence *cpu = account->cpu;

	if (cpu->offline)
		return "a CPU that was asked about is offline";
	if (cpu->spared && !cpu->program_s)
		return NULL;
	if (account->pace == PACE_UNMEASURED && (cpu->named || is_saturated(cpu) || cpu->holds_up_program))
		return "the clock could not be measured";
	if (cpu->is_sampled)
		return "cpufreq's samples show no fault, but can miss one";
	if (account->pace == PACE_UNRATED)
		return "nothing says what clock to expect";
	if (cpu->demand >= MIN_CRAWLING && cpu->khz && cpu->khz < cpu->base_khz / 2 &&
	    !(follows_load(cpu) && cpu->khz > 0.9 * cpu->policy.lowest_khz))
		return "a CPU runs far under its base clock, but has too little work to show why";
	return NULL;
}

static const char *find_doubt(const struct scene *scene, const struct account *accounts, const struct answer *answer)
{
	bool has_witness = false, has_work = false;
	const char *doubt = NULL;

	for (const struct account *account = accounts; account < accounts + scene->count; account++) {
		if (!account->cpu->chosen || (is_about_program(scene) && !account->cpu->program_s))
			continue;
		doubt = doubt ?: doubt_about(account);
		has_witness |= is_witness(account);
		has_work |= account->pace == PACE_UNMEASURED;
	}
	for (int i = 0; i < REASONS; i++)
		if (answer->findings[i].seen && isnan(answer->findings[i].loss))
			return "something holds the CPUs back, but what that costs was not measured";
	if (doubt || has_witness)
		return doubt;
	return has_work ? "the clock could not be measured" :
	       is_about_program(scene) ? "the program worked too little to show a fault" :
	       "no CPU worked hard enough to show a fault";
}

/* The command that would settle an unknown verdict. Where the load has not, more evidence must. */
static int advise_in_doubt(const struct scene *scene, const struct account *accounts, struct answer *answer)
{
	const struct evidence *named = NULL;
	int count = 0;

	for (const struct account *account = accounts; account < accounts + scene->count; account++) {
		if (account->cpu->offline)
			return asprintf(&answer->advice, "run 'sudo chcpu -e %d', and ask again", account->cpu->cpu);
		if (account->cpu->named || (account->cpu->spared && account->cpu->program_s)) {
			named = account->cpu;
			count++;
		}
	}
	for (int i = 0; i < REASONS; i++)
		if (answer->findings[i].seen && isnan(answer->findings[i].loss) &&
		    (scene->loads || answer->findings[i].advice))
			return asprintf(&answer->advice, "%s", advice_for(scene, i, &answer->findings[i]));
	if (!scene->loads && count == 1)
		return asprintf(&answer->advice, "run 'cpuclk why --load -c %d'", named->cpu);
	if (!scene->loads)
		return asprintf(&answer->advice, "run 'cpuclk why --load'%s", count ? " with the same --cpu" : "");
	if (scene->kind == MACHINE_GUEST)
		return asprintf(&answer->advice, "run 'cpuclk measure', which says why the clock cannot be timed");
	if (scene->privileged)
		return asprintf(&answer->advice, "run 'cpuclk info', which says what keeps the module from measuring");
	return asprintf(&answer->advice, "run 'sudo cpuclk why --load'");
}

/* The caller's quota counts even where none of its cgroup's work was found on a chosen CPU. */
static void add_callers_quota(const struct scene *scene, struct answer *answer)
{
	if (scene->program || scene->quota < MIN_LOSS || answer->findings[REASON_QUOTA].seen)
		return;
	for (int i = 0; i < REASONS; i++)
		answer->findings[i].loss *= 1 - scene->quota;
	answer->findings[REASON_QUOTA] = (struct finding){ .seen = scene->quota_text, .loss = scene->quota };
	answer->loss = 1 - (1 - fmax(answer->loss, 0)) * (1 - scene->quota);
}

/* Returns whether any CPU is to blame. */
static bool add_up(const struct scene *scene, const struct account *accounts, struct answer *answer)
{
	const struct account *account, *end = accounts + scene->count;
	double weights = 0, largest[REASONS] = {};
	bool any_slow = false;

	for (account = accounts; account < end; account++)
		any_slow |= is_blamed(answer, account);
	for (account = accounts; account < end; account++)
		weights += weight_of(answer, account, any_slow);
	for (account = accounts; account < end; account++) {
		double weight = weight_of(answer, account, any_slow) / (weights ?: 1);

		if (account->cpu->chosen && (weight || !answer->straggler_s))
			add_findings(answer, account, weight, largest);
		if (weight && !isnan(account->loss))
			answer->loss = fmax(answer->loss, 0) + account->loss * weight;
	}
	return any_slow;
}

void reach_verdict(const struct scene *scene, const struct account *accounts, struct answer *answer)
{
	struct answer of_stragglers = { .loss = NAN, .straggler_s = scene->seconds / 2 };
	int worst = 0, made = 0;

	*answer = (struct answer){ .loss = NAN, .is_of_program = is_about_program(scene) };
	add_up(scene, accounts, answer);
	/* One slow CPU of many hardly shows in the mean, but all threads may be waiting for the one that it runs. */
	if (answer->is_of_program && !(answer->loss >= SLOW_LOSS) && add_up(scene, accounts, &of_stragglers))
		*answer = of_stragglers;
	add_callers_quota(scene, answer);
	for (int i = 0; i < REASONS; i++)
		worst = answer->findings[i].loss > fmax(answer->findings[worst].loss, 0) ? i : worst;

	answer->doubt = answer->loss >= SLOW_LOSS ? NULL : find_doubt(scene, accounts, answer);
	if (answer->loss >= SLOW_LOSS) {
		answer->verdict = VERDICT_SLOW;
		made = asprintf(&answer->advice, "%s", advice_for(scene, worst, &answer->findings[worst]));
	} else if (answer->doubt) {
		answer->verdict = VERDICT_UNKNOWN;
		answer->loss = answer->loss >= MIN_LOSS ? answer->loss : NAN;
		made = advise_in_doubt(scene, accounts, answer);
	}
	if (made < 0)
		answer->advice = NULL;
}
