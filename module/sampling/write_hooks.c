// SPDX-License-Identifier: GPL-2.0-only
/*
 * A write through /dev/cpu/N/msr passes two probes: one in the writer's own
 * context, which notes who it is, and one around the function that executes it
 * on CPU N, which reads the counters just before and just after. Other writes
 * reach only the msr:write_msr tracepoint, which fires afterwards, and for
 * every MSR that the kernel writes; hence trace_writes.
 *
 * A probe that is a breakpoint runs as an NMI. A write that no hook sees is
 * left to the ledger to detect.
 */
#include <linux/device.h>
#include <linux/kprobes.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/pm_domain.h>
#include <linux/ptrace.h>
#include <asm/msr.h>
#include <asm/msr-trace.h>

#include "compat.h"
#include "cpu_state.h"
#include "hardware/source.h"
#include "params.h"
#include "sampler.h"
#include "write_hooks.h"
#include "writer.h"

/* Each takes a CPU and an MSR's number first. Kernels have some of these names, none has all. */
static struct request_hook {
	const char *symbol;
	bool traced_only;	/* only with trace_writes: cpufreq calls it all the time */
	bool armed;
	struct kprobe probe;
} request_hooks[] = {
	{ "wrmsr_safe_on_cpu" },
	{ "wrmsrq_safe_on_cpu" },
	{ "wrmsrl_safe_on_cpu", true },
	{ "wrmsr_on_cpu", true },
	{ "wrmsrl_on_cpu", true },
	{ "wrmsrq_on_cpu", true },
};

static bool has_write_hook;
/* Guards these, and the hooks that are traced_only. */
static DEFINE_MUTEX(tracing_lock);
static bool tracing, sleeping, devices_suspended;
static struct device *sleep_device;
/* The request that this CPU is executing between before_write() and after_write(). */
static DEFINE_PER_CPU(const struct msr_info *, in_progress);

static unsigned int counter_of(u32 msr)
{
	return msr == MSR_IA32_APERF ? CPUCLK_APERF : msr == MSR_IA32_MPERF ? CPUCLK_MPERF : 0;
}

static bool is_needed(void)
{
	return cpuclk_choice.id == CPUCLK_SOURCE_MSR || cpuclk_choice.watch_msrs;
}

static int on_request(struct kprobe *probe, struct pt_regs *regs)
{
	u32 msr = regs_get_kernel_argument(regs, 1);

	if (counter_of(msr))
		cpuclk_writer_note(regs_get_kernel_argument(regs, 0), msr,
				   regs_get_kernel_stack_nth(regs, 0));
	return 0;
}

/* The probed function is a cross-CPU call, so interrupts stay off until after_write(). */
static int before_write(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct msr_info *request = (void *)regs_get_kernel_argument(regs, 0);

	if (!counter_of(request->msr_no))
		return 1;
	this_cpu_write(in_progress, request);
	cpuclk_sampler_settle();
	cpuclk_cpu_state_before_write();
	return 0;
}

static int after_write(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct msr_info *request = this_cpu_read(in_progress);
	unsigned int counters = request->err ? 0 : counter_of(request->msr_no);
	struct cpuclk_writer writer;

	cpuclk_cpu_state_after_write(counters, request->reg.q);
	cpuclk_writer_from_note(request->msr_no, request, &writer);
	if (counters) {
		cpuclk_cpu_state_blame(counters, &writer);
		cpuclk_sampler_sample_soon();
	}
	this_cpu_write(in_progress, NULL);
	return 0;
}

static struct kretprobe write_hook = {
	.kp.symbol_name = "__wrmsr_safe_on_cpu",
	.entry_handler = before_write,
	.handler = after_write,
	/*
	 * How many CPUs can be in the function at once and still be seen. The default
	 * grows with the number of CPUs, and the kernel keeps a pool of it for each.
	 */
	.maxactive = 16,
};

static noinline void on_counter_write(u32 msr, u64 value)
{
	struct cpuclk_writer writer;
	unsigned long flags;

	local_irq_save(flags);
	cpuclk_cpu_state_after_write(counter_of(msr), value);
	cpuclk_sampler_settle();
	cpuclk_writer_from_stack(msr, &writer);
	cpuclk_cpu_state_blame(counter_of(msr), &writer);
	local_irq_restore(flags);
}

static void on_msr_write(void *unused, unsigned int msr, u64 value, int failed)
{
	if (unlikely(counter_of(msr)) && !failed && !this_cpu_read(in_progress))
		on_counter_write(msr, value);
}

static void arm_request_hooks(bool traced_only, bool arm)
{
	struct request_hook *hook;

	for (hook = request_hooks; hook < request_hooks + ARRAY_SIZE(request_hooks); hook++) {
		if (hook->traced_only != traced_only)
			continue;
		if (arm) {
			hook->probe = (struct kprobe) {
				.symbol_name = hook->symbol,
				.pre_handler = on_request,
			};
			hook->armed = !register_kprobe(&hook->probe);
		} else if (hook->armed) {
			unregister_kprobe(&hook->probe);
			hook->armed = false;
		}
	}
}

