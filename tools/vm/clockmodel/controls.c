// SPDX-License-Identifier: GPL-2.0-only
/* What the control MSRs hold at power-on, and what a write to each does. */
#include "core.h"

/* The everyday habits of a real processor.  ../README.md says where the figures come from. */
static const uint64_t silicon[CONTROLS] = {
	[CTL_HALT_NS] = 8500, [CTL_HALT_EVERY_US] = 2000,
	[CTL_SMI_NS] = 150000, [CTL_SMI_EVERY_US] = 500000,
	[CTL_WAKE_NS] = 133000,
	[CTL_READ_CYCLES] = 100, [CTL_READ_JITTER] = 150,
};

static bool is_habit(uint32_t control)
{
	return control >= CTL_HALT_NS && control <= CTL_TSC_OFFSET;
}

static void restore_habits(struct core *c)
{
	c->control[CTL_SILICON] = number("silicon", c - cores, 0);
	for (int i = CTL_HALT_NS; is_habit(i); i++)
		c->control[i] = number(control_names[i], c - cores,
				       c->control[CTL_SILICON] ? silicon[i] : 0);
	schedule_stalls(c);
}

void set_up_core(struct core *c)
{
	unsigned int cpu = c - cores;

	c->halted = true;
	c->more_counters = number("core_type", cpu, 0) == 0x40;
	c->random = number("seed", 0, 1) + cpu;
	c->base[MPERF] = c->base[APERF] = -number("start", cpu, 0);
	c->control[CTL_CORE_KHZ] = number("core_khz", cpu, tsc_khz);
	c->control[CTL_SWEEP_US] = number("sweep_us", cpu, 0);
	c->control[CTL_RESET_US] = number("reset_us", cpu, 0);
	c->control[CTL_IDLE_RESET] = number("idle_reset", cpu, 0);
	restart_clock(c);
	seed_stalls(c, number("seed", 0, 1));
	restore_habits(c);
}

/* False for a control that cannot be written. */
bool write_control(struct core *c, uint32_t control, uint64_t value)
{
	switch (control) {
	case CTL_RESETS:
		zero_counters(c);
		return true;
	case CTL_RESTORE:
		restore_habits(c);
		memset(c->limit_msrs, 0, sizeof(c->limit_msrs));
		c->control[CTL_WATCHED_FAULTS] = c->control[CTL_FLAWS] = 0;
		return true;
	case CTL_WATCH:
		c->control[CTL_WATCHED_READS] = 0;
		break;
	case CTL_CORE_KHZ ... CTL_RESET_US:
		c->control[control] = value;
		restart_clock(c);
		return true;
	case CTL_SEED:
		c->random = value;
		seed_stalls(c, value);
		break;
	case CTL_SILICON:
		for (int i = 0; i < CONTROLS; i++) {
			if (silicon[i])
				c->control[i] = value ? silicon[i] : 0;
		}
		break;
	case CTL_IDLE_RESET:
	case CTL_PMU_DEAD:
	case CTL_WATCHED_FAULTS:
	case CTL_FLAWS:
	case CTL_HALT_NS ... CTL_TSC_OFFSET:
		break;
	default:
		return false;
	}
	c->control[control] = value;
	if (control == CTL_SEED || (control >= CTL_SILICON && control <= CTL_STEAL_EVERY_US))
		schedule_stalls(c);
	return true;
}
