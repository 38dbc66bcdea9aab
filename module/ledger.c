// SPDX-License-Identifier: GPL-2.0-only
/* Totals that survive breaks. Times here are in ticks, the unit of MPERF. */
#include <linux/kernel.h>
#include <linux/math64.h>
#include <linux/time64.h>

#include "ledger.h"

/* Assumptions: no core runs above 10 GHz, or below 1/64 of MPERF's rate. */
#define MAX_CORE_KHZ	10000000
#define MAX_SLOWDOWN	64
/* Longer than any sampling interval. */
#define MAX_WATCHED_MS	12000

/* What is known of the stretch from the last reading to a new one. */
struct stretch {
	struct cpuclk_pair delta;
	u64 elapsed;
	u64 slack;	/* how far two things read together may be apart */
	u64 limit;	/* the most that MPERF can have gained */
};

/* How far MPERF should have moved in a stretch. */
struct forecast {
	u64 likely;
	u64 surely;
	u64 tolerance;
	bool slept;
};

static u64 less(u64 a, u64 b)
{
	return a > b ? a - b : 0;
}

static u64 millisecond(const struct cpuclk_ledger *ledger)
{
	return ledger->hint.mperf_khz;
}

static u64 ticks(const struct cpuclk_ledger *ledger, u64 ns)
{
	return mul_u64_u32_div(ns, ledger->hint.mperf_khz, NSEC_PER_MSEC);
}

static void trend_add(struct cpuclk_trend *trend, u64 part, u64 whole, u64 horizon)
{
	if (whole >= horizon) {
		trend->part = 0;
		trend->whole = 0;
	} else if (whole && trend->whole >= horizon) {
		trend->part /= 2;
		trend->whole /= 2;
	}
	trend->part += part;
	trend->whole += whole;
}

/* The trend's share of @value. A share that has seen under 1 ms is damped. */
static u64 share_of(const struct cpuclk_ledger *ledger, const struct cpuclk_trend *trend, u64 value)
{
	return mul_u64_u64_div_u64(value, trend->part, max(trend->whole, millisecond(ledger)));
}

/* Below this, a difference between MPERF and the kernel's view is the cost of going idle. */
static bool is_marked(const struct cpuclk_trend *trend)
{
	return trend->part > trend->whole / 16;
}

static __always_inline struct stretch measure(const struct cpuclk_ledger *ledger,
					      const struct cpuclk_reading *reading, u64 elapsed)
{
	u64 slack = millisecond(ledger) / 256 + ledger->last.width + reading->width;

	return (struct stretch) {
		.delta.aperf = reading->raw.aperf - ledger->last.raw.aperf,
		.delta.mperf = reading->raw.mperf - ledger->last.raw.mperf,
		.elapsed = elapsed,
		.slack = slack,
		.limit = elapsed + elapsed / 16 + slack,
	};
}

static __always_inline u64 elapsed_by_tsc(const struct cpuclk_ledger *ledger,
					  const struct cpuclk_reading *reading)
{
	return mul_u64_u64_shr(less(reading->tsc, ledger->last.tsc), ledger->mperf_per_tsc,
			       CPUCLK_RATIO_SHIFT);
}

/* The counters that fell, wrapped, or gained more than time allows. */
static __always_inline unsigned int impossible(const struct cpuclk_ledger *ledger,
					       const struct cpuclk_reading *reading,
					       const struct stretch *stretch, unsigned int broken)
{
	u64 running = stretch->limit;

	if (reading->raw.mperf < ledger->last.raw.mperf || stretch->delta.mperf > stretch->limit)
		broken |= CPUCLK_MPERF;
	if (!(broken & CPUCLK_MPERF))
		running = stretch->delta.mperf + stretch->slack;
	if (reading->raw.aperf < ledger->last.raw.aperf ||
	    stretch->delta.aperf > running * ledger->max_ratio)
		broken |= CPUCLK_APERF;
	return broken;
}

/* Could both counters have counted up to @raw from zero within the stretch? */
static bool looks_restarted(const struct cpuclk_ledger *ledger, const struct cpuclk_pair *raw,
			    const struct stretch *stretch)
{
	return raw->mperf <= stretch->limit &&
	       raw->aperf <= (raw->mperf + stretch->slack) * ledger->max_ratio &&
	       raw->aperf + stretch->slack >= raw->mperf / MAX_SLOWDOWN;
}

