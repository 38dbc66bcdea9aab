/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes a string of a file in this folder, which build.mk must name too. */
#ifndef CPUCLK_EMBED_H
#define CPUCLK_EMBED_H

#define EMBED(name, file) \
	__asm__(".pushsection .rodata\n.globl " #name "\n" #name ": .incbin \"tools/cli/record/" file "\"\n.byte 0\n.popsection"); \
	extern const char name[] __attribute__((visibility("hidden")))

#endif
