// SPDX-License-Identifier: GPL-2.0-only
/* What the ledger takes for a reset, and what it does not. */
#include "cpu.h"

static void work_and_sleep_are_exact(struct kunit *test)
{
	struct cpu *cpu = new_cpu(test, OLD);

	work(cpu, 30 * MS);
	rest(cpu, 70 * MS);
	KUNIT_EXPECT_EQ(test, sample(cpu), 0);
	KUNIT_EXPECT_EQ(test, cpu->ledger.total.aperf, 90000000);
	KUNIT_EXPECT_EQ(test, cpu->ledger.total.mperf, 60000000);
	KUNIT_EXPECT_EQ(test, cpu->ledger.tsc, 200000000);
	expect_estimated(test, cpu, 0, 0);
}

/* As on an isolated CPU, which nobody reads. */
static void ten_years_in_one_stretch_do_not_overflow(struct kunit *test)
{
	const u64 ten_years = 3650ULL * 86400 * SECONDS;
	struct cpu *cpu = new_cpu(test, 0);

	cpu->mhz = 6000;
	work(cpu, ten_years);
	KUNIT_EXPECT_EQ(test, sample(cpu), 0);
	KUNIT_EXPECT_EQ(test, cpu->ledger.total.aperf, 1892160000000000000);
	work(cpu, ten_years);
	zero(cpu);
	KUNIT_EXPECT_EQ(test, sample(cpu), CPUCLK_BOTH);
	expect_true_totals(test, cpu);
}

static void leap_of_one_counter_leaves_the_other_exact(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	work(cpu, 10 * MS);
	cpu->reading.raw.aperf += OLD;
	KUNIT_EXPECT_FALSE(test, advance(cpu));
	KUNIT_EXPECT_EQ(test, sample(cpu), CPUCLK_APERF);
	expect_estimated(test, cpu, 30000000, 0);
	work(cpu, 10 * MS);
	cpu->reading.raw.mperf += OLD;
	KUNIT_EXPECT_FALSE(test, advance(cpu));
	KUNIT_EXPECT_EQ(test, sample(cpu), CPUCLK_MPERF);
	expect_estimated(test, cpu, 30000000, 20000000);
	expect_true_totals(test, cpu);
}

/* The differences modulo 2^64 look quite possible here, and MPERF's is 21 ms too large. */
static void overflow_restarts_both(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, -66000000ULL);

	work(cpu, 12 * MS);
	KUNIT_ASSERT_EQ(test, cpu->reading.raw.aperf, 0);
	zero(cpu);
	work(cpu, 5 * MS);
	rest(cpu, 80 * MS);
	KUNIT_EXPECT_EQ(test, sample(cpu), CPUCLK_BOTH);
	expect_true_totals(test, cpu);
}

static void fall_of_aperf_alone_leaves_mperf_exact(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, 0);

	work(cpu, MS);
	rest(cpu, 90 * MS);
	cpu->reading.raw.aperf = 0;
	KUNIT_EXPECT_EQ(test, sample(cpu), CPUCLK_APERF);
	expect_estimated(test, cpu, 3000000, 0);
	expect_true_totals(test, cpu);
}

/* MPERF passes its old value of 10 us, but APERF, at a lower clock now, does not. */
static void fall_of_mperf_alone_leaves_aperf_exact(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	work(cpu, MS);
	cpu->reading.raw.mperf = 0;
	KUNIT_EXPECT_EQ(test, sample(cpu), CPUCLK_MPERF);
	expect_estimated(test, cpu, 0, 2000000);
}

static void leap_is_judged_from_the_last_reading_of_any_kind(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	work(cpu, 90 * MS);
	advance(cpu);
	work(cpu, MS);
	cpu->reading.raw.mperf += 50 * MS * TICKS_PER_US;
	KUNIT_EXPECT_EQ(test, sample(cpu), CPUCLK_MPERF);
}

static void fall_of_aperf_beside_a_small_mperf_is_a_restart(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	write_zero(cpu);
	work(cpu, 10);
	sample(cpu);
	zero(cpu);
	cpu->mhz = 1000;
	work(cpu, 12);
	KUNIT_EXPECT_EQ(test, sample(cpu), CPUCLK_BOTH);
	expect_near(test, cpu->ledger.total.mperf, cpu->truth.mperf);
}

