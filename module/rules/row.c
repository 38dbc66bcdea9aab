// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Formatting is most of what a read of /proc/cpuclk/stat costs, and seq_printf()
 * takes ten times as long as this. Use the kernel's formatting everywhere else.
 */
#include <linux/bitops.h>
#include <linux/string.h>

#include "row.h"

#define TEN_TO_THE_8	100000000ULL
#define ASCII_ZEROS	0x3030303030303030ULL

static const char states[][16] = CPUCLK_STATE_NAMES;

const char *cpuclk_state_name(enum cpuclk_state state)
{
	return states[state];
}

/*
 * The 8 digits of @value, one to a byte, the first one lowest. Each step halves
 * all the groups of digits at once: a group becomes its quotient, with its
 * remainder above it. The multipliers divide by 100 and by 10, exactly in range.
 */
static inline u64 digits_of(u32 value)
{
	u64 groups = value, quotients = value / 10000;

	groups = (groups << 32) - quotients * ((10000ULL << 32) - 1);
	quotients = (groups * 10486 >> 20) & 0x0000007f0000007fULL;
	groups = (groups << 16) - quotients * ((100 << 16) - 1);
	quotients = (groups * 103 >> 10) & 0x000f000f000f000fULL;
	return (groups << 8) - quotients * ((10 << 8) - 1);
}

static inline char *put_8_digits(char *text, u32 value)
{
	u64 ascii = digits_of(value) + ASCII_ZEROS;

	__builtin_memcpy(text, &ascii, 8);
	return text + 8;
}

/* The first digits of a number: @value is not 0, and its leading zeros go. */
static inline char *put_head(char *text, u32 value)
{
	u64 digits = digits_of(value), zero_bits = __ffs(digits) & ~7UL;
	u64 ascii = (digits + ASCII_ZEROS) >> zero_bits;

	__builtin_memcpy(text, &ascii, 8);
	return text + 8 - zero_bits / 8;
}

static char *put_large(char *text, u64 value)
{
	u64 head = value / TEN_TO_THE_8;

	if (unlikely(head >= TEN_TO_THE_8))
		text = put_8_digits(put_head(text, head / TEN_TO_THE_8), head % TEN_TO_THE_8);
	else if (head)
		text = put_head(text, head);
	else
		return put_head(text, value);
	return put_8_digits(text, value % TEN_TO_THE_8);
}

static inline char *put_number(char *text, u64 value)
{
	if (value < 10)
		*text++ = '0' + value;
	else
		text = put_large(text, value);
	*text = ' ';
	return text + 1;
}

char *cpuclk_number_format(char *text, u64 value)
{
	return put_number(text, value);
}

/* For a constant index the compiler knows the length. */
static size_t state_length(enum cpuclk_state state)
{
	if (state == CPUCLK_IDLE)
		return __builtin_strlen(states[CPUCLK_IDLE]);
	if (state == CPUCLK_RUNNING)
		return __builtin_strlen(states[CPUCLK_RUNNING]);
	return strlen(states[state]);
}

/* Unrolled, these two loops take the table's contents as constants. */
char *cpuclk_header_format(char *text)
{
	size_t i;

	text = (char *)__builtin_memcpy(text, "cpu state ", 10) + 10;
#pragma GCC unroll 32
	for (i = 0; i < CPUCLK_FIELDS; i++) {
		__builtin_memcpy(text, cpuclk_fields[i].name, sizeof(cpuclk_fields[i].name));
		text += __builtin_strlen(cpuclk_fields[i].name);
		*text++ = ' ';
	}
	text[-1] = '\n';
	return text;
}

char *cpuclk_row_format(char *text, unsigned int cpu, const struct cpuclk_row *row)
{
	u64 value;
	size_t i;

	text = put_number(text, cpu);
	__builtin_memcpy(text, states[row->state], sizeof(*states));
	text += state_length(row->state);
	*text++ = ' ';
#pragma GCC unroll 32
	for (i = 0; i < CPUCLK_FIELDS; i++) {
		if (likely(cpuclk_field_get(&cpuclk_fields[i], row, &value)))
			text = put_number(text, value);
		else
			text = (char *)__builtin_memcpy(text, "- ", 2) + 2;
	}
	text[-1] = '\n';
	return text;
}
