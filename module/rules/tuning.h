/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Every number that the ledger's rules rest on. A _DIVISOR of 32 means "1/32 of".
 * "make test-rules" makes each four times as large and a quarter as large, and
 * requires a KUnit case to fail both times. docs/resets.md publishes several.
 */
#ifndef CPUCLK_TUNING_H
#define CPUCLK_TUNING_H

/* What the counters can do */

/* An assumption: no core runs above 10 GHz. */
#define MAX_CORE_KHZ		10000000
/* Two counters and the TSC are read within this time, unless the reading says otherwise. */
#define READ_SLACK_US		4
/* The two counters are read some 200 cycles apart, so shorter counts give no ratio. */
#define MIN_RATIO_NS		500
/* MPERF's rate is timed to 200 ppm, so it is never this much off unless it has changed. */
#define RATE_ERROR_DIVISOR	2048
/* Beyond the TSC by more than this, MPERF has leapt. A rate that was timed badly is 6% low. */
#define LEAP_DIVISOR		16
/* A gain that is this much too low would show in freq_khz, so a stuck counter is looked for. */
#define LAG_DIVISOR		1024
/* So many signs of a wrong rate have it timed again. One can be a write to the TSC. */
#define CPUCLK_MAX_OUTRUNS	3

/* Halts: MPERF stands still while the CPU is busy */

/* Intel's cores halt for some 10 us at each change of clock. A short stretch may hold three... */
#define USUAL_HALT_US		32
/* ...and a long one some thousands a second. */
#define USUAL_HALT_DIVISOR	32
/* Until a counter has fallen, a shortfall must be clearly larger than those to be a reset. */
#define RARE_HALT_US		250
#define RARE_HALT_DIVISOR	16
/* Stolen time and threads that halt come again, and not much longer than their worst so far... */
#define WORST_HALT_PERCENT	200
/* ...if that was recent. */
#define HALT_MEMORY_MS		60000
/* After a fall, further resets are expected for as long as fast sampling lasts. */
#define FALL_MEMORY_MS		4000
/* Longer than the longest sampling interval, 10 s. */
#define MAX_WATCHED_MS		12000

/* Sleep */

/* An assumption: the interrupts that end a sleep run for no longer. */
#define MAX_WAKE_US		1000
/* It is no chance if this many sleeps in a row end in a reset, or this many more do than do not. */
#define WAKE_RESETS_SEEN	8
/* The count stops here, so that at most 9 wakes are guessed wrongly once the resets end. */
#define WAKE_RESETS_MAX		16
/* A CPU runs for about this long between its last reading and a loss of power (on the model). */
#define POWER_DOWN_US		1000

/* Software that zeroes one counter after the other */

/* Two writes in a row are no further apart, even with a halt in between. */
#define ZEROING_DELAY_US	32
/* A slower writer's delay stays below this share of its mean. */
#define ZEROING_DELAY_PERCENT	400
/* Each reset moves that mean by this share, so that changes of clock average out in it... */
#define ZEROING_MEAN_DIVISOR	32
/* ...and counts as a delay of at most this, so that one large change does too. */
#define MAX_ZEROING_DELAY_US	1000
/* In counts of this length, a delay of 8 us is 0.1%, the precision of freq_khz. */
#define ZEROING_SKEW_MS		8

/* A write that is seen */

/* A write is taken to hold a halt only if it lost more time than noise explains... */
#define WRITE_HALT_MIN_US	4
/* ...and less than an SMI takes. */
#define WRITE_HALT_MAX_US	32
/* In a long write, APERF may fall short by this much through an ordinary change of clock. */
#define WRITE_CLOCK_DIVISOR	8
/* Writes whose lengths differ by less are equally long. */
#define WRITE_JITTER_NS		1000
/* So many equally long writes show how long a write takes on this machine. */
#define EVEN_WRITES		8
/* An uneven write halves their count. From this, the length is trusted after one but not two. */
#define EVEN_WRITES_MAX		16

/* A context switch; these are cheap to test, and anything outside them gets a closer look */

/* MPERF is read after the TSC, so it may be ahead by a microsecond or two. */
#define STEP_SLACK_TICKS	4096
/* Few cores run at over four times MPERF's rate. */
#define STEP_MAX_RATIO		4
/* Some ten microseconds, which is more than the slack of two readings. */
#define STEP_MIN_AGE_TICKS	32768

/* Estimates */

/* The mean clock covers this much running time: a few intervals. */
#define CLOCK_HORIZON_MS	256
/* The share of halts follows the load, which changes sooner. */
#define HALTED_HORIZON_MS	64
/* In less running time, one halt of 10 us would be over 0.2% of it. */
#define HALTED_MIN_MS		4
/* A governor leaves a clock unchanged for about this long. */
#define CLOCK_LASTS_US		2000
/* An assumption: a clock that was not read is at most this share of the latest, or was shown. */
#define CLOCK_RISE_PERCENT	200

/* The TSC */

/* CLOCK_MONOTONIC_RAW may move by jiffies, and so lag by this share of a tick. */
#define CLOCK_LAG_PERCENT	150
/* The kernel's rate for the TSC may be a little off. */
#define TSC_ERROR_DIVISOR	32
/* The furthest that the TSC is believed to have been set back, with no clock to show it... */
#define MAX_SETBACK_MS		250
/* ...and only if APERF kept up with MPERF, at no less than this share of the latest clock. */
#define SETBACK_CLOCK_PERCENT	50

/* A guest */

/* The kernel adds up stolen time at its ticks. A span of this share of a tick holds one. */
#define GUEST_REVIEW_PERCENT	200
/* The host's and the counters' measures of stolen time differ by the switches on either side. */
#define STEAL_ERROR_DIVISOR	8
/* An assumption: a guest's own interrupts take less of its idle time. */
#define IDLE_WORK_DIVISOR	16

/* Timing MPERF's rate */

/* The smallest real difference from the TSC's rate that is known is 1,000 ppm. This is 200. */
#define SAME_RATE_DIVISOR	5000
/* Halts slow many pieces of the spin, and a leap speeds up few. This share beats the true pace. */
#define FASTER_PIECES_DIVISOR	4
/* A piece has a stamp at each end, so it may be off by this share of one stamp's width. */
#define PIECE_ERROR_PERCENT	200
/* With a smaller share of steady pieces, the stamps' errors would exceed 200 ppm. */
#define STEADY_PIECES_DIVISOR	8

#endif
