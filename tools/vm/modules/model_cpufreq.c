// SPDX-License-Identifier: GPL-2.0-only
/* A cpufreq driver for the clock model, so that the kernel's own governors set its clock. */
#include <linux/cpufreq.h>
#include <linux/module.h>
#include <linux/smp.h>
#include <asm/msr.h>

#define MSR_CORE_KHZ	0xc10c0002
#define STEP_KHZ	100000
#define MAX_STEPS	64

static unsigned int min_khz = 800000, max_khz = 3900000;
module_param(min_khz, uint, 0444);
module_param(max_khz, uint, 0444);

static struct cpufreq_frequency_table table[MAX_STEPS + 1];

static void set_clock(void *khz)
{
	asm volatile("wrmsr" : : "c"(MSR_CORE_KHZ), "a"(*(unsigned int *)khz), "d"(0));
}

static int set_index(struct cpufreq_policy *policy, unsigned int index)
{
	return smp_call_function_single(policy->cpu, set_clock, &table[index].frequency, true);
}

/* Only ever called on the policy's own CPU. */
static unsigned int switch_fast(struct cpufreq_policy *policy, unsigned int khz)
{
	set_clock(&khz);
	return khz;
}

static int start_policy(struct cpufreq_policy *policy)
{
	policy->freq_table = table;
	policy->cur = max_khz;
	policy->cpuinfo.transition_latency = 10000;
	policy->fast_switch_possible = true;
	return smp_call_function_single(policy->cpu, set_clock, &max_khz, true);
}

static struct cpufreq_driver driver = {
	.name = "model",
	.init = start_policy,
	.verify = cpufreq_generic_frequency_table_verify,
	.target_index = set_index,
	.fast_switch = switch_fast,
};

static int __init model_cpufreq_init(void)
{
	unsigned int i;

	if (min_khz > max_khz || max_khz - min_khz >= MAX_STEPS * STEP_KHZ)
		return -EINVAL;
	for (i = 0; min_khz + i * STEP_KHZ <= max_khz; i++)
		table[i].frequency = max_khz - i * STEP_KHZ;
	table[i].frequency = CPUFREQ_TABLE_END;
	return cpufreq_register_driver(&driver);
}
module_init(model_cpufreq_init);

static void __exit model_cpufreq_exit(void)
{
	cpufreq_unregister_driver(&driver);
}
module_exit(model_cpufreq_exit);

MODULE_DESCRIPTION("cpufreq driver for cpuclk's clock model");
MODULE_LICENSE("GPL");
