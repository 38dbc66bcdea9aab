// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stands in for intel_powerclamp, which needs MWAIT and package C-states. It has the same cooling
 * device, and injects idle time as that does from Linux 6.3, at a share that is set as it loads.
 */
#include <linux/cpumask.h>
#include <linux/idle_inject.h>
#include <linux/module.h>
#include <linux/thermal.h>

#define IDLE_US 6000

static unsigned int percent = 50;
module_param(percent, uint, 0444);

static struct idle_inject_device *injector;
static struct thermal_cooling_device *device;

static int get_state(struct thermal_cooling_device *unused, unsigned long *state)
{
	*state = percent;
	return 0;
}

static int set_state(struct thermal_cooling_device *unused, unsigned long state)
{
	return -EPERM;
}

static const struct thermal_cooling_device_ops ops = {
	.get_max_state = get_state,
	.get_cur_state = get_state,
	.set_cur_state = set_state,
};

static int __init model_powerclamp_init(void)
{
	static struct cpumask cpus;

	cpumask_copy(&cpus, cpu_online_mask);
	injector = percent && percent < 100 ? idle_inject_register(&cpus) : NULL;
	if (!injector)
		return -EINVAL;
	device = thermal_cooling_device_register("intel_powerclamp", NULL, &ops);
	if (IS_ERR(device)) {
		idle_inject_unregister(injector);
		return PTR_ERR(device);
	}
	idle_inject_set_duration(injector, IDLE_US * (100 - percent) / percent, IDLE_US);
	return idle_inject_start(injector);
}
module_init(model_powerclamp_init);

static void __exit model_powerclamp_exit(void)
{
	thermal_cooling_device_unregister(device);
	idle_inject_unregister(injector);
}
module_exit(model_powerclamp_exit);

/* MODULE_IMPORT_NS() takes a string only from Linux 6.13. */
MODULE_INFO(import_ns, "IDLE_INJECT");
MODULE_DESCRIPTION("Idle injection for cpuclk's clock model");
MODULE_LICENSE("GPL");
