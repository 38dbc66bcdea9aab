/* SPDX-License-Identifier: MIT */
/* Where the module's files are, and what to say when one of them cannot be used. */
#ifndef CPUCLK_MODULE_FILES_H
#define CPUCLK_MODULE_FILES_H

#include "system/method.h"

#define SYS_DIR "/sys/kernel/cpuclk/"
#define PROC_DIR "/proc/cpuclk/"
#define PARAMETER_DIR "/sys/module/cpuclk/parameters/"

/* For a file that could not be read, by errno. Returns -ENODEV where the module is missing. */
int refuse_unreadable(struct refusal *refusal, const char *path);

/* For a file that was not understood; @fault reads like "has no rows". Returns -EBADMSG. */
int refuse_malformed(struct refusal *refusal, const char *path, const char *fault);

#endif
