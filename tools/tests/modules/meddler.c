// SPDX-License-Identifier: GPL-2.0-only
/* For tests only: does to a CPU what user space cannot. */
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/device.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <asm/msr.h>
#include <asm/tsc.h>

static char *act = "";
module_param(act, charp, 0);
MODULE_PARM_DESC(act, "write, write_next (the next CPU's APERF), halt, iowait, defer, interrupt, tsc_unstable or tsc_freq_khz");

static unsigned int cpu;
module_param(cpu, uint, 0);

static unsigned int period_ms = 100;
module_param(period_ms, uint, 0);

static struct task_struct *thread;

static noinline void meddler_write(void)
{
	preempt_disable();
	wrmsr_safe(MSR_IA32_MPERF, 0, 0);
	wrmsr_safe(MSR_IA32_APERF, 0, 0);
	preempt_enable();
	msleep(period_ms);
}

static noinline void meddler_write_remotely(void)
{
#ifdef rdmsrq
	wrmsrq_on_cpu(cpu + 1, MSR_IA32_APERF, 0);
#else
	wrmsrl_on_cpu(cpu + 1, MSR_IA32_APERF, 0);
#endif
	msleep(period_ms);
}

/* As acpi_pad does: the counters stop while the kernel counts the CPU as busy. */
static void meddler_halt(void)
{
	local_irq_disable();
	safe_halt();
	cond_resched();
}

static void meddler_iowait(void)
{
	set_current_state(TASK_UNINTERRUPTIBLE);
	io_schedule_timeout(msecs_to_jiffies(period_ms));
}

static void on_deferred(struct timer_list *timer)
{
}

static struct timer_list deferred;

/* Leaves a deferrable timer on the CPU, as vmstat does. */
static void meddler_defer(void)
{
	mod_timer(&deferred, jiffies + msecs_to_jiffies(period_ms));
	set_current_state(TASK_IDLE);
	if (!kthread_should_stop())
		schedule();
	__set_current_state(TASK_RUNNING);
}

static void work_in_interrupt(void *unused)
{
	u64 end = ktime_get_ns() + NSEC_PER_MSEC;

	while (ktime_get_ns() < end)
		;
}

/* Has the CPU work for 20 ms, all of it in interrupt handlers. */
static int meddler_interrupt(void)
{
	int i;

	for (i = 0; i < 20; i++) {
		smp_call_function_single(cpu, work_in_interrupt, NULL, false);
		usleep_range(1200, 1300);
	}
	return 0;
}

static ssize_t tsc_freq_khz_show(struct device *device, struct device_attribute *attr, char *text)
{
	return sysfs_emit(text, "12345\n");
}
static DEVICE_ATTR_RO(tsc_freq_khz);

static int meddle(void *step)
{
	while (!kthread_should_stop())
		((void (*)(void))step)();
	return 0;
}

static int __init meddler_init(void)
{
	void *step = !strcmp(act, "write") ? meddler_write :
		     !strcmp(act, "write_next") ? meddler_write_remotely :
		     !strcmp(act, "halt") ? meddler_halt :
		     !strcmp(act, "defer") ? meddler_defer :
		     !strcmp(act, "iowait") ? meddler_iowait : NULL;

	if (!strcmp(act, "tsc_freq_khz"))
		return device_create_file(get_cpu_device(0), &dev_attr_tsc_freq_khz);
	if (!strcmp(act, "interrupt"))
		return meddler_interrupt();
	if (!strcmp(act, "tsc_unstable")) {
		mark_tsc_unstable("a test");
		return 0;
	}
	if (!step)
		return -EINVAL;
	timer_setup(&deferred, on_deferred, TIMER_DEFERRABLE | TIMER_PINNED);
	thread = kthread_create(meddle, step, "meddler");
	if (IS_ERR(thread))
		return PTR_ERR(thread);
	kthread_bind(thread, cpu);
	wake_up_process(thread);
	return 0;
}
module_init(meddler_init);

static void __exit meddler_exit(void)
{
	if (!thread) {
		device_remove_file(get_cpu_device(0), &dev_attr_tsc_freq_khz);
		return;
	}
	kthread_stop(thread);
	timer_delete_sync(&deferred);
}
module_exit(meddler_exit);

MODULE_DESCRIPTION("Disturbs a CPU for cpuclk's tests");
MODULE_LICENSE("GPL");
