/* SPDX-License-Identifier: GPL-2.0-only */
/* Ends the program where a file of the module cannot be used, and names the fix. */
#ifndef CPUCLK_MACHINE_H
#define CPUCLK_MACHINE_H

#include "lib/clock.h"
#include "lib/module_files.h"

/* For a file that could not be read, by errno, or not be understood. */
_Noreturn void machine_unreadable(const char *path);
_Noreturn void machine_malformed(const char *path, const char *fault);

#endif
