// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: fleet NODES CPUS
 * Serves the metrics of made-up nodes at /0, /1 and so on, on the loopback port that it prints.
 * Only their counters and evidence are made up: the verdicts and the series are the product's.
 * Ten nodes are slow, each in the way of planted[], and /planted lists them. Node 0 has series
 * for each CPU, and the others have the DaemonSet's options.
 */
#include <err.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdlib.h>

#include "common/cli.h"
#include "lib/system/clock.h"
#include "metrics/cgroup_series.h"
#include "metrics/series.h"
#include "metrics/verdict_series.h"
#include "why/scene.h"

#define MPERF_HZ	2e9
#define POD		"/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod%08x_0000_4000_8000_%012x.slice"
#define JOB		"/system.slice/slurmstepd.scope/job_%d"

static const struct model {
	const char *name;
	double base_khz, all_core_khz, top_khz;
} models[] = { { "Made-up A", 2.0e6, 3.0e6, 3.5e6 }, { "Made-up B", 2.4e6, 3.4e6, 3.7e6 }, { "Made-up C", 1.9e6, 2.5e6, 3.0e6 } };

enum fault { NONE, ONE_CORE, HOT_PACKAGE, POWER_CAP, CAPPED, TURBO_OFF, HALTS, STEAL, INJECTION, HIDDEN_CAP, STUCK };

static const char *const planted[] = {
	[ONE_CORE] = "prochot", [HOT_PACKAGE] = "thermal", [POWER_CAP] = "power", [CAPPED] = "capped", [TURBO_OFF] = "turbo_off",
	[HALTS] = "halted", [STEAL] = "steal", [INJECTION] = "idle_injection", [HIDDEN_CAP] = "behind_peers", [STUCK] = "unknown",
};

static int nodes, cpus;
static struct cgroup_series *cgroup_series;
static struct evidence evidence[MAX_CPUS];
static struct account accounts[MAX_CPUS];
static struct cpu_reading readings[MAX_CPUS];
static struct scene scene = { .cpus = evidence };

static enum fault fault_of(int node)
{
	return node % (nodes / 10) || node / (nodes / 10) >= STUCK ? NONE : node / (nodes / 10) + 1;
}

/* From 0 to 1, and always the same for one node and purpose. */
static double trait(int node, int purpose)
{
	uint64_t bits = (node * 64ULL + purpose + 1) * 0x9e3779b97f4a7c15;

	return ((bits ^ bits >> 29) * 0xbf58476d1ce4e5b9 >> 11) / 0x1p53;
}

static void plant(struct evidence *cpu, enum fault fault)
{
	if (fault == ONE_CORE && cpu->cpu == cpus / 2 + 1) {
		cpu->khz = 800e3;
		cpu->limited[LIMIT_PROCHOT] = 1;
	}
	if ((fault == HOT_PACKAGE && cpu->place.package) || fault == POWER_CAP) {
		cpu->khz *= 0.55;
		cpu->limited[fault == POWER_CAP ? LIMIT_POWER : LIMIT_THERMAL] = 1;
	}
	if (fault == CAPPED)
		cpu->policy = (struct cpufreq_policy){ .allowed_khz = cpu->khz = 1.5e6, .ceiling_khz = cpu->top_khz };
	if (fault == TURBO_OFF) {
		cpu->khz = cpu->base_khz;
		cpu->policy.turbo_off = "no_turbo is 1";
	}
	cpu->khz = fault == STUCK ? 1e6 : fault == HIDDEN_CAP ? 0.78 * cpu->khz : cpu->khz;
	cpu->halted = fault == HALTS ? 0.25 : 0;
	cpu->smi = fault == HOT_PACKAGE ? NAN : 0;
	cpu->steal = fault == STEAL ? 0.3 : 0;
	cpu->injected = fault == INJECTION ? 0.4 : 0;
}

/* A healthy node is idle, partly or fully busy. Its workload moves its clock by up to 4%, and meets the power limit. */
static void make_cpu(int node, int number, const struct model *model, struct reading *reading, double seconds)
{
	enum fault fault = fault_of(node);
	double load = fault || trait(node, 0) < 0.7 ? 1 : trait(node, 0) < 0.85 ? 0.4 : 0;
	int cores = cpus / 2, core = number % cores;
	struct evidence *cpu = &evidence[number];
	struct cpu_reading *totals = &readings[number];

	*cpu = (struct evidence){
		.cpu = number, .place = { 2 * core / cores, 0, core, 2 * core / cores, "uniform" }, .chosen = true, .is_due = true,
		.core_mate = number < cores ? NULL : &evidence[core], .demand = core % (cores / 2) < load * cores / 2 ? 1 : 0.02,
		.base_khz = model->base_khz, .top_khz = model->top_khz,
	};
	cpu->running = cpu->demand;
	cpu->khz = cpu->demand < 1 ? 1.2e6 : (model->top_khz - load * (model->top_khz - model->all_core_khz)) * (0.96 + 0.08 * trait(node, 1));
	cpu->limited[LIMIT_POWER] = load == 1 && !fault && reading->method == METHOD_MODULE ? 0.6 : 0;
	plant(cpu, fault);
	*totals = (struct cpu_reading){
		.sample = {
			number, CPUCLK_CPU_COUNTED, "running", reading->now_ns, seconds * MPERF_HZ,
			seconds * cpu->demand * cpu->khz * 1e3, seconds * cpu->demand * MPERF_HZ,
		},
		.place = &cpu->place,
		.clocks = { .base_khz = cpu->base_khz, .has_dips = reading->method == METHOD_MODULE, .dip_ns = cpu->limited[LIMIT_PROCHOT] * seconds * 1e9 },
		.limits.known = reading->method == METHOD_MODULE,
	};
	for (int i = 0; i < LIMITS; i++)
		totals->limits.limited_ns[i] = cpu->limited[i] * seconds * 1e9;
	cpu->khz *= reading->method ? 0.99 + 0.02 * drand48() : 0;
}

