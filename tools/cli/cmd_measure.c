// SPDX-License-Identifier: GPL-2.0-only
/* cpuclk measure: keeps each CPU busy for a moment, and shows the clock that it reaches. */
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "common/method_option.h"
#include "common/parse.h"
#include "common/text.h"
#include "lib/measure.h"
#include "lib/system/topology.h"

#define STACK_BYTES	(256 * 1024)

static const char usage[] =
	"Usage: cpuclk measure [OPTION]...\n"
	"Keeps each CPU busy for a moment, and shows the clock that it really reaches.\n"
	"It needs neither the module nor privilege.\n"
	"\n"
	"  -c, --cpu CPUS     only these, such as 0-3,8; isolated CPUs must be named\n"
	"      --together     load all cores at once, for the all-core clock\n"
	"  -t, --time TIME    how long to load each; the default is 0.15 seconds\n"
	"      --json         one JSON object\n"
	"      --csv          a header, and a line for each CPU\n"
	"      --method NAME  auto, module, perf or timed; the default is auto\n"
	"  -h, --help         this text\n"
	"\n"
	"Examples:\n"
	"  cpuclk measure\n"
	"  cpuclk measure --together -t 10    what the cooling sustains\n"
	"  cpuclk measure -c 0 --json | jq '.cpus[0].mhz'";

enum format { TEXT, CSV, JSON };

struct survey {
	struct plan plan;
	uint64_t time_ns;
	bool together;
	int count, turns;
	struct subject *subjects;
	/* Threads of this turn that are not on their CPU yet. */
	atomic_int missing;
};

/* A CPU to measure. Those with the same turn are loaded at the same time. */
struct subject {
	struct survey *survey;
	struct topology place;
	int cpu, turn;
	pthread_t thread;
	struct cpuclk_clock result;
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

static void choose_cpus(struct survey *survey, const struct cpu_list *named)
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
		survey->subjects = resize_array(survey->subjects, survey->count + 1, sizeof(struct subject));
		survey->subjects[survey->count++] = (struct subject){ .survey = survey, .cpu = cpu };
	}
	if (!survey->count)
		die("every CPU that this process may use is isolated; name one with --cpu to load it");
}

static bool share_core(const struct topology *a, const struct topology *b)
{
	return a->core >= 0 && a->core == b->core && a->die == b->die && a->package == b->package;
}

/* The threads of a core have one clock, and would get in the way of each other's chains. */
static void deal_turns(struct survey *survey)
{
	for (struct subject *s = survey->subjects; s < survey->subjects + survey->count; s++) {
		if (survey->together)
			topology_read(s->cpu, &s->place);
		for (const struct subject *earlier = survey->subjects; earlier < s; earlier++)
			s->turn += !survey->together || share_core(&earlier->place, &s->place);
		if (s->turn == survey->turns)
			survey->turns++;
	}
}

static void *load_cpu(void *argument)
{
	struct subject *s = argument;

	for (s->survey->missing--; s->survey->missing > 0;)
		measure_spin();
	measure_clock(&s->survey->plan, s->survey->time_ns, &s->result);
	if (sched_getcpu() != s->cpu)
		s->result = (struct cpuclk_clock){ .note = "the CPU was taken away meanwhile" };
	return NULL;
}

static void start_thread(struct subject *s)
{
	cpu_set_t mask[MAX_CPUS / CPU_SETSIZE] = {};
	pthread_attr_t attributes;
	int error;

	CPU_SET_S(s->cpu, sizeof(mask), mask);
	pthread_attr_init(&attributes);
	error = pthread_attr_setstacksize(&attributes, STACK_BYTES) ?:
		pthread_attr_setaffinity_np(&attributes, sizeof(mask), mask) ?:
		pthread_create(&s->thread, &attributes, load_cpu, s);
	pthread_attr_destroy(&attributes);
	if (error == EINVAL)
		die("CPU %d is outside this process's cpuset, or has gone offline", s->cpu);
	if (error)
		die("cannot start a thread on CPU %d: %s", s->cpu, strerror(error));
}

static void run_turn(struct survey *survey, int turn)
{
	struct subject *s, *end = survey->subjects + survey->count;

	for (s = survey->subjects; s < end; s++)
		survey->missing += s->turn == turn;
	for (s = survey->subjects; s < end; s++)
		if (s->turn == turn)
			start_thread(s);
	for (s = survey->subjects; s < end; s++)
		if (s->turn == turn)
			pthread_join(s->thread, NULL);
}

/* The figures of a row, in the order of the columns. Without counters there are only two. */
static const struct figure {
	const char *heading, *key;
	int decimals;
} figures[] = {
	{ "MHz", "mhz", 1 }, { "Spread%", "spread_percent", 2 },
	{ "Counted_MHz", "counted_mhz", 1 }, { "Timed_MHz", "timed_mhz", 1 },
};

