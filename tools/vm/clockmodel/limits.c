// SPDX-License-Identifier: GPL-2.0-only
/*
 * The registers that say what limits a clock, and what software has asked for.
 * They only tell: a test sets the clock to match, with core_khz.
 */
#include "core.h"

#define MISC_ENABLE 0x1a0
#define PM_ENABLE 0x770
#define HWP_LAST 0x774

static const struct {
	uint32_t msr;
	bool package;
} limit_msrs[LIMIT_MSRS] = {
	{ 0x19a }, { 0x19c }, { MISC_ENABLE }, { 0x1b1, true }, { 0x64b, true },
	{ 0x64f, true }, { 0x690, true },
	{ PM_ENABLE, true }, { 0x771 }, { 0x772, true }, { HWP_LAST },
	{ 0xc0010015 }, { 0xc0010061 }, { 0xc00102b0 }, { 0xc00102b1 }, { 0xc00102b3 },
};

/* NULL for any other MSR.  All the CPUs are in one package. */
struct limit_msr *limit_msr(struct core *c, uint32_t msr)
{
	for (int i = 0; i < LIMIT_MSRS; i++) {
		if (limit_msrs[i].msr == msr)
			return &(limit_msrs[i].package ? cores : c)->limit_msrs[i];
	}
	return NULL;
}

/* False where neither the guest nor an option has given the MSR a value. */
bool given_msr(struct core *c, uint32_t msr, uint64_t *value)
{
	const struct limit_msr *reg = limit_msr(c, msr);
	char name[32];

	if (reg && reg->written) {
		*value = reg->value;
		return true;
	}
	snprintf(name, sizeof(name), "msr.%#x", msr);
	*value = number(name, c - cores, 0);
	return option(name);
}

static bool has_bit(struct core *c, uint32_t msr, int bit)
{
	uint64_t value;

	return given_msr(c, msr, &value) && value & BIT_ULL(bit);
}

bool msr_faults(struct core *c, uint32_t msr)
{
	char name[32];

	if (msr > PM_ENABLE && msr <= HWP_LAST && (therm & BIT(7)) && !has_bit(c, PM_ENABLE, 0))
		return true;
	snprintf(name, sizeof(name), "msr.%#x", msr);
	return !g_strcmp0(option(name), "fault");
}

/* A processor stops announcing turbo while it is disabled. */
uint32_t thermal_leaf(struct core *c)
{
	return therm & ~(has_bit(c, MISC_ENABLE, 38) ? BIT(1) : 0);
}
