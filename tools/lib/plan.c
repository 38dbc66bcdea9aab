// SPDX-License-Identifier: MIT
#include <errno.h>
#include <unistd.h>

#include "backend.h"
#include "system/perf_error.h"
#include "system/threads.h"

int plan_check_target(const struct plan *plan, uint64_t set, struct refusal *refusal)
{
	return plan->target == TARGET_PROCESS ? threads_check(plan->pid, &plan->counters, set, refusal) : 0;
}

void plan_define_generic(struct plan *plan, int number, uint64_t config, bool with_kernel)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.config = config,
		.exclude_kernel = !with_kernel,
		/* For other tasks, as in perf and in every event from libpfm4. */
		.exclude_guest = plan->target != TARGET_THREAD,
	};

	counters_define(&plan->counters, number, &attr, false);
}

int plan_clocks(struct plan *plan, enum method wanted)
{
	int error;

	plan->held_fd = -1;
	counters_init(&plan->counters);
	error = backend_choose(JOB_COUNT_TASKS, wanted, plan, &plan->choice);
	if (error && (wanted != METHOD_AUTO || plan->target == TARGET_THREAD))
		return error;
	if (error)
		plan->choice.method = METHODS - 1;
	plan->pass_count = 1;
	plan->passes[0] = plan->clocks;
	return 0;
}

void plan_close(struct plan *plan)
{
	if (plan->held_fd >= 0)
		close(plan->held_fd);
	plan->held_fd = -1;
}

const char *plan_note(const struct plan *plan, char text[PLAN_NOTE_SIZE])
{
	bool no_counters = plan->source->estimates;
	struct refusal denial;

	for (enum method method = METHOD_AUTO + 1; method < plan->choice.method; method++)
		no_counters &= plan->choice.why_not[method].no_counters;
	if (no_counters)
		return strcpy(text, "this processor shows no cycle counter, as in most virtual machines");
	*text = '\0';
	for (enum method method = METHOD_AUTO + 1; method < plan->choice.method; method++)
		if (!strstr(text, plan->choice.why_not[method].text))
			sprintf(text + strlen(text), "%s%s", *text ? ". Also, " : "", plan->choice.why_not[method].text);
	if ((!plan->with_kernel || (plan->event_count && !plan->events_with_kernel)) &&
	    !strstr(text, "perf_event_paranoid")) {
		refuse_perf(&denial, -EACCES, PARANOIA_KERNEL);
		sprintf(text + strlen(text), "%s kernel mode: %s", *text ? ". For" : "for", denial.text);
	}
	return *text ? text : NULL;
}