static double value_of(const struct cpuclk_clock *m, size_t figure)
{
	const double values[] = {
		m->hz ? m->hz / 1e6 : NAN, m->hz ? m->spread * 100 : NAN,
		m->counted_hz ? m->counted_hz / 1e6 : NAN, m->timed_hz ? m->timed_hz / 1e6 : NAN,
	};

	return values[figure];
}

/* With no subject, the header. No note has a comma or a quote. */
static void print_row(const struct survey *survey, const struct subject *s, enum format format)
{
	size_t columns = format == TEXT && survey->plan.source->estimates ?
			 2 : ARRAY_SIZE(figures);
	char separator = format == CSV ? ',' : '\t';

	if (s)
		printf("%d", s->cpu);
	else
		fputs("CPU", stdout);
	for (size_t i = 0; i < columns; i++) {
		putchar(separator);
		if (!s)
			fputs(figures[i].heading, stdout);
		else if (!isnan(value_of(&s->result, i)))
			printf("%.*f", figures[i].decimals, value_of(&s->result, i));
		else if (format == TEXT)
			putchar('-');
	}
	printf("%c%s\n", separator, !s ? "Note" : s->result.note ?: format == TEXT ? "-" : "");
	flush_output();
}

static void print_json(const struct survey *survey)
{
	json_t *cpus = json_array();

	for (const struct subject *s = survey->subjects; s < survey->subjects + survey->count; s++) {
		json_t *cpu = json_pack("{s:i}", "cpu", s->cpu);

		for (size_t i = 0; i < ARRAY_SIZE(figures); i++) {
			double value = value_of(&s->result, i), scale = pow(10, figures[i].decimals);

			json_object_set_new(cpu, figures[i].key, isnan(value) ? json_null() :
					    json_real(round(value * scale) / scale));
		}
		json_object_set_new(cpu, "note", json_string(s->result.note) ?: json_null());
		json_array_append_new(cpus, cpu);
	}
	print_json_line(json_pack("{s:s, s:b, s:o}",
				  "method", method_names[survey->plan.choice.method],
				  "together", survey->together, "cpus", cpus));
}

/* A row is printed as soon as it and those above it are known. */
static void run_survey(struct survey *survey, enum format format)
{
	int printed = 0;

	if (format != JSON)
		print_row(survey, NULL, format);
	for (int turn = 0; turn < survey->turns; turn++) {
		run_turn(survey, turn);
		while (format != JSON && printed < survey->count && survey->subjects[printed].turn <= turn)
			print_row(survey, &survey->subjects[printed++], format);
	}
	if (format == JSON)
		print_json(survey);
	for (int i = 0; i < survey->count; i++)
		if (survey->subjects[i].result.hz)
			return;
	flush_output();
	die("no CPU gave a figure that can be trusted: %s", survey->subjects->result.note);
}

static int run_measure(int argc, char **argv)
{
	static const struct option options[] = {
		{ "cpu", required_argument, NULL, 'c' },
		{ "together", no_argument, NULL, 'T' },
		{ "time", required_argument, NULL, 't' },
		{ "json", no_argument, NULL, 'J' },
		{ "csv", no_argument, NULL, 'C' },
		{ "method", required_argument, NULL, 'M' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	static struct survey survey;
	bool json = false, csv = false, named = false;
	enum method wanted = METHOD_AUTO;
	struct cpu_list cpus = {};
	int option;

	survey.time_ns = MEASURE_DEFAULT_NS;
	while ((option = next_option("measure", argc, argv, "c:t:h", options)) >= 0) {
		if (option == 'h')
			return puts(usage) < 0;
		if (option == 'c')
			parse_cpus("--cpu", optarg, &cpus);
		if (option == 't')
			survey.time_ns = parse_interval("--time", optarg);
		if (option == 'M')
			wanted = parse_method(optarg);
		named |= option == 'c';
		survey.together |= option == 'T';
		json |= option == 'J';
		csv |= option == 'C';
	}
	refuse_operands("measure", argc, argv);
	if (json && csv)
		errx(EXIT_USAGE, "give either --json or --csv");

	choose_cpus(&survey, named && !cpus.all ? &cpus : NULL);
	deal_turns(&survey);
	if (measure_choose(&survey.plan, wanted))
		die_without_method("measure the clock", &survey.plan.choice);
	if (!json)
		announce_method(&survey.plan.choice);
	run_survey(&survey, json ? JSON : csv ? CSV : TEXT);
	return EXIT_SUCCESS;
}

const struct command measure_command = {
	"measure", "the clock that each CPU reaches when busy; works anywhere", run_measure,
};
