// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "escape.h"

char *text_for_terminal(const char *bytes)
{
	char *text = malloc(4 * strlen(bytes) + 1), *end = text;

	if (!text)
		err(EXIT_FAILURE, NULL);
	for (const unsigned char *byte = (const unsigned char *)bytes; *byte; byte++) {
		if (*byte < ' ' || *byte > '~' || *byte == '\\')
			end += sprintf(end, "\\x%02x", *byte);
		else
			*end++ = *byte;
	}
	*end = '\0';
	return text;
}
