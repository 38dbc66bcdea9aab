/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The series that only a privileged reader may have. A file or a server shows them to others, so it
 * repeats one reading of them for 15 s: the finer the view of a power limit or of another user's
 * cycles, the more it gives away.
 */
#ifndef CPUCLK_HELD_H
#define CPUCLK_HELD_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* One option's series. */
struct held {
	bool wanted;
	/* Such as "--limits". */
	char option[64];
	/* A comment with the option and @read_ns, then the series. NULL while there are none. */
	char *text;
	/* By CLOCK_MONOTONIC. */
	uint64_t read_ns;
};

/* Takes them over from the @contents of a file that an earlier writer left, if it has them. */
void held_restore(struct held *held, const char *contents);

/* Has @print read them anew if they are due. Where that fails there are none, and they stay due. */
void held_refresh(struct held *held, uint64_t now_ns, int (*print)(FILE *out));

#endif
