// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk measure: keeps each CPU busy for a moment, and shows the clock that it reaches. */
#include <err.h>
#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/method_option.h"
#include "common/processor.h"
#include "common/table_writer.h"
#include "common/text.h"
#include "lib/measure.h"
#include "lib/system/topology.h"

/* The bare command loads up to so many CPUs one after another, and more all at once. */
#define MAX_IN_TURN 8

/* A CPU to measure. Those with the same turn are loaded at the same time. */
struct subject {
	struct topology place;
	int cpu, turn;
	pthread_t thread;
	struct cpuclk_clock result;
};

static struct {
	struct plan plan;
	int count, turns;
	struct subject *subjects;
	/* Threads of this turn that are not on their CPU yet. */
	atomic_int missing;
} survey;

static struct {
	struct cpu_list cpus;
	bool names_cpus, together;
	uint64_t time_ns;
	enum format format;
	enum method method;
} request;

static const struct command_option options[] = {
	{ 'c', "cpu", "CPUS", "only these, such as 0-3,8; isolated CPUs must be named",
	  .flag = &request.names_cpus, .cpus = &request.cpus },
	{ 0, "together", NULL, "load all cores at once, for the all-core clock", .flag = &request.together },
	{ 't', "time", "TIME", "how long to load each; the default is 0.15 seconds", .interval_ns = &request.time_ns },
	{ 0, "json", NULL, "one JSON object", OPTION_MODE(&request.format, FORMAT_JSON) },
	{ 0, "csv", NULL, "a header, and a line for each CPU", OPTION_MODE(&request.format, FORMAT_CSV) },
	{ 0, "method", "NAME", "auto, module, perf or timed; the default is auto", OPTION_METHOD(&request.method) },
	{}
};

/* With isolcpus the kernel takes a CPU out of everyone's mask, so naming it must be enough. */
static void check_named(int cpu, bool allowed, bool isolated)
{
	static struct cpu_list online;

	if (!allowed && cpus_online(&online) && !online.has[cpu])
		die("CPU %d is offline, or does not exist; leave it out of --cpu", cpu);
	if (!allowed && !isolated)
		die("CPU %d is outside this process's affinity mask or cpuset; widen that, or leave it out of --cpu",
		    cpu);
}

static void choose_cpus(const struct cpu_list *named)
{
	cpu_set_t mask[MAX_CPUS / CPU_SETSIZE];
	struct cpu_list isolated;

	if (sched_getaffinity(0, sizeof(mask), mask))
		err(EXIT_FAILURE, "cannot read the affinity mask");
	cpus_isolated(&isolated);
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		bool allowed = CPU_ISSET_S(cpu, sizeof(mask), mask);

		if (named ? !named->has[cpu] : !allowed || isolated.has[cpu])
			continue;
		check_named(cpu, allowed, isolated.has[cpu]);
		survey.subjects = resize_array(survey.subjects, survey.count + 1, sizeof(struct subject));
		survey.subjects[survey.count++] = (struct subject){ .cpu = cpu };
	}
	if (!survey.count)
		die("every CPU that this process may use is isolated; name one with --cpu to load it");
}

/* The threads of a core have one clock, and would get in the way of each other's chains. */
static void deal_turns(void)
{
	for (struct subject *s = survey.subjects; s < survey.subjects + survey.count; s++) {
		if (request.together)
			topology_read(s->cpu, &s->place);
		for (const struct subject *earlier = survey.subjects; earlier < s; earlier++)
			s->turn += !request.together || topology_shares_core(&earlier->place, &s->place);
		if (s->turn == survey.turns)
			survey.turns++;
	}
}

static void *load_cpu(void *argument)
{
	struct cpuclk *clk = measure_open(&survey.plan);
	struct subject *s = argument;

	for (survey.missing--; survey.missing > 0;)
		measure_spin();
	measure_clock(&survey.plan, clk, request.time_ns ?: MEASURE_DEFAULT_NS, &s->result);
	cpuclk_close(clk);
	if (sched_getcpu() != s->cpu)
		s->result = (struct cpuclk_clock){ .note = "the CPU was taken away meanwhile" };
	return NULL;
}

static void start_thread(struct subject *s)
{
	int error = thread_start_on(s->cpu, &s->thread, load_cpu, s);

	if (error == EINVAL)
		die("CPU %d is outside this process's cpuset, or has gone offline", s->cpu);
	if (error)
		die("cannot start a thread on CPU %d: %s", s->cpu, strerror(error));
}

