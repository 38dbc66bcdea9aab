// SPDX-License-Identifier: GPL-2.0-only
/* What suspend to RAM does to the counters, and whether the totals stand it. */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>
#include <x86intrin.h>

#include "verify.h"

#define MEM_SLEEP	"/sys/power/mem_sleep"
#define ALARM		"/sys/class/rtc/rtc0/wakealarm"

struct moment {
	struct reading module;
	uint64_t ro[COUNTERS], tsc;
	bool has_ro;
};

static struct moment observe(int cpu)
{
	struct moment m;
	int msr;

	/* Suspend takes the other CPUs offline, which moves their threads and their devices. */
	move_to(cpu);
	msr = open_msr(cpu, O_RDONLY);
	m.tsc = __rdtsc();
	m.has_ro = has_read_only_pair() && read_pair(msr, MSR_AMD_RO_PAIR, m.ro);
	m.module = take_reading(cpu, msr);
	close(msr);
	return m;
}

/* Returns NULL after a sleep, or else why there was none. */
static const char *sleep_deeply(void)
{
	const char *modes = text_of(MEM_SLEEP), *failure = NULL;
	sigset_t all, mask;
	char usual[16];

	if (!strstr(modes, "deep") || sscanf(strchrnul(modes, '['), "[%15[^]]", usual) != 1)
		return "this machine has no suspend to RAM (no \"deep\" in " MEM_SLEEP ")";
	if (*text_of(ALARM))
		return "an alarm is already set in " ALARM;
	sync();
	/* From here a signal waits until the settings are put back. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &mask);
	if (!write_text(ALARM, "+10"))
		failure = "no alarm could be set in " ALARM " to wake the machine";
	else if (!write_text(MEM_SLEEP, "deep") || !write_text("/sys/power/state", "mem"))
		failure = "the kernel did not suspend; see dmesg";
	write_text(MEM_SLEEP, usual);
	write_text(ALARM, "0");
	sigprocmask(SIG_SETMASK, &mask, NULL);
	return failure;
}

/* The load has just run, so a count that restarts is still far below where it stood. */
static const char *fate(uint64_t before, uint64_t after)
{
	return after < before ? "restarts" : "goes on";
}

bool check_suspend(int cpu)
{
	struct moment then = observe(cpu), now;
	const struct reading *a = &then.module, *b = &now.module;
	const char *failure = sleep_deeply();
	double awake, ran;
	int64_t aperf;

	if (failure) {
		report(SKIP, "suspend", "%s", failure);
		return false;
	}
	now = observe(cpu);
	report(FOUND, "suspend", "MPERF %s, APERF %s, the TSC %s",
	       fate(a->after[MPERF], b->after[MPERF]), fate(a->after[APERF], b->after[APERF]),
	       fate(then.tsc, now.tsc));
	if (then.has_ro && now.has_ro)
		report(FOUND, "suspend", "the read-only MPERF %s, the read-only APERF %s",
		       fate(then.ro[MPERF], now.ro[MPERF]), fate(then.ro[APERF], now.ro[APERF]));

	/* The samples' clock stands still in suspend. No core runs at ten times its base clock. */
	awake = (b->time_ns - a->time_ns) / 1e9;
	ran = (int64_t)(b->total[MPERF] - a->total[MPERF]) / file_value_at(SYS "mperf_hz");
	aperf = b->total[APERF] - a->total[APERF];
	report(ran >= 0 && ran <= 1.01 * awake && aperf >= 0 &&
	       aperf <= 10 * ran * file_value_at(SYS "mperf_hz") && a->resets == b->resets ? PASS : FAIL,
	       "suspend", "the totals gained %.3f s and %.3f G cycles in %.3f s awake; %d resets",
	       ran, aperf / 1e9, awake, (int)(b->resets - a->resets));
	return true;
}
