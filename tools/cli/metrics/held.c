// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "held.h"

#define HOLD_NS (15 * NS_PER_S)

/* Prometheus skips such a comment, and no label can hold one, since labels have no newline. */
#define HEADING "# %s read at "
#define NEXT_HEADING "\n# --"

void held_restore(struct held *held, const char *contents)
{
	const char *start, *end;
	char heading[96];
	int length = snprintf(heading, sizeof(heading), "\n" HEADING, held->option);

	start = held->wanted ? strstr(contents, heading) : NULL;
	if (!start)
		return;
	held->read_ns = strtoull(start + length, NULL, 10);
	end = strstr(++start, NEXT_HEADING);
	held->text = end ? strndup(start, end + 1 - start) : strdup(start);
}

void held_refresh(struct held *held, uint64_t now_ns, int (*print)(FILE *out))
{
	struct memory_file file;
	int error;

	/* A time that is still to come is from an earlier boot, and counts as long ago. */
	if (!held->wanted || (held->text && now_ns - held->read_ns < HOLD_NS))
		return;
	free(held->text);
	held->read_ns = now_ns;
	fprintf(memory_open(&file), HEADING "%" PRIu64 "\n", held->option, now_ns);
	error = print(file.out);
	held->text = memory_close(&file);
	if (error) {
		free(held->text);
		held->text = NULL;
	}
}
