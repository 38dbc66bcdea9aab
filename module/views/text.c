// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kernel.h>
#include <linux/string.h>

#include "compat.h"
#include "rules/row.h"
#include "text.h"

void cpuclk_put(struct cpuclk_text *text, const char *format, ...)
{
	va_list args;
	size_t size;

	va_start(args, format);
	size = vsnprintf(text->at, text->end - text->at, format, args);
	va_end(args);
	if (cpuclk_text_has_room(text, size))
		text->at += size;
}

void cpuclk_put_bytes(struct cpuclk_text *text, const char *bytes, size_t size)
{
	if (cpuclk_text_has_room(text, size))
		text->at = (char *)memcpy(text->at, bytes, size) + size;
}

void cpuclk_put_number(struct cpuclk_text *text, u64 value)
{
	if (cpuclk_text_has_room(text, CPUCLK_NUMBER_ROOM))
		text->at = cpuclk_number_format(text->at, value);
}

void cpuclk_put_known(struct cpuclk_text *text, u64 value)
{
	if (value)
		cpuclk_put_number(text, value);
	else
		cpuclk_put_bytes(text, "- ", 2);
}

static bool needs_escape(u8 byte)
{
	return byte <= ' ' || byte > '~' || byte == '\\';
}

void cpuclk_put_name(struct cpuclk_text *text, const char *name)
{
	/* These two words mean that there is no name. */
	bool escape = !strcmp(name, "unknown") || !strcmp(name, "-");
	size_t size = 3 * escape;
	const char *byte;
	char *at;

	name = *name ? name : "unknown";
	for (byte = name; *byte; byte++)
		size += needs_escape(*byte) ? 4 : 1;
	if (!cpuclk_text_has_room(text, size + 1))
		return;
	for (at = text->at; *name; name++, escape = false) {
		if (escape || needs_escape(*name)) {
			*at++ = '\\';
			*at++ = 'x';
			at = hex_byte_pack(at, *name);
		} else {
			*at++ = *name;
		}
	}
	*at++ = ' ';
	text->at = at;
}

void cpuclk_end_row(struct cpuclk_text *text)
{
	text->at[-1] = '\n';
}
