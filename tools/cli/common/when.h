/* SPDX-License-Identifier: GPL-2.0-only */
/* Times of day and long spans of time, as journalctl takes them. All are in milliseconds. */
#ifndef CPUCLK_WHEN_H
#define CPUCLK_WHEN_H

#include <stdbool.h>
#include <stdint.h>

#define MS_PER_S	1000LL
#define NS_PER_MS	1000000LL

/* Pure, but for the time zone. "30d", "1h 30min", or a bare number of seconds. */
bool scan_span(const char *text, int64_t *span_ms);
/* "yesterday", "03:00", "2026-01-31 03:00:15", "-2h", "2h ago" or "@1769828400". Times are since 1970. */
bool scan_when(const char *text, int64_t now_ms, int64_t *when_ms);

/* These end the program with status 2 where the text is none. */
int64_t parse_span(const char *option, const char *text);
int64_t parse_when(const char *option, const char *text);

/* For people: "2026-01-31 03:12:04", and "2.5 s" or "3 h 10 min". Four results are valid at a time. */
const char *text_of_when(int64_t when_ms);
const char *text_of_span(int64_t span_ms);

#endif
