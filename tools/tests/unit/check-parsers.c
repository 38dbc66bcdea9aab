// SPDX-License-Identifier: GPL-2.0-only
/* Seeded properties of the parsers: what is printed is read back, and noise does no harm. */
#include "check.h"
#include "cli/common/text.h"
#include "lib/system/clock.h"
#include "lib/system/scan.h"
#include "lib/system/table.h"

#define ROUNDS 5000

static const char *blank(void)
{
	static const char *const blanks[] = { "", "", " ", "\t", "  ", "\n", "\r\n" };

	return PICK(blanks);
}

/* On the heap and no longer than it must be, so that ASan sees a read past its end. */
static char *noise(const char *alphabet, size_t limit)
{
	size_t length = below(limit);
	char *text = calloc(length + 1, 1);

	while (length--)
		text[length] = below(8) ? alphabet[below(strlen(alphabet))] : (char)(1 + below(255));
	return text;
}

static void numbers_are_read_back(char *text)
{
	uint64_t number = any_number(), got;

	sprintf(text, "%s%0*" PRIu64 "%s", blank(), (int)below(25), number, blank());
	CHECK(!scan_number(text, &got) && got == number);
	sprintf(text, "%" PRIu64 "0", number | UINT64_C(1) << 61);
	CHECK(scan_number(text, &got));
}

static void intervals_are_read_back(char *text)
{
	uint64_t us = 1000 + any_number() % 86399999000, got;

	sprintf(text, "%s%.0" PRIu64 ".%06" PRIu64 "%s%s%s", blank(), us / 1000000, us % 1000000,
		blank(), below(2) ? "" : below(2) ? "s" : "S", blank());
	CHECK(!scan_interval(text, &got) && got == us * 1000);
	sprintf(text, "%" PRIu64 ".%03" PRIu64 "%s", us / 1000, us % 1000, below(2) ? "ms" : " Ms");
	CHECK(!scan_interval(text, &got) && got == us * 1000);
	strcpy(text, PICK(((const char *[]){ "1.5h", "90min", "90 m", "1.5 Hours", "0.0625d" })));
	CHECK(!scan_interval(text, &got) && got == 5400 * NS_PER_S);
}

static void cpu_lists_are_read_back(char *text)
{
	struct cpu_list wanted = {}, got;

	for (int parts = 1 + below(6); parts--;) {
		int first = any_number() % MAX_CPUS, more = below(2) * below(MAX_CPUS - first);

		memset(wanted.has + first, true, more + 1);
		text += sprintf(text, "%s%d%s", blank(), first, blank());
		if (more)
			text += sprintf(text, "%s%s%d", below(2) ? "-" : "..", blank(), first + more);
		if (parts)
			text = stpcpy(text, below(4) ? "," : " ");
	}
	CHECK(!scan_cpus(story, &got) && !memcmp(&got, &wanted, sizeof(got)));
}

static void noise_is_refused_or_in_range(char *text)
{
	char *input = noise("00112399..,,-- ms", 8);
	struct cpu_list cpus;
	uint64_t number;

	strcpy(text, input);
	if (!scan_number(input, &number))
		CHECK(number == strtoull(input, NULL, 10) && !strpbrk(input, ".,-ms"));
	if (!scan_interval(input, &number))
		CHECK(number >= 1000000 && number <= 86400 * NS_PER_S && !strpbrk(input, ",-"));
	if (!scan_cpus(input, &cpus))
		CHECK(memchr(cpus.has, true, MAX_CPUS) && !strpbrk(input, "ms"));
	free(input);
}

static void names_stay_text(char *text)
{
	char *name = noise("\\\\xx41\"',\n\033[ \xc3\xa9\xc2\x9b", 16);
	char *safe = text_for_terminal(name), *dump;
	json_t *string = text_for_json(name);

	strcpy(text, safe);
	dump = json_dumps(string, JSON_SAFE | JSON_ENCODE_ANY);
	CHECK(dump);
	for (const char *c = dump; *c; c++)
		CHECK(*c >= ' ');
	for (const char *c = safe; *c; c++)
		CHECK(*c >= ' ' && *c <= '~');
	CHECK(!strcmp(json_string_value(string), name) || !strcmp(json_string_value(string), safe));
	CHECK(!strcmp(table_unescape(safe), name));
	CHECK(strlen(table_unescape(name)) <= strlen(text));
	json_decref(string);
	free(dump);
	free(safe);
	free(name);
}

#define COLUMNS 13
#define WANTED 10
#define ROWS 3

