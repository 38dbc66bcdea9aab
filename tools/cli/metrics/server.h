/* SPDX-License-Identifier: GPL-2.0-only */
/* Serves the latest write over HTTP, from a thread of its own. No request reads a counter or delays a write. */
#ifndef CPUCLK_SERVER_H
#define CPUCLK_SERVER_H

#include <stdint.h>

/* Takes "[ADDRESS]:PORT", and ends the program where it cannot listen there. A write is served for @fresh_ns. */
void server_start(const char *address, uint64_t fresh_ns);

/* Takes over the string. */
void server_publish(char *text);

#endif