static void reset_that_passes_the_old_value_is_found(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, 0);

	work(cpu, 5 * MS);
	zero(cpu);
	work(cpu, 50 * MS);
	KUNIT_EXPECT_FALSE(test, advance(cpu));
	KUNIT_EXPECT_EQ(test, sample(cpu), CPUCLK_BOTH);
	expect_true_totals(test, cpu);
	/* The gap of 5 ms, and the 10 ms that are booked twice if it was a halt after all. */
	expect_estimated(test, cpu, 45000000, 30000000);
}

static void halting_while_busy_is_no_reset(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	work(cpu, MS);
	stall(cpu, 99 * MS);
	KUNIT_EXPECT_EQ(test, sample(cpu), 0);
}

/* As under a virtual CPU that is allowed to halt. */
static void halting_for_hours_on_an_isolated_cpu_is_no_reset(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, 3 * SECONDS * TICKS_PER_US);

	work(cpu, 3600 * SECONDS);
	stall(cpu, 3600 * SECONDS);
	KUNIT_EXPECT_EQ(test, sample(cpu), 0);
	expect_true_totals(test, cpu);
}

static void sleep_that_the_kernel_cannot_see_is_no_reset(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, 0);

	cpu->hint.idle_unseen = true;
	work(cpu, MS);
	rest(cpu, 99 * MS);
	KUNIT_EXPECT_EQ(test, sample(cpu), 0);
	/* Nor does it hide a later one. */
	cpu->hint.idle_unseen = false;
	work(cpu, 100 * MS);
	sample(cpu);
	write_zero(cpu);
	work(cpu, 30 * MS);
	zero(cpu);
	work(cpu, 70 * MS);
	KUNIT_EXPECT_EQ(test, sample(cpu), CPUCLK_BOTH);
}

static void halts_after_a_seen_write_are_no_reset(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	write_zero(cpu);
	work(cpu, 95 * MS);
	stall(cpu, 5 * MS);
	KUNIT_EXPECT_TRUE(test, advance(cpu));
	KUNIT_EXPECT_EQ(test, sample(cpu), 0);
	expect_true_totals(test, cpu);
}

static void halts_after_a_hidden_reset_are_no_reset(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	zero(cpu);
	work(cpu, 5);
	KUNIT_EXPECT_EQ(test, sample(cpu), CPUCLK_BOTH);
	work(cpu, MS);
	stall(cpu, 43);
	KUNIT_EXPECT_EQ(test, sample(cpu), 0);
}

/* What a reset is found to be, that comes 200 us after a seen write and @calm_us after a fall. */
static unsigned int second_reset(struct kunit *test, u64 calm_us)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	zero(cpu);
	sample(cpu);
	work(cpu, calm_us);
	sample(cpu);
	write_zero(cpu);
	work(cpu, 200);
	zero(cpu);
	work(cpu, 800);
	return sample(cpu);
}

static void small_shortfall_is_a_reset_only_soon_after_a_fall(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, second_reset(test, 3 * SECONDS), CPUCLK_BOTH);
	KUNIT_EXPECT_EQ(test, second_reset(test, 5 * SECONDS), 0);
}

/* What a loss of 10 ms after a seen write is taken for, @calm_us after a host stole as much. */
static unsigned int second_steal(struct kunit *test, u64 calm_us)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	work(cpu, 90 * MS);
	stall(cpu, 10 * MS);
	sample(cpu);
	work(cpu, calm_us);
	sample(cpu);
	write_zero(cpu);
	stall(cpu, 10 * MS);
	work(cpu, MS);
	return sample(cpu);
}

static void stolen_time_is_remembered_for_a_minute(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, second_steal(test, 50 * SECONDS), 0);
	KUNIT_EXPECT_EQ(test, second_steal(test, 70 * SECONDS), CPUCLK_BOTH);
}

/* Does a step take 1 ms of work, with these many microseconds added to its counts and its TSC? */
static bool steps(struct kunit *test, u64 raw, s64 aperf_us, s64 mperf_us, s64 tsc_us)
{
	struct cpu *cpu = new_cpu(test, raw);

	work(cpu, MS);
	cpu->reading.raw.aperf += aperf_us * cpu->mhz;
	cpu->reading.raw.mperf += mperf_us * TICKS_PER_US;
	cpu->reading.tsc += tsc_us * TICKS_PER_US;
	return step(cpu);
}

