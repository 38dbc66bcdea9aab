// SPDX-License-Identifier: GPL-2.0-only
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
	struct cpu_list bits;
	__u64 *field = NULL;

	snprintf(path, sizeof(path), PMU_FOLDER "%.31s/format/%.31s", pmu, name);
	format = file_text(path);
	colon = format ? strchr(format, ':') : NULL;
	if (colon && !scan_cpus(colon + 1, &bits))
		field = colon[-1] == '1' ? &attr->config1 : colon[-1] == '2' ? &attr->config2 : &attr->config;
	free(format);
	for (int bit = 0; field && bit < 64; bit++) {
		if (bits.has[bit]) {
			*field |= (value & 1) << bit;
			value >>= 1;
		}
	}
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
