// SPDX-License-Identifier: GPL-2.0-only
/*
 * The totals are exact at the time of their sample, but a background sample is as old as it is:
 * up to one sampling interval on a running CPU, and any age on a sleeping one. Dividing by the
 * time between two reads would make a busy CPU jitter around 100%. Dividing by the time between
 * two samples would spread a waking CPU's work over its whole sleep. So a window ends at the
 * sample while that is recent, and otherwise at the read, since the CPU must have been asleep.
 * The next window starts there, and each cycle is reported once.
 */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "cli.h"
#include "rates.h"
#include "lib/scan.h"

/* Over less running time, the counters' steps and the gap between their reads spoil the ratio. */
#define MIN_RUNNING_NS 100000

/* The kernel's timer wheel is late by up to an eighth, and by a tick of at most 10 ms. */
uint64_t rates_due_ns(const struct reading *reading)
{
	return reading->sampling_ns + reading->sampling_ns / 8 + NS_PER_S / 100;
}

static bool is_in_state(const struct sample *sample, const char *state)
{
	return !memcmp(sample->state, state, strlen(state) + 1);
}

static bool has_fallen(const struct sample *old, const struct sample *new)
{
	return new->time_ns < old->time_ns || new->tsc < old->tsc || new->aperf < old->aperf ||
	       new->mperf < old->mperf || new->resets < old->resets ||
	       new->aperf_estimated < old->aperf_estimated ||
	       new->mperf_estimated < old->mperf_estimated;
}

static double share(double part, double whole)
{
	return whole > 0 ? part / whole : 0;
}

static struct rates measure(const struct track *track, const struct sample *new, uint64_t edge_ns,
			    const struct reading *reading)
{
	const struct sample *old = &track->sample;
	double aperf = new->aperf - old->aperf, mperf = new->mperf - old->mperf;
	double running_ns = mperf * NS_PER_S / reading->mperf_hz;
	uint64_t apart_ns = new->time_ns - old->time_ns;
	struct rates rates = {
		.known = true,
		.window_ns = edge_ns - track->edge_ns,
		.tsc_hz = reading->tsc_hz,
		.busy_hz = new->freq_khz * 1e3,
		.estimated = fmax(share(new->aperf_estimated - old->aperf_estimated, aperf),
				  share(new->mperf_estimated - old->mperf_estimated, mperf)),
	};

	if (apart_ns) {
		/*
		 * The first sample after a sleep also brings work from before the window. Reach
		 * back, at most to the old sample, until that work fits and cannot dominate.
		 */
		double least_ns = fmin(fmax(running_ns, reading->sampling_ns),
				       edge_ns - old->time_ns);

		if (least_ns > rates.window_ns)
			rates.window_ns = least_ns;
		if (!track->rates.offline)
			rates.tsc_hz = (double)(new->tsc - old->tsc) * NS_PER_S / apart_ns;
	} else if (is_in_state(new, "running")) {
		rates.notes |= NOTE_PENDING;
	}
	if (rates.estimated > 0)
		rates.notes |= NOTE_ESTIMATED;
	rates.avg_hz = aperf * NS_PER_S / rates.window_ns;
	rates.busy = running_ns / rates.window_ns;
	if (running_ns >= MIN_RUNNING_NS || !new->freq_khz)
		rates.busy_hz = share(aperf, mperf) * reading->mperf_hz;
	return rates;
}

void rates_update(struct track *track, const struct sample *sample, const struct reading *reading)
{
	const struct sample *old = &track->sample;
	bool comparable = old->counted && sample->counted && !has_fallen(old, sample);
	struct rates rates = { .offline = is_in_state(sample, "offline") };
	uint64_t edge_ns = sample->time_ns;

	if (reading->time_ns > edge_ns && reading->time_ns - edge_ns > rates_due_ns(reading))
		edge_ns = reading->time_ns;
	if (comparable)
		edge_ns = MAX(edge_ns, track->edge_ns);

	if (rates.offline || !sample->counted || !reading->mperf_hz ||
	    is_in_state(sample, "stale")) {
		/* The state says why there are no figures. */
	} else if (!comparable || is_in_state(old, "stale")) {
		/* A stale sample lacks any amount of work, from any time. */
		rates.notes = NOTE_RESTARTED;
	} else if (edge_ns == track->edge_ns && sample->time_ns == old->time_ns) {
		rates = track->rates;
		rates.offline = false;
		rates.window_ns = 0;
		rates.notes |= NOTE_HELD;
	} else {
		rates = measure(track, sample, edge_ns, reading);
	}
	rates.resets = comparable ? sample->resets - old->resets : 0;
	*track = (struct track){ *sample, edge_ns, rates };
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
	average->clocks += rates->busy_hz > 0;
	sum->avg_hz += rates->avg_hz;
	sum->tsc_hz += rates->tsc_hz;
	sum->busy += rates->busy;
	sum->busy_hz += rates->busy_hz;
	average->weighted_hz += rates->busy_hz * rates->busy;
	sum->estimated += rates->estimated * rates->avg_hz;
	sum->window_ns += rates->window_ns;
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
		.estimated = share(sum->estimated, sum->avg_hz),
		.busy_hz = share(average->weighted_hz, sum->busy) ?:
			   share(sum->busy_hz, average->clocks),
	};
}

const char *notes_text(unsigned int notes)
{
	static const char *const words[] = {
		"estimated", "held", "pending", "restarted", "partial",
	};
	static char text[64];
	char *end = text;

	*end = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (notes & 1 << i)
			end = stpcpy(stpcpy(end, end == text ? "" : "+"), words[i]);
	return text;
}
