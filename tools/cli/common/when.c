// SPDX-License-Identifier: GPL-2.0-only
/* The forms are those of systemd.time(7). */
#include <ctype.h>
#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "lib/system/clock.h"
#include "text.h"
#include "when.h"

#define MINUTE_MS	(60 * MS_PER_S)
#define HOUR_MS		(60 * MINUTE_MS)
#define DAY_MS		(24 * HOUR_MS)
#define YEAR_MS		(DAY_MS * 1461 / 4)
/* So that any time fits 64 bits as nanoseconds. */
#define MAX_SPAN_MS	(200 * YEAR_MS)
#define MAX_TEXT	64

static const struct {
	const char *names;
	int64_t ms;
} units[] = {
	{ "  s sec secs second seconds ", MS_PER_S }, { " ms msec ", 1 }, { " m min mins minute minutes ", MINUTE_MS },
	{ " h hr hour hours ", HOUR_MS }, { " d day days ", DAY_MS }, { " w week weeks ", 7 * DAY_MS },
	{ " month months ", YEAR_MS / 12 }, { " y year years ", YEAR_MS },
};

static const char *after_blanks(const char *text)
{
	return text + strspn(text, BLANKS);
}

/* Takes digits with a fraction, and none of the other forms that strtod() knows. NAN where there are none. */
static double take_decimal(const char **text)
{
	size_t length = strspn(*text, "0123456789.");
	char *digits = strndupa(*text, length < MAX_TEXT ? length : 0), *end;
	double number = strtod(digits, &end);

	*text += length;
	return end > digits && !*end ? number : NAN;
}

/* Only M, for a month, depends on its case. */
static int64_t take_unit(const char **text)
{
	char word[16] = " ";
	int length = 0;

	if (**text == 'M' && !isalpha((unsigned char)(*text)[1])) {
		++*text;
		return YEAR_MS / 12;
	}
	while (isalpha((unsigned char)**text) && length < 12)
		word[++length] = tolower((unsigned char)*(*text)++);
	word[length + 1] = ' ';
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (strstr(units[i].names, word))
			return units[i].ms;
	return 0;
}

bool scan_span(const char *text, int64_t *span_ms)
{
	double sum = 0;

	do {
		double number, unit_ms;

		text = after_blanks(text);
		number = take_decimal(&text);
		text = after_blanks(text);
		unit_ms = take_unit(&text);
		sum += unit_ms ? number * unit_ms : NAN;
	} while (sum <= MAX_SPAN_MS && *after_blanks(text));
	*span_ms = sum <= MAX_SPAN_MS ? llround(sum) : 0;
	return sum <= MAX_SPAN_MS;
}

/* Takes it if the text begins with this form of strptime(). */
static bool take(const char **text, const char *form, struct tm *time)
{
	struct tm tried = *time;
	const char *end = strptime(after_blanks(*text), form, &tried);

	if (end) {
		*text = end;
		*time = tried;
	}
	return end;
}

static bool take_word(const char **text, const char *word)
{
	bool found = !strncasecmp(after_blanks(*text), word, strlen(word));

	*text = found ? after_blanks(*text) + strlen(word) : *text;
	return found;
}

/* A day and a time of day, of which either may be missing; then perhaps a zone. */
static bool scan_moment(const char *text, int64_t now_ms, int64_t *when_ms)
{
	const char *start = text;
	time_t seconds = now_ms / MS_PER_S;
	struct tm time, zone = {}, typed;
	double fraction = 0;
	bool has_date, has_zone;

	localtime_r(&seconds, &time);
	time = (struct tm){ .tm_year = time.tm_year, .tm_mon = time.tm_mon, .tm_mday = time.tm_mday, .tm_isdst = -1 };
	has_date = take(&text, "%y-%m-%d", &time) || take(&text, "%Y-%m-%d", &time) || take(&text, "%a %Y-%m-%d", &time);
	if (has_date)
		take_word(&text, "t");
	else if (!take_word(&text, "today"))
		time.tm_mday += take_word(&text, "yesterday") ? -1 : take_word(&text, "tomorrow");
	if (take(&text, "%H:%M", &time) && take(&text, ":%S", &time) && *text == '.')
		fraction = take_decimal(&text);
	if (text == start)
		return false;
	has_zone = take_word(&text, "utc") || take_word(&text, "z") || take(&text, "%z", &zone);
	typed = time;
	*when_ms = (has_zone ? timegm(&time) - zone.tm_gmtoff : mktime(&time)) * MS_PER_S + (isnan(fraction) ? 0 : llround(fraction * MS_PER_S));
	return !*after_blanks(text) && !isnan(fraction) && (!has_date || time.tm_mday == typed.tm_mday) && llabs(*when_ms) <= MAX_SPAN_MS;
}

bool scan_when(const char *text, int64_t now_ms, int64_t *when_ms)
{
	const char *ago = strcasestr(text, "ago"), *start = after_blanks(text);
	bool found;

	*when_ms = now_ms;
	if (is_name(text, "now"))
		return true;
	if (*start == '@')
		return scan_span(start + 1, when_ms);
	if (*start == '-' || *start == '+')
		found = scan_span(start + 1, when_ms);
	else if (ago && ago - text < MAX_TEXT && is_name(ago, "ago"))
		found = scan_span(strndupa(text, ago - text), when_ms);
	else
		return scan_moment(text, now_ms, when_ms);
	*when_ms = now_ms + (*start == '+' ? *when_ms : -*when_ms);
	return found;
}

int64_t parse_span(const char *option, const char *text)
{
	int64_t span_ms;

	if (!scan_span(text, &span_ms) || !span_ms)
		errx(EXIT_USAGE, "%s: '%s' is no span of time; give one such as 90min, 12h or 30d", option, printable(text));
	return span_ms;
}

int64_t parse_when(const char *option, const char *text)
{
	int64_t when_ms;

	if (!scan_when(text, clock_ns(CLOCK_REALTIME) / NS_PER_MS, &when_ms))
		errx(EXIT_USAGE, "%s: '%s' is no time; give one such as 03:00, yesterday, -2h or '2026-01-31 03:00'",
		     option, printable(text));
	return when_ms;
}

static char *next_buffer(void)
{
	static char texts[4][MAX_TEXT];
	static unsigned int turn;

	return texts[turn++ % ARRAY_SIZE(texts)];
}

const char *text_of_when(int64_t when_ms)
{
	time_t seconds = when_ms / MS_PER_S;
	char *text = next_buffer();
	struct tm local = {};

	localtime_r(&seconds, &local);
	strftime(text, MAX_TEXT, "%F %T", &local);
	return text;
}

const char *text_of_span(int64_t span_ms)
{
	long long seconds = (span_ms + MS_PER_S / 2) / MS_PER_S;
	char *text = next_buffer();

	if (span_ms < MINUTE_MS)
		sprintf(text, "%.1f s", span_ms / 1e3);
	else if (span_ms < HOUR_MS)
		sprintf(text, "%lld min %lld s", seconds / 60, seconds % 60);
	else if (span_ms < 2 * DAY_MS)
		sprintf(text, "%lld h %lld min", seconds / 3600, seconds / 60 % 60);
	else
		sprintf(text, "%.1f days", (double)span_ms / DAY_MS);
	return text;
}
