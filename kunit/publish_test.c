// SPDX-License-Identifier: GPL-2.0-only
/* What an ordinary reader sees, and when. Times are in microseconds; MPERF runs at 2 GHz. */
#include <kunit/test.h>
#include <linux/prandom.h>
#include <linux/time64.h>

#include "../module/rules/publish.c"
#include "../module/rules/window.c"

#define MS		1000ULL
#define INTERVAL	(100 * MS)
#define TICK		(4 * MS)
#define TICKS_PER_US	2000
#define START		(10000 * MS)

struct cpu {
	struct cpuclk_pace pace;
	struct cpuclk_publication publication;
	struct cpuclk_record now;	/* the truth */
	u32 mhz;
};

/* The counters count if @runs, and the idle hook takes the time for busy if @busy. */
static void pass(struct cpu *cpu, u64 us, bool runs, bool busy)
{
	struct cpuclk_record *now = &cpu->now;

	now->sample.time_ns += us * NSEC_PER_USEC;
	now->clock_ns += us * NSEC_PER_USEC;
	now->sample.tsc += us * TICKS_PER_US;
	now->sample.total.aperf += runs * us * cpu->mhz;
	now->sample.total.mperf += runs * us * TICKS_PER_US;
	now->measured = now->sample.total;
	now->busy_tsc += busy * us * TICKS_PER_US;
}

static void work(struct cpu *cpu, u64 us)
{
	pass(cpu, us, true, true);
}

static void rest(struct cpu *cpu, u64 us)
{
	pass(cpu, us, false, false);
}

static bool sample(struct cpu *cpu)
{
	return cpuclk_publish_awake(&cpu->publication, &cpu->pace, &cpu->now);
}

/* What the idle hook does. Returns true where it took a sample. */
static bool fall_asleep(struct cpu *cpu)
{
	if (cpu->now.sample.total.mperf < cpuclk_publish_mperf_limit(&cpu->publication, &cpu->pace))
		return false;
	sample(cpu);
	return true;
}

static bool release(struct cpu *cpu)
{
	return cpuclk_publish_asleep(&cpu->publication, &cpu->pace, &cpu->now);
}

static u64 public_us(const struct cpu *cpu)
{
	return cpu->publication.sample.total.mperf / TICKS_PER_US;
}

static u64 date_us(const struct cpu *cpu)
{
	return cpu->publication.sample.time_ns / NSEC_PER_USEC - START;
}

/* At 3 GHz, at the start of an interval, and with a busy time that is about to wrap. */
static struct cpu *new_cpu(struct kunit *test)
{
	struct cpu *cpu = kunit_kzalloc(test, sizeof(*cpu), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, cpu);
	cpu->mhz = 3000;
	cpu->pace = (struct cpuclk_pace) {
		.interval_ns = INTERVAL * NSEC_PER_USEC,
		.mperf_per_tsc = CPUCLK_RATIO_ONE,
		.tick_ns = TICK * NSEC_PER_USEC,
		.mperf_khz = TICKS_PER_US * 1000,
		.sleep_tsc_khz = TICKS_PER_US * 1000,
	};
	cpu->now.sample.time_ns = START * NSEC_PER_USEC;
	cpu->now.busy_tsc = -5000000;
	cpuclk_publish_out_of_turn(&cpu->publication, &cpu->pace, &cpu->now);
	return cpu;
}

static void one_sample_is_published_in_each_interval(struct kunit *test)
{
	struct cpu *cpu = new_cpu(test);
	unsigned int ms;

	for (ms = 1; ms <= 300; ms++) {
		work(cpu, MS);
		KUNIT_EXPECT_EQ(test, sample(cpu), ms % 100 == 0);
		KUNIT_EXPECT_EQ(test, public_us(cpu), ms / 100 * INTERVAL);
	}
	KUNIT_EXPECT_FALSE(test, release(cpu));
	KUNIT_EXPECT_EQ(test, cpu->publication.span.khz, 3000000);
}

