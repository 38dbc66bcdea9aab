// SPDX-License-Identifier: GPL-2.0-only
/* stat's arithmetic: stories worked by hand, then seeded loads under a simulated sampler. */
#include <math.h>

#include "check.h"
#include "cli/common/rates.h"

#define MS 1000000ULL
#define SAMPLING_MS 100

/* The stories are told in true time. A time daemon may slew the clock that the command sees. */
static double slew;

/* The CPU runs at 3 GHz, MPERF at 2 GHz and the TSC at 2.1 GHz. */
static void update(struct track *track, int read_ms, const char *state, int sample_ms, int work_ms)
{
	struct timebase timebase = {
		.time_ns = read_ms * MS / (1 + slew) + 0.5,
		.sampling_ns = SAMPLING_MS * MS,
		.mperf_hz = 2000000000,
		.tsc_hz = 2100000000,
		.slew = slew,
	};
	struct cpuclk_cpu sample = {
		.flags = CPUCLK_CPU_COUNTED,
		.time_ns = sample_ms * MS / (1 + slew) + 0.5,
		.tsc = sample_ms * 2100000ULL,
		.aperf = work_ms * 3000000ULL,
		.mperf = work_ms * 2000000ULL,
		.freq_khz = 800000,
	};

	strcpy(sample.state, state);
	rates_update(track, &sample, &timebase);
}

#define NONE (-1)

static const struct story {
	const char *name;
	struct {
		int read_ms;
		const char *state;
		int sample_ms, work_ms;
	} reads[3];
	/* After the last read. */
	double busy;
	int busy_mhz;
	unsigned int notes;
} stories[] = {
	{ "busy, with samples of different ages",
	  { { 1000, "running", 905, 900 }, { 2000, "running", 1995, 1990 } }, 1, 3000, 0 },
	{ "asleep, and at the clock at which it last ran",
	  { { 5000, "idle", 10, 5 }, { 6000, "idle", 10, 5 } }, 0, 800, 0 },
	{ "wakes after an hour, half way through",
	  { { 3600000, "idle", 10, 5 }, { 3601000, "running", 3601000, 505 } }, 0.5, 3000, 0 },
	{ "wakes with unseen work from an hour ago",
	  { { 3600000, "idle", 10, 5 }, { 3601000, "running", 3601000, 1095 } }, 1, 3000, 0 },
	{ "falls asleep after a quarter",
	  { { 1000, "running", 1000, 0 }, { 2000, "idle", 1250, 250 } }, 0.25, 3000, 0 },
	{ "a sleeper's one sample, just after the read, is not a busy window",
	  { { 5000, "idle", 10, 5 }, { 5100, "idle", 5001, 6 } }, 0.01, 3000, 0 },
	{ "samples that root asked for are closer than the interval",
	  { { 1000, "running", 1000, 0 }, { 1020, "running", 1020, 10 } }, 0.5, 3000, 0 },
	{ "an interval shorter than the sampler's",
	  { { 1000, "running", 950, 0 }, { 1060, "running", 1050, 50 },
	    { 1120, "running", 1050, 50 } }, 0.5, 3000, NOTE_HELD },
	{ "nothing to hold",
	  { { 1000, "running", 990, 0 }, { 1010, "running", 990, 0 } }, NONE, 0,
	  NOTE_HELD | NOTE_RESTARTED },
	{ "running, and the sampler has not had its turn",
	  { { 1000, "running", 990, 0 }, { 2000, "running", 990, 0 } }, 0, 800, NOTE_PENDING },
	{ "totals that fell",
	  { { 1000, "running", 990, 500 }, { 2000, "running", 1990, 400 } }, NONE, 0,
	  NOTE_RESTARTED },
	{ "stale", { { 1000, "stale", 10, 5 }, { 2000, "stale", 10, 5 } }, NONE, 0, 0 },
	{ "no longer stale",
	  { { 9000, "stale", 10, 5 }, { 10000, "running", 9990, 5000 } }, NONE, 0, NOTE_RESTARTED },
	{ "offline", { { 1000, "running", 990, 5 }, { 2000, "offline", 1500, 515 } }, NONE, 0, 0 },
	{ "online again",
	  { { 9000, "offline", 10, 5 }, { 10000, "running", 10000, 205 } }, 0.2, 3000, 0 },
};