static void set_tracing(bool wanted)
{
	if (wanted == tracing)
		return;
	if (!wanted) {
		unregister_trace_write_msr(on_msr_write, NULL);
		tracepoint_synchronize_unregister();
	} else if (register_trace_write_msr(on_msr_write, NULL)) {
		pr_notice("trace_writes: %s\n", cpuclk_write_hooks_kernel_verdict().reason);
		return;
	}
	arm_request_hooks(true, wanted);
	WRITE_ONCE(tracing, wanted);
}

/*
 * On resume, __restore_processor_state() writes MSRs before per-CPU data is
 * back. With any probe on the tracepoint, that resets the machine.
 */
static void pause_tracing(bool *cause, bool begins)
{
	mutex_lock(&tracing_lock);
	*cause = begins;
	mutex_unlock(&tracing_lock);
	cpuclk_write_hooks_reconfigure();
}

void cpuclk_write_hooks_sleep(bool begins)
{
	pause_tracing(&sleeping, begins);
}

static int before_devices_suspend(struct device *device)
{
	pause_tracing(&devices_suspended, true);
	return 0;
}

static void after_devices_resume(struct device *device)
{
	pause_tracing(&devices_suspended, false);
}

/*
 * A kexec jump restores the processor's state too, but kernel_kexec() calls no
 * PM notifier. It does call the devices' callbacks, and unlike the syscore ones
 * those may sleep, as removing a probe must. So there is a device just for them.
 */
static bool watch_device_suspend(void)
{
	static struct dev_pm_domain callbacks = {
		.ops = { .prepare = before_devices_suspend, .complete = after_devices_resume },
	};
	struct device *device;

	if (sleep_device)
		return true;
	device = root_device_register("cpuclk_sleep");
	if (IS_ERR(device)) {
		pr_notice("trace_writes: cannot watch for a sleep: error %ld\n", PTR_ERR(device));
		return false;
	}
	dev_pm_domain_set(device, &callbacks);
	sleep_device = device;
	return true;
}

bool cpuclk_write_hooks_reconfigure(void)
{
	bool wanted, done;

	mutex_lock(&tracing_lock);
	wanted = is_needed() && READ_ONCE(cpuclk_params.trace_writes) && !sleeping &&
		 !devices_suspended;
	set_tracing(wanted && watch_device_suspend());
	done = tracing == wanted;
	mutex_unlock(&tracing_lock);
	return done;
}

static DEFINE_PER_CPU(bool, canary_fired);

static noinline void cpuclk_kprobe_canary(void)
{
	barrier();
}

static int on_canary(struct kprobe *probe, struct pt_regs *regs)
{
	this_cpu_write(canary_fired, true);
	return 0;
}

static struct kprobe canary = { .pre_handler = on_canary };

/*
 * Root can disarm all kprobes, through debugfs or kernel.ftrace_enabled, and
 * they still look registered. So try one on a function that is safe to call.
 */
static bool kprobes_fire(void)
{
	void (*function)(void) = cpuclk_kprobe_canary;
	bool fired;

	OPTIMIZER_HIDE_VAR(function);
	preempt_disable();
	this_cpu_write(canary_fired, false);
	function();
	fired = this_cpu_read(canary_fired);
	preempt_enable();
	return fired;
}

static struct cpuclk_verdict verdict(const char *rule, bool taken, const char *reason)
{
	return (struct cpuclk_verdict) {
		.rule = rule,
		.outcome = taken ? CPUCLK_TAKEN : CPUCLK_REJECTED,
		.reason = is_needed() ? reason : "MSRs 0xE7 and 0xE8 are not in use",
	};
}

struct cpuclk_verdict cpuclk_write_hooks_device_verdict(void)
{
	if (!has_write_hook)
		return verdict("device", false,
			       "no kprobe: writes through the msr device are only detected afterwards");
	if (!kprobes_fire())
		return verdict("device", false,
			       "kprobes are switched off: writes are only detected afterwards");
	if (!request_hooks[0].armed && !request_hooks[1].armed)
		return verdict("device", true,
			       "writes through the msr device are seen, but not who makes them");
	return verdict("device", true, "writes through the msr device are seen as they happen");
}

struct cpuclk_verdict cpuclk_write_hooks_kernel_verdict(void)
{
	if (READ_ONCE(tracing))
		return verdict("kernel", true, "writes by kernel code are named");
	return verdict("kernel", false, READ_ONCE(cpuclk_params.trace_writes) ?
		       "no tracepoint: writes by kernel code are only detected afterwards" :
		       "off: writes by kernel code are only detected afterwards");
}

int __init cpuclk_write_hooks_init(void)
{
	if (!is_needed())
		return 0;
	canary.addr = (kprobe_opcode_t *)cpuclk_kprobe_canary;
	if (!register_kprobe(&canary)) {
		has_write_hook = !register_kretprobe(&write_hook);
		if (!has_write_hook)
			unregister_kprobe(&canary);
	}
	if (has_write_hook)
		arm_request_hooks(false, true);
	if (!has_write_hook || !kprobes_fire())
		pr_notice("%s\n", cpuclk_write_hooks_device_verdict().reason);
	return 0;
}

void cpuclk_write_hooks_exit(void)
{
	set_tracing(false);
	if (sleep_device)
		root_device_unregister(sleep_device);
	arm_request_hooks(false, false);
	if (has_write_hook) {
		unregister_kretprobe(&write_hook);
		unregister_kprobe(&canary);
	}
}
