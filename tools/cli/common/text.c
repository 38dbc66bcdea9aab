// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "lib/system/file.h"
#include "lib/system/scan.h"
#include "cli.h"
#include "text.h"

#define LINE_WIDTH 80
/* A longer list of CPUs ends with how many more there are. */
#define MAX_LIST_WIDTH	48

char *text_for_terminal(const char *bytes)
{
	char *text = resize_array(NULL, strlen(bytes) + 1, 4), *end = text;

	for (const unsigned char *byte = (const unsigned char *)bytes; *byte; byte++) {
		if (*byte < ' ' || *byte > '~' || *byte == '\\')
			end += sprintf(end, "\\x%02x", *byte);
		else
			*end++ = *byte;
	}
	*end = '\0';
	return text;
}

const char *printable(const char *bytes)
{
	static char *text;

	free(text);
	text = text_for_terminal(bytes);
	return text;
}

char *text_from_file(const char *path)
{
	char *text = file_text(path), *line;

	if (!text)
		return NULL;
	*strchrnul(text, '\n') = '\0';
	line = text_for_terminal(text);
	free(text);
	return line;
}

json_t *text_for_json(const char *bytes)
{
	json_t *string = json_string(bytes);

	if (!string) {
		char *text = text_for_terminal(bytes);

		string = json_string(text);
		free(text);
	}
	return string;
}

void print_wrapped(const char *label, int indent, const char *text)
{
	printf("%-*s ", indent - 1, label);
	for (int at = indent; *text; text += strspn(text, " ")) {
		int length = strcspn(text, " ");

		if (at > indent && at + 1 + length > LINE_WIDTH)
			at = printf("\n%*s", indent, "") - 1;
		at += printf("%s%.*s", at > indent ? " " : "", length, text);
		text += length;
	}
	putchar('\n');
}

bool text_is_printable(const char *text)
{
	bool ascii = true;
	json_t *string;

	for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
		if (*byte < ' ' || *byte == 0x7f || (*byte == 0xc2 && byte[1] < 0xa0))
			return false;
		ascii &= *byte < 0x80;
	}
	string = ascii ? json_true() : json_string(text);
	json_decref(string);
	return string;
}

const char *text_if_printable(const char *bytes)
{
	return text_is_printable(bytes) ? bytes : printable(bytes);
}

void print_json_line(json_t *value)
{
	/* With 17 digits, 0.1 would be printed as 0.10000000000000001. */
	json_dumpf(value, stdout, JSON_SAFE | JSON_COMPACT | JSON_REAL_PRECISION(15));
	putchar('\n');
	json_decref(value);
}

static const char *list_cpus(const struct cpu_list *cpus, bool for_people)
{
	static char text[5 * MAX_CPUS];
	char *start = text, *end;
	int left = 0;

	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		left += cpus->has[cpu];
	end = start = stpcpy(text, !for_people ? "" : left > 1 ? "CPUs " : "CPU ");
	for (int cpu = 0, first; left && (!for_people || end - text < MAX_LIST_WIDTH); cpu++) {
		if (!cpus->has[cpu])
			continue;
		for (first = cpu; cpu + 1 < MAX_CPUS && cpus->has[cpu + 1];)
			cpu++;
		end += sprintf(end, cpu > first ? "%s%d-%d" : "%s%d", end > start ? "," : "", first, cpu);
		left -= cpu - first + 1;
	}
	if (left)
		sprintf(end, " and %d more", left);
	return text;
}

const char *text_of_cpus(const struct cpu_list *cpus)
{
	return list_cpus(cpus, false);
}

const char *name_of_cpus(const struct cpu_list *cpus)
{
	return list_cpus(cpus, true);
}

const char *text_of_time(uint64_t realtime_ns)
{
	time_t seconds = realtime_ns / NS_PER_S;
	const struct tm *local = localtime(&seconds);
	static char text[48];
	char *end = text;

	end += strftime(end, 32, "%FT%T", local);
	end += sprintf(end, ".%03d", (int)(realtime_ns % NS_PER_S / 1000000));
	strftime(end, 8, "%z", local);
	return text;
}
