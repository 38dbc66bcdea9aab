/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every difference between kernels. The other files are written for the newest.
 *
 * Stable series take changes of API too, so no version number is tested:
 * HAVE_NAME is defined where features/name.c compiles.
 */
#ifndef CPUCLK_COMPAT_H
#define CPUCLK_COMPAT_H

#include <linux/cpuset.h>
#include <linux/cred.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/perf_event.h>
#include <linux/proc_fs.h>
#include <linux/rcupdate.h>
#include <linux/sched/coredump.h>
#include <linux/sched/isolation.h>
#include <linux/suspend.h>
#include <linux/syscore_ops.h>
#include <linux/timer.h>
#include <linux/user_namespace.h>
#include <asm/msr.h>
#include <asm/processor.h>

#include "features.h"

/* By 7.2 <asm/processor.h> no longer brings cpuid() along. */
#ifdef HAVE_CPUID_API
#include <asm/cpuid/api.h>
#endif

/* By 7.3 <linux/kernel.h> no longer brings hex_byte_pack() along. */
#ifdef HAVE_HEX_HEADER
#include <linux/hex.h>
#endif

/* Renamed in 6.16. */
#ifndef rdmsrq
#define rdmsrq_safe rdmsrl_safe
#endif

/*
 * Reads an MSR, or gives 0 where that faults, as it can in a guest that has moved to
 * another host. rdmsrq() would warn, which can hang under a runqueue's lock, and
 * rdmsrq_safe() takes several times the instructions. The table's entry is from 5.17.
 */
static inline u64 cpuclk_rdmsr_or_zero(u32 msr)
{
#ifdef EX_DATA_REG
	unsigned long low, high;

	/* The kernel's handler zeroes the result, and puts its error into register 1, ECX. */
	asm volatile("1: rdmsr\n2:\n" _ASM_EXTABLE_TYPE(1b, 2b, EX_TYPE_RDMSR_SAFE | EX_DATA_REG(1))
		     : "=a" (low), "=d" (high), "+c" (msr));
	return low | high << 32;
#else
	u64 value;

	return rdmsrq_safe(msr, &value) ? 0 : value;
#endif
}

/* A binary sysfs file's attribute is constant from 6.16. */
#ifdef HAVE_BIN_ATTRIBUTE_CONST
#define cpuclk_bin_attribute_t const struct bin_attribute
#else
#define cpuclk_bin_attribute_t struct bin_attribute
#endif

/* Renamed in 6.2. */
#ifndef HAVE_TIMER_DELETE
#define timer_delete del_timer
#define timer_delete_sync del_timer_sync
#endif

/* Renamed in 5.17. */
#ifndef HAVE_PDE_DATA
#define pde_data PDE_DATA
#endif

/* New in 6.3. */
#ifndef HAVE_VM_FLAGS_CLEAR
static inline void vm_flags_clear(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags &= ~flags;
}
#endif

/* New in 6.13. */
#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

/* The callbacks gained an argument in 6.19, and in later releases of 6.12 and 6.18. */
#ifdef HAVE_SYSCORE_DATA
#define CPUCLK_SYSCORE_ARGS void *data
#define CPUCLK_DEFINE_SYSCORE(name, on_suspend, on_resume)			\
	static struct syscore name = {						\
		.ops = &(const struct syscore_ops) { .suspend = on_suspend, .resume = on_resume } }
#else
#define CPUCLK_SYSCORE_ARGS void
#define CPUCLK_DEFINE_SYSCORE(name, on_suspend, on_resume)			\
	static struct syscore_ops name = { .suspend = on_suspend, .resume = on_resume }
#define register_syscore register_syscore_ops
#define unregister_syscore unregister_syscore_ops
#endif

/* Returns once no system sleep is under way. The two calls pass flags from 6.1. */
static inline void cpuclk_wait_out_system_sleep(void)
{
#ifdef HAVE_SLEEP_FLAGS
	unlock_system_sleep(lock_system_sleep());
#else
	lock_system_sleep();
	unlock_system_sleep();
#endif
}

/* Renamed in 5.18. */
#ifndef HAVE_HK_TYPE
#define HK_TYPE_DOMAIN HK_FLAG_DOMAIN
#define HK_TYPE_TICK HK_FLAG_TICK
#endif

