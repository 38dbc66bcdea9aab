// SPDX-License-Identifier: GPL-2.0-only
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

	/* An E-core's base is HWP's guaranteed level, which sinks under the limits that we seek. */
	if (cpu->core.efficient) {
		cpu->best_base_khz = max(cpu->best_base_khz, clocks.base_khz);
		clocks.base_khz = cpu->best_base_khz;
	}
	return clocks;
}

struct cpuclk_settings cpuclk_read_settings(void)
{
	return cpuclk_core_settings(&this_cpu_ptr(registers)->core);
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

	cpuclk_limits_plan(&identity, plan);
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
