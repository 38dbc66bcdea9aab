// SPDX-License-Identifier: GPL-2.0-only
/*
 * The clocks of an x86 processor, for QEMU's emulator: TSC, APERF and MPERF,
 * AMD's read-only copies and RDPRU, and Intel's and AMD's performance counters.
 *
 * Each CPU has two true counts that nothing resets.  What the guest reads is a
 * true count less a base, and a write or a reset only moves the base.  The
 * true counts are readable as control MSRs, so a test can judge any tool
 * against them.  README.md lists the options and the control MSRs.
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qemu/timer.h"
#include "cpu.h"
#include "exec/cpu_ldst.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "exec/ioport.h"
#include "sysemu/cpu-timers.h"
#include "sysemu/reset.h"
#include "sysemu/runstate.h"
#include "tcg/helper-tcg.h"
#include "tcg/clockmodel.h"

#define MAX_CPUS 288
#define NEVER INT64_MAX
/* What CPUID announces, and what a hybrid processor's performance cores have. */
#define COMMON_GP 4
#define COMMON_FIXED 3
#define GP_COUNTERS (COMMON_GP + 2)
#define PMU_COUNTERS (GP_COUNTERS + COMMON_FIXED + 1)
#define PMU_MASK ((1ULL << 48) - 1)

enum { MPERF, APERF };
enum {
	IA32_TSC = 0x10, PMC0 = 0xc1, IA32_MPERF = 0xe7, IA32_APERF = 0xe8,
	EVTSEL0 = 0x186, FIXED0 = 0x309, FIXED_CTRL = 0x38d, GLOBAL_CTRL = 0x38f,
};
#define AMD_EVTSEL0 0xc0010000
#define AMD_PMC0 0xc0010004
#define AMD_MPERF_RO 0xc00000e7
#define AMD_APERF_RO 0xc00000e8
#define CONTROL 0xc10c0000
enum {
	TRUE_MPERF, TRUE_APERF, CORE_KHZ, SWEEP_US, RESET_US,
	RESETS, READS, WRITES, WAKES, IDLE_RESET, SEED, PMU_DEAD, CONTROLS
};

struct core {
	uint64_t control[CONTROLS];
	__uint128_t ns_khz[2];      /* the true counts, times a million */
	uint64_t base[2], ro_base[2];
	uint64_t khz, random;
	int64_t now, next_sweep, next_reset;
	bool halted, more_counters;
	uint64_t pmc[PMU_COUNTERS], evtsel[GP_COUNTERS], fixed_ctrl, global_ctrl;
};

static struct core cores[MAX_CPUS];
static GHashTable *options;
static uint64_t tsc_khz, mperf_khz, apic_khz, divider;
static int64_t powered_on;
static bool has_pmu, pmu_events, has_ro, has_rdpru, ro_follows, s3_keeps;
static const char *counters;

static const char *option(const char *name)
{
	return g_hash_table_lookup(options, name);
}

/* Item @index of a colon-separated option; a short list repeats. */
static uint64_t number(const char *name, unsigned int index, uint64_t otherwise)
{
	g_auto(GStrv) items = option(name) ? g_strsplit(option(name), ":", 0) : NULL;

	if (!items || !*items)
		return otherwise;
	return g_ascii_strtoull(items[index % g_strv_length(items)], NULL, 0);
}

/* A seeded number from low to high, so that runs repeat. */
static uint64_t between(struct core *c, uint64_t low, uint64_t high)
{
	c->random = c->random * 6364136223846793005ULL + 1442695040888963407ULL;
	return low + (c->random >> 24) % (high - low + 1);
}

static int64_t after_about(struct core *c, uint64_t us)
{
	return us ? c->now + between(c, us * 500, us * 1500) : NEVER;
}

static uint64_t visible(struct core *c, int which)
{
	return c->control[which] / divider;
}

