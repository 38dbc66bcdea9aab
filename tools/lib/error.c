// SPDX-License-Identifier: MIT
/* What each of the library's errors means, and the fix that works on this machine. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cpuclk.h"
#include "error.h"
#include "module/absence.h"
#include "module/module_files.h"
#include "system/file.h"
#include "system/perf_call.h"
#include "system/pmu.h"

/* A caller may keep a text for good, so each different one is stored once and never freed. */
static struct kept_text {
	struct kept_text *next;
	char text[];
} *kept_texts;

static __thread const char *last_text;
static __thread int last_error;

static const char *keep(const char *text)
{
	struct kept_text *kept = __atomic_load_n(&kept_texts, __ATOMIC_ACQUIRE);

	for (; kept; kept = kept->next)
		if (!strcmp(kept->text, text))
			return kept->text;
	kept = calloc(1, sizeof(*kept) + strlen(text) + 1);
	if (!kept)
		return NULL;
	strcpy(kept->text, text);
	while (!__atomic_compare_exchange_n(&kept_texts, &kept->next, kept, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		continue;
	return kept->text;
}

int error_remember(int error, const char *text)
{
	last_error = error;
	last_text = text && *text ? keep(text) : NULL;
	return error;
}

static const char *why_no_module(void)
{
	const char *kind = absence_diagnose()->kind;

	if (file_inode(SYS_DIR) && file_inode(PMU_FOLDER))
		return "the cpuclk module has no counters here, or has just been loaded; see \"cpuclk info\"";
	if (!strcmp(kind, "hidden"))
		return "the cpuclk module's files cannot be seen from here; mount /proc and /sys in this container or service";
	if (!strcmp(kind, "no_counters"))
		return "the cpuclk module is not loaded, and would not help, as this processor shows no clock counters; CPUCLK_ANY gives an estimate, except under an emulator";
	return "the cpuclk module is not loaded; run \"modprobe cpuclk\", and if that fails \"cpuclk info\"";
}

static const char *why_no_hardware(void)
{
	struct core_kind kinds[MAX_CORE_KINDS];
	int value;

	pmu_find_core_kinds(kinds);
	if (pmu_number(kinds[0].name, "rdpmc", "", &value) && !value)
		return "RDPMC is switched off; set /sys/bus/event_source/devices/cpu*/rdpmc to 1";
	if (file_inode(PMU_FOLDER "cpuclk"))
		return "no hardware cycle counter works here; open without CPUCLK_RDPMC and events, or give a guest a virtual PMU";
	return "no hardware cycle counter works here; give a guest a virtual PMU, or open with CPUCLK_ANY and no events";
}

static const char *describe(int error)
{
	switch (-(long)error) {
	case ENODEV:
		return why_no_module();
	case EACCES:
		if (file_switch(PARAMETER_DIR "restrict") > 0)
			return "the cpuclk module has restrict=1, and perf events may be forbidden too; run as root";
		if (perf_is_fatal())
			return "a seccomp filter kills on perf_event_open; allow that call, or use the module or CPUCLK_ANY";
		return "perf events are not allowed; set the sysctl kernel.perf_event_paranoid to 1 (2 is enough for CPUCLK_RDPMC) or run as root; a container must allow perf_event_open";
	case ENOSYS:
		return "there is no perf_event_open; use a kernel with CONFIG_PERF_EVENTS, or allow the call in the sandbox";
	case EOPNOTSUPP:
		return why_no_hardware();
	case EBUSY:
		return "others hold the hardware's counters; stop the profiler, or free the watchdog's with \"sysctl kernel.nmi_watchdog=0\"";
	case EAGAIN:
		return "a part of the region was not counted, as the thread moved to another kind of core, lost its counter or had it switched off; repeat the region, or pin the thread";
	case EPERM:
		return "the handle belongs to another thread or process; open one in each thread, and again after fork";
	case EINVAL:
		return "a null pointer, an unknown flag, or cpuclk_end without a cpuclk_begin that succeeded; see libcpuclk(3)";
	case ENOENT:
		return "an event's name is unknown, or this processor lacks the event; libcpuclk(3) has the names";
	case E2BIG:
		return "there are more events than free counters, or over 32; name fewer, or let cpuclk_bench make several passes";
	case ETIME:
		return "the clock cannot be timed, as under an emulator; leave the choice of the method to the library";
	case ENODATA:
		return "a CPU lost its counters while the thread ran; see \"cpuclk info\", and open a new handle";
	case ESRCH:
		return "there is no such process, or it has ended; see \"ps\"";
	case EMFILE:
		return "too many open files; close some handles, or raise \"ulimit -n\"";
	case ENOMEM:
		return "out of memory, or of locked memory; close handles, or raise \"ulimit -l\"";
	default:
		return error <= 0 && error > -EHWPOISON ? strerror(-error) : "unknown error";
	}
}

const char *cpuclk_strerror(int error)
{
	int saved_errno = errno;
	const char *text = error == last_error && last_text ? last_text : describe(error);

	errno = saved_errno;
	return text;
}