static void less_than_a_tick_is_carried_over(struct kunit *test)
{
	struct cpu *cpu = new_cpu(test);

	rest(cpu, INTERVAL - 3900);
	work(cpu, 3900);
	KUNIT_EXPECT_TRUE(test, sample(cpu));
	KUNIT_EXPECT_EQ(test, date_us(cpu), INTERVAL);
	KUNIT_EXPECT_EQ(test, cpu->publication.sample.total.aperf, 0);
	KUNIT_EXPECT_EQ(test, cpu->publication.span.khz, 0);

	cpu->mhz = 1000;
	rest(cpu, INTERVAL - 1300);
	work(cpu, 1300);
	KUNIT_EXPECT_TRUE(test, sample(cpu));
	KUNIT_EXPECT_EQ(test, public_us(cpu), 5200);
	KUNIT_EXPECT_EQ(test, cpu->publication.span.khz, 2500000);
}

static void a_step_is_a_millisecond_where_the_tick_is_shorter(struct kunit *test)
{
	struct cpu *cpu = new_cpu(test);

	cpu->pace.tick_ns = 500 * NSEC_PER_USEC;
	work(cpu, 990);
	rest(cpu, INTERVAL);
	sample(cpu);
	KUNIT_EXPECT_EQ(test, public_us(cpu), 0);
	work(cpu, 20);
	rest(cpu, INTERVAL);
	sample(cpu);
	KUNIT_EXPECT_EQ(test, public_us(cpu), 1010);
}

static void a_sleeper_s_work_is_published_as_of_the_interval_s_start(struct kunit *test)
{
	struct cpu *cpu = new_cpu(test);

	work(cpu, 50 * MS);
	KUNIT_EXPECT_TRUE(test, fall_asleep(cpu));
	rest(cpu, 49 * MS);
	KUNIT_EXPECT_FALSE(test, release(cpu));
	rest(cpu, 8 * MS);
	KUNIT_EXPECT_TRUE(test, release(cpu));
	KUNIT_EXPECT_FALSE(test, release(cpu));
	KUNIT_EXPECT_EQ(test, public_us(cpu), 50 * MS);
	KUNIT_EXPECT_EQ(test, date_us(cpu), INTERVAL);
	KUNIT_EXPECT_EQ(test, cpu->publication.sample.tsc, INTERVAL * TICKS_PER_US);
	KUNIT_EXPECT_TRUE(test, cpu->publication.running);
}

static void a_busy_span_of_one_tick_joins_the_next(struct kunit *test)
{
	struct cpu *cpu = new_cpu(test);
	const struct cpuclk_span *span = &cpu->publication.span;

	cpu->pace.interval_ns = 2 * TICK * NSEC_PER_USEC;
	work(cpu, 3 * TICK);
	KUNIT_EXPECT_TRUE(test, sample(cpu));
	KUNIT_EXPECT_FALSE(test, cpu->publication.span_goes_on);
	work(cpu, TICK);
	KUNIT_EXPECT_TRUE(test, sample(cpu));
	KUNIT_EXPECT_EQ(test, public_us(cpu), 3 * TICK);
	KUNIT_EXPECT_TRUE(test, cpu->publication.span_goes_on);
	work(cpu, 2 * TICK);
	KUNIT_EXPECT_TRUE(test, sample(cpu));
	KUNIT_EXPECT_FALSE(test, cpu->publication.span_goes_on);
	KUNIT_EXPECT_EQ(test, span->start_ns, (START + 3 * TICK) * NSEC_PER_USEC);
	KUNIT_EXPECT_EQ(test, span->elapsed_ns, 3 * TICK * NSEC_PER_USEC);
	KUNIT_EXPECT_EQ(test, span->running_ns, span->elapsed_ns);

	/* Work that stays carried over does not hold back the idle spans after it. */
	work(cpu, 3 * MS);
	sample(cpu);
	rest(cpu, 5 * MS);
	KUNIT_EXPECT_TRUE(test, release(cpu));
	KUNIT_EXPECT_TRUE(test, cpu->publication.span_goes_on);
	rest(cpu, 2 * TICK);
	KUNIT_EXPECT_TRUE(test, release(cpu));
	KUNIT_EXPECT_FALSE(test, cpu->publication.span_goes_on);
	KUNIT_EXPECT_EQ(test, span->running_ns, 0);
}

