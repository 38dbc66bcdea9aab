// SPDX-License-Identifier: GPL-2.0-only
/* This processor's hardware events by name, from libpfm4. */
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <perfmon/pfmlib_perf_event.h>

#include "common/cli.h"
#include "common/text.h"
#include "events.h"
#include "names.h"

void events_init(void)
{
	struct core_kind kinds[MAX_CORE_KINDS];
	int error, type;

	pmu_find_core_kinds(kinds);
	if (!pmu_number(kinds[0].name, "type", "", &type))
		errx(1, "the kernel has found no hardware counters, so there are no events; give a guest a virtual PMU, or see \"dmesg | grep 'Performance Events'\"");
	error = pfm_initialize();
	if (error)
		errx(1, "libpfm4 cannot start: %s; unset any LIBPFM_ variables", pfm_strerror(error));
}

static bool find_pmu(pfm_pmu_t id, pfm_pmu_info_t *pmu)
{
	*pmu = (pfm_pmu_info_t){ .size = sizeof(*pmu) };
	return !pfm_get_pmu_info(id, pmu) && pmu->is_present;
}

/* The tables for this very model, of which a hybrid has two; else Intel's architectural events. */
static int find_core_pmus(pfm_pmu_info_t pmus[MAX_CORE_KINDS])
{
	int count = 0;

	/* Not PFM_PMU_MAX: the installed library may know more than its header did. */
	for (int id = 0; id < 4 * PFM_PMU_MAX && count < MAX_CORE_KINDS; id++)
		count += id != PFM_PMU_INTEL_X86_ARCH && find_pmu(id, &pmus[count]) &&
			 pmus[count].type == PFM_PMU_TYPE_CORE;
	return count ?: find_pmu(PFM_PMU_INTEL_X86_ARCH, pmus);
}

struct processor events_processor(void)
{
	pfm_pmu_info_t pmus[MAX_CORE_KINDS], counts;

	if (!find_core_pmus(pmus))
		return (struct processor){ 0 };
	/*
	 * The architectural table takes its numbers of counters from CPUID. A model's table is
	 * less exact: it assumes that SMT is off, and that there is no hypervisor.
	 */
	if (!find_pmu(PFM_PMU_INTEL_X86_ARCH, &counts))
		counts = pmus[0];
	return (struct processor){ pmus[0].desc, counts.num_cntrs, counts.num_fixed_cntrs };
}

/* Returns libpfm4's error. *@pmu is the table that has the name. */
static int encode(const char *name, bool with_kernel, struct perf_event_attr *attr, pfm_pmu_info_t *pmu)
{
	pfm_perf_encode_arg_t encoding = { .size = sizeof(encoding), .attr = attr };
	pfm_event_info_t event = { .size = sizeof(event) };
	int error;

	*attr = (struct perf_event_attr){ .size = sizeof(*attr) };
	error = pfm_get_os_event_encoding(name, PFM_PLM3 | (with_kernel ? PFM_PLM0 : 0),
					  PFM_OS_PERF_EVENT, &encoding);
	error = error ?: pfm_get_event_info(encoding.idx, PFM_OS_NONE, &event);
	if (!error)
		find_pmu(event.pmu, pmu);
	attr->exclude_hv = 0;	/* x86 has no such level; equal events should compare equal */
	return error;
}

static bool is_hardware(const struct perf_event_attr *attr, const pfm_pmu_info_t *pmu)
{
	return pmu->type == PFM_PMU_TYPE_CORE ||
	       (pmu->type == PFM_PMU_TYPE_OS_GENERIC &&
		(attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
		 attr->type == PERF_TYPE_RAW));
}

static void visit_generic(const pfm_event_info_t *event, event_visitor *visit, void *context)
{
	static struct counters counters;
	struct perf_event_attr attr;
	char name[MAX_NAME + 1];
	pfm_pmu_info_t pmu;

	/* Only aliases are listed: the real names are constants such as PERF_COUNT_HW_CPU_CYCLES. */
	if (!event->equiv || encode(event->name, false, &attr, &pmu) || !is_hardware(&attr, &pmu))
		return;
	if (!counters.kind_count)
		counters_init(&counters);
	counters_define(&counters, 0, &attr, false);
	if (counters_try_alone(&counters, 0) == -ENOENT)
		return;
	snprintf(name, sizeof(name), "%s", event->name);
	for (char *letter = name; *letter; letter++)
		*letter = tolower((unsigned char)*letter);
	visit(name, event->equiv, context);
}

static void visit_own(const pfm_event_info_t *event, const char *table, event_visitor *visit,
		      void *context)
{
	char name[MAX_NAME + 1];
	struct perf_event_attr attr;
	pfm_pmu_info_t pmu;
	int length = snprintf(name, sizeof(name), "%.32s%s%.128s", table, *table ? "::" : "", event->name);

	/* Many an event means nothing without one of its unit masks. */
	if (!encode(name, false, &attr, &pmu))
		visit(name, event->desc, context);
	for (int i = 0; i < event->nattrs && !event->equiv; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (pfm_get_event_attr_info(event->idx, i, PFM_OS_NONE, &mask) ||
		    mask.type != PFM_ATTR_UMASK)
			continue;
		snprintf(name + length, sizeof(name) - length, ":%s", mask.name);
		visit(name, mask.desc, context);
	}
}

