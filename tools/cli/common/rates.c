// SPDX-License-Identifier: GPL-2.0-only
/*
 * The totals belong to the time of their sample, and a background sample is up to one sampling
 * interval old. Dividing by the time between two reads would make a busy CPU jitter around 100%.
 * So a window ends at the sample. One that is overdue is of a sleeping CPU for which the module
 * could not publish, and that window ends at the read. The next window starts where the last
 * ended, and each cycle is reported once.
 *
 * Those moments are times of CLOCK_MONOTONIC, which a time daemon slews by up to a tenth. The
 * length of a window therefore comes from the TSC where both of its ends are samples, and is
 * otherwise corrected by the raw clock.
 */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "cli.h"
#include "lib/module/fields.h"
#include "rates.h"
#include "rules/overdue.h"

/* As in the module, a CPU that is less busy is idle. */
#define MIN_BUSY 0.001
/* A row is marked "trimmed" where rates_trim() changes Busy% by half a point or more. */
#define MIN_TRIMMED 0.005

/* The kernel's tick is unknown here, but is 10 ms at the most. */
uint64_t rates_due_ns(const struct timebase *timebase)
{
	return cpuclk_overdue_age(timebase->sampling_ns, NS_PER_S / 100);
}

static bool is_in_state(const struct cpuclk_cpu *sample, const char *state)
{
	return !memcmp(sample->state, state, strlen(state) + 1);
}

static bool has_fallen(const struct cpuclk_cpu *old, const struct cpuclk_cpu *new)
{
#pragma GCC unroll 16
	for (size_t i = 0; i < FIELD_COUNT; i++)
		if (fields[i].is_total && field_get(&fields[i], new) < field_get(&fields[i], old))
			return true;
	return false;
}

static double share(double part, double whole)
{
	return whole > 0 ? part / whole : 0;
}

/* The TSC's rate, and the window's true length, for a CPU that has a new sample. */
static void time_window(struct rates *rates, const struct track *track, const struct cpuclk_cpu *new,
			uint64_t edge_ns, const struct timebase *timebase, double running_ns)
{
	const struct cpuclk_cpu *old = &track->sample;
	double ticks = new->tsc - old->tsc, pace = 1 + timebase->slew;

	if (timebase->tsc_varies || !timebase->tsc_hz) {
		if (!track->rates.offline)
			rates->tsc_hz = ticks * NS_PER_S / ((new->time_ns - old->time_ns) * pace);
	} else if (ticks && track->edge_ns == old->time_ns && edge_ns == new->time_ns) {
		rates->window_ns = ticks * NS_PER_S / timebase->tsc_hz;
		/* A background sample can bring up to a tick that was carried over from before. */
		if (timebase->sampling_ns)
			rates->window_ns = MAX(rates->window_ns, running_ns);
		return;
	}
	/*
	 * The first sample after a sleep includes work from before the window. Lengthen the window
	 * to that running time or one sampling interval, but not back beyond the old sample.
	 */
	rates->window_ns = MAX(rates->window_ns, MIN(MAX(running_ns, timebase->sampling_ns),
						     (edge_ns - old->time_ns) * pace));
}

static struct rates measure(const struct track *track, const struct cpuclk_cpu *new,
			    uint64_t edge_ns, const struct timebase *timebase)
{
	const struct cpuclk_cpu *old = &track->sample;
	double aperf = new->aperf - old->aperf, mperf = new->mperf - old->mperf;
	double running_ns = mperf * NS_PER_S / timebase->mperf_hz;
	struct rates rates = {
		.known = true,
		.window_ns = (edge_ns - track->edge_ns) * (1 + timebase->slew),
		.tsc_hz = timebase->tsc_hz,
		.busy_hz = new->freq_khz * 1e3,
	};

	if (new->time_ns != old->time_ns)
		time_window(&rates, track, new, edge_ns, timebase, running_ns);
	else if (is_in_state(new, "running"))
		rates.notes |= NOTE_PENDING;
	if (new->aperf_estimated != old->aperf_estimated ||
	    new->mperf_estimated != old->mperf_estimated) {
		rates.notes |= NOTE_ESTIMATED;
		rates.estimated = fmax(share(new->aperf_estimated - old->aperf_estimated, aperf),
				       share(new->mperf_estimated - old->mperf_estimated, mperf));
	}
	rates.avg_hz = aperf * NS_PER_S / rates.window_ns;
	rates.busy = running_ns / rates.window_ns;
	rates.old_clock = running_ns < MIN_RUNNING_NS && new->freq_khz;
	if (running_ns >= MIN_RUNNING_NS)
		rates.busy_hz = aperf / mperf * timebase->mperf_hz;
	return rates;
}

