/* SPDX-License-Identifier: GPL-2.0-only */
/* What every subcommand says of the library's choice. */
#ifndef CPUCLK_METHOD_OPTION_H
#define CPUCLK_METHOD_OPTION_H

#include "lib/system/method.h"

/* For text output: names any method but the module, in one line on stderr. */
void announce_method(const struct method_choice *choice);

/* Ends the program with status 1: "cannot @task", and the one refusal that helps the most. */
_Noreturn void die_without_method(const char *task, const struct method_choice *choice);

#endif
