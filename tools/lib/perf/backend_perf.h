/* SPDX-License-Identifier: MIT */
#ifndef CPUCLK_BACKEND_PERF_H
#define CPUCLK_BACKEND_PERF_H

#include "backend.h"

extern const struct backend perf_backend;

#endif
