// SPDX-License-Identifier: GPL-2.0-only
/* Chooses where "cpuclk run" gets its cycles from, and packs the events into passes. */
#include <err.h>
#include <errno.h>

#include "events.h"
#include "lib/file.h"
#include "machine.h"
#include "run.h"
#include "lib/scan.h"
#include "text.h"

#define BOTH_CLOCKS (ITEM(CYCLES) | ITEM(REF_CYCLES))

/* Why the kernel denies events that need perf_event_paranoid at @level or below, and the fix. */
static const char *denial(int level)
{
	static char text[256];
	uint64_t paranoid;

	if (!file_number("/proc/sys/kernel/perf_event_paranoid", &paranoid) || (int)paranoid <= level)
		return "a sandbox or security module denies perf_event_open; allow it, or run outside";
	snprintf(text, sizeof(text),
		 "kernel.perf_event_paranoid is %d; run \"sysctl kernel.perf_event_paranoid=%d\" or run as root%s",
		 (int)paranoid, level, geteuid() ? "" : ", in a container with CAP_SYS_ADMIN");
	return text;
}

/* Returns NULL, or why not. */
static const char *use_module(struct plan *plan)
{
	struct module_pmu pmu;
	uint64_t mperf_hz;
	int error;

	if (!pmu_find_module(&pmu))
		return access("/sys/module/cpuclk", F_OK) ?
		       "the cpuclk module is not loaded; run \"modprobe cpuclk\", or see \"cpuclk info\"" :
		       "the cpuclk module has no perf events with this source; see \"cpuclk info\"";
	for (int i = 0; i < CLOCK_EVENTS; i++)
		plan->counters.list[i].attr[MODULE_PMU] = (struct perf_event_attr){
			.size = sizeof(struct perf_event_attr),
			.type = pmu.type,
			.config = pmu.config[i],
		};
	plan->clocks = ITEM(CLOCK_EVENTS) - 1;
	error = counters_try(&plan->counters, plan->clocks, NULL);
	if (error == -EACCES)
		return file_switch(PARAMETER_DIR "restrict") > 0 ?
		       "the cpuclk module has restrict=1; run as root" : denial(1);
	if (error)
		counters_fail("the module's events", error);
	plan->module = true;
	plan->with_kernel = true;
	if (file_number(SYS_DIR "mperf_hz", &mperf_hz))
		plan->ref_hz = mperf_hz;
	return NULL;
}

/* Of a few tries, the one that was interrupted least. */
static void read_tsc_and_time(uint64_t *tsc, uint64_t *time_ns)
{
	uint64_t least = UINT64_MAX;

	for (int try = 0; try < 5; try++) {
		uint64_t before = __builtin_ia32_rdtsc(), now_ns = clock_ns(CLOCK_MONOTONIC_RAW);
		uint64_t took = __builtin_ia32_rdtsc() - before;

		if (took <= least) {
			least = took;
			*tsc = before + took / 2;
			*time_ns = now_ns;
		}
	}
}

/* The hardware's reference cycles run at the TSC's rate. This spins, as sleep may stop the TSC. */
static double measure_tsc_hz(void)
{
	uint64_t first_tsc = 0, first_ns = 0, tsc = 0, time_ns = 0;

	read_tsc_and_time(&first_tsc, &first_ns);
	do
		read_tsc_and_time(&tsc, &time_ns);
	while (time_ns - first_ns < NS_PER_S / 1000);
	return (double)(tsc - first_tsc) * NS_PER_S / (time_ns - first_ns);
}

/* A hypervisor, or the Pentium 4's driver, may accept an event that never counts: -ENODATA. */
static int try_clocks(struct counters *counters, uint64_t clocks, bool with_kernel)
{
	static const int configs[] = { PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_REF_CPU_CYCLES };
	uint64_t advanced;
	int error;

	for (int i = CYCLES; i <= REF_CYCLES; i++) {
		struct perf_event_attr attr = {
			.type = PERF_TYPE_HARDWARE,
			.config = configs[i],
			.exclude_kernel = !with_kernel,
			.exclude_guest = 1,	/* as in perf, and in every event from libpfm4 */
		};

		counters_define(counters, i, &attr, false);
	}
	error = counters_try(counters, clocks, &advanced);
	return error ?: advanced == clocks ? 0 : -ENODATA;
}

