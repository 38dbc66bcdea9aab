// SPDX-License-Identifier: GPL-2.0-only
#include <regex.h>
#include <string.h>

#include "common/cli.h"
#include "owner.h"

enum pattern { POD, CONTAINER, JOB, PATTERNS };

/* The second group of each is the ID. A static pod's has no dashes. CRI-O's "crio-conmon-" is no container. */
static const char *const patterns[PATTERNS] = {
	[POD] = "([-/])pod([0-9a-f_-]{32,36})(\\.slice|/|$)",
	[CONTAINER] = "(/|:|/cri-containerd-|/crio-|/docker-|/libpod-|/nerdctl-)([0-9a-f]{64})(\\.scope|/|$)",
	[JOB] = "slurm[^/]*/(uid_[0-9]+/)?job_([0-9]{1,20})(/|$)",
};

/* Copies the first ID of this kind, and returns what follows it; or all of @path if it has none. */
static const char *find(enum pattern pattern, const char *path, char *id)
{
	static regex_t compiled[PATTERNS];
	regmatch_t groups[3];

	if (!compiled[pattern].re_nsub && regcomp(&compiled[pattern], patterns[pattern], REG_EXTENDED))
		die("out of memory");
	if (regexec(&compiled[pattern], path, ARRAY_SIZE(groups), groups, 0))
		return path;
	memcpy(id, path + groups[2].rm_so, groups[2].rm_eo - groups[2].rm_so);
	return path + groups[2].rm_eo;
}

struct owner owner_of(const char *path)
{
	const char *pods = strstr(path, "kubepods");
	struct owner owner = {};

	find(CONTAINER, pods ? find(POD, pods, owner.pod_uid) : path, owner.container_id);
	find(JOB, path, owner.slurm_job);
	/* In the name of a slice, a dash would begin another level. */
	for (char *dash = owner.pod_uid; (dash = strchr(dash, '_'));)
		*dash = '-';
	return owner;
}
