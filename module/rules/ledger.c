// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Totals that survive resets. Times are in MPERF's ticks, unless a name says otherwise.
 *
 * Each static function that returns a bool is one rule. "make test-rules" makes
 * each in turn return false, and requires a KUnit case to fail.
 */
#include <linux/kernel.h>
#include <linux/time64.h>

#include "bounds.h"
#include "guest.h"
#include "ledger.h"
#include "stretch.h"
#include "tsc_total.h"

/* The two counters are not read at one instant, so tiny counts give no ratio. */
static bool is_tiny(const struct cpuclk_ledger *ledger, u64 mperf)
{
	return mperf < nanos(ledger, MIN_RATIO_NS);
}

/* Declares how far the totals' gain since @before can be from the truth. */
static void declare(struct cpuclk_ledger *ledger, const struct cpuclk_pair *before,
		    struct bounds bounds)
{
	struct cpuclk_pair booked = cpuclk_pair_since(&ledger->total, before);

	ledger->owed.aperf += max(cpuclk_excess(booked.aperf, bounds.least.aperf),
				  cpuclk_excess(bounds.most.aperf, booked.aperf));
	ledger->owed.mperf += max(cpuclk_excess(booked.mperf, bounds.least.mperf),
				  cpuclk_excess(bounds.most.mperf, booked.mperf));
}

/* Adds what is owed to the estimated counts, up to the totals' gain since @before. */
static void pay_owed(struct cpuclk_ledger *ledger, const struct cpuclk_pair *before)
{
	struct cpuclk_pair paid;

	if (likely(!(ledger->owed.aperf | ledger->owed.mperf)))
		return;
	paid.aperf = min(ledger->owed.aperf, ledger->total.aperf - before->aperf);
	paid.mperf = min(ledger->owed.mperf, ledger->total.mperf - before->mperf);
	cpuclk_pair_add(&ledger->estimated, &paid);
	ledger->owed = cpuclk_pair_since(&ledger->owed, &paid);
}

static void note_top_ratio(struct cpuclk_ledger *ledger, const struct cpuclk_pair *gain)
{
	u64 *top = &ledger->trends.top_ratio;

	if (gain->aperf > cpuclk_scale(*top, gain->mperf) && !is_tiny(ledger, gain->mperf))
		*top = min_t(u64, cpuclk_ratio(gain->aperf, gain->mperf),
			     ledger->max_ratio * CPUCLK_RATIO_ONE);
}

/* Books a stretch as it was read. A shortfall that passed as a halt may still be a restart. */
static void book_as_read(struct cpuclk_ledger *ledger, const struct cpuclk_pair *raw,
			 const struct stretch *stretch)
{
	const struct cpuclk_pair *gain = &stretch->delta, before = ledger->total;

	if (unlikely(ledger->wake_resets_lead) && slept(stretch)) {
		ledger->wake_resets = 0;
		ledger->wake_resets_lead--;
	}
	cpuclk_pair_add(&ledger->total, gain);
	if (!is_tiny(ledger, gain->mperf))
		ledger->trends.recent = *gain;
	if (unlikely(may_have_restarted(ledger, stretch, raw->mperf)))
		declare(ledger, &before, plain_bounds(ledger, raw, stretch, 0));
}

/* Adds to the totals, but not to the counts that freq_khz comes from. */
static void add_without_ratio(struct cpuclk_ledger *ledger, const struct cpuclk_pair *gain)
{
	cpuclk_pair_add(&ledger->total, gain);
	cpuclk_pair_add(&ledger->unfit, gain);
}

/* Books @gain. A counter in @guessed gains at least 1, so that even an empty gap is declared. */
static void add_estimate(struct cpuclk_ledger *ledger, struct cpuclk_pair gain,
			 unsigned int guessed)
{
	if (guessed & CPUCLK_APERF)
		gain.aperf = max_t(u64, gain.aperf, 1);
	if (guessed & CPUCLK_MPERF)
		gain.mperf = max_t(u64, gain.mperf, 1);
	add_without_ratio(ledger, &gain);
}

