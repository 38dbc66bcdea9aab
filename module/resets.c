// SPDX-License-Identifier: GPL-2.0-only
/* The ring of breaks. */
#include <linux/atomic.h>
#include <linux/ktime.h>
#include <linux/smp.h>

#include "resets.h"

#define BEING_WRITTEN	U64_MAX

static struct slot {
	u64 seq;
	struct cpuclk_reset reset;
} ring[CPUCLK_RESETS_KEPT];

static atomic64_t latest;

void cpuclk_resets_add(unsigned int counters, const struct cpuclk_writer *writer)
{
	u64 seq = atomic64_inc_return(&latest);
	struct slot *slot = &ring[seq % CPUCLK_RESETS_KEPT];

	/* Another CPU, a whole lap behind, is still at it. An NMI cannot wait for that. */
	if (xchg(&slot->seq, BEING_WRITTEN) == BEING_WRITTEN)
		return;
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

u64 cpuclk_resets_latest(void)
{
	return atomic64_read(&latest);
}

bool cpuclk_resets_get(u64 seq, struct cpuclk_reset *reset)
{
	const struct slot *slot = &ring[seq % CPUCLK_RESETS_KEPT];

	/* Pairs with the release in cpuclk_resets_add(). */
	if (smp_load_acquire(&slot->seq) != seq)
		return false;
	/* A copy that is torn is dropped below. */
	*reset = data_race(slot->reset);
	/* Pairs with the xchg(): a copy that overlaps a new entry sees its claim. */
	smp_rmb();
	return READ_ONCE(slot->seq) == seq;
}
