/* SPDX-License-Identifier: GPL-2.0-only */
/* Why the module's files are missing, as far as an ordinary user can tell. */
#ifndef CPUCLK_ABSENCE_H
#define CPUCLK_ABSENCE_H

struct absence {
	/* For programs: hidden, no_modules, not_built, secure_boot, signature or not_loaded. */
	const char *kind;
	const char *cause, *fix;
};

const struct absence *absence_diagnose(void);

#endif
