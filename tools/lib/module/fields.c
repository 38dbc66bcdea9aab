// SPDX-License-Identifier: MIT
#include <string.h>

#include "fields.h"
#include "system/scan.h"
#include "system/table.h"

/* These two follow the fields among the wanted columns. */
enum { CPU = FIELD_COUNT, STATE, COLUMNS };

/* Only of [a-z0-9_], so that no output has to quote it. */
static void copy_word(char *to, const char *from, size_t size)
{
	for (; *from && --size; from++)
		*to++ = (*from >= 'a' && *from <= 'z') || (*from >= '0' && *from <= '9') ?
			*from : '_';
}

static bool parse_row(struct cpuclk_cpu *cpu, char *const cells[])
{
	uint64_t number;

	if (scan_number(cells[CPU], &number) || number >= MAX_CPUS)
		return false;
	*cpu = (struct cpuclk_cpu){ .cpu = number, .flags = CPUCLK_CPU_COUNTED };
	copy_word(cpu->state, cells[STATE], sizeof(cpu->state));
	for (size_t i = 0; i < FIELD_COUNT; i++) {
		if (!scan_number(cells[i], &number))
			field_set(&fields[i], cpu, number);
		else if (strcmp(cells[i], "-"))
			return false;
		else if (fields[i].is_total)
			cpu->flags = 0;
	}
	return true;
}

int fields_parse(char *text, struct cpuclk_cpu *cpus, unsigned int room, char fault[64])
{
	const char *names[COLUMNS + 1] = { [CPU] = "cpu", [STATE] = "state" };
	struct cpuclk_cpu spare;
	unsigned int count = 0;
	char *cells[COLUMNS];
	struct table table;

	for (size_t i = 0; i < FIELD_COUNT; i++)
		names[i] = fields[i].name;
	for (table_open(&table, text, names); table_next(&table, cells); count++)
		if (!parse_row(count < room ? &cpus[count] : &spare, cells))
			strcpy(table.fault, "has a malformed number");
	strcpy(fault, *table.fault || count ? table.fault : "has no rows");
	return *fault ? -1 : (int)count;
}
