// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk events: this processor's hardware events and counters. */
#include <ctype.h>
#include <err.h>
#include <errno.h>

#include "common/cli.h"
#include "common/text.h"
#include "events.h"
#include "lib/system/perf_error.h"
#include "names.h"

static struct {
	const char *pattern;
	bool names_only;
	int count;
} listing = { .pattern = "" };

static struct operands operands;

static const struct command_option options[] = {
	{ 0, "names", NULL, "the bare names, one to a line", .flag = &listing.names_only },
	{}
};

static void print_event(const char *name, const char *description, void *context __attribute__((unused)))
{
	if (!name_matches(listing.pattern, name))
		return;
	listing.count++;
	if (listing.names_only) {
		puts(name);
		return;
	}
	printf("%-44s  ", name);
	for (; description && *description; description++)
		putchar(isprint((unsigned char)*description) ? *description : ' ');
	putchar('\n');
}

/* How many copies of an event that fits any general counter, and no fixed one, run at once. */
static void print_free_counters(void)
{
	static struct counters counters, one_kind;
	const struct perf_event_attr branches = {
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
		.exclude_kernel = 1,
	};

	counters_init(&counters);
	for (int i = 0; i < MAX_ITEMS; i++)
		counters_define(&counters, i, &branches, false);
	for (int kind = 0; kind < counters.kind_count; kind++) {
		int running = 0, error = 0;
		struct refusal refusal;

		if (!counters.in_reach[kind])
			continue;
		one_kind = counters;
		memset(one_kind.in_reach, 0, sizeof(one_kind.in_reach));
		one_kind.in_reach[kind] = true;
		while (!error && running < MAX_ITEMS - 1) {
			error = counters_try(&one_kind, ITEM(running + 1) - 1, false);
			running += !error;
		}
		printf("General counters free now%s%s: ", counters.kind_count > 1 ? " on " : "",
		       counters.kind_count > 1 ? counters.kinds[kind].name : "");
		/* The kernel refuses a group that outgrows the counters with EINVAL. */
		if (!error || error == -EBUSY || (running && error == -EINVAL))
			printf("%d\n", running);
		else if (error == -ENOENT)
			puts("unknown, as this processor has no branch event to try them with");
		else if (refuse_perf(&refusal, error, PARANOIA_USER))
			printf("unknown: %s\n", refusal.text);
	}
}

static void print_processor(void)
{
	struct core_kind kinds[MAX_CORE_KINDS];
	bool hybrid = pmu_find_core_kinds(kinds) > 1;
	struct processor processor = events_processor();

	if (processor.name)
		printf("Processor: %s\nCounters: %d general and %d fixed%s\n", processor.name,
		       processor.general_counters, processor.fixed_counters,
		       hybrid ? ", at least, on each kind of core" : "");
	else
		puts("Processor: unknown to this libpfm4; a newer one may have more events");
	print_free_counters();
	putchar('\n');
}

static int run_events(void)
{
	if (operands.count > 1)
		errx(EXIT_USAGE, "events takes one pattern; put it in quotes if it has a wildcard");
	if (operands.count)
		listing.pattern = operands.words[0];
	if (strlen(listing.pattern) > MAX_NAME)
		errx(EXIT_USAGE, "the pattern is longer than %d characters; shorten it", MAX_NAME);

	events_init();
	if (!listing.names_only)
		print_processor();
	events_each(print_event, NULL);
	flush_output();
	if (!listing.count)
		errx(1, "no event matches '%s'%s", text_for_terminal(listing.pattern),
		     events_nearest(listing.pattern));
	return 0;
}

const struct command events_command = {
	.name = "events",
	.summary = "this processor's hardware events and counters",
	.usage = "cpuclk events [--names] [PATTERN]\n"
		"Lists this processor's counters, and the events that \"cpuclk run -e\" takes: all,\n"
		"or those whose name contains PATTERN in any letter case. * and ? are wildcards.\n",
	.epilogue = "Examples:\n"
		"  cpuclk events branch\n"
		"  cpuclk events 'l2*miss'\n",
	.options = options,
	.operands = &operands,
	.main = run_events,
};
