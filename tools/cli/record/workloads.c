// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/cli.h"
#include "common/text.h"
#include "workloads.h"

static int largest_first(const void *left, const void *right)
{
	const struct workload *a = left, *b = right;

	return (isnan(a->cycles) - isnan(b->cycles)) ?: ((a->cycles < b->cycles) - (a->cycles > b->cycles)) ?:
	       (a->cpu_seconds < b->cpu_seconds) - (a->cpu_seconds > b->cpu_seconds);
}

static int best_kept_first(const void *left, const void *right)
{
	const struct workload *a = left, *b = right;

	return (b->hit - a->hit) ?: (a->cpu_seconds < b->cpu_seconds) - (a->cpu_seconds > b->cpu_seconds);
}

/* A part without cycles is taken to have run at the clock of the other. */
static void add_to(struct workload *sum, struct workload more)
{
	struct workload *unknown = isnan(sum->cycles) ? sum : &more, *other = unknown == sum ? &more : sum;

	if (isnan(unknown->cycles))
		unknown->estimated_cycles = unknown->cycles = other->cycles / other->cpu_seconds * unknown->cpu_seconds;
	sum->cpu_seconds += more.cpu_seconds;
	sum->cycles += more.cycles;
	sum->estimated_cycles += more.estimated_cycles;
	sum->hit |= more.hit;
}

int workloads_find(const struct workloads *list, const char *name)
{
	for (int i = 0; i < list->count; i++)
		if (!strcmp(list->items[i].name, name))
			return i;
	return -1;
}

void workloads_add(struct workloads *list, const struct workload *more)
{
	int known = workloads_find(list, more->name);
	struct workload *least = list->items;

	if (known >= 0) {
		add_to(&list->items[known], *more);
		return;
	}
	for (struct workload *item = list->items; item < list->items + list->count; item++)
		least = best_kept_first(item, least) > 0 ? item : least;
	if (list->count < MAX_WORKLOADS)
		least = &list->items[list->count++];
	else if (best_kept_first(more, least) < 0)
		free(least->name);
	else
		return;
	*least = *more;
	least->name = format_text("%s", more->name);
}

void workloads_add_all(struct workloads *list, const struct workloads *more)
{
	for (int i = 0; i < more->count; i++)
		workloads_add(list, &more->items[i]);
}

void workloads_clear(struct workloads *list)
{
	while (list->count)
		free(list->items[--list->count].name);
}

static json_t *json_cycles(double cycles)
{
	return !isfinite(cycles) ? json_null() : fabs(cycles) < 0x1p62 ? json_integer(llround(cycles)) : json_real(cycles);
}

json_t *workloads_to_json(const struct workloads *list, int most)
{
	struct workloads sorted = *list;
	json_t *array = json_array();

	qsort(sorted.items, sorted.count, sizeof(*sorted.items), best_kept_first);
	sorted.count = MIN(sorted.count, most);
	qsort(sorted.items, sorted.count, sizeof(*sorted.items), largest_first);
	for (const struct workload *item = sorted.items; item < sorted.items + sorted.count; item++)
		json_array_append_new(array, json_pack("{sosososfsb}", "name", text_for_json(item->name),
						       "cycles", json_cycles(item->cycles),
						       "estimated_cycles", json_cycles(item->estimated_cycles),
						       "cpu_seconds", round(item->cpu_seconds * 1e3) / 1e3, "hit", item->hit));
	return array;
}

char *workloads_to_text(const struct workloads *list, int most)
{
	json_t *array = workloads_to_json(list, most);
	char *text = json_dumps(array, JSON_SAFE | JSON_COMPACT | JSON_REAL_PRECISION(15));

	json_decref(array);
	return text;
}

static double number_in(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return json_is_number(value) ? json_number_value(value) : NAN;
}

void workloads_add_text(struct workloads *list, const char *text)
{
	json_t *array = json_loads(text ?: "", 0, NULL), *item;
	size_t i;

	json_array_foreach(array, i, item)
		workloads_add(list, &(struct workload){
			(char *)json_string_value(json_object_get(item, "name")) ?: "", fmax(number_in(item, "cpu_seconds"), 0),
			number_in(item, "cycles"), number_in(item, "estimated_cycles"), json_is_true(json_object_get(item, "hit")),
		});
	json_decref(array);
}