static void step_takes_nothing_doubtful(struct kunit *test)
{
	KUNIT_EXPECT_FALSE(test, steps(test, 0, 0, 0, 0));
	KUNIT_EXPECT_FALSE(test, steps(test, OLD, -1000, 0, 0));
	KUNIT_EXPECT_FALSE(test, steps(test, OLD, 0, -1000, 0));
	KUNIT_EXPECT_FALSE(test, steps(test, OLD, 0, -2000, 0));
	KUNIT_EXPECT_FALSE(test, steps(test, OLD, 2000, 0, 0));
	KUNIT_EXPECT_FALSE(test, steps(test, OLD, 0, 10, 0));
	KUNIT_EXPECT_FALSE(test, steps(test, OLD, 0, 0, -2000));
}

static void step_shortens_the_next_gap(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	work(cpu, 5 * MS);
	rest(cpu, 5 * MS);
	KUNIT_EXPECT_TRUE(test, step(cpu));
	KUNIT_EXPECT_EQ(test, cpuclk_ledger_measured(&cpu->ledger).aperf, 45000000);
	work(cpu, MS);
	rest(cpu, 5 * MS);
	zero(cpu);
	sample(cpu);
	expect_true_totals(test, cpu);
	expect_estimated(test, cpu, 3000000, 2000000);
}

static void interrupted_reading_is_no_leap(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);
	u64 tsc = cpu->reading.tsc;

	work(cpu, 2 * MS);
	cpu->reading.width = cpu->reading.tsc - tsc;
	cpu->reading.tsc = tsc;
	KUNIT_EXPECT_TRUE(test, advance(cpu));
}

static void move_tsc(struct cpu *cpu, s64 us)
{
	cpu->reading.tsc += us * TICKS_PER_US;
	cpu->reading.busy_tsc += us * TICKS_PER_US;
}

static void tsc_that_is_set_back_is_no_reset(struct kunit *test)
{
	static const s64 setbacks_us[] = { 10 * MS, 90 * MS, 400 * SECONDS };
	struct cpu *cpu = warm_cpu(test, OLD);
	size_t i;

	for (i = 0; i < ARRAY_SIZE(setbacks_us); i++) {
		work(cpu, 100 * MS);
		move_tsc(cpu, -setbacks_us[i]);
		KUNIT_EXPECT_EQ(test, sample(cpu), 0);
	}
	expect_true_totals(test, cpu);
	KUNIT_EXPECT_EQ(test, cpu->ledger.tsc, 310 * MS * TICKS_PER_US);
}

static void tsc_that_is_set_back_with_the_clock_is_no_reset(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	work(cpu, 190 * MS);
	move_tsc(cpu, -90 * MS);
	cpu->hint.clock_ns -= 90 * NSEC_PER_MSEC;
	KUNIT_EXPECT_EQ(test, sample(cpu), 0);
	expect_true_totals(test, cpu);
	KUNIT_EXPECT_EQ(test, cpu->ledger.tsc, 200 * MS * TICKS_PER_US);
}

/* What a hidden write is taken for, that adds these many microseconds' counts to @raw. */
static unsigned int raise_by(struct kunit *test, u64 raw, u64 aperf_us, u64 mperf_us)
{
	struct cpu *cpu = warm_cpu(test, raw);

	work(cpu, MS);
	cpu->reading.raw.aperf += aperf_us * cpu->mhz;
	cpu->reading.raw.mperf += mperf_us * TICKS_PER_US;
	return sample(cpu);
}

static void leap_is_not_taken_for_a_tsc_that_was_set_back(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, raise_by(test, OLD, 0, 50 * MS), CPUCLK_MPERF);
	KUNIT_EXPECT_EQ(test, raise_by(test, OLD, SECONDS, SECONDS), CPUCLK_BOTH);
	KUNIT_EXPECT_EQ(test, raise_by(test, 0, 50 * MS, 50 * MS), CPUCLK_BOTH);
}

