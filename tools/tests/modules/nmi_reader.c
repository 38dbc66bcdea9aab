// SPDX-License-Identifier: GPL-2.0-only
/* For tests only: reads a perf event of CPU 1 from real NMIs, as a BPF program may. */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <asm/apic.h>
#include <asm/nmi.h>

#define TARGET	1

static unsigned int type;
module_param(type, uint, 0);
MODULE_PARM_DESC(type, "the PMU, whose event 0 is read");

static unsigned long reads, falls, count;
module_param(reads, ulong, 0444);
module_param(falls, ulong, 0444);
module_param(count, ulong, 0444);

static struct perf_event *event;
static struct task_struct *thread;

static int on_nmi(unsigned int kind, struct pt_regs *regs)
{
	unsigned long before = count;

	if (smp_processor_id() != TARGET)
		return NMI_DONE;
	event->pmu->read(event);
	count = local64_read(&event->count);
	falls += (long)(count - before) < 0;
	reads++;
	return NMI_HANDLED;
}

/* Straight through the model's xAPIC, since each kernel exports another helper. */
static int send_nmis(void *unused)
{
	while (!kthread_should_stop()) {
		local_irq_disable();
		native_apic_mem_write(APIC_ICR2, TARGET << 24);
		native_apic_mem_write(APIC_ICR, APIC_DM_NMI);
		local_irq_enable();
		usleep_range(200, 300);
	}
	msleep(20);
	return 0;
}

static int __init nmi_reader_init(void)
{
	struct perf_event_attr attr = { .type = type, .size = sizeof(attr) };

	event = perf_event_create_kernel_counter(&attr, TARGET, NULL, NULL, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event);
	thread = kthread_create(send_nmis, NULL, "nmi_reader");
	if (IS_ERR(thread)) {
		perf_event_release_kernel(event);
		return PTR_ERR(thread);
	}
	register_nmi_handler(NMI_LOCAL, on_nmi, 0, "nmi_reader");
	kthread_bind(thread, 0);
	wake_up_process(thread);
	return 0;
}
module_init(nmi_reader_init);

static void __exit nmi_reader_exit(void)
{
	kthread_stop(thread);
	unregister_nmi_handler(NMI_LOCAL, "nmi_reader");
	perf_event_release_kernel(event);
}
module_exit(nmi_reader_exit);

MODULE_DESCRIPTION("Reads a perf event from NMIs for cpuclk's tests");
MODULE_LICENSE("GPL");
