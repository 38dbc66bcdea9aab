// SPDX-License-Identifier: GPL-2.0-only
/* The ring of resets, with writers that are held up halfway. */
#include <kunit/test.h>

#include "../module/records/resets.c"

static int empty_the_ring(struct kunit *test)
{
	memset(ring, 0, sizeof(ring));
	atomic64_set(&latest, 0);
	return 0;
}

static void add(unsigned int count)
{
	preempt_disable();
	while (count--)
		cpuclk_resets_add(1, NULL);
	preempt_enable();
}

static int get(u64 seq)
{
	struct cpuclk_reset reset;

	return cpuclk_resets_get(seq, &reset);
}

static void finish(u64 seq)
{
	preempt_disable();
	fill(seq, 1, NULL);
	preempt_enable();
}

static void unfinished_entry_is_still_to_come(struct kunit *test)
{
	u64 slow = atomic64_inc_return(&latest);

	add(1);
	KUNIT_EXPECT_EQ(test, get(slow), -EAGAIN);
	KUNIT_EXPECT_EQ(test, get(slow + 1), 0);
	finish(slow);
	KUNIT_EXPECT_EQ(test, get(slow), 0);
}

static void overwritten_entry_is_lost(struct kunit *test)
{
	add(CPUCLK_RESETS_KEPT + 1);
	KUNIT_EXPECT_EQ(test, get(1), -ENOENT);
	KUNIT_EXPECT_EQ(test, get(2), 0);
}

static void entry_that_found_its_slot_in_use_is_lost(struct kunit *test)
{
	ring[atomic64_inc_return(&latest)].seq = BEING_WRITTEN;
	add(CPUCLK_RESETS_KEPT);
	KUNIT_EXPECT_EQ(test, get(CPUCLK_RESETS_KEPT + 1), -ENOENT);
}

static void writer_that_was_lapped_spares_the_newer_entry(struct kunit *test)
{
	u64 slow = atomic64_inc_return(&latest);

	add(CPUCLK_RESETS_KEPT);
	finish(slow);
	KUNIT_EXPECT_EQ(test, get(slow + CPUCLK_RESETS_KEPT), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(unfinished_entry_is_still_to_come),
	KUNIT_CASE(overwritten_entry_is_lost),
	KUNIT_CASE(entry_that_found_its_slot_in_use_is_lost),
	KUNIT_CASE(writer_that_was_lapped_spares_the_newer_entry),
	{}
};

static struct kunit_suite suite = {
	.name = "cpuclk_resets", .init = empty_the_ring, .test_cases = cases,
};

kunit_test_suite(suite);

MODULE_DESCRIPTION("Tests of cpuclk's ring of resets");
MODULE_LICENSE("GPL");