/* A suspend to idle looks like this too: the TSC runs on unseen, and the clock does not. */
static void tsc_that_leaps_adds_no_cycles(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, 0);

	work(cpu, 5 * MS);
	rest(cpu, 50 * MS);
	move_tsc(cpu, 10 * SECONDS);
	KUNIT_EXPECT_EQ(test, sample(cpu), 0);
	work(cpu, 5 * MS);
	rest(cpu, 50 * MS);
	move_tsc(cpu, 3600 * SECONDS);
	zero(cpu);
	KUNIT_EXPECT_EQ(test, sample(cpu), CPUCLK_BOTH);
	expect_true_totals(test, cpu);
	KUNIT_EXPECT_EQ(test, cpu->ledger.tsc, 120 * MS * TICKS_PER_US);
}

static void reported_write_is_not_taken_for_a_tsc_that_was_set_back(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	work(cpu, MS);
	cpu->reading.raw.aperf += 150000000;
	cpu->reading.raw.mperf += 100000000;
	cpu->hint.written = CPUCLK_BOTH;
	sample(cpu);
	KUNIT_EXPECT_EQ(test, cpu->ledger.tsc, 11 * MS * TICKS_PER_US);
}

static void tsc_total_follows_a_tsc_that_does_not_jump(struct kunit *test)
{
	const u64 second = 2000000000;

	KUNIT_EXPECT_EQ(test, cpuclk_tsc_gain(second + 7, NSEC_PER_SEC, 2000000, true), second + 7);
	/* A clock that moves by jiffies; an old TSC, which stops in deep idle. */
	KUNIT_EXPECT_EQ(test, cpuclk_tsc_gain(5000, TICK_NSEC, 2000000, false), 5000);
	KUNIT_EXPECT_EQ(test, cpuclk_tsc_gain(5, NSEC_PER_SEC, 2000000, true), 5);
	KUNIT_EXPECT_EQ(test, cpuclk_tsc_gain(5, NSEC_PER_SEC, 2000000, false), second);
}

static void rate_that_is_too_low_is_noticed_and_no_reset(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	KUNIT_EXPECT_EQ(test, cpu->ledger.outruns, 0);
	cpu->hint.mperf_per_tsc = CPUCLK_RATIO_ONE / 1000 * 999;
	work(cpu, 100 * MS);
	KUNIT_EXPECT_EQ(test, sample(cpu), 0);
	KUNIT_EXPECT_EQ(test, cpu->ledger.tsc, 110 * MS * TICKS_PER_US);
	cpu->hint.mperf_per_tsc = CPUCLK_RATIO_ONE / 100 * 94;
	work(cpu, 100 * MS);
	KUNIT_EXPECT_EQ(test, sample(cpu), 0);
	KUNIT_EXPECT_EQ(test, cpu->ledger.outruns, 2);
	expect_true_totals(test, cpu);
}

static void jump_in_a_guest_is_a_move_unless_it_is_a_zeroing(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	cpu->hint.guest = true;
	zero(cpu);
	sample(cpu);
	KUNIT_EXPECT_FALSE(test, cpu->ledger.moved);
	work(cpu, 10 * MS);
	cpu->reading.raw = (struct cpuclk_pair) { 7 * OLD, 5 * OLD };
	sample(cpu);
	KUNIT_EXPECT_TRUE(test, cpu->ledger.moved);
	work(cpu, 10 * MS);
	sample(cpu);
	KUNIT_EXPECT_FALSE(test, cpu->ledger.moved);
}

/* In each of four intervals of 100 ms, a guest's MPERF falls short by @lag_us. */
static unsigned int outruns_of_lag(struct kunit *test, u64 lag_us, bool stolen)
{
	struct cpu *cpu = new_cpu(test, OLD);
	int i;

	cpu->hint.guest = true;
	for (i = 0; i < 4; i++) {
		work(cpu, 100 * MS - lag_us);
		stall(cpu, lag_us);
		cpu->hint.steal_ns += stolen * lag_us * NSEC_PER_USEC;
		sample(cpu);
	}
	return cpu->ledger.outruns;
}

static void steady_lag_in_a_guest_has_the_rate_timed_again(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, outruns_of_lag(test, 4 * MS, false), CPUCLK_MAX_OUTRUNS);
	KUNIT_EXPECT_EQ(test, outruns_of_lag(test, 4 * MS, true), 0);
	KUNIT_EXPECT_EQ(test, outruns_of_lag(test, 2 * MS, false), 0);
}

