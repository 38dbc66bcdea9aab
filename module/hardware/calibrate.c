// SPDX-License-Identifier: GPL-2.0-only
/*
 * Times MPERF against the TSC. No manual promises that they run at one rate,
 * and on Skylake clients and their successors they differ by up to 1.2%.
 */
#include <linux/cpu.h>
#include <linux/irqflags.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/workqueue.h>
#include <asm/tsc.h>

#include "calibrate.h"
#include "compat.h"
#include "isolation.h"
#include "rules/mperf_rate.h"
#include "rules/tuning.h"
#include "tsc.h"

#define PIECE_US	20

static bool (*read_counters)(struct cpuclk_pair *raw) __ro_after_init;
static u64 mperf_per_tsc __read_mostly;
static bool timed __read_mostly;
static bool tsc_may_stand_in __ro_after_init;
/* How often this guest may have moved to another host: so far, and before the latest timing. */
static atomic_t moves __read_mostly;
static int moves_timed __read_mostly;
/* In jiffies: when the next timing is allowed, and the pause after it. */
static unsigned long next_allowed __read_mostly, pause;

/* Not udelay(), which is MWAITX on AMD and TPAUSE on Intel: the counters may stop in those. */
void cpuclk_spin(unsigned int us)
{
	u64 start = rdtsc(), ticks = (u64)us * cpuclk_tsc_khz() / USEC_PER_MSEC;

	while (rdtsc() - start < ticks)
		cpu_relax();
}

/* Of a few moments at which MPERF moved (it may count in steps), the one timed most narrowly. */
static bool take_stamp(struct cpuclk_stamp *stamp)
{
	u64 before, after, width, previous = 0, mperf = 0;
	struct cpuclk_pair raw;
	int i, moves = 0;

	stamp->width = U64_MAX;
	local_irq_disable();
	for (i = 0; i < 256 && moves < 3; i++) {
		before = rdtsc_ordered();
		if (!read_counters(&raw))
			break;
		after = rdtsc_ordered();
		if (i && raw.mperf != mperf) {
			moves++;
			width = after - previous;
			if (width < stamp->width)
				*stamp = (struct cpuclk_stamp) { before, raw.mperf, width };
		}
		previous = before;
		mperf = raw.mperf;
	}
	local_irq_enable();
	return moves;
}

/* Returns the ratio, or 0. */
static long time_mperf(void *unused)
{
	struct cpuclk_spin *spin = kvmalloc(sizeof(*spin), GFP_KERNEL);
	unsigned int i;
	u64 ratio;

	for (i = 0; spin && i < CPUCLK_STAMPS && take_stamp(&spin->stamps[i]); i++) {
		cpuclk_spin(PIECE_US);
		cond_resched();
	}
	ratio = i == CPUCLK_STAMPS ? cpuclk_mperf_rate(spin) : 0;
	kvfree(spin);
	return ratio;
}

/* A guest may move to a host with another rate at any time. */
static unsigned long max_pause(void)
{
	return (boot_cpu_has(X86_FEATURE_HYPERVISOR) ? 16UL : 3600UL) * HZ;
}

static void recalibrate(struct work_struct *work)
{
	u64 ratio, old = mperf_per_tsc;
	int moves_before = atomic_read(&moves);
	u32 old_khz = cpuclk_mperf_khz();

	pause = min(2 * pause, max_pause());
	WRITE_ONCE(next_allowed, jiffies + pause);
	cpus_read_lock();
	ratio = work_on_cpu(cpuclk_housekeeper(), time_mperf, NULL);
	cpus_read_unlock();
	if (!ratio)
		return;

	WRITE_ONCE(timed, true);
	if (cpuclk_distance(ratio, old) >= old / SAME_RATE_DIVISOR) {
		WRITE_ONCE(mperf_per_tsc, ratio);
		pr_notice_once("MPERF was timed again: it runs at %u kHz, not %u\n",
			       cpuclk_mperf_khz(), old_khz);
	}
	/* Whoever sees this sees the new rate. */
	smp_store_release(&moves_timed, moves_before);
}

static DECLARE_DEFERRABLE_WORK(recalibration, recalibrate);

/*
 * Where Intel states a base clock, MPERF runs at about that. Its clients drive the TSC
 * from a crystal of 24 or 38.4 MHz, which does not divide the base clock's 100 MHz.
 */
static bool __init tsc_runs_at_base_clock(void)
{
	u32 base_khz;

	if (boot_cpu_data.x86_vendor != X86_VENDOR_INTEL || boot_cpu_data.cpuid_level < 0x16)
		return true;
	base_khz = (u16)cpuid_eax(0x16) * 1000;
	return !base_khz || cpuclk_distance(base_khz, cpuclk_tsc_khz()) < base_khz / 1000;
}

void __init cpuclk_calibrate(bool (*read)(struct cpuclk_pair *raw))
{
	read_counters = read;
	mperf_per_tsc = time_mperf(NULL);
	timed = mperf_per_tsc;
	if (!timed) {
		mperf_per_tsc = CPUCLK_RATIO_ONE;
		tsc_may_stand_in = tsc_runs_at_base_clock();
		pr_warn("MPERF's rate: %s\n", cpuclk_mperf_verdict().reason);
	}
	next_allowed = jiffies;
	pause = HZ / 2;
}

void cpuclk_calibrate_again(void)
{
	queue_delayed_work(system_freezable_power_efficient_wq, &recalibration,
			   max_t(long, READ_ONCE(next_allowed) - jiffies, 0));
}

void cpuclk_calibrate_note_move(void)
{
	atomic_inc(&moves);
}

bool cpuclk_mperf_is_outdated(void)
{
	/* Pairs with the release in recalibrate(). */
	return smp_load_acquire(&moves_timed) != atomic_read(&moves);
}

void cpuclk_calibrate_exit(void)
{
	cancel_delayed_work_sync(&recalibration);
}

u64 cpuclk_mperf_per_tsc(void)
{
	return READ_ONCE(mperf_per_tsc);
}

u64 cpuclk_mperf_hz(void)
{
	if (!cpuclk_mperf_is_timed() && !tsc_may_stand_in)
		return 0;
	return cpuclk_scale(cpuclk_mperf_per_tsc(), cpuclk_tsc_hz());
}

u32 cpuclk_mperf_khz(void)
{
	return cpuclk_scale_khz(cpuclk_mperf_per_tsc(), cpuclk_tsc_khz());
}

bool cpuclk_mperf_is_timed(void)
{
	return READ_ONCE(timed);
}

struct cpuclk_verdict cpuclk_mperf_verdict(void)
{
	if (!cpuclk_mperf_is_timed())
		return (struct cpuclk_verdict) { "assumed", CPUCLK_TAKEN, cpuclk_mperf_hz(),
			tsc_may_stand_in ? "no steady rate could be timed, so the TSC's stands in" :
			"no steady rate could be timed, so there are no counts until one is" };
	return (struct cpuclk_verdict) { "measured", CPUCLK_TAKEN, cpuclk_mperf_hz(),
		"timed against the TSC" };
}