static bool near(double got, double wanted)
{
	return fabs(got - wanted) <= (slew ? 1e-7 : 1e-9) * wanted;
}

static void tell(const struct story *told)
{
	struct track track = {};
	const struct rates *rates = &track.rates;

	story = told->name;
	for (size_t i = 0; i < ARRAY_SIZE(told->reads) && told->reads[i].state; i++)
		update(&track, told->reads[i].read_ms, told->reads[i].state,
		       told->reads[i].sample_ms, told->reads[i].work_ms);
	CHECK(rates->notes == told->notes);
	CHECK(rates->known == (told->busy != NONE));
	CHECK(near(rates->busy_hz, told->busy_mhz * 1e6));
	if (rates->known) {
		CHECK(near(rates->busy, told->busy) && near(rates->avg_hz, told->busy * 3e9));
		CHECK(near(rates->tsc_hz, 2.1e9));
	}
}

/* Phases of work and sleep, a millisecond at a time, under a timer that waits for work. */
static void simulate(int interval_ms)
{
	int work_ms = 0, sample_ms = 0, sampled_ms = 0, due_ms = 0, phase_ms = 0, percent = 0;
	int last_work_ms = 0;
	double reported_ms = 0;
	struct track track = {};

	update(&track, 0, "idle", 0, 0);
	for (int now = 1; now <= 60000; now++) {
		if (!phase_ms--) {
			phase_ms = below(below(2) ? 300 : 5000);
			percent = PICK(((int []){ 0, 0, 5, 50, 100, 100 }));
		}
		if ((int)below(100) < percent) {
			work_ms++;
			if (now >= due_ms) {
				sample_ms = now;
				sampled_ms = work_ms;
				due_ms = now + SAMPLING_MS + below(5);
			}
		}
		if (now % interval_ms)
			continue;
		update(&track, now, "idle", sample_ms, sampled_ms);
		reported_ms += track.rates.busy * track.rates.window_ns / MS;
		CHECK(track.rates.busy <= 1 + 1e-9);
		CHECK(near(reported_ms, sampled_ms));
		if (interval_ms >= 1000)
			CHECK(fabs(track.rates.busy * interval_ms - (work_ms - last_work_ms)) <=
			      1.25 * SAMPLING_MS);
		last_work_ms = work_ms;
	}
}

/* Without the module, a CPU has no old clock at first. */
static void average_with_a_cpu_that_hardly_ran(void)
{
	static const uint64_t running_us[] = { 99, 100, 300 }, mhz[] = { 5000, 1000, 3000 };
	struct average average = {};

	story = "a CPU that hardly ran";
	for (size_t i = 0; i < ARRAY_SIZE(mhz); i++) {
		struct timebase timebase = { .mperf_hz = 2000000000 };
		struct cpuclk_cpu sample = { .flags = CPUCLK_CPU_COUNTED, .state = "idle" };
		struct track track = {};

		rates_update(&track, &sample, &timebase);
		sample.time_ns = timebase.time_ns = 10 * MS;
		sample.aperf = running_us[i] * mhz[i];
		sample.mperf = running_us[i] * 2000;
		rates_update(&track, &sample, &timebase);
		CHECK(near(track.rates.busy_hz, i ? mhz[i] * 1e6 : 0));
		average_add(&average, &track.rates);
	}
	CHECK(near(average_result(&average).busy_hz, 2.5e9));
}

int main(void)
{
	static const double slews[] = { 0.0909, -0.0769, 0 };

	for (size_t i = 0; i < ARRAY_SIZE(slews); i++) {
		slew = slews[i];
		for (size_t j = 0; j < ARRAY_SIZE(stories); j++)
			tell(&stories[j]);
	}
	average_with_a_cpu_that_hardly_ran();
	seed_cases();
	story = "a simulated load";
	for (int round = 0; round < 60; round++)
		simulate(PICK(((int []){ 10, 70, 100, 130, 500, 1000, 5000 })));
	return 0;
}
