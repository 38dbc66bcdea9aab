// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>

#include "absence.h"
#include "module_files.h"

static bool is_always_privileged(const char *path)
{
	return !strcmp(path, PROC_DIR "resets") || !strcmp(path, PROC_DIR "now") || !strcmp(path, PROC_DIR "limits") ||
	       !strcmp(path, PROC_DIR "settings");
}

int refuse_unreadable(struct refusal *refusal, const char *path)
{
	int error = errno;

	if (error == EACCES) {
		refuse(refusal, -error, "%s is for privileged readers%s; use sudo", path,
		       is_always_privileged(path) ? "" : ", as the module has restrict=1");
		refusal->goes_first = true;
		return -error;
	}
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