static void run_turn(int turn)
{
	struct subject *s, *end = survey.subjects + survey.count;

	for (s = survey.subjects; s < end; s++)
		survey.missing += s->turn == turn;
	for (s = survey.subjects; s < end; s++)
		if (s->turn == turn)
			start_thread(s);
	for (s = survey.subjects; s < end; s++)
		if (s->turn == turn)
			pthread_join(s->thread, NULL);
}

static void clock_columns(struct table_writer *table, const void *row)
{
	const struct subject *s = row;

	COLUMN(table, cell_integer(s->cpu), "CPU", "cpu");
	COLUMN(table, cell_nonzero(s->result.hz / 1e6), "MHz", "mhz", .decimals = 1);
	COLUMN(table, s->result.hz ? cell_number(s->result.spread * 100) : UNKNOWN, "Spread%", "spread_percent",
	       .decimals = 2);
	COLUMN(table, cell_nonzero(s->result.counted_hz / 1e6), "Counted_MHz", "counted_mhz", .decimals = 1);
	COLUMN(table, cell_nonzero(s->result.timed_hz / 1e6), "Timed_MHz", "timed_mhz", .decimals = 1);
	COLUMN(table, cell_text(s->result.note), "Note", "note");
}

/* A row is printed as soon as it and those above it are known. */
static void run_survey(void)
{
	struct table_writer table;
	int printed = 0;

	table_init(&table, request.format, clock_columns);
	if (request.format == FORMAT_JSON)
		table.array = json_array();
	if (request.format == FORMAT_TEXT && survey.plan.source->estimates)
		table.shown &= ~(table_find(&table, "Counted_MHz") | table_find(&table, "Timed_MHz"));
	table_print_header(&table);
	for (int turn = 0; turn < survey.turns; turn++) {
		flush_output();
		run_turn(turn);
		while (printed < survey.count && survey.subjects[printed].turn <= turn)
			table_print_row(&table, &survey.subjects[printed++]);
	}
	if (table.array)
		print_json_line(json_pack("{s:s, s:b, s:o}", "method", method_names[survey.plan.choice.method],
					  "together", request.together, "cpus", table.array));
	flush_output();
}

static int run_measure(void)
{
	choose_cpus(request.names_cpus && !request.cpus.all ? &request.cpus : NULL);
	deal_turns();
	if (measure_choose(&survey.plan, request.method))
		die_without_method("measure the clock", &survey.plan.choice);
	if (request.format != FORMAT_JSON)
		announce_method(&survey.plan.choice);
	run_survey();
	for (int i = 0; i < survey.count; i++)
		if (survey.subjects[i].result.hz)
			return EXIT_SUCCESS;
	die("no CPU gave a figure that can be trusted: %s", survey.subjects->result.note);
}

/* What the bare command shows where no counter can be watched. */
int measure_overview(void)
{
	struct processor processor;
	uint64_t tsc_hz;

	processor_read(&processor);
	choose_cpus(NULL);
	request.together = survey.count > MAX_IN_TURN;
	deal_turns();
	printf("Processor: %s\n", printable(processor.name + strspn(processor.name, " ")));
	if (!cpuclk_tsc_hz(&tsc_hz))
		printf("TSC: %.1f MHz\n", tsc_hz / 1e6);
	printf("No counter can be watched here, so these are the clocks of CPUs kept busy for a moment%s:\n",
	       request.together ? ", all at once" : "");
	if (!measure_choose(&survey.plan, METHOD_AUTO))
		run_survey();
	puts("'cpuclk why --load' says whether speed is being lost, and 'cpuclk stat' what watching would take.");
	return EXIT_SUCCESS;
}

const struct command measure_command = {
	.name = "measure",
	.summary = "the clock that each CPU reaches when busy; works anywhere",
	.usage = "cpuclk measure [OPTION]...\n"
		"Keeps each CPU busy for a moment, and shows the clock that it really reaches.\n"
		"It needs neither the module nor privilege.\n",
	.epilogue = "Examples:\n"
		"  cpuclk measure\n"
		"  cpuclk measure --together -t 10    what the cooling sustains\n"
		"  cpuclk measure -c 0 --json | jq '.cpus[0].mhz'\n",
	.options = options,
	.main = run_measure,
};