static u64 guess_aperf(const struct cpuclk_ledger *ledger, u64 mperf,
		       const struct cpuclk_pair *after)
{
	return min(cpuclk_estimate_aperf(&ledger->trends, mperf, after, ledger->mperf_khz),
		   mperf * ledger->max_ratio);
}

/* Books @gain, with estimates for the counters in @invalid. MPERF's estimate is @mperf. */
static void book_invalid(struct cpuclk_ledger *ledger, struct cpuclk_pair gain, u64 mperf,
			 unsigned int invalid)
{
	if (invalid & CPUCLK_MPERF)
		gain.mperf = mperf;
	if (invalid & CPUCLK_APERF)
		gain.aperf = guess_aperf(ledger, gain.mperf, NULL);
	add_estimate(ledger, gain, invalid);
}

static u64 magnitude(s64 value)
{
	return max(value, -value);
}

/*
 * Software zeroes one counter some time after the other, so one of them has counted
 * for @delay longer. A short delay is taken for that, and not for a change of clock.
 */
static bool is_short_delay(const struct cpuclk_ledger *ledger, s64 delay)
{
	return magnitude(delay) < micros(ledger, ZEROING_DELAY_US);
}

/* So is a longer one that repeats. Changes of clock go either way, and cancel in the mean. */
static bool is_usual_delay(const struct cpuclk_ledger *ledger, s64 delay)
{
	return magnitude(delay) < magnitude(ledger->zeroing_delay) * ZEROING_DELAY_PERCENT / 100;
}

/*
 * Soon after a reset, that delay distorts the ratio of the counts. They are used for
 * freq_khz only if the last stretch had a gap too, since there may be no others.
 */
static bool delay_distorts_ratio(const struct cpuclk_ledger *ledger, const struct cpuclk_pair *raw)
{
	return raw->mperf < millis(ledger, ZEROING_SKEW_MS) && !ledger->had_gap;
}

/*
 * Between two readings on either side of a sleep, all that MPERF holds ran after the
 * wake. The little busy time is then no part of it, and stands for the way to the halt.
 */
static bool restarted_in_a_bracketed_sleep(const struct stretch *stretch, u64 raw_mperf, u64 mperf)
{
	return slept(stretch) && mperf < stretch->slack && mperf < raw_mperf;
}

/* Books a stretch in which both counters were zeroed, and MPERF gained about @mperf in all. */
static void book_restart(struct cpuclk_ledger *ledger, const struct cpuclk_pair *raw,
			 const struct stretch *stretch, u64 mperf)
{
	struct cpuclk_pair gap = { .mperf = cpuclk_excess(mperf, raw->mperf) };
	u64 ratio = cpuclk_estimate_ratio(&ledger->trends);
	s64 delay = raw->mperf - cpuclk_unscale(ratio, raw->aperf);
	bool in_turn = false;

	if (restarted_in_a_bracketed_sleep(stretch, raw->mperf, mperf))
		gap.mperf = mperf;
	if (!slept(stretch)) {
		s64 longest = micros(ledger, MAX_ZEROING_DELAY_US);

		in_turn = is_short_delay(ledger, delay) || is_usual_delay(ledger, delay);
		delay = clamp_t(s64, delay, -longest, longest);
		ledger->zeroing_delay += (delay - ledger->zeroing_delay) / ZEROING_MEAN_DIVISOR;
	}
	if (in_turn) {
		/* APERF covers another span than MPERF, so all of it follows the old ratio. */
		gap.aperf = guess_aperf(ledger, gap.mperf, NULL) +
			    min(cpuclk_scale(ratio, raw->mperf), raw->mperf * ledger->max_ratio);
		gap.aperf = cpuclk_excess(gap.aperf, raw->aperf);
	} else if (is_tiny(ledger, raw->mperf)) {
		gap.aperf = guess_aperf(ledger, gap.mperf, NULL);
	} else {
		gap.aperf = guess_aperf(ledger, gap.mperf, raw);
		ledger->trends.recent = *raw;
	}
	add_estimate(ledger, gap, CPUCLK_BOTH);
	cpuclk_pair_add(&ledger->total, raw);
	if (delay_distorts_ratio(ledger, raw))
		cpuclk_pair_add(&ledger->unfit, raw);
}

