// SPDX-License-Identifier: MIT
/* cpuclk_bench_table(): several functions at several sizes, as text, Markdown or JSON. */
#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "bench.h"
#include "system/scan.h"

#define PAGE_BYTES 4096

static const struct {
	uint64_t flag;
	const char *words;
} notes[] = {
	{ CPUCLK_ESTIMATED, "estimated" },
	{ CPUCLK_USER_ONLY, "user mode only" },
	{ CPUCLK_BELOW_FLOOR, "below the floor" },
	{ CPUCLK_UNEVEN, "uneven" },
	{ CPUCLK_INCOMPLETE, "incomplete" },
	{ CPUCLK_OTHER_THREADS, "other threads" },
};

/* Each row takes the size, the mean with its interval, and the cycles for a byte. */
static const struct layout {
	const char *head, *start, *figures, *per_byte, *no_bytes, *method, *note, *end, *foot;
} layouts[] = {
	[CPUCLK_TABLE_TEXT] = {
		"     bytes       cycles     at least      at most   per byte  notes\n", "",
		"%10zu %12.1f %12.1f %12.1f", " %10.3f", "          -", "  %s", ", %s", "\n", "",
	},
	[CPUCLK_TABLE_MARKDOWN] = {
		"| function | bytes | cycles | at least | at most | per byte | notes |\n|:---|---:|---:|---:|---:|---:|:---|\n", "| ",
		" | %zu | %.1f | %.1f | %.1f", " | %.3f", " | -", " | %s", ", %s", " |\n", "",
	},
	[CPUCLK_TABLE_JSON] = {
		"[\n", "{\"function\":\"",
		"\",\"bytes\":%zu,\"cycles_mean\":%.2f,\"cycles_mean_low\":%.2f,\"cycles_mean_high\":%.2f",
		",\"cycles_per_byte\":%.6g", ",\"cycles_per_byte\":null", ",\"method\":\"%s\",\"notes\":[", "\"%s\"", "]}\n", "]\n",
	},
};

/* Any other byte than printable ASCII is written as \xNN, as the command does. Returns the width. */
static int print_name(FILE *out, int format, const char *name)
{
	int width = 0;

	for (const unsigned char *byte = (const unsigned char *)name; *byte; byte++) {
		const char *form = *byte < ' ' || *byte > '~' ? (format == CPUCLK_TABLE_JSON ? "\\\\x%02x" : "\\x%02x") :
				   strchr(format == CPUCLK_TABLE_JSON ? "\"\\" :
					  format == CPUCLK_TABLE_MARKDOWN ? "\\`*_[]<>|~&$" : "", *byte) ? "\\%c" : "%c";

		width += out ? fprintf(out, form, *byte) : snprintf(NULL, 0, form, *byte);
	}
	return width;
}

static void print_row(FILE *out, int format, const char *name, int width, size_t size, const struct cpuclk_bench_result *result)
{
	const struct layout *layout = &layouts[format];
	int noted = 0;

	fputs(layout->start, out);
	width -= print_name(out, format, name);
	fprintf(out, "%*s", MAX(width, 0), "");
	fprintf(out, layout->figures, size, result->cycles_mean, result->cycles_mean_low, result->cycles_mean_high);
	if (size && !(result->flags & CPUCLK_BELOW_FLOOR))
		fprintf(out, layout->per_byte, result->cycles_mean / size);
	else
		fputs(layout->no_bytes, out);
	fprintf(out, layout->method, cpuclk_method_name(result->method));
	for (size_t i = 0; i < ARRAY_SIZE(notes); i++) {
		if (result->flags & notes[i].flag) {
			fputs(format == CPUCLK_TABLE_JSON && noted++ ? "," : "", out);
			fprintf(out, layout->note, notes[i].words);
		}
	}
	fputs(layout->end, out);
}

/* The same bytes for each cell, whatever an earlier function has written over them. */
static void *fill(unsigned char *bytes, size_t size)
{
	unsigned short seed[3] = { 1 };

	for (size_t i = 0; i < size; i++)
		bytes[i] = nrand48(seed) >> 23;
	bytes[size] = 0;
	return bytes;
}

static int print_table(const struct cpuclk_function *functions, size_t function_count, const size_t *sizes, size_t size_count,
		       const struct cpuclk_bench_result *results, int format, FILE *out)
{
	/* The caller's locale may have a decimal comma. */
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), callers = uselocale(plain);
	int width = format == CPUCLK_TABLE_TEXT ? strlen("function") : 0;

	for (size_t i = 0; width && i < function_count; i++)
		width = MAX(width, print_name(NULL, format, functions[i].name));
	fprintf(out, "%-*s%s", width, width ? "function" : "", layouts[format].head);
	for (size_t cell = 0; cell < function_count * size_count; cell++) {
		fputs(format == CPUCLK_TABLE_JSON && cell ? "," : "", out);
		print_row(out, format, functions[cell / size_count].name, width, sizes[cell % size_count], &results[cell]);
	}
	fputs(layouts[format].foot, out);
	uselocale(callers);
	if (plain)
		freelocale(plain);
	return fflush(out) || ferror(out) ? -EIO : 0;
}

int cpuclk_bench_table(const struct cpuclk_function *functions, size_t function_count, const size_t *sizes, size_t size_count,
		       const struct cpuclk_bench_options *options, int format, FILE *out)
{
	struct cpuclk_bench_result *results;
	size_t most = 0, cells;
	void *bytes = NULL;
	int error = 0;

	if (!functions || !sizes || !out || format < 0 || format >= (int)ARRAY_SIZE(layouts) ||
	    __builtin_mul_overflow(function_count, size_count, &cells) || !cells)
		return -EINVAL;
	for (size_t cell = 0; cell < cells; cell++) {
		const struct cpuclk_function *function = &functions[cell / size_count];

		if (!function->name || !function->function)
			return -EINVAL;
		most = function->argument ? most : MAX(most, sizes[cell % size_count]);
	}
	results = calloc(cells, sizeof(*results));
	if (!results || most == SIZE_MAX || posix_memalign(&bytes, PAGE_BYTES, most + 1))
		error = -ENOMEM;
	for (size_t cell = 0; cell < cells && !error; cell++) {
		const struct cpuclk_function *function = &functions[cell / size_count];
		size_t size = sizes[cell % size_count];

		error = bench_sized(function->function, function->argument ?: fill(bytes, size), size, options, &results[cell]);
	}
	error = error ?: print_table(functions, function_count, sizes, size_count, results, format, out);
	free(bytes);
	free(results);
	return error;
}
