/* SPDX-License-Identifier: MIT */
#ifndef CPUCLK_BACKEND_MODULE_H
#define CPUCLK_BACKEND_MODULE_H

#include "backend.h"

extern const struct backend module_backend;

#endif
