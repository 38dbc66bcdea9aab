// SPDX-License-Identifier: GPL-2.0-only
/* For tests only: makes the nth allocation or registration that cpuclk.ko asks for fail. */
#include <linux/delay.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/sched.h>
#include <linux/string.h>

static int nth;
module_param(nth, int, 0644);

static unsigned int nth_slab;
module_param(nth_slab, uint, 0644);
MODULE_PARM_DESC(nth_slab, "fail this slab allocation, by anyone, counted from a module's init");

static char victim[64];
module_param_string(victim, victim, sizeof(victim), 0644);
MODULE_PARM_DESC(victim, "the function that was made to fail");

static long no_pointer(void)
{
	return 0;
}

static long no_memory(void)
{
	return -ENOMEM;
}

/* Holds the caller up for a second, in which nobody may release the event. */
static void slow_enable(struct perf_event *event)
{
	msleep(MSEC_PER_SEC);
	WARN(event->state == PERF_EVENT_STATE_DEAD, "an event was released while in use");
}

/* Every function that can fail among those which the module calls at load, in Linux 6.12. */
static struct target {
	const char *symbol;
	long (*stand_in)(void);
	struct kprobe probe;
} targets[] = {
	{ "pcpu_alloc_noprof", no_pointer },
	{ "kobject_create_and_add", no_pointer },
	{ "proc_mkdir", no_pointer },
	{ "proc_create_data", no_pointer },
	{ "sysfs_create_group", no_memory },
	{ "device_create_file", no_memory },
	{ "__cpuhp_setup_state", no_memory },
	{ "subsys_interface_register", no_memory },
	{ "register_pm_notifier", no_memory },
	{ "tracepoint_probe_register", no_memory },
	{ "register_kprobe", no_memory },
	{ "register_kretprobe", no_memory },
	{ "perf_pmu_register", no_memory },
	{ "perf_event_create_kernel_counter", no_memory },
	{ "perf_event_enable", (void *)slow_enable },
	{ "do_one_initcall" },
};

static int on_call(struct kprobe *probe, struct pt_regs *regs)
{
	struct target *target = container_of(probe, struct target, probe);
	char caller[96];

	if (!target->stand_in) {
#ifdef CONFIG_FAULT_INJECTION
		current->fail_nth = nth_slab;
#endif
		return 0;
	}
	snprintf(caller, sizeof(caller), "%ps", (void *)regs_get_kernel_stack_nth(regs, 0));
	if (!strstr(caller, "[cpuclk]") || nth <= 0 || --nth)
		return 0;
	strscpy(victim, target->symbol, sizeof(victim));
	instruction_pointer_set(regs, (unsigned long)target->stand_in);
	return 1;
}

/* Keeps the probe from being optimised into a jump, which could not divert the call. */
static void after_call(struct kprobe *probe, struct pt_regs *regs, unsigned long flags)
{
}

static void disarm(size_t count)
{
	while (count--)
		unregister_kprobe(&targets[count].probe);
}

static int __init saboteur_init(void)
{
	size_t i;
	int ret;

	for (i = 0; i < ARRAY_SIZE(targets); i++) {
		targets[i].probe.symbol_name = targets[i].symbol;
		targets[i].probe.pre_handler = on_call;
		targets[i].probe.post_handler = after_call;
		ret = register_kprobe(&targets[i].probe);
		if (ret) {
			pr_err("saboteur: cannot probe %s\n", targets[i].symbol);
			disarm(i);
			return ret;
		}
	}
	return 0;
}
module_init(saboteur_init);

static void __exit saboteur_exit(void)
{
	disarm(ARRAY_SIZE(targets));
}
module_exit(saboteur_exit);

MODULE_DESCRIPTION("Makes loading fail for cpuclk's tests");
MODULE_LICENSE("GPL");
