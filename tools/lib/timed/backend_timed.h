/* SPDX-License-Identifier: MIT */
#ifndef CPUCLK_BACKEND_TIMED_H
#define CPUCLK_BACKEND_TIMED_H

#include "backend.h"

extern const struct backend timed_backend;

#endif