static __always_inline void pair_add(struct cpuclk_pair *sum, const struct cpuclk_pair *gain)
{
	sum->aperf += gain->aperf;
	sum->mperf += gain->mperf;
}

/*
 * Books counts that were read. APERF can stand still after a resume; neither
 * such a stretch nor the one in which APERF recovers tells the core's clock.
 */
static __always_inline void credit(struct cpuclk_ledger *ledger, const struct cpuclk_pair *gain)
{
	pair_add(&ledger->total, gain);
	if (unlikely(gain->aperf <= gain->mperf / MAX_SLOWDOWN))
		ledger->stalled = true;
	else if (unlikely(ledger->stalled))
		ledger->stalled = false;
	else
		pair_add(&ledger->measured, gain);
}

/* Books @gain, declaring the counters in @guessed. A break never passes undeclared. */
static void credit_guess(struct cpuclk_ledger *ledger, struct cpuclk_pair gain,
			 unsigned int guessed)
{
	if (guessed & CPUCLK_APERF) {
		gain.aperf = max_t(u64, gain.aperf, 1);
		ledger->estimated.aperf += gain.aperf;
	}
	if (guessed & CPUCLK_MPERF) {
		gain.mperf = max_t(u64, gain.mperf, 1);
		ledger->estimated.mperf += gain.mperf;
	}
	pair_add(&ledger->total, &gain);
}

/* After a sleep, a few microseconds tell more of the clock than what came before. */
static void learn_ratio(struct cpuclk_ledger *ledger, const struct stretch *stretch)
{
	u64 aperf = ledger->measured.aperf - ledger->learned.aperf;
	u64 mperf = ledger->measured.mperf - ledger->learned.mperf;

	if (mperf > millisecond(ledger) / 512 && mperf < stretch->elapsed / 2)
		ledger->short_ratio = (struct cpuclk_trend) {};
	trend_add(&ledger->short_ratio, aperf, mperf, millisecond(ledger) / 8);
	trend_add(&ledger->long_ratio, aperf, mperf, millisecond(ledger) * 256);
	ledger->learned = ledger->measured;
}

/*
 * APERF's gain in a gap of @mperf, from the counts just before it and @after it.
 * A gap that is longer than those leans on the long run for the rest.
 */
static u64 guess_aperf(const struct cpuclk_ledger *ledger, u64 mperf, struct cpuclk_pair after)
{
	u64 part = ledger->short_ratio.part + after.aperf;
	u64 whole = ledger->short_ratio.whole + after.mperf;
	u64 rest = min(less(mperf, whole), ledger->long_ratio.whole);

	if (rest) {
		part += mul_u64_u64_div_u64(rest, ledger->long_ratio.part,
					    ledger->long_ratio.whole);
		whole += rest;
	}
	if (!whole)
		return mperf;
	return mul_u64_u64_div_u64(mperf, min(part, whole * ledger->max_ratio), whole);
}

/* Books a stretch in which MPERF gained about @mperf, and the counters in @broken say nothing. */
static void credit_broken(struct cpuclk_ledger *ledger, const struct stretch *stretch, u64 mperf,
			  unsigned int broken)
{
	struct cpuclk_pair gain = stretch->delta;

	if (broken & CPUCLK_MPERF)
		gain.mperf = mperf;
	if (broken & CPUCLK_APERF)
		gain.aperf = guess_aperf(ledger, gain.mperf, (struct cpuclk_pair) {});
	credit_guess(ledger, gain, broken);
}

static bool may_overflow(const struct cpuclk_ledger *ledger, const struct stretch *stretch)
{
	return ~ledger->last.raw.mperf < stretch->limit ||
	       ~ledger->last.raw.aperf < stretch->limit * ledger->max_ratio;
}

/* Books a stretch in which both counters were zeroed: @raw was read, and the rest is lost. */
static void credit_restart(struct cpuclk_ledger *ledger, const struct cpuclk_pair *raw,
			   const struct stretch *stretch, const struct forecast *forecast)
{
	struct cpuclk_pair gap = { .mperf = less(forecast->likely, raw->mperf) };
	/* The two are not zeroed, or read, at one instant: tiny counts give no ratio. */
	bool has_ratio = raw->mperf > stretch->slack;

	/*
	 * Software zeroes one counter and then the other, and the later one's
	 * count is short by the time between. In a brief stretch of work that
	 * follows a whole one, the ratio from before is the better guide.
	 */
	if (stretch->elapsed < 3 * millisecond(ledger) && !forecast->slept && !ledger->broke &&
	    !may_overflow(ledger, stretch)) {
		credit_broken(ledger, stretch, raw->mperf + gap.mperf, CPUCLK_BOTH);
		return;
	}
	gap.aperf = guess_aperf(ledger, gap.mperf, has_ratio ? *raw : (struct cpuclk_pair) {});
	credit_guess(ledger, gap, CPUCLK_BOTH);
	if (has_ratio)
		credit(ledger, raw);
	else
		pair_add(&ledger->total, raw);
}

