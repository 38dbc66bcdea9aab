/* SPDX-License-Identifier: GPL-2.0-only */
/* libcpuclk: the cycles that a region of the calling thread really takes. See libcpuclk(3). */
#ifndef CPUCLK_H
#define CPUCLK_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For cpuclk_open(): read the hardware's counters with RDPMC, and not the module's events. */
#define CPUCLK_RDPMC		0x1u

/* In cpuclk_result.flags. Later releases may set more. */
#define CPUCLK_ESTIMATED	0x1u	/* the counters were reset, and a part is an estimate */
#define CPUCLK_REF_UNKNOWN	0x2u	/* no reference cycles were counted: ignore those fields */
#define CPUCLK_USER_ONLY	0x4u	/* cycles in the kernel are left out */

/* The size is fixed. Later releases take new fields from "reserved", which is 0 until then. */
struct cpuclk_result {
	uint64_t cycles;		/* core clocks while this thread ran */
	uint64_t ref_cycles;		/* clocks at a fixed rate while this thread ran */
	uint64_t elapsed_ns;		/* wall time, whether it ran or not */
	uint64_t estimated_cycles;	/* the parts of the counts that were not read */
	uint64_t estimated_ref_cycles;
	uint64_t overhead_cycles;	/* what an empty region gives; not subtracted */
	uint64_t overhead_ref_cycles;
	uint64_t overhead_ns;
	uint64_t flags;
	uint64_t reserved[7];
};

/* Belongs to the thread that opened it. */
struct cpuclk;

#ifdef __has_attribute
#if __has_attribute(__noplt__)
#define CPUCLK_BIND_NOW __attribute__((__noplt__))
#endif
#endif
#ifndef CPUCLK_BIND_NOW
#define CPUCLK_BIND_NOW
#endif

/* These return 0, or a negative errno value for cpuclk_strerror(). */
int cpuclk_open(struct cpuclk **clk, unsigned int flags);
CPUCLK_BIND_NOW int cpuclk_begin(struct cpuclk *clk);
CPUCLK_BIND_NOW int cpuclk_end(struct cpuclk *clk, struct cpuclk_result *result);
#undef CPUCLK_BIND_NOW

/*
 * The first call of cpuclk_end() would have the dynamic linker look it up, inside the region.
 * A call through the global offset table is bound when the program is loaded. GCC has an
 * attribute for that, and clang has none.
 */
#if defined(__clang__) && (defined(__cplusplus) || defined(__STDC_VERSION__))
#define CPUCLK_GOT_ENTRY "cpuclk_end@GOTPCREL"
extern inline __attribute__((__gnu_inline__, __always_inline__))
int cpuclk_end(struct cpuclk *clk, struct cpuclk_result *result)
{
	int (*end)(struct cpuclk *clk, struct cpuclk_result *result);

	__asm__("{movq " CPUCLK_GOT_ENTRY "(%%rip), %0|mov %0, [rip + " CPUCLK_GOT_ENTRY "]}" : "=r"(end));
	return end(clk, result);
}
#undef CPUCLK_GOT_ENTRY
#endif

void cpuclk_close(struct cpuclk *clk);

/* The cause of an error and its fix, as one line. Do not free it. */
const char *cpuclk_strerror(int error);

#ifdef __cplusplus
}
#endif

#endif
