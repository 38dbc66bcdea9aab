/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps a terminal's escapes out of a message. cpuclk-verify shares it, and so it needs only libc. */
#ifndef CPUCLK_ESCAPE_H
#define CPUCLK_ESCAPE_H

/* A new string of printable ASCII: every other byte, and the backslash, becomes \xNN. */
char *text_for_terminal(const char *bytes);

#endif
