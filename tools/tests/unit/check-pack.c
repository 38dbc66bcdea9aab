// SPDX-License-Identifier: GPL-2.0-only
/* The packing by itself, against processors made of rules and a search of all partitions. */
#include <sys/param.h>

#include "lib/system/pack.h"
#include "properties.h"

#define SMALL 11

/*
 * The Pentium 4 (SDM vol. 3, "Performance Counter MSRs and Associated CCCR and ESCR MSRs"):
 * an event needs one of its unit's two selector registers, and each of those is wired to two or
 * three of the 18 counters.
 */
enum { BPU, ITLB, MOB, PMH, BSU, FSB, MS, TC, TBPU, DAC, SAAT, FIRM, ALF, RAT, CRU01, CRU23, UNITS };

static uint32_t p4_counters(int unit, int selector)
{
	if (unit >= ALF)
		return selector ? 1 << 14 | 1 << 15 | 1 << 17 : 1 << 12 | 1 << 13 | 1 << 16;
	return 3 << ((unit >= DAC ? 8 : unit >= MS ? 4 : 0) + 2 * selector);
}

static struct rules {
	int count;
	/* An item takes one of these selectors, and one of the counters that go with it. */
	uint64_t selector[MAX_ITEMS][2];
	uint32_t counters[MAX_ITEMS][2];
	/* Rules that are no matroid: pairs that exclude each other, and sizes that must fit in 12. */
	uint64_t enemies[MAX_ITEMS];
	int size[MAX_ITEMS];
} rules;

static bool assign(uint64_t items, uint64_t selectors, uint32_t counters)
{
	int item;

	if (!items)
		return true;
	item = __builtin_ctzll(items);
	for (int way = 0; way < 2; way++) {
		uint64_t free = selectors & rules.selector[item][way] ? 0 : rules.counters[item][way] & ~counters;

		for_each_item(counter, free)
			if (assign(items & ~ITEM(item), selectors | rules.selector[item][way],
				   counters | ITEM(counter)))
				return true;
	}
	return false;
}

/* Items that can share no counter are independent: trying them apart keeps assign() quick. */
static bool fits(uint64_t items)
{
	int size = 0;

	for_each_item(item, items) {
		size += rules.size[item];
		if (rules.enemies[item] & items)
			return false;
	}
	while (items && size <= 12) {
		uint64_t related = items & -items, before = 0;
		uint32_t counters = 0;

		while (related != before) {
			before = related;
			for_each_item(item, items) {
				uint32_t own = rules.counters[item][0] | rules.counters[item][1];

				if (related & ITEM(item) || own & counters) {
					related |= ITEM(item);
					before = own & ~counters ? 0 : before;
					counters |= own;
				}
			}
		}
		if (!assign(related, 0, 0))
			return false;
		items &= ~related;
	}
	return size <= 12;
}

static bool judge(uint64_t items, void *questions)
{
	++*(long *)questions;
	return fits(items);
}

/* Packs all items, checks that the passes are a partition that fits, and returns their number. */
static int packed(void)
{
	uint64_t all = rules.count == MAX_ITEMS ? UINT64_MAX : ITEM(rules.count) - 1;
	uint64_t passes[MAX_ITEMS], seen = 0;
	long questions = 0;
	int count = pack(all, judge, &questions, passes);

	for (int i = 0; i < count; i++) {
		CHECK(passes[i] && !(passes[i] & seen) && fits(passes[i]));
		seen |= passes[i];
	}
	CHECK(seen == all);
	/* Each question costs the kernel a group of events. */
	CHECK(questions < 20000);
	return count;
}

static int fewest(void)
{
	static int least[1 << SMALL];
	static bool fitting[1 << SMALL];

	for (int set = 1; set < 1 << rules.count; set++) {
		fitting[set] = fits(set);
		least[set] = SMALL;
		for (int part = set; part; part = (part - 1) & set)
			if (fitting[part])
				least[set] = MIN(least[set], least[set & ~part] + 1);
	}
	return least[(1 << rules.count) - 1];
}

static void add_p4_event(int unit, int selectors)
{
	for (int way = 0; way < 2; way++) {
		rules.selector[rules.count][way] = ITEM(2 * unit + way);
		rules.counters[rules.count][way] = selectors & 1 << way ? p4_counters(unit, way) : 0;
	}
	rules.count++;
}

static void add_event(uint32_t counters)
{
	rules.counters[rules.count++][0] = counters;
}

/* From a few neighbouring units, so that they compete; a third are tied to one selector. */
static void pentium4(void)
{
	int first = below(UNITS - 3), count = below(SMALL + 1);

	rules = (struct rules){ 0 };
	while (rules.count < count)
		add_p4_event(first + below(4), below(3) ? 3 : 1 + below(2));
	CHECK(packed() == fewest());
}

/* Made from passes that each fill all 18 counters, so that no fewer can do; then shuffled. */
static void pentium4_full(void)
{
	static const int blocks[][3] = { { BPU, MS, 2 }, { MS, DAC, 2 }, { DAC, ALF, 2 }, { ALF, UNITS, 3 } };
	int passes = 1 + below(3), units[MAX_ITEMS], ways[MAX_ITEMS], count = 0;

	for (int i = 0; i < passes * 2 * COUNT(blocks); i++) {
		const int *block = blocks[i / 2 % COUNT(blocks)];
		int choices = block[1] - block[0], first = below(choices);

		for (int j = 0; j < block[2]; j++) {
			int place = below(count + 1);

			units[count] = place < count ? units[place] : 0;
			ways[count] = place < count ? ways[place] : 0;
			units[place] = block[0] + (first + j) % choices;
			ways[place] = below(2) ? 3 : 1 << i % 2;
			count++;
		}
	}
	rules = (struct rules){ 0 };
	for (int i = 0; i < count; i++)
		add_p4_event(units[i], ways[i]);
	CHECK(rules.count == 18 * passes);
	CHECK(packed() == passes);
}

/* Too many to search: only the exchanges find that the choosy events, named last, fit in between. */
static void many(void)
{
	int passes = 1 + below(16);

	rules = (struct rules){ 0 };
	for (int i = 0; i < 4 * passes; i++)
		add_event(i < 2 * passes ? 0xf : i < 3 * passes ? 0x3 : 0x1);
	CHECK(packed() == passes);
}

static void other_rules(void)
{
	int count = below(11), hostility = below(4);

	rules = (struct rules){ 0 };
	for (int item = 0; item < count; item++) {
		add_event(1 + below(63));
		rules.size[item] = below(8);
		for (int other = 0; other < item; other++)
			rules.enemies[item] |= below(8) < hostility ? ITEM(other) : 0;
	}
	CHECK(packed() == fewest());
}

int main(int argc, char **argv)
{
	static const struct property properties[] = {
		{ "pentium4", pentium4, 300 },
		{ "pentium4_full", pentium4_full, 20 },
		{ "many", many, 6 },
		{ "other_rules", other_rules, 600 },
	};

	return check_property(properties, COUNT(properties), argc, argv);
}
