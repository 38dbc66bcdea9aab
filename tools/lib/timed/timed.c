// SPDX-License-Identifier: MIT
/*
 * An instruction that needs the result of the one before cannot start until that is done, so a
 * chain of them takes a known number of cycles on any core, however wide. Whatever disturbs a
 * chain can only make it slower. Therefore each round keeps the fastest of several short windows.
 */
#include <errno.h>
#include <stdlib.h>

#include "cpuclk.h"
#include "system/statistics.h"
#include "timed.h"

/* A window lasts about 32,000 cycles: 10 us at 3 GHz, which few interrupts hit. */
#define UNROLL		64
#define ADD_LOOPS	512
#define MULTIPLY_LOOPS	170
#define CALLS		256
#define WINDOWS		8
#define GLANCE_WINDOWS	3
#define MIN_ROUNDS	5

/* A 32-bit multiplication takes 3 cycles on most cores, 4 on Bulldozer and 10 on Prescott. */
#define MIN_MULTIPLY_CYCLES	3
#define MAX_MULTIPLY_CYCLES	10
/* A call and its return take a core about 5 cycles. An emulator must look the address up. */
#define MAX_CALL_CYCLES		16
#define AGREEMENT		0.02
/*
 * A sibling thread that never rests holds up an instruction of either chain about as long. If that
 * leaves the additions this much slower, it has cost the multiplications under 3%.
 */
#define BESIDE_SIBLING		0.05
/* Interruptions are measured for as long as Linux's usual tick. */
#define TICK_NS			4000000
/* The smallest step of a real clock, 25 MHz in 5 GHz. */
#define RISE			1.005

/*
 * Adding two registers takes one cycle on every x86-64 core. Both change at each step, since
 * Golden Cove and later cores add small constants while they rename, in no time at all.
 */
static uint64_t time_additions(uint64_t loops)
{
	uint64_t start = cpuclk_tsc(), a = start, b = ~start / 3;

	__asm__ __volatile__(".p2align 6\n1: .rept %c3\n add %1, %0\n add %0, %1\n .endr\n"
			     "dec %2\n jnz 1b"
			     : "+r"(a), "+r"(b), "+r"(loops) : "i"(UNROLL / 2) : "cc");
	return cpuclk_tsc() - start;
}

/* This uses another unit of the core, and leaves most of its cycles free for a sibling thread. */
static uint64_t time_multiplications(uint64_t loops)
{
	uint64_t start = cpuclk_tsc();
	uint32_t a = start | 1, b = a + 2;

	__asm__ __volatile__(".p2align 6\n1: .rept %c3\n imul %1, %0\n imul %0, %1\n .endr\n"
			     "dec %2\n jnz 1b"
			     : "+r"(a), "+r"(b), "+r"(loops) : "i"(UNROLL / 2) : "cc");
	return cpuclk_tsc() - start;
}

/* The stack pointer steps over the red zone, where the compiler may keep variables. */
static uint64_t time_calls(uint64_t calls)
{
	uint64_t start = cpuclk_tsc();

	__asm__ __volatile__("lea -128(%%rsp), %%rsp\n jmp 2f\n .p2align 6\n1: ret\n .p2align 4\n"
			     "2: call 1b\n dec %0\n jnz 2b\n lea 128(%%rsp), %%rsp"
			     : "+r"(calls) : : "cc");
	return cpuclk_tsc() - start;
}

static void keep_least(uint64_t *least, uint64_t ticks)
{
	if (ticks < *least)
		*least = ticks;
}

/* The chains take turns, so that both meet the same clock. */
static struct timed_round run_round(int windows)
{
	uint64_t bare = UINT64_MAX, add = bare, multiply = bare, call = bare;

	for (int i = 0; i < windows; i++) {
		uint64_t start = cpuclk_tsc();

		keep_least(&bare, cpuclk_tsc() - start);
		keep_least(&add, time_additions(ADD_LOOPS));
		keep_least(&multiply, time_multiplications(MULTIPLY_LOOPS));
		keep_least(&call, time_calls(CALLS));
	}
	return (struct timed_round){
		.add = ((double)add - bare) / (ADD_LOOPS * UNROLL),
		.multiply = ((double)multiply - bare) / (MULTIPLY_LOOPS * UNROLL),
		.call = ((double)call - bare) / CALLS,
	};
}

void timed_ramp_up(uint64_t limit_ns)
{
	uint64_t start = tsc_raw_clock_ns(), rose = start, now;
	float best = run_round(WINDOWS).multiply;

	while (now = tsc_raw_clock_ns(), now - start < limit_ns && now - rose < limit_ns / 2) {
		float ticks = run_round(WINDOWS).multiply;

		if (ticks * RISE < best) {
			best = ticks;
			rose = now;
		}
	}
}

static double percentile(double *values, int count, int percent)
{
	sort_ascending(values, count);
	return values[((count - 1) * percent + 50) / 100];
}

/* The clock moves, so each few windows are held against the fastest of them. */
double timed_interruptions(double tsc_hz)
{
	uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID), start = cpuclk_tsc(), now = start, needed = 0;

	while (now - start < TICK_NS * tsc_hz / 1e9) {
		uint64_t least = UINT64_MAX;

		for (int i = 0; i < WINDOWS; i++) {
			uint64_t before = now;

			time_multiplications(MULTIPLY_LOOPS);
			now = cpuclk_tsc();
			keep_least(&least, now - before);
		}
		needed += WINDOWS * least;
	}
	return 1 - needed / tsc_hz * 1e9 / (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
}

