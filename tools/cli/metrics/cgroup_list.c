// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cgroup_list.h"
#include "common/cgroup_scope.h"
#include "common/cli.h"
#include "lib/system/file.h"

/* What lies deeper, or beyond so many, shows only in the cgroups above it. */
#define MAX_WALK_DEPTH	32
#define MAX_WALKED	20000

struct walk {
	struct cgroup_list *list;
	size_t root_length;
	int max_depth;
};

static int depth_of(const char *path)
{
	int depth = 0;

	for (; *path; path++)
		depth += path[0] == '/' && path[1];
	return depth;
}

void cgroup_list_add(struct cgroup_list *list, struct task_row counts, struct usage usage, int max_depth)
{
	int depth = depth_of(counts.name);

	if (depth > max_depth)
		return;
	if (!(list->count & (list->count - 1)))
		list->rows = resize_array(list->rows, 2 * list->count + 1, sizeof(*list->rows));
	counts.name = format_text("%s", counts.name);
	list->rows[list->count++] = (struct cgroup_row){ .counts = counts, .usage = usage, .depth = depth };
}

void cgroup_list_free(struct cgroup_list *list)
{
	while (list->count)
		free(list->rows[--list->count].counts.name);
	free(list->rows);
	*list = (struct cgroup_list){};
}

static void visit(char *folder, uint64_t id, void *context)
{
	const struct walk *walk = context;
	char *name = folder[walk->root_length] ? folder + walk->root_length : "/";

	if (walk->list->count == MAX_WALKED)
		return;
	cgroup_list_add(walk->list, (struct task_row){ .id = id, .name = name }, cgroup_usage(folder), walk->max_depth);
	if (depth_of(name) < walk->max_depth)
		cgroup_visit_children(folder, visit, context);
}

/* By path, with "/" before every other byte. The module has a cgroup after its parent, but not just after it. */
static int by_path(const void *left, const void *right)
{
	const unsigned char *a = (void *)((const struct cgroup_row *)left)->counts.name;
	const unsigned char *b = (void *)((const struct cgroup_row *)right)->counts.name;

	for (; *a && *a == *b; a++)
		b++;
	return (*a == '/' ? 1 : 2 * *a) - (*b == '/' ? 1 : 2 * *b);
}

static void take_table(struct cgroup_list *list, const struct task_table *table, const char *root, int depth)
{
	cgroup_list_free(list);
	list->is_by_module = true;
	for (const struct task_row *row = table->rows; row < table->rows + table->count; row++) {
		char *folder;

		if (!row->name || depth_of(row->name) > depth)
			continue;
		folder = format_text("%s%s", root, strcmp(row->name, "/") ? row->name : "");
		cgroup_list_add(list, *row, row->id == TASK_NO_ID ? (struct usage){ NAN, NAN } : cgroup_usage(folder), depth);
		free(folder);
	}
	if (list->count)
		qsort(list->rows, list->count, sizeof(*list->rows), by_path);
}

/* A container can have the host's hierarchy mounted, while the module shows it only its own namespace. */
static bool accounts_show_more(const struct task_table *table, const char *root)
{
	return cgroup_scope_warning(table) && (file_inode(root) != table->rows->id || table->rows->id == ROOT_CGROUP_ID);
}

int cgroup_list_read(struct cgroup_list *list, int depth, struct refusal *refusal)
{
	const char *root = cgroup_accounts_root(), *warning;
	struct refusal why_not;
	struct task_table table;
	int error = task_table_read(&table, TASKS_CGROUPS, &why_not);
	static bool has_warned;
	char folder[PATH_MAX];

	*list = (struct cgroup_list){};
	if ((error || accounts_show_more(&table, root)) && !isnan(cgroup_usage(root).used)) {
		visit(strcpy(folder, root), file_inode(root), &(struct walk){ list, strlen(root), depth < MAX_WALK_DEPTH ? depth : MAX_WALK_DEPTH });
		warning = cgroup_scope_warning(&(struct task_table){ &list->rows->counts, 2, NULL });
	} else if (!error) {
		take_table(list, &table, root, depth);
		warning = cgroup_scope_warning(&table);
	} else {
		*refusal = why_not;
		return error;
	}
	if (warning && !has_warned)
		warnx("%s", warning);
	has_warned |= !!warning;
	task_table_free(&table);
	return 0;
}
