// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cpufreq.h>
#include <linux/percpu.h>
#include <linux/topology.h>

#include "compat.h"
#include "core_type.h"
#include "interval.h"
#include "limit_registers.h"

/*
 * A read of a package's register leaves the core, and is slow. So the first busy
 * CPU in each interval reads for all.
 */
struct package {
	unsigned long claimed;	/* the latest interval in which a CPU has begun to read */
	unsigned long result;	/* an interval, above a byte with the limits read in it */
};

struct cpu_registers {
	struct cpuclk_limit_plan plan;	/* without the registers that fault here */
	struct cpuclk_core core;
	struct package *package;	/* the @storage of one CPU of the package */
	u32 best_base_khz;
	struct package storage ____cacheline_aligned;
};

static struct cpuclk_identity identity __ro_after_init;
static struct cpu_registers __percpu *registers __ro_after_init;

static bool read_msr(u32 msr, u64 *value)
{
	return !rdmsrq_safe(msr, value);
}

static unsigned int read_registers(const struct cpuclk_limit_register *regs)
{
	unsigned int limits = 0, i;

	for (i = 0; i < CPUCLK_LIMIT_REGISTERS; i++) {
		u64 value = regs[i].msr ? cpuclk_rdmsr_or_zero(regs[i].msr) : 0;

		if (unlikely(value & regs[i].any))
			limits |= cpuclk_limits_decode(&regs[i], value);
	}
	return limits;
}

static unsigned int read_package(struct package *package, const struct cpuclk_limit_plan *plan,
				 u64 time_ns)
{
	unsigned long interval = time_ns / cpuclk_interval_ns(), result;

	if (READ_ONCE(package->claimed) != interval &&
	    xchg(&package->claimed, interval) != interval)
		WRITE_ONCE(package->result, interval << 8 | read_registers(plan->package));
	/*
	 * Another CPU may still be reading. The interval before will do then, but not
	 * one from before a long sleep.
	 */
	result = READ_ONCE(package->result);
	return interval - (result >> 8) <= 1 ? (u8)result : 0;
}

unsigned int cpuclk_read_limits(u64 time_ns)
{
	struct cpu_registers *cpu = this_cpu_ptr(registers);

	if (!cpu->plan.cpu[0].msr)
		return CPUCLK_LIMITS_UNKNOWN;
	return read_registers(cpu->plan.cpu) | read_package(cpu->package, &cpu->plan, time_ns);
}

struct cpuclk_clocks cpuclk_read_clocks(u32 mperf_khz)
{
	struct cpu_registers *cpu = this_cpu_ptr(registers);
	struct cpuclk_clocks clocks = cpuclk_core_clocks(&cpu->core, mperf_khz);

	if (clocks.base_may_sink) {
		cpu->best_base_khz = max(cpu->best_base_khz, clocks.base_khz);
		clocks.base_khz = cpu->best_base_khz;
	}
	return clocks;
}

struct cpuclk_settings cpuclk_read_settings(void)
{
	return cpuclk_core_settings(&this_cpu_ptr(registers)->core);
}

s64 cpuclk_read_smis(void)
{
	u32 msr = this_cpu_read(registers->plan.smi_count);

	return msr ? (s64)(u32)cpuclk_rdmsr_or_zero(msr) : CPUCLK_NOT_TOLD;
}

/* Under acpi-cpufreq, turbo lies above the highest entry of the table. So that is no cap. */
static u32 cpufreq_cap_khz(void)
{
	struct cpufreq_policy *policy = cpufreq_cpu_get(smp_processor_id());
	struct cpufreq_frequency_table *entry;
	u32 khz, top_khz = 0;

	if (!policy)
		return 0;
	if (policy->freq_table) {
		cpufreq_for_each_valid_entry(entry, policy->freq_table)
			top_khz = max(top_khz, entry->frequency);
	}
	khz = READ_ONCE(policy->max);
	if (khz >= (top_khz ?: policy->cpuinfo.max_freq))
		khz = 0;
	cpufreq_cpu_put(policy);
	return khz;
}

u32 cpuclk_read_cap_khz(const struct cpuclk_clocks *clocks)
{
	struct cpuclk_settings settings = cpuclk_read_settings();
	u32 khz = settings.turbo ? 0 : clocks->base_khz;

	if (settings.cap_percent > 0 && settings.cap_percent < CPUCLK_UNCAPPED_PERCENT)
		khz = (khz ?: clocks->max_khz) / 100 * settings.cap_percent;
	return min_not_zero(khz, cpufreq_cap_khz());
}

static bool faults(const struct cpuclk_limit_register *reg)
{
	u64 value;

	return reg->msr && !read_msr(reg->msr, &value);
}

/* Without one of the CPU's own registers, "none" would be a guess. */
static void make_plan(struct cpuclk_limit_plan *plan)
{
	unsigned int i;
	u64 value;

	cpuclk_limits_plan(&identity, plan);
	if (plan->smi_count && !read_msr(plan->smi_count, &value))
		plan->smi_count = 0;
	for (i = 0; i < CPUCLK_LIMIT_REGISTERS; i++) {
		if (faults(&plan->cpu[i]))
			*plan = (struct cpuclk_limit_plan) {};
		if (faults(&plan->package[i]))
			plan->package[i].msr = 0;
	}
}

/* Where a package has several dies, each has its own "package" registers. */
void cpuclk_limit_registers_start(void)
{
	struct cpu_registers *cpu = this_cpu_ptr(registers);
	unsigned int sibling;

	cpu->core = (struct cpuclk_core) {
		.identity = &identity,
		.efficient = !strcmp(cpuclk_core_type(smp_processor_id()) ?: "", "efficiency"),
		.leaf16_ebx = boot_cpu_data.cpuid_level >= 0x16 ? cpuid_ebx(0x16) : 0,
		.read_msr = read_msr,
	};
	make_plan(&cpu->plan);
	for_each_cpu(sibling, topology_die_cpumask(smp_processor_id()))
		cpu->package = cpu->package ?: per_cpu_ptr(registers, sibling)->package;
	cpu->package = cpu->package ?: &cpu->storage;
}

int __init cpuclk_limit_registers_init(void)
{
	const struct cpuinfo_x86 *cpu = &boot_cpu_data;

	if (cpu->x86_vendor == X86_VENDOR_INTEL)
		identity.vendor = CPUCLK_INTEL;
	else if (cpu->x86_vendor == X86_VENDOR_AMD || cpu->x86_vendor == X86_VENDOR_HYGON)
		identity.vendor = CPUCLK_AMD;
	identity.family = cpu->x86;
	identity.model = cpu->x86_model;
	identity.guest = boot_cpu_has(X86_FEATURE_HYPERVISOR);
	identity.leaf1_edx = cpuid_edx(1);
	if (cpu->cpuid_level >= 6)
		identity.leaf6_eax = cpuid_eax(6);
	if (cpu->extended_cpuid_level >= 0x80000008) {
		identity.ext7_edx = cpuid_edx(0x80000007);
		identity.ext8_ebx = cpuid_ebx(0x80000008);
	}

	registers = alloc_percpu(struct cpu_registers);
	return registers ? 0 : -ENOMEM;
}

void cpuclk_limit_registers_exit(void)
{
	free_percpu(registers);
}