static void after_a_long_sleep_the_work_keeps_its_own_interval(struct kunit *test)
{
	struct cpu *cpu = new_cpu(test);

	work(cpu, 60 * MS);
	fall_asleep(cpu);
	rest(cpu, 5000 * MS);
	KUNIT_EXPECT_TRUE(test, release(cpu));
	KUNIT_EXPECT_EQ(test, cpu->publication.span.running_ns, 60 * NSEC_PER_MSEC);
	KUNIT_EXPECT_EQ(test, cpu->publication.span.elapsed_ns, 100 * NSEC_PER_MSEC);
	KUNIT_EXPECT_TRUE(test, release(cpu));
	KUNIT_EXPECT_EQ(test, date_us(cpu), 5000 * MS);
	KUNIT_EXPECT_FALSE(test, cpu->publication.running);
	KUNIT_EXPECT_FALSE(test, release(cpu));
}

static void a_sleeper_s_tsc_follows_the_raw_clock_unless_it_may_stop(struct kunit *test)
{
	struct cpu *cpu = new_cpu(test);

	/* A time daemon has the clock run a tenth fast. */
	rest(cpu, 10 * INTERVAL);
	cpu->now.sample.time_ns += INTERVAL * NSEC_PER_USEC;
	release(cpu);
	release(cpu);
	KUNIT_EXPECT_EQ(test, cpu->publication.sample.tsc, 10 * INTERVAL * TICKS_PER_US);

	cpu = new_cpu(test);
	cpu->pace.sleep_tsc_khz = 0;
	rest(cpu, INTERVAL);
	KUNIT_EXPECT_TRUE(test, release(cpu));
	KUNIT_EXPECT_EQ(test, cpu->publication.sample.tsc, 0);
}

static void idle_is_under_a_thousandth_even_with_no_sample(struct kunit *test)
{
	struct cpu *cpu = new_cpu(test);

	work(cpu, 110);
	rest(cpu, INTERVAL);
	release(cpu);
	KUNIT_EXPECT_TRUE(test, cpu->publication.running);
	work(cpu, 90);
	rest(cpu, INTERVAL);
	release(cpu);
	KUNIT_EXPECT_FALSE(test, cpu->publication.running);
}

static void short_bursts_take_one_sample_per_tick_of_work(struct kunit *test)
{
	struct cpu *cpu = new_cpu(test);
	unsigned int i, samples = 0;

	for (i = 0; i < 900; i++) {
		work(cpu, 20);
		samples += fall_asleep(cpu);
		rest(cpu, 80);
	}
	KUNIT_EXPECT_EQ(test, samples, 4);
}

static void work_in_interrupt_handlers_is_sampled_like_any(struct kunit *test)
{
	struct cpu *cpu = new_cpu(test);
	unsigned int wakes = 0;

	for (; wakes < 1000 && !fall_asleep(cpu); wakes++)
		pass(cpu, 100, true, false);
	KUNIT_EXPECT_EQ(test, wakes, 41);
}

static void a_privileged_reader_gets_a_first_clock_and_changes_nothing(struct kunit *test)
{
	struct cpu *cpu = new_cpu(test);
	bool running;

	rest(cpu, INTERVAL);
	release(cpu);
	work(cpu, 90);
	pass(cpu, 200, true, false);
	KUNIT_EXPECT_EQ(test, cpuclk_publish_peek(&cpu->publication, &cpu->pace, &cpu->now,
						  &running), 0);
	KUNIT_EXPECT_FALSE(test, running);
	work(cpu, MS);
	KUNIT_EXPECT_EQ(test, cpuclk_publish_peek(&cpu->publication, &cpu->pace, &cpu->now,
						  &running), 3000000);
	KUNIT_EXPECT_TRUE(test, running);
	KUNIT_EXPECT_EQ(test, cpu->publication.window.ratio, 0);
}

