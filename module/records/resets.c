// SPDX-License-Identifier: GPL-2.0-only
/* The ring of resets. */
#include <linux/atomic.h>
#include <linux/errno.h>
#include <linux/ktime.h>
#include <linux/smp.h>

#include "resets.h"

#define BEING_WRITTEN	U64_MAX

static struct slot {
	u64 seq;
	u64 dropped;	/* the latest entry that found the slot in use */
	struct cpuclk_reset reset;
} ring[CPUCLK_RESETS_KEPT];

static atomic64_t latest;

static void fill(u64 seq, unsigned int counters, const struct cpuclk_writer *writer)
{
	struct slot *slot = &ring[seq % CPUCLK_RESETS_KEPT];
	u64 old = READ_ONCE(slot->seq);

	/* Another CPU, a whole lap away, has the slot. An NMI cannot wait for it. */
	if (old > seq || cmpxchg(&slot->seq, old, BEING_WRITTEN) != old) {
		WRITE_ONCE(slot->dropped, max(seq, READ_ONCE(slot->dropped)));
		return;
	}
	slot->reset = (struct cpuclk_reset) {
		.time_ns = ktime_get_mono_fast_ns(),
		.cpu = smp_processor_id(),
		.counters = counters,
		.seen = writer,
	};
	if (writer)
		slot->reset.writer = *writer;
	/* Pairs with the acquire in cpuclk_resets_get(). */
	smp_store_release(&slot->seq, seq);
}

void cpuclk_resets_add(unsigned int counters, const struct cpuclk_writer *writer)
{
	fill(atomic64_inc_return(&latest), counters, writer);
}

u64 cpuclk_resets_latest(void)
{
	return atomic64_read(&latest);
}

int cpuclk_resets_get(u64 seq, struct cpuclk_reset *reset)
{
	const struct slot *slot = &ring[seq % CPUCLK_RESETS_KEPT];

	/* Pairs with the release in fill(). */
	if (smp_load_acquire(&slot->seq) != seq)
		return cpuclk_resets_latest() - seq >= CPUCLK_RESETS_KEPT ||
		       READ_ONCE(slot->dropped) == seq ? -ENOENT : -EAGAIN;
	/* A copy that is torn is dropped below. */
	*reset = data_race(slot->reset);
	/* Pairs with the cmpxchg(): a copy that overlaps a new entry sees its claim. */
	smp_rmb();
	return READ_ONCE(slot->seq) == seq ? 0 : -ENOENT;
}
