// SPDX-License-Identifier: GPL-2.0-only
/* A recording as one page. page.js draws it from JSON, so nothing that was recorded is ever markup. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/cli.h"
#include "common/text.h"
#include "common/when.h"
#include "embed.h"
#include "recording.h"

/* These keep the page to a few megabytes. */
#define MOST_CELLS	500000
#define MOST_EPISODES	1000
#define MHZ_STEP	25
#define NO_VALUE	0xff

EMBED(page_html, "page.html");
EMBED(page_script, "page.js");

struct heat {
	json_t *columns, *cpus;
};

static void add_episode(const struct episode *episode, void *list)
{
	json_t *item = episode_json(episode);
	char *headline = episode_headline(episode);

	json_object_set_new(item, "headline", json_string(headline));
	json_array_append_new(list, item);
	free(headline);
}

/* Each CPU has its clock, busy share and lost speed, as two hexadecimal digits each. */
static void add_column(const struct row *row, void *context)
{
	struct heat *heat = context;
	char *digits = resize_array(NULL, json_array_size(heat->cpus) + 1, 6), *end = digits;
	json_t *number;
	size_t i;

	json_array_foreach(heat->cpus, i, number) {
		int cpu = json_integer_value(number);

		for (enum measure measure = MEASURE_MHZ; measure <= MEASURE_LOST; measure++) {
			double value = cpu < row->cpu_count ? row->values[cpu][measure] : NAN;
			int byte = isnan(value) ? NO_VALUE : fmin(value / (measure == MEASURE_MHZ ? MHZ_STEP : 1) + 0.5, NO_VALUE - 1);

			*end++ = "0123456789abcdef"[byte >> 4];
			*end++ = "0123456789abcdef"[byte & 15];
		}
	}
	json_array_append_new(heat->columns, json_pack("[IIs%]", (json_int_t)row->start_ms, (json_int_t)row->end_ms, digits, (size_t)(end - digits)));
	free(digits);
}

/* Within a script element only a "<" can end the text, and in JSON it stands only within strings. */
static int write_in_script(const char *text, size_t length, void *file)
{
	for (; length--; text++)
		if (*text == '<')
			fputs("\\u003c", file);
		else
			fputc(*text, file);
	return 0;
}

/* The page shows the times of day of the zone in which it was made, as the text does. */
static json_t *zone_changes(const struct recording *recording)
{
	int64_t step_ms = MAX(900 * MS_PER_S, ((double)recording->until_ms - recording->since_ms) / 100000);
	json_t *changes = json_array();
	long last = 1;

	for (int64_t time_ms = recording->since_ms / step_ms * step_ms; time_ms <= recording->until_ms; time_ms += step_ms) {
		struct tm local = {};

		localtime_r(&(time_t){ time_ms / MS_PER_S }, &local);
		if (local.tm_gmtoff != last)
			json_array_append_new(changes, json_pack("[IIs?]", (json_int_t)time_ms, (json_int_t)local.tm_gmtoff * MS_PER_S, local.tm_zone));
		last = local.tm_gmtoff;
	}
	return changes;
}

void report_as_html(const struct recording *recording, FILE *file)
{
	struct heat heat = { json_array(), json_array() };
	json_t *episodes = json_array(), *page;

	for (int cpu = 0, count = recording_cpu_count(recording); cpu < count; cpu++)
		if (recording->cpus.all || recording->cpus.has[cpu])
			json_array_append_new(heat.cpus, json_integer(cpu));
	recording_rows(recording, MOST_CELLS / MAX(json_array_size(heat.cpus), 64), add_column, &heat);
	recording_episodes(recording, MOST_EPISODES, add_episode, episodes);
	page = json_pack("{sIsIsososososisisososo}", "since", (json_int_t)recording->since_ms, "until", (json_int_t)recording->until_ms,
			 "zones", zone_changes(recording), "overview", overview_json(recording),
			 "processor", text_for_json(recording->processor ?: ""), "gaps", gaps_json(recording), "mhzStep", MHZ_STEP,
			 "episodeCount", recording->episode_count, "episodes", episodes, "cpus", heat.cpus, "columns", heat.columns);
	fprintf(file, "%.*s<script type=\"application/json\" id=\"data\">", (int)(strstr(page_html, "</body>") - page_html), page_html);
	json_dump_callback(page, write_in_script, file, JSON_SAFE | JSON_COMPACT | JSON_REAL_PRECISION(15));
	fprintf(file, "</script>\n<script>\n%s</script>\n</body>\n</html>\n", page_script);
	json_decref(page);
}