static void aperf_leaps_beyond_10_ghz(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, raise_by(test, OLD, 2300, 0), 0);
	KUNIT_EXPECT_EQ(test, raise_by(test, OLD, 2400, 0), CPUCLK_APERF);
}

static void mperf_leaps_a_sixteenth_beyond_the_tsc(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	work(cpu, MS);
	cpu->reading.raw.mperf += 60 * TICKS_PER_US;
	KUNIT_EXPECT_TRUE(test, advance(cpu));
	work(cpu, MS);
	cpu->reading.raw.mperf += 70 * TICKS_PER_US;
	KUNIT_EXPECT_FALSE(test, advance(cpu));
}

static void setback_is_believed_up_to_250_ms_at_half_the_clock(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, raise_by(test, OLD, 130 * MS, 240 * MS), 0);
	KUNIT_EXPECT_EQ(test, raise_by(test, OLD, 110 * MS, 240 * MS), CPUCLK_BOTH);
	KUNIT_EXPECT_EQ(test, raise_by(test, OLD, 260 * MS, 260 * MS), CPUCLK_BOTH);
}

static void rate_is_doubted_from_500_ppm(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);
	unsigned int ppm;

	for (ppm = 400; ppm <= 600; ppm += 200) {
		work(cpu, SECONDS);
		cpu->reading.raw.mperf += ppm * TICKS_PER_US;
		sample(cpu);
		KUNIT_EXPECT_EQ(test, cpu->ledger.outruns, ppm / 500);
	}
}

static void counter_that_lags_by_a_thousandth_is_read_again(struct kunit *test)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	cpu->mhz -= 2;
	work(cpu, 100 * MS);
	sample(cpu);
	KUNIT_EXPECT_FALSE(test, cpu->hint.was_reread);
	cpu->mhz -= 4;
	work(cpu, 100 * MS);
	sample(cpu);
	KUNIT_EXPECT_TRUE(test, cpu->hint.was_reread);
}

enum past { CALM, FELL, HALTED_10_MS };

/* Is a zeroing found that comes @gap_us after a seen one, in a stretch of @busy_us? */
static bool finds_gap(struct kunit *test, enum past past, u64 busy_us, u64 gap_us)
{
	struct cpu *cpu = warm_cpu(test, OLD);

	if (past == FELL)
		zero(cpu);
	work(cpu, MS);
	stall(cpu, past == HALTED_10_MS ? 10 * MS : 0);
	sample(cpu);
	work(cpu, SECONDS);
	sample(cpu);
	write_zero(cpu);
	work(cpu, gap_us);
	zero(cpu);
	work(cpu, busy_us - gap_us);
	return sample(cpu);
}

static void expect_tolerance(struct kunit *test, enum past past, u64 busy_us, u64 us)
{
	KUNIT_EXPECT_FALSE(test, finds_gap(test, past, busy_us, us - 1));
	KUNIT_EXPECT_TRUE(test, finds_gap(test, past, busy_us, us + 1));
}

/* As published in docs/resets.md. */
static void tolerance_after_a_fall(struct kunit *test)
{
	expect_tolerance(test, FELL, 320, 36 + 10);
	expect_tolerance(test, FELL, 96 * MS, 36 + 3 * MS);
}

static void tolerance_otherwise(struct kunit *test)
{
	expect_tolerance(test, CALM, 1600, 250 + 100);
	expect_tolerance(test, CALM, 96 * MS, 250 + 6 * MS);
	expect_tolerance(test, HALTED_10_MS, 96 * MS, 250 + 6 * MS + 20 * MS);
}

static void shortfall_is_judged_in_up_to_12_seconds(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, finds_gap(test, CALM, 11 * SECONDS, 5 * SECONDS));
	KUNIT_EXPECT_FALSE(test, finds_gap(test, CALM, 13 * SECONDS, 5 * SECONDS));
}

static void step_allows_2_us_of_skew_and_needs_twice_the_time_in_counts(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, steps(test, OLD, 0, 2, 0));
	KUNIT_EXPECT_FALSE(test, steps(test, OLD, 0, 3, 0));
	KUNIT_EXPECT_TRUE(test, steps(test, 1020 * TICKS_PER_US, 0, 0, 0));
	KUNIT_EXPECT_FALSE(test, steps(test, 1010 * TICKS_PER_US, 0, 0, 0));
}