/*
 * Books a stretch. The counters in @unread are known to be invalid, as after a write.
 * Returns those, and any others that turn out to be.
 */
static unsigned int book(struct cpuclk_ledger *ledger, const struct cpuclk_pair *raw,
			 const struct stretch *stretch, unsigned int unread)
{
	unsigned int proven = invalid_counters(ledger, raw, stretch, unread), invalid = proven;
	const struct cpuclk_pair before = ledger->total;
	u64 mperf;

	if (!(invalid & CPUCLK_MPERF) && restarted_unseen(ledger, raw, stretch))
		invalid |= CPUCLK_MPERF;
	if (likely(!invalid && !resets_at_each_wake(ledger, raw, stretch))) {
		book_as_read(ledger, raw, stretch);
		return 0;
	}

	mperf = cpuclk_estimate_mperf(&ledger->trends, stretch->busy, ledger->mperf_khz);
	if (fallen_counters(ledger, raw) & ~unread) {
		ledger->fall_expires_ns = ledger->hint.clock_ns +
					  (u64)FALL_MEMORY_MS * NSEC_PER_MSEC;
		if (slept(stretch)) {
			ledger->wake_resets = min(ledger->wake_resets + 1, WAKE_RESETS_MAX);
			ledger->wake_resets_lead = min(ledger->wake_resets_lead + 1,
						       WAKE_RESETS_MAX);
		}
	}
	if (!invalid) {
		/* The reset at this wake is only a guess: it is declared, but not reported. */
		ledger->wake_resets--;
	} else if (!unread && both_restarted(ledger, raw, stretch, invalid)) {
		invalid = CPUCLK_BOTH;
	} else {
		book_invalid(ledger, stretch->delta, mperf, invalid);
		declare(ledger, &before, plain_bounds(ledger, raw, stretch, invalid));
		return invalid;
	}
	book_restart(ledger, raw, stretch, mperf);
	declare(ledger, &before, restart_bounds(ledger, raw, stretch, proven));
	return invalid;
}

/*
 * Stores @hint, and measures the stretch up to @reading: by the TSC, or by the clock
 * where the TSC has jumped since the last hint.
 */
static struct stretch measure_with_hint(struct cpuclk_ledger *ledger,
					const struct cpuclk_reading *reading,
					const struct cpuclk_hint *hint, bool tsc_stops)
{
	u64 delta_tsc = reading->tsc - ledger->at_hint.raw_tsc;
	u64 gain = cpuclk_tsc_gain(delta_tsc, since(hint->clock_ns, ledger->hint.clock_ns),
				   hint->tsc_khz, tsc_stops);
	u64 busy_tsc = since(reading->busy_tsc, ledger->last.busy_tsc);
	u64 jump = since(delta_tsc, gain);

	ledger->tsc += gain;
	ledger->hint = *hint;
	ledger->mperf_khz = cpuclk_scale_khz(hint->mperf_per_tsc, hint->tsc_khz);
	ledger->max_ratio = DIV_ROUND_UP(MAX_CORE_KHZ, ledger->mperf_khz);
	if (likely(gain == delta_tsc))
		return measure(ledger, reading);

	/* A jump that is larger than the busy time happened in the idle loop. */
	if (jump < busy_tsc) {
		busy_tsc -= jump;
		ledger->at_hint.busy_tsc += jump;
	}
	return measure_over(ledger, reading, gain, busy_tsc);
}

