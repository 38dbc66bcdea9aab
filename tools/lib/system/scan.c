// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "scan.h"

#define MIN_INTERVAL_NS (NS_PER_S / 1000)
#define MAX_INTERVAL_NS (NS_PER_S * 86400)

static const char *skip_blanks(const char *text)
{
	while (*text == ' ' || (*text >= '\t' && *text <= '\r'))
		text++;
	return text;
}

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* Moves past the digits. False where they do not fit. */
static bool take_digits(const char **text, uint64_t *number)
{
	const char *start = *text, *end = start;
	uint64_t value = 0, digit;

	for (; (digit = *end - (uint64_t)'0') < 10; end++)
		value = value * 10 + digit;
	*text = end;
	*number = value;
	/* Any 19 digits fit. Every table passes through here, and strtoull() is slow. */
	if (end - start < 20)
		return true;
	errno = 0;
	*number = strtoull(start, NULL, 10);
	return !errno;
}

bool is_name(const char *text, const char *name)
{
	size_t length = strlen(name);

	text = skip_blanks(text);
	return !strncasecmp(text, name, length) && !*skip_blanks(text + length);
}

const char *scan_number(const char *text, uint64_t *number)
{
	const char *start = skip_blanks(text), *end = start;

	if (!take_digits(&end, number))
		return "is too large";
	return end == start || *skip_blanks(end) ? "is not a whole number" : NULL;
}

/* 0 where the text is no unit. */
static uint64_t unit_in_ns(const char *text)
{
	static const struct {
		const char *names[5];
		uint64_t ns;
	} units[] = {
		{ { "us", "usec" }, 1000 },
		{ { "ms", "msec" }, NS_PER_S / 1000 },
		{ { "", "s", "sec", "second", "seconds" }, NS_PER_S },
		{ { "m", "min", "minute", "minutes" }, NS_PER_S * 60 },
		{ { "h", "hr", "hour", "hours" }, NS_PER_S * 3600 },
		{ { "d", "day", "days" }, NS_PER_S * 86400 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		for (size_t j = 0; j < ARRAY_SIZE(units->names) && units[i].names[j]; j++)
			if (is_name(text, units[i].names[j]))
				return units[i].ns;
	return 0;
}

const char *scan_interval(const char *text, uint64_t *interval_ns)
{
	const char *start = skip_blanks(text), *whole_end, *end;
	uint64_t whole, unit_ns;

	whole_end = start;
	if (!take_digits(&whole_end, &whole))
		return "is longer than a day";
	end = whole_end;
	if (*end == '.')
		end += 1 + strspn(end + 1, "0123456789");
	if (end - start == (*start == '.'))
		return *start == '-' ? "is negative" : "is not a number";

	unit_ns = unit_in_ns(end);
	if (!unit_ns)
		return *end == ',' ? "has a comma for a decimal point" : "has an unknown unit";

	if (whole > MAX_INTERVAL_NS / unit_ns)
		return "is longer than a day";
	*interval_ns = whole * unit_ns;
	for (const char *digit = whole_end + 1; digit < end; digit++) {
		unit_ns /= 10;
		*interval_ns += (*digit - '0') * unit_ns;
	}
	if (*interval_ns > MAX_INTERVAL_NS)
		return "is longer than a day";
	return *interval_ns < MIN_INTERVAL_NS ? "is shorter than a millisecond" : NULL;
}

/* Moves past one CPU's number and the blanks around it. */
static const char *take_cpu(const char **text, uint64_t *cpu)
{
	*text = skip_blanks(*text);
	if (!is_digit(**text))
		return **text ? "has something else where a CPU's number belongs" : "lacks a number";
	if (!take_digits(text, cpu) || *cpu >= MAX_CPUS)
		return "has a number that is too high for a CPU: Linux ends at 8191";
	*text = skip_blanks(*text);
	return NULL;
}

const char *scan_cpus(const char *text, struct cpu_list *cpus)
{
	memset(cpus, 0, sizeof(*cpus));
	cpus->all = is_name(text, "all");
	if (cpus->all)
		return NULL;
	for (;; text += *text == ',') {
		uint64_t first, last;
		const char *fault = take_cpu(&text, &first);

		if (fault)
			return fault;
		last = first;
		if (*text == '-' || !strncmp(text, "..", 2)) {
			text += *text == '-' ? 1 : 2;
			fault = take_cpu(&text, &last);
			if (fault)
				return fault;
		}
		if (last < first)
			return "has a range that runs backwards";
		while (first <= last)
			cpus->has[first++] = true;
		if (!*text)
			return NULL;
	}
}