static void add_cgroup(struct cgroup_list *list, char *name, double seconds)
{
	cgroup_list_add(list, (struct task_row){ .id = list->count + 1, .name = name }, (struct usage){ seconds, NAN }, 9);
	free(name);
}

/* Every other node has 40 pods with two containers each, and the rest have 4 Slurm jobs. */
static void print_cgroups(FILE *out, int node, const struct reading *reading, double seconds)
{
	struct cgroup_list list = {};

	add_cgroup(&list, strdup("/"), seconds * cpus);
	add_cgroup(&list, strdup(node % 2 ? "/system.slice" : "/kubepods.slice"), seconds * cpus);
	add_cgroup(&list, strdup(node % 2 ? "/system.slice/slurmstepd.scope" : "/kubepods.slice/kubepods-burstable.slice"), seconds * cpus);
	for (int i = 0; i < (node % 2 ? 4 : 40); i++) {
		double used = seconds * cpus / 5 / (i + 1);

		add_cgroup(&list, node % 2 ? format_text(JOB, 10 * node + i) : format_text(POD, node, i), used);
		for (int part = 0; part < 2; part++)
			add_cgroup(&list, node % 2 ? format_text(JOB "/step_%d", 10 * node + i, part) :
				   format_text(POD "/cri-containerd-%032x%032x.scope", node, i, node, 2 * i + part), used * (part ? 0.01 : 0.99));
	}
	cgroup_series[node].most = 50;
	cgroup_series_print(out, &cgroup_series[node], &list, reading);
}

/* A tenth of the nodes are guests without counters, and a third of the others have the module. */
static void print_node(FILE *out, int node)
{
	enum fault fault = fault_of(node);
	bool is_guest = fault ? fault == STEAL : trait(node, 2) < 0.1;
	const struct model *model = &models[(int)(trait(node, 3) * ARRAY_SIZE(models))];
	struct reading reading = {
		.method = is_guest ? METHOD_AUTO : (fault ? fault <= POWER_CAP : trait(node, 4) < 0.33) ? METHOD_MODULE : METHOD_PERF,
		.has_counters = !is_guest, .model = model->name, .mperf_hz = MPERF_HZ, .tsc_hz = MPERF_HZ,
		.now_ns = clock_ns(CLOCK_MONOTONIC), .cpus = readings, .count = is_guest ? 0 : cpus,
	};
	double seconds = reading.now_ns / 1e9 + 1e6;

	for (int cpu = 0; cpu < cpus; cpu++)
		make_cpu(node, cpu, model, &reading, seconds);
	scene.count = cpus;
	scene.kind = is_guest ? MACHINE_GUEST : MACHINE_SERVER;
	scene_judge(&scene, accounts);
	reading.verdict = verdict_series(&scene, accounts);
	accounts_free(accounts, cpus);
	series_print(out, &reading, node);
	fputs(reading.verdict, out);
	free(reading.verdict);
	series_print_limits(out, &reading, node);
	print_cgroups(out, node, &reading, seconds);
}

static void answer(struct evhttp_request *request, void *unused __attribute__((unused)))
{
	const char *name = evhttp_request_get_uri(request) + 1;
	struct memory_file page;
	FILE *out = memory_open(&page);

	if (strcmp(name, "planted"))
		print_node(out, (unsigned int)atoi(name) % nodes);
	for (int node = 0; !strcmp(name, "planted") && node < nodes; node++)
		if (fault_of(node))
			fprintf(out, "node%d %s\n", node, planted[fault_of(node)]);
	memory_close(&page);
	evbuffer_add(evhttp_request_get_output_buffer(request), page.text, page.size);
	free(page.text);
	evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", "text/plain; version=0.0.4");
	evhttp_add_header(evhttp_request_get_output_headers(request), "Connection", "close");
	evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

int main(int argc, char **argv)
{
	struct event_base *base = event_base_new();
	struct evhttp *http = evhttp_new(base);
	struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(http, "127.0.0.1", 0);
	struct sockaddr_in own;

	nodes = argc == 3 ? atoi(argv[1]) : 0;
	cpus = argc == 3 ? atoi(argv[2]) : 0;
	if (nodes < 10 || cpus < 8 || cpus > MAX_CPUS)
		errx(2, "usage: fleet NODES CPUS");
	if (!bound || getsockname(evhttp_bound_socket_get_fd(bound), (void *)&own, &(socklen_t){ sizeof(own) }))
		err(1, "cannot listen");
	cgroup_series = calloc(nodes, sizeof(*cgroup_series));
	signal(SIGPIPE, SIG_IGN);
	evhttp_set_gencb(http, answer, NULL);
	printf("%d\n", ntohs(own.sin_port));
	fflush(stdout);
	return event_base_dispatch(base);
}
