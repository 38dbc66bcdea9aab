/* SPDX-License-Identifier: MIT */
#ifndef SHIM_LINUX_JIFFIES_H
#define SHIM_LINUX_JIFFIES_H

/* Debian's kernels tick 250 times a second. */
#define TICK_NSEC	4000000L

#endif
