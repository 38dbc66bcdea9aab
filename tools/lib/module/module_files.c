// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>

#include "absence.h"
#include "module_files.h"

static const char *other_way(const char *path)
{
	if (!strcmp(path, PROC_DIR "resets"))
		return ". Anyone can count the resets, with 'cpuclk metrics'";
	if (!strcmp(path, PROC_DIR "now") || !strcmp(path, PROC_DIR "limits") ||
	    !strcmp(path, PROC_DIR "settings"))
		return "";
	return ", or load the module without restrict=1";
}

int refuse_unreadable(struct refusal *refusal, const char *path)
{
	int error = errno;

	if (error == EACCES)
		return refuse(refusal, -error,
			      "%s is for privileged readers; use sudo or CAP_PERFMON%s", path,
			      other_way(path));
	/* EIO and ENODEV are what an open file gives once the module has left. */
	if (error == ENOENT || error == EIO || error == ENODEV)
		return refuse_absent_module(refusal);
	return refuse(refusal, -error, "cannot read %s: %s; see 'cpuclk info' and the kernel's log",
		      path, strerror(error));
}

int refuse_malformed(struct refusal *refusal, const char *path, const char *fault)
{
	return refuse(refusal, -EBADMSG,
		      "%s %s; install the same release of the module and of this program", path,
		      fault);
}
