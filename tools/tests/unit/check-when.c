// SPDX-License-Identifier: GPL-2.0-only
/* Times as people type them, at 14:30 on 2026-03-29 in Berlin, where summer time began that night. */
#include <time.h>

#include "check.h"
#include "common/when.h"

#define HOUR	3600000LL
#define MIDNIGHT 1774738800000LL
#define NOW	(MIDNIGHT + 27 * HOUR / 2)
#define NONE	INT64_MIN

static const struct {
	const char *text;
	int64_t ms;
} cases[] = {
	{ "now", NOW }, { " Today\n", MIDNIGHT }, { "YESTERDAY", MIDNIGHT - 24 * HOUR }, { "tomorrow", MIDNIGHT + 23 * HOUR },
	{ "03:00", MIDNIGHT + 2 * HOUR }, { "1:30", MIDNIGHT + 3 * HOUR / 2 }, { "23:00:01.25", MIDNIGHT + 22 * HOUR + 1250 },
	{ "yesterday 22:00", MIDNIGHT - 2 * HOUR }, { "2026-03-28", MIDNIGHT - 24 * HOUR }, { "26-03-29 01:00", MIDNIGHT + HOUR },
	{ "Sun 2026-03-29 01:00:00", MIDNIGHT + HOUR }, { "2026-03-29T01:00:00Z", MIDNIGHT + 2 * HOUR },
	{ "2026-03-29 01:00 utc", MIDNIGHT + 2 * HOUR }, { "2026-03-29T01:00:00.500-01:30", MIDNIGHT + 7 * HOUR / 2 + 500 },
	{ "-2h", NOW - 2 * HOUR }, { "- 1 Hour 30min ", NOW - 3 * HOUR / 2 }, { "+1.5h", NOW + 3 * HOUR / 2 }, { "-90", NOW - 90000 },
	{ "2 days ago", NOW - 48 * HOUR }, { "-1m", NOW - 60000 }, { "-1M", NOW - 1461 * HOUR / 2 }, { "@1774738800.5", MIDNIGHT + 500 },
	{ "", NONE }, { "-", NONE }, { "ago", NONE }, { "2h", NONE }, { "25:00", NONE }, { "2026-02-30", NONE }, { "03:00 x", NONE },
	{ "-1e3", NONE }, { "-1.2.3s", NONE }, { "-2 fortnights", NONE }, { "-999y", NONE }, { "9999-01-01", NONE }, { "utc", NONE },
};

int main(void)
{
	static const char *const parts[] = { "-", "1", "9999999999", ":", " ", "h", "ago", "T", ".", "@", "today", "2026-03-29", "\xff" };
	int64_t ms, typed_ms;

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	tzset();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		story = cases[i].text;
		ms = scan_when(story, NOW, &ms) ? ms : NONE;
		CHECK(ms == cases[i].ms);
	}
	seed_cases();
	for (int trial = 0; trial < 20000; trial++) {
		static char text[128];
		char *end = text;

		for (int left = 1 + below(8); left--;)
			end = stpcpy(end, PICK(parts));
		story = text;
		CHECK(!scan_when(text, NOW, &ms) || llabs(ms) < INT64_MAX / NS_PER_MS * 2);
		typed_ms = NOW + 1000 * below(10000000);
		story = text_of_when(typed_ms);
		CHECK(scan_when(story, NOW, &ms) && ms == typed_ms);
	}
	return 0;
}