#define WANTED_NAMES "cpu", "state", "time_ns", "tsc", "aperf", "mperf", "freq_khz", "resets", \
	"aperf_estimated", "mperf_estimated"

/* With the columns in any order, and three that this release does not know. */
static void print_table(char *text, uint64_t cells[ROWS][COLUMNS])
{
	static const char *const names[COLUMNS] = { WANTED_NAMES, "aperf2", "cp", "watts" };
	int order[COLUMNS] = {};

	for (int i = 0; i < COLUMNS; i++) {
		int other = below(i + 1);

		order[i] = order[other];
		order[other] = i;
	}
	for (int i = 0; i < COLUMNS; i++)
		text += sprintf(text, "%s%c", names[order[i]], i == COLUMNS - 1 ? '\n' : ' ');
	for (int row = 0; row < ROWS; row++) {
		for (int i = 0; i < COLUMNS; i++) {
			cells[row][order[i]] = any_number();
			text += sprintf(text, "%" PRIu64, cells[row][order[i]]);
			text = stpcpy(text, i == COLUMNS - 1 ? "\n" : " ");
		}
	}
}

static uint64_t rows[ROWS + 3][WANTED];
static int row_count;

/* True where the text is refused. */
static bool parse_copy(const char *text)
{
	static const char *const names[] = { WANTED_NAMES, NULL };
	char *copy = strdup(text), *cells[WANTED];
	bool malformed = false;
	struct table table;

	table_open(&table, copy, names);
	for (row_count = 0; table_next(&table, cells); row_count++) {
		for (int i = 0; i < WANTED; i++) {
			CHECK(!strpbrk(cells[i], "\n "));
			malformed |= !!scan_number(cells[i], &rows[row_count][i]);
		}
	}
	free(copy);
	return malformed || *table.fault || !row_count;
}

static void columns_are_found_by_name(char *text)
{
	uint64_t cells[ROWS][COLUMNS];

	print_table(text, cells);
	CHECK(!parse_copy(text) && row_count == ROWS);
	for (int row = 0; row < ROWS; row++)
		CHECK(!memcmp(rows[row], cells[row], sizeof(rows[row])));
}

static void cut_tables_are_refused(char *text)
{
	uint64_t cells[ROWS][COLUMNS];
	size_t length;

	print_table(text, cells);
	length = 1 + below(strlen(text));
	text[length] = '\0';
	CHECK(parse_copy(text) || text[length - 1] == '\n');
}

static void damaged_tables_do_no_harm(char *text)
{
	uint64_t cells[ROWS][COLUMNS];

	print_table(text, cells);
	for (int i = below(3); i >= 0; i--)
		text[below(strlen(text))] = below(2) ? "\n -\",9"[below(6)] : (char)(1 + below(255));
	CHECK(parse_copy(text) || row_count <= ROWS);
}

/* The sum, a line that is cut short, a CPU past the limit and what follows the CPUs give nothing. */
static void cpu_times_are_read_back(char *text)
{
	unsigned int cpu = below(MAX_CPUS), idle = below(1 << 30), stolen = below(1 << 30);
	const uint64_t tick_ns = NS_PER_S / 100;
	struct cpu_times got;

	sprintf(text, "cpu  1 1 1 1 1 1 1 1\ncpu0 1 2 3\ncpu%u 1 2 4 %u 8 16 32 %u 64 128\ncpu%u 1 1 1 1 1 1 1 1\nintr 1 1 1 1 1 1 1 1 1\n",
		cpu, idle, stolen, MAX_CPUS + cpu);
	CHECK(next_cpu_times(&text, &got) && got.cpu == cpu);
	CHECK(got.idle_ns == (idle + 8) * tick_ns && got.stolen_ns == stolen * tick_ns);
	CHECK(got.all_ns == (idle + stolen + 63) * tick_ns);
	CHECK(!next_cpu_times(&text, &got));
}

int main(void)
{
	static void (*const properties[])(char *text) = {
		numbers_are_read_back, intervals_are_read_back, cpu_lists_are_read_back,
		noise_is_refused_or_in_range, names_stay_text, columns_are_found_by_name,
		cut_tables_are_refused, damaged_tables_do_no_harm, cpu_times_are_read_back,
	};
	static char text[2048];

	seed_cases();
	story = text;
	for (size_t i = 0; i < ARRAY_SIZE(properties); i++)
		for (int round = 0; round < ROUNDS; round++)
			properties[i](text);
	return 0;
}
