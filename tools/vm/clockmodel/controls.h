/* SPDX-License-Identifier: GPL-2.0-only */
/* The control MSRs, for the model and for the guests' programs.  Append only. */
#ifndef CLOCKMODEL_CONTROLS_H
#define CLOCKMODEL_CONTROLS_H

#define FIRST_CONTROL 0xc10c0000

enum {
	CTL_MPERF,
	CTL_APERF,
	CTL_CORE_KHZ,
	CTL_SWEEP_US,
	CTL_RESET_US,
	CTL_RESETS,
	CTL_READS,
	CTL_WRITES,
	CTL_WAKES,
	CTL_IDLE_RESET,
	CTL_SEED,
	CTL_PMU_DEAD,
	CTL_SILICON,
	CTL_HALT_NS,
	CTL_HALT_EVERY_US,
	CTL_SMI_NS,
	CTL_SMI_EVERY_US,
	CTL_STEAL_NS,
	CTL_STEAL_EVERY_US,
	CTL_STEAL_COUNTS,
	CTL_WAKE_NS,
	CTL_READ_CYCLES,
	CTL_READ_JITTER,
	CTL_STUCK,
	CTL_TSC_OFFSET,
	CTL_HALTS,
	CTL_SMIS,
	CTL_STOLEN_NS,
	CTL_RESTORE,
	CTL_WATCH,
	CTL_WATCHED_READS,
	CTL_WATCHED_FAULTS,
	CTL_LIMIT_WRITES,
	CTL_FLAWS,
	CONTROLS
};

/* Where an option sets a control at power-on, it has the same name. */
static const char *const control_names[CONTROLS] = {
	[CTL_MPERF] = "mperf",
	[CTL_APERF] = "aperf",
	[CTL_CORE_KHZ] = "core_khz",
	[CTL_SWEEP_US] = "sweep_us",
	[CTL_RESET_US] = "reset_us",
	[CTL_RESETS] = "resets",
	[CTL_READS] = "reads",
	[CTL_WRITES] = "writes",
	[CTL_WAKES] = "wakes",
	[CTL_IDLE_RESET] = "idle_reset",
	[CTL_SEED] = "seed",
	[CTL_PMU_DEAD] = "pmu_dead",
	[CTL_SILICON] = "silicon",
	[CTL_HALT_NS] = "halt_ns",
	[CTL_HALT_EVERY_US] = "halt_every_us",
	[CTL_SMI_NS] = "smi_ns",
	[CTL_SMI_EVERY_US] = "smi_every_us",
	[CTL_STEAL_NS] = "steal_ns",
	[CTL_STEAL_EVERY_US] = "steal_every_us",
	[CTL_STEAL_COUNTS] = "steal_counts",
	[CTL_WAKE_NS] = "wake_ns",
	[CTL_READ_CYCLES] = "read_cycles",
	[CTL_READ_JITTER] = "read_jitter",
	[CTL_STUCK] = "stuck",
	[CTL_TSC_OFFSET] = "tsc_offset",
	[CTL_HALTS] = "halts",
	[CTL_SMIS] = "smis",
	[CTL_STOLEN_NS] = "stolen_ns",
	[CTL_RESTORE] = "restore",
	[CTL_WATCH] = "watch",
	[CTL_WATCHED_READS] = "watched_reads",
	[CTL_WATCHED_FAULTS] = "watched_faults",
	[CTL_LIMIT_WRITES] = "limit_writes",
	[CTL_FLAWS] = "flaws",
};

#endif
