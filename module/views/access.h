/* SPDX-License-Identifier: GPL-2.0-only */
/* Who may read what. docs/security.md gives the reasons. */
#ifndef CPUCLK_ACCESS_H
#define CPUCLK_ACCESS_H

#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/fs.h>
#include <linux/user_namespace.h>

#include "params.h"

/* Not perfmon_capable(): every ordinary read would leave a denial in the audit log. */
static inline bool cpuclk_privileged(void)
{
	return ns_capable_noaudit(&init_user_ns, CAP_PERFMON) ||
	       ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
}

/*
 * For sysfs, which has no hook at the open. The opener must be privileged too, or a
 * user could hand the descriptor to a setuid program that echoes its input.
 */
static inline bool cpuclk_privileged_on(const struct file *file)
{
	return cpuclk_privileged() && (file->f_cred == current_cred() ||
				       file_ns_capable(file, &init_user_ns, CAP_PERFMON) ||
				       file_ns_capable(file, &init_user_ns, CAP_SYS_ADMIN));
}

static inline bool cpuclk_may_see_counts(void)
{
	return !cpuclk_params.restricted || cpuclk_privileged();
}

#endif