static void zero_counters(struct core *c)
{
	c->base[MPERF] = visible(c, MPERF);
	c->base[APERF] = visible(c, APERF);
	c->control[RESETS]++;
	if (ro_follows)
		memcpy(c->ro_base, c->base, sizeof(c->base));
}

/* What the event with this unit mask and code has gained. */
static uint64_t event_gain(struct core *c, uint16_t event, const uint64_t gained[2])
{
	uint64_t code = event & 0xff, clocks = c->control[APERF];

	if (code == 0x3c || code == 0x76) {
		int which = event > 0xff ? MPERF : APERF;

		return c->control[PMU_DEAD] & BIT(which) ? 0 : gained[which];
	}
	/* A rate of its own for each event, so that a test can tell them apart. */
	return pmu_events ? clocks * code / 256 - (clocks - gained[APERF]) * code / 256 : 0;
}

static void count_pmu(struct core *c, const uint64_t gained[2])
{
	static const uint16_t fixed_events[] = { 0xc0, 0x3c, 0x13c };

	for (int i = 0; i < GP_COUNTERS; i++) {
		if ((c->global_ctrl & BIT(i)) && (c->evtsel[i] & BIT(22)))
			c->pmc[i] += event_gain(c, c->evtsel[i], gained);
	}
	for (int i = 0; i < COMMON_FIXED; i++) {
		if ((c->global_ctrl & BIT_ULL(32 + i)) && (c->fixed_ctrl >> 4 * i & 3))
			c->pmc[GP_COUNTERS + i] += event_gain(c, fixed_events[i], gained);
	}
}

static void run_until(struct core *c, int64_t time)
{
	uint64_t gained[2], ns = c->halted ? 0 : time - c->now;
	uint64_t khz[2] = { [MPERF] = mperf_khz, [APERF] = c->khz };
	int64_t since_overflow = -1;

	for (int i = MPERF; i <= APERF; i++) {
		uint64_t before = visible(c, i) - c->base[i];

		c->ns_khz[i] += (__uint128_t)ns * khz[i];
		gained[i] = c->ns_khz[i] / 1000000 - c->control[i];
		c->control[i] += gained[i];
		if (visible(c, i) - c->base[i] < before)
			since_overflow = muldiv64(visible(c, i) - c->base[i], divider * 1000000, khz[i]);
	}
	if (since_overflow >= 0) {
		zero_counters(c);   /* when either counter overflows, both restart */
		for (int i = MPERF; i <= APERF; i++)
			c->base[i] -= muldiv64(since_overflow, khz[i], divider * 1000000);
	}
	count_pmu(c, gained);
	c->now = time;
}

/* The calling CPU's clock, brought up to the present. */
static struct core *current(CPUX86State *env)
{
	struct core *c = &cores[env_cpu(env)->cpu_index];
	int64_t now = MAX(qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL), c->now);

	while (MIN(c->next_sweep, c->next_reset) <= now) {
		run_until(c, MIN(c->next_sweep, c->next_reset));
		if (c->now == c->next_sweep) {
			c->khz = between(c, c->control[CORE_KHZ] / 2, c->control[CORE_KHZ]);
			c->next_sweep = after_about(c, c->control[SWEEP_US]);
		}
		if (c->now == c->next_reset) {
			zero_counters(c);
			c->next_reset = after_about(c, c->control[RESET_US]);
		}
	}
	run_until(c, now);
	return c;
}

static void apply_controls(struct core *c)
{
	c->khz = c->control[CORE_KHZ];
	c->next_sweep = after_about(c, c->control[SWEEP_US]);
	c->next_reset = after_about(c, c->control[RESET_US]);
}

/* Power-on and the wake from S3: every counter restarts, the TSC included. */
static void power_on(void *unused)
{
	bool waking = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) > 0;

	powered_on = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
	for (struct core *c = cores; waking && c < cores + MAX_CPUS; c++) {
		c->now = powered_on;
		c->halted = true;
		if (!s3_keeps) {
			zero_counters(c);
			memcpy(c->ro_base, c->base, sizeof(c->base));
		}
		memset(c->pmc, 0, sizeof(c->pmc));
		apply_controls(c);
	}
}

