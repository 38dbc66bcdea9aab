// SPDX-License-Identifier: GPL-2.0-only
/* Pure: shares one CPU's lost speed out among its causes. None is named without evidence that it acts. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "account.h"
#include "common/cli.h"
#include "rules/settings.h"

/* A limit is seen only at moments, so it may have acted for up to twice the share that was seen. */
#define UNSEEN_FACTOR	2

const char *const limit_texts[LIMIT_CAPPED + 1] = {
	[LIMIT_THERMAL] = "the processor or its voltage regulator is too hot",
	[LIMIT_PROCHOT] = "another part of the machine asserts PROCHOT",
	[LIMIT_POWER] = "the processor is at a power limit",
	[LIMIT_CURRENT] = "the processor is at an electrical limit",
	[LIMIT_MODULATION] = "clock modulation (MSR 0x19A) skips cycles",
	[LIMIT_CAPPED] = "the clock stood at a cap that software had set",
};

/* Adds @loss to a finding, whose first words stay. */
static __attribute__((format(printf, 4, 5)))
struct finding *find(struct account *account, enum reason reason, double loss, const char *format, ...)
{
	struct finding *finding = &account->findings[reason];
	va_list arguments;

	va_start(arguments, format);
	if (!finding->seen && vasprintf(&finding->seen, format, arguments) < 0)
		die("out of memory");
	va_end(arguments);
	finding->loss += loss;
	return finding;
}

/* Takes @share of the time that is left. Returns that as a share of the whole speed. */
static double take_time(struct account *account, double share)
{
	double loss = share * (1 - account->loss);

	account->loss += loss;
	return loss;
}

static void settle_time(const struct scene *scene, struct account *account)
{
	const struct evidence *cpu = account->cpu;

	if (cpu->steal >= MIN_LOSS)
		find(account, REASON_STEAL, take_time(account, cpu->steal),
		     "the host ran something else in this CPU's place");
	if (cpu->halted >= MIN_LOSS)
		find(account, REASON_HALTED, take_time(account, cpu->halted),
		     "the core had work, but stood still or was taken from it");
	if (cpu->injected)
		find(account, REASON_IDLE_INJECTION,
		     is_saturated(cpu) || cpu->holds_up_program ? take_time(account, cpu->injected) : NAN,
		     "intel_powerclamp forces the CPU to idle for %.0f%% of the time", cpu->injected * 100);
	if (is_active(cpu) && !(cpu->smi < MIN_LOSS))
		find(account, REASON_SMI, isnan(cpu->smi) ? NAN : take_time(account, cpu->smi),
		     "firmware interrupts the CPU %.0f times a second", cpu->smis_per_s);
	if (cpu->quota >= MIN_LOSS)
		find(account, REASON_QUOTA, take_time(account, cpu->quota), "%s", scene->quota_text ?: "");
	if (cpu->waiting >= MIN_WAITING || (cpu->waiting >= MIN_LOSS && cpu->crowded >= MIN_LOSS))
		find(account, REASON_CROWDED, take_time(account, cpu->crowded), "work waited for a CPU%s%s",
		     scene->rival ? ", beside " : "", scene->rival ?: "")->share = cpu->waiting;
}

static double sum_of_limits(const struct evidence *cpu)
{
	double sum = 0;

	for (int i = 0; i < LIMITS; i++)
		sum += cpu->limited[i] >= MIN_LIMITED ? cpu->limited[i] : 0;
	return sum;
}

/* Where the loss has no size, heat and PROCHOT are still news. The other limits only cap turbo. */
static void find_limits(struct account *account, bool is_sized, double loss)
{
	const struct evidence *cpu = account->cpu;
	double all = sum_of_limits(cpu);

	for (int i = 0; i < LIMITS; i++) {
		bool is_news = is_sized || is_saturated(cpu) || (i != LIMIT_POWER && i != LIMIT_CURRENT);
		double share = cpu->limited[i];

		if (share >= MIN_LIMITED && is_news)
			find(account, i, is_sized ? loss * share / all : NAN, "%s", limit_texts[i])->share = share;
	}
	if (cpu->counted_heat && (is_sized || !account->findings[LIMIT_THERMAL].seen))
		find(account, (enum reason)LIMIT_THERMAL, is_sized ? 0 : NAN,
		     "the kernel's thermal_throttle counts rose meanwhile");
}

static void find_ceiling(struct account *account, const struct ceiling *ceiling, double loss)
{
	find(account, ceiling->reason, loss, "%s", ceiling->seen)->advice = ceiling->advice;
}