static int no_figure(struct timed_clock *clock, int error, const char *fault)
{
	clock->fault = fault;
	return error;
}

/* The clock of a round whose chains agree, with the additions up to @slack slower; else 0. */
static double agreed_hz(struct timed_round round, int cycles, double slack, double tsc_hz)
{
	double other = round.multiply / cycles;

	if (other > 0 && other <= round.add * (1 + AGREEMENT) && round.add <= other * (1 + slack))
		return tsc_hz / (round.add < other ? round.add : other);
	return 0;
}

double timed_glance(int multiply_cycles, double tsc_hz)
{
	return agreed_hz(run_round(GLANCE_WINDOWS), multiply_cycles, BESIDE_SIBLING, tsc_hz);
}

/* Sets those clocks. Returns their number, or 0 where it is so small that they may agree by chance. */
static int keep_agreeing(const struct timed_round *rounds, int count, int cycles, double slack,
			 double tsc_hz, double *hz)
{
	int kept = 0;

	for (const struct timed_round *r = rounds; r < rounds + count; r++) {
		hz[kept] = agreed_hz(*r, cycles, slack, tsc_hz);
		kept += hz[kept] > 0;
	}
	return kept >= 3 && kept >= count / 10 ? kept : 0;
}

/* Sets each round's time for a call or a multiplication, in additions. Returns how many have one. */
static int in_additions(const struct timed_round *rounds, int count, bool call, double *ratios)
{
	int timed = 0;

	for (const struct timed_round *r = rounds; r < rounds + count; r++)
		if (r->add > 0 && r->multiply > 0)
			ratios[timed++] = (call ? r->call : r->multiply) / r->add;
	return timed;
}

/* One array serves three purposes, since the caller's stack may be as small as 16 KB. */
int timed_judge(const struct timed_round *rounds, int count, double tsc_hz,
		struct timed_clock *clock)
{
	double hz[TIMED_ROUNDS], ratio;
	int timed = in_additions(rounds, count, false, hz), cycles;

	*clock = (struct timed_clock){ .tsc_hz = tsc_hz, .rounds = count };
	if (!tsc_hz || !timed)
		return no_figure(clock, -EOPNOTSUPP, "the kernel's clock or the TSC is too coarse");

	/* A busy sibling thread delays additions most, and so lowers the ratio. */
	ratio = percentile(hz, timed, 75);
	if (ratio < 1.5 || ratio > MAX_MULTIPLY_CYCLES + 0.5 ||
	    percentile(hz, in_additions(rounds, count, true, hz), 10) > MAX_CALL_CYCLES)
		return no_figure(clock, -EOPNOTSUPP, "the instructions are emulated");
	cycles = ratio < MIN_MULTIPLY_CYCLES ? MIN_MULTIPLY_CYCLES : ratio + 0.5;

	clock->agreed = keep_agreeing(rounds, count, cycles, AGREEMENT, tsc_hz, hz) ?:
			keep_agreeing(rounds, count, cycles, BESIDE_SIBLING, tsc_hz, hz);
	if (!clock->agreed)
		return no_figure(clock, -EAGAIN, "the two chains of instructions disagree");
	clock->multiply_cycles = cycles;
	clock->hz = percentile(hz, clock->agreed, 50);
	clock->spread = (percentile(hz, clock->agreed, 90) - percentile(hz, clock->agreed, 10)) /
			clock->hz;
	return 0;
}

/* The TSC is timed here too, since on an old processor its rate follows the clock. */
void timed_begin(struct timed_loop *loop)
{
	loop->rounds = loop->count = 0;
	loop->stride = 1;
	loop->first = tsc_stamp();
}

void timed_run(struct timed_loop *loop, uint64_t end_ns)
{
	do {
		struct timed_round round = run_round(WINDOWS);

		if (loop->rounds++ % loop->stride)
			continue;
		if (loop->count == TIMED_ROUNDS) {
			for (loop->count = 0; loop->count < TIMED_ROUNDS / 2; loop->count++)
				loop->kept[loop->count] = loop->kept[2 * loop->count];
			loop->stride *= 2;
		}
		loop->kept[loop->count++] = round;
	} while (tsc_raw_clock_ns() < end_ns);
}

int timed_end(struct timed_loop *loop, struct timed_clock *clock)
{
	struct tsc_stamp last;

	while (loop->rounds < MIN_ROUNDS)
		timed_run(loop, 0);
	last = tsc_stamp();
	return timed_judge(loop->kept, loop->count, tsc_hz_between(&loop->first, &last), clock);
}

int timed_measure(uint64_t budget_ns, struct timed_clock *clock)
{
	struct timed_loop *loop = malloc(sizeof(*loop));
	int error;

	*clock = (struct timed_clock){ 0 };
	if (!loop)
		return no_figure(clock, -ENOMEM, "there is no memory");
	timed_begin(loop);
	timed_run(loop, loop->first.ns + budget_ns);
	error = timed_end(loop, clock);
	free(loop);
	return error;
}