static inline bool cpuclk_cpu_is_tickless(unsigned int cpu)
{
	return !housekeeping_cpu(cpu, HK_TYPE_TICK);
}

/* By 7.3 HK_TYPE_DOMAIN includes the isolated cpusets, and this is isolcpus= alone. */
#ifndef HAVE_HK_DOMAIN_BOOT
#define HK_TYPE_DOMAIN_BOOT HK_TYPE_DOMAIN
#endif

static inline bool cpuclk_cpu_is_isolated_for_good(unsigned int cpu)
{
	return cpuclk_cpu_is_tickless(cpu) || !housekeeping_cpu(cpu, HK_TYPE_DOMAIN_BOOT);
}

/* Not cpu_is_isolated(): 5.10 lacks it, and in 7.2 it ignores nohz_full. */
static inline bool cpuclk_cpu_is_isolated(unsigned int cpu)
{
	bool isolated = cpuclk_cpu_is_tickless(cpu);

	/* By 7.3 a cpuset replaces the domain's mask, and frees the old one. */
	if (!isolated && housekeeping_enabled(HK_TYPE_DOMAIN)) {
		rcu_read_lock();
		isolated = !housekeeping_cpu(cpu, HK_TYPE_DOMAIN);
		rcu_read_unlock();
	}
	/* From 6.8, until isolated cpusets became part of HK_TYPE_DOMAIN. */
#ifdef HAVE_CPUSET_ISOLATED
	isolated = isolated || cpuset_cpu_is_isolated(cpu);
#endif
	return isolated;
}

/* A probe must have its tracepoint's very type, or control-flow integrity traps the call. */
#ifdef HAVE_SWITCH_STATE
#define CPUCLK_SWITCH_TO_NEXT struct task_struct *next, unsigned int prev_state	/* from 5.18 */
#else
#define CPUCLK_SWITCH_TO_NEXT struct task_struct *next
#endif
#ifdef HAVE_CLONE_FLAGS_U64
#define cpuclk_clone_flags_t u64
#else
#define cpuclk_clone_flags_t unsigned long
#endif

/* May the current task's own user inspect it? Under RCU. By 7.3 the answer has left the mm. */
#ifdef HAVE_EXEC_STATE
#include <linux/sched/exec_state.h>
#define cpuclk_current_is_dumpable() \
	(rcu_dereference(current->exec_state)->dumpable == TASK_DUMPABLE_OWNER)
#else
#define cpuclk_current_is_dumpable() (get_dumpable(current->mm) == SUID_DUMP_USER)
#endif

/* The timer by which perf rotates the events of the PMU and CPU that @event is bound to. */
static inline const struct hrtimer *cpuclk_perf_rotation_timer(const struct perf_event *event)
{
#ifdef HAVE_PERF_PMU_CONTEXT
	return &container_of(event->pmu_ctx, struct perf_cpu_pmu_context, epc)->hrtimer;
#else
	return &container_of(event->ctx, struct perf_cpu_context, ctx)->hrtimer;
#endif
}

/*
 * Before 6.2 a task's software context points to the PMU of its first event for
 * as long as the task lives, even once that PMU's module has gone. Have one of
 * the kernel's own events come first.
 */
static inline int cpuclk_perf_prepare_context(struct perf_event *event)
{
#ifndef HAVE_PERF_PMU_CONTEXT
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
	};
	struct task_struct *task = event->hw.target;
	struct perf_event *first;
	bool allowed;

	if (!task)
		return 0;
	/* Perf asks only later whether the caller may watch the task, and would refuse these. */
	rcu_read_lock();
	allowed = same_thread_group(task, current) ||
		  uid_eq(__task_cred(task)->uid, current_uid()) ||
		  ns_capable_noaudit(&init_user_ns, CAP_PERFMON) ||
		  ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN) ||
		  ns_capable_noaudit(__task_cred(task)->user_ns, CAP_SYS_PTRACE);
	rcu_read_unlock();
	if (!allowed)
		return -EACCES;
	first = perf_event_create_kernel_counter(&attr, -1, task, NULL, NULL);
	if (IS_ERR(first))
		return PTR_ERR(first);
	perf_event_release_kernel(first);
#endif
	return 0;
}

#endif