/* With a TSC of 1 GHz, whose ticks are nanoseconds. */
static bool tsc_is_believed(u64 tsc_ns, u64 clock_ns)
{
	return cpuclk_tsc_gain(tsc_ns, clock_ns, 1000000, false) == tsc_ns;
}

static void tsc_may_be_off_the_clock_by_a_tick_and_3_percent(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, tsc_is_believed(TICK_NSEC * 5 / 4, 0));
	KUNIT_EXPECT_FALSE(test, tsc_is_believed(TICK_NSEC * 2, 0));
	KUNIT_EXPECT_TRUE(test, tsc_is_believed(103 * NSEC_PER_SEC, 100 * NSEC_PER_SEC));
	KUNIT_EXPECT_FALSE(test, tsc_is_believed(104 * NSEC_PER_SEC, 100 * NSEC_PER_SEC));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(work_and_sleep_are_exact),
	KUNIT_CASE(ten_years_in_one_stretch_do_not_overflow),
	KUNIT_CASE(leap_of_one_counter_leaves_the_other_exact),
	KUNIT_CASE(overflow_restarts_both),
	KUNIT_CASE(fall_of_aperf_alone_leaves_mperf_exact),
	KUNIT_CASE(fall_of_mperf_alone_leaves_aperf_exact),
	KUNIT_CASE(leap_is_judged_from_the_last_reading_of_any_kind),
	KUNIT_CASE(fall_of_aperf_beside_a_small_mperf_is_a_restart),
	KUNIT_CASE(reset_that_passes_the_old_value_is_found),
	KUNIT_CASE(halting_while_busy_is_no_reset),
	KUNIT_CASE(halting_for_hours_on_an_isolated_cpu_is_no_reset),
	KUNIT_CASE(sleep_that_the_kernel_cannot_see_is_no_reset),
	KUNIT_CASE(halts_after_a_seen_write_are_no_reset),
	KUNIT_CASE(halts_after_a_hidden_reset_are_no_reset),
	KUNIT_CASE(small_shortfall_is_a_reset_only_soon_after_a_fall),
	KUNIT_CASE(stolen_time_is_remembered_for_a_minute),
	KUNIT_CASE(step_takes_nothing_doubtful),
	KUNIT_CASE(step_shortens_the_next_gap),
	KUNIT_CASE(interrupted_reading_is_no_leap),
	KUNIT_CASE(tsc_that_is_set_back_is_no_reset),
	KUNIT_CASE(tsc_that_is_set_back_with_the_clock_is_no_reset),
	KUNIT_CASE(leap_is_not_taken_for_a_tsc_that_was_set_back),
	KUNIT_CASE(tsc_that_leaps_adds_no_cycles),
	KUNIT_CASE(reported_write_is_not_taken_for_a_tsc_that_was_set_back),
	KUNIT_CASE(tsc_total_follows_a_tsc_that_does_not_jump),
	KUNIT_CASE(rate_that_is_too_low_is_noticed_and_no_reset),
	KUNIT_CASE(jump_in_a_guest_is_a_move_unless_it_is_a_zeroing),
	KUNIT_CASE(steady_lag_in_a_guest_has_the_rate_timed_again),
	KUNIT_CASE(aperf_leaps_beyond_10_ghz),
	KUNIT_CASE(mperf_leaps_a_sixteenth_beyond_the_tsc),
	KUNIT_CASE(setback_is_believed_up_to_250_ms_at_half_the_clock),
	KUNIT_CASE(rate_is_doubted_from_500_ppm),
	KUNIT_CASE(counter_that_lags_by_a_thousandth_is_read_again),
	KUNIT_CASE(tolerance_after_a_fall),
	KUNIT_CASE(tolerance_otherwise),
	KUNIT_CASE(shortfall_is_judged_in_up_to_12_seconds),
	KUNIT_CASE(step_allows_2_us_of_skew_and_needs_twice_the_time_in_counts),
	KUNIT_CASE(tsc_may_be_off_the_clock_by_a_tick_and_3_percent),
	{}
};

static struct kunit_suite suite = { .name = "cpuclk_ledger", .test_cases = cases };
kunit_test_suite(suite);

MODULE_DESCRIPTION("Tests of how cpuclk's ledger finds resets");
MODULE_LICENSE("GPL");