static bool is_new_worst_halt(const struct cpuclk_ledger *ledger, u64 halted)
{
	return halted > ledger->worst_halt || ledger->hint.clock_ns > ledger->worst_halt_expires_ns;
}

/* Learns from the time since the last hint, which had no gap. */
static void learn_from_span(struct cpuclk_ledger *ledger, const struct cpuclk_reading *reading)
{
	struct cpuclk_pair measured = cpuclk_ledger_measured(ledger);
	struct cpuclk_pair gain = cpuclk_pair_since(&measured, &ledger->at_hint.measured);
	u64 ran = ledger->total.mperf - ledger->at_hint.mperf;
	u64 busy = cpuclk_scale(ledger->hint.mperf_per_tsc,
				since(reading->busy_tsc, ledger->at_hint.busy_tsc));

	note_top_ratio(ledger, &gain);
	cpuclk_trends_learn(&ledger->trends, &gain, ran, busy, ledger->mperf_khz);
	if (!ledger->hint.idle_unseen && is_new_worst_halt(ledger, cpuclk_excess(busy, ran))) {
		ledger->worst_halt = cpuclk_excess(busy, ran);
		ledger->worst_halt_expires_ns = ledger->hint.clock_ns +
						(u64)HALT_MEMORY_MS * NSEC_PER_MSEC;
	}
}

static bool stood_still(u64 gain)
{
	return !gain;
}

static unsigned int still_counters(const struct cpuclk_pair *gain)
{
	return (stood_still(gain->aperf) ? CPUCLK_APERF : 0) |
	       (stood_still(gain->mperf) ? CPUCLK_MPERF : 0);
}

/* Makes @reading the start of the next stretch, and of the next span between hints. */
static void set_baseline(struct cpuclk_ledger *ledger, const struct cpuclk_reading *reading)
{
	if (ledger->hint.was_reread)
		ledger->stuck = still_counters(&ledger->hint.reread);
	ledger->last = *reading;
	ledger->at_hint.raw_tsc = reading->tsc;
	ledger->at_hint.busy_tsc = reading->busy_tsc;
	ledger->at_hint.mperf = ledger->total.mperf;
	ledger->at_hint.measured = cpuclk_ledger_measured(ledger);
}

/* Starts the totals at zero. The first reading goes to cpuclk_ledger_resume(). */
void cpuclk_ledger_init(struct cpuclk_ledger *ledger, u64 raw_tsc, u64 clock_ns)
{
	*ledger = (struct cpuclk_ledger) { .at_hint.raw_tsc = raw_tsc, .hint.clock_ns = clock_ns };
}

static void book_downtime(struct cpuclk_ledger *ledger, const struct cpuclk_pair *raw,
			  struct stretch *stretch)
{
	unsigned int invalid = invalid_counters(ledger, raw, stretch, 0) ? CPUCLK_BOTH : 0;
	const struct cpuclk_pair before = ledger->total;

	stretch->busy = micros(ledger, POWER_DOWN_US);
	book_invalid(ledger, stretch->delta, stretch->busy, invalid);
	declare(ledger, &before, plain_bounds(ledger, raw, stretch, invalid));
	if (invalid && looks_restarted(ledger, raw, stretch))
		add_without_ratio(ledger, raw);
	pay_owed(ledger, &before);
}

/*
 * Goes on after the CPU was offline or suspended. The counters may have gone on,
 * restarted or come back as anything, and none of that is a reset.
 */
void cpuclk_ledger_resume(struct cpuclk_ledger *ledger, const struct cpuclk_reading *reading,
			  const struct cpuclk_hint *hint)
{
	bool has_last = ledger->mperf_khz;
	struct stretch stretch = measure_with_hint(ledger, reading, hint, false);

	if (has_last)
		book_downtime(ledger, &reading->raw, &stretch);
	ledger->moved = false;
	set_baseline(ledger, reading);
	start_guest_span(ledger);
}

