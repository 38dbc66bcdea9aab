// SPDX-License-Identifier: GPL-2.0-only
#include <cpuid.h>
#include <string.h>

#include "lib/system/scan.h"
#include "processor.h"

#define STACK_BYTES (256 * 1024)

struct leaf {
	unsigned int eax, ebx, ecx, edx;
};

/* Zeroes for a leaf that the processor lacks. */
static struct leaf leaf(unsigned int number)
{
	struct leaf leaf = {};

	__get_cpuid_count(number, 0, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
	return leaf;
}

void processor_read(struct processor *processor)
{
	struct leaf first = leaf(0), features = leaf(1), power = leaf(6), clocks = leaf(0x16);
	struct leaf name[] = { leaf(0x80000002), leaf(0x80000003), leaf(0x80000004) };
	unsigned int vendor[] = { first.ebx, first.edx, first.ecx };

	*processor = (struct processor){
		.identity = {
			.family = (features.eax >> 8 & 0xf) + (features.eax >> 20 & 0xff),
			.model = (features.eax >> 4 & 0xf) | (features.eax >> 12 & 0xf0),
			.guest = features.ecx >> 31,
			.leaf1_edx = features.edx,
			.leaf6_eax = power.eax,
			.ext7_edx = leaf(0x80000007).edx,
			.ext8_ebx = leaf(0x80000008).ebx,
		},
		.stepping = features.eax & 0xf,
		.has_aperf = power.ecx & 1,
		.base_mhz = clocks.eax & 0xffff,
		.top_mhz = clocks.ebx & 0xffff,
	};
	memcpy(processor->name, name, sizeof(name));
	if (!memcmp(vendor, "GenuineIntel", 12))
		processor->identity.vendor = CPUCLK_INTEL;
	else if (!memcmp(vendor, "AuthenticAMD", 12) || !memcmp(vendor, "HygonGenuine", 12))
		processor->identity.vendor = CPUCLK_AMD;
}

int thread_start_on(int cpu, pthread_t *thread, void *(*function)(void *), void *argument)
{
	cpu_set_t mask[MAX_CPUS / CPU_SETSIZE] = {};
	pthread_attr_t attributes;
	int error;

	CPU_SET_S(cpu, sizeof(mask), mask);
	pthread_attr_init(&attributes);
	error = pthread_attr_setstacksize(&attributes, STACK_BYTES) ?:
		pthread_attr_setaffinity_np(&attributes, sizeof(mask), mask) ?:
		pthread_create(thread, &attributes, function, argument);
	pthread_attr_destroy(&attributes);
	return error;
}
