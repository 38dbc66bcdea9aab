// SPDX-License-Identifier: GPL-2.0-only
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

	if (is_name(end, "") || is_name(end, "s"))
		unit_ns = NS_PER_S;
	else if (is_name(end, "ms"))
		unit_ns = NS_PER_S / 1000;
	else if (is_name(end, "m"))
		unit_ns = NS_PER_S * 60;
	else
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
		return "has a number that is too high for a CPU";
	*text = skip_blanks(*text);
	return NULL;
}

const char *scan_cpus(const char *text, struct cpu_list *cpus)
{
	memset(cpus, 0, sizeof(*cpus));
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
