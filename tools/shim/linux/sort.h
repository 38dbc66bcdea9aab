/* SPDX-License-Identifier: MIT */
#ifndef SHIM_LINUX_SORT_H
#define SHIM_LINUX_SORT_H

#include <stdlib.h>

#define sort(base, count, size, compare, swap)	((void)(swap), qsort(base, count, size, compare))

#endif
