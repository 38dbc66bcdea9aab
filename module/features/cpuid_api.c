// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kernel.h>
#include <asm/processor.h>
#include <asm/cpuid/api.h>
