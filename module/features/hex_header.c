// SPDX-License-Identifier: GPL-2.0-only
#include <linux/types.h>
#include <linux/hex.h>

static __maybe_unused typeof(hex_byte_pack) *feature;
