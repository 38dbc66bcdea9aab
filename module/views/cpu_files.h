/* SPDX-License-Identifier: GPL-2.0-only */
/* The files in /sys/kernel/cpuclk/cpuN; docs/ABI/sysfs-kernel-cpuclk describes them. */
#ifndef CPUCLK_CPU_FILES_H
#define CPUCLK_CPU_FILES_H

#include <linux/sysfs.h>

/* For a folder whose name is that of its CPU. */
const struct attribute_group *cpuclk_cpu_files(void);

#endif