void events_each(event_visitor *visit, void *context)
{
	pfm_pmu_info_t pmus[1 + MAX_CORE_KINDS];
	int generic = find_pmu(PFM_PMU_PERF_EVENT, pmus), own = find_core_pmus(pmus + generic);

	for (int i = 0; i < generic + own; i++) {
		for (int index = pmus[i].first_event; index >= 0; index = pfm_get_event_next(index)) {
			pfm_event_info_t event = { .size = sizeof(event) };

			if (pfm_get_event_info(index, PFM_OS_NONE, &event))
				continue;
			if (i < generic)
				visit_generic(&event, visit, context);
			else
				visit_own(&event, own > 1 ? pmus[i].name : "", visit, context);
		}
	}
}

static void print_name(const char *name, const char *description __attribute__((unused)), void *file)
{
	fprintf(file, "%s\n", name);
}

void events_print_names(void)
{
	events_init();
	events_each(print_name, stdout);
}

static void offer(const char *name, const char *description, void *nearest)
{
	(void)description;
	nearest_offer(nearest, name);
}

const char *events_nearest(const char *typed)
{
	static char text[32 + NEAREST_NAMES * (MAX_NAME + 2)];
	struct nearest nearest = { .typed = typed };
	char *end = text;

	events_each(offer, &nearest);
	*end = '\0';
	for (int i = 0; i < nearest.count; i++)
		end += sprintf(end, "%s%s", i ? ", " : "; the nearest are ", nearest.best[i].name);
	return text;
}

/* As encode(), but a model's event comes from the table for this kind of core, or from none. */
static int encode_for(const struct core_kind *kind, const char *name, bool with_kernel,
		      struct perf_event_attr *attr, pfm_pmu_info_t *pmu)
{
	pfm_pmu_info_t tables[MAX_CORE_KINDS];
	int count = find_core_pmus(tables), error = encode(name, with_kernel, attr, pmu);
	char qualified[2 * MAX_NAME];

	if (error || !kind->type || attr->type == (uint32_t)kind->type ||
	    pmu->type != PFM_PMU_TYPE_CORE || pmu->pmu == PFM_PMU_INTEL_X86_ARCH)
		return error;
	for (int i = 0; i < count; i++) {
		snprintf(qualified, sizeof(qualified), "%s::%s", tables[i].name, name);
		if (!encode(qualified, with_kernel, attr, pmu) && attr->type == (uint32_t)kind->type)
			return 0;
	}
	return PFM_ERR_NOTFOUND;
}

/* Takes what encode() gave. */
static void check_event(const char *name, int error, const struct perf_event_attr *attr,
			const pfm_pmu_info_t *pmu)
{
	if (error)
		errx(EXIT_USAGE, "no event '%s' (%s)%s; \"cpuclk events\" lists all",
		     text_for_terminal(name), pfm_strerror(error), events_nearest(name));
	if (!is_hardware(attr, pmu))
		errx(EXIT_USAGE, "'%s' is not an event of the processor's cores; count it with \"perf stat\"",
		     text_for_terminal(name));
}

static void define_by_name(struct counters *counters, int number, const char *name, bool with_kernel)
{
	struct perf_event_attr attr;
	pfm_pmu_info_t pmu;
	int error = encode(name, with_kernel, &attr, &pmu);

	check_event(name, error, &attr, &pmu);
	counters_define(counters, number, &attr, pmu.pmu == PFM_PMU_INTEL_X86_ARCH);
	if (pmu.type != PFM_PMU_TYPE_CORE)
		return;
	for (int kind = 0; kind < counters->kind_count; kind++) {
		struct perf_event_attr *own = &counters->list[number].attr[kind];

		if (!own->size && !encode_for(&counters->kinds[kind], name, with_kernel, &attr, &pmu))
			*own = attr;
	}
}

/* For "cpu_atom/BODY/". A raw code or terms are taken to be those of that kind of core. */
static void define_for_kind(struct counters *counters, int number, int kind, const char *body,
			    bool with_kernel)
{
	struct perf_event_attr attr = { .exclude_kernel = !with_kernel, .exclude_guest = 1 };
	const struct core_kind *core = &counters->kinds[kind];
	pfm_pmu_info_t pmu;

	if (!event_from_terms(core, body, &attr))
		check_event(body, encode_for(core, body, with_kernel, &attr, &pmu), &attr, &pmu);
	counters_define(counters, number, &attr, true);
	counters_confine(counters, number, kind);
}

void events_define(struct counters *counters, int number, const char *name, bool with_kernel)
{
	char body[MAX_NAME + 1];
	int kind = event_kind(counters, name, body);

	if (kind >= 0)
		define_for_kind(counters, number, kind, body, with_kernel);
	else if (strchr(name, '/'))
		errx(EXIT_USAGE, "no event '%s'; name a kind of core that is online here, as in %s/event=0x3c/",
		     text_for_terminal(name), counters->kinds[counters->kind_count - 1].name);
	else
		define_by_name(counters, number, name, with_kernel);
}
