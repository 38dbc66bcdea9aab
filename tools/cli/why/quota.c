// SPDX-License-Identifier: GPL-2.0-only
/* The time that a quota has taken, anywhere up the cgroup tree of either version. */
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/text.h"
#include "gather.h"
#include "lib/system/file.h"

#define V2_ROOT		"/sys/fs/cgroup"
#define V1_ROOT		"/sys/fs/cgroup/cpu"
#define V1_ACCOUNTS	"/sys/fs/cgroup/cpuacct"
#define MAX_GROUPS	256
/* A cgroup that wanted less of the time, such as one that holds only cpuclk, has lost nothing worth telling. */
#define MIN_WANTED	0.1

static struct group {
	char *folder;
	/* The quota in CPUs, or NAN for none. */
	double cpus;
	struct usage first, last;
} groups[MAX_GROUPS];
static int count;
static bool is_v1;

/* The cgroup whose controller shares out the CPU, as a new string; or NULL. */
static char *folder_of(pid_t pid)
{
	char *text = file_text_at("/proc/%d/cgroup", pid), *rest = text, *path = NULL, *folder;

	for (char *line; (line = strsep(&rest, "\n"));) {
		char *controllers = strsep(&line, ":") ? strsep(&line, ":") : NULL;

		if (line && !*controllers && !path)
			path = line;
		for (const char *name; line && (name = strsep(&controllers, ","));) {
			if (!strcmp(name, "cpu")) {
				is_v1 = true;
				path = line;
			}
		}
	}
	/* One outside the caller's cgroup namespace cannot be read. */
	if (!path || !strncmp(path, "/..", 3) ||
	    asprintf(&folder, "%s%s", is_v1 ? V1_ROOT : V2_ROOT, path[1] ? path : "") < 0)
		folder = NULL;
	free(text);
	return folder;
}

static double value_of(const char *text, const char *key)
{
	const char *at = strstr(text ?: "", key);
	unsigned long long value;

	return at && sscanf(at + strlen(key), " %llu", &value) == 1 ? (double)value : NAN;
}

/* From Linux 6.6, cpu.stat.local also has the time that cgroups above the visible ones have taken. */
struct usage cgroup_usage(const char *folder)
{
	char *stat = file_text_at("%s/cpu.stat", folder), *local = NULL;
	struct usage usage = { value_of(stat, "usage_usec") / 1e6, value_of(stat, "throttled_usec") / 1e6 };

	if (is_v1) {
		usage = (struct usage){ file_value_at("%s/cpuacct.usage", folder) / 1e9,
					value_of(stat, "throttled_time") / 1e9 };
		/* Where the accounts are mounted elsewhere, the whole quota is taken to have been used. */
		if (isnan(usage.used))
			usage.used = value_of(stat, "nr_periods") *
				     file_value_at("%s/cpu.cfs_quota_us", folder) / 1e6;
	} else if (!strcmp(folder, V2_ROOT)) {
		local = file_text_at("%s/cpu.stat.local", folder);
		usage.throttled = fmax(usage.throttled, value_of(local, "throttled_usec") / 1e6);
	}
	free(stat);
	free(local);
	return usage;
}

static double read_quota(const char *folder)
{
	char *text = file_text_at("%s/cpu.max", folder);
	double quota, period;

	if (!text || sscanf(text, "%lf %lf", &quota, &period) != 2) {
		quota = file_value_at("%s/cpu.cfs_quota_us", folder);
		period = file_value_at("%s/cpu.cfs_period_us", folder);
	}
	free(text);
	return quota / period;
}

static bool is_followed(const char *folder)
{
	for (int i = 0; i < count; i++)
		if (!strcmp(groups[i].folder, folder))
			return true;
	return false;
}

const char *cgroup_root(void)
{
	free(folder_of(getpid()));
	return is_v1 ? V1_ROOT : V2_ROOT;
}

const char *cgroup_accounts_root(void)
{
	const char *root = cgroup_root();

	return isnan(cgroup_usage(root).used) && file_inode(V1_ACCOUNTS) ? V1_ACCOUNTS : root;
}

void cgroup_visit_children(char *folder, void (*visit)(char *folder, uint64_t id, void *context), void *context)
{
	int fd = file_open(folder);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	char *end = strchr(folder, '\0');

	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		if (entry->d_type != DT_DIR || !strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..") ||
		    end - folder + strlen(entry->d_name) + 2 > PATH_MAX)
			continue;
		stpcpy(stpcpy(end, "/"), entry->d_name);
		visit(folder, entry->d_ino, context);
		*end = '\0';
	}
	if (listing)
		closedir(listing);
}

static size_t root_length(void)
{
	return strlen(is_v1 ? V1_ROOT : V2_ROOT);
}

/* Only those with a quota take up a place, and the root, which may stand for hidden ones. */
void quota_follow(pid_t pid)
{
	char *folder = folder_of(pid);

	for (; folder && strlen(folder) >= root_length() && count < MAX_GROUPS && !is_followed(folder);
	     *strrchr(folder, '/') = '\0') {
		struct group *group = &groups[count];

		group->cpus = read_quota(folder);
		if (isnan(group->cpus) && folder[root_length()])
			continue;
		group->folder = strdup(folder);
		if (!group->folder)
			break;
		group->last = cgroup_usage(group->folder);
		group->first = group->last;
		count++;
	}
	free(folder);
}

/* A cgroup may be removed before the watch ends. */
void quota_look(void)
{
	for (struct group *group = groups; group < groups + count; group++) {
		struct usage usage = cgroup_usage(group->folder);

		if (usage.used >= group->last.used && usage.throttled >= group->last.throttled)
			group->last = usage;
	}
}

void quota_next(void)
{
	for (struct group *group = groups; group < groups + count; group++)
		group->first = group->last;
}

double quota_share(struct usage gain, double seconds)
{
	double wanted = gain.throttled + gain.used;

	return gain.throttled > 0 && wanted >= MIN_WANTED * seconds ? gain.throttled / wanted : 0;
}

void quota_reckon(struct scene *scene, double program_s)
{
	const struct group *worst = NULL;

	for (const struct group *group = groups; group < groups + count; group++) {
		double share = quota_share((struct usage){
			fmax(group->last.used - group->first.used, program_s),
			group->last.throttled - group->first.throttled - scene->own_wait_s,
		}, scene->seconds);

		if (share > scene->quota) {
			scene->quota = share;
			worst = group;
		}
	}
	if (worst && isnan(worst->cpus))
		scene->quota_text = format_text("a cgroup above this container has a quota");
	else if (worst)
		scene->quota_text = format_text("cgroup %.120s may use %.0f%% of a CPU",
						worst->folder[root_length()] ? printable(worst->folder + root_length()) : "/",
						worst->cpus * 100);
}

char *quota_own_threads(void)
{
	char *folder = folder_of(getpid());
	char *threads = folder ? file_text_at("%s/%s", folder, is_v1 ? "tasks" : "cgroup.threads") : NULL;

	free(folder);
	return threads;
}
