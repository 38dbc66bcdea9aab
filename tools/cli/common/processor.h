/* SPDX-License-Identifier: GPL-2.0-only */
/* What the processor says of itself to anyone, and a way onto one of its CPUs. */
#ifndef CPUCLK_PROCESSOR_H
#define CPUCLK_PROCESSOR_H

#include <pthread.h>

#include "rules/limits.h"

struct processor {
	struct cpuclk_identity identity;
	unsigned int stepping;
	bool has_aperf;
	/* From leaf 0x16, as the calling CPU answers; 0 without it. */
	unsigned int base_mhz, top_mhz;
	char name[49];
};

void processor_read(struct processor *processor);

/* pthread_create() for a thread that runs only on @cpu. EINVAL means that it may not. */
int thread_start_on(int cpu, pthread_t *thread, void *(*function)(void *), void *argument);

#endif