static bool knows_idle(const struct cpuclk_ledger *ledger, const struct cpuclk_hint *hint)
{
	return hint->idle_ns != CPUCLK_IDLE_UNKNOWN && ledger->hint.idle_ns != CPUCLK_IDLE_UNKNOWN;
}

/* Splits the time since the last hint as the kernel saw it. Unknown time counts as idle. */
static void split_time(const struct cpuclk_ledger *ledger, const struct cpuclk_hint *hint,
		       u64 *busy, u64 *idle)
{
	u64 span_ns = less(hint->time_ns, ledger->hint.time_ns), idle_ns = span_ns;

	if (knows_idle(ledger, hint))
		idle_ns = min(less(hint->idle_ns, ledger->hint.idle_ns), span_ns);
	*busy = ticks(ledger, span_ns - idle_ns);
	*idle = ticks(ledger, idle_ns);
}

/* The kernel's view, corrected by how this CPU has differed from it: idle=poll, acpi_pad. */
static struct forecast foresee(const struct cpuclk_ledger *ledger, const struct cpuclk_hint *hint,
			       const struct stretch *stretch)
{
	u64 booked = ledger->total.mperf - ledger->hinted_mperf;
	u64 busy, idle, spun = 0;

	split_time(ledger, hint, &busy, &idle);
	if (is_marked(&ledger->halted_while_busy))
		busy -= share_of(ledger, &ledger->halted_while_busy, busy);
	if (is_marked(&ledger->ran_while_idle) || !knows_idle(ledger, hint))
		spun = share_of(ledger, &ledger->ran_while_idle, idle);

	return (struct forecast) {
		.likely = min(less(busy + spun, booked), stretch->elapsed),
		.surely = min(less(busy, booked), stretch->elapsed),
		/* NTP may slew the kernel's clock by 500 ppm. */
		.tolerance = stretch->slack + busy / 512,
		.slept = idle > stretch->slack,
	};
}

/* Estimates count too: where every wake resets, the whole stretches are those without a sleep. */
static void learn_activity(struct cpuclk_ledger *ledger, const struct cpuclk_hint *hint)
{
	u64 ran = ledger->total.mperf - ledger->hinted_mperf;
	u64 horizon = millisecond(ledger) * 64;
	u64 busy, idle;

	split_time(ledger, hint, &busy, &idle);
	trend_add(&ledger->ran_while_idle, min(less(ran, busy), idle), idle, horizon);
	trend_add(&ledger->halted_while_busy, less(busy, ran), busy, horizon);
}

static void take_hint(struct cpuclk_ledger *ledger, const struct cpuclk_hint *hint)
{
	ledger->hint = *hint;
	ledger->hinted_mperf = ledger->total.mperf;
}

/**
 * cpuclk_ledger_init() - start the totals at zero
 * @ledger: the ledger
 * @reading: the first reading
 * @hint: the kernel's view at @reading; its rate is never zero
 * @mperf_per_tsc: MPERF's rate as a ratio to the TSC's
 */
void cpuclk_ledger_init(struct cpuclk_ledger *ledger, const struct cpuclk_reading *reading,
			const struct cpuclk_hint *hint, u64 mperf_per_tsc)
{
	*ledger = (struct cpuclk_ledger) {
		.last = *reading,
		.hint = *hint,
		.mperf_per_tsc = mperf_per_tsc,
		.max_ratio = DIV_ROUND_UP(MAX_CORE_KHZ, hint->mperf_khz),
	};
}

/**
 * cpuclk_ledger_update() - book a reading, whatever has happened since the last
 * @ledger: the ledger
 * @reading: the new reading
 * @hint: the kernel's view at @reading
 * @written: the counters that are known to have been written
 *
 * Return: the counters that broke, @written included.
 */