static void a_forgotten_clock_does_not_come_back(struct kunit *test)
{
	struct cpu *cpu = new_cpu(test);

	work(cpu, INTERVAL);
	sample(cpu);
	work(cpu, 50 * MS);
	cpuclk_publish_forget_clock(&cpu->publication, &cpu->now);
	cpuclk_publish_out_of_turn(&cpu->publication, &cpu->pace, &cpu->now);
	KUNIT_EXPECT_EQ(test, cpu->publication.span.khz, 0);
	cpu->mhz = 1000;
	work(cpu, 50 * MS);
	sample(cpu);
	KUNIT_EXPECT_EQ(test, cpu->publication.span.khz, 1000000);
}

/* Lets @us pass, and checks the rule at each start of an interval. */
static void run(struct kunit *test, struct cpu *cpu, u64 us, bool awake, unsigned int seed)
{
	while (us) {
		struct cpuclk_sample before = cpu->publication.sample;
		u64 left = INTERVAL - cpu->now.sample.time_ns / NSEC_PER_USEC % INTERVAL;
		u64 step, unseen_us;

		pass(cpu, min(us, left), awake, awake);
		if (us < left)
			return;
		us -= left;
		KUNIT_ASSERT_TRUE_MSG(test, awake ? sample(cpu) : release(cpu), "seed %u", seed);
		step = cpu->publication.sample.total.mperf - before.total.mperf;
		KUNIT_ASSERT_TRUE_MSG(test, !step || step >= TICK * TICKS_PER_US, "seed %u", seed);
		unseen_us = cpu->now.sample.total.mperf / TICKS_PER_US - public_us(cpu);
		KUNIT_ASSERT_TRUE_MSG(test, unseen_us <= TICK + TICK / 1000, "seed %u", seed);
		KUNIT_ASSERT_TRUE_MSG(test, cpu->publication.sample.time_ns ==
				      before.time_ns + INTERVAL * NSEC_PER_USEC, "seed %u", seed);
	}
}

static void any_load_is_public_to_within_a_tick_in_steps_of_a_tick(struct kunit *test)
{
	struct rnd_state random;
	unsigned int seed, i;

	for (seed = 1; seed <= 100; seed++) {
		struct cpu *cpu = new_cpu(test);

		prandom_seed_state(&random, seed);
		for (i = 0; i < 300; i++) {
			run(test, cpu, 1 + prandom_u32_state(&random) % (16 << seed % 15), true,
			    seed);
			fall_asleep(cpu);
			run(test, cpu, 1 + prandom_u32_state(&random) % (2000 << seed % 8), false,
			    seed);
		}
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(one_sample_is_published_in_each_interval),
	KUNIT_CASE(less_than_a_tick_is_carried_over),
	KUNIT_CASE(a_step_is_a_millisecond_where_the_tick_is_shorter),
	KUNIT_CASE(a_sleeper_s_work_is_published_as_of_the_interval_s_start),
	KUNIT_CASE(a_busy_span_of_one_tick_joins_the_next),
	KUNIT_CASE(after_a_long_sleep_the_work_keeps_its_own_interval),
	KUNIT_CASE(a_sleeper_s_tsc_follows_the_raw_clock_unless_it_may_stop),
	KUNIT_CASE(idle_is_under_a_thousandth_even_with_no_sample),
	KUNIT_CASE(short_bursts_take_one_sample_per_tick_of_work),
	KUNIT_CASE(work_in_interrupt_handlers_is_sampled_like_any),
	KUNIT_CASE(a_privileged_reader_gets_a_first_clock_and_changes_nothing),
	KUNIT_CASE(a_forgotten_clock_does_not_come_back),
	KUNIT_CASE(any_load_is_public_to_within_a_tick_in_steps_of_a_tick),
	{}
};

static struct kunit_suite suite = { .name = "cpuclk_publish", .test_cases = cases };
kunit_test_suite(suite);

MODULE_DESCRIPTION("Tests of what cpuclk publishes");
MODULE_LICENSE("GPL");