static bool lags(u64 gain, u64 expected, u64 slack)
{
	return gain + slack < expected - expected / LAG_DIVISOR;
}

/*
 * Has a counter gained so little that it may be stuck? A slow clock or a halt looks
 * the same. The caller then reads the counters again: only a stuck one does not move.
 */
bool cpuclk_ledger_wants_reread(const struct cpuclk_ledger *ledger,
				const struct cpuclk_reading *reading)
{
	const struct cpuclk_trends *trends = &ledger->trends;
	struct stretch stretch = measure(ledger, reading);
	const struct cpuclk_pair *delta = &stretch.delta;

	if (ledger->stuck || still_counters(delta))
		return ledger->stuck != still_counters(delta);
	return lags(delta->mperf, cpuclk_estimate_mperf(trends, stretch.busy, ledger->mperf_khz),
		    stretch.slack) ||
	       lags(delta->aperf, cpuclk_scale(cpuclk_estimate_ratio(trends), delta->mperf),
		    stretch.slack);
}

/* Another host's counters have run since its boot, so they do not look like zeroed ones. */
static bool has_moved(const struct cpuclk_ledger *ledger, const struct cpuclk_pair *raw,
		      const struct stretch *stretch, unsigned int jumped)
{
	return jumped && is_too_large_to_be_new(ledger, raw->mperf, stretch);
}

static void watch_host(struct cpuclk_ledger *ledger)
{
	u64 foreign;

	if (is_too_soon_to_review(ledger))
		return;
	foreign = review_guest_span(ledger);
	ledger->owed.aperf += most_unbooked_aperf(ledger, foreign);
	ledger->owed.mperf += foreign;
}

/*
 * Books a reading, whatever has happened since the last. Returns the counters
 * that were reset, with those that the hint calls written.
 */
unsigned int cpuclk_ledger_update(struct cpuclk_ledger *ledger,
				  const struct cpuclk_reading *reading,
				  const struct cpuclk_hint *hint)
{
	struct stretch stretch = measure_with_hint(ledger, reading, hint, hint->tsc_stops);
	unsigned int stuck = ledger->stuck | (hint->was_reread ? still_counters(&hint->reread) : 0);
	const struct cpuclk_pair before = ledger->total;
	unsigned int invalid;

	/* The latest ratio may be from the stretch in which the counter stopped. */
	if (unlikely(stuck))
		ledger->trends.recent = (struct cpuclk_pair) {};
	if (unlikely(!hint->written && tsc_was_set_back(ledger, &stretch))) {
		u64 setback = stretch.delta.mperf - stretch.elapsed;

		stretch.limit += setback;
		ledger->tsc += cpuclk_unscale(hint->mperf_per_tsc, setback);
	}

	invalid = book(ledger, &reading->raw, &stretch, hint->written | stuck);
	if (likely(!invalid)) {
		ledger->outruns += outran_its_rate(&stretch);
		learn_from_span(ledger, reading);
	}
	ledger->had_gap = invalid;
	set_baseline(ledger, reading);
	if (hint->guest) {
		ledger->moved = has_moved(ledger, &reading->raw, &stretch,
					  invalid & ~(stuck | hint->written));
		watch_host(ledger);
	}
	pay_owed(ledger, &before);
	return (invalid & ~stuck) | hint->written;
}

/*
 * Books a reading without a hint, if it shows no reset. Returns false, with
 * nothing changed, where it takes cpuclk_ledger_update() to tell.
 */