/* What SeaBIOS takes for granted of the host bridge when it resumes. */
static void prepare_bridge(Notifier *unused, void *reason)
{
	/* It restores ACPI's registers through MMCONFIG; without them, no second suspend. */
	cpu_outl(0xcf8, 0x80000060);
	cpu_outl(0xcfc, 0xb0000001);
	/*
	 * It counts the other CPUs in its own segment, which PAM0 still protects. It
	 * would not wait for them, and they would run whatever is in low memory.
	 */
	cpu_outl(0xcf8, 0x80000090);
	cpu_outb(0xcfc, 0x30);
}

static Notifier wakeup = { .notify = prepare_bridge };

static void __attribute__((constructor)) read_options(void)
{
	g_auto(GStrv) words = g_strsplit(getenv("CLOCKMODEL") ?: "", " ", 0);

	options = g_hash_table_new(g_str_hash, g_str_equal);
	for (char **word = words; *word; word++) {
		char **pair = g_strsplit(*word, "=", 2);

		if (pair[0] && pair[1])
			g_hash_table_insert(options, pair[0], pair[1]);
	}
	counters = option("counters") ?: "ok";
	tsc_khz = number("tsc_khz", 0, 2700000);
	mperf_khz = number("mperf_khz", 0, tsc_khz);
	apic_khz = number("apic_khz", 0, 1000000);
	divider = number("divider", 0, 1);
	has_pmu = number("pmu", 0, 0);
	pmu_events = number("pmu_events", 0, 0);
	ro_follows = number("ro_follows", 0, 0);
	s3_keeps = number("s3_keeps", 0, 0);
	has_ro = number("cpuid.0x80000007", 3, 0) & BIT(10);
	has_rdpru = number("cpuid.0x80000008", 1, 0) & BIT(4);
	for (int i = 0; i < MAX_CPUS; i++) {
		struct core *c = &cores[i];

		c->halted = true;
		c->more_counters = number("core_type", i, 0) == 0x40;
		c->random = number("seed", 0, 1) + i;
		c->base[MPERF] = c->base[APERF] = -number("start", i, 0);
		c->control[CORE_KHZ] = number("core_khz", i, tsc_khz);
		c->control[SWEEP_US] = number("sweep_us", i, 0);
		c->control[RESET_US] = number("reset_us", i, 0);
		c->control[IDLE_RESET] = number("idle_reset", i, 0);
		apply_controls(c);
	}
	qemu_register_reset(power_on, NULL);
	qemu_register_wakeup_notifier(&wakeup);
}

static uint64_t *pmu_register(struct core *c, uint32_t msr)
{
	unsigned int general = c->more_counters ? GP_COUNTERS : COMMON_GP;

	if (!has_pmu)
		return NULL;
	if (msr - AMD_PMC0 < COMMON_GP)
		return &c->pmc[msr - AMD_PMC0];
	if (msr - AMD_EVTSEL0 < COMMON_GP) {
		c->global_ctrl = BIT(COMMON_GP) - 1;    /* AMD's have no common switch */
		return &c->evtsel[msr - AMD_EVTSEL0];
	}
	if (msr - PMC0 < general)
		return &c->pmc[msr - PMC0];
	if (msr - FIXED0 < COMMON_FIXED + c->more_counters)
		return &c->pmc[GP_COUNTERS + msr - FIXED0];
	if (msr - EVTSEL0 < general)
		return &c->evtsel[msr - EVTSEL0];
	return msr == FIXED_CTRL ? &c->fixed_ctrl :
		   msr == GLOBAL_CTRL ? &c->global_ctrl : NULL;
}

static void need(bool allowed, CPUX86State *env, uintptr_t retaddr)
{
	if (!allowed)
		raise_exception_err_ra(env, EXCP0D_GPF, 0, retaddr);
}

