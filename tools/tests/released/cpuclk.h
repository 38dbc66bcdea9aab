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

/* Binds a call at load time: else the first region would include the dynamic linker's work. */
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

void cpuclk_close(struct cpuclk *clk);

/* The cause of an error and its fix, as one line. Do not free it. */
const char *cpuclk_strerror(int error);

#ifdef __cplusplus
}
#endif

#endif