static void use_hardware(struct plan *plan)
{
	int error;

	plan->clocks = ITEM(CYCLES);
	plan->with_kernel = true;
	error = try_clocks(&plan->counters, plan->clocks, plan->with_kernel);
	if (error == -EACCES) {
		plan->with_kernel = false;
		error = try_clocks(&plan->counters, plan->clocks, plan->with_kernel);
	}
	if (error == -EACCES && strstr(plan->note, "perf_event_paranoid"))
		errx(1, "cannot count cycles: %s", plan->note);
	if (error == -EACCES)
		errx(1, "cannot count cycles: %s. Also, %s", denial(1), plan->note);
	if (error == -EMFILE)
		counters_fail("cycles", error);
	if (error)
		errx(1, "cannot count cycles: %s. The hardware's cannot stand in: %s", plan->note,
		     error == -EBUSY ? counters_strerror(error) :
		     error == -ENODATA ? "its counter stands still" : "it shows no counter");

	if (!try_clocks(&plan->counters, BOTH_CLOCKS, plan->with_kernel)) {
		plan->clocks = BOTH_CLOCKS;
		plan->ref_hz = measure_tsc_hz();
	}
	if (!plan->with_kernel && !strstr(plan->note, "perf_event_paranoid"))
		snprintf(strchr(plan->note, '\0'), sizeof(plan->note) - strlen(plan->note),
			 ". For kernel mode: %s", denial(1));
}

/* Adds the event's counter to @used, unless an equal one is there. Returns its number. */
static int add_event(struct plan *plan, int event, uint64_t *used)
{
	struct counter *list = plan->counters.list;
	const char *name = plan->event_names[event];
	int number = CLOCK_EVENTS + event, error;

	events_define(&plan->counters, number, name, plan->with_kernel);
	error = counters_try_alone(&plan->counters, number);
	if (error == -EACCES)
		errx(1, "cannot count %s: %s", text_for_terminal(name), denial(1));
	if (error)
		counters_fail(text_for_terminal(name), error);
	for_each_item(other, *used)
		if (!memcmp(&list[other], &list[number], sizeof(*list)))
			return other;
	*used |= ITEM(number);
	return number;
}

/* The clocks give the frequency only if they share a pass, so the item CYCLES stands for both. */
static uint64_t with_clocks(const struct plan *plan, uint64_t items)
{
	return items & ITEM(CYCLES) ? items | plan->clocks : items;
}

static bool kernel_runs(uint64_t items, void *context)
{
	const struct plan *plan = context;
	int error = counters_try(&plan->counters, with_clocks(plan, items), NULL);

	if (error == -EMFILE)
		counters_fail("the events", error);
	return !error;
}

static void pack_events(struct plan *plan)
{
	static struct counters scratch;
	uint64_t used = plan->clocks;

	events_init();
	scratch = plan->counters;
	if (plan->module && try_clocks(&scratch, ITEM(CYCLES), true) == -ENODATA)
		errx(1, "cannot count events: the hardware's counters stand still; give a guest a working virtual PMU, or leave out -e");
	for (int event = 0; event < plan->event_count; event++)
		plan->event_counter[event] = add_event(plan, event, &used);
	/* The module's events take no counter. */
	used = (used & ~plan->clocks) | (plan->module ? 0 : ITEM(CYCLES));
	plan->pass_count = pack(used, kernel_runs, plan, plan->passes);
	for (int pass = 1; pass < plan->pass_count; pass++) {
		uint64_t items = plan->passes[pass];

		if (items & ITEM(CYCLES)) {
			plan->passes[pass] = plan->passes[0];
			plan->passes[0] = items;
		}
	}
}

void plan_make(struct plan *plan)
{
	const char *why_not;

	counters_init(&plan->counters);
	why_not = use_module(plan);
	if (why_not) {
		snprintf(plan->note, sizeof(plan->note), "%s", why_not);
		use_hardware(plan);
	}
	plan->pass_count = 1;
	if (plan->event_count)
		pack_events(plan);
	plan->passes[0] |= plan->clocks;
}
