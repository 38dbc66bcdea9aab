/* SPDX-License-Identifier: GPL-2.0-only */
/* Pure: whose work a cgroup holds, as far as its path tells. */
#ifndef CPUCLK_OWNER_H
#define CPUCLK_OWNER_H

/* Each is empty where the path has none. */
struct owner {
	char pod_uid[37], container_id[65], slurm_job[21];
};

/* For the systemd and cgroupfs drivers, in either version of cgroups. Of pods within pods, the outermost counts. */
struct owner owner_of(const char *path);

#endif