unsigned int cpuclk_ledger_update(struct cpuclk_ledger *ledger,
				  const struct cpuclk_reading *reading,
				  const struct cpuclk_hint *hint, unsigned int written)
{
	const struct cpuclk_pair *raw = &reading->raw;
	u64 elapsed = elapsed_by_tsc(ledger, reading);
	struct forecast forecast = {};
	struct stretch stretch;
	unsigned int broken;

	if (unlikely(reading->tsc < ledger->last.tsc))
		elapsed = ticks(ledger, less(hint->time_ns, ledger->hint.time_ns));
	stretch = measure(ledger, reading, elapsed);
	broken = impossible(ledger, reading, &stretch, written);

	/*
	 * MPERF may have been zeroed and then passed its old value. It also falls
	 * short for harmless reasons, so it must be small enough to have restarted.
	 * After hours without a sample, as on an isolated CPU, any value is that.
	 */
	if (broken || raw->mperf <= stretch.limit) {
		forecast = foresee(ledger, hint, &stretch);
		if (forecast.surely < MAX_WATCHED_MS * millisecond(ledger) &&
		    raw->mperf <= forecast.surely + forecast.tolerance &&
		    stretch.delta.mperf + forecast.tolerance < forecast.surely)
			broken |= CPUCLK_MPERF;
	}

	if (likely(!broken)) {
		credit(ledger, &stretch.delta);
	} else {
		/* A fall of APERF alone is APERF's own, where MPERF is too large for a restart. */
		bool only_aperf = broken == CPUCLK_APERF && knows_idle(ledger, hint) &&
				  raw->mperf > forecast.likely + forecast.tolerance;

		learn_ratio(ledger, &stretch);
		if (!written && !only_aperf && looks_restarted(ledger, raw, &stretch)) {
			credit_restart(ledger, raw, &stretch, &forecast);
			broken = CPUCLK_BOTH;
		} else {
			credit_broken(ledger, &stretch, forecast.likely, broken);
		}
	}

	learn_ratio(ledger, &stretch);
	ledger->broke = broken;
	ledger->last = *reading;
	learn_activity(ledger, hint);
	take_hint(ledger, hint);
	return broken;
}

/**
 * cpuclk_ledger_advance() - book a reading without a hint, if it shows no break
 * @ledger: the ledger
 * @reading: the new reading
 * @trusting: accept it also where the counters might have restarted and passed their old values
 *
 * Return: false, with nothing changed, where it takes cpuclk_ledger_update() to tell.
 */
bool cpuclk_ledger_advance(struct cpuclk_ledger *ledger, const struct cpuclk_reading *reading,
			   bool trusting)
{
	struct stretch stretch = measure(ledger, reading, elapsed_by_tsc(ledger, reading));

	if (impossible(ledger, reading, &stretch, 0) ||
	    (reading->raw.mperf <= stretch.limit && !trusting &&
	     stretch.delta.mperf + stretch.slack < stretch.elapsed))
		return false;
	credit(ledger, &stretch.delta);
	ledger->last = *reading;
	return true;
}

/**
 * cpuclk_ledger_bridge() - book the moment around a write
 * @ledger: the ledger, whose last reading is from just before the write
 * @reading: from just after the write; the CPU has run throughout
 * @written: the counters that were written
 */
void cpuclk_ledger_bridge(struct cpuclk_ledger *ledger, const struct cpuclk_reading *reading,
			  unsigned int written)
{
	struct stretch stretch = measure(ledger, reading, elapsed_by_tsc(ledger, reading));

	/* The other counter restarts too, where the new value overflows at once. */
	credit_broken(ledger, &stretch, stretch.elapsed,
		      impossible(ledger, reading, &stretch, written));
	ledger->last = *reading;
}

/**
 * cpuclk_ledger_resume() - go on after the CPU was offline or suspended
 * @ledger: the ledger
 * @reading: the first reading since
 * @hint: the kernel's view at @reading
 *
 * The counters may have gone on, restarted or come back as anything, and none
 * of that is a break. The TSC may have restarted too.
 */
void cpuclk_ledger_resume(struct cpuclk_ledger *ledger, const struct cpuclk_reading *reading,
			  const struct cpuclk_hint *hint)
{
	struct stretch stretch = measure(ledger, reading,
					 ticks(ledger, less(hint->time_ns, ledger->hint.time_ns)));

	if (!impossible(ledger, reading, &stretch, 0))
		pair_add(&ledger->total, &stretch.delta);
	else if (looks_restarted(ledger, &reading->raw, &stretch))
		pair_add(&ledger->total, &reading->raw);
	ledger->stalled = true;
	ledger->last = *reading;
	take_hint(ledger, hint);
}
