// SPDX-License-Identifier: GPL-2.0-only
/* What each of the library's errors means, and what to do about it. */
#include <errno.h>
#include <string.h>

#include "cpuclk.h"

const char *cpuclk_strerror(int error)
{
	switch (-(long)error) {
	case ENODEV:
		return "the cpuclk module's perf events are missing; run \"modprobe cpuclk\" and see \"cpuclk info\", or open with CPUCLK_RDPMC";
	case EACCES:
		return "perf events are not allowed; set the sysctl kernel.perf_event_paranoid to 1 (2 is enough for CPUCLK_RDPMC) or run as root, as the module's restrict=1 also demands; a container must allow perf_event_open";
	case ENOSYS:
		return "there is no perf_event_open; use a kernel with CONFIG_PERF_EVENTS, or allow the call in the sandbox";
	case EOPNOTSUPP:
		return "no hardware cycle counter can be read; set /sys/bus/event_source/devices/cpu*/rdpmc to 1, give a guest a virtual PMU, or open without CPUCLK_RDPMC";
	case EBUSY:
		return "others hold the hardware's counters; stop the profiler, or open without CPUCLK_RDPMC";
	case EAGAIN:
		return "a part of the region was not counted, as the thread moved to another kind of core or lost its counter; repeat the region, or pin the thread";
	case EPERM:
		return "the handle belongs to another thread or process; open one in each thread, and again after fork";
	case EINVAL:
		return "a null pointer, an unknown flag, or cpuclk_end without a cpuclk_begin that succeeded; see libcpuclk(3)";
	case EMFILE:
		return "too many open files; close handles, or raise \"ulimit -n\"";
	case ENOMEM:
		return "out of memory, or of locked memory; close handles, or raise \"ulimit -l\"";
	default:
		return error <= 0 && error > -EHWPOISON ? strerror(-error) : "unknown error";
	}
}
