// SPDX-License-Identifier: GPL-2.0-only
/* Finds out who wrote an MSR. Where that is in doubt it names nobody. */
#include <linux/jiffies.h>
#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/pid.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>
#include <linux/string.h>

#include "writer.h"

/* A write that fails before it reaches its CPU leaves its note untaken, so notes expire. */
#define NOTE_JIFFIES	HZ

/* Written by the writer's CPU; the CPU that executes the write takes it by clearing @ticket. */
struct note {
	unsigned long ticket;
	unsigned long expires;
	unsigned long stack;
	unsigned long caller;
	unsigned int cpu;
	u32 msr;
	pid_t pid;
	char comm[TASK_COMM_LEN];
};

static DEFINE_PER_CPU(struct note, notes);
static DEFINE_PER_CPU(unsigned long, tickets);

void cpuclk_writer_note(unsigned int cpu, u32 msr, unsigned long caller)
{
	struct note *note = this_cpu_ptr(&notes);

	xchg(&note->ticket, 0);
	note->expires = jiffies + NOTE_JIFFIES;
	note->stack = (unsigned long)task_stack_page(current);
	note->caller = caller;
	note->cpu = cpu;
	note->msr = msr;
	note->pid = task_tgid_nr(current);
	strscpy(note->comm, current->group_leader->comm, sizeof(note->comm));
	/* Pairs with the acquire in take_note(). */
	smp_store_release(&note->ticket, this_cpu_inc_return(tickets));
}

static bool take_note(struct note *note, u32 msr, const void *request, struct note *taken)
{
	/* Pairs with the release in cpuclk_writer_note(). */
	unsigned long ticket = smp_load_acquire(&note->ticket);
	struct note copy;

	if (!ticket)
		return false;
	/* If the copy is torn, the ticket has changed. */
	copy = data_race(*note);
	if (copy.cpu != smp_processor_id() || copy.msr != msr ||
	    time_after(jiffies, copy.expires) ||
	    (request && (unsigned long)request - copy.stack >= THREAD_SIZE) ||
	    cmpxchg(&note->ticket, ticket, 0) != ticket)
		return false;
	*taken = copy;
	return true;
}

/* The function that holds the return address @address. Resolved now: its module may go. */
static void name_symbol(unsigned long address, struct cpuclk_writer *writer)
{
	*writer = (struct cpuclk_writer) {};
	snprintf(writer->name, sizeof(writer->name), "%ps", (void *)address - 1);
	if (str_has_prefix(writer->name, "0x"))
		writer->name[0] = '\0';
	/* Drop the module's name, and the compiler's suffixes. */
	writer->name[strcspn(writer->name, " .")] = '\0';
}

void cpuclk_writer_from_note(u32 msr, const void *request, struct cpuclk_writer *writer)
{
	unsigned int cpu, matches = 0;
	struct note note = {};

	for_each_online_cpu(cpu)
		matches += take_note(per_cpu_ptr(&notes, cpu), msr, request, &note);
	*writer = (struct cpuclk_writer) {};
	if (matches != 1)
		return;

	name_symbol(note.caller, writer);
	/* The msr driver writes for the process that called it. */
	if (!strcmp(writer->name, "msr_write")) {
		writer->pid = note.pid;
		strscpy(writer->name, note.comm, sizeof(writer->name));
	}
}

static bool is_plumbing(const char *name)
{
	static const char * const prefixes[] = {
		"__traceiter_", "trace_write_msr", "do_trace_write_msr", "native_write_msr",
		"paravirt_write_msr", "xen_write_msr", "xen_do_write_msr",
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (str_has_prefix(name, prefixes[i]))
			return true;
	return false;
}

void cpuclk_writer_from_stack(u32 msr, struct cpuclk_writer *writer)
{
	unsigned long frames[12];
	unsigned int count = 0, i;

	if (IS_ENABLED(CONFIG_STACKTRACE))
		count = stack_trace_save(frames, ARRAY_SIZE(frames), 0);
	for (i = 0; i < count; i++) {
		if (within_module(frames[i], THIS_MODULE))
			continue;
		name_symbol(frames[i], writer);
		if (is_plumbing(writer->name))
			continue;
		/* A write that another CPU asked for, as by wrmsr_on_cpu(): see its note. */
		if (str_has_prefix(writer->name, "__wrmsr"))
			cpuclk_writer_from_note(msr, NULL, writer);
		return;
	}
	*writer = (struct cpuclk_writer) {};
}