bool cpuclk_ledger_advance(struct cpuclk_ledger *ledger, const struct cpuclk_reading *reading)
{
	struct stretch stretch = measure(ledger, reading);
	const struct cpuclk_pair before = ledger->total;

	if (ledger->stuck || still_counters(&stretch.delta) ||
	    invalid_counters(ledger, &reading->raw, &stretch, 0) ||
	    resets_at_each_wake(ledger, &reading->raw, &stretch))
		return false;
	/* The first two tests only spare most readings the cost of the third. */
	if (!is_too_large_to_be_new(ledger, reading->raw.mperf, &stretch) &&
	    !is_usual_halt(ledger, &stretch, cpuclk_excess(stretch.busy, stretch.delta.mperf)) &&
	    restarted_unseen(ledger, &reading->raw, &stretch))
		return false;
	book_as_read(ledger, &reading->raw, &stretch);
	pay_owed(ledger, &before);
	ledger->last = *reading;
	return true;
}

/* APERF stands still in a halt, so the time that it shows, @by_aperf, is short of the TSC's. */
static bool aperf_shows_halt(const struct cpuclk_ledger *ledger, u64 by_aperf, u64 elapsed)
{
	return by_aperf + micros(ledger, WRITE_HALT_MIN_US) <
	       elapsed - elapsed / WRITE_CLOCK_DIVISOR;
}

/*
 * If both counters were overwritten, a write that took 4 to 32 us longer than usual
 * is assumed to contain a halt. An SMI, in which the counters run, takes longer.
 */
static bool write_contains_halt(const struct cpuclk_ledger *ledger, u64 elapsed)
{
	u64 extra = cpuclk_excess(elapsed, ledger->write_time);

	return ledger->even_writes >= EVEN_WRITES && extra > micros(ledger, WRITE_HALT_MIN_US) &&
	       extra < micros(ledger, WRITE_HALT_MAX_US);
}

static void learn_write_time(struct cpuclk_ledger *ledger, u64 elapsed)
{
	if (cpuclk_distance(elapsed, ledger->write_time) < nanos(ledger, WRITE_JITTER_NS))
		ledger->even_writes = min(ledger->even_writes + 1, EVEN_WRITES_MAX);
	else
		ledger->even_writes /= 2;
	if (ledger->even_writes < EVEN_WRITES)
		ledger->write_time = elapsed;
}

/*
 * An overflow restarts the other counter too. Its value need not show that: if
 * it was small, it passes its old value while an SMI holds up the next reading.
 */
static bool overflows_at_once(const struct cpuclk_ledger *ledger, const struct stretch *stretch,
			      u64 value)
{
	return U64_MAX - value < stretch->limit * ledger->max_ratio;
}

/*
 * Books the moment around a write of @value to the counters in @written. The
 * last reading is from just before it, and @reading from just after.
 */
void cpuclk_ledger_bridge(struct cpuclk_ledger *ledger, const struct cpuclk_reading *reading,
			  unsigned int written, u64 value)
{
	struct stretch stretch = measure(ledger, reading);
	unsigned int invalid = invalid_counters(ledger, &reading->raw, &stretch,
						written | ledger->stuck);
	u64 by_aperf = cpuclk_unscale(cpuclk_estimate_ratio(&ledger->trends), stretch.delta.aperf);
	const struct cpuclk_pair before = ledger->total;
	u64 mperf = stretch.elapsed;

	/* The CPU is awake, even where the write has interrupted an idle period. */
	stretch.busy = stretch.elapsed;
	if (written && overflows_at_once(ledger, &stretch, value))
		invalid = CPUCLK_BOTH;
	if (invalid == CPUCLK_MPERF && aperf_shows_halt(ledger, by_aperf, stretch.elapsed))
		mperf = by_aperf;
	else if (invalid == CPUCLK_BOTH && write_contains_halt(ledger, stretch.elapsed))
		mperf = ledger->write_time;
	learn_write_time(ledger, stretch.elapsed);
	book_invalid(ledger, stretch.delta, mperf, invalid);
	declare(ledger, &before, plain_bounds(ledger, &reading->raw, &stretch, invalid));
	pay_owed(ledger, &before);
	ledger->last = *reading;
}