static bool counters_answer(void)
{
	return strcmp(counters, "absent") && strcmp(counters, "fault");
}

static uint64_t read_counter(struct core *c, int which, const uint64_t base[2])
{
	c->control[READS]++;
	return strcmp(counters, "zero") ? visible(c, which) - base[which] : 0;
}

static bool answer(CPUX86State *env, uint64_t value)
{
	env->regs[R_EAX] = (uint32_t)value;
	env->regs[R_EDX] = value >> 32;
	return true;
}

bool clockmodel_rdmsr(CPUX86State *env, uintptr_t retaddr)
{
	uint32_t msr = env->regs[R_ECX];
	struct core *c = current(env);
	char name[32];

	if (msr == IA32_MPERF || msr == IA32_APERF) {
		need(counters_answer(), env, retaddr);
		return answer(env, read_counter(c, msr - IA32_MPERF, c->base));
	}
	if (msr == AMD_MPERF_RO || msr == AMD_APERF_RO) {
		need(has_ro && counters_answer() && !option("ro_fault"), env, retaddr);
		return answer(env, read_counter(c, msr - AMD_MPERF_RO, c->ro_base));
	}
	if (msr == IA32_TSC)
		return answer(env, clockmodel_tsc());
	if (msr - CONTROL < CONTROLS)
		return answer(env, c->control[msr - CONTROL]);
	if (pmu_register(c, msr))
		return answer(env, *pmu_register(c, msr) & PMU_MASK);
	snprintf(name, sizeof(name), "msr.%#x", msr);
	if (option(name)) {
		need(strcmp(option(name), "fault"), env, retaddr);
		return answer(env, number(name, env_cpu(env)->cpu_index, 0));
	}
	return false;
}

bool clockmodel_wrmsr(CPUX86State *env, uintptr_t retaddr)
{
	uint32_t msr = env->regs[R_ECX];
	uint64_t value = (uint32_t)env->regs[R_EAX] | env->regs[R_EDX] << 32;
	struct core *c = current(env);

	need(msr != AMD_MPERF_RO && msr != AMD_APERF_RO, env, retaddr);
	if (msr == IA32_MPERF || msr == IA32_APERF) {
		need(counters_answer(), env, retaddr);
		c->base[msr - IA32_MPERF] = visible(c, msr - IA32_MPERF) - value;
		c->control[WRITES]++;
		if (ro_follows)
			c->ro_base[msr - IA32_MPERF] = c->base[msr - IA32_MPERF];
	} else if (msr == CONTROL + RESETS) {
		zero_counters(c);
	} else if (msr == CONTROL + IDLE_RESET || msr == CONTROL + PMU_DEAD) {
		c->control[msr - CONTROL] = value;
	} else if (msr == CONTROL + SEED) {
		c->random = c->control[SEED] = value;
	} else if (msr >= CONTROL + CORE_KHZ && msr <= CONTROL + RESET_US) {
		c->control[msr - CONTROL] = value;
		apply_controls(c);
	} else if (pmu_register(c, msr)) {
		/* The general counters take 32 bits, sign-extended. */
		*pmu_register(c, msr) = msr - PMC0 < GP_COUNTERS ? (int32_t)value : value;
	} else {
		return false;
	}
	return true;
}

void clockmodel_rdpmc(CPUX86State *env, uintptr_t retaddr)
{
	uint32_t index = env->regs[R_ECX];
	uint32_t msr = index & BIT(30) ? FIXED0 + (index & 0xff) : PMC0 + (index & 0xff);
	uint64_t *counter = pmu_register(current(env), msr);

	need(counter, env, retaddr);
	answer(env, *counter & PMU_MASK);
}

void helper_rdpru(CPUX86State *env)
{
	uint32_t which = env->regs[R_ECX];
	struct core *c = current(env);

	if (!has_rdpru ||
		((env->cr[4] & CR4_TSD_MASK) && (env->hflags & HF_CPL_MASK)))
		raise_exception_ra(env, EXCP06_ILLOP, GETPC());
	answer(env, which <= APERF ? read_counter(c, which, c->base) : 0);
	env->cc_src = which <= APERF ? CC_C : 0;
}

