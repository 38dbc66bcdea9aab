// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cgroups.h"
#include "common/cli.h"
#include "lib/module/task_table.h"
#include "lib/system/file.h"

/* What lies deeper, or beyond so many, counts as its parent's own. */
#define MAX_DEPTH	32
#define MAX_CGROUPS	20000
/* Less is the rounding of the accounts, which are read one after another. */
#define MIN_SECONDS	0.001

struct cgroup {
	uint64_t id;
	/* As of the last scan. The cycles are known only if @has_cycles. */
	struct usage usage;
	__uint128_t cycles, estimated_cycles;
	bool has_cycles;
	/* Those that it had when it last ran, by rising ID. */
	struct cgroup *children;
	int count;
};

static int cgroup_count;
static const char *root_folder;
static struct task_table counted;
static bool is_first_scan, was_counted;

static int by_id(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static void forget(struct cgroup *cgroup)
{
	for (int i = 0; i < cgroup->count; i++)
		forget(&cgroup->children[i]);
	cgroup_count -= cgroup->count;
	free(cgroup->children);
}

/* With its descendants. */
static struct workload take_gain(struct cgroup *cgroup, const char *folder, struct cgroup_scan *scan)
{
	const struct task_row *row = counted.count ? bsearch(&cgroup->id, counted.rows, counted.count, sizeof(*row), by_id) : NULL;
	struct usage now = cgroup_usage(folder), before = cgroup->usage;
	struct usage gained = { fmax(now.used - before.used, 0), fmax(now.throttled - before.throttled, 0) };
	struct workload gain = { (char *)folder + strlen(root_folder), gained.used, NAN, NAN, false };

	gain.name = *gain.name ? gain.name : "/";
	if (row && row->known && cgroup->has_cycles && row->aperf >= cgroup->cycles && row->aperf_estimated >= cgroup->estimated_cycles) {
		gain.cycles = row->aperf - cgroup->cycles;
		gain.estimated_cycles = row->aperf_estimated - cgroup->estimated_cycles;
	}
	cgroup->has_cycles = row && row->known;
	cgroup->cycles = row ? row->aperf : 0;
	cgroup->estimated_cycles = row ? row->aperf_estimated : 0;
	cgroup->usage = now;
	if (gained.throttled && !is_first_scan)
		scan->throttled(gain.name, gained);
	return gain;
}

static struct workload visit(struct cgroup *cgroup, char *folder, int depth, struct cgroup_scan *scan);

/* A cgroup whose children are being visited, as it is now and as it was. */
struct parent {
	struct cgroup *cgroup, old;
	int depth;
	struct cgroup_scan *scan;
	struct workload *own;
};

/* Takes its gain off the parent's own. A cgroup that is new has run nothing before. */
static void visit_child(char *folder, uint64_t id, void *context)
{
	struct parent *parent = context;
	struct cgroup *cgroup = parent->cgroup, *old = &parent->old, *child;
	struct cgroup *known = old->count ? bsearch(&id, old->children, old->count, sizeof(*known), by_id) : NULL;
	struct workload gain;

	if (!known && cgroup_count >= MAX_CGROUPS)
		return;
	cgroup->children = resize_array(cgroup->children, ++cgroup->count, sizeof(*child));
	cgroup_count++;
	child = &cgroup->children[cgroup->count - 1];
	*child = known ? *known : (struct cgroup){ .id = id, .has_cycles = was_counted };
	if (known)
		*known = (struct cgroup){ .id = id };
	gain = visit(child, folder, parent->depth + 1, parent->scan);
	parent->own->cpu_seconds -= gain.cpu_seconds;
	parent->own->cycles -= gain.cpu_seconds ? gain.cycles : 0;
	parent->own->estimated_cycles -= gain.cpu_seconds ? gain.estimated_cycles : 0;
}

static void visit_children(struct parent *parent, char *folder)
{
	struct cgroup *cgroup = parent->cgroup;

	cgroup->children = NULL;
	cgroup->count = 0;
	cgroup_visit_children(folder, visit_child, parent);
	forget(&parent->old);
	if (cgroup->count)
		qsort(cgroup->children, cgroup->count, sizeof(*cgroup->children), by_id);
}

/* Where a cgroup has not run, none below it has. Returns its gain with theirs. */
static struct workload visit(struct cgroup *cgroup, char *folder, int depth, struct cgroup_scan *scan)
{
	struct workload gain = take_gain(cgroup, folder, scan), own = gain;

	if (depth < MAX_DEPTH && (gain.cpu_seconds || isnan(cgroup->usage.used) || was_counted != !!counted.count))
		visit_children(&(struct parent){ cgroup, *cgroup, depth, scan, &own }, folder);
	own.estimated_cycles = fmin(fmax(own.estimated_cycles, 0), own.cycles);
	if (!(own.cycles > 0))
		own.cycles = own.estimated_cycles = NAN;
	if (own.cpu_seconds >= MIN_SECONDS && !is_first_scan)
		workloads_add(&scan->workloads, &own);
	return gain;
}

/* Version 1 may have the quotas in one hierarchy and the accounts in another. */
void cgroups_scan(struct cgroup_scan *scan)
{
	static struct cgroup root, quota_root;
	static const char *quota_folder, *accounts_folder;
	char folder[PATH_MAX];

	is_first_scan = !quota_folder;
	root_folder = quota_folder = quota_folder ?: cgroup_root();
	accounts_folder = accounts_folder ?: cgroup_accounts_root();
	if (strcmp(accounts_folder, quota_folder)) {
		visit(&quota_root, strcpy(folder, root_folder), 0, scan);
		workloads_clear(&scan->workloads);
		root_folder = accounts_folder;
	}
	root.id = file_inode(root_folder);
	/* The module counts only the unified hierarchy. */
	if (!strcmp(root_folder, "/sys/fs/cgroup") && !task_table_read(&counted, TASKS_CGROUPS, &(struct refusal){ 0 }))
		qsort(counted.rows, counted.count, sizeof(*counted.rows), by_id);
	visit(&root, strcpy(folder, root_folder), 0, scan);
	was_counted = counted.count;
	task_table_free(&counted);
}

/* Without the controller, a cgroup has the CPUs of its parent. */
char *cgroup_cpus(const char *name)
{
	char *path = strdupa(name), *slash, *cpus;

	while (!(cpus = file_text_at("%s%s/cpuset.cpus.effective", root_folder, path)) && (slash = strrchr(path, '/')))
		*slash = '\0';
	return cpus;
}

char *cgroup_threads(const char *name)
{
	return file_text_at("%s%s/cgroup.threads", root_folder, name) ?: file_text_at("%s%s/tasks", root_folder, name);
}
