// SPDX-License-Identifier: MIT
/* Packs items into the fewest passes. Pure, apart from what the judge does. */
#include <search.h>
#include <string.h>

#include "pack.h"

/* Enough to try every partition of 10 items, and every set of them. */
#define SEARCH_STEPS 150000
#define SEARCH_QUESTIONS 1024

struct packing {
	int count;
	uint64_t pass[MAX_ITEMS];
};

struct packer {
	pack_judge *judge;
	void *context;
	void *answers[2];	/* trees of the sets that were refused, and accepted */
	long questions, steps;
};

static int compare_sets(const void *a, const void *b)
{
	return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static void forget_set(void *set)
{
	(void)set;
}

static bool fits(struct packer *packer, uint64_t set)
{
	bool answer;

	if (!(set & (set - 1)) || tfind((void *)set, &packer->answers[true], compare_sets))
		return true;
	if (tfind((void *)set, &packer->answers[false], compare_sets))
		return false;
	answer = packer->judge(set, packer->context);
	packer->questions++;
	tsearch((void *)set, &packer->answers[answer], compare_sets);
	return answer;
}

static int pass_of(const struct packing *packing, int item)
{
	for (int pass = 0; pass < packing->count; pass++)
		if (packing->pass[pass] & ITEM(item))
			return pass;
	return -1;
}

/* Moves @item to @pass, the item that displaces it to where it was, and so on to the new one. */
static bool shift(struct packer *packer, struct packing *packing, int item, int pass,
		  const int displacer[MAX_ITEMS])
{
	struct packing shifted = *packing;

	while (pass >= 0) {
		shifted.pass[pass] |= ITEM(item);
		pass = pass_of(packing, item);
		if (pass >= 0) {
			shifted.pass[pass] &= ~ITEM(item);
			item = displacer[item];
		}
	}
	for (pass = 0; pass < shifted.count; pass++)
		if (!fits(packer, shifted.pass[pass]))
			return false;
	*packing = shifted;
	return true;
}

/*
 * Looks, breadth first, for a chain of exchanges that makes room for one more item. This is
 * Edmonds' matroid partition: the sets of items that can be matched to counters are a matroid,
 * and there a new pass is needed only if no such chain exists.
 */
static bool make_room(struct packer *packer, struct packing *packing, int new_item)
{
	int queue[MAX_ITEMS] = { new_item }, displacer[MAX_ITEMS], length = 1;
	uint64_t queued = ITEM(new_item);

	for (int next = 0; next < length; next++) {
		int item = queue[next], home = pass_of(packing, item);

		for (int pass = 0; pass < packing->count; pass++)
			if (pass != home && fits(packer, packing->pass[pass] | ITEM(item)) &&
			    shift(packer, packing, item, pass, displacer))
				return true;
		for (int pass = 0; pass < packing->count; pass++) {
			uint64_t others = pass == home ? 0 : packing->pass[pass] & ~queued;

			for_each_item(other, others) {
				if (!fits(packer, (packing->pass[pass] & ~ITEM(other)) | ITEM(item)))
					continue;
				displacer[other] = item;
				queued |= ITEM(other);
				queue[length++] = other;
			}
		}
	}
	return false;
}

/* Tries each pass for each of the items in @order, which ends with -1. */
static bool search(struct packer *packer, struct packing *packing, const int *order)
{
	if (*order < 0)
		return true;
	if (++packer->steps > SEARCH_STEPS || packer->questions > SEARCH_QUESTIONS)
		return false;
	for (int pass = 0; pass < packing->count; pass++) {
		uint64_t before = packing->pass[pass];

		packing->pass[pass] |= ITEM(*order);
		if (fits(packer, packing->pass[pass]) && search(packer, packing, order + 1))
			return true;
		packing->pass[pass] = before;
		if (!before)
			break;	/* all empty passes are alike */
	}
	return false;
}

/* For rules that are no matroid: an item that takes two counters, or two that share a filter. */
static bool save_a_pass(struct packer *packer, struct packing *packing)
{
	struct packing fewer = { .count = packing->count - 1 };
	int order[MAX_ITEMS + 1], length = 0;

	/* The items of the last passes were the hardest to place, so the search begins with them. */
	for (int pass = packing->count - 1; pass >= 0; pass--)
		for_each_item(item, packing->pass[pass])
			order[length++] = item;
	order[length] = -1;
	packer->steps = 0;
	packer->questions = 0;
	if (!search(packer, &fewer, order))
		return false;
	while (!fewer.pass[fewer.count - 1])
		fewer.count--;
	*packing = fewer;
	return true;
}

int pack(uint64_t items, pack_judge *judge, void *context, uint64_t passes[MAX_ITEMS])
{
	struct packer packer = { .judge = judge, .context = context };
	struct packing packing = { 0 };

	if (items && fits(&packer, items)) {
		packing.pass[packing.count++] = items;
	} else {
		for_each_item(item, items)
			if (!make_room(&packer, &packing, item))
				packing.pass[packing.count++] = ITEM(item);
	}
	while (packing.count > 2 && save_a_pass(&packer, &packing))
		continue;
	tdestroy(packer.answers[false], forget_set);
	tdestroy(packer.answers[true], forget_set);
	memcpy(passes, packing.pass, sizeof(packing.pass));
	return packing.count;
}