void clockmodel_cpuid(CPUX86State *env, uint32_t leaf, uint32_t subleaf)
{
	static const int regs[] = { R_EAX, R_EBX, R_ECX, R_EDX };
	char name[32];

	snprintf(name, sizeof(name), "cpuid.%#x", leaf);
	if (leaf == 0x80000008) {
		env->regs[R_EBX] |= has_rdpru ? BIT(4) : 0;
		env->regs[R_EDX] |= has_rdpru ? APERF << 16 : 0;    /* RDPRU's highest register */
	} else if (option(name)) {
		for (int i = 0; i < 4; i++)
			env->regs[regs[i]] = number(name, i, 0);
	} else if (leaf == 6 && strcmp(counters, "absent")) {
		env->regs[R_ECX] |= 1;
	} else if (leaf == 0xa && has_pmu) {
		env->regs[R_EAX] = 2 | COMMON_GP << 8 | 48 << 16 | 7 << 24;
		env->regs[R_EBX] = env->regs[R_ECX] = 0;
		env->regs[R_EDX] = COMMON_FIXED | 48 << 5;
	} else if (leaf == 1 && option("signature")) {
		env->regs[R_EAX] = number("signature", 0, 0);
	} else if (leaf == 0 && option("core_type")) {
		env->regs[R_EAX] = MAX(env->regs[R_EAX], 0x1a);
	} else if (leaf == 7 && subleaf == 0 && option("core_type")) {
		env->regs[R_EDX] |= BIT(15);
	} else if (leaf == 0x1a && option("core_type")) {
		env->regs[R_EAX] = number("core_type", env_cpu(env)->cpu_index, 0) << 24;
	}
}

void clockmodel_halt(CPUX86State *env)
{
	current(env)->halted = true;
}

/*
 * Under -icount each PAUSE costs the host as much as thousands of instructions.
 * Once the whole machine has done nothing but spin for a while, as in a delay
 * loop, let each one take a microsecond. A wait for another CPU never gets there.
 */
void clockmodel_pause(CPUX86State *env)
{
	static int64_t last, spins;
	uint16_t *budget = &env_neg(env)->icount_decr.u16.low;

	if (!icount_enabled()) {
		/* The CPU that this one waits for may be waiting for the host. */
		sched_yield();
		return;
	}
	env_cpu(env)->can_do_io = 1;
	spins = icount_get_raw() - last < 100 ? spins + 1 : 0;
	if (spins > 500)
		*budget -= MIN(*budget, 1000);
	last = icount_get_raw();
}

/*
 * This QEMU can keep the translation of an INT3 that another CPU overwrote
 * meanwhile, as Linux does when it patches itself. Translate afresh then.
 */
void clockmodel_soft_interrupt(CPUX86State *env, int length)
{
	if (length == 1 && cpu_ldub_code(env, env->segs[R_CS].base + env->eip) != 0xcc) {
		tb_flush(env_cpu(env));
		cpu_loop_exit(env_cpu(env));
	}
}

void clockmodel_wake(CPUX86State *env)
{
	if (cores[env_cpu(env)->cpu_index].halted) {
		struct core *c = current(env);

		c->halted = false;
		c->control[WAKES]++;
		if (c->control[IDLE_RESET])
			zero_counters(c);
	}
}

uint64_t clockmodel_tsc(void)
{
	uint64_t ns = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) - powered_on;

	return muldiv64(ns, tsc_khz, 1000000);
}

/* Linux takes the APIC timer to run at CPUID 0x15's crystal; QEMU's counts nanoseconds. */
uint32_t clockmodel_apic_ns(uint32_t ticks)
{
	return MIN(muldiv64(ticks, 1000000, apic_khz), UINT32_MAX);
}
