/* SPDX-License-Identifier: GPL-2.0-only */
/* What cpuclk info reports, gathered and explained as one JSON object. */
#ifndef CPUCLK_FACTS_H
#define CPUCLK_FACTS_H

#include <jansson.h>

/* cpuclk.1 lists the keys. Every string in it is safe to print. */
json_t *facts_gather(void);

#endif
