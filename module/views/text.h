/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes the fields of a table. Each field ends in a space, until the row is ended. */
#ifndef CPUCLK_TEXT_H
#define CPUCLK_TEXT_H

#include <linux/compiler.h>
#include <linux/types.h>

struct cpuclk_text {
	char *at, *end;
	size_t dropped;		/* with this much more room, all would have fitted */
};

/* May @size bytes be written at text->at? */
static inline bool cpuclk_text_has_room(struct cpuclk_text *text, size_t size)
{
	if (likely(text->end - text->at > size))
		return true;
	text->at = text->end;
	text->dropped += size + 1;
	return false;
}

__printf(2, 3) void cpuclk_put(struct cpuclk_text *text, const char *format, ...);
void cpuclk_put_bytes(struct cpuclk_text *text, const char *bytes, size_t size);
void cpuclk_put_number(struct cpuclk_text *text, u64 value);
/* "-" for 0. */
void cpuclk_put_known(struct cpuclk_text *text, u64 value);
/* One field, whatever bytes the name holds; "unknown" for an empty one. It must not change. */
void cpuclk_put_name(struct cpuclk_text *text, const char *name);
void cpuclk_end_row(struct cpuclk_text *text);

#endif