/* The module judges running or idle over its own interval. A shorter row is judged by its own share. */
static void update_state(struct track *track, const struct timebase *timebase)
{
	const struct rates *rates = &track->rates;
	struct cpuclk_cpu *sample = &track->sample;

	if (timebase->sampling_ns || !rates->known || rates->window_ns >= timebase->interval_ns ||
	    !(is_in_state(sample, "running") || is_in_state(sample, "idle")))
		return;
	strncpy(sample->state, rates->busy >= MIN_BUSY ? "running" : "idle", sizeof(sample->state));
}

void rates_update(struct track *track, const struct cpuclk_cpu *sample,
		  const struct timebase *timebase)
{
	const struct cpuclk_cpu *old = &track->sample;
	bool comparable = old->flags & sample->flags & CPUCLK_CPU_COUNTED && !has_fallen(old, sample);
	struct rates rates = { .offline = is_in_state(sample, "offline") };
	uint64_t edge_ns = sample->time_ns;

	if (timebase->time_ns > edge_ns && timebase->time_ns - edge_ns > rates_due_ns(timebase))
		edge_ns = timebase->time_ns;
	if (comparable)
		edge_ns = MAX(edge_ns, track->edge_ns);

	if (rates.offline || !(sample->flags & CPUCLK_CPU_COUNTED) || !timebase->mperf_hz ||
	    is_in_state(sample, "stale")) {
		/* The state says why there are no figures. */
	} else if (!comparable || sample->flags & CPUCLK_CPU_GAP || is_in_state(old, "stale")) {
		/* After a stale sample, the gain includes work from an unknown time before. */
		rates.notes = sample->flags & CPUCLK_CPU_RESET ? NOTE_RESET : NOTE_RESTARTED;
	} else if (edge_ns == track->edge_ns && sample->time_ns == old->time_ns) {
		rates = track->rates;
		rates.offline = false;
		rates.window_ns = 0;
		rates.notes |= NOTE_HELD;
	} else {
		rates = measure(track, sample, edge_ns, timebase);
	}
	rates.resets = comparable ? sample->resets - old->resets : 0;
	track->sample = *sample;
	track->edge_ns = edge_ns;
	track->rates = rates;
	update_state(track, timebase);
}

void rates_trim(struct rates *rates, const struct rates *after, double wanted_ns)
{
	double outside_ns = rates->window_ns - wanted_ns;
	double running_ns = rates->busy * rates->window_ns, others_ns = after->busy * outside_ns;

	if (!rates->known || !after->known || outside_ns <= 0 || wanted_ns <= 0)
		return;
	if (others_ns > MIN_TRIMMED * wanted_ns)
		rates->notes |= NOTE_TRIMMED;
	/* A small difference of large counts would give a worse clock than the whole window. */
	if (!rates->old_clock && others_ns < running_ns / 2)
		rates->busy_hz = fmax(rates->busy_hz * running_ns - after->busy_hz * others_ns, 0) /
				 (running_ns - others_ns);
	rates->busy = fmin(fmax(running_ns - others_ns, 0) / wanted_ns, 1);
	rates->avg_hz = rates->busy * rates->busy_hz;
	rates->window_ns = wanted_ns;
}

void average_add(struct average *average, const struct rates *rates)
{
	struct rates *sum = &average->sum;

	sum->resets += rates->resets;
	sum->notes |= rates->notes;
	if (!rates->known) {
		sum->notes |= rates->offline ? 0 : NOTE_PARTIAL;
		return;
	}
	average->cpus++;
	sum->avg_hz += rates->avg_hz;
	sum->tsc_hz += rates->tsc_hz;
	sum->busy += rates->busy;
	sum->estimated += rates->estimated * rates->avg_hz;
	sum->window_ns += rates->window_ns;
	if (!(rates->busy_hz > 0))
		return;
	average->clocks++;
	average->old_clocks += rates->old_clock;
	sum->busy_hz += rates->busy_hz;
	average->weighted_hz += rates->busy_hz * rates->busy;
	average->weight += rates->busy;
}

/* As in turbostat, each CPU counts in the busy clock by its work, unless none has worked. */
struct rates average_result(const struct average *average)
{
	const struct rates *sum = &average->sum;

	return (struct rates){
		.known = average->cpus,
		.notes = sum->notes,
		.resets = sum->resets,
		.avg_hz = share(sum->avg_hz, average->cpus),
		.tsc_hz = share(sum->tsc_hz, average->cpus),
		.busy = share(sum->busy, average->cpus),
		.window_ns = average->cpus ? sum->window_ns / average->cpus : 0,
		.old_clock = average->clocks && average->old_clocks == average->clocks,
		.estimated = share(sum->estimated, sum->avg_hz),
		.busy_hz = share(average->weighted_hz, average->weight) ?:
			   share(sum->busy_hz, average->clocks),
	};
}

const char *notes_text(unsigned int notes)
{
	static const char *const words[] = {
		"estimated", "held", "pending", "restarted", "partial", "reset", "trimmed",
	};
	static char text[64];
	char *end = text;

	*end = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (notes & 1 << i)
			end = stpcpy(stpcpy(end, end == text ? "" : "+"), words[i]);
	return text;
}
