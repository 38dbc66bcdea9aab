// SPDX-License-Identifier: GPL-2.0-only
/* The instructions that QEMU hands to the model: RDMSR, WRMSR, RDTSC, CPUID, HLT and others. */
#include "core.h"

enum {
	IA32_TSC = 0x10, SMI_COUNT = 0x34, IA32_TSC_ADJUST = 0x3b,
	IA32_MPERF = 0xe7, IA32_APERF = 0xe8, KVM_STEAL_TIME = 0x4b564d03,
};
#define AMD_MPERF_RO 0xc00000e7
#define AMD_APERF_RO 0xc00000e8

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
	pay_for_read(current_cpu);
	c->control[CTL_READS]++;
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
	struct core *c = current(env_cpu(env));
	uint64_t value;

	if (msr == c->control[CTL_WATCH]) {
		c->control[CTL_WATCHED_READS]++;
		need(!c->control[CTL_WATCHED_FAULTS], env, retaddr);
	}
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
	if (msr - FIRST_CONTROL < CONTROLS)
		return answer(env, c->control[msr - FIRST_CONTROL]);
	if (pmu_register(c, msr))
		return answer(env, *pmu_register(c, msr) & PMU_MASK);
	need(!msr_faults(c, msr), env, retaddr);
	if (limit_msr(c, msr))
		pay_for_read(env_cpu(env));
	if (given_msr(c, msr, &value))
		return answer(env, value);
	if (msr == IA32_TSC_ADJUST)
		return answer(env, c->control[CTL_TSC_OFFSET]);
	return msr == SMI_COUNT && answer(env, (uint32_t)c->control[CTL_SMIS]);
}

bool clockmodel_wrmsr(CPUX86State *env, uintptr_t retaddr)
{
	uint32_t msr = env->regs[R_ECX];
	uint64_t value = (uint32_t)env->regs[R_EAX] | env->regs[R_EDX] << 32;
	struct core *c = current(env_cpu(env));

	need(msr != AMD_MPERF_RO && msr != AMD_APERF_RO, env, retaddr);
	if (msr == IA32_MPERF || msr == IA32_APERF) {
		need(counters_answer(), env, retaddr);
		c->base[msr - IA32_MPERF] = visible(c, msr - IA32_MPERF) - value;
		c->control[CTL_WRITES]++;
		if (ro_follows)
			c->ro_base[msr - IA32_MPERF] = c->base[msr - IA32_MPERF];
	} else if (msr == IA32_TSC) {
		c->control[CTL_TSC_OFFSET] += value - clockmodel_tsc();
	} else if (msr == IA32_TSC_ADJUST) {
		c->control[CTL_TSC_OFFSET] = value;
	} else if (msr == KVM_STEAL_TIME) {
		c->steal_record = value;
	} else if (limit_msr(c, msr)) {
		*limit_msr(c, msr) = (struct limit_msr){ value, true };
		c->control[CTL_LIMIT_WRITES]++;
	} else if (pmu_register(c, msr)) {
		/* The general counters take 32 bits, sign-extended. */
		*pmu_register(c, msr) = msr - PMC0 < GP_COUNTERS ? (int32_t)value : value;
	} else {
		return write_control(c, msr - FIRST_CONTROL, value);
	}
	return true;
}

void clockmodel_rdpmc(CPUX86State *env, uintptr_t retaddr)
{
	uint32_t index = env->regs[R_ECX];
	uint32_t msr = index & BIT(30) ? FIXED0 + (index & 0xff) : PMC0 + (index & 0xff);
	uint64_t *counter = pmu_register(current(env_cpu(env)), msr);

	need(counter, env, retaddr);
	answer(env, *counter & PMU_MASK);
}

void helper_rdpru(CPUX86State *env)
{
	uint32_t which = env->regs[R_ECX];
	struct core *c = current(env_cpu(env));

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
		env->regs[R_EBX] |= number(name, 1, 0) & (BIT(4) | BIT(27));    /* RDPRU, CPPC */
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
	if (leaf == 1 && therm && !option(name))
		env->regs[R_EDX] |= BIT(22);
	else if (leaf == 6 && !option(name))
		env->regs[R_EAX] |= thermal_leaf(&cores[env_cpu(env)->cpu_index]);
	else if (leaf == 0x16 && option("top_mhz"))
		env->regs[R_EBX] = number("top_mhz", env_cpu(env)->cpu_index, 0);
}

void clockmodel_halt(CPUX86State *env)
{
	struct core *c = current(env_cpu(env));

	c->halted = true;
	c->halted_at = c->now;
}

static bool others_sleep(CPUState *own)
{
	CPUState *cpu;

	CPU_FOREACH(cpu)
		if (cpu != own && !cpu_thread_is_idle(cpu))
			return false;
	return true;
}

/*
 * Under -icount each PAUSE costs the host as much as thousands of instructions.
 * Once the whole machine has done nothing but spin for a while, as in a delay
 * loop, let each one take a microsecond. A wait for another CPU never gets there.
 */
void clockmodel_pause(CPUX86State *env, int length)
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
	/* QEMU would offer each other CPU a turn, which is most of that cost. */
	if (others_sleep(env_cpu(env))) {
		env->eip += length;
		cpu_loop_exit_noexc(env_cpu(env));
	}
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

/* QEMU calls this whenever a CPU goes on executing, whether or not it slept. */
void clockmodel_wake(CPUX86State *env)
{
	struct core *c = &cores[env_cpu(env)->cpu_index];

	env_cpu(env)->can_do_io = 1;
	if (c->halted) {
		catch_up(c)->halted = false;
		c->control[CTL_WAKES]++;
		if (c->control[CTL_IDLE_RESET])
			zero_counters(c);
		begin_stall(c, WAKE);
	}
	begin_turn(env_cpu(env));
}

uint64_t clockmodel_tsc(void)
{
	struct core *c = current(current_cpu);

	return muldiv64(c->now - powered_on, tsc_khz, 1000000) + c->control[CTL_TSC_OFFSET];
}

/* Linux takes the APIC timer to run at CPUID 0x15's crystal; QEMU's counts nanoseconds. */
uint32_t clockmodel_apic_ns(uint32_t ticks)
{
	return MIN(muldiv64(ticks, 1000000, apic_khz), UINT32_MAX);
}
