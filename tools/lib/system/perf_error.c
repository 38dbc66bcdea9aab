// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "file.h"
#include "perf_call.h"
#include "perf_error.h"

static int refuse_denied(struct refusal *refusal, enum paranoia level)
{
	uint64_t paranoid;

	/* The value -1 is no number to file_number(), and forbids nothing. */
	if (perf_is_fatal() || !file_number("/proc/sys/kernel/perf_event_paranoid", &paranoid) || paranoid <= level)
		return refuse(refusal, -EACCES,
			      "a sandbox or security module denies perf_event_open; allow it, or run outside");
	/* Debian and Ubuntu have levels above 2, which CAP_PERFMON does not pass. */
	if (geteuid() && level == PARANOIA_CPU)
		refuse(refusal, -EACCES, "kernel.perf_event_paranoid is %d, so to watch whole CPUs takes root; use sudo", (int)paranoid);
	else if (geteuid() || paranoid > 2)
		refuse(refusal, -EACCES, "kernel.perf_event_paranoid is %d; run \"sysctl kernel.perf_event_paranoid=%d\"",
		       (int)paranoid, geteuid() ? level : 2);
	else
		refuse(refusal, -EACCES, "kernel.perf_event_paranoid is %d; give this container or service CAP_PERFMON", (int)paranoid);
	refusal->goes_first = true;
	return -EACCES;
}

int refuse_perf(struct refusal *refusal, int error, enum paranoia level)
{
	switch (-error) {
	case EACCES:
		return refuse_denied(refusal, level);
	case EBUSY:
		return refuse(refusal, error,
			      "others hold the counters; stop any profiler, or free the watchdog's with \"sysctl kernel.nmi_watchdog=0\"");
	case EMFILE:
		return refuse(refusal, error, "too many open files; raise \"ulimit -n\"");
	case ENODATA:
		return refuse(refusal, error,
			      "the hardware's counters stand still; give a guest a working virtual PMU");
	case ENOENT:
		return refuse(refusal, error,
			      "this processor lacks it, or the module was unloaded; see \"cpuclk events\"");
	default:
		return refuse(refusal, error,
			      "%s; see \"man perf_event_open\", and let any sandbox allow that call",
			      strerror(-error));
	}
}