/* What neither a ceiling nor a limit that was seen accounts for. The best evidence comes first. */
static void explain_rest(struct account *account, const struct ceiling *lowest, double loss)
{
	const struct evidence *cpu = account->cpu;
	struct ceiling choice;
	int sign = 0;

	while (sign < LIMITS && !cpu->signs[sign])
		sign++;
	if (lowest && cpuclk_runs_at_cap(cpu->khz, lowest->khz))
		find_ceiling(account, lowest, loss);
	else if (cpu->counted_heat)
		account->findings[LIMIT_THERMAL].loss += loss;
	else if (cpu->settings.pstate_limit && cpu->khz < cpu->base_khz * CPUCLK_UNCAPPED_PERCENT / 100)
		find(account, REASON_CAPPED, loss, "the processor is limited to P-state %u",
		     cpu->settings.pstate_limit);
	else if (sign < LIMITS)
		find(account, sign, loss, "%s: %s", limit_texts[sign], cpu->signs[sign]);
	else if (find_saving(cpu, &choice))
		find_ceiling(account, &choice, loss);
	else if (!is_saturated(cpu) && follows_load(cpu))
		find(account, REASON_GOVERNOR, loss,
		     "the governor, %s, lowers the clock between the program's turns", cpu->policy.governor);
	else if (account->loss >= SLOW_LOSS)
		find(account, REASON_UNKNOWN, loss, "nothing that can be read here explains the clock");
}

/* From the expected clock downwards, each ceiling that the CPU obeys takes the part above it. */
static void settle_clock(struct account *account)
{
	const struct evidence *cpu = account->cpu;
	double khz = fmax(account->expected_khz, cpu->khz), per_khz = (1 - account->loss) / khz;
	double limited_khz;
	struct ceiling ceilings[MAX_CEILINGS], *lowest = NULL;
	int count = find_ceilings(cpu, ceilings);

	account->loss += (khz - cpu->khz) * per_khz;
	for (struct ceiling *ceiling = ceilings; ceiling < ceilings + count; ceiling++) {
		double part_khz = khz - fmax(ceiling->khz, cpu->khz);

		if (!cpuclk_obeys_cap(cpu->khz, ceiling->khz))
			continue;
		if (part_khz >= MIN_LOSS * account->expected_khz) {
			find_ceiling(account, ceiling, part_khz * per_khz);
			khz -= part_khz;
			lowest = ceiling;
		} else if (!cpu->top_khz && account->expected_khz <= ceiling->khz * 1.05 &&
			   (ceiling->reason == REASON_TURBO_OFF || cpuclk_runs_at_cap(cpu->khz, ceiling->khz))) {
			/* Nothing tells how fast it would run without this one. */
			find_ceiling(account, ceiling, NAN);
		}
	}
	limited_khz = fmin(khz - cpu->khz, UNSEEN_FACTOR * sum_of_limits(cpu) * account->expected_khz);
	find_limits(account, true, limited_khz * per_khz);
	khz -= limited_khz;
	if (khz - cpu->khz >= MIN_LOSS * account->expected_khz)
		explain_rest(account, lowest, (khz - cpu->khz) * per_khz);
}

/* A low clock is a loss only where work was held up. */
static enum pace pace_of(const struct account *account)
{
	const struct evidence *cpu = account->cpu;

	if (!is_active(cpu) && !isnan(cpu->demand))
		return PACE_IDLE;
	if (!cpu->khz)
		return PACE_UNMEASURED;
	if (!account->expected_khz)
		return PACE_UNRATED;
	if (is_saturated(cpu) || cpu->holds_up_program)
		return PACE_FULL;
	return cpuclk_is_slow(cpu->khz, account->expected_khz, CPUCLK_SLOW_PERCENT) ? PACE_PARTIAL : PACE_FULL;
}

void settle_account(const struct scene *scene, struct account *account)
{
	account->pace = account->cpu->offline ? PACE_OFFLINE : pace_of(account);
	if (account->pace != PACE_OFFLINE)
		settle_time(scene, account);
	if (account->pace == PACE_FULL)
		settle_clock(account);
	else if (account->pace != PACE_OFFLINE)
		find_limits(account, false, 0);
	if (account->loss >= SLOW_LOSS)
		account->pace = PACE_SLOW;
	else if (account->pace > PACE_PARTIAL && !account->loss)
		account->loss = NAN;
}
