// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "event_names.h"
#include "file.h"

static size_t name_length(const char *name)
{
	size_t length = strcspn(name, "/," BLANKS);
	const char *closing = name[length] == '/' ? strchr(name + length + 1, '/') : NULL;

	if (closing)
		length = closing - name;
	return length + strcspn(name + length, "," BLANKS);
}

const char *split_names(char *list, char **names, int *count, int most)
{
	int before = *count;

	while (*(list += strspn(list, "," BLANKS))) {
		size_t length = name_length(list);

		if (length > MAX_NAME)
			return "a name is longer than 255 characters";
		if (*count == most)
			return "too many events";
		names[(*count)++] = list;
		list += length;
		if (*list)
			*list++ = '\0';
	}
	return *count > before ? NULL : "no event is named";
}

int event_kind(const struct counters *counters, const char *name, char body[MAX_NAME + 1])
{
	char pmu[32];
	int length = 0;

	if (sscanf(name, "%31[^/]/%255[^/]/%n", pmu, body, &length) != 2 || !length || name[length])
		return -1;
	for (int kind = 0; kind < counters->kind_count; kind++)
		if (is_name(pmu, counters->kinds[kind].name))
			return kind;
	return -1;
}

/* The PMU's file format/NAME says which bits hold a term, such as "config:0-7,32-35". */
static bool set_term(const char *pmu, const char *name, uint64_t value, struct perf_event_attr *attr)
{
	char path[128], *format, *colon;
	struct cpu_list *bits = malloc(sizeof(*bits));
	__u64 *field = NULL;

	snprintf(path, sizeof(path), PMU_FOLDER "%.31s/format/%.31s", pmu, name);
	format = file_text(path);
	colon = format ? strchr(format, ':') : NULL;
	if (colon && bits && !scan_cpus(colon + 1, bits))
		field = colon[-1] == '1' ? &attr->config1 : colon[-1] == '2' ? &attr->config2 : &attr->config;
	free(format);
	for (int bit = 0; field && bit < 64; bit++) {
		if (bits->has[bit]) {
			*field |= (value & 1) << bit;
			value >>= 1;
		}
	}
	free(bits);
	return field && !value;
}

bool event_from_terms(const struct core_kind *kind, const char *terms, struct perf_event_attr *attr)
{
	char name[32], *end;
	int length;

	attr->type = kind->type ?: PERF_TYPE_RAW;
	while (length = 0, sscanf(terms, " %31[A-Za-z0-9_] %n", name, &length) == 1) {
		uint64_t value = 1;	/* of a term that is only named, such as "edge" */

		terms += length;
		if (*terms == '=') {
			errno = 0;
			value = strtoull(terms + 1, &end, 0);
			if (errno || end == terms + 1)
				return false;
			terms = end + strspn(end, BLANKS);
		}
		for (char *letter = name; *letter; letter++)
			*letter = tolower((unsigned char)*letter);
		if (!set_term(kind->name, name, value, attr))
			return false;
		if (*terms != ',')
			return !*terms;
		terms++;
	}
	return false;
}

#define CACHE_READS(cache, result) \
	(PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_READ << 8 | \
	 PERF_COUNT_HW_CACHE_RESULT_##result << 16)

/* As perf-list(1) has them. */
static const struct generic_event {
	const char *name;
	uint32_t type;
	uint64_t config;
} generic_events[] = {
	{ "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
	{ "cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES },
	{ "cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES },
	{ "branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "branch-instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
	{ "stalled-cycles-frontend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND },
	{ "stalled-cycles-backend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND },
	{ "l1-dcache-loads", PERF_TYPE_HW_CACHE, CACHE_READS(L1D, ACCESS) },
	{ "l1-dcache-load-misses", PERF_TYPE_HW_CACHE, CACHE_READS(L1D, MISS) },
	{ "l1-icache-load-misses", PERF_TYPE_HW_CACHE, CACHE_READS(L1I, MISS) },
	{ "llc-loads", PERF_TYPE_HW_CACHE, CACHE_READS(LL, ACCESS) },
	{ "llc-load-misses", PERF_TYPE_HW_CACHE, CACHE_READS(LL, MISS) },
	{ "dtlb-load-misses", PERF_TYPE_HW_CACHE, CACHE_READS(DTLB, MISS) },
	{ "itlb-load-misses", PERF_TYPE_HW_CACHE, CACHE_READS(ITLB, MISS) },
	{ 0 },
};

static bool event_from_name(const char *name, struct perf_event_attr *attr)
{
	char dashed[MAX_NAME + 1], digits[17];
	int length = 0;

	snprintf(dashed, sizeof(dashed), "%s", name);
	for (char *underscore = dashed; (underscore = strchr(underscore, '_'));)
		*underscore = '-';
	for (const struct generic_event *event = generic_events; event->name; event++) {
		if (is_name(dashed, event->name)) {
			attr->type = event->type;
			attr->config = event->config;
			return true;
		}
	}
	if (sscanf(name, " %*1[rR]%16[0-9a-fA-F] %n", digits, &length) != 1 || name[length])
		return false;
	attr->type = PERF_TYPE_RAW;
	attr->config = strtoull(digits, NULL, 16);
	return true;
}

bool event_define(struct counters *counters, int number, const char *name, bool with_kernel)
{
	struct perf_event_attr attr = { .exclude_kernel = !with_kernel };
	char body[MAX_NAME + 1];
	int kind = event_kind(counters, name, body);

	if (!event_from_name(kind < 0 ? name : body, &attr) &&
	    (kind < 0 || !event_from_terms(&counters->kinds[kind], body, &attr)))
		return false;
	counters_define(counters, number, &attr, kind >= 0);
	if (kind >= 0)
		counters_confine(counters, number, kind);
	return true;
}
